"""The options that say how a command reads its table."""

import functools
import os
import re
from collections.abc import Callable
from typing import Any

import click

import exactnn as xn
from exactnn.base.errors import InputError
from exactnn.base.numerals import excerpt
from exactnn.base.wording import counted
from exactnn.cli.options import Command

_LABEL_OPTIONS = (
    click.option(
        "--label",
        metavar="COLUMN",
        multiple=True,
        help="The label column, by name or by number from 1; several outputs as a,b. "
        "[default: the last]",
    ),
    click.option(
        "--positive",
        metavar="LABEL",
        help="The positive label. [default: 1, true or yes, else the later of two]",
    ),
)
_LAYOUT_OPTIONS = (
    click.option("--ignore", metavar="COLUMN", multiple=True, help="Columns to leave out."),
    click.option(
        "--header/--no-header",
        default=None,
        help="Whether the first row names the columns. [default: read from the file]",
    ),
    click.option(
        "--decimal",
        type=click.Choice([".", ","]),
        help="The decimal mark, where cells like 1,234 leave it open.",
    ),
)


def table_options(command: Command) -> Command:
    """Add the options. The command gets ``read_table``, which takes a path and gives a Table."""

    @functools.wraps(command)
    def with_reader(*arguments: Any, **options: Any) -> Any:
        reading = {key: options.pop(key) for key in ("ignore", "positive", "header", "decimal")}
        reading["label"] = options.pop("label") or None

        def read_table(path: str, **defaults: Any) -> Any:
            given = {key: value for key, value in reading.items() if value is not None}
            return xn.load_table(path, **defaults | given)

        return command(*arguments, read_table=read_table, **options)

    for option in reversed(_LABEL_OPTIONS + _LAYOUT_OPTIONS):
        with_reader = option(with_reader)
    return with_reader


def table_or_truth(given: str, read_table: Callable[..., Any], **defaults: Any) -> Any:
    """A truth table typed in place, such as 01-1, as it is; anything else is read as a file."""
    if os.path.exists(given) or "." in given:
        return read_table(given, **defaults)
    if not re.fullmatch(r"[-01xX*?_, ]*[01][-01xX*?_, ]*", given):
        raise InputError(f"{excerpt(given)} is no file, and no truth table such as 0110")
    return given


def table_in_full(given: str, read_table: Callable[..., Any], **defaults: Any) -> Any:
    """The same as a Table, for the questions that take no truth table as text."""
    table = table_or_truth(given, read_table, **defaults)
    if not isinstance(table, str):
        return table
    from exactnn.separation.threshold.truth_tables import as_table

    return as_table(table)


def table_for(net: Any, given: str, read_table: Callable[..., Any]) -> Any:
    """The table that a network is checked on. With several outputs, the last columns are theirs."""
    defaults = {"inputs": net.input_count} if net.output_count > 1 else {}
    return table_or_truth(given, read_table, **defaults)


def table_argument(command: Command) -> Command:
    """TABLE, a file or a truth table, with the options for reading it, passed as ``table``."""

    @click.argument("table")
    @table_options
    @functools.wraps(command)
    def with_table(table: str, read_table: Callable[..., Any], **given: Any) -> Any:
        return command(table=table_or_truth(table, read_table), **given)

    return with_table


def table_option(required: bool) -> Callable[[Command], Command]:
    """``--table`` for a network, passed as ``table``. It stands below ``network_options``."""

    def decorate(command: Command) -> Command:
        @click.option(
            "--table", metavar="FILE", required=required, help="A file of rows, or bits like 0110."
        )
        @table_options
        @functools.wraps(command)
        def with_table(table: str | None, read_table: Callable[..., Any], **given: Any) -> Any:
            rows = None if table is None else table_for(given["net"], table, read_table)
            return command(table=rows, **given)

        return with_table

    return decorate


def points_option(help_text: str) -> Callable[[Command], Command]:
    """``--points``, passed as ``rows``. It stands below ``network_options``."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_rows(points_file: str | None, **given: Any) -> Any:
            layout = {key: given.pop(key) for key in ("ignore", "header", "decimal")}
            if points_file is not None:
                rows = _read_points(points_file, given["net"].input_names, layout)
                return command(rows=rows, **given)
            if any(value not in (None, ()) for value in layout.values()):
                raise click.UsageError("--ignore, --header and --decimal go with --points")
            return command(rows=None, **given)

        for option in reversed(_LAYOUT_OPTIONS):
            with_rows = option(with_rows)
        return click.option("--points", "points_file", metavar="FILE", help=help_text)(with_rows)

    return decorate


def _read_points(path: str, names: tuple[str, ...], layout: dict[str, Any]) -> Any:
    """A table with no labels, as its rows. Columns named as the inputs are picked by name."""
    table = xn.load_table(path, label=[], **layout)
    if all(table.columns.count(name) == 1 for name in names):
        return table.inputs[:, [table.columns.index(name) for name in names]]
    if len(table.columns) != len(names):
        raise InputError(f"{path} has {counted(len(table.columns), 'column')}, not {len(names)}")
    return table.inputs
