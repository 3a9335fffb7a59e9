"""Printed tables as HTML and printed formulas as LaTeX, for Jupyter. Users' text stays text."""

import html
import re
from collections.abc import Sequence
from typing import NamedTuple

from exactnn.base.numerals import aligned

_LONGEST_TYPESET = 5_000
"""Browsers take long over more, so it is left as plain text."""

_TOKEN = re.compile(
    r"""(?P<quoted>'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")
      | (?P<top>[0-9]+)/(?P<bottom>[0-9]+)
      | \*\*(?P<exponent>[0-9]+)
      | (?P<letter>[A-Za-z])(?P<index>[0-9]+(?:_[0-9]+)?)?(?![\w(])
      | (?P<word>[^\W0-9]\w*)
      | (?P<tight>\*(?=[A-Za-z][0-9_]*\b|\())
      | [<>]=
      | .""",
    re.VERBOSE | re.DOTALL,
)
_SYMBOLS = {"*": r"\cdot ", "<=": r"\le ", ">=": r"\ge "}
_ESCAPES = {mark: "\\" + mark for mark in "#$%&_{}"} | {mark: f"{{{mark}}}" for mark in "<>|"}
_ESCAPES |= {"\\": r"\backslash ", "^": r"\hat{\ }", "~": r"{\sim}"}
_ESCAPED = re.compile(f"([{re.escape(''.join(_ESCAPES))}])")


class Cells(NamedTuple):
    """A printed table, whose first row is the heading, and a line above and below it."""

    rows: Sequence[Sequence[str]]
    left: bool = False
    above: str = ""
    below: str = ""

    def __str__(self) -> str:
        return "\n".join(filter(None, [self.above, aligned(self.rows, self.left), self.below]))

    def to_html(self) -> str:
        """The classes keep MathJax from typesetting a cell with dollar signs."""
        style = f'style="text-align: {"left" if self.left else "right"}"'

        def line(tag: str, row: Sequence[str]) -> str:
            return f"<tr>{''.join(f'<{tag} {style}>{html.escape(c)}</{tag}>' for c in row)}</tr>"

        head, body = line("th", self.rows[0]), "\n".join(line("td", row) for row in self.rows[1:])
        above, below = (text and f"<p>{html.escape(text)}</p>" for text in (self.above, self.below))
        table = f"<table><thead>{head}</thead><tbody>\n{body}\n</tbody></table>"
        return f'<div class="tex2jax_ignore mathjax_ignore">{above}{table}{below}</div>'


def typeset(text: str, formulas: Sequence[str]) -> str | None:
    r"""The same text as LaTeX, in which these formulas are typeset. None if it holds none of them.

    >>> print(typeset("So x1**2 - 1/2*y >= 0.", ["x1**2 - 1/2*y >= 0"]))
    $\begin{array}{l}\text{So }x_{1}^{2} - \frac{1}{2}\,y \ge  0\text{.}\end{array}$
    """
    if not formulas or len(text) > _LONGEST_TYPESET:
        return None
    choices = "|".join(map(re.escape, sorted(formulas, key=len, reverse=True)))
    lines = [re.split(rf"(?<!\S)({choices})(?=\.?(?!\S))", line) for line in text.split("\n")]
    if max(map(len, lines)) == 1:
        return None
    rows = (
        "".join(_TOKEN.sub(_math, part) if k % 2 else _text(part) for k, part in enumerate(parts))
        for parts in lines
    )
    return r"$\begin{array}{l}" + r" \\[2pt] ".join(rows) + r"\end{array}$"


def _math(token: re.Match[str]) -> str:
    if token["top"]:
        return rf"\frac{{{token['top']}}}{{{token['bottom']}}}"
    if token["exponent"]:
        return f"^{{{token['exponent']}}}"
    if token["index"]:
        return f"{token['letter']}_{{{token['index'].replace('_', ',')}}}"
    if token["tight"]:
        return r"\,"
    if token["letter"] or token[0] in set("0123456789.,+-=()[] "):
        return token[0]
    return _SYMBOLS.get(token[0]) or (f"{token[0]} " if token[0] in ("<", ">") else _text(token[0]))


def _text(text: str) -> str:
    r"""Special characters stand outside ``\text``, within which renderers read them differently."""
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    pieces = filter(None, _ESCAPED.split(text))
    return "".join(_ESCAPES.get(piece) or rf"\text{{{piece}}}" for piece in pieces)
