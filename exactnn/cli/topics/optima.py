"""The commands about optima, ranges, properties and robustness."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import click

import exactnn as xn
from exactnn.base.budget import Budget
from exactnn.base.errors import OutOfTime
from exactnn.base.files import located
from exactnn.base.numerals import format_point, format_readable, parse_number
from exactnn.base.result import plain
from exactnn.cli.command import Command, Commands
from exactnn.cli.networks import (
    domain_options,
    finite_options,
    network_options,
    optional_networks_options,
    output_option,
)
from exactnn.cli.options import (
    Callback,
    Decorator,
    certificate_option,
    checkpoint_option,
    plot_option,
    search_options,
    together,
)
from exactnn.cli.parameters import POINT, Coordinates, Parsed, output_file
from exactnn.cli.printing import (
    save_plot,
    save_proof,
    show,
    show_and_prove,
    show_json,
    status_of,
    wants_json,
)
from exactnn.cli.queries import named_networks_option, networks_for
from exactnn.cli.status import ExitStatus

topic = Commands()


_EXPECTED = Parsed(
    "number", lambda text: math.inf if text.strip().lower() == "unbounded" else parse_number(text)
)


class _Expectation(NamedTuple):
    """What the user claims with ``--expect`` or ``--at``, and whether it is true."""

    claim: str
    holds: bool | None
    """None if the bounds that were proved in time do not decide it."""
    reason: str = ""

    def __str__(self) -> str:
        verdict = {True: "true", False: "FALSE", None: "undecided"}[self.holds]
        return f"{verdict}: {self.claim}" + (self.reason and f" ({self.reason})")


def _has_value(best: xn.Optimum, expected: Fraction | float) -> _Expectation:
    """A bound that is only approached is no maximum, but it counts, and the reason says so."""
    if isinstance(expected, float):
        claim = "the output is unbounded"
        expected = math.inf if best.sense == "maximum" else -math.inf
    else:
        claim = f"the {best.sense} is {format_readable(expected)}"
    low, high = best.bounds
    if not low <= expected <= high:
        return _Expectation(claim, False)
    if low != high and best.status != "timeout":
        return _Expectation(claim, False, "it is irrational")
    approached = "as a bound that is never attained" if best.status == "approached" else ""
    return _Expectation(claim, True if low == high else None, approached)


def _attained_at(best: xn.Optimum, point: Coordinates) -> _Expectation:
    claim = f"the {best.sense} is attained at {format_point(point)}"
    if point not in best.domain:
        return _Expectation(claim, False, "that point is outside the domain")
    exact, word = (best.inner, "pre-activation") if best.network.is_smooth else (best, "output")  # type: ignore[attr-defined]
    value = sum((w * y for w, y in zip(exact.weights, exact.network(point))), Fraction(0))
    reason = f"the {word} there is {format_readable(value)}"
    return _Expectation(claim, _has_value(exact, value).holds, reason)


def _optimum_options(every_point: str) -> Decorator:
    return together(
        network_options,
        domain_options,
        finite_options,
        output_option,
        click.option(
            every_point, "in_full", is_flag=True, help="Print every point that attains it."
        ),
        click.option(
            "--expect", type=_EXPECTED, help="Check that it is this number, or 'unbounded'."
        ),
        click.option("--at", type=POINT, help="Check that it is attained at this point: 1,1/2."),
        certificate_option,
        plot_option,
        search_options,
        checkpoint_option,
    )


@topic.command(python="maximize", guesses="maximum optimize optimum supremum")
@_optimum_options("--argmax")
def max_command(**given: Any) -> ExitStatus:
    """Find the exact maximum of an output.

    It gives a point that attains the maximum, or shows that there is none.

    \b
    exactnn max --expr="relu(3 - abs(x + 1) - abs(y - 2))" --argmax
    exactnn max net.json --box=-4:4 --expect=7 --at=-1,2
    """
    return _optimize(xn.maximize, **given)


@topic.command(python="minimize", guesses="minimum optimize optimum infimum")
@_optimum_options("--argmin")
def min_command(**given: Any) -> ExitStatus:
    """Find the exact minimum of an output.

    It gives a point that attains the minimum, or shows that there is none.

    \b
    exactnn min --expr="abs(x + 1) + abs(y - 2)" --argmin
    exactnn min net.json --box=-4:4 --expect=0 --at=4,4
    """
    return _optimize(xn.minimize, **given)


def _optimize(
    optimize: Callback,
    net: xn.Network,
    domain: Any,
    in_full: bool,
    expect: Fraction | float | None,
    at: Coordinates | None,
    certificate: Path | None,
    plot: Path | None,
    **given: Any,
) -> ExitStatus:
    if plot and not isinstance(domain, xn.Polyhedron | None):
        raise click.UsageError("--plot goes with neither --grid nor --points")
    if plot or certificate:
        net.refuse_smooth("--plot" if plot else "--certificate")
    if at is not None:
        from exactnn.network.evaluation import read_point

        with located("--at"):
            read_point(net, at)
    budget = Budget(given["timeout"])
    best = optimize(net, domain, progress=True, **given)
    claims = [] if expect is None else [_has_value(best, expect)]
    if at is not None:
        claims.append(_attained_at(best, at))
    parts, status = None, best.status
    try:
        if in_full and best.status != "timeout":
            where = {key: given[key] for key in ("workers", "executor")}
            parts = best.all_points(timeout=budget.remaining, progress=True, **where)
    except OutOfTime:
        status = "timeout"
        raise
    finally:  # The optimum stands, even if its points are not all found in time.
        _show_optimum(best, status, claims, parts)
    save_proof(best, certificate, budget)
    if best.status != "timeout":
        save_plot(plot, "optimum", best, timeout=budget.remaining, progress=True)
    if any(claim.holds is False for claim in claims):
        return ExitStatus.CLAIM_FALSE
    return status_of(best)


def _show_optimum(
    best: xn.Optimum, status: str, claims: list[_Expectation], parts: Sequence[xn.Polyhedron] | None
) -> None:
    key = f"arg{best.sense[:3]}"
    if wants_json():
        added = {"status": status, key: parts, "claims": claims or None}
        show_json(best.to_json() | plain({k: v for k, v in added.items() if v is not None}))
        return
    click.echo(str(best))
    if parts is not None:
        click.echo(f"{key}:" if parts else f"{key}: no point")
        for part in parts:
            click.echo(f"  {_describe(part)}")
    for claim in claims:
        click.echo(str(claim))


def _describe(part: xn.Polyhedron) -> str:
    from exactnn.geometry.descriptions import conditions

    if part.dimension == 0:
        return f"the point {format_point(part.interior_point or ())}"
    return ", ".join(conditions(part.simplified.inequalities)) or "every point"


@topic.command(python="output_ranges", guesses="bounds reach reachability interval")
@network_options
@domain_options
@certificate_option
@search_options
def range_command(net: xn.Network, domain: Any, **given: Any) -> ExitStatus:
    """Find the exact range of each output.

    It gives the infimum and the supremum, or if time runs out, proved bounds on them.

    \b
    exactnn range --expr="abs(x) - 1, relu(x)" --box=-2:1
    """
    return show_and_prove(xn.output_ranges, net, domain, **given)


_EXIT_STATUSES = {
    "unsat": ExitStatus.ANSWERED,
    "sat": ExitStatus.CLAIM_FALSE,
    "timeout": ExitStatus.PAST_LIMIT,
}


class _Verify(Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Withdraw an earlier verdict in ``--result`` before anything can fail, even parsing."""
        for option, path in self.typed_options(args):
            if "--result" in option.opts and path and not {"-h", "--help"} & set(args):
                _withdraw_verdict(path)
        return super().parse_args(ctx, args)


