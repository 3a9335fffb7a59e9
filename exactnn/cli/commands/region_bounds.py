"""Bound the number of regions of an architecture."""

from typing import Any

import click

import exactnn as xn
from exactnn.cli.loading import load_networks, load_options
from exactnn.cli.options import json_option
from exactnn.cli.parameters import WIDTHS
from exactnn.cli.printing import show


@click.command()
@click.argument("file", required=False, metavar="[NET]")
@click.option("--expr", metavar="TEXT", help="A network as an expression, in place of a file.")
@click.option("--inputs", type=int, help="The number of inputs, in place of a network.")
@click.option("--widths", type=WIDTHS, help="With --inputs, the hidden layers' widths: 8,8.")
@load_options
@json_option
def command(
    file: str | None,
    expr: str | None,
    inputs: int | None,
    widths: tuple[int, ...] | None,
    as_json: bool,
    **loading: Any,
) -> None:
    """Bound the number of regions of a network's architecture, or of given widths.

    \b
    exactnn region-bounds --inputs=784 --widths=2,20,10
    """
    if [file, expr, widths].count(None) != 2 or (inputs is None) != (widths is None):
        raise click.UsageError("give one of a file, --expr=TEXT, or --inputs with --widths")
    nets = load_networks([] if file is None else [file], loading)
    if inputs is not None:
        show(xn.region_bounds(inputs, widths), as_json)
    elif nets:
        show(xn.region_bounds(nets[0]), as_json)
    else:
        show(xn.region_bounds(xn.Network.from_expression(expr or "")), as_json)
