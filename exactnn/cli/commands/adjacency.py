"""List the regions that share a facet."""

from typing import Any

import click

import exactnn as xn
from exactnn.cli import options
from exactnn.cli.printing import show_json
from exactnn.cli.resources import walk_options


@click.command()
@options.network_options
@options.domain_options
@click.option("--linear", is_flag=True, help="Of the linear regions, not the activation regions.")
@walk_options
def command(net: xn.Network, linear: bool, as_json: bool, **given: Any) -> None:
    """List each region's neighbours. Regions count from 0, in the order in which they are listed.

    \b
    exactnn adjacency --expr="relu(x) + relu(y)"
    """
    graph = xn.adjacency(net, linear=linear, progress=True, **given)
    lists = graph.tolil().rows.tolist()
    if as_json:
        pairs = [[one, other] for one, found in enumerate(lists) for other in found if one < other]
        show_json({"count": len(lists), "pairs": pairs})
        return
    click.echo(f"regions: {len(lists):,}; pairs that share a facet: {graph.nnz // 2:,}")
    for index, found in enumerate(lists):
        click.echo(f"{index}: {' '.join(map(str, found))}".rstrip())
