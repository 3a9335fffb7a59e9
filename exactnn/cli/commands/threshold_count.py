"""Count or list the threshold functions of n variables."""

from typing import Any

import click

import exactnn as xn
from exactnn.cli.options import json_option, timeout_option
from exactnn.cli.printing import show_json

MAX_JSON_VARIABLES = 5


@click.command()
@click.argument("variables", type=click.IntRange(min=0))
@click.option(
    "--up-to",
    type=click.Choice(["none", "p", "np", "npn"], case_sensitive=False),
    default="none",
    help="Classes under permuting inputs (p), negating them (np), and negating the output (npn).",
)
@click.option("--list", "listed", is_flag=True, help="List them, with their smallest weights.")
@timeout_option
@json_option
def command(variables: int, up_to: Any, listed: bool, timeout: float | None, as_json: bool) -> None:
    """Count the threshold functions of so many variables, or their classes, by enumeration.

    \b
    exactnn threshold-count 7
    exactnn threshold-count 3 --up-to=np --list
    """
    answer = {"variables": variables, "up_to": up_to}
    if not listed:
        count = xn.count_threshold_functions(variables, up_to=up_to, timeout=timeout, progress=True)
        if as_json:
            show_json(answer | {"count": count})
        else:
            click.echo(count)
        return
    gates = xn.threshold_functions(variables, up_to=up_to, timeout=timeout, progress=as_json)
    if as_json:
        if up_to == "none" and variables > MAX_JSON_VARIABLES:
            raise xn.LimitError(
                f"as one JSON list, all functions of more than {MAX_JSON_VARIABLES} variables are "
                "past the limit: use --up-to=np, or leave out --json"
            )
        functions = [gate.to_json() for gate in gates]
        show_json(answer | {"count": len(functions), "functions": functions})
        return
    for gate in gates:
        size = "" if up_to == "none" else f"  (class of {gate.class_size})"
        click.echo(f"{gate.truth_table}  {gate}{size}")
