"""Tracing a torch module, and working out its graph exactly. Importing this imports torch."""

import operator
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partialmethod
from typing import Any

import numpy as np
import torch
from torch import fx, nn

from exactnn.base.arguments import read_counts
from exactnn.base.errors import InputError, Unsupported
from exactnn.exact.rationals import Rationals
from exactnn.formats.graph import affine
from exactnn.formats.graph.signals import Graph, Signal, operating
from exactnn.formats.torch.operators import OPERATORS
from exactnn.formats.torch.tensors import as_array
from exactnn.network.network import Network

_BATCH_NORMS = (nn.BatchNorm1d, nn.BatchNorm2d, nn.BatchNorm3d)
_IN_PLACE = {"iadd": "add", "isub": "sub", "imul": "mul", "itruediv": "truediv"}
_COMPARISONS = ("gt", "ge", "lt", "le")
_KEEPS_SIZE = {
    *("size", "getattr", "flatten", "view", "reshape", "float", "double", "to", "contiguous"),
    *("add", "sub", "mul", "div", "truediv", "neg", "abs", "relu", "clamp", "dropout"),
}
"""What may come before the first linear layer, if its size is to be taken for the input's."""


class _Proxy(fx.Proxy):
    """fx records ``x += y`` as ``x = x + y``, which misses the change to other names of x."""

    def _in_place(self, function: Any, other: Any) -> fx.Proxy:
        return self.tracer.create_proxy("call_function", function, (self, other), {})

    __iadd__ = partialmethod(_in_place, operator.iadd)
    __isub__ = partialmethod(_in_place, operator.isub)
    __imul__ = partialmethod(_in_place, operator.imul)
    __itruediv__ = partialmethod(_in_place, operator.itruediv)


class _Tracer(fx.Tracer):
    """Goes inside torch's own modules too, so that only functions are left, and hooks are seen."""

    def is_leaf_module(self, module: nn.Module, name: str) -> bool:
        return type(module) in _BATCH_NORMS  # Their forward branches on the input's shape.

    def proxy(self, node: fx.Node) -> fx.Proxy:
        return _Proxy(node, self)


@contextmanager
def _evaluating(root: nn.Module) -> Iterator[None]:
    """Put modules in eval mode. Afterwards undo that, and any attribute that tracing has set."""
    saved = [(module, dict(vars(module))) for module in root.modules()]
    root.eval()
    try:
        yield
    finally:
        for module, attributes in saved:
            vars(module).clear()
            vars(module).update(attributes)


def interpret(module: nn.Module, input_shape: Any, drop_softmax: bool) -> Network:
    root = nn.Sequential(module)
    with _evaluating(root):
        try:
            traced = _Tracer().trace(root)
        except Exception as error:  # The module's own code may raise anything.
            raise Unsupported(f"torch.fx cannot trace this module: {error}") from error
        graph, run = Graph(), _Run(root)
        first, *nodes, last = traced.nodes
        run.values[first] = graph.input(_shape(input_shape, nodes, root))
        for node in nodes:
            with operating(_place(node)):
                run.step(node)
        with operating("the module's result"):
            results = list(_flattened(fx.node.map_arg(last.args[0], run.value)))
    return graph.network(results, drop_softmax)


def _shape(given: Any, nodes: Sequence[fx.Node], root: nn.Module) -> Sequence[int]:
    if given is not None:
        is_example = isinstance(given, torch.Tensor | np.ndarray)
        return read_counts(given.shape if is_example else given, "input_shape")
    for node in nodes:
        if _name(node) == "linear" and isinstance(layer := _owner(node, root), nn.Linear):
            return (1, layer.in_features)
        if _name(node) in OPERATORS.keys() - _KEEPS_SIZE and not _reads_a_size(node):
            break
    raise InputError("give input_shape: the shape of one input with its batch, as (1, 1, 28, 28)")


def _reads_a_size(node: fx.Node) -> bool:
    return _name(node) == "getitem" and _name(node.all_input_nodes[0]) in ("size", "getattr")


def _owner(node: fx.Node, root: nn.Module) -> nn.Module:
    """The innermost module that was running."""
    stack = list(node.meta.get("nn_module_stack", {}).values())
    return root.get_submodule(stack[-1][0] if stack else "")


def _name(node: fx.Node) -> str:
    return getattr(node.target, "__name__", str(node.target))


def _place(node: fx.Node) -> str:
    stack = list(node.meta.get("nn_module_stack", {}).values())
    if not stack:
        return _name(node)
    path, kind = stack[-1]
    return f"{kind.__name__} {path.partition('.')[2]}".strip()


def _flattened(result: Any) -> Iterator[Any]:
    if isinstance(result, tuple | list | dict):
        for part in result.values() if isinstance(result, dict) else result:
            yield from _flattened(part)
    elif isinstance(result, Signal | Rationals | torch.Tensor):
        yield _operand(result)
    else:
        raise Unsupported("it is not a tensor")


def _operand(value: Any) -> Any:
    return as_array(value) if isinstance(value, torch.Tensor) else value


