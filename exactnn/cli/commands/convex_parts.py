"""Write a network as a difference of convex functions."""

from fractions import Fraction
from pathlib import Path

import click

import exactnn as xn
from exactnn.base.budget import Budget
from exactnn.base.numerals import format_numbers, format_point
from exactnn.cli.networks import save_network, save_options
from exactnn.cli.options import json_option, network_options, output_option, timeout_option
from exactnn.cli.parameters import NETWORK_FILE
from exactnn.cli.printing import show_json, show_text


@click.command()
@network_options
@output_option
@click.option("--newton", is_flag=True, help="Also give the vertices of both Newton polytopes.")
@click.option("--lifted", is_flag=True, help="As --newton, with the bias as a last coordinate.")
@click.option("--plus", type=NETWORK_FILE, help="Save the first part.")
@click.option("--minus", type=NETWORK_FILE, help="Save the part that is subtracted.")
@save_options
@timeout_option
@json_option
def command(
    net: xn.Network,
    output: int | tuple[Fraction, ...] | None,
    newton: bool,
    lifted: bool,
    plus: Path | None,
    minus: Path | None,
    timeout: float | None,
    as_json: bool,
) -> None:
    """Write a network as a difference of convex functions, with their Newton polytopes.

    \b
    exactnn convex-parts --expr="relu(1 - abs(x) - abs(y))" --newton
    """
    clock = Budget(timeout)
    parts = xn.convex_parts(net, output, timeout=timeout, progress=True)
    for part, path in ((parts.plus, plus), (parts.minus, minus)):
        save_network(part, path)
    vertices = {}
    if newton or lifted:
        both = parts.newton_polytopes(lifted=lifted, timeout=clock.remaining, progress=True)
        vertices = {name: polytope.vertices for name, polytope in zip(("plus", "minus"), both)}
    if as_json:
        listed = {f"{name}_vertices": [*map(format_numbers, v)] for name, v in vertices.items()}
        show_json(parts.to_json() | listed)
    else:
        show_text(str(parts))
        for name, points in vertices.items():
            click.echo(f"Newton polytope of {name}: {', '.join(map(format_point, points))}")
