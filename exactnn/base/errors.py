"""Every error that exactnn raises on purpose."""

import importlib
import sys
from contextlib import nullcontext
from typing import Any

from exactnn.base.signals import uninterrupted


class ExactNNError(Exception):
    """The base of all errors that exactnn raises on purpose."""


class InputError(ExactNNError, ValueError):
    """The input is malformed. The message names the cause and the place. Commands exit with 2."""


class Unsupported(InputError):
    """The input is well formed, but this analysis does not apply, or an extra is not installed."""


class InvalidCertificate(ExactNNError):
    """A certificate does not prove its claim. Commands exit with 1."""


class LimitError(ExactNNError):
    """The input or the work is past a stated limit. Commands exit with 3."""


class OutOfTime(LimitError, TimeoutError):
    """The timeout passed, and the call has no result with a ``status`` to return."""


def require(module: str, extra: str | None = None) -> Any:
    """Import a library when it is first needed. If an optional one is missing, name its extra."""
    try:
        with nullcontext() if module in sys.modules else uninterrupted():
            return importlib.import_module(module)
    except ImportError as error:
        if extra is None:
            raise
        raise Unsupported(
            f"this needs {module}, which comes with the extra '{extra}': "
            f"run pip install '.[{extra}]' in a checkout of exactnn"
        ) from error
