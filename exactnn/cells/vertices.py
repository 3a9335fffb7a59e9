"""Exact generators from the cuts that they lie on: one at a time, or a whole batch at once."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import combinations, pairwise
from operator import mul
from typing import Any

import numpy as np
from flint import fmpz, fmpz_mat

from exactnn.base.budget import Budget
from exactnn.base.memory import long_lived_objects
from exactnn.cells.kernel import records as r
from exactnn.cells.kernel.bounds import EXACT_LIMIT
from exactnn.cells.kernel.records import Pool, Stack, set_bit
from exactnn.cells.sign_vectors import (
    GeneratorArrays,
    is_point,
    vertex_numbers,
    with_winners,
    zero_columns,
)
from exactnn.cells.walk import Walk, bitset
from exactnn.circuit.integers import ExactForms
from exactnn.circuit.modular import forms_in_bulk
from exactnn.exact.linear import primitive
from exactnn.exact.rationals import Vector, coprime_fraction
from exactnn.exact.roundoff import ROUNDING
from exactnn.geometry.homogeneous import Row, members

_AT_ONCE = 1024
"""So many vertices are worked on together, to stay in the cache."""
_MINORS_UP_TO = 5
"""In more dimensions, elimination takes less time than all the minors."""


def exact_generator(
    forms: ExactForms, vector: list[float], signs: tuple[int, int], line: int, tight: Iterable[int]
) -> Row:
    """The one direction on which all the ``tight`` columns are zero, oriented by its signs."""
    if vector[-2] == 0:
        return primitive([int(entry) for entry in vector[:-2]])
    direction = common_zero([forms.form(column) for column in tight], len(vector) - 2)
    negative, positive = signs
    column = line or next(members(negative ^ positive))
    is_positive = (sum(map(mul, forms.form(column), direction)) if column else direction[0]) > 0
    divisor = fmpz(0)
    for entry in direction:
        divisor = divisor.gcd(entry)
    divisor *= 1 if is_positive == bool(line or positive >> column & 1) else -1
    return tuple([int(entry // divisor) for entry in direction])


def common_zero(rows: Sequence[Sequence[Any]], size: int) -> Sequence[Any]:
    """A vector on which rows of rank ``size - 1`` are zero."""
    if size == 3 and len(rows) == 2:
        (a, b, c), (d, e, f) = rows
        return b * f - c * e, c * d - a * f, a * e - b * d
    basis, _ = fmpz_mat(len(rows), size, [entry for row in rows for entry in row]).nullspace()
    return [basis[k, 0] for k in range(size)]


def settle_exactly(forms: ExactForms, pool: Pool, stack: Stack, stage: range) -> None:
    """Settle the generator at which the kernel stopped, and store it correctly rounded."""
    generator = pool.members[stack.cursor[r.UNSETTLED]]
    vector, signs = pool.vectors[generator], pool.signs[generator]
    size = len(vector) - 2
    tight = [
        slot if slot < size else int(stack.levels[slot - size, r.GATE])
        for slot in members(bitset(pool.slots[generator]))
    ]
    negative, positive = map(bitset, signs)
    line = int(pool.lines[generator])
    exact = exact_generator(forms, vector.tolist(), (negative, positive), line, tight)
    unsettled = negative & positive & bitset(stack.cell[r.UNSTABLE])
    for column in members(unsettled & ((1 << stage.stop) - (1 << stage.start))):
        value = sum(map(mul, forms.form(column), exact))
        set_bit(signs[r.NEGATIVE], column, value < 0)
        set_bit(signs[r.POSITIVE], column, value > 0)
    largest = max(map(abs, exact))
    if largest < EXACT_LIMIT:
        vector[:] = (*exact, 0, largest)
    else:
        vector[:] = (*(entry / largest for entry in exact), ROUNDING, 1)
    stack.counters[r.EXACT] += 1


def solve_points(walk: Walk, signs: np.ndarray, budget: Budget) -> np.ndarray:
    """Rows (w, x1, ..., xd) with w > 0 in the kernel's coordinates, not in lowest terms.

    Each sign vector must be that of a vertex, which is the common zero of the gates zero in it.
    """
    dimension = walk.dimension
    points = np.ones((len(signs), dimension + 1), dtype=object)
    if not (dimension and len(signs)):
        return points
    signs = with_winners(walk, signs)
    starts, columns = zero_columns(walk, signs)
    counts = np.diff(starts)
    forms, numbers = _forms(walk, columns, np.repeat(signs[:, r.POSITIVE], counts, axis=0), budget)
    is_simple = (counts == dimension) & (dimension <= _MINORS_UP_TO)
    simple = np.flatnonzero(is_simple)
    for first in range(0, len(simple), _AT_ONCE):
        budget.check()
        part = simple[first : first + _AT_ONCE]
        systems = numbers[starts[part, None] + np.arange(dimension)]
        order = np.lexsort(systems.T[::-1])
        points[part[order]] = _with_positive_w(_cofactors(forms, systems[order]))
    for vertex in np.flatnonzero(~is_simple).tolist():
        budget.check()
        rows = forms[numbers[starts[vertex] : starts[vertex + 1]]].tolist()
        points[vertex] = list(map(int, common_zero(rows, dimension + 1)))
    points[~is_simple] = _with_positive_w(points[~is_simple])
    return points


def _with_positive_w(points: np.ndarray) -> np.ndarray:
    return np.negative(points, out=points, where=points[:, :1] < 0)


def _forms(
    walk: Walk, columns: np.ndarray, on: np.ndarray, budget: Budget
) -> tuple[np.ndarray, np.ndarray]:
    """One form for each distinct gate and pattern of earlier stages, and each column's index."""
    starts = np.array(walk.integers.circuit.starts)
    earlier = np.packbits(np.arange(64 * on.shape[1]) < starts[:, None], 1, bitorder="little")
    stages = np.searchsorted(starts, columns, "right") - 1
    on = on & earlier.view(np.int64)[stages]
    numbers, places = vertex_numbers(np.column_stack([columns, on]))
    order = np.lexsort([places, -stages[places]])
    forms = forms_in_bulk(walk.integers, columns[places[order]], on[places[order]], budget)
    return _without_twos(forms), np.argsort(order)[numbers]


