"""A unit under training, in integers over one denominator, and the step that moves it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from operator import mul
from typing import NamedTuple

from exactnn.base.errors import LimitError
from exactnn.exact.linear import cleared
from exactnn.exact.rationals import Vector
from exactnn.network.activation import Activation
from exactnn.tables.matching import off_value

MAX_WEIGHT_BITS = 150_000
"""The longest that a weight may grow. Under the delta rule it gains digits with every step."""

Reading = Sequence[int]
"""What a unit reads, then -1 for its threshold, all times one positive scale."""


class Unit(NamedTuple):
    numerators: tuple[int, ...]
    """Of the weights, then of the threshold."""
    denominator: int

    @staticmethod
    def of(numbers: Sequence[Fraction]) -> "Unit":
        numerators, denominator = cleared(numbers)
        return Unit(tuple(numerators), denominator)

    @property
    def numbers(self) -> Vector:
        return tuple(Fraction(numerator, self.denominator) for numerator in self.numerators)

    def excess(self, reading: Reading) -> int:
        """The sum minus the threshold, times the denominator and the reading's scale."""
        return sum(map(mul, self.numerators, reading))

    def reduced(self) -> "Unit":
        factor = math.gcd(self.denominator, *self.numerators)
        return Unit(tuple(n // factor for n in self.numerators), self.denominator // factor)

    def checked(self) -> "Unit":
        if max(self.denominator, *map(abs, self.numerators)).bit_length() > MAX_WEIGHT_BITS:
            raise LimitError(
                f"the exact weights have grown past the limit of {MAX_WEIGHT_BITS:,} bits: "
                "take fewer passes, or backpropagate, which works in floats"
            )
        return self


def fires(activation: Activation, excess: int) -> bool:
    return excess > 0 if activation.strict else excess >= 0


def threshold_value(activation: Activation, is_on: bool) -> int:
    return 1 if is_on else off_value(activation)


@dataclass(frozen=True)
class Rates:
    """How far a step moves weights and thresholds, and the range that weights are kept in."""

    rate: Fraction
    threshold_rate: Fraction
    clip: tuple[Fraction, Fraction] | None

    @cached_property
    def integers(self) -> tuple[list[int], int]:
        """The two rates, then the ends of the range if there is one, over one denominator."""
        return cleared([self.rate, self.threshold_rate, *(self.clip or ())])

    def moved(self, unit: Unit, reading: Reading, top: int, bottom: int = 1) -> Unit:
        """After ``top / bottom`` steps towards a larger sum on this reading."""
        (rate, threshold_rate, *_), scale = self.integers
        step_scale = bottom * scale * -reading[-1]
        common = math.lcm(unit.denominator, step_scale)
        old, new = common // unit.denominator, common // step_scale * top
        rate *= new
        numerators = [old * n + rate * x for n, x in zip(unit.numerators, reading)]
        numerators[-1] = old * unit.numerators[-1] + threshold_rate * new * reading[-1]
        return self._clipped(numerators, common)

    def clipped(self, unit: Unit) -> Unit:
        scale = self.integers[1]
        return self._clipped([n * scale for n in unit.numerators], unit.denominator * scale)

    def _clipped(self, numerators: list[int], denominator: int) -> Unit:
        (_, _, *ends), scale = self.integers
        if ends:
            low, high = (end * (denominator // scale) for end in ends)
            numerators[:-1] = [low if n < low else high if n > high else n for n in numerators[:-1]]
        return Unit(tuple(numerators), denominator)
