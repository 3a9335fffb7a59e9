"""Linear programs as users write them, with the argument names of scipy's linprog."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, NamedTuple, TypeAlias

from exactnn.base.budget import Budget
from exactnn.base.like import MatrixLike, NumberLike, VectorLike
from exactnn.base.numerals import format_point, format_readable, long_repr
from exactnn.base.public import public
from exactnn.base.result import Result
from exactnn.exact.rationals import Vector
from exactnn.exact.reading import Floats
from exactnn.lp.program import BoundsLike, LinearProgram, read_program
from exactnn.lp.rows import maximize_rows, maximize_sparse_rows
from exactnn.lp.simplex import Status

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
        The left sides of the inequalities and of the equations. They may be scipy's sparse
        matrices. A program that is mostly zeros is solved as a sparse one, however it is given.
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
    return solve_program(read_program(c, A_ub, b_ub, A_eq, b_eq, bounds, floats), sense, budget)


def solve_program(program: LinearProgram, sense: str, budget: Budget) -> Solution:
    sign, rows = 1 if sense == "max" else -1, program.rows
    objective = [sign * entry for entry in program.cost]
    if program.is_sparse:
        found = maximize_sparse_rows(objective, rows, program.equations, budget)
    else:
        found = maximize_rows(objective, rows, program.equations, budget, is_inner=False)
    if found.status == "unbounded":
        return Solution("unbounded", point=found.point, ray=found.ray)
    zero = Fraction(0)
    weights = [found.multipliers.get(row, zero) for row in range(len(rows))]
    proof = Multipliers(*program.split(weights, zero))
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
