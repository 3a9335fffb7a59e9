"""Listing and counting threshold functions, and the separable labellings of any points.

A threshold function of n variables is a chamber of the planes s . w = 0, for s in {-1, 1}^(n + 1),
where one coordinate of w is the bias. Permuting and negating coordinates maps chambers to chambers,
so only those that meet w_0 >= ... >= w_n >= 0 are walked: 2,470 of them for n = 7.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from exactnn.base.arguments import read_count
from exactnn.base.budget import Budget
from exactnn.base.errors import InputError
from exactnn.base.like import PointsLike
from exactnn.base.numerals import format_linear, format_number, format_numbers
from exactnn.base.public import public
from exactnn.base.result import Json, Result
from exactnn.exact.arithmetic import product
from exactnn.exact.linear import primitive
from exactnn.exact.rationals import Rationals, narrowed
from exactnn.exact.reading import Floats, read_array
from exactnn.geometry.cone import Cone
from exactnn.geometry.homogeneous import Row, negated, unit
from exactnn.network.names import default_input_names
from exactnn.runtime.blocks import blocks, rows_in_time
from exactnn.runtime.progress import Progress, watch
from exactnn.tables.cube import cube_sums, truth_text
from exactnn.threshold.smallest import smallest_of_function

Symmetry = Literal["none", "p", "np", "npn"]

MAX_COUNTED_VARIABLES = 8
MAX_COVER_POINTS = 100_000

_PRODUCTS_AT_ONCE = 2**21


@dataclass(frozen=True, repr=False)
class ThresholdGate(Result):
    """The function that is true where ``weights . x >= threshold``, for x of zeros and ones.

    Attributes
    ----------
    weights : tuple of int
        One for each input. The sum of their sizes is least.
    threshold : int
        The least weighted sum at which the function is true.
    class_size : int
        How many functions it stands for, under the symmetry that was asked for.

    Examples
    --------
    >>> sorted((g.truth_table, g.class_size) for g in threshold_functions(2, up_to="npn"))
    [('0000', 2), ('0001', 8), ('0011', 4)]
    """

    weights: tuple[int, ...]
    threshold: int
    class_size: int = 1

    @property
    def truth_table(self) -> str:
        """The outputs in order. The first input is the high bit."""
        return truth_text(cube_sums(self.weights) >= self.threshold)

    def __str__(self) -> str:
        names = default_input_names(len(self.weights))
        return f"{format_linear(self.weights, names)} >= {format_number(self.threshold)}"

    def to_json(self) -> Json:
        return {
            "truth_table": self.truth_table,
            "weights": format_numbers(self.weights),
            "threshold": format_number(self.threshold),
            "class_size": self.class_size,
        }


@public
def count_threshold_functions(
    variables: int,
    *,
    up_to: Symmetry = "none",
    timeout: float | None = None,
    progress: Progress = False,
) -> int:
    """Count the threshold functions of so many variables, or their classes, by enumeration.

    Parameters
    ----------
    variables : int
        The number of inputs, at most 8.
    up_to : {"none", "p", "np", "npn"}
        Which functions count as one: "p" for permuting inputs, "np" for negating them too, and
        "npn" for negating the output as well.
    timeout, progress

    Returns
    -------
    int
        The number of functions or of classes.

    Examples
    --------
    >>> count_threshold_functions(4), count_threshold_functions(4, up_to="np")
    (1882, 27)
    """
    variables = read_count(variables, "the number of variables", 0, MAX_COUNTED_VARIABLES)
    with watch("counting", timeout, progress) as budget:
        return sum(_members(gate, up_to) for gate in _sorted_gates(variables, up_to, budget))


@public
def threshold_functions(
    variables: int,
    *,
    up_to: Symmetry = "none",
    timeout: float | None = None,
    progress: Progress = False,
) -> Iterator[ThresholdGate]:
    """List each threshold function once, or one of each class, with its smallest integer weights.

    Parameters
    ----------
    variables, up_to, timeout, progress
        As for `count_threshold_functions`.

    Yields
    ------
    ThresholdGate
        With its ``weights``, ``threshold``, ``truth_table`` and ``class_size``.

    Examples
    --------
    >>> sorted(gate.truth_table for gate in threshold_functions(2, up_to="np"))
    ['0000', '0001', '0011', '0111', '1111']
    """
    variables = read_count(variables, "the number of variables", 0, MAX_COUNTED_VARIABLES)

    def listing() -> Iterator[ThresholdGate]:
        with watch("listing", timeout, progress) as budget:
            for gate in _sorted_gates(variables, up_to, budget):
                truth = cube_sums(gate.weights) >= gate.threshold
                least = ThresholdGate(*smallest_of_function(truth, budget), gate.class_size)
                if up_to in ("np", "npn"):
                    yield least
                else:
                    for member in _orbit(least, _runs(gate.weights), up_to):
                        budget.check()
                        yield member

    return listing()


@public
def cover_count(points: int, dimension: int) -> int:
    """Cover's number of labellings that planes through the origin separate, in general position.

    Parameters
    ----------
    points : int
        The number of points.
    dimension : int
        That of their space. For planes with a bias, add 1.

    Returns
    -------
    int
        Twice the sum of the binomial coefficients (points - 1 choose k) for k below the dimension.

    See Also
    --------
    count_dichotomies : The count for given points, in any position.

    Examples
    --------
    >>> cover_count(4, 3)
    14
    """
    points = read_count(points, "points", 1, MAX_COVER_POINTS)
    dimension = read_count(dimension, "the dimension")
    total, binomial = 0, 1
    for k in range(min(dimension, points)):
        total, binomial = total + binomial, binomial * (points - 1 - k) // (k + 1)
    return 2 * total


@public
def count_dichotomies(
    points: PointsLike,
    *,
    bias: bool = True,
    floats: Floats = "auto",
    timeout: float | None = None,
    progress: Progress = False,
) -> int:
    """Count the labellings of these points that a hyperplane strictly separates.

    Parameters
    ----------
    points : PointsLike
        One to a row. They need not be in general position.
    bias : bool
        False keeps the hyperplanes through the origin.
    floats, timeout, progress

    Returns
    -------
    int
        The number of labellings. One and its opposite count as two.

    Examples
    --------
    >>> count_dichotomies([(0, 0), (0, 1), (1, 0), (1, 1)])
    14
    """
    array = read_array(points, "the points", floats)
    if len(array.shape) != 2 or not array.values.size:
        raise InputError(f"the points must be rows of numbers, not of shape {array.shape}")
    with watch("counting", timeout, progress) as budget, budget.enforced():
        rows = (primitive([*row, 1] if bias else row) for row in rows_in_time(array))
        first, *planes = sorted({max(row, negated(row)) for row in rows})
        if not any(first):  # The origin is on every plane.
            return 0
        half = Cone.everything(len(first)).within([first])
        return 2 * sum(1 for _ in _chambers(half, planes, budget))


def _sorted_gates(variables: int, up_to: Symmetry, budget: Budget) -> Iterator[ThresholdGate]:
    """One gate of each NP class (or NPN class), with weights that fall and are not negative.

    Two weights are equal just if their inputs are interchangeable, and 0 just if it is irrelevant.
    """
    size = variables + 1
    steps = [(0,) * i + (1, -1) + (0,) * (size - i - 2) for i in range(size - 1)]
    cone = Cone.everything(size).within([*steps, unit(size - 1, size)])
    planes = [(1, *signs) for signs in itertools.product((-1, 1), repeat=variables)]
    for point in _chambers(cone, planes, budget):
        weights = _symmetric(point)
        for bias in sorted(set(weights)):
            rest = list(weights)
            rest.remove(bias)
            biases = (bias, -bias) if bias else (0,)
            members = _arrangements(rest) * 2 ** sum(map(bool, rest))
            for signed in biases[:1] if up_to == "npn" else biases:
                # w . (2x - 1) > signed, and the two sides are never equal.
                threshold = (sum(rest) + signed) // 2 + 1
                class_size = members * len(biases) if up_to == "npn" else members
                yield ThresholdGate(tuple(rest), threshold, class_size)


def _symmetric(point: Row) -> list[int]:
    """A point of the same chamber that has all of the chamber's symmetries.

    Chow parameters are equal just for interchangeable inputs and 0 just for irrelevant ones. A
    chamber is convex, so it holds the mean of a point's images.
    """
    truth = (2 * cube_sums(point) > sum(point)).reshape((2,) * len(point))
    chow = [
        int(truth.take(1, axis).sum() - truth.take(0, axis).sum()) for axis in range(len(point))
    ]
    scale = math.lcm(*map(chow.count, chow))
    totals = {c: sum(w for w, other in zip(point, chow) if other == c) for c in chow}
    return [totals[c] * scale // chow.count(c) if c else 0 for c in chow]


def _runs(weights: Any) -> list[int]:
    """The lengths of the runs of equal weights."""
    return [len(list(run)) for _, run in itertools.groupby(weights)]


def _arrangements(weights: list[int]) -> int:
    return math.factorial(len(weights)) // math.prod(map(math.factorial, _runs(weights)))


def _members(gate: ThresholdGate, up_to: Symmetry) -> int:
    """How many classes under this symmetry one sorted gate stands for."""
    if up_to == "p":  # Only the number of negated inputs in each run matters.
        return math.prod(length + 1 for length in _runs(filter(None, gate.weights)))
    return gate.class_size if up_to == "none" else 1


def _orbit(gate: ThresholdGate, runs: list[int], up_to: Symmetry) -> Iterator[ThresholdGate]:
    """The distinct functions, or classes under permutation, in a sorted gate's NP class."""
    kinds = [kind for kind, length in enumerate(runs) for _ in range(length)]
    orders = [tuple(kinds)] if up_to == "p" else sorted(set(itertools.permutations(kinds)))
    for order in orders:
        supply = [
            iter([w for w, k in zip(gate.weights, kinds) if k == n]) for n in range(len(runs))
        ]
        placed = [next(supply[kind]) for kind in order]
        for weights in itertools.product(*((w, -w) if w else (0,) for w in placed)):
            threshold = gate.threshold + sum(w for w in weights if w < 0)
            if up_to == "none":
                yield ThresholdGate(weights, threshold)
                continue
            signed = [2 * kind + (w < 0) for kind, w in zip(order, weights)]
            if signed == sorted(signed):
                yield ThresholdGate(weights, threshold, _arrangements(signed))


