"""The commands that convert, combine, construct and slice networks."""

from __future__ import annotations

import re
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import click

import exactnn as xn
from exactnn.base.budget import Budget
from exactnn.base.numerals import excerpt
from exactnn.cli.command import Commands
from exactnn.cli.networks import (
    load_networks,
    load_options,
    makes_network,
    network_options,
    save_network,
    save_options,
)
from exactnn.cli.options import json_option, timeout_option
from exactnn.cli.parameters import (
    NAMES,
    NETWORK_FILE,
    NUMBER,
    POINT,
    WIDTHS,
    Coordinates,
    Parsed,
    parse_point,
)
from exactnn.cli.printing import show_either
from exactnn.cli.tables import LAYOUT_OPTIONS, points_option, read_points
from exactnn.formats import FORMATS

topic = Commands()


def _parse_ring(text: str) -> list[Any]:
    """Spaces or semicolons stand between the corners."""
    return list(map(parse_point, re.findall(r"[^\s;]+", re.sub(r"\s*,\s*", ",", text))))


_RING = Parsed("corners", _parse_ring)


@topic.command(python="load save", guesses="export import onnx from-torch to-torch")
@network_options
@click.argument("target", type=NETWORK_FILE)
@save_options
@json_option
def convert(net: xn.Network, target: Path) -> None:
    """Write a network in another file format.

    TARGET's extension names the format: one of {formats}.

    Only .json holds every network exactly. A format that would round a number is refused, unless
    --allow-rounding is given.

    \b
    exactnn convert model.onnx model.json --drop-softmax
    exactnn convert --expr="relu(x - y) + y/4" small.onnx
    """
    save_network(net, target)
    show_either({"file": str(target), "shape": net.shape, "notes": net.notes}, str(net))


convert.help = str(convert.help).format(formats=", ".join(FORMATS))

_files = click.argument("files", nargs=-1, required=True, metavar="NET...")


@topic.group()
def build() -> None:
    """Compose, add, stack, flatten, unroll or round networks.

    \b
    exactnn build compose outer.json inner.json --out=both.json
    """


@build.command(python="compose", guesses="chain")
@_files
@load_options
@makes_network
def compose(files: tuple[str, ...], **loading: Any) -> xn.Network:
    """Apply the last network first, and the first network last."""
    return xn.compose(*load_networks(files, loading))


@build.command(python="add", guesses="sum")
@_files
@load_options
@makes_network
def add(files: tuple[str, ...], **loading: Any) -> xn.Network:
    """The sum of networks, output by output."""
    return xn.add(*load_networks(files, loading))


@build.command(python="stack", guesses="concatenate")
@_files
@load_options
@makes_network
def stack(files: tuple[str, ...], **loading: Any) -> xn.Network:
    """Networks side by side, with the outputs of each in turn."""
    return xn.stack(*load_networks(files, loading))


@build.command(python="scale")
@network_options
@click.option("--factor", type=NUMBER, default="1", help="Multiply the outputs by this.")
@click.option("--shift", type=NUMBER, default="0", help="Then add this.")
@makes_network
def scale(net: xn.Network, factor: Fraction, shift: Fraction) -> xn.Network:
    """Multiply the outputs by a number, and add another."""
    return xn.scale(net, factor, shift)


@build.command(python="flatten")
@network_options
@makes_network
def flatten(net: xn.Network) -> xn.Network:
    """The same function in ReLU layers, with no skip connections."""
    return xn.flatten(net)


@build.command(python="unroll", guesses="recurrent")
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
    initial: Coordinates | None,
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


@build.command("round", python="round_weights", guesses="quantize")
@network_options
@click.option("--max-denominator", type=int, help="The largest denominator; by default 10.")
@click.option("--multiples-of", type=NUMBER, help="Round to multiples of this instead: 1/4.")
@makes_network
def round_weights(
    net: xn.Network, max_denominator: int | None, multiples_of: Fraction | None
) -> xn.Network:
    """Round the weights to small fractions.

    This changes the function.
    """
    return xn.round_weights(net, max_denominator, multiples_of=multiples_of)


@topic.group()
def construct() -> None:
    """Make a network from the literature, or a random one.

    \b
    exactnn construct tent 5 --out=tent.json
    """


@construct.command(python="constructions.maximum constructions.maximum_in_two_layers")
@click.argument("count", type=int)
@click.option("--two-layers", is_flag=True, help="Use two hidden layers, for 5 or 6 numbers.")
@makes_network
def maximum(count: int, two_layers: bool) -> xn.Network:
    """The largest of COUNT numbers, in logarithmic depth."""
    if two_layers:
        return xn.constructions.maximum_in_two_layers(count)
    return xn.constructions.maximum(count)


@construct.command(python="constructions.tent")
@click.argument("times", type=int)
@makes_network
def tent(times: int) -> xn.Network:
    """The tent map, applied TIMES times."""
    return xn.constructions.tent(times)


