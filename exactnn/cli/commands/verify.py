"""Prove a property of a network, or find a counterexample."""

from fractions import Fraction
from pathlib import Path
from typing import Any

import click

import exactnn as xn
from exactnn.base.budget import Budget
from exactnn.base.files import located
from exactnn.cli import options
from exactnn.cli.parameters import output_file
from exactnn.cli.printing import save_proof, show_json
from exactnn.cli.resources import checkpoint_option, walk_options
from exactnn.cli.status import Status

_STATUS = {"unsat": Status.ANSWERED, "sat": Status.CLAIM_FALSE, "timeout": Status.PAST_LIMIT}


@click.command()
@options.network_options
@click.argument("property_file", metavar="PROPERTY")
@click.option("--result", "result_file", type=output_file(), help="Write VNN-COMP's result file.")
@options.certificate_option
@walk_options
@checkpoint_option
def command(
    net: xn.Network,
    property_file: str,
    result_file: Path | None,
    certificate: Path | None,
    as_json: bool,
    timeout: float | None,
    **search: Any,
) -> Status:
    """Prove that no input meets the assertions of a VNN-LIB or JSON property, or give one.

    The status is 0 for unsat (the property holds), 1 for sat, and 3 if time runs out.

    \b
    exactnn verify net.onnx property.vnnlib --timeout=116 --result=out.txt
    """
    budget = Budget(timeout)
    specification = xn.load_property(property_file)
    with located(property_file):
        specification.check_fits(net)
    verdict = xn.verify(net, specification, timeout=budget.remaining, progress=True, **search)
    if result_file is not None:
        _write(verdict, result_file)
    if as_json:
        show_json(verdict.to_json())
    else:
        click.echo(f"{verdict.result}\n{verdict}")
    save_proof(verdict, certificate, budget)
    return _STATUS[verdict.result]


def _write(verdict: "xn.Verification", path: Path) -> None:
    """The competition runs the point in float32, so it is given one that needs no rounding."""
    from exactnn.formats.results import write_result

    single = verdict.float32_point
    point = verdict.counterexample if single is None else [*map(Fraction, single.tolist())]
    write_result(path, verdict.result, point or (), verdict.network(point) if point else ())
