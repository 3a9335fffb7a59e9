"""The numbers in a table file, under either decimal mark."""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from fractions import Fraction

import numpy as np

from exactnn.base.errors import InputError, LimitError
from exactnn.base.numerals import excerpt, parse_number
from exactnn.exact.intervals import Interval, parse_interval
from exactnn.exact.rationals import Rationals, narrowed
from exactnn.tables.labels import DONT_CARE_MARKS, TRUTH_WORDS

MAX_TABLE_BITS = 2**33
"""The most bits that a table's numbers may take over their common denominator."""

_SPACES = (
    " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}'\N{RIGHT SINGLE QUOTATION MARK}"
)
_GROUPED = {
    mark: re.compile(
        rf"[-+\N{{MINUS SIGN}}]?[1-9][0-9]{{0,2}}([{other}{_SPACES}])[0-9]{{3}}(?:\1[0-9]{{3}})*"
        rf"(?:[{mark}][0-9]+)?"
    )
    for mark, other in (".,", ",.")
}
_MISSING = frozenset({"nan", "na", "n/a", "null", "#n/a", "#div/0!", "#value!", "#ref!", "#num!"})
_TWO_POINTS = re.compile(r"\.[0-9]{3}\.[0-9]")
_BOOLEANS = {"true": Fraction(1), "false": Fraction(0)}
_PLAIN = re.compile(r"-?[0-9]+(?:\.[0-9]*)?(?:[eE][-+]?[0-9]+)?")
_NOT_PLAIN = re.compile(r"[^-+0-9.eE]")
_FLOAT_DIGITS = 15
"""Two decimals of so few digits never round to the same float64."""


def _reading(text: str, mark: str) -> Fraction | None:
    """The number that a text is under one decimal mark, with its thousands grouped or not."""
    if grouped := _GROUPED[mark].fullmatch(text):
        text = text.replace(grouped[1], "")
    if ("," if mark == "." else ".") in text or text.endswith(","):
        return None
    try:
        return parse_number(text.replace(",", "."))
    except InputError:
        return None


def looks_numeric(text: str) -> bool:
    """Whether a cell could be an input, under either decimal mark."""
    if text[:1].isalpha():
        return text.lower() in _BOOLEANS
    if _PLAIN.fullmatch(text):
        return True
    try:
        read_cell(text, ".")
    except InputError:
        return False
    except LimitError:
        pass
    return True


def is_missing(text: str) -> bool:
    return text.lower() in _MISSING


def may_stand_among_numbers(text: str) -> bool:
    """Whether a label cell is a number, a word such as yes, or a mark for "don't care"."""
    return looks_numeric(text) or text.lower() in TRUTH_WORDS or text in DONT_CARE_MARKS


def decimal_mark(cells: Sequence[str], delimiter: str) -> str | None:
    """The mark that decides cells like 1,234, as the other cells show it. None if they do not."""
    joined = " ".join(cells)
    if "," not in joined and delimiter != ";" and not _TWO_POINTS.search(joined):
        return "."
    marked = [cell for cell in set(cells) if cell and cell[0] not in "[("]
    shown = {
        mark
        for mark, other in (".,", ",.")
        if any(
            _shows(cell, mark, other) for cell in marked if mark in cell or cell.count(other) > 1
        )
    }
    if shown:
        return shown.pop() if len(shown) == 1 else None
    if any("," in cell for cell in marked):
        return "," if delimiter == ";" else None
    # Locales that part cells with semicolons also write 1250 as 1.250.
    is_open = delimiter == ";" and any("." in cell for cell in marked)
    return None if is_open else "."


def _shows(cell: str, mark: str, other: str) -> bool:
    """Whether the cell is a number under this decimal mark, and none under the other."""
    with suppress(LimitError):
        return _reading(cell, mark) is not None and _reading(cell, other) is None
    return False


def read_marked(text: str, mark: str | None) -> Fraction | None:
    """A number with either decimal mark, or None. ``mark`` decides where both would do."""
    text = text.strip()
    point = _reading(text, ".")
    if "," not in text and (mark == "." or "." not in text):
        return point if point is not None else _reading(text, ",") if text.count(".") > 1 else None
    comma = _reading(text, ",")
    if point is None or comma is None:
        return comma if point is None else point
    if mark is None:
        raise InputError(
            f"{excerpt(text)} is one number with a decimal point and another with a decimal comma: "
            "say which with --decimal (decimal= in Python)"
        )
    return point if mark == "." else comma


