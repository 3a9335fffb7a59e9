"""The options that concern neither networks nor tables: output, time, and where the work runs.

Here and in ``networks`` and ``tables``, options are decorators. Each one's docstring names the
arguments that it passes to the command. Arguments have the names of the Python functions'
parameters where they can, so that a command hands them on as ``**given``.
"""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import click

from exactnn.base.errors import InputError, require
from exactnn.cli.parameters import PICTURE_FILE, SECONDS, output_file

Callback = Callable[..., Any]
"""The function of a command."""
Decorator = Callable[[Callback], Callback]

MAX_WORKERS = 4096
_CONNECT_SECONDS = 10


def together(*decorators: Decorator) -> Decorator:
    """One decorator for several, in the order in which they would be written."""
    return lambda command: functools.reduce(lambda f, apply: apply(f), decorators[::-1], command)


def context_option(flag: str, **settings: Any) -> Decorator:
    """An option that the frame reads with ``context_value``, and that the command is not passed."""

    def remember(context: click.Context, _: click.Parameter, value: Any) -> None:
        context.meta[flag] = value

    return click.option(flag, expose_value=False, callback=remember, **settings)


def context_value(flag: str) -> Any:
    """The value of a ``context_option``, or None if the running command has no such option."""
    return click.get_current_context().meta.get(flag)


json_option = context_option(
    "--json", is_flag=True, help="Print JSON, with exact numbers as strings."
)
timeout_option = click.option("--timeout", type=SECONDS, help="Give up after this many seconds.")
certificate_option = click.option(
    "--certificate", type=output_file(), help="Write the proof, which `exactnn check` confirms."
)
title_option = context_option("--title", help="The title of the picture.")
plot_option = together(
    click.option(
        "--plot", type=PICTURE_FILE, help="Draw the answer in a .png, .svg, .pdf or .html file."
    ),
    title_option,
)
checkpoint_option = click.option(
    "--checkpoint",
    type=output_file(),
    help="Keep the search's place in this file, and go on from it if it exists.",
)


def search_options(command: Callback) -> Callback:
    """``--json``, and then what a long call takes: ``timeout``, ``workers`` and ``executor``."""

    @json_option
    @timeout_option
    @click.option(
        "--workers",
        type=click.IntRange(1, MAX_WORKERS),
        metavar="N",
        help="How many tasks run at a time. By default one for each core.",
    )
    @click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address.")
    @functools.wraps(command)
    def with_executor(scheduler: str | None, **given: Any) -> Any:
        with nullcontext() if scheduler is None else _cluster(scheduler) as executor:
            return command(executor=executor, **given)

    return with_executor


@contextmanager
def _cluster(address: str) -> Iterator[Any]:
    """An executor on a Dask cluster."""
    if not address.strip():
        raise InputError("--scheduler needs an address, such as tcp://127.0.0.1:8786")
    distributed = require("distributed", "dask")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, OverflowError) as error:
        raise InputError(f"--scheduler: cannot reach {address}: {error}") from error
    with client:
        yield client.get_executor(pure=False)
