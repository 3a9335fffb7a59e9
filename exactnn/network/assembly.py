"""Wiring whole networks together: in series, in parallel, or after an affine map.

What flows from one network to the next is a *readout*: a linear Layer over the values placed so
far. It is not placed itself, but multiplied into the layers that read it, so wiring adds no depth.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np

from exactnn.base.errors import InputError
from exactnn.base.numerals import excerpt
from exactnn.base.signals import uninterrupted
from exactnn.exact.arithmetic import add, product, reduced, sparse_product
from exactnn.exact.rationals import Rationals
from exactnn.exact.reading import Floats, check_ordered, read_arrays
from exactnn.exact.sparse import SparseRationals
from exactnn.network.activation import LINEAR
from exactnn.network.evaluation import read_inputs
from exactnn.network.graph import LayerGraph
from exactnn.network.layer import Layer, affine, concatenated, picking, select
from exactnn.network.names import default_input_names, natural_order, read_names


class Assembly:
    """Collects the layers of networks that are fed one after another, or side by side."""

    def __init__(self, input_names: Sequence[str]) -> None:
        self._input_names = tuple(input_names)
        self._count = len(input_names)
        self._placed: list[tuple[int, int, Layer]] = []
        """Each layer, after its depth and the number of its first unit."""
        self._names: dict[str, int] = {}
        self._uses = dict.fromkeys(input_names, 1)
        self._notes: dict[str, None] = {}
        self.depth = 0

    def feed(
        self, network: LayerGraph, readout: Layer | None, depth: int | None = None, suffix: str = ""
    ) -> Layer:
        """Place a network that reads a readout, at a depth or else last. Gives its own readout."""
        depth = self.depth if depth is None else depth
        body, outputs = split(network)
        count, shift = network.input_count, self._count - network.input_count
        for level, layer in enumerate(body, depth):
            self._placed.append((level, self._count, _substituted(layer, readout, count, shift)))
            self._count += layer.unit_count
        self.depth = max(self.depth, depth + len(body))
        for name, value in network.unit_names.items():
            if value + shift < self._count:
                self._names[self._fresh(name + suffix)] = value + shift
        self._notes.update(dict.fromkeys(network.notes))
        return _substituted(outputs, readout, count, shift)

    def graph(self, readout: Layer, like: Sequence[LayerGraph] = ()) -> LayerGraph:
        """The network that returns a readout. ``like`` are the networks whose outputs it holds."""
        numbers, layers = self._by_depth()
        readout = replace(readout, sources=numbers[readout.sources])
        names = {name: int(numbers[value]) for name, value in self._names.items()}
        outputs = None if any(map(_ends_linearly, like)) else _picked(readout)
        if outputs is None or not layers:
            outputs = list(range(self._count, self._count + readout.unit_count))
            layers.append(readout)
            names |= {self._fresh(name): outputs[place] for name, place in _output_names(like)}
        return LayerGraph(
            self._input_names, tuple(layers), tuple(outputs), names, tuple(self._notes)
        )

    def _by_depth(self) -> tuple[np.ndarray, list[Layer]]:
        """The final number of each value, and one layer for each depth."""
        numbers, count, layers = np.arange(self._count), len(self._input_names), []
        for _, level in groupby(sorted(self._placed), key=lambda placed: placed[0]):
            parts = []
            for _, start, layer in level:
                numbers[start : start + layer.unit_count] = count + np.arange(layer.unit_count)
                count += layer.unit_count
                parts.append(replace(layer, sources=numbers[layer.sources]))
            layers.append(concatenated(parts))
        return numbers, layers

    def _fresh(self, wanted: str) -> str:
        """A second unit called a becomes a_2, and so on."""
        name = wanted
        while name in self._uses:
            self._uses[wanted] += 1
            name = f"{wanted}_{self._uses[wanted]}"
        self._uses[name] = 1
        return name


def _ends_linearly(network: LayerGraph) -> bool:
    return bool(network.layers) and list(network.layers[-1].groups) == [LINEAR]


def split(network: LayerGraph) -> tuple[tuple[Layer, ...], Layer]:
    """The layers before a last linear one, and the readout of the outputs."""
    if not _ends_linearly(network):
        return network.layers, picking(network.outputs)
    last, outputs = network.layers[-1], np.array(network.outputs)
    rows = outputs - network.starts[-2]
    if (rows < 0).any():
        last = concatenated([last, picking(outputs[rows < 0])])
        rows[rows < 0] = np.arange(network.layers[-1].unit_count, last.unit_count)
    return network.layers[:-1], select(last, rows)


def _substituted(layer: Layer, readout: Layer | None, count: int, shift: int) -> Layer:
    """The layer with a readout in place of the first ``count`` values, and the rest renumbered."""
    is_fed = layer.sources < count
    fed, others = layer.sources[is_fed], layer.sources[~is_fed] + shift
    if readout is None or not len(fed):
        return replace(layer, sources=others)
    if isinstance(layer.weights, Rationals) and isinstance(readout.weights, Rationals):
        rows = Rationals.concatenate([readout.weights, readout.bias.reshape(-1, 1)], axis=1)
        image = product(layer.weights[:, is_fed], rows[fed])
        weights = Rationals.concatenate([image[:, :-1], layer.weights[:, ~is_fed]], axis=1)
        sources, bias = np.concatenate([readout.sources, others]), add(layer.bias, image[:, -1])
        return Layer(sources, reduced(weights), reduced(bias), layer.activations)
    columns = concatenated([select(readout, fed), *([picking(others)] if len(others) else [])])
    columns = select(columns, np.argsort(np.argsort(~is_fed, kind="stable")))
    bias = add(layer.bias, product(layer.weights, columns.bias.reshape(-1, 1)).reshape(-1))
    matrix = sparse_product(layer.sparse_weights(), columns.spread())
    return Layer.from_sparse(matrix, reduced(bias), layer.activations)


def _picked(readout: Layer) -> list[int] | None:
    """The values that a readout picks, if that is all that it does."""
    matrix = readout.spread()
    ones = Rationals(np.ones(readout.unit_count, np.int64))
    is_bare = (np.diff(matrix.starts) == 1).all() and not readout.bias.values.any()
    return matrix.columns.tolist() if is_bare and matrix.entries == ones else None


def _output_names(networks: Sequence[LayerGraph]) -> list[tuple[str, int]]:
    """The names on last linear layers, each with its place among all the outputs."""
    found, before = [], 0
    for network in networks:
        places: Mapping[int, int] = {v: k for k, v in enumerate(network.outputs, before)}
        if _ends_linearly(network):
            for name, value in network.unit_names.items():
                if value >= network.starts[-2] and value in places:
                    found.append((name, places[value]))
        before += network.output_count
    return found


def composed(networks: Sequence[LayerGraph]) -> LayerGraph:
    """Each network after the one that follows it."""
    assembly = Assembly(networks[-1].input_names)
    readout = assembly.feed(networks[-1], _inputs_of(networks[-1], networks[-1].input_names))
    for position in reversed(range(len(networks) - 1)):
        if networks[position].input_count != readout.unit_count:
            raise InputError(
                f"network {position + 1} takes {networks[position].input_count} inputs, but the "
                f"one after it, which is applied first, has {readout.unit_count} outputs"
            )
        readout = assembly.feed(networks[position], readout)
    return assembly.graph(readout, networks[:1])


def stacked(networks: Sequence[LayerGraph]) -> LayerGraph:
    """The networks side by side."""
    names, own_names = shared_inputs(networks)
    assembly = Assembly(names)
    readouts = [
        assembly.feed(network, _inputs_of(network, names, own), depth=0)
        for network, own in zip(networks, own_names)
    ]
    return assembly.graph(concatenated(readouts), networks)


def summed(networks: Sequence[LayerGraph]) -> LayerGraph:
    counts = [network.output_count for network in networks]
    if len(set(counts)) > 1:
        raise InputError(
            f"networks that are added need equally many outputs, not {excerpt(counts)}"
        )
    ones, zeros = np.ones(sum(counts), np.int64), np.zeros(counts[0], np.int64)
    return _mixed(stacked(networks), Rationals(ones), Rationals(zeros))


def scaled(network: LayerGraph, factor: Any, shift: Any = 0, floats: Floats = "auto") -> LayerGraph:
    count, given, numbers = network.output_count, {"factor": factor, "shift": shift}, []
    for name, array in zip(given, read_arrays(given, floats)):
        if array.shape not in ((), (count,)):
            raise InputError(f"{name} must be one number or {count}, not of shape {array.shape}")
        numbers.append(Rationals(np.broadcast_to(array.values, count).copy(), array.denominator))
    return _mixed(network, *numbers)


def shared_inputs(networks: Sequence[LayerGraph]) -> tuple[Sequence[str], list[Sequence[str]]]:
    """The inputs that networks have between them, and for each the ones that it reads."""
    own: list[Sequence[str]] = [network.input_names for network in networks]
    unnamed = [names for names in own if names and names == default_input_names(len(names))]
    named = _union([names for names in own if names not in unnamed])
    if unnamed and "x0" in named and not set(_union(unnamed)) <= set(named):
        raise InputError(
            "one network numbers its inputs from x0 and another from x1: "
            "give both the same names with with_input_names"
        )
    if unnamed and named and not any(re.fullmatch("x[1-9][0-9]*", name) for name in named):
        if any(len(names) != len(named) for names in unnamed):
            raise InputError(
                f"cannot match the inputs {excerpt(list(named))} with unnamed ones of another "
                "number: name them with with_input_names"
            )
        own = [named if names in unnamed else names for names in own]
    return _union(own), own


def _union(lists: Sequence[Sequence[str]]) -> Sequence[str]:
    """The first list that has every name, or else all of them in natural order."""
    every = {name for names in lists for name in names}
    return next((names for names in lists if len(names) == len(every)), natural_order(every))


def _inputs_of(
    network: LayerGraph, names: Sequence[str], own: Sequence[str] | None = None
) -> Layer | None:
    places = {name: place for place, name in enumerate(names)}
    return picking([places[name] for name in own or names]) if network.input_count else None


def _mixed(network: LayerGraph, weights: Rationals, bias: Rationals) -> LayerGraph:
    """Output k of the network, times its weight, goes to output k modulo their new number."""
    columns, count = np.arange(len(weights)), len(bias)
    matrix = SparseRationals.from_entries((count, len(columns)), columns % count, columns, weights)
    layer = Layer.from_sparse(matrix, bias, (LINEAR,) * count)
    outputs = tuple(range(len(columns), len(columns) + count))
    return composed([LayerGraph(default_input_names(len(columns)), (layer,), outputs), network])


def precomposed(
    network: LayerGraph, matrix: Any, offset: Any, input_names: Sequence[str] | None, floats: Floats
) -> LayerGraph:
    count = network.input_count
    offset = np.zeros(count, np.int64) if offset is None else offset
    weights, bias = read_arrays({"the matrix": matrix, "the offset": offset}, floats)
    if len(weights.shape) != 2 or len(weights) != count or bias.shape != (count,):
        raise InputError(
            f"the matrix needs a row, and the offset an entry, for each of {count} inputs, but "
            f"their shapes are {weights.shape} and {bias.shape}"
        )
    width = weights.shape[1]
    names = default_input_names(width) if input_names is None else read_names(input_names, width)
    assembly = Assembly(names)
    return assembly.graph(assembly.feed(network, affine(weights, bias)), [network])


def sliced(
    network: LayerGraph, points: Sequence[Any], input_names: Sequence[str] | None, floats: Floats
) -> LayerGraph:
    if len(points) < 2:
        raise InputError("a slice takes two points for a line, or three for a plane: slice(p, q)")
    given = {f"point {number}": point for number, point in enumerate(points, 1)}
    columns = []
    for name, point in given.items():
        check_ordered(point, name)
        columns.append(read_inputs(network, point, name, floats).reshape(-1, 1))
    for name, column in zip(given, columns):
        if len(column) != network.input_count:
            raise InputError(
                f"{name} has {len(column)} coordinates, "
                f"but the network has {network.input_count} inputs"
            )
    directions = add(Rationals.concatenate(columns[1:], axis=1), -columns[0])
    with uninterrupted():  # Only a slice needs flint.
        from exactnn.exact.linear import rank
    if rank(directions) < len(points) - 1:
        flaws = {2: "are equal, so they span no line", 3: "lie on a line, so they span no plane"}
        raise InputError(f"the points {flaws.get(len(points), 'are affinely dependent')}")
    if input_names is None:
        short = {2: ["t"], 3: ["s", "t"]}
        input_names = short.get(len(points), [f"t{k}" for k in range(1, len(points))])
    return precomposed(network, directions, columns[0].reshape(-1), input_names, floats)
