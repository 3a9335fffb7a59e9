"""Keeping Python's cycle collector from slowing work that makes very many objects."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_MANY_OBJECTS = 10_000


@contextmanager
def collector_paused() -> Iterator[None]:
    """For work that keeps nearly all it makes, which the collector would search again and again."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


@contextmanager
def long_lived_objects() -> Iterator[None]:
    """For work that makes no cycles. What it makes goes straight to the oldest generation.

    If the collector were only paused, it would still scan them once in each younger generation.
    """
    if gc.isenabled():
        gc.collect(1)  # So that no garbage of the caller's goes with it.
    with collector_paused():
        yield
        # Unfreezing would also undo the program's own gc.freeze(), which holds far more objects.
        if gc.get_count()[0] > _MANY_OBJECTS > gc.get_freeze_count():
            gc.freeze()
            gc.unfreeze()
