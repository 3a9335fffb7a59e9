"""Searching some parts for a slice of time, and the job that shares the parts among workers."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial
from time import monotonic
from typing import Any, NamedTuple

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import OutOfTime
from exactnn.base.numerals import format_numbers, parse_number
from exactnn.exact.rationals import float_below
from exactnn.relaxation import records as r
from exactnn.runtime.jobs import Job, Resources, digest, run_job
from exactnn.search.descent import Descent, whole, work_at_once
from exactnn.search.goal import Goal, Incumbent, better
from exactnn.search.parts import Leaf, Part
from exactnn.search.reduction import Table
from exactnn.search.settling import Settlement, region_of
from exactnn.search.traversal import advance
from exactnn.search.walking import walk

_FEW_TIES = 16
_QUICK_WALK = 0.02
_BEST_FIRST_PARTS = 4096
"""With more parts than this the deepest is taken next, so that memory stops growing."""
_LONGEST_SLICE = 0.25


class Method(NamedTuple):
    halvings: int
    """How many halvings of inputs in a row may fail to fix a gate. 0: inputs are not split."""
    few_gates: int
    """A node with no more open gates than this has its gates split instead."""
    is_dense: bool
    """The kernel solves the linear programs, and not HiGHS."""
    may_walk: bool
    postpones: bool
    clips: bool = True
    ties: Fraction | None = None
    """The greatest value, if the search is for all leaves that may have it."""


@dataclass(frozen=True, eq=False)
class Search:
    goal: Goal
    table: Table
    method: Method
    hunger: threading.Event = field(default_factory=threading.Event)
    """Set by a thread that has run out of parts, so that another hands its own back."""
    _local: threading.local = field(default_factory=threading.local)

    def __reduce__(self) -> tuple[Any, ...]:
        return Search, (self.goal, self.table, self.method)

    def descent(self) -> Descent:
        """This thread's arrays."""
        if not hasattr(self._local, "descent"):
            self._local.descent = Descent(self.table, self.method.is_dense)
        return self._local.descent

    def highs(self) -> Any:
        """This thread's model, which keeps its basis from node to node."""
        if not hasattr(self._local, "highs"):
            from exactnn.relaxation.highs import Model

            self._local.highs = Model(self.table.root)
        return self._local.highs

    def floor(self, best: Incumbent | None) -> float:
        ties = self.method.ties
        return floor_of(self.goal, best) if ties is None else float_below(ties)


def floor_of(goal: Goal, best: Incumbent | None) -> float:
    """A float below which no value is of interest."""
    if goal.is_satisfied_at_zero:
        return 0.0
    return -np.inf if best is None else float_below(best.value)


@dataclass
class Findings:
    best: Incumbent | None = None
    leaves: list[Leaf] = field(default_factory=list)
    """In a search for ties, those that may hold one."""
    postponed: list[Part] = field(default_factory=list)
    """Leaves that about tie with the best point. A better one would spare their exact programs."""
    nodes: int = 0
    undecided: int = 0
    handover: int = -1
    """Where ties abound, boxes with up to this many open gates go to the cell engine."""


Task = tuple[Part, ...]


def run_task(
    search: Search, task: Task, known: Findings, seconds: float, budget: Budget
) -> tuple[Findings, list[Task]]:
    runner, parts = _Runner(search, known, seconds, budget), list(task)
    while parts:
        parts += runner.search(parts.pop())
        if search.goal.is_settled_by(runner.found.best):
            return runner.found, []
        if runner.is_due or budget.expired:
            break
    parts = [part for part in parts if part.ceiling >= search.floor(runner.found.best)]
    (search.hunger.clear if parts else search.hunger.set)()
    if len(parts) <= _BEST_FIRST_PARTS:
        parts.sort(key=lambda part: part.ceiling)
    return runner.found, [tuple(parts)] if parts else []


