"""Find the least move that changes a class (few inputs)."""

from fractions import Fraction
from typing import Any

import click

import exactnn as xn
from exactnn.cli.options import domain_options, json_option, network_options, timeout_option
from exactnn.cli.parameters import NUMBER, POINT
from exactnn.cli.printing import show


@click.command()
@network_options
@domain_options
@click.option("--at", type=POINT, required=True, help="The inputs, between commas: 1,1/2.")
@click.option("--norm", type=click.Choice(["1", "2", "inf"]), default="inf", show_default=True)
@click.option("--level", type=NUMBER, help="One output's classes part here. [default: 0]")
@timeout_option
@json_option
def command(net: xn.Network, at: tuple[Fraction, ...], as_json: bool, **options: Any) -> None:
    """Find the exact smallest change of a point that changes its class. For few inputs.

    It has the 2-norm and --level. For many inputs, use `exactnn distance`.

    \b
    exactnn flip --expr="1 - abs(x) - abs(y)" --at=1/2,1/4 --norm=2
    """
    show(xn.smallest_flip(net, at, progress=True, **options), as_json)
