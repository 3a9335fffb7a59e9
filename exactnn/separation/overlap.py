"""Weak separation, which decides whether logistic regression has a finite best fit."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Literal

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.numerals import format_linear
from exactnn.base.result import Json
from exactnn.exact.linear import Number, primitive
from exactnn.exact.rationals import Vector
from exactnn.exact.reading import Floats
from exactnn.runtime.progress import Progress, watch
from exactnn.separation import proofs
from exactnn.separation.inputs import refuse_boxes, two_classes
from exactnn.separation.margin import maximize_over, sparse_row
from exactnn.separation.problem import Pick, Task
from exactnn.separation.proofs import Certified, Support, described, side_name
from exactnn.separation.solver import check_size, solve

Status = Literal["complete", "quasi-complete", "overlapping"]


@dataclass(frozen=True, repr=False)
class WeakSeparation(Certified):
    """Albert and Anderson's three cases. Only in the last is the likelihood's maximum finite."""

    status: Status
    weights: Vector | None
    bias: Fraction | None
    """w.x + b is >= 0 on the positive points and <= 0 on the negative. None if overlapping."""
    on_plane: Support
    """The points at which it is 0, as every such function is."""
    task: Task = field(compare=False)
    balance: dict[tuple[int, int], Number] = field(compare=False)
    """Positive weights on those points with which the two classes have the same sum."""

    def __bool__(self) -> bool:
        """Whether the classes are separated, completely or quasi-completely."""
        return self.status != "overlapping"

    def _certificate(self) -> Json:
        unit = proofs.unit(self.weights or [0] * len(self.task.columns), self.bias or 0)
        weights = [proofs.multiplier(*point, weight) for point, weight in self.balance.items()]
        return proofs.about(self.task, "weak_separation", units=[unit], multipliers=weights)

    def __str__(self) -> str:
        if self.weights is None or self.bias is None:
            return (
                "Overlapping: every hyperplane that does not hold all the points has one on the "
                "wrong side. Logistic regression has a finite best fit."
            )
        form = format_linear(self.weights, self.task.columns, self.bias)
        equal = "=" * bool(self.balance)
        ties = f" It is 0 on {len(self.balance):,} of them, as every such function is."
        return (
            f"{self.status.capitalize()} separation: {form} is >{equal} 0 on "
            f"{side_name(self.task, 0)} "
            f"and <{equal} 0 on {side_name(self.task, 1)}.{ties * bool(self.balance)} "
            "Logistic regression has no finite best fit."
        )

    def to_json(self) -> Json:
        data: Json = {"status": self.status}
        if self.weights is not None and self.bias is not None:
            data |= proofs.unit(self.weights, self.bias)
            data["on_plane"] = self.on_plane.to_json()
        return data | described(self.task)


def weak_separation(
    positive: Any,
    negative: Any = None,
    *,
    columns: Sequence[str] | None = None,
    floats: Floats = "auto",
    timeout: float | None = None,
    progress: Progress = False,
) -> WeakSeparation:
    """Tell complete separation from quasi-complete separation and from overlap.

    The hyperplane that comes with the answer holds as few points as any can.

    >>> found = weak_separation([1, 2], [0, 1])
    >>> found.status, found.on_plane
    ('quasi-complete', Support(positive=(0,), negative=(1,)))
    """
    task = two_classes(positive, negative, columns, floats, {})
    refuse_boxes(task, "weak separation")
    with watch("separating", timeout, progress) as budget:
        plane = solve(task, budget).unknowns
        if plane is not None:
            return WeakSeparation("complete", plane[:-1], plane[-1], Support((), ()), task, {})
        plane, tied, balance = _fewest_ties(task, budget)
    on_plane = Support(*(tuple(g.rows[mask].tolist()) for g, mask in zip(task.groups, tied)))
    if not any(plane):
        return WeakSeparation("overlapping", None, None, on_plane, task, balance)
    return WeakSeparation("quasi-complete", plane[:-1], plane[-1], on_plane, task, balance)


def _fewest_ties(
    task: Task, budget: Budget
) -> tuple[Vector, list[np.ndarray], dict[tuple[int, int], Number]]:
    """Add up weak separators, each of which lifts a point that is still on the plane.

    When the tied rows' sum cannot be made positive, the duals, plus 1 on each, balance those rows.
    """
    width, level = task.size + 1, task.size
    check_size(width, 2 * width)
    fixed = [sparse_row(width, {j: sign}, int(j < level)) for j in range(width) for sign in (1, -1)]
    picks: list[Pick] = task.sample(6 * task.size)
    plane, tied = [0] * task.size, [np.ones(len(cloud), dtype=bool) for cloud in task.clouds]
    while True:
        best, duals = maximize_over(task, picks, [*_row_sum(task, tied), 0], fixed, budget)
        if not best.value:
            break
        plane = [a + b for a, b in zip(plane, primitive(best.point[:level]))]
        for block, cloud, weights, bias, _ in task.forms(plane):
            values, denominator = cloud.scores(weights)
            tied[block.group] = values.astype(object) == -bias * denominator
    balance: dict[tuple[int, int], Number] = {
        (group, index): 1 for group in (0, 1) for index in np.flatnonzero(tied[group]).tolist()
    }
    for pick, weight in duals.items():
        balance[pick.block, pick.place] += weight
    return tuple(map(Fraction, primitive(plane))), tied, balance


def _row_sum(task: Task, chosen: list[np.ndarray]) -> list[Fraction]:
    sums = []
    for cloud, mask in zip(task.clouds, chosen):
        values, denominator = cloud.ends[0, mask].integers
        columns = [Fraction(total, denominator) for total in values.sum(axis=0, dtype=object)]
        sums.append([*columns, Fraction(len(values))])
    return [above - below for above, below in zip(*sums)]
