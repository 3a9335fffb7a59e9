"""The squared error and its first two derivatives by one weight, enclosed over a range of it."""

from collections.abc import Sequence
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

import numpy as np
from flint import arb

from exactnn.base.budget import Budget, check_time
from exactnn.exact.rationals import Rationals
from exactnn.learning.targets import Targets
from exactnn.network import balls
from exactnn.network.activation import Activation
from exactnn.network.network import Network
from exactnn.network.pieces import is_extreme, pieces_of
from exactnn.network.reals import Reals
from exactnn.network.weight import Weight, opened
from exactnn.runtime.blocks import rows_in_time

SMOOTH, KINKED, BROKEN = range(3)
"""Over a kink the second derivative means nothing, and over a jump the first does not either."""


class Jet(NamedTuple):
    value: arb
    slope: arb
    bend: arb
    roughness: int = SMOOTH


class _Unit(NamedTuple):
    """A unit that depends on the weight. Each sum is a constant for each row, plus such values."""

    value: int
    activation: Activation
    constants: list[list[arb]]
    terms: list[list[tuple[int, arb]]]


class ErrorJets:
    """Made and used at one working precision. What the weight cannot reach is worked out once."""

    def __init__(
        self,
        network: Network,
        weight: Weight,
        inputs: Rationals,
        targets: Targets,
        bits: int,
        budget: Budget,
    ) -> None:
        line = opened(network, weight)
        self._fixed: list[list[arb]] = []
        for point in rows_in_time(inputs):
            budget.check()
            reals = Reals()
            forms, _ = reals.evaluate(line, [Fraction(0), *point])
            self._fixed.append([reals.ball(form, bits) for form in forms])
        source = weight.source
        self._factors = [arb(1) if source is None else row[source + 1] for row in self._fixed]
        self._units = self._reached(line)
        self._aims = [
            [(line.outputs[k], balls.ball(numbers[k])) for k in np.flatnonzero(care)]
            for numbers, care in zip(rows_in_time(targets.values), targets.care)
        ]

    def _reached(self, line: Network) -> list[_Unit]:
        moving, units = {0}, []
        for start, layer in zip(line.starts.tolist(), line.layers):
            rows = list(zip(layer.rows(), layer.bias.fractions()))
            for unit, activation in enumerate(layer.activations):
                own = rows[layer.row_starts[unit] : layer.row_starts[unit + 1]]
                terms = [
                    [(v, balls.ball(w)) for v, w in row.items() if v in moving] for row, _ in own
                ]
                if any(terms):
                    constants = [self._constants(row, bias, moving) for row, bias in own]
                    units.append(_Unit(start + unit, activation, constants, terms))
                    moving.add(start + unit)
        return units

    def _constants(self, row: dict[int, Fraction], bias: Fraction, moving: set[int]) -> list[arb]:
        check_time()
        terms = [
            (value, balls.ball(weight)) for value, weight in row.items() if value not in moving
        ]
        return [sum((w * fixed[v] for v, w in terms), balls.ball(bias)) for fixed in self._fixed]

    def over(self, low: Fraction, high: Fraction) -> Jet:
        weight, zero = balls.ball(low).union(balls.ball(high)), arb(0)
        error = slope = bend = zero
        roughness = SMOOTH
        for row, (factor, aims) in enumerate(zip(self._factors, self._aims)):
            check_time()
            jets = {} if factor.is_zero() else self._row(row, Jet(weight * factor, factor, zero))
            for output, target in aims:
                jet = jets.get(output) or Jet(self._fixed[row][output], zero, zero)
                miss = jet.value - target
                error += miss * miss
                slope += 2 * miss * jet.slope
                bend += 2 * (jet.slope * jet.slope + miss * jet.bend)
                roughness = max(roughness, jet.roughness)
        return Jet(error, slope, bend, roughness)

    def _row(self, row: int, term: Jet) -> dict[int, Jet]:
        jets = {0: term}
        for value, activation, constants, terms in self._units:
            sums = [_sum(constant[row], own, jets) for constant, own in zip(constants, terms)]
            jets[value] = _unit(activation, sums)
        return jets


def _sum(constant: arb, terms: list[tuple[int, arb]], jets: dict[int, Jet]) -> Jet:
    value, slope, bend, roughness = constant, arb(0), arb(0), SMOOTH
    for source, weight in terms:
        jet = jets[source]
        value, slope = value + weight * jet.value, slope + weight * jet.slope
        bend, roughness = bend + weight * jet.bend, max(roughness, jet.roughness)
    return Jet(value, slope, bend, roughness)


def _unit(activation: Activation, sums: Sequence[Jet]) -> Jet:
    value, total = balls.unit_ball(activation, [jet.value for jet in sums]), sums[0]
    if activation.is_smooth:
        scale = 2 if activation.kind == "sigmoid" else 1
        inner = total.value / scale
        sech = inner.abs_upper().sech().union(inner.abs_lower().sech())
        gain = sech * sech / scale**2
        change = -2 * balls.tanh(inner) * gain / scale
        bend = gain * total.bend + change * total.slope * total.slope
        return Jet(value, gain * total.slope, bend, total.roughness)
    if is_extreme(activation):
        way = 1 if activation.kind == "max" else -1
        options = [a for a in sums if not any(way * (b.value - a.value) > 0 for b in sums)]
        changes = KINKED
    else:
        gains = [
            pieces_of(activation).gains[k] for k in balls.possible_pieces(activation, total.value)
        ]
        options = [
            Jet(value, g * total.slope, g * total.bend, SMOOTH if g.is_zero() else total.roughness)
            for g in map(balls.ball, gains)
        ]
        changes = BROKEN if activation.is_threshold else KINKED
    if len(options) == 1:
        return options[0]._replace(value=value)
    is_still = all(jet.slope.is_zero() and jet.roughness < BROKEN for jet in sums)
    roughness = SMOOTH if is_still else max(changes, *(jet.roughness for jet in sums))
    return Jet(value, reduce(arb.union, (jet.slope for jet in options)), arb(0), roughness)
