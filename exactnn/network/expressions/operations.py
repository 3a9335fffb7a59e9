"""What the operators and functions of an expression mean, and which uses they refuse."""

import math
from dataclasses import dataclass
from fractions import Fraction

from exactnn.base.errors import InputError, LimitError
from exactnn.base.numerals import MAX_DIGITS, excerpt
from exactnn.network.activation import Activation, read_activation
from exactnn.network.builder import Builder, Form

FUNCTIONS = {
    "relu": "relu(x)",
    "abs": "abs(x)",
    "max": "max(x, y, ...)",
    "min": "min(x, y, ...)",
    "clip": "clip(x, low, high)",
    "leaky_relu": "leaky_relu(x, slope)",
    "step": "step(x > 0) or step(x >= 0)",
    "sign": "sign(x > 0) or sign(x >= 0)",
    "sigmoid": "sigmoid(x)",
    "tanh": "tanh(x)",
}

_MAX_BITS = math.ceil(MAX_DIGITS * math.log2(10))
_TOO_LONG = f"this number is past the limit of {MAX_DIGITS:,} digits"


@dataclass(frozen=True)
class Comparison:
    """``form > 0`` or ``form >= 0``."""

    form: Form
    strict: bool


Operand = Form | Comparison


def as_form(operand: Operand) -> Form:
    if isinstance(operand, Comparison):
        raise InputError("a comparison must stand alone inside step(...) or sign(...)")
    return operand


def operate(symbol: str, left: Form, right: Form) -> Operand:
    """Apply a binary operator. The left operand is used up."""
    if symbol in ("+", "-"):
        return plus(left, right, 1 if symbol == "+" else -1)
    if symbol[0] in "<>":
        return Comparison(left - right if symbol[0] == ">" else right - left, len(symbol) == 1)
    return {"*": times, "/": over, "**": power}[symbol](left, right)


def plus(left: Form, right: Form, sign: int) -> Form:
    """The sum or the difference. The left operand is used up."""
    left.absorb(right, sign)
    _check_size(left.constant, *(left.terms.get(node, 0) for node in right.terms))
    return left


def times(left: Form, right: Form) -> Form:
    if left.terms and right.terms:
        raise InputError(
            "both factors depend on the inputs, and a product of two inputs is not linear"
        )
    product = left * right.constant if left.terms else right * left.constant
    _check_size(product.constant, *product.terms.values())
    return product


def over(left: Form, right: Form) -> Form:
    if right.terms:
        raise InputError("the divisor depends on the inputs, so the quotient is not linear")
    if not right.constant:
        raise InputError("this divides by zero")
    return times(left, Form({}, 1 / right.constant))


def power(left: Form, right: Form) -> Form:
    if left.terms or right.terms:
        raise InputError("** takes only constants: a power of an input is not linear")
    base, exponent = left.constant, right.constant
    if exponent.denominator != 1:
        raise InputError(f"the exponent must be a whole number, not {excerpt(exponent)}")
    if not base and exponent < 0:
        raise InputError("this divides by zero")
    if abs(exponent) * (_bits(base) - 1) > _MAX_BITS:
        raise LimitError(_TOO_LONG)
    result = base**exponent.numerator
    _check_size(result)
    return Form({}, result)


def call(builder: Builder, name: str, operands: list[Operand]) -> Form:
    """Apply one of FUNCTIONS."""
    usage = InputError(f"{name} is written {FUNCTIONS[name]}")
    if name in ("step", "sign"):
        if len(operands) != 1 or not isinstance(operands[0], Comparison):
            raise usage
        fires = read_activation(name + (">" if operands[0].strict else ">="))
        return builder.unit(fires, operands[0].form)
    forms = [as_form(operand) for operand in operands]
    if name in ("max", "min"):
        return builder.extreme(name, forms)
    if len(forms) != 1 + FUNCTIONS[name].count(","):
        raise usage
    if any(form.terms for form in forms[1:]):
        raise InputError(f"in {FUNCTIONS[name]}, only x may depend on the inputs")
    if name == "clip":
        activation = Activation("clip", low=forms[1].constant, high=forms[2].constant)
    elif name == "leaky_relu":
        activation = Activation("leaky_relu", slope=forms[1].constant)
    else:
        activation = read_activation(name)
    result = builder.unit(activation, forms[0])
    _check_size(result.constant)
    return result


def _bits(number: Fraction | int) -> int:
    return max(number.numerator.bit_length(), number.denominator.bit_length())


def _check_size(*numbers: Fraction | int) -> None:
    if max(map(_bits, numbers)) > _MAX_BITS:
        raise LimitError(_TOO_LONG)
