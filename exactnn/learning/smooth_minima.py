"""The local minima of a smooth network's error on an interval of one weight, enclosed.

The interval is cut, by halves or by Newton's method, until the slope has one sign on a part or the
part is narrow. A stretch of narrow parts with a fall before it and a rise after it holds a minimum,
and just one if the error is convex on it. The interval's ends count as a fall before, a rise after.
"""

from collections import deque
from collections.abc import Sequence
from fractions import Fraction
from functools import reduce
from itertools import groupby, pairwise
from typing import Literal, NamedTuple

import numpy as np
from flint import arb

from exactnn.base.budget import Budget, check_time
from exactnn.exact.intervals import Interval, ends
from exactnn.exact.rationals import Rationals
from exactnn.learning.minima import Minimum
from exactnn.learning.targets import Targets
from exactnn.network import balls
from exactnn.network.activation import Activation, is_extreme, pieces_of
from exactnn.network.network import Network
from exactnn.network.reals import Reals
from exactnn.network.weight import Weight, with_weight_as_input
from exactnn.runtime.blocks import rows_in_time

SMOOTH, KINKED, BROKEN = range(3)
"""Across a kink the second derivative is undefined, and across a jump the first is too."""

MAX_PARTS = 20_000
"""After so many parts, what is still open is reported as undecided."""
Shape = Literal["falls", "rises", "flat", "convex", "concave", "unknown", "broken"]
_BY_SLOPE: dict[int | None, Shape] = {-1: "falls", 1: "rises", 0: "flat"}
_BY_CURVATURE: dict[int | None, Shape] = {1: "convex", -1: "concave"}
_SIDES: dict[Shape, tuple[Shape, Shape]] = {
    "convex": ("falls", "rises"),
    "concave": ("rises", "falls"),
}


class Jet(NamedTuple):
    """Balls that hold a function and its first two derivatives, over a range of the weight."""

    value: arb
    slope: arb
    curvature: arb
    roughness: int = SMOOTH


class _DependentUnit(NamedTuple):
    """A unit that depends on the weight. Each sum is a constant for each row, plus such values."""

    value: int
    activation: Activation
    constants: list[list[arb]]
    terms: list[list[tuple[int, arb]]]


class ErrorJets:
    """The Jet of the squared error as a function of one weight.

    It is made and used at one working precision. Values that do not depend on the weight are
    worked out once.
    """

    def __init__(
        self,
        network: Network,
        weight: Weight,
        inputs: Rationals,
        targets: Targets,
        bits: int,
        budget: Budget,
    ) -> None:
        line = with_weight_as_input(network, weight)
        self._fixed: list[list[arb]] = []
        for point in rows_in_time(inputs):
            budget.check()
            reals = Reals()
            forms, _ = reals.evaluate(line, [Fraction(0), *point])
            self._fixed.append([reals.ball(form, bits) for form in forms])
        source = weight.source
        self._factors = [arb(1) if source is None else row[source + 1] for row in self._fixed]
        self._units = self._dependent_units(line)
        self._targets = [
            [(line.outputs[k], balls.ball(numbers[k])) for k in np.flatnonzero(care)]
            for numbers, care in zip(rows_in_time(targets.values), targets.care)
        ]

    def _dependent_units(self, line: Network) -> list[_DependentUnit]:
        dependent, units = {0}, []
        for start, layer in zip(line.starts.tolist(), line.layers):
            rows = list(zip(layer.rows(), layer.bias.fractions()))
            for unit, activation in enumerate(layer.activations):
                own = rows[layer.row_starts[unit] : layer.row_starts[unit + 1]]
                terms = [
                    [(v, balls.ball(w)) for v, w in row.items() if v in dependent] for row, _ in own
                ]
                if any(terms):
                    constants = [self._constants(row, bias, dependent) for row, bias in own]
                    units.append(_DependentUnit(start + unit, activation, constants, terms))
                    dependent.add(start + unit)
        return units

    def _constants(
        self, row: dict[int, Fraction], bias: Fraction, dependent: set[int]
    ) -> list[arb]:
        check_time()
        terms = [
            (value, balls.ball(weight)) for value, weight in row.items() if value not in dependent
        ]
        return [sum((w * fixed[v] for v, w in terms), balls.ball(bias)) for fixed in self._fixed]

    def over(self, low: Fraction, high: Fraction) -> Jet:
        weight, zero = balls.ball(low).union(balls.ball(high)), arb(0)
        error = slope = curvature = zero
        roughness = SMOOTH
        for row, (factor, targets) in enumerate(zip(self._factors, self._targets)):
            check_time()
            jets = {} if factor.is_zero() else self._row(row, Jet(weight * factor, factor, zero))
            for output, target in targets:
                jet = jets.get(output) or Jet(self._fixed[row][output], zero, zero)
                residual = jet.value - target
                error += residual * residual
                slope += 2 * residual * jet.slope
                curvature += 2 * (jet.slope * jet.slope + residual * jet.curvature)
                roughness = max(roughness, jet.roughness)
        return Jet(error, slope, curvature, roughness)

    def _row(self, row: int, term: Jet) -> dict[int, Jet]:
        jets = {0: term}
        for value, activation, constants, terms in self._units:
            sums = [_sum(constant[row], own, jets) for constant, own in zip(constants, terms)]
            jets[value] = _unit(activation, sums)
        return jets


