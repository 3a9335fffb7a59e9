"""The options that the commands about learning share."""

import functools
from typing import Any

import click

from exactnn.cli.loading import load_without_options
from exactnn.cli.networks import save_options
from exactnn.cli.options import Command
from exactnn.cli.parameters import NETWORK_FILE
from exactnn.cli.tables import table_for, table_options, table_or_truth

weight_option = click.option(
    "--weight",
    required=True,
    metavar="SOURCE:UNIT",
    help="The weight from SOURCE to UNIT; bias:UNIT and threshold:UNIT name those.",
)


def training_options(command: Command) -> Command:
    """TABLE, ``--start`` and ``--out``, and the ``read_table`` that TABLE was read with."""

    @click.argument("table")
    @click.option("--start", metavar="NET", help="The file of a network to start from.")
    @click.option("--out", type=NETWORK_FILE, help="Save the trained network.")
    @save_options
    @table_options
    @functools.wraps(command)
    def with_start(table: str, start: str | None, **given: Any) -> Any:
        net, read_table = (
            None if start is None else load_without_options(start),
            given["read_table"],
        )
        rows = table_for(net, table, read_table) if start else table_or_truth(table, read_table)
        return command(table=rows, start=net, **given)

    return with_start
