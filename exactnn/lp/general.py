"""Linear programs as users write them, with the argument names of scipy's linprog."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import InputError, LimitError
from exactnn.base.like import MatrixLike, NumberLike, RangesLike, VectorLike
from exactnn.base.numerals import format_point, format_readable, long_repr
from exactnn.base.public import public
from exactnn.base.result import Result
from exactnn.exact.rationals import Number, Rationals, Vector
from exactnn.exact.reading import Floats, read_array
from exactnn.lp.rows import maximize_rows
from exactnn.lp.simplex import Status

MAX_ENTRIES = 50_000_000
"""The most entries of the dense rows, with one for each bound, and of the square basis."""

BoundsLike: TypeAlias = RangesLike | Sequence[NumberLike | None] | None
"""One pair (low, high) for all variables, or a pair for each. None or an infinity is no bound."""
_ArgumentLike: TypeAlias = MatrixLike | VectorLike | BoundsLike | NumberLike


class Multipliers(NamedTuple):
    """A weight for each constraint of a linear program.

    Only the weights of equations can be negative. A bound that is absent has the weight 0.

    Attributes
    ----------
    ub, eq : tuple of Fraction
        One for each row of ``A_ub x <= b_ub``, and of ``A_eq x = b_eq``.
    lower, upper : tuple of Fraction
        One for each variable's ``-x <= -low``, and for its ``x <= high``.

    Examples
    --------
    >>> maximize([3, 2], A_ub=[[2, 1], [1, 3]], b_ub=[4, 5], bounds=(0, None)).duals.ub
    (Fraction(7, 5), Fraction(1, 5))
    """

    ub: Vector
    eq: Vector
    lower: Vector
    upper: Vector

    def __repr__(self) -> str:
        return long_repr(self)


@dataclass(frozen=True, repr=False)
class Solution(Result):
    """The answer to a linear program, with its proof. Fields that do not apply are None.

    Attributes
    ----------
    status : {"optimal", "infeasible", "unbounded"}
        Which of the three cases holds.
    value : Fraction or None
        The optimum.
    point : tuple of Fraction or None
        An optimal point, or the feasible point at which the ray starts.
    duals : Multipliers or None
        For an optimum: so weighted, the constraints add up to ``c.x <= value``, or for a minimum
        to ``-c.x <= -value``.
    farkas : Multipliers or None
        If infeasible: so weighted, the constraints add up to ``0 <=`` a negative number. None of
        those with a weight can be left out.
    ray : tuple of Fraction or None
        If unbounded: ``point + t * ray`` is feasible for all t >= 0, and the objective improves
        along it.

    Examples
    --------
    >>> solve([0], A_ub=[[1], [-2]], b_ub=[0, -1]).farkas.ub
    (Fraction(2, 1), Fraction(1, 1))
    """

    status: Status
    value: Fraction | None = None
    point: Vector | None = None
    duals: Multipliers | None = None
    farkas: Multipliers | None = None
    ray: Vector | None = None

    _JSON = ("status",)
    _JSON_IF_SET = ("value", "point", "ray", "duals", "farkas")

    def __str__(self) -> str:
        if self.point is None:
            return "infeasible: a weighted sum of the constraints says that 0 is negative"
        if self.value is None:
            return (
                f"unbounded: from {format_point(self.point)} along {format_point(self.ray or ())}"
            )
        return f"optimal: {format_readable(self.value)} at {format_point(self.point)}"


@public
def solve(
    c: VectorLike,
    A_ub: MatrixLike | None = None,
    b_ub: VectorLike | None = None,
    A_eq: MatrixLike | None = None,
    b_eq: VectorLike | None = None,
    bounds: BoundsLike = None,
    *,
    sense: Literal["min", "max"] = "min",
    floats: Floats = "auto",
    timeout: float | None = None,
) -> Solution:
    """Optimize c.x subject to ``A_ub x <= b_ub``, ``A_eq x = b_eq`` and bounds, exactly.

    The arguments are those of ``scipy.optimize.linprog``, but **variables are free by default**.
    linprog proposes the answer, and exact pivoting proves or repairs it.

    Parameters
    ----------
    c : VectorLike
        The objective. Numbers may be integers, Fractions, floats, or text such as ``"2/3"``.
    A_ub, A_eq : MatrixLike, optional
        The left sides of the inequalities and of the equations. They may be sparse matrices.
    b_ub, b_eq : VectorLike, optional
        Their right sides.
    bounds : BoundsLike, optional
        One pair (low, high) for all variables, or one for each. None or an infinity is no bound.
    sense : {"min", "max"}
        Whether to minimize or to maximize.
    floats, timeout

    Returns
    -------
    Solution
        Its ``status`` is "optimal", with ``value``, ``point`` and ``duals``; "infeasible", with
        ``farkas``; or "unbounded", with ``point`` and ``ray``.

    See Also
    --------
    linprog : The same with scipy's defaults and scipy's result.

    Examples
    --------
    >>> solve([1, 1], A_ub=[[-3, -1], [-1, -2]], b_ub=[-1, -1], bounds=(0, None))
    optimal: 3/5 at (1/5, 2/5)
    """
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


def minimize(c: VectorLike, *constraints: _ArgumentLike, **options: _ArgumentLike) -> Solution:
    """Minimize c.x exactly. Variables are free by default.

    Parameters
    ----------
    c : VectorLike
        The objective.
    *constraints, **options
        The other arguments of `solve`: ``A_ub, b_ub, A_eq, b_eq, bounds``, ``floats``, ``timeout``.

    Returns
    -------
    Solution
        The optimum, a Farkas vector or a ray, as from `solve` with ``sense="min"``.

    Examples
    --------
    >>> minimize([1, 1], A_eq=[[1, -2]], b_eq=[0])
    unbounded: from (0, 0) along (-2, -1)
    """
    return solve(c, *constraints, sense="min", **options)  # type: ignore[arg-type]


def maximize(c: VectorLike, *constraints: _ArgumentLike, **options: _ArgumentLike) -> Solution:
    """Maximize c.x exactly. Variables are free by default.

    Parameters
    ----------
    c : VectorLike
        The objective.
    *constraints, **options
        The other arguments of `solve`: ``A_ub, b_ub, A_eq, b_eq, bounds``, ``floats``, ``timeout``.

    Returns
    -------
    Solution
        The optimum, a Farkas vector or a ray, as from `solve` with ``sense="max"``.

    Examples
    --------
    >>> maximize([3, 2], A_ub=[[2, 1], [1, 3]], b_ub=[4, 5], bounds=(0, None))
    optimal: 33/5 at (7/5, 6/5)
    """
    return solve(c, *constraints, sense="max", **options)  # type: ignore[arg-type]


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
