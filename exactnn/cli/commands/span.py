"""Write a network as a linear combination of others."""

from collections.abc import Sequence
from typing import Any

import click

import exactnn as xn
from exactnn.base.files import located
from exactnn.cli import options
from exactnn.cli.finite import finite_options
from exactnn.cli.printing import announce
from exactnn.cli.resources import walk_options
from exactnn.cli.status import Status


@click.command()
@options.network_options
@options.domain_options
@finite_options
@click.option("--of", "others", multiple=True, metavar="FILE", help="A network to combine.")
@click.option("--of-expr", "texts", multiple=True, metavar="TEXT", help="One as an expression.")
@walk_options
def command(
    net: xn.Network, others: list[xn.Network], texts: Sequence[str], as_json: bool, **given: Any
) -> Status:
    """Write a network f as a combination of g1, g2, ..., or prove that it is none (status 1).

    The files are numbered before the expressions, which read the inputs of f.

    \b
    exactnn span --expr="abs(x)" --of-expr=x --of-expr="relu(x)"
    """
    if not (others or texts):
        raise click.UsageError("give the networks to combine: --of=FILE or --of-expr=TEXT")
    with located("--of-expr"):
        others += [xn.Network.from_expression(text, inputs=net.input_names) for text in texts]
    return announce(xn.span(net, others, progress=True, **given), as_json)
