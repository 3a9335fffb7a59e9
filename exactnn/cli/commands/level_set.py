"""Measure the set where an output passes a level."""

from fractions import Fraction
from pathlib import Path
from typing import Any

import click

import exactnn as xn
from exactnn.base.budget import Budget
from exactnn.cli.measures import Measures, measure_options
from exactnn.cli.options import (
    domain_options,
    network_options,
    output_option,
    plot_option,
)
from exactnn.cli.parameters import NUMBER
from exactnn.cli.printing import save_plot, show_json
from exactnn.cli.resources import walk_options

_RELATIONS = {"above": ">", "at_least": ">=", "below": "<", "at_most": "<=", "equal": "=="}


@click.command()
@network_options
@click.option("--above", type=NUMBER, help="The set where the output is > this. The default is 0.")
@click.option("--at-least", type=NUMBER, help="The set where it is >= this.")
@click.option("--below", type=NUMBER, help="The set where it is < this.")
@click.option("--at-most", type=NUMBER, help="The set where it is <= this.")
@click.option("--equal", type=NUMBER, help="The set where it is exactly this.")
@domain_options
@output_option
@measure_options
@plot_option
@walk_options
def command(
    net: xn.Network, measures: Measures, plot: Path | None, as_json: bool, **options: Any
) -> None:
    """Find the exact volume, components and Betti numbers of a level set.

    \b
    exactnn level-set --expr="abs(abs(x) + abs(y) - 2)" --below=1 --outline
    """
    levels = {relation: options.pop(name) for name, relation in _RELATIONS.items()}
    given = [(relation, level) for relation, level in levels.items() if level is not None]
    if len(given) > 1:
        raise click.UsageError("give one of --above, --at-least, --below, --at-most and --equal")
    relation, level = given[0] if given else (">", Fraction(0))
    options["timeout"] = Budget(options["timeout"]).remaining  # One deadline for all measures.
    area = xn.level_set(net, relation, level, progress=True, **options)
    if as_json:
        show_json(measures.json(area))
    else:
        click.echo(measures.text(area))
    save_plot(plot, "level_set", area)
