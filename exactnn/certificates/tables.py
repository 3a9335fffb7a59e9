"""Confirming that a certificate is about a given table."""

from collections import defaultdict
from typing import Any

from exactnn.base.errors import InputError, InvalidCertificate, Unsupported
from exactnn.base.numerals import excerpt, format_point
from exactnn.base.result import Json
from exactnn.certificates.classes import Class, Span, read_classes, read_columns
from exactnn.certificates.demands import Demands
from exactnn.certificates.fields import demand, field, number, texts

_ON_SOME_ROWS = ("inseparable", "no_polynomial")
"""These kinds hold for a table once they hold for some of its rows. Others must hold every row."""

_Rows = dict[Span, list[int]]


def renumbered(certificate: Json, table: Any) -> tuple[Json, list[str]]:
    """The certificate with the table's row numbers, labels and column names, if it is about it.

    Rows are matched by their cells and labels, so a table may be sorted or saved in another way.
    With it come the labels whose rows it says nothing of.
    """
    if not hasattr(table, "label_columns"):
        raise InputError(f"table must be a Table, as from load_table, not {excerpt(table)}")
    cells = table.to_json()
    by_label: dict[str, _Rows] = defaultdict(lambda: defaultdict(list))
    asked: set[tuple[str, bool]] = set()
    for row, inputs, labels, care in zip(
        cells["rows"], cells["inputs"], cells["labels"], table.care
    ):
        if any(care):
            by_label[",".join(labels)][_span(inputs)].append(row)
            asked.update(zip(labels, map(bool, care)))
    whole = certificate["kind"] == "all"
    given = certificate["parts"] if whole else [certificate]
    parts = [_renumbered(part, cells["columns"], by_label) for part in given]
    for part in parts:
        if part["kind"] == "inseparable" and table.open_ends is not None:
            _avoid_open_ends(part, dict(zip(cells["rows"], cells["inputs"])))
        if part.get("model") == "layer":
            _ask_as_the_table_does(part, asked)
    held = {label for part in parts for entry in part["classes"] for label in entry["labels"]}
    is_witness = any(part["kind"] in _ON_SOME_ROWS for part in parts)
    left_out = [] if is_witness else [label for label in by_label if label not in held]
    return certificate | {"parts": parts} if whole else parts[0], left_out


def label_columns(certificate: Json) -> list[str]:
    """The names of the columns that the proof took its labels from, if it gives them."""
    first = (field(certificate, "parts", list, []) or [certificate])[0]
    return texts(field(first, "label_columns", default=[]), "the label columns")


def _renumbered(certificate: Json, columns: list[str], by_label: dict[str, _Rows]) -> Json:
    if "classes" not in certificate:
        raise Unsupported(f"a certificate of the kind {certificate['kind']!r} is about no table")
    size, complete = len(read_columns(certificate)), certificate["kind"] not in _ON_SOME_ROWS
    demand(size == len(columns), f"the proof has {size} inputs, and the table {len(columns)}")
    classes, entries = read_classes(certificate), []
    taken: list[str] = []
    for group, entry in zip(classes, certificate["classes"]):
        labels = _guess_labels(group, by_label, taken) if group.labels is None else group.labels
        demand(not set(labels) & set(taken), "two classes of the proof have the same label")
        taken += labels
        pool: _Rows = defaultdict(list)
        for label in labels:
            for span, numbers in by_label.get(label, {}).items():
                pool[span] += numbers
        rows = [_take_row(group, index, pool, complete) for index in range(len(group.spans))]
        missed = min((row for numbers in pool.values() for row in numbers), default=None)
        demand(not complete or missed is None, f"the proof leaves out row {missed} of the table")
        entries.append(entry | {"labels": labels, "rows": rows})
    taken += texts(field(certificate, "other_labels", default=[]), "the other labels")
    for label in by_label:
        demand(not complete or label in taken, f"the proof leaves out the label {excerpt(label)}")
    return certificate | {"columns": columns, "classes": entries}


def _avoid_open_ends(certificate: Json, cells: dict[int, list[str]]) -> None:
    """Rows are matched with both their ends, but a witness must lie in the intervals themselves."""
    asked = Demands(certificate)
    for group, place, _, _, point in asked.read_multipliers(certificate):
        row = certificate["classes"][group]["rows"][place]
        for cell, x, low, high in zip(cells[row], point, *asked.classes[group].spans[place]):
            left_out = (cell[0] == "(" and x == low) or (cell[-1] == ")" and x == high)
            demand(not left_out, f"the proof uses an end that {cell} in row {row} leaves out")


def _ask_as_the_table_does(certificate: Json, asked: set[tuple[str, bool]]) -> None:
    """A layer's proof must demand every output that the table gives, and none left open."""
    demanded = {text for key in ("on", "off") for text in texts(field(certificate, key), repr(key))}
    for output, is_cared_for in sorted(asked):
        wrong = "asks nothing at" if is_cared_for else "makes a demand of the open"
        demand((output in demanded) == is_cared_for, f"the proof {wrong} output {excerpt(output)}")
    single = all(len(entry["labels"]) == 1 for entry in certificate["classes"])
    demand(single, "a class of a layer must have one label")


def _guess_labels(group: Class, by_label: dict[str, _Rows], taken: list[str]) -> list[str]:
    """A proof about bare points fits whichever label holds them. The statement names neither."""
    free = [label for label in by_label if label not in taken] if group.spans else []
    counts = {label: sum(span in by_label[label] for span in group.spans) for label in free}
    return sorted(free, key=lambda label: -counts[label])[:1]


def _take_row(group: Class, index: int, pool: _Rows, complete: bool) -> int:
    numbers = pool[group.spans[index]]
    if not numbers:
        cells = format_point(group.spans[index].low)
        raise InvalidCertificate(f"{group.cite(index)} of the proof, {cells}, is not in the table")
    row = group.rows[index] if group.rows and group.rows[index] in numbers else numbers[0]
    if complete:
        numbers.remove(row)
    return row


def _span(cells: list[str]) -> Span:
    """Cells are numbers, or intervals such as ``[0, 1/100)``, which count with both their ends."""
    ends = [cell.strip("[()]").split(", ") for cell in cells]
    return Span(tuple(number(end[0]) for end in ends), tuple(number(end[-1]) for end in ends))
