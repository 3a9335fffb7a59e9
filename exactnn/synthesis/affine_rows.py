"""The rows that are affine in the free unknowns once the others are chosen, for many choices.

That is the case of hidden weights from finite sets and output weights that are free.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from exactnn.synthesis.conditions import Row
from exactnn.synthesis.screening import Screen, Size, largest_of, zero_for

_ENTRIES = 2**20
_SPARE_ROWS = 64
"""Past so many more rows than free unknowns, the rest are left to the linear programs."""


class AffineRows:
    """Choices are the columns of an array, with a row for each of the first unknowns in order."""

    def __init__(
        self, rows: Sequence[Row], sizes: Mapping[int, Size], order: Sequence[int], count: int
    ) -> None:
        self._order, self._free = order, sorted(set(range(count)) - set(order))
        depths = {k: depth for depth, k in enumerate(order, 1)}
        sizes = {**sizes, **dict.fromkeys(self._free, Size(1, 1))}
        rows = [row for row in rows if not set(row.unknowns) <= depths.keys()]
        own = [row for row in rows if _is_affine(row, set(self._free))]
        self._is_whole = len(own) == len(rows) > 0
        self._screens = [Screen(row, sizes) for row in own]
        self._depths = [max([1, *(depths.get(k, 1) for k in row.unknowns)]) for row in own]
        """How many choices each row needs."""
        self._zero = zero_for(4 * largest_of(self._screens, sizes))
        self._seen: set[frozenset[object]] = set()

    def consistent(self, choices: np.ndarray) -> np.ndarray:
        """Without the choices for which the rows that are complete plainly have no solution."""
        if len(choices) not in self._depths:
            return choices
        ready = [s for s, depth in zip(self._screens, self._depths) if depth <= len(choices)]
        ready = ready[: _SPARE_ROWS + len(self._free)]
        relations, kept = np.concatenate([screen.relations for screen in ready]), []
        for part in self._parts(choices, ready):
            systems = self._matrices(ready, part)
            fails = _has_opposites(systems[relations != "=="], relations[relations != "=="] == ">")
            if "==" in relations:
                fails |= ~_has_solution(systems[relations == "=="])
            kept.append(part[:, ~fails])
        return np.hstack(kept)

    def novel(self, choices: np.ndarray) -> np.ndarray:
        """Without the complete choices that leave the same conditions as an earlier one."""
        if not self._is_whole:
            return choices
        relations = [relation for screen in self._screens for relation in screen.relations]
        kept = []
        for part in self._parts(choices, self._screens):
            for matrix in self._matrices(self._screens, part).transpose(2, 0, 1).tolist():
                key = frozenset(zip(relations, map(tuple, matrix)))
                kept.append(key not in self._seen)
                self._seen.add(key)
        return choices[:, kept]

    def _parts(self, choices: np.ndarray, screens: Sequence[Screen]) -> list[np.ndarray]:
        entries = sum(len(s.relations) for s in screens) * (1 + len(self._free)) * choices.shape[1]
        return np.array_split(choices, min(choices.shape[1], 1 + entries // _ENTRIES), axis=1)

    def _matrices(self, screens: Sequence[Screen], choices: np.ndarray) -> np.ndarray:
        """[check, free unknown and then the constant, choice], from the values at unit points."""
        size, kind = len(self._free), self._zero.dtype
        units = np.eye(size, size + 1, dtype=np.int8).astype(kind)[..., None]
        given = [*zip(self._order, choices.astype(kind)), *zip(self._free, units)]
        points, shape = {k: (own, own) for k, own in given}, (size + 1, choices.shape[1])
        sums = (low for screen in screens for low, _ in screen.bounds(points, self._zero))
        found = np.stack([np.broadcast_to(each, shape) for each in sums])
        found[:, :-1] -= found[:, -1:]
        return found


def _is_affine(row: Row, varying: set[int]) -> bool:
    for node, (activation, forms) in row.steps.items():
        if any(not varying.isdisjoint(form.terms) for form in forms):
            if activation is not None:
                return False
            varying.add(node)
    return True


def _has_opposites(systems: np.ndarray, strict: np.ndarray) -> np.ndarray:
    """Whether the sum of two inequalities is false, as when two labels have the same features."""
    found = np.zeros(systems.shape[2], bool)
    for index, row in enumerate(systems):
        sums, least = systems[index:] + row, (strict[index:] | strict[index])[:, None]
        found |= ((sums[:, :-1] == 0).all(axis=1) & (sums[:, -1] < least)).any(axis=0)
    return found


def _has_solution(systems: np.ndarray) -> np.ndarray:
    """By Bareiss's elimination, in which every entry is a minor, and so within Hadamard's bound."""
    width, every = systems.shape[1], np.arange(systems.shape[2])
    squared_bound = math.prod(width * int(x) ** 2 or 1 for x in abs(systems).max(axis=(0, 2)))
    systems = systems.astype(zero_for(2 * squared_bound).dtype)
    previous = np.ones(len(every), systems.dtype)
    for _ in range(width - 1):
        column = systems[:, 0]
        row = systems[(column != 0).argmax(axis=0), :, every].T
        pivot = np.where(row[0] != 0, row[0], previous)
        systems = (systems[:, 1:] * pivot - column[:, None] * row[1:]) // previous
        previous = pivot
    return (systems[:, 0] == 0).all(axis=0)
