"""The commands about activation regions and linear regions."""

from __future__ import annotations

import json
import sys
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

import exactnn as xn
from exactnn.base.budget import Budget
from exactnn.base.errors import OutOfTime
from exactnn.base.numerals import counted, format_name
from exactnn.base.result import Json
from exactnn.cli.command import Commands
from exactnn.cli.networks import (
    domain_options,
    load_networks,
    load_options,
    network_options,
    output_option,
)
from exactnn.cli.options import (
    checkpoint_option,
    json_option,
    plot_option,
    search_options,
    timeout_option,
)
from exactnn.cli.parameters import NAMES, POINT, WIDTHS, output_file
from exactnn.cli.printing import save_plot, show, show_either, show_json, wants_json, with_notes
from exactnn.cli.status import ExitStatus

topic = Commands()


@topic.command(
    python="regions count_regions iter_regions save_regions plot.regions",
    guesses="activation-regions cells patterns enumerate count plot",
)
@network_options
@domain_options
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
@plot_option
@click.option(
    "--color",
    type=click.Choice(["value", "layer"]),
    default="value",
    help="Colour the picture by an output's value, or by the layer that made each cut.",
)
@output_option
@search_options
@checkpoint_option
def regions(
    net: xn.Network,
    domain: xn.Polyhedron | None,
    count: bool,
    in_full: bool,
    out: Path | None,
    fields: list[str] | None,
    plot: Path | None,
    color: str,
    output: Any,
    timeout: float | None,
    checkpoint: Path | None,
    **where: Any,
) -> None:
    """Find or count the activation regions.

    They are the pieces of the domain on which no unit changes state.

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
    if fields and not (out or (wants_json() and not count)):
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
            _show_count(xn.save_regions(xn.iter_regions(net, domain, **limits), out, keys))
    elif count:
        _show_count(xn.count_regions(net, domain, checkpoint=checkpoint, **limits, **where))
    else:
        found = found or xn.regions(net, domain, **limits, **where)
        if wants_json():
            with budget.enforced(), suppress(OutOfTime):
                if found:  # An unknown key is refused before anything is printed.
                    found[0].to_json(keys)
            _list_as_json({"count": len(found)}, found, budget, keys)
        elif in_full:
            _show_count(len(found))
            _list_as_text(found, budget)
        else:
            click.echo(str(found))


def _show_count(count: int) -> None:
    show_either({"count": count}, counted(count, "activation region"))


def _list_as_text(found: Sequence[Any], budget: Budget) -> None:
    with budget.enforced():
        for region in _in_time(found, budget):
            click.echo(f"\n{region}")


def _list_as_json(counts: Json, found: Sequence[Any], budget: Budget, *options: Any) -> None:
    """Print one region at a time, so that the exact numbers of all are never held at once.

    The options are those of a region's ``to_json``. At the timeout the list ends early.
    """
    click.echo(json.dumps(with_notes(counts) | {"regions": []}).removesuffix("]}"), nl=False)
    try:
        with budget.enforced():
            for index, region in enumerate(_in_time(found, budget)):
                click.echo(", " * (index > 0) + json.dumps(region.to_json(*options)), nl=False)
    except OutOfTime:
        click.echo('], "status": "timeout"}')
        raise
    click.echo('], "status": "finished"}')


def _in_time(found: Sequence[Any], budget: Budget) -> Iterator[Any]:
    from exactnn.runtime.progress import watch

    # On a terminal the regions themselves show the progress, and a bar would garble them.
    with watch("printing", progress=not sys.stdout.isatty()) as bar:
        for index, region in enumerate(found):
            budget.check(f"{index:,} of {len(found):,} regions were printed")
            bar.report(index / len(found))
            yield region


@topic.command(python="linear_regions", guesses="pieces affine")
@network_options
@domain_options
@click.option("--count", is_flag=True, help="Only count regions and maps.")
@click.option("--list", "in_full", is_flag=True, help="Print every region in full.")
@search_options
def linear_regions(net: xn.Network, count: bool, in_full: bool, **given: Any) -> None:
    """Find or count the linear regions and affine maps.

    A linear region joins the activation regions that have one affine map and share a facet.

    \b
    exactnn linear-regions --expr="relu(min(x, y)) + relu(min(-x, -y))" --list
    """
    if count and in_full:
        raise click.UsageError("--list does not go with --count")
    budget, found = Budget(given["timeout"]), xn.linear_regions(net, progress=True, **given)
    if count:
        show_either(found.counts(), found.summary())
    elif wants_json():
        _list_as_json(found.counts(), found, budget)
    elif in_full:
        click.echo(found.summary())
        _list_as_text(found, budget)
    else:
        click.echo(str(found))


@topic.command(python="region_at", guesses="locate pattern")
@network_options
@domain_options
@click.option("--at", "point", type=POINT, required=True, help="The point: 1,1/2.")
@json_option
@timeout_option
def region_at(net: xn.Network, **given: Any) -> ExitStatus:
    """Find the activation region that holds a point.

    The other regions are not computed.

    \b
    exactnn region-at --expr="relu(x) - relu(x - y)" --at=1,2
    """
    return show(xn.region_at(net, **given))


@topic.command(python="adjacency", guesses="neighbours neighbors")
@network_options
@domain_options
@click.option("--linear", is_flag=True, help="Of the linear regions, not the activation regions.")
@search_options
def adjacency(net: xn.Network, linear: bool, **given: Any) -> None:
    """List the regions that share a facet.

    Regions count from 0, in the order in which they are listed.

    \b
    exactnn adjacency --expr="relu(x) + relu(y)"
    """
    graph = xn.adjacency(net, linear=linear, progress=True, **given)
    lists = graph.tolil().rows.tolist()
    if wants_json():
        pairs = [[one, other] for one, found in enumerate(lists) for other in found if one < other]
        show_json({"count": len(lists), "pairs": pairs})
        return
    click.echo(f"regions: {len(lists):,}; pairs that share a facet: {graph.nnz // 2:,}")
    for index, found in enumerate(lists):
        click.echo(f"{index}: {' '.join(map(str, found))}".rstrip())


@topic.command(python="count_faces", guesses="f-vector vertices edges")
@network_options
@domain_options
@search_options
def faces(net: xn.Network, **given: Any) -> None:
    """Count the vertices, edges and higher faces of the regions.

    \b
    exactnn faces --expr="abs(x) + abs(y)" --box=-1:1
    """
    counts = xn.count_faces(net, progress=True, **given)
    lines = [f"dimension {dimension}: {count:,}" for dimension, count in enumerate(counts)]
    show_either({"faces": list(counts)}, "\n".join(lines) or "no faces: the domain is empty")


@topic.command(python="to_pieces to_piecewise", guesses="formula sympy symbolic cases")
@network_options
@domain_options
@json_option
@timeout_option
def piecewise(net: xn.Network, domain: xn.Polyhedron | None, timeout: float | None) -> None:
    """Write a network as cases of affine formulas.

    There is one case for each affine map. --json also has them as a sympy Piecewise.

    \b
    exactnn piecewise --expr="relu(x + y) - 2*relu(x + y - 1)"
    """
    if wants_json():
        net = net.with_input_names([str(format_name(name)) for name in net.input_names])
    budget = Budget(timeout)
    found = [
        xn.to_pieces(net, domain, output=output, timeout=budget.remaining, progress=True)
        for output in range(net.output_count)
    ]
    with budget.enforced():
        if wants_json():
            show_json({"formula": _for_sympy(found), "outputs": [each.to_json() for each in found]})
        elif len(found) == 1:
            click.echo(str(found[0]))
        else:
            for name, each in zip(net.output_names, found):
                click.echo(f"{format_name(name)} =\n{textwrap.indent(str(each), '  ')}")


def _for_sympy(outputs: Sequence[xn.Pieces]) -> str:
    formulas, longest = [each.to_sympy() for each in outputs], sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(0)  # sympy prints its numbers with str().
    try:
        return str(tuple(formulas) if formulas[1:] else formulas[0])
    finally:
        sys.set_int_max_str_digits(longest)


@topic.command(python="region_bounds", guesses="zaslavsky montufar")
@click.argument("file", required=False, metavar="[NET]")
@click.option("--expr", metavar="TEXT", help="A network as an expression, in place of a file.")
@click.option("--inputs", type=int, help="The number of inputs, in place of a network.")
@click.option("--widths", type=WIDTHS, help="With --inputs, the hidden layers' widths: 8,8.")
@load_options
@json_option
def region_bounds(
    file: str | None,
    expr: str | None,
    inputs: int | None,
    widths: tuple[int, ...] | None,
    **loading: Any,
) -> ExitStatus:
    """Bound the number of regions of an architecture.

    Give a network, or --inputs with --widths.

    \b
    exactnn region-bounds --inputs=784 --widths=2,20,10
    """
    if [file, expr, widths].count(None) != 2 or (inputs is None) != (widths is None):
        raise click.UsageError("give one of a file, --expr=TEXT, or --inputs with --widths")
    nets = load_networks([] if file is None else [file], loading)
    if expr is not None:
        nets = [xn.Network.from_expression(expr)]
    return show(xn.region_bounds(nets[0] if inputs is None else inputs, widths))
