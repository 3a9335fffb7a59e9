"""What the files of named arrays share: .pt, .safetensors and .npz.

They hold chains of linear layers. A state dict says neither in what order its layers run nor what
lies between them: its keys stand in the order in which the module created them, and their names
prove nothing either.
"""

import io
import zipfile
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from exactnn.base.errors import InputError, LimitError, Unsupported
from exactnn.base.files import MAX_FILE_BYTES
from exactnn.base.numerals import excerpt
from exactnn.formats.exporting import Rounder, plain_layers
from exactnn.network.activation import ActivationLike
from exactnn.network.names import natural_order
from exactnn.network.network import Network

LEAVE_OUT = "name them with leave_out=[...] (--leave-out on the command line)"

_FOLDER = 0x10
"""The attribute that marks a member of a zip archive as a folder."""
_MOST_LISTED = 40

Arrays = Mapping[str, Any]
"""Numpy's arrays or torch's tensors."""


def from_state(
    arrays: Arrays,
    layers: Sequence[str] | None,
    activation: ActivationLike | None,
    output_activation: ActivationLike,
    notes: Sequence[str],
) -> Network:
    """The chain that uses every tensor."""
    weights = {_layer(key): array for key, array in arrays.items() if _role(key) == "weight"}
    biases = {_layer(key): array for key, array in arrays.items() if _role(key) == "bias"}
    _refuse_others(arrays, weights)
    names = _only_order(weights) if layers is None else _chosen(layers, weights)
    network = Network.from_layers(
        [(weights[name], biases.get(name)) for name in names],
        activation=hidden_activation(activation, len(names)),
        output_activation=output_activation,
        floats="binary",
    )
    if layers is None and len(names) > 1:
        notes = [*notes, f"a state dict names no operators: read as the chain {_listed(names)}"]
    return replace(network, notes=tuple(notes))


def hidden_activation(given: ActivationLike | None, depth: int) -> ActivationLike:
    """The hidden units of a file that does not name them. A single layer has none."""
    if given is None and depth > 1:
        raise InputError(
            'the file does not say what lies between its layers: pass activation="relu" '
            "(--activation=relu on the command line), or whichever it is. The last layer is linear "
            "unless you pass output_activation= (--output-activation)"
        )
    return "linear" if given is None else given


def without(entries: Arrays, leave_out: Any) -> tuple[Arrays, list[str]]:
    """The entries without the tensors and modules in ``leave_out``, and a note that lists those."""
    names, kept = list(dict.fromkeys(name_list(leave_out, "leave_out"))), dict(entries)
    for name in names:
        keys = [key for key in entries if f"{key}.".startswith(f"{name}.")]
        if not keys:
            raise InputError(f"there is no {excerpt(name)} to leave out: {excerpt([*entries])}")
        for key in keys:
            kept.pop(key, None)
    return kept, [f"the tensors of {_listed(names)} were left out"] if names else []


def name_list(given: Any, option: str) -> list[str]:
    if not isinstance(given, list | tuple) or not all(isinstance(name, str) for name in given):
        raise InputError(f"{option} must be a list of names, not {excerpt(given)}")
    return list(given)


def to_state(network: Network, dtype: Any, allow_rounding: bool) -> dict[str, np.ndarray]:
    """The state dict of the Sequential that ``to_torch`` gives."""
    rounder, arrays = Rounder(dtype, allow_rounding), {}
    for index, (weights, bias) in enumerate(plain_layers(network, "a state dict")):
        arrays[f"{2 * index}.weight"] = np.ascontiguousarray(rounder(weights))
        arrays[f"{2 * index}.bias"] = rounder(bias)
    rounder.report()
    return arrays


def _layer(key: str) -> str:
    return key.rpartition(".")[0]


def _role(key: str) -> str:
    return key.rpartition(".")[2]


def _listed(names: Sequence[str], between: str = ", ") -> str:
    return between.join([*names[:_MOST_LISTED], *["..."] * (len(names) > _MOST_LISTED)])


def _refuse_others(arrays: Arrays, weights: Arrays) -> None:
    for key in natural_order(arrays):
        owner = weights.get(_layer(key))
        if _role(key) not in ("weight", "bias") or owner is None or owner.ndim != 2:
            raise Unsupported(
                f"{excerpt(key)} is not part of a linear layer, and a state dict does not say how "
                "it is used: load it into its module and call from_torch, or export to ONNX. If "
                f"such tensors are no part of the function, {LEAVE_OUT}"
            )
    if not weights:
        raise InputError("there is no tensor called weight")


