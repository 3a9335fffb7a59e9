"""The commands that train a network, or study its error and its weights."""

from __future__ import annotations

import functools
import os
import re
import textwrap
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any

import click

import exactnn as xn
from exactnn.base.budget import GRACE, Budget
from exactnn.base.files import located
from exactnn.cli.command import Commands
from exactnn.cli.networks import (
    load_without_options,
    network_options,
    output_option,
    save_network,
    save_options,
)
from exactnn.cli.options import (
    Callback,
    certificate_option,
    json_option,
    plot_option,
    timeout_option,
)
from exactnn.cli.parameters import (
    BOUNDED_RANGE,
    NETWORK_FILE,
    NUMBER,
    POINT,
    WIDTHS,
    Coordinates,
    parse_point,
)
from exactnn.cli.printing import (
    keep_notes,
    note,
    save_certificate,
    save_plot,
    show,
    show_json,
    show_text,
    status_of,
    wants_json,
)
from exactnn.cli.status import ExitStatus
from exactnn.cli.tables import table_for, table_option, table_options, table_or_truth

topic = Commands()


_weight_option = click.option(
    "--weight",
    required=True,
    metavar="SOURCE:UNIT",
    help="The weight from SOURCE to UNIT; bias:UNIT and threshold:UNIT name those.",
)


def _training_options(command: Callback) -> Callback:
    """TABLE, ``--start`` and ``--out``, and the ``read_table`` that TABLE was read with."""

    @click.argument("table")
    @click.option(
        "--start", metavar="NET", help="A network's file to start from. learn also takes weights."
    )
    @click.option("--out", type=NETWORK_FILE, help="Save the trained network.")
    @save_options
    @table_options
    @functools.wraps(command)
    def with_start(table: str, start: str | None, **given: Any) -> Any:
        read = given["read_table"]
        if command.__name__ == "learn" and (weights := _typed_weights(start)) is not None:
            return command(table=table_or_truth(table, read), start=weights, **given)
        net = None if start is None else load_without_options(start)
        rows = table_or_truth(table, read) if net is None else table_for(net, table, read)
        return command(table=rows, start=net, **given)

    return with_start


def _typed_weights(start: str | None) -> Coordinates | None:
    if start is None or os.path.exists(start) or not re.fullmatch(r"[-+.,/\d\s()[\]eE]+", start):
        return None
    with located("--start"):
        return parse_point(start)


@topic.command(python="learn", guesses="train perceptron delta")
@_training_options
@click.option("--rule", type=click.Choice(["perceptron", "delta"]), default="perceptron")
@click.option("--rate", type=NUMBER, help="The weights' step. [default: 1/5; delta: a safe one]")
@click.option("--threshold-rate", type=NUMBER, help="The thresholds' step. [default: the rate]")
@click.option("--clip", type=BOUNDED_RANGE, help="Keep the weights in LOW:HIGH.")
@click.option("--passes", type=int, default=100, show_default=True, help="The most passes.")
@click.option("--hidden", type=int, help="The number of hidden threshold units.")
@click.option(
    "--unit", help="step>, step>=, sign>, sign>= or linear. [default: step>; delta: linear]"
)
@click.option("--weight", type=NUMBER, help="Every weight at the start. [default: 0]")
@click.option("--threshold", type=NUMBER, help="Every threshold at the start. [default: 0]")
@click.option("--no-bias", is_flag=True, help="Keep the thresholds at 0.")
@click.option("--zero-is-mistake", is_flag=True, help="Update whenever y (w.x + b) <= 0.")
@click.option("--steps", is_flag=True, help="Show every step.")
@click.option(
    "--draw",
    type=click.Choice(["errors", "updates"]),
    help="For --plot: the error after each pass, or the line after each update. [default: errors]",
)
@timeout_option
@certificate_option
@plot_option
@json_option
def learn(
    read_table: Any,
    out: Path | None,
    no_bias: bool,
    steps: bool,
    draw: str | None,
    certificate: Path | None,
    plot: Path | None,
    **given: Any,
) -> ExitStatus:
    """Learn a table by the perceptron rule or the delta rule.

    It runs in exact arithmetic, until the table is met, the weights cycle, or the passes end.

    TABLE is a file, or bits like 0110. --certificate proves that a table is not separable.

    \b
    exactnn learn 0001 --steps
    exactnn learn 0110 --hidden=5 --weight=1/2 --threshold=1 --clip=-1:1
    exactnn learn data.csv --start=1,0 --rate=1 --no-bias --zero-is-mistake
    """
    if draw is not None and plot is None:
        raise click.UsageError("--draw goes with --plot")
    budget = Budget(given["timeout"])
    run = xn.learn(bias=not no_bias, progress=True, **given)
    if wants_json():
        show_json(run.to_json(steps))
    else:
        for step in run.steps if steps else ():
            click.echo(str(step))
        show_text(str(run))
    save_network(run.network, out)
    if certificate is not None:
        run.find_obstacle(timeout=budget.remaining + GRACE)
        save_certificate(run, certificate)
    save_plot(plot, "updates" if draw == "updates" else "learning", run)
    return status_of(run)


