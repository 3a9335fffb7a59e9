"""Linear constraints on a network's inputs and outputs, and formulas made of them."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from exactnn.base.errors import LimitError
from exactnn.base.numerals import format_inequality
from exactnn.network.builder import Form

MAX_FORMULA_DEPTH = 100
"""How deeply and, or and not may alternate."""

Terms = tuple[tuple[int, Fraction], ...]
"""Pairs (index, weight) in the order of the indices. No weight is zero."""


class Constraint(NamedTuple):
    """``inputs . x + outputs . y + bias >= 0``, or ``> 0`` if it is strict."""

    inputs: Terms
    outputs: Terms
    bias: Fraction
    strict: bool

    @staticmethod
    def of_form(form: Form, strict: bool) -> "Constraint":
        """From a form whose node k is input k, and whose node ~k is output k."""
        inputs = sorted(term for term in form.terms.items() if term[0] >= 0)
        outputs = sorted((~node, weight) for node, weight in form.terms.items() if node < 0)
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


class Junction(NamedTuple):
    word: str
    """and, or, or not. A "not" has one part."""
    parts: tuple["Formula", ...]
    depth: int


Formula = Constraint | Junction


def joined(word: str, parts: Iterable[Formula]) -> Formula:
    """The formula ``word(*parts)``. An "and" of nothing is true, an "or" of nothing false."""
    flat: list[Formula] = []
    depth = 1
    for part in parts:
        if isinstance(part, Constraint):
            flat.append(part)
        elif part.word == word != "not":
            flat += part.parts
            depth = max(depth, part.depth)
        else:
            flat.append(part)
            depth = max(depth, part.depth + 1)
    if depth > MAX_FORMULA_DEPTH:
        raise LimitError(f"the condition is nested past the limit of {MAX_FORMULA_DEPTH} levels")
    return flat[0] if len(flat) == 1 and word != "not" else Junction(word, tuple(flat), depth)


def compared(relation: str, forms: Sequence[Form]) -> Formula:
    """Each form stands in the relation (<, <=, =, >= or >) to the next."""
    found = []
    for left, right in pairwise(forms):
        if relation[0] != "<":
            found.append(Constraint.of_form(left - right, relation == ">"))
        if relation[0] != ">":
            found.append(Constraint.of_form(right - left, relation == "<"))
    return joined("and", found)
