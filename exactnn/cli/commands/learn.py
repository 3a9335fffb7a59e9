"""Learn a table by the perceptron rule or the delta rule."""

from pathlib import Path
from typing import Any

import click

import exactnn as xn
from exactnn.base.budget import GRACE, Budget
from exactnn.cli.domains import BOUNDED_RANGE
from exactnn.cli.networks import save_network
from exactnn.cli.options import certificate_option, json_option, plot_option, timeout_option
from exactnn.cli.parameters import NUMBER
from exactnn.cli.printing import save_certificate, save_plot, show_json, show_text
from exactnn.cli.status import Status
from exactnn.cli.training import training_options


@click.command()
@training_options
@click.option("--rule", type=click.Choice(["perceptron", "delta"]), default="perceptron")
@click.option("--rate", type=NUMBER, help="The weights' step. [default: 1/5; delta: a safe one]")
@click.option("--threshold-rate", type=NUMBER, help="The thresholds' step. [default: the rate]")
@click.option("--clip", type=BOUNDED_RANGE, help="Keep the weights in LOW:HIGH.")
@click.option("--passes", type=int, default=100, show_default=True, help="The most passes.")
@click.option("--hidden", type=int, help="The number of hidden threshold units.")
@click.option(
    "--unit", help="step>, step>=, sign>, sign>= or linear. [default: step>; delta: linear]"
)
@click.option("--weight", type=NUMBER, help="Every weight at the start. [default: 0]")
@click.option("--threshold", type=NUMBER, help="Every threshold at the start. [default: 0]")
@click.option("--steps", is_flag=True, help="Show every step.")
@timeout_option
@certificate_option
@plot_option
@json_option
def command(
    read_table: Any,
    out: Path | None,
    steps: bool,
    certificate: Path | None,
    plot: Path | None,
    as_json: bool,
    **options: Any,
) -> Status | None:
    """Learn a table in exact arithmetic, until it is met, the weights cycle, or the passes end.

    TABLE is a file, or bits like 0110. --certificate proves that a table is not separable.

    \b
    exactnn learn 0001 --steps
    exactnn learn 0110 --hidden=5 --weight=1/2 --threshold=1 --clip=-1:1
    """
    budget = Budget(options["timeout"])
    run = xn.learn(progress=True, **options)
    if as_json:
        show_json(run.to_json(steps))
    else:
        for step in run.steps if steps else ():
            click.echo(str(step))
        show_text(str(run))
    save_network(run.network, out)
    if certificate is not None:
        run.find_obstacle(timeout=budget.remaining + GRACE)
        save_certificate(run, certificate)
    save_plot(plot, "learning", run)
    return Status.PAST_LIMIT if run.status == "timeout" else None
