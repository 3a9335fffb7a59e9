"""Networks to and from the JSON of docs/reference/network-format.md."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np

from exactnn.base.errors import InputError, Unsupported
from exactnn.base.files import located
from exactnn.base.numerals import excerpt
from exactnn.base.result import Json
from exactnn.exact.rationals import Rationals
from exactnn.exact.reading import Floats, read_weights
from exactnn.exact.sparse import SparseRationals
from exactnn.network.activation import read_activations
from exactnn.network.graph import LayerGraph
from exactnn.network.layer import Layer
from exactnn.network.names import add_unit_names, default_input_names, read_names

FORMAT = "exactnn.network"
VERSION = 1

_KEYS = ("format", "version", "inputs", "layers", "outputs", "notes")
_LAYER_KEYS = ("sources", "weights", "bias", "activation", "names")


def to_json(network: LayerGraph) -> Json:
    names: dict[int, list[str]] = {}
    for name, value in network.unit_names.items():
        names.setdefault(value, []).append(name)
    layers, first = [], 0
    for start, layer in zip(network.starts.tolist(), network.layers):
        layers.append(_layer_json(layer, range(first, start)))
        own = [names.get(value) for value in range(start, start + layer.unit_count)]
        if any(own):
            layers[-1]["names"] = [name[0] if name and len(name) == 1 else name for name in own]
        first = start
    data = {"format": FORMAT, "version": VERSION, "inputs": list(network.input_names)}
    data |= {"layers": layers, "outputs": list(network.outputs)}
    return data | {"notes": list(network.notes)} if network.notes else data


def _layer_json(layer: Layer, previous: range) -> Json:
    data: Json = {}
    if isinstance(layer.weights, SparseRationals):
        values = map(str, layer.sources[layer.weights.columns].tolist())
        pairs = zip(values, layer.weights.entries.texts().tolist())
        data["weights"] = [dict(islice(pairs, n)) for n in np.diff(layer.weights.starts).tolist()]
    else:
        if layer.sources.tolist() != list(previous):
            data["sources"] = layer.sources.tolist()
        data["weights"] = layer.weights.texts().tolist()
    data["bias"] = layer.bias.texts().tolist()
    if len(layer.groups) == 1:
        return data | {"activation": layer.activations[0].to_json()}
    return data | {"activation": [activation.to_json() for activation in layer.activations]}


def from_json(data: Any, floats: Floats) -> LayerGraph:
    check_header(data, {"format": FORMAT, "version": VERSION})
    check_keys(data, _KEYS, ["layers"], "a network")
    entries = read_list(data["layers"], '"layers"')
    numbers = _read_numbers(entries, floats)
    values = _Values(_input_names(data, entries, numbers))
    layers = []
    for index, entry in enumerate(entries):
        activation = entry.get("activation", "linear" if index == len(entries) - 1 else "relu")
        with located(f"layers[{index}]"):
            weights, bias = numbers[2 * index : 2 * index + 2]
            layers.append(_read_layer(entry, weights, bias, activation, values, floats))
            values.add_layer(layers[-1].unit_count, entry.get("names"))
    outputs = values.numbers(data["outputs"], '"outputs"') if "outputs" in data else values.previous
    notes = read_list(data.get("notes", []), '"notes"')
    if not all(isinstance(note, str) for note in notes):
        raise InputError('"notes" must be a list of texts')
    return LayerGraph(values.inputs, tuple(layers), tuple(outputs), values.named, tuple(notes))


class _Values:
    """The values that the layers read so far make available, by number and by name."""

    def __init__(self, inputs: tuple[str, ...]) -> None:
        self.inputs = inputs
        self.named: dict[str, int] = {}
        self.previous = range(len(inputs))
        self._input_numbers = {name: number for number, name in enumerate(inputs)}

    def add_layer(self, count: int, names: Any) -> None:
        self.previous = range(self.previous.stop, self.previous.stop + count)
        if names is not None:
            add_unit_names(self.named, names, self.previous.start, count)

    def numbers(self, references: Any, what: str) -> list[int]:
        references = read_list(references, what)
        with located(what):
            return [self._number(reference) for reference in references]

    def _number(self, reference: Any) -> int:
        number = reference
        if isinstance(reference, str):
            is_number = reference.isdecimal() and len(reference) < 19
            by_name = self.named.get(reference, self._input_numbers.get(reference))
            number = int(reference) if is_number else by_name
        if type(number) is not int or not 0 <= number < self.previous.stop:
            raise InputError(
                f"{excerpt(reference)} is neither the name of an input or an earlier unit, "
                f"nor a number from 0 to {self.previous.stop - 1}"
            )
        return number


def _is_sparse(entry: Json) -> bool:
    return all(isinstance(row, Mapping) for row in entry["weights"])


def _read_numbers(entries: list[Any], floats: Floats) -> list[Rationals]:
    """Weights and bias of each layer in turn. Sparse weights come as one flat list."""
    arrays = {}
    for index, entry in enumerate(entries):
        with located(f"layers[{index}]"):
            check_keys(entry, _LAYER_KEYS, ["weights"], "a layer")
            rows = read_list(entry["weights"], '"weights"')
        flat = [weight for row in rows for weight in row.values()] if _is_sparse(entry) else rows
        arrays[f"layers[{index}].weights"] = flat
        arrays[f"layers[{index}].bias"] = entry.get("bias", [0] * len(rows))
    return read_weights(arrays, floats)


def _input_names(data: Json, entries: list[Json], numbers: list[Rationals]) -> tuple[str, ...]:
    if "inputs" in data:
        return read_names(read_list(data["inputs"], '"inputs"'))
    if not entries or not len(entries[0]["weights"]):
        raise InputError("a network needs at least one layer, with at least one unit")
    if "sources" in entries[0] or _is_sparse(entries[0]):
        raise InputError('"inputs" is needed when the first layer picks its sources')
    return default_input_names(numbers[0].shape[-1])


def _read_layer(
    entry: Json, read: Rationals, bias: Rationals, activation: Any, values: _Values, floats: Floats
) -> Layer:
    rows = entry["weights"]
    activations = read_activations(activation, len(rows), floats)
    if not _is_sparse(entry):
        given = entry.get("sources")
        sources = values.previous if given is None else values.numbers(given, '"sources"')
        return Layer(np.array(sources), read, bias, activations)
    if "sources" in entry:
        raise InputError('rows that are objects name their own sources: leave out "sources"')
    if len(read.shape) != 1:
        raise InputError("each weight must be one number")
    columns = values.numbers([key for row in rows for key in row], '"weights"')
    owners = np.repeat(np.arange(len(rows)), [len(row) for row in rows])
    shape = (len(rows), values.previous.stop)
    weights = SparseRationals.from_entries(shape, owners, columns, read)
    return Layer.from_sparse(weights, bias, activations)


def check_header(data: Any, header: Mapping[str, Any]) -> None:
    """A file typed by hand may leave out its format and its version, but not give others."""
    for key, wanted in header.items() if isinstance(data, Mapping) else ():
        if data.get(key, wanted) != wanted:
            fault = Unsupported if key == "version" else InputError
            raise fault(f"the {key} is {excerpt(data[key])}, not {wanted!r}")


def check_keys(data: Any, allowed: Sequence[str], needed: Sequence[str], what: str) -> None:
    if not isinstance(data, Mapping):
        keys = f' with "{needed[0]}"' if needed else ""
        raise InputError(f"{what} must be an object{keys}, not {excerpt(data)}")
    for key in data:
        if key not in allowed:
            raise InputError(f"unknown key {excerpt(key)}: {what} has {', '.join(allowed)}")
    for key in needed:
        if key not in data:
            raise InputError(f'{what} needs "{key}"')


def read_list(given: Any, what: str) -> list[Any]:
    if not isinstance(given, list | tuple | np.ndarray):
        raise InputError(f"{what} must be a list, not {excerpt(given)}")
    return list(given)
