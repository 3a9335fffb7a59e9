"""State dicts in PyTorch's own files. Only tensors and plain containers are unpickled."""

import io
import pickle
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from exactnn.base.errors import ExactNNError, InputError, Unsupported, require
from exactnn.base.files import located, read_bytes
from exactnn.base.numerals import excerpt
from exactnn.formats.graph.numbers import checked_size
from exactnn.formats.state_dicts import (
    LEAVE_OUT,
    checked_archive,
    from_state,
    name_list,
    to_state,
    without,
)
from exactnn.network.activation import ActivationLike
from exactnn.network.network import Network

_WRAPPERS = ("state_dict", "model_state_dict", "model", "net")
"""The keys under which checkpoints keep the state dict."""

_WHOLE_MODULE = "save module.state_dict() instead, or load the module yourself and call from_torch"


def read(
    path: Path,
    *,
    layers: Sequence[str] | None = None,
    leave_out: Sequence[str] = (),
    activation: ActivationLike | None = None,
    output_activation: ActivationLike = "linear",
) -> Network:
    data = read_bytes(path)
    with located(path):
        tensors, notes = _state(_unpickled(data), leave_out)
        checked_size([sum(checked_size(t.shape, excerpt(key)) for key, t in tensors.items())])
        return from_state(tensors, layers, activation, output_activation, notes)


def write(network: Network, allow_rounding: bool, *, dtype: str = "float32") -> bytes:
    arrays, torch = to_state(network, dtype, allow_rounding), require("torch", "torch")
    torch.save({key: torch.tensor(array) for key, array in arrays.items()}, file := io.BytesIO())
    return file.getvalue()


def _unpickled(data: bytes) -> Any:
    try:
        _check_archive(data)
        torch = require("torch", "torch")
        with warnings.catch_warnings(action="ignore"):
            return torch.load(io.BytesIO(data), map_location="cpu", weights_only=True)
    except ExactNNError:
        raise
    except pickle.UnpicklingError as error:
        raise Unsupported(
            "this is damaged, or not plain tensors, and unpickling more could run code: "
            + _WHOLE_MODULE
        ) from error
    except Exception as error:  # A damaged pickle makes torch raise nearly anything.
        raise InputError("this is no PyTorch file, or a damaged one") from error


def _check_archive(data: bytes) -> None:
    if not data.startswith(b"PK"):  # The format before torch 1.6 is not compressed.
        return
    with checked_archive(data) as archive:
        if any(name.endswith("/constants.pkl") for name in archive.namelist()):
            raise Unsupported(f"this is TorchScript, which is code: {_WHOLE_MODULE}")


def _state(saved: Any, leave_out: Sequence[str]) -> tuple[Mapping[str, Any], list[str]]:
    """The state dict, which may be one entry of a checkpoint, and notes on what is left out."""
    import torch

    from exactnn.formats.torch.tracing import check_dense

    if not isinstance(saved, Mapping):
        raise InputError(f"it holds a {type(saved).__name__}, not a state dict")
    saved = {str(key): entry for key, entry in saved.items()}
    leave_out = name_list(leave_out, "leave_out")
    wrappers = [key for key in _WRAPPERS if isinstance(saved.get(key), Mapping)]
    chosen = next((key for key in wrappers if key not in leave_out), None)
    state = saved if chosen is None else {str(key): entry for key, entry in saved[chosen].items()}
    beside = {} if chosen is None else {k: entry for k, entry in saved.items() if k != chosen}
    beside = {key: entry for key, entry in beside.items() if _holds_tensors(entry)}
    training = [key for key, entry in beside.items() if key == "loss" or _is_optimizer(entry)]
    kept, notes = without({**beside, **state}, [*leave_out, *training])
    for key, tensor in kept.items():
        if key in beside:
            raise InputError(
                f"the checkpoint has tensors under {excerpt(key)} as well as under {chosen!r}. "
                f"If they are no part of the function, {LEAVE_OUT}"
            )
        if not isinstance(tensor, torch.Tensor):
            raise InputError(f"{excerpt(key)} is no tensor, so this is no state dict")
        with located(excerpt(key)):
            check_dense(tensor)
    return kept, notes


def _holds_tensors(entry: Any) -> bool:
    import torch

    unread, seen = [entry], set()
    while unread:
        part = unread.pop()
        if isinstance(part, torch.Tensor):
            return True
        if isinstance(part, Mapping | list | tuple) and id(part) not in seen:
            seen.add(id(part))
            unread += part.values() if isinstance(part, Mapping) else part
    return False


def _is_optimizer(entry: Any) -> bool:
    return isinstance(entry, Mapping) and {"state", "param_groups"} <= entry.keys()
