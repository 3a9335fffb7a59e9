"""Loading and saving networks, in the format that the file's extension names."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from exactnn.base.errors import InputError, Unsupported
from exactnn.base.files import PathLike, located, replacing, suffix_of
from exactnn.base.numerals import excerpt
from exactnn.base.public import public
from exactnn.formats import FORMATS
from exactnn.network.network import Network

_FROM_KERAS = (
    "a Keras model. Convert it to ONNX: import keras; m = keras.saving.load_model({name!r}); "
    "m(keras.Input(m.input_shape[1:])); m.export('model.onnx', format='onnx')"
)
_NOT_READ = {
    **dict.fromkeys([".keras", ".h5", ".hdf5"], _FROM_KERAS),
    ".mat": "a MATLAB file. If it holds the network net, convert that to ONNX in MATLAB: "
    "load({name!r}); exportONNXNetwork(net, 'model.onnx')",
    ".pt2": "an exported torch program, and loading it can run code. If you trust it: "
    "xn.from_torch(torch.export.load({name!r}))",
}
"""What such a file is, and the line that converts it."""


def load(path: PathLike, **options: object) -> Network:
    """Read a network from a file, with every bit of its weights kept.

    The result is the function that the weights define over the reals. Nothing in the file is run.
    Where a file leaves the function in doubt, the error names the option that settles it.

    Parameters
    ----------
    path : path
        The extension names the format: .json, .onnx (with the extra ``onnx``), .nnet, .npz, or a
        state dict as .pt, .pth or .safetensors (with the extra ``torch``). A further .gz means
        gzip.
    **options
        Those of the format. Any other is refused.

        drop_softmax : bool, for .onnx
            Return the scores before a last Softmax or LogSoftmax, which is otherwise refused.
        input_shape : sequence of int, for .onnx
            The input's shape, batch included. It is needed if a size but the batch is open.
        normalize : bool, for .nnet
            By default the inputs are clipped and scaled, and the outputs scaled back, as the header
            says. False gives the bare network, for which the ACAS Xu properties are written.
        activation : ActivationLike, for state dicts and .npz
            The hidden units. It is required, unless the file names them or has just one layer.
        output_activation : ActivationLike, for state dicts and .npz
            The last units, which are linear by default.
        layers : list of str, for state dicts
            The layers in the order in which they run. It is required if their sizes fit in more
            than one order.
        leave_out : list of str, for state dicts
            The tensors or modules that are no part of the function. All others must be used.
        transposed : bool, for .npz
            The weights are inputs by outputs.

    Returns
    -------
    Network
        Inputs and outputs are flattened in row-major order. Its ``notes`` say what was assumed or
        left out, such as that a softmax was dropped.

    Raises
    ------
    InputError
        If the file is damaged or leaves the function in doubt.
    Unsupported
        If an output depends on an operator that cannot be read, which the message names.
    LimitError
        If the file or the network is too large.

    See Also
    --------
    from_torch, from_sklearn : Read the objects of those libraries.

    Examples
    --------
    >>> import exactnn as xn
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> net = xn.Network.random((4, 8, 2))
    >>> with TemporaryDirectory() as folder:
    ...     xn.save(net, Path(folder, "net.nnet"))
    ...     xn.load(Path(folder, "net.nnet"), normalize=False) == net
    True
    """
    return _handler(path, "read", options)(Path(path), **options)


@public
def save(
    network: Network, path: PathLike, *, allow_rounding: bool = False, **options: object
) -> None:
    """Write a network to a file. An older file is replaced only once the new one is whole.

    Parameters
    ----------
    network
    path : path
        The extension names the format. .json holds every network exactly, with all its names.
        .onnx holds every network in floats, with its notes and the names of its inputs. .nnet
        (decimals), .npz (int64 or float64), and .pt, .pth and .safetensors (the state dict of
        `to_torch`) hold only ReLU layers and a last linear one; `flatten` makes such a network.
        A further .gz packs the file.
    allow_rounding : bool
        Round each number that the format cannot hold to the nearest that it can. The file then
        holds another function, of which nothing has been proved.
    **options
        ``dtype``, "float32" (the default) or "float64", for .onnx and the state dicts.

    Raises
    ------
    Unsupported
        If the format cannot hold the network, or would round a number unasked. Nothing is written.

    Warns
    -----
    RoundingWarning
        If numbers were rounded. It says how many, as does a note inside an .onnx or .nnet file.

    Examples
    --------
    >>> import exactnn as xn
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     xn.save(xn.Network.from_expression("relu(x/3)"), Path(folder, "net.json"))
    ...     xn.load(Path(folder, "net.json"))([1])
    (Fraction(1, 3),)
    """
    if not isinstance(network, Network):
        raise InputError(f"save takes a network and then a path, but got {excerpt(network)} first")
    write = _handler(path, "write", options)
    with located(path):
        data = write(network, allow_rounding, **options)
    with replacing(path) as draft:
        draft.write_bytes(data)


def options_of(path: PathLike) -> set[str]:
    """The options that ``load`` takes for this kind of file."""
    return set(inspect.signature(_handler(path, "read", {})).parameters) - {"path"}


def _handler(path: PathLike, action: str, options: dict[str, Any]) -> Callable[..., Any]:
    suffix = suffix_of(path)
    if action == "read" and suffix in _NOT_READ:
        raise Unsupported(f"{path} is {_NOT_READ[suffix].format(name=Path(path).as_posix())}")
    if suffix not in FORMATS:
        raise Unsupported(f"{path}: a network's file name must end in one of {', '.join(FORMATS)}")
    handler = getattr(import_module(f"exactnn.formats.{FORMATS[suffix]}"), action, None)
    if handler is None:
        raise Unsupported(f"{path}: exactnn does not {action} {suffix} files")
    for option in options.keys() - inspect.signature(handler).parameters.keys():
        raise InputError(f"{path}: the option {option} does not apply to {suffix} files")
    return public(handler)
