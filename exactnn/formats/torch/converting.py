"""Networks from PyTorch modules, and back."""

from collections.abc import Sequence
from typing import Any

from exactnn.base.errors import InputError, require
from exactnn.base.numerals import excerpt
from exactnn.base.public import public
from exactnn.formats.exporting import Rounder, stages
from exactnn.network.network import Network, as_network


@public
def from_torch(
    module: Any, input_shape: Sequence[int] | Any = None, *, drop_softmax: bool = False
) -> Network:
    """What a module computes in eval mode, over the reals, with every bit of its weights kept.

    It is traced with torch.fx. ``input_shape`` is the shape of a tensor that you would pass, batch
    included, or such a tensor. It may be left out where a linear layer comes first.

    The result is compared with the module on a few inputs, and a mismatch raises Unsupported. The
    module and the random generators are left as they were.
    """
    torch = require("torch", "torch")
    if not isinstance(module, torch.nn.Module):
        raise InputError(f"from_torch takes a torch.nn.Module, not {excerpt(module)}")
    from exactnn.formats.torch.reading import read_module

    return read_module(module, input_shape, drop_softmax)


@public
def to_torch(network: Network, *, dtype: Any = "float32", allow_rounding: bool = False) -> Any:
    """A torch module with the network's weights, in "float32" or "float64".

    It is a Sequential where the network is a chain. Numbers that the type cannot hold are refused.
    With ``allow_rounding=True`` they are rounded, and a RoundingWarning says how many were.
    """
    require("torch", "torch")
    from exactnn.formats.torch.modules import build

    rounder = Rounder(dtype, allow_rounding)
    module = build(*stages(as_network(network), rounder))
    rounder.report()
    return module