def _chosen(layers: Any, weights: Arrays) -> list[str]:
    names = name_list(layers, "layers")
    for name in names:
        if name not in weights:
            raise InputError(f"{excerpt(name)} is no linear layer: there are {excerpt([*weights])}")
    if unused := natural_order(weights.keys() - set(names)):
        raise InputError(
            f"the layers given do not include {excerpt(unused)}. If those are no part of the "
            f"function, {LEAVE_OUT}"
        )
    _check_fit(names, weights)
    return names


def _fits(names: Sequence[str], weights: Arrays) -> bool:
    return all(len(weights[a]) == weights[b].shape[1] for a, b in pairwise(names))


def _check_fit(names: Sequence[str], weights: Arrays) -> None:
    if not _fits(names, weights):
        shapes = _listed([f"{name} {list(weights[name].shape)}" for name in names])
        raise InputError(f"the layers do not fit one after another: {shapes}")


def _only_order(weights: Arrays) -> list[str]:
    """The order in which the layers' sizes fit, if there is just one."""
    by_name, names = natural_order(weights), _trail(weights)
    _check_fit(names if len(names) == len(weights) else by_name, weights)
    if _has_another_order([weights[names[0]].shape[1], *(len(weights[name]) for name in names)]):
        example = next(order for order in (by_name, names) if _fits(order, weights))
        raise InputError(
            "the sizes do not settle the order of the layers. Name them in the order in which they "
            f"run, such as layers=[{_listed([*map(repr, example)])}] "
            f"(--layers={_listed(example, ',')} on the command line)"
        )
    return names


def _trail(weights: Arrays) -> list[str]:
    """An order that fits and has every layer, if any does.

    A layer is an edge from its number of inputs to its number of outputs, so such an order is an
    Eulerian trail. This is Hierholzer's algorithm.
    """
    leaving, surplus = defaultdict(list), Counter[int]()
    for name in reversed(natural_order(weights)):
        outputs, inputs = weights[name].shape
        leaving[inputs].append(name)
        surplus[inputs] += 1
        surplus[outputs] -= 1
    path, backwards = [("", max(leaving, key=surplus.__getitem__))], []
    while path:
        if onward := leaving[path[-1][1]]:
            name = onward.pop()
            path.append((name, len(weights[name])))
        else:
            backwards.append(path.pop()[0])
    return backwards[-2::-1]


def _has_another_order(widths: Sequence[int]) -> bool:
    """Whether the layers of a chain with these widths, the inputs first, fit in another order too.

    A closed chain can be rotated. Otherwise two runs of layers must join the same two widths, so
    that they can be swapped: a width occurs three times, or two occur as a, b, a, b.

    >>> _has_another_order([3, 8, 8, 1]), _has_another_order([3, 8, 8, 8, 1])
    (False, True)
    """
    counts, unclosed = Counter(widths), list[int]()
    if len(widths) > 2 and (widths[0] == widths[-1] or max(counts.values()) > 2):
        return True
    for width in widths:
        if unclosed and unclosed[-1] == width:
            unclosed.pop()
        elif counts[width] == 2:
            unclosed.append(width)
    return bool(unclosed)


def checked_archive(data: bytes) -> zipfile.ZipFile:
    """The zip archive of an .npz or .pt file, with its size, directory and checksums checked.

    Neither numpy nor torch checks them, so a damaged file could be read as another network.
    Damage raises whatever zipfile and its decompressors raise.
    """
    archive = zipfile.ZipFile(io.BytesIO(data))
    members = archive.infolist()
    if sum(member.file_size for member in members) > MAX_FILE_BYTES:
        raise LimitError(f"unpacked, it is past the limit of {MAX_FILE_BYTES // 2**20} MiB")
    count_at = data.rfind(b"PK\x05\x06") + 10  # In the record that ends the directory.
    if int.from_bytes(data[count_at : count_at + 2], "little") != min(len(members), 0xFFFF):
        raise zipfile.BadZipFile("its directory has lost some members")
    for member in members:
        if member.file_size and member.external_attr & _FOLDER:  # torch would leave it unread.
            raise zipfile.BadZipFile("a member is marked as a folder")
        if member.CRC:  # torch can be told to write no checksums.
            archive.read(member)
    return archive
