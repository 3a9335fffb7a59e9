"""Rewriting a network with ReLUs, in layers that each read only the one before."""

from collections.abc import Callable, Sequence

from exactnn.base.public import public
from exactnn.network.activation import RELU, Activation, pieces_of
from exactnn.network.builder import Builder, Form, Unit, of_node, units_over
from exactnn.network.graph import check_size
from exactnn.network.network import Network, as_network

_Relu = Callable[[Form], Form]

MAX_CARRYING_UNITS = 200_000
"""The most units that may be added to carry values past layers."""


@public
def flatten(network: Network) -> Network:
    """Rewrite a network as ReLU layers with no skip connections, and then one linear layer.

    abs, clip, leaky ReLU, max and min are written in ReLUs. Threshold and smooth units stay as they
    are. A value is carried past a layer in one ReLU, or in two if it may be negative.

    Parameters
    ----------
    network

    Returns
    -------
    Network
        The same function, so with the same linear regions. The activation regions may differ.

    Examples
    --------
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
    return Network.of_graph(builder.graph(outputs, notes=network.notes, last_layer=True))


def in_relus(unit: Unit, relu: _Relu) -> Form:
    """The value of a continuous, piecewise linear unit, from ReLUs alone."""
    activation, total = unit.activation, unit.rows[0]
    if activation.kind == "max":
        return _largest(unit.rows, relu)
    if activation.kind == "min":
        return -_largest([-row for row in unit.rows], relu)
    if activation.kind == "relu":
        return relu(total)
    kinks, gains, offsets, _ = pieces = pieces_of(activation)
    if not kinks:
        return total
    # The first kink gets a ReLU on each side, so that the pre-activation need not be carried.
    terms = [(gains[1], total - kinks[0]), (-gains[0], -total + kinks[0])]
    terms += [(change, total - kink) for kink, change in pieces.bends[1:]]
    at_kink = gains[0] * kinks[0] + offsets[0]
    return Form.sum(((weight, relu(form)) for weight, form in terms if weight), at_kink)


def _largest(forms: Sequence[Form], relu: _Relu) -> Form:
    """The maximum in pairs, so that k forms take ceil(log2 k) layers. The shorter form skips."""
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
