"""Find or count the activation regions."""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

import exactnn as xn
from exactnn.base.budget import Budget
from exactnn.base.errors import OutOfTime
from exactnn.base.wording import counted
from exactnn.cli import notes, options
from exactnn.cli.parameters import NAMES, output_file
from exactnn.cli.printing import save_plot, show_json
from exactnn.cli.resources import checkpoint_option, walk_options
from exactnn.runtime.progress import watch


@click.command()
@options.network_options
@options.domain_options
@click.option("--count", is_flag=True, help="Only count, which keeps no region.")
@click.option("--list", "in_full", is_flag=True, help="Print every region in full.")
@click.option(
    "--out",
    type=output_file(".jsonl", ".geojson"),
    help="Stream the regions to a .jsonl or .geojson file.",
)
@click.option(
    "--fields",
    type=NAMES,
    help="Give only these keys of each region in --json or --out, as pattern,vertices.",
)
@options.plot_option
@click.option(
    "--color",
    type=click.Choice(["value", "layer"]),
    default="value",
    help="Colour the picture by an output's value, or by the layer that made each cut.",
)
@options.output_option
@walk_options
@checkpoint_option
def command(
    net: xn.Network,
    domain: xn.Polyhedron | None,
    count: bool,
    in_full: bool,
    out: Path | None,
    fields: list[str] | None,
    plot: Path | None,
    color: str,
    output: Any,
    as_json: bool,
    timeout: float | None,
    checkpoint: Path | None,
    **where: Any,
) -> None:
    """Cut a domain into the pieces on which no unit changes state.

    \b
    exactnn regions --expr="relu(x + y) - 2*relu(x + y - 1)" --list
    exactnn regions net.json --box=-4:4 --plot=regions.png
    """
    if in_full and (count or out):
        raise click.UsageError("--list goes with neither --count nor --out")
    if checkpoint and (out or plot or not count):
        raise click.UsageError("--checkpoint goes with --count alone")
    if out and where["executor"]:
        raise click.UsageError("--out streams on this machine, so it takes no --scheduler")
    if fields and not (out or (as_json and not count)):
        raise click.UsageError("--fields goes with --out, or with --json and no --count")
    keys = fields or []
    budget = Budget(timeout)
    limits: dict[str, Any] = {"timeout": timeout, "progress": True}
    # A picture comes first, since it may refuse the domain. In the plane its regions serve twice.
    found = xn.regions(net, domain, **limits, **where) if plot and net.input_count == 2 else None
    drawn = [net, domain] if found is None else [found]
    save_plot(plot, "regions", *drawn, color=color, output=output, **limits)
    limits["timeout"] = budget.remaining if plot else timeout
    if out:
        with budget.enforced():
            _show_count(xn.save_regions(xn.iter_regions(net, domain, **limits), out, keys), as_json)
    elif count:
        _show_count(
            xn.count_regions(net, domain, checkpoint=checkpoint, **limits, **where), as_json
        )
    else:
        found = found or xn.regions(net, domain, **limits, **where)
        if as_json:
            with budget.enforced():
                _show_records(found, keys, budget)
        elif in_full:
            _show_count(len(found), as_json)
            with budget.enforced():
                for region in _in_time(found, budget):
                    click.echo(f"\n{region}")
        else:
            click.echo(str(found))


def _show_count(count: int, as_json: bool) -> None:
    if as_json:
        show_json({"count": count})
    else:
        click.echo(counted(count, "activation region"))


def _show_records(found: Sequence[Any], keys: list[str], budget: Budget) -> None:
    """Print one region at a time, so that the exact numbers of all are never held at once."""
    with suppress(OutOfTime):  # An unknown key is refused before anything is printed.
        if found:
            found[0].to_json(keys)
    opening = json.dumps(notes.added_to({"count": len(found)}) | {"regions": []})
    click.echo(opening.removesuffix("]}"), nl=False)
    try:
        for index, region in enumerate(_in_time(found, budget)):
            click.echo(", " * (index > 0) + json.dumps(region.to_json(keys)), nl=False)
    except OutOfTime:
        click.echo('], "status": "timeout"}')
        raise
    click.echo("]}")


def _in_time(found: Sequence[Any], budget: Budget) -> Iterator[Any]:
    # On a terminal the regions themselves show the progress, and a bar would garble them.
    with watch("printing", progress=not sys.stdout.isatty()) as bar:
        for index, region in enumerate(found):
            budget.check(f"{index:,} of {len(found):,} regions were printed")
            bar.report(index / len(found))
            yield region
