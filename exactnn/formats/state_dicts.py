"""Chains of linear layers from the named tensors of a state dict, and back.

A state dict says neither in what order its layers run nor what lies between them.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise, permutations
from typing import Any

import numpy as np

from exactnn.base.errors import InputError, Unsupported
from exactnn.base.numerals import excerpt
from exactnn.formats.exporting import Rounder, plain_layers
from exactnn.network.activation import ActivationLike
from exactnn.network.names import natural_order
from exactnn.network.network import Network

_MOST_FAMILIES = 6
"""Every order of up to so many families of names (fc1, fc2, ... is one) is tried."""

Arrays = Mapping[str, Any]
"""Numpy's arrays or torch's tensors."""


def from_state(
    arrays: Arrays,
    is_ordered: bool,
    layers: Sequence[str] | None,
    activation: ActivationLike | None,
    output_activation: ActivationLike,
) -> Network:
    weights = {_layer(key): array for key, array in arrays.items() if _role(key) == "weight"}
    biases = {_layer(key): array for key, array in arrays.items() if _role(key) == "bias"}
    if layers is None:
        _refuse_others(arrays, weights)
        names = _order(weights, is_ordered)
    else:
        names = _chosen(layers, weights)
    if not _fits(names, weights):
        shapes = ", ".join(f"{name} {list(weights[name].shape)}" for name in names[:8])
        raise InputError(f"the layers do not fit one after another: {shapes}")
    network = Network.from_layers(
        [(weights[name], biases.get(name)) for name in names],
        activation=activation or "relu",
        output_activation=output_activation,
        floats="binary",
    )
    if len(names) == 1 or (layers is not None and activation is not None):
        return network
    between = "ReLU" if activation is None else "the given activation"
    note = f"a state dict names no operators: read as {', '.join(names)}, with {between} between"
    return replace(network, notes=(note,))


def to_state(network: Network, dtype: Any) -> dict[str, np.ndarray]:
    """The state dict of the Sequential that ``to_torch`` gives."""
    rounder, arrays = Rounder(dtype), {}
    for index, (weights, bias) in enumerate(plain_layers(network, "a state dict")):
        arrays[f"{2 * index}.weight"] = np.ascontiguousarray(rounder(weights))
        arrays[f"{2 * index}.bias"] = rounder(bias)
    rounder.report()
    return arrays


def _layer(key: str) -> str:
    return key.rpartition(".")[0]


def _role(key: str) -> str:
    return key.rpartition(".")[2]


def _refuse_others(arrays: Arrays, weights: Arrays) -> None:
    for key in natural_order(arrays):
        owner = weights.get(_layer(key))
        if _role(key) not in ("weight", "bias") or owner is None or owner.ndim != 2:
            raise Unsupported(
                f"{excerpt(key)} is not part of a linear layer, and a state dict does not say how "
                "it is used: load it into its module and call from_torch, or export to ONNX"
            )
    if not weights:
        raise InputError("there is no tensor called weight")


def _chosen(layers: Any, weights: Arrays) -> list[str]:
    if not isinstance(layers, list | tuple) or not layers:
        raise InputError(f"layers must be a list of names, not {excerpt(layers)}")
    for name in layers:
        if not isinstance(name, str) or name not in weights or weights[name].ndim != 2:
            raise InputError(f"{excerpt(name)} is no linear layer: there are {excerpt([*weights])}")
    return list(layers)


def _fits(names: Sequence[str], weights: Arrays) -> bool:
    return all(len(weights[a]) == weights[b].shape[1] for a, b in pairwise(names))


def _order(weights: Arrays, is_ordered: bool) -> list[str]:
    """The stored order if there is one and it fits, else the only order of families that fits."""
    if is_ordered and _fits(list(weights), weights) and not _has_shuffled_numbers(list(weights)):
        return list(weights)
    families = _families(natural_order(weights))
    orders = permutations(families) if len(families) <= _MOST_FAMILIES else ()
    candidates = ([name for family in order for name in family] for order in orders)
    fitting = [names for names in candidates if _fits(names, weights)]
    if len(fitting) == 1 or len(families) == 1:
        return fitting[0] if fitting else families[0]
    raise InputError(
        f"the sizes do not settle the order of the layers {excerpt(natural_order(weights))}: "
        "name them in order with layers= (--layers on the command line)"
    )


def _families(names: Sequence[str]) -> list[list[str]]:
    families: dict[str, list[str]] = {}
    for name in names:
        families.setdefault(re.sub("[0-9]+", "0", name), []).append(name)
    return list(families.values())


def _has_shuffled_numbers(names: Sequence[str]) -> bool:
    """Keys that were sorted as text have 10 before 2."""
    return any(family != natural_order(family) for family in _families(names))
