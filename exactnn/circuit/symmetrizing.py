"""Sums of a network over all orders of its inputs, without a copy of it for each order.

A symmetric function is known by its values on the sorted cone, x1 >= x2 >= ... >= xn. There many
units keep one state, and max(xi, xj) is just an input, so the n! copies have few units in all.
"""

import math
from collections.abc import Callable, Hashable, Sequence
from fractions import Fraction
from functools import lru_cache, partial
from itertools import accumulate, chain, permutations
from operator import mul

import numpy as np

from exactnn.base.budget import check_time
from exactnn.base.errors import LimitError
from exactnn.circuit.cancelling import Rewriter
from exactnn.network.activation import Activation, is_extreme
from exactnn.network.builder import Form, Unit
from exactnn.network.flattening import in_relus
from exactnn.network.graph import check_size, units_of, with_values
from exactnn.network.network import Network

MAX_ORDERS = 362_880
"""The most ways to choose, in order, the inputs that one network reads. This is 9!."""

MAX_SYMMETRIZED_UNITS = 100_000


class Symmetrizer(Rewriter):
    """Writes networks under every order of the inputs, in units that they all share.

    Each distinct form has a number, and a value is an array with one such number for each order.
    An operation is worked out once for each distinct pair of operands.
    """

    def __init__(self, input_names: Sequence[str], is_sorted: bool) -> None:
        """With ``is_sorted``, the results hold only on the sorted cone."""
        super().__init__()
        self._names, self._is_sorted = input_names, is_sorted
        self._forms: list[Form] = []
        self._numbers: dict[Hashable, int] = {}
        self._results: dict[Hashable, dict[int, int]] = {}
        for name in input_names:
            self._number(self._builder.input(name))

    def sums(self, network: Network) -> list[Form]:
        """Each output, summed over all orders."""
        outputs, repeats = self._outputs(network)
        tallies = (zip(*map(np.ndarray.tolist, np.unique(o, return_counts=True))) for o in outputs)
        return [Form.sum((repeats * n, self._forms[k]) for k, n in tally) for tally in tallies]

    def copy(self, network: Network) -> list[Form]:
        """Each output, for the inputs in their own order."""
        outputs = self._values(network, {k: np.array([k]) for k in range(len(self._names))})
        return [self._forms[output[0]] for output in outputs]

    def is_plainly_symmetric(self, network: Network) -> bool:
        """Whether all orders are seen to give the same forms. Many symmetric functions fail."""
        if math.perm(len(self._names), len(_inputs_read(network))) > MAX_ORDERS:
            return False
        return all((output == output[0]).all() for output in self._outputs(network)[0])

    def network(self, outputs: Sequence[Form]) -> Network:
        whole = Network.of_graph(self._builder.graph(outputs, self._names, last_layer=True))
        return with_values(whole, whole.outputs)

    def _outputs(self, network: Network) -> tuple[list[np.ndarray], int]:
        """For each choice of the inputs that are read; and how many orders give each choice."""
        count, read = len(self._names), _inputs_read(network)
        if math.perm(count, len(read)) > MAX_ORDERS:
            raise LimitError(
                f"a network that reads {len(read)} of {count} inputs is past the limit of "
                f"{MAX_ORDERS:,} orders"
            )
        inputs = dict(zip(read, _choices(count, len(read))))
        return self._values(network, inputs), math.factorial(count - len(read))

    def _values(self, network: Network, values: dict[int, np.ndarray]) -> list[np.ndarray]:
        for value, (activation, rows) in enumerate(units_of(network), network.input_count):
            total, *others = (self._sum(values, *row) for row in rows)
            apply = partial(self._activated, activation)
            for other in others:  # A maximum is taken two at a time, which has fewer cases.
                total = self._each(activation.kind, apply, total, other)
            if activation.kind != "linear" and not is_extreme(activation):
                total = self._each(activation, apply, total)
            values[value] = total
        return [values[value] for value in network.outputs]

    def _sum(
        self, values: dict[int, np.ndarray], weights: dict[int, Fraction], bias: Fraction
    ) -> np.ndarray:
        total = None
        for value, weight in weights.items():
            term = values[value]
            term = term if weight == 1 else self._each(weight, partial(mul, weight), term)
            total = term if total is None else self._each("+", Form.__add__, total, term)
        if total is not None and not bias:
            return total
        constant = np.array([self._number(Form({}, bias))])
        return constant if total is None else self._each("+", Form.__add__, total, constant)

    def _each(self, name: Hashable, work: Callable[..., Form], *operands: np.ndarray) -> np.ndarray:
        """An operation on one or two values, whose results are kept under its name."""
        check_time()
        keys = operands[0] if len(operands) == 1 else operands[0] | operands[1] << 32
        distinct, places = np.unique(keys, return_inverse=True)
        known, listed = self._results.setdefault(name, {}), distinct.tolist()
        for key in listed:
            if key not in known:
                check_time()
                numbers = (key & 2**32 - 1, key >> 32)[: len(operands)]
                known[key] = self._number(work(*(self._forms[k] for k in numbers)))
        return np.array([known[key] for key in listed])[places]

    def _number(self, form: Form) -> int:
        key = frozenset(form.terms.items()), form.constant
        number = self._numbers.setdefault(key, len(self._forms))
        if number == len(self._forms):
            check_size(len(self._builder.units), "the sums over all orders", MAX_SYMMETRIZED_UNITS)
            self._forms.append(form)
        return number

    def _activated(self, activation: Activation, *rows: Form) -> Form:
        unit = Unit(activation, rows)
        return self._step(unit) if activation.is_threshold else in_relus(unit, self._relu)

    def _relu(self, total: Form) -> Form:
        """On the sorted cone, w.x >= 0 just if the partial sums of w are >= 0 and the last is 0."""
        count = len(self._names)
        partial_sums = [0, *accumulate(total.terms.get(node, 0) for node in range(count))]
        if self._is_sorted and not partial_sums[-1]:
            on_units = (weight for node, weight in total.terms.items() if node >= count)
            parts = [total.constant, *partial_sums, *on_units]  # No unit is ever negative.
            if min(parts) >= 0 or max(parts) <= 0:
                return total if min(parts) >= 0 else Form()
        return super()._relu(total)


def _inputs_read(network: Network) -> list[int]:
    read = {value for layer in network.layers for row in layer.rows() for value in row}
    return sorted(value for value in {*read, *network.outputs} if value < network.input_count)


@lru_cache(maxsize=9)
def _choices(count: int, chosen: int) -> np.ndarray:
    """A column for each way to choose so many of ``count`` inputs in order."""
    flat = np.fromiter(chain.from_iterable(permutations(range(count), chosen)), np.int64)
    return flat.reshape(math.perm(count, chosen), chosen).T.copy()
