"""The time that a long call may take, and where it reports its progress."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from numbers import Real

from exactnn.base.errors import InputError, OutOfTime

Listener = Callable[[float | None, str], None]
"""A progress callback. It takes the fraction of the work that is done, or None, and a note."""

GRACE = 0.25
"""Seconds past a timeout that may go into making a partial answer more useful."""


class _Clock:
    """The time that counts against budgets. It stands still while a kernel is compiled."""

    def __init__(self) -> None:
        self._excused = 0.0
        self._stopped_at: float | None = None

    def now(self) -> float:
        stopped_at = self._stopped_at
        return time.monotonic() - self._excused if stopped_at is None else stopped_at

    @contextmanager
    def stopped(self) -> Iterator[None]:
        self._stopped_at = stopped_at = self.now()
        try:
            yield
        finally:
            self._excused = time.monotonic() - stopped_at
            self._stopped_at = None


clock = _Clock()


class _Remainder(float):
    """Seconds left of a longer timeout. A call that is given them shares its deadline."""

    whole: float
    deadline: float


class Budget:
    """A deadline and a progress listener, handed down through one long call."""

    def __init__(self, timeout: float | None = None, listener: Listener | None = None) -> None:
        if timeout is not None and not (isinstance(timeout, Real) and timeout >= 0):
            raise InputError(f"timeout must be a number of seconds, at least 0, not {timeout!r}")
        self.timeout = math.inf if timeout is None else float(timeout)
        self._deadline = clock.now() + self.timeout
        self._whole = self.timeout
        if isinstance(timeout, _Remainder):
            self._whole, self._deadline = timeout.whole, timeout.deadline
        self._listener = listener

    @property
    def remaining(self) -> float:
        """Seconds left; infinite without a time limit."""
        left = _Remainder(max(0.0, self._deadline - clock.now()))
        left.whole, left.deadline = self._whole, self._deadline
        return left

    @property
    def expired(self) -> bool:
        return clock.now() >= self._deadline

    def cancel(self) -> None:
        """Expire now, so that other threads that watch this budget stop."""
        self._deadline = -math.inf

    def check(self, so_far: str = "") -> None:
        """Raise OutOfTime if the deadline has passed, saying what was proved so far."""
        if self.expired:
            raise OutOfTime(f"out of time after {self._whole:g} s" + (so_far and f": {so_far}"))

    def check_overdue(self) -> None:
        """``check`` for a step that is worth finishing: it raises only once GRACE has passed."""
        if clock.now() >= self._deadline + GRACE:
            self.check()

    @contextmanager
    def enforced(self) -> Iterator[None]:
        """Within this block, ``check_time`` checks this budget. For work that may raise at once."""
        token = _enforced.set(self)
        try:
            yield
        finally:
            _enforced.reset(token)

    def report(self, done: float | None, note: str = "") -> None:
        if self._listener is not None:
            self._listener(done, note)


_enforced: ContextVar[Budget | None] = ContextVar("enforced", default=None)


def enforced_budget() -> Budget:
    """The time that is left of the enforced budget, if there is one."""
    return Budget(None if (budget := _enforced.get()) is None else budget.remaining)


def check_time() -> None:
    """For a long loop that no budget can be handed to, such as that of a cached property."""
    if (budget := _enforced.get()) is not None:
        budget.check()
