"""Prove two networks equal, or find where they differ."""

from pathlib import Path
from typing import Any

import click

import exactnn as xn
from exactnn.base.budget import Budget
from exactnn.cli import options
from exactnn.cli.finite import finite_options
from exactnn.cli.printing import announce, save_proof
from exactnn.cli.resources import walk_options
from exactnn.cli.status import Status


@click.command()
@options.two_networks_options
@options.domain_options
@finite_options
@options.certificate_option
@walk_options
def command(
    net: xn.Network, other: xn.Network, certificate: Path | None, as_json: bool, **given: Any
) -> Status:
    """Prove that two networks agree at every point, or give one where they do not (status 1).

    \b
    exactnn equivalent --expr="max(x, y)" --expr="(x + y + abs(x - y))/2"
    exactnn equivalent net.json --expr="abs(x1 - x2)" --box=0:1 --grid=1
    """
    budget = Budget(given["timeout"])
    verdict = xn.equivalent(net, other, progress=True, **given)
    status = announce(verdict, as_json)
    save_proof(verdict, certificate, budget)
    return status
