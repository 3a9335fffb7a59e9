"""Puzzles of threshold units: Quanta Magazine's binary decoder, and Simon Levy's XOR."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from itertools import product
from typing import Literal

from exactnn.base.arguments import check_choice
from exactnn.base.public import public
from exactnn.network.network import Network
from exactnn.tables.table import Table

_Group = tuple[tuple[int, int], ...]

_HALF = Fraction(1, 2)
_BITS = ("fours", "twos", "ones")
_UNITS = tuple(f"unit{k}" for k in range(1, 8))
_SPELLINGS = tuple(product((0, 1), repeat=3))[1:]

# From the number of ones in k: unit k's weight for a one bit, for a zero bit, and its threshold.
_ANSWERS: dict[str, Callable[[int], tuple[Fraction | int, ...]]] = {
    "unit weights": lambda ones: (1, -1, ones),
    "half weights": lambda ones: (_HALF, -_HALF, ones),
    "half weights, mended": lambda ones: (_HALF, -_HALF, _HALF * ones),
    "tenths": lambda ones: (Fraction(3, 10), -1, Fraction(3, 10) * ones),
    "one threshold": lambda ones: (Fraction(1, ones), -1, Fraction(2, 3)),
}

DECODER_ANSWERS = tuple(_ANSWERS)
"""The names of the published answers to the decoder."""


def decoder_table() -> Table:
    """What the binary decoder must do: on the bits of k, unit k alone fires.

    Returns
    -------
    Table
        The inputs that spell 1 to 7, high bit first, with a label column for each unit.

    Examples
    --------
    >>> len(decoder_table()), decoder_table().columns
    (7, ('fours', 'twos', 'ones'))
    """
    outputs = [[int(unit == k) for unit in range(7)] for k in range(7)]
    rows = [[*bits, *wanted] for bits, wanted in zip(_SPELLINGS, outputs)]
    return Table.of(rows, columns=[*_BITS, *_UNITS], label=list(_UNITS))


@public
def decoder(answer: str = "one threshold", fires: Literal[">", ">="] = ">") -> Network:
    """A published answer to the binary decoder.

    Parameters
    ----------
    answer : str
        One of ``DECODER_ANSWERS``. The matrix of "one threshold" is a reconstruction.
    fires : {">", ">="}
        How a unit compares its weighted sum with its threshold. The puzzle has ``>``.

    Returns
    -------
    Network
        Seven threshold units on three bits.

    Examples
    --------
    >>> [int(value) for value in decoder()([0, 1, 1])]
    [0, 0, 1, 0, 0, 0, 0]
    """
    check_choice(answer, "answer", DECODER_ANSWERS)
    units = [_ANSWERS[answer](sum(bits)) for bits in _SPELLINGS]
    weights = [[unit[1 - bit] for bit in bits] for unit, bits in zip(units, _SPELLINGS)]
    net = _decoder(weights, [unit[2] for unit in units], fires)
    rebuilt = ("This answer's matrix is a reconstruction.",)
    return replace(net, notes=rebuilt) if answer == "one threshold" else net


@public
def decoder_start(fires: Literal[">", ">="] = ">") -> Network:
    """The decoder from which the puzzle has learning begin.

    Parameters
    ----------
    fires : {">", ">="}
        How a unit compares its weighted sum with its threshold. The puzzle has ``>``.

    Returns
    -------
    Network
        Seven threshold units, with every weight 1/2 and every threshold 1.

    Examples
    --------
    >>> [int(value) for value in decoder_start()([1, 1, 1])]
    [1, 1, 1, 1, 1, 1, 1]
    """
    return _decoder([[_HALF] * 3] * 7, [1] * 7, fires)


def _decoder(weights: list, thresholds: list, fires: str) -> Network:
    return Network.from_layers(
        [(weights, thresholds, f"step{fires}")],
        thresholds=True,
        input_names=_BITS,
        unit_names=[_UNITS],
    )


def surrounded() -> tuple[_Group, _Group]:
    """Two groups of points in the plane, made here so that it takes four lines to fence one in.

    Returns
    -------
    tuple
        The inner points, and the outer ones.

    Examples
    --------
    >>> [len(group) for group in surrounded()]
    [5, 8]
    """
    inner = ((0, 0), *product((-1, 1), (-1, 1)))
    return inner, tuple(point for point in product((-2, 0, 2), (-2, 0, 2)) if any(point))


def xor_table() -> Table:
    """The truth table of exclusive or.

    Returns
    -------
    Table
        Four rows, with the label ``xor``.

    Examples
    --------
    >>> len(xor_table()), xor_table().columns
    (4, ('x', 'y'))
    """
    rows = [(x, y, x ^ y) for x, y in product((0, 1), repeat=2)]
    return Table.of(rows, columns=["x", "y", "xor"])


def xor() -> Network:
    """XOR from five weights and one hidden unit, after Extropy 6 (1990).

    Returns
    -------
    Network
        Two threshold units. The thresholds were only in a picture, so these are a reconstruction.

    Examples
    --------
    >>> [int(xor()(point)[0]) for point in [(0, 0), (0, 1), (1, 0), (1, 1)]]
    [0, 1, 1, 0]
    """
    net = Network.from_layers(
        [([[_HALF, _HALF]], ["3/4"], "step>"), ([[_HALF, _HALF, -1]], ["1/4"], "step>")],
        thresholds=True,
        skips=True,
        input_names=["x", "y"],
        unit_names=[["both"], ["xor"]],
    )
    return replace(net, notes=("The thresholds are a reconstruction.",))
