"""Running a search that falls into independent tasks: here, on threads, or on any executor.

A task runs for a slice of time and returns what it found with the tasks that remain. So long tasks
are cut again, later ones start from better bounds, and a checkpoint is just the list of tasks.
"""

import hashlib
import json
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from time import monotonic
from typing import Any, Generic, TypeVar

from exactnn.base.arguments import read_count
from exactnn.base.budget import Budget
from exactnn.base.errors import InputError, OutOfTime, Unsupported
from exactnn.base.files import PathLike, as_path, located, read_json, write_json
from exactnn.runtime.progress import Progress, watch

_Task = TypeVar("_Task")
_Found = TypeVar("_Found")

FIRST_SLICE = 0.002
THREAD_SLICE = 0.02
EXECUTOR_SLICE = 0.5
"""Seconds for which a task runs. A slice should dwarf the cost of handing it over."""
EXECUTOR_TASKS = 32
"""How many tasks an executor is given at a time, unless ``workers`` says."""
CHECKPOINT_EVERY = 5.0

_FORMAT = "exactnn.checkpoint"
_EMPTY_CHECKPOINT = {"format": _FORMAT}


@dataclass(frozen=True)
class Resources:
    """What one long call may use. ``workers`` of None means every core."""

    budget: Budget = field(default_factory=Budget)
    workers: int | None = None
    executor: Executor | None = None
    checkpoint: PathLike | None = None

    def __post_init__(self) -> None:
        if self.workers is not None:
            object.__setattr__(self, "workers", read_count(self.workers, "workers", 1))
        if self.executor is not None and not isinstance(self.executor, Executor):
            raise InputError(
                "executor must be a concurrent.futures.Executor, such as client.get_executor()"
            )
        if self.checkpoint is not None:
            with located("checkpoint"):
                as_path(self.checkpoint)

    def refuse_checkpoint(self, kind: str) -> None:
        """Raise if a checkpoint was asked of a kind of search that cannot be resumed."""
        if self.checkpoint is not None:
            raise Unsupported(
                f"a search {kind} cannot be resumed: leave out checkpoint= (--checkpoint)"
            )

    def for_portion(self, number: int) -> "Resources":
        """For one of several searches. The later checkpoints are FILE.1, FILE.2 and so on."""
        has_own = number and self.checkpoint is not None
        return replace(self, checkpoint=f"{self.checkpoint}.{number}") if has_own else self

    @property
    def width(self) -> int:
        """How many tasks run at a time."""
        if self.workers or self.executor:
            return self.workers or EXECUTOR_TASKS
        return (
            len(os.sched_getaffinity(0))
            if hasattr(os, "sched_getaffinity")
            else os.cpu_count() or 1
        )


@contextmanager
def resources_for(
    label: str,
    timeout: float | None = None,
    progress: Progress = False,
    workers: int | None = None,
    executor: Executor | None = None,
    checkpoint: PathLike | None = None,
) -> Iterator[Resources]:
    """Start the clock of a public call, from its keyword arguments.

    A call that ends before its search begins leaves an empty checkpoint, for any question.
    """
    with watch(label, timeout, progress) as budget:
        resources = Resources(budget, workers, executor, checkpoint)
        if checkpoint is not None:
            _read_checkpoint(checkpoint)
        yield resources
        if checkpoint is not None and not Path(checkpoint).exists():
            write_json(_EMPTY_CHECKPOINT, checkpoint)


class Job(ABC, Generic[_Task, _Found]):
    """A search. Its methods run in the calling thread; workers run only what ``call`` returns."""

    @abstractmethod
    def call(
        self, task: _Task, seconds: float, budget: Budget
    ) -> Callable[[], tuple[_Found, list[_Task]]]:
        """A picklable, pure function that makes some progress on a task in about this time.

        It returns early if the budget expires.
        """

    @abstractmethod
    def divide(self, task: _Task) -> list[_Task]:
        """The same work as more tasks, if it can be cut."""

    @abstractmethod
    def absorb(self, found: _Found) -> bool:
        """Merge a task's result into the search's state. True ends the search."""

    @abstractmethod
    def progress(self, tasks: list[_Task]) -> tuple[float | None, str]:
        """The share that is done when these tasks are left, and a note."""

    def releases_gil(self) -> bool:
        """Whether threads would help by now."""
        return True

    def foresee(self, done: float, remaining: float) -> None:
        """Hear the share that is done and the seconds that are left, for `Kernel.forecast`."""
        return

    def identity(self) -> str:
        """A digest of the question, which a checkpoint must match."""
        raise InputError("this search cannot be resumed from a checkpoint")

    def save(self, tasks: list[_Task]) -> Any:
        """What was found so far and the tasks that are left, as JSON data."""
        raise NotImplementedError

    def restore(self, saved: Any) -> list[_Task]:
        raise NotImplementedError


