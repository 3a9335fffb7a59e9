"""What the commands about separation share: side conditions, and how an answer is put out."""

import functools
from pathlib import Path
from typing import Any, NamedTuple

import click

from exactnn.base.files import located
from exactnn.cli.domains import parse_ranges
from exactnn.cli.options import Command, certificate_option, json_option
from exactnn.cli.parameters import POINT
from exactnn.cli.printing import save_certificate, show
from exactnn.cli.tables import table_in_full, table_options

proof_option = click.option(
    "--proof", is_flag=True, help="Print the argument, citing row numbers and column names."
)
latex_option = click.option("--latex", is_flag=True, help="Print the argument as LaTeX.")


class Report(NamedTuple):
    """Call it with a result to put that out as the options ask."""

    as_json: bool
    proof: bool
    latex: bool
    certificate: Path | None

    def __call__(self, result: Any) -> None:
        save_certificate(result, self.certificate)
        if self.proof or self.latex:
            click.echo(result.to_latex() if self.latex else result.to_text())
        else:
            show(result, self.as_json)


def refuse_two_formats(as_json: bool, proof: bool, latex: bool) -> None:
    if as_json and (proof or latex):
        raise click.UsageError("--json goes with neither --proof nor --latex")


def table_question(command: Command) -> Command:
    """TABLE with its options, passed as ``table``, and the forms of output, as ``report``."""

    @click.argument("path", metavar="TABLE")
    @table_options
    @certificate_option
    @proof_option
    @latex_option
    @json_option
    @functools.wraps(command)
    def with_table(path: str, read_table: Any, **given: Any) -> Any:
        report = Report(*(given.pop(key) for key in Report._fields))
        refuse_two_formats(report.as_json, report.proof, report.latex)
        return command(table=table_in_full(path, read_table), report=report, **given)

    return with_table


def refuse_positive(table: Any) -> None:
    """For a command that takes each label as it is."""
    if table.chosen is not None and click.get_current_context().params["positive"] is not None:
        raise click.UsageError("this takes each label as it is, so --positive does not apply")


def condition_options(command: Command) -> Command:
    """The side conditions, passed as ``conditions``. It stands below ``table_question``."""

    @click.option("--bounds", metavar="RANGES", help="LOW:HIGH for all weights, or for each.")
    @click.option("--signs", metavar="SIGNS", help="+, -, 0 or ? for all weights, or for each: +-?")
    @click.option(
        "--threshold", metavar="RANGE", help="A number, LOW:HIGH, or 'shared' in a layer."
    )
    @click.option("--no-bias", is_flag=True, help="The hyperplane goes through the origin.")
    @click.option(
        "--fires",
        type=click.Choice([">", ">="]),
        help="When the unit fires. [default: no row may lie on the hyperplane]",
    )
    @click.option(
        "--radius", type=POINT, help="How far each cell may be off: one, or one a column."
    )
    @functools.wraps(command)
    def with_conditions(
        bounds: str | None, signs: str | None, threshold: str | None, no_bias: bool, **given: Any
    ) -> Any:
        conditions = {key: given.pop(key) for key in ("fires", "radius")}
        conditions |= {"bias": not no_bias, "threshold": threshold}
        if signs is not None:
            conditions["signs"] = signs.replace(",", "").replace(" ", "")
        if bounds is not None:
            with located("--bounds"):
                conditions["bounds"] = parse_ranges(bounds, len(given["table"].columns))
        if threshold not in (None, "shared"):
            with located("--threshold"):
                conditions["threshold"] = parse_ranges(str(threshold), 1)[0]
        return command(conditions=conditions, **given)

    return with_conditions
