"""Networks from a list of weight matrices and biases, given or drawn at random."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from exactnn.base.arguments import read_count, read_counts
from exactnn.base.errors import InputError, LimitError
from exactnn.base.files import located
from exactnn.base.numerals import excerpt
from exactnn.exact.rationals import Rationals
from exactnn.exact.reading import Floats, read_weights
from exactnn.exact.sparse import MAX_DENSE_ENTRIES, Matrix, SparseRationals
from exactnn.network.activation import read_activations
from exactnn.network.graph import LayerGraph
from exactnn.network.layer import Layer
from exactnn.network.names import add_unit_names, default_input_names, read_names


def from_layers(
    layers: Iterable[Sequence[Any]],
    activation: Any,
    output_activation: Any,
    input_names: Sequence[str] | None,
    unit_names: Sequence[Sequence[str | None] | None] | None,
    transposed: bool,
    thresholds: bool,
    skips: bool,
    floats: Floats,
) -> LayerGraph:
    given = _as_tuples(layers)
    numbers = _read_numbers(given, transposed, floats)
    input_count = numbers[0][0].shape[1]
    built, first, end = [], 0, input_count
    for index, ((weights, bias), parts) in enumerate(zip(numbers, given)):
        default = output_activation if index == len(given) - 1 else activation
        with located(f"layers[{index}]"):
            # With skips, a layer reads either the layer before or all that came before.
            start = 0 if skips and weights.shape[1] == end else first
            if weights.shape[1] != end - start:
                raise InputError(_misfit(weights, end - first, end, transposed, skips))
            units = read_activations(parts[2] if len(parts) > 2 else default, len(weights), floats)
            built.append(
                Layer(np.arange(start, end), weights, -bias if thresholds else bias, units)
            )
        first, end = end, end + len(units)
    names = (
        default_input_names(input_count)
        if input_names is None
        else read_names(input_names, input_count)
    )
    named = {} if unit_names is None else _numbered(unit_names, built, input_count)
    return LayerGraph(names, tuple(built), tuple(range(first, end)), named)


def _as_tuples(layers: Any) -> list[Sequence[Any]]:
    given = list(layers) if isinstance(layers, Iterable) else []
    if not given:
        raise InputError(f"layers must be a list of (weights, bias), not {excerpt(layers)}")
    for index, parts in enumerate(given):
        if not isinstance(parts, tuple | list) or len(parts) not in (2, 3):
            raise InputError(
                f"layers[{index}] must be (weights, bias) or (weights, bias, activation)"
            )
    return given


def _read_numbers(
    given: list[Sequence[Any]], transposed: bool, floats: Floats
) -> list[tuple[Matrix, Rationals]]:
    """Each layer's weights, as outputs by inputs, and its bias."""
    matrices = [parts[0].tocoo() if hasattr(parts[0], "tocoo") else parts[0] for parts in given]
    arrays = {}
    for index, (matrix, parts) in enumerate(zip(matrices, given)):
        arrays[f"layers[{index}] weights"] = matrix.data if hasattr(matrix, "tocoo") else matrix
        arrays[f"layers[{index}] bias"] = 0 if parts[1] is None else parts[1]
    read = read_weights(arrays, floats)
    numbers = []
    for index, (matrix, entries, bias) in enumerate(zip(matrices, read[::2], read[1::2])):
        with located(f"layers[{index}]"):
            weights = _oriented(matrix, entries, transposed)
        if not bias.shape:
            bias = bias.reshape(1)[np.zeros(len(weights), np.int64)]
        elif bias.shape in ((len(weights), 1), (1, len(weights))):
            bias = bias.reshape(-1)
        numbers.append((weights, bias))
    return numbers


def _oriented(matrix: Any, entries: Rationals, transposed: bool) -> Matrix:
    order = slice(None, None, -1 if transposed else 1)
    shape = matrix.shape if hasattr(matrix, "tocoo") else entries.shape
    if len(shape) != 2:
        raise InputError(f"the weights must be a matrix, but have the shape {shape}")
    if hasattr(matrix, "tocoo"):
        rows, columns = (matrix.row, matrix.col)[order]
        return SparseRationals.from_entries(shape[order], rows, columns, entries)
    return entries.T if transposed else entries


def _misfit(weights: Matrix, before: int, earlier: int, transposed: bool, skips: bool) -> str:
    side = "rows" if transposed else "columns"
    text = f"the weights have {weights.shape[1]} {side}, but the layer before has {before} units"
    if skips:
        return f"{text}, and there are {earlier} earlier values in all"
    if len(weights) == before:
        return f"{text} (they would fit with transposed={not transposed})"
    return text


def _numbered(unit_names: Any, layers: list[Layer], input_count: int) -> dict[str, int]:
    if not isinstance(unit_names, list | tuple) or len(unit_names) != len(layers):
        raise InputError(f"unit_names must have a list, or None, for each of {len(layers)} layers")
    named: dict[str, int] = {}
    start = input_count
    for index, (names, layer) in enumerate(zip(unit_names, layers)):
        if names is not None:
            with located(f"unit_names[{index}]"):
                add_unit_names(named, names, start, layer.unit_count)
        start += layer.unit_count
    return named


def random_layers(
    shape: Sequence[int], seed: int, integers: int | None
) -> list[tuple[np.ndarray, np.ndarray]]:
    widths = read_counts(shape, "shape")
    if len(widths) < 2:
        raise InputError(f"shape must list the inputs and each layer's width, not {excerpt(shape)}")
    if sum(a * b for a, b in pairwise(widths)) > MAX_DENSE_ENTRIES:
        raise LimitError(f"this shape is past the limit of {MAX_DENSE_ENTRIES:,} weights")
    rng = np.random.default_rng(read_count(seed, "seed"))
    layers: list[tuple[np.ndarray, np.ndarray]] = []
    for columns, rows in pairwise(widths):
        if integers is None:
            weights = rng.standard_normal((rows, columns)) * np.sqrt(2 / columns)
            bias = rng.uniform(-0.5, 0.5, rows)
            layers.append((weights.astype(np.float32), bias.astype(np.float32)))
        else:
            size = read_count(integers, "integers", 1, 2**61)
            weights = rng.integers(-size, size + 1, (rows, columns))
            layers.append((weights, rng.integers(-size, size + 1, rows)))
    return layers
