"""One layer of a network: an affine map of earlier values, then an activation for each unit."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import groupby

import numpy as np

from exactnn.base.errors import InputError
from exactnn.exact.frozen import FrozenArrays, frozen
from exactnn.exact.rationals import Rationals
from exactnn.exact.sparse import Matrix, SparseRationals
from exactnn.network.activation import LINEAR, Activation

Terms = Mapping[int, Fraction | int]
"""A weighted sum of a network's values: the weight of each, by its number."""

_SPARSE_FROM = 1024
"""A smaller matrix is kept dense, however many zeros it has."""


@dataclass(frozen=True, eq=False)
class Layer(FrozenArrays):
    """One layer: an affine map of earlier values, and then an activation for each unit.

    A network's values are its inputs, then the units of each layer in turn, numbered from 0. A
    layer may read any earlier values, which is how connections skip. ``==`` compares the units.

    Attributes
    ----------
    sources : array of int
        The values that the columns of ``weights`` stand for, each at most once.
    weights : Rationals or SparseRationals
        Rows by sources. Each unit takes ``arity`` consecutive rows. See `dense_weights`.
    bias : Rationals
        One for each row. ``.fractions()`` and ``.floats()`` give it as a numpy array.
    activations : tuple of Activation
        One for each unit.

    Examples
    --------
    >>> import exactnn as xn
    >>> layer = xn.Network.from_expression("relu(x - y/2 + 3)").layers[0]
    >>> layer.dense_weights().fractions().tolist(), layer.bias.floats().tolist()
    ([[Fraction(1, 1), Fraction(-1, 2)]], [3.0])
    """

    sources: np.ndarray
    weights: Matrix
    bias: Rationals
    activations: tuple[Activation, ...]

    def __post_init__(self) -> None:
        object.__setattr__(self, "sources", frozen(np.array(self.sources, np.int64)))
        object.__setattr__(self, "activations", tuple(self.activations))
        if len(self.weights.shape) != 2:
            raise InputError(
                f"the weights must be a matrix, but have the shape {self.weights.shape}"
            )
        rows, columns = self.weights.shape
        if columns != len(self.sources):
            raise InputError(
                f"the weights have {columns} columns, "
                f"but the layer reads {len(self.sources)} values"
            )
        if self.bias.shape != (rows,):
            raise InputError(
                f"the weights have {rows} rows, but the bias has the shape {self.bias.shape}"
            )
        taken = sum(activation.arity for activation in self.activations)
        if taken != rows:
            raise InputError(f"the weights have {rows} rows, but the activations take {taken}")
        if not rows:
            raise InputError("a layer needs at least one unit")

    @staticmethod
    def from_sparse(
        weights: SparseRationals, bias: Rationals, activations: Sequence[Activation]
    ) -> Layer:
        """From ``weights`` with a column for every value, ``bias`` and ``activations``.

        The matrix is kept sparse only where that pays.
        """
        sources, columns = np.unique(weights.columns, return_inverse=True)
        matrix = SparseRationals(weights.starts, columns, weights.entries, len(sources))
        is_sparse = len(matrix) * len(sources) >= max(_SPARSE_FROM, 4 * len(columns))
        return Layer(sources, matrix if is_sparse else matrix.dense(), bias, tuple(activations))

    @staticmethod
    def from_rows(
        rows: Sequence[Terms], bias: Sequence[Fraction | int], activations: Sequence[Activation]
    ) -> Layer:
        """From ``rows`` that are each ``{value: weight}``, their ``bias``, and ``activations``."""
        width = 1 + max((max(row, default=0) for row in rows), default=0)
        weights = SparseRationals.from_rows(rows, width)
        return Layer.from_sparse(weights, Rationals.of(bias), activations)

    @property
    def unit_count(self) -> int:
        """The number of units."""
        return len(self.activations)

    @cached_property
    def row_starts(self) -> np.ndarray:
        """Unit u takes the rows from ``row_starts[u]`` to just before ``row_starts[u + 1]``."""
        return frozen(np.cumsum([0, *(activation.arity for activation in self.activations)]))

    @cached_property
    def groups(self) -> dict[Activation, np.ndarray]:
        """The units that have each activation."""
        units: dict[Activation, list[int]] = {}
        start = 0
        for activation, run in groupby(self.activations):
            end = start + len(list(run))
            units.setdefault(activation, []).extend(range(start, end))
            start = end
        return {activation: frozen(np.array(members)) for activation, members in units.items()}

    def dense_weights(self) -> Rationals:
        """Rows by sources. ``.fractions()`` and ``.floats()`` give them as a numpy array."""
        return self.weights.dense() if isinstance(self.weights, SparseRationals) else self.weights

    def sparse_weights(self) -> SparseRationals:
        """Rows by sources, in compressed rows."""
        return SparseRationals.of(self.weights)

    def weights_on(self, start: int, end: int) -> Rationals:
        """The weights with a column for each value from ``start`` to just before ``end``."""
        own = self.dense_weights()
        values = np.zeros((len(own), end - start), own.values.dtype)
        values[:, self.sources - start] = own.values
        return Rationals(values, own.denominator)

    def spread(self) -> SparseRationals:
        """The weights with a column for every value, up to the last that is read."""
        own = self.sparse_weights()
        shape = (len(own), 1 + int(self.sources.max(initial=0)))
        return SparseRationals.from_entries(shape, own.rows, self.sources[own.columns], own.entries)

    def rows(self) -> list[dict[int, Fraction]]:
        """For each row, its nonzero weights by the number of the value that they multiply."""
        sources = self.sources.tolist()
        rows = self.sparse_weights().to_rows()
        return [{sources[column]: weight for column, weight in row.items()} for row in rows]

    def __eq__(self, other: object) -> bool:
        """Whether both have the same units, however the weights are stored."""
        if not isinstance(other, Layer):
            return NotImplemented
        if (self.activations, self.bias) != (other.activations, other.bias):
            return False
        if np.array_equal(self.sources, other.sources):
            return self.sparse_weights() == other.sparse_weights()
        return self.rows() == other.rows()

    def __hash__(self) -> int:
        return len(self.activations)


