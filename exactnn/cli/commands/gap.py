"""Find the largest distance between two networks."""

from typing import Any

import click

import exactnn as xn
from exactnn.cli import options
from exactnn.cli.finite import finite_options
from exactnn.cli.printing import show
from exactnn.cli.resources import walk_options
from exactnn.cli.status import Status


@click.command()
@options.two_networks_options
@options.domain_options
@finite_options
@walk_options
def command(net: xn.Network, other: xn.Network, as_json: bool, **given: Any) -> Status:
    """Find the exact maximum of abs(first - second), over the domain and over all outputs.

    \b
    exactnn gap net.json rounded.json --box=-1:1
    """
    best = xn.largest_gap(net, other, progress=True, **given)
    show(best, as_json)
    return Status.PAST_LIMIT if best.status == "timeout" else Status.ANSWERED
