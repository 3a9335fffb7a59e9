"""``scipy.optimize.linprog``'s own arguments, defaults and result, with exact numbers in them."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from exactnn.base.arguments import check_choice
from exactnn.base.budget import Budget
from exactnn.base.errors import InputError, OutOfTime, Unsupported
from exactnn.base.like import MatrixLike, NumberLike, VectorLike
from exactnn.base.numerals import excerpt
from exactnn.base.public import public
from exactnn.base.signals import uninterrupted
from exactnn.exact.linear import cleared, dot, to_fmpq, to_fraction
from exactnn.exact.rationals import Rationals
from exactnn.exact.reading import Floats, is_sequence, read_array
from exactnn.lp.general import Solution, solve_program
from exactnn.lp.program import BoundsLike, LinearProgram, read_program
from exactnn.lp.sparse import SparseRow, excesses

_STATUSES = {"optimal": 0, "infeasible": 2, "unbounded": 3}
_METHODS = ("highs", "highs-ds", "highs-ipm", "interior-point", "revised simplex", "simplex")
_OUT_OF_TIME = 1
_PARTS = ("ineqlin", "eqlin", "lower", "upper")


@public
def linprog(
    c: VectorLike,
    A_ub: MatrixLike | None = None,
    b_ub: VectorLike | NumberLike | None = None,
    A_eq: MatrixLike | None = None,
    b_eq: VectorLike | NumberLike | None = None,
    bounds: BoundsLike = (0, None),
    method: str = "highs",
    callback: None = None,
    options: Mapping[str, object] | None = None,
    x0: VectorLike | None = None,
    integrality: VectorLike | int | None = None,
    *,
    floats: Floats = "auto",
) -> Any:
    """Minimize c.x exactly, with the arguments and the result of ``scipy.optimize.linprog``.

    Parameters
    ----------
    c, A_ub, b_ub, A_eq, b_eq, bounds
        As scipy takes them. Variables are nonnegative by default.
    method, x0
        They only steer floating point, so they change nothing.
    options : dict, optional
        ``time_limit`` is kept. Tolerances and the other options change nothing.
    callback, integrality
        A callback and integer variables are refused.
    floats

    Returns
    -------
    scipy.optimize.OptimizeResult
        ``status`` is 0 (optimal), 1 (out of time), 2 (infeasible) or 3 (unbounded). ``x``, ``fun``,
        ``slack``, ``con``, and the ``residual`` and ``marginals`` of ``ineqlin``, ``eqlin``,
        ``lower`` and ``upper`` hold Fractions, or are None without an optimum. ``nit`` is 0, as
        iterations are not counted. The added field ``solution`` is the `Solution` with its proof.

    See Also
    --------
    solve : The same program with free variables by default, and a result with its proof.

    Examples
    --------
    >>> found = linprog([1, 1], A_ub=[[-3, -1], [-1, -2]], b_ub=[-1, -1])
    >>> found.status, found.fun, list(found.x)
    (0, Fraction(3, 5), [Fraction(1, 5), Fraction(2, 5)])
    """
    with uninterrupted():
        from scipy.optimize import OptimizeResult

    if callback is not None:
        raise Unsupported("linprog takes no callback, as scipy's HiGHS methods take none")
    check_choice(method.lower() if isinstance(method, str) else method, "method", _METHODS)
    if integrality is not None and read_array(integrality, "integrality").stored.any():
        raise Unsupported("linprog solves linear programs, and takes no integer variables")
    if not isinstance(options, Mapping | None):
        raise InputError(f"options must be a dict, not {excerpt(options)}")
    timeout: Any = (options or {}).get("time_limit")
    budget, vectors = Budget(timeout), {"c": c, "b_ub": b_ub, "b_eq": b_eq}
    cost, upper, equal = (_squeezed(data, name, floats) for name, data in vectors.items())
    program = read_program(cost, A_ub, upper, A_eq, equal, _pairs(bounds), floats)
    result = OptimizeResult(dict.fromkeys(("x", "fun", "slack", "con", "solution")), nit=0)
    result.update({part: OptimizeResult(residual=None, marginals=None) for part in _PARTS})
    try:
        found = solve_program(program, "min", budget)
    except OutOfTime as error:
        result.update(status=_OUT_OF_TIME, success=False, message=str(error))
        return result
    status = _STATUSES[found.status]
    result.update(status=status, success=not status, message=str(found), solution=found)
    if found.duals is not None:
        slack, con, *distances = map(_array, program.split(_slacks(program, found), math.inf))
        ub, eq, low, high = map(_array, found.duals)
        for part, *fields in zip(_PARTS, (slack, con, *distances), (-ub, -eq, low, -high)):
            result[part].update(zip(("residual", "marginals"), fields))
        result.update(x=_array(found.point or ()), fun=found.value, slack=slack, con=con)
    return result


def _squeezed(data: Any, name: str, floats: Floats) -> Rationals:
    """scipy takes a number, a row or a column for a vector."""
    array = read_array([] if data is None else data, name, floats)
    return array.reshape(-1) if array.size == max(array.shape, default=1) else array


def _pairs(bounds: Any) -> Any:
    """scipy takes nothing for its default, NaN for no bound, and a column for a pair."""
    if not is_sequence(bounds):
        return (0, None) if bounds is None else bounds
    table = np.array([list(pair) if is_sequence(pair) else pair for pair in bounds], dtype=object)
    if not table.size:
        return (0, None)
    table[table != table] = None
    return (table.ravel() if table.shape == (2, 1) else table).tolist()


def _slacks(program: LinearProgram, found: Solution) -> list[Fraction]:
    """b - a.x for each row."""
    point = found.point or ()
    if program.is_sparse:
        rows = (
            SparseRow({j: to_fmpq(entry) for j, entry in terms.items()}, to_fmpq(right))
            for terms, right in program.rows
        )
        values, common = excesses(rows, list(map(to_fmpq, point)))
        return [to_fraction(-value / common) for value in values]
    vector, scale = cleared([*point, -1])
    scaled = map(cleared, program.rows)
    return [Fraction(-dot(row, vector), scale * own) for row, own in scaled]


def _array(numbers: Sequence[Fraction] | np.ndarray) -> np.ndarray:
    return np.array(numbers, dtype=object)
