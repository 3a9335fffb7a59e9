"""Units under training, in integers over one denominator, and the steps that move them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from operator import mul
from typing import NamedTuple

import numpy as np

from exactnn.base.budget import check_time
from exactnn.base.errors import LimitError
from exactnn.exact.linear import cleared
from exactnn.exact.rationals import Vector
from exactnn.network.activation import Activation
from exactnn.network.network import Network
from exactnn.tables.matching import off_value

MAX_WEIGHT_BITS = 150_000
"""The longest that a weight may grow. Under the delta rule it gains digits with every step."""

ScaledInputs = Sequence[int]
"""What a unit reads, then -1 for its threshold, all times one positive scale."""


class TrainedUnit(NamedTuple):
    numerators: tuple[int, ...]
    """Of the weights, then of the threshold."""
    denominator: int

    @staticmethod
    def of(numbers: Sequence[Fraction]) -> "TrainedUnit":
        numerators, denominator = cleared(numbers)
        return TrainedUnit(tuple(numerators), denominator)

    @property
    def numbers(self) -> Vector:
        return tuple(Fraction(numerator, self.denominator) for numerator in self.numerators)

    def excess(self, reading: ScaledInputs) -> int:
        """The pre-activation, times the denominator and the scale of the inputs."""
        return sum(map(mul, self.numerators, reading))

    def reduced(self) -> "TrainedUnit":
        factor = math.gcd(self.denominator, *self.numerators)
        return TrainedUnit(tuple(n // factor for n in self.numerators), self.denominator // factor)

    def checked(self) -> "TrainedUnit":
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

    def moved(
        self, unit: TrainedUnit, reading: ScaledInputs, top: int, bottom: int = 1
    ) -> TrainedUnit:
        """After ``top / bottom`` steps towards a larger sum on this reading."""
        (rate, threshold_rate, *_), scale = self.integers
        step_scale = bottom * scale * -reading[-1]
        common = math.lcm(unit.denominator, step_scale)
        old, new = common // unit.denominator, common // step_scale * top
        rate *= new
        numerators = [old * n + rate * x for n, x in zip(unit.numerators, reading)]
        numerators[-1] = old * unit.numerators[-1] + threshold_rate * new * reading[-1]
        return self._clipped(numerators, common)

    def clipped(self, unit: TrainedUnit) -> TrainedUnit:
        scale = self.integers[1]
        return self._clipped([n * scale for n in unit.numerators], unit.denominator * scale)

    def _clipped(self, numerators: list[int], denominator: int) -> TrainedUnit:
        (_, _, *ends), scale = self.integers
        if ends:
            low, high = (end * (denominator // scale) for end in ends)
            numerators[:-1] = [low if n < low else high if n > high else n for n in numerators[:-1]]
        return TrainedUnit(tuple(numerators), denominator)


class HiddenLayer:
    """Hidden threshold units, which learn so that the outputs can tell the rows apart.

    Two rows *clash* if the output layer reads the same values on both, but they ask for different
    outputs. On a wrong row at most one hidden unit is switched, by as few perceptron steps as it
    takes. Units nearer to their threshold are tried first, as in Widrow's Madaline. Of two equals
    the earlier is tried first, which breaks the symmetry of units that start alike.

    - If the row clashes, it is the first unit that leaves it fewer clashes, or else the nearest.
    - If not, it is the first spare unit: one that is constant, or the same as another, on all rows.
    """

    def __init__(
        self,
        network: Network,
        units: Sequence[TrainedUnit],
        rows: Sequence[ScaledInputs],
        wanted: Sequence[Sequence[Fraction | None]],
    ) -> None:
        self.units = list(units)
        self._activations = network.layers[0].activations
        self._sources = network.layers[1].sources.tolist()
        self._rows, self._wanted = rows, wanted
        self._skipping = [source for source in self._sources if source < network.input_count]
        self._on = np.array([self._firing(j, unit) for j, unit in enumerate(units)])

    def reading(self, index: int) -> ScaledInputs:
        """What the output units read on a row."""
        *inputs, minus_scale = self._rows[index]
        own = map(threshold_value, self._activations, self._on[:, index].tolist())
        values = [*inputs, *(value * -minus_scale for value in own)]
        return (*(values[source] for source in self._sources), minus_scale)

    def switch_one(self, index: int, rates: Rates) -> int | None:
        """Switch a unit on this row, if the rule finds one, and say which."""
        row = self._rows[index]
        gaps = [Fraction(abs(unit.excess(row)), unit.denominator) for unit in self.units]
        order = sorted(range(len(gaps)), key=gaps.__getitem__)
        if clashes := self._clashes(index, self._on):
            helps = (j for j in order if self._clashes(index, self._tried(j, row, rates)) < clashes)
            chosen: int | None = next(helps, order[0])
        else:
            chosen = next(filter(self._is_spare, order), None)
        if chosen is not None:
            self._on = self._tried(chosen, row, rates)
            self.units[chosen] = self._switched(chosen, row, rates)
        return chosen

    def _firing(self, j: int, unit: TrainedUnit) -> list[bool]:
        check_time()
        return [fires(self._activations[j], unit.excess(row)) for row in self._rows]

    def _tried(self, j: int, row: ScaledInputs, rates: Rates) -> np.ndarray:
        on = self._on.copy()
        on[j] = self._firing(j, self._switched(j, row, rates))
        return on

    def _switched(self, j: int, row: ScaledInputs, rates: Rates) -> TrainedUnit:
        """Each step moves the threshold, so enough of them do it; their number is bisected."""
        unit, activation = self.units[j], self._activations[j]
        was_on = fires(activation, unit.excess(row))

        def after(steps: int) -> TrainedUnit:
            return rates.moved(unit, row, -steps if was_on else steps)

        def is_enough(steps: int) -> bool:
            return fires(activation, after(steps).excess(row)) != was_on

        low, high = 0, 1
        while not is_enough(high):
            low, high = high, 2 * high
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (low, middle) if is_enough(middle) else (middle, high)
        return after(high)

    def _clashes(self, index: int, on: np.ndarray) -> int:
        row, wanted = self._rows[index], self._wanted[index]
        return sum(
            all(row[source] == self._rows[other][source] for source in self._skipping)
            and any(None not in (a, b) and a != b for a, b in zip(wanted, self._wanted[other]))
            for other in np.flatnonzero((on == on[:, [index]]).all(axis=0)).tolist()
        )

    def _is_spare(self, j: int) -> bool:
        own = self._on[j]
        return bool(own.all() or not own.any() or (self._on == own).all(axis=1).sum() > 1)
