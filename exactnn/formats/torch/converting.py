"""Networks from PyTorch modules, and back."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from exactnn.base.errors import InputError, require
from exactnn.base.numerals import excerpt
from exactnn.base.public import public
from exactnn.formats.exporting import Rounder, exported_layers
from exactnn.network.network import Network, as_network

if TYPE_CHECKING:
    import torch
    from numpy.typing import DTypeLike


@public
def from_torch(
    module: torch.nn.Module | torch.export.ExportedProgram,
    input_shape: Sequence[int] | torch.Tensor | None = None,
    *,
    drop_softmax: bool = False,
) -> Network:
    """Read what a torch module computes in eval mode, with every bit of its weights kept.

    The module is traced with torch.fx. The result is then compared with the module on eight fixed
    inputs, which is a guard and no proof. The module's hooks run during this. Afterwards its
    attributes, weights and buffers are as they were, and so are the random generators.

    Parameters
    ----------
    module : torch.nn.Module or torch.export.ExportedProgram
        Its ``forward`` takes one tensor, on which it may not branch, and returns a tensor or a
        tuple, list or dict of them. A Python number in it means its float64 bits, so
        ``LeakyReLU(0.1)`` does not have the slope 1/10.
    input_shape : sequence of int or torch.Tensor, optional
        The shape of a tensor that you would pass, batch included, or such a tensor. It can be left
        out if a linear layer comes first, unless the module treats a vector otherwise than a batch
        of one. An exported program has the shape of its example.
    drop_softmax : bool
        Return the scores before a last softmax, which is otherwise refused.

    Returns
    -------
    Network
        The function over the reals, with inputs and outputs flattened in row-major order.

    Raises
    ------
    Unsupported
        If the module uses an operator that cannot be read, draws random numbers, assigns to a
        tensor's ``.data``, or differs from what was read.

    Examples
    --------
    >>> import exactnn as xn
    >>> from torch import nn
    >>> xn.from_torch(nn.Sequential(nn.Linear(4, 8), nn.ReLU(), nn.Linear(8, 2))).shape
    (4, 8, 2)
    """
    library = require("torch", "torch")
    if isinstance(module, library.export.ExportedProgram):
        module = module.module()
    if not isinstance(module, library.nn.Module):
        raise InputError(f"from_torch takes a torch.nn.Module, not {excerpt(module)}")
    from exactnn.formats.torch.reading import read_module

    return read_module(module, input_shape, drop_softmax)


@public
def to_torch(
    network: Network, *, dtype: DTypeLike | torch.dtype = "float32", allow_rounding: bool = False
) -> torch.nn.Module:
    """Make a torch module with a network's weights.

    Parameters
    ----------
    network
    dtype : {"float32", "float64"}
        The floats of the weights. The types of numpy and torch will do too.
    allow_rounding : bool
        Round the numbers that the type cannot hold, with a `RoundingWarning` that says how many.

    Returns
    -------
    torch.nn.Module
        In eval mode, with dense weights. It is a Sequential if each layer reads only the one before
        and has one kind of unit.

    Raises
    ------
    Unsupported
        If a number would be rounded unasked.

    Examples
    --------
    >>> import exactnn as xn
    >>> [type(part).__name__ for part in xn.to_torch(xn.Network.random((4, 8, 2)))]
    ['Linear', 'ReLU', 'Linear']
    """
    require("torch", "torch")
    from exactnn.formats.torch.modules import build

    rounder = Rounder(dtype, allow_rounding)
    module = build(*exported_layers(as_network(network), rounder))
    rounder.report()
    return module
