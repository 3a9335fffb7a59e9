"""Compose, add, stack, flatten, unroll or round networks."""

from fractions import Fraction
from typing import Any

import click

import exactnn as xn
from exactnn.cli.loading import load_networks, load_options
from exactnn.cli.networks import makes_network
from exactnn.cli.options import network_options
from exactnn.cli.parameters import NUMBER, POINT

_files = click.argument("files", nargs=-1, required=True, metavar="NET...")


@click.group()
def command() -> None:
    """Make a network from others.

    \b
    exactnn build compose outer.json inner.json --out=both.json
    """


@command.command()
@_files
@load_options
@makes_network
def compose(files: tuple[str, ...], **loading: Any) -> xn.Network:
    """Apply the last network first, and the first network last."""
    return xn.compose(*load_networks(files, loading))


@command.command()
@_files
@load_options
@makes_network
def add(files: tuple[str, ...], **loading: Any) -> xn.Network:
    """The sum of networks, output by output."""
    return xn.add(*load_networks(files, loading))


@command.command()
@_files
@load_options
@makes_network
def stack(files: tuple[str, ...], **loading: Any) -> xn.Network:
    """Networks side by side, with the outputs of each in turn."""
    return xn.stack(*load_networks(files, loading))


@command.command()
@network_options
@click.option("--factor", type=NUMBER, default="1", help="Multiply the outputs by this.")
@click.option("--shift", type=NUMBER, default="0", help="Then add this.")
@makes_network
def scale(net: xn.Network, factor: Fraction, shift: Fraction) -> xn.Network:
    """Multiply the outputs by a number, and add another."""
    return xn.scale(net, factor, shift)


@command.command()
@network_options
@makes_network
def flatten(net: xn.Network) -> xn.Network:
    """The same function in ReLU layers, with no skip connections."""
    return xn.flatten(net)


@command.command()
@network_options
@click.option("--steps", type=int, required=True, help="How many times the network runs.")
@click.option(
    "--feedback",
    multiple=True,
    metavar="INPUT=OUTPUT",
    help="An input and the output that feeds it, each by name or by number from 0. "
    "By default each output feeds the input in its place.",
)
@click.option("--initial", type=POINT, help="The first state, which is otherwise an input.")
@click.option("--hold", is_flag=True, help="The other inputs are the same at every step.")
@click.option("--every-step", is_flag=True, help="Return the outputs of every step.")
@makes_network
def unroll(
    net: xn.Network,
    steps: int,
    feedback: tuple[str, ...],
    initial: tuple[Fraction, ...] | None,
    hold: bool,
    every_step: bool,
) -> xn.Network:
    """Run a network with feedback for some steps."""
    wires = dict(map(_wire, feedback))
    if len(wires) < len(feedback):
        raise click.UsageError("--feedback lists an input twice")
    return xn.unroll(net, steps, wires or None, initial=initial, hold=hold, every_step=every_step)


def _wire(text: str) -> tuple[str | int, str | int]:
    ends = [end.strip() for end in text.split("=")]
    if len(ends) != 2:
        raise click.UsageError(f"--feedback is written INPUT=OUTPUT, not {text!r}")
    fed, by = (int(end) if end.isdecimal() and len(end) < 19 else end for end in ends)
    return fed, by


@command.command("round")
@network_options
@click.option("--max-denominator", type=int, help="The largest denominator; by default 10.")
@click.option("--multiples-of", type=NUMBER, help="Round to multiples of this instead: 1/4.")
@makes_network
def round_weights(
    net: xn.Network, max_denominator: int | None, multiples_of: Fraction | None
) -> xn.Network:
    """Round the weights to small fractions, which changes the function."""
    return xn.round_weights(net, max_denominator, multiples_of=multiples_of)
