"""Is a Boolean function that of one threshold unit? Integer weights, or a trade against them."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import InputError
from exactnn.base.numerals import (
    excerpt,
    format_linear,
    format_number,
    format_numbers,
    format_point,
)
from exactnn.base.public import public
from exactnn.base.result import Json, Result
from exactnn.exact.arithmetic import reduced
from exactnn.exact.linear import primitive
from exactnn.runtime.progress import Progress, watch
from exactnn.separation.hyperplane import Separation, Witness
from exactnn.separation.inputs import two_classes
from exactnn.separation.problem import Task
from exactnn.separation.proofs import side_name
from exactnn.separation.solver import Answer, decide, solve_among
from exactnn.tables.cube import SortedFunction
from exactnn.tables.table import Table
from exactnn.tables.truth_tables import Inputs, as_table
from exactnn.threshold.smallest import Gate, smallest_of_function, smallest_of_rows
from exactnn.threshold.units import projected

Bits = tuple[int, ...]


@dataclass(frozen=True, repr=False)
class Trade(Result):
    """As many true rows as false rows, with equal sums. A row may stand more than once.

    The weighted sums would be equal too, yet one side is above the threshold and the other below.
    """

    true_rows: tuple[Bits, ...]
    false_rows: tuple[Bits, ...]

    @property
    def total(self) -> Bits:
        return tuple(map(sum, zip(*self.true_rows)))

    def __str__(self) -> str:
        true, false = (" + ".join(map(format_point, s)) for s in (self.true_rows, self.false_rows))
        return f"true {true} = false {false} = {format_point(self.total)}"

    def to_json(self) -> Json:
        return {
            "true_rows": list(map(format_numbers, self.true_rows)),
            "false_rows": list(map(format_numbers, self.false_rows)),
            "total": format_numbers(self.total),
        }


@dataclass(frozen=True, repr=False)
class ThresholdFunction(Separation):
    """A Separation of true rows from false rows, with whole weights and a bias half-way between."""

    chow: Bits | None = None
    """The number of true rows, then for each input the number of true rows where it is 1. They
    determine a threshold function. None unless every row of zeros and ones is given."""
    smallest: bool = False
    """Whether the sum of the weights' sizes is proved least."""

    @property
    def fires_at(self) -> int | None:
        """The function is true just where the weighted sum is at least this whole number."""
        return None if self.bias is None else math.ceil(-self.bias)

    @property
    def trade(self) -> Trade | None:
        """The witness in whole numbers."""
        if self.witness is None:
            return None
        shares = self.witness.shares
        sides: tuple[list[Bits], list[Bits]] = [], []
        for share, count in zip(shares, primitive([share.weight for share in shares])):
            sides[share.group].extend([tuple(map(int, share.point))] * count)
        return Trade(tuple(sides[0]), tuple(sides[1]))

    def __str__(self) -> str:
        if self.witness is not None:
            true, false = (
                ", ".join(map(str, s)) for s in (self.witness.positive, self.witness.negative)
            )
            lines = [
                f"Not a threshold function: true rows {true} and false rows {false} sum alike.",
                f"  {self.trade}",
            ]
        else:
            form = format_linear(self.weights or (), self.task.columns)
            lines = [f"A threshold function: {form} >= {format_number(self.fires_at or 0)}"]
            lines += ["These weights are the smallest, proved exactly."] * self.smallest
        if self.task.groups[0].labels not in (("1",), ()):
            lines.append(f"True: {side_name(self.task, 0)}.")
        if self.chow is not None:
            lines.append(f"Chow parameters: {self.chow[0]}; {', '.join(map(str, self.chow[1:]))}")
        return "\n".join(lines)

    def to_json(self) -> Json:
        data = super().to_json() | {"chow": None if self.chow is None else list(self.chow)}
        if (trade := self.trade) is not None:
            return data | {"trade": trade.to_json()}
        return data | {"fires_at": format_number(self.fires_at or 0), "smallest": self.smallest}


