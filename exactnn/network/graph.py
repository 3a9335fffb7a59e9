"""The data of a network, on which this package's algorithms work, and its subnetworks."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from numbers import Integral
from typing import Any, TypeVar

import numpy as np

from exactnn.base.arguments import read_count
from exactnn.base.errors import InputError, LimitError, Unsupported
from exactnn.base.numerals import excerpt
from exactnn.exact.frozen import FrozenArrays, frozen
from exactnn.exact.rationals import Vector
from exactnn.exact.reading import read_vector
from exactnn.network.activation import LINEAR, RELU, Activation
from exactnn.network.layer import Layer, select, without_unread
from exactnn.network.names import check_names, unused_name

MAX_BUILT_UNITS = 1_000_000
"""The most units that are made from a few numbers that describe them."""

_Graph = TypeVar("_Graph", bound="LayerGraph")


@dataclass(frozen=True, repr=False)
class LayerGraph(FrozenArrays):
    """The fields of a Network, which describes them.

    The modules that Network's methods call take and return this base class, so none imports it.
    """

    input_names: tuple[str, ...]
    layers: tuple[Layer, ...]
    outputs: tuple[int, ...]
    unit_names: Mapping[str, int] = field(default_factory=dict, hash=False)
    notes: tuple[str, ...] = ()
    is_formula: bool = field(default=False, compare=False)

    def __post_init__(self) -> None:
        for name in ("input_names", "layers", "notes"):
            object.__setattr__(self, name, tuple(getattr(self, name)))
        object.__setattr__(self, "outputs", tuple(map(int, self.outputs)))
        object.__setattr__(self, "unit_names", {k: int(v) for k, v in self.unit_names.items()})
        check_names([*self.input_names, *self.unit_names])
        end = self.input_count
        for index, layer in enumerate(self.layers):
            sources = layer.sources.tolist()
            if sources and not 0 <= min(sources) <= max(sources) < end:
                raise InputError(f"layers[{index}] may read only the values 0 to {end - 1}")
            if len(set(sources)) < len(sources):
                raise InputError(f"layers[{index}] lists one of its sources twice")
            end += layer.unit_count
        if not self.outputs or not 0 <= min(self.outputs) <= max(self.outputs) < end:
            raise InputError(f"the outputs must be one or more of the values 0 to {end - 1}")
        if not all(self.input_count <= value < end for value in self.unit_names.values()):
            raise InputError("a name is given to a unit that does not exist")

    @property
    def input_count(self) -> int:
        """The number of inputs."""
        return len(self.input_names)

    @property
    def output_count(self) -> int:
        """The number of outputs."""
        return len(self.outputs)

    @property
    def value_count(self) -> int:
        """The number of inputs and units together."""
        return int(self.starts[-1])

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of inputs, then of units in each layer."""
        return (self.input_count, *(layer.unit_count for layer in self.layers))

    @cached_property
    def starts(self) -> np.ndarray:
        """The number of each layer's first unit, and last the number of values."""
        return frozen(np.cumsum(self.shape))

    @cached_property
    def value_names(self) -> tuple[str, ...]:
        """A distinct name for every value. Unit 2 of layer 1 is ``h1_2`` unless it has its own."""
        given = {value: name for name, value in reversed(list(self.unit_names.items()))}
        taken, names = {*self.input_names, *self.unit_names}, list(self.input_names)
        for number, layer in enumerate(self.layers, 1):
            for unit in range(1, layer.unit_count + 1):
                names.append(given.get(len(names)) or unused_name(f"h{number}_{unit}", taken))
        return tuple(names)

    @property
    def output_names(self) -> tuple[str, ...]:
        """The name of each output."""
        return tuple(self.value_names[value] for value in self.outputs)

    @property
    def has_skips(self) -> bool:
        """Whether some layer reads further back than the layer before it."""
        firsts = zip(self.starts, self.layers[1:])
        return any(layer.sources.min(initial=first) < first for first, layer in firsts)

    @property
    def is_smooth(self) -> bool:
        """Whether any unit is a sigmoid or a tanh, so that its values can only be enclosed."""
        return any(activation.is_smooth for layer in self.layers for activation in layer.groups)

    @property
    def is_plain(self) -> bool:
        """Whether it is ReLU layers with no skips, and then a linear layer of the outputs."""
        kinds = [[RELU]] * (len(self.layers) - 1) + [[LINEAR]]
        return (
            [list(layer.groups) for layer in self.layers] == kinds
            and self.outputs == tuple(range(*self.starts[-2:]))
            and not self.has_skips
        )

    def value_index(self, value: str | int) -> int:
        """The number of a ``value``, that is an input or a unit, from its name or its number."""
        if isinstance(value, str):
            if value in self.unit_names:
                return self.unit_names[value]
            if value in self.value_names:
                return self.value_names.index(value)
        elif isinstance(value, Integral) and 0 <= value < self.value_count:
            return int(value)
        shown = ", ".join(self.value_names[:12]) + (", ..." if self.value_count > 12 else "")
        raise InputError(f"the network has no value {excerpt(value)}: it has {shown}")

    def refuse_smooth(self, work: str) -> None:
        """Raise Unsupported if any unit is smooth, naming it and the ``work`` that was asked."""
        for start, layer in zip(self.starts, self.layers):
            for activation, units in layer.groups.items():
                if activation.is_smooth:
                    raise Unsupported(
                        f"{work} needs piecewise linear units, but "
                        f"{self.value_names[start + units[0]]} is a {activation.kind}"
                    )


