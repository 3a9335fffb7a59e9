"""A guess in floats at a solution, or at the rows that contradict each other. It decides nothing.

Least squares chooses the rows that matter, and linprog proposes the answer from those rows. Both
work on a small set of rows, which the rows that their solution u serves worst join in turn.

The shortest u with z.u >= 1 on a set of rows is a nonnegative least-squares problem (Lawson and
Hanson's least distance programming). Its support either fixes u or is contradictory.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.signals import uninterrupted
from exactnn.exact.linear import primitive
from exactnn.exact.rationals import Rationals, Vector
from exactnn.lp.proposal import minimum
from exactnn.separation.problem import Pick, Task

_Frame = tuple[slice, np.ndarray, np.ndarray]
_Method = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, list[int]]]
"""From rows and their levels: a u that may have rows.u >= levels, and its support."""

_REACH = 2.0**13
"""linprog's bound on each unknown, which lifts a thin margin clear of its tolerance of 1e-7."""
_ROUNDS = 200
_SHORTFALL = 0.1
_NEWTON_STEPS = 80
_MANY = 120
"""With more unknowns, a few Newton steps are tried before taking in one row at a time."""
_GROUPS = 8
_UNPRICED = 1e3
"""By how much a bias or the scale is made cheaper than a weight, for the Euclidean margin."""


class Guess(NamedTuple):
    unknowns: np.ndarray | None
    """None if the support seems contradictory, or if floats got nowhere."""
    support: list[Pick]
    side_support: list[int]
    """The side rows in the support."""
    near: list[Pick]
    """The last working set."""


def by_least_squares(task: Task, budget: Budget, euclidean: bool = False) -> Guess:
    """``euclidean`` asks for the shortest weights, where otherwise any wide margin will do."""
    is_smooth = task.size > _MANY and not euclidean
    method = partial(_by_newton_or_nnls, budget=budget) if is_smooth else _by_nnls
    return _with_row_generation(task, task.sample(4 * task.size + 20), method, euclidean, budget)


def by_linprog(task: Task, chosen: Guess, budget: Budget) -> Guess:
    """Starts from the rows that least squares chose."""
    picks = chosen.support if chosen.unknowns is None and chosen.support else chosen.near
    return _with_row_generation(task, picks, partial(_by_linprog, budget=budget), False, budget)


def _with_row_generation(
    task: Task, picks: list[Pick], method: _Method, euclidean: bool, budget: Budget
) -> Guess:
    found, enough = Guess(None, [], [], picks), 1 - 1e-9 if euclidean else 0.6
    sides = Rationals.of([row for row, _ in task.side_rows]).floats().reshape(-1, task.size)
    if not (all(cloud.suits_floats for cloud in task.clouds) and (np.abs(sides) < 1e150).all()):
        return found
    side_levels = [float(strict and not euclidean) for _, strict in task.side_rows]
    for _ in range(_ROUNDS):
        budget.check()
        rows = np.vstack([_rough_rows(task, picks), sides])
        levels = np.r_[np.ones(len(picks)), side_levels]
        with np.errstate(all="ignore"):
            frame = _frame(task, rows[: len(picks)], euclidean)
            unknowns, support = _in_frame(rows, levels, frame, method)
            held = [picks[row] for row in support if row < len(picks)]
            found = Guess(unknowns, held, [row - len(picks) for row in support[len(held) :]], picks)
            if unknowns is None:
                break
            worst, least = _worst(task, unknowns)
            scores = rows[: len(picks)] @ unknowns
        kept = {picks[row] for row in np.argsort(scores)[: 3 * task.size].tolist()}
        if least >= enough or set(worst) <= set(picks):
            return found._replace(near=sorted({*kept, *held, *worst}))
        budget.report(None, f"{len(held)} rows hold the plane")
        picks = sorted(
            {*kept, *held, *worst}, key=lambda pick: (pick.block, pick.corner, pick.place)
        )
    return found


def regression_plane(task: Task) -> Vector | None:
    """A plane that is right on most points of a plain task, by logistic regression on a sample."""
    if task.bounds or task.size > 500 or not all(len(c) and c.suits_floats for c in task.clouds):
        return None
    rows = _rough_rows(task, task.sample(20_000))
    scales = np.maximum(np.abs(rows).max(axis=0), 1e-150)
    rows, plane = rows / scales, np.zeros(task.size)
    for _ in range(8):  # Newton's method, with a ridge that keeps the steps finite.
        wrong = (1 - np.tanh(rows @ plane / 2)) / 2
        curvature = (rows.T * (wrong * (1 - wrong))) @ rows + 1e-4 * np.eye(task.size)
        plane += np.linalg.solve(curvature, rows.T @ wrong - 1e-4 * plane)
    return tuple(map(Fraction, primitive([Fraction(f"{w:.3g}") for w in plane / scales])))


def _rough_rows(task: Task, picks: Sequence[Pick]) -> np.ndarray:
    rows, start = np.zeros((len(picks), task.size)), 0
    for (number, corner), run in groupby(picks, lambda pick: (pick.block, pick.corner)):
        block = task.blocks[number]
        points = task.clouds[block.group].rough_points([pick.place for pick in run], corner)
        for sign, places in block.terms:
            rows[start : start + len(points), places[:-1]] = sign * points
            rows[start : start + len(points), places[-1]] = sign
        start += len(points)
    return rows


