"""The job that shares the parts of a search among workers."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from time import monotonic
from typing import Any

from exactnn.base.budget import Budget
from exactnn.base.numerals import format_numbers, parse_number
from exactnn.runtime.jobs import Job, Resources, digest, run_job
from exactnn.search import stack as s
from exactnn.search.choice import note_work
from exactnn.search.log import Piece
from exactnn.search.parts import Part, packed, unpacked
from exactnn.search.problem import Incumbent, better
from exactnn.search.runner import Findings, Search, Task, run_task
from exactnn.search.traversal import advance

_LONGEST_SLICE = 0.25
_FORMAT = 2
"""Of what a checkpoint holds."""


class SearchJob(Job[Task, Findings]):
    """After any run, ``found`` is all that is found, and ``left`` has the tasks that are left."""

    def __init__(self, search: Search, best: Incumbent | None = None) -> None:
        self.search, self.found, self._start = search, Findings(best), monotonic()
        self.left: list[Task] = [(search.whole(),)]
        self._attacks = 0

    @property
    def ceiling(self) -> float:
        """No part that is left has a higher value."""
        return max(part.ceiling for task in self.left for part in task)

    def run(self, resources: Resources) -> None:
        self.left = run_job(self, self.left, resources)

    def finish(self, resources: Resources) -> None:
        """Run to the end, or raise OutOfTime."""
        self.run(resources)
        if self.left:
            resources.budget.check()

    def take_turn(self, seconds: float, budget: Budget) -> None:
        """One slice, in this thread."""
        found, rest = run_task(self.search, self.left[-1], self._known(), seconds, budget)
        self.left = [] if self.absorb(found) else self.left[:-1] + rest

    def _known(self) -> Findings:
        found = self.found
        self._attacks += found.credit >= 0
        tally = Counter(attacks=self._attacks - 1)  # So each attack has a seed of its own.
        return Findings(found.best, tally=tally, credit=found.credit, unstable=found.unstable)

    def call(
        self, task: Task, seconds: float, budget: Budget
    ) -> Callable[[], tuple[Findings, list[Task]]]:
        # Each part that a slice leaves starts again without a basis, so slices grow.
        seconds = max(seconds, min((monotonic() - self._start) / 3, _LONGEST_SLICE))
        return partial(run_task, self.search, task, self._known(), seconds, budget)

    def divide(self, task: Task) -> list[Task]:
        return [half for half in (task[::2], task[1::2]) if half]

    def absorb(self, found: Findings) -> bool:
        total = self.found
        total.best = better(total.best, found.best)
        total.leaves += found.leaves
        total.pieces |= found.pieces
        total.tally += found.tally
        total.credit += found.credit
        total.unstable = found.unstable if total.unstable is None else total.unstable
        note_work(found.tally)
        return self.search.problem.is_settled_by(total.best)

    def progress(self, tasks: list[Task]) -> tuple[float | None, str]:
        left = sum(0.5**part.splits for task in tasks for part in task)
        nodes = sum(
            self.found.tally[kind] for kind in ("bounds", "programs", "ascents", "exact nodes")
        )
        return max(0.0, 1 - left), f"{nodes:,} nodes"

    def releases_gil(self) -> bool:
        """Exact nodes and the root are best left to one thread."""
        return bool(self.found.unstable) and advance.is_compiled()

    def identity(self) -> str:
        search = self.search
        return digest([_FORMAT, s.LEVEL.names, search.problem.identity(), search.writer is None])

    def save(self, tasks: list[Task]) -> Any:
        best = self.found.best
        numbers = best and format_numbers([best.value, *best.point])
        return {
            "best": best and [numbers, best.is_attained, best.ray and format_numbers(best.ray)],
            "parts": [part.to_json() for task in tasks for part in task],
            "pieces": {
                name: [log if isinstance(log, list) else packed(log), children]
                for name, (log, children) in self.found.pieces.items()
            },
        }

    def restore(self, saved: Any) -> list[Task]:
        if saved["best"]:
            numbers, is_attained, ray = saved["best"]
            value, *point = map(parse_number, numbers)
            ray = ray and tuple(map(parse_number, ray))
            self.absorb(Findings(Incumbent(value, tuple(point), is_attained, ray)))
        for name, (log, children) in saved["pieces"].items():
            self.found.pieces[name] = Piece(
                log if isinstance(log, list) else unpacked(log, float), children
            )
        parts = tuple(map(Part.from_json, saved["parts"]))
        return [parts] if parts and not self.search.problem.is_settled_by(self.found.best) else []
