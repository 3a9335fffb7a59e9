"""Handing a goal to the cell engine, which is quicker than any bound on few, small regions."""

from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from exactnn.base.errors import OutOfTime
from exactnn.base.numerals import format_numbers, parse_number
from exactnn.cells.cells import Cells
from exactnn.cells.kernel import records as r
from exactnn.cells.maximum import Ascent, Peak, Summit
from exactnn.cells.running import WalkJob
from exactnn.cells.sign_vectors import unpacked
from exactnn.cells.tasks import Task
from exactnn.cells.walk import Walk
from exactnn.circuit.circuit import Circuit, Sums
from exactnn.exact.linear import primitive
from exactnn.exact.rationals import Vector
from exactnn.geometry.polyhedron import Polyhedron
from exactnn.runtime.jobs import Resources, digest, run_job
from exactnn.search.goal import Clause, Goal, Record, better

_FEW_WEAK_MARGINS = 12
"""More would cut the cells into more parts than they have faces."""


def is_walkable(goal: Goal) -> bool:
    """The engine maximises one form, or finds a point that meets several."""
    return goal.is_satisfied_at_zero or goal.clauses == (Clause((0,)),)


def objective_circuit(goal: Goal) -> Circuit:
    return replace(goal.lowered, outputs=goal.sums)


def walk(
    goal: Goal, region: Polyhedron, best: Record | None, resources: Resources
) -> tuple[Record | None, bool]:
    """The better of a record and the region's best, and whether the walk got to its end."""
    if region.is_empty:
        return best, True
    if not goal.is_satisfied_at_zero:
        return _climb(goal, region, best, resources)
    for number in range(len(goal.clauses)):
        hunt = _Hunt(goal, number, region)
        if not _ends(hunt, resources):
            return None, False
        if hunt.point is not None:
            return goal.record_at(hunt.point), True
    return None, True


def _climb(
    goal: Goal, region: Polyhedron, best: Record | None, resources: Resources
) -> tuple[Record | None, bool]:
    circuit = objective_circuit(goal)
    is_closed = circuit.is_continuous and not region.strict
    known = Peak(best.value, best.point) if best and best.is_attained else None
    ascent = Ascent(circuit, region, resources.budget, known, goal.cap)
    is_done, peak = _ends(ascent, resources), ascent.best
    if peak is None or peak is known:
        return best, is_done
    found = Record(peak.value, peak.point, is_closed, peak.ray)
    if is_done and not is_closed and peak.ray is None:
        # The supremum was taken over closures, so it remains to see whether any point has it.
        summit = Summit(circuit, region, resources.budget, peak.value, one=True)
        is_done = _ends(summit, replace(resources, checkpoint=None))
        if summit.parts and (point := summit.parts[0].interior_point) is not None:
            found = Record(peak.value, point)
    return better(best, found), is_done


def _ends(job: WalkJob, resources: Resources) -> bool:
    """Run a walk. False if time ran out."""
    try:
        return not run_job(job, [Task()], resources)
    except OutOfTime:
        return False


class _Hunt(WalkJob):
    """Walks the cells that meet a clause, and stops at the first.

    A weak margin may be met on a cell's border alone. Walking the borders as faces of their own
    costs twice as much for each input, so closed cells are cut along it and kept on both sides.

    The hunts for a goal's clauses run in order and share one checkpoint, which is the latest's.
    """

    def __init__(self, goal: Goal, number: int, region: Polyhedron) -> None:
        margins = sorted(dict.fromkeys(goal.clauses[number].margins), key=goal.strict.__contains__)
        weak = sum(margin not in goal.strict for margin in margins)
        sums = Sums(goal.sums.sources, goal.sums.weights[margins])
        circuit = replace(goal.lowered.with_stage(sums), outputs=sums)
        columns = range(*circuit.starts[-2:])
        faces = not circuit.is_continuous or weak > _FEW_WEAK_MARGINS
        banned = dict.fromkeys(columns[weak:], "-0") | dict.fromkeys(columns[: weak * faces], "-")
        walk = Walk(circuit, region, faces=faces, banned=banned, objective="ties")
        super().__init__(walk, r.KEEP_GENERATORS)
        self.floor = walk.scaled_floor(Fraction(0))
        self.point: Vector | None = None
        self._columns, self._strict = columns, 2 ** len(margins) - 2**weak
        self._goal, self._number, self._later = goal, number, None

    def take(self, cells: Cells) -> bool:
        # No margin crosses a leaf, so all are met on a face of it, which has a vertex.
        signs, ends = cells.generators.signs, cells.generators.ends
        negative = unpacked(signs[:, r.NEGATIVE])[:, self.walk.shift + np.array(self._columns)]
        vertices = np.flatnonzero(~negative.any(axis=1) & unpacked(signs[:, r.POSITIVE, :1])[:, 0])
        for index in np.unique(ends.searchsorted(vertices, "right")).tolist():
            rows = [primitive(cells.form(index, column)) for column in self._columns]
            self.point = cells.polyhedron(index).cut(rows, self._strict).interior_point
            if self.point is not None:
                return True
        return False

    def identity(self) -> str:
        return digest(["hunt", self._goal.identity()])

    def save(self, tasks: list[Task]) -> Any:
        point = None if self.point is None else format_numbers(self.point)
        return self._later or super().save(tasks) | {"clause": self._number, "point": point}

    def restore(self, saved: Any) -> list[Task]:
        if saved["clause"] < self._number:
            return [Task()]
        if saved["clause"] > self._number:
            self._later = saved
            return []
        if saved["point"] is not None:
            self.point = tuple(map(parse_number, saved["point"]))
        return super().restore(saved)