def _without_twos(forms: np.ndarray) -> np.ndarray:
    """Scaling floats to integers leaves a power of two in most forms, and seldom another factor."""
    bits = np.bitwise_or.reduce(forms, axis=1, keepdims=True)
    return forms >> np.frompyfunc(int.bit_length, 1, 1)((bits ^ bits - 1) >> 1)


def _cofactors(forms: np.ndarray, systems: np.ndarray) -> np.ndarray:
    """For each choice of d forms, its signed minors: a vector on which those forms are zero.

    Choices that follow each other and begin alike share the minors of that beginning.
    """
    height, width = systems.shape[1], forms.shape[1]
    is_new = np.ones(systems.shape, dtype=bool)
    is_new[1:] = np.logical_or.accumulate(systems[1:] != systems[:-1], axis=1)
    ranks = np.cumsum(is_new, axis=0) - 1
    minors = dict(zip(combinations(range(width), 1), forms[systems[is_new[:, 0], 0]].T))
    for row in range(1, height):
        entries, parents = forms[systems[is_new[:, row], row]].T, ranks[is_new[:, row], row - 1]
        smaller, minors = {chosen: minor[parents] for chosen, minor in minors.items()}, {}
        for chosen in combinations(range(width), row + 1):
            total = entries[chosen[0]] * smaller[chosen[1:]]
            for k in range(1, row + 1):
                term = entries[chosen[k]] * smaller[chosen[:k] + chosen[k + 1 :]]
                total = total - term if k % 2 else total + term
            minors[chosen] = total
    # Reversed, the minors leave out column 0, then column 1, and so on.
    signed = [-minor if k % 2 else minor for k, minor in enumerate(reversed(minors.values()))]
    return np.column_stack(signed)[ranks[:, -1]]


class Vertices:
    """The vertices of a batch of leaves that hold no lines, each solved once."""

    def __init__(self, walk: Walk, generators: GeneratorArrays) -> None:
        self._walk, self._ends = walk, generators.ends
        numbers, places = vertex_numbers(generators.signs)
        # In the order of the walk, the numbers of neighbours lie close in memory.
        order = np.argsort(places)
        self._numbers, places = np.argsort(order)[numbers], places[order]
        signs, self._vectors = generators.signs[places], generators.vectors[places]
        self._is_point = is_point(signs)
        is_exact = self._is_point & (self._vectors[:, -2] == 0)
        points = np.ones((len(places), walk.dimension + 1), dtype=object)
        points[is_exact] = self._vectors[is_exact, :-2].astype(np.int64)
        unknown = self._is_point & ~is_exact
        points[unknown] = solve_points(walk, signs[unknown], Budget())
        self._points = points if walk.embedding is None else points @ walk.embedding.values.T

    @cached_property
    @long_lived_objects()
    def rows(self) -> list[tuple[Row, ...] | None]:
        """Each leaf's generators in lowest terms, in their own order; None if it has a ray."""
        points = self._points // np.gcd.reduce(self._points, axis=1)[:, None]
        return self._by_leaf(list(zip(*points.T.tolist())), self._numbers, self._unbounded)

    @cached_property
    @long_lived_objects()
    def corners(self) -> list[tuple[Vector, ...] | None]:
        """Each leaf's vertices, counterclockwise in the plane; None if that order is unproved."""
        numbers, missing = self._numbers, self._unbounded
        if self._walk.dimension == 2 and self._walk.embedding is None:
            numbers, unproved = rings(*approximations(self._vectors), numbers, self._ends)
            missing = np.union1d(missing, unproved)
        return self._by_leaf(_coordinates(self._points), numbers, missing)

    @property
    def _unbounded(self) -> np.ndarray:
        return np.searchsorted(self._ends, np.flatnonzero(~self._is_point[self._numbers]), "right")

    def _by_leaf(self, table: list, numbers: np.ndarray, missing: np.ndarray) -> list:
        rows = np.fromiter(table, object, len(table))
        flat = tuple(rows[numbers].tolist())
        found: list = [flat[start:end] for start, end in pairwise([0, *self._ends.tolist()])]
        for leaf in missing.tolist():
            found[leaf] = None
        return found


