"""Computations in which values may be multiplied, as a weight that is unknown multiplies a unit."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from exactnn.base.budget import check_time
from exactnn.network.activation import RELU, Activation
from exactnn.network.builder import Builder, Form, of_node


class Step(NamedTuple):
    """A unit and its pre-activations or, with no activation, the product of two forms."""

    activation: Activation | None
    forms: Sequence[Form]


class ProductBuilder(Builder):
    """A builder whose graph has a unit with no weights in the place of each product."""

    def __init__(self) -> None:
        super().__init__()
        self.products: dict[int, Step] = {}

    def placeholder(self) -> int:
        """A new node, whose value the graph does not give."""
        return self._add(RELU, [Form()], 1)

    def times(self, left: Form, right: Form) -> Form:
        if not (left.terms and right.terms):
            return left * right.constant if left.terms else right * left.constant
        self.products[node := self.placeholder()] = Step(None, (left + 0, right + 0))
        return of_node(node)

    def steps_for(self, forms: Iterable[Form], given: Iterable[int] = ()) -> dict[int, Step]:
        """In order, the steps that lead to these forms from the inputs and the given nodes."""
        needed, found = {node for form in forms for node in form.terms}, {}
        for node in sorted(self.units.keys() - given, reverse=True):
            if node in needed:
                unit = self.units[node]
                found[node] = self.products.get(node) or Step(unit.activation, unit.rows)
                needed.update(*(form.terms for form in found[node].forms))
        return dict(reversed(found.items()))

    def replay(
        self, steps: Mapping[int, Step], given: Mapping[int, Form]
    ) -> Callable[[Form], Form]:
        """Take another builder's steps from given values. The result translates its forms."""
        values = dict(given)

        def translated(form: Form) -> Form:
            return Form.sum(((w, values[node]) for node, w in form.terms.items()), form.constant)

        for node, (activation, forms) in steps.items():
            check_time()
            own = map(translated, forms)
            values[node] = self.times(*own) if activation is None else self.unit(activation, *own)
        return translated
