"""Exact linear programs whose dual solutions are the multipliers of a step."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from exactnn.base.budget import Budget
from exactnn.certificates.fields import Number
from exactnn.certificates.networks.forms import Terms
from exactnn.certificates.networks.reading import Weights
from exactnn.exact.linear import cleared, primitive
from exactnn.lp.proposal import propose
from exactnn.lp.rows import is_small, maximize_rows
from exactnn.lp.simplex import Outcome, Simplex


class Line(NamedTuple):
    """Its terms are >= 0, or if strict > 0. They hold a multiple of one gate's sum or one row.

    A line with neither is a range, which the checker applies unasked.
    """

    terms: Terms
    strict: bool = False
    gate: int | None = None
    row: int | None = None
    multiple: Number = 0


class Answer(NamedTuple):
    sums: Weights
    rows: Weights
    against: Terms | None = None
    """If there is no proof: a point or a ray that stands in the way, in homogeneous coordinates."""


def weighted(*parts: tuple[int, Terms]) -> Terms:
    total: Terms = {}
    for weight, terms in parts:
        for variable, coefficient in terms.items():
            total[variable] = total.get(variable, 0) + weight * coefficient
    return {variable: coefficient for variable, coefficient in total.items() if coefficient}


def contradiction(lines: Sequence[Line], budget: Budget) -> Answer:
    """Multipliers by which the lines contradict each other, or else a point that meets them.

    By Motzkin's theorem they do just if the strict ones cannot all be given some slack.
    """
    for index, line in enumerate(lines):
        if not any(line.terms) and line.terms.get(0, 0) < line.strict:
            return _answer(lines, {index: 1})
    variables = _variables(lines)
    rows = [(*a, int(line.strict), b) for line, (*a, b) in zip(lines, _rows(lines, variables))]
    slack = (0,) * len(variables) + (1,)
    found = maximize_rows(slack, [*rows, (*slack, 1)], budget=budget)
    if found.status == "optimal" and found.value > 0:
        return _against(variables, 1, found.point[:-1])
    used = [index for index in found.multipliers if index < len(lines)]
    return _answer(lines, dict(zip(used, primitive([found.multipliers[k] for k in used]))))


class Cell:
    """Lines that have a point, on which many forms are bounded, each from the last one's basis."""

    def __init__(self, lines: Sequence[Line], others: Sequence[Terms], budget: Budget) -> None:
        self._lines, self._budget = lines, budget
        self._variables = _variables([*lines, *map(Line, others)])
        self._simplex: Simplex | None = None
        self._solved: dict[tuple[int, ...], Outcome] = {}

    def at_most_zero(self, terms: Terms, denominator: int) -> Answer:
        """Multipliers that show the terms over the denominator to be <= 0 on the cell's closure."""
        objective = [terms.get(variable, 0) for variable in self._variables]
        factor, constant = math.gcd(*objective), terms.get(0, 0)
        if not factor:
            return Answer({}, {}, {} if constant > 0 else None)
        found = self._maximize(tuple(weight // factor for weight in objective))
        if found.status == "unbounded":
            return _against(self._variables, 0, found.ray)
        if factor * found.value + constant > 0:
            return _against(self._variables, 1, found.point)
        scale = Fraction(factor, denominator)
        return _answer(self._lines, {k: w * scale for k, w in found.multipliers.items()})

    def _maximize(self, objective: tuple[int, ...]) -> Outcome:
        if self._simplex is None:
            rows = _rows(self._lines, self._variables)
            self._simplex = Simplex(objective, rows, 0)
            if rows and not is_small(len(rows), len(objective), self._simplex.bits):
                self._simplex.start_from(*propose(objective, rows, 0, self._budget))
        if objective not in self._solved:
            self._simplex.objective = objective
            self._solved[objective] = self._simplex.run(self._budget)
        return self._solved[objective]


def highest(lines: Sequence[Line], terms: Terms, budget: Budget) -> Answer | None:
    """Multipliers for the least bound on the terms; None if there is none."""
    variables = _variables([*lines, Line(terms)])
    objective = [terms.get(variable, 0) for variable in variables]
    found = maximize_rows(objective, _rows(lines, variables), budget=budget)
    return _answer(lines, found.multipliers) if found.status == "optimal" else None


def _variables(lines: Sequence[Line]) -> list[int]:
    return sorted({variable for line in lines for variable in line.terms} - {0})


def _rows(lines: Sequence[Line], variables: list[int]) -> list[tuple[int, ...]]:
    return [(*(-terms.get(k, 0) for k in variables), terms.get(0, 0)) for terms, *_ in lines]


def _against(variables: list[int], constant: int, coordinates: Sequence[Fraction]) -> Answer:
    return Answer({}, {}, dict(zip([0, *variables], cleared([constant, *coordinates])[0])))


def _answer(lines: Sequence[Line], weights: dict[int, int] | dict[int, Fraction]) -> Answer:
    sums: Weights = {}
    rows: Weights = {}
    for index, weight in weights.items():
        line = lines[index]
        for key, total in ((line.gate, sums), (line.row, rows)):
            if key is not None:
                total[key] = total.get(key, 0) + weight * line.multiple
    return Answer({gate: weight for gate, weight in sums.items() if weight}, rows)
