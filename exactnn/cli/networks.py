"""What the commands that make or save a network have in common."""

import functools
from pathlib import Path
from typing import Any

import click

import exactnn as xn
from exactnn.cli import notes
from exactnn.cli.options import Command, json_option
from exactnn.cli.parameters import NETWORK_FILE
from exactnn.cli.printing import show_json, show_text

_SAVING = "exactnn.saving"


def _remember(context: click.Context, option: click.Parameter, value: Any) -> None:
    if value:
        context.meta.setdefault(_SAVING, {})[option.name] = value


def save_options(command: Command) -> Command:
    """``--dtype`` and ``--allow-rounding``. They go to ``save_network``, not to the command."""
    unexposed: dict[str, Any] = {"expose_value": False, "callback": _remember}
    command = click.option(
        "--allow-rounding",
        is_flag=True,
        help="Round the numbers that the file cannot hold, which gives another function.",
        **unexposed,
    )(command)
    return click.option(
        "--dtype",
        type=click.Choice(["float32", "float64"]),
        help="The floats of an .onnx, .pt or .safetensors file. By default float32.",
        **unexposed,
    )(command)


def save_network(network: "xn.Network", path: Path | None) -> None:
    """Save a network that a command has made, if a file was named."""
    notes.keep(network)
    if path is not None:
        xn.save(network, path, **click.get_current_context().meta.get(_SAVING, {}))


def makes_network(command: Command) -> Command:
    """``--out`` and ``--json`` for a command that returns a network. It stands lowest."""

    @click.option("--out", type=NETWORK_FILE, help="Save the network; the extension says how.")
    @save_options
    @json_option
    @functools.wraps(command)
    def with_result(out: Path | None, as_json: bool, **given: Any) -> None:
        network = command(**given)
        save_network(network, out)
        if as_json:
            show_json(network.to_json())
        else:
            show_text(str(network))

    return with_result