def _sum(constant: arb, terms: list[tuple[int, arb]], jets: dict[int, Jet]) -> Jet:
    value, slope, curvature, roughness = constant, arb(0), arb(0), SMOOTH
    for source, weight in terms:
        jet = jets[source]
        value, slope = value + weight * jet.value, slope + weight * jet.slope
        curvature, roughness = curvature + weight * jet.curvature, max(roughness, jet.roughness)
    return Jet(value, slope, curvature, roughness)


def _unit(activation: Activation, sums: Sequence[Jet]) -> Jet:
    value, total = balls.unit_ball(activation, [jet.value for jet in sums]), sums[0]
    if activation.is_smooth:
        scale = 2 if activation.kind == "sigmoid" else 1
        inner = total.value / scale
        sech = inner.abs_upper().sech().union(inner.abs_lower().sech())
        gain = sech * sech / scale**2
        change = -2 * balls.tanh(inner) * gain / scale
        curvature = gain * total.curvature + change * total.slope * total.slope
        return Jet(value, gain * total.slope, curvature, total.roughness)
    if is_extreme(activation):
        way = 1 if activation.kind == "max" else -1
        options = [a for a in sums if not any(way * (b.value - a.value) > 0 for b in sums)]
        changes = KINKED
    else:
        gains = [
            pieces_of(activation).gains[k] for k in balls.possible_pieces(activation, total.value)
        ]
        options = [
            Jet(
                value,
                g * total.slope,
                g * total.curvature,
                SMOOTH if g.is_zero() else total.roughness,
            )
            for g in map(balls.ball, gains)
        ]
        changes = BROKEN if activation.is_threshold else KINKED
    if len(options) == 1:
        return options[0]._replace(value=value)
    is_still = all(jet.slope.is_zero() and jet.roughness < BROKEN for jet in sums)
    roughness = SMOOTH if is_still else max(changes, *(jet.roughness for jet in sums))
    return Jet(value, reduce(arb.union, (jet.slope for jet in options)), arb(0), roughness)


class Subinterval(NamedTuple):
    low: Fraction
    high: Fraction
    shape: Shape
    error: arb


def enclosed_minima(
    jets: ErrorJets,
    low: Fraction,
    high: Fraction,
    places: int,
    budget: Budget,
    most: int = MAX_PARTS,
) -> tuple[list[Minimum], list[Interval], Interval]:
    """The minima, the stretches that may hold more, and an enclosure of the least error."""
    before, after = Subinterval(low, low, "falls", arb(0)), Subinterval(high, high, "rises", arb(0))
    parts = [before, *_parts(jets, low, high, places, budget, most), after]
    found = _Collector(jets, places, low, high)
    slopes = [index for index, part in enumerate(parts) if part.shape in ("falls", "rises")]
    for left, right in pairwise(slopes):
        found.record(parts[left], parts[left + 1 : right], parts[right])
    lows, highs = zip(*map(ends, found.errors))
    least = Interval(min(lows), min(highs))
    return found.minima, found.undecided, least