@topic.command(python="backpropagate", guesses="train backprop sgd descent gradient-descent")
@_training_options
@click.option("--hidden", type=WIDTHS, help="The widths of the hidden layers: 4,4. [default: 4]")
@click.option("--activation", help="Of the hidden units. [default: sigmoid]")
@click.option("--output-activation", help="[default: sigmoid for classes, linear for values]")
@click.option("--rate", type=NUMBER, help="[default: 4 if all units are sigmoids, else 1/10]")
@click.option("--momentum", type=NUMBER, default="0", help="The share of the last step to repeat.")
@click.option("--passes", type=int, default=2000, show_default=True, help="The most passes.")
@click.option(
    "--until", type=NUMBER, default="0", help="Stop once the squared error is below this."
)
@click.option("--batch", type=int, help="Rows for each step, shuffled. [default: all]")
@click.option("--seed", type=int, default=0, show_default=True)
@click.option(
    "--held-out", metavar="FILE", help="Rows to measure the error on, and not to train on."
)
@click.option(
    "--round", "rounds", is_flag=True, help="Round to the smallest fractions still right."
)
@timeout_option
@plot_option
@json_option
def backpropagate(
    read_table: Callable[..., Any],
    out: Path | None,
    held_out: str | None,
    rounds: bool,
    plot: Path | None,
    **given: Any,
) -> ExitStatus:
    """Train by gradient descent, then prove the result.

    The training is in floats, and the trained network is checked exactly.

    TABLE is a file, or bits like 0110.

    \b
    exactnn backpropagate 0110 --hidden=2 --round --out=xor.json
    """
    others = None if held_out is None else read_table(held_out)
    budget = Budget(given["timeout"])
    run = xn.backpropagate(held_out=others, progress=True, **given)
    run = replace(run, timeout=Budget(budget.remaining + 2 * GRACE).remaining)  # For both checks.
    is_checked = not run.unchecked
    rounded, in_time = _rounded(run) if rounds else (None, True)
    made = run.network if rounded is None else rounded
    keep_notes(made)
    if wants_json():
        added = {} if rounded is None else dict.fromkeys(["rounded", "simplest"], rounded.to_json())
        show_json(run.to_json() | added | ({} if in_time else {"status": "timeout"}))
    else:
        show_text(str(run) if rounded is None else f"{run}\nRounded, and proved again:\n{rounded}")
    save_network(made, out)
    save_plot(plot, "learning", run)
    return status_of(run) if is_checked and in_time else ExitStatus.PAST_LIMIT


def _rounded(run: xn.Descent) -> tuple[xn.Network | None, bool]:
    """The simplest rounding that is still right, if any, and whether its search ended in time."""
    try:
        rounded = run.simplest()
    except xn.OutOfTime:
        note("out of time while rounding, so the weights stay as they are")
        return None, False
    if rounded is None:
        note(
            "no rounding to small fractions is right on every row, so the weights stay as they are"
        )
    return rounded, True


