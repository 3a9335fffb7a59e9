"""Judging stretches of a long tree in other processes."""

import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from exactnn.base.arguments import read_count

_MOST = 8
"""One process reads all the steps, and cannot keep more than these busy."""

_CHILD = """import pickle, sys
sys.path[:] = pickle.load(sys.stdin.buffer)
from exactnn.certificates.networks.workers import serve
serve()"""


def worker_count(workers: int | None) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1 if workers is None else read_count(workers, "workers", 1), _MOST)


class Workers:
    """Calls ``function(shared, task)`` for each task, and raises here whatever it raises.

    They are plain child processes, so a user's script needs no guard against being imported.
    """

    def __init__(self, count: int, function: Callable[[Any, Any], None], shared: Any) -> None:
        self._count, self._function, self._shared = count, function, shared
        self._children: list[subprocess.Popen] = []
        self._busy: deque[tuple[Any, bytes]] = deque()

    def submit(self, task: bytes) -> None:
        message = task
        if len(self._children) < self._count:
            pipes: Any = {"stdin": -1, "stdout": -1, "stderr": subprocess.DEVNULL}
            self._children.append(
                child := subprocess.Popen([sys.executable, "-I", "-c", _CHILD], **pipes)
            )
            message = pickle.dumps(sys.path) + pickle.dumps((self._function, self._shared)) + task
        else:
            child = self._collect()
        with suppress(OSError):
            child.stdin.write(message)  # type: ignore[union-attr]
            child.stdin.flush()  # type: ignore[union-attr]
        self._busy.append((child, task))

    def finish(self) -> None:
        while self._busy:
            self._collect()

    def _collect(self) -> Any:
        """Wait for the oldest task. Unless the child confirms it, the task is done again here."""
        child, task = self._busy.popleft()
        if child.stdout.read(len(_DONE)) != _DONE:
            self._function(self._shared, pickle.loads(task))
        return child

    def close(self) -> None:
        for child in self._children:
            child.kill()
            with suppress(OSError):
                child.communicate()


_DONE = b"valid"


def serve() -> None:
    """The life of a child. Any error ends it."""
    function, shared = pickle.load(sys.stdin.buffer)
    while True:
        function(shared, pickle.load(sys.stdin.buffer))
        sys.stdout.buffer.write(_DONE)
        sys.stdout.buffer.flush()
