"""The result file of the verification competition (VNN-COMP)."""

from collections.abc import Sequence
from decimal import Context, Decimal
from fractions import Fraction

from exactnn.base.arguments import check_choice
from exactnn.base.files import PathLike, replacing

_WORDS = ("sat", "unsat", "timeout", "unknown", "error")
_ROUNDED_DIGITS = 20


def result_text(result: str, x: Sequence[Fraction] = (), y: Sequence[Fraction] = ()) -> str:
    """The verdict on the first line, and after "sat" the counterexample's inputs and outputs.

    The format has decimals only. One that ends, as every float does, is written in full; any other
    number is rounded to 20 digits.

    >>> print(result_text("sat", [Fraction(1, 8)], [Fraction(-1, 3)]), end="")
    sat
    ((X_0 0.125)
     (Y_0 -0.33333333333333333333))
    """
    check_choice(result, "the result", _WORDS)
    if result != "sat":
        return result + "\n"
    pairs = [
        f"({letter}_{index} {as_decimal(value):f})"
        for letter, values in (("X", x), ("Y", y))
        for index, value in enumerate(values)
    ]
    return "sat\n(" + "\n ".join(pairs) + ")\n"


def write_result(
    path: PathLike, result: str, x: Sequence[Fraction] = (), y: Sequence[Fraction] = ()
) -> None:
    text = result_text(result, x, y)
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def as_decimal(value: Fraction) -> Decimal:
    """The number itself if its decimals end, else its first 20 digits."""
    places = value.denominator.bit_length()
    ends = pow(10, places, value.denominator) == 0
    digits = value.numerator.bit_length() + places if ends else _ROUNDED_DIGITS
    return Context(prec=digits).divide(Decimal(value.numerator), Decimal(value.denominator))
