"""Prove that one network never exceeds another."""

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
    """Prove that the first network is at most the second, or give a point where not (status 1).

    \b
    exactnn dominates --expr="abs(x + y)" --expr="abs(x) + abs(y)"
    exactnn dominates --expr=0 net.json --box=-1:1
    """
    budget = Budget(given["timeout"])
    verdict = xn.dominates(net, other, progress=True, **given)
    status = announce(verdict, as_json)
    save_proof(verdict, certificate, budget)
    return status
