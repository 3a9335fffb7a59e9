"""Print or draw a network, or a part of it."""

from pathlib import Path

import click

import exactnn as xn
from exactnn.cli.networks import makes_network
from exactnn.cli.options import network_options, plot_option
from exactnn.cli.printing import save_plot


@click.command()
@network_options
@click.option("--unit", metavar="NAME", help="Only this unit, with those that it depends on.")
@click.option("--up-to", type=int, metavar="LAYERS", help="Only the first few layers.")
@plot_option
@makes_network
def command(net: xn.Network, unit: str | None, up_to: int | None, plot: Path | None) -> xn.Network:
    """Print a network or a part of it, or draw it as a diagram.

    --out saves what is shown.

    \b
    exactnn show --expr="a = relu(x + y - 1); x + y - 2*a" --out=xor.json
    """
    net = net if up_to is None else net.up_to(up_to)
    net = net if unit is None else net.unit(unit)
    save_plot(plot, "network", net)
    return net
