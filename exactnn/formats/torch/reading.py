"""A network from a torch module: traced, read, and compared. Importing this imports torch."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import fx, nn

from exactnn.base.arguments import read_counts
from exactnn.base.errors import ExactNNError, InputError
from exactnn.formats.torch.borrowing import borrowed
from exactnn.formats.torch.comparing import are_alike, compare
from exactnn.formats.torch.exported import example_shape
from exactnn.formats.torch.operators import OPERATORS
from exactnn.formats.torch.tracing import SymbolicRun, name_of, running, trace
from exactnn.network.network import Network

_GIVE_SHAPE = "give input_shape: the shape of a tensor that you would pass"

_KEEPS_SIZE = {
    *("size", "getattr", "flatten", "view", "reshape", "float", "double", "to", "contiguous"),
    *("add", "sub", "mul", "div", "truediv", "neg", "abs", "relu", "clamp", "dropout"),
    *("batch_norm", "sign"),
}
"""What may come before the first linear layer, if its size is to be taken for the input's."""

_ALONG_AXES = {
    *("sum", "mean", "max", "min", "amax", "amin", "getitem", "index_select", "split", "chunk"),
    *("cat", "concat", "stack", "size", "select", "unbind", "einsum"),
}
"""What may act on a vector otherwise than on a batch of one."""


def read_module(module: nn.Module, input_shape: Any, drop_softmax: bool) -> Network:
    root = nn.Sequential(module)
    input_shape = example_shape(module) if input_shape is None else input_shape
    with borrowed(root):
        nodes = trace(root)
        run = SymbolicRun(
            root, nodes, _shape(input_shape, nodes, root), _like_input(root, input_shape)
        )
        network = run.network(drop_softmax)
        if input_shape is None and not _ALONG_AXES.isdisjoint(map(name_of, nodes)):
            _check_batch(root, run, network)
    compare(root, run, network)
    return network


def _like_input(root: nn.Module, given: Any) -> torch.Tensor:
    """A tensor with the type and device that the module's input has."""
    tensors = (*root.parameters(), given, *root.buffers(), torch.empty(0))
    return next(t for t in tensors if isinstance(t, torch.Tensor) and t.is_floating_point())


def _shape(given: Any, nodes: Sequence[fx.Node], root: nn.Module) -> Sequence[int]:
    if given is not None:
        is_example = isinstance(given, torch.Tensor | np.ndarray)
        return read_counts(given.shape if is_example else given, "input_shape")
    for node in nodes:
        if name_of(node) == "linear" and isinstance(layer := _owner(node, root), nn.Linear):
            return (1, layer.in_features)
        if name_of(node) in OPERATORS.keys() - _KEEPS_SIZE and not _reads_a_size(node):
            break
    raise InputError(f"{_GIVE_SHAPE}, batch included, as (1, 1, 28, 28)")


def _reads_a_size(node: fx.Node) -> bool:
    return name_of(node) == "getitem" and name_of(node.all_input_nodes[0]) in ("size", "getattr")


def _owner(node: fx.Node, root: nn.Module) -> nn.Module:
    """The innermost module that was running."""
    return root.get_submodule(running(node)[0])


def _check_batch(root: nn.Module, run: SymbolicRun, network: Network) -> None:
    """A batch of one was assumed. Refuse a module that may be meant for a vector instead."""

    def read(*shape: int) -> Network | None:
        try:
            return SymbolicRun(root, run.nodes, shape, _like_input(root, None)).network(True)
        except ExactNNError:
            return None

    width = run.shape[1]
    if (on_vector := read(width)) is None or are_alike(network, on_vector):
        return
    if (on_two := read(2, width)) is None or on_two.output_count != 2 * network.output_count:
        raise InputError(f"{_GIVE_SHAPE}. It differs on ({width},) and on (1, {width})")