def read_cell(text: str, mark: str | None) -> Fraction | Interval:
    """An input cell: a number, true or false, or an interval."""

    def number(part: str) -> Fraction:
        value = read_marked(part, mark)
        return parse_number(part) if value is None else value

    if not text:
        raise InputError("the cell is empty")
    if (value := read_marked(text, mark)) is not None:
        return value
    if text.lower() in _BOOLEANS:
        return _BOOLEANS[text.lower()]
    return parse_interval(text, number) or parse_number(text)


def read_inputs(
    cells: Sequence[str], mark: str | None, at: Callable[[int], AbstractContextManager[None]]
) -> tuple[Rationals, Rationals, np.ndarray | None]:
    """The low and the high end of each cell, and which are open. ``at`` locates a cell's error."""
    plain = _read_plain(cells, mark) if cells else Rationals.of([])
    if plain is not None:
        return plain, plain, None
    codes: dict[str, int] = {}
    positions = np.array([codes.setdefault(cell, len(codes)) for cell in cells])
    spans = []
    for text in codes:
        try:
            value = read_cell(text, mark)
        except (InputError, LimitError):
            with at(cells.index(text)):
                raise
        spans.append(value if isinstance(value, Interval) else (value, value, False, False))
    lows, highs, *opens = zip(*spans)
    _check_size({end.denominator for end in lows + highs}, len(cells))
    low = Rationals.of(lows)[positions]
    if lows == highs:
        return low, low, None
    open_ends = np.array(opens)[:, positions]
    return low, Rationals.of(highs)[positions], open_ends if open_ends.any() else None


def _check_size(denominators: set[int], count: int) -> None:
    common = 1
    for denominator in denominators:
        common = math.lcm(common, denominator)
        if common.bit_length() * count > MAX_TABLE_BITS:
            raise LimitError(
                f"over their common denominator the numbers are past the limit of "
                f"{MAX_TABLE_BITS // 2**23:,} MiB"
            )


def _read_plain(cells: Sequence[str], mark: str | None) -> Rationals | None:
    """Cells that are all plain decimals, without a Fraction for each. None if some are not."""
    joined = "".join(cells)
    if mark == "," and "." not in joined:
        joined = joined.replace(",", ".")
        if "." in joined:
            cells = [cell.replace(",", ".") for cell in cells]
    elif mark != ".":
        return None
    longest = max(map(len, cells))
    if longest > 99 or _NOT_PLAIN.search(joined):
        return None
    try:
        rounded = np.fromiter(map(float, cells), np.float64, len(cells))
    except ValueError:
        return None
    if longest <= _FLOAT_DIGITS and "e" not in joined and "E" not in joined:
        short = _short_decimals(rounded)
        if short is not None:
            return short
    return _long_decimals(cells)


def _short_decimals(rounded: np.ndarray) -> Rationals | None:
    """The decimals of at most 15 digits that round to these floats, if one scale holds them all."""
    size = float(np.abs(rounded).max())
    for scale in (10**places for places in range(_FLOAT_DIGITS)):
        if size * scale >= 10**_FLOAT_DIGITS:
            break
        if all(np.array_equal(np.rint(x * scale) / scale, x) for x in (rounded[:99], rounded)):
            return Rationals(np.rint(rounded * scale).astype(np.int64), scale)
    return None


def _long_decimals(cells: Sequence[str]) -> Rationals | None:
    digits, places = [], []
    for cell in cells:
        mantissa, _, exponent = cell.lower().partition("e")
        whole, _, part = mantissa.partition(".")
        digits.append(int(whole + part))
        places.append(len(part) - int(exponent) if exponent else len(part))
    most = max(max(places), 0)
    if most - min(places) > 999:  # Leave it to parse_number, which checks the exponent's limit.
        return None
    _check_size({10 ** (most - min(*places, 0))}, len(cells))
    powers = np.array([10**shift for shift in range(most - min(places) + 1)], dtype=object)
    scaled = np.array(digits, dtype=object) * powers[most - np.array(places)]
    return Rationals(narrowed(scaled), 10**most)
