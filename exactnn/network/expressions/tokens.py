"""The numbers, names and symbols of infix text, as people type them and as books print them."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from exactnn.base.errors import InputError
from exactnn.base.numerals import excerpt
from exactnn.network.expressions.operations import IRRATIONAL

_SPELLINGS = {
    "^": "**",
    "\N{MINUS SIGN}": "-",
    "\N{EN DASH}": "-",
    "\N{MULTIPLICATION SIGN}": "*",
    "\N{MIDDLE DOT}": "*",
    "\N{DOT OPERATOR}": "*",
    "\N{ASTERISK OPERATOR}": "*",
    "\N{DIVIDES}": "|",
    "\N{LESS-THAN OR EQUAL TO}": "<=",
    "\N{LESS-THAN OR SLANTED EQUAL TO}": "<=",
    "\N{GREATER-THAN OR EQUAL TO}": ">=",
    "\N{GREATER-THAN OR SLANTED EQUAL TO}": ">=",
    "\N{LOGICAL AND}": "and",
    "\N{LOGICAL OR}": "or",
    "\N{NOT SIGN}": "not",
}

_TOKEN = re.compile(
    r"""(?P<space>\s+|\#[^\n]*)
      | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[\u00bc-\u00be\u2150-\u215e])
      | (?P<name>[^\W\d]\w*)
      | (?P<symbol>\*\*|[<>=]=?|[-+*/(){}|,;&"""
    + "".join(_SPELLINGS)
    + r"""])
      | (?P<other>.)""",
    re.VERBOSE,
)

_HINTS = {"[": ": name inputs x1, x2, ...", "\N{SQUARE ROOT}": f": {IRRATIONAL}"}
_HINTS |= dict.fromkeys("~!\N{NOT EQUAL TO}", ": write 'not' before a condition")
_RUN_TOGETHER = re.compile(
    r"0(?:x[0-9a-f]+|o[0-7]+|b[01]+)\b|[0-9.]+(?:_|e\b(?![-+][0-9])|e[-+]?[0-9]+[^\W\d])"
    r"|[0-9]*\.[0-9]*\([0-9]+\)",
    re.IGNORECASE,
)
"""A number and a factor that may also be one number: 0x1F, 1_000, 2e, 2e3x, or 0.1(6) for 1/6."""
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
    follows_space: bool

    @property
    def word(self) -> str:
        """Its key in a table of operators."""
        return self.text if self.kind == "name" else self.kind

    def __str__(self) -> str:
        return "the end" if self.kind == "end" else excerpt(self.text)


def tokenize(text: str, known: Iterable[str]) -> list[Token]:
    """``known`` are names that the text may use."""
    tokens, starts_line, end = [], False, 0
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
        elif kind == "number" and (run := _RUN_TOGETHER.match(text, match.start())):
            raise InputError(f"{place(text, match.start())}: {_two_readings(run[0])}")
        elif kind == "name":
            plain = word if word.isascii() else _plain_name(text, match)
            if (first := spellings.setdefault(plain, word)) != word:
                raise InputError(
                    f"{place(text, match.start())}: {excerpt(word)} and {excerpt(first)} would be "
                    "two names: spell them alike"
                )
        kind = _SPELLINGS.get(word, word) if kind == "symbol" else kind
        tokens.append(Token(kind, word, match.start(), starts_line, match.start() > end))
        starts_line, end = False, match.end()
    _refuse_names_as_exponents(text, tokens, {*spellings, *known})
    return [*tokens, Token("end", "", len(text), starts_line, True)]


def _two_readings(text: str) -> str:
    return f"{excerpt(text)} has two readings: write the number in plain digits, and * in a product"


def _refuse_names_as_exponents(text: str, tokens: list[Token], names: set[str]) -> None:
    """Where e1 is a name, 2e1 may be twice that."""
    if exponents := tuple(name for name in names if re.fullmatch("[eE][0-9]+", name)):
        for token in tokens:
            if token.kind == "number" and token.text.endswith(exponents):
                raise InputError(f"{place(text, token.offset)}: {_two_readings(token.text)}")


def _plain_name(text: str, name: re.Match[str]) -> str:
    """Python's patterns take powers and most numerals for letters. A name may hold subscripts."""
    for offset, letter in enumerate(name[0], name.start()):
        style = unicodedata.decomposition(letter).partition(" ")[0]
        is_index = style == "<sub>" and offset > name.start()
        is_numeral = unicodedata.category(letter) in ("No", "Nl") or name[0].isnumeric()
        if style == "<super>" or _RAISED.match(letter):
            raise InputError(f"{place(text, offset)}: unexpected {letter!r}: write a power with ^")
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
