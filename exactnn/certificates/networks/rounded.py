"""A shortcut for a ``bound`` step: its multipliers are rounded, and its rows are packed.

Any multipliers give a true bound, so this too is exact. It keeps numbers short, and adds a whole
row with one product of long integers. A step that it does not prove goes to `bounds.judge`.
"""

from collections import defaultdict
from functools import cached_property
from itertools import compress, repeat
from math import gcd, lcm
from operator import mul
from struct import Struct
from typing import Any

from exactnn.certificates.fields import Number, in_time
from exactnn.certificates.networks.bounds import System, default_multiplier, fault
from exactnn.certificates.networks.forms import Terms
from exactnn.certificates.networks.ranges import Cut
from exactnn.certificates.networks.steps import Bound

_BITS = 56
"""Of the largest listed multiplier, unless it has more."""
_LONGEST = 400
"""Bits of a denominator or a multiplier, past which nothing is gained."""


class Layer:
    """The variables at one depth, which read none of each other, and their whole weights."""

    def __init__(self, rows: dict[int, Terms]) -> None:
        self.rows, self.members = rows, list(rows)
        self.columns = sorted(set().union(*rows.values()))
        self.is_dense = 4 * sum(map(len, rows.values())) > len(rows) * len(self.columns) > 30
        self._packings: dict[int, tuple[list[int], int, Struct]] = {}

    @cached_property
    def size(self) -> int:
        """No column's absolute values add up to more."""
        return sum(max(map(abs, row.values()), default=0) for row in self.rows.values())

    def dense(self, variable: int) -> list[int]:
        return list(map(self.rows[variable].get, self.columns, repeat(0)))

    def add_rows(self, multipliers: list[int], coefficients: list[int]) -> None:
        """Add each member's row, times its multiplier."""
        used = list(filter(None, multipliers))
        if not self.is_dense or len(used) < 3:
            for row, multiplier in zip(compress(self.rows.values(), multipliers), used):
                for read, weight in row.items():
                    coefficients[read] += multiplier * weight
            return
        # Each sum lies strictly between -half and half, so with half added it fills just its field.
        width = ((max(map(abs, used)) * self.size).bit_length() // 32 + 1) * 4
        half = 1 << 8 * width - 1
        if width not in self._packings:
            self._packings[width] = self._packed(width, half)
        rows, halves, layout = self._packings[width]
        total = sum(map(mul, used, compress(rows, multipliers)), halves)
        fields = map(int.from_bytes, layout.unpack(total.to_bytes(layout.size)))
        for read, field in zip(self.columns, fields):
            coefficients[read] += field - half

    def _packed(self, width: int, half: int) -> tuple[list[int], int, Struct]:
        def pack(row: list[int]) -> int:
            return int.from_bytes(b"".join([(half + weight).to_bytes(width) for weight in row]))

        halves, layout = pack([0] * len(self.columns)), Struct(f"{width}s" * len(self.columns))
        return [pack(self.dense(v)) - halves for v in in_time(self.members)], halves, layout


class Rounded:
    """A system whose weights have one denominator. Its constants are apart: some are very long."""

    def __init__(self, system: System) -> None:
        self.system, self.denominator, first = system, 1, system.first_gate
        self.rows: list[Terms] = [{}] * first
        self.constants = [(0, 0)] * first
        """Each row's constant times ``system.one``, rounded down and up."""
        self.depths, self.layers = [0] * first, list[Layer]()
        for terms, denominator in system.rows[first:]:
            own = denominator // gcd(denominator, *compress(terms.values(), terms))
            self.denominator = lcm(self.denominator, own)
            if self.denominator.bit_length() > _LONGEST:
                return
        layers: dict[int, dict[int, Terms]] = defaultdict(dict)
        for v, (terms, denominator) in enumerate(in_time(system.rows[first:]), first):
            common = gcd(self.denominator, denominator)
            up, down = self.denominator // common, denominator // common
            self.rows.append({u: weight * up // down for u, weight in terms.items() if u})
            constant = terms.get(0, 0) * system.one
            self.constants.append((constant // denominator, -(-constant // denominator)))
            self.depths.append(1 + max(map(self.depths.__getitem__, terms), default=0))
            layers[self.depths[v]][v] = self.rows[v]
        self.layers = [Layer(layers[depth]) for depth in sorted(layers)]
        """Entry k has the depth k + 1. There are none if the denominator is too long."""

    def proves(self, step: Bound, lows: list[Cut], highs: list[Cut]) -> bool:
        listed = step.added | step.given
        if not self.layers or not listed:
            return False
        scale = lcm(*{m.denominator for m in listed.values()})
        bits = int(max(max(listed.values()), -min(listed.values())) * scale).bit_length()
        if bits > _LONGEST:
            return False
        scale <<= max(0, _BITS - bits) * (step.rule != "intervals")
        whole = {v: int(m * scale) for v, m in listed.items() if v >= self.system.first_gate}
        if step.rule == "intervals":
            coefficients: Any = defaultdict(int, dict.fromkeys(whole, 0))
            for v, multiplier in whole.items():
                for read, weight in self.rows[v].items():
                    coefficients[read] += multiplier * weight
            touched = coefficients.keys()
        else:
            coefficients = self._substitute(step, whole, lows, highs)
            touched = {*compress(range(len(coefficients)), coefficients), *whole}
        return self._suffices(step, touched, coefficients, whole, lows, highs)

    def _substitute(
        self, step: Bound, whole: Terms, lows: list[Cut], highs: list[Cut]
    ) -> list[int]:
        """The coefficients, times the denominator. The defaults are added to ``whole``."""
        coefficients, kinds, given = [0] * len(self.rows), self.system.kinds, step.given
        rule, denominator, found = step.rule, self.denominator, whole.get
        for layer in reversed(self.layers[: max(map(self.depths.__getitem__, whole), default=0)]):
            for v in layer.members:
                if not (c := coefficients[v]) or v in given:
                    continue
                if m := default_multiplier(rule, kinds[v], c, lows[v], highs[v]):
                    whole[v] = found(v, 0) + m // denominator
            layer.add_rows(list(map(found, layer.members, repeat(0))), coefficients)
        return coefficients

    def _suffices(
        self,
        step: Bound,
        touched: Any,
        coefficients: Any,
        whole: Terms,
        lows: list[Cut],
        highs: list[Cut],
    ) -> bool:
        """Most terms are bounded here, on closed ranges. The others are left to ``fault``."""
        kinds, denominator, constants = self.system.kinds, self.denominator, self.constants
        concluded, others = {side[0] for side in step.conclusions}, []
        total: Number = denominator * sum([m * constants[v][m > 0] for v, m in whole.items()])
        for v in touched:
            c, m, kind = coefficients[v], whole.get(v, 0) * denominator, kinds[v]
            low, high = lows[v][0], highs[v][0]
            if type(low) is float or type(high) is float or v in concluded or kind == "step":
                others.append((v, c, m))
            elif low >= 0 or kind == "linear":
                total += (c - m) * (high if c > m else low)
            elif high > 0:
                total += max((c - m) * high, -m * low, 0)
            elif m:
                total -= m * (low if m > 0 else high)
        return fault(self.system, step, others, lows, highs, total) is None
