"""Find or count the linear regions and affine maps."""

from typing import Any

import click

import exactnn as xn
from exactnn.base.budget import Budget
from exactnn.cli import options
from exactnn.cli.printing import show_json
from exactnn.cli.resources import walk_options


@click.command()
@options.network_options
@options.domain_options
@click.option("--count", is_flag=True, help="Only count regions and maps.")
@click.option("--list", "in_full", is_flag=True, help="Print every region in full.")
@walk_options
def command(net: xn.Network, count: bool, in_full: bool, as_json: bool, **given: Any) -> None:
    """Join the activation regions that have one affine map and share a facet.

    \b
    exactnn linear-regions --expr="relu(min(x, y)) + relu(min(-x, -y))" --list
    """
    if count and in_full:
        raise click.UsageError("--list does not go with --count")
    budget, found = Budget(given["timeout"]), xn.linear_regions(net, progress=True, **given)
    if not as_json:
        click.echo(found.summary() if count or in_full else str(found))
    described = []
    for index, region in enumerate(found if in_full or (as_json and not count) else ()):
        budget.check(f"{index:,} of {len(found):,} regions were described")
        with budget.enforced():
            if as_json:
                described.append(region.to_json())
            else:
                click.echo(f"\n{region}")
    if as_json:
        show_json(found.counts() | ({} if count else {"regions": described}))
