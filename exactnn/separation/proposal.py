"""Proposing in floats a solution, or constraints that contradict each other. It decides nothing.

Least squares chooses the constraints that matter, and linprog proposes the answer from those. Both
keep a small working set, which the constraints that their solution u violates most join in turn.

The shortest u with z.u >= 1 on a set of rows is a nonnegative least-squares problem (Lawson and
Hanson's least distance programming). Its support either fixes u or is contradictory.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.signals import uninterrupted
from exactnn.exact.linear import primitive
from exactnn.exact.rationals import Rationals, Vector
from exactnn.lp.proposal import minimum
from exactnn.separation.problem import ConstraintIndex, Problem

_Scaling = tuple[slice, np.ndarray, np.ndarray]
_Method = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, list[int]]]
"""From rows and their levels: a u that may have rows.u >= levels, and its support."""

_UNKNOWN_BOUND = 2.0**13
"""linprog's bound on each unknown, which lifts a thin margin clear of its tolerance of 1e-7."""
_ROUNDS = 200
_SHORTFALL = 0.1
_NEWTON_STEPS = 80
_NEWTON_FROM = 120
"""With more unknowns, a few Newton steps are tried before taking in one row at a time."""
_GROUPS = 8
_BIAS_DISCOUNT = 1e3
"""The Euclidean margin counts weights only, so a bias or the scale is made this much cheaper."""


class FloatProposal(NamedTuple):
    unknowns: np.ndarray | None
    """None if the support seems contradictory, or if floats got nowhere."""
    support: list[ConstraintIndex]
    side_support: list[int]
    """The side rows in the support."""
    near: list[ConstraintIndex]
    """The last working set."""


def propose_by_least_squares(
    problem: Problem, budget: Budget, euclidean: bool = False
) -> FloatProposal:
    """``euclidean`` asks for the shortest weights, where otherwise any wide margin will do."""
    tries_newton = problem.size > _NEWTON_FROM and not euclidean
    method = partial(_by_newton_or_nnls, budget=budget) if tries_newton else _by_nnls
    working = problem.sample(4 * problem.size + 20)
    return _with_working_set(problem, working, method, euclidean, budget)


def propose_by_linprog(problem: Problem, chosen: FloatProposal, budget: Budget) -> FloatProposal:
    """Starts from the rows that least squares chose."""
    working = chosen.support if chosen.unknowns is None and chosen.support else chosen.near
    return _with_working_set(problem, working, partial(_by_linprog, budget=budget), False, budget)


def _with_working_set(
    problem: Problem,
    working: list[ConstraintIndex],
    method: _Method,
    euclidean: bool,
    budget: Budget,
) -> FloatProposal:
    found, enough = FloatProposal(None, [], [], working), 1 - 1e-9 if euclidean else 0.6
    sides = Rationals.of([row for row, _ in problem.side_rows]).floats().reshape(-1, problem.size)
    if not (all(points.suits_floats for points in problem.sets) and (np.abs(sides) < 1e150).all()):
        return found
    side_levels = [float(strict and not euclidean) for _, strict in problem.side_rows]
    for _ in range(_ROUNDS):
        budget.check()
        rows = np.vstack([_float_rows(problem, working), sides])
        levels = np.r_[np.ones(len(working)), side_levels]
        with np.errstate(all="ignore"):
            scaling = _standardization(problem, rows[: len(working)], euclidean)
            unknowns, support = _solve_scaled(rows, levels, scaling, method)
            active = [working[row] for row in support if row < len(working)]
            active_sides = [row - len(working) for row in support[len(active) :]]
            found = FloatProposal(unknowns, active, active_sides, working)
            if unknowns is None:
                break
            worst, least = _most_violated(problem, unknowns)
            scores = rows[: len(working)] @ unknowns
        kept = {working[row] for row in np.argsort(scores)[: 3 * problem.size].tolist()}
        if least >= enough or set(worst) <= set(working):
            return found._replace(near=sorted({*kept, *active, *worst}))
        budget.report(None, f"{len(active)} support vectors")
        working = sorted({*kept, *active, *worst}, key=attrgetter("block", "corner", "place"))
    return found


