"""Linear programs as users write them, with the argument names of scipy's linprog."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal, NamedTuple

import numpy as np

from exactnn.base.arguments import check_choice
from exactnn.base.budget import Budget
from exactnn.base.errors import InputError, LimitError
from exactnn.base.numerals import (
    format_number,
    format_numbers,
    format_point,
    format_readable,
    long_repr,
)
from exactnn.base.result import Json, Result
from exactnn.exact.linear import Number
from exactnn.exact.rationals import Rationals, Vector
from exactnn.exact.reading import Floats, read_array
from exactnn.lp.rows import maximize_rows
from exactnn.lp.simplex import Status

MAX_ENTRIES = 50_000_000
"""The most entries of the dense rows, with one for each bound, and of the square basis."""


class Multipliers(NamedTuple):
    """A weight for each constraint, written A_ub x <= b_ub, A_eq x = b_eq, -x <= -low, x <= high.

    Only the weights in ``eq`` can be negative. A bound that is absent has the weight 0.
    """

    ub: Vector
    eq: Vector
    lower: Vector
    upper: Vector

    def __repr__(self) -> str:
        return long_repr(self)


@dataclass(frozen=True, repr=False)
class Solution(Result):
    """The answer to a linear program, with its proof."""

    status: Status
    """``"optimal"``, ``"infeasible"`` or ``"unbounded"``."""
    value: Fraction | None = None
    """The optimum."""
    point: Vector | None = None
    """An optimal point, or the feasible point at which the ray starts."""
    duals: Multipliers | None = None
    """The constraints so weighted sum to c.x <= value (maximum) or -c.x <= -value (minimum)."""
    farkas: Multipliers | None = None
    """The constraints so weighted sum to 0 <= something negative."""
    ray: Vector | None = None
    """A direction that keeps the point feasible and improves the objective without end."""

    def __str__(self) -> str:
        if self.point is None:
            return "infeasible: a weighted sum of the constraints says that 0 is negative"
        if self.value is None:
            return (
                f"unbounded: from {format_point(self.point)} along {format_point(self.ray or ())}"
            )
        return f"optimal: {format_readable(self.value)} at {format_point(self.point)}"

    def to_json(self) -> Json:
        data: Json = {"status": self.status}
        if self.value is not None:
            data["value"] = format_number(self.value)
        for key, vector in (("point", self.point), ("ray", self.ray)):
            if vector is not None:
                data[key] = format_numbers(vector)
        for key, weights in (("duals", self.duals), ("farkas", self.farkas)):
            if weights is not None:
                data[key] = dict(zip(weights._fields, map(format_numbers, weights)))
        return data


def solve(
    c: Any,
    A_ub: Any = None,
    b_ub: Any = None,
    A_eq: Any = None,
    b_eq: Any = None,
    bounds: Any = None,
    *,
    sense: Literal["min", "max"] = "min",
    floats: Floats = "auto",
    timeout: float | None = None,
) -> Solution:
    """Optimize c.x subject to A_ub x <= b_ub, A_eq x = b_eq and bounds, exactly.

    ``bounds`` is one pair (low, high) for all variables, or a pair for each; None or an infinity
    means no bound. Unlike linprog's, **variables are free by default**.

    >>> solve([1, 1], A_ub=[[-3, -1], [-1, -2]], b_ub=[-1, -1], bounds=(0, None))
    optimal: 3/5 at (1/5, 2/5)
    """
    check_choice(sense, "sense", ("min", "max"))
    budget = Budget(timeout)
    ends, present = bound_ends(bounds)
    given = {"c": c, "A_ub": A_ub, "b_ub": b_ub, "A_eq": A_eq, "b_eq": b_eq, "bounds": ends}
    arrays = [read_matrix(data, name, floats) for name, data in given.items()]
    if len(arrays[0].shape) != 1 or c is None:
        raise InputError("c must be a list of numbers, one for each variable")
    size, sign = len(arrays[0]), 1 if sense == "max" else -1
    bounded = sum(map(sum, present)) * (size if len(present) == 1 else 1)
    _refuse_large(bounded + arrays[2].size + arrays[4].size, size)
    inequalities = _rows(arrays[1], arrays[2], size, "ub")
    equations = _rows(arrays[3], arrays[4], size, "eq")
    limits = bound_rows(arrays[5], present, size)
    rows = [*inequalities, *limits.values(), *equations]
    objective = [sign * x for x in _numbers(arrays[0])]
    found = maximize_rows(objective, rows, len(equations), budget, is_inner=False)
    if found.status == "unbounded":
        return Solution("unbounded", point=found.point, ray=found.ray)
    zero = Fraction(0)
    weights = tuple(found.multipliers.get(row, zero) for row in range(len(rows)))
    on_limits = dict(zip(limits, weights[len(inequalities) :]))
    lower, upper = (tuple(on_limits.get((j, end), zero) for j in range(size)) for end in (0, 1))
    proof = Multipliers(
        weights[: len(inequalities)], weights[len(rows) - len(equations) :], lower, upper
    )
    if found.status == "infeasible":
        return Solution("infeasible", farkas=proof)
    return Solution("optimal", sign * found.value, found.point, duals=proof)


def minimize(c: Any, *constraints: Any, **options: Any) -> Solution:
    """``solve`` with ``sense="min"``."""
    return solve(c, *constraints, sense="min", **options)


def maximize(c: Any, *constraints: Any, **options: Any) -> Solution:
    """``solve`` with ``sense="max"``.

    >>> maximize([1, 0], A_ub=[[0, 1]], b_ub=[1])
    unbounded: from (0, 1) along (1, 0)
    """
    return solve(c, *constraints, sense="max", **options)


def bound_ends(bounds: Any) -> tuple[list[list[Any]], list[list[bool]]]:
    """Pairs that can be read as numbers, with 0 for each absent end, and which ends are present."""
    if bounds is None:
        return [[0, 0]], [[False, False]]
    try:
        pairs = list(bounds)
        if all(isinstance(end, str) or not hasattr(end, "__len__") for end in pairs):
            pairs = [pairs]
        present = [[_finite(low, -math.inf), _finite(high, math.inf)] for low, high in pairs]
    except (TypeError, ValueError) as error:
        raise InputError("bounds must be a pair (low, high), or a list of such pairs") from error
    ends = [[end if on else 0 for end, on in zip(*both)] for both in zip(pairs, present)]
    return ends, present


def bound_rows(
    ends: Rationals, present: list[list[bool]], size: int
) -> dict[tuple[int, int], list[Number]]:
    """The row (*a, b) of each bound, under (variable, 0 for the lower or 1 for the upper)."""
    if len(ends.shape) != 2 or len(ends) not in (1, size):
        raise InputError(f"bounds must be one pair of numbers or {size} pairs, not {len(ends)}")
    pairs, rows = _numbers(ends), {}
    for variable in range(size):
        pair = variable % len(pairs)
        for end, sign in enumerate((-1, 1)):
            if present[pair][end]:
                row = [0] * size + [sign * pairs[pair][end]]
                row[variable] = sign
                rows[variable, end] = row
    return rows


def _finite(end: Any, infinity: float) -> bool:
    return end is not None and bool(end != infinity)


def read_matrix(data: Any, name: str, floats: Floats) -> Rationals:
    """An argument that may be absent, or one of scipy's sparse matrices."""
    if hasattr(data, "toarray"):
        _refuse_large(data.shape[0], data.shape[-1])
        data = data.toarray()
    return read_array([] if data is None else data, name, floats)


def _refuse_large(rows: int, variables: int) -> None:
    if max(rows, variables) * variables > MAX_ENTRIES:
        raise LimitError(
            f"{rows:,} constraints and bounds on {variables:,} variables are past the limit of "
            f"{MAX_ENTRIES:,} entries"
        )


def _numbers(array: Rationals) -> list[Any]:
    is_whole = array.stored.dtype == np.int64 and array.denominator == 1
    return (array.values if is_whole else array.fractions()).tolist()


def _rows(matrix: Rationals, right: Rationals, size: int, kind: str) -> list[list[Number]]:
    if matrix.shape != (0,) and (len(matrix.shape) != 2 or matrix.shape[1] != size):
        raise InputError(
            f"A_{kind} must have rows of {size} numbers, as c has, but has the shape {matrix.shape}"
        )
    if right.shape != (len(matrix),):
        raise InputError(
            f"b_{kind} must have a number for each of the {len(matrix)} rows of A_{kind}, "
            f"but has the shape {right.shape}"
        )
    return [[*row, end] for row, end in zip(_numbers(matrix), _numbers(right))]
