"""Say how far each weight of a unit may move on a table."""

from typing import Any

import click

import exactnn as xn
from exactnn.base.budget import Budget
from exactnn.cli.options import json_option, network_options, output_option, timeout_option
from exactnn.cli.printing import show_json
from exactnn.cli.tables import table_option


@click.command()
@network_options
@output_option
@table_option(required=True)
@json_option
@timeout_option
def command(net: xn.Network, output: Any, table: Any, as_json: bool, timeout: float | None) -> None:
    """Give the exact interval in which any one weight or threshold keeps every row right.

    It is given for each output unit, or for the one that --output names.

    \b
    exactnn weight-ranges --expr="step(x + y > 3/2)" --table=0001
    """
    if isinstance(output, tuple):
        raise click.UsageError("--output takes one output here, by its number or its name")
    outputs = range(net.output_count) if output is None else [output]
    budget = Budget(timeout)
    units = [
        xn.weight_ranges(net, table, output=index, timeout=budget.remaining, progress=True)
        for index in outputs
    ]
    if as_json:
        show_json({"units": [unit.to_json() for unit in units]})
    else:
        click.echo("\n\n".join(map(str, units)))
