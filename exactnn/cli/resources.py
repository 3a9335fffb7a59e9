"""The options that say where a long search runs, and where it keeps its place."""

import functools
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager, nullcontext
from typing import Any

import click

from exactnn.base.errors import InputError, require
from exactnn.cli.options import Command, json_option, timeout_option
from exactnn.cli.parameters import output_file

MAX_WORKERS = 4096
_CONNECT_SECONDS = 10

checkpoint_option = click.option(
    "--checkpoint",
    type=output_file(),
    help="Keep the search's place in this file, and go on from it if it exists.",
)


def walk_options(command: Command) -> Command:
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
def _cluster(address: str) -> Iterator[Executor]:
    if not address.strip():
        raise InputError("--scheduler needs an address, such as tcp://127.0.0.1:8786")
    distributed = require("distributed", "dask")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, OverflowError) as error:
        raise InputError(f"--scheduler: cannot reach {address}: {error}") from error
    with client:
        yield client.get_executor(pure=False)
