"""The supremum of a circuit's first output over the leaves of a walk, and where it is reached."""

from collections import defaultdict
from collections.abc import Iterable
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.numerals import format_number, format_numbers, parse_number
from exactnn.cells.cells import Cells
from exactnn.cells.kernel import records as r
from exactnn.cells.plateaus import without_repeated_constants
from exactnn.cells.running import WalkJob
from exactnn.cells.tasks import Task
from exactnn.cells.walk import Walk
from exactnn.circuit.circuit import Circuit
from exactnn.exact.linear import cleared, dot, primitive
from exactnn.exact.rationals import Vector
from exactnn.geometry.homogeneous import Row, coordinates, negated, summed
from exactnn.geometry.polyhedron import Polyhedron


class Peak(NamedTuple):
    """A value that the output reaches or approaches at a point, or a ray on which it grows."""

    value: Fraction
    point: Vector
    ray: Vector | None = None


def _walk(circuit: Circuit, domain: Polyhedron, objective: Any) -> Walk:
    # A step network computes forms of its own on lower faces.
    return Walk(circuit, domain, faces=not circuit.is_continuous, objective=objective)


def peak_of(cells: Cells, index: int) -> Peak:
    """The supremum on one leaf."""
    form, scale = cleared(cells.output(index))
    row = tuple(form)
    points, rays, lines = cells.exact_generators(index)
    for direction in (*rays, *lines, *map(negated, lines)):
        if dot(row, direction) > 0:
            is_open = cells.walk.faces or cells.walk.domain.strict
            start = summed([*points, *rays]) if is_open else points[0]
            value = Fraction(dot(row, start), scale * start[0])
            return Peak(value, coordinates(start), coordinates(direction))
    best, top = points[0], dot(row, points[0])
    for point in points:
        if (height := dot(row, point)) * best[0] > top * point[0]:
            best, top = point, height
    return Peak(Fraction(top, scale * best[0]), coordinates(best))


class Ascent(WalkJob):
    """Finds the highest peak, if it is above ``known``. Floats only rule leaves out.

    No peak may be above ``cap``, so one that reaches it is the highest. Where ties abound, one
    batch takes seconds, so ``take`` may raise OutOfTime.
    """

    def __init__(
        self,
        circuit: Circuit,
        domain: Polyhedron,
        budget: Budget,
        known: Peak | None = None,
        cap: Fraction | None = None,
    ) -> None:
        super().__init__(_walk(circuit, domain, "records"), r.KEEP_GENERATORS, "records")
        self.best: Peak | None = None
        self._budget, self._cap = budget, cap
        if known is not None:
            self._raise_to(known)

    def _raise_to(self, peak: Peak) -> None:
        if self.best is None or peak.ray is not None or peak.value > self.best.value:
            self.best, self.floor = peak, self.walk.scaled_floor(peak.value)

    def take(self, cells: Cells) -> bool:
        ceilings = cells.generators.ceilings
        order = np.argsort(-ceilings, kind="stable")[: np.count_nonzero(ceilings > self.floor)]
        for index in without_repeated_constants(cells, order).tolist():
            if ceilings[index] <= self.floor:
                break
            self._budget.check()
            self._raise_to(peak := peak_of(cells, index))
            if peak.ray is not None or peak.value == self._cap:
                return True
        return False

    def progress(self, tasks: list[Task]) -> tuple[float | None, str]:
        return super().progress(tasks)[0], ""

    def save(self, tasks: list[Task]) -> Any:
        best = self.best and [
            format_number(self.best.value),
            *(format_numbers(vector) for vector in self.best[1:] if vector is not None),
        ]
        return super().save(tasks) | {"best": best}

    def restore(self, saved: Any) -> list[Task]:
        if saved["best"]:
            value, *vectors = saved["best"]
            exact = [tuple(map(parse_number, vector)) for vector in vectors]
            self._raise_to(Peak(parse_number(value), *exact))
        return super().restore(saved)


class Summit(WalkJob):
    """Collects the parts of all leaves on which the output equals its supremum."""

    def __init__(
        self, circuit: Circuit, domain: Polyhedron, budget: Budget, value: Fraction, one: bool
    ) -> None:
        """With ``one``, the first part that is found ends the walk."""
        super().__init__(_walk(circuit, domain, "ties"), r.KEEP_GENERATORS, "regions that may tie")
        self.floor = self.walk.scaled_floor(value)
        self._budget, self._value, self._wants_one = budget, value, one
        self._parts: dict[Any, tuple[tuple[Task, int], Polyhedron]] = {}

    @property
    def parts(self) -> list[Polyhedron]:
        return [part for _, part in sorted(self._parts.values(), key=lambda entry: entry[0])]

    def take(self, cells: Cells) -> bool:
        for index in range(len(cells)):
            self._budget.check()
            self._take_leaf(cells, index)
            if self._wants_one and self._parts:
                return True
        return False

    def _take_leaf(self, cells: Cells, index: int) -> None:
        constant, *weights = cells.output(index)
        row, place = primitive([constant - self._value, *weights]), (cells.batch.task, index)
        points, rays, lines = cells.exact_generators(index)
        tied = [generator for generator in (*points, *rays) if dot(row, generator) == 0]
        # Closed cells share their faces, and all the regions may meet at the one best point.
        key: Any = place if self.walk.faces else (frozenset(tied), *lines)
        if tied and tied[0][0] and (key not in self._parts or place < self._parts[key][0]):
            whole = cells.polyhedron(index)
            part = whole.cut([row, negated(row)]) if any(row) else whole
            if not part.is_empty:
                self._parts[key] = place, part


def largest_parts(parts: Iterable[Polyhedron]) -> tuple[Polyhedron, ...]:
    """The parts that lie in no other. Neighbouring leaves find the faces that they share twice."""
    kept: list[Polyhedron] = []
    at_vertex: dict[Row | None, list[Polyhedron]] = defaultdict(list)
    for part in sorted(parts, key=lambda part: -part.dimension):
        points, _, lines = part.generators
        # Beside a line, the choice of points is free, so they name nothing.
        keys: list[Any] = [None] if lines else points
        rivals = at_vertex[keys[0]] if part.dimension < part.ambient_dimension else []
        if not any(part <= other for other in rivals):
            kept.append(part)
            for key in keys:
                at_vertex[key].append(part)
    return tuple(part.simplified for part in kept)
