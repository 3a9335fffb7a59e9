"""The ``timeout=`` and ``progress=`` of a long call, as one Budget."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Any

from exactnn.base.arguments import read_listener
from exactnn.base.budget import Budget, Listener

Progress = bool | Listener

_PATIENCE = 1.0
"""Seconds before a bar appears, so that quick work prints nothing."""


@contextmanager
def watch(label: str, timeout: float | None = None, progress: Progress = False) -> Iterator[Budget]:
    """Start the clock. ``progress`` is True for a bar on stderr, or a listener of one's own."""
    if progress is not True:
        yield Budget(timeout, read_listener(progress, "True, False or a function of (done, note)"))
        return
    bar: Any = None
    start = monotonic()

    def draw(done: float | None, note: str) -> None:
        nonlocal bar
        if bar is None:
            if monotonic() - start < _PATIENCE:
                return
            from tqdm import tqdm

            share = "" if done is None else "{percentage:3.0f}%|{bar}| "
            layout = "{desc}: " + share + "{elapsed}{postfix}"
            bar = tqdm(desc=label, total=1.0, bar_format=layout, leave=False, miniters=0)
        bar.set_postfix_str(note, refresh=False)
        bar.update(min(done or 0.0, 1.0) - bar.n)

    try:
        yield Budget(timeout, draw)
    finally:
        if bar is not None:
            bar.close()
