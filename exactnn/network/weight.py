"""One weight, bias or threshold of a network: naming it, reading it and changing it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from exactnn.base.errors import InputError
from exactnn.base.numerals import excerpt
from exactnn.exact.arithmetic import add
from exactnn.exact.rationals import Rationals, narrowed
from exactnn.network.layer import Layer
from exactnn.network.names import unused_name
from exactnn.network.network import Network

_CONSTANTS = {"bias": 1, "threshold": -1}


@dataclass(frozen=True)
class Weight:
    """A place in a network, written ``source->unit``, ``bias->unit`` or ``threshold->unit``."""

    name: str
    layer: int
    row: int
    source: int | None
    """The value that it multiplies. None for a bias or a threshold."""
    sign: int = 1
    """-1 for a threshold, which is minus the bias."""

    def __str__(self) -> str:
        return self.name


def find_weight(network: Network, given: Any) -> Weight:
    """From ``"x->h"``, ``"x:h"`` or ``("x", "h")``. Row k of a max or min unit m is ``m[k]``.

    The source is any earlier value, connected or not, or else ``bias`` (None) or ``threshold``.
    """
    parts = given
    if isinstance(given, str):
        parts = [part.strip() for part in given.split("->" if "->" in given else ":")]
    if not isinstance(parts, tuple | list) or len(parts) != 2:
        example = next(weights_of(network), "x->h")
        raise InputError(
            f"a weight is written SOURCE->UNIT or SOURCE:UNIT, such as '{example}', "
            f"with bias or threshold for the source of those; not {excerpt(given)}"
        )
    source, target = parts
    layer, row, unit = _find_row(network, target)
    source = "bias" if source is None else source
    if parts[0] is None or (source in list(_CONSTANTS) and source not in network.value_names):
        return Weight(f"{source}->{unit}", layer, row, None, _CONSTANTS[source])
    value = network.value_index(source)
    if value >= network.starts[layer]:
        raise InputError(f"{network.value_names[value]} is not in a layer before {unit}")
    return Weight(f"{network.value_names[value]}->{unit}", layer, row, value)


def _find_row(network: Network, target: Any) -> tuple[int, int, str]:
    indexed = isinstance(target, str) and target not in network.value_names
    match = re.fullmatch(r"(.*)\[([0-9]{1,9})\]", target) if indexed else None
    value = network.value_index(match[1] if match else target)
    name = network.value_names[value]
    if value < network.input_count:
        raise InputError(f"{name} is an input, and no weight leads into it")
    index = int(np.searchsorted(network.starts, value, side="right")) - 1
    layer, unit = network.layers[index], value - network.starts[index]
    arity, offset = layer.activations[unit].arity, int(match[2]) if match else 0
    if offset >= arity or (arity > 1 and not match):
        raise InputError(f"{name} has the sums {name}[0] to {name}[{arity - 1}]: name one")
    return index, int(layer.row_starts[unit]) + offset, _row_name(name, offset, arity)


def _row_name(unit: str, offset: int, arity: int) -> str:
    return unit if arity == 1 else f"{unit}[{offset}]"


def weights_of(network: Network) -> Iterator[Weight]:
    """Every entry of every layer's matrix, row by row, each row followed by its bias."""
    names = network.value_names
    for index, (start, layer) in enumerate(zip(network.starts.tolist(), network.layers)):
        for unit, activation in enumerate(layer.activations):
            for offset in range(activation.arity):
                row = int(layer.row_starts[unit]) + offset
                target = _row_name(names[start + unit], offset, activation.arity)
                for source in layer.sources.tolist():
                    yield Weight(f"{names[source]}->{target}", index, row, source)
                yield Weight(f"bias->{target}", index, row, None)


def value_of(network: Network, weight: Weight) -> Fraction:
    layer = network.layers[weight.layer]
    if weight.source is None:
        return weight.sign * layer.bias[weight.row].fractions().item()
    row = layer.dense_weights()[weight.row]
    return Fraction(sum(row[layer.sources == weight.source].fractions()))


def with_weight(network: Network, weight: Weight, value: Fraction) -> Network:
    """The network with this one number changed."""
    layer, change = network.layers[weight.layer], weight.sign * (value - value_of(network, weight))
    if weight.source is None:
        layer = replace(layer, bias=add(layer.bias, _single(layer.bias.shape, weight.row, change)))
    else:
        layer = _with_added(layer, weight.row, weight.source, change)
    layers = list(network.layers)
    layers[weight.layer] = layer
    return replace(network, layers=tuple(layers))


def with_weight_as_input(network: Network, weight: Weight) -> Network:
    """The network with a new first input, which stands for the weight times what it multiplies.

    That factor does not depend on the weight, so changing the weight moves this input along a line.
    """
    layers = [
        replace(layer, sources=layer.sources + 1)
        for layer in with_weight(network, weight, Fraction(0)).layers
    ]
    layers[weight.layer] = _with_added(layers[weight.layer], weight.row, 0, Fraction(weight.sign))
    inputs = (unused_name("term", network.value_names), *network.input_names)
    names = {name: value + 1 for name, value in network.unit_names.items()}
    return Network(inputs, tuple(layers), tuple(value + 1 for value in network.outputs), names)


def _with_added(layer: Layer, row: int, source: int, change: Fraction) -> Layer:
    sources, matrix = layer.sources, layer.dense_weights()
    if source not in sources:
        sources = np.append(sources, source)
        matrix = Rationals.concatenate([matrix, Rationals(np.zeros((len(matrix), 1), np.int64))], 1)
    place = (row, sources.tolist().index(source))
    matrix = add(matrix, _single(matrix.shape, place, change))
    return replace(layer, sources=sources, weights=matrix)


def _single(shape: tuple[int, ...], place: Any, number: Fraction) -> Rationals:
    values = np.zeros(shape, object)
    values[place] = number.numerator
    return Rationals(narrowed(values), number.denominator)
