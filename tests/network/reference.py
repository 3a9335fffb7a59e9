"""Random networks with every feature, and an evaluator written from the manual's file format."""

import random
from fractions import Fraction

from hypothesis import strategies as st

import exactnn as xn

CONTINUOUS = [
    "linear",
    "relu",
    "relu",
    "abs",
    {"kind": "leaky_relu", "slope": "1/3"},
    {"kind": "leaky_relu", "slope": "-2"},
    {"kind": "clip", "low": "-1/2", "high": "2/3"},
    {"kind": "max", "arity": 3},
    {"kind": "min", "arity": 2},
]
EVERY_KIND = [*CONTINUOUS, "step>", "step>=", "sign>", "sign>="]

SMALL = [-2, -1, 0, 0, 1, 1, 2, "1/2", "-2/3"]
WIDE = [*SMALL, 2**61, -(2**62), 2**31, "1e-30", "3e40"]


def random_network(seed, inputs=None, outputs=None, kinds=EVERY_KIND, numbers=SMALL):
    """With skips, mixed layers, sparse rows, names, and outputs anywhere."""
    rng = random.Random(seed)
    count = inputs or rng.randint(1, 3)
    names, layers = list("xyzuvw"[:count]), []
    for depth in range(rng.randint(1, 3)):
        width = rng.randint(1, 3)
        units = rng.choices(kinds, k=width) if rng.random() < 0.6 else ["linear"] * width
        rows = sum(unit.get("arity", 1) if isinstance(unit, dict) else 1 for unit in units)
        sources = rng.sample(range(count), rng.randint(1, count))
        weights = [rng.choices(numbers, k=len(sources)) for _ in range(rows)]
        layer = {"bias": rng.choices(numbers, k=rows), "activation": units}
        layer["names"] = [rng.choice([None, f"u{depth}{unit}"]) for unit in range(width)]
        if rng.random() < 0.3:
            layer["weights"] = [dict(zip(map(str, sources), row)) for row in weights]
        else:
            layer |= {"sources": sources, "weights": weights}
        layers.append(layer)
        count += width
    returned = [count - 1, *rng.choices(range(count), k=(outputs or rng.randint(1, 3)) - 1)]
    rng.shuffle(returned)
    return xn.Network.from_json({"inputs": names, "layers": layers, "outputs": returned})


def networks(**options):
    return st.integers(0, 10**6).map(lambda seed: random_network(seed, **options))


def some_points(dimension, count=6, seed=0):
    """Small and often equal, so that sums are often exactly zero."""
    rng = random.Random(seed)
    choices = [Fraction(k, 2) for k in range(-4, 5)] + [Fraction(0), Fraction(7, 3)]
    return [rng.choices(choices, k=dimension) for _ in range(count)]


def evaluate(network, point):
    data = network.to_json()
    values = all_values(data, point)
    return tuple(values[output] for output in data["outputs"])


def all_values(data, point):
    values, previous = [Fraction(x) for x in point], range(len(point))
    for layer in data["layers"]:
        sums = []
        for row, bias in zip(layer["weights"], layer["bias"]):
            terms = (
                row.items() if isinstance(row, dict) else zip(layer.get("sources", previous), row)
            )
            sums.append(Fraction(bias) + sum(Fraction(w) * values[int(v)] for v, w in terms))
        start, given = len(values), layer["activation"]
        while sums:
            unit = given[len(values) - start] if isinstance(given, list) else given
            unit = unit if isinstance(unit, dict) else {"kind": unit}
            values.append(
                Fraction(_value(unit, [sums.pop(0) for _ in range(unit.get("arity", 1))]))
            )
        previous = range(start, len(values))
    return values


def _value(unit, sums):
    z, number = sums[0], lambda key: Fraction(unit.get(key, 0))
    return {
        "linear": z,
        "relu": max(z, 0),
        "abs": abs(z),
        "leaky_relu": z if z > 0 else number("slope") * z,
        "clip": min(max(z, number("low")), number("high")),
        "max": max(sums),
        "min": min(sums),
        "step>": int(z > 0),
        "step>=": int(z >= 0),
        "sign>": 1 if z > 0 else -1,
        "sign>=": 1 if z >= 0 else -1,
    }[unit["kind"]]
