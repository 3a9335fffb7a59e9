"""The commands about threshold units and Boolean functions."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

import exactnn as xn
from exactnn.base.budget import Budget
from exactnn.base.result import Json
from exactnn.cli.command import Commands
from exactnn.cli.networks import network_options, output_option
from exactnn.cli.options import certificate_option, json_option, plot_option, timeout_option
from exactnn.cli.parameters import SECONDS, output_file
from exactnn.cli.printing import (
    note,
    save_certificate,
    save_plot,
    show,
    show_either,
    show_json,
    wants_json,
)
from exactnn.cli.status import ExitStatus
from exactnn.cli.tables import as_rows, table_argument, table_option

topic = Commands()


@topic.command(python="threshold_function", guesses="boolean gate chow")
@table_argument
@click.option("--smallest", is_flag=True, help="The least sum of the weights' sizes.")
@certificate_option
@timeout_option
@json_option
def threshold(
    table: Any, smallest: bool, certificate: Path | None, timeout: float | None
) -> ExitStatus:
    """Find one threshold unit for a Boolean function.

    It gives integer weights, or else true and false rows with equal sums, which prove that there
    are none.

    TABLE is a file, a condition on bits, or the outputs in order with x for "don't care". The first
    input is the high bit.

    \b
    exactnn threshold 00010111 --smallest
    exactnn threshold "a and (b or not c)"
    exactnn threshold 0110 --certificate=xor.json
    """
    found = xn.threshold_function(table, smallest=smallest, timeout=timeout, progress=True)
    save_certificate(found, certificate)
    return show(found)


MAX_JSON_VARIABLES = 5


@topic.command(python="count_threshold_functions threshold_functions", guesses="count")
@click.argument("variables", type=click.IntRange(min=0))
@click.option(
    "--up-to",
    type=click.Choice(["none", "p", "np", "npn"], case_sensitive=False),
    default="none",
    help="Classes under permuting inputs (p), negating them (np), and negating the output (npn).",
)
@click.option("--list", "listed", is_flag=True, help="List them, with their smallest weights.")
@timeout_option
@json_option
def threshold_count(variables: int, up_to: Any, listed: bool, timeout: float | None) -> None:
    """Count or list the threshold functions of n variables.

    It counts the functions, or their classes, by enumeration.

    \b
    exactnn threshold-count 7
    exactnn threshold-count 3 --up-to=np --list
    """
    answer = {"variables": variables, "up_to": up_to}
    if not listed:
        count = xn.count_threshold_functions(variables, up_to=up_to, timeout=timeout, progress=True)
        show_either(answer | {"count": count}, str(count))
        return
    gates = xn.threshold_functions(variables, up_to=up_to, timeout=timeout, progress=wants_json())
    if wants_json():
        if up_to == "none" and variables > MAX_JSON_VARIABLES:
            raise xn.LimitError(
                f"as one JSON list, all functions of more than {MAX_JSON_VARIABLES} variables are "
                "past the limit: use --up-to=np, or leave out --json"
            )
        functions = [gate.to_json() for gate in gates]
        show_json(answer | {"count": len(functions), "functions": functions})
        return
    for gate in gates:
        size = "" if up_to == "none" else f"  (class of {gate.class_size})"
        click.echo(f"{gate.truth_table}  {gate}{size}")


@topic.command(python="synthesize", guesses="synthesis design")
@table_argument
@click.option("--skips", is_flag=True, help="Let the outputs read the inputs too.")
@click.option("--out", type=output_file(".json"), help="Save the network.")
@click.option(
    "--timeout", type=SECONDS, help="Give the best found after this many seconds. [default: 60]"
)
@json_option
def synthesize(
    table: Any, skips: bool, out: Path | None, timeout: float | None
) -> ExitStatus | None:
    """Find the fewest hidden threshold units for a table.

    The network has one hidden layer.

    TABLE is a file, or a truth table such as 0110. If time runs out before the count is proved
    least, the best network found is given with a lower bound, and the exit status is 3.

    \b
    exactnn synthesize 01101001 --skips --out=parity.json
    """
    if out is not None and not isinstance(table, str):
        table.require_positive()
    limit: dict[str, Any] = {} if timeout is None else {"timeout": timeout}
    found = xn.synthesize(table, skips=skips, progress=True, **limit)
    if out is not None:
        xn.save(found.network, out)
    show(found)
    return None if found.minimal else ExitStatus.PAST_LIMIT


@topic.command(python="fence", guesses="polygon")
@table_argument
@certificate_option
@plot_option
@timeout_option
@json_option
def fence(
    table: Any, certificate: Path | None, plot: Path | None, timeout: float | None
) -> ExitStatus:
    """Fence one planar group off with the fewest lines.

    The lines keep the positive rows in, and all other rows out.

    TABLE has two input columns. --positive names the group that is fenced in.

    \b
    exactnn fence sheep.csv --positive=sheep
    """
    rows = as_rows(table)
    found = xn.fence(rows, timeout=timeout, progress=True)
    save_certificate(found, certificate)
    status = show(found)
    save_plot(plot, "fence", rows, found=found)
    if not found.possible and not wants_json():
        note("to fence the other group in, name it with --positive")
    return status


@topic.command(python="weight_ranges", guesses="tolerance")
@network_options
@output_option
@table_option(required=True)
@json_option
@timeout_option
def weight_ranges(net: xn.Network, output: Any, table: Any, timeout: float | None) -> None:
    """Say how far each weight of a unit may move on a table.

    It gives the exact interval in which any one weight or threshold keeps every row right.

    It is given for each output unit, or for the one that --output names.

    \b
    exactnn weight-ranges --expr="step(x + y > 3/2)" --table=0001
    """
    if isinstance(output, tuple):
        raise click.UsageError("--output takes one output here, by its number or its name")
    outputs = range(net.output_count) if output is None else [output]
    budget = Budget(timeout)
    units = [
        xn.weight_ranges(net, table, output=index, timeout=budget.remaining, progress=True)
        for index in outputs
    ]
    show_either({"units": [unit.to_json() for unit in units]}, "\n\n".join(map(str, units)))


_MOST_SIMPLIFIED = 32
"""Dropping the inequalities that follow from others takes an LP for each."""


@topic.command(python="weight_space", guesses="version-space")
@table_argument
@click.option(
    "--fires", type=click.Choice([">", ">="]), default=">", help="When the unit fires. [default: >]"
)
@json_option
@timeout_option
def weight_space(table: Any, fires: Any, timeout: float | None) -> None:
    """Give all weights with which one unit fits a table.

    They are the polyhedron of all weights w and thresholds t for which "w.x > t" fits the table.

    \b
    exactnn weight-space 0001 --fires=">="
    """
    from exactnn.tables.labels import label_text

    rows = as_rows(table)
    with Budget(timeout).enforced():
        space = xn.weight_space(rows, fires=fires, timeout=timeout, progress=True)
        shown = space if len(space.rows) > _MOST_SIMPLIFIED else space.simplified
        needed = () if space.is_empty else shown.inequalities
    positive = None if rows.positive is None else label_text(rows.positive)
    if wants_json():
        answer: Json = dict.fromkeys(["empty", "is_empty"], space.is_empty)
        answer |= {"names": space.names, "fires": fires, "positive": positive}
        show_json(answer | {"inequalities": [one.to_json() for one in needed]})
    elif space.is_empty:
        click.echo("No weights fit this table.")
        note("`exactnn separate` gives the proof")
    else:
        click.echo(f"w.x {fires} t holds just on the rows labelled {positive} where:")
        click.echo("\n".join(f"  {one}" for one in needed) or "  always")
