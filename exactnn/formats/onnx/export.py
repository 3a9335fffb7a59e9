"""A network as an ONNX model, with one input of shape (batch, inputs) and one output."""

from typing import Any

import numpy as np

from exactnn.formats.exporting import ActivationGroup, Rounder, Selection, exported_layers
from exactnn.formats.onnx.messages import DOUBLE, FLOAT, INT64, messages
from exactnn.network.network import Network

_OPERATOR_SET, _IR_VERSION = 13, 7
_ELEMENT_TYPES = {"float32": FLOAT, "float64": DOUBLE, "int64": INT64}
_PLAIN = {"relu": "Relu", "abs": "Abs", "sigmoid": "Sigmoid", "tanh": "Tanh"}


def to_model(network: Network, rounder: Rounder) -> tuple[Any, list[str]]:
    """The ModelProto, and the notes that go with it."""
    layers, outputs = exported_layers(network, rounder)
    model = messages().ModelProto(ir_version=_IR_VERSION, producer_name="exactnn")
    model.opset_import.add(domain="", version=_OPERATOR_SET)
    writer, blocks = _Writer(model.graph, rounder.dtype), ["input"]
    for layer in layers:
        read = writer.select(blocks, layer.reads)
        sums = writer.node("Gemm", read, layer.weights, layer.bias, transB=1)
        parts = [writer.activate(writer.take(sums, group.rows), group) for group in layer.groups]
        blocks.append(writer.take(writer.join(parts), layer.order))
    writer.finish(writer.select(blocks, outputs), network)
    notes = [*network.notes, *rounder.report()]
    model.doc_string = "\n".join(notes)
    return model, notes


class _Writer:
    def __init__(self, graph: Any, dtype: np.dtype) -> None:
        self._graph, self._dtype = graph, dtype

    def node(self, operator: str, *operands: str | np.ndarray, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in operands]
        result = f"{operator.lower()}{len(self._graph.node)}"
        node = self._graph.node.add(op_type=operator, name=result, input=names, output=[result])
        fields = {int: "i", float: "f", list: "ints"}
        kinds = {int: "INT", float: "FLOAT", list: "INTS"}
        for name, value in attributes.items():
            node.attribute.add(name=name, type=kinds[type(value)], **{fields[type(value)]: value})
        return result

    def _constant(self, array: np.ndarray) -> str:
        return self._graph.initializer.add(
            name=f"constant{len(self._graph.initializer)}",
            dims=array.shape,
            data_type=_ELEMENT_TYPES[array.dtype.name],
            raw_data=array.astype(array.dtype.newbyteorder("<")).tobytes(),
        ).name

    def join(self, parts: list[str]) -> str:
        return parts[0] if len(parts) == 1 else self.node("Concat", *parts, axis=1)

    def take(self, tensor: str, columns: np.ndarray | None) -> str:
        if columns is None:
            return tensor
        return self.node("Gather", tensor, columns.astype(np.int64), axis=1)

    def select(self, blocks: list[str], wanted: Selection) -> str:
        return self.take(self.join([blocks[block] for block in wanted.blocks]), wanted.columns)

    def activate(self, sums: str, group: ActivationGroup) -> str:
        activation, parameters = group.activation, group.parameters
        match activation.kind:
            case "linear":
                return sums
            case "leaky_relu" if self._dtype == np.float32:
                return self.node("LeakyRelu", sums, alpha=float(parameters[0]))
            case "leaky_relu":  # LeakyRelu's slope is an attribute, so only a float32.
                return self.node("PRelu", sums, parameters)
            case "clip":
                return self.node("Clip", sums, *map(np.array, parameters))
            case "max" | "min":
                rows = self.node("Reshape", sums, np.array([0, -1, activation.arity], np.int64))
                return self.node(f"Reduce{activation.kind.title()}", rows, axes=[2], keepdims=0)
            case "step" | "sign":
                zero, one, two = (np.array(number, self._dtype) for number in range(3))
                fires = self.node("Greater" if activation.strict else "GreaterOrEqual", sums, zero)
                step = self.node("Cast", fires, to=_ELEMENT_TYPES[self._dtype.name])
                if activation.kind == "step":
                    return step
                return self.node("Sub", self.node("Mul", step, two), one)
        return self.node(_PLAIN[activation.kind], sums)

    def finish(self, result: str, network: Network) -> None:
        graph = self._graph
        if not graph.node or graph.node[-1].output[0] != result:
            self.node("Identity", result)
        graph.node[-1].output[0], graph.name = "output", "network"
        ends = (graph.input.add(name="input"), graph.output.add(name="output"))
        for end, count in zip(ends, (network.input_count, network.output_count)):
            end.type.tensor_type.elem_type = _ELEMENT_TYPES[self._dtype.name]
            end.type.tensor_type.shape.dim.add(dim_param="batch")
            end.type.tensor_type.shape.dim.add(dim_value=count)
