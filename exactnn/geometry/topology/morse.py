"""Betti numbers of a chain complex over the rationals.

Coreductions (Mrozek and Batko, 2009) pair off nearly all cells with no arithmetic. The boundaries
of the few that are left follow the pairing, and flint gives their ranks.
"""

import heapq
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from exactnn.base.budget import Budget
from exactnn.exact.linear import rank
from exactnn.runtime.kernels import Kernel, hot_step, run_over

Chain = dict[int, Fraction | int]


class _Pairing(NamedTuple):
    down_starts: np.ndarray
    down: np.ndarray
    up_starts: np.ndarray
    up: np.ndarray
    lowest_first: np.ndarray
    left: np.ndarray
    """How many of each cell's facets are not yet removed."""
    times: np.ndarray
    """When each cell was removed, or -1. A cell goes no sooner than its facets."""
    partners: np.ndarray
    """The other cell of each pair, or -1 for a critical cell."""
    queue: np.ndarray
    cursors: np.ndarray


_HEAD, _TAIL, _LOWEST = range(3)


def homology(boundary: Any, degrees: np.ndarray, budget: Budget) -> list[int]:
    """The Betti numbers, where row c of the sparse integer matrix is the boundary of cell c."""
    pairing = _pair_off(boundary, degrees, budget)
    critical = np.flatnonzero(pairing.partners < 0)
    counts = np.bincount(degrees[critical]).tolist()
    betti = list(counts)
    for degree in range(1, len(counts)):
        if counts[degree] and counts[degree - 1]:
            cells = critical[degrees[critical] == degree].tolist()
            lost = _rank([_flow(cell, boundary, pairing, budget) for cell in cells])
            betti[degree] -= lost
            betti[degree - 1] -= lost
    return betti


def _pair_off(boundary: Any, degrees: np.ndarray, budget: Budget) -> _Pairing:
    size, upward = len(degrees), boundary.tocsc()
    left = np.diff(boundary.indptr).astype(np.int32)
    pairing = _Pairing(
        boundary.indptr.astype(np.int64),
        boundary.indices.astype(np.int32, copy=False),
        upward.indptr.astype(np.int64),
        upward.indices.astype(np.int32, copy=False),
        np.argsort(degrees, kind="stable"),
        left,
        np.full(size, -1, np.int32),
        np.full(size, -1, np.int32),
        np.empty(size, np.int32),
        np.zeros(3, np.int64),
    )
    ready = np.flatnonzero(left == 1)
    pairing.queue[: len(ready)], pairing.cursors[_TAIL] = ready, len(ready)
    run_over(_COREDUCE, 0, size, budget, pairing)
    return pairing


def _coreduce(first: int, last: int, pairing: _Pairing) -> None:
    """At each tick remove a cell and its last facet, or failing that a lowest cell, as critical."""
    cursors = pairing.cursors
    for time in range(first, last):
        cell = -1
        while cell < 0 and cursors[_HEAD] < cursors[_TAIL]:
            queued = pairing.queue[cursors[_HEAD]]
            cursors[_HEAD] += 1
            if pairing.times[queued] < 0 and pairing.left[queued] == 1:
                cell = queued
        if cell >= 0:
            for entry in range(pairing.down_starts[cell], pairing.down_starts[cell + 1]):
                facet = pairing.down[entry]
                if pairing.times[facet] < 0:
                    pairing.partners[cell], pairing.partners[facet] = facet, cell
                    _remove(facet, time, pairing)
        else:
            while pairing.times[pairing.lowest_first[cursors[_LOWEST]]] >= 0:
                if cursors[_LOWEST] + 1 == len(pairing.times):
                    return
                cursors[_LOWEST] += 1
            cell = pairing.lowest_first[cursors[_LOWEST]]
        _remove(cell, time, pairing)


@hot_step
def _remove(cell: int, time: int, pairing: _Pairing) -> None:
    pairing.times[cell] = time
    for entry in range(pairing.up_starts[cell], pairing.up_starts[cell + 1]):
        above = pairing.up[entry]
        pairing.left[above] -= 1
        if pairing.left[above] == 1:
            pairing.queue[pairing.cursors[_TAIL]] = above
            pairing.cursors[_TAIL] += 1


_COREDUCE = Kernel(_coreduce)


def boundary_of(cell: int, boundary: Any) -> Chain:
    entries = slice(boundary.indptr[cell], boundary.indptr[cell + 1])
    return dict(zip(boundary.indices[entries].tolist(), boundary.data[entries].tolist()))


def _flow(cell: int, boundary: Any, pairing: _Pairing, budget: Budget) -> Chain:
    """A critical cell's boundary in critical cells: cancel paired cells, the latest first."""
    chain, result = boundary_of(cell, boundary), {}
    pending = [(-pairing.times.item(facet), facet) for facet in chain]
    heapq.heapify(pending)
    while pending:
        budget.check()
        facet = heapq.heappop(pending)[1]
        weight, partner = chain.pop(facet), pairing.partners.item(facet)
        if weight and partner < 0:
            result[facet] = weight
        elif weight and (pivot := (others := boundary_of(partner, boundary)).pop(facet, 0)):
            factor = weight * pivot if abs(pivot) == 1 else Fraction(weight, pivot)
            for other, sign in others.items():
                if other not in chain:
                    heapq.heappush(pending, (-pairing.times.item(other), other))
                chain[other] = chain.get(other, 0) - factor * sign
    return result


def _rank(chains: list[Chain]) -> int:
    columns = sorted({cell for chain in chains for cell in chain})
    return rank([[chain.get(cell, 0) for cell in columns] for chain in chains if chain])
