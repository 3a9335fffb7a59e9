"""A set of points or boxes, and the exact minimum of a linear form on it by a float filter."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from exactnn.base.numerals import format_numbers
from exactnn.exact.lazy import unscaled
from exactnn.exact.rationals import Number, Rationals, largest

Corner = tuple[bool, ...]
"""Whether each coordinate is at its high end. It is empty for a point."""

_CHUNK = 1 << 16
"""Entries that are converted to floats at a time, so that no second copy of the data is made."""


class PointSet:
    """Rows of exact numbers. ``ends`` is 1 x n x d for points, and 2 x n x d for boxes."""

    def __init__(self, ends: Rationals) -> None:
        self.ends = ends
        self.has_boxes = len(ends) == 2
        self.dimension = ends.shape[2]

    @staticmethod
    def of(low: Rationals, high: Rationals | None = None) -> "PointSet":
        if high is None or high is low:
            return PointSet(low[None])
        return PointSet(Rationals.concatenate([low[None], high[None]]))

    def __len__(self) -> int:
        return self.ends.shape[1]

    def take(self, indices: Any) -> "PointSet":
        return PointSet(self.ends[:, np.asarray(indices, dtype=np.intp)])

    def lowest_corner(self, weights: Any) -> Corner:
        """The corner of each box at which weights.x is least."""
        return tuple(bool(weight < 0) for weight in weights) if self.has_boxes else ()

    def point(self, index: int, corner: Corner = ()) -> list[Number]:
        row = self._corners(index, corner)
        return row.values.tolist() if self._is_whole else row.fractions().tolist()

    def whole_point(self, index: int, corner: Corner = ()) -> tuple[list[int], int]:
        """The numerators of a point over one denominator."""
        values, denominator = self._corners(index, corner).integers
        return values.tolist(), denominator

    def float_points(self, indices: Any, corner: Corner) -> np.ndarray:
        values, scale = self._numeric
        return _at(values[:, indices], corner) / scale

    def float_scores(self, weights: np.ndarray) -> np.ndarray:
        """About the least of weights.x on each row."""
        return self._chunked_scores(weights / self._numeric[1], self.lowest_corner(weights))

    def scores(self, weights: Sequence[int], indices: Any = slice(None)) -> tuple[np.ndarray, int]:
        """Exactly the least of weights.x on these rows, as integers over one denominator."""
        rows, scales = self._corners(indices, self.lowest_corner(weights)).scaled_rows()
        values, denominator = rows.integers
        if self._fits(weights):
            return values @ np.array(weights, dtype=np.int64), denominator
        sums = values.astype(object) @ np.array(weights, dtype=object)
        if scales is None:
            return sums, denominator
        return unscaled(Rationals(sums[:, None], denominator), scales)[:, 0].integers

    def lowest(self, weights: Sequence[int], count: int = 1) -> tuple[np.ndarray, np.ndarray, int]:
        """Indices and ``scores`` of all rows that are lowest, and about ``count`` near them."""
        if self._fits(weights) or len(self) <= 2 * count + 8:
            return np.arange(len(self)), *self.scores(weights)
        top = max(map(abs, weights), default=0) or 1
        rounded = np.array([weight / top for weight in weights])
        with np.errstate(all="ignore"):
            scores = self._chunked_scores(rounded, self.lowest_corner(weights))
            # Rounding x, w and each of the d steps of the sum costs at most (d + 2) u sum |x||w|
            # to first order, with u = 2^-53; twice that covers the rest and the arithmetic here.
            # Underflow costs at most 2^-1074 (|x| + 2) for each term, as |w| <= 1.
            reach = self._sizes @ np.abs(rounded)
            error = (self.dimension + 4) * 2.0**-52 * reach + 2.0**-1000 * (self._sizes + 2).sum()
        if not (reach < 1e300 and error < np.inf):
            return np.arange(len(self)), *self.scores(weights)
        near = scores <= scores.min() + 2 * error
        near[np.argpartition(scores, count)[:count]] = True
        indices = np.flatnonzero(near)
        return indices, *self.scores(weights, indices)

    def least(self, weights: Sequence[int]) -> Fraction:
        _, values, denominator = self.lowest(weights)
        return Fraction(int(values.min()), denominator)

    @cached_property
    def bits(self) -> int:
        """About the size of a row's entries as integers, judged from a few rows."""
        values, denominator = self.ends[:, :8].integers
        return max(largest(values), denominator).bit_length()

    @property
    def suits_floats(self) -> bool:
        return bool((self._sizes < 1e150).all())

    def texts(self) -> list[list[Any]]:
        """The rows as a certificate holds them: a cell is a number or a pair of ends."""
        values = self.ends.stored
        if values.dtype == np.int64 and 2 * self._largest < values.size:
            distinct = self.ends.rearranged(lambda _: np.arange(-self._largest, self._largest + 1))
            places = values + self._largest
        else:
            distinct, places = self.ends.distinct()
        cells = np.array(_texts(distinct), dtype=object)
        low, *high = (cells[end].tolist() for end in places)
        if not high:
            return low
        return [[a if a == b else [a, b] for a, b in zip(*ends)] for ends in zip(low, high[0])]

    def _corners(self, indices: Any, corner: Corner) -> Rationals:
        return self.ends.rearranged(lambda ends: _at(ends[:, indices], corner))

    @cached_property
    def _is_whole(self) -> bool:
        return self.ends.stored.dtype == np.int64 and self.ends.denominator == 1

    def _fits(self, weights: Sequence[int]) -> bool:
        """Whether int64 holds every partial sum."""
        if self.ends.stored.dtype != np.int64:
            return False
        return max(self._largest, 1) * sum(map(abs, weights)) < 2**63

    @cached_property
    def _largest(self) -> int:
        return largest(self.ends.values)

    @cached_property
    def _numeric(self) -> tuple[np.ndarray, float]:
        """The rows times a positive scale, as int64 or correctly rounded floats, and that scale."""
        if self.ends.stored.dtype == np.float64:
            return self.ends.stored, 1.0
        if self.ends.stored.dtype == object or self.ends.denominator > 2**500:
            return self.ends.floats(), 1.0
        return self.ends.values, float(self.ends.denominator)

    @cached_property
    def _sizes(self) -> np.ndarray:
        """For each column, a bound on its entries in ``_numeric``."""
        values = self._numeric[0]
        if values.dtype == np.int64:
            return np.full(self.dimension, float(self._largest))
        return np.maximum(values.max(axis=(0, 1), initial=0), -values.min(axis=(0, 1), initial=0))

    def _chunked_scores(self, weights: np.ndarray, corner: Corner) -> np.ndarray:
        values, scores = self._numeric[0], np.empty(len(self))
        step = _CHUNK // max(self.dimension, 1) + 1
        for start in range(0, len(self), step):
            rows = _at(values[:, start : start + step], corner)
            scores[start : start + step] = rows.astype(np.float64, copy=False) @ weights
        return scores


def _texts(numbers: Rationals) -> list[str]:
    if numbers.stored.dtype != np.float64:
        return format_numbers(numbers.fractions())
    # A float's ratio has a few hundred digits at most.
    return [f"{top}/{bottom}" if bottom > 1 else str(top) for top, bottom in numbers.ratios()]


def _at(ends: np.ndarray, corner: Corner) -> np.ndarray:
    return np.where(corner, ends[1], ends[0]) if any(corner) else ends[0]
