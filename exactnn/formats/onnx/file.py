"""Networks in ONNX files."""

import json
import math
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from exactnn.base.arguments import read_counts
from exactnn.base.errors import InputError, Unsupported
from exactnn.base.files import located, parse_json, read_bytes
from exactnn.base.numerals import excerpt
from exactnn.formats.exporting import Rounder
from exactnn.formats.graph.tensors import Graph, Tensor, in_operator
from exactnn.formats.onnx.messages import REAL_TYPES, parse_model, read_tensor, result_type, typed
from exactnn.formats.onnx.operators import GIVE_SHAPE, OPERATORS, operator_of
from exactnn.formats.onnx.scikit_operators import CLASSIFIER
from exactnn.network.network import Network

_NAMES_KEY, _NOTES_KEY = "exactnn.input_names", "exactnn.notes"
_OWN_DOMAINS = ("", "ai.onnx")


def read(
    path: Path, *, drop_softmax: bool = False, input_shape: Sequence[int] | None = None
) -> Network:
    data = read_bytes(path)
    with located(path):
        model, graph = parse_model(data), Graph()
        stored = {tensor.name: tensor for tensor in model.graph.initializer}
        sparse = {tensor.values.name for tensor in model.graph.sparse_initializer}
        inputs = [g for g in model.graph.input if g.name not in stored and g.name not in sparse]
        if not inputs or (input_shape is not None and len(inputs) > 1):
            raise InputError(f"the graph has {len(inputs)} inputs, where one is needed")
        known: dict[str, Tensor] = {g.name: _input(graph, g, input_shape) for g in inputs}
        types = {given.name: given.type.tensor_type.elem_type for given in inputs}
        types |= {name: tensor.data_type for name, tensor in stored.items()}
        version = _version(model)
        nodes = _in_order(model.graph.node, types.keys())
        wanted, labels = _outputs(model.graph, nodes)
        nodes, needed = _needed(nodes, wanted)
        _refuse_unknown(nodes, model.producer_name)
        for name in needed & stored.keys():
            known[name] = read_tensor(stored[name], path.parent)
            graph.count_work(math.prod(known[name].shape))
        graph.notes.update(dict.fromkeys(_texts(model, _NOTES_KEY) or ()))
        graph.notes.update({f"the label {excerpt(name)} was left out": None for name in labels})
        for node in nodes:
            with in_operator(f"{node.op_type} {excerpt(node.name or node.output[0])}"):
                results = _run(node, version, known, types, path.parent)
                graph.count_work(sum(math.prod(result.shape) for result in results.values()))
                known.update(results)
        outputs = [_look_up(name, known) for name in wanted]
        return graph.network(outputs, drop_softmax, _texts(model, _NAMES_KEY))


def write(network: Network, allow_rounding: bool, *, dtype: str = "float32") -> bytes:
    from exactnn.formats.onnx.export import to_model

    model, notes = to_model(network, Rounder(dtype, allow_rounding))
    for key, texts in ((_NAMES_KEY, network.input_names), (_NOTES_KEY, notes)):
        model.metadata_props.add(key=key, value=json.dumps(texts))
    return model.SerializeToString()


def _texts(model: Any, key: str) -> list[str] | None:
    """A list that ``write`` left in the model's metadata."""
    for entry in model.metadata_props:
        if entry.key == key:
            with located(key):
                texts = parse_json(str(entry.value))
                if not isinstance(texts, list) or not all(isinstance(t, str) for t in texts):
                    raise InputError("this must be a list of texts")
            return texts
    return None


def _version(model: Any) -> int:
    """The version of the operator set. The oldest files name none, and mean 1."""
    versions = {entry.version for entry in model.opset_import if entry.domain in _OWN_DOMAINS}
    if not versions and model.ir_version >= 3:
        raise InputError("it names no operator set, on which the operators' meanings depend")
    return max(versions, default=1)


def _input(graph: Graph, given: Any, chosen: Sequence[int] | None) -> Tensor:
    """Only the first of several sizes can be the batch. If it is open, it is taken as 1."""
    described, name = given.type.tensor_type, excerpt(given.name)
    if described.elem_type not in REAL_TYPES:
        raise Unsupported(f"the input {name} is not a tensor of floats")
    sizes, is_declared = (
        [axis.dim_value for axis in described.shape.dim],
        described.HasField("shape"),
    )
    shown = excerpt([axis.dim_param or axis.dim_value for axis in described.shape.dim])
    first = int(len(sizes) > 1)
    if chosen is None:
        if not is_declared or min(sizes[first:], default=1) < 1:
            raise InputError(f"the input {name} has the open shape {shown}: {GIVE_SHAPE}")
        graph.has_open_batch |= min(sizes, default=1) < 1
        return graph.input([max(size, 1) for size in sizes])
    shape = read_counts(chosen, "input_shape")
    differs = any(0 < size != wanted for size, wanted in zip(sizes[first:], shape[first:]))
    if sizes and (differs or len(shape) != len(sizes)):
        raise InputError(f"the input {name} has the shape {shown}, not {excerpt(list(shape))}")
    return graph.input(shape)


