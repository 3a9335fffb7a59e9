"""The entry point: runs one command, and turns each way to fail into a line and an exit status."""

import _thread
import io
import logging
import os
import re
import signal
import sys
import threading
import traceback
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import click

from exactnn.base.errors import ExactNNError, InvalidCertificate, LimitError
from exactnn.cli.group import exactnn
from exactnn.cli.printing import note
from exactnn.cli.status import ExitStatus

_REPEAT_SECONDS = 1.0
"""A signal is repeated until the command has ended. Python drops an exception that is raised in a
finalizer or in a callback from C, and tidying up may wait for a thread that is compiling."""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line, by default on ``sys.argv``, and return its exit status."""
    words = list(map(_with_home, sys.argv[1:] if arguments is None else arguments))
    try:
        with _interruptible(), _notes_to_stderr():
            return _run(words)
    except InvalidCertificate as error:  # Outside `check`, the faulty proof is our own.
        return _fail(
            str(error), ExitStatus.CLAIM_FALSE if words[0] == "check" else ExitStatus.FAILED
        )
    except LimitError as error:
        return _fail(str(error), ExitStatus.PAST_LIMIT)
    except ExactNNError as error:
        return _fail(str(error), ExitStatus.BAD_INPUT)
    except MemoryError:
        return _fail("out of memory", ExitStatus.PAST_LIMIT)
    except _Terminated:
        return _fail("terminated", ExitStatus.TERMINATED)
    except (KeyboardInterrupt, click.Abort):
        return _fail("interrupted", ExitStatus.INTERRUPTED)
    except BrokenPipeError:
        return _fail("the reader of the output has closed it", ExitStatus.PIPE_CLOSED)
    except (ConnectionError, TimeoutError) as error:
        return _fail(f"a connection failed: {error}", ExitStatus.FAILED)
    except OSError as error:
        place = error.filename or "cannot write the output"
        return _fail(f"{place}: {error.strerror or error}", ExitStatus.BAD_INPUT)
    except BaseException:  # A library may raise even SystemExit.
        return _fail(f"an unexpected failure\n{traceback.format_exc().rstrip()}", ExitStatus.FAILED)


def _with_home(argument: str) -> str:
    """Shells leave the ~ of --plot=~/a.png alone."""
    found = re.fullmatch(r"(--[\w-]+=|)(~[/\\].*)", argument)
    return found[1] + os.path.expanduser(found[2]) if found else argument


def _run(arguments: list[str]) -> int:
    # Not click's own `main`, which ends a closed pipe and Ctrl-C with the status of a false claim.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with exactnn.make_context("exactnn", arguments) as context:
            status = exactnn.invoke(context)
    except click.exceptions.Exit as stop:
        status = stop.exit_code
    except click.ClickException as error:
        error.show()
        status = ExitStatus.BAD_INPUT
    print(end="", flush=True)
    return int(status or ExitStatus.ANSWERED)


def _fail(message: str, status: ExitStatus) -> int:
    try:
        print(end="", flush=True)
    except OSError:  # Python flushes again as it exits, and would report the same fault at length.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    with suppress(OSError):
        note(message)
    return int(status)


class _LogToStderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


@contextmanager
def _notes_to_stderr() -> Iterator[None]:
    """What the library logs, and its warnings, as lines that name no source file."""
    logger = logging.getLogger("exactnn")
    handler, level = _LogToStderr(), logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("always", module="exactnn")
            warnings.showwarning = lambda message, *_, **__: note(str(message))
            yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


class _Terminated(KeyboardInterrupt):
    """SIGTERM, as an exception, so that drafts are removed and checkpoints saved."""


_RAISED: dict[int, type[KeyboardInterrupt]] = {
    signal.SIGINT: KeyboardInterrupt,
    signal.SIGTERM: _Terminated,
}


def _send_to_main_thread(number: int) -> None:
    if sys.platform == "win32":
        _thread.interrupt_main(signal.Signals(number))
    else:  # Only a real signal ends a wait for a lock.
        signal.pthread_kill(threading.main_thread().ident or 0, number)


@contextmanager
def _interruptible() -> Iterator[None]:
    """Raise SIGINT and SIGTERM as exceptions, even if a library swallows or converts them."""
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
