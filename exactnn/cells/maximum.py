"""The supremum of a circuit's first output over the leaves of a walk, and where it is reached."""

from collections import defaultdict
from collections.abc import Iterable
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.numerals import format_number, format_numbers, parse_number
from exactnn.cells.cells import Cells
from exactnn.cells.running import WalkJob
from exactnn.cells.walk import Walk
from exactnn.cells.walker import WalkTask
from exactnn.circuit.circuit import Circuit
from exactnn.exact.linear import cleared, dot, primitive
from exactnn.exact.rationals import Vector
from exactnn.geometry.homogeneous import Row, coordinates, negated, summed
from exactnn.geometry.sets import Polyhedron

_FEW_LEAVES = 32


class Supremum(NamedTuple):
    """A value that the output reaches or approaches at a point, or a ray on which it grows."""

    value: Fraction
    point: Vector
    ray: Vector | None = None


def _supremum_on(cells: Cells, index: int) -> Supremum:
    """The supremum on one leaf."""
    form, scale = cleared(cells.output(index))
    row = tuple(form)
    points, rays, lines = cells.exact_generators(index)
    for direction in (*rays, *lines, *map(negated, lines)):
        if dot(row, direction) > 0:
            is_open = cells.walk.faces or cells.walk.domain.strict
            start = summed([*points, *rays]) if is_open else points[0]
            value = Fraction(dot(row, start), scale * start[0])
            return Supremum(value, coordinates(start), coordinates(direction))
    best, top = points[0], dot(row, points[0])
    for point in points:
        if (height := dot(row, point)) * best[0] > top * point[0]:
            best, top = point, height
    return Supremum(Fraction(top, scale * best[0]), coordinates(best))


class MaximumJob(WalkJob):
    """Finds the supremum over all leaves, if it is above ``known``. Floats only rule leaves out.

    With many ties one batch takes seconds, so ``take`` may raise OutOfTime.
    """

    def __init__(
        self,
        circuit: Circuit,
        domain: Polyhedron,
        budget: Budget,
        known: Supremum | None = None,
    ) -> None:
        # With steps, a lower face may have a map of its own.
        walk = Walk(circuit, domain, faces=not circuit.is_continuous, objective="maximum")
        super().__init__(walk, "generators", "candidates")
        self.best: Supremum | None = None
        self._budget = budget
        if known is not None:
            self._raise_to(known)

    def _raise_to(self, found: Supremum) -> None:
        if self.best is None or found.ray is not None or found.value > self.best.value:
            self.best = found
            self.set_cutoff(found.value)

    def take(self, cells: Cells) -> bool:
        bounds = cells.generator_arrays.upper_bounds
        order = np.argsort(-bounds, kind="stable")[: np.count_nonzero(bounds > self._cutoff)]
        if len(order) > _FEW_LEAVES:
            order = without_repeated_constants(cells, order)
        for index in order.tolist():
            if bounds[index] <= self._cutoff:
                break
            self._budget.check()
            self._raise_to(found := _supremum_on(cells, index))
            if found.ray is not None:
                return True
        return False

    def progress(self, tasks: list[WalkTask]) -> tuple[float | None, str]:
        return super().progress(tasks)[0], ""

    def save(self, tasks: list[WalkTask]) -> Any:
        best = self.best and [
            format_number(self.best.value),
            *(format_numbers(vector) for vector in self.best[1:] if vector is not None),
        ]
        return super().save(tasks) | {"best": best}

    def restore(self, saved: Any) -> list[WalkTask]:
        if saved["best"]:
            value, *vectors = saved["best"]
            exact = [tuple(map(parse_number, vector)) for vector in vectors]
            self._raise_to(Supremum(parse_number(value), *exact))
        return super().restore(saved)


def without_repeated_constants(cells: Cells, leaves: np.ndarray) -> np.ndarray:
    """These leaves, in order, with only one for each plateau that no input has a path to.

    No float bound can tell such leaves from a tie, and a trained network may have millions of them.
    """
    circuit = cells.walk.circuit
    starts = circuit.starts
    on = cells.on(np.arange(starts[0], starts[-1]), leaves)
    read = np.zeros((len(leaves), starts[-1]), dtype=bool)
    read[:, circuit.outputs.sources] = circuit.outputs.weights.values[0] != 0
    for stage, start, end in reversed(list(zip(circuit.stages, starts, starts[1:]))):
        passes = np.array([gate.kind != "relu" or gate.below != 0 for gate in stage.gates])
        live = read[:, start:end] & (on[:, start - starts[0] : end - starts[0]] | passes)
        wired = stage.sums.weights.values != 0
        read[:, stage.sums.sources] |= live.astype(np.float32) @ wired.astype(np.float32) > 0
    kept = np.asarray(read[:, 1 : starts[0]].any(axis=1))
    # The states of the gates that are read decide the constant.
    constant = np.flatnonzero(~kept)
    states = np.packbits((on & read[:, starts[0] :])[constant], axis=1)
    kept[list({row.tobytes(): place for row, place in zip(states, constant)}.values())] = True
    return leaves[kept]


class ArgmaxJob(WalkJob):
    """Collects the parts of all leaves on which the output equals its supremum."""

    def __init__(
        self, circuit: Circuit, domain: Polyhedron, budget: Budget, value: Fraction, one: bool
    ) -> None:
        """With ``one``, the first part that is found ends the walk."""
        walk = Walk(circuit, domain, faces=not circuit.is_continuous, objective="ties")
        super().__init__(walk, "generators", "regions that may tie")
        self.set_cutoff(value)
        self._budget, self._value, self._wants_one = budget, value, one
        self._parts: dict[Any, tuple[tuple[Any, int], Polyhedron]] = {}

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
        row, place = primitive([constant - self._value, *weights]), (cells.position, index)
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
        # A part that holds a line has no vertices: its points are an arbitrary choice.
        keys: list[Any] = [None] if lines else points
        rivals = at_vertex[keys[0]] if part.dimension < part.ambient_dimension else []
        if not any(part <= other for other in rivals):
            kept.append(part)
            for key in keys:
                at_vertex[key].append(part)
    return tuple(part.simplified for part in kept)
