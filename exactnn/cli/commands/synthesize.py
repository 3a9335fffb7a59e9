"""Find the fewest hidden threshold units for a table."""

from pathlib import Path
from typing import Any

import click

import exactnn as xn
from exactnn.cli.options import json_option
from exactnn.cli.parameters import SECONDS, output_file
from exactnn.cli.printing import show
from exactnn.cli.status import Status
from exactnn.cli.tables import table_argument


@click.command()
@table_argument
@click.option("--skips", is_flag=True, help="Let the outputs read the inputs too.")
@click.option("--out", type=output_file(".json"), help="Save the network.")
@click.option(
    "--timeout", type=SECONDS, help="Give the best found after this many seconds. [default: 60]"
)
@json_option
def command(
    table: Any,
    skips: bool,
    out: Path | None,
    timeout: float | None,
    as_json: bool,
) -> Status | None:
    """Find a network with the fewest threshold units in one hidden layer that fits a table.

    TABLE is a file, or a truth table such as 0110. If time runs out before the count is proved
    least, the best network found is given with a lower bound, and the exit status is 3.

    \b
    exactnn synthesize 01101001 --skips --out=parity.json
    """
    if out is not None and not isinstance(table, str):
        table.require_positive()
    limit: dict[str, Any] = {} if timeout is None else {"timeout": timeout}
    found = xn.synthesize(table, skips=skips, progress=True, **limit)
    if out is not None:
        xn.save(found.network, out)
    show(found, as_json)
    return None if found.minimal else Status.PAST_LIMIT
