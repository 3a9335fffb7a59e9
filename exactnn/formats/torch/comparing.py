"""Testing an imported network against the module that it came from. Importing this imports torch.

This is a guard: it can refuse a network, and it changes none. Inference may round by any amount
where large values cancel, so no tolerance fits a direct comparison. It is made in two steps:

1. the module against its trace, which torch runs with the same floats and so rounds alike;
2. the trace against the network, both in float64.
"""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import fx, nn

from exactnn.base.errors import Unsupported
from exactnn.exact.rationals import Rationals
from exactnn.exact.sparse import SparseRationals
from exactnn.formats.torch.borrowing import borrowed
from exactnn.formats.torch.operators import CASTS, COMPARISONS, SOFTMAXES
from exactnn.formats.torch.tracing import SymbolicRun, as_array, call, leaves_of, name_of
from exactnn.network import evaluation
from exactnn.network.layer import rows_of
from exactnn.network.network import Network

_SCALES = (1, 2**-4, 2**4, 2**10)
"""The standard deviations of the inputs that are tried, each with its negative."""

_TOLERANCE = 2**-30
"""How far results in float64 may differ, as a share of the largest value on the way to them."""

_PERTURBATION = 2**-40
"""A relative change of every value on the way, far above that of rounding in float64."""


def compare(root: nn.Module, run: SymbolicRun, network: Network) -> None:
    """Raise Unsupported unless the network agrees with the module on a few fixed inputs."""
    points = _points(network.input_count)
    with borrowed(root), warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        for point, ours in zip(points, _in_floats(network, points)):
            given = torch.tensor(point.reshape(run.shape))
            example, theirs = _call_module(root, given, run)
            traced = _replay(run, example, in_float64=False)
            _check(theirs, traced.outputs, 4 * torch.finfo(example.dtype).eps * traced.largest)
            wide = _replay(run, given, in_float64=True)
            tolerance = _TOLERANCE * wide.largest
            # At a tie, a comparison of rounded values says nothing about the exact ones.
            if _mismatch(wide.outputs, ours, tolerance) and wide.closest > tolerance:
                perturbed = _replay(run, given, in_float64=True, perturbation=_PERTURBATION)
                _check(
                    wide.outputs,
                    ours,
                    tolerance + 16 * np.abs(perturbed.outputs - wide.outputs).max(),
                )


def are_alike(network: Network, other: Network) -> bool:
    """Whether two readings of one module agree on the same few inputs."""
    points = _points(network.input_count)
    with np.errstate(all="ignore"):
        first, second = (_in_floats(each, points).ravel() for each in (network, other))
        return not _mismatch(first, second, _TOLERANCE * np.abs(first).max())


def _points(count: int) -> np.ndarray:
    normal = np.random.default_rng(0).standard_normal((len(_SCALES), count))
    return np.concatenate([normal, -normal]) * np.array(_SCALES * 2)[:, None]


def _mismatch(theirs: np.ndarray, ours: np.ndarray, tolerance: float) -> str:
    """How they differ, if they do. No number differs by more than an infinite tolerance."""
    if len(theirs) != len(ours):
        return f"the module gives {len(theirs):,} outputs, and its reading {len(ours):,}"
    for place in np.flatnonzero(np.abs(theirs - ours) > tolerance)[:1]:
        return f"output {place} is {theirs[place]:.9g}, and was read as {ours[place]:.9g}"
    return ""


def _check(theirs: np.ndarray, ours: np.ndarray, tolerance: float) -> None:
    if mismatch := _mismatch(theirs, ours, tolerance):
        raise Unsupported(
            f"the module does not compute what was read from it: on a test input, {mismatch}. "
            "torch.fx misses what forward does besides operating on tensors, such as keeping "
            "state between calls or testing an argument's type"
        )


