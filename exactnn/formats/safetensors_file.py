"""State dicts in .safetensors files. Reading them does not need torch."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from exactnn.base.errors import InputError, Unsupported, require
from exactnn.base.files import located, read_bytes
from exactnn.base.numerals import excerpt
from exactnn.formats.graph.numbers import checked_size, from_bfloat16
from exactnn.formats.state_dicts import from_state, to_state, without
from exactnn.network.activation import ActivationLike
from exactnn.network.network import Network

_DTYPES = {"BF16": "<u2", "F16": "<f2", "F32": "<f4", "F64": "<f8"}
_DTYPES |= {"I8": "i1", "I16": "<i2", "I32": "<i4", "I64": "<i8"}


def read(
    path: Path,
    *,
    layers: Sequence[str] | None = None,
    leave_out: Sequence[str] = (),
    activation: ActivationLike | None = None,
    output_activation: ActivationLike = "linear",
) -> Network:
    data, safetensors = read_bytes(path), require("safetensors", "torch")
    with located(path):
        try:
            entries = safetensors.deserialize(data)
        except safetensors.SafetensorError as error:
            raise InputError(f"this is no .safetensors file, or a damaged one ({error})") from error
        checked_size([sum(checked_size(each["shape"], excerpt(key)) for key, each in entries)])
        kept, notes = without(dict(entries), leave_out)
        arrays = {key: _array(key, entry) for key, entry in kept.items()}
        return from_state(arrays, layers, activation, output_activation, notes)


def write(network: Network, allow_rounding: bool, *, dtype: str = "float32") -> bytes:
    return require("safetensors.numpy", "torch").save(to_state(network, dtype, allow_rounding))


def _array(key: str, entry: dict[str, Any]) -> np.ndarray:
    if entry["dtype"] not in _DTYPES:
        raise Unsupported(f"{excerpt(key)} has the type {entry['dtype']}, which is not supported")
    array = np.frombuffer(entry["data"], _DTYPES[entry["dtype"]]).reshape(entry["shape"])
    return from_bfloat16(array) if entry["dtype"] == "BF16" else array