@construct.command(python="constructions.folding")
@click.option("--inputs", type=int, required=True, help="The number of inputs.")
@click.option("--widths", type=WIDTHS, required=True, help="The hidden layers' widths: 4,4,3.")
@makes_network
def folding(inputs: int, widths: tuple[int, ...]) -> xn.Network:
    """Montufar's folding, with many regions on the unit cube."""
    return xn.constructions.folding(inputs, widths)


@construct.command(python="constructions.spheres")
@click.option("--inputs", type=int, required=True, help="The number of inputs.")
@click.option("--folds", type=int, required=True, help="How many layers fold.")
@makes_network
def spheres(inputs: int, folds: int) -> xn.Network:
    """A network whose Betti numbers grow exponentially with depth."""
    return xn.constructions.spheres(inputs, folds)


@construct.command(python="constructions.piecewise_linear")
@click.option("--point", "points", type=POINT, multiple=True, required=True, help="A corner: X,Y.")
@click.option("--left-slope", type=NUMBER, help="The slope before the first point.")
@click.option("--right-slope", type=NUMBER, help="The slope after the last point.")
@makes_network
def piecewise_linear(
    points: Sequence[Coordinates], left_slope: Fraction | None, right_slope: Fraction | None
) -> xn.Network:
    """The function of one variable that joins some points."""
    return xn.constructions.piecewise_linear(points, left_slope, right_slope)


@construct.command("from-set", python="Network.from_set", guesses="indicator")
@click.option(
    "--polygon",
    "polygons",
    type=_RING,
    multiple=True,
    required=True,
    help="Its corners, as '0,0 4,0 2,2'.",
)
@click.option("--hole", "holes", type=_RING, multiple=True, help="The corners of a hole.")
@timeout_option
@makes_network
def from_set(polygons: Sequence[Any], holes: Sequence[Any], timeout: float | None) -> xn.Network:
    """The threshold network that is 1 on some polygons.

    Their edges belong to them. For a set given by inequalities, use --expr="step(...)".
    """
    budget = Budget(timeout)
    with budget.enforced():
        area = xn.PolyhedralSet([xn.PolyhedralSet.from_polygon(ring, holes) for ring in polygons])
    return xn.Network.from_set(area, timeout=budget.remaining)


@construct.command("from-pieces", python="Network.from_pieces", guesses="lattice")
@click.option("--case", "cases", multiple=True, required=True, help="As 'x <= 1: 2x'.")
@click.option("--inputs", type=NAMES, help="The inputs in order. By default the names, sorted.")
@timeout_option
@makes_network
def from_pieces(cases: Sequence[str], **given: Any) -> xn.Network:
    """A continuous function that is given by cases.

    Each case is "CONDITION: FORMULA". The last condition may be "otherwise".

    \b
    exactnn construct from-pieces --case="-1 <= x <= 1: 1 - abs(x)" --case="otherwise: 0"
    """
    for case in cases:
        if case.count(":") != 1:
            raise click.UsageError(f"a case is written 'CONDITION: FORMULA', not {excerpt(case)}")
    return xn.Network.from_pieces([case.partition(":")[::2] for case in cases], **given)


@construct.command(python="constructions.arrangement")
@click.option(
    "--plane",
    "planes",
    type=POINT,
    multiple=True,
    required=True,
    help="The weights and then the bias: 1,1,-1 is x1 + x2 - 1 = 0.",
)
@makes_network
def arrangement(planes: Sequence[Coordinates]) -> xn.Network:
    """One hidden layer whose regions are those of some hyperplanes."""
    if min(map(len, planes)) < 2:
        raise click.UsageError("each --plane needs its weights and a bias")
    return xn.constructions.arrangement([p[:-1] for p in planes], [p[-1] for p in planes])


@construct.command(python="Network.random", guesses="new create generate init")
@click.argument("shape", type=WIDTHS)
@click.option("--seed", type=int, default=0, show_default=True, help="One seed, one network.")
@click.option("--integers", type=int, metavar="K", help="Whole weights from -K to K.")
@makes_network
def random(shape: tuple[int, ...], seed: int, integers: int | None) -> xn.Network:
    """A seeded random network of a SHAPE such as 2,8,8,1."""
    return xn.Network.random(shape, seed, integers=integers)


@topic.command(python="Network.slice", guesses="restrict section project")
@network_options
@click.option("--point", "typed", type=POINT, multiple=True, help="A point of the slice: 1,1/2.")
@points_option("A table with a point in each row.")
@LAYOUT_OPTIONS
@makes_network
def slice_command(
    net: xn.Network, typed: Sequence[Coordinates], points: str | None, **layout: Any
) -> xn.Network:
    """Restrict a network to a line or a plane.

    The line goes through two points, and the plane through three.

    The new inputs are t in p + t (q - p), or s and t in p + s (q - p) + t (r - p).

    \b
    exactnn slice net.json --point=0,0,0 --point=1,0,1 --point=0,1,1 --out=plane.json
    """
    rows = read_points(points, net.input_names, layout)
    listed = [*typed, *([] if rows is None else rows.fractions())]
    if len(listed) < 2:
        raise click.UsageError("give two points for a line, or three for a plane")
    return net.slice(*listed)
