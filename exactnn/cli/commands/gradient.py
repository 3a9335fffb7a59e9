"""Give the exact gradient of the squared error."""

from typing import Any

import click

import exactnn as xn
from exactnn.cli.options import json_option, network_options, timeout_option
from exactnn.cli.printing import show
from exactnn.cli.tables import table_option


@click.command()
@network_options
@table_option(required=True)
@click.option("--places", type=int, default=20, show_default=True, help="For smooth units.")
@timeout_option
@json_option
def command(net: xn.Network, table: Any, as_json: bool, **options: Any) -> None:
    """Give the derivative of the squared error on a table by every weight and bias.

    They are exact numbers, or with sigmoid and tanh units, rigorous enclosures.

    \b
    exactnn gradient --expr="h = relu(2*x + y - 1/2); 3*h - x" --table=0110
    """
    show(xn.gradient(net, table, **options), as_json)
