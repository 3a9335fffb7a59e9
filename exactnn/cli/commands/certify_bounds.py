"""Write a proof that an output stays within bounds."""

from pathlib import Path
from typing import Any

import click

import exactnn as xn
from exactnn.base.files import write_json
from exactnn.base.numerals import format_numbers
from exactnn.cli import options
from exactnn.cli.parameters import NUMBER, output_file
from exactnn.cli.printing import show_json
from exactnn.cli.status import Status


@click.command()
@options.network_options
@options.domain_options
@options.output_option
@click.option("--low", type=NUMBER, help="The output is at least this.")
@click.option("--high", type=NUMBER, help="The output is at most this.")
@click.option("--certificate", type=output_file(), required=True, help="Write the proof here.")
@options.json_option
@options.timeout_option
def command(net: xn.Network, certificate: Path, as_json: bool, **given: Any) -> Status:
    """Prove that an output stays within bounds, or give a point where it does not (status 1).

    Bounds with room to spare have a shorter proof than `exactnn max` writes.

    \b
    exactnn certify-bounds --expr="abs(x)" --box=-1:2 --low=0 --high=5 --certificate=proof.json
    """
    try:
        write_json(xn.certify_bounds(net, progress=True, **given), certificate)
        point, text = None, "proved: the bounds hold"
    except xn.BoundFails as error:
        point, text = format_numbers(error.counterexample), f"false: {error}"
    if as_json:
        show_json({"holds": point is None, "counterexample": point})
    else:
        click.echo(text)
    return Status.ANSWERED if point is None else Status.CLAIM_FALSE
