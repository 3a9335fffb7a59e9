"""Is a Boolean function that of one threshold unit? Integer weights, or a trade against them."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import InputError, OutOfTime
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
from exactnn.separation.hyperplane import Separation, witness_of
from exactnn.separation.inputs import two_classes
from exactnn.separation.problem import Problem
from exactnn.separation.solver import Decision, decide, solve_among
from exactnn.tables.cube import CanonicalFunction
from exactnn.tables.table import Table, TruthTableLike
from exactnn.tables.truth_tables import InputsLike, as_table
from exactnn.threshold.smallest import IntegerGate, smallest_of_function, smallest_of_rows
from exactnn.threshold.units import projected

Bits = tuple[int, ...]


@dataclass(frozen=True, repr=False)
class Trade(Result):
    """As many true rows as false rows, with equal sums: the proof that no threshold unit fits.

    The weighted sums would be equal too, yet one side is above the threshold and the other below.

    Attributes
    ----------
    true_rows, false_rows : tuple of tuple of int
        The inputs of each row. A row may stand more than once.
    total : tuple of int
        The sum of either side.

    Examples
    --------
    >>> threshold_function("0110").trade.total
    (1, 1)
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
    """A `Separation` of the true rows from the false rows, with whole weights.

    Attributes
    ----------
    separable, weights, witness
        As in a `Separation`.
    bias : Fraction or None
        It is ``1/2 - fires_at``, so that no row lies on the hyperplane.
    chow : tuple of int or None
        The Chow parameters, which determine a threshold function: the number of true rows, then
        for each input the number of those where it is 1. None unless every row of bits is given.
    smallest : bool
        Whether the sum of the weights' sizes is proved least.
    status : {"finished", "timeout"}
        After a timeout the weights are right, but not proved to be the smallest.

    Examples
    --------
    >>> gate = threshold_function("0001")
    >>> print(*gate.weights, gate.fires_at)
    1 1 2
    """

    chow: Bits | None = None
    smallest: bool = False
    status: Literal["finished", "timeout"] = "finished"

    _JSON = (*Separation._JSON, "status", "chow")

    @property
    def fires_at(self) -> int | None:
        """The function is true just where the weighted sum is at least this whole number."""
        return None if self.bias is None else math.ceil(-self.bias)

    @property
    def trade(self) -> Trade | None:
        """The witness in whole numbers."""
        if self.witness is None:
            return None
        multipliers = self.witness._multipliers
        sides: tuple[list[Bits], list[Bits]] = [], []
        for each, count in zip(multipliers, primitive([each.weight for each in multipliers])):
            sides[each.group].extend([tuple(map(int, each.point))] * count)
        return Trade(tuple(sides[0]), tuple(sides[1]))

    def __str__(self) -> str:
        if self.witness is not None:
            sides = self.witness.positive, self.witness.negative
            true, false = (", ".join(map(str, side)) for side in sides)
            lines = [
                f"Not a threshold function: true rows {true} and false rows {false} sum alike.",
                f"  {self.trade}",
            ]
        else:
            lines = [f"A threshold function: {self._printed_formulas()[0]}"]
            lines += ["These weights are the smallest, proved exactly."] * self.smallest
            lines += ["Out of time: there may be smaller weights."] * (self.status == "timeout")
        if self._problem.groups[0].labels not in (("1",), ()):
            lines.append(f"True: {self._side(0)}.")
        if self.chow is not None:
            lines.append(f"Chow parameters: {self.chow[0]}; {', '.join(map(str, self.chow[1:]))}")
        return "\n".join(lines)

    def _printed_formulas(self) -> list[str]:
        if self.witness is not None:
            return []
        form = format_linear(self.weights or (), self.columns)
        return [f"{form} >= {format_number(self.fires_at or 0)}"]

    def to_json(self) -> Json:
        data = super().to_json()
        if (trade := self.trade) is not None:
            return data | {"trade": trade.to_json()}
        return data | {"fires_at": format_number(self.fires_at or 0), "smallest": self.smallest}


@public
def threshold_function(
    function: TruthTableLike,
    inputs: InputsLike = None,
    *,
    smallest: bool = False,
    timeout: float | None = None,
    progress: Progress = False,
) -> ThresholdFunction:
    """Find integer weights for a Boolean function, or a trade that proves there are none.

    Parameters
    ----------
    function : TruthTableLike
        One of these, with at most 20 inputs where all rows are listed:

        - the outputs in order, as ``"01-1"`` or ``[0, 1, None, 1]``. The first input is the high
          bit, and ``-``, ``x`` or None is "don't care";
        - a Python function that takes each bit, or with ``inputs`` one tuple of them;
        - a sympy Boolean, with its symbols in natural sort order or as in ``inputs``;
        - a `Table` or rows of bits with their label last. Rows left out are "don't care".
    inputs : int or sequence of str, optional
        The number of the inputs, or their names, where the function does not tell.
    smallest : bool
        Whether to make the sum of the weights' sizes least. Such weights need not be unique.
    timeout, progress

    Returns
    -------
    ThresholdFunction
        True if there are ``weights``: the function is true just where ``weights . x >= fires_at``.
        Otherwise it has a ``trade``.

    See Also
    --------
    synthesize : The fewest hidden units for a function that one unit cannot compute.

    Examples
    --------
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
        problem, places = two_classes(table, None, None, "auto", {}), _cube_places(bits, sides)
        truth = chow = None
        if places is not None:
            truth = np.zeros(2 ** bits.shape[1], dtype=bool)
            truth[places[0]] = True
            chow = (len(sides[0]), *bits[sides[0]].sum(axis=0).tolist())
        answer = _short_trade(problem, truth, places, budget) or decide(problem, budget)
        if answer.unknowns is None:
            return ThresholdFunction(
                False, None, None, witness_of(problem, answer.multipliers), problem, chow
            )
        true, false = (bits[side] for side in sides)
        (weights, threshold), is_least = _tightened(answer, true, false), False
        with suppress(OutOfTime):
            if smallest and truth is None:
                weights, threshold = smallest_of_rows(true, false, budget)
            elif smallest and truth is not None:
                weights, threshold = smallest_of_function(truth, budget)
            is_least = bool(smallest)
    plane = tuple(map(Fraction, weights)), Fraction(1, 2) - threshold
    status: Any = "timeout" if smallest and not is_least else "finished"
    return ThresholdFunction(True, *plane, None, problem, chow, is_least, status)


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
    problem: Problem, truth: np.ndarray | None, places: Any, budget: Budget
) -> Decision | None:
    rows = None if truth is None else CanonicalFunction(truth).short_trade()
    if rows is None:
        return None
    members = [np.flatnonzero(np.isin(*pair)).tolist() for pair in zip(places, rows)]
    return solve_among(problem, members, budget)


def _tightened(answer: Decision, true: np.ndarray, false: np.ndarray) -> IntegerGate:
    """The weights with no common factor, and the least threshold that goes with them."""
    if not len(true) or not len(false):
        return (0,) * true.shape[1], int(not len(true))
    weights = primitive((answer.unknowns or ())[:-1])
    return weights, int(projected(false, [weights]).max()) + 1
