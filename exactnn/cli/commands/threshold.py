"""Find one threshold unit for a Boolean function."""

from pathlib import Path
from typing import Any

import click

import exactnn as xn
from exactnn.cli.options import certificate_option, json_option, timeout_option
from exactnn.cli.printing import save_certificate, show
from exactnn.cli.tables import table_argument


@click.command()
@table_argument
@click.option("--smallest", is_flag=True, help="The least sum of the weights' sizes.")
@certificate_option
@timeout_option
@json_option
def command(
    table: Any,
    smallest: bool,
    certificate: Path | None,
    timeout: float | None,
    as_json: bool,
) -> None:
    """Give integer weights for a Boolean function, or true and false rows with equal sums.

    TABLE is a file, or the outputs in order with x for "don't care". The first input is the high
    bit.

    \b
    exactnn threshold 00010111 --smallest
    exactnn threshold 0110 --certificate=xor.json
    """
    found = xn.threshold_function(table, smallest=smallest, timeout=timeout, progress=True)
    save_certificate(found, certificate)
    show(found, as_json)