class _Run:
    """The value of each node: a signal, or else what torch itself makes of the constants."""

    def __init__(self, root: nn.Module) -> None:
        self._root = root
        self.values: dict[fx.Node, Any] = {}
        self._stale: set[fx.Node] = set()
        self._float = next(root.parameters(), torch.empty(0))
        self._whole: dict[Signal, torch.dtype] = {}
        """The signals that torch holds as booleans or integers."""

    def value(self, node: fx.Node) -> Any:
        if node in self._stale:
            raise Unsupported("it reads a view of a tensor that was then changed in place")
        return self.values[node]

    def step(self, node: fx.Node) -> None:
        args, kwargs = fx.node.map_arg((node.args, node.kwargs), self.value)
        if node.op == "get_attr":
            self.values[node] = operator.attrgetter(node.target)(self._root)
        elif node.op == "call_module":
            self.values[node] = _batch_norm(self._root.get_submodule(node.target), *args)
        else:
            self.values[node] = self._call(node, args, dict(kwargs))

    def _call(self, node: fx.Node, args: Any, kwargs: dict[str, Any]) -> Any:
        name = _name(node)
        leaves: list[Any] = []
        fx.node.map_aggregate((args, kwargs), leaves.append)
        in_place = kwargs.pop("inplace", False) or name in _IN_PLACE or name.endswith("_")
        if in_place and isinstance(args[0], torch.Tensor):
            raise Unsupported("it changes a constant tensor in place")
        if name in ("getitem", "getattr") and isinstance(args[0], tuple | list):
            if (part := node.target(*args)) is None and node.users:
                raise Unsupported("the indices of a max or a min are not piecewise linear")
            return part
        if name == "getattr" and isinstance(args[0], Signal) and args[1] in ("device", "dtype"):
            return self._float.device if args[1] == "device" else self._dtype(args[0])
        if not any(isinstance(leaf, Signal | Rationals) for leaf in leaves):
            return _with_torch(node, args, kwargs)
        name = _IN_PLACE.get(name, name.removesuffix("_"))
        home = getattr(node.target, "__module__", None) or "torch"
        if name not in OPERATORS or not home.startswith(("torch", "_operator", "builtins")):
            raise Unsupported(f"the operator {name!r} is not supported")
        operands, options = fx.node.map_aggregate((args, kwargs), _operand)
        result = OPERATORS[name](*operands, **options)
        if name in _COMPARISONS or any(isinstance(x, Signal) and x in self._whole for x in leaves):
            self._follow_types(node, name, args, kwargs, result)
        if in_place and isinstance(args[0], Signal) and result is not args[0]:
            self._overwrite(args[0], result)
        return result

    def _dtype(self, signal: Signal) -> torch.dtype:
        return self._whole.get(signal, self._float.dtype)

    def _follow_types(self, node: fx.Node, name: str, args: Any, kwargs: Any, result: Any) -> None:
        """Ask torch, on zeros, what it makes of a comparison: not all of it is arithmetic."""

        def stand_in(value: Any) -> Any:
            is_signal = isinstance(value, Signal)
            return torch.zeros(value.shape, dtype=self._dtype(value)) if is_signal else value

        made = _with_torch(node, *fx.node.map_aggregate((args, kwargs), stand_in))
        pairs = zip(result, made) if isinstance(result, tuple | list) else [(result, made)]
        for signal, tensor in pairs:
            if isinstance(signal, Signal) and not tensor.is_floating_point():
                if name in ("to", "type_as") and tensor.dtype != self._dtype(args[0]):
                    raise Unsupported("a cast to anything but floats is not piecewise linear")
                if name == "add" and tensor.dtype == torch.bool:
                    raise Unsupported('torch adds booleans by "or": cast them to floats first')
                self._whole[signal] = tensor.dtype

    def _overwrite(self, old: Signal, new: Signal) -> None:
        for node, value in self.values.items():
            parts = value if isinstance(value, tuple | list) else [value]
            if value is old:
                self.values[node] = new
            elif any(isinstance(part, Signal) and part.forms is old.forms for part in parts):
                self._stale.add(node)


def _with_torch(node: fx.Node, args: Any, kwargs: dict[str, Any]) -> Any:
    """What does not depend on the input is a weight, with the bits that torch gives it."""
    try:
        with torch.no_grad():
            if node.op == "call_method":
                return getattr(args[0], node.target)(*args[1:], **kwargs)
            return node.target(*args, **kwargs)
    except (RuntimeError, AssertionError) as error:
        raise InputError(str(error)) from error


def _batch_norm(module: Any, tensor: Signal) -> Any:
    if module.running_mean is None:
        raise Unsupported("it has no running statistics, so it depends on the rest of the batch")
    if module._forward_hooks or module._forward_pre_hooks:
        raise Unsupported("hooks on batch normalisation are not supported")
    center, variance = _operand(module.running_mean), _operand(module.running_var)
    gain = np.ones_like(center) if module.weight is None else _operand(module.weight)
    bias = np.zeros_like(center) if module.bias is None else _operand(module.bias)
    return affine.batch_norm(tensor, gain, bias, center, variance, module.eps)
