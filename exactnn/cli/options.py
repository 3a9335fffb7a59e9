"""The options that commands share. Each is a decorator, and names the argument that it passes.

``domain_options`` and ``output_option`` read the network, so they stand below ``network_options``
or ``two_networks_options``.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import click

import exactnn as xn
from exactnn.base.errors import InputError
from exactnn.base.files import located
from exactnn.base.numerals import excerpt
from exactnn.cli.domains import read_domain
from exactnn.cli.loading import load_networks, load_options
from exactnn.cli.parameters import NAMES, SECONDS, output_file, parse_point

Command = Callable[..., Any]
Names = Sequence[str] | None

json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print JSON, with exact numbers as strings."
)
timeout_option = click.option("--timeout", type=SECONDS, help="Give up after this many seconds.")
certificate_option = click.option(
    "--certificate", type=output_file(), help="Write the proof, which `exactnn check` confirms."
)
PICTURE_FILE = output_file(".png", ".svg", ".pdf", ".html")
plot_option = click.option(
    "--plot", type=PICTURE_FILE, help="Draw the answer in a .png, .svg, .pdf or .html file."
)


def network_options(command: Command) -> Command:
    """NET or ``--expr``, passed as ``net``. Files in an option named ``others`` are read too."""
    return _networks_options(command, ["net"], "[NET]")


def two_networks_options(command: Command) -> Command:
    """Two of NET and ``--expr``, passed as ``net`` and ``other`` in the order typed."""
    return _networks_options(command, ["net", "other"], "[NET] [NET]")


def _networks_options(command: Command, keys: Sequence[str], usage: str) -> Command:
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
        files: Sequence[str], expressions: Sequence[str], input_names: Names, **given: Any
    ) -> Any:
        count = len(files) + len(expressions)
        if count != len(keys):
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
    typed = click.get_current_context().meta.get("typed", [file])
    return any(word.partition("=")[0] == "--expr" for word in typed[: typed.index(file)])


def _read_expressions(
    texts: Sequence[str], input_names: Names, loaded: Sequence[xn.Network]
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


def domain_options(command: Command) -> Command:
    """``--box`` and ``--where``, passed as ``domain``: a polyhedron, or None for all of space."""

    @click.option(
        "--box",
        metavar="RANGES",
        help="LOW:HIGH for each input, between commas; one range stands for all. "
        "An end may be left out (0:), and one number fixes an input.",
    )
    @click.option(
        "--where",
        multiple=True,
        metavar="TEXT",
        help="Linear conditions on the inputs: 'x + y <= 1, 0 <= x < y'.",
    )
    @functools.wraps(command)
    def with_domain(box: str | None, where: Sequence[str], **given: Any) -> Any:
        return command(domain=read_domain(box, where, given["net"].input_names), **given)

    return with_domain


def output_option(command: Command) -> Command:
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


def _read_output(text: str, names: Sequence[str]) -> int | tuple[Fraction, ...]:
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
