"""Conditions as threshold units."""

from collections.abc import Sequence
from fractions import Fraction

from exactnn.network.activation import Activation
from exactnn.network.builder import Builder, Form
from exactnn.network.expressions.operations import Bit, Condition, Positivity

_HALF = Fraction(1, 2)


def indicator(builder: Builder, condition: Condition) -> Form:
    """A form that is 1 where the condition holds, and 0 elsewhere."""
    if isinstance(condition, Bit):
        return condition.form + _HALF
    if not isinstance(condition, Positivity) and condition.word == "not":
        return -indicator(builder, condition.parts[0]) + 1
    test = as_one_test(builder, condition)
    return builder.unit(Activation("step", strict=test.strict), test.form)


def as_one_test(builder: Builder, condition: Condition) -> Positivity:
    """One inequality that holds just where the condition does. It may read new step units."""
    if isinstance(condition, Positivity):
        return condition
    if condition.word == "not":
        return ~as_one_test(builder, condition.parts[0])
    bits = [indicator(builder, part) for part in condition.parts]
    return at_least(len(bits) if condition.word == "and" else 1, bits)


def at_least(count: int, bits: Sequence[Form]) -> Positivity:
    """That so many of the bits are 1. No sum is on the threshold, so > and >= agree."""
    return Positivity(Form.sum(((1, bit) for bit in bits), _HALF - count), True)
