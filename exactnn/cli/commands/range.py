"""Find the exact range of each output."""

from typing import Any

import click

import exactnn as xn
from exactnn.cli import options
from exactnn.cli.printing import show
from exactnn.cli.resources import walk_options
from exactnn.cli.status import Status


@click.command()
@options.network_options
@options.domain_options
@walk_options
def command(net: xn.Network, domain: Any, as_json: bool, **search: Any) -> Status:
    """Find the infimum and the supremum of each output; if time runs out, proved bounds on them.

    \b
    exactnn range --expr="abs(x) - 1, relu(x)" --box=-2:1
    """
    found = xn.output_ranges(net, domain, progress=True, **search)
    show(found, as_json)
    return Status.ANSWERED if found.is_exact else Status.PAST_LIMIT
