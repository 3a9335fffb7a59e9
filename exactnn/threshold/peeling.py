"""A network of one hidden layer for any table, by a decision list: synthesis's first upper bound.

Each unit cuts off rows of one label from those that remain. The first unit that fires then decides
the answer, and output weights that halve from unit to unit let it outweigh all later ones.
"""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import OutOfTime
from exactnn.exact.rationals import largest
from exactnn.threshold.units import ThresholdUnit, find_unit, projected

_DIRECTIONS = 24
_FAILED_TRIES = 8


class Design(NamedTuple):
    """Output units read the inputs, if connections skip, and then the hidden units."""

    hidden: list[ThresholdUnit]
    outputs: list[ThresholdUnit]


class Specification(NamedTuple):
    """What a network is to compute."""

    points: np.ndarray
    """Distinct rows of integers."""
    on: np.ndarray
    off: np.ndarray
    """Rows by outputs: where each output must fire, and where it must not."""
    skips: bool

    def features(self, hidden: list[ThresholdUnit]) -> np.ndarray:
        """What the output units read on each row."""
        direct = self.points if self.skips or not hidden else self.points[:, :0]
        return np.column_stack([direct, *(unit.fires(self.points) * 1 for unit in hidden)])

    def completed(self, hidden: list[ThresholdUnit], budget: Budget) -> Design | None:
        """The design with these hidden units, if they are enough."""
        features, outputs = self.features(hidden), []
        for on, off in zip(self.on.T, self.off.T):
            found = find_unit(features, np.flatnonzero(on), np.flatnonzero(off), budget)
            if not isinstance(found, ThresholdUnit):
                return None
            outputs.append(found)
        return Design(hidden, outputs)


def peel(spec: Specification, budget: Budget, allowance: Budget | None, scatter: bool) -> Design:
    """A design that is right on every row. While the allowance lasts, LPs widen each cut."""
    directions = _directions(spec.points.shape[1], scatter)
    lists = [
        _decision_list(spec, column, directions, budget, allowance)
        for column in range(spec.on.shape[1])
    ]
    hidden = list(dict.fromkeys(unit for steps, _ in lists for unit, _ in steps))
    outputs = []
    for steps, otherwise in lists:
        votes = {u: (2 if on else -2) << rank for rank, (u, on) in enumerate(reversed(steps))}
        direct = (0,) * spec.points.shape[1] if spec.skips else ()
        weights = direct + tuple(votes.get(unit, 0) for unit in hidden)
        outputs.append(ThresholdUnit(weights, 1 if otherwise else -1))
    return Design(hidden, outputs)


def prune(spec: Specification, design: Design, allowance: Budget) -> Design:
    """Drop each hidden unit that the outputs can do without, while time lasts."""
    with suppress(OutOfTime):
        for unit in design.hidden[::-1]:
            allowance.check()
            others = [other for other in design.hidden if other is not unit]
            design = spec.completed(others, allowance) or design
    return design


def _decision_list(
    spec: Specification,
    column: int,
    directions: np.ndarray,
    budget: Budget,
    allowance: Budget | None,
) -> tuple[list[tuple[ThresholdUnit, bool]], bool]:
    """Units with the label of the rows that each cuts off, and the label of the rows left over."""
    cared = spec.on[:, column] | spec.off[:, column]
    points, labels = spec.points[cared], spec.on[cared, column]
    steps: list[tuple[ThresholdUnit, bool]] = []
    shift = max(0, largest(points).bit_length() - 60)
    heights = (points >> shift).astype(np.float64) @ directions.T
    lengths = (points.astype(object) ** 2).sum(axis=1)
    left = np.argsort(-lengths, kind="stable")
    while labels[left].any() and not labels[left].all():
        budget.check("no network was found yet")
        remaining, own = points[left], labels[left]
        cuts = _cuts(remaining, own, directions, heights[left])
        if allowance is not None:
            with suppress(OutOfTime):
                cuts = [_widened(remaining, own, cut, allowance) for cut in cuts]
        unit, gone = max(((cut, cut.fires(remaining)) for cut in cuts), key=lambda x: x[1].sum())
        steps.append((unit, bool(own[gone][0])))
        left = left[~gone]
    return steps, bool(labels[left].any())


def _directions(size: int, scatter: bool) -> np.ndarray:
    """The diagonal, the axes and perhaps a fixed scatter of others, with their opposites."""
    others = np.random.default_rng(0).integers(-3, 4, (_DIRECTIONS * scatter, size))
    some = np.vstack([[1] * size, np.eye(min(size, _DIRECTIONS), size, dtype=int), others])
    return np.vstack([some, -some])


def _cuts(
    points: np.ndarray, labels: np.ndarray, directions: np.ndarray, heights: np.ndarray
) -> list[ThresholdUnit]:
    """For each label that has one, an exact cut along the direction that is best in floats.

    The first point is the farthest from the origin, so it is alone at the top of its own
    direction, and some cut exists.
    """
    cuts = []
    for own in (labels, ~labels):
        counts = (heights[own] > heights[~own].max(axis=0)).sum(axis=0)
        choices = [directions[counts.argmax()]] * bool(counts.any()) + [points[0]] * bool(own[0])
        for choice in choices:
            direction = tuple(choice.tolist())
            exact = projected(points, [direction])[:, 0]
            level = int(exact[~own].max())
            if exact[own].max() > level:
                cuts.append(ThresholdUnit(direction, -level))
                break
    return cuts


def _widened(
    points: np.ndarray, labels: np.ndarray, cut: ThresholdUnit, allowance: Budget
) -> ThresholdUnit:
    """Tilt a cut so that it takes the nearest rows of its label too, doubling their number."""
    own = labels == labels[cut.fires(points)][0]
    others, untried = np.flatnonzero(~own), own.copy()
    failures, run = 0, len(points)
    while failures < _FAILED_TRIES:
        allowance.check()
        taken = cut.fires(points)
        candidates = np.flatnonzero(untried & ~taken)
        if not len(candidates):
            break
        heights = projected(points[candidates], [cut.weights])[:, 0]
        nearest = candidates[np.argsort(-heights, kind="stable")[:run]]
        found = find_unit(
            points, np.concatenate([np.flatnonzero(taken), nearest]), others, allowance
        )
        if isinstance(found, ThresholdUnit):
            cut, run = found, 2 * run
        elif len(nearest) == 1:
            untried[nearest], failures = False, failures + 1
        else:
            run = 1
    return cut