def _frame(task: Task, rows: np.ndarray, euclidean: bool) -> _Frame:
    """A change of unknowns that centres and scales the data: the biases, the shift, the scales."""
    biases = slice(task.units[0][-1], len(task.limits))
    shift = np.linalg.lstsq(rows[:, biases], rows, rcond=1e-9)[0]
    shift[:, biases] = 0
    scales = np.abs(rows - rows[:, biases] @ shift).max(axis=0)
    if euclidean:
        scales[: biases.start] = scales[: biases.start].max(initial=0)
        scales[biases] /= _UNPRICED
    if task.has_scale:
        ends = Rationals.of([abs(end) for pair in task.bounds for end in pair if end]).floats()
        scales[-1] = ends.max() * scales[:-1].max() / (_UNPRICED if euclidean else 1)
    # What centring leaves of a constant column is rounding, which must not be scaled up.
    sizes = np.abs(rows).max(axis=0)
    return biases, shift, np.where(scales > 1e-13 * sizes + 1e-150, scales, sizes + 1)


def _in_frame(
    rows: np.ndarray, levels: np.ndarray, frame: _Frame, method: _Method
) -> tuple[np.ndarray | None, list[int]]:
    biases, shift, scales = frame
    framed = (rows - rows[:, biases] @ shift) / scales
    lengths = np.abs(framed).max(axis=1, keepdims=True)
    framed /= np.where((levels[:, None] == 0) & (lengths > 0), lengths, 1)
    short, support = method(framed, levels)
    unknowns = short / scales
    unknowns[biases] -= shift @ unknowns
    served = (framed @ short > levels - _SHORTFALL).all() and np.isfinite(unknowns).all()
    return unknowns if served else None, support


def _by_linprog(
    rows: np.ndarray, levels: np.ndarray, budget: Budget
) -> tuple[np.ndarray, list[int]]:
    """Maximize t with rows.u >= t levels for u in a cube. At 0 the duals are Farkas' weights."""
    width = rows.shape[1]
    if width > _MANY and (short := _by_newton(rows, levels, budget)) is not None:
        # The simplex method is cubic in the unknowns, so it gets a factor for each group of them.
        groups = np.arange(width) * _GROUPS // width
        grouped = np.add.reduceat(rows * short, np.searchsorted(groups, range(_GROUPS)), axis=1)
        factors, support = _by_linprog(grouped, levels, budget)
        return short * factors[groups], support
    cost, bounds = np.r_[np.zeros(width), -1.0], [(-_REACH, _REACH)] * width + [(None, _REACH)]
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
    """Minimize the squared shortfalls plus a falling price on |u|^2, until they are all small."""
    point, price, lengths = np.zeros(rows.shape[1]), 1.0, 0.7 ** np.arange(30)[:, None]
    for _ in range(_NEWTON_STEPS):
        budget.check()
        lack = levels - rows @ point
        if lack.max() < _SHORTFALL:
            return point
        step = _ridge(rows[lack > 0], levels[lack > 0], price) - point
        lacks, points = np.maximum(lack - lengths * (rows @ step), 0), point + lengths * step
        costs = np.square(lacks).sum(axis=1) + price * np.square(points).sum(axis=1)
        point = points[np.argmin(costs)]
        if costs.min() > 0.97 * costs[-1]:  # This price has given what it can.
            if price * (point @ point) < 0.01 * costs.min() and price < 1e-3:
                break  # The shortfalls do not come from the price.
            price /= 8
    return None


def _ridge(rows: np.ndarray, levels: np.ndarray, price: float) -> np.ndarray:
    """The u with the least |rows u - levels|^2 + price |u|^2, from the smaller of two systems."""
    height, width = rows.shape
    if height < width:
        return np.linalg.solve(rows @ rows.T + price * np.eye(height), levels) @ rows
    return np.linalg.solve(rows.T @ rows + price * np.eye(width), levels @ rows)


def _by_nnls(framed: np.ndarray, levels: np.ndarray) -> tuple[np.ndarray, list[int]]:
    with uninterrupted():
        from scipy.optimize import nnls

    target = np.r_[np.zeros(framed.shape[1]), 1.0]
    try:
        weights = nnls(np.c_[framed, levels].T, target, maxiter=30 * len(framed))[0]
        support = np.flatnonzero(weights).tolist()
        # Solving on the support is more accurate than reading u off the residual, which is tiny.
        short = np.linalg.lstsq(framed[support], levels[support], rcond=1e-14)[0]
    except (RuntimeError, ValueError):
        return np.full(framed.shape[1], np.nan), []
    return short, support


def _worst(task: Task, unknowns: np.ndarray) -> tuple[list[Pick], float]:
    """The lowest rows of each block, and the least score."""
    count, picks, least = 4 * task.size // len(task.blocks) + 20, [], np.inf
    for number, block in enumerate(task.blocks):
        cloud, form = task.clouds[block.group], np.array(block.form(unknowns.tolist()))
        scores = cloud.rough_scores(form[:-1]) + form[-1]
        low = np.flatnonzero(scores < 2)
        if len(low) > count:
            low = low[np.argpartition(scores[low], count)[:count]]
        corner = cloud.facing(form[:-1])
        picks += [Pick(number, index, corner) for index in low.tolist()]
        least = min(least, scores.min())
    return picks, least
