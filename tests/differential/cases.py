"""Random networks, domains and point sets, as degenerate as can be, as plain data."""

from fractions import Fraction

import numpy as np

from tests.network import reference

HAIR = Fraction(1, 10**30)
FLOATS = ("float32", "float64")
STYLES = ("small", "small", "near ties", "last bits", "scales", "long integers", *FLOATS)


def _exact(unit):
    if isinstance(unit, str):
        return unit
    return {k: Fraction(v) if k in ("slope", "low", "high") else v for k, v in unit.items()}


CONTINUOUS = [*map(_exact, reference.CONTINUOUS), {"kind": "leaky_relu", "slope": Fraction(0.01)}]
EVERY_KIND = [*CONTINUOUS, "step>", "step>=", "sign>", "sign>="]


def rounded(number, style):
    return Fraction(float(np.dtype(style).type(number))) if style in FLOATS else number


def number_maker(rng, style):
    """Few different numbers, so that even long ones meet and cancel."""
    if style in FLOATS:
        long = [rounded(rng.gauss(0, 1), style) for _ in range(rng.choice([2, 4, 30]))]
        pool = [0, 1, *long, *(-x for x in long)]
        return lambda: Fraction(rng.choice(pool))
    if style == "scales":
        huge = Fraction(10) ** rng.choice([8, 20, 55, 150, 272, 308, 320, 400])
        return lambda: rng.randint(-2, 2) * rng.choice([Fraction(1), Fraction(1), huge, 1 / huge])
    if style == "long integers":
        long = 2 ** rng.choice([12, 17, 24, 26, 31, 47, 52, 53, 62, 63])
        return lambda: Fraction(rng.randint(-1, 1) * long + rng.randint(-2, 2))
    nudge = {"small": 0, "near ties": HAIR, "last bits": Fraction(1, 2 ** rng.randint(44, 56))}
    unit = rng.choice([1, 1, Fraction(1, 3), Fraction(1, 10)])
    return lambda: Fraction(rng.randint(-2, 2) * unit + rng.choice([-1, 0, 0, 1]) * nudge[style])


def _row(rng, number, earlier, seen, through):
    """A bias and weights: new, a multiple or a sum of earlier rows, or zero at the centre."""
    row, choice = [number() for _ in range(1 + len(seen))], rng.random()
    if earlier and choice < 0.15:
        factor = rng.choice([1, -1, 2, -3, Fraction(1, 2)])
        return [factor * x for x in rng.choice(earlier)]
    if len(earlier) > 1 and choice < 0.3:
        return [a + b for a, b in zip(*rng.sample(earlier, 2))]
    if rng.random() < through:
        row[0] = -sum(w * x for w, x in zip(row[1:], seen))
    return row


def network(rng, style, centre, widths, outputs, kinds):
    """The JSON of a network, many of whose units may switch at the centre."""
    number, is_plain = number_maker(rng, style), style in FLOATS or rng.random() < 0.6
    has_biases, through = rng.random() < 0.8, rng.choice([0, 0, 0.5, 1])
    data = {"inputs": [f"x{k}" for k in range(len(centre))], "layers": []}
    count, previous = len(centre), list(range(len(centre)))
    for depth, width in enumerate([*widths, outputs]):
        is_affine = depth == len(widths) and rng.random() < 0.85
        units = ["linear"] * width if is_affine else rng.choices(kinds, k=width)
        sources = previous if is_plain else sorted({*previous, rng.randrange(count)})
        values = reference.all_values(data, centre) if through else [0] * count
        rows = []
        for _ in range(
            sum(unit.get("arity", 1) if isinstance(unit, dict) else 1 for unit in units)
        ):
            row = _row(rng, number, rows, [values[k] for k in sources], through)
            rows.append([rounded(x, style) for x in (row[0] * has_biases, *row[1:])])
        weights, bias = [row[1:] for row in rows], [row[0] for row in rows]
        layer = {"sources": sources, "weights": weights, "bias": bias, "activation": units}
        data["layers"].append(layer)
        count, previous = count + width, list(range(count, count + width))
    return data | {"outputs": previous}


def axis_row(dimension, axis, sign, end):
    return [-sign * end, *(Fraction(sign * (k == axis)) for k in range(dimension))]


