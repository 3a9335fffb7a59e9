"""Say what each hidden unit detects."""

from typing import Any

import click

import exactnn as xn
from exactnn.cli.options import json_option, network_options, timeout_option
from exactnn.cli.printing import show
from exactnn.cli.tables import table_option


@click.command()
@network_options
@table_option(required=False)
@json_option
@timeout_option
def command(net: xn.Network, table: Any, as_json: bool, timeout: float | None) -> None:
    """Say on which rows each hidden unit is on: those of a table, or else all rows of bits.

    \b
    exactnn detectors --expr="a = step(x + y > 1); b = step(y > 0); a - b"
    """
    show(xn.detectors(net, table, timeout=timeout, progress=True), as_json)
