"""The process: ``exactnn`` and ``python -m exactnn``."""

import gc
import os
import signal
import sys

_OBJECTS_BETWEEN_COLLECTIONS = 20_000
"""With Python's few hundred, the collector searches the libraries again and again as they load."""


def run() -> int:
    # Before and after the command there is nothing to tidy, so Ctrl-C may end the process at once.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    from exactnn.cli.status import ExitStatus

    try:
        from exactnn.cli.main import main
    except Exception as error:  # A broken installation.
        print(f"exactnn: cannot start: {error!r}", file=sys.stderr)
        return ExitStatus.FAILED
    status = main()
    if status in (ExitStatus.INTERRUPTED, ExitStatus.TERMINATED):
        os._exit(status)  # All is tidied and flushed, and Python would wait for every thread.
    gc.freeze()  # Python would search all objects for cycles as it exits.
    return status


if __name__ == "__main__":
    sys.exit(run())
