"""One hyperplane between two sets of points, or the proof that there is none."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Unpack

import numpy as np

from exactnn.base.errors import InputError, Unsupported
from exactnn.base.numerals import format_linear, format_number, format_numbers, format_point
from exactnn.base.result import Json, Result
from exactnn.exact.linear import cleared, dot
from exactnn.exact.rationals import Vector
from exactnn.exact.reading import Floats
from exactnn.network.network import Network
from exactnn.runtime.progress import Progress, watch
from exactnn.separation import proofs
from exactnn.separation.inputs import Conditions, two_classes
from exactnn.separation.problem import Task
from exactnn.separation.proofs import Certified, described, side_name
from exactnn.separation.solver import Answer, Share, decide
from exactnn.tables.columns import names_for
from exactnn.tables.labels import ask_for_positive


@dataclass(frozen=True, repr=False)
class Witness(Result):
    """Weighted points on which the demands contradict each other. None can be left out."""

    point: Vector | None
    """The weighted sum of either side. None where the contradiction rests on a side condition."""
    positive: dict[int, Fraction]
    negative: dict[int, Fraction]
    """The weight of each point, under its index in its list, or its row number in a table."""
    shares: tuple[Share, ...] = field(default=(), compare=False)

    @staticmethod
    def of(task: Task, shares: Sequence[Share]) -> "Witness":
        """From Farkas' weights, scaled so that those of the heavier side add up to 1."""
        mass = max(sum(s.weight for s in shares if s.group == group) for group in (0, 1))
        scaled = tuple(share._replace(weight=share.weight / mass) for share in shares)
        sides = [[share for share in scaled if share.group == group] for group in (0, 1)]
        sums = [_weighted_sum(side) for side in (sides if task.bounds else sides[:1])]
        weights = [
            {int(task.groups[s.group].rows[s.place]): s.weight for s in side} for side in sides
        ]
        return Witness(
            sums[0][:-1] if sums[0] == sums[-1] else None, weights[0], weights[1], scaled
        )

    def __str__(self) -> str:
        sides = [
            " + ".join(f"{format_number(w)} {name}[{index}]" for index, w in side.items())
            or "nothing"
            for name, side in (("positive", self.positive), ("negative", self.negative))
        ]
        if self.point is None:
            return " against ".join(sides)
        return " = ".join([format_point(self.point), *sides])

    def to_json(self) -> Json:
        return {
            "point": None if self.point is None else format_numbers(self.point),
            "positive": {str(index): format_number(w) for index, w in self.positive.items()},
            "negative": {str(index): format_number(w) for index, w in self.negative.items()},
        }


@dataclass(frozen=True, repr=False)
class Separation(Certified):
    """A hyperplane w.x + b = 0 with the positive points on its positive side, or a witness."""

    separable: bool
    weights: Vector | None
    bias: Fraction | None
    witness: Witness | None
    task: Task = field(compare=False)

    @staticmethod
    def of(task: Task, answer: Answer) -> "Separation":
        if answer.unknowns is None:
            return Separation(False, None, None, Witness.of(task, answer.shares), task)
        return Separation(True, answer.unknowns[:-1], answer.unknowns[-1], None, task)

    def __bool__(self) -> bool:
        return self.separable

    @property
    def threshold(self) -> Fraction | None:
        """What w.x is compared with: minus the bias."""
        return None if self.bias is None else -self.bias

    def to_network(self) -> Network:
        """The threshold unit, which gives 1 on the positive points and 0 on the negative ones."""
        if self.weights is None:
            raise InputError("the points are not separable, so there is no unit")
        ask_for_positive(self.task.undecided)
        step = "step" + (self.task.fires or ">")
        names = names_for(self.task.columns, self.task.label_columns, [1])
        return Network.from_layers([([self.weights], [self.bias], step)], **names)

    def _certificate(self) -> Json:
        if self.weights is None or self.bias is None:
            return proofs.refutation(self.task, self.witness.shares if self.witness else ())
        return proofs.about(self.task, "separable", units=[proofs.unit(self.weights, self.bias)])

    def _plane(self) -> str:
        form = format_linear(self.weights or (), self.task.columns, self.bias or 0)
        on, off = ">=" if self.task.fires == ">=" else ">", "<=" if self.task.fires == ">" else "<"
        above, below = side_name(self.task, 0), side_name(self.task, 1)
        return f"{form} is {on} 0 on {above} and {off} 0 on {below}"

    def __str__(self) -> str:
        return f"Separable: {self._plane()}." if self.separable else self.to_text()

    def to_json(self) -> Json:
        data: Json = {"separable": self.separable}
        if self.weights is not None and self.bias is not None:
            data |= proofs.unit(self.weights, self.bias)
        if self.witness is not None:
            data["witness"] = self.witness.to_json()
        return data | described(self.task)


def separate(
    positive: Any,
    negative: Any = None,
    *,
    columns: Sequence[str] | None = None,
    floats: Floats = "auto",
    timeout: float | None = None,
    progress: Progress = False,
    **conditions: Unpack[Conditions],
) -> Separation:
    """Find a hyperplane strictly between two point sets, or prove that none exists.

    By Farkas' lemma exactly one of the two exists: a hyperplane, given in small coprime integers,
    or a point in both hulls, from at most d + 2 points. A Table or a frame may stand alone in
    place of both sets. A row may be a box: a Box, or a pair (low, high) for each input.

    The side conditions are ``bounds`` on the weights (one pair, or one for each), their ``signs``
    (as ``"+-0?"``), a ``threshold`` (a number or a pair), ``bias=False``, ``fires`` (``">"`` lets
    negative points lie on the plane, ``">="`` positive ones), and a ``radius`` by which each cell
    may be off (one, or one for each input).

    >>> separate([(0, 1), (1, 0)], [(0, 0), (1, 1)]).witness.point
    (Fraction(1, 2), Fraction(1, 2))
    >>> separate([(1, 1)], [(0, 0), (0, 1), (1, 0)], fires=">=")
    Separable: x1 + x2 - 2 is >= 0 on the positive points and < 0 on the negative points.
    """
    task = two_classes(positive, negative, columns, floats, conditions)
    with watch("separating", timeout, progress) as budget:
        answer = decide(task, budget)
    refuse_open_ends(positive, task, answer.shares)
    return Separation.of(task, answer)


def refuse_open_ends(table: Any, task: Task, shares: Sequence[Share]) -> None:
    """Boxes count with all their ends, so a witness on an open end proves nothing."""
    if getattr(table, "open_ends", None) is None:
        return
    for share in shares:
        index = int(np.argmax(table.rows == task.groups[share.group].rows[share.place]))
        ends = task.clouds[share.group].ends[:, share.place].fractions()[[0, -1]]
        for _, column in np.argwhere(table.open_ends[:, index] & (ends == share.point))[:1]:
            raise Unsupported(
                f"{table.place(index, task.columns[column])}: the rows are not separable with the "
                "end that this interval leaves out, and open ends are not decided: close it"
            )


def _weighted_sum(shares: Sequence[Share]) -> Vector:
    """The weighted sum of the points, followed by the sum of the weights."""
    weights, scale = cleared([share.weight for share in shares])
    columns = map(cleared, zip(*((*share.point, 1) for share in shares)))
    return tuple(Fraction(dot(weights, column), scale * own) for column, own in columns)
