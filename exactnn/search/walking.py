"""Handing a goal to the cell engine, which beats any bounds where regions are few."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, Literal

import numpy as np

from exactnn.base.numerals import format_numbers, parse_number
from exactnn.cells.cells import Cells
from exactnn.cells.maximum import ArgmaxJob, MaximumJob, Supremum
from exactnn.cells.running import WalkJob
from exactnn.cells.walk import Walk
from exactnn.circuit.circuit import Circuit
from exactnn.exact.linear import primitive
from exactnn.exact.rationals import Vector
from exactnn.geometry.sets import Polyhedron
from exactnn.runtime.jobs import Resources, digest
from exactnn.search.goal import Clause, Goal, Incumbent, better

_FEW_WEAK_MARGINS = 12
"""More would cut the cells into more parts than they have faces."""


def is_walkable(goal: Goal) -> bool:
    """The engine maximises one form, or finds a point that meets several."""
    is_plain = goal.is_satisfied_at_zero or goal.clauses == (Clause((0,)),)
    return is_plain and isinstance(goal.domain, Polyhedron)


def is_equation(goal: Goal) -> bool:
    """Whether the goal is a point at which some form is not zero, whatever its sign."""
    return 2 * len(_opposites(goal)) == len(goal.clauses)


def _is_disjunction(goal: Goal) -> bool:
    """Whether each clause is one strict inequality."""
    return all(len(c.margins) == 1 and c.margins[0] in (goal.strict or ()) for c in goal.clauses)


def _opposites(goal: Goal) -> dict[int, int]:
    """For each margin of a disjunction that is the negative of an earlier one, that earlier one."""
    found: dict[int, int] = {}
    negated: dict[tuple[Any, ...], int] = {}
    for clause in goal.clauses if _is_disjunction(goal) else ():
        margin = clause.margins[0]
        form = goal.forms.values[margin]
        if (earlier := negated.get(tuple(form.tolist()), margin)) != margin:
            found[margin] = earlier
        else:
            negated[tuple((-form).tolist())] = margin
    return found


def objective_circuit(goal: Goal) -> Circuit:
    return replace(goal.lowered, outputs=goal.sums)


def walk(
    goal: Goal, region: Polyhedron, best: Incumbent | None, resources: Resources
) -> tuple[Incumbent | None, bool]:
    """The better of an incumbent and the region's best, and whether the walk got to its end."""
    if region.is_empty:
        return best, True
    if not goal.is_satisfied_at_zero:
        return _maximize(goal, region, best, resources)
    groups = [goal.clauses] if _is_disjunction(goal) else [(clause,) for clause in goal.clauses]
    for number, clauses in enumerate(groups):
        job = _CounterexampleJob(goal, clauses, number, region)
        if not job.finishes(resources):
            return None, False
        if job.point is not None:
            return goal.problem.incumbent_at(job.point), True
    return None, True


def _maximize(
    goal: Goal, region: Polyhedron, best: Incumbent | None, resources: Resources
) -> tuple[Incumbent | None, bool]:
    circuit = objective_circuit(goal)
    is_closed = circuit.is_continuous and not region.strict
    known = Supremum(best.value, best.point) if best and best.is_attained else None
    maximum = MaximumJob(circuit, region, resources.budget, known)
    is_done, supremum = maximum.finishes(resources), maximum.best
    if supremum is None or supremum is known:
        return best, is_done
    found = Incumbent(supremum.value, supremum.point, is_closed, supremum.ray)
    if is_done and not is_closed and supremum.ray is None:
        # The supremum was taken over closures, so it remains to see whether any point has it.
        argmax = ArgmaxJob(circuit, region, resources.budget, supremum.value, one=True)
        is_done = argmax.finishes(replace(resources, checkpoint=None))
        if argmax.parts and (point := argmax.parts[0].interior_point) is not None:
            found = Incumbent(supremum.value, point)
    return better(best, found), is_done


class _CounterexampleJob(WalkJob):
    """Cuts the cells along the margins too, and stops at the first that meets one of some clauses.

    Strict margins hold on an open set, so the signs inside a leaf decide them, and the clauses of a
    disjunction share one walk. A weak margin may be met on a cell's boundary alone. Walking the
    boundaries as faces costs twice as much for each input, so the vertices are tested instead.

    The walks for one goal run in order and share one checkpoint, which is that of the latest.
    """

    def __init__(
        self, goal: Goal, clauses: Sequence[Clause], number: int, region: Polyhedron
    ) -> None:
        opposites, strict = _opposites(goal), goal.strict or frozenset()
        distinct = dict.fromkeys(margin for clause in clauses for margin in clause.margins)
        margins = sorted((m for m in distinct if m not in opposites), key=strict.__contains__)
        weak = sum(margin not in strict for margin in margins)
        sums = goal.sums.take(margins)
        circuit = replace(goal.lowered.with_stage(sums), outputs=sums)
        columns, faces = circuit.last_stage, not circuit.is_continuous or weak > _FEW_WEAK_MARGINS
        banned = dict.fromkeys(columns[weak:], "-0") | dict.fromkeys(columns[: weak * faces], "-")
        is_alone = len(clauses) == 1  # Then the kernel drops the leaves that miss the clause.
        objective: Literal["ties"] | None = "ties" if weak else None
        walk = Walk(
            circuit, region, faces=faces, banned=banned if is_alone else {}, objective=objective
        )
        super().__init__(walk, "generators" if is_alone else "signs")
        if weak:
            self.set_cutoff(Fraction(0))
        self.point: Vector | None = None
        self._columns, self._weak = columns, weak
        self._either_sign = np.array([margin in opposites.values() for margin in margins])
        self._goal, self._number, self._later = goal, number, None

    def take(self, cells: Cells) -> bool:
        if self._weak:  # No margin crosses a leaf, so all are met on a face, which has a vertex.
            may_meet = cells.has_nonnegative_vertex(self._columns)
        else:
            signs = cells.signs(self._columns)
            may_meet = np.where(self._either_sign, signs != 0, signs > 0).max(axis=1)
        for index in np.flatnonzero(may_meet).tolist():
            part = cells.polyhedron(index)
            if self._weak:
                rows = [primitive(cells.form(index, column)) for column in self._columns]
                part = part.cut(rows, strict=2 ** len(rows) - 2**self._weak)
            self.point = part.interior_point
            if self.point is not None:
                return True
        return False

    def identity(self) -> str:
        return digest(["counterexample", self._goal.problem.identity()])

    def save(self, tasks: list[Any]) -> Any:
        point = None if self.point is None else format_numbers(self.point)
        return self._later or super().save(tasks) | {"clause": self._number, "point": point}

    def restore(self, saved: Any) -> list[Any]:
        if saved["clause"] < self._number:
            return self.whole()
        if saved["clause"] > self._number:
            self._later = saved
            return []
        if saved["point"] is not None:
            self.point = tuple(map(parse_number, saved["point"]))
        return super().restore(saved)
