"""Find the least move that changes a class."""

from fractions import Fraction
from typing import Any

import click

import exactnn as xn
from exactnn.cli import options
from exactnn.cli.parameters import POINT
from exactnn.cli.printing import show
from exactnn.cli.resources import walk_options
from exactnn.cli.status import Status


@click.command()
@options.network_options
@click.option("--at", type=POINT, required=True, help="The point to start from: 1,1/2.")
@click.option("--norm", type=click.Choice(["inf", "1", "2"]), default="inf", show_default=True)
@click.option("--label", type=int, help="The class to be beaten. By default the point's own.")
@click.option("--rival", type=int, help="Consider only this other class.")
@click.option("--lowest", is_flag=True, help="The lowest output wins, and not the highest.")
@options.domain_options
@walk_options
def command(
    net: xn.Network, at: tuple[Fraction, ...], domain: Any, as_json: bool, **given: Any
) -> Status:
    """Find the exact distance from a point to the nearest one where another class ties or wins.

    A network with one output has the classes 1 (positive) and 0 (negative, or a step unit that
    is off). The 2-norm, which is given squared, suits few inputs.

    \b
    exactnn distance --expr="1, relu(x) + relu(y)" --at=0,0 --norm=1
    """
    found = xn.class_distance(net, at, domain, progress=True, **given)
    show(found, as_json)
    return Status.PAST_LIMIT if found.status == "timeout" else Status.ANSWERED
