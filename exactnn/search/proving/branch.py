"""The prover's own arithmetic on a branch, in the terms of version 1 of the format."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from exactnn.certificates.fields import Number, demand
from exactnn.certificates.networks import circuit as natural
from exactnn.certificates.networks.forms import Form, combined
from exactnn.certificates.networks.reading import Case, Constraint, Weights


class Circuit:
    """The checker's circuit, with each ReLU held times the denominator of its sum."""

    def __init__(self, given: natural.Circuit) -> None:
        self._given, self.first_gate, self.steps = given, given.first_gate, given.steps
        self.sums = given.sums[: self.first_gate]
        for form in given.sums[self.first_gate :]:
            self.sums.append(self._held(form))

    def form(self, constraint: Constraint) -> Form:
        return self._held(self._given.form(constraint))

    def _held(self, form: Form) -> Form:
        parts = [
            (c, Form({v: 1}, 1 if v in self.steps else self.sums[v].denominator))
            for v, c in form.terms.items()
        ]
        return combined(*parts, over=form.denominator)


class Split(NamedTuple):
    variable: int
    at: Number


class Refutation(NamedTuple):
    clause: int | None
    """None stands for all of them: the branch has no point."""
    sums: Weights
    rows: Weights


Ceiling = tuple[Number, bool]
"""An upper bound, and whether it may be reached. The smaller of two is the stronger."""

UNBOUNDED: Ceiling = (math.inf, False)  # type: ignore[assignment]
_AT_MOST_ZERO, _BELOW_ZERO = (0, True), (0, False)
OPEN, OFF, ON = range(3)


class Row(NamedTuple):
    form: Form
    strict: bool