def check_size(units: int, what: str, limit: int = MAX_BUILT_UNITS) -> None:
    """Refuse to build a network of too many units."""
    if units > limit:
        raise LimitError(f"{what} would be past the limit of {limit:,} units")


def units_of(
    network: LayerGraph,
) -> Iterator[tuple[Activation, list[tuple[dict[int, Fraction], Fraction]]]]:
    """Each unit's activation and its rows: the weights by the number of the value, and the bias."""
    for layer in network.layers:
        rows = zip(layer.rows(), layer.bias.fractions())
        for activation in layer.activations:
            yield activation, [next(rows) for _ in range(activation.arity)]


def up_to(network: _Graph, depth: int) -> _Graph:
    """The first layers, with the units of the last of them as outputs."""
    if read_count(depth, "the number of layers", 1) > len(network.layers):
        raise InputError(f"the network has {len(network.layers)} layers, fewer than {depth}")
    start, end = network.starts[depth - 1 : depth + 1].tolist()
    names = {name: value for name, value in network.unit_names.items() if value < end}
    outputs = tuple(range(start, end))
    return replace(network, layers=network.layers[:depth], outputs=outputs, unit_names=names)


def with_values(network: _Graph, outputs: Sequence[int]) -> _Graph:
    """The network that returns these values, with only the units that they depend on."""
    needed = np.zeros(network.value_count, bool)
    needed[: network.input_count] = True
    needed[list(outputs)] = True
    kept = []
    for start, layer in reversed(list(zip(network.starts, network.layers))):
        units = np.flatnonzero(needed[start : start + layer.unit_count])
        if len(units):
            kept.append(without_unread(select(layer, units)))
            needed[kept[-1].sources] = True
    numbers = np.cumsum(needed) - 1
    layers = tuple(replace(layer, sources=numbers[layer.sources]) for layer in reversed(kept))
    names = {name: numbers[value] for name, value in network.unit_names.items() if needed[value]}
    results = tuple(numbers[list(outputs)])
    return replace(network, layers=layers, outputs=results, unit_names=names)


def sums_of(network: _Graph, value: int) -> _Graph:
    """The network that returns a unit's pre-activations."""
    if value < network.input_count:
        raise InputError(f"{network.value_names[value]} is an input, which has no sum")
    part = with_values(network, [value])
    *earlier, last = part.layers
    start, rows = part.outputs[0], len(last.bias)
    return replace(
        part,
        layers=(*earlier, replace(last, activations=(LINEAR,) * rows)),
        outputs=tuple(range(start, start + rows)),
        unit_names={name: number for name, number in part.unit_names.items() if number < start},
    )


def read_output(network: LayerGraph, output: Any) -> Vector:
    """The weight of each output, from an index, a name, the weights, or None for the only one."""
    count = network.output_count
    if output is None:
        if count != 1:
            raise InputError(
                f"the network has {count} outputs: choose one, or give their weights, "
                "with output= (--output on the command line)"
            )
        output = 0
    if isinstance(output, str):
        if output not in network.output_names:
            raise InputError(f"the network has no output named {excerpt(output)}")
        output = network.output_names.index(output)
    if isinstance(output, int | np.integer):
        if not -count <= output < count:
            raise InputError(
                f"there is no output {excerpt(output)}: they run from 0 to {count - 1}"
            )
        return tuple(Fraction(k == int(output) % count) for k in range(count))
    weights = read_vector(output, "output")
    if len(weights) != count:
        raise InputError(f"output has {len(weights)} weights, but the network has {count} outputs")
    return weights


def output_labels(network: LayerGraph) -> tuple[str, ...]:
    """The outputs' names for people. An only output that was given no name is f."""
    is_named = network.output_count > 1 or network.outputs[0] in network.unit_names.values()
    return network.output_names if is_named else (unused_name("f", network.value_names),)
