"""Tables in the sparse format of LIBSVM and SVMlight: a label, then INDEX:VALUE for each input."""

import re

from exactnn.base.errors import InputError
from exactnn.base.numerals import excerpt
from exactnn.formats.tables.layout import Body, FileRow, check_cell_count, numbered_lines
from exactnn.tables.columns import default_names

SUFFIXES = (".libsvm", ".svm", ".svmlight")

_NUMBER = r"[-+]?[0-9.]++(?:[eE][-+]?[0-9]++)?"
_ROW = re.compile(rf"({_NUMBER})(?:\s+qid:[0-9]+)?((?:\s++[0-9]{{1,9}}:{_NUMBER})*+)\s*(?:#.*)?")
_LIKE_A_ROW = re.compile(rf"{_NUMBER}(?:,[0-9]+)*+(?:\s++(?:qid|[0-9]+):\S++)*+\s*(?:#.*)?")


def read_libsvm(text: str, is_named: bool, inputs: int | None) -> Body | None:
    """None if the text is not in this format. ``is_named`` says that its file's extension is.

    The indices count from 1, unless one is 0. There are as many inputs as the last index says,
    unless ``inputs`` is given.
    """
    if not (is_named or _looks_sparse(text)):
        return None
    lines, given, indices = numbered_lines(text, "#"), [], set[int]()
    for number, line in lines:
        label, entries = _entries(number, line)
        given.append((number, label, entries))
        if not indices.issuperset(entries):
            indices.update(entries)
            check_cell_count(len(lines), max(entries))
    if not lines:
        raise InputError("it has no rows")
    first = int(0 not in indices)
    needed = max(indices, default=0) + 1 - first
    if not (inputs or needed):
        raise InputError("no row has an INDEX:VALUE pair")
    if (inputs or needed) < needed:
        raise InputError(f"its indices need {needed:,} inputs")
    width = inputs or needed
    check_cell_count(len(given), width)
    rows = []
    for number, label, entries in given:
        cells = ["0"] * width + [label]
        for index, value in entries.items():
            cells[index - first] = value
        rows.append(FileRow(number, cells))
    return Body([*default_names("x", width), "label"], rows, width + 1)


def _looks_sparse(text: str) -> bool:
    """Whether the first rows are in this format. Ask if each could be an input and a time."""
    start = text if len(text) < 2**18 else text[: 2**18].rpartition(" ")[0]
    sample = [line for _, line in numbered_lines(start, "#")[:50]]
    counts = [line.partition("#")[0].count(":") for line in sample]
    leading = next((place for place, count in enumerate(counts, 1) if count), 0)
    if not (leading and all(map(_LIKE_A_ROW.fullmatch, sample[:leading]))):
        return False
    if counts == [1] * len(sample):
        raise InputError(
            f"{excerpt(sample[0])} could be a row of LIBSVM, or an input and its label: end the "
            f"file's name in {SUFFIXES[0]}, or give it a header"
        )
    return True


def _entries(number: int, line: str) -> tuple[str, dict[int, str]]:
    match = _ROW.fullmatch(line)
    if match is None:
        raise InputError(
            f"row {number}: {excerpt(line)} is not one label and then INDEX:VALUE pairs"
        )
    words = match[2].replace(":", " ").split()
    entries = dict(zip(map(int, words[::2]), words[1::2]))
    if 2 * len(entries) < len(words):
        raise InputError(f"row {number} gives an index twice")
    return match[1], entries
