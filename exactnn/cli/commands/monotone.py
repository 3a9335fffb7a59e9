"""Prove a network monotone, or refute it."""

from typing import Any

import click

import exactnn as xn
from exactnn.cli import options
from exactnn.cli.parameters import NAMES
from exactnn.cli.printing import announce
from exactnn.cli.resources import walk_options
from exactnn.cli.status import Status


@click.command()
@options.network_options
@options.domain_options
@options.output_option
@click.option("--increasing", type=NAMES, help="Inputs that never lower it, as x,y. [default: all]")
@click.option("--decreasing", type=NAMES, help="Inputs that never raise it.")
@walk_options
def command(net: xn.Network, as_json: bool, **given: Any) -> Status:
    """Prove that an output, by default each, is monotone, or give two points against it (status 1).

    \b
    exactnn monotone --expr="relu(x - y)" --increasing=x --decreasing=y
    """
    return announce(xn.is_monotone(net, progress=True, **given), as_json)
