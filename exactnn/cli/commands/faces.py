"""Count the vertices, edges and higher faces of the regions."""

from typing import Any

import click

import exactnn as xn
from exactnn.cli.options import domain_options, network_options
from exactnn.cli.printing import show_json
from exactnn.cli.resources import walk_options


@click.command()
@network_options
@domain_options
@walk_options
def command(net: xn.Network, as_json: bool, **given: Any) -> None:
    """Count the faces of each dimension into which a network cuts its domain.

    \b
    exactnn faces --expr="abs(x) + abs(y)" --box=-1:1
    """
    counts = xn.count_faces(net, progress=True, **given)
    if as_json:
        show_json({"faces": list(counts)})
    else:
        lines = [f"dimension {dimension}: {count:,}" for dimension, count in enumerate(counts)]
        click.echo("\n".join(lines) or "no faces: the domain is empty")
