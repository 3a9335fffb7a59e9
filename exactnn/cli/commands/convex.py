"""Prove a network convex or concave, or refute it."""

from typing import Any

import click

import exactnn as xn
from exactnn.cli import options
from exactnn.cli.printing import announce
from exactnn.cli.resources import walk_options
from exactnn.cli.status import Status


@click.command()
@options.network_options
@options.domain_options
@options.output_option
@click.option("--concave", is_flag=True, help="Ask whether it is concave.")
@walk_options
def command(net: xn.Network, concave: bool, as_json: bool, **given: Any) -> Status:
    """Prove that an output, by default each, is convex, or give a chord below it (status 1).

    \b
    exactnn convex --expr="relu(abs(x) - 1)"
    """
    decide = xn.is_concave if concave else xn.is_convex
    return announce(decide(net, progress=True, **given), as_json)
