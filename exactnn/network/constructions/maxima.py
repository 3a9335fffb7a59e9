"""The maximum of several numbers, with few layers."""

from collections import Counter
from fractions import Fraction
from itertools import permutations

from exactnn.base.arguments import read_count
from exactnn.base.errors import InputError
from exactnn.base.public import public
from exactnn.network.activation import LINEAR, RELU
from exactnn.network.builder import Builder, Form
from exactnn.network.counts import check_size
from exactnn.network.flattening import flatten
from exactnn.network.layer import Layer
from exactnn.network.names import default_input_names
from exactnn.network.network import Network

_SIX = {
    ("12 12", "34 34"): Fraction(1, 720),
    ("12 13", "14 56"): Fraction(1, 360),
    ("12 13", "45 46"): Fraction(-1, 1440),
    ("12 34", "13 56"): Fraction(-1, 360),
}
"""The weight of max(sum of m_ij on the left, sum on the right), in each order of the inputs."""


def maximum(count: int) -> Network:
    """The largest of ``count`` inputs, with ceil(log2(count)) hidden layers.

    >>> maximum(3)([1, 7, -2])
    (Fraction(7, 1),)
    """
    check_size(4 * read_count(count, "count", 1), "the maximum")
    forms, layers, end = [{value: 1} for value in range(count)], [], count
    while len(forms) > 1:  # max(a, b) = relu(a) - relu(-a) + relu(b - a)
        firsts = forms[::2]
        rows = [side for form in firsts for side in (form, _negated(form))]
        forms, seconds = (
            [{end + k: 1, end + k + 1: -1} for k in range(0, len(rows), 2)],
            forms[1::2],
        )
        for winner, first, second in zip(forms, firsts, seconds):
            winner[end + len(rows)] = 1
            rows.append(_negated(first) | second)
        layers.append(Layer.from_rows(rows, [0] * len(rows), [RELU] * len(rows)))
        end += len(rows)
    layers.append(Layer.from_rows(forms, [0], [LINEAR]))
    return Network(default_input_names(count), tuple(layers), (end,))


def _negated(terms: dict[int, int]) -> dict[int, int]:
    return {value: -weight for value, weight in terms.items()}


@public
def maximum_in_two_layers(count: int, *, plain: bool = True) -> Network:
    """The largest of 5 or of 6 inputs, with two hidden layers where a knockout takes three.

    The identities are from arXiv 2505.14338 and 2607.21651. With ``plain=False`` the hidden units
    are their two-way maxima, with skip connections, which makes fewer activation regions.

    >>> net = maximum_in_two_layers(5)
    >>> len(net.layers) - 1, net([3, 1, 4, 1, -5])
    (2, (Fraction(4, 1),))
    """
    if read_count(count, "count") not in (5, 6):
        raise InputError("this construction is for 5 or 6 numbers; maximum takes any count")
    builder = Builder()
    inputs = [builder.input(name) for name in default_input_names(count)]
    network = builder.network([(_five if count == 5 else _six)(builder, inputs)])
    return flatten(network) if plain else network


def _five(builder: Builder, inputs: list[Form]) -> Form:
    def larger(first: Form, second: Form) -> Form:
        return builder.extreme("max", [first, second])

    x1, x2, x3, x4, x5 = inputs
    a, b, c = larger(2 * x5, x1 + x2), larger(2 * x5, x3 + x4), larger(x1 + x2, x3 + x4)
    added = [larger(a, larger(x, x3) + larger(x, x4)) for x in (x1, x2)]
    added += [larger(b, larger(x1, y) + larger(x2, y)) for y in (x3, x4)]
    added += [larger(2 * x5, c)]
    added += [-larger(larger(2 * x5, x + y), c) for x in (x1, x2) for y in (x3, x4)]
    return Form.sum((Fraction(1, 2), term) for term in added)


def _six(builder: Builder, inputs: list[Form]) -> Form:
    def renamed(side: str, order: tuple[int, ...]) -> tuple[tuple[int, ...], ...]:
        return tuple(sorted(tuple(sorted(order[int(k) - 1] for k in ij)) for ij in side.split()))

    def summed(side: tuple[tuple[int, ...], ...]) -> Form:
        return Form.sum((1, builder.extreme("max", [inputs[i], inputs[j]])) for i, j in side)

    total = Form()
    for sides, weight in _SIX.items():
        orders = permutations(range(6))
        terms = Counter(tuple(sorted(renamed(side, order) for side in sides)) for order in orders)
        for term, repeats in terms.items():
            total.absorb(builder.extreme("max", [summed(side) for side in term]), weight * repeats)
    return total
