"""A binary partition of space in which given polyhedra are unions of faces of leaves.

The leaves need not meet face to face, but their intersections are the closed cells of a regular
complex: leaves that cover a neighbourhood of one point of such an intersection's interior cover
one of every point there.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np

from exactnn.base.budget import Budget
from exactnn.exact.linear import primitive
from exactnn.geometry.cone import Cone
from exactnn.geometry.homogeneous import Row, negated, summed
from exactnn.geometry.system import System
from exactnn.geometry.topology.cells import Complex, check_faces
from exactnn.geometry.topology.lattice import Lists, stacked
from exactnn.geometry.unions.algebra import float_bounds

MAX_OVERLAY_FACES = 500_000
"""The most faces that the common refinement of a union's pieces may have."""

_FEW_PIECES = 16


@dataclass(eq=False)
class Node:
    cone: Cone
    pieces: list[int] = field(default_factory=list)
    """The pieces that have a face of this node among their parts."""
    row: Row = ()
    sides: "tuple[Node, ...]" = ()
    """Where the row is positive, and where negative. A leaf has none."""

    def split(self, row: Row) -> None:
        self.row = row
        self.sides = tuple(Node(self.cone.within([r]), [*self.pieces]) for r in (row, negated(row)))


@dataclass(frozen=True, eq=False)
class Overlay:
    """The complex, and for each cell its closure and the leaves that hold it."""

    cells: Complex
    cones: list[Cone]
    leaves: list[frozenset[Node]]

    def sample(self, cell: int) -> Row:
        """A point of the cell; a direction if the cell is at infinity."""
        return summed(self.cones[cell].rays)

    @property
    def vertices(self) -> list[Row]:
        return [cone.rays[0] for cone in self.cones[: self.cells.firsts[1]]]


def overlay(pieces: Sequence[System], dimension: int, budget: Budget) -> Overlay:
    """Cells such that each face of each piece is a union of cells."""
    root = Node(Cone.of_polyhedron([], dimension))
    _split_at_medians(root, float_bounds(pieces, dimension))
    order = list(range(len(pieces)))
    random.Random(0).shuffle(order)  # A random order keeps the tree small and shallow.
    for index in order:
        budget.check()
        _insert(root, pieces[index], index)
    return _cells(root, dimension, budget)


def _split_at_medians(root: Node, bounds: np.ndarray) -> None:
    """Halve a large group of pieces along the axes first, so that each one's walls stay near it."""
    with np.errstate(all="ignore"):
        centres = (bounds / 2).sum(axis=1)
    pending = [(root, centres[np.isfinite(centres).all(axis=1)])]
    while pending:
        node, group = pending.pop()
        if len(group) > _FEW_PIECES and group.size:
            axis = int(np.ptp(group / 2, axis=0).argmax())
            middle = np.sort(group[:, axis])[len(group) // 2]
            row = primitive([-Fraction(middle), *(int(k == axis) for k in range(group.shape[1]))])
            if all(node.cone.signs(row)):
                node.split(row)
                halves = group[group[:, axis] > middle], group[group[:, axis] < middle]
                pending += zip(node.sides, halves)


def _insert(root: Node, piece: System, index: int) -> None:
    """Cut each leaf that the piece meets, until they meet in a face."""
    # An equation goes first, so that the rows that end a flat piece cut one side of it only.
    rows = sorted(piece.rows, key=lambda row: any(piece.cone.signs(row)))
    for _, (leaf,) in list(_parts(root, piece.cone, both_sides=False)):
        for row in rows:
            if all(leaf.cone.signs(row)):
                leaf.split(row)
                leaf = leaf.sides[0]
        leaf.pieces.append(index)


def _parts(root: Node, whole: Cone, both_sides: bool) -> Iterator[tuple[Cone, tuple[Node, ...]]]:
    """Split a cone along the tree into parts of its own dimension, each with its leaves."""
    pending: list[tuple[Cone, tuple[Node, ...], tuple[Node, ...]]] = [(whole, (root,), ())]
    while pending:
        cone, nodes, leaves = pending.pop()
        while nodes:
            node, nodes = nodes[0], nodes[1:]
            while node.sides:
                positive, negative = cone.signs(node.row)
                if positive and negative:
                    pending.append(
                        (cone.within([negated(node.row)]), (node.sides[1], *nodes), leaves)
                    )
                    cone = cone.within([node.row])
                elif both_sides and not positive and not negative:
                    nodes = (node.sides[1], *nodes)
                node = node.sides[negative and not positive]
            leaves = (*leaves, node)
        yield cone, leaves


def _pointed_leaves(root: Node) -> Iterator[Node]:
    """The leaves, cut across any line that they hold."""
    pending = [root]
    while pending:
        node = pending.pop()
        if not node.sides and node.cone.lines:
            node.split(node.cone.lines[0])
        pending += node.sides
        if not node.sides:
            yield node


def _cells(root: Node, dimension: int, budget: Budget) -> Overlay:
    check_faces(3 ** min(dimension, 99), MAX_OVERLAY_FACES)
    level = [(leaf.cone, frozenset([leaf])) for leaf in _pointed_leaves(root)]
    found, links = level, []
    for _ in range(dimension):
        facets, level = _facets(root, [cone for cone, _ in level], len(found), budget)
        links.append(facets)
        found = level + found
    is_point = np.array([cone.rays[0][0] > 0 for cone, _ in level])
    cones, leaves = map(list, zip(*found))
    return Overlay(stacked(links[::-1], is_point), cones, leaves)


def _facets(
    root: Node, cones: list[Cone], total: int, budget: Budget
) -> tuple[Lists, list[tuple[Cone, frozenset[Node]]]]:
    """The cells on the boundary of each of these, one dimension down."""
    cells: list[tuple[Cone, frozenset[Node]]] = []
    numbers: dict[tuple[frozenset[Node], bool], int] = {}
    known: dict[frozenset[Row], list[int]] = {}
    starts, items = [0], []
    for cone in cones:
        budget.check()
        for facet in cone.facets():
            if (corners := frozenset(facet.rays)) not in known:
                known[corners] = []
                for part, leaves in _parts(root, facet, both_sides=True):
                    key = frozenset(leaves), any(ray[0] for ray in part.rays)
                    if numbers.setdefault(key, len(cells)) == len(cells):
                        cells.append((part, key[0]))
                    known[corners].append(numbers[key])
            items += known[corners]
        starts.append(len(items))
        check_faces(total + len(cells), MAX_OVERLAY_FACES)
    return Lists(np.array(starts, np.int64), np.array(items, np.int32)), cells