def _coordinates(points: np.ndarray) -> list[Vector]:
    """Homogeneous points as Fractions, with one long gcd for a point and not one for each entry.

    gcd(x, w) divides gcd(the product of all entries, w), and that is usually short.
    """
    gcd = np.frompyfunc(math.gcd, 2, 1)
    found: list[Vector] = []
    for first in range(0, len(points), _AT_ONCE):
        weights, entries = np.hsplit(points[first : first + _AT_ONCE], [1])
        factors = gcd(entries, gcd(entries.prod(axis=1, keepdims=True), weights))
        numbers = np.frompyfunc(coprime_fraction, 2, 1)(entries // factors, weights // factors)
        found += zip(*numbers.T.tolist())
    return found


def approximations(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The coordinates of points in the plane, and for each an error bound, possibly infinite."""
    weights, errors = vectors[:, 0], vectors[:, 3]
    with np.errstate(all="ignore"):
        points = vectors[:, 1:3] / weights[:, None]
        sizes = np.maximum(np.abs(points[:, 0]), np.abs(points[:, 1]))
        bounds = 3 * errors * (1 + sizes) / weights + ROUNDING * sizes
    known = weights > 2 * errors
    return np.where(known[:, None], points, 0.0), np.where(known, bounds, np.inf)


def rings(
    points: np.ndarray, errors: np.ndarray, corners: np.ndarray, ends: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's corners counterclockwise from its first, and the cells where that is unproved.

    ``corners`` lists the indices of each cell's points in turn, and ``ends`` the end of each list.
    """
    sizes = np.diff(ends, prepend=0)
    starts = ends - sizes
    x, y = points[:, 0][corners], points[:, 1][corners]
    with np.errstate(all="ignore"):
        order = _by_angle(x, y, starts, sizes)
        ordered = corners[order]
        return ordered, _unproved(x[order], y[order], errors[ordered], starts, ends)


def _by_angle(x: np.ndarray, y: np.ndarray, starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """By the angle at the first corner, from the direction of the cell's middle."""
    x, y = x - np.repeat(x[starts], sizes), y - np.repeat(y[starts], sizes)
    across, up = (np.repeat(np.add.reduceat(axis, starts), sizes) for axis in (x, y))
    angles = np.arctan2(across * y - up * x, across * x + up * y)
    angles[np.isnan(angles)] = 0
    angles[starts] = -4
    return np.argsort(angles + np.repeat(8.0 * np.arange(len(sizes)), sizes), kind="stable")


def _unproved(
    x: np.ndarray, y: np.ndarray, errors: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    """The cells whose ring is not proved to turn left at each vertex, however it is rounded."""
    after, before = np.arange(1, len(x) + 1), np.arange(-1, len(x) - 1)
    after[ends - 1], before[starts] = starts, ends - 1
    across, up, edge_error = x[after] - x, y[after] - y, 2 * (errors + errors[after])
    lengths, up_before = np.abs(across) + np.abs(up) + edge_error, up[before]
    turns = across[before] * up - up_before * across
    bounds = 2 * (edge_error[before] * lengths + lengths[before] * edge_error) + 2.0**-1000
    # Left turns alone would allow a ring that winds twice, as a pentagram does.
    windings = np.diff(np.cumsum((up_before < 0) & (up >= 0))[ends - 1], prepend=0)
    unsure = np.flatnonzero(~((turns > bounds) & (turns < math.inf)))
    return np.union1d(np.searchsorted(ends, unsure, "right"), np.flatnonzero(windings != 1))
