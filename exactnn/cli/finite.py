"""The options that make a domain finite."""

import functools
from fractions import Fraction
from typing import Any

import click

import exactnn as xn
from exactnn.base.files import located
from exactnn.cli.options import Command
from exactnn.cli.parameters import NUMBER
from exactnn.cli.tables import points_option


def finite_options(command: Command) -> Command:
    """``--grid`` and ``--points``, which change ``domain``. They stand below ``domain_options``."""

    @click.option(
        "--grid",
        type=NUMBER,
        metavar="STEP",
        help="Only the domain's points whose coordinates are multiples of this: "
        "--box=0:1 --grid=1 is all strings of bits.",
    )
    @points_option("Only these points: a table with a column for each input.")
    @functools.wraps(command)
    def with_points(grid: Fraction | None, rows: Any, domain: Any, **given: Any) -> Any:
        if rows is not None:
            if grid is not None or domain is not None:
                raise click.UsageError("--points goes with none of --grid, --box and --where")
            domain = xn.Points(rows)
        elif grid is not None:
            if domain is None:
                raise click.UsageError("--grid needs a bounded domain: give --box or --where")
            with located("--grid"):
                domain = xn.Grid(domain, grid)
        return command(domain=domain, **given)

    return with_points
