"""The process: ``exactnn`` and ``python -m exactnn``."""

import os
import signal
import sys


def run() -> int:
    # Before and after the command there is nothing to tidy, so Ctrl-C may end the process at once.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    from exactnn.cli.status import ExitStatus

    try:
        from exactnn.cli.main import main
    except Exception as error:  # A broken installation.
        print(f"exactnn: cannot start: {error!r}", file=sys.stderr)
        return ExitStatus.FAILED
    status = main()
    if status in (ExitStatus.INTERRUPTED, ExitStatus.TERMINATED):
        os._exit(status)  # All is tidied and flushed, and Python would wait for every thread.
    return status


if __name__ == "__main__":
    sys.exit(run())
