"""The points of a domain at which the last gates of a circuit have given signs, as cells."""

from collections.abc import Iterator
from itertools import compress, repeat
from typing import NamedTuple

import numpy as np

from exactnn.base.budget import Budget
from exactnn.cells.cells import Cells
from exactnn.cells.coarsening import Coarsened, coarsened
from exactnn.cells.kernel import records as r
from exactnn.cells.running import collect
from exactnn.cells.sign_vectors import has_sign
from exactnn.cells.skeleton import Skeleton, TooManyCorners, faces_in_domain, find_skeleton
from exactnn.cells.subdivision import lined_up
from exactnn.cells.walk import Walk, walk_of_faces
from exactnn.circuit.circuit import Circuit
from exactnn.exact.linear import primitive
from exactnn.geometry.homogeneous import Row, members, negated
from exactnn.geometry.sets import Polyhedron
from exactnn.geometry.topology.cells import MAX_FACES, Complex, Mask
from exactnn.geometry.unions.marked import Marked
from exactnn.runtime.jobs import Resources

POSITIVE, NONNEGATIVE, ZERO = "+", "0+", "0"
"""The signs that a condition may allow."""


class SignConditions(NamedTuple):
    circuit: Circuit
    domain: Polyhedron
    allowed: tuple[str, ...]
    """For each gate of the circuit's last stage."""

    def by_column(self) -> Iterator[tuple[int, str]]:
        return zip(self.circuit.last_stage, self.allowed)

    def walk_of_faces(self) -> Walk:
        """Its leaves are relatively open, and partition the set."""
        banned = {column: "-0+".replace(signs, "") for column, signs in self.by_column()}
        return walk_of_faces(self.circuit, self.domain, banned)

    def walk_of_cells(self) -> Walk:
        """Its closed leaves cover the set. One with a negative gate may still hold a zero of it."""
        banned = {column: "-0" for column, signs in self.by_column() if signs == POSITIVE}
        return Walk(self.circuit, self.domain, banned=banned)


def _forbidden(conditions: SignConditions, walk: Walk, signs: np.ndarray) -> np.ndarray:
    """[vertex, condition]: whether the gate has a nonzero sign that is not allowed."""
    columns = np.add(conditions.circuit.last_stage, walk.shift)
    equations = np.array([allowed == ZERO for allowed in conditions.allowed])
    return has_sign(signs, r.NEGATIVE, columns) | (has_sign(signs, r.POSITIVE, columns) & equations)


class _ClosedCells:
    """For a circuit without steps: the closed cells that touch the set."""

    def __init__(self, conditions: SignConditions, skeleton: Skeleton | Coarsened) -> None:
        self._conditions, self._skeleton = conditions, skeleton

    def __len__(self) -> int:
        return len(self._skeleton)

    def mark(self, budget: Budget) -> Marked:
        """The face lattice, with the faces of the set marked."""
        skeleton = self._skeleton
        cells = skeleton.complex(budget)
        forbidden = _forbidden(self._conditions, skeleton.walk, skeleton.sign_bits).max(axis=1)
        inside = faces_in_domain(skeleton.walk, skeleton.sign_bits, cells) & ~cells.star(forbidden)
        return Marked(cells, inside, skeleton.locate)

    def pieces(self, marked: Marked | None, budget: Budget) -> Iterator[Polyhedron]:
        """One for each top cell of the set, and for each largest face that is on none of them."""
        assert marked is not None
        cells, inside, _ = marked
        leaves, tops = self._skeleton.leaves(), cells.level(cells.top)
        solid = inside & (cells.dimensions == cells.top)
        closed = cells.closure(solid)
        lacks_a_face = cells.star(closed & cells.finite & ~inside)[tops]
        for index in np.flatnonzero(solid[tops]).tolist():
            budget.check()
            batch, leaf = leaves[index]
            piece = batch.polyhedron(leaf)
            is_tight = lacks_a_face[index] and batch.walk is self._skeleton.walk  # Not if coarse.
            yield _tightened(piece, *self._rows(batch, leaf)) if is_tight else piece
        for index in _cells_holding(cells, inside & ~closed, inside):
            budget.check()
            batch, leaf = leaves[index]
            yield batch.polyhedron(leaf).cut(*self._rows(batch, leaf))

    def _rows(self, batch: Cells, leaf: int) -> tuple[list[Row], int]:
        """The conditions on a leaf: rows, and the bitset of the strict ones."""
        rows: list[Row] = []
        strict = 0
        for column, allowed in self._conditions.by_column():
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


def _cells_holding(cells: Complex, lone: Mask, inside: Mask) -> list[int]:
    """For each maximal face among the ``lone`` ones, the index of a top cell that holds it."""
    largest = lone.copy()
    largest[cells.facets[inside[cells.owners]]] = False
    parents = np.arange(len(cells))
    parents[cells.facets] = cells.owners
    hosts = np.flatnonzero(largest)
    for _ in range(cells.top):
        hosts = parents[hosts]
    return (np.unique(hosts) - cells.firsts[-2]).tolist()


class _OpenFaces:
    """For a circuit with steps: the relatively open faces that make up the set."""

    def __init__(self, walk: Walk, batches: list[Cells]) -> None:
        self._walk, self._batches = walk, batches
        self._places = np.zeros(0, int)
        """The cell of each leaf, once they are marked."""

    def __len__(self) -> int:
        return sum(map(len, self._batches))

    def mark(self, budget: Budget) -> Marked | None:
        """The set in the complex of the gates that no step feeds; None if another gate cuts it."""
        if (found := lined_up(self._walk, self._batches, budget)) is None:
            return None
        skeleton, cells, self._places = found
        inside = np.zeros(len(cells), bool)
        inside[self._places] = True
        return Marked(cells, inside, skeleton.locate)

    def pieces(self, marked: Marked | None, budget: Budget) -> Iterator[Polyhedron]:
        leaves = ((batch, leaf) for batch in self._batches for leaf in range(len(batch)))
        wanted = repeat(True) if marked is None else marked.inside[self._places]
        for batch, leaf in compress(leaves, wanted):
            budget.check()
            yield batch.polyhedron(leaf)


CellSubset = _ClosedCells | _OpenFaces


def find_subset(
    conditions: SignConditions, resources: Resources, most_corners: int = MAX_FACES // 4
) -> CellSubset | None:
    """Walk the circuit. None if that already shows the set to be empty.

    If its cells have more than ``most_corners`` together, those deep inside it are joined.
    """
    if not conditions.circuit.is_continuous:
        walk = conditions.walk_of_faces()
        batches = collect(walk, resources, noun="faces")
        return _OpenFaces(walk, batches) if batches else None
    walk = conditions.walk_of_cells()

    def may_touch(signs: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """A leaf misses the set if some condition fails at every one of its generators."""
        return ~np.logical_and.reduceat(_forbidden(conditions, walk, signs), starts).max(axis=1)

    skeleton: Skeleton | Coarsened | None
    try:
        most = MAX_FACES if ZERO in conditions.allowed else most_corners
        skeleton = find_skeleton(walk, resources, may_touch, most_corners=most)
    except TooManyCorners as error:
        error.__traceback__ = None  # It holds all that was found.
        skeleton = coarsened(walk, resources, may_touch, most_corners)
    return None if skeleton is None else _ClosedCells(conditions, skeleton)
