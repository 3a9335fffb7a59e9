"""Deciding a task exactly: a solution in small numbers, or a few rows that contradict."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import LimitError
from exactnn.base.numerals import long_repr
from exactnn.exact.intervals import simplest_between
from exactnn.exact.linear import Number, cleared, primitive
from exactnn.exact.rationals import Vector
from exactnn.lp.basis import spanning_rows
from exactnn.lp.rows import is_small, maximize_rows
from exactnn.separation.problem import Pick, Task
from exactnn.separation.proposal import Guess, by_least_squares, by_linprog

MAX_WORKING_ENTRIES = 50_000_000
"""The most unknowns times rows in the working set, which has up to four rows to an unknown."""

MAX_UNKNOWNS = 200_000
"""The most weights and biases that are sought at once."""

_PAIRED = 300
"""Points of each class among whose pairs a witness of four points is looked for."""


class Share(NamedTuple):
    """A positive weight on what one unit is asked at one point."""

    group: int
    place: int
    unit: int
    weight: Fraction
    point: Vector

    def __repr__(self) -> str:
        return long_repr(self)


class Answer(NamedTuple):
    unknowns: Vector | None
    """Weights and biases within the bounds, or None if the shares contradict each other."""
    shares: tuple[Share, ...] = ()

    def __repr__(self) -> str:
        return long_repr(self)


def decide(task: Task, budget: Budget) -> Answer:
    """Solve the task, or give a witness from which no point can be left out."""
    answer = solve(task, budget)
    if answer.unknowns is not None:
        return answer
    if not task.is_plain:
        return _irreducible(task, answer, budget)
    # A basic Farkas vector is the only dependency among its rows, so it is irreducible as it is.
    trade = _short_trade(task) if len(answer.shares) > 2 else None
    found = answer if trade is None else solve_among(task, trade, budget)
    return found if 0 < len(found.shares) < len(answer.shares) else answer


def solve(task: Task, budget: Budget, is_inner: bool = False) -> Answer:
    """linprog proposes the answer, except to one of the many small tasks of an inner loop."""
    budget.check()
    count = sum(len(task.clouds[block.group]) for block in task.blocks)
    check_size(task.size, min(count, 4 * task.size) + len(task.bounds))
    picks = task.sample(6 * task.size + 20)
    if picks and not is_quick(task):
        chosen = by_least_squares(task, budget)
        found = None if is_inner else _proved(task, by_linprog(task, chosen, budget), budget)
        if found := found or _proved(task, chosen, budget):
            return found
        picks = chosen.near
    while not isinstance(point := _solve_rows(task, picks, budget, None, is_inner), dict):
        missing = task.short_of(point, Fraction(1, 2), 0)
        if not missing:
            near = task if count <= 1000 else task.take(task.members(picks))
            return Answer(rounded(task, near, point, budget))
        budget.report(None, f"{len(picks)} rows in the exact program")
        picks = [*picks, *missing]
    return Answer(None, shares_of(task, point))


def _proved(task: Task, guess: Guess, budget: Budget) -> Answer | None:
    """The exact answer that a guess points to, or None if it is wrong."""
    if guess.unknowns is not None:
        proposal = [Fraction(entry) for entry in guess.unknowns.tolist()]
        found = rounded(task, task.take(task.members(guess.near)), proposal, budget)
        return None if found is None else Answer(found)
    if not guess.support:
        return None
    start = [*range(len(guess.support))]
    start += [len(start) + row for row in guess.side_support]
    farkas = _solve_rows(task, guess.support, budget, start)
    return Answer(None, shares_of(task, farkas)) if isinstance(farkas, dict) else None


def check_size(unknowns: int, rows: int = 0) -> None:
    if unknowns > MAX_UNKNOWNS:
        raise LimitError(f"{unknowns:,} unknowns are past the limit of {MAX_UNKNOWNS:,}")
    if unknowns * rows > MAX_WORKING_ENTRIES:
        raise LimitError(
            f"{unknowns:,} unknowns on {rows:,} rows are past the limit of "
            f"{MAX_WORKING_ENTRIES:,} entries in the working set"
        )


def is_quick(task: Task) -> bool:
    """Whether the exact program is so small that no rows need to be chosen for it."""
    return is_small(40 * task.size, task.size, max(cloud.bits for cloud in task.clouds))


def solve_among(task: Task, members: Sequence[Sequence[int]], budget: Budget) -> Answer:
    """Solve the task on some points of each group. Shares keep the whole task's indices."""
    unknowns, shares = solve(task.take(members), budget, is_inner=True)
    return Answer(unknowns, tuple(s._replace(place=members[s.group][s.place]) for s in shares))


def members_of(task: Task, shares: Sequence[Share]) -> list[list[int]]:
    """For each group, the indices of its points among the shares."""
    return [sorted({s.place for s in shares if s.group == g}) for g in range(len(task.groups))]


def shares_of(task: Task, weights: dict[Pick, Fraction]) -> tuple[Share, ...]:
    """Weights on rows, with the corners of one box merged into their average."""
    corners: dict[tuple[int, int], list[tuple[Fraction, list[Number]]]] = {}
    for pick, weight in sorted(weights.items()):
        cloud = task.clouds[task.blocks[pick.block].group]
        corners.setdefault(pick[:2], []).append((weight, cloud.point(pick.place, pick.corner)))
    shares = []
    for (number, place), parts in corners.items():
        mass, point = parts[0]
        for weight, corner in parts[1:]:
            point = [(mass * x + weight * y) / (mass + weight) for x, y in zip(point, corner)]
            mass += weight
        block = task.blocks[number]
        shares.append(Share(block.group, place, block.unit, mass, tuple(map(Fraction, point))))
    return tuple(shares)


