"""Measure the set on which each class wins."""

from pathlib import Path
from typing import Any

import click

import exactnn as xn
from exactnn.base.budget import Budget
from exactnn.cli.measures import Measures, measure_options
from exactnn.cli.options import (
    domain_options,
    network_options,
    plot_option,
)
from exactnn.cli.printing import save_plot, show_json
from exactnn.cli.resources import walk_options


@click.command()
@network_options
@click.option("--label", metavar="WHICH", help="One class, by number from 0 or by name.")
@click.option(
    "--ties",
    type=click.Choice(["none", "all", "first"]),
    default="none",
    show_default=True,
    help="Which of the tied classes a tie belongs to.",
)
@domain_options
@measure_options
@plot_option
@walk_options
def command(
    net: xn.Network,
    label: str | None,
    domain: xn.Polyhedron | None,
    measures: Measures,
    plot: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Find the exact volume, components and Betti numbers of each class's decision region.

    The largest output wins. With one output, class 1 is where it is positive and 0 where negative.
    If that output is a step unit, its value is the class.

    \b
    exactnn decision-regions --expr="abs(x) + abs(y), 1" --box=-2:2
    """
    options["timeout"] = Budget(options["timeout"]).remaining  # One deadline for all measures.
    if label is None:
        areas = xn.decision_regions(net, domain, progress=True, **options).classes
    else:
        chosen = int(label) if label.strip().isdecimal() and len(label) < 99 else label.strip()
        areas = (xn.decision_region(net, chosen, domain, progress=True, **options),)
    if as_json:
        show_json({"classes": list(map(measures.json, areas))})
    else:
        click.echo("\n".join(map(measures.text, areas)))
    save_plot(plot, "level_set", areas)
