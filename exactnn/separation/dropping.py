"""The fewest points to drop so that the rest are separable."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Unpack

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import OutOfTime, Unsupported
from exactnn.base.numerals import format_linear
from exactnn.base.result import Json
from exactnn.exact.rationals import Vector
from exactnn.exact.reading import Floats
from exactnn.runtime.progress import Progress, watch
from exactnn.separation import proofs
from exactnn.separation.covering import Covering
from exactnn.separation.inputs import Conditions, two_classes
from exactnn.separation.results import Certified, Support, described, side_name
from exactnn.separation.rounding import rounded
from exactnn.separation.task import Task


@dataclass(frozen=True, repr=False)
class Dropping(Certified):
    """Points to drop and a hyperplane for the rest. The certificate proves them enough."""

    count: int
    dropped: Support
    weights: Vector
    bias: Fraction
    at_least: int
    """A proved lower bound. It is below ``count`` only if time ran out."""
    task: Task = field(compare=False)

    @property
    def minimal(self) -> bool:
        """Whether it was proved that fewer points are not enough."""
        return self.at_least == self.count

    def _certificate(self) -> Json:
        dropped = [
            {"class": number, "index": index}
            for number, (group, rows) in enumerate(zip(self.task.groups, map(set, self.dropped)))
            for index, row in enumerate(group.rows.tolist())
            if row in rows
        ]
        unit = proofs.unit(self.weights, self.bias)
        return proofs.about(self.task, "separable", units=[unit], dropped=dropped)

    def __str__(self) -> str:
        form = format_linear(self.weights, self.task.columns, self.bias)
        side = f" It is > 0 on {side_name(self.task, 0)}." * bool(self.task.undecided)
        if not self.count:
            return f"Nothing has to be dropped: {form} separates the points.{side}"
        fewest = "and fewer are not enough"
        if not self.minimal:
            fewest = f"the best found in the time; at least {self.at_least} must go"
        lines = [f"Drop {self.count} of the points, {fewest}:"]
        for group, rows in enumerate(self.dropped):
            if rows:
                lines.append(f"    of {side_name(self.task, group)}: {', '.join(map(str, rows))}")
        return "\n".join([*lines, f"Then {form} separates the rest.{side}"])

    def to_json(self) -> Json:
        data: Json = {"count": self.count, "minimal": self.minimal, "at_least": self.at_least}
        data["dropped"] = self.dropped.to_json()
        return data | proofs.unit(self.weights, self.bias) | described(self.task)


def fewest_to_drop(
    positive: Any,
    negative: Any = None,
    *,
    columns: Sequence[str] | None = None,
    floats: Floats = "auto",
    timeout: float | None = None,
    progress: Progress = False,
    **conditions: Unpack[Conditions],
) -> Dropping:
    """Find the fewest points without which the rest are separable: the best training error.

    The problem is NP-hard. When time runs out the answer is the best one found, with ``minimal``
    False and a proved lower bound. Points and side conditions are those of ``separate``.

    >>> fewest_to_drop([0, 1, 2, 7], [5, 6, 8, 9]).dropped
    Support(positive=(3,), negative=())
    """
    task = two_classes(positive, negative, columns, floats, conditions)
    if getattr(positive, "open_ends", None) is not None:
        raise Unsupported("the fewest rows to drop are found for closed intervals only")
    with watch("dropping points", timeout, progress) as budget:
        search = Covering(task, budget)
        with suppress(OutOfTime):
            search.run()
    points, split, plane = search.dropped, search.split, search.plane
    sides = (points[points < split], points[points >= split] - split)
    kept = task.take([np.delete(np.arange(len(c)), side) for c, side in zip(task.clouds, sides)])
    plane = rounded(kept, kept, [*plane, *[1] * task.has_scale], Budget()) or plane
    rows = Support(*(tuple(group.rows[side].tolist()) for group, side in zip(task.groups, sides)))
    return Dropping(len(points), rows, plane[:-1], plane[-1], search.floor, task)
