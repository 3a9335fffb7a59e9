"""The torch modules that an exported network is made of. Importing this imports torch."""

import numpy as np
import torch
from torch import nn

from exactnn.formats.exporting import ActivationGroup, ExportedLayer, Selection


def build(layers: list[ExportedLayer], outputs: Selection) -> nn.Module:
    """A Sequential where each layer reads just the one before and has one kind of unit."""
    reads = [layer.reads.blocks for layer in layers] + [outputs.blocks]
    is_chain = reads == [[depth] for depth in range(len(reads))] and outputs.columns is None
    if not is_chain or any(len(layer.groups) > 1 for layer in layers):
        return LayersWithSkips(layers, outputs).eval()
    pairs = [(_linear(layer), _activation(layer.groups[0])) for layer in layers]
    modules = [each for pair in pairs for each in pair if not isinstance(each, nn.Identity)]
    return nn.Sequential(*modules).eval()


def _linear(layer: ExportedLayer) -> nn.Linear:
    module = nn.Linear(*layer.weights.shape[::-1], device="meta")  # It draws no random numbers.
    module.weight = nn.Parameter(torch.tensor(layer.weights))
    module.bias = nn.Parameter(torch.tensor(layer.bias))
    return module


def _activation(group: ActivationGroup) -> nn.Module:
    kind, parameters = group.activation.kind, group.parameters.tolist()
    if kind == "clip" and parameters[0] < parameters[1]:
        return nn.Hardtanh(*parameters)
    known = {"linear": nn.Identity, "relu": nn.ReLU, "leaky_relu": nn.LeakyReLU}
    known |= {"sigmoid": nn.Sigmoid, "tanh": nn.Tanh}
    return known[kind](*parameters) if kind in known else CustomActivation(group)


class CustomActivation(nn.Module):
    """The activations that torch has no module for."""

    def __init__(self, group: ActivationGroup) -> None:
        super().__init__()
        self.activation, self.ends = group.activation, group.parameters.tolist()

    def extra_repr(self) -> str:
        return str(self.activation)

    def forward(self, sums: torch.Tensor) -> torch.Tensor:
        match self.activation.kind:
            case "abs":
                return sums.abs()
            case "clip":
                return sums.clamp(*self.ends)
            case "max" | "min":
                rows = sums.unflatten(-1, (-1, self.activation.arity))
                return rows.amax(-1) if self.activation.kind == "max" else rows.amin(-1)
            case "step" | "sign":
                step = (sums > 0 if self.activation.strict else sums >= 0).type_as(sums)
                return step if self.activation.kind == "step" else 2 * step - 1
        raise NotImplementedError(f"a {self.activation.kind} unit has no form in torch")


class Columns(nn.Module):
    """Joins tensors side by side, and takes some of the columns."""

    def __init__(self, columns: np.ndarray | None) -> None:
        super().__init__()
        self.register_buffer("columns", None if columns is None else torch.tensor(columns))

    def forward(self, parts: list[torch.Tensor]) -> torch.Tensor:
        joined = parts[0] if len(parts) == 1 else torch.cat(parts, -1)
        return joined if self.columns is None else joined.index_select(-1, self.columns)


class MixedLayer(nn.Module):
    def __init__(self, layer: ExportedLayer) -> None:
        super().__init__()
        self.reads, self.join, self.linear = layer.reads.blocks, Columns(None), _linear(layer)
        groups = (nn.Sequential(Columns(group.rows), _activation(group)) for group in layer.groups)
        self.groups, self.order = nn.ModuleList(groups), Columns(layer.order)

    def forward(self, blocks: list[torch.Tensor]) -> torch.Tensor:
        sums = self.linear(self.join([blocks[block] for block in self.reads]))
        return self.order([group([sums]) for group in self.groups])


class LayersWithSkips(nn.Module):
    def __init__(self, layers: list[ExportedLayer], outputs: Selection) -> None:
        super().__init__()
        self.layers = nn.ModuleList(map(MixedLayer, layers))
        self.reads, self.outputs = outputs.blocks, Columns(outputs.columns)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        blocks = [inputs]
        for layer in self.layers:
            blocks.append(layer(blocks))
        return self.outputs([blocks[block] for block in self.reads])
