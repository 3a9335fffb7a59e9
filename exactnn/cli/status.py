"""The exit statuses of the command line."""

from enum import IntEnum


class ExitStatus(IntEnum):
    """A command returns one of these, or None for ``ANSWERED``."""

    ANSWERED = 0
    CLAIM_FALSE = 1
    BAD_INPUT = 2
    PAST_LIMIT = 3
    FAILED = 4
    """Any error that is not foreseen. Python's own status for it, 1, would be an answer."""
    # As a shell reports a process that SIGINT, SIGPIPE or SIGTERM has ended.
    INTERRUPTED = 130
    PIPE_CLOSED = 141
    TERMINATED = 143
