"""Branching on the unknowns that are from finite sets, for thousands of nodes at a time."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np

from exactnn.base.budget import Budget
from exactnn.synthesis.affine_rows import AffineRows
from exactnn.synthesis.conditions import Row
from exactnn.synthesis.ranges import Unknown
from exactnn.synthesis.screening import Bounds, Screen, Size, largest_of, zero_for

_BATCH = 2**15
_STACK_ENTRIES = 2**25
_TRIAL = 2**16
_USEFUL = 1 / 16
"""A row that cannot yet be decided is no longer tried at a depth if, of so many nodes there, it has
discarded less than this share."""


class Branching:
    """The tree of choices. Intervals discard them, and so do equations in the free unknowns."""

    def __init__(
        self, rows: Sequence[Row], unknowns: Sequence[Unknown], order: Sequence[int], budget: Budget
    ) -> None:
        self._order, self._budget = order, budget
        numbers = {k: _numbers(unknown) for k, unknown in enumerate(unknowns)}
        self._sizes = {k: _size(own) for k, own in numbers.items() if own}
        screens = []
        for row in rows:
            budget.check()
            if all(k in self._sizes for k in row.unknowns):
                screens.append(Screen(row, self._sizes))
        self._zero = zero_for(largest_of(screens, self._sizes))
        self._values = [
            np.array([int(x * self._sizes[k].scale) for x in own], self._zero.dtype)
            for k, own in numbers.items()
        ]
        self._spans: dict[int, Bounds] = {
            k: (own[:1], own[-1:]) for k, own in enumerate(map(np.sort, self._values))
        }
        self._levels = self._levels_of(screens)
        self._affine = AffineRows(rows, self._sizes, order, len(unknowns))
        self._tried: Counter[tuple[int, Screen]] = Counter()
        self._discarded: Counter[tuple[int, Screen]] = Counter()

    def _levels_of(self, screens: list[Screen]) -> list[dict[Screen, int]]:
        """For each depth, the rows that read its unknown, with how many choices they then lack."""
        depths = {k: depth for depth, k in enumerate(self._order)}
        levels: list[dict[Screen, int]] = [{} for _ in self._order]
        for screen in screens:
            own = sorted((depths[k] for k in screen.unknowns if k in depths), reverse=True)
            for lacking, depth in enumerate(own or [0]):
                levels[depth][screen] = lacking
        return [dict(sorted(level.items(), key=lambda item: item[1])) for level in levels]

    def leaves(self, width: int, every: bool) -> Iterator[dict[int, Fraction]]:
        """The choices that no row discards, among the ``width`` smallest of each set.

        Unless ``every`` one is wanted, those that are no better than an earlier one may be absent.
        """
        rng, height = np.random.default_rng(0), len(self._order)
        batch = min(_BATCH, _STACK_ENTRIES // height**2)
        stack, nodes = [np.zeros((0, 1), self._zero.dtype)], 0
        while stack:
            self._budget.check()
            self._budget.report(None, f"{nodes:,} choices")
            parents = stack.pop()
            values = self._values[self._order[len(parents)]][:width]
            count = max(1, batch // len(values))
            if parents.shape[1] > count:
                stack.append(parents[:, count:])
            children = self._children(parents[:, :count], values)
            nodes += children.shape[1]
            children = self._affine.consistent(children) if children.size else children
            if children.size and len(children) == height:
                children = children[:, np.argsort(abs(children).sum(axis=0), kind="stable")]
                yield from self._exact(children if every else self._affine.novel(children))
            elif children.shape[1] > count:
                # In order, a batch would share its first choices, and all fail for one reason.
                stack.append(children.take(rng.permutation(children.shape[1]), axis=1))
            elif children.size:
                stack.append(children)

    def _children(self, parents: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Nodes are columns. The first row that is tried sees each parent's values just once."""
        depth, bounds = len(parents), dict(self._spans)
        chosen = [*parents[:, None], values[:, None]]
        places = np.arange(len(values) * parents.shape[1]).reshape(len(values), -1)
        for screen, lacking in self._levels[depth].items():
            key = depth, screen
            if lacking and self._discarded[key] < _USEFUL * (self._tried[key] - _TRIAL):
                continue
            self._budget.check()
            for k, own in zip(self._order, chosen):
                bounds[k] = own, own
            kept = np.broadcast_to(screen.may_hold(bounds, self._zero), places.shape)
            survivors = int(np.count_nonzero(kept))
            self._tried[key] += places.size
            self._discarded[key] += places.size - survivors
            if survivors < places.size:
                places = places[kept]
                chosen = list(_joined(parents, values, places))
            if not survivors:
                break
        return _joined(parents, values, places.ravel())

    def _exact(self, leaves: np.ndarray) -> Iterator[dict[int, Fraction]]:
        scales = [self._sizes[k].scale for k in self._order]
        for leaf in leaves.T:
            self._budget.check()
            yield dict(zip(self._order, map(Fraction, leaf.tolist(), scales)))


def _joined(parents: np.ndarray, values: np.ndarray, places: np.ndarray) -> np.ndarray:
    value, parent = np.divmod(places, parents.shape[1])
    return np.vstack([parents.take(parent, axis=1), values[value]])


def _numbers(unknown: Unknown) -> Sequence[Fraction]:
    """Its choices, or the ends of its range, or none if that is unbounded."""
    low, high, *_ = unknown.span
    return unknown.choices or (() if low is None or high is None else (low, high))


def _size(numbers: Sequence[Fraction]) -> Size:
    scale = math.lcm(*(number.denominator for number in numbers))
    return Size(scale, max(1, int(max(map(abs, numbers)) * scale)))


def order_of(unknowns: Sequence[int], rows: Sequence[Row]) -> list[int]:
    """Again and again, finish the row that lacks the fewest choices."""
    order: list[int] = []
    left, lacking = set(unknowns), list(dict.fromkeys(tuple(row.unknowns) for row in rows))
    while lacking := [own for row in lacking if (own := tuple(k for k in row if k in left))]:
        shortest = min(lacking, key=len)
        order += shortest
        left.difference_update(order)
    return order + sorted(left)
