"""Find the exact Lipschitz constant."""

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
@click.option(
    "--norm",
    type=click.Choice(["1", "2", "inf"]),
    default="inf",
    show_default=True,
    help="The norm on the inputs. For 2 the constant's square is given.",
)
@walk_options
def command(net: xn.Network, as_json: bool, **given: Any) -> None:
    """Find the Lipschitz constant of one output, and two points between which it is reached.

    \b
    exactnn lipschitz --expr="abs(3*x - 4*y)" --norm=2
    """
    show(xn.lipschitz(net, progress=True, **given), as_json)
