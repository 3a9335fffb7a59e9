"""The commands that separate the rows of a table, or fit their values."""

from __future__ import annotations

import functools
from operator import methodcaller
from pathlib import Path
from typing import Any

import click

import exactnn as xn
from exactnn.base.files import located
from exactnn.cli.command import Commands
from exactnn.cli.options import (
    Callback,
    certificate_option,
    json_option,
    plot_option,
    timeout_option,
    together,
)
from exactnn.cli.parameters import POINT, parse_ranges
from exactnn.cli.printing import save_certificate, save_plot, show
from exactnn.cli.status import ExitStatus
from exactnn.cli.tables import (
    LAYOUT_OPTIONS,
    TableReader,
    latex_option,
    proof_option,
    read_unlabelled,
    refuse_two_formats,
    table_in_full,
    table_options,
)

topic = Commands()

_feature_options = together(
    click.option("--features", metavar="FORMULAS", help="In place of the inputs: 'x1, x2, x1*x2'."),
    click.option(
        "--kernel", metavar="poly:N[:C]", help="The kernel (C + x.x')**N. C is 1 by default."
    ),
)


def _table_question(command: Callback) -> Callback:
    """TABLE with its options, passed as ``table``, and ``report``, which puts a result out."""

    @click.argument("path", metavar="TABLE")
    @table_options
    @certificate_option
    @proof_option
    @latex_option
    @json_option
    @functools.wraps(command)
    def with_table(
        path: str,
        read_table: TableReader,
        certificate: Path | None,
        proof: bool,
        latex: bool,
        **given: Any,
    ) -> Any:
        def report(result: Any) -> ExitStatus:
            save_certificate(result, certificate)
            text = methodcaller("to_latex" if latex else "to_text") if latex or proof else str
            return show(result, text)

        refuse_two_formats(proof, latex)
        return command(table=table_in_full(path, read_table), report=report, **given)

    return with_table


def _refuse_positive(table: Any) -> None:
    """For a command that takes each label as it is."""
    if table.chosen is not None and click.get_current_context().params["positive"] is not None:
        raise click.UsageError("this takes each label as it is, so --positive does not apply")


def _condition_options(command: Callback) -> Callback:
    """The side conditions, under their names in Python. It stands below ``_table_question``."""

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
        given |= {"bias": not no_bias, "threshold": threshold}
        if signs is not None:
            given["signs"] = signs.replace(",", "").replace(" ", "")
        if bounds is not None:
            with located("--bounds"):
                count = len(given["table"].columns)
                if given.get("features"):  # The function counts them.
                    count = bounds.count(",") + 1
                given["bounds"] = parse_ranges(bounds, count)
        if threshold not in (None, "shared"):
            with located("--threshold"):
                given["threshold"] = parse_ranges(str(threshold), 1)[0]
        return command(**given)

    return with_conditions


@topic.command(python="separate", guesses="separable separability classify hyperplane perceptron")
@_table_question
@_feature_options
@_condition_options
@plot_option
@timeout_option
def separate(table: xn.Table, report: Callback, plot: Path | None, **given: Any) -> ExitStatus:
    """Separate two classes by a plane, or prove that none does.

    TABLE is a CSV or TSV file whose last column holds two labels, or bits like 0110.

    \b
    exactnn separate data.csv --certificate=proof.json
    exactnn separate data.csv --bounds=-1:1 --threshold=1 --fires='>='
    exactnn separate 0110 --features="x1, x2, x1*x2"
    """
    cut = xn.separate(table, progress=True, **given)
    status = report(cut)
    save_plot(plot, "separation", table, cut=cut)
    return status


@topic.command(python="max_margin", guesses="svm support-vectors kernel")
@_table_question
@_feature_options
@_condition_options
@click.option(
    "--norm",
    type=click.Choice(["1", "2", "inf", "sum"]),
    default="2",
    show_default=True,
    help="How distance is measured. sum: in the unit's sum, which needs --bounds.",
)
@plot_option
@timeout_option
def margin(table: xn.Table, report: Callback, plot: Path | None, **given: Any) -> ExitStatus:
    """Find the separating plane with the largest margin.

    The margin is the distance from the hyperplane to the nearest row.

    \b
    exactnn margin data.csv --norm=inf
    exactnn margin 0110 --kernel=poly:2
    """
    best = xn.max_margin(table, progress=True, **given)
    status = report(best)
    save_plot(plot, "separation", table, cut=best)
    return status


