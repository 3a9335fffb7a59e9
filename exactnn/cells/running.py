"""Running a walk: as a stream, or as a job for many workers."""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from typing import Any, Literal

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import LimitError, OutOfTime
from exactnn.cells.cells import Cells
from exactnn.cells.kernel import records as r
from exactnn.cells.kernel.traversal import advance
from exactnn.cells.walk import Walk
from exactnn.cells.walker import Batch, Walker, WalkTask
from exactnn.runtime.jobs import Job, Resources, run_job

MAX_KEPT_BYTES = 3 * 2**30
"""For the leaves of one walk that are kept in memory."""

_RESERVE = 2**28
"""Bytes that a large walk reserves. If memory runs out, they make room to use what it found."""
_STREAM_SLICE = 0.05
_FEW_VERTICES = 30_000
"""Of all cells together. So many take the uncompiled kernel seconds."""
_KEEP = {"count": r.KEEP_COUNT, "signs": r.KEEP_SIGNS, "generators": r.KEEP_GENERATORS}

Keep = Literal["count", "signs", "generators"]
"""What is stored of each leaf. Generators that were not kept are found again when needed."""


class TooMuchToKeep(LimitError):
    """Memory ran out. ``found`` holds what had been found by then."""

    found: Any = ()


def _run_task(
    walk: Walk, task: WalkTask, keep: int, cutoff: float, seconds: float, budget: Budget
) -> tuple[list[Batch], list[WalkTask]]:
    walker = Walker(walk, task, keep, cutoff)
    batches = list(walker.batches(budget, seconds))
    return batches, [] if walker.rest is None else [walker.rest]


class WalkJob(Job[WalkTask, list[Batch]]):
    """Counts the leaves of a walk. Subclasses do more with them, in ``take``."""

    def __init__(self, walk: Walk, keep: Keep = "count", noun: str = "regions") -> None:
        self.walk, self._keep, self._noun = walk, _KEEP[keep], noun
        self.count = 0
        self.counters = np.zeros(r.EXACT + 1, dtype=np.int64)
        """How often the filter needed structure, a fresh solve, and exact arithmetic."""
        self._cutoff = -np.inf
        self._forecast = advance.forecast()

    def set_cutoff(self, value: Fraction) -> None:
        """From now on, drop the leaves on which the walk's objective stays below a value."""
        self._cutoff = self.walk.scaled_cutoff(value)

    def take(self, cells: Cells) -> bool:
        """Use a batch of leaves; batches come in any order. True ends the walk."""
        return False

    def run(self, resources: Resources) -> "WalkJob":
        """Walk to the end, or raise OutOfTime."""
        if run_job(self, self.whole(), resources):
            resources.budget.check(f"at least {self.count:,} {self._noun}")
        return self

    def finishes(self, resources: Resources) -> bool:
        """Walk to the end. False if time ran out first."""
        try:
            return not run_job(self, self.whole(), resources)
        except OutOfTime:
            return False

    def whole(self) -> list[WalkTask]:
        """The tasks of a walk that has not begun."""
        return [WalkTask()]

    def call(
        self, task: WalkTask, seconds: float, budget: Budget
    ) -> Callable[[], tuple[list[Batch], list[WalkTask]]]:
        return partial(_run_task, self.walk, task, self._keep, self._cutoff, seconds, budget)

    def divide(self, task: WalkTask) -> list[WalkTask]:
        return task.divided()

    def absorb(self, found: list[Batch]) -> bool:
        for batch in found:
            self.count += batch.size
            self.counters += batch.counters
            if len(batch.signs) and self.take(Cells(self.walk, batch)):
                return True
        return False

    def progress(self, tasks: list[WalkTask]) -> tuple[float | None, str]:
        left = sum(task.share(len(self.walk.domain_rows), self.walk.faces) for task in tasks)
        return max(0.0, 1 - left), f"{self.count:,} {self._noun}"

    def releases_gil(self) -> bool:
        return advance.is_compiled()

    def foresee(self, done: float, remaining: float) -> None:
        # A short walk, too, may seem not to have begun until it is nearly over.
        dimension = self.walk.dimension
        most_cells = math.comb(len(self.walk.program.planes), dimension)
        if most_cells << dimension > _FEW_VERTICES:
            self._forecast(done, remaining)

    def identity(self) -> str:
        return self.walk.identity()

    def save(self, tasks: list[WalkTask]) -> Any:
        return {"count": self.count, "tasks": tasks}

    def restore(self, saved: Any) -> list[WalkTask]:
        self.count = saved["count"]
        return [WalkTask(tuple(route), depth) for route, depth in saved["tasks"]]


class _Collection(WalkJob):
    def __init__(self, walk: Walk, keep: Keep, noun: str) -> None:
        super().__init__(walk, keep, noun)
        self.batches: list[Cells] = []
        self.reserve: np.ndarray | None = None
        self._bytes = 0

    def take(self, cells: Cells) -> bool:
        self.batches.append(cells)
        self._bytes += sum(
            array.nbytes for array in (cells.sign_bits, *(cells.batch.generators or ()))
        )
        if self._bytes > MAX_KEPT_BYTES:
            raise MemoryError
        if self.reserve is None and self._bytes > _RESERVE // 4:
            self.reserve = np.empty(_RESERVE, np.uint8)
        return False

    def ordered(self) -> list[Cells]:
        return sorted(self.batches, key=lambda cells: cells.position)


def collect(
    walk: Walk, resources: Resources, generators: bool = False, noun: str = "regions"
) -> list[Cells]:
    """All leaves, in the order of the walk whatever the number of workers."""
    job = _Collection(walk, "generators" if generators else "signs", noun)
    try:
        job.run(resources)
    except MemoryError:
        job.reserve = None
        error = TooMuchToKeep(
            f"stopped after {job.count:,} {noun}, as no more fit in memory: take a smaller domain, "
            "or count regions (count_regions, --count) or stream them (iter_regions, --out)"
        )
        error.found = job.ordered()
        raise error from None
    return job.ordered()


def stream(
    walk: Walk, budget: Budget, generators: bool = False, noun: str = "regions"
) -> Iterator[Cells]:
    """The leaves in order, a batch at a time, in memory that does not grow. May raise OutOfTime."""
    tally = WalkJob(walk, noun=noun)
    keep = r.KEEP_GENERATORS if generators or walk.objective else r.KEEP_SIGNS
    walker = Walker(walk, WalkTask(), keep)
    while walker.rest is not None:
        budget.check(f"at least {tally.count:,} {noun}")
        for batch in walker.batches(budget, _STREAM_SLICE):
            tally.count += batch.size
            done, note = tally.progress([] if walker.rest is None else [walker.rest])
            budget.report(done, note)
            tally.foresee(done or 0, budget.remaining)
            if batch.size:
                yield Cells(walk, batch)
