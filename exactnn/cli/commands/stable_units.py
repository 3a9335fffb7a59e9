"""Find the units that are always on or always off."""

from pathlib import Path
from typing import Any

import click

import exactnn as xn
from exactnn.cli import options
from exactnn.cli.networks import save_network, save_options
from exactnn.cli.parameters import NETWORK_FILE
from exactnn.cli.printing import show
from exactnn.cli.resources import walk_options


@click.command()
@options.network_options
@options.domain_options
@click.option("--out", type=NETWORK_FILE, help="Save an equal network without them.")
@save_options
@walk_options
def command(net: xn.Network, out: Path | None, as_json: bool, **given: Any) -> None:
    """Find just the units that keep one state all over the domain.

    \b
    exactnn stable-units net.json --box=0:1 --out=smaller.json
    """
    found = xn.stable_units(net, progress=True, **given)
    if out is not None:
        save_network(found.smaller, out)
    show(found, as_json)
