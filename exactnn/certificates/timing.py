"""The time limit of the check that is running, for the loops that read and test its data."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from exactnn.base.budget import Budget

_Item = TypeVar("_Item")

_BUDGET: ContextVar[Budget | None] = ContextVar("budget", default=None)


@contextmanager
def limited(budget: Budget) -> Iterator[None]:
    token = _BUDGET.set(budget)
    try:
        yield
    finally:
        _BUDGET.reset(token)


def in_time(work: Iterable[_Item]) -> Iterable[_Item]:
    """The same items, with OutOfTime in place of the first that comes too late."""
    budget = _BUDGET.get()
    return work if budget is None or budget.timeout == math.inf else _watched(work, budget)


def _watched(work: Iterable[_Item], budget: Budget) -> Iterator[_Item]:
    for each in work:
        budget.check()
        yield each