def regression_plane(problem: Problem) -> Vector | None:
    """A plane that is right on most points, by logistic regression on a sample."""
    if (
        problem.bounds
        or problem.size > 500
        or not all(len(c) and c.suits_floats for c in problem.sets)
    ):
        return None
    rows = _float_rows(problem, problem.sample(20_000))
    scales = np.maximum(np.abs(rows).max(axis=0), 1e-150)
    rows, plane = rows / scales, np.zeros(problem.size)
    for _ in range(8):  # Newton's method, with a ridge that keeps the steps finite.
        wrong = (1 - np.tanh(rows @ plane / 2)) / 2
        curvature = (rows.T * (wrong * (1 - wrong))) @ rows + 1e-4 * np.eye(problem.size)
        plane += np.linalg.solve(curvature, rows.T @ wrong - 1e-4 * plane)
    return tuple(map(Fraction, primitive([Fraction(f"{w:.3g}") for w in plane / scales])))


def _float_rows(problem: Problem, working: Sequence[ConstraintIndex]) -> np.ndarray:
    rows, start = np.zeros((len(working), problem.size)), 0
    for (number, corner), run in groupby(working, attrgetter("block", "corner")):
        block = problem.blocks[number]
        points = problem.sets[block.group].float_points([key.place for key in run], corner)
        for sign, places in block.terms:
            rows[start : start + len(points), places[:-1]] = sign * points
            rows[start : start + len(points), places[-1]] = sign
        start += len(points)
    return rows


def _standardization(problem: Problem, rows: np.ndarray, euclidean: bool) -> _Scaling:
    """A change of unknowns that centres and scales the data: the biases, the shift, the scales."""
    biases = slice(problem.units[0][-1], len(problem.limits))
    shift = np.linalg.lstsq(rows[:, biases], rows, rcond=1e-9)[0]
    shift[:, biases] = 0
    scales = np.abs(rows - rows[:, biases] @ shift).max(axis=0)
    if euclidean:
        stretch = np.sqrt(Rationals.of(problem.metric).floats()) if problem.metric else 1
        scales[: biases.start] = (scales[: biases.start] * stretch).max(initial=0) / stretch
        scales[biases] /= _BIAS_DISCOUNT
    if problem.has_scale:
        ends = Rationals.of([abs(end) for pair in problem.bounds for end in pair if end]).floats()
        scales[-1] = ends.max() * scales[:-1].max() / (_BIAS_DISCOUNT if euclidean else 1)
    # What centring leaves of a constant column is rounding, which must not be scaled up.
    sizes = np.abs(rows).max(axis=0)
    return biases, shift, np.where(scales > 1e-13 * sizes + 1e-150, scales, sizes + 1)


def _solve_scaled(
    rows: np.ndarray, levels: np.ndarray, scaling: _Scaling, method: _Method
) -> tuple[np.ndarray | None, list[int]]:
    biases, shift, scales = scaling
    scaled = (rows - rows[:, biases] @ shift) / scales
    lengths = np.abs(scaled).max(axis=1, keepdims=True)
    scaled /= np.where((levels[:, None] == 0) & (lengths > 0), lengths, 1)
    short, support = method(scaled, levels)
    unknowns = short / scales
    unknowns[biases] -= shift @ unknowns
    is_feasible = (scaled @ short > levels - _SHORTFALL).all() and np.isfinite(unknowns).all()
    return unknowns if is_feasible else None, support


