"""Weak separation, which decides whether logistic regression has a finite best fit."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.numerals import format_linear
from exactnn.base.public import public
from exactnn.base.result import Json
from exactnn.exact.linear import primitive
from exactnn.exact.rationals import Number, Vector
from exactnn.exact.reading import Floats
from exactnn.runtime.progress import Progress, watch
from exactnn.separation import proofs
from exactnn.separation.inputs import PointSetLike, refuse_boxes, two_classes
from exactnn.separation.problem import ConstraintIndex, Problem
from exactnn.separation.proofs import CLASS_KEYS, Support, TwoClassResult
from exactnn.separation.solver import check_size, maximize_level, solve, sparse_row


@dataclass(frozen=True, repr=False)
class WeakSeparation(TwoClassResult):
    """Which of Albert and Anderson's three cases holds. It is false if the classes overlap.

    Attributes
    ----------
    status : {"complete", "quasi-complete", "overlapping"}
        Whether the classes are strictly separable; or some hyperplane has no point on its wrong
        side, but must hold some; or neither. Only in the last case does logistic regression have
        a finite best fit.
    weights, bias : tuple of Fraction, Fraction
        w.x + b is >= 0 on the positive points and <= 0 on the negative. None if overlapping.
    on_plane : Support
        The ``positive`` and ``negative`` points at which it is 0, as every such function is.

    Examples
    --------
    >>> weak_separation([0, 2], [1]).status
    'overlapping'
    """

    status: Literal["complete", "quasi-complete", "overlapping"]
    weights: Vector | None
    bias: Fraction | None
    on_plane: Support
    _problem: Problem = field(compare=False)
    _balance: dict[tuple[int, int], Number] = field(compare=False)
    """Positive weights on the points on the plane, with which the two classes have the same sum."""

    _JSON = ("status", "on_plane", *CLASS_KEYS)
    _JSON_IF_SET = ("weights", "bias")

    def __bool__(self) -> bool:
        """Whether the classes are separated, completely or quasi-completely."""
        return self.status != "overlapping"

    def _certificate(self) -> Json:
        unit = proofs.unit(self.weights or [0] * len(self.columns), self.bias or 0)
        weights = [
            proofs.multiplier_json(*point, weight) for point, weight in self._balance.items()
        ]
        return proofs.about(self._problem, "weak_separation", units=[unit], multipliers=weights)

    def __str__(self) -> str:
        if self.weights is None or self.bias is None:
            return (
                "Overlapping: every hyperplane that does not hold all the points has one on the "
                "wrong side. Logistic regression has a finite best fit."
            )
        form = format_linear(self.weights, self.columns, self.bias)
        equal = "=" * bool(self._balance)
        ties = f" It is 0 on {len(self._balance):,} of them, as every such function is."
        return (
            f"{self.status.capitalize()} separation: {form} is >{equal} 0 on "
            f"{self._side(0)} "
            f"and <{equal} 0 on {self._side(1)}.{ties * bool(self._balance)} "
            "Logistic regression has no finite best fit."
        )


@public
def weak_separation(
    positive: PointSetLike,
    negative: PointSetLike | None = None,
    *,
    columns: Sequence[str] | None = None,
    floats: Floats = "auto",
    timeout: float | None = None,
    progress: Progress = False,
) -> WeakSeparation:
    """Decide whether logistic regression has a finite best fit on two classes of points.

    It has one just if each hyperplane has a point on its wrong side, or else holds them all.

    Parameters
    ----------
    positive, negative, columns, floats, timeout, progress

    Returns
    -------
    WeakSeparation
        Its ``status`` is "complete", "quasi-complete" or "overlapping". The hyperplane of
        ``weights`` and ``bias`` holds only the points ``on_plane``, which every such one holds.

    Examples
    --------
    >>> found = weak_separation([1, 2], [0, 1])
    >>> found.status, found.on_plane
    ('quasi-complete', Support(positive=(0,), negative=(1,)))
    """
    problem = two_classes(positive, negative, columns, floats, {})
    refuse_boxes(problem, "weak separation")
    with watch("separating", timeout, progress) as budget:
        plane = solve(problem, budget).unknowns
        if plane is not None:
            return WeakSeparation("complete", plane[:-1], plane[-1], Support((), ()), problem, {})
        plane, tied, balance = _fewest_ties(problem, budget)
    on_plane = Support(*problem.row_numbers(tied))
    if not any(plane):
        return WeakSeparation("overlapping", None, None, on_plane, problem, balance)
    return WeakSeparation("quasi-complete", plane[:-1], plane[-1], on_plane, problem, balance)


def _fewest_ties(
    problem: Problem, budget: Budget
) -> tuple[Vector, list[np.ndarray], dict[tuple[int, int], Number]]:
    """Add up weak separators, each of which takes some tied point off the plane.

    When the tied rows' sum cannot be made positive, the duals, plus 1 on each, balance those rows.
    """
    width, level = problem.size + 1, problem.size
    check_size(width, 2 * width)
    fixed = [sparse_row(width, {j: sign}, int(j < level)) for j in range(width) for sign in (1, -1)]
    working: list[ConstraintIndex] = problem.sample(6 * problem.size)
    plane, tied = (
        [0] * problem.size,
        [np.ones(len(points), dtype=bool) for points in problem.sets],
    )
    while True:
        best, duals = maximize_level(problem, working, [*_row_sum(problem, tied), 0], fixed, budget)
        if not best.value:
            break
        plane = [a + b for a, b in zip(plane, primitive(best.point[:level]))]
        for block, points, weights, bias, _ in problem.forms(plane):
            values, denominator = points.scores(weights)
            tied[block.group] = values.astype(object) == -bias * denominator
    balance: dict[tuple[int, int], Number] = {
        (group, index): 1 for group in (0, 1) for index in np.flatnonzero(tied[group]).tolist()
    }
    for constraint, weight in duals.items():
        balance[constraint.block, constraint.place] += weight
    return tuple(map(Fraction, primitive(plane))), tied, balance


def _row_sum(problem: Problem, chosen: list[np.ndarray]) -> list[Fraction]:
    sums = []
    for points, mask in zip(problem.sets, chosen):
        values, denominator = points.ends[0, mask].integers
        columns = [Fraction(total, denominator) for total in values.sum(axis=0, dtype=object)]
        sums.append([*columns, Fraction(len(values))])
    return [above - below for above, below in zip(*sums)]
