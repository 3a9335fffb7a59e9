"""Loading and saving networks, in the format that the file's extension names."""

import inspect
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from exactnn.base.errors import InputError, Unsupported
from exactnn.base.files import PathLike, suffix_of
from exactnn.base.numerals import excerpt
from exactnn.base.public import public
from exactnn.formats import FORMATS
from exactnn.network.network import Network


def load(path: PathLike, **options: Any) -> Network:
    """Read a network with every bit kept. Nothing in the file is run or unpickled.

    The options are those of the format, such as ``drop_softmax=True`` for an .onnx file. A file
    that does not name its hidden units, such as a state dict, needs ``activation=``.
    """
    return _handler(path, "read", options)(Path(path), **options)


@public
def save(network: Network, path: PathLike, *, allow_rounding: bool = False, **options: Any) -> None:
    """Write a network, in the format that the extension names. Only JSON keeps everything.

    A format that cannot hold its numbers is refused. With ``allow_rounding=True`` they are rounded
    to the nearest that it can hold, and a RoundingWarning says how many were. The one other option
    is ``dtype``: "float32" (the default) or "float64", for .onnx, .pt and .safetensors. An
    existing file is replaced only once the new one is whole.
    """
    if not isinstance(network, Network):
        raise InputError(f"save takes a network and then a path, but got {excerpt(network)} first")
    _handler(path, "write", options)(network, Path(path), allow_rounding, **options)


def options_of(path: PathLike) -> set[str]:
    """The options that ``load`` takes for this kind of file."""
    return set(inspect.signature(_handler(path, "read", {})).parameters) - {"path"}


def _handler(path: PathLike, action: str, options: dict[str, Any]) -> Callable[..., Any]:
    suffix = suffix_of(path)
    if suffix not in FORMATS:
        raise Unsupported(f"{path}: a network's file name must end in one of {', '.join(FORMATS)}")
    handler = getattr(import_module(f"exactnn.formats.{FORMATS[suffix]}"), action, None)
    if handler is None:
        raise Unsupported(f"{path}: exactnn does not {action} {suffix} files")
    for option in options.keys() - inspect.signature(handler).parameters.keys():
        raise InputError(f"{path}: the option {option} does not apply to {suffix} files")
    return public(handler)