def _chambers(cone: Cone, planes: Sequence[Row], budget: Budget) -> Iterator[Row]:
    """An integer point in each chamber that nonzero planes cut from a cone of full dimension."""
    matrix = _matrix(planes)
    pending = [(cone, np.arange(len(planes)), 1.0)]
    done, count = 0.0, 0
    while pending:
        budget.check(f"{count:,} found")
        cone, candidates, share = pending.pop()
        crossing = _crossing(cone, matrix, candidates)
        if len(crossing):
            plane = planes[crossing[0]]
            for side in (negated(plane), plane):
                pending.append((cone.within([side]), crossing[1:], share / 2))
        else:
            done, count = done + share, count + 1
            budget.report(done, f"{count:,} found")
            yield tuple(map(sum, zip(*cone.rays)))


def _matrix(rows: Sequence[Row]) -> Rationals:
    return Rationals(narrowed(np.array(rows, dtype=object)))


def _crossing(cone: Cone, planes: Rationals, candidates: np.ndarray) -> np.ndarray:
    if not len(candidates):
        return candidates
    generators = _matrix([*cone.rays, *cone.lines, *map(negated, cone.lines)])
    found = []
    for block in blocks(len(candidates), _PRODUCTS_AT_ONCE // generators.values.size):
        values = product(planes[candidates[block]], generators.T).values
        found.append(candidates[block][(values.max(axis=1) > 0) & (values.min(axis=1) < 0)])
    return np.concatenate(found)
