"""Give all weights with which one unit fits a table."""

from typing import Any

import click

import exactnn as xn
from exactnn.base.budget import Budget
from exactnn.cli.options import json_option, timeout_option
from exactnn.cli.printing import note, show_json
from exactnn.cli.tables import table_argument

_MOST_SIMPLIFIED = 32
"""Dropping the inequalities that follow from others takes an LP for each."""


@click.command()
@table_argument
@click.option(
    "--fires", type=click.Choice([">", ">="]), default=">", help="When the unit fires. [default: >]"
)
@json_option
@timeout_option
def command(table: Any, fires: Any, as_json: bool, timeout: float | None) -> None:
    """Give the polyhedron of all weights w and thresholds t for which "w.x > t" fits a table.

    \b
    exactnn weight-space 0001 --fires=">="
    """
    from exactnn.tables.labels import label_text
    from exactnn.tables.truth_tables import as_table

    rows = as_table(table)
    with Budget(timeout).enforced():
        space = xn.weight_space(rows, fires=fires, timeout=timeout, progress=True)
        shown = space if len(space.rows) > _MOST_SIMPLIFIED else space.simplified
        needed = () if space.is_empty else shown.inequalities
    positive = None if rows.positive is None else label_text(rows.positive)
    if as_json:
        answer = {
            "empty": space.is_empty,
            "names": space.names,
            "fires": fires,
            "positive": positive,
        }
        show_json(answer | {"inequalities": [one.to_json() for one in needed]})
    elif space.is_empty:
        click.echo("No weights fit this table.")
        note("`exactnn separate` gives the proof")
    else:
        click.echo(f"w.x {fires} t holds just on the rows labelled {positive} where:")
        click.echo("\n".join(f"  {one}" for one in needed) or "  always")
