"""Fit a linear unit to values, exactly or by least squares."""

import click

import exactnn as xn
from exactnn.cli.options import timeout_option
from exactnn.cli.separating import Report, refuse_positive, table_question


@click.command()
@table_question
@click.option("--no-bias", is_flag=True, help="Fit w.x alone.")
@timeout_option
def command(table: xn.Table, report: Report, no_bias: bool, timeout: float | None) -> None:
    """Fit a linear unit to values, exactly or by least squares.

    If no unit gives the values of the label column, a few rows show why.

    \b
    exactnn fit tetris.csv --no-bias --proof
    """
    refuse_positive(table)
    report(xn.linear_fit(table, bias=not no_bias, timeout=timeout, progress=True))