class _Runner:
    def __init__(self, search: Search, known: Findings, seconds: float, budget: Budget) -> None:
        self._end = monotonic() + seconds
        self.found = Findings(known.best, handover=known.handover)
        self._search, self._budget, self._earlier_ties = search, budget, known.undecided
        self._descent, method = search.descent(), search.method
        self._cursor = cursor = self._descent.cursor
        cursor["few_gates"], cursor["compacts"] = method.few_gates, method.is_dense
        cursor["clips"], cursor["halvings"] = method.clips, method.halvings
        cursor["patience"] = 0 if search.goal.is_satisfied_at_zero else work_at_once() // 10

    @property
    def is_due(self) -> bool:
        return monotonic() >= self._end or self._search.hunger.is_set()

    def search(self, part: Part) -> list[Part]:
        """Search a part until the slice is over. Returns what is left of it."""
        descent, search, found = self._descent, self._search, self.found
        if part.ceiling < search.floor(found.best):
            return []
        descent.start(part)
        while True:
            status = self._advance()
            if status == r.FINISHED or search.goal.is_settled_by(found.best):
                return []
            try:
                if status == r.NEEDS_PROGRAM:
                    search.highs().propose(descent.top, descent.scratch, self._budget)
                elif status == r.UNDECIDED:
                    self._settle(descent.leaf())
                    descent.leave()
            except OutOfTime:
                return descent.remaining()
            is_due = self.is_due and descent.is_between_nodes
            if status == r.FULL or is_due or self._budget.expired:
                return descent.remaining()

    def _advance(self) -> int:
        cursor, found, search = self._cursor, self.found, self._search
        floor = cursor["floor"] = search.floor(found.best)
        # A candidate is worth an exact test only if it promises more than rounding.
        wanted = cursor["estimate"] = floor + 1e-6 * abs(floor) if floor > -np.inf else floor
        cursor["handover"], cursor["nodes"] = found.handover, 0
        status = self._descent.run(work_at_once(), self.is_due)
        found.nodes += int(cursor["nodes"])
        if cursor["estimate"] > wanted and search.method.ties is None:
            found.best = search.goal.improved(found.best, self._descent.scratch.candidate)
        return status

    def _settle(self, leaf: Leaf) -> None:
        found, goal, method = self.found, self._search.goal, self._search.method
        if leaf.part.ceiling < self._search.floor(found.best):
            return
        found.undecided += 1
        if method.ties is not None:
            found.leaves.append(leaf)
            return
        is_crowded = self._earlier_ties + found.undecided > _FEW_TIES
        floor = self._search.floor(found.best)
        if method.postpones and not is_crowded and leaf.part.ceiling - floor < 1e-5 * abs(floor):
            found.postponed.append(leaf.part)
            return
        if method.may_walk and is_crowded:
            found.handover = max(found.handover, method.few_gates)
        is_wide = self._descent.top.gates > method.few_gates
        settlement = Settlement(goal, leaf, found.best, self._budget)
        if is_wide and settlement.is_level():
            return
        if method.may_walk and not leaf.part.cuts and (is_crowded or is_wide):
            self._walk(leaf.part)
            return
        try:
            settlement.run()
        finally:
            found.best = settlement.best

    def _walk(self, part: Part) -> None:
        found, goal, start = self.found, self._search.goal, monotonic()
        region, resources = region_of(goal, part.box), Resources(self._budget, workers=1)
        found.best, is_done = walk(goal, region, found.best, resources)
        if not is_done:
            raise OutOfTime
        found.handover += 2 if monotonic() - start < _QUICK_WALK else -2


class SearchJob(Job[Task, Findings]):
    def __init__(self, search: Search, known: Findings) -> None:
        self.search, self.found, self._start = search, known, monotonic()

    def run(self, resources: Resources) -> list[Part]:
        """Search the whole table. Returns what is left, which is nothing unless time ran out."""
        left: list[Task] = [(whole(self.search.table),)]
        left = run_job(self, left, resources)
        if self.search.goal.is_settled_by(self.found.best):
            return []
        if self.found.postponed and not left:
            left, self.found.postponed = [tuple(self.found.postponed)], []
            self.search = replace(self.search, method=self.search.method._replace(postpones=False))
            left = run_job(self, left, resources)
        return [part for task in [self.found.postponed, *left] for part in task]

    def call(
        self, task: Task, seconds: float, budget: Budget
    ) -> Callable[[], tuple[Findings, list[Task]]]:
        # Each part that a slice leaves starts again from the root's rows, so slices grow.
        seconds = max(seconds, min((monotonic() - self._start) / 3, _LONGEST_SLICE))
        found = self.found
        known = Findings(found.best, undecided=found.undecided, handover=found.handover)
        return partial(run_task, self.search, task, known, seconds, budget)

    def divide(self, task: Task) -> list[Task]:
        return [half for half in (task[::2], task[1::2]) if half]

    def absorb(self, found: Findings) -> bool:
        total = self.found
        total.best, total.handover = better(total.best, found.best), found.handover
        total.leaves += found.leaves
        total.nodes += found.nodes
        floor = self.search.floor(total.best)
        every = total.postponed + found.postponed
        total.postponed = [part for part in every if part.ceiling >= floor]
        total.undecided += found.undecided - (len(every) - len(total.postponed))
        return self.search.goal.is_settled_by(total.best)

    def progress(self, tasks: list[Task]) -> tuple[float | None, str]:
        left = sum(0.5 ** len(part.path) for task in tasks for part in task)
        return max(0.0, 1 - left), f"{self.found.nodes:,} nodes"

    def releases_gil(self) -> bool:
        return advance.is_compiled()

    def identity(self) -> str:
        root = self.search.table.root
        return digest([self.search.goal.identity(), root.rows["label"].tolist()])

    def save(self, tasks: list[Task]) -> Any:
        best = self.found.best
        saved = best and [format_numbers([best.value, *best.point]), best.is_attained]
        parts = [part.to_json() for task in [self.found.postponed, *tasks] for part in task]
        return {"best": saved, "parts": parts}

    def restore(self, saved: Any) -> list[Task]:
        if saved["best"]:
            value, *point = map(parse_number, saved["best"][0])
            self.absorb(Findings(Incumbent(value, tuple(point), saved["best"][1])))
        parts = tuple(map(Part.from_json, saved["parts"]))
        return [parts] if parts and not self.search.goal.is_settled_by(self.found.best) else []
