"""Points at which some gates of a circuit have given signs: the form of a question about weights.

The inputs are the unknowns, and each row of a table adds gates and a condition. The cell engine
meets the conditions one row after another, so an equation takes a dimension off every cell, and a
wrong choice is dropped at the first row that it fails.
"""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from exactnn.base.budget import Budget, clock
from exactnn.cells.cells import Cells
from exactnn.cells.running import WalkJob, stream
from exactnn.cells.walk import Walk
from exactnn.circuit.circuit import Circuit
from exactnn.circuit.integers import ExactForms, IntegerCircuit
from exactnn.exact.linear import cleared
from exactnn.exact.rationals import Vector
from exactnn.geometry.homogeneous import Row, coordinates, negated
from exactnn.geometry.sets import Polyhedron
from exactnn.runtime.jobs import Resources, run_job
from exactnn.synthesis.proposal import CircuitResiduals

BANNED = {"==": "-+", ">=": "-", ">": "-0"}
"""The signs that each comparison with 0 rules out."""

_LEAST_SLICE = 0.01
_GROWTH = 1.05
"""Each slice of a walk is longer than the last, since it must first find its place again."""
_ROUNDINGS = (1, 2, 4, 10)


class _FirstLeaf(WalkJob):
    found: Cells | None = None

    def take(self, cells: Cells) -> bool:
        self.found = cells
        return True


class SignSystem:
    """A circuit, and for some of its columns the signs that are ruled out."""

    def __init__(self, circuit: Circuit, banned: Mapping[int, str]) -> None:
        self.circuit, self.banned = circuit, banned
        self.is_refuted = False
        self._stretch = 1.0
        self._tried: set[bytes] = set()

    @cached_property
    def _walk(self) -> Walk:
        space = Polyhedron.space(self.circuit.input_count)
        return Walk(self.circuit, space, half_open=True, banned=self.banned)

    @cached_property
    def _tasks(self) -> list[Any]:
        return WalkJob(self._walk).whole()

    @cached_property
    def _only_cell(self) -> Polyhedron | None:
        """The set of solutions, if every gate has a ban, so that none can switch."""
        gates = self.circuit.gate_count
        return self._cell_with(np.ones(gates, bool)) if len(self.banned) == gates else None

    @cached_property
    def _residuals(self) -> CircuitResiduals | None:
        return CircuitResiduals.of(self.circuit, self.banned)

    def pieces(self, budget: Budget) -> Iterator[Polyhedron]:
        """Disjoint cells whose union is the set of all solutions."""
        if self._only_cell is not None:
            yield from [] if self._only_cell.is_empty else [self._only_cell]
            return
        for cells in stream(self._walk, budget, generators=True, noun="solutions"):
            for index in range(len(cells)):
                budget.check()
                yield cells.polyhedron(index)

    def propose(self, budget: Budget) -> Vector | None:
        """A solution, if one more batch of starts in floats leads to one."""
        if self._residuals is None:
            return None
        on = self._residuals.pattern_near_solution(budget)
        return None if on is None else self.solution_with(on, budget)

    def advance(self, seconds: float, budget: Budget) -> Vector | None:
        """Walk on for about so long. That may give a solution, or set ``is_refuted``."""
        budget.check()
        if self._only_cell is not None:
            self.is_refuted = self._only_cell.is_empty
            return None if self.is_refuted else short_point(self._only_cell)
        job, self._stretch = _FirstLeaf(self._walk, "generators"), self._stretch * _GROWTH
        own = Budget(min(seconds * self._stretch, budget.remaining))
        self._tasks = run_job(job, self._tasks, Resources(own, workers=1))
        self.is_refuted = not self._tasks and job.found is None
        return None if job.found is None else short_point(job.found.polyhedron(0))

    def solution_with(self, on: np.ndarray, budget: Budget) -> Vector | None:
        """A solution at which these gates are on, and those with a ban, by exact LP.

        The circuit must be continuous, so that a gate's zeros belong to both of its pieces.
        """
        on = on | np.isin(np.arange(len(on)) + self.circuit.starts[0], list(self.banned))
        if on.tobytes() in self._tried:
            return None
        self._tried.add(on.tobytes())
        with budget.enforced():
            cell = self._cell_with(on)
            return None if cell.is_empty else short_point(cell)

    def _cell_with(self, on: np.ndarray) -> Polyhedron:
        circuit, first = self.circuit, self.circuit.starts[0]
        forms = ExactForms(IntegerCircuit(circuit))
        forms.move_to(sum(1 << column for column in (np.flatnonzero(on) + first).tolist()))
        rows: list[Row] = []
        strict, gates = 0, (gate for stage in circuit.stages for gate in stage.gates)
        for column, (gate, is_on) in enumerate(zip(gates, on), first):
            if gate.kind != "linear":
                row, signs = forms.row(column), self.banned.get(column, "")
                strict |= ("0" in signs) << len(rows)
                rows += [row] * bool(is_on) + [negated(row)] * (not is_on or "+" in signs)
        return Polyhedron.of_rows(rows, circuit.input_count, strict)


def walking_time(start: float) -> float:
    """The seconds that walks get after proposals that began at a time. Only walks can refute."""
    return max(_LEAST_SLICE, 2 * (clock.now() - start))


def short_point(cell: Polyhedron) -> Vector:
    """A point of a cell that is not empty, in short numbers if a few tries find one."""
    inside = cell.interior_point
    assert inside is not None
    tries = [tuple(Fraction(round(x * scale), scale) for x in inside) for scale in _ROUNDINGS]
    if cell.is_small:
        tries += sorted(map(coordinates, cell.generators.points), key=_length)[: len(inside) + 1]
    return next(point for point in sorted([*tries, inside], key=_length) if point in cell)


def _length(point: Vector) -> tuple[int, int]:
    numerators, denominator = cleared(point)
    return denominator, sum(map(abs, numerators))
