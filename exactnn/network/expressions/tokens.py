"""The words of an expression, each with its place."""

import re
from typing import NamedTuple

from exactnn.base.errors import InputError
from exactnn.base.numerals import excerpt

_TOKEN = re.compile(
    r"""(?P<space>\s+|\#[^\n]*)
      | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
      | (?P<name>[^\W\d]\w*)
      | (?P<symbol>\*\*|[<>]=?|[-+*/(),;&=\u2212\u2013\u00d7\u00b7\u2264\u2265])
      | (?P<other>.)""",
    re.VERBOSE,
)

_TYPESET = {
    "\N{MINUS SIGN}": "-",
    "\N{EN DASH}": "-",
    "\N{MULTIPLICATION SIGN}": "*",
    "\N{MIDDLE DOT}": "*",
    "\N{LESS-THAN OR EQUAL TO}": "<=",
    "\N{GREATER-THAN OR EQUAL TO}": ">=",
}

_HINTS = {"^": ": write a power as **", "|": ": write abs(...)", "[": ": name inputs x1, x2, ..."}
_SUPERSCRIPTS = re.compile("[\u00b2\u00b3\u00b9\u2070\u2074-\u2079]")


class Token(NamedTuple):
    kind: str
    """number, name, end, or the symbol itself."""
    text: str
    offset: int
    starts_line: bool

    def __str__(self) -> str:
        return "the end" if self.kind == "end" else excerpt(self.text)


def tokenize(text: str) -> list[Token]:
    # Unicode counts a raised digit as a letter, which would make x squared the name of an input.
    if raised := _SUPERSCRIPTS.search(text):
        raise InputError(f"{place(text, raised.start())}: unexpected {raised[0]!r}{_HINTS['^']}")
    tokens, starts_line = [], False
    for match in _TOKEN.finditer(text):
        kind, word = match.lastgroup or "", match[0]
        if kind == "space":
            starts_line = starts_line or "\n" in word
            continue
        if kind == "other":
            hint = _HINTS.get(word, "")
            raise InputError(f"{place(text, match.start())}: unexpected {word!r}{hint}")
        kind = _TYPESET.get(word, word) if kind == "symbol" else kind
        tokens.append(Token(kind, word, match.start(), starts_line))
        starts_line = False
    return [*tokens, Token("end", "", len(text), starts_line)]


def place(text: str, offset: int) -> str:
    """Where an offset lies, with the text around it."""
    start = text.rfind("\n", 0, offset) + 1
    line_number = text.count("\n", 0, offset) + 1
    line = f"line {line_number}, " if "\n" in text.rstrip() else ""
    near = text[max(start, offset - 15) : offset + 15].partition("\n")[0].strip()
    return f"{line}column {offset - start + 1} of the expression" + (near and f", near {near!r}")
