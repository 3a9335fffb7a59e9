"""The gates of networks under all orders of their inputs, which are few on the sorted cone."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import accumulate, permutations
from math import factorial, perm

from exactnn.base.errors import LimitError
from exactnn.certificates.fields import in_time
from exactnn.certificates.networks.circuit import Circuit
from exactnn.certificates.networks.forms import Form, combined
from exactnn.certificates.networks.reading import Network, Unit

MAX_CHECKED_ORDERS = 362_880


class Orders(Circuit):
    """If ``is_sorted``, its forms have their networks' values only where x1 >= x2 >= ... >= xn.

    Each distinct form has a number, and a value is a list with one such number for each order. The
    constant and the inputs keep their own numbers.
    """

    def __init__(self, input_count: int, is_sorted: bool) -> None:
        super().__init__(input_count)
        self._is_sorted = is_sorted
        self._forms: list[Form] = []
        self._numbers: dict[object, int] = {}
        self._operations: dict[object, Callable[..., int]] = {}
        for form in self.sums:
            self._number(form)

    def summed(self, network: Network) -> list[Form]:
        """Each output's sum over all orders."""
        outputs, repeats = self._outputs(network)
        return [
            combined(*((repeats * n, self._forms[k]) for k, n in Counter(output).items()))
            for output in outputs
        ]

    def distinct(self, network: Network) -> list[list[Form]]:
        """The outputs under each order, without repeats."""
        found = dict.fromkeys(zip(*self._outputs(network)[0]))
        return [[self._forms[k] for k in numbers] for numbers in found]

    def _outputs(self, network: Network) -> tuple[list[Sequence[int]], int]:
        """For each choice of the inputs that are read; and how many orders give each choice."""
        used = {v for unit in network.units for row in unit.rows for v in row.terms}
        used |= {1 + output for output in network.outputs}
        read = [v for v in range(1, 1 + len(network.inputs)) if v in used]
        count = self.first_gate - 1
        if (size := perm(count, len(read))) > MAX_CHECKED_ORDERS:
            raise LimitError(f"a network is past the checker's {MAX_CHECKED_ORDERS:,} orders")
        values: dict[int, Sequence[int]] = {0: [0] * size}
        values.update(zip(read, zip(*permutations(range(1, 1 + count), len(read)))))
        for value, unit in enumerate(network.units, 1 + len(network.inputs)):
            total, *others = (self._sum(row, values) for row in unit.rows)
            for other in others:
                total = self._activated(unit, total, other)
            values[value] = total if others else self._activated(unit, total)
        return [values[1 + output] for output in network.outputs], factorial(count - len(read))

    def _sum(self, row: Form, values: dict[int, Sequence[int]]) -> Sequence[int]:
        total = None
        for value, top in in_time(row.terms.items() or [(0, 0)]):
            term = values[value]
            if top != row.denominator:
                term = self._scaled(term, top, row.denominator)
            total = term if total is None else self._each("+", _added, total, term)
        return total or ()

    def _scaled(self, value: Sequence[int], top: int, bottom: int) -> Sequence[int]:
        return self._each((top, bottom), lambda form: combined((top, form), over=bottom), value)

    def _activated(self, unit: Unit, *sums: Sequence[int]) -> Sequence[int]:
        """A max or a min takes its sums two at a time."""
        name = unit.kind, unit.parameters
        return self._each(name, lambda *forms: self._value(unit, *forms), *sums)

    def _each(self, name: object, work: Callable[..., Form], *operands: Iterable[int]) -> list[int]:
        """An operation under each order. It is done once for the same name and operands."""

        def on_numbers(*numbers: int) -> int:
            return self._number(work(*(self._forms[k] for k in in_time(numbers))))

        return list(map(self._operations.setdefault(name, cache(on_numbers)), *operands))

    def _number(self, form: Form) -> int:
        key = frozenset(form.terms.items()), form.denominator
        if self._numbers.setdefault(key, len(self._forms)) == len(self._forms):
            self._forms.append(form)
        return self._numbers[key]

    def _relu(self, total: Form) -> Form:
        """By Abel's summation, w.x is the sum of (w1 + ... + wk) (xk - xk+1) if w adds up to 0.

        On the sorted cone those differences are never negative, and neither is any gate or 1.
        """
        inputs = range(1, self.first_gate)
        factors = [0, *accumulate(total.terms.get(v, 0) for v in inputs)]
        if self._is_sorted and not factors[-1]:
            factors += [weight for v, weight in total.terms.items() if v not in inputs]
            if min(factors) >= 0:
                return total
            if max(factors) <= 0:
                return Form({})
        return super()._relu(total)


def _added(first: Form, second: Form) -> Form:
    return combined((1, first), (1, second))