@topic.command(python="gradient", guesses="derivative")
@network_options
@table_option(required=False)
@click.option("--at", type=POINT, help="In place of --table: differentiate an output here.")
@output_option
@click.option("--places", type=int, default=20, show_default=True, help="For smooth units.")
@timeout_option
@json_option
def gradient(net: xn.Network, table: Any, **given: Any) -> ExitStatus:
    """Give the exact gradient of the error, or of an output.

    With --table, the derivatives of the squared error by every weight and bias. With --at, those
    of an output, by the inputs too.

    They are exact numbers, or with sigmoid and tanh units, rigorous enclosures.

    \b
    exactnn gradient --expr="h = relu(2*x + y - 1/2); 3*h - x" --table=0110
    exactnn gradient --expr="h = sigmoid(2*x + y); 3*h - x" --at=1,-2
    """
    at, output = given["at"], given["output"]
    if (table is None) == (at is None) or (at is None and output is not None):
        raise click.UsageError("give either --table, or --at with or without --output")
    return show(xn.gradient(net, table, **given))


@topic.command(python="error_curve", guesses="loss landscape")
@network_options
@table_option(required=True)
@_weight_option
@click.option(
    "--between", type=BOUNDED_RANGE, help="LOW:HIGH. [default: all; smooth units: -10:10]"
)
@click.option("--places", type=int, default=12, show_default=True, help="For smooth units.")
@timeout_option
@plot_option
@json_option
def error_curve(net: xn.Network, table: Any, plot: Path | None, **given: Any) -> ExitStatus:
    """Give the error along one weight, and its local minima.

    The error is the squared error on a table.

    \b
    exactnn error-curve --expr="h = relu(x + y - 1); x + y - 2*h" --table=0110 --weight=bias:h
    """
    curve = xn.error_curve(net, table, progress=True, **given)
    status = show(curve)
    save_plot(plot, "error_curve", curve)
    return status


@topic.command(python="unknown_weight", guesses="solve")
@network_options
@_weight_option
@table_option(required=False)
@click.option("--level", type=NUMBER, help="With --table: an output above this is positive.")
@click.option(
    "--at", type=POINT, help="Give the output at these inputs as a function of the weight."
)
@timeout_option
@json_option
def unknown_weight(
    net: xn.Network,
    weight: str,
    table: Any,
    level: Fraction | None,
    at: Coordinates | None,
    timeout: float | None,
) -> None:
    """Solve for one weight, or give the output in terms of it.

    With --table it finds all values of the weight that meet the table. With --at it gives the
    output at that point as a function of the weight.

    \b
    exactnn unknown-weight --expr="h = relu(x + y - 1); x + y - 2*h" --weight=x:h --table=0110
    exactnn unknown-weight --expr="h = relu(x + y - 1); x + y - 2*h" --weight=x:h --at=1,1
    """
    if (at is None) == (table is None) or (level is not None and table is None):
        raise click.UsageError("give either --at, or --table with or without --level")
    with located("--weight"):
        unknown = xn.unknown_weight(net, weight)
    if table is not None:
        show(unknown.solve(table, level, timeout=timeout, progress=True))
        return
    functions = unknown.output(at or (), timeout=timeout)
    if wants_json():
        show_json({"weight": unknown.weight.name, "output": [one.to_json() for one in functions]})
        return
    from exactnn.network.graph import output_labels

    for name, function in zip(output_labels(net), functions):
        click.echo(f"{name}, where {unknown.symbol} is {unknown.weight}{unknown.remark}:")
        click.echo(textwrap.indent(str(function), "  "))


@topic.command(python="detectors", guesses="features explain")
@network_options
@table_option(required=False)
@json_option
@timeout_option
def detectors(net: xn.Network, table: Any, timeout: float | None) -> ExitStatus:
    """Say what each hidden unit detects.

    It lists the rows on which each is on: those of a table, or else all rows of bits.

    \b
    exactnn detectors --expr="a = step(x + y > 1); b = step(y > 0); a - b"
    """
    return show(xn.detectors(net, table, timeout=timeout, progress=True))