def _by_linprog(
    rows: np.ndarray, levels: np.ndarray, budget: Budget
) -> tuple[np.ndarray, list[int]]:
    """Maximize t with rows.u >= t levels for u in a cube. At 0 the duals are Farkas' weights."""
    width = rows.shape[1]
    if width > _NEWTON_FROM and (short := _by_newton(rows, levels, budget)) is not None:
        # The simplex method is cubic in the unknowns, so it gets a factor for each group of them.
        groups = np.arange(width) * _GROUPS // width
        grouped = np.add.reduceat(rows * short, np.searchsorted(groups, range(_GROUPS)), axis=1)
        factors, support = _by_linprog(grouped, levels, budget)
        return short * factors[groups], support
    cost = np.r_[np.zeros(width), -1.0]
    bounds = [(-_UNKNOWN_BOUND, _UNKNOWN_BOUND)] * width + [(None, _UNKNOWN_BOUND)]
    found = minimum(cost, np.c_[-rows, levels], np.zeros(len(rows)), 0, budget, bounds)
    if found is None:
        return np.full(width, np.nan), []
    return found.point[:-1] / found.point[-1], np.flatnonzero(found.prices).tolist()


def _by_newton_or_nnls(
    rows: np.ndarray, levels: np.ndarray, budget: Budget
) -> tuple[np.ndarray, list[int]]:
    short = _by_newton(rows, levels, budget)
    if short is None:
        return _by_nnls(rows, levels)
    return short, np.flatnonzero(rows @ short < levels).tolist()


def _by_newton(rows: np.ndarray, levels: np.ndarray, budget: Budget) -> np.ndarray | None:
    """Minimize the squared shortfalls plus a falling penalty on |u|^2, until they are all small."""
    point, penalty, lengths = np.zeros(rows.shape[1]), 1.0, 0.7 ** np.arange(30)[:, None]
    for _ in range(_NEWTON_STEPS):
        budget.check()
        shortfall = levels - rows @ point
        if shortfall.max() < _SHORTFALL:
            return point
        step = _ridge(rows[shortfall > 0], levels[shortfall > 0], penalty) - point
        shortfalls = np.maximum(shortfall - lengths * (rows @ step), 0)
        points = point + lengths * step
        costs = np.square(shortfalls).sum(axis=1) + penalty * np.square(points).sum(axis=1)
        point = points[np.argmin(costs)]
        if costs.min() > 0.97 * costs[-1]:  # The steps have converged for this penalty.
            if penalty * (point @ point) < 0.01 * costs.min() and penalty < 1e-3:
                break  # The shortfalls do not come from the penalty.
            penalty /= 8
    return None


def _ridge(rows: np.ndarray, levels: np.ndarray, penalty: float) -> np.ndarray:
    """The u with the least |rows u - levels|^2 + penalty |u|^2, from the smaller of two systems."""
    height, width = rows.shape
    if height < width:
        return np.linalg.solve(rows @ rows.T + penalty * np.eye(height), levels) @ rows
    return np.linalg.solve(rows.T @ rows + penalty * np.eye(width), levels @ rows)


def _by_nnls(scaled: np.ndarray, levels: np.ndarray) -> tuple[np.ndarray, list[int]]:
    with uninterrupted():
        from scipy.optimize import nnls

    target = np.r_[np.zeros(scaled.shape[1]), 1.0]
    try:
        weights = nnls(np.c_[scaled, levels].T, target, maxiter=30 * len(scaled))[0]
        support = np.flatnonzero(weights).tolist()
        # Solving on the support is more accurate than reading u off the residual, which is tiny.
        short = np.linalg.lstsq(scaled[support], levels[support], rcond=1e-14)[0]
    except (RuntimeError, ValueError):
        return np.full(scaled.shape[1], np.nan), []
    return short, support


def _most_violated(problem: Problem, unknowns: np.ndarray) -> tuple[list[ConstraintIndex], float]:
    """The lowest rows of each block, and the least score."""
    count, working, least = 4 * problem.size // len(problem.blocks) + 20, [], np.inf
    for number, block in enumerate(problem.blocks):
        points, form = problem.sets[block.group], np.array(block.form(unknowns.tolist()))
        scores = points.float_scores(form[:-1]) + form[-1]
        low = np.flatnonzero(scores < 2)
        if len(low) > count:
            low = low[np.argpartition(scores[low], count)[:count]]
        corner = points.lowest_corner(form[:-1])
        working += [ConstraintIndex(number, index, corner) for index in low.tolist()]
        least = min(least, scores.min())
    return working, least
