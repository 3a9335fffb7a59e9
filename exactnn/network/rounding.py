"""Rounding a network's weights to numbers that people can read."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import Any

from exactnn.base.arguments import read_count
from exactnn.base.errors import InputError, LimitError
from exactnn.base.like import NumberLike
from exactnn.base.numerals import excerpt, format_number, format_rounded
from exactnn.base.public import public
from exactnn.exact.rationals import Rationals
from exactnn.exact.reading import read_number
from exactnn.exact.sparse import Matrix, SparseRationals
from exactnn.network.network import Network, as_network

MAX_ROUNDED_BYTES = 2**28
"""The most that one rounded matrix may take. Its entries are kept over a common denominator."""


@public
def round_weights(
    network: Network, max_denominator: int | None = None, *, multiples_of: NumberLike | None = None
) -> Network:
    """Move each weight and bias to the nearest fraction with a small denominator.

    Parameters
    ----------
    network
    max_denominator : int, optional
        The largest denominator. By default 10.
    multiples_of : NumberLike, optional
        Moves to the nearest multiple of this instead, and to the even one on a tie.

    Returns
    -------
    Network
        Another function, so check it afresh. A note on it gives the largest move.

    Examples
    --------
    >>> net = Network.from_expression("relu(0.3341*x - 0.497)")
    >>> round_weights(net).to_sympy()
    Max(0, x/3 - 1/2)
    """
    nearest, target = _rule(max_denominator, multiples_of)
    moves = [Fraction(0)]

    def rounded(array: Rationals) -> Rationals:
        distinct, places = array.distinct()
        old = distinct.fractions()
        new = [nearest(number) for number in old]
        _check_size(new, places.size)
        moves.append(max(abs(old - new), default=Fraction(0)))
        return Rationals.of(new)[places]

    def rounded_matrix(matrix: Matrix) -> Matrix:
        if isinstance(matrix, Rationals):
            return rounded(matrix)
        entries = rounded(matrix.entries)
        return SparseRationals.from_entries(matrix.shape, matrix.rows, matrix.columns, entries)

    layers = tuple(
        replace(layer, weights=rounded_matrix(layer.weights), bias=rounded(layer.bias))
        for layer in as_network(network).layers
    )
    note = f"weights rounded to {target}; the largest move was {_brief(max(moves))}"
    return replace(network, layers=layers, notes=(*network.notes, note)) if any(moves) else network


def _brief(move: Fraction) -> str:
    """A note must fit under a picture's title, and a move from a float is a long fraction."""
    text = format_number(move)
    return text if len(text) <= 12 else f"about {format_rounded(move, 3)}"


def _rule(max_denominator: Any, multiples_of: Any) -> tuple[Callable[[Fraction], Fraction], str]:
    if multiples_of is None:
        most = read_count(10 if max_denominator is None else max_denominator, "max_denominator", 1)
        return lambda x: x.limit_denominator(most), f"denominators up to {format_number(most)}"
    if max_denominator is not None:
        raise InputError("give max_denominator or multiples_of, not both")
    step = read_number(multiples_of, "multiples_of")
    if step <= 0:
        raise InputError(f"multiples_of must be positive, not {excerpt(step)}")
    return lambda x: round(x / step) * step, f"multiples of {format_number(step)}"


def _check_size(numbers: list[Fraction], entries: int) -> None:
    common = 1
    for denominator in {number.denominator for number in numbers}:
        common = math.lcm(common, denominator)
        if common.bit_length() * entries > 8 * MAX_ROUNDED_BYTES:
            raise LimitError(
                f"so many different denominators take a layer past the limit of "
                f"{MAX_ROUNDED_BYTES // 2**20} MiB: use a smaller one, or multiples_of"
            )
