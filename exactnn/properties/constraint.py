"""Linear constraints on a network's inputs and outputs, and formulas made of them."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from exactnn.base.numerals import format_inequality
from exactnn.network.builder import Form
from exactnn.network.expressions.operations import Junction, comparison, joined

SparseRow = tuple[tuple[int, Fraction], ...]
"""Pairs (index, weight) in the order of the indices. No weight is zero."""


class Constraint(NamedTuple):
    """``inputs . x + outputs . y + bias >= 0``, or ``> 0`` if it is strict."""

    inputs: SparseRow
    outputs: SparseRow
    bias: Fraction
    strict: bool

    @staticmethod
    def of_form(form: Form, strict: bool) -> "Constraint":
        """From a form whose node k is input k, and whose node ~k is output k."""
        inputs = sorted([term for term in form.terms.items() if term[0] >= 0])
        outputs = sorted([(~node, weight) for node, weight in form.terms.items() if node < 0])
        return Constraint(tuple(inputs), tuple(outputs), form.constant, strict)

    def value(self, x: Sequence[Fraction], y: Sequence[Fraction]) -> Fraction:
        of_inputs = sum((weight * x[k] for k, weight in self.inputs), self.bias)
        return sum((weight * y[k] for k, weight in self.outputs), of_inputs)

    def is_met(self, x: Sequence[Fraction], y: Sequence[Fraction]) -> bool:
        value = self.value(x, y)
        return value > 0 if self.strict else value >= 0

    def row(self, input_count: int, output_count: int = 0) -> list[Fraction]:
        """The bias, then a weight for every input, then one for every output."""
        row = [self.bias] + [Fraction(0)] * (input_count + output_count)
        for start, terms in ((1, self.inputs), (1 + input_count, self.outputs)):
            for index, weight in terms:
                row[start + index] = weight
        return row

    def __invert__(self) -> "Constraint":
        """The constraint that is met just where this one is not."""
        inputs, outputs = (tuple((k, -weight) for k, weight in terms) for terms in self[:2])
        return Constraint(inputs, outputs, -self.bias, not self.strict)

    def __str__(self) -> str:
        names = [f"Y_{k}" for k, _ in self.outputs] + [f"X_{k}" for k, _ in self.inputs]
        weights = [weight for _, weight in self.outputs + self.inputs]
        return format_inequality(weights, names, self.bias, ">" if self.strict else ">=")


Formula = Constraint | Junction


def compared(relation: str, forms: Sequence[Form]) -> Formula:
    """Each form stands in the relation (<, <=, =, >= or >) to the next."""
    links = (comparison(relation, left, right) for left, right in pairwise(forms))
    return joined("and", [Constraint.of_form(*side) for link in links for side in link])