def _in_order(nodes: Sequence[Any], given: Collection[str]) -> list[Any]:
    """The nodes as they are listed, except that one waits for what a later node makes for it."""
    unmade = {name for node in nodes for name in node.output if name and name not in given}
    waiting: dict[str, list[tuple[Any, list[str]]]] = {}
    ordered = []
    for listed in nodes:
        ready = [(listed, list(listed.input))]
        while ready:
            node, unchecked = ready.pop()
            while unchecked and unchecked[-1] not in unmade:
                unchecked.pop()
            if unchecked:
                waiting.setdefault(unchecked[-1], []).append((node, unchecked))
                continue
            ordered.append(node)
            unmade.difference_update(node.output)
            ready += [each for name in node.output for each in waiting.pop(name, ())]
    for name in waiting:
        raise InputError(f"{excerpt(name)} is computed in a circle")
    return ordered


def _outputs(graph: Any, nodes: Sequence[Any]) -> tuple[list[str], list[str]]:
    """The outputs to read, and a classifier's labels, which are left out if it has scores too."""
    chosen: set[str] = set()
    for node in nodes:
        if _operator(node) in ("ArgMax", CLASSIFIER):
            chosen.update(node.output[:1])
        elif not chosen.isdisjoint(node.input):
            chosen.update(node.output)
    discrete = (g.name for g in graph.output if g.type.tensor_type.elem_type not in REAL_TYPES)
    labels = [name for name in discrete if name in chosen]
    others = [given.name for given in graph.output if given.name not in labels]
    return (others, labels) if others else (labels, [])


def _needed(nodes: Sequence[Any], outputs: Sequence[str]) -> tuple[list[Any], set[str]]:
    """The nodes that the outputs depend on, in order, and the tensors that those read."""
    kept, needed = [], set(outputs)
    for node in reversed(nodes):
        if not needed.isdisjoint(filter(None, node.output)):
            kept.append(node)
            needed.update(node.input)
    return kept[::-1], needed


def _operator(node: Any) -> str:
    return node.op_type if node.domain in _OWN_DOMAINS else f"{node.domain}.{node.op_type}"


def _refuse_unknown(nodes: Sequence[Any], producer: str) -> None:
    if unknown := [name for name in dict.fromkeys(map(_operator, nodes)) if name not in OPERATORS]:
        listed = ", ".join(map(excerpt, unknown[:8]))
        subject = f"operator {listed} is" if len(unknown) == 1 else f"operators {listed} are"
        hint = ". If the estimator is linear, from_sklearn reads it" * (producer == "skl2onnx")
        raise Unsupported(f"the {subject} not supported{hint}")


def _look_up(name: str, known: dict[str, Tensor]) -> Tensor:
    if name not in known:
        raise InputError(
            f"{excerpt(name)} is no input, dense initializer or supported output of an earlier node"
        )
    return known[name]


def _run(
    node: Any, version: int, known: dict[str, Tensor], types: dict[str, int], folder: Path
) -> dict[str, Tensor]:
    """The node's results, by name. Their element type is entered in ``types``."""
    operands = [_look_up(name, known) if name else None for name in node.input]
    attributes = {attribute.name: _value(attribute, folder) for attribute in node.attribute}
    attributes.pop("consumed_inputs", None)  # A hint about memory in the first operator sets.
    if node.op_type == "Split":
        attributes["num_outputs"] = len(node.output)
    if node.op_type == "BatchNormalization":
        attributes.setdefault("training_mode", any(node.output[1:]))
    kind = result_type(node, types)
    if node.op_type == "CastLike":
        attributes["to"] = kind
    results = operator_of(_operator(node), version)(*operands, **attributes)
    types.update(dict.fromkeys(node.output, kind))
    named = zip(node.output, results if isinstance(results, list) else [results])
    return {name: typed(result, kind) for name, result in named if result is not None}


def _value(attribute: Any, folder: Path) -> Any:
    match attribute.type:
        case attribute.FLOAT:
            return attribute.f
        case attribute.INT:
            return attribute.i
        case attribute.STRING:
            return attribute.s.decode()
        case attribute.TENSOR:
            return read_tensor(attribute.t, folder)
        case attribute.FLOATS:
            return np.array(attribute.floats, np.float32)
        case attribute.INTS:
            return list(attribute.ints)
        case attribute.STRINGS:
            return [text.decode() for text in attribute.strings]
    raise Unsupported(f"the attribute {excerpt(attribute.name)} is of a kind that is not supported")