def domain(rng, style, centre, bounded):
    """Rows with their relations to zero. It may be flat, open, unbounded or empty."""
    size, rows = len(centre), []
    reach = rng.choice([1] * 9 + [Fraction(7, 10), HAIR, Fraction(1, 2**50), 10**9, 10**70])
    sides = [(1, 2), (2, 1), (2, 2), (1, 1), (1, 1), (0, 1), (1, 0)] * 2 + [(0, 0)]
    if not bounded:
        sides = [(None, None)] * 4 + [(0, None), (None, 1), (1, 1), (0, 0)]
    for axis, middle in enumerate(centre):
        for sign, gap in zip((1, -1), rng.choice(sides)):
            if gap is not None:
                rows.append([axis_row(size, axis, sign, middle - sign * gap * reach), ">="])
    if rows and rng.random() < 0.15:
        rng.choice(rows)[1] = ">"
    number = number_maker(rng, rng.choice(["small", style]))
    for _ in range(rng.choice([0, 0, 0, 1, 1, 2])):
        row = _row(rng, number, [], centre, 1)
        row[0] += rng.choice([0, 0, 1, 1, HAIR, -HAIR])
        rows.append([row, rng.choice([">=", ">=", ">", "=="])])
    return rows


def network_case(rng, inputs, widths, outputs, bounded, steps, styles=STYLES):
    style = rng.choice(styles)
    spots = [0, 0, 1, -1, Fraction(1, 2)] + [Fraction(1, 3), Fraction(-5, 7)] * (
        style not in FLOATS
    )
    centre = [Fraction(rng.choice(spots)) for _ in range(inputs)]
    kinds = rng.choice([["relu"], CONTINUOUS])
    if rng.random() < steps:
        kinds = rng.choice(
            [EVERY_KIND, EVERY_KIND, ["relu", "step>", "step>="], ["step>", "sign>="]]
        )
    return {
        "style": style,
        "network": network(rng, style, centre, widths, outputs, kinds),
        "domain": domain(rng, style, centre, rng.random() < bounded),
        "centre": centre,
    }


def structured_case(rng, inputs):
    """Each block is some units and a linear one that adds them up, which later blocks may read."""
    number = number_maker(rng, rng.choice(["small", "small", "small", "near ties", "float32"]))
    centre, layers, values, count = [Fraction(0)] * inputs, [], list(range(inputs)), inputs

    def add(sources, rows, units):
        nonlocal count
        weights, bias = [row[1:] for row in rows], [row[0] for row in rows]
        layers.append({"sources": sources, "weights": weights, "bias": bias, "activation": units})
        count += len(units)
        return list(range(count - len(units), count))

    def row(size):
        return [number() for _ in range(1 + size)]

    def near(given):
        return [x + rng.choice([0, 1, -1]) * Fraction(1, 2 ** rng.choice([7, 30])) for x in given]

    for _ in range(rng.choice([1, 2, 2])):
        sources, kind = values[-2:], rng.choice(["function", "function", "max", "copies"])
        form = row(len(sources))
        if kind == "function":
            rows = [[number(), *(f * w for w in form[1:])] for f in rng.choices([1, 1, -1, 2], k=3)]
            units = add(sources, rows, ["relu"] * 3)
            values += add(units, [rng.choice([row(3), [number(), 1, -2, 1]])], ["linear"])
        elif kind == "max":
            rows = [row(len(sources)) for _ in range(rng.choice([2, 3]))]
            values += add(sources, rows, [{"kind": rng.choice(["max", "min"]), "arity": len(rows)}])
        else:
            units, (a, b) = add(sources, [form, near(form)], ["relu"] * 2), row(1)
            units = add(units, [[a, b, 0], near([a, 0, b])], ["relu"] * 2)
            values += add(units, [[0, 1, -1]], ["linear"])
    data = {"inputs": [f"x{k}" for k in range(inputs)], "layers": layers, "outputs": values[-1:]}
    rows = domain(rng, "small", centre, rng.random() < 0.9)
    return {"style": "structured", "network": data, "domain": rows, "centre": centre}


def points_case(rng, size, count):
    """Two sets, often on either side of a plane, with points on or next to each other's hull."""
    style = rng.choice(STYLES)
    number = number_maker(rng, style)
    points = [[number() for _ in range(size)] for _ in range(count)]
    if rng.random() < 0.7:
        normal = [number() for _ in range(size)]
        points.sort(key=lambda point: sum(w * x for w, x in zip(normal, point)))
    cut = rng.randint(1, count - 1)
    sides = [points[:cut], points[cut:]]
    if rng.random() < 0.5:
        side, share = rng.randrange(2), rng.choice([Fraction(1, 2), Fraction(1, 3)])
        ends = rng.choices(points[max(cut - 2, 0) : cut] if side else points[cut : cut + 2], k=2)
        between = [a + share * (b - a) + rng.choice([0, HAIR, -HAIR]) for a, b in zip(*ends)]
        sides[side].append([rounded(x, style) for x in between])
    return {"style": style, "positive": sides[0], "negative": sides[1]}
