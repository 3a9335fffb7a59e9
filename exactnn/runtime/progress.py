"""The ``timeout=`` and ``progress=`` of a long call, as one Budget."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Any

from exactnn.base.arguments import read_listener
from exactnn.base.budget import Budget, Listener
from exactnn.base.errors import require

Progress = bool | Listener

_BAR_DELAY = 1.0
"""Seconds before a bar appears, so that quick work prints nothing."""
_LOG_DELAY = 10.0
"""Seconds before the first line in a log."""


@contextmanager
def watch(label: str, timeout: float | None = None, progress: Progress = False) -> Iterator[Budget]:
    """Start the clock. ``progress`` is True for a bar on stderr, or a listener of one's own."""
    if progress is not True:
        yield Budget(timeout, read_listener(progress, "True, False or a function of (done, note)"))
        return
    if not _can_redraw():
        yield Budget(timeout, _line_writer(label))
        return
    bar: Any = None
    start = monotonic()

    def draw(done: float | None, note: str) -> None:
        nonlocal bar
        if bar is None:
            if monotonic() - start < _BAR_DELAY:
                return
            tqdm = require("tqdm").tqdm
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


def _can_redraw() -> bool:
    """Whether stderr is a terminal or a notebook's cell. A file or a pipe keeps every redrawing."""
    is_notebook = type(sys.stderr).__module__.startswith("ipykernel.")
    return is_notebook or (sys.stderr is not None and sys.stderr.isatty())


def _line_writer(label: str) -> Listener:
    """Writes a line whenever the time has doubled, so that a log stays short."""
    start, due = monotonic(), _LOG_DELAY

    def write(done: float | None, note: str) -> None:
        nonlocal due
        if (seconds := monotonic() - start) >= due and sys.stderr is not None:
            due = 2 * seconds
            parts = ["" if done is None else f"{min(done, 1.0):.0%}", f"{seconds:.0f} s", note]
            print(f"{label}: {', '.join(filter(None, parts))}", file=sys.stderr, flush=True)

    return write
