"""Lists of affine forms in a network's values, and exact operations on them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from exactnn.exact.arithmetic import product, sparse_product
from exactnn.exact.rationals import Rationals
from exactnn.exact.sparse import Matrix, SparseRationals
from exactnn.formats.graph.numbers import bits, checked_size, compact, plus, times, zeros
from exactnn.network.activation import Activation
from exactnn.network.layer import Layer

MAX_FOLDED_BITS = 2**29
"""Two affine maps become one unless its terms would take more bits than this."""

_DENSE_SPEEDUP = 64
"""About how much cheaper a term of a dense product is than one of a sparse product."""


@dataclass(frozen=True, eq=False)
class AffineForms:
    """Form i is ``weights[i] . values[sources] + bias[i]``.

    With no weights it is ``values[sources[i]] + bias[i]``, and only then may sources repeat.
    Sparse weights have a column for every value, and no sources.
    """

    sources: np.ndarray
    weights: Matrix | None
    bias: Rationals

    @staticmethod
    def of_values(start: int, count: int) -> "AffineForms":
        return AffineForms(np.arange(start, start + count), None, zeros(count))

    @staticmethod
    def of_sparse(weights: SparseRationals, bias: Rationals) -> "AffineForms":
        return AffineForms(np.arange(0), weights, bias)

    @staticmethod
    def of_constants(numbers: Rationals) -> "AffineForms":
        nothing = SparseRationals(np.zeros(len(numbers) + 1, np.int64), np.arange(0), zeros(0), 1)
        return AffineForms.of_sparse(nothing, numbers)

    @staticmethod
    def concatenate(parts: Sequence["AffineForms"]) -> "AffineForms":
        if len(parts) == 1:
            return parts[0]
        bias = Rationals.concatenate([part.bias for part in parts])
        if all(part.weights is None for part in parts):
            return AffineForms(np.concatenate([part.sources for part in parts]), None, bias)
        checked_size([sum(part.term_count for part in parts)], "a list of weights")
        return AffineForms.of_sparse(
            SparseRationals.concatenate([p.sparse_weights() for p in parts]), bias
        )

    def __len__(self) -> int:
        return len(self.bias)

    @property
    def is_selection(self) -> bool:
        """Whether each form is just one value."""
        return self.weights is None and not self.bias.values.any()

    @property
    def term_count(self) -> int:
        return len(self) if self.weights is None else _entries(self.weights).values.size

    def _lengths(self) -> np.ndarray:
        """How many terms each form has."""
        if isinstance(self.weights, SparseRationals):
            return np.diff(self.weights.starts)
        return np.full(len(self), 1 if self.weights is None else len(self.sources))

    def __getitem__(self, rows: np.ndarray) -> "AffineForms":
        if len(rows) == len(self) and (rows == np.arange(len(rows))).all():
            return self
        if self.weights is None:
            return AffineForms(self.sources[rows], None, self.bias[rows])
        checked_size([self._lengths()[rows].sum()], "a list of weights")
        return AffineForms(self.sources, self.weights[rows], self.bias[rows])

    def sparse_weights(self) -> SparseRationals:
        """The weights, with a column for every value."""
        if isinstance(self.weights, SparseRationals):
            return self.weights
        width = 1 + int(self.sources.max(initial=0))
        if self.weights is None:
            ones = Rationals(np.ones(len(self)))
            return SparseRationals(np.arange(len(self) + 1), self.sources, ones, width)
        return _renumbered(SparseRationals.of(self.weights), self.sources)

    def shifted(self, amounts: Rationals) -> "AffineForms":
        return AffineForms(self.sources, self.weights, plus(self.bias, amounts))

    def scaled(self, factors: Rationals) -> "AffineForms":
        bias = times(self.bias, factors)
        if isinstance(self.weights, Rationals):
            return AffineForms(self.sources, times(self.weights, factors.reshape(-1, 1)), bias)
        own = self.sparse_weights()
        entries = times(own.entries, factors[own.rows])
        weights = SparseRationals.from_entries(own.shape, own.rows, own.columns, entries)
        return AffineForms.of_sparse(weights, bias)

    def folds_cheaply(self, matrix: Matrix) -> bool:
        """Whether ``mapped`` is worth its cost. If not, the forms should become a layer first."""
        if self.weights is None:
            return True
        length = bits(_entries(matrix)) + bits(_entries(self.weights))
        if isinstance(matrix, SparseRationals):
            terms = int(self._lengths()[matrix.columns].sum())
        else:
            terms = len(matrix) * self.term_count
            if isinstance(self.weights, Rationals):
                terms = max(terms // _DENSE_SPEEDUP, len(matrix) * len(self.sources))
        return terms * length <= MAX_FOLDED_BITS

    def mapped(self, matrix: Matrix) -> "AffineForms":
        """The forms ``matrix @ self``. Over plain values, a dense matrix is kept as it is."""
        bias = zeros(len(matrix))
        if self.bias.values.any():
            bias = compact(product(matrix, self.bias.reshape(-1, 1)).reshape(-1))
        if self.weights is None:
            if isinstance(matrix, Rationals) and (np.diff(self.sources) > 0).all():
                return AffineForms(self.sources, matrix, bias)
            folded = _renumbered(SparseRationals.of(matrix), self.sources)
        elif isinstance(matrix, SparseRationals):
            folded = sparse_product(matrix, self.sparse_weights())
        elif isinstance(self.weights, Rationals):
            return AffineForms(self.sources, compact(product(matrix, self.weights)), bias)
        else:
            sources, by_source = _transposed(self.weights)
            return AffineForms(sources, compact(product(by_source, matrix.T).T), bias)
        return AffineForms.of_sparse(replace(folded, entries=compact(folded.entries)), bias)

    def layer(self, activations: Sequence[Activation]) -> Layer:
        if isinstance(self.weights, Rationals):
            return Layer(self.sources, self.weights, self.bias, tuple(activations))
        return Layer.from_sparse(self.sparse_weights(), self.bias, activations)


def _entries(matrix: Matrix) -> Rationals:
    return matrix.entries if isinstance(matrix, SparseRationals) else matrix


def _renumbered(matrix: SparseRationals, columns: np.ndarray) -> SparseRationals:
    shape = (len(matrix), 1 + int(columns.max(initial=0)))
    if (np.diff(columns) > 0).all():  # Each row stays in order.
        return SparseRationals(matrix.starts, columns[matrix.columns], matrix.entries, shape[1])
    return SparseRationals.from_entries(shape, matrix.rows, columns[matrix.columns], matrix.entries)


def _transposed(matrix: SparseRationals) -> tuple[np.ndarray, SparseRationals]:
    """The columns that are used, and a row for each."""
    used, places = np.unique(matrix.columns, return_inverse=True)
    shape = (len(used), len(matrix))
    return used, SparseRationals.from_entries(shape, places, matrix.rows, matrix.entries)
