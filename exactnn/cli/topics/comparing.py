"""The commands that compare a network with others, or with a quadratic."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

import exactnn as xn
from exactnn.base.budget import Budget
from exactnn.base.files import located
from exactnn.cli.command import Commands
from exactnn.cli.networks import (
    domain_options,
    finite_options,
    network_options,
    output_option,
    two_networks_options,
)
from exactnn.cli.options import (
    Callback,
    certificate_option,
    json_option,
    search_options,
    timeout_option,
)
from exactnn.cli.parameters import POINT
from exactnn.cli.printing import save_proof, show, show_and_prove, show_verdict
from exactnn.cli.status import ExitStatus

topic = Commands()


def _compare(
    decide: Callback, net: xn.Network, other: xn.Network, certificate: Path | None, **given: Any
) -> ExitStatus:
    budget = Budget(given["timeout"])
    verdict = decide(net, other, progress=True, **given)
    status = show_verdict(verdict)
    save_proof(verdict, certificate, budget)
    return status


@topic.command(python="equivalent", guesses="equal same compare diff equivalence")
@two_networks_options
@domain_options
@finite_options
@certificate_option
@search_options
def equivalent(**given: Any) -> ExitStatus:
    """Prove two networks equal, or find where they differ.

    If they differ, it gives such a point, and the exit status is 1.

    \b
    exactnn equivalent --expr="max(x, y)" --expr="(x + y + abs(x - y))/2"
    exactnn equivalent net.json --expr="abs(x1 - x2)" --box=0:1 --grid=1
    """
    return _compare(xn.equivalent, **given)


@topic.command(python="dominates", guesses="less compare")
@two_networks_options
@domain_options
@finite_options
@certificate_option
@search_options
def dominates(**given: Any) -> ExitStatus:
    """Prove that one network never exceeds another.

    If the first exceeds the second, it gives such a point, and the exit status is 1.

    \b
    exactnn dominates --expr="abs(x + y)" --expr="abs(x) + abs(y)"
    exactnn dominates --expr=0 net.json --box=-1:1
    """
    return _compare(xn.dominates, **given)


@topic.command(python="largest_gap", guesses="difference diff compare")
@two_networks_options
@domain_options
@finite_options
@certificate_option
@search_options
def gap(net: xn.Network, other: xn.Network, **given: Any) -> ExitStatus:
    """Find the largest distance between two networks.

    That is the exact maximum of abs(first - second), over the domain and over all outputs.

    \b
    exactnn gap net.json rounded.json --box=-1:1
    """
    return show_and_prove(xn.largest_gap, net, other, **given)


@topic.command(python="span", guesses="combination")
@network_options
@domain_options
@finite_options
@click.option("--of", "others", multiple=True, metavar="FILE", help="A network to combine.")
@click.option("--of-expr", "texts", multiple=True, metavar="TEXT", help="One as an expression.")
@search_options
def span(
    net: xn.Network, others: list[xn.Network], texts: Sequence[str], **given: Any
) -> ExitStatus:
    """Write a network as a linear combination of others.

    If f is no combination of g1, g2, ..., that is proved, and the exit status is 1.

    The files are numbered before the expressions, which read the inputs of f.

    \b
    exactnn span --expr="abs(x)" --of-expr=x --of-expr="relu(x)"
    """
    if not (others or texts):
        raise click.UsageError("give the networks to combine: --of=FILE or --of-expr=TEXT")
    with located("--of-expr"):
        others += [xn.Network.from_expression(text, inputs=net.input_names) for text in texts]
    return show_verdict(xn.span(net, others, progress=True, **given))


@topic.command(python="quadratic_error", guesses="approximate")
@network_options
@domain_options
@finite_options
@output_option
@click.option(
    "--quadratic", type=POINT, default="1,0,0", help="a,b,c of a*x**2 + b*x + c. [default: 1,0,0]"
)
@json_option
@timeout_option
def quadratic_error(net: xn.Network, **given: Any) -> ExitStatus:
    """Find the largest error against a quadratic.

    The network has one input, and the quadratic is x**2 by default.

    \b
    exactnn quadratic-error --expr="x/2 + relu(x - 1/2)" --box=0:1
    """
    return show(xn.quadratic_error(net, progress=True, **given))
