"""What the operators of infix text mean: arithmetic on affine forms, comparisons, and logic."""

import math
from collections.abc import Iterable
from fractions import Fraction
from typing import Any, NamedTuple, TypeVar

from exactnn.base.errors import InputError, LimitError
from exactnn.base.numerals import MAX_DIGITS, excerpt
from exactnn.network.builder import Form

MAX_FORMULA_DEPTH = 100
"""How deeply and, or and not may alternate."""

IRRATIONAL = (
    "weights are rational, so roots and pi are refused. A float or a fraction in the place of one "
    "is another number, and can change the answer"
)

_MAX_BITS = math.ceil(MAX_DIGITS * math.log2(10))
_TOO_LONG = f"this number is past the limit of {MAX_DIGITS:,} digits"

_Leaf = TypeVar("_Leaf")


class Positivity(NamedTuple):
    """The condition ``form > 0``, or ``form >= 0`` if it is not strict."""

    form: Form
    strict: bool

    def __invert__(self) -> "Positivity":
        return Positivity(-self.form, not self.strict)


class Bit(Positivity):
    """The condition ``bit - 1/2 > 0``, on a form that is always 0 or 1."""


class Junction(NamedTuple):
    """Conditions joined by a word: and, or, or not. A "not" has one part."""

    word: str
    parts: tuple[Any, ...]
    depth: int


Condition = Positivity | Junction


def comparison(relation: str, left: Form, right: Form) -> list[Positivity]:
    """The conditions that together say ``left`` <, <=, =, >= or > ``right``."""
    found = []
    if relation[0] != "<":
        found.append(Positivity(left - right, relation == ">"))
    if relation[0] != ">":
        found.append(Positivity(right - left, relation == "<"))
    return found


def joined(word: str, parts: Iterable[_Leaf | Junction]) -> _Leaf | Junction:
    """The condition ``word(*parts)``. An "and" of nothing is true, an "or" of nothing false."""
    flat: list[_Leaf | Junction] = []
    depth = 1
    for part in parts:
        if not isinstance(part, Junction):
            flat.append(part)
        elif part.word == word != "not":
            flat += part.parts
            depth = max(depth, part.depth)
        else:
            flat.append(part)
            depth = max(depth, part.depth + 1)
    if depth > MAX_FORMULA_DEPTH:
        raise LimitError(f"the condition is nested past the limit of {MAX_FORMULA_DEPTH} levels")
    return flat[0] if len(flat) == 1 and word != "not" else Junction(word, tuple(flat), depth)


def plus(left: Form, right: Form, sign: int) -> Form:
    """The sum or the difference. The left operand is used up."""
    left.absorb(right, sign)
    check_digits(left.constant, *(left.terms.get(node, 0) for node in right.terms))
    return left


def times(left: Form, right: Form) -> Form:
    if left.terms and right.terms:
        raise InputError(
            "both factors depend on the inputs, and a product of two inputs is not linear"
        )
    product = left * right.constant if left.terms else right * left.constant
    check_digits(product.constant, *product.terms.values())
    return product


def over(left: Form, right: Form) -> Form:
    if right.terms:
        raise InputError("the divisor depends on the inputs, so the quotient is not linear")
    if not right.constant:
        raise InputError("this divides by zero")
    return times(left, Form({}, 1 / right.constant))


def power(left: Form, right: Form) -> Form:
    if left.terms or right.terms:
        raise InputError("a power takes only constants: a power of an input is not linear")
    base, exponent = left.constant, right.constant
    if exponent.denominator != 1:
        raise InputError(f"the exponent {excerpt(exponent)} is no whole number: {IRRATIONAL}")
    if not base and exponent < 0:
        raise InputError("this divides by zero")
    if abs(exponent) * (_bits(base) - 1) > _MAX_BITS:
        raise LimitError(_TOO_LONG)
    result = base**exponent.numerator
    check_digits(result)
    return Form({}, result)


def _bits(number: Fraction | int) -> int:
    return max(number.numerator.bit_length(), number.denominator.bit_length())


def check_digits(*numbers: Fraction | int) -> None:
    if max(map(_bits, numbers)) > _MAX_BITS:
        raise LimitError(_TOO_LONG)
