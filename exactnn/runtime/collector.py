"""Making very many objects that will last, without the collector's searching them for cycles."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from exactnn.base.memory import collector_paused

_MANY = 10_000


@contextmanager
def made_old() -> Iterator[None]:
    """For work that makes no cycles. What it makes goes straight to the oldest generation.

    After a mere pause, it would be searched once in each of the younger ones.
    """
    if gc.isenabled():
        gc.collect(1)  # So that no garbage of the caller's goes with it.
    with collector_paused():
        yield
        # Thawing would also undo a freeze of the program's own, which takes in far more objects.
        if gc.get_count()[0] > _MANY > gc.get_freeze_count():
            gc.freeze()
            gc.unfreeze()