def _call_module(
    root: nn.Module, given: torch.Tensor, run: SymbolicRun
) -> tuple[torch.Tensor, np.ndarray]:
    """The input in the floats that the module takes, and its outputs."""
    errors = []
    for dtype in dict.fromkeys([run.dtype, torch.float32, torch.float64]):
        example = given.to(run.device, dtype)
        try:
            return example, _joined(root(example.clone()))
        except Exception as error:  # The module's own code may raise anything.
            errors.append(error)
    raise Unsupported(
        f"the module fails on an input of shape {list(run.shape)}: {errors[0]}"
    ) from errors[0]


def _joined(result: Any) -> np.ndarray:
    return np.concatenate([as_array(part).ravel() for part in leaves_of(result)], dtype=np.float64)


@dataclass(frozen=True)
class _Replay:
    outputs: np.ndarray
    largest: float
    """The largest size of any value that depends on the input."""
    closest: float
    """The least distance between the two sides of any comparison."""


def _replay(
    run: SymbolicRun, given: torch.Tensor, in_float64: bool, perturbation: float = 0
) -> _Replay:
    """Let torch run the trace. A run in float64 also drops a softmax, as the network does.

    Perturbing each result shows how much the later operations magnify its rounding.
    """
    rng = np.random.default_rng(0)
    first, *nodes, last = run.nodes
    values, sizes, closest = {first: given.clone()}, list(_sizes(given)), np.inf

    def look_up(node: fx.Node) -> Any:
        if node in values:
            return values[node]
        return fx.node.map_aggregate(run.values[node], _widened) if in_float64 else run.values[node]

    for node in filter(run.depends_on_input, nodes):
        name = name_of(node).removesuffix("_")
        args, kwargs = fx.node.map_arg((node.args, node.kwargs), look_up)
        if in_float64 and name in COMPARISONS:
            closest = min([closest, *(args[0] - args[1]).abs().ravel().tolist()])
        if in_float64 and name in ("sign", "sgn"):
            closest = min([closest, *args[0].abs().ravel().tolist()])
        if in_float64 and name == "where":
            args = args[0] != 0, *(torch.as_tensor(a, dtype=torch.float64) for a in args[1:])
        result = args[0] if in_float64 and name in CASTS + SOFTMAXES else call(node, args, kwargs)
        values[node] = result.double() if in_float64 and name in COMPARISONS else result
        if perturbation and isinstance(result, torch.Tensor) and result.is_contiguous():
            values[node] *= torch.tensor(1 + perturbation * rng.standard_normal(result.shape))
        sizes += _sizes(values[node])
    return _Replay(_joined(fx.node.map_arg(last.args[0], look_up)), np.max(sizes), closest)


def _widened(value: Any) -> Any:
    if not isinstance(value, torch.Tensor):
        return value
    return value.cpu().double() if value.is_floating_point() else value.cpu()


def _sizes(result: Any) -> Iterator[float]:
    for tensor in leaves_of(result):
        if tensor.is_floating_point() and tensor.numel():
            yield tensor.abs().max().item()


def _in_floats(network: Network, points: np.ndarray) -> np.ndarray:
    """The outputs in float64, with a row for each point. Sparse layers stay sparse."""
    values = np.empty((network.value_count, len(points)))
    values[: network.input_count] = points.T
    for start, layer in zip(network.starts, network.layers):
        sums = _product(layer.weights, values[layer.sources]) + layer.bias.floats()[:, None]
        for kind, units in layer.groups.items():
            own = np.nan_to_num(sums[rows_of(layer, kind).ravel()])
            if kind.is_smooth:
                own = np.tanh(own) if kind.kind == "tanh" else 1 / (1 + np.exp(-own))
            else:
                own = evaluation.apply(kind, Rationals(own)).floats()
            values[start + units] = own
    return values[list(network.outputs)].T


def _product(weights: Rationals | SparseRationals, values: np.ndarray) -> np.ndarray:
    if isinstance(weights, Rationals):
        return weights.floats() @ values
    rows, entries = weights.rows, weights.entries.floats()
    sums = [np.bincount(rows, entries * each[weights.columns], len(weights)) for each in values.T]
    return np.stack(sums, axis=1)
