"""What the commands that make a network have in common."""

import functools
from pathlib import Path
from typing import Any

import click

import exactnn as xn
from exactnn.cli.options import Command, json_option
from exactnn.cli.parameters import NETWORK_FILE
from exactnn.cli.printing import show_json


def makes_network(command: Command) -> Command:
    """``--out`` and ``--json`` for a command that returns a network. It stands lowest."""

    @click.option("--out", type=NETWORK_FILE, help="Save the network; the extension says how.")
    @json_option
    @functools.wraps(command)
    def with_result(out: Path | None, as_json: bool, **given: Any) -> None:
        network = command(**given)
        if out is not None:
            xn.save(network, out)
        if as_json:
            show_json(network.to_json())
        else:
            click.echo(str(network))

    return with_result
