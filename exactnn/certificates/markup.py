"""Paragraphs and tables that print as plain text or as LaTeX. Users' text is always escaped."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from exactnn.base.numerals import Verbatim, aligned, format_linear, format_number
from exactnn.certificates.fields import Number

_ESCAPES = str.maketrans(
    {mark: "\\" + mark for mark in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " "}
)


class Math(NamedTuple):
    text: str
    tex: str


class Tabular(NamedTuple):
    """Rows of cells, of which the first is the heading."""

    rows: list[list[str | Math]]


Paragraph = list[str | Math]
Block = Paragraph | Tabular


def symbol(text: str) -> Math:
    """A piece of a formula that the project wrote."""
    return Math(text, text.replace(">=", r"\ge").replace("<=", r"\le"))


def name(text: str) -> Math:
    return Math(text, rf"\mbox{{{text.translate(_ESCAPES)}}}")


def numeral(value: Number) -> Math:
    text = format_number(value, is_shown=True)
    top, _, bottom = text.lstrip("-").partition("/")
    return Math(text, "-" * (value < 0) + (rf"\frac{{{top}}}{{{bottom}}}" if bottom else top))


def formula(*pieces: str | Math) -> Math:
    parts = [piece if isinstance(piece, Math) else symbol(piece) for piece in pieces]
    return Math("".join(part.text for part in parts), "".join(part.tex for part in parts))


def call(function: str | Math, arguments: Iterable[Math]) -> Math:
    pieces = [piece for argument in arguments for piece in (", ", argument)]
    return formula(function, "(", *pieces[1:], ")")


def linear(weights: Sequence[Number], names: Sequence[Math], bias: Number = 0) -> Math:
    terms = [
        ("-" if weight < 0 else "+")
        + (numeral(max(weight, -weight)).tex + r"\,") * (abs(weight) != 1)
        + n.tex
        for weight, n in zip(weights, names)
        if weight
    ]
    terms += ["+" * (bias > 0) + numeral(bias).tex] if bias or not terms else []
    text = format_linear(weights, [Verbatim(each.text) for each in names], bias)
    return Math(text, " ".join(terms).removeprefix("+"))


def as_text(blocks: Iterable[Block]) -> str:
    lines = []
    for block in blocks:
        if isinstance(block, Tabular):
            rows = [list(map(_text, row)) for row in block.rows]
            lines.append(textwrap.indent(aligned(rows, left=True, gap=3), "    "))
        else:
            lines.append("".join(map(_text, block)))
    return "\n".join(lines)


def as_latex(blocks: Iterable[Block]) -> str:
    """A fragment for the body of a document. It needs no package."""
    paragraphs = []
    for block in blocks:
        if isinstance(block, Tabular):
            # The empty group keeps a cell's [ or * from being read as an option of the line break.
            head, *rows = ["{}" + " & ".join(map(_tex, row)) + r" \\" for row in block.rows]
            begin = rf"\begin{{center}}\begin{{tabular}}{{{'l' * len(block.rows[0])}}}"
            end = r"\end{tabular}\end{center}"
            paragraphs.append("\n".join([begin, head + r" \hline", *rows, end]))
        else:
            paragraphs.append("".join(map(_tex, block)))
    return "\n\n".join(paragraphs)


def _text(piece: str | Math) -> str:
    return piece.text if isinstance(piece, Math) else piece


def _tex(piece: str | Math) -> str:
    return f"${piece.tex}$" if isinstance(piece, Math) else piece.translate(_ESCAPES)
