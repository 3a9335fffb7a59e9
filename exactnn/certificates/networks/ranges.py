"""Ranges with open, closed or infinite ends, and suprema over them.

An end is a cut of the number line: (t, False) lies just before t, and (t, True) just after it. A
range is what lies between two cuts, so tuples compare as ends should, and it is empty unless
low < high. A supremum is the cut just above all values: (t, True) if t is attained.
"""

import math

from exactnn.certificates.fields import Number

Cut = tuple[Number, bool]

BOTTOM: Cut = (-math.inf, True)  # type: ignore[assignment]
TOP: Cut = (math.inf, False)  # type: ignore[assignment]
ZERO: Cut = (0, True)
"""A gate is off below this cut. Terms whose suprema add up to less cannot add up to 0."""


def supremum(kind: str, c: int, m: int, low: Cut, high: Cut, one: int) -> Cut:
    """That of c * value(s) - m * s on a range that is not empty. A step's value is 0 or ``one``."""
    if kind == "linear":
        return _of_line(c - m, 0, low, high)
    off = _of_line(-m, 0, low, min(high, ZERO)) if low < ZERO else BOTTOM
    if high <= ZERO:
        return off
    slope, offset = (c - m, 0) if kind == "relu" else (-m, c * one)
    return max(off, _of_line(slope, offset, max(low, ZERO), high))


def _of_line(slope: int, offset: int, low: Cut, high: Cut) -> Cut:
    if slope > 0:
        return TOP if high == TOP else (slope * high[0] + offset, high[1])
    if slope < 0:
        return TOP if low == BOTTOM else (slope * low[0] + offset, not low[1])
    return offset, True


def shrunk(low: Cut, high: Cut, quantum: Number) -> tuple[Cut, Cut]:
    """The range from the first to the last multiple of a quantum in this one."""
    if not quantum:
        return max(low, (0, False)), min(high, ZERO)
    if low != BOTTOM:
        count, rest = divmod(low[0], quantum)
        low = (count + bool(rest or low[1])) * quantum, False
    if high != TOP:
        count, rest = divmod(high[0], quantum)
        high = (count - (not rest and not high[1])) * quantum, True
    return low, high
