"""State dicts in PyTorch's own files. Only tensors and plain containers are unpickled."""

import io
import pickle
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from exactnn.base.errors import ExactNNError, InputError, Unsupported, require
from exactnn.base.files import located, read_bytes, replacing
from exactnn.base.numerals import excerpt
from exactnn.formats.archives import whole_archive
from exactnn.formats.graph.numbers import checked_size
from exactnn.formats.state_dicts import from_state, to_state
from exactnn.network.activation import ActivationLike
from exactnn.network.network import Network

_WRAPPERS = ("state_dict", "model_state_dict", "model", "net")
"""The keys under which checkpoints keep the state dict."""

_WHOLE_MODULE = "save module.state_dict() instead, or load the module yourself and call from_torch"


def read(
    path: Path,
    *,
    layers: Sequence[str] | None = None,
    activation: ActivationLike | None = None,
    output_activation: ActivationLike = "linear",
) -> Network:
    data = read_bytes(path)
    with located(path):
        tensors = _tensors(_unpickled(data))
        checked_size([sum(checked_size(t.shape, excerpt(key)) for key, t in tensors.items())])
        return from_state(tensors, True, layers, activation, output_activation)


def write(network: Network, path: Path, *, dtype: str = "float32") -> None:
    with located(path):
        arrays = to_state(network, dtype)
    torch = require("torch", "torch")
    with replacing(path) as draft, draft.open("wb") as file:
        torch.save({key: torch.tensor(array) for key, array in arrays.items()}, file)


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
    with whole_archive(data) as archive:
        if any(name.endswith("/constants.pkl") for name in archive.namelist()):
            raise Unsupported(f"this is TorchScript, which is code: {_WHOLE_MODULE}")


def _tensors(saved: Any) -> Mapping[str, Any]:
    import torch

    from exactnn.formats.torch.tensors import check_dense

    if not isinstance(saved, Mapping):
        raise InputError(f"it holds a {type(saved).__name__}, not a state dict")
    state = next((saved[key] for key in _WRAPPERS if isinstance(saved.get(key), Mapping)), saved)
    for key, tensor in state.items():
        if not isinstance(key, str) or not isinstance(tensor, torch.Tensor):
            raise InputError(f"{excerpt(key)} is no tensor, so this is no state dict")
        with located(excerpt(key)):
            check_dense(tensor)
    return state
