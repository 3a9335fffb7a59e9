"""Any network without its stable, repeated and unread units. The result may skip layers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import chain, islice, repeat
from typing import Literal

from exactnn.base.budget import check_time
from exactnn.circuit.lowering import Hyperplanes
from exactnn.exact.rationals import Rationals
from exactnn.network.activation import LINEAR, Activation, is_extreme
from exactnn.network.builder import Builder, Form, Unit, units_over
from exactnn.network.bypassing import bypassed
from exactnn.network.graph import with_values
from exactnn.network.network import Network

UnitState = Literal["on", "off", "both"]

_FEW_WEIGHTS = 200
"""For each layer. With so few, Fractions cost less than arrays."""


def choices(activation: Activation) -> int:
    """A unit's number of entries in a pattern."""
    if activation.kind in ("linear", "max", "min"):
        return activation.arity - 1
    return 2 if activation.kind == "clip" else 1


def stable_pieces(network: Network, states: Sequence[UnitState]) -> dict[int, int]:
    """By its value, the piece that each stable unit of one argument is on, for `bypassed`.

    ``states`` are those of the first entries of the pattern. Linear units count as stable.
    """
    return {
        value: own.count("on")
        for value, activation, own in _by_unit(network, states)
        if "both" not in own and not is_extreme(activation)
    }


def _by_unit(
    network: Network, states: Sequence[UnitState]
) -> Iterator[tuple[int, Activation, list[UnitState]]]:
    unread: Iterator[UnitState] = chain(states, repeat("both"))
    activations = (unit for layer in network.layers for unit in layer.activations)
    for value, activation in enumerate(activations, network.input_count):
        yield value, activation, list(islice(unread, choices(activation)))


def pruned(network: Network, states: Sequence[UnitState]) -> Network:
    """A network that is equal wherever the entries of the pattern have these states."""
    if _is_large_and_dense(network):  # The rest of the work is done in Fractions.
        network, states = _multiplied_out(network, states)
    builder = _MergingBuilder()
    values = [builder.input(name) for name in network.input_names]
    for unit, (_, _, own) in zip(units_over(network, values), _by_unit(network, states)):
        check_time()
        values.append(_reduced(builder, unit, own))
    for name, value in network.unit_names.items():
        if values[value].node in builder.units:
            builder.name(name, values[value])
    outputs = [values[value] for value in network.outputs]
    ends_linearly = bool(network.layers) and list(network.layers[-1].groups) == [LINEAR]
    whole = builder.graph(outputs, network.input_names, network.notes, ends_linearly)
    moved = dict(zip(network.outputs, whole.outputs))
    names = {name: moved[value] for name, value in network.unit_names.items() if value in moved}
    whole = replace(whole, unit_names={**whole.unit_names, **names})
    return with_values(Network.of_graph(whole), whole.outputs)


def _is_large_and_dense(network: Network) -> bool:
    matrices = [layer.weights for layer in network.layers]
    sizes = [each.values.size for each in matrices if isinstance(each, Rationals)]
    return len(sizes) == len(matrices) and sum(sizes) > _FEW_WEIGHTS * len(sizes)


def _multiplied_out(
    network: Network, states: Sequence[UnitState]
) -> tuple[Network, list[UnitState]]:
    """The network without its stable units of one argument, and the states of those left."""
    pieces, outputs = stable_pieces(network, states), set(network.outputs)
    left = {v: own for v, _, own in _by_unit(network, states) if v not in pieces or v in outputs}
    rest = with_values(bypassed(network, pieces), [*network.outputs, *left])
    rest = replace(rest, outputs=rest.outputs[: network.output_count])
    return rest, [state for own in left.values() for state in own]


def _reduced(builder: Builder, unit: Unit, states: Sequence[UnitState]) -> Form:
    """A unit's value, with only the choices that go both ways."""
    activation, total = unit.activation, unit.rows[0]
    if activation.kind in ("linear", "max", "min"):
        rivals = [total]
        for row, state in zip(unit.rows[1:], states):  # A term that is on beats all before it.
            rivals = [row] if state == "on" else rivals + [row] * (state == "both")
        return builder.extreme(activation.kind, rivals)
    if set(states) == {"both"}:
        return builder.unit(activation, total)
    if activation.kind == "clip":
        above_low, above_high = (
            builder.relu(total - end) if state == "both" else (total - end) * (state == "on")
            for end, state in zip((activation.low, activation.high), states)
        )
        return above_low - above_high + activation.low
    is_on = states[0] == "on"
    if activation.is_threshold:
        return Form({}, Fraction(1 if is_on else -(activation.kind == "sign")))
    return total if is_on else total * _slope_below(activation)


def _slope_below(activation: Activation) -> Fraction:
    """Of a ReLU, a leaky ReLU or an absolute value."""
    return Fraction(-1) if activation.kind == "abs" else activation.slope


class _MergingBuilder(Builder):
    """Writes a unit in terms of an earlier one that switches on the same hyperplane."""

    def __init__(self) -> None:
        super().__init__()
        self._hyperplanes: Hyperplanes[Form] = Hyperplanes()
        self._firsts: dict[object, tuple[Activation, Form, Fraction]] = {}
        """For each way to switch on a hyperplane: a unit's activation, value and scale."""
        self._extremes: dict[object, Form] = {}

    def unit(self, activation: Activation, *rows: Form) -> Form:
        if is_extreme(activation):
            key = activation, frozenset((frozenset(r.terms.items()), r.constant) for r in rows)
            return self._extremes.setdefault(key, super().unit(activation, *rows))
        (total,) = rows
        is_straight = activation.kind == "leaky_relu" and activation.slope == 1
        if activation.kind == "clip" or not total.terms or is_straight:
            return total if is_straight else super().unit(activation, total)
        terms = total.terms | {-1: total.constant} if total.constant else total.terms
        plane, scale = self._hyperplanes.first_on(terms, total)
        zero_side = activation.strict == (scale > 0) if activation.is_threshold else None
        if (id(plane), zero_side) not in self._firsts:
            self._firsts[id(plane), zero_side] = activation, super().unit(activation, total), scale
        first, value, first_scale = self._firsts[id(plane), zero_side]
        ratio = scale / first_scale
        if activation.is_threshold:
            fires = value if first.kind == "step" else (value + 1) * Fraction(1, 2)
            fires = fires if ratio > 0 else -fires + 1
            return fires if activation.kind == "step" else 2 * fires - 1
        # With the slope s below 0, a unit is ((1 + s) z + (1 - s) |z|) / 2.
        own, theirs = _slope_below(activation), _slope_below(first)
        share = abs(ratio) * (1 - own) / (1 - theirs)
        return value * share + total * ((1 + own - share * (1 + theirs) / ratio) / 2)