class Branch:
    """What is known of each variable's sum on one branch of a case."""

    def __init__(self, circuit: Circuit, case: Case) -> None:
        def rows(constraints: list[Constraint]) -> list[Row]:
            return [Row(circuit.form(each), each.strict) for each in constraints]

        self.circuit, count = circuit, len(circuit.sums)
        self.where, self.clauses = rows(case.domain.where), list(map(rows, case.clauses))
        self.ceilings = {1: [UNBOUNDED] * count, -1: [UNBOUNDED] * count}
        """On the terms of each sum, and on their negative."""
        self.states = [OPEN] * count
        self.trail: list[tuple[int, int, Ceiling, int]] = []
        for variable, ends in enumerate(case.domain.box, 1):
            for sign, end in zip((-1, 1), ends):
                if end is not None:
                    self.assume(variable, sign, (sign * end, True))

    def assume(self, variable: int, sign: int, ceiling: Ceiling) -> None:
        """Take it as known that the variable's sum, times the sign, has this ceiling."""
        known, value = self.ceilings[sign], ceiling[0] * self.circuit.sums[variable].denominator
        self.trail.append((variable, sign, known[variable], self.states[variable]))
        value = value.numerator if value.denominator == 1 else value
        known[variable] = min(known[variable], (value, ceiling[1]))
        needed = _BELOW_ZERO if variable in self.circuit.steps else _AT_MOST_ZERO
        if self.ceilings[1][variable] <= _AT_MOST_ZERO:
            self.states[variable] = OFF
        elif self.ceilings[-1][variable] <= needed:
            self.states[variable] = ON

    def take(self, split: Split, is_above: bool) -> None:
        sign = -1 if is_above else 1
        self.assume(split.variable, sign, (sign * split.at, not is_above))

    def back_to(self, mark: int) -> None:
        """Forget all that was assumed since the trail had this length."""
        while len(self.trail) > mark:
            variable, sign, ceiling, state = self.trail.pop()
            self.ceilings[sign][variable], self.states[variable] = ceiling, state

    def refutes(self, step: Refutation) -> bool:
        rows = self.where + ([] if step.clause is None else self.clauses[step.clause])
        return self._ceiling([], rows, step.rows, step.sums) <= _BELOW_ZERO

    def bound(self, variable: int, sign: int, sums: Weights, rows: Weights) -> Ceiling:
        """The ceiling that multipliers prove on the variable's sum times the sign."""
        return self._ceiling([(sign, self.circuit.sums[variable])], self.where, rows, sums)

    def _ceiling(
        self, parts: list[tuple[Number, Form]], rows: Sequence[Row], weights: Weights, sums: Weights
    ) -> Ceiling:
        """A ceiling on the parts' sum wherever the rows hold: adding rows cannot lower it."""
        demand(all(weight > 0 for weight in weights.values()), "a row has a negative multiplier")
        demand(min(sums, default=math.inf) >= self.circuit.first_gate, "'sums' lists no gate")
        parts = parts + [(weight, rows[k].form) for k, weight in weights.items()]
        pairs = [*parts, *((weight, self.circuit.sums[gate]) for gate, weight in sums.items())]
        scale = math.lcm(*{weight.denominator * form.denominator for weight, form in pairs})
        whole = [w.numerator * (scale // (w.denominator * f.denominator)) for w, f in pairs]
        last = max((max(form.terms, default=0) for _, form in parts), default=0)
        coefficients = [0] * max(last + 1, max(sums, default=0) + 1, self.circuit.first_gate)
        for factor, (_, form) in zip(whole, parts):
            for variable, coefficient in form.terms.items():
                coefficients[variable] += factor * coefficient
        tops = self._eliminate(coefficients, dict(zip(sums, whole[len(parts) :])))
        if UNBOUNDED in tops:
            return UNBOUNDED
        is_reached = all(top[1] for top in tops) and not any(rows[k].strict for k in weights)
        return Fraction(sum(top[0] for top in tops), scale), is_reached

    def _eliminate(self, coefficients: list[int], multipliers: dict[int, int]) -> list[Ceiling]:
        """Write a form as a sum of functions of one variable's sum each, and bound those.

        From the last gate to the first, c * gate = (c * gate - m * sum) + m * sum. The bracket is
        bounded over the sum's range, and the rest is a form of earlier variables.
        """
        circuit, highs, lows, tops = self.circuit, self.ceilings[1], self.ceilings[-1], []
        for gate in range(len(coefficients) - 1, circuit.first_gate - 1, -1):
            own, passed = coefficients[gate], multipliers.get(gate, 0)
            if not own and not passed:
                continue
            state, is_step = self.states[gate], gate in circuit.steps
            if state == OPEN:
                off = _top(-passed, _AT_MOST_ZERO, lows[gate])
                on = _top(-passed if is_step else own - passed, highs[gate], _BELOW_ZERO)
                tops.append(max(off, (on[0] + own, on[1]) if is_step and on != UNBOUNDED else on))
            elif passed:
                tops.append(_top(-passed, highs[gate], lows[gate]))
            if state == ON and is_step:
                coefficients[0] += own
            elif state == ON:
                passed += own
            if passed:
                for variable, coefficient in circuit.sums[gate].terms.items():
                    coefficients[variable] += passed * coefficient
        return [*tops, *self._over_inputs(coefficients)]

    def _over_inputs(self, coefficients: list[int]) -> list[Ceiling]:
        """Ceilings that add up to one on a form of the inputs. Sums of fractions would be slow."""
        totals: dict[tuple[int, bool], int] = {(1, True): coefficients[0]}
        for variable in range(1, self.circuit.first_gate):
            if slope := coefficients[variable]:
                end = self.ceilings[1 if slope > 0 else -1][variable]
                if end is UNBOUNDED:
                    return [end]
                key = end[0].denominator, end[1]
                totals[key] = totals.get(key, 0) + abs(slope) * end[0].numerator
        return [(Fraction(total, scale), is_met) for (scale, is_met), total in totals.items()]


def _top(slope: int, high: Ceiling, low: Ceiling) -> Ceiling:
    """A ceiling on slope * s, from those on s and on -s."""
    if not slope:
        return _AT_MOST_ZERO
    end = high if slope > 0 else low
    return end if end is UNBOUNDED else (abs(slope) * end[0], end[1])
