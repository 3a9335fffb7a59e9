"""Betti numbers over the rationals, of a chain complex and of any union of open cells.

The complex is first reduced to a few critical cells, and flint gives the ranks of their boundaries.

Each open star in a union of open cells is star-shaped, so the union has the homology of the face
poset of its cells (McCord, 1966). Closed and open sets have cell complexes of their own, which are
quicker.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.signals import uninterrupted
from exactnn.exact.linear import primitive, rank
from exactnn.geometry.topology.cells import Complex, Mask
from exactnn.geometry.topology.morse import Chain, MorseComplex

with uninterrupted():
    from scipy.sparse import csr_array, vstack

_EMPTY_CELL = -1
"""The boundary of each vertex, so that homology is reduced."""


def homology(boundary: Any, degrees: np.ndarray, budget: Budget) -> list[int]:
    """The Betti numbers, where row c of the sparse integer matrix is the boundary of cell c."""
    morse = MorseComplex(boundary, degrees, budget)
    critical = morse.critical
    counts = np.bincount(degrees[critical]).tolist()
    betti = list(counts)
    for degree in range(1, len(counts)):
        if counts[degree] and counts[degree - 1]:
            cells = critical[degrees[critical] == degree].tolist()
            lost = _rank([morse.boundary(cell) for cell in cells])
            betti[degree] -= lost
            betti[degree - 1] -= lost
    return betti


def boundary_of(cell: int, boundary: Any) -> Chain:
    entries = slice(boundary.indptr[cell], boundary.indptr[cell + 1])
    return dict(zip(boundary.indices[entries].tolist(), boundary.data[entries].tolist()))


def _rank(chains: list[Chain]) -> int:
    columns = sorted({cell for chain in chains for cell in chain})
    return rank([[chain.get(cell, 0) for cell in columns] for chain in chains if chain])


def betti_numbers(cells: Complex, inside: Mask, budget: Budget) -> list[int]:
    """Ranks of the rational homology groups, from degree 0 up; zeros at the end may be left off."""
    if not inside.any():
        return []
    boundary = cells.boundary(budget)
    if np.array_equal(cells.closure(inside) & cells.finite, inside):
        # A closed set retracts onto its bounded cells.
        return _homology_of(boundary, cells.dimensions, inside & cells.bounded, budget)
    if np.array_equal(cells.star(inside), inside):
        # An open set retracts off the outer boundary, and then onto the duals of its cells.
        dual = boundary.T.tocsr()
        return _homology_of(
            dual, cells.top - cells.dimensions, inside & ~cells.outer_boundary, budget
        )
    return _Resolution(cells, inside, boundary).betti_numbers(budget)


def _homology_of(boundary: Any, degrees: np.ndarray, kept: Mask, budget: Budget) -> list[int]:
    return homology(restricted(boundary, kept), degrees[kept], budget)


def restricted(boundary: Any, kept: Mask) -> Any:
    """The boundary matrix of some cells, which hold the boundary of each of them."""
    if kept.all():
        return boundary
    rows, numbers = boundary[np.flatnonzero(kept)], np.cumsum(kept, dtype=np.int32) - 1
    return csr_array((rows.data, numbers[rows.indices], rows.indptr), (rows.shape[0],) * 2)


def chain_matrix(chains: Sequence[Chain], width: int) -> Any:
    starts = np.cumsum([0, *map(len, chains)])
    weights = np.array([weight for chain in chains for weight in chain.values()], np.int64)
    places = np.array([cell for chain in chains for cell in chain], np.int64)
    return csr_array((weights, places, starts), (len(chains), width))


class _Resolution:
    """A chain complex for a set that is neither open nor closed.

    Each cell of the set owns generators, just enough that those of it and of its faces have the
    homology of a point. That is a projective resolution of the constant functor on the order of
    the cells, so all of them together have the homology of the set. A cell that has all of its
    faces is its own one generator.
    """

    def __init__(self, cells: Complex, inside: Mask, boundary: Any) -> None:
        self._cells, self._inside, self._boundary = cells, inside, boundary
        self._whole = ~cells.star(~inside)
        self._owned: dict[int, range] = {}
        self._added: list[Chain] = []
        self._degrees: list[int] = cells.dimensions.tolist()

    def betti_numbers(self, budget: Budget) -> list[int]:
        for cell in np.flatnonzero(self._inside & ~self._whole).tolist():
            budget.check()
            first = len(self._degrees)
            for cycle in self._holes(self._generators_below(cell)):
                self._add(cycle)
            self._owned[cell] = range(first, len(self._degrees))
        size = len(self._degrees)
        given = self._boundary
        widened = csr_array((given.data, given.indices, given.indptr), (len(self._cells), size))
        matrix = vstack([widened, chain_matrix(self._added, size)], format="csr")
        kept = np.concatenate([self._whole, np.ones(len(self._added), bool)])
        return _homology_of(matrix, np.array(self._degrees), kept, budget)

    def _add(self, cycle: Chain) -> None:
        """A generator whose boundary is this cycle."""
        cycle.pop(_EMPTY_CELL, None)
        self._degrees.append(self._degrees[next(iter(cycle))] + 1 if cycle else 0)
        self._added.append(dict(zip(cycle, primitive(list(cycle.values())))))

    def _generators_below(self, cell: int) -> list[int]:
        faces = [face for level in self._cells.faces_of(cell)[1:] for face in level]
        added = [generator for face in faces for generator in self._owned.get(face, ())]
        return sorted([_EMPTY_CELL, *(face for face in faces if self._whole[face]), *added])

    def _boundary_of(self, generator: int) -> Chain:
        if generator == _EMPTY_CELL:
            return {}
        if self._degrees[generator] == 0:
            return {_EMPTY_CELL: 1}
        if generator < len(self._cells):
            return boundary_of(generator, self._boundary)
        return dict(self._added[generator - len(self._cells)])

    def _holes(self, generators: list[int]) -> list[Chain]:
        """Cycles that are a basis of the homology of these generators, by column reduction."""
        cycles: dict[int, Chain] = {}
        reduced: dict[int, tuple[Chain, Chain]] = {}
        for generator in generators:
            image = self._boundary_of(generator)
            source: Chain = {generator: 1}
            while image and (last := max(image)) in reduced:
                factor = Fraction(image[last], reduced[last][0][last])
                subtract(image, factor, reduced[last][0])
                subtract(source, factor, reduced[last][1])
            if image:
                reduced[last] = image, source
                del cycles[last]
            else:
                cycles[generator] = source
        return list(cycles.values())


def subtract(chain: Chain, factor: Fraction, other: Chain) -> None:
    times = factor.numerator if factor.denominator == 1 else factor
    for cell, weight in other.items():
        chain[cell] = chain.get(cell, 0) - times * weight
        if not chain[cell]:
            del chain[cell]
