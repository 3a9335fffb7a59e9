"""The words of an expression, each with its place."""

import re
import unicodedata
from typing import NamedTuple

from exactnn.base.errors import InputError
from exactnn.base.numerals import excerpt

_TOKEN = re.compile(
    r"""(?P<space>\s+|\#[^\n]*)
      | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[\u00bc-\u00be\u2150-\u215e])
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
_SPLIT_NUMBER = re.compile(r"(?<![\w.])[0-9]+,0[0-9]")
_RAISED = re.compile("[\u02b0-\u02ff]")
"""Modifier letters, among them the caret that text copied from a PDF has."""
COMMA_IN_A_NUMBER = (
    "this comma may be part of a number: write 0.5 or 1000, or else put a space after the comma"
)


class Token(NamedTuple):
    kind: str
    """number, name, end, or the symbol itself."""
    text: str
    offset: int
    starts_line: bool

    def __str__(self) -> str:
        return "the end" if self.kind == "end" else excerpt(self.text)


def tokenize(text: str) -> list[Token]:
    tokens, starts_line = [], False
    spellings: dict[str, str] = {}
    for match in _TOKEN.finditer(text):
        kind, word = match.lastgroup or "", match[0]
        if kind == "space":
            starts_line = starts_line or "\n" in word
            continue
        if kind == "other":
            hint = _HINTS.get(word, "")
            raise InputError(f"{place(text, match.start())}: unexpected {word!r}{hint}")
        if kind == "number" and not word.isascii():
            word = unicodedata.normalize("NFKC", word).replace("\N{FRACTION SLASH}", "/")
        elif kind == "number" and _SPLIT_NUMBER.match(text, match.start()):
            raise InputError(f"{place(text, match.start())}: {COMMA_IN_A_NUMBER}")
        elif kind == "name":
            plain = word if word.isascii() else _plain_name(text, match)
            if (first := spellings.setdefault(plain, word)) != word:
                raise InputError(
                    f"{place(text, match.start())}: {excerpt(word)} and {excerpt(first)} would be "
                    "two names: spell them alike"
                )
        kind = _TYPESET.get(word, word) if kind == "symbol" else kind
        tokens.append(Token(kind, word, match.start(), starts_line))
        starts_line = False
    return [*tokens, Token("end", "", len(text), starts_line)]


def _plain_name(text: str, name: re.Match[str]) -> str:
    """Python's patterns take powers and most numerals for letters. A name may hold subscripts."""
    for offset, letter in enumerate(name[0], name.start()):
        style = unicodedata.decomposition(letter).partition(" ")[0]
        is_index = style == "<sub>" and offset > name.start()
        is_numeral = unicodedata.category(letter) in ("No", "Nl") or name[0].isnumeric()
        if style == "<super>" or _RAISED.match(letter):
            raise InputError(f"{place(text, offset)}: unexpected {letter!r}{_HINTS['^']}")
        if is_numeral and not is_index:
            hint = "write numbers in the digits 0 to 9, and a product with *"
            raise InputError(f"{place(text, offset)}: unexpected {letter!r}: {hint}")
    return unicodedata.normalize("NFKC", name[0])


def place(text: str, offset: int) -> str:
    """Where an offset lies, with the text around it."""
    start = text.rfind("\n", 0, offset) + 1
    line_number = text.count("\n", 0, offset) + 1
    line = f"line {line_number}, " if "\n" in text.rstrip() else ""
    near = text[max(start, offset - 15) : offset + 15].partition("\n")[0].strip()
    return f"{line}column {offset - start + 1} of the expression" + (near and f", near {near!r}")
