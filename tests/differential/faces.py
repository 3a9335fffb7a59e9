"""Every face of a small network, in integers, by Fourier-Motzkin elimination.

This shares no code and no method with the package: it has no floats, vertices or simplex. A form is
(constant, *weights). A network is its JSON, in which each layer lists its sources.
"""

from fractions import Fraction
from math import gcd, inf, lcm
from typing import NamedTuple

SIGNS = {">": (1,), ">=": (0, 1), "==": (0,), "<=": (-1, 0), "<": (-1,)}


class Form(NamedTuple):
    numerators: tuple
    denominator: int = 1

    @staticmethod
    def of(numbers):
        common = lcm(*(x.denominator for x in numbers))
        return Form(tuple(x.numerator * (common // x.denominator) for x in numbers), common)


def combination(weights, forms):
    terms = [(w.numerator, w.denominator * f.denominator, f) for w, f in zip(weights, forms) if w]
    common, total = lcm(*(below for _, below, _ in terms)), [0] * len(forms[0].numerators)
    for above, below, form in terms:
        factor = above * (common // below)
        total = [t + factor * x for t, x in zip(total, form.numerators)]
    return Form(tuple(total), common)


def _without(row, zero, k):
    """A positive multiple of the row, plus the multiple of ``zero`` that cancels entry k."""
    if not row[k]:
        return row
    a, b = (zero[k], row[k]) if zero[k] > 0 else (-zero[k], -row[k])
    return tuple(a * x - b * y for x, y in zip(row, zero))


def _primitive(row):
    divisor = gcd(*row)
    return tuple(x // divisor for x in row) if divisor > 1 else row


def _pivot(row):
    return next((k for k in range(1, len(row) - 1) if row[k]), None)


class Face(NamedTuple):
    """A relatively open polyhedron that is not empty.

    Each row ends in the weight of one more variable, which stands for a form's value.
    """

    dimension: int
    equations: tuple = ()
    positive: tuple = ()

    def _graph(self, form):
        row = (*form.numerators, -form.denominator)
        for k, equation in self.equations:
            row = _without(row, equation, k)
        return row

    def extent(self, form):
        """The form is constant, or takes just the values strictly between these two."""
        graph = self._graph(form)
        if (first := _pivot(graph)) is None:
            return (Fraction(graph[0], -graph[-1]),) * 2
        rows = [_without(row, graph, first) for row in self.positive]
        for k in range(1, len(graph) - 1):
            above, below = [r for r in rows if r[k] > 0], [r for r in rows if r[k] < 0]
            rows = [r for r in rows if not r[k]] + [_without(p, q, k) for p in above for q in below]
        low = max((Fraction(-r[0], r[-1]) for r in rows if r[-1] > 0), default=-inf)
        return low, min((Fraction(-r[0], r[-1]) for r in rows if r[-1] < 0), default=inf)

    def parts(self, form, signs=(-1, 0, 1)):
        """The parts on which a form has one of these signs, each with its sign."""
        low, high = self.extent(form)
        if not low < 0 < high:
            sign = (high > 0) - (low < 0)
            return [(sign, self)] * (sign in signs)
        row = _primitive((*self._graph(form)[:-1], 0))
        return [(sign, self._side(row, sign) if sign else self._on(row)) for sign in signs]

    def _side(self, row, sign):
        return Face(self.dimension, self.equations, (*self.positive, tuple(sign * x for x in row)))

    def _on(self, row):
        k = _pivot(row)
        positive = tuple(_primitive(_without(other, row, k)) for other in self.positive)
        return Face(self.dimension - 1, (*self.equations, (k, row)), positive)


def restricted(faces, conditions):
    """The parts of faces on which each form has its relation to zero."""
    for form, relation in conditions:
        faces = [part for face in faces for _, part in face.parts(form, SIGNS[relation])]
    return faces


def polyhedron(rows, dimension):
    return restricted([Face(dimension)], [(Form.of(row), relation) for row, relation in rows])


class Cell(NamedTuple):
    face: Face
    pattern: tuple
    values: tuple
    """The constant 1, the inputs, and then each unit's value."""

    def form(self, network, weights):
        """From weights on the constant, the inputs and the outputs."""
        outputs = [self.values[1 + k] for k in network["outputs"]]
        return combination(weights, [*self.values[: 1 + len(network["inputs"])], *outputs])


def cells(network, rows, regions=False):
    """The faces on which no sum changes its sign; or only those of the domain's dimension."""
    count = len(network["inputs"])
    axes = tuple(Form(tuple(int(j == k) for j in range(count + 1))) for k in range(count + 1))
    faces = polyhedron(rows, count)
    if regions:
        faces = sorted(faces, key=lambda face: -face.dimension)[:1]
    found = [Cell(face, (), axes) for face in faces]
    for layer in network["layers"]:
        left = [(bias, *weights) for bias, weights in zip(layer["bias"], layer["weights"])]
        read = [0, *(1 + source for source in layer["sources"])]
        for unit in layer["activation"]:
            unit = unit if isinstance(unit, dict) else {"kind": unit}
            own, before, found = [left.pop(0) for _ in range(unit.get("arity", 1))], found, []
            for face, pattern, values in before:
                sums = [combination(row, [values[k] for k in read]) for row in own]
                for part, states, value in _pieces(unit, sums, axes[0], face, regions):
                    found.append(Cell(part, pattern + states, (*values, value)))
    return found


def _pieces(unit, sums, one, face, regions):
    """The parts of a face on which a unit is affine, each with its states and its value."""

    def sides(face, form):
        return face.parts(form, (-1, 1) if regions else (-1, 0, 1)) or [(0, face)]

    kind, total = unit["kind"], sums[0]
    if kind == "linear" or unit.get("arity") == 1:
        yield face, (), total
    elif kind in ("max", "min"):
        way = 1 if kind == "max" else -1
        for winner, value in enumerate(sums):
            parts = [face]
            for other, term in enumerate(sums):
                lead, least = combination([way, -way], [value, term]), int(other < winner)
                parts = [part for p in parts for sign, part in sides(p, lead) if sign >= least]
            yield from ((part, (winner,), value) for part in parts)
    elif kind == "clip":
        low, high = (combination([unit[end]], [one]) for end in ("low", "high"))
        for first, part in sides(face, combination([1, -1], [total, low])):
            for second, piece in sides(part, combination([1, -1], [total, high])):
                value = high if second > 0 else total if first > 0 else low
                yield piece, (int(first > 0), int(second > 0)), value
    else:
        for sign, part in sides(face, total):
            on = sign > 0 or (sign == 0 and kind.endswith("="))
            if kind.startswith(("step", "sign")):
                value = combination([1 if on else -kind.startswith("sign")], [one])
            else:
                slope = unit.get("slope", -(kind == "abs"))
                value = total if on else combination([slope], [total])
            yield part, (int(on),), value
