"""Solve for one weight, or give the output in terms of it."""

import textwrap
from fractions import Fraction
from typing import Any

import click

import exactnn as xn
from exactnn.base.files import located
from exactnn.cli.options import json_option, network_options, timeout_option
from exactnn.cli.parameters import NUMBER, POINT
from exactnn.cli.printing import show, show_json
from exactnn.cli.tables import table_option
from exactnn.cli.training import weight_option
from exactnn.network.outputs import output_labels


@click.command()
@network_options
@weight_option
@table_option(required=False)
@click.option("--level", type=NUMBER, help="With --table: an output above this is positive.")
@click.option(
    "--at", type=POINT, help="Give the output at these inputs as a function of the weight."
)
@timeout_option
@json_option
def command(
    net: xn.Network,
    weight: str,
    table: Any,
    level: Fraction | None,
    at: tuple[Fraction, ...] | None,
    timeout: float | None,
    as_json: bool,
) -> None:
    """Leave one weight unknown: find all its values that meet a table, or the output at a point.

    \b
    exactnn unknown-weight --expr="h = relu(x + y - 1); x + y - 2*h" --weight=x:h --table=0110
    exactnn unknown-weight --expr="h = relu(x + y - 1); x + y - 2*h" --weight=x:h --at=1,1
    """
    if (at is None) == (table is None) or (level is not None and table is None):
        raise click.UsageError("give either --at, or --table with or without --level")
    with located("--weight"):
        unknown = xn.unknown_weight(net, weight)
    if table is not None:
        show(unknown.solve(table, level, timeout=timeout, progress=True), as_json)
        return
    functions = unknown.output(at, timeout=timeout)
    if as_json:
        show_json({"weight": unknown.weight.name, "output": [one.to_json() for one in functions]})
        return
    for name, function in zip(output_labels(net), functions):
        click.echo(f"{name}, where {unknown.symbol} is {unknown.weight}{unknown.remark}:")
        click.echo(textwrap.indent(str(function), "  "))
