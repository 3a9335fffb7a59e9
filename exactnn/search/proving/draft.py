"""A tree of steps while it is being written. The checker's own arithmetic tests every step."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from exactnn.base.budget import Budget
from exactnn.base.errors import LimitError
from exactnn.base.numerals import format_number
from exactnn.base.result import Json
from exactnn.certificates.fields import Number
from exactnn.certificates.networks.reading import Case, Weights
from exactnn.search.proving.branch import UNBOUNDED, Branch, Circuit, Refutation, Split

MAX_NUMBERS = 10_000_000
"""In one tree. Its file then stays below the size that can be read."""

_BITS = 20
_RELATIONS = {(1, True): "<=", (1, False): "<", (-1, True): ">=", (-1, False): ">"}


@dataclass
class Rough:
    """A branch on which floats are still at work."""

    cuts: tuple[int, ...]
    """The gates that were split on the way here."""
    clauses: set[int]
    """Those that are not yet refuted."""
    open_gates: float = math.inf
    stalls: int = 0
    """Splits since the open gates last fell by a tenth, to that number."""


class Draft:
    def __init__(self, circuit: Circuit, case: Case, budget: Budget) -> None:
        self.circuit, self.branch, self.budget = circuit, Branch(circuit, case), budget
        self.steps: list[Json] = []
        self._numbers = 0

    def split(self, split: Split) -> None:
        self._write({"step": "split", "variable": split.variable, "at": format_number(split.at)})

    def lemma(self, variable: int, sign: int, sums: Weights, rows: Weights) -> None:
        """State the bound that these multipliers prove on a sum times the sign, if it is news."""
        ceiling = self.branch.bound(variable, sign, sums, rows)
        if ceiling == UNBOUNDED:
            return
        value, is_reached = ceiling
        if variable >= self.circuit.first_gate and value < 0:
            value, is_reached = 0, False  # The gate is fixed, and how firmly does not matter.
        elif variable >= self.circuit.first_gate:
            value = _shortened(value)
        known = self.branch.ceilings[sign][variable]
        if (value * self.circuit.sums[variable].denominator, is_reached) < known:
            self.branch.assume(variable, sign, (value, is_reached))
            step = {"step": "lemma", "variable": variable, "relation": _RELATIONS[sign, is_reached]}
            self._write(step | {"value": format_number(sign * value)}, sums=sums, rows=rows)

    def refute(self, clause: int | None, sums: Weights, rows: Weights) -> bool:
        """Write a refutation, if these multipliers are one."""
        if is_valid := self.branch.refutes(Refutation(clause, sums, rows)):
            self._write({"step": "refute", "clause": clause}, sums=sums, rows=rows)
        return is_valid

    def check_time(self) -> None:
        self.budget.check("the certificate is not complete")

    def _write(self, step: dict[str, Any], **multipliers: Weights) -> None:
        for key, weights in multipliers.items():
            if weights:
                step[key] = {str(index): format_number(weights[index]) for index in sorted(weights)}
        self.steps.append(step)
        self._numbers += 4 + sum(map(len, multipliers.values()))
        if self._numbers > MAX_NUMBERS:
            raise LimitError(f"the certificate is past the limit of {MAX_NUMBERS:,} numbers")
        self.check_time()


def _shortened(value: Number) -> Number:
    """A short number stays, as a tie may rest on it. Any other is rounded up."""
    top, bottom = value.numerator.bit_length(), value.denominator.bit_length()
    if max(top, bottom) <= _BITS:
        return value
    unit = Fraction(2) ** (top - bottom - _BITS)
    return -(-value // unit) * unit
