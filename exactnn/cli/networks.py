"""The options that read a network, choose its domain and its output, and save one.

``domain_options``, ``finite_options`` and ``output_option`` need the network, so they stand below
``network_options`` or ``two_networks_options``.
"""

from __future__ import annotations

import functools
import os
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import click

import exactnn as xn
from exactnn.base.errors import InputError
from exactnn.base.files import located, parse_json
from exactnn.base.numerals import excerpt
from exactnn.cli.command import TYPED_WORDS
from exactnn.cli.options import Callback, context_option, context_value, json_option, together
from exactnn.cli.parameters import (
    NAMES,
    NETWORK_FILE,
    NUMBER,
    WIDTHS,
    Coordinates,
    Parsed,
    parse_point,
    parse_ranges,
)
from exactnn.cli.printing import keep_notes, show
from exactnn.cli.tables import LAYOUT_OPTIONS, points_option, read_points

_ACTIVATION = Parsed("kind", lambda text: parse_json(text) if "{" in text else text)

_LOAD_OPTIONS: dict[str, tuple[str, dict[str, Any], str]] = {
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


def load_options(command: Callback) -> Callback:
    """The options of ``xn.load``. ``load_networks`` takes them out of the command's arguments."""
    for name, (flag, settings, text) in reversed(_LOAD_OPTIONS.items()):
        command = click.option(flag, f"load_{name}", default=None, help=text, **settings)(command)
    return command


def load_networks(files: Sequence[str], arguments: dict[str, Any]) -> list[xn.Network]:
    """Each option goes to the files whose format has it, and must go to at least one."""
    given = {name: arguments.pop(f"load_{name}") for name in _LOAD_OPTIONS}
    given = {name: value for name, value in given.items() if value is not None}
    for file in files:
        if not (Path(file).suffix[1:].isalpha() or os.path.exists(file)):
            raise InputError(f"there is no file {excerpt(file)}: give an expression as --expr=TEXT")
    taken: list[set[str]] = [set() for _ in files]
    if given:
        from exactnn.formats.files import options_of

        taken = [given.keys() & options_of(file) for file in files]
    for name in given.keys() - set().union(*taken):
        raise InputError(
            f"{_LOAD_OPTIONS[name][0]} does not apply to {' or '.join(files) or '--expr'}"
        )
    nets = [xn.load(file, **{k: given[k] for k in names}) for file, names in zip(files, taken)]
    for file, net in zip(files, nets):
        keep_notes(net, file if len(files) > 1 else None)
    return nets


def load_without_options(file: str) -> xn.Network:
    """For a command that has other uses for the options' names."""
    try:
        net = xn.load(file)
    except InputError as error:
        if any(flag.split("/")[-1] in str(error) for flag, _, _ in _LOAD_OPTIONS.values()):
            error.args = (f"{error}. Give that to `exactnn convert`, and use the file it writes",)
        raise
    keep_notes(net)
    return net


def network_options(command: Callback) -> Callback:
    """NET or ``--expr``, passed as ``net``. Files in an option named ``others`` are read too."""
    return _networks_options(command, ["net"], "[NET]")


def two_networks_options(command: Callback) -> Callback:
    """Two of NET and ``--expr``, passed as ``net`` and ``other`` in the order typed."""
    return _networks_options(command, ["net", "other"], "[NET] [NET]")


def optional_networks_options(command: Callback) -> Callback:
    """As ``two_networks_options``, but one or both may be missing, and are then not passed."""
    return _networks_options(command, ["net", "other"], "[NET] [NET]", are_optional=True)


def _networks_options(
    command: Callback, keys: Sequence[str], usage: str, are_optional: bool = False
) -> Callback:
    @click.argument("files", nargs=-1, metavar=usage)
    @click.option(
        "--expr",
        "expressions",
        multiple=True,
        metavar="TEXT",
        help="A network as an expression, in place of a file: 'relu(x + y - 1) - abs(x)'.",
    )
    @click.option(
        "--inputs",
        "input_names",
        type=NAMES,
        help="The inputs of --expr in order, as x,y,z. By default its names, sorted.",
    )
    @load_options
    @functools.wraps(command)
    def with_networks(
        files: Sequence[str],
        expressions: Sequence[str],
        input_names: Sequence[str] | None,
        **given: Any,
    ) -> Any:
        count = len(files) + len(expressions)
        if count > len(keys) or (count < len(keys) and not are_optional):
            wanted = "one network" if len(keys) == 1 else "two networks"
            listed = ", ".join(map(excerpt, [*files, *expressions]))
            found = f", not {count} ({listed})" if count else ""
            raise click.UsageError(f"give {wanted}{found}: a file, or --expr=TEXT")
        if input_names is not None and not expressions:
            raise click.UsageError("--inputs goes with --expr")
        nets = load_networks([*files, *given.get("others", ())], given)
        if "others" in given:
            nets, given["others"] = nets[: len(files)], nets[len(files) :]
        with located("--expr"):
            nets += _read_expressions(expressions, input_names, nets)
        if files and expressions and _is_typed_after_expr(files[0]):
            nets.reverse()
        return command(**dict(zip(keys, nets)), **given)

    return with_networks


def _is_typed_after_expr(file: str) -> bool:
    """click does not keep the order between options and arguments."""
    typed = click.get_current_context().meta.get(TYPED_WORDS, [file])
    return any(word.partition("=")[0] == "--expr" for word in typed[: typed.index(file)])


def _read_expressions(
    texts: Sequence[str], input_names: Sequence[str] | None, loaded: Sequence[xn.Network]
) -> list[xn.Network]:
    """Networks that are compared share their inputs, even if one of them ignores some."""
    from exactnn.network.names import natural_order

    if input_names is not None:
        return [xn.Network.from_expression(text, inputs=input_names) for text in texts]
    nets = [xn.Network.from_expression(text) for text in texts]
    used = {name for net in nets for name in net.input_names}
    if loaded and used <= set(loaded[0].input_names):
        shared = list(loaded[0].input_names)
    elif len(nets) > 1:
        shared = natural_order(used)
    else:
        return nets
    return [xn.Network.from_expression(text, inputs=shared) for text in texts]


BOX_AND_WHERE = together(
    click.option(
        "--box",
        metavar="RANGES",
        help="LOW:HIGH for each input, between commas; one range stands for all. "
        "An end may be left out (0:), and one number fixes an input.",
    ),
    click.option(
        "--where",
        multiple=True,
        metavar="TEXT",
        help="Linear conditions on the inputs: 'x + y <= 1, 0 <= x < y'.",
    ),
)
GRID_AND_POINTS = together(
    click.option(
        "--grid",
        type=NUMBER,
        metavar="STEP",
        help="Only the domain's points whose coordinates are multiples of this: "
        "--box=0:1 --grid=1 is all strings of bits.",
    ),
    points_option("Only these points: a table with a column for each input."),
)


def domain_options(command: Callback) -> Callback:
    """``--box`` and ``--where``, passed as ``domain``: a polyhedron, or None for all of space."""

    @BOX_AND_WHERE
    @functools.wraps(command)
    def with_domain(box: str | None, where: Sequence[str], **given: Any) -> Any:
        return command(domain=read_domain(box, where, given["net"].input_names), **given)

    return with_domain


def read_domain(
    box: str | None, where: Sequence[str], names: Sequence[str]
) -> xn.Polyhedron | None:
    """The inputs that lie in the box and meet every condition. None stands for all of space."""
    domain = None
    if box is not None:
        with located("--box"):
            domain = xn.Box(parse_ranges(box, len(names)))
    if not where:
        return domain
    from exactnn.properties.conditions import parse_domain

    with located("--where"):
        parts = [parse_domain(text, names) for text in where]
    given = parts if domain is None else [domain, *parts]
    return xn.Polyhedron([each for part in given for each in part.inequalities], len(names))


def finite_options(command: Callback) -> Callback:
    """``--grid`` and ``--points``, which change ``domain``. They stand below ``domain_options``."""

    @GRID_AND_POINTS
    @LAYOUT_OPTIONS
    @functools.wraps(command)
    def with_points(domain: Any, grid: Fraction | None, points: str | None, **given: Any) -> Any:
        rows = read_points(points, given["net"].input_names, given)
        return command(domain=finite_domain(domain, grid, rows), **given)

    return with_points


def finite_domain(domain: xn.Polyhedron | None, grid: Fraction | None, rows: Any) -> Any:
    """The rows as Points, or a Grid in the domain, or with neither the domain itself."""
    if rows is not None:
        if grid is not None or domain is not None:
            raise click.UsageError("--points goes with none of --grid, --box and --where")
        return xn.Points(rows)
    if grid is None:
        return domain
    if domain is None:
        raise click.UsageError("--grid needs a bounded domain: give --box or --where")
    with located("--grid"):
        return xn.Grid(domain, grid)


def output_option(command: Callback) -> Callback:
    """``--output``, passed as ``output``: an index, a vector of weights, or None."""

    @click.option(
        "--output",
        metavar="WHICH",
        help="Which output: its number from 0, its name, or a weight for each, as 1,-1.",
    )
    @functools.wraps(command)
    def with_output(output: str | None, **given: Any) -> Any:
        with located("--output"):
            chosen = None if output is None else _read_output(output, given["net"].output_names)
        return command(output=chosen, **given)

    return with_output


def _read_output(text: str, names: Sequence[str]) -> int | Coordinates:
    if "," in text:
        return parse_point(text)
    choices = {name: index for index, name in enumerate(names)}
    choices |= {str(index): index for index in range(len(names))}
    if text.strip() not in choices:
        raise InputError(
            f"there is no output {text!r}: give a number from 0 to {len(names) - 1}, "
            f"or a name such as {names[0]}"
        )
    return choices[text.strip()]


save_options = together(
    context_option(
        "--dtype",
        type=click.Choice(["float32", "float64"]),
        help="The floats of an .onnx, .pt or .safetensors file. By default float32.",
    ),
    context_option(
        "--allow-rounding",
        is_flag=True,
        help="Round the numbers that the file cannot hold, which gives another function.",
    ),
)
"""``--dtype`` and ``--allow-rounding``. They go to ``save_network``, not to the command."""


def save_network(network: xn.Network, path: Path | None) -> None:
    """Save a network that a command has made, if a file was named."""
    keep_notes(network)
    if path is not None:
        dtype = context_value("--dtype")
        options = {} if dtype is None else {"dtype": dtype}
        xn.save(network, path, allow_rounding=bool(context_value("--allow-rounding")), **options)


def makes_network(command: Callback) -> Callback:
    """``--out`` and ``--json`` for a command that returns a network. It stands lowest."""

    @click.option("--out", type=NETWORK_FILE, help="Save the network; the extension says how.")
    @save_options
    @json_option
    @functools.wraps(command)
    def with_result(out: Path | None, **given: Any) -> None:
        network = command(**given)
        save_network(network, out)
        show(network)

    return with_result
