"""Separate more than two classes."""

from typing import Any

import click

import exactnn as xn
from exactnn.cli.options import timeout_option
from exactnn.cli.separating import Report, condition_options, refuse_positive, table_question

_WAYS = {"pairs": "separate_pairs", "rest": "separate_from_rest", "machine": "linear_machine"}


@click.command()
@table_question
@condition_options
@click.option(
    "--by",
    type=click.Choice(list(_WAYS)),
    default="pairs",
    show_default=True,
    help="Pair by pair, each against the rest, or by one linear machine.",
)
@timeout_option
def command(
    table: xn.Table, report: Report, conditions: dict[str, Any], by: str, timeout: float | None
) -> None:
    """Separate more than two classes.

    A linear machine gives each class a unit, and a row to the class with the largest sum.

    \b
    exactnn classes iris.csv --by=machine
    """
    refuse_positive(table)
    report(getattr(xn, _WAYS[by])(table, timeout=timeout, progress=True, **conditions))
