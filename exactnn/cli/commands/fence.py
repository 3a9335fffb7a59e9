"""Fence one planar group off with the fewest lines."""

from pathlib import Path
from typing import Any

import click

import exactnn as xn
from exactnn.cli.options import certificate_option, json_option, plot_option, timeout_option
from exactnn.cli.printing import note, save_certificate, save_plot, show
from exactnn.cli.tables import table_argument


@click.command()
@table_argument
@certificate_option
@plot_option
@timeout_option
@json_option
def command(
    table: Any,
    certificate: Path | None,
    plot: Path | None,
    timeout: float | None,
    as_json: bool,
) -> None:
    """Find the fewest lines that keep the positive rows in and all other rows out.

    TABLE has two input columns. --positive names the group that is fenced in.

    \b
    exactnn fence sheep.csv --positive=sheep
    """
    from exactnn.tables.truth_tables import as_table

    rows = as_table(table)
    found = xn.fence(rows, timeout=timeout, progress=True)
    save_certificate(found, certificate)
    show(found, as_json)
    save_plot(plot, "fence", rows, found=found)
    if not found.possible and not as_json:
        note("to fence the other group in, name it with --positive")
