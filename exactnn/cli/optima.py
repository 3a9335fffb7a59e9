"""``exactnn max`` and ``exactnn min``, which differ in one word."""

from fractions import Fraction
from pathlib import Path
from typing import Any, Literal

import click

import exactnn as xn
from exactnn.base.budget import Budget
from exactnn.base.files import located
from exactnn.base.numerals import format_point
from exactnn.cli import options
from exactnn.cli.claims import EXPECTED, Claim, attained_at, has_value
from exactnn.cli.finite import finite_options
from exactnn.cli.parameters import POINT
from exactnn.cli.printing import save_plot, save_proof, show_json
from exactnn.cli.resources import checkpoint_option, walk_options
from exactnn.cli.status import Status
from exactnn.geometry.descriptions import conditions

_HELP = """Find the exact {sense} of an output and where it is attained, or show that there is none.

\b
exactnn {name} --expr="relu(3 - abs(x + 1) - abs(y - 2))" --arg{name}
exactnn {name} net.json --box=-4:4 --expect=7 --at=-1,2
"""


def optimum_command(sense: Literal["maximum", "minimum"]) -> click.Command:
    name = sense[:3]

    @click.command(help=_HELP.format(sense=sense, name=name))
    @options.network_options
    @options.domain_options
    @finite_options
    @options.output_option
    @click.option(
        f"--arg{name}", "in_full", is_flag=True, help="Print every point that attains it."
    )
    @click.option("--expect", type=EXPECTED, help="Check that it is this number, or 'unbounded'.")
    @click.option("--at", type=POINT, help="Check that it is attained at this point: 1,1/2.")
    @options.certificate_option
    @options.plot_option
    @walk_options
    @checkpoint_option
    def command(
        net: xn.Network,
        domain: Any,
        in_full: bool,
        expect: Fraction | float | None,
        at: tuple[Fraction, ...] | None,
        certificate: Path | None,
        plot: Path | None,
        as_json: bool,
        **search: Any,
    ) -> Status:
        if plot and not isinstance(domain, xn.Polyhedron | None):
            raise click.UsageError("--plot goes with neither --grid nor --points")
        with located("--at"):
            outputs_at = None if at is None else net(at)
        budget = Budget(search["timeout"])
        optimize = xn.maximize if sense == "maximum" else xn.minimize
        best = optimize(net, domain, progress=True, **search)
        claims = [] if expect is None else [has_value(best, expect)]
        if at is not None and outputs_at is not None:
            claims.append(attained_at(best, at, outputs_at))
        parts = None
        try:
            if in_full and best.status != "timeout":
                where = {key: search[key] for key in ("workers", "executor")}
                parts = best.all_points(timeout=budget.remaining, progress=True, **where)
        finally:  # The optimum stands, even if its points are not all found in time.
            _show(best, claims, parts, as_json)
        save_proof(best, certificate, budget)
        if best.status != "timeout":
            save_plot(plot, "optimum", best, timeout=budget.remaining, progress=True)
        if any(claim.holds is False for claim in claims):
            return Status.CLAIM_FALSE
        return Status.PAST_LIMIT if best.status == "timeout" else Status.ANSWERED

    return command


def _show(best: "xn.Optimum", claims: list[Claim], parts: Any, as_json: bool) -> None:
    key = f"arg{best.sense[:3]}"
    if as_json:
        data = best.to_json() | ({} if parts is None else {key: [p.to_json() for p in parts]})
        show_json(data | ({"claims": [claim._asdict() for claim in claims]} if claims else {}))
        return
    click.echo(str(best))
    if parts is not None:
        click.echo(f"{key}:" if parts else f"{key}: no point")
        for part in parts:
            click.echo(f"  {_describe(part)}")
    for claim in claims:
        click.echo(str(claim))


def _describe(part: xn.Polyhedron) -> str:
    if part.dimension == 0:
        return f"the point {format_point(part.interior_point or ())}"
    return ", ".join(conditions(part.simplified.inequalities)) or "every point"
