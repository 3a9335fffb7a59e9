"""Tables in Weka's ARFF format. The cells stay text, so that their numbers are read exactly."""

import re
from typing import NamedTuple

from exactnn.base.errors import InputError
from exactnn.base.files import located
from exactnn.base.numerals import excerpt
from exactnn.formats.tables.layout import Body, FileRow, check_cell_count, numbered_lines

_OPENING = re.compile(r"(?:\s|%[^\r\n]*+)*+@relation\s", re.IGNORECASE)
_DATA = re.compile(r"@data\s*(%|$)", re.IGNORECASE)
_WORD = re.compile(r"""%.*|'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[{}'"]|[^\s,{}%'"]+""")
_SPECIAL = re.compile(r"""[{}%'"?]""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


class _Attribute(NamedTuple):
    name: str
    default: str
    """Its cell in a sparse row that does not mention it."""
    values: frozenset[str] | None = None
    """Those that a nominal attribute may have."""


def read_arff(text: str) -> Body | None:
    """None if the text is not ARFF. A missing value gives an empty cell."""
    if not _OPENING.match(text):
        return None
    lines, attributes = numbered_lines(text, "%")[1:], []
    width = next((k for k, (_, line) in enumerate(lines) if _DATA.match(line)), len(lines))
    check_cell_count(len(lines[width + 1 :]), width)
    for number, line in lines[:width]:
        with located(f"row {number}"):
            attributes.append(_attribute(_words(line)))
    if not 0 < width < len(lines) - 1:
        raise InputError("an ARFF file needs attributes, the line @data, and rows below that")
    nominal = [(place, each) for place, each in enumerate(attributes) if each.values is not None]
    rows = []
    for number, line in lines[width + 1 :]:
        try:
            rows.append(FileRow(number, _cells(line, attributes, nominal)))
        except InputError:
            with located(f"row {number}"):
                raise
    return Body([each.name for each in attributes], rows, len(attributes))


def _words(line: str) -> list[str]:
    """The words before any comment, with their quotes. Commas part them, and so do spaces."""
    words = [word for word in _WORD.findall(line) if word[0] != "%"]
    if "'" in words or '"' in words:
        raise InputError("a quote is left open")
    return words


def _value(word: str) -> str:
    if word[0] in "'\"":
        return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), word[1:-1])
    return "" if word == "?" else word


def _attribute(words: list[str]) -> _Attribute:
    match [word.lower() for word in words]:
        case ["@attribute", _, "numeric" | "real" | "integer", *_]:
            return _Attribute(_value(words[1]), "0")
        case ["@attribute", _, "string" | "date", *_]:
            return _Attribute(_value(words[1]), "")
        case ["@attribute", _, "{", _, *_, "}"]:
            values = list(map(_value, words[3:-1]))
            return _Attribute(_value(words[1]), values[0], frozenset([*values, ""]))
    raise InputError(
        f"{excerpt(' '.join(words))} is neither @data nor an @attribute that is numeric, nominal, "
        "a string or a date"
    )


def _cells(
    line: str, attributes: list[_Attribute], nominal: list[tuple[int, _Attribute]]
) -> list[str]:
    if not _SPECIAL.search(line):
        cells = line.replace(",", " ").split()
    elif "{" in (words := _words(line))[1:]:
        raise InputError("a row has a weight, which a table cannot hold")
    else:
        cells = _sparse_cells(words, attributes) if words[:1] == ["{"] else list(map(_value, words))
    if len(cells) != len(attributes):
        raise InputError(f"it has {len(cells)} values, but there are {len(attributes)} attributes")
    for place, (name, _, values) in nominal:
        if values is not None and cells[place] not in values:
            raise InputError(f"{excerpt(cells[place])} is no declared value of {excerpt(name)}")
    return cells


def _sparse_cells(words: list[str], attributes: list[_Attribute]) -> list[str]:
    if words[-1] != "}" or len(words) % 2:
        raise InputError("a sparse row is written {INDEX VALUE, INDEX VALUE}")
    cells, last = [each.default for each in attributes], -1
    for index, word in zip(words[1:-1:2], words[2::2]):
        if not (re.fullmatch("[0-9]{1,9}", index) and last < int(index) < len(cells)):
            raise InputError(f"indices must rise from 0 to {len(cells) - 1}, not {excerpt(index)}")
        cells[last := int(index)] = _value(word)
    return cells
