"""Deciding a problem exactly: a solution in small numbers, or a few constraints that contradict."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import InputError, LimitError
from exactnn.exact.intervals import simplest_between
from exactnn.exact.linear import cleared, primitive
from exactnn.exact.rationals import Number, Vector
from exactnn.lp.rows import is_small, maximize_by_row_generation
from exactnn.lp.simplex import Outcome
from exactnn.separation.problem import ConstraintIndex, Problem
from exactnn.separation.proposal import FloatProposal, propose_by_least_squares, propose_by_linprog

MAX_WORKING_ENTRIES = 50_000_000
"""The most unknowns times rows in the working set, which has up to four rows to an unknown."""

MAX_UNKNOWNS = 200_000
"""The most weights and biases that are sought at once."""

_PAIRED = 300
"""Points of each class among whose pairs a witness of four points is looked for."""


class FarkasMultiplier(NamedTuple):
    """A positive weight on the constraint of one unit at one point."""

    group: int
    place: int
    unit: int
    weight: Fraction
    point: Vector


class Decision(NamedTuple):
    unknowns: Vector | None
    """Weights and biases within the bounds, or None if the multipliers contradict each other."""
    multipliers: tuple[FarkasMultiplier, ...] = ()


def decide(problem: Problem, budget: Budget) -> Decision:
    """Solve the problem, or give a witness from which no point can be left out."""
    answer = solve(problem, budget)
    if answer.unknowns is not None:
        return answer
    if not problem.is_plain:
        return _irreducible(problem, answer, budget)
    # A basic Farkas vector is the only dependency among its rows, so it is irreducible as it is.
    trade = _short_trade(problem) if len(answer.multipliers) > 2 else None
    found = answer if trade is None else solve_among(problem, trade, budget)
    return found if 0 < len(found.multipliers) < len(answer.multipliers) else answer


def solve(problem: Problem, budget: Budget, is_inner: bool = False) -> Decision:
    """linprog proposes the answer, except to one of the many small problems of an inner loop."""
    budget.check()
    count = check_working_set(problem)
    working = problem.sample(sampled := 6 * problem.size + 20)
    # Rows beyond the sample would each time join an exact program, where floats choose them faster.
    if working and (not is_quick(problem) or (count > sampled and not is_inner)):
        chosen, found = propose_by_least_squares(problem, budget), None
        if not is_inner:
            budget.report(None, "asking linprog")
            found = _confirmed(problem, propose_by_linprog(problem, chosen, budget), budget)
        if found := found or _confirmed(problem, chosen, budget):
            return found
        working = chosen.near
    point = _solve_exactly(problem, working, budget, None, is_inner)
    if isinstance(point, dict):
        return Decision(None, farkas_multipliers(problem, point))
    near = problem if count <= 1000 else problem.take(problem.members(working))
    return Decision(rounded(problem, near, point, budget))


def _confirmed(problem: Problem, proposal: FloatProposal, budget: Budget) -> Decision | None:
    """The exact decision that a proposal leads to, or None if it is wrong."""
    if proposal.unknowns is not None:
        unknowns = [Fraction(entry) for entry in proposal.unknowns.tolist()]
        found = rounded(problem, problem.take(problem.members(proposal.near)), unknowns, budget)
        return None if found is None else Decision(found)
    if not proposal.support:
        return None
    start = [*range(len(proposal.support))]
    start += [len(start) + row for row in proposal.side_support]
    farkas = _solve_exactly(problem, proposal.support, budget, start)
    return Decision(None, farkas_multipliers(problem, farkas)) if isinstance(farkas, dict) else None


def check_size(unknowns: int, rows: int = 0) -> None:
    if unknowns > MAX_UNKNOWNS:
        raise LimitError(f"{unknowns:,} unknowns are past the limit of {MAX_UNKNOWNS:,}")
    if unknowns * rows > MAX_WORKING_ENTRIES:
        raise LimitError(
            f"{unknowns:,} unknowns on {rows:,} rows are past the limit of "
            f"{MAX_WORKING_ENTRIES:,} entries in the working set"
        )


def check_working_set(problem: Problem) -> int:
    """``check_size`` for a problem. Returns the number of its constraints."""
    count = sum(len(problem.sets[block.group]) for block in problem.blocks)
    check_size(problem.size, min(count, 4 * problem.size) + len(problem.bounds))
    return count


def is_quick(problem: Problem) -> bool:
    """Whether the exact program is so small that no rows need to be chosen for it."""
    bits = max(points.bits for points in problem.sets)
    return problem.method == "auto" and is_small(40 * problem.size, problem.size, bits)


def solve_among(problem: Problem, members: Sequence[Sequence[int]], budget: Budget) -> Decision:
    """Solve on some points of each group. Multipliers keep the whole problem's indices."""
    unknowns, farkas = solve(problem.take(members), budget, is_inner=True)
    return Decision(unknowns, tuple(m._replace(place=members[m.group][m.place]) for m in farkas))


