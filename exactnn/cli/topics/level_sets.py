"""The commands that measure level sets and decision regions."""

from __future__ import annotations

import functools
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import click

import exactnn as xn
from exactnn.base.budget import Budget
from exactnn.base.result import Json, plain
from exactnn.cli.command import Commands
from exactnn.cli.networks import domain_options, network_options, output_option
from exactnn.cli.options import Callback, plot_option, search_options
from exactnn.cli.parameters import NUMBER
from exactnn.cli.printing import save_plot, show_json, wants_json

topic = Commands()


class _Measures(NamedTuple):
    """Which measures of a set to work out and print."""

    volume: bool
    betti: bool
    outline: bool
    pieces: bool

    def text(self, area: xn.LevelSet) -> str:
        lines = str(_outline(area)).splitlines() if self.outline and not area.is_empty else []
        return "\n  ".join([area.describe(self.volume, self.betti, self.pieces or None), *lines])

    def json(self, area: xn.LevelSet) -> Json:
        drawn = {"outline": _outline(area).to_json()} if self.outline else {}
        if self.pieces:
            drawn["pieces"] = plain([piece.inequalities for piece in area.simplified.pieces])
        return area.to_json(self.volume, self.betti) | drawn


def _outline(area: xn.LevelSet) -> xn.Outline:
    if area.ambient_dimension == 2 and not area.is_bounded:
        raise xn.Unsupported("the set is unbounded, so --outline needs a bounded --box")
    return area.outline()


def _measure_options(command: Callback) -> Callback:
    """``--no-volume``, ``--no-betti``, ``--outline`` and ``--pieces``, passed as ``measures``."""

    @click.option("--no-volume", is_flag=True, help="Skip the exact volume, which can be long.")
    @click.option("--no-betti", is_flag=True, help="Skip the components and the Betti numbers.")
    @click.option("--outline", is_flag=True, help="With two inputs, give the exact outline.")
    @click.option("--pieces", is_flag=True, help="Give the inequalities, even if they are many.")
    @functools.wraps(command)
    def with_measures(
        no_volume: bool, no_betti: bool, outline: bool, pieces: bool, **given: Any
    ) -> Any:
        return command(measures=_Measures(not no_volume, not no_betti, outline, pieces), **given)

    return with_measures


_RELATIONS = {"above": ">", "at_least": ">=", "below": "<", "at_most": "<=", "equal": "=="}


@topic.command(python="level_set", guesses="betti homology topology volume area contour preimage")
@network_options
@click.option("--above", type=NUMBER, help="The set where the output is > this. The default is 0.")
@click.option("--at-least", type=NUMBER, help="The set where it is >= this.")
@click.option("--below", type=NUMBER, help="The set where it is < this.")
@click.option("--at-most", type=NUMBER, help="The set where it is <= this.")
@click.option("--equal", type=NUMBER, help="The set where it is exactly this.")
@domain_options
@output_option
@_measure_options
@plot_option
@search_options
def level_set(net: xn.Network, measures: _Measures, plot: Path | None, **given: Any) -> None:
    """Measure the set where an output passes a level.

    It gives the exact volume, the components and the Betti numbers, and the inequalities if few.

    \b
    exactnn level-set --expr="abs(abs(x) + abs(y) - 2)" --below=1 --outline
    """
    levels = {relation: given.pop(name) for name, relation in _RELATIONS.items()}
    chosen = [(relation, level) for relation, level in levels.items() if level is not None]
    if len(chosen) > 1:
        raise click.UsageError("give one of --above, --at-least, --below, --at-most and --equal")
    relation, level = chosen[0] if chosen else (">", Fraction(0))
    given["timeout"] = Budget(given["timeout"]).remaining  # One deadline for all measures.
    area = xn.level_set(net, relation, level, progress=True, **given)
    if wants_json():
        show_json(measures.json(area))
    else:
        click.echo(measures.text(area))
    save_plot(plot, "level_set", area)


@topic.command(python="decision_regions decision_region", guesses="decision-boundary boundary")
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
@_measure_options
@plot_option
@search_options
def decision_regions(
    net: xn.Network,
    label: str | None,
    domain: xn.Polyhedron | None,
    measures: _Measures,
    plot: Path | None,
    **given: Any,
) -> None:
    """Measure the set on which each class wins.

    It gives the exact volume, the components and the Betti numbers of each.

    The largest output wins. With one output, class 1 is where it is positive and 0 where negative.
    If that output is a step unit, its value is the class.

    \b
    exactnn decision-regions --expr="abs(x) + abs(y), 1" --box=-2:2
    """
    given["timeout"] = Budget(given["timeout"]).remaining  # One deadline for all measures.
    if label is None:
        areas = xn.decision_regions(net, domain, progress=True, **given).classes
    else:
        chosen = int(label) if label.strip().isdecimal() and len(label) < 99 else label.strip()
        areas = (xn.decision_region(net, chosen, domain, progress=True, **given),)
    if wants_json():
        show_json({"classes": list(map(measures.json, areas))})
    else:
        click.echo("\n".join(map(measures.text, areas)))
    save_plot(plot, "level_set", areas)
