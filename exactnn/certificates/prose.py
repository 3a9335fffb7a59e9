"""A certificate as an argument that a person can follow, citing row numbers and column names."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import chain, count
from typing import Any

from exactnn.base.budget import Listener
from exactnn.base.files import PathLike
from exactnn.base.public import public
from exactnn.base.result import Json
from exactnn.certificates.check import Subject, budget_of, confirm
from exactnn.certificates.demands import (
    Coordinates,
    Demands,
    Multiplier,
    read_classes,
    read_columns,
)
from exactnn.certificates.fields import vector
from exactnn.certificates.fits import contradicting_rows, wanted_value
from exactnn.certificates.markup import (
    Block,
    Math,
    Paragraph,
    Tabular,
    as_latex,
    as_text,
    call,
    formula,
    linear,
    name,
    numeral,
    symbol,
)


@public
def proof(
    certificate: dict | PathLike,
    table: Subject = None,
    *,
    latex: bool = False,
    network: Subject = None,
    property: Subject = None,
    domain: Subject = None,
    timeout: float | None = None,
    progress: Listener | None = None,
    workers: int | None = None,
) -> str:
    """Check a certificate, and write out its claim and its argument.

    Parameters
    ----------
    certificate : dict or path
        The ``certificate`` of a result, or a JSON file that holds one.
    table : Table, optional
        The table that it must be about, whose row numbers and column names are then cited.
    latex : bool
        Whether to write a LaTeX fragment, which needs no package, in place of plain text.
    network, property, domain, timeout, progress, workers
        As for `check`.

    Returns
    -------
    str
        The statement, and for proofs about points the steps that lead to it.

    Examples
    --------
    >>> import exactnn as xn
    >>> print(xn.proof(xn.separate([2], [0], columns=["x"]).certificate))
    Separable: x - 1 is > 0 on 1 positive point and < 0 on 1 negative point.
    f = x - 1
    On 1 positive point, f >= 1, with equality at positive point 0.
    On 1 negative point, f <= -1, with equality at negative point 0.
    """
    budget = budget_of(timeout, progress)
    subjects = {"network": network, "property": property, "domain": domain}
    found = confirm(certificate, budget, workers, table, **subjects)
    blocks: list[Block] = []
    with budget.enforced():
        for part, statement in zip(found.parts, found.statements):
            blocks.append([statement])
            blocks += _ARGUMENTS[part["kind"]](part) if part["kind"] in _ARGUMENTS else []
    blocks += [[note] for note in found.notes]
    return (as_latex if latex else as_text)(blocks)


def _separable(data: Json) -> list[Block]:
    asked = Demands(data)
    limit = data["kind"] == "margin" and data["norm"] != "sum" and data.get("limit", False)
    units, names = asked.read_units(data, limit), list(map(name, asked.columns))
    blocks: list[Block] = [
        [formula(_function(asked, place), " = ", linear(unit[:-1], names, unit[-1]))]
        for place, unit in enumerate(units)
    ]
    if asked.model != "unit" or data.get("dropped"):
        return blocks
    for group, members in enumerate(asked.classes):
        values, scale = asked.least_values(units, (group, 0))
        if values:
            nearest = numeral(Fraction(-min(values) if group else min(values), scale))
            bound = formula(_function(asked, 0), " <= " if group else " >= ", nearest)
            row = members.cite(values.index(min(values)))
            blocks.append([f"On {members}, ", bound, f", with equality at {row}."])
    return blocks


def _inseparable(data: Json) -> list[Block]:
    asked = Demands(data)
    multipliers = asked.read_multipliers(data)
    total = asked.added_up(multipliers)
    blocks: list[Block] = [["Suppose there were one. Then:"], _table_of_demands(asked, multipliers)]
    strict = any(asked.demands[each.group, each.unit].strict for each in multipliers)
    if asked.model == "unit" and not any(total[0]):
        point = _mean([each for each in multipliers if each.group == 0])
        above, below = (_relation(asked, group, 0) for group in (0, 1))
        ending: Paragraph = ["With these weights both classes average to the same point, "]
        value = _at(_function(asked, 0), point)
        ending += [
            _at("", point),
            ". An affine function keeps averages, so ",
            formula(value, above),
        ]
        return [*blocks, [*ending, " and ", formula(value, below), ". Both cannot hold."]]
    added = formula(_in_unknowns(asked, total), " > 0" if strict else " >= 0")
    reason: Paragraph = [", which is false."]
    if any(map(any, total)):
        reason = [", but the bounds allow at most ", numeral(asked.highest(total)), "."]
    opening = "Turned to face one way and added with these weights, they say "
    return [*blocks, [opening, added, *reason]]


def _margin(data: Json) -> list[Block]:
    asked = Demands(data)
    multipliers = asked.read_multipliers(data)
    total = asked.added_up(multipliers)
    average = _in_unknowns(asked, total)
    ending: Paragraph = ["With these weights their signed sums average to ", average]
    if data["norm"] == "sum":
        ending += [", which the bounds keep at or below ", numeral(asked.highest(total)), "."]
    else:
        gap = _at("v = ", tuple(vector(data["gap"], None, "the gap")))
        ending += [", which is at most the product of the weights and ", gap]
        ending += [". So one of them is no farther from the plane than the length of "]
        ending += [symbol("v"), "."]
        if asked.metric:
            factors = _at("", tuple(asked.metric))
            ending += [" In a length, the kernel multiplies the squared entries by ", factors, "."]
    table = _table_of_demands(asked, multipliers)
    return [*_separable(data), ["Nothing does better on these rows:"], table, ending]


def _weak_separation(data: Json) -> list[Block]:
    asked = Demands.on_points(data)
    multipliers = asked.read_multipliers(data)
    if not multipliers:
        return []
    ending: Paragraph = ["With these weights both classes average to the same point. Its value is "]
    ending += [symbol(">= 0"), " and ", symbol("<= 0"), ", so it is 0, and so is every term."]
    return [_table_of_demands(asked, multipliers, weak=True), ending]


def _no_polynomial(data: Json) -> list[Block]:
    asked = Demands.on_points(data)
    what = "function" if data["degree"] == "any" else f"monomial up to degree {data['degree']}"
    ending: Paragraph = [f"With these weights every {what} has the same average on both classes. "]
    ending += ["So has ", _function(asked, 0)]
    ending += [", whose average cannot be both positive and negative."]
    return [
        ["Suppose there were one. Then:"],
        _table_of_demands(asked, asked.read_multipliers(data)),
        ending,
    ]


def _linear_fit(data: Json) -> list[Block]:
    columns = read_columns(data)
    names, letter = list(map(name, columns)), _letter(columns)
    *weights, bias = vector([*data["weights"], data.get("bias", 0)], None, "the weights")
    if not vector([data["mean_squared_error"]], 1, "the error")[0]:
        return []
    rows = contradicting_rows(data, read_classes(data))
    lines: list[list[str | Math]] = [["at", call(letter, names), "weight"]]
    for weight, group, index in rows:
        wanted = formula(_at(letter, group.boxes[index].low), " = ", numeral(wanted_value(group)))
        lines.append([group.cite(index), wanted, numeral(weight)])
    total = formula("0 = ", numeral(sum(w * wanted_value(group) for w, group, _ in rows)))
    ending: Block = ["With these weights the points cancel, so the lines add up to ", total, "."]
    fit: Block = ["The least-squares fit is ", linear(weights, names, bias), "."]
    return [["Suppose there were one. Then:"], Tabular(lines), ending, fit]


def _table_of_demands(
    asked: Demands, multipliers: Sequence[Multiplier], weak: bool = False
) -> Tabular:
    heading = call(_letter(asked.columns), map(name, asked.columns))
    rows: list[list[str | Math]] = [["at", heading, "weight"]]
    for group, place, unit, weight, point in multipliers:
        if asked.model == "machine":
            sides = (_at(_function(asked, each), point) for each in (group, unit))
            claim = formula(next(sides), " > ", next(sides))
        else:
            claim = formula(_at(_function(asked, unit), point), _relation(asked, group, unit, weak))
        rows.append([asked.classes[group].cite(place), claim, numeral(weight)])
    return Tabular(rows)


def _relation(asked: Demands, group: int, unit: int, weak: bool = False) -> str:
    signs, strict = asked.demands[group, unit]
    return (" >" if signs[unit] > 0 else " <") + "=" * (weak or not strict) + " 0"


def _letter(columns: Sequence[str]) -> str:
    """What the function is called. With a column f, ``f >= 1`` would be about that column."""
    return next(each for each in chain("fgh", map("f{}".format, count())) if each not in columns)


def _function(asked: Demands, unit: int, letter: str | None = None) -> Math:
    letter = letter or _letter(asked.columns)
    if asked.model == "unit":
        return symbol(letter)
    label = str(unit + 1) if asked.model == "layer" else asked.classes[unit].name
    return formula(letter + "[", name(label), "]")


def _in_unknowns(asked: Demands, total: Sequence[Sequence[Any]]) -> Math:
    names = []
    for unit in range(asked.unit_count):
        names += [formula(_function(asked, unit, "w"), "[", name(c), "]") for c in asked.columns]
        names.append(symbol("b") if asked.shared else _function(asked, unit, "b"))
    return linear([entry for unit in total for entry in unit], names)


def _at(function: str | Math, point: Coordinates) -> Math:
    return call(function, map(numeral, point))


def _mean(multipliers: Sequence[Multiplier]) -> Coordinates:
    mass = Fraction(sum(each.weight for each in multipliers))
    columns = zip(*([each.weight * x for x in each.point] for each in multipliers))
    return tuple(sum(column) / mass for column in columns)


_ARGUMENTS: dict[str, Callable[[Json], list[Block]]] = {
    "separable": _separable,
    "inseparable": _inseparable,
    "margin": _margin,
    "weak_separation": _weak_separation,
    "no_polynomial": _no_polynomial,
    "linear_fit": _linear_fit,
}
"""The argument that follows the claim. A kind that has none here prints its claim alone."""
