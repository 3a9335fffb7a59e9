"""Plain ReLU networks in numpy's .npz files, under the keys W0, b0, W1, b1, ..."""

import io
import math
import re
from pathlib import Path

import numpy as np

from exactnn.base.errors import ExactNNError, InputError, LimitError
from exactnn.base.files import MAX_FILE_BYTES, located, read_bytes
from exactnn.base.numerals import excerpt
from exactnn.exact.arithmetic import reduced
from exactnn.exact.rationals import Rationals
from exactnn.formats.exporting import Rounder, plain_layers
from exactnn.formats.state_dicts import checked_archive, hidden_activation
from exactnn.network.activation import ActivationLike, read_activation
from exactnn.network.network import Network

_KEYS = "the keys are W0, b0, W1, b1, ... and activation"


def read(
    path: Path,
    *,
    activation: ActivationLike | None = None,
    output_activation: ActivationLike = "linear",
    transposed: bool = False,
) -> Network:
    data = read_bytes(path)
    with located(path):
        try:
            arrays = _arrays(data)
        except ExactNNError:
            raise
        except Exception as error:  # Damage makes zipfile and numpy raise nearly anything.
            raise InputError(f"this is no .npz file, or a damaged one ({error})") from error
        if "activation" in arrays:
            stored = read_activation(arrays.pop("activation").tolist())
            if activation is not None and read_activation(activation) != stored:
                raise InputError(f"its key activation says {stored}, not {excerpt(activation)}")
            activation = stored
        layers = _paired(arrays)
        return Network.from_layers(
            layers,
            activation=hidden_activation(activation, len(layers)),
            output_activation=output_activation,
            transposed=transposed,
            floats="binary",
        )


def write(network: Network, allow_rounding: bool) -> bytes:
    rounder, arrays = Rounder("float64", allow_rounding), {"activation": np.array("relu")}
    for index, layer in enumerate(plain_layers(network, "an .npz file")):
        with located(f"layers[{index}]"):
            arrays[f"W{index}"], arrays[f"b{index}"] = (_stored(a, rounder) for a in layer)
    rounder.report()
    np.savez(file := io.BytesIO(), **arrays)  # type: ignore[arg-type]
    return file.getvalue()


def _arrays(data: bytes) -> dict[str, np.ndarray]:
    """Every array, each header checked before numpy sets memory aside for what it claims."""
    arrays, claimed = {}, 0
    with checked_archive(data) as archive:
        for member in archive.namelist():
            key = member.removesuffix(".npy")
            if not re.fullmatch("[Wb][0-9]{1,9}|activation", key):
                raise InputError(f"unknown key {excerpt(key)}: {_KEYS}")
            with archive.open(member) as file:
                is_first_version = np.lib.format.read_magic(file) == (1, 0)
                formats = np.lib.format.read_array_header_1_0, np.lib.format.read_array_header_2_0
                shape, _, dtype = formats[0 if is_first_version else 1](file)
                kinds, wanted = ("U", "text") if key == "activation" else ("biuf", "real numbers")
                if dtype.kind not in kinds:
                    raise InputError(f"{key} holds {dtype}, not {wanted}")
                # Each entry takes at least 8 bytes once read. An empty axis counts as 1.
                claimed += math.prod(max(1, abs(size)) for size in shape) * max(8, dtype.itemsize)
                if claimed > MAX_FILE_BYTES:
                    raise LimitError(
                        f"{key} has the shape {excerpt(shape)}, which takes the network past the "
                        f"limit of {MAX_FILE_BYTES // 2**20} MiB"
                    )
                file.seek(0)
                arrays[key] = np.lib.format.read_array(file, allow_pickle=False)
    return arrays


def _paired(arrays: dict[str, np.ndarray]) -> list[tuple[np.ndarray, np.ndarray | None]]:
    """Weights and biases in order. The numbers may start at 0 or at 1, and a bias may be absent."""
    first = int("W1" in arrays and "W0" not in arrays and "b0" not in arrays)
    layers = []
    for number in range(first, max((int(key[1:]) for key in arrays), default=0) + 1):
        if f"W{number}" not in arrays:
            raise InputError(f"the key W{number} is missing")
        layers.append((arrays.pop(f"W{number}"), arrays.pop(f"b{number}", None)))
    if arrays:
        raise InputError(f"unknown key {min(arrays)!r}: {_KEYS}")
    return layers


def _stored(array: Rationals, rounder: Rounder) -> np.ndarray:
    """Whole numbers as int64 where they fit, and others as float64."""
    if array.values.dtype == np.float64 and (array.values % 1).any():
        return array.values
    whole = reduced(array)
    is_int64 = whole.denominator == 1 and whole.values.dtype == np.int64
    return whole.values if is_int64 else rounder(array)
