"""The entry point: runs one command, and turns each way to fail into a line and an exit status."""

import io
import logging
import os
import re
import sys
import traceback
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import click

from exactnn.base.errors import ExactNNError, InvalidCertificate, LimitError
from exactnn.cli.group import exactnn
from exactnn.cli.interrupts import Terminated, interruptible
from exactnn.cli.printing import note
from exactnn.cli.status import Status


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line, by default on ``sys.argv``, and return its exit status."""
    words = list(map(_with_home, sys.argv[1:] if arguments is None else arguments))
    try:
        with interruptible(), _notes_to_stderr():
            return _run(words)
    except InvalidCertificate as error:  # In any other command, the proof would be our own.
        return _fail(str(error), Status.CLAIM_FALSE if words[0] == "check" else Status.FAILED)
    except LimitError as error:
        return _fail(str(error), Status.PAST_LIMIT)
    except ExactNNError as error:
        return _fail(str(error), Status.BAD_INPUT)
    except MemoryError:
        return _fail("out of memory", Status.PAST_LIMIT)
    except Terminated:
        return _fail("terminated", Status.TERMINATED)
    except (KeyboardInterrupt, click.Abort):
        return _fail("interrupted", Status.INTERRUPTED)
    except BrokenPipeError:
        return _fail("the reader of the output has closed it", Status.PIPE_CLOSED)
    except (ConnectionError, TimeoutError) as error:
        return _fail(f"a connection failed: {error}", Status.FAILED)
    except OSError as error:
        place = error.filename or "cannot write the output"
        return _fail(f"{place}: {error.strerror or error}", Status.BAD_INPUT)
    except BaseException:  # A library may raise even SystemExit.
        return _fail(f"an unexpected failure\n{traceback.format_exc().rstrip()}", Status.FAILED)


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
        status = Status.BAD_INPUT
    print(end="", flush=True)
    return int(status or Status.ANSWERED)


def _fail(message: str, status: Status) -> int:
    try:
        print(end="", flush=True)
    except OSError:  # Python flushes again as it exits, and would report the same fault at length.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    with suppress(OSError):
        note(message)
    return int(status)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


@contextmanager
def _notes_to_stderr() -> Iterator[None]:
    """What the library logs, and its warnings, as lines that name no source file."""
    logger = logging.getLogger("exactnn")
    handler, level = _Notes(), logger.level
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
