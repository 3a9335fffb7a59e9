"""A shortcut for a run of lemmas: all are substituted back at once, each in a lane of an integer.

A lemma here is a step that bounds one pre-activation by the usual rule alone. Its proof reads only
the ranges at smaller depths, so by induction on the depth a run may use its own conclusions. A
lemma that is not proved here goes to the other judges.

The integer sum(x[k] << k * width) stands for the signed numbers x[k]. Sums and multiples of such
integers are exact, and the lanes can be told apart while each is below 2^(width - 1) in size.
"""

from collections import defaultdict
from operator import mul

from exactnn.certificates.networks.ranges import ZERO, Cut
from exactnn.certificates.networks.rounded import Rounded
from exactnn.certificates.networks.steps import Bound, Side

_START, _LIMIT = 44, 58
"""A lemma's own multiplier is 2^44. The run is given up if any other passes 2^58 in size."""
_FINE = 60
"""The binary places of ends and constants, and the most that weights keep."""
_SLOPE = 45
_WEIGHTS = 10_000
"""In one layer. With more, one lemma at a time is as quick."""


class Lemmas:
    def __init__(self, rounded: Rounded) -> None:
        self._rounded, denominator = rounded, rounded.denominator
        is_exact = (1 << _FINE) % denominator == 0
        self._places = places = denominator.bit_length() - 1 if is_exact else _FINE
        is_small = all(len(each.members) * len(each.columns) <= _WEIGHTS for each in rounded.layers)
        self._rows = {
            v: [(weight << places) // denominator for weight in layer.dense(v)]
            for layer in rounded.layers * is_small
            for v in layer.members
        }
        self._constants = [(low << _FINE) // rounded.system.one for low, _ in rounded.constants]
        """Each is too small by less than 2."""
        self._loss = 1 if is_exact else 2 + (len(self._rows) >> _FINE - _LIMIT)
        """How far a rounded coefficient can be from the true one."""
        largest = sum(max(map(abs, row), default=0) for row in self._rows.values())
        self._width = _LIMIT + 3 + max(largest.bit_length(), _FINE + 24)

    def depth_of(self, step: Bound) -> int:
        """That of a lemma's variable, or 0 if the step is not one for a run."""
        if len(step.conclusions) != 1 or step.conclusions[0][0] not in self._rows:
            return 0
        v, is_below, _ = step.conclusions[0]
        depth = self._rounded.depths[v]
        is_lemma = step.added | step.given == {v: 1 if is_below else -1}
        return depth if is_lemma and (depth == 1 or step.rule == "usual") else 0

    def proved(self, sides: list[Side], lows: list[Cut], highs: list[Cut]) -> list[bool]:
        """Which of the sides hold, if the earlier ones do. Their depths must not fall."""
        lows, highs, width = lows.copy(), highs.copy(), self._width
        starts: dict[int, dict[int, int]] = defaultdict(lambda: defaultdict(int))
        for lane, (v, is_below, cut) in enumerate(reversed(sides)):
            lows[v], highs[v] = (
                (lows[v], min(highs[v], cut)) if is_below else (max(lows[v], cut), highs[v])
            )
            starts[self._rounded.depths[v]][v] += (1 if is_below else -1) << _START + lane * width
        if (found := self._bounds(starts, lows, highs)) is None:
            return [False] * len(sides)
        total, error = found
        half, one, proved = 1 << width - 1, self._rounded.system.one, []
        for _, is_below, (end, _) in reversed(sides):
            lane = (total + half & 2 * half - 1) - half
            total = total - lane >> width
            proved.append(
                (lane + error) * one < (end if is_below else -end) * (1 << _START + _FINE)
            )
        return proved[::-1]

    def _bounds(
        self, starts: dict[int, dict[int, int]], lows: list[Cut], highs: list[Cut]
    ) -> tuple[int, int] | None:
        """Lanes, and a number to add to each, that bound the pre-activations from above."""
        rounded, width, places, one = (
            self._rounded,
            self._width,
            self._places,
            self._rounded.system.one,
        )
        kinds, coefficients = rounded.system.kinds, [0] * len(lows)
        total = sizes = constants = lanes = ones = 0
        reached: set[int] = set()  # With rounded weights, a coefficient of 0 is not truly 0.
        for depth in range(max(starts), -1, -1):
            layer = rounded.layers[depth - 1]
            multipliers = {}
            top, kept = ones << _LIMIT, (ones << _LIMIT + 1) - ones
            lift, outside = top << places, ~((ones << _LIMIT + places + 1) - ones)
            for v in layer.members if depth else range(1, rounded.system.first_gate):
                if not (coefficients[v] or v in reached):
                    continue
                lifted, kind, low, high = coefficients[v] + lift, kinds[v], lows[v][0], highs[v][0]
                if lifted & outside or kind == "step" or type(low) is float or type(high) is float:
                    return None
                lifted = lifted >> places & kept
                c, high = lifted - top, -(high * -(1 << _FINE) // one)
                if low >= 0 and depth:
                    multipliers[v], sizes = c, sizes + abs(high)
                    continue
                low, signs = low * (1 << _FINE) // one, lifted & top
                positive, sizes = lifted & signs - (signs >> _LIMIT), sizes + abs(high) + abs(low)
                if not depth:
                    total += positive * high + (c - positive) * low
                elif kind == "linear":
                    multipliers[v] = c
                else:
                    # The slope is at most the chord's, so the term is largest at the high end.
                    m = positive * ((high << _SLOPE) // (high - low)) >> _SLOPE & kept
                    total += (positive - m) * high
                    multipliers[v] = m + c - positive if highs[v][0] > -lows[v][0] else m
            for v, start in starts.get(depth, {}).items():
                multipliers[v] = multipliers.get(v, 0) + start
                lanes = max(lanes, start.bit_length() // width + 1)
            ones = ((1 << lanes * width) - 1) // ((1 << width) - 1)
            used, own = list(multipliers.values()), [self._constants[v] for v in multipliers]
            total, constants = total + sum(map(mul, used, own)), constants + sum(map(abs, own))
            for v, column in zip(layer.columns, zip(*map(self._rows.__getitem__, multipliers))):
                if highs[v] > ZERO or kinds[v] == "linear":
                    coefficients[v] += sum(map(mul, used, column))
                    if self._loss > 1:
                        reached.add(v)
        if (sizes + constants) << _LIMIT + 2 >> width:
            return None
        return total, sizes * self._loss + (len(self._rows) << _LIMIT + 1)
