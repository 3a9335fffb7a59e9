"""Exact evaluation of a network on a batch of points, one layer at a time, in integers."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from exactnn.base.arguments import order_by_name
from exactnn.base.budget import Budget
from exactnn.base.errors import InputError
from exactnn.base.numerals import excerpt
from exactnn.exact.arithmetic import add, product, reduced
from exactnn.exact.lazy import unscaled
from exactnn.exact.rationals import Rationals, largest, multiplied, narrowed
from exactnn.exact.reading import Floats, check_ordered, labels_of, read_array
from exactnn.network.activation import Activation, Pieces, pieces_of
from exactnn.network.graph import LayerGraph
from exactnn.network.layer import Layer, rows_of

_REDUCE_BELOW_BITS = 2048
"""A gcd takes quadratic time, while without one the numbers grow only linearly with depth."""

_VALUES_AT_ONCE = 2**21


def read_point(network: LayerGraph, point: Any, floats: Floats = "auto") -> Rationals:
    """One point as a matrix of one row, from its coordinates in order or by name."""
    names = network.input_names
    check_ordered(point, "the point")
    if isinstance(point, Mapping):
        if set(point) != set(names):
            raise InputError(f"the point names {excerpt(list(point))}, not {excerpt(list(names))}")
        point = [point[name] for name in names]
    array = read_inputs(network, point, "the point", floats)
    if len(array.shape) > 1:
        raise InputError(
            f"the point has the shape {array.shape}: flatten it, or use evaluate() for many points"
        )
    if array.size != len(names):
        raise InputError(
            f"the point has {array.size} coordinates, but the network has {len(names)} inputs"
        )
    return array.reshape(1, len(names))


def read_points(network: LayerGraph, points: Any, floats: Floats = "auto") -> Rationals:
    array = read_inputs(network, points, "the points", floats)
    width = network.input_count
    if len(array.shape) == 1 and (width == 1 or not len(array)):
        return array.reshape(len(array), width)
    if array.shape[1:] != (width,):
        raise InputError(f"the points must be rows of {width} numbers, not of shape {array.shape}")
    return array


def read_inputs(network: LayerGraph, given: Any, name: str, floats: Floats) -> Rationals:
    """Numbers for the inputs. A pandas Series or frame that has their names may be in any order."""
    array, labels = read_array(given, name, floats), labels_of(given)
    order = labels and order_by_name(labels, network.input_names)
    return array[..., order] if order else array


def outputs_at(network: LayerGraph, points: Rationals, budget: Budget) -> Rationals:
    """Points by outputs, from points by inputs."""
    step = max(16, _VALUES_AT_ONCE // network.value_count)
    parts = []
    for start in range(0, max(1, len(points)), step):
        budget.check(f"{start:,} of {len(points):,} rows were evaluated")
        budget.report(start / max(1, len(points)))
        rows, scales = points[start : start + step].scaled_rows()
        blocks = [rows.T, *(values for _, values in sweep(network, rows.T, scales))]
        parts.append(unscaled(gather(network, blocks, np.array(network.outputs)).T, scales))
    return Rationals.concatenate(parts)


def sweep(
    network: LayerGraph, inputs: Rationals, scales: np.ndarray | None = None
) -> Iterator[tuple[Rationals, Rationals]]:
    """Each layer's pre-activations (rows by points) and values (units by points).

    With ``scales``, each point's numbers are all that many times their true size.
    """
    network.refuse_smooth("evaluation in fractions, unlike enclose(),")
    blocks = [inputs]
    for layer in network.layers:
        read = gather(network, blocks, layer.sources)
        sums = add(product(layer.weights, read), _scaled(layer.bias.reshape(-1, 1), scales))
        values = activate(layer, sums, scales)
        blocks.append(
            reduced(values) if values.denominator.bit_length() < _REDUCE_BELOW_BITS else values
        )
        yield sums, blocks[-1]


def _scaled(constants: Rationals, scales: np.ndarray | None) -> Rationals:
    """Columns, or one column for all points, times each point's scale."""
    if scales is None:
        return constants
    values, denominator = constants.integers
    fits = max(largest(values), 1) * largest(scales) < 2**62
    return Rationals(values * (scales if fits else scales.astype(object)), denominator)


def gather(network: LayerGraph, blocks: list[Rationals], wanted: np.ndarray) -> Rationals:
    """The wanted values, out of one block for the inputs and one for each layer."""
    if not len(wanted):
        return blocks[0][:0]
    owners = np.searchsorted(network.starts, wanted, side="right")
    used = sorted(set(owners.tolist()))
    offsets = [int(network.starts[owner - 1]) if owner else 0 for owner in used]
    if len(used) == 1:
        return blocks[used[0]][wanted - offsets[0]]
    places = [np.flatnonzero(owners == owner) for owner in used]
    parts = [blocks[o][wanted[p] - offset] for o, p, offset in zip(used, places, offsets)]
    return Rationals.concatenate(parts)[np.argsort(np.concatenate(places))]


def activate(layer: Layer, sums: Rationals, scales: np.ndarray | None = None) -> Rationals:
    """Units by points, from rows by points."""
    if len(layer.groups) == 1:
        return apply(layer.activations[0], sums, scales)
    parts = [apply(kind, sums[rows_of(layer, kind).ravel()], scales) for kind in layer.groups]
    return Rationals.concatenate(parts)[np.argsort(np.concatenate([*layer.groups.values()]))]


def apply(activation: Activation, sums: Rationals, scales: np.ndarray | None = None) -> Rationals:
    """The values of units that share one piecewise linear activation."""
    values, scale = sums.integers
    match activation.kind:
        case "linear":
            return sums
        case "relu":
            return Rationals(np.maximum(values, 0), scale)
        case "abs":
            return Rationals(np.abs(values), scale)
        case "leaky_relu":
            top, bottom = activation.slope.as_integer_ratio()
            sloped = np.where(values > 0, multiplied(values, bottom), multiplied(values, top))
            return Rationals(sloped, scale * bottom)
        case "max" | "min":
            rows = values.reshape(
                len(values) // activation.arity, activation.arity, values.shape[1]
            )
            return Rationals(rows.max(1) if activation.kind == "max" else rows.min(1), scale)
        case "step" | "sign":
            fires = (values > 0 if activation.strict else values >= 0).astype(np.int64)
            return _scaled(Rationals(fires if activation.kind == "step" else 2 * fires - 1), scales)
    return _apply_pieces(pieces_of(activation), sums, scales)


def _apply_pieces(pieces: Pieces, sums: Rationals, scales: np.ndarray | None) -> Rationals:
    """Any activation of one argument. The cases in ``apply`` are only quicker."""
    values, scale = sums.integers
    table = Rationals.of([(*pieces.kinks, 0), pieces.gains, pieces.offsets])
    kinks, gains, offsets = table.values.tolist()
    # Over the denominator of the result, a constant c of the table has the numerator c * one.
    one = np.array([scale], object) if scales is None else scales.astype(object) * scale
    raised = multiplied(values, table.denominator)
    is_past = np.greater_equal if pieces.on_at_kink else np.greater

    def line(index: int) -> np.ndarray:
        offset = narrowed(one * offsets[index])
        return multiplied(values, gains[index]) + offset if gains[index] else offset

    result = np.broadcast_to(line(0), values.shape)
    for index in range(len(pieces.kinks)):
        result = np.where(is_past(raised, narrowed(one * kinks[index])), line(index + 1), result)
    return Rationals(narrowed(result), scale * table.denominator)
