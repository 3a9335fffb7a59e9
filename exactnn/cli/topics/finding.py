"""The commands that find an input, or several weights."""

from __future__ import annotations

import re
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import click

import exactnn as xn
from exactnn.base.budget import Budget
from exactnn.base.errors import InputError
from exactnn.base.numerals import counted, excerpt, format_point
from exactnn.cli.byte_text import point_of, quoted, text_of
from exactnn.cli.command import Commands
from exactnn.cli.networks import (
    domain_options,
    finite_options,
    load_networks,
    load_options,
    network_options,
    save_network,
    save_options,
)
from exactnn.cli.options import (
    certificate_option,
    checkpoint_option,
    json_option,
    search_options,
    timeout_option,
)
from exactnn.cli.parameters import NAMES, NETWORK_FILE, NUMBER, Parsed, parse_point, parse_ranges
from exactnn.cli.printing import note, save_proof, show, show_either, status_of
from exactnn.cli.status import ExitStatus
from exactnn.cli.tables import TableReader, table_for, table_options

topic = Commands()

_WANTED_TEXT = re.compile(r"""\by\s*==?\s*(["'])(.*?)\1""", re.DOTALL)


@topic.command(python="solve", guesses="find invert preimage crack unlock")
@network_options
@click.argument("condition")
@domain_options
@finite_options
@click.option("--all", is_flag=True, help="List every such input, on --grid or --points.")
@click.option("--text", is_flag=True, help="Print inputs as text, and read y == 'TEXT' as bytes.")
@certificate_option
@search_options
@checkpoint_option
def solve(
    net: xn.Network, condition: str, text: bool, certificate: Path | None, **given: Any
) -> ExitStatus:
    """Find an input at which a condition on the outputs holds.

    If there is none, that is proved. In CONDITION the outputs are y0, y1, ..., and inputs and
    outputs also go by their own names.

    \b
    exactnn solve --expr="abs(x - 2*y) + abs(y - 1)" "y0 <= 0"
    exactnn solve --expr="a + b, a - b" "y0 == 177, y1 == -33" --box=32:126 --grid=1 --text
    """
    if text:
        if isinstance(given["domain"], xn.Polyhedron | None):
            raise click.UsageError("--text needs whole numbers: add --box=32:126 --grid=1")
        condition = _WANTED_TEXT.sub(lambda match: _outputs_spell(net, match[2]), condition)
    budget = Budget(given["timeout"])
    found = xn.solve(net, condition, progress=True, **given)
    answer = found.to_json()
    if text:
        answer["text"] = text_of(found.point)
        answer |= {} if found.points is None else {"texts": list(map(text_of, found.points))}
    show_either(answer, found.format(quoted if text else format_point, most=None))
    save_proof(found.verification, certificate, budget)
    return status_of(found)


def _outputs_spell(net: xn.Network, text: str) -> str:
    wanted = point_of(text)
    if len(wanted) != net.output_count:
        raise InputError(
            f"{excerpt(text)} has {counted(len(wanted), 'byte')}, "
            f"but the network has {counted(net.output_count, 'output')}"
        )
    own = net.output_names
    are_numbered = all(re.fullmatch("[yY]_?[0-9]+", name) for name in own)
    names = own if are_numbered else [f"Y_{k}" for k in range(len(own))]
    return f"({' and '.join(f'{name} == {byte}' for name, byte in zip(names, wanted))})"


def _parse_unknowns(text: str) -> list[tuple[str, Any]]:
    """Names between commas, and then what they may be.

    >>> _parse_unknowns("a, b in -1..1")
    [('a', range(-1, 2)), ('b', range(-1, 2))]
    """
    names, *rest = re.split(r"\s+in\b\s*", text.strip(), maxsplit=1)
    allowed = _parse_allowed(rest[0]) if rest else None
    return [(name.strip(), allowed) for name in names.split(",")]


def _parse_allowed(text: str) -> Any:
    if whole := re.fullmatch(r"([-+]?[0-9]{1,18})\s*\.\.\s*([-+]?[0-9]{1,18})", text):
        return range(int(whole[1]), int(whole[2]) + 1)
    if text[:1] + text[-1:] == "{}":
        return set(parse_point(text[1:-1]))
    if ":" in text:
        return parse_ranges(text, 1)[0]
    raise InputError(
        f"{excerpt(text)} is no range such as 0:1, no set such as {{-1, 1}}, "
        "and no run of integers such as -3..3"
    )


@topic.command(python="solve_weights", guesses="weights unknowns")
@click.argument("files", nargs=-1, metavar="[NET]")
@click.option("--expr", metavar="TEXT", help="A formula with unknowns, in place of a file.")
@click.option("--inputs", type=NAMES, help="The inputs of --expr in order. By default sorted.")
@load_options
@click.option(
    "--unknown",
    "declared",
    type=Parsed("text", _parse_unknowns),
    multiple=True,
    required=True,
    help="Unknowns that are free (a,b), in a range (a in 0:1), from a set (a in {-1,1}), or "
    "integers (a in -3..3). In a file they are weights such as x:h, or tied ones, as x:h=y:h.",
)
@click.option("--table", metavar="FILE", required=True, help="A file of rows, or bits like 0110.")
@table_options
@click.option("--level", type=NUMBER, help="An output above this is positive.")
@click.option("--all", "every", is_flag=True, help="Give every solution.")
@click.option("--out", type=NETWORK_FILE, help="Save the network of one solution.")
@save_options
@json_option
@timeout_option
def solve_weights(
    files: Sequence[str],
    expr: str | None,
    inputs: Sequence[str] | None,
    declared: Sequence[list[tuple[str, Any]]],
    table: str,
    read_table: TableReader,
    level: Fraction | None,
    every: bool,
    out: Path | None,
    timeout: float | None,
    **given: Any,
) -> ExitStatus:
    """Find several weights with which a network meets a table.

    If there are none, that is proved. Where two unknowns multiply, one must be from a finite set.

    \b
    exactnn solve-weights --expr="step(a*x + a*y > 1)" --table=0001 --unknown=a --all
    exactnn solve-weights --expr="x + y + v*relu(x + y - b)" --table=0110 --unknown="v,b in -3..3"
    """
    from exactnn.network.names import read_names
    from exactnn.synthesis.families import formula_family

    if len(files) + (expr is not None) != 1:
        raise click.UsageError("give one network: a file, or --expr=TEXT")
    if inputs is not None and expr is None:
        raise click.UsageError("--inputs goes with --expr")
    pairs = [pair for group in declared for pair in group]
    names, nets = read_names([name for name, _ in pairs]), load_networks(files, given)
    outline = nets[0] if expr is None else formula_family(expr, names, inputs).outline
    found = xn.solve_weights(
        expr or outline,
        table_for(outline, table, read_table),
        dict(pairs),
        all=every,
        level=level,
        inputs=inputs,
        timeout=timeout,
        progress=True,
    )
    if found.network is not None:
        save_network(found.network, out)
    elif out is not None:
        note(f"no weights were found, so {out} was not written")
    return show(found, lambda _: found.format(most=None))
