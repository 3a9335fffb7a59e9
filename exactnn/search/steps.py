"""Writing the steps of a certificate's tree. docs/reference/certificates.md has their format."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from exactnn.base.numerals import format_number
from exactnn.exact.linear import cleared
from exactnn.exact.rationals import Number
from exactnn.relaxation.system import AffineForm, Range

Step = list[Any]

_LONG = 2**256


class Steps:
    def __init__(self, numbers: Sequence[int], first: int) -> None:
        """``numbers`` has the checker's number for each variable. ``first`` is the first gate."""
        self.numbers, self._first = numbers, first

    def define(self, row: AffineForm) -> Step:
        return ["define", self._pairs(row.items())]

    def split(self, variable: int, first: Range) -> Step:
        """``first`` has one end."""
        return ["split", *self._said(variable, first)]

    def bound(
        self,
        given: Mapping[int, Number],
        added: Mapping[int, Number],
        conclusions: Mapping[int, Range] = {},
        rule: str = "usual",
    ) -> Step:
        """With no conclusions it refutes the branch. With no multipliers it rounds to quanta."""
        whole = iter(cleared([*given.values(), *added.values()])[0])
        own, extra = ([(v, next(whole)) for v in each] for each in (given, added))
        pairs = (self._pairs(p for p in each if p[0] >= self._first) for each in (own, extra))
        said = [item for pair in conclusions.items() for item in self._said(*pair)]
        return ["bound", rule, 0, *pairs, said]

    def _pairs(self, pairs: Iterable[tuple[int, Number]]) -> list[Any]:
        return [item for v, value in pairs for item in (self.numbers[v], _written(value))]

    def _said(self, variable: int, known: Range) -> list[Any]:
        said, number = [], self.numbers[variable]
        if not isinstance(known.low, float):
            said += [number, ">" if known.is_low_open else ">=", _written(known.low)]
        if not isinstance(known.high, float):
            said += [number, "<" if known.is_high_open else "<=", _written(known.high)]
        return said


def _written(value: Number) -> int | str:
    return int(value) if value.denominator == 1 and -_LONG < value < _LONG else format_number(value)


def written_float(value: float) -> int | list[int]:
    """An integer, or one with a power of 2."""
    top, bottom = value.as_integer_ratio()
    return top if bottom == 1 else [top, 1 - bottom.bit_length()]
