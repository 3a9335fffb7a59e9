"""The entry to the search: it runs the method that suits a goal."""

import math
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from exactnn.base.budget import GRACE, Budget, clock
from exactnn.base.errors import OutOfTime
from exactnn.exact.rationals import as_float
from exactnn.geometry.finite import FiniteSet, Grid
from exactnn.runtime.jobs import Resources
from exactnn.search import choice
from exactnn.search.finite import best_point
from exactnn.search.goal import Goal, Incumbent, better
from exactnn.search.running import SearchJob
from exactnn.search.traversal import advance
from exactnn.search.walking import is_equation, walk

_SEARCH_SHARES = 0.5, 0.2
"""Of the time while a walk runs too: with many inputs, and with few."""
_HEAD_START = 0.01
"""Seconds for a walk before the search is even set up."""
_SHORTEST_TURN = 0.01
_OVERTIME, _OVERTIME_GROWTH = 0.02, 4
"""Seconds past its turn at which a step is given up, and their factor each time that one is."""
_LAST_SHARE = 0.15
"""Of the timeout of a search for an optimum. It goes into narrowing the upper bound."""
_STRIDE = 0.08
"""The share of the gap that each pass is to close."""
_SMALL_SYSTEM = 20_000
"""Weights that even the uncompiled kernel can bound by intervals after a timeout."""


class SearchOutcome(NamedTuple):
    best: Incumbent | None
    upper_bound: Fraction | float | None = None
    """If time ran out, a proved bound on the goal's value. None if the search got to its end."""


def solve(goal: Goal, resources: Resources, known: Incumbent | None = None) -> SearchOutcome:
    """The best point of a goal, or the known one if no point beats it."""
    resumes = resources.checkpoint is not None
    is_resumable = isinstance(goal.domain, Grid) and goal.domain.box_size > 0
    if choice.prefers_enumeration(goal) and not (resumes and is_resumable):
        assert isinstance(goal.domain, FiniteSet)
        resources.refuse_checkpoint("on Points")
        choice.note_work(Counter(enumerations=1))
        best, is_done = best_point(goal, goal.domain, resources.budget)
        return SearchOutcome(better(known, best), None if is_done else math.inf)
    walks_alone = choice.prefers_walk(goal)
    by_turns = not walks_alone and choice.walks_by_turns(goal)
    walks_first = by_turns and choice.has_few_inputs(goal)
    if walks_alone or (resumes and walks_first):  # A checkpoint holds the state of one method.
        best, is_done = _walk_within(resources.budget, goal, known, resources)
        if is_done or goal.is_satisfied_at_zero:
            return SearchOutcome(best, None if is_done else math.inf)
        return _outcome(SearchJob(choice.search_for(goal.problem), best))
    if walks_first:
        short = Budget(min(resources.budget.remaining, _HEAD_START))
        best, is_done = _walk_within(short, goal, known, resources)
        if is_done:
            return SearchOutcome(best)
    try:
        with resources.budget.enforced():
            problem = goal.problem if goal.problem.is_empty else choice.structured(goal.problem)[0]
    except OutOfTime:
        return SearchOutcome(known, math.inf)
    if problem.is_empty:
        return SearchOutcome(known)
    job = SearchJob(choice.search_for(problem, is_equation=is_equation(goal)), known)
    if resumes:
        job.run(resources)
    elif by_turns or _run_alone(goal, job, resources):
        _run_beside_walk(goal, job, resources)
    elif job.left and not goal.is_satisfied_at_zero:
        return _narrowed(job, resources)
    return _outcome(job)


def _walk_within(
    budget: Budget, goal: Goal, known: Incumbent | None, resources: Resources
) -> tuple[Incumbent | None, bool]:
    choice.note_work(Counter(walks=1))
    return walk(goal, goal.region, known, replace(resources, budget=budget))


def _run_alone(goal: Goal, job: SearchJob, resources: Resources) -> bool:
    """Search until it is over, or nearly out of time, or time to walk too: then it is true."""
    whole, start, may_walk = resources.budget, clock.now(), choice.may_walk(goal)
    last, is_time_to_walk = _LAST_SHARE * whole.remaining, False

    def watch(done: float | None, note: str) -> None:
        nonlocal is_time_to_walk
        whole.report(done, note)
        is_time_to_walk = may_walk and clock.now() - start > choice.seconds_before_walking(
            goal, job.found
        )
        is_late = whole.remaining < last and job.releases_gil()
        if is_time_to_walk or (is_late and not goal.is_satisfied_at_zero):
            own.cancel()

    job.run(replace(resources, budget=(own := Budget(whole.remaining, watch))))
    return is_time_to_walk and bool(job.left)


def _run_beside_walk(goal: Goal, job: SearchJob, resources: Resources) -> None:
    """Whenever the walk reports its progress, the search may take a turn.

    One exact node can outlast the whole walk, so a turn that runs far over is cut short.
    """
    whole, start, spent, overtime = resources.budget, clock.now(), 0.0, _OVERTIME
    share = _SEARCH_SHARES[choice.has_few_inputs(goal)]

    def take_turn(seconds: float) -> None:
        nonlocal spent, overtime
        now, turn = clock.now(), Budget(min(whole.remaining, seconds + overtime))
        with suppress(OutOfTime):
            job.take_turn(seconds, turn)
        spent += clock.now() - now
        overtime *= _OVERTIME_GROWTH if turn.expired else 1

    def watch(done: float | None, note: str) -> None:
        whole.report(done, note)
        if job.left and (owed := share * (clock.now() - start) - spent) > _SHORTEST_TURN:
            take_turn(owed)
        if not job.left:
            own.cancel()

    take_turn(_SHORTEST_TURN)
    if not job.left:
        return
    own = Budget(whole.remaining, watch)
    best, is_done = _walk_within(own, goal, job.found.best, resources)
    job.found.best = better(job.found.best, best)
    if is_done:
        job.left = []


def _narrowed(job: SearchJob, resources: Resources) -> SearchOutcome:
    """Depth-first search leaves high parts untouched. So refute ever lower values in turn."""
    search, ceiling = job.search, job.ceiling
    while job.found.best and math.isfinite(ceiling) and not resources.budget.expired:
        gap = ceiling - as_float(job.found.best.value)
        is_last = not gap > 1e-3 * abs(ceiling)
        least = -math.inf if is_last else ceiling - _STRIDE * gap
        own = SearchJob(replace(search, least=least), job.found.best)
        own.left, own.found.unstable = job.left, job.found.unstable
        own.run(resources)
        job.found.best = best = own.found.best
        assert best is not None
        if not own.left and (best.value >= least or search.problem.is_settled_by(best)):
            return SearchOutcome(best)
        ceiling = min(ceiling, max(least, own.ceiling)) if own.left else least
    return _outcome(job, ceiling)


def _outcome(job: SearchJob, ceiling: float = math.inf) -> SearchOutcome:
    problem = job.search.problem
    is_cheap = problem.system.size <= _SMALL_SYSTEM or advance.is_compiled()
    if job.left and job.ceiling == math.inf and is_cheap and not problem.is_satisfied_at_zero:
        job.take_turn(0.0, Budget(GRACE / 2))
    best = job.found.best
    if not job.left:
        return SearchOutcome(best)
    ceiling = min(ceiling, job.ceiling)
    bound = Fraction(ceiling) if math.isfinite(ceiling) else ceiling
    return SearchOutcome(best, bound if best is None else max(bound, best.value))
