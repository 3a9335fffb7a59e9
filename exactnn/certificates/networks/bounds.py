"""Judging a ``bound`` step exactly. This is the definition of a valid one."""

from fractions import Fraction
from functools import cached_property
from heapq import heapify, heappop, heappush
from math import gcd, lcm
from typing import Any

from exactnn.base.errors import InvalidCertificate
from exactnn.certificates.fields import Number, in_time
from exactnn.certificates.networks.circuit import Circuit, variables
from exactnn.certificates.networks.forms import Form, clearing_factors
from exactnn.certificates.networks.ranges import BOTTOM, TOP, ZERO, Cut, shrunk, supremum
from exactnn.certificates.networks.reading import Case
from exactnn.certificates.networks.steps import Bound, Side, scaled

Term = tuple[int, int, int]
"""A variable, the coefficient c of its value, and its multiplier m."""

_SLOPE_BITS = (64, 2400)
"""How finely a chord's multiplier is rounded: at first, and before a step is refused. The second
is far below any quotient of two float64 numbers."""


class System:
    """All the variables of a case. The constant and the inputs are linear, and their own rows."""

    def __init__(self, circuit: Circuit, case: Case) -> None:
        later, self.first_gate = variables(circuit, case), circuit.first_gate
        self.kinds = ["linear"] * self.first_gate + [each.kind for each in later]
        self.rows = circuit.sums[: self.first_gate] + [Form(*each[1:]) for each in later]
        self.step = case.domain.step
        ends = [self.step, *(end for pair in case.domain.box for end in pair)]
        self.one = lcm(*{end.denominator for end in ends if end}) << 128
        """Ends of ranges are held times this. Nearly all are then ints, and the rest Fractions."""

    def define(self, row: Form) -> None:
        """Definitions come before the first ``bound``, and so before anything is cached."""
        self.kinds.append("linear")
        self.rows.append(row)

    @cached_property
    def factors(self) -> list[int]:
        return clearing_factors(self.rows)

    @cached_property
    def quanta(self) -> list[Number | None]:
        """For each pre-activation a number of which it is a multiple, if there is one."""
        spacing = self.step and scaled(self.step, self.one)
        found: list[Number | None] = [self.one, *[spacing] * (self.first_gate - 1)]
        of_values: list[Any] = found.copy()
        for terms, denominator in in_time(self.rows[self.first_gate :]):
            quantum = None
            if all(of_values[v] is not None for v in terms):
                parts = [weight * of_values[v] for v, weight in terms.items()]
                bottom = lcm(*(part.denominator for part in parts)) * denominator
                quantum = scaled(Fraction(gcd(*(part.numerator for part in parts)), bottom))
            of_values.append(self.one if self.kinds[len(found)] == "step" else quantum)
            found.append(quantum)
        return found

    def failing(self, side: Side, lows: list[Cut], highs: list[Cut]) -> tuple[Cut, Cut]:
        """The part of a variable's range that is not on this side, without needless ends."""
        v, is_below, cut = side
        part = (max(lows[v], cut), highs[v]) if is_below else (lows[v], min(highs[v], cut))
        return part if (quantum := self.quanta[v]) is None else shrunk(*part, quantum)


def judge(system: System, step: Bound, lows: list[Cut], highs: list[Cut]) -> list[Term]:
    """The terms that prove a step on a branch that is not void."""
    for bits in _SLOPE_BITS if step.rule == "usual" else (0,):
        terms = _terms(system, step, lows, highs, bits)
        if (found := fault(system, step, terms, lows, highs)) is None:
            return terms
    raise InvalidCertificate(found)


def _terms(system: System, step: Bound, lows: list[Cut], highs: list[Cut], bits: int) -> list[Term]:
    """Terms that add up to 0 at every point, all times one positive number.

    Each variable's c and m are multiples of its clearing factor, so the division is exact.
    """
    factors, listed = system.factors, step.added | step.given
    scale = lcm(*{m.denominator for m in listed.values()}) * lcm(*{factors[v] for v in listed})
    whole = {v: m.numerator * (scale // m.denominator) << bits for v, m in listed.items()}
    coefficients, pending, terms = dict.fromkeys(listed, 0), [-v for v in listed], []
    heapify(pending)
    while pending and (v := -pending[0]) >= system.first_gate:
        heappop(pending)
        c, m = coefficients[v], whole.get(v, 0)
        if c and v not in step.given and step.rule != "intervals":
            k = factors[v]
            m += k * default_multiplier(step.rule, system.kinds[v], c // k, lows[v], highs[v])
        terms.append((v, c, m))
        if m := m // system.rows[v].denominator:
            for read, weight in system.rows[v].terms.items():
                if read in coefficients:
                    coefficients[read] += m * weight
                else:
                    coefficients[read] = m * weight
                    heappush(pending, -read)
    return terms + [(-v, coefficients[-v], 0) for v in pending]


def default_multiplier(rule: object, kind: str, c: int, low: Cut, high: Cut) -> int:
    """Any multiplier gives a true bound, so nothing here bears on soundness."""
    if kind == "step" or (kind == "relu" and high <= ZERO):
        return 0
    if kind == "linear" or low[0] >= 0:
        return c
    if rule != "usual":
        return 0
    if c < 0 or low == BOTTOM or high == TOP:
        return c if high[0] > -low[0] else 0
    return c * high[0] // (high[0] - low[0])


def fault(
    system: System,
    step: Bound,
    terms: list[Term],
    lows: list[Cut],
    highs: list[Cut],
    total: Number = 0,
) -> str | None:
    """Why the terms do not prove the step. ``total`` bounds those that are left out."""
    kinds, one = system.kinds, system.one
    tops = {v: supremum(kinds[v], c, m, lows[v], highs[v], one) for v, c, m in terms}
    endless = {v for v, top in tops.items() if top == TOP}
    total += sum(top[0] for top in tops.values() if top != TOP)
    unattained = sum(not top[1] for top in tops.values())
    if not step.conclusions:
        return _NO_CONTRADICTION if endless or (total, not unattained) >= ZERO else None
    pairs = {v: (c, m) for v, c, m in terms}
    for side in step.conclusions:
        v, (low, high) = side[0], system.failing(side, lows, highs)
        if low >= high:
            continue
        old, new = tops.get(v, ZERO), supremum(kinds[v], *pairs.get(v, (0, 0)), low, high, one)
        if new == TOP or len(endless) > (v in endless):
            return _UNPROVED.format(v)
        rest = total if old == TOP else total - old[0]
        if (rest + new[0], new[1] and unattained == (not old[1])) >= ZERO:
            return _UNPROVED.format(v)
    return None


_NO_CONTRADICTION = "the multipliers give no contradiction"
_UNPROVED = "the multipliers do not prove the lemma on variable {}"