@topic.command(python="weak_separation", guesses="logistic overlap")
@_table_question
@timeout_option
def weak_separation(table: xn.Table, report: Callback, **given: Any) -> ExitStatus:
    """Tell complete and quasi-complete separation from overlap.

    Logistic regression has a finite best fit only if the classes overlap.

    \b
    exactnn weak-separation data.csv
    """
    return report(xn.weak_separation(table, progress=True, **given))


_WAYS = {"pairs": "separate_pairs", "rest": "separate_from_rest", "machine": "linear_machine"}


@topic.command(
    python="separate_pairs separate_from_rest linear_machine", guesses="multiclass classify"
)
@_table_question
@_condition_options
@click.option(
    "--by",
    type=click.Choice(list(_WAYS)),
    default="pairs",
    show_default=True,
    help="Pair by pair, each against the rest, or by one linear machine.",
)
@timeout_option
def classes(table: xn.Table, report: Callback, by: str, **given: Any) -> ExitStatus:
    """Separate more than two classes.

    A linear machine gives each class a unit, and a row to the class with the largest sum.

    \b
    exactnn classes iris.csv --by=machine
    """
    _refuse_positive(table)
    return report(getattr(xn, _WAYS[by])(table, progress=True, **given))


@topic.command(python="separate_layer")
@_table_question
@_condition_options
@click.option(
    "--best", is_flag=True, help="Keep the sums as far from the thresholds as --bounds allow."
)
@timeout_option
def layer(table: xn.Table, report: Callback, **given: Any) -> ExitStatus:
    """Find one layer of threshold units for a table.

    Each label column gets a unit; so does each class, where one column has more than two.

    \b
    exactnn layer decoder.csv --bounds=-1:1 --threshold=shared --best
    """
    return report(xn.separate_layer(table, progress=True, **given))


@topic.command(python="linear_fit", guesses="regression least-squares lstsq")
@_table_question
@click.option("--no-bias", is_flag=True, help="Fit w.x alone.")
@timeout_option
def fit(table: xn.Table, report: Callback, no_bias: bool, **given: Any) -> ExitStatus:
    """Fit a linear unit to values, exactly or by least squares.

    If no unit gives the values of the label column, a few rows show why.

    \b
    exactnn fit tetris.csv --no-bias --proof
    """
    _refuse_positive(table)
    return report(xn.linear_fit(table, bias=not no_bias, progress=True, **given))


@topic.command(python="lowest_degree", guesses="polynomial kernel")
@_table_question
@click.option("--max-degree", type=click.IntRange(0), help="Try no higher degree than this.")
@plot_option
@timeout_option
def degree(table: xn.Table, report: Callback, plot: Path | None, **given: Any) -> ExitStatus:
    """Find a separating polynomial of the lowest degree.

    The certificate also proves that the degree below is not enough.

    \b
    exactnn degree parity.csv --proof
    """
    found = xn.lowest_degree(table, progress=True, **given)
    status = report(found)
    save_plot(plot, "separation", table, cut=found)
    return status


@topic.command(python="shatter", guesses="vc vc-dimension labellings")
@click.argument("path", metavar="POINTS")
@LAYOUT_OPTIONS
@_feature_options
@click.option("--no-bias", is_flag=True, help="The hyperplanes go through the origin.")
@certificate_option
@timeout_option
@json_option
def shatter(path: str, no_bias: bool, certificate: Path | None, **given: Any) -> ExitStatus:
    """Name the labellings of some points that no plane makes.

    POINTS is a file with a point in each row, and no labels. A labelling has a 1 or a 0 for each
    row. The certificate proves that the first one that is missing fails.

    \b
    exactnn shatter data.csv --ignore=label --kernel=poly:2
    """
    table = read_unlabelled(path, given)
    given |= {"columns": table.columns, "bias": not no_bias}
    found = xn.shatter(table.inputs, progress=True, **given)
    save_certificate(found, certificate)
    return show(found)


@topic.command(python="fewest_to_drop", guesses="outliers")
@_table_question
@_condition_options
@timeout_option
def drop(table: xn.Table, report: Callback, **given: Any) -> ExitStatus:
    """Find the fewest rows to drop so that the rest separate.

    If time runs out, it prints the best set found and a lower bound, and exits with 3.

    \b
    exactnn drop data.csv --timeout=60
    """
    found = xn.fewest_to_drop(table, progress=True, **given)
    report(found)
    return ExitStatus.ANSWERED if found.minimal else ExitStatus.PAST_LIMIT
