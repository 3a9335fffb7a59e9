"""Any piecewise linear network as z3 terms, read from its JSON, and questions put to z3."""

from fractions import Fraction
from functools import reduce

import z3
from hypothesis import strategies as st

import exactnn as xn
from tests.network import reference
from tests.piecewise import brute_force
from tests.piecewise.brute_force import real

read = xn.Network.from_expression


def outputs(network, x):
    data, values, previous = network.to_json(), list(x), range(len(x))
    for layer in data["layers"]:
        sums = []
        for row, bias in zip(layer["weights"], layer["bias"]):
            is_sparse = isinstance(row, dict)
            terms = row.items() if is_sparse else zip(layer.get("sources", previous), row)
            sums.append(
                z3.Sum([real(bias), *(real(w) * values[int(v)] for v, w in terms if w != "0")])
            )
        start, given = len(values), layer["activation"]
        while sums:
            unit = given[len(values) - start] if isinstance(given, list) else given
            unit = unit if isinstance(unit, dict) else {"kind": unit}
            values.append(_value(unit, [sums.pop(0) for _ in range(unit.get("arity", 1))]))
        previous = range(start, len(values))
    return [values[output] for output in data["outputs"]]


def _value(unit, sums):
    kind, total = unit["kind"], sums[0]
    if kind in ("max", "min"):
        return reduce(lambda a, b: z3.If(a > b if kind == "max" else a < b, a, b), sums)
    if kind == "clip":
        low, high = real(unit["low"]), real(unit["high"])
        return z3.If(total < low, low, z3.If(total > high, high, total))
    if kind[:4] in ("step", "sign"):
        fires = total >= 0 if kind.endswith("=") else total > 0
        return z3.If(fires, real(1), real(0 if kind[:4] == "step" else -1))
    slope = unit.get("slope", {"linear": 1, "relu": 0, "abs": -1}.get(kind))
    return z3.If(total > 0, total, real(slope) * total)


def point(network, name):
    return [z3.Real(f"{name}{k}") for k in range(network.input_count)]


def inside(pieces, x):
    """That a point lies in one of some polyhedra."""
    return z3.Or([z3.And(brute_force.inside(piece, x)) for piece in pieces])


def is_impossible(*conditions):
    return not brute_force.satisfiable(*conditions)


def agree(first, second, domain=None):
    x = point(first, "x")
    pairs = zip(outputs(first, x), outputs(second, x), strict=True)
    return is_impossible(domain is None or inside([domain], x), z3.Or([a != b for a, b in pairs]))


def size(term):
    return z3.If(term > 0, term, -term)


def distance(a, b, norm):
    gaps = [abs(Fraction(x) - y) for x, y in zip(a, b)]
    return {1: sum(gaps), 2: sum(gap**2 for gap in gaps), "inf": max(gaps)}[norm]


@st.composite
def cases(draw, outputs=None, steps=None, inputs=None):
    """A small degenerate network, and a domain that may be flat, open, unbounded or empty."""
    steps = draw(st.booleans()) if steps is None else steps
    if outputs in (None, 1) and inputs is None and draw(st.booleans()):
        kinds = ("relu", "relu", "abs", *["step>", "step>="] * steps)
        layers, kinds, domain = draw(brute_force.cases(kinds))
        return brute_force.network(layers, kinds), domain
    kinds = reference.EVERY_KIND if steps else reference.CONTINUOUS
    network = draw(reference.networks(inputs=inputs, outputs=outputs, kinds=kinds))
    return network, draw(brute_force.domains(network.input_count))
