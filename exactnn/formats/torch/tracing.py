"""Tracing a module, and running its graph on symbolic tensors. Importing this imports torch."""

import operator
from collections.abc import Iterator, Sequence
from functools import partial, partialmethod
from typing import Any

import numpy as np
import torch
from torch import fx, nn

from exactnn.base.errors import InputError, Unsupported
from exactnn.exact.rationals import Rationals
from exactnn.formats.graph.tensors import Graph, SymbolicTensor, in_operator
from exactnn.formats.torch.exported import ATEN_OPERATORS, OTHER_NAMES
from exactnn.formats.torch.operators import COMPARISONS, OPERATORS
from exactnn.network.network import Network

_IN_PLACE = {"iadd": "add", "isub": "sub", "imul": "mul", "itruediv": "truediv"}
_NUMPY_KEYWORDS = {"axis": "dim", "keepdims": "keepdim"}
_FILLED = ("zeros_like", "ones_like", "full_like", "new_zeros", "new_ones", "new_full")
_FITTED = ("expand_as", "view_as", "reshape_as", "type_as")
"""These read only the shape and the type of their second operand, as those above of their first."""


class _Proxy(fx.Proxy):
    """fx misses ``x.data = y``, and takes ``x += y`` for ``x = x + y``, which changes no alias."""

    def __getattr__(self, name: str) -> fx.Proxy:
        return _Attribute(self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "data":
            self.tracer.create_proxy("call_function", setattr, (self, name, value), {})
        else:
            super().__setattr__(name, value)

    def _in_place(self, function: Any, other: Any) -> fx.Proxy:
        return self.tracer.create_proxy("call_function", function, (self, other), {})

    __iadd__ = partialmethod(_in_place, operator.iadd)
    __isub__ = partialmethod(_in_place, operator.isub)
    __imul__ = partialmethod(_in_place, operator.imul)
    __itruediv__ = partialmethod(_in_place, operator.itruediv)


class _Attribute(_Proxy, fx.proxy.Attribute):
    """Such as ``x.T``, which may be changed in place too."""


class _ModuleTracer(fx.Tracer):
    """Goes inside torch's own modules too, so that only functions are left, and hooks are seen."""

    def is_leaf_module(self, module: nn.Module, name: str) -> bool:
        return False

    def proxy(self, node: fx.Node) -> fx.Proxy:
        return _Proxy(node, self)


def trace(root: nn.Module) -> list[fx.Node]:
    """The nodes of a module's graph. This changes the module, so call it within ``borrowed``."""
    for module in root.modules():
        if getattr(module.forward, "__func__", None) is nn.BatchNorm1d.forward:
            module.forward = partial(_normalize, module)
    try:
        nodes = list(_ModuleTracer().trace(root).nodes)
    except Exception as error:  # The module's own code may raise anything.
        raise Unsupported(f"torch.fx cannot trace this module: {error}") from error
    for node in nodes:
        if node.op.startswith("call") and name_of(node) == "where":
            _order_operands(node)
    return nodes


def _order_operands(node: fx.Node) -> None:
    """Make ``x.where(c, y)``, and calls with keywords, into ``torch.where(c, x, y)``."""
    names = ["input", "condition"] if node.op == "call_method" else ["condition", "input"]
    given = dict(zip([*names, "other"], node.args)) | dict(node.kwargs)
    if given.keys() != {*names, "other"}:
        raise Unsupported("where must be given a condition and two branches, and nothing else")
    node.op, node.target, node.kwargs = "call_function", torch.where, {}
    node.args = given["condition"], given["input"], given["other"]


def _normalize(module: Any, tensor: Any) -> Any:
    """The forward of every batch normalisation, without its branch on the input's shape."""
    numbers = module.running_mean, module.running_var, module.weight, module.bias
    return nn.functional.batch_norm(tensor, *numbers, module.training, eps=module.eps)


def name_of(node: fx.Node) -> str:
    if _is_aten(node):
        name = node.target.overloadpacket.__name__
        return OTHER_NAMES.get(name, name)
    return getattr(node.target, "__name__", str(node.target))


def _is_aten(node: fx.Node) -> bool:
    return getattr(node.target, "namespace", None) == "aten"


def running(node: fx.Node) -> tuple[str, str]:
    """The path and the class of the innermost module that was running, if torch.fx knows."""
    match list(node.meta.get("nn_module_stack", {}).values()):  # torch may change this format.
        case [*_, (str(path), type() as kind)]:
            return path, kind.__name__
    return "", name_of(node)


def leaves_of(result: Any) -> Iterator[Any]:
    """The tensors of a result, in order."""
    if isinstance(result, tuple | list | dict):
        for part in result.values() if isinstance(result, dict) else result:
            yield from leaves_of(part)
    elif isinstance(result, SymbolicTensor | Rationals | torch.Tensor):
        yield result
    else:
        raise Unsupported("it is not a tensor")


def _operand(value: Any) -> Any:
    return as_array(value) if isinstance(value, torch.Tensor) else value


class SymbolicRun:
    """The value of each node: a symbolic tensor, or for constants what torch itself computes."""

    def __init__(
        self, root: nn.Module, nodes: list[fx.Node], shape: Sequence[int], like: torch.Tensor
    ) -> None:
        self.nodes, self.shape, self.dtype, self.device = nodes, shape, like.dtype, like.device
        self._root, self._graph = root, Graph()
        self.values: dict[fx.Node, Any] = {nodes[0]: self._graph.input(shape)}
        self._stale: set[fx.Node] = set()
        """The views of tensors that have since been changed in place."""
        self._integer_types: dict[SymbolicTensor, torch.dtype] = {}
        """The symbolic tensors that torch holds as booleans or integers."""
        for node in nodes[1:-1]:
            path, kind = running(node)
            with in_operator(f"{kind} {path.partition('.')[2]}".strip()):
                self.values[node] = self._step(node)

    def network(self, drop_softmax: bool) -> Network:
        with in_operator("the module's result"):
            results = leaves_of(fx.node.map_arg(self.nodes[-1].args[0], self._value))
            outputs = list(map(_operand, results))
        return self._graph.network(outputs, drop_softmax)

    def depends_on_input(self, node: fx.Node) -> bool:
        value = self.values[node]
        parts = value if isinstance(value, tuple | list) else [value]
        return any(isinstance(part, SymbolicTensor | Rationals) for part in parts)

    def _value(self, node: fx.Node) -> Any:
        if node in self._stale:
            raise Unsupported("it reads a view of a tensor that was then changed in place")
        return self.values[node]

    def _step(self, node: fx.Node) -> Any:
        args, kwargs = fx.node.map_arg((node.args, node.kwargs), self._value)
        if node.op == "get_attr":  # A copy, since the module may change its own when it is called.
            value = operator.attrgetter(node.target)(self._root)
            return value.detach().clone() if isinstance(value, torch.Tensor) else value
        if node.target is not setattr:
            return self._call(node, args, dict(kwargs))
        old, _, new = args
        are_constant = isinstance(old, torch.Tensor) and isinstance(new, torch.Tensor)
        if not (old is new or (are_constant and torch.equal(old, new))):
            raise Unsupported(
                "it changes a tensor by assigning to its .data: compute a new tensor instead, "
                "or change the weights once, before the module is read"
            )
        return None

    def _call(self, node: fx.Node, args: Any, kwargs: dict[str, Any]) -> Any:
        name = name_of(node)
        leaves: list[Any] = []
        fx.node.map_aggregate((args, kwargs), leaves.append)
        in_place = kwargs.pop("inplace", False) or name in _IN_PLACE or name.endswith("_")
        if in_place and isinstance(args[0], torch.Tensor):
            raise Unsupported("it changes a constant tensor in place")
        if name in ("getitem", "getattr") and isinstance(args[0], tuple | list):
            if (part := node.target(*args)) is None and node.users:
                raise Unsupported("the indices of a max or a min are not piecewise linear")
            return part
        if (
            name == "getattr"
            and isinstance(args[0], SymbolicTensor)
            and args[1] in ("device", "dtype")
        ):
            return self.device if args[1] == "device" else self._dtype(args[0])
        if not any(isinstance(leaf, SymbolicTensor | Rationals) for leaf in leaves):
            return call(node, args, kwargs)  # A weight, with the bits that torch gives it.
        if name in _FILLED or (name in _FITTED and isinstance(args[0], torch.Tensor)):
            return self._call_on_zeros(node, args, kwargs)
        name = _IN_PLACE.get(name, name.removesuffix("_"))
        home = getattr(node.target, "__module__", None) or "torch"
        known = ATEN_OPERATORS if _is_aten(node) else OPERATORS
        if name not in known or not home.startswith(("torch", "_operator", "builtins")):
            raise Unsupported(f"the operator {name!r} is not supported")
        operands, options = fx.node.map_aggregate((args, kwargs), _operand)
        result = known[name](*operands, **{_NUMPY_KEYWORDS.get(k, k): options[k] for k in options})
        if name in COMPARISONS or any(
            isinstance(x, SymbolicTensor) and x in self._integer_types for x in leaves
        ):
            self._follow_types(node, name, args, kwargs, result)
        if in_place and isinstance(args[0], SymbolicTensor) and result is not args[0]:
            self._overwrite(args[0], result)
        return result

    def _dtype(self, symbolic: SymbolicTensor) -> torch.dtype:
        return self._integer_types.get(symbolic, self.dtype)

    def _call_on_zeros(self, node: fx.Node, args: Any, kwargs: Any) -> Any:
        """Let torch run a node with zeros in place of the symbolic tensors."""

        def stand_in(value: Any) -> Any:
            if not isinstance(value, SymbolicTensor):
                return value
            return torch.zeros(value.shape, dtype=self._dtype(value), device=self.device)

        return call(node, *fx.node.map_aggregate((args, kwargs), stand_in))

    def _follow_types(self, node: fx.Node, name: str, args: Any, kwargs: Any, result: Any) -> None:
        """Find the result's type by running the node, as booleans have other rules."""
        made = self._call_on_zeros(node, args, kwargs)
        pairs = zip(result, made) if isinstance(result, tuple | list) else [(result, made)]
        for symbolic, tensor in pairs:
            if isinstance(symbolic, SymbolicTensor) and not tensor.is_floating_point():
                if name in ("to", "type_as") and tensor.dtype != self._dtype(args[0]):
                    raise Unsupported("a cast to anything but floats is not piecewise linear")
                if name == "add" and tensor.dtype == torch.bool:
                    raise Unsupported('torch adds booleans by "or": cast them to floats first')
                self._integer_types[symbolic] = tensor.dtype

    def _overwrite(self, old: SymbolicTensor, new: SymbolicTensor) -> None:
        for node, value in self.values.items():
            parts = value if isinstance(value, tuple | list) else [value]
            if value is old:
                self.values[node] = new
            elif any(
                isinstance(part, SymbolicTensor) and part.forms is old.forms for part in parts
            ):
                self._stale.add(node)


def call(node: fx.Node, args: Any, kwargs: dict[str, Any]) -> Any:
    """Let torch do a node's operation."""
    try:
        if node.op == "call_method":
            return getattr(args[0], node.target)(*args[1:], **kwargs)
        return node.target(*args, **kwargs)
    except (RuntimeError, AssertionError) as error:
        raise InputError(str(error)) from error


def check_dense(tensor: torch.Tensor) -> None:
    if tensor.is_meta:
        raise Unsupported("a tensor on the meta device has no numbers")
    is_dense = tensor.layout == torch.strided and not tensor.is_nested
    if not is_dense or tensor.is_complex() or tensor.is_quantized:
        raise Unsupported("this is not a dense tensor of real numbers")


def as_array(tensor: torch.Tensor) -> np.ndarray:
    """Floats of any width become float64, which holds their bits."""
    check_dense(tensor)
    tensor = tensor.detach().cpu()
    return (tensor.double() if tensor.is_floating_point() else tensor).numpy(force=True)
