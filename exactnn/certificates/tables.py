"""Confirming that a certificate is about a given table."""

from collections import defaultdict
from typing import Any, NamedTuple

from exactnn.base.errors import InputError, InvalidCertificate
from exactnn.base.numerals import excerpt, format_number, format_point
from exactnn.base.result import Json
from exactnn.certificates.demands import ClosedBox, Demands, PointClass, read_classes, read_columns
from exactnn.certificates.fields import demand, field, in_time, number, texts

_ON_SOME_ROWS = ("inseparable", "no_polynomial")
"""These kinds hold for a table once they hold for some of its rows. Others must hold every row."""

_WITH_MODEL = ("separable", "inseparable", "margin")

_Rows = dict[ClosedBox, list[int]]


class Matched(NamedTuple):
    parts: list[Json]
    """With the table's row numbers, labels and column names."""
    left_out: list[str]
    """The labels of whose rows no part says anything."""
    gaps: list[list[str]]
    """For each part, the other labels that it leaves out and that no part makes up for."""


def match_table(given: list[Json], table: Any) -> Matched:
    """Confirm that valid certificates about points are about a table.

    Rows are matched by their cells and labels, so a table may be sorted or saved in another way.
    """
    if not hasattr(table, "label_columns"):
        raise InputError(f"table must be a Table, as from load_table, not {excerpt(table)}")
    by_label: dict[str, _Rows] = defaultdict(lambda: defaultdict(list))
    asked: set[tuple[str, bool]] = set()
    cells = {}
    for index, (row, care) in enumerate(in_time(zip(table.rows.tolist(), table.care))):
        if any(care):
            cells[row], labels = table.input_texts(index), table.label_texts(index)
            by_label[",".join(labels)][_read_box(cells[row])].append(row)
            asked.update(zip(labels, map(bool, care)))
    if len(table.label_columns) > 1 or any(map(_is_layer, given)):
        demand(not any("," in output for output, _ in asked), "an output holds a comma")
    parts = [_renumbered(part, list(table.columns), by_label) for part in given]
    for part in parts:
        if part["kind"] == "inseparable" and table.open_ends is not None:
            _avoid_open_ends(part, cells)
        if _is_layer(part):
            _ask_as_the_table_does(part, asked, _text(table.positive))
    if table.chosen is not None and len(table.label_columns) == 1:
        _keep_the_positive_label(parts, _text(table.chosen))
    return Matched(parts, *_omissions(parts, list(by_label)))


def label_columns(certificate: Json) -> list[str]:
    """The names of the columns that the proof took its labels from, if it gives them."""
    first = (field(certificate, "parts", list, []) or [certificate])[0]
    return texts(field(first, "label_columns", default=[]), "the label columns")


def _is_layer(certificate: Json) -> bool:
    return certificate["kind"] in _WITH_MODEL and certificate.get("model") == "layer"


def _text(label: Any) -> Any:
    return label if label is None or isinstance(label, str) else format_number(label)


def _omissions(parts: list[Json], labels: list[str]) -> tuple[list[str], list[list[str]]]:
    """The labels that no part covers, and for each part those that it lacks.

    A part that holds only a witness needs no other rows, and covers no label for another part.
    """
    named = [{label for entry in part["classes"] for label in entry["labels"]} for part in parts]
    in_full = [own for own, part in zip(named, parts) if part["kind"] not in _ON_SOME_ROWS]
    anywhere, covered = set().union(*named), set().union(*in_full)
    gaps = []
    for own, part in zip(named, parts):
        # Only the statement of a fit does not name the labels that it is about.
        held = own if part["kind"] == "linear_fit" else covered
        missing = set() if part["kind"] in _ON_SOME_ROWS else anywhere - held
        gaps.append([label for label in labels if label in missing])
    return [label for label in labels if in_full and label not in anywhere], gaps


def _renumbered(certificate: Json, columns: list[str], by_label: dict[str, _Rows]) -> Json:
    size, complete = len(read_columns(certificate)), certificate["kind"] not in _ON_SOME_ROWS
    demand(size == len(columns), f"the proof has {size} inputs, and the table {len(columns)}")
    classes, entries = read_classes(certificate), []
    taken: list[str] = []
    for group, entry in zip(classes, certificate["classes"]):
        labels = _guess_labels(group, by_label, taken) if group.labels is None else group.labels
        taken += labels
        demand(len(set(taken)) == len(taken), "the proof gives the same label twice")
        pool: _Rows = defaultdict(list)
        for label in labels:
            for box, numbers in by_label.get(label, {}).items():
                pool[box] += numbers
        rows = [_take_row(group, index, pool) for index in in_time(range(len(group.boxes)))]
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
        for cell, x, low, high in zip(cells[row], point, *asked.classes[group].boxes[place]):
            left_out = (cell[0] == "(" and x == low) or (cell[-1] == ")" and x == high)
            demand(not left_out, f"the proof uses an end that {cell} in row {row} leaves out")


def _ask_as_the_table_does(certificate: Json, asked: set[tuple[str, bool]], positive: Any) -> None:
    """A layer's proof must demand every output as the table gives it, and none left open."""
    on, off = certificate["on"], certificate["off"]
    for output, is_cared_for in sorted(asked):
        wrong = "asks nothing at" if is_cared_for else "makes a demand of the open"
        demand((output in on + off) == is_cared_for, f"the proof {wrong} output {excerpt(output)}")
        wrong = "fire" if output in on else "rest"
        is_alike = not is_cared_for or (output in on) == (output == positive)
        demand(is_alike, f"the proof has units {wrong} at {excerpt(output)}, unlike the table")


def _keep_the_positive_label(parts: list[Json], positive: str) -> None:
    """Of the claims about one label against all others, one must be about the label named."""
    sides = [
        [entry["labels"] for entry in part["classes"]]
        for part in parts
        if part["kind"] != "linear_fit"
        and (part["kind"] not in _WITH_MODEL or part.get("model", "unit") == "unit")
        and not part.get("other_labels")
    ]
    is_kept = any(set(first) <= {positive} and positive not in second for first, second in sides)
    demand(is_kept or not sides, f"the proof's positive label is not {excerpt(positive)}")


def _guess_labels(group: PointClass, by_label: dict[str, _Rows], taken: list[str]) -> list[str]:
    """A proof about bare points fits whichever label holds them. The statement names neither."""
    free = [label for label in by_label if label not in taken] if group.boxes else []
    counts = {label: sum(box in by_label[label] for box in group.boxes) for label in free}
    return sorted(free, key=lambda label: -counts[label])[:1]


def _take_row(group: PointClass, index: int, pool: _Rows) -> int:
    numbers = pool[group.boxes[index]]
    if not numbers:
        cells = format_point(group.boxes[index].low)
        raise InvalidCertificate(f"{group.cite(index)} of the proof, {cells}, is not in the table")
    row = group.rows[index] if group.rows and group.rows[index] in numbers else numbers[0]
    numbers.remove(row)
    return row


def _read_box(cells: list[str]) -> ClosedBox:
    """Cells are numbers, or intervals such as ``[0, 1/100)``, which count with both their ends."""
    ends = [cell.strip("[()]").split(", ") for cell in cells]
    return ClosedBox(tuple(number(end[0]) for end in ends), tuple(number(end[-1]) for end in ends))
