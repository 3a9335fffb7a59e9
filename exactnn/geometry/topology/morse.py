"""A chain complex reduced to a few critical cells, with the same homology.

Coreductions (Mrozek and Batko, 2009) pair off nearly all cells with no arithmetic. The boundary of
a critical cell then follows the pairing, until it holds only critical cells.
"""

import math
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from exactnn.base.budget import Budget
from exactnn.runtime.kernels import Kernel, hot_step, run_over

Chain = dict[int, Fraction | int]


class _Pairing(NamedTuple):
    down_starts: np.ndarray
    down: np.ndarray
    is_unit: np.ndarray
    """For each entry of ``down``, whether it is 1 or -1. Only those make pairs."""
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
_LARGEST_WEIGHT = 2**55
"""Times a coefficient below 2^7, plus another such weight, it still fits 64 bits."""
_LONG_FLOWS = 100_000
"""In so many cells, one uncompiled flow could overrun a timeout."""


class MorseComplex:
    """The critical cells of a chain complex, and boundaries among them with the same homology.

    With ``levels``, which must not fall from a facet to its cell, only cells of one level are
    paired. The cells up to each level then keep their homology too.
    """

    def __init__(
        self, boundary: Any, degrees: np.ndarray, budget: Budget, levels: np.ndarray | None = None
    ) -> None:
        self._boundary, self._budget = boundary, budget
        if levels is None:
            self._pairing = _pair_off(boundary, degrees, budget)
        else:
            level, own = boundary.copy(), np.repeat(levels, np.diff(boundary.indptr))
            level.data *= own == levels[boundary.indices]
            level.eliminate_zeros()
            pairing = _pair_off(level, degrees, budget)
            self._pairing = pairing._replace(times=levels * np.int64(len(degrees)) + pairing.times)
        self.critical = np.flatnonzero(self._pairing.partners < 0)

    def boundary(self, cell: int) -> Chain:
        """The boundary of a critical cell, in critical cells."""
        self._budget.check()
        flow = self._flow
        if flow.chain.dtype == object:
            count = _FOLLOW.python(cell, math.inf, flow)
        elif (count := _FOLLOW(cell, _LARGEST_WEIGHT, flow)) < 0:
            self._flow = self._new_flow(is_short=False)
            return self.boundary(cell)
        found = flow.found[:count]
        chain = dict(zip(found.tolist(), flow.chain[found].tolist()))
        flow.chain[found] = 0
        return chain

    @cached_property
    def _flow(self) -> "_Flow":
        return self._new_flow(np.abs(self._boundary.data).max(initial=0) < 2**7)

    def _new_flow(self, is_short: bool) -> "_Flow":
        """In machine integers if the numbers are short, and else in Python's."""
        pairing, size = self._pairing, len(self._pairing.times)
        if size >= _LONG_FLOWS:
            _FOLLOW.expect_large_job()
        return _Flow(
            self._boundary.indptr.astype(np.int64, copy=False),
            self._boundary.indices.astype(np.int32, copy=False),
            self._boundary.data.astype(np.int8 if is_short else object, copy=False),
            pairing.partners,
            pairing.times.astype(np.int64, copy=False),
            np.zeros(size, np.int64 if is_short else object),
            np.zeros(size, bool),
            np.empty(size, np.int32),
            np.empty(size, np.int32),
        )


def _pair_off(boundary: Any, degrees: np.ndarray, budget: Budget) -> _Pairing:
    size, upward = len(degrees), boundary.tocsc()
    left = np.diff(boundary.indptr).astype(np.int32)
    pairing = _Pairing(
        boundary.indptr.astype(np.int64),
        boundary.indices.astype(np.int32, copy=False),
        np.abs(boundary.data) == 1,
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
        cell = facet = -1
        while facet < 0 and cursors[_HEAD] < cursors[_TAIL]:
            cell = pairing.queue[cursors[_HEAD]]
            cursors[_HEAD] += 1
            if pairing.times[cell] < 0 and pairing.left[cell] == 1:
                for entry in range(pairing.down_starts[cell], pairing.down_starts[cell + 1]):
                    if pairing.times[pairing.down[entry]] < 0 and pairing.is_unit[entry]:
                        facet = pairing.down[entry]
        if facet >= 0:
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


class _Flow(NamedTuple):
    starts: np.ndarray
    facets: np.ndarray
    coefficients: np.ndarray
    partners: np.ndarray
    times: np.ndarray
    chain: np.ndarray
    """The weight of each cell. It is all zero between two flows."""
    is_met: np.ndarray
    heap: np.ndarray
    """The cells that are met and not yet cancelled, with the latest on top."""
    found: np.ndarray
    """The critical cells that were reached."""


def _follow(cell: int, limit: int, flow: _Flow) -> int:
    """Cancel the paired cells in a boundary, the latest first, so that none is met again.

    Returns the number of cells that are found, or -1 if a weight passes the limit.
    """
    size, count, cancelled, factor = 0, 0, -1, 1
    while True:
        for entry in range(flow.starts[cell], flow.starts[cell + 1]):
            facet = flow.facets[entry]
            if facet != cancelled:
                flow.chain[facet] += factor * flow.coefficients[entry]
                if abs(flow.chain[facet]) > limit:
                    return -1
                if not flow.is_met[facet]:
                    flow.is_met[facet] = True
                    _push(facet, size, flow)
                    size += 1
        factor = 0
        while size and not factor:
            size -= 1
            cancelled = _pop(size, flow)
            flow.is_met[cancelled], cell = False, flow.partners[cancelled]
            if cell >= 0:
                # A pair's coefficient is its own inverse. It is 0 if the partner is the facet.
                factor = -flow.chain[cancelled] * _coefficient(cell, cancelled, flow)
                flow.chain[cancelled] = 0
            elif flow.chain[cancelled]:
                flow.found[count] = cancelled
                count += 1
        if not factor:
            return count


@hot_step
def _coefficient(cell: int, facet: int, flow: _Flow) -> int:
    for entry in range(flow.starts[cell], flow.starts[cell + 1]):
        if flow.facets[entry] == facet:
            return flow.coefficients[entry]
    return 0


@hot_step
def _push(cell: int, place: int, flow: _Flow) -> None:
    while place and flow.times[flow.heap[(place - 1) >> 1]] < flow.times[cell]:
        flow.heap[place] = flow.heap[(place - 1) >> 1]
        place = (place - 1) >> 1
    flow.heap[place] = cell


@hot_step
def _pop(size: int, flow: _Flow) -> int:
    """Take the top off a heap, which then has this size."""
    top, place = flow.heap[0], 0
    while 2 * place + 1 < size:
        child = 2 * place + 1
        if child + 1 < size and flow.times[flow.heap[child + 1]] > flow.times[flow.heap[child]]:
            child += 1
        flow.heap[place], place = flow.heap[child], child
    if size:
        _push(flow.heap[size], place, flow)
    return top


_FOLLOW = Kernel(_follow)
