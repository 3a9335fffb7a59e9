"""Networks, domains and properties, as a statement names them."""

import math
from itertools import pairwise

from exactnn.base.numerals import (
    Verbatim,
    counted,
    format_linear,
    format_names,
    format_number,
    format_numbers,
    format_point,
)
from exactnn.certificates.fields import Number
from exactnn.certificates.networks.reading import Case, Constraint, Domain, Network

_SHOWN = 20
"""Of the coordinates of a counterexample, the listed points, or the conditions of a property."""


def output(index: int) -> Verbatim:
    return Verbatim(f"output {index}")


def size(network: Network) -> str:
    return f"{counted(len(network.inputs), 'input')}, {counted(len(network.units), 'unit')}"


def point(coordinates: list[Number]) -> str:
    return format_point(coordinates) if len(coordinates) <= _SHOWN else "the point that is given"


def domain(given: Domain, inputs: list[str]) -> str:
    if given.points is not None:
        return _finite_set(list(dict.fromkeys(map(tuple, given.points))))
    names = format_names(inputs)
    said = [_range(name, *ends) for name, ends in zip(names, given.box)]
    said = [*filter(None, said), *(_constraint(each, names) for each in given.where)]
    within = f"{{{', '.join(said)}}}" if said else f"all of R^{len(names)}"
    if given.step is None:
        return within
    if given.step == 1:
        return f"the integer points of {within}"
    return f"the multiples of {format_number(given.step)} in {within}"


def _finite_set(points: list[tuple[Number, ...]]) -> str:
    """Distinct points: in full if they are few or fill a grid, and else by their number."""
    if len(points) <= _SHOWN:
        return f"{{{', '.join(map(format_point, points))}}}" if points else "the empty set"
    axes = [sorted(set(column)) for column in zip(*points)]
    sides = list(map(_axis, axes))
    if math.prod(map(len, axes)) != len(points) or not all(sides):
        return f"the {len(points):,} distinct points that the certificate lists"
    is_power = len(sides) > 1 and len(set(sides)) == 1
    grid = f"{sides[0]}^{len(sides)}" if is_power else " x ".join(sides)
    return f"the {len(points):,} points of {grid}"


def _axis(values: list[Number]) -> str:
    """Dots stand only for equal steps. Many values that have none give no text."""
    if len(values) > 4 and len({b - a for a, b in pairwise(values)}) == 1:
        return "{{{}, {}, ..., {}}}".format(*format_numbers([*values[:2], values[-1]]))
    return f"{{{', '.join(format_numbers(values))}}}" if len(values) <= _SHOWN else ""


def _range(name: str, low: Number | None, high: Number | None) -> str:
    if low is None:
        return "" if high is None else f"{name} <= {format_number(high)}"
    if high is None:
        return f"{name} >= {format_number(low)}"
    return f"{format_number(low)} <= {name} <= {format_number(high)}"


def _constraint(given: Constraint, names: list[Verbatim]) -> str:
    terms = [*(names[k] for k in given.inputs), *map(output, given.outputs)]
    total = format_linear([*given.inputs.values(), *given.outputs.values()], terms)
    return f"{total} {'>' if given.strict else '>='} {format_number(-given.bias)}"


def cases(given: list[Case], names: list[str]) -> str:
    """What a counterexample would be."""
    clauses = [clause for case in given for clause in case.clauses]
    count = sum(len(names) + len(case.domain.where) for case in given) + sum(map(len, clauses))
    if count > _SHOWN or not given or not all(case.clauses for case in given):
        held = f"{counted(len(given), 'case')}, {counted(len(clauses), 'clause')}"
        return f"that is a counterexample to the property ({held})"
    return ", nor one ".join(
        f"in {domain(case.domain, names)} with "
        + " or with ".join(
            " and ".join(_constraint(each, format_names(names)) for each in clause) or "any outputs"
            for clause in case.clauses
        )
        for case in given
    )
