"""Separate two classes by a plane, or prove that none does."""

from pathlib import Path
from typing import Any

import click

import exactnn as xn
from exactnn.cli.options import plot_option, timeout_option
from exactnn.cli.printing import save_plot
from exactnn.cli.separating import Report, condition_options, table_question


@click.command()
@table_question
@condition_options
@plot_option
@timeout_option
def command(
    table: xn.Table,
    report: Report,
    conditions: dict[str, Any],
    plot: Path | None,
    timeout: float | None,
) -> None:
    """Separate two classes by a plane, or prove that none does.

    TABLE is a CSV or TSV file whose last column holds two labels, or bits like 0110.

    \b
    exactnn separate data.csv --certificate=proof.json
    exactnn separate data.csv --bounds=-1:1 --threshold=1 --fires='>='
    """
    cut = xn.separate(table, timeout=timeout, progress=True, **conditions)
    report(cut)
    save_plot(plot, "separation", table, cut=cut)
