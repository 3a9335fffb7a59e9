"""How the points that answer a question lie in the cells of the engine."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import compress, repeat

import numpy as np

from exactnn.base.budget import Budget
from exactnn.cells.cells import Cells
from exactnn.cells.kernel import records as r
from exactnn.cells.running import collect
from exactnn.cells.sign_vectors import sign_mask, vertex_numbers
from exactnn.cells.skeleton import Skeleton, survey
from exactnn.cells.walk import Walk
from exactnn.circuit.circuit import LINEAR_GATE, RELU_GATE, Circuit, Stage
from exactnn.exact.linear import primitive
from exactnn.geometry.homogeneous import Row, members, negated
from exactnn.geometry.polyhedron import Polyhedron
from exactnn.geometry.topology.cells import Complex, Mask
from exactnn.geometry.unions.marked import Marked
from exactnn.piecewise.levels.question import POSITIVE, ZERO, Question
from exactnn.runtime.jobs import Resources


class ContinuousLayout:
    """The closed cells that touch the set, of a network with no steps."""

    def __init__(self, question: Question, skeleton: Skeleton) -> None:
        self._question, self._skeleton = question, skeleton

    def __len__(self) -> int:
        return len(self._skeleton)

    def mark(self, budget: Budget) -> Marked:
        skeleton = self._skeleton
        cells = skeleton.complex(budget)
        barred, flags = self._question.vertex_flags(skeleton.walk, skeleton.signs)
        inside = ~cells.star(barred)
        for column in flags.T:
            inside &= cells.star(column)
        return Marked(cells, inside, skeleton.locate)

    def pieces(self, marked: Marked | None, budget: Budget) -> Iterator[Polyhedron]:
        """One for each top cell of the set, and for each largest face that is on none of them."""
        assert marked is not None
        cells, inside, _ = marked
        leaves, tops = self._skeleton.leaves(), cells.level(cells.top)
        solid = inside & (cells.dimensions == cells.top)
        closed = cells.closure(solid)
        frayed = cells.star(closed & cells.finite & ~inside)[tops]
        for index in np.flatnonzero(solid[tops]).tolist():
            budget.check()
            batch, leaf = leaves[index]
            piece = batch.polyhedron(leaf)
            yield _tightened(piece, *self._conditions(batch, leaf)) if frayed[index] else piece
        for index in _hosts(cells, inside & ~closed, inside):
            budget.check()
            batch, leaf = leaves[index]
            yield batch.polyhedron(leaf).cut(*self._conditions(batch, leaf))

    def _conditions(self, batch: Cells, leaf: int) -> tuple[list[Row], int]:
        """What the probes ask on a leaf: rows, and the bitset of the strict ones."""
        rows: list[Row] = []
        strict = 0
        for column, allowed in zip(self._question.columns, self._question.allowed):
            row = primitive(batch.form(leaf, column))
            strict |= (allowed == POSITIVE) << len(rows)
            rows += [row, negated(row)] if allowed == ZERO else [row]
        return rows, strict


def _tightened(cell: Polyhedron, rows: list[Row], strict: int) -> Polyhedron:
    """A cell without the faces on which the strict ones of these valid rows are zero."""
    flags = dict.fromkeys(cell.rows, 0) | {cell.rows[index]: 1 for index in members(cell.strict)}
    flags |= {rows[index]: 1 for index in members(strict) if any(rows[index][1:])}
    mask = sum(flag << index for index, flag in enumerate(flags.values()))
    return Polyhedron.of_rows(flags, cell.ambient_dimension, mask, cell.generators)


def _hosts(cells: Complex, lone: Mask, inside: Mask) -> list[int]:
    """For each of the largest lone faces, the place among the top cells of one that has it."""
    largest = lone.copy()
    largest[cells.facets[inside[cells.owners]]] = False
    parents = np.arange(len(cells))
    parents[cells.facets] = cells.owners
    hosts = np.flatnonzero(largest)
    for _ in range(cells.top):
        hosts = parents[hosts]
    return (np.unique(hosts) - cells.firsts[-2]).tolist()


class SteppedLayout:
    """The relatively open faces that make up the set, of a network with steps."""

    def __init__(self, walk: Walk, batches: list[Cells]) -> None:
        self._walk, self._batches = walk, batches
        self._places = np.zeros(0, int)
        """The cell of each leaf, once they are marked."""

    def __len__(self) -> int:
        return sum(map(len, self._batches))

    def mark(self, budget: Budget) -> Marked | None:
        """The set among the faces of the gates before any jump; None if a later gate cuts it."""
        walk = Walk(_before_jumps(self._walk.circuit), self._walk.domain)
        leaves, mask = np.concatenate([batch.signs for batch in self._batches]), sign_mask(walk)
        if (leaves[:, r.CUT] & ~mask).any():
            return None
        skeleton = survey(walk, Resources(budget))
        assert skeleton is not None
        cells = skeleton.complex(budget)
        ours = leaves[:, :2] & mask
        ours[:, r.POSITIVE, 0] |= 1
        numbers = vertex_numbers(np.concatenate([ours, cells.gathered(skeleton.signs)]))[0]
        self._places = np.argsort(numbers[len(ours) :])[numbers[: len(ours)]]
        inside = np.zeros(len(cells), bool)
        inside[self._places] = True
        return Marked(cells, inside, skeleton.locate)

    def pieces(self, marked: Marked | None, budget: Budget) -> Iterator[Polyhedron]:
        leaves = ((batch, leaf) for batch in self._batches for leaf in range(len(batch)))
        wanted = repeat(True) if marked is None else marked.inside[self._places]
        for batch, leaf in compress(leaves, wanted):
            budget.check()
            yield batch.polyhedron(leaf)


def _before_jumps(circuit: Circuit) -> Circuit:
    """A continuous circuit with the same columns, in which only gates that no step feeds cut."""
    jumps = np.zeros(circuit.starts[-1], bool)
    stages = []
    for start, stage in zip(circuit.starts, circuit.stages):
        fed = (stage.sums.weights.values[:, jumps[stage.sums.sources]] != 0).any(axis=1)
        steps = np.array([gate.kind == "step" for gate in stage.gates])
        jumps[start : start + len(fed)] = fed | steps
        gates = (
            LINEAR_GATE if late else RELU_GATE if step else gate
            for gate, late, step in zip(stage.gates, fed, steps)
        )
        stages.append(Stage(stage.sums, tuple(gates)))
    return replace(circuit, stages=tuple(stages))


Layout = ContinuousLayout | SteppedLayout


def lay_out(question: Question, resources: Resources) -> Layout | None:
    """Walk the network. None if that already shows the set to be empty."""
    if question.circuit.is_continuous:
        walk = question.walk_of_cells()
        skeleton = survey(walk, resources, partial(question.may_touch, walk))
        return None if skeleton is None else ContinuousLayout(question, skeleton)
    walk = question.walk_of_faces()
    batches = collect(walk, resources, noun="faces")
    return SteppedLayout(walk, batches) if batches else None
