"""Evaluate a network at a point, or check it on a table."""

from fractions import Fraction
from typing import Any

import click

import exactnn as xn
from exactnn.base.files import located
from exactnn.base.numerals import format_name, format_numbers, format_readable
from exactnn.cli.options import json_option, network_options, timeout_option
from exactnn.cli.parameters import NUMBER, POINT
from exactnn.cli.printing import show_json
from exactnn.cli.status import Status
from exactnn.cli.tables import table_option
from exactnn.network.outputs import output_labels

Point = tuple[Fraction, ...]


@click.command()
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
def command(
    net: xn.Network,
    at: Point | None,
    trace: bool,
    table: Any,
    level: Fraction | None,
    truth_table: bool,
    values: Point | None,
    places: int,
    as_json: bool,
    timeout: float | None,
) -> Status | None:
    """Evaluate a network exactly at a point, check it on a table, or print its truth table.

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
        if as_json:
            show_json(checked.to_json())
        else:
            click.echo(checked.format())
        if checked.wrong:
            return Status.CLAIM_FALSE
        return Status.PAST_LIMIT if checked.undecided else None
    if at is not None and net.is_smooth:
        _show_enclosure(xn.enclose(net, at, places, timeout=timeout), trace, as_json)
    elif at is not None:
        _at_point(net, at, trace, as_json)
    else:
        rows = xn.truth_table(net, values or (0, 1), timeout=timeout, progress=True)
        if as_json:
            show_json(rows.to_json())
        else:
            click.echo(rows.format())
    return None


def _show_enclosure(enclosure: "xn.Enclosure", trace: bool, as_json: bool) -> None:
    if as_json:
        show_json(enclosure.to_json(units=trace))
    else:
        click.echo(f"{enclosure.trace()}\n{enclosure}" if trace else str(enclosure))


def _at_point(net: xn.Network, at: Point, trace: bool, as_json: bool) -> None:
    with located("--at"):
        output = net(at)
    if as_json:
        show_json({**(net.trace(at).to_json() if trace else {}), "output": format_numbers(output)})
    elif trace:
        click.echo(str(net.trace(at)))
    else:
        for name, value in zip(output_labels(net), output):
            click.echo(f"{format_name(name)} = {format_readable(value)}")
