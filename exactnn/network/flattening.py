"""Rewriting a network with ReLUs, in layers that each read only the one before."""

from collections.abc import Callable, Sequence

from exactnn.network.activation import RELU, Activation
from exactnn.network.builder import Builder, Form, Unit, of_node, units_over
from exactnn.network.counts import check_size
from exactnn.network.network import Network, as_network

Relu = Callable[[Form], Form]

MAX_CARRYING_UNITS = 200_000
"""The most units that may be added to carry values past layers."""


def flatten(network: Network) -> Network:
    """The same function with no skip connections: ReLU layers, and then one linear layer.

    A value that skips is carried by ReLUs, and abs, clip, leaky ReLU, max and min are written in
    ReLUs. Threshold and smooth units stay as they are. The activation regions may change.

    >>> flat = flatten(Network.from_expression("x + y - 2*relu(x + y - 1)"))
    >>> flat.is_plain, flat.shape, flat([1, 1])
    (True, (2, 5, 1), (Fraction(0, 1),))
    """
    if as_network(network).is_plain:
        return network
    builder = _LayeredBuilder()
    values = [builder.input(name) for name in network.input_names]
    for unit in units_over(network, values):
        if unit.activation.is_threshold or unit.activation.is_smooth:
            values.append(builder.unit(unit.activation, *unit.rows))
        else:
            values.append(in_relus(unit, builder.relu))
    for name, value in network.unit_names.items():
        if values[value].node in builder.units:
            builder.name(name, values[value])
    depth = max(builder.depths, default=0)
    outputs = [builder.carried(values[value], depth) for value in network.outputs]
    return builder.network(outputs, notes=network.notes, last_layer=True)


def in_relus(unit: Unit, relu: Relu) -> Form:
    """The value of a continuous, piecewise linear unit, from ReLUs alone."""
    activation, total = unit.activation, unit.rows[0]
    match activation.kind:
        case "relu":
            return relu(total)
        case "abs":
            return relu(total) + relu(-total)
        case "leaky_relu":
            return relu(total) - relu(-total) * activation.slope
        case "clip":
            return relu(total - activation.low) - relu(total - activation.high) + activation.low
        case "max":
            return _largest(unit.rows, relu)
        case "min":
            return -_largest([-row for row in unit.rows], relu)
    return total


def _largest(forms: Sequence[Form], relu: Relu) -> Form:
    """A knockout, so that k forms take ceil(log2 k) layers. Each match keeps the shorter form."""
    while len(forms) > 1:
        pairs = [sorted(pair, key=lambda f: len(f.terms)) for pair in zip(forms[::2], forms[1::2])]
        forms = [*(kept + relu(other - kept) for kept, other in pairs), *forms[2 * len(pairs) :]]
    return forms[0]


class _LayeredBuilder(Builder):
    """Carries whatever a unit reads up to the layer just before it."""

    def __init__(self) -> None:
        super().__init__()
        self._copies: dict[int, list[Form]] = {}
        """For a node, its value at its own depth and at each one after."""
        self._added = 0

    def unit(self, activation: Activation, *rows: Form) -> Form:
        depth = max((self.depths[node] for row in rows for node in row.terms), default=0)
        return super().unit(activation, *(self.carried(row, depth) for row in rows))

    def carried(self, form: Form, depth: int) -> Form:
        """The same form, in nodes of just this depth."""
        copies = [(weight, self._copy(node, depth)) for node, weight in form.terms.items()]
        return Form.sum(copies, form.constant)

    def _copy(self, node: int, depth: int) -> Form:
        copies = self._copies.setdefault(node, [of_node(node)])
        kind = self.units[node].activation.kind if node in self.units else "input"
        is_never_negative = kind in ("relu", "step", "sigmoid")
        signs = (1,) if is_never_negative else (1, -1)
        while self.depths[node] + len(copies) <= depth:
            self._added += len(signs)
            check_size(self._added, "carrying the values that skip", MAX_CARRYING_UNITS)
            halves = [(sign, Builder.unit(self, RELU, copies[-1] * sign)) for sign in signs]
            copies.append(Form.sum(halves))
        return copies[depth - self.depths[node]]