def _parts(
    jets: ErrorJets, low: Fraction, high: Fraction, places: int, budget: Budget, most: int
) -> list[Subinterval]:
    pending, parts, tried = deque([(low, high)]), [], 0
    while pending:
        budget.check()
        (part, roots), tried = _classified(jets, *pending.popleft()), tried + 1
        width = part.high - part.low
        if part.shape in _BY_SLOPE.values() or 2 * width * 10**places <= 1 or tried > most:
            parts.append(part)
            continue
        first, last = _narrowed(part, roots, places)
        if first < last and 2 * (last - first) <= width:
            left, right = _SIDES[part.shape]
            sides = part._replace(high=first, shape=left), part._replace(low=last, shape=right)
            parts += [side for side in sides if side.low < side.high]
            pending.append((first, last))
        else:
            pending += [(part.low, part.low + width / 2), (part.low + width / 2, part.high)]
    return sorted(parts, key=lambda part: part.low)


def _classified(jets: ErrorJets, low: Fraction, high: Fraction) -> tuple[Subinterval, arb | None]:
    """The part, and if it is convex or concave, Newton's ball: the slope is 0 nowhere outside."""
    error, slope, curvature, roughness = jets.over(low, high)
    if roughness == BROKEN:
        return Subinterval(low, high, "broken", error), None
    sign, roots = balls.ball_sign(slope), None
    shape: Shape = "unknown"
    if sign is None and roughness == SMOOTH:
        # By the mean value theorem, which is far tighter where the rows' slopes cancel.
        middle = (low + high) / 2
        central = jets.over(middle, middle).slope
        reach = balls.ball(low - middle).union(balls.ball(high - middle))
        sign = balls.ball_sign(central + curvature * reach)
        shape = _BY_CURVATURE.get(balls.ball_sign(curvature), "unknown")
        roots = None if shape == "unknown" else balls.ball(middle) - central / curvature
    return Subinterval(low, high, _BY_SLOPE.get(sign, shape), error), roots


def _narrowed(part: Subinterval, roots: arb | None, places: int) -> tuple[Fraction, Fraction]:
    """The stretch of a part that has Newton's ball strictly inside, or else all of the part."""
    if roots is None or not abs(roots) < 2 * balls.ball(max(-part.low, part.high)):
        return part.low, part.high
    (first, last), spare = balls.decimal_ends(roots, places + 2), Fraction(1, 10 ** (places + 2))
    return max(part.low, first - spare), min(part.high, last + spare)


class _Collector:
    def __init__(self, jets: ErrorJets, places: int, low: Fraction, high: Fraction) -> None:
        self._jets, self._places, self._low, self._high = jets, places, low, high
        self.minima: list[Minimum] = []
        self.undecided: list[Interval] = []
        self.errors: list[Interval] = []
        """One for each place at which the least error may be."""

    def record(self, before: Subinterval, run: Sequence[Subinterval], after: Subinterval) -> None:
        """Record what lies between two parts whose slopes are known."""
        shapes = {part.shape for part in run}
        if (before.shape, after.shape) == ("falls", "rises") and "broken" not in shapes:
            end = before.high
            run = run or [Subinterval(end, end, "convex", self._jets.over(end, end).value)]
            self.minima.append(
                Minimum(*self._enclosed(run), exact=False, alone=shapes <= {"convex"})
            )
            return
        is_inside = self._low < before.high and after.low < self._high
        if shapes <= {"convex"} or (shapes == {"concave"} and is_inside):
            return
        for is_flat, group in groupby(run, lambda part: part.shape == "flat"):
            where, error = self._enclosed(list(group))
            if is_flat:
                self.minima.append(Minimum(where, error, exact=False, alone=False))
            else:
                self.undecided.append(where)

    def _enclosed(self, run: Sequence[Subinterval]) -> tuple[Interval, Interval]:
        scale = 10**self._places
        low = max(self._low, Fraction(run[0].low * scale // 1, scale))
        high = min(self._high, Fraction(-(-run[-1].high * scale // 1), scale))
        least, most = balls.decimal_ends(reduce(arb.union, (p.error for p in run)), self._places)
        self.errors.append(Interval(max(least, Fraction(0)), most))
        return Interval(low, high), self.errors[-1]
