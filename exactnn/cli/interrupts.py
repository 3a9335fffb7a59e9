"""Making sure that Ctrl-C and SIGTERM end a command, and end it tidily."""

import _thread
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_REPEAT_SECONDS = 1.0
"""A signal is repeated until the command has ended. Python drops an exception that is raised in a
finalizer or in a callback from C, and tidying up may wait for a thread that is compiling."""


class Terminated(KeyboardInterrupt):
    """SIGTERM, as an exception, so that drafts are removed and checkpoints saved."""


_RAISED: dict[int, type[KeyboardInterrupt]] = {
    signal.SIGINT: KeyboardInterrupt,
    signal.SIGTERM: Terminated,
}


def _send_to_main_thread(number: int) -> None:
    if sys.platform == "win32":
        _thread.interrupt_main(signal.Signals(number))
    else:  # Only a real signal ends a wait for a lock.
        signal.pthread_kill(threading.main_thread().ident or 0, number)


@contextmanager
def interruptible() -> Iterator[None]:
    """Each signal leaves as its exception, whatever a library makes of that on the way."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    repeats: list[threading.Timer] = []
    raised: type[KeyboardInterrupt] | None = None
    has_ended = False

    def stop(number: int, _: object) -> None:
        nonlocal raised
        if not has_ended:
            raised = _RAISED[number]
            repeats.append(threading.Timer(_REPEAT_SECONDS, _send_to_main_thread, [number]))
            repeats[-1].start()
            raise raised

    def report_dropped(lost: Any) -> None:
        if raised is None:
            old_hook(lost)

    old_hook, sys.unraisablehook = sys.unraisablehook, report_dropped
    heeded = [number for number in _RAISED if signal.getsignal(number) != signal.SIG_IGN]
    old_handlers = {number: signal.signal(number, stop) for number in heeded}
    try:
        yield
    except Exception as error:
        if raised is not None:  # An interrupted import of a C extension gives an ImportError.
            raise raised from error
        raise
    finally:
        has_ended = True
        for timer in repeats:
            timer.cancel()
        for timer in filter(threading.Thread.is_alive, repeats):
            timer.join()
        sys.unraisablehook = old_hook
        for number, handler in old_handlers.items():
            signal.signal(number, handler)
