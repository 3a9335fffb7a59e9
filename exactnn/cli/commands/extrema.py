"""Find all local maxima and minima."""

from typing import Any

import click

import exactnn as xn
from exactnn.cli import options
from exactnn.cli.printing import show
from exactnn.cli.resources import walk_options


@click.command()
@options.network_options
@options.domain_options
@options.output_option
@click.option("--list", "in_full", is_flag=True, help="Print every one, and each plateau in full.")
@walk_options
def command(net: xn.Network, in_full: bool, as_json: bool, **given: Any) -> None:
    """Find every local maximum and minimum of one output, each plateau as one.

    \b
    exactnn extrema --expr="relu(1 - abs(x) - abs(y))" --list
    """
    found = xn.local_extrema(net, progress=True, **given)
    if in_full and not as_json:
        click.echo(found.describe())
    else:
        show(found, as_json)