def _solve_rows(
    task: Task,
    picks: Sequence[Pick],
    budget: Budget,
    start: Sequence[int] | None,
    is_inner: bool = False,
) -> list[Fraction] | dict[Pick, Fraction]:
    """Unknowns with z.u >= 1 on strict rows and >= 0 on the others, or Farkas' weights.

    The least sum of all z.u is asked for, which keeps the unknowns small.
    """
    rows = [task.row(pick) for pick in picks] + [row for row, _ in task.side_rows]
    strict = [task.blocks[pick.block].strict for pick in picks] + [s for _, s in task.side_rows]
    if not rows:
        return [Fraction(0)] * task.size
    used: Sequence[int] = range(task.size)
    if 2 * len(rows) < task.size:  # Columns that depend on others add nothing on these rows.
        used = spanning_rows([cleared(column)[0] for column in zip(*rows)])
    program = [[*(-row[j] for j in used), -int(level)] for row, level in zip(rows, strict)]
    cost = [sum(column) for column in zip(*program)][:-1]
    outcome = maximize_rows(cost, program, 0, budget, start, is_inner)
    if outcome.status == "infeasible":
        return {picks[row]: w for row, w in outcome.multipliers.items() if row < len(picks)}
    point = dict(zip(used, outcome.point))
    return [point.get(place, Fraction(0)) for place in range(task.size)]


def _irreducible(task: Task, answer: Answer, budget: Budget) -> Answer:
    """Try each point in turn without it. A point that is needed stays needed among fewer."""
    for group, place in sorted({share[:2] for share in answer.shares}):
        members = members_of(task, answer.shares)
        if place in members[group]:
            members[group].remove(place)
            without = solve_among(task, members, budget)
            answer = answer if without.unknowns is not None else without
    return answer


def _short_trade(task: Task) -> list[list[int]] | None:
    """A point of both classes, or two points of each with equal sums, found by a linear hash."""
    ends = [cloud.ends[0, :_PAIRED] for cloud in task.clouds]
    values = ends[0].concatenate(ends).integers[0]
    factors = [pow(0x9E3779B97F4A7C15, j + 1, 2**61 - 1) for j in range(values.shape[1])]
    words = (values % 2**64 if values.dtype == object else values).astype(np.uint64)
    hashes = np.split(words @ np.array(factors, dtype=np.uint64), [len(ends[0])])
    singles = [(np.arange(len(each)),) for each in hashes]
    for sides in (singles, [np.triu_indices(len(each)) for each in hashes]):
        sums = [sum(each[part] for part in side) for each, side in zip(hashes, sides)]
        first, second = np.sort(sums[0]), np.sort(sums[1])
        common = first[second[np.searchsorted(second, first) % len(second)] == first]
        if len(common):
            places = [int(np.argmax(each == common[0])) for each in sums]
            return [sorted({int(part[at]) for part in side}) for side, at in zip(sides, places)]
    return None


def rounded(task: Task, near: Task, unknowns: Sequence[Number], budget: Budget) -> Vector | None:
    """The coarsest rounding of the unknowns that solves the task exactly, if one does.

    ``near`` is the task on its hardest points, where most roundings fail at little cost. The last
    rounding that is tried is exact, so a true solution never comes back as None.
    """
    whole = cleared(unknowns)[0]
    if task.has_scale:
        unit = whole.pop()
    else:
        unit = max(map(abs, whole[: task.units[0][-1]]), default=0) or 1
    if unit <= 0:
        return None
    for steps in _ladder(unit):
        budget.check()
        candidate: list[Number] = [(2 * entry * steps + unit) // (2 * unit) for entry in whole]
        if task.has_scale:
            candidate = [Fraction(entry, steps) for entry in candidate]
        if task.bounds:
            candidate = [_clipped(entry, *bound) for entry, bound in zip(candidate, task.limits)]
        found = _completed(near, candidate)
        if found is not None and near is not task:
            found = _completed(task, candidate)
        if found is not None:
            return tuple(map(Fraction, found if task.has_scale else primitive(found)))
    return None


def _ladder(top: int) -> Iterator[int]:
    steps = 1
    while steps < top:
        yield steps
        steps = steps + 1 if steps < 8 else steps * 3 // 2 if steps < 2**40 else steps**2 >> 32
    yield top


def _clipped(value: Number, low: Fraction | None, high: Fraction | None) -> Number:
    return low if low is not None and value < low else value if high is None else min(value, high)


def _completed(task: Task, candidate: list[Number]) -> list[Number] | None:
    """The candidate if it solves the task. One unit with a free bias gets its bias afresh."""
    if task.model != "unit" or task.limits[-1] != (None, None):
        return candidate if task.accepts(candidate) else None
    low = high = None
    for block, cloud, weights, _, scale in task.forms([*candidate[:-1], 0]):
        if block.group == 0:
            low = -cloud.least(weights) / scale
        else:
            high = cloud.least(weights) / scale
    if low is not None and high is not None and low >= high:
        return None
    # An end that the firing rule allows is taken if it is simpler than all that lies between.
    ends = {">=": [low], ">": [high]}.get(task.fires or "", [])
    options = [simplest_between(low, high), *(end for end in ends if end is not None)]
    return [*candidate[:-1], min(options, key=lambda bias: bias.denominator)]