def members_of(problem: Problem, farkas: Sequence[FarkasMultiplier]) -> list[list[int]]:
    """For each group, the indices of its points among the multipliers."""
    return [sorted({m.place for m in farkas if m.group == g}) for g in range(len(problem.groups))]


def farkas_multipliers(
    problem: Problem, weights: dict[ConstraintIndex, Fraction], with_points: bool = True
) -> tuple[FarkasMultiplier, ...]:
    """Weights on constraints, with the corners of one box merged into their average.

    Unless ``with_points``, only a box has its ``point``, which is all that a certificate needs.
    """
    merged: dict[tuple[int, int], FarkasMultiplier] = {}
    for (number, place, corner), weight in sorted(weights.items()):
        group, unit = problem.blocks[number][:2]
        point: Vector = ()
        if with_points or problem.sets[group].has_boxes:
            point = tuple(map(Fraction, problem.sets[group].point(place, corner)))
        if old := merged.get((number, place)):
            mass = old.weight + weight
            point = tuple((old.weight * x + weight * y) / mass for x, y in zip(old.point, point))
            weight = mass
        merged[number, place] = FarkasMultiplier(group, place, unit, weight, point)
    return tuple(merged.values())


def _solve_exactly(
    problem: Problem,
    working: list[ConstraintIndex],
    budget: Budget,
    start: Sequence[int] | None,
    is_inner: bool = False,
) -> Vector | dict[ConstraintIndex, Fraction]:
    """Unknowns with z.u >= 1 on strict rows and >= 0 on the others, or Farkas multipliers.

    The least sum of the first z.u is asked for, which keeps the unknowns small. ``working`` grows
    by the constraints that were needed. A ``start`` is a proposed contradiction, and only that is
    tested.
    """

    def row_of(constraint: ConstraintIndex) -> list[Number]:
        strict = problem.blocks[constraint.block].strict
        return [*(-entry for entry in problem.row(constraint)), -int(strict)]

    def violated_rows(point: Vector) -> list[list[Number]]:
        found = [] if start else problem.violated(point, Fraction(1, 2), 0)
        if found:
            budget.report(None, f"{len(working)} rows in the exact program")
        working.extend(found)
        keys.extend(found)
        return list(map(row_of, found))

    sides = [[*(-entry for entry in row), -int(strict)] for row, strict in problem.side_rows]
    rows, keys = [*map(row_of, working), *sides], [*working, *[None] * len(sides)]
    if not rows:
        return (Fraction(0),) * problem.size
    cost = [sum(column) for column in zip(*rows)][:-1]
    outcome = maximize_by_row_generation(cost, rows, violated_rows, budget, start, is_inner)
    if outcome.status != "infeasible":
        return outcome.point
    return {key: w for row, w in outcome.multipliers.items() if (key := keys[row]) is not None}