def picking(values: Sequence[int] | np.ndarray) -> Layer:
    """The linear layer that copies these values."""
    count, columns = len(values), np.asarray(values, np.int64)
    ones = Rationals(np.ones(count, np.int64))
    matrix = SparseRationals(np.arange(count + 1), columns, ones, 1 + int(columns.max()))
    return Layer.from_sparse(matrix, Rationals(np.zeros(count, np.int64)), (LINEAR,) * count)


def affine(weights: Rationals, bias: Rationals) -> Layer:
    """The linear layer that is an affine map of the first values."""
    return Layer(np.arange(weights.shape[1]), weights, bias, (LINEAR,) * len(weights))


def concatenated(layers: Sequence[Layer]) -> Layer:
    """One layer with the units of all."""
    if len(layers) == 1:
        return layers[0]
    weights = SparseRationals.concatenate([layer.spread() for layer in layers])
    bias = Rationals.concatenate([layer.bias for layer in layers])
    return Layer.from_sparse(weights, bias, [unit for part in layers for unit in part.activations])


def select(layer: Layer, units: np.ndarray) -> Layer:
    """The layer with only these units, in this order."""
    starts = layer.row_starts.tolist()
    rows = np.array([row for unit in units for row in range(starts[unit], starts[unit + 1])])
    activations = tuple(layer.activations[unit] for unit in units)
    return Layer(layer.sources, layer.weights[rows], layer.bias[rows], activations)


def without_unread(layer: Layer) -> Layer:
    """The layer without its columns of zeros."""
    if isinstance(layer.weights, SparseRationals):
        return Layer.from_sparse(layer.spread(), layer.bias, layer.activations)
    read = (layer.weights.values != 0).any(axis=0)
    return replace(layer, sources=layer.sources[read], weights=layer.weights[:, read])


def rows_of(layer: Layer, activation: Activation) -> np.ndarray:
    """Units by arity: the rows of the units that have this activation."""
    return layer.row_starts[layer.groups[activation], None] + np.arange(activation.arity)
