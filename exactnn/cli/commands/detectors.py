"""Say what each hidden unit detects."""

from typing import Any

import click

import exactnn as xn
from exactnn.cli.options import json_option, network_options
from exactnn.cli.printing import show
from exactnn.cli.tables import table_option


@click.command()
@network_options
@table_option(required=False)
@json_option
def command(net: xn.Network, table: Any, as_json: bool) -> None:
    """Say on which rows each hidden unit is on: those of a table, or else all rows of bits.

    \b
    exactnn detectors --expr="a = step(x + y > 1); b = step(y > 0); a - b"
    """
    show(xn.detectors(net, table), as_json)