def maximize_level(
    problem: Problem,
    working: list[ConstraintIndex],
    cost: Sequence[Number],
    fixed: list[list[Number]],
    budget: Budget,
) -> tuple[Outcome, dict[ConstraintIndex, Fraction]]:
    """An LP in the unknowns u, a level t and any more variables, with z.u >= t on every row z.

    Returns the outcome, in which the ``fixed`` rows come first, and the multipliers of the rows z.
    ``working`` grows by the constraints that were needed.
    """
    size, first = problem.size, len(fixed)

    def row_of(constraint: ConstraintIndex) -> list[Number]:
        return [*(-entry for entry in problem.row(constraint)), 1, *[0] * (len(cost) - size)]

    def violated_rows(point: Vector) -> list[list[Number]]:
        budget.report(None, f"{len(working)} rows in the exact program")
        working.extend(found := problem.violated(point[:size], point[size], point[size]))
        return list(map(row_of, found))

    rows = [*fixed, *map(row_of, working)]
    outcome = maximize_by_row_generation(cost, rows, violated_rows, budget)
    if outcome.status != "optimal":
        raise InputError("the margin has no limit: each unit needs rows of both kinds")
    return outcome, {working[r - first]: w for r, w in outcome.multipliers.items() if r >= first}


def sparse_row(width: int, entries: dict[int, Number], right: Number = 0) -> list[Number]:
    return [*(entries.get(place, 0) for place in range(width)), right]


def _irreducible(problem: Problem, answer: Decision, budget: Budget) -> Decision:
    """Try each point in turn without it. A point that is needed stays needed among fewer."""
    for group, place in sorted({each[:2] for each in answer.multipliers}):
        members = members_of(problem, answer.multipliers)
        if place in members[group]:
            members[group].remove(place)
            without = solve_among(problem, members, budget)
            answer = answer if without.unknowns is not None else without
    return answer


def _short_trade(problem: Problem) -> list[list[int]] | None:
    """A point of both classes, or two points of each with equal sums, found by a linear hash."""
    ends = [point_set.ends[0, :_PAIRED] for point_set in problem.sets]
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


def rounded(
    problem: Problem, near: Problem, unknowns: Sequence[Number], budget: Budget
) -> Vector | None:
    """The coarsest rounding of the unknowns that solves the problem exactly, if one does.

    ``near`` is the problem on its hardest points, where most roundings fail at little cost. The
    last rounding that is tried is exact, so a true solution never comes back as None.
    """
    whole = cleared(unknowns)[0]
    if problem.has_scale:
        unit = whole.pop()
    else:
        unit = max(map(abs, whole[: problem.units[0][-1]]), default=0) or 1
    if unit <= 0:
        return None
    for steps in _denominators(unit):
        budget.check()
        candidate: list[Number] = [(2 * entry * steps + unit) // (2 * unit) for entry in whole]
        if problem.has_scale:
            candidate = [Fraction(entry, steps) for entry in candidate]
        if problem.bounds:
            candidate = [_clipped(entry, *bound) for entry, bound in zip(candidate, problem.limits)]
        found = _with_bias(near, candidate)
        if found is not None and near is not problem:
            found = _with_bias(problem, candidate)
        if found is not None:
            return tuple(map(Fraction, found if problem.has_scale else primitive(found)))
    return None


def _denominators(top: int) -> Iterator[int]:
    steps = 1
    while steps < top:
        yield steps
        steps = steps + 1 if steps < 8 else steps * 3 // 2 if steps < 2**40 else steps**2 >> 32
    yield top


def _clipped(value: Number, low: Fraction | None, high: Fraction | None) -> Number:
    return low if low is not None and value < low else value if high is None else min(value, high)


def _with_bias(problem: Problem, candidate: list[Number]) -> list[Number] | None:
    """The candidate if it solves the problem. One unit with a free bias gets its bias afresh."""
    if problem.model != "unit" or problem.limits[-1] != (None, None):
        return candidate if problem.accepts(candidate) else None
    low = high = None
    for block, point_set, weights, _, scale in problem.forms([*candidate[:-1], 0]):
        if block.group == 0:
            low = -point_set.least(weights) / scale
        else:
            high = point_set.least(weights) / scale
    if low is not None and high is not None and low >= high:
        return None
    # An end that the firing rule allows is taken if it is simpler than all that lies between.
    ends = {">=": [low], ">": [high]}.get(problem.fires or "", [])
    options = [simplest_between(low, high), *(end for end in ends if end is not None)]
    return [*candidate[:-1], min(options, key=lambda bias: bias.denominator)]
