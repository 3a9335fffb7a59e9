"""Numbers, formulas and counts as text, with no rounding and no limit at 4,300 digits."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

from exactnn.base.decimals import decimal_if_wanted
from exactnn.base.errors import InputError, LimitError

MAX_DIGITS = 100_000
"""The most digits that a written number may have, and its largest exponent."""
MAX_EXPANDED_DIGITS = 5_000_000
"""The most that the exponents of one file may add up to, counting those from 1,000."""
SHORT_DIGITS = 12
SHORT_TERM = 10_000
"""A short number is a decimal of so many digits, or a fraction with neither term above this."""

_DECIMAL = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_NUMBER = re.compile(rf"([-+]?)\s*({_DECIMAL})(?:\s*/\s*([-+]?{_DECIMAL}))?")
_SHORT_FRACTION = re.compile(r"(-?[0-9]{1,600})(?:/([1-9][0-9]{0,600}))?")
"""The fast path, for the integers and fractions that saved files hold by the million."""
_LONG_EXPONENT = r"[eE][-+]?0*([1-9][0-9]{3,4})(?![\w-])"
_WORDS_OF_FORMULAS = frozenset({"inf", "nan", "and", "or", "not"})
_PLAIN_LABEL = re.compile(r"""[^\s'"()\[\]]+""")


def parse_number(text: str) -> Fraction:
    """Read an integer, a decimal or a quotient of two, exactly as written.

    >>> parse_number("0.1"), parse_number(" -2/3 "), parse_number("1e-3")
    (Fraction(1, 10), Fraction(-2, 3), Fraction(1, 1000))
    """
    if match := _SHORT_FRACTION.fullmatch(text):
        return Fraction(int(match[1]), int(match[2] or 1))
    match = _NUMBER.fullmatch(text.strip().replace("\N{MINUS SIGN}", "-"))
    if match is None:
        raise InputError(f"{excerpt(text)} is not a number")
    sign, top, bottom = match.groups()
    value = _decimal(sign + top)
    if bottom is None:
        return value
    divisor = _decimal(bottom)
    if not divisor:
        raise InputError(f"{excerpt(text)} divides by zero")
    return value / divisor


def _decimal(text: str) -> Fraction:
    digits, _, exponent = text.lower().partition("e")
    exponent = exponent.lstrip("+-0")
    if len(digits) > MAX_DIGITS or len(exponent) > 9 or int(exponent or 0) > MAX_DIGITS:
        raise LimitError(f"{excerpt(text)} is past the limit of {MAX_DIGITS:,} digits")
    return Fraction(Decimal(text))


def check_exponents(text: str) -> None:
    """Refuse a short text that expands to very many digits, before any is computed."""
    if re.search(_LONG_EXPONENT, text):  # Far quicker than the search for whole numbers.
        exponents = re.findall(r"(?<![\w.])(?<!\w-)[0-9.]+" + _LONG_EXPONENT, text)
        if sum(map(int, exponents)) > MAX_EXPANDED_DIGITS:
            raise LimitError(
                f"written in full, its numbers are past the limit of {MAX_EXPANDED_DIGITS:,} digits"
            )


def short_number(value: float) -> Fraction | None:
    """The short number that rounds to this float, if there is one.

    >>> short_number(0.3), short_number(1 / 3), short_number(0.1 + 0.2)
    (Fraction(3, 10), Fraction(1, 3), None)
    """
    if float(f"{value:.{SHORT_DIGITS}g}") == value:
        return Fraction(repr(value))
    if 1 / SHORT_TERM <= abs(value) <= SHORT_TERM:
        fraction = Fraction(value).limit_denominator(SHORT_TERM)
        if abs(fraction.numerator) <= SHORT_TERM and float(fraction) == value:
            return fraction
    return None


def format_number(value: Fraction | int, is_shown: bool = False) -> str:
    """Write a number as ``parse_number`` reads it: ``3`` or ``-3/2``.

    It heeds ``print_decimals`` if it ``is_shown``, or is written while a result is printed.
    """
    try:
        return decimal_if_wanted(value, is_shown) or str(
            value + 0 if isinstance(value, bool) else value
        )
    except ValueError:  # Python refuses to write long integers; Decimal does not.
        top = str(Decimal(value.numerator))
        return top if value.denominator == 1 else f"{top}/{Decimal(value.denominator)}"


def format_numbers(values: Iterable[Fraction | int]) -> list[str]:
    """A vector as it stands in JSON."""
    return [format_number(value) for value in values]


def format_point(values: Iterable[Fraction | int]) -> str:
    """A vector as people write it: ``(1, 1/2)``."""
    return f"({', '.join(format_number(value, True) for value in values)})"


def format_readable(value: Fraction | int) -> str:
    """The exact number, followed by its decimal value where it is too long to take in.

    >>> format_readable(Fraction(384349493, 9459072))
    '384349493/9459072 (about 40.63289644)'
    """
    text = format_number(value, True)
    if len(text) <= 12:
        return text
    return f"{text} (about {format_rounded(value, 10)})"


def format_brief(value: Fraction | int) -> str:
    """As ``format_readable``, but of a number that would fill lines only its decimal value."""
    text = format_readable(value)
    return text if len(text) <= 80 else f"about {format_rounded(value, 10)}"


def format_rounded(value: Fraction | int, digits: int) -> str:
    """A decimal of so many significant digits, even past the range of floats."""
    return f"{Decimal(value.numerator) / Decimal(value.denominator):.{digits}g}"


def format_bound(bound: Fraction | float, readable: bool = False) -> str:
    """An exact number, or an infinite float as ``inf`` or ``-inf``."""
    if isinstance(bound, float):
        return str(bound)
    return format_readable(bound) if readable else format_number(bound)


class Verbatim(str):
    """A piece of a formula, such as ``x*y`` or a name in its quotes. It is not quoted again."""

    __slots__ = ()


def format_name(name: str) -> Verbatim:
    """A name as a formula has it: in quotes, unless it is a plain identifier.

    >>> print(format_name("width"), format_name("max-min"), format_name("2"))
    width 'max-min' '2'
    """
    if isinstance(name, Verbatim):
        return name
    is_plain = name.isidentifier() and name.isprintable() and name not in _WORDS_OF_FORMULAS
    return Verbatim(name if is_plain else repr(str(name)))


def format_names(names: Iterable[str]) -> list[Verbatim]:
    """The names of a formula's variables. If two would look alike, each gets its place from 1.

    >>> print(*format_names(["u", "u", "a b"]))
    u[1] u[2] 'a b'[3]
    """
    given = list(names)
    looks = [unicodedata.normalize("NFC", name) for name in given if type(name) is not Verbatim]
    if len(set(looks)) == len(looks):
        return list(map(format_name, given))
    return [Verbatim(f"{format_name(name)}[{place}]") for place, name in enumerate(given, 1)]


def format_label(label: str) -> str:
    """The label of a class as a sentence has it: in quotes, unless it is one word or number.

    >>> print(format_label("Iris-setosa"), format_label("-1"), format_label("cat or dog"))
    Iris-setosa -1 'cat or dog'
    """
    return label if _PLAIN_LABEL.fullmatch(label) and label.isprintable() else repr(str(label))


def format_linear(
    weights: Iterable[Fraction | int], names: Iterable[str], bias: Fraction | int = 0
) -> str:
    """An affine form as people write it, with its names as ``format_names`` gives them.

    >>> format_linear([2, 0, -1], "xyz", Fraction(1, 2))
    '2*x - z + 1/2'
    >>> print(format_linear([2, 1], ["max-min", Verbatim("x*y")]))
    2*'max-min' + x*y
    """
    text = ""
    for weight, name in [*zip(weights, format_names(names)), (bias, "")]:
        if weight:
            size = format_number(-weight if weight < 0 else weight, True)
            term = size if not name else name if size == "1" else f"{size}*{name}"
            text += (" - " if weight < 0 else " + ") + term
    return "0" if not text else text[3:] if text[1] == "+" else "-" + text[3:]


def format_inequality(
    weights: Sequence[Fraction], names: Iterable[str], bias: Fraction, relation: str
) -> str:
    """Write ``weights . x + bias`` ``>``, ``>=`` or ``=`` 0, with a positive first term.

    >>> format_inequality([-1, 2], "xy", 3, ">=")
    'x - 2*y <= 3'
    """
    if next(filter(None, weights), 1) < 0:
        weights, bias, relation = [-weight for weight in weights], -bias, relation.replace(">", "<")
    return f"{format_linear(weights, names)} {relation} {format_number(-bias, True)}"


def long_repr(value: Any) -> str:
    """``repr`` of numbers and of records, tuples and lists of them, however long they are.

    A named tuple or a dataclass that holds exact numbers takes this as its ``__repr__``.

    >>> long_repr([(Fraction(1, 2),), 3]), len(long_repr(Fraction(10**5000)))
    ('[(Fraction(1, 2),), 3]', 5014)
    """
    if type(value) is int:
        return format_number(value)
    if isinstance(value, Fraction):
        return f"Fraction({long_repr(value.numerator)}, {long_repr(value.denominator)})"
    if names := getattr(value, "__match_args__", None):
        fields = (f"{name}={long_repr(getattr(value, name))}" for name in names)
        return f"{type(value).__name__}({', '.join(fields)})"
    if type(value) not in (list, tuple):
        return repr(value)
    items = ", ".join(map(long_repr, value))
    return f"[{items}]" if type(value) is list else f"({items}{',' * (len(value) == 1)})"


def excerpt(value: object) -> str:
    """Quote a user's value in a message, shortened if it is long."""
    try:
        text = format_number(value) if type(value) in (int, Fraction) else repr(value)  # type: ignore[arg-type]
    except (ValueError, RecursionError):  # It holds a long number, or is nested too deeply.
        text = f"a large {type(value).__name__}"
    return text if len(text) <= 50 else f"{text[:36]}...{text[-10:]}"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """A count with its noun.

    >>> counted(1, "unit"), counted(1200, "unit"), counted(0, "pass", "passes")
    ('1 unit', '1,200 units', '0 passes')
    """
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def aligned(lines: Sequence[Sequence[str]], left: bool = False, gap: int = 2) -> str:
    """Rows of texts in columns, flush right or else flush left."""
    widths = [max(map(len, column)) for column in zip(*lines)]
    pad = str.ljust if left else str.rjust
    return "\n".join((" " * gap).join(map(pad, line, widths)).rstrip() for line in lines)
