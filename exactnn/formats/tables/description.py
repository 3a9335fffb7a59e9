"""The comment in which a saved table says what its cells alone leave open.

    # exactnn table: inputs=2 outputs=1 positive=cat label=cat label=dog

The header and the rows follow it, and nothing about their layout is then inferred.
"""

import csv
import io
import re
from typing import NamedTuple
from urllib.parse import quote, unquote

import numpy as np

from exactnn.base.errors import InputError
from exactnn.base.numerals import excerpt
from exactnn.formats.tables.layout import Body, FileRow, has_number, is_comment, split_rows
from exactnn.tables.labels import LetterCase, label_key, label_text
from exactnn.tables.table import Table

_OPENING = "# exactnn table:"
_LINE = re.compile(rf'(?:\A|(?<=[\r\n]))[ "]*{_OPENING}([^\r\n]*)')
_DELIMITERS = ",;\t|"
_ESCAPED = re.compile(r'[\s%,;|"]')
"""Without these characters the line is one cell under any delimiter, and needs no quotes."""
_SETTING = re.compile(
    r"(?:inputs|outputs|unnamed)=[0-9]{1,9}|(?:positive|dont-care|label)=.+|case=(?:keep|ignore)"
)


class Description(NamedTuple):
    inputs: int
    outputs: int
    unnamed: int | None = None
    """How many columns have no name, where any has none."""
    positive: str | None = None
    dont_care: str | None = None
    case: LetterCase = None
    labels: tuple[str, ...] = ()
    """Labels that are to be taken as written, and are classes even if no row has them."""

    @staticmethod
    def of(table: Table) -> "Description":
        used = set(np.unique(table.codes).tolist())
        labels = tuple(
            label_text(label)
            for code, label in enumerate(table.classes)
            if isinstance(label, str) or code not in used
        )
        mark = "-"
        while mark in labels:
            mark += "-"
        return Description(
            len(table.columns),
            len(table.label_columns),
            (table.columns + table.label_columns).count("") or None,
            None if table.chosen is None else label_text(table.chosen),
            None if table.care.all() else mark,
            "keep" if len(set(map(label_key, table.classes))) < len(table.classes) else None,
            labels,
        )

    def __str__(self) -> str:
        keys = [key.replace("_", "-") for key in self._fields[:-1]] + ["label"] * len(self.labels)
        settings = [
            f"{key}={_ESCAPED.sub(lambda found: quote(found[0]), str(value))}"
            for key, value in zip(keys, [*self[:-1], *self.labels])
            if value is not None
        ]
        return " ".join([_OPENING, *settings])


def read_described(text: str, header: bool | None) -> tuple[Description, Body, str] | None:
    """The description, the table below it and its delimiter. None if the text has no such line."""
    line = _LINE.search(text) if _OPENING in text else None
    if line is None:
        return None
    description = _parse(line[1].rstrip(f'" {_DELIMITERS}'))
    before, width = text[: line.start()], description.inputs + description.outputs
    number = len(before.splitlines()) + 1
    for delimiter in _DELIMITERS:
        rows = _literal_rows(text[line.end() :], delimiter, number)
        cells = rows[0].cells if rows else []
        has_width = len(cells) >= width and not any(cells[width:])
        if has_width and cells[:width].count("") <= (description.unnamed or 0):
            break
    else:
        raise InputError(
            f"row {number} describes {width} columns, but the next row has not as many names: "
            "correct one of the two, or delete the description"
        )
    if any(len(cells) >= width and has_number(cells) for _, cells in split_rows(before, delimiter)):
        raise InputError(f"row {number} describes a table, but there is data above it")
    titles = None if header is False else rows.pop(0).cells[:width]
    trimmed = (FileRow.of(*row) for row in rows)
    kept = [r for r in trimmed if r.cells and not (description.inputs and is_comment(r.cells))]
    return description, Body(titles, kept, width), delimiter


def _parse(text: str) -> Description:
    settings = []
    for word in text.split():
        if not _SETTING.fullmatch(word):
            raise InputError(f"{excerpt(word)} after {_OPENING!r} is no setting of a table")
        key, _, value = word.partition("=")
        settings.append((key, unquote(value)))
    given = dict(settings)
    if not {"inputs", "outputs"} <= given.keys():
        raise InputError(f"{_OPENING!r} must be followed by inputs= and outputs=")
    return Description(
        int(given["inputs"]),
        int(given["outputs"]),
        int(given.get("unnamed", 0)) or None,
        given.get("positive"),
        given.get("dont-care"),
        "keep" if given.get("case") == "keep" else "ignore" if "case" in given else None,
        tuple(value for key, value in settings if key == "label"),
    )


def _literal_rows(text: str, delimiter: str, first: int) -> list[FileRow]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        return [FileRow(number, cells) for number, cells in enumerate(reader, first) if cells]
    except csv.Error as error:
        raise InputError(f"row {first + reader.line_num - 1}: {error}") from error