def _withdraw_verdict(path: str) -> None:
    """Put "error" in its place. Any other file is left alone, since its name may be a slip.

    The file is written in place, so that a full disk leaves it empty.
    """
    if os.path.isfile(path):
        with suppress(OSError):
            with open(path, "rb") as file:
                first_line = file.readline(16).strip().decode(errors="replace")
            if first_line in _EXIT_STATUSES:
                Path(path).write_bytes(b"error\n")


@topic.command(
    cls=_Verify,
    python="verify load_property",
    guesses="prove property vnnlib sat robust robustness safety",
)
@optional_networks_options
@click.argument("property_file", metavar="PROPERTY")
@named_networks_option
@click.option("--result", "result_file", type=output_file(), help="Write VNN-COMP's result file.")
@certificate_option
@search_options
@checkpoint_option
def verify(
    property_file: str,
    result_file: Path | None,
    certificate: Path | None,
    timeout: float | None,
    **given: Any,
) -> ExitStatus:
    """Prove a property of a network, or find a counterexample.

    PROPERTY is a VNN-LIB or JSON file, whose assertions describe the counterexamples. Give
    the networks of a VNN-LIB 2.0 query in its order, or by name with --network.

    The status is 0 for unsat (the property holds), 1 for sat, and 3 if time runs out.

    \b
    exactnn verify net.onnx property.vnnlib --timeout=116 --result=out.txt
    """
    budget = Budget(timeout)
    specification = xn.load_property(property_file)
    with located(property_file):
        nets = networks_for(specification, given)
    verdict = xn.verify(nets, specification, timeout=budget.remaining, progress=True, **given)
    if result_file is not None:
        _write_result(verdict, result_file)
    show(verdict, lambda _: f"{verdict.result}\n{verdict}")
    save_proof(verdict, certificate, budget)
    return _EXIT_STATUSES[verdict.result]


def _write_result(verdict: xn.Verification, path: Path) -> None:
    """The competition runs the point in float32, so it is given one that needs no rounding."""
    from exactnn.formats.vnnlib import write_result
    from exactnn.network.squashing import approximately, outputs_or_enclosures

    single = verdict.float32_point
    point = verdict.counterexample if single is None else [*map(Fraction, single.tolist())]
    outputs = [*map(approximately, outputs_or_enclosures(verdict.network, point))] if point else ()
    write_result(path, verdict.result, point or (), outputs, verdict.specification)


@topic.command(python="class_distance", guesses="robust robustness adversarial attack radius")
@network_options
@click.option("--at", type=POINT, required=True, help="The point to start from: 1,1/2.")
@click.option("--norm", type=click.Choice(["inf", "1", "2"]), default="inf", show_default=True)
@click.option("--label", type=int, help="The class to be beaten. By default the point's own.")
@click.option("--rival", type=int, help="Consider only this other class.")
@click.option("--lowest", is_flag=True, help="The lowest output wins, and not the highest.")
@domain_options
@certificate_option
@search_options
def distance(net: xn.Network, at: Coordinates, domain: Any, **given: Any) -> ExitStatus:
    """Find the least move that changes a class.

    It gives the exact distance from a point to the nearest one where another class ties or wins.

    A network with one output has the classes 1 (positive) and 0 (negative, or a step unit that
    is off). The 2-norm, which is given squared, suits few inputs.

    \b
    exactnn distance --expr="1, relu(x) + relu(y)" --at=0,0 --norm=1
    """
    if given["certificate"] and given["norm"] == "2":
        raise click.UsageError("--certificate goes with --norm=1 or --norm=inf, not with --norm=2")
    return show_and_prove(xn.class_distance, net, at, domain, **given)
