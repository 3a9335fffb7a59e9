"""The options that say how a network's file is read."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

import exactnn as xn
from exactnn.base.errors import InputError
from exactnn.base.files import parse_json
from exactnn.base.numerals import excerpt
from exactnn.cli import notes
from exactnn.cli.parameters import NAMES, WIDTHS, Parsed

_ACTIVATION = Parsed("kind", lambda text: parse_json(text) if "{" in text else text)

_OPTIONS: dict[str, tuple[str, dict[str, Any], str]] = {
    "drop_softmax": ("--drop-softmax", {"flag_value": True}, "ONNX: leave out a last Softmax."),
    "input_shape": ("--input-shape", {"type": WIDTHS}, "ONNX: the input's shape, as 1,1,28,28."),
    "normalize": ("--normalize/--no-normalize", {}, ".nnet: clip and scale (the default), or not."),
    "activation": (
        "--activation",
        {"type": _ACTIVATION},
        "State dict or .npz: the hidden units, such as relu.",
    ),
    "output_activation": (
        "--output-activation",
        {"type": _ACTIVATION},
        "State dict or .npz: the last units, if not linear.",
    ),
    "layers": ("--layers", {"type": NAMES}, "State dict: its layers in order, as fc1,out."),
    "leave_out": (
        "--leave-out",
        {"type": NAMES},
        "State dict: tensors or modules that are no part of the function.",
    ),
    "transposed": ("--transposed", {"flag_value": True}, ".npz: weights are inputs by outputs."),
}
"""For each option of ``xn.load``: its flag, what click needs to know, and its help."""


def load_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the options. ``load_networks`` takes them out of the command's arguments."""
    for name, (flag, settings, text) in reversed(_OPTIONS.items()):
        command = click.option(flag, f"load_{name}", default=None, help=text, **settings)(command)
    return command


def load_networks(files: Sequence[str], arguments: dict[str, Any]) -> list[xn.Network]:
    """Each option goes to the files whose format has it, and must go to at least one."""
    given = {name: arguments.pop(f"load_{name}") for name in _OPTIONS}
    given = {name: value for name, value in given.items() if value is not None}
    for file in files:
        if not (Path(file).suffix[1:].isalpha() or os.path.exists(file)):
            raise InputError(f"there is no file {excerpt(file)}: give an expression as --expr=TEXT")
    taken: list[set[str]] = [set() for _ in files]
    if given:
        from exactnn.formats.files import options_of

        taken = [given.keys() & options_of(file) for file in files]
    for name in given.keys() - set().union(*taken):
        raise InputError(f"{_OPTIONS[name][0]} does not apply to {' or '.join(files) or '--expr'}")
    nets = [xn.load(file, **{k: given[k] for k in names}) for file, names in zip(files, taken)]
    for file, net in zip(files, nets):
        notes.keep(net, file if len(files) > 1 else None)
    return nets


def load_without_options(file: str) -> xn.Network:
    """For a command that has other uses for the options' names."""
    try:
        net = xn.load(file)
    except InputError as error:
        if any(flag.split("/")[-1] in str(error) for flag, _, _ in _OPTIONS.values()):
            error.args = (f"{error}. Give that to `exactnn convert`, and use the file it writes",)
        raise
    notes.keep(net)
    return net
