"""Making sure that Ctrl-C and SIGTERM end a command, and end it tidily."""

import _thread
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_RETRY_SECONDS = 0.05


class Terminated(KeyboardInterrupt):
    """SIGTERM, as an exception, so that drafts are removed and checkpoints saved."""


_RAISED = {signal.SIGINT: KeyboardInterrupt, signal.SIGTERM: Terminated}


@contextmanager
def interruptible() -> Iterator[None]:
    """Each signal leaves as its exception, whatever a library makes of that on the way."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    received: list[signal.Signals] = []

    def stop(number: int, _: object) -> None:
        received.append(signal.Signals(number))
        raise _RAISED[received[-1]]

    def raise_again(lost: Any) -> None:
        # Python drops an exception raised in a finalizer or in a callback from C, such as numba's.
        if not (received and issubclass(lost.exc_type, KeyboardInterrupt)):
            return old_hook(lost)
        threading.Timer(_RETRY_SECONDS, _thread.interrupt_main, [received[-1]]).start()

    old_hook, sys.unraisablehook = sys.unraisablehook, raise_again
    heeded = [number for number in _RAISED if signal.getsignal(number) != signal.SIG_IGN]
    old_handlers = {number: signal.signal(number, stop) for number in heeded}
    try:
        yield
    except Exception as error:
        if received:  # An interrupted import of a C extension comes out as an ImportError.
            raise _RAISED[received[0]] from error
        raise
    finally:
        sys.unraisablehook = old_hook
        for number, handler in old_handlers.items():
            signal.signal(number, handler)
