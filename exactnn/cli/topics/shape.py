"""The commands about slopes, convexity, monotonicity, local extrema and stable units."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

import exactnn as xn
from exactnn.base.budget import Budget
from exactnn.base.numerals import format_numbers, format_point
from exactnn.cli.command import Commands
from exactnn.cli.networks import (
    domain_options,
    network_options,
    output_option,
    save_network,
    save_options,
)
from exactnn.cli.options import certificate_option, json_option, search_options, timeout_option
from exactnn.cli.parameters import NAMES, NETWORK_FILE, Coordinates
from exactnn.cli.printing import save_proof, show, show_json, show_text, show_verdict, wants_json
from exactnn.cli.status import ExitStatus

topic = Commands()


@topic.command(python="lipschitz", guesses="slope sensitivity")
@network_options
@domain_options
@output_option
@click.option(
    "--norm",
    type=click.Choice(["1", "2", "inf"]),
    default="inf",
    show_default=True,
    help="The norm on the inputs. For 2 the constant's square is given.",
)
@search_options
def lipschitz(net: xn.Network, **given: Any) -> ExitStatus:
    """Find the exact Lipschitz constant.

    It is that of one output, and comes with two points between which it is reached.

    \b
    exactnn lipschitz --expr="abs(3*x - 4*y)" --norm=2
    """
    return show(xn.lipschitz(net, progress=True, **given))


@topic.command(python="is_convex is_concave", guesses="convexity")
@network_options
@domain_options
@output_option
@click.option("--concave", is_flag=True, help="Ask whether it is concave.")
@search_options
def convex(net: xn.Network, concave: bool, **given: Any) -> ExitStatus:
    """Prove a network convex or concave, or refute it.

    It asks about one output, or by default each. A chord refutes it, with exit status 1.

    \b
    exactnn convex --expr="relu(abs(x) - 1)"
    """
    decide = xn.is_concave if concave else xn.is_convex
    return show_verdict(decide(net, progress=True, **given))


@topic.command(python="convex_parts", guesses="newton-polytope polytope tropical decompose")
@network_options
@output_option
@click.option("--newton", is_flag=True, help="Also give the vertices of both Newton polytopes.")
@click.option("--lifted", is_flag=True, help="As --newton, with the bias as a last coordinate.")
@click.option("--plus", type=NETWORK_FILE, help="Save the first part.")
@click.option("--minus", type=NETWORK_FILE, help="Save the part that is subtracted.")
@save_options
@timeout_option
@json_option
def convex_parts(
    net: xn.Network,
    output: int | Coordinates | None,
    newton: bool,
    lifted: bool,
    plus: Path | None,
    minus: Path | None,
    timeout: float | None,
) -> None:
    """Write a network as a difference of convex functions.

    \b
    exactnn convex-parts --expr="relu(1 - abs(x) - abs(y))" --newton
    """
    budget = Budget(timeout)
    parts = xn.convex_parts(net, output, timeout=timeout, progress=True)
    for part, path in ((parts.plus, plus), (parts.minus, minus)):
        save_network(part, path)
    vertices = {}
    if newton or lifted:
        both = parts.newton_polytopes(lifted=lifted, timeout=budget.remaining, progress=True)
        vertices = {name: polytope.vertices for name, polytope in zip(("plus", "minus"), both)}
    if wants_json():
        listed = {f"{name}_vertices": [*map(format_numbers, v)] for name, v in vertices.items()}
        show_json(parts.to_json() | listed)
    else:
        show_text(str(parts))
        for name, points in vertices.items():
            click.echo(f"Newton polytope of {name}: {', '.join(map(format_point, points))}")


@topic.command(python="is_monotone", guesses="monotonic monotonicity increasing decreasing")
@network_options
@domain_options
@output_option
@click.option("--increasing", type=NAMES, help="Inputs that never lower it, as x,y. [default: all]")
@click.option("--decreasing", type=NAMES, help="Inputs that never raise it.")
@search_options
def monotone(net: xn.Network, **given: Any) -> ExitStatus:
    """Prove a network monotone, or refute it.

    It asks about one output, or by default each. Two points refute it, with exit status 1.

    \b
    exactnn monotone --expr="relu(x - y)" --increasing=x --decreasing=y
    """
    return show_verdict(xn.is_monotone(net, progress=True, **given))


@topic.command(python="local_extrema", guesses="local-minima local-maxima peaks")
@network_options
@domain_options
@output_option
@click.option("--list", "in_full", is_flag=True, help="Print every one, and each plateau in full.")
@search_options
def extrema(net: xn.Network, in_full: bool, **given: Any) -> ExitStatus:
    """Find all local maxima and minima.

    They are those of one output. A plateau counts as one.

    \b
    exactnn extrema --expr="relu(1 - abs(x) - abs(y))" --list
    """
    found = xn.local_extrema(net, progress=True, **given)
    return show(found, xn.LocalExtrema.describe if in_full else str)


@topic.command(python="stable_units", guesses="dead")
@network_options
@domain_options
@click.option("--out", type=NETWORK_FILE, help="Save an equal network without them.")
@save_options
@certificate_option
@search_options
def stable_units(net: xn.Network, out: Path | None, certificate: Path | None, **given: Any) -> None:
    """Find the units that are always on or always off.

    These are exactly the units that keep one state all over the domain.

    \b
    exactnn stable-units net.json --box=0:1 --out=smaller.json
    """
    budget = Budget(given["timeout"])
    found = xn.stable_units(net, progress=True, **given)
    if out is not None:
        save_network(found.smaller, out)
    show(found)
    save_proof(found, certificate, budget)


@topic.command(python="simplify", guesses="prune compress")
@network_options
@domain_options
@click.option("--skips", is_flag=True, help="Let a plain network get skip connections.")
@click.option("--out", type=NETWORK_FILE, help="Save the network; the extension says how.")
@save_options
@search_options
def simplify(net: xn.Network, out: Path | None, **given: Any) -> None:
    """Remove dead, repeated and always-on units.

    The result is equal all over the domain. A plain network stays plain.

    \b
    exactnn simplify net.json --box=0:1 --out=smaller.json
    """
    smaller = xn.simplify(net, progress=True, **given)
    save_network(smaller, out)
    show(smaller)
