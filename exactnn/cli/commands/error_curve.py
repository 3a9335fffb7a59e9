"""Give the error along one weight, and its local minima."""

from pathlib import Path
from typing import Any

import click

import exactnn as xn
from exactnn.cli.domains import BOUNDED_RANGE
from exactnn.cli.options import json_option, network_options, plot_option, timeout_option
from exactnn.cli.printing import save_plot, show
from exactnn.cli.tables import table_option
from exactnn.cli.training import weight_option


@click.command()
@network_options
@table_option(required=True)
@weight_option
@click.option(
    "--between", type=BOUNDED_RANGE, help="LOW:HIGH. [default: all; smooth units: -10:10]"
)
@click.option("--places", type=int, default=12, show_default=True, help="For smooth units.")
@timeout_option
@plot_option
@json_option
def command(
    net: xn.Network,
    table: Any,
    plot: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Give the squared error on a table as a function of one weight, with its local minima.

    \b
    exactnn error-curve --expr="h = relu(x + y - 1); x + y - 2*h" --table=0110 --weight=bias:h
    """
    curve = xn.error_curve(net, table, progress=True, **options)
    show(curve, as_json)
    save_plot(plot, "error_curve", curve)
