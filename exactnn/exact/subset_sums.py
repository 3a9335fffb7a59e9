"""Which of some rational vectors add up to a target. This is NP-hard, so the work is limited."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from exactnn.base.budget import Budget
from exactnn.exact.linear import integer_matrix, pivot_columns, primitive
from exactnn.exact.rationals import Vector

MAX_PARTIAL_SUMS = 2**22
"""For all the questions to one `SubsetSums`. A sum counts once more for each 512 bits."""


class TooManySums(Exception):
    """The question was left open."""


class _System(NamedTuple):
    """``scale * x[pivots] + columns[:, :-1] @ x[free] = columns[:, -1]``, in integers."""

    pivots: list[int]
    free: list[int]
    columns: np.ndarray
    scale: int

    def without(self, unknown: int) -> "_System":
        """What it says of the other unknowns, if this one may be any number."""
        pivots, free, columns, scale = self
        if unknown in pivots:
            row = pivots.index(unknown)
        else:
            place = free.index(unknown)
            own, row = columns[:, place], int(np.flatnonzero(columns[:, place])[0])
            columns = columns * own[row] - np.outer(own, columns[row])
            columns[:, place], scale = -scale * own, scale * own[row]
            free = [pivots[row] if each == unknown else each for each in free]
        return _System(pivots[:row] + pivots[row + 1 :], free, np.delete(columns, row, 0), scale)


class SubsetSums:
    """Subsets of some vectors, none of them zero, as bitsets.

    Linear algebra leaves only some memberships free. Those are enumerated if they are at most
    half of all, and otherwise the sums of two halves meet in the middle.
    """

    def __init__(
        self,
        vectors: Sequence[Vector],
        target: Vector,
        budget: Budget,
        most: int = MAX_PARTIAL_SUMS,
    ) -> None:
        self._budget, self._allowance, count = budget, most, len(vectors)
        rows = [primitive(row) for row in zip(*vectors, target)]
        echelon, scale, rank = integer_matrix(rows)[0].rref()
        pivots = pivot_columns(echelon, rank)
        self._system = None
        if count not in pivots:
            free = sorted(set(range(count)) - set(pivots))
            entries = [int(echelon[row, k]) for row in range(rank) for k in (*free, count)]
            columns = np.array(entries, object).reshape(rank, len(free) + 1)
            self._system = _System(pivots, free, columns, int(scale))

    def find(self, spare: int | None = None) -> int | None:
        """A subset whose sum is the target, or differs from it by a multiple of ``spare``."""
        if self._system is None:
            return None
        pivots, free, columns, scale = (
            self._system if spare is None else self._system.without(spare)
        )
        is_forced = ~(columns[:, :-1] != 0).any(axis=1)
        if any(value not in (0, scale) for value in columns[is_forced, -1]):
            return None
        forced = sum(1 << pivots[row] for row in np.flatnonzero(is_forced) if columns[row, -1])
        pivots, columns = [k for k, flag in zip(pivots, is_forced) if not flag], columns[~is_forced]
        # A vector is packed into one integer, with digits so long that no sum can carry.
        bits = (abs(scale) + abs(columns).sum(axis=1).max(initial=0)).bit_length() + 1
        places = [1 << bits * row for row in range(len(pivots))]
        *packed, target = (sum(map(int.__mul__, column, places)) for column in columns.T.tolist())
        items = [(k, value) for k, value in zip(free, packed) if value]
        cost = 1 + bits * len(pivots) // 512
        if len(items) <= len(pivots):
            digits = sum(places)
            for total, subset in self._sums(items, cost).items():
                rest, remainder = divmod(target - total, scale)
                if not remainder and not rest & ~digits:
                    return forced | subset | sum(1 << k for k, p in zip(pivots, places) if rest & p)
            return None
        items += [(k, scale * place) for k, place in zip(pivots, places)]
        half = len(items) // 2
        left, right = self._sums(items[:half], cost), self._sums(items[half:], cost)
        met = (
            subset | right[target - total]
            for total, subset in left.items()
            if target - total in right
        )
        return next((forced | subset for subset in met), None)

    def _sums(self, items: list[tuple[int, int]], cost: int) -> dict[int, int]:
        """Each distinct sum of some of these numbered values, with a subset that has it."""
        sums = {0: 0}
        for number, value in items:
            self._budget.check()
            if cost * len(sums) > self._allowance:
                raise TooManySums
            self._allowance -= cost * len(sums)
            bit = 1 << number
            sums.update([(total + value, subset | bit) for total, subset in sums.items()])
        return sums
