"""What both versions of VNN-LIB share: the meaning of their terms, and of a list of assertions."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import reduce

from exactnn.base.errors import InputError
from exactnn.geometry.sets import Box
from exactnn.network.builder import Form
from exactnn.network.expressions.operations import joined, over, times
from exactnn.properties.cases import Case, normal_form
from exactnn.properties.constraint import Formula, compared

Value = Form | Formula


class Assertions:
    """Bounds on one input, which are most of a large file, go straight into a box."""

    def __init__(self) -> None:
        self.formulas: list[Formula] = []
        self._lows: dict[int, Fraction] = {}
        self._highs: dict[int, Fraction] = {}

    def add_bound(self, axis: int, is_low: bool, end: Fraction) -> None:
        ends, tighter = (self._lows, max) if is_low else (self._highs, min)
        ends[axis] = tighter(ends[axis], end) if axis in ends else end

    def __bool__(self) -> bool:
        return bool(self.formulas or self._lows or self._highs)

    def cases(self, input_count: int) -> tuple[Case, ...]:
        lows, highs = (
            list(map(ends.get, range(input_count))) for ends in (self._lows, self._highs)
        )
        return normal_form(joined("and", self.formulas), Box.of_bounds(lows, highs))


def _numbers(operator: str, operands: Sequence[Value], least: int) -> list[Form]:
    forms = [operand for operand in operands if isinstance(operand, Form)]
    if len(forms) < max(len(operands), least):
        raise InputError(f"{operator!r} takes {least} or more numbers, and no condition")
    return forms


def conditions(operator: str, operands: Sequence[Value]) -> list[Formula]:
    formulas = [operand for operand in operands if not isinstance(operand, Form)]
    if len(formulas) < len(operands):
        raise InputError(f"{operator!r} takes conditions, but is given a number")
    return formulas


def _connective(operator: str, operands: list[Value]) -> Formula:
    parts = conditions(operator, operands)
    if operator == "not" and len(parts) != 1:
        raise InputError("'not' takes one condition")
    if operator != "=>":
        return joined(operator, parts)
    if len(parts) < 2:
        raise InputError("'=>' takes 2 or more conditions")
    return joined("or", [joined("not", [joined("and", parts[:-1])]), parts[-1]])


def _comparison(operator: str, operands: list[Value]) -> Formula:
    return compared(operator, _numbers(operator, operands, 2))


def _arithmetic(operator: str, operands: list[Value]) -> Form:
    first, *rest = _numbers(operator, operands, 2 if operator == "/" else 1)
    if operator in "*/":
        return reduce(times if operator == "*" else over, rest, first)
    for form in rest:
        first.absorb(form, 1 if operator == "+" else -1)
    return -first if operator == "-" and not rest else first


OPERATORS: dict[str, Callable[[str, list[Value]], Value]] = {
    **dict.fromkeys(["and", "or", "not", "=>"], _connective),
    **dict.fromkeys(["<=", "<", ">=", ">", "="], _comparison),
    **dict.fromkeys("+-*/", _arithmetic),
}
