"""The options that say how a command reads a table or a file of points."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import click

import exactnn as xn
from exactnn.base.errors import InputError
from exactnn.base.files import located
from exactnn.base.numerals import counted, excerpt
from exactnn.cli.options import Callback, Decorator, together
from exactnn.cli.printing import wants_json

_LABEL_OPTIONS = together(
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
        help="The positive label. It is asked for where it matters, unless the labels are numbers "
        "or a pair like yes and no.",
    ),
    click.option(
        "--case",
        type=click.Choice(["ignore", "keep"]),
        help="Whether labels such as A and a are one label or two.",
    ),
)
LAYOUT_OPTIONS = together(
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
    click.option("--sheet", metavar="NAME", help="The sheet of an .xlsx workbook."),
)
LAYOUT_KEYS = ("ignore", "header", "decimal", "sheet")
"""They say how to read a table and a file of points alike."""

proof_option = click.option(
    "--proof", is_flag=True, help="Print the argument, citing row numbers and column names."
)
latex_option = click.option("--latex", is_flag=True, help="Print the argument as LaTeX.")


def refuse_two_formats(proof: bool, latex: bool) -> None:
    if wants_json() and (proof or latex):
        raise click.UsageError("--json goes with neither --proof nor --latex")


class TableReader(NamedTuple):
    """The options that the user gave. Call it with a path to read that file."""

    options: dict[str, Any]

    def __call__(self, path: str, **defaults: Any) -> xn.Table:
        return xn.load_table(path, **defaults | self.options)

    def refuse_options(self, subject: str, allowed: str = "") -> None:
        """An option that would have no effect is refused."""
        for key in self.options:
            if key != allowed:
                raise click.UsageError(f"--{key} goes with {subject}")


def table_options(command: Callback) -> Callback:
    """How to read a table, passed as ``read_table``, which takes a path and gives a Table."""

    @_LABEL_OPTIONS
    @LAYOUT_OPTIONS
    @functools.wraps(command)
    def with_reader(**given: Any) -> Any:
        options = _take(given, ("label", "positive", "case", *LAYOUT_KEYS))
        return command(read_table=TableReader(options), **given)

    return with_reader


def _take(given: dict[str, Any], keys: Sequence[str]) -> dict[str, Any]:
    """Remove options from a command's arguments, and return those that the user gave."""
    return {key: value for key in keys if (value := given.pop(key, None)) not in (None, ())}


def table_or_truth(given: str, read_table: TableReader, **defaults: Any) -> Any:
    """A truth table or a formula of bits that is typed in place, as it is; or else a file."""
    from exactnn.network.expressions.formulas import is_boolean_formula

    is_formula = is_boolean_formula(given)
    if os.path.exists(given) or ("." in given and not is_formula):
        return read_table(given, **defaults)
    if not (is_formula or re.fullmatch(r"[-01xX*?_, ]*[01][-01xX*?_, ]*", given)):
        raise InputError(
            f"{excerpt(given)} is no file, and no truth table such as 0110 or 'a and not b'"
        )
    read_table.refuse_options("a file, not with a truth table", allowed="positive")
    positive = read_table.options.get("positive")
    return given if positive is None else as_rows(given).with_positive(positive)


def table_in_full(given: str, read_table: TableReader, **defaults: Any) -> Any:
    """The same as a Table, for the questions that take no truth table as text."""
    return as_rows(table_or_truth(given, read_table, **defaults))


def as_rows(table: xn.Table | str) -> xn.Table:
    """A Table as it is, and a truth table that was typed in place as a Table."""
    if not isinstance(table, str):
        return table
    from exactnn.tables.truth_tables import as_table

    return as_table(table)


def table_for(net: xn.Network, given: str, read_table: TableReader) -> Any:
    """The table that a network is checked on. With several outputs, the last columns are theirs."""
    defaults = {"inputs": net.input_count} if net.output_count > 1 else {}
    return table_or_truth(given, read_table, **defaults)


def table_argument(command: Callback) -> Callback:
    """TABLE, a file or a truth table, with the options for reading it, passed as ``table``."""

    @click.argument("table")
    @table_options
    @functools.wraps(command)
    def with_table(table: str, read_table: TableReader, **given: Any) -> Any:
        return command(table=table_or_truth(table, read_table), **given)

    return with_table


def table_option(required: bool) -> Decorator:
    """``--table`` for a network, passed as ``table``. It stands below ``network_options``."""

    def decorate(command: Callback) -> Callback:
        @click.option(
            "--table", metavar="FILE", required=required, help="A file of rows, or bits like 0110."
        )
        @table_options
        @functools.wraps(command)
        def with_table(table: str | None, read_table: TableReader, **given: Any) -> Any:
            if table is None:
                read_table.refuse_options("--table")
            rows = None if table is None else table_for(given["net"], table, read_table)
            return command(table=rows, **given)

        return with_table

    return decorate


def points_option(help_text: str) -> Decorator:
    """``--points``, a file for ``read_points``. It goes with ``LAYOUT_OPTIONS``."""
    return click.option("--points", metavar="FILE", help=help_text)


def read_unlabelled(path: str, arguments: dict[str, Any]) -> xn.Table:
    """A table with no labels. The ``LAYOUT_OPTIONS`` are taken out of the command's arguments."""
    return xn.load_table(path, label=[], **_take(arguments, LAYOUT_KEYS))


def read_points(path: str | None, names: Sequence[str], arguments: dict[str, Any]) -> Any:
    """The rows of a table with no labels, or None. Columns named as the inputs are picked by name.

    The ``LAYOUT_OPTIONS`` are taken out of the command's arguments.
    """
    if path is None:
        if _take(arguments, LAYOUT_KEYS):
            raise click.UsageError("--ignore, --header and --decimal go with --points")
        return None
    from exactnn.network.names import default_input_names
    from exactnn.tables.columns import find_names, match_columns

    table = read_unlabelled(path, arguments)
    if len(table.columns) == len(names):
        with located(path):
            return table.inputs[:, match_columns(table.columns, names, "input")]
    # Without a header the columns are called x1, x2, ..., which says nothing of what they hold.
    is_named = table.columns != default_input_names(len(table.columns))
    if not is_named or (found := find_names(table.columns, names)) is None:
        hint = ": leave some out with --ignore" * (len(table.columns) > len(names))
        raise InputError(
            f"{path} has {counted(len(table.columns), 'column')}, not {len(names)}{hint}"
        )
    return table.inputs[:, found]
