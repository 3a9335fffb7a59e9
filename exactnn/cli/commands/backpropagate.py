"""Train by gradient descent, then prove the result."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

import exactnn as xn
from exactnn.base.budget import GRACE, Budget
from exactnn.cli import notes
from exactnn.cli.networks import save_network
from exactnn.cli.options import json_option, plot_option, timeout_option
from exactnn.cli.parameters import NUMBER, WIDTHS
from exactnn.cli.printing import note, save_plot, show_json, show_text
from exactnn.cli.status import Status
from exactnn.cli.training import training_options


@click.command()
@training_options
@click.option("--hidden", type=WIDTHS, help="The widths of the hidden layers: 4,4. [default: 4]")
@click.option("--activation", help="Of the hidden units. [default: sigmoid]")
@click.option("--output-activation", help="[default: sigmoid for classes, linear for values]")
@click.option("--rate", type=NUMBER, help="[default: 4 if all units are sigmoids, else 1/10]")
@click.option("--momentum", type=NUMBER, default="0", help="The share of the last step to repeat.")
@click.option("--passes", type=int, default=2000, show_default=True, help="The most passes.")
@click.option(
    "--until", type=NUMBER, default="0", help="Stop once the squared error is below this."
)
@click.option("--batch", type=int, help="Rows for each step, shuffled. [default: all]")
@click.option("--seed", type=int, default=0, show_default=True)
@click.option(
    "--held-out", metavar="FILE", help="Rows to measure the error on, and not to train on."
)
@click.option(
    "--round", "rounds", is_flag=True, help="Round to the smallest fractions still right."
)
@timeout_option
@plot_option
@json_option
def command(
    read_table: Callable[..., Any],
    out: Path | None,
    held_out: str | None,
    rounds: bool,
    plot: Path | None,
    as_json: bool,
    **options: Any,
) -> Status | None:
    """Train a small network by gradient descent, in floats, and check the result exactly.

    TABLE is a file, or bits like 0110.

    \b
    exactnn backpropagate 0110 --hidden=2 --round --out=xor.json
    """
    others = None if held_out is None else read_table(held_out)
    budget = Budget(options["timeout"])
    run = xn.backpropagate(held_out=others, progress=True, **options)
    run = replace(run, timeout=Budget(budget.remaining + 2 * GRACE).remaining)  # For both checks.
    is_checked = not run.unchecked
    rounded, in_time = _rounded(run) if rounds else (None, True)
    made = run.network if rounded is None else rounded
    notes.keep(made)
    if as_json:
        show_json(run.to_json() | ({} if rounded is None else {"rounded": rounded.to_json()}))
    else:
        show_text(str(run) if rounded is None else f"{run}\nRounded, and proved again:\n{rounded}")
    save_network(made, out)
    save_plot(plot, "learning", run)
    return Status.PAST_LIMIT if run.status == "timeout" or not (is_checked and in_time) else None


def _rounded(run: xn.Descent) -> tuple[xn.Network | None, bool]:
    """The simplest rounding, and whether the search for it ended. The training is never lost."""
    try:
        rounded = run.simplest()
    except xn.OutOfTime:
        note("out of time while rounding, so the weights stay as they are")
        return None, False
    if rounded is None:
        note(
            "no rounding to small fractions is right on every row, so the weights stay as they are"
        )
    return rounded, True
