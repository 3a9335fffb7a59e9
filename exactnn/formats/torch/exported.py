"""What ``torch.export`` makes: graphs of ATen's operators. Importing this imports torch.

Most of those have the name and the parameters of one of torch's functions. The others are here.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import fx, nn

from exactnn.formats.graph import ops
from exactnn.formats.graph.tensors import Tensor
from exactnn.formats.torch.operators import OPERATORS, Extremes

OTHER_NAMES = {
    "_log_softmax": "log_softmax",
    "_softmax": "softmax",
    "_to_copy": "to",
    "_unsafe_view": "view",
    "alias": "detach",
    "feature_dropout": "dropout",
    "numpy_T": "t",
    "split_with_sizes": "split",
    "sym_size": "size",
}
"""For an operator of ATen, the function of torch that it is."""


def example_shape(module: nn.Module) -> tuple[int, ...] | None:
    """The shape of the input that a module was exported for, unless a size was left open."""
    if isinstance(module, fx.GraphModule):
        match [node.meta.get("val") for node in module.graph.find_nodes(op="placeholder")]:
            case [torch.Tensor(shape=shape)] if all(type(size) is int for size in shape):
                return tuple(shape)
    return None


def _batch_norm(
    input: Tensor, weight: Any, bias: Any, mean: Any, variance: Any, *settings: Any
) -> Tensor:
    return OPERATORS["batch_norm"](input, mean, variance, weight, bias, *settings[:3])


def _convolution(*arguments: Any) -> Tensor:
    *first, dilation, is_transposed, output_padding, groups = arguments
    if is_transposed:
        return OPERATORS[f"conv_transpose{len(dilation)}d"](
            *first, output_padding, groups, dilation
        )
    return OPERATORS[f"conv{len(dilation)}d"](*first, dilation, groups)


def _slice(
    input: Tensor, dim: int = 0, start: Any = None, end: Any = None, step: int = 1
) -> Tensor:
    return ops.along(dim, input, slice(start, end, step))


def _index(input: Tensor, indices: list[Any]) -> Tensor:
    return OPERATORS["getitem"](input, tuple(slice(None) if k is None else k for k in indices))


def _with_indices(name: str, *arguments: Any) -> Extremes:
    return Extremes(OPERATORS[name](*arguments))


ATEN_OPERATORS: dict[str, Callable[..., Any]] = OPERATORS | {
    "_assert_tensor_metadata": lambda *_, **__: None,
    "_native_batch_norm_legit_no_training": lambda *given: (
        _batch_norm(*given[:5], False, *given[5:]),
    ),
    "batch_norm": _batch_norm,
    "constant_pad_nd": lambda input, pad, value=0: OPERATORS["pad"](input, pad, "constant", value),
    "convolution": _convolution,
    "index": _index,
    **{f"max_pool{r}d_with_indices": partial(_with_indices, f"max_pool{r}d") for r in (1, 2, 3)},
    **{name: partial(_with_indices, name) for name in OPERATORS if name.startswith("adaptive_max")},
    "slice": _slice,
}
