"""Functions of one number that are polynomials on intervals, with open and closed ends apart."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

from exactnn.base.budget import check_time
from exactnn.base.errors import InputError, require
from exactnn.base.like import NumberLike
from exactnn.base.numerals import (
    Verbatim,
    excerpt,
    format_linear,
    format_name,
    format_number,
    format_numbers,
)
from exactnn.base.result import Json, Result
from exactnn.exact.intervals import Interval
from exactnn.exact.rationals import Vector
from exactnn.exact.reading import read_number

if TYPE_CHECKING:
    from sympy import Symbol

End = Fraction | float
"""A rational, or plus or minus ``math.inf``."""


class Piece(NamedTuple):
    where: Interval
    coefficients: Vector
    """Of the powers 0, 1, ... of the variable."""

    def __call__(self, at: Fraction) -> Fraction:
        return sum((c * at**power for power, c in enumerate(self.coefficients)), Fraction(0))


@dataclass(frozen=True, repr=False)
class PiecewisePolynomial(Result):
    """A function of one number that is a polynomial on each of some intervals. It can be called.

    Attributes
    ----------
    pieces : tuple of (where, coefficients)
        Disjoint intervals from left to right, each with the coefficients of the powers 0, 1, ....
        No two neighbours could be one piece.
    symbol : str
        The name of the variable.

    Examples
    --------
    >>> import exactnn as xn
    >>> unknown = xn.unknown_weight(xn.Network.from_expression("h = relu(x - 1); h"), "x->h")
    >>> (output,) = unknown.output([2])
    >>> output
    0        for w in (-inf, 1/2]
    2*w - 1  for w in (1/2, inf)
    >>> output(3)
    Fraction(5, 1)
    """

    pieces: tuple[Piece, ...]
    symbol: str = "w"

    def __call__(self, at: NumberLike) -> Fraction:
        number = read_number(at, self.symbol)
        for piece in self.pieces:
            if number in piece.where:
                return piece(number)
        raise InputError(f"the function is not defined at {excerpt(number)}")

    def to_sympy(self, symbol: Symbol | None = None) -> Any:
        """A sympy Piecewise in ``symbol``, or a plain polynomial if there is only one piece."""
        sympy = require("sympy")
        variable = sympy.Symbol(self.symbol) if symbol is None else symbol
        cases = []
        for where, coefficients in self.pieces:
            formula = sympy.Add(*(sympy.S(c) * variable**k for k, c in enumerate(coefficients)))
            below = sympy.Lt if where.high_open else sympy.Le
            is_last = where is self.pieces[-1].where
            cases.append((formula, is_last or below(variable, sympy.S(where.high))))
        return cases[0][0] if len(cases) == 1 else sympy.Piecewise(*cases, evaluate=False)

    def __str__(self) -> str:
        formulas = [self._formula(piece.coefficients) for piece in self.pieces]
        width = min(40, max(map(len, formulas)))
        return "\n".join(
            f"{formula:{width}}  for {condition(self.symbol, piece.where)}"
            for formula, piece in zip(formulas, self.pieces)
        )

    def _printed_formulas(self) -> list[str]:
        return [self._formula(piece.coefficients) for piece in self.pieces]

    def _formula(self, coefficients: Vector) -> str:
        powers = range(len(coefficients) - 1, 0, -1)
        names = [Verbatim(format_name(self.symbol) + f"**{k}" * (k > 1)) for k in powers]
        return format_linear(coefficients[:0:-1], names, coefficients[0])

    def to_json(self) -> Json:
        pieces = [
            where.to_json() | {"coefficients": format_numbers(coefficients)}
            for where, coefficients in self.pieces
        ]
        return {"symbol": self.symbol, "pieces": pieces}


def condition(symbol: str, where: Interval) -> str:
    """In words, that a variable lies in an interval."""
    if where.low is not None and where.low == where.high:
        return f"{format_name(symbol)} = {format_number(where.low)}"
    return f"{format_name(symbol)} in {where}"


def cell(low: End, high: End) -> Interval:
    """One point if the ends are equal, else the open interval between them."""
    ends = [end if isinstance(end, Fraction) else None for end in (low, high)]
    return Interval(ends[0], ends[1], low != high, low != high)


def joined(left: Interval, right: Interval) -> Interval:
    return Interval(left.low, right.high, left.low_open, right.high_open)


def summed(
    terms: Iterable[tuple[End, End, Sequence[Fraction | int]]],
    size: int,
    span: tuple[End, End] = (-math.inf, math.inf),
) -> list[Piece]:
    """The sum over a closed span of polynomials of ``size`` coefficients, each on its own cell.

    The result is in cells too: points and open intervals in turn.
    """
    # The key (x, False) is the gap just before the point x, and (x, True) the one just after.
    changes: dict[tuple[End, bool], list[Fraction]] = defaultdict(lambda: [Fraction(0)] * size)
    for low, high, coefficients in terms:
        check_time()
        first, last = changes[low, low != high], changes[high, low == high]
        for power, coefficient in enumerate(coefficients):
            if coefficient:
                first[power] += coefficient
                last[power] -= coefficient
    marks = sorted({*span, *(mark for mark, _ in changes)}, key=_sort_key)
    gaps = [(mark, after) for mark in marks for after in (False, True)]
    total, pieces = (Fraction(0),) * size, []
    for (low, after), (high, _) in pairwise(gaps):
        check_time()
        total = tuple(a + b if b else a for a, b in zip(total, changes[low, after]))
        if after or isinstance(low, Fraction):
            pieces.append(Piece(cell(low, high), total))
    return pieces


def _sort_key(end: End) -> tuple[End, End]:
    """The end times 2**64, rounded down, compares far faster than a Fraction, and seldom ties."""
    check_time()
    return ((end.numerator << 64) // end.denominator if isinstance(end, Fraction) else end), end


def merged(cells: Sequence[Piece]) -> tuple[Piece, ...]:
    """The fewest pieces that give the same function. A point joins the left piece if it can."""
    pieces: list[Piece] = []
    for index, piece in enumerate(cells):
        check_time()
        point = piece.where.low
        if point is not None and point == piece.where.high:
            value = piece(point)
            fitting = [*pieces[-1:], *cells[index + 1 : index + 2]]
            constant = (value, *(Fraction(0) for _ in piece.coefficients[1:]))
            own = next((other.coefficients for other in fitting if other(point) == value), constant)
            piece = Piece(piece.where, own)
        if pieces and pieces[-1].coefficients == piece.coefficients:
            piece = Piece(joined(pieces.pop().where, piece.where), piece.coefficients)
        pieces.append(piece)
    return tuple(pieces)