def run_job(job: Job[_Task, _Found], tasks: list[_Task], resources: Resources) -> list[_Task]:
    """Run until done, ended or out of time. Returns the tasks left, so none unless out of time.

    Tasks are taken from the end of the list.
    """
    checkpoint = _Checkpoint(job, resources.checkpoint)
    schedule = _Schedule(job, checkpoint.restore(tasks), resources)
    try:
        with schedule.executor() as executor, resources.budget.enforced():
            while schedule.tasks and not resources.budget.expired:
                schedule.advance(executor)
                done, note = job.progress(schedule.tasks)
                resources.budget.report(done, note)
                if done is not None:
                    job.foresee(done, resources.budget.remaining)
                checkpoint.save(schedule.tasks, CHECKPOINT_EVERY)
    except OutOfTime:  # A task that was given up is still among those left.
        if not (schedule.consistent and resources.budget.expired):
            raise
    finally:
        # An interrupt may fall between a result and its bookkeeping; the last checkpoint stands.
        if schedule.consistent:
            checkpoint.save(schedule.tasks, 0)
    return schedule.tasks


class _Schedule(Generic[_Task, _Found]):
    def __init__(self, job: Job[_Task, _Found], tasks: list[_Task], resources: Resources) -> None:
        self.consistent = True
        self._job, self._resources, self._width = job, resources, resources.width
        self._pending = list(tasks)
        self._running: dict[Future[tuple[_Found, list[_Task]]], _Task] = {}
        self._slice = FIRST_SLICE if self._width > 1 else THREAD_SLICE
        self._budget = Budget(resources.budget.remaining)

    @property
    def tasks(self) -> list[_Task]:
        return [*self._pending, *self._running.values()]

    @contextmanager
    def executor(self) -> Iterator[Executor]:
        given = self._resources.executor
        with nullcontext(given) if given else ThreadPoolExecutor(self._width) as executor:
            try:
                yield executor
            finally:
                self._budget.cancel()
                for future in self._running:
                    future.cancel()

    def advance(self, executor: Executor) -> None:
        remote = self._resources.executor is not None
        threaded = self._width > 1 and self._slice > FIRST_SLICE and self._job.releases_gil()
        if not (remote or threaded or self._running):
            outcome = self._job.call(self._pending[-1], self._slice, self._budget)()
            self._take(outcome, self._pending.pop)
            self._slice = THREAD_SLICE
            return
        self._divide()
        while self._pending and len(self._running) < self._width:
            seconds = EXECUTOR_SLICE if remote else THREAD_SLICE
            # Another machine has another clock, so it is held to its slice alone.
            call = self._job.call(self._pending[-1], seconds, Budget() if remote else self._budget)
            future = executor.submit(call)
            self.consistent = False
            self._running[future] = self._pending.pop()
            self.consistent = True
        for future in wait(self._running, 0.1, FIRST_COMPLETED).done:
            if future in self._running:
                self._take(future.result(), lambda: self._running.pop(future))  # noqa: B023

    def _divide(self) -> None:
        """Cut tasks until no worker need wait."""
        tasks = self._pending
        while 0 < len(tasks) < self._width - len(self._running) + 1:
            divided = [part for task in tasks for part in self._job.divide(task)]
            if len(divided) == len(tasks):
                break
            tasks = divided
        self._pending = tasks

    def _take(self, outcome: tuple[_Found, list[_Task]], remove: Callable[[], _Task]) -> None:
        self.consistent = False
        remove()
        self._pending += outcome[1]
        if self._job.absorb(outcome[0]):
            for future in self._running:
                future.cancel()
            self._pending, self._running = [], {}
        self.consistent = True


class _Checkpoint:
    def __init__(self, job: Job[Any, Any], path: PathLike | None) -> None:
        self._job, self._path, self._saved_at = job, path, monotonic()
        self._header = {"format": _FORMAT, "question": job.identity()} if path is not None else {}

    def restore(self, tasks: list[Any]) -> list[Any]:
        if self._path is None:
            return tasks
        if (saved := _read_checkpoint(self._path)) == _EMPTY_CHECKPOINT:
            self.save(tasks, 0)
            return tasks
        if saved.get("question") != self._header["question"]:
            raise InputError(f"{self._path} is the checkpoint of another question or version")
        if saved.get("digest") != digest(saved.get("state")):
            raise InputError(f"{self._path} is damaged: delete it to start again")
        return self._job.restore(saved["state"])

    def save(self, tasks: list[Any], interval: float) -> None:
        if self._path is not None and monotonic() - self._saved_at >= interval:
            state = self._job.save(tasks)
            write_json(self._header | {"state": state, "digest": digest(state)}, self._path)
            self._saved_at = monotonic()


def _read_checkpoint(path: PathLike) -> dict[str, Any]:
    saved = read_json(path) if Path(path).exists() else _EMPTY_CHECKPOINT
    if not isinstance(saved, dict) or saved.get("format") != _FORMAT:
        raise InputError(f"{path} exists and is not a checkpoint")
    return saved


def digest(data: Any) -> str:
    """A digest of JSON data, whose numbers are integers."""
    return hashlib.sha256(json.dumps(data, default=repr).encode()).hexdigest()
