"""The first commands: the puzzles, and evaluating, printing and drawing a network."""

from __future__ import annotations

from fractions import Fraction
from pathlib import Path
from typing import Any

import click

import exactnn as xn
from exactnn.base.files import located
from exactnn.base.numerals import format_name, format_numbers, format_readable
from exactnn.cli.command import Commands
from exactnn.cli.networks import (
    domain_options,
    makes_network,
    network_options,
    output_option,
    save_network,
    save_options,
)
from exactnn.cli.options import json_option, plot_option, timeout_option, title_option
from exactnn.cli.parameters import NUMBER, PICTURE_FILE, POINT, Coordinates, output_file
from exactnn.cli.printing import (
    keep_notes,
    save_drawing,
    save_plot,
    show,
    show_json,
    show_text,
    wants_json,
)
from exactnn.cli.status import ExitStatus
from exactnn.cli.tables import table_option

topic = Commands()


_PUZZLES = click.Choice(["star", "xor", "decoder", "tetris"], case_sensitive=False)


@topic.command(
    python="puzzles.star puzzles.xor puzzles.decoder puzzles.tetris",
    guesses="example examples tutorial tour puzzle puzzles start",
)
@click.argument("puzzle", type=_PUZZLES, required=False)
@click.option("--out", type=output_file(), help="Save the puzzle's network, or the Tetris table.")
@save_options
@plot_option
@json_option
def demo(puzzle: str | None, out: Path | None, plot: Path | None) -> None:
    """Work through a built-in puzzle, or take a short tour.

    It answers every question of the puzzle, and computes each figure. With no name, the tour.

    \b
    exactnn demo star --plot=star.png --out=star.json
    """
    from exactnn.cli.demos import DEMOS, Question

    chosen = DEMOS[puzzle or "tour"]
    if puzzle not in (None, "tetris"):
        keep_notes(chosen.subject())
    if out is not None:
        (xn.save_table if puzzle == "tetris" else save_network)(chosen.subject(), out)
    if wants_json():
        show_json({k: v for question in chosen.questions() for k, v in question.figures.items()})
    else:
        click.echo(str(Question(chosen.title)))
        for question in chosen.questions():
            show_text(f"\n{question}")
    save_drawing(plot, chosen.draw)


@topic.command(
    python="Network.evaluate Network.trace enclose implements truth_table",
    guesses="run predict forward infer test accuracy",
)
@network_options
@click.option("--at", type=POINT, help="The inputs, between commas: 1,1/2.")
@click.option("--trace", is_flag=True, help="With --at, show every unit's sum and value.")
@table_option(required=False)
@click.option("--level", type=NUMBER, help="With --table, outputs above this count as positive.")
@click.option("--truth-table", is_flag=True, help="Print the outputs for all inputs of 0 and 1.")
@click.option("--values", type=POINT, help="With --truth-table, other input values: -1,1.")
@click.option("--places", type=int, default=20, help="Decimal places for sigmoid and tanh units.")
@json_option
@timeout_option
def eval_command(
    net: xn.Network,
    at: Coordinates | None,
    trace: bool,
    table: Any,
    level: Fraction | None,
    truth_table: bool,
    values: Coordinates | None,
    places: int,
    timeout: float | None,
) -> ExitStatus | None:
    """Evaluate a network at a point, or check it on a table.

    With --table, each wrong row is listed with its exact sums, and the exit status is 1 if there
    is one. The values of sigmoid and tanh units are enclosed in intervals that are proved.

    \b
    exactnn eval --expr="relu(x - y) + y/3" --at=1,1/2
    exactnn eval --expr="step(x + y > 2)" --table=and.csv
    """
    if (at is not None) + (table is not None) + truth_table != 1:
        raise click.UsageError("give one of --at, --table and --truth-table")
    if (trace and at is None) or (values is not None and not truth_table):
        raise click.UsageError("--trace goes with --at, and --values with --truth-table")
    if level is not None and table is None:
        raise click.UsageError("--level goes with --table")
    if table is not None:
        checked = xn.implements(net, table, level, timeout=timeout, progress=True)
        show(checked, xn.TableCheck.format)
        if checked.wrong:
            return ExitStatus.CLAIM_FALSE
        return ExitStatus.PAST_LIMIT if checked.undecided else None
    if at is None:
        rows = xn.truth_table(net, values or (0, 1), timeout=timeout, progress=True)
        show(rows, xn.Table.format)
    elif net.is_smooth:
        _show_enclosure(xn.enclose(net, at, places, timeout=timeout), trace)
    else:
        _show_outputs(net, at, trace)
    return None


def _show_enclosure(enclosure: xn.Enclosure, trace: bool) -> None:
    if wants_json():
        show_json(enclosure.to_json(units=trace))
    else:
        click.echo(f"{enclosure.trace()}\n{enclosure}" if trace else str(enclosure))


def _show_outputs(net: xn.Network, at: Coordinates, trace: bool) -> None:
    from exactnn.network.graph import output_labels

    with located("--at"):
        output = net(at)
    if wants_json():
        show_json(net.trace(at).to_json() if trace else {"output": format_numbers(output)})
    elif trace:
        click.echo(str(net.trace(at)))
    else:
        for name, value in zip(output_labels(net), output):
            click.echo(f"{format_name(name)} = {format_readable(value)}")


@topic.command(
    python="load Network.unit Network.up_to plot.network",
    guesses="print info inspect summary describe view diagram plot draw visualize",
)
@network_options
@click.option("--unit", metavar="NAME", help="Only this unit, with those that it depends on.")
@click.option("--up-to", type=int, metavar="LAYERS", help="Only the first few layers.")
@plot_option
@makes_network
def show_command(
    net: xn.Network, unit: str | None, up_to: int | None, plot: Path | None
) -> xn.Network:
    """Print or draw a network, or a part of it.

    --out saves what is shown.

    \b
    exactnn show --expr="a = relu(x + y - 1); x + y - 2*a" --out=xor.json
    """
    net = net if up_to is None else net.up_to(up_to)
    net = net if unit is None else net.unit(unit)
    save_plot(plot, "network", net)
    return net


@topic.command(python="plot.graph", guesses="plot draw visualize surface curve")
@network_options
@domain_options
@output_option
@click.option("--plot", type=PICTURE_FILE, required=True, help="A .png, .svg, .pdf or .html file.")
@title_option
@timeout_option
def graph(net: xn.Network, domain: xn.Polyhedron | None, plot: Path, **given: Any) -> None:
    """Draw the graph of an output over one input or two.

    The graph is a curve or a surface. Fix all inputs but one or two in the box.

    \b
    exactnn graph --expr="relu(x) - 2*relu(x - 1/2)" --plot=tent.png
    exactnn graph net.json --box=-1:1,-1:1,0 --plot=slice.svg
    """
    save_plot(plot, "graph", net, domain, progress=True, **given)
