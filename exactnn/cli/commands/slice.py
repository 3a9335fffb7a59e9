"""Restrict a network to a line or a plane."""

from fractions import Fraction
from typing import Any

import click

import exactnn as xn
from exactnn.cli.networks import makes_network
from exactnn.cli.options import network_options
from exactnn.cli.parameters import POINT
from exactnn.cli.tables import points_option


@click.command()
@network_options
@click.option("--point", "points", type=POINT, multiple=True, help="A point of the slice: 1,1/2.")
@points_option("A table with a point in each row.")
@makes_network
def command(net: xn.Network, points: tuple[tuple[Fraction, ...], ...], rows: Any) -> xn.Network:
    """Restrict a network to the line through two points, or the plane through three.

    The new inputs are t in p + t (q - p), or s and t in p + s (q - p) + t (r - p).

    \b
    exactnn slice net.json --point=0,0,0 --point=1,0,1 --point=0,1,1 --out=plane.json
    """
    listed = [*points, *([] if rows is None else rows.fractions())]
    if len(listed) < 2:
        raise click.UsageError("give two points for a line, or three for a plane")
    return net.slice(*listed)