@public
def threshold_function(
    function: Any,
    inputs: Inputs = None,
    *,
    smallest: bool = False,
    timeout: float | None = None,
    progress: Progress = False,
) -> ThresholdFunction:
    """Find integer weights for a Boolean function, or a trade that proves there are none.

    ``function`` is a truth table such as "01-1" (the first input is the high bit, and - is "don't
    care"), a Table or rows of bits, a Python function or a sympy Boolean. ``inputs`` is a number
    or names. With ``smallest`` the sum of the weights' sizes is the least possible.

    >>> threshold_function(lambda w, x, y, z: x and z and (w or not y), smallest=True)
    A threshold function: w + 2*x - y + 2*z >= 4
    These weights are the smallest, proved exactly.
    Chow parameters: 3; 2, 3, 1, 3
    >>> threshold_function("0110").trade
    true (0, 1) + (1, 0) = false (0, 0) + (1, 1) = (1, 1)
    """
    with watch("threshold function", timeout, progress) as budget:
        table = as_table(function, inputs)
        bits, sides = _bits(table), table.sides()
        task, places = two_classes(table, None, None, "auto", {}), _cube_places(bits, sides)
        truth = chow = None
        if places is not None:
            truth = np.zeros(2 ** bits.shape[1], dtype=bool)
            truth[places[0]] = True
            chow = (len(sides[0]), *bits[sides[0]].sum(axis=0).tolist())
        answer = _short_trade(task, truth, places, budget) or decide(task, budget)
        if answer.unknowns is None:
            return ThresholdFunction(False, None, None, Witness.of(task, answer.shares), task, chow)
        true, false = (bits[side] for side in sides)
        if not smallest:
            weights, threshold = _tightened(answer, true, false)
        elif truth is None:
            weights, threshold = smallest_of_rows(true, false, budget)
        else:
            weights, threshold = smallest_of_function(truth, budget)
    bias = Fraction(1, 2) - threshold
    return ThresholdFunction(
        True, tuple(map(Fraction, weights)), bias, None, task, chow, bool(smallest)
    )


def _bits(table: Table) -> np.ndarray:
    values, scale = reduced(table.inputs).integers
    if scale != 1 or values.min(initial=0) < -1 or values.max(initial=0) > 1:
        row, column = np.argwhere((values != 0) & (abs(values) != scale))[0]
        raise InputError(
            f"{table.place(row, table.columns[column])}: Boolean inputs are 0 and 1, or -1 and "
            f"1, not {excerpt(Fraction(int(values[row, column]), scale))}: use separate"
        )
    return values


def _cube_places(bits: np.ndarray, sides: Any) -> list[np.ndarray] | None:
    """Where each side's rows stand in the truth table, if they give every row just once."""
    size = bits.shape[1]
    if sum(map(len, sides)) != 2**size or bits.min(initial=0) < 0:
        return None
    places = bits @ (1 << np.arange(size)[::-1])
    is_whole = np.bincount(places[np.concatenate(sides)], minlength=2**size).all()
    return [places[side] for side in sides] if is_whole else None


def _short_trade(
    task: Task, truth: np.ndarray | None, places: Any, budget: Budget
) -> Answer | None:
    rows = None if truth is None else SortedFunction(truth).short_trade()
    if rows is None:
        return None
    members = [np.flatnonzero(np.isin(*pair)).tolist() for pair in zip(places, rows)]
    return solve_among(task, members, budget)


def _tightened(answer: Answer, true: np.ndarray, false: np.ndarray) -> Gate:
    """The weights with no common factor, and the least threshold that goes with them."""
    if not len(true) or not len(false):
        return (0,) * true.shape[1], int(not len(true))
    weights = primitive((answer.unknowns or ())[:-1])
    return weights, int(projected(false, [weights]).max()) + 1
