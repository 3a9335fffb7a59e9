"""Terms in two spellings: as a reader sees them, and as the data that the proof is about.

Lean confirms by unfolding that both mean the same, so they must have the same shape.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import islice
from typing import NamedTuple

from exactnn.base.numerals import format_number
from exactnn.certificates.fields import Number

_RUN = 100
"""Longer sums and conjunctions are bracketed in groups, which bounds the depth of recursion."""
_DIGITS = 4000
"""Lean reads a numeral in quadratic time, so a longer one is joined from parts."""
_LETTER = re.compile("[A-Za-z«]")
_PLAIN = re.compile("[A-Za-z](_?[0-9]+)*")
_TAKEN = re.compile(
    "(domain|network|first|second|points|meets|layer|)(_[^']*)?|K|output|Nat|List|True|False|rfl"
    "|relu|leakyRelu|abs|step|stepFromZero|max|min|dot|isMultiple"
)
"""What a statement, a definition or a proof refers to, and so no name may hide."""

ATOM, CALL, PRODUCT, SUM, RELATION, AND, OR = range(7)


class Term(NamedTuple):
    text: str
    data: str
    level: int = ATOM
    """How loosely the text binds."""

    def within(self, level: int) -> str:
        return self.text if self.level <= level else f"({self.text})"


TRUE, FALSE = Term("True", "(Formula.truth true)"), Term("False", "(Formula.truth false)")


class Names:
    """Identifiers that are distinct, and that no text of a user can break out of."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def new(self, wanted: str) -> str:
        name = "".join(c if c.isprintable() and c not in "«»" else "?" for c in wanted) or "?"
        while name in self._taken or _TAKEN.fullmatch(name):
            name += "'"
        self._taken.add(name)
        return name if _PLAIN.fullmatch(name.rstrip("'")) else f"«{name}»"


def parameters(names: Sequence[str]) -> str:
    return f" ({' '.join(names)} : K)" if names else ""


def for_all(names: Sequence[str]) -> str:
    return f"∀ {' '.join(names)} : K, " if names else ""


def applied(function: str, arguments: Sequence[Term]) -> str:
    """The field is named where no argument shows it."""
    texts = [each.within(ATOM) for each in arguments]
    return " ".join([function, *([] if _LETTER.search("".join(texts)) else ["(K := K)"]), *texts])


def natural(value: int) -> str:
    """A natural number that only the kernel reads."""
    if (bits := value.bit_length()) <= 4 * _DIGITS:
        return f"(nat_lit {value:#x})"
    half = bits // 2
    high = f"(Nat.shiftLeft {natural(value >> half)} {natural(half)})"
    return f"(Nat.add {high} {natural(value & (1 << half) - 1)})"


def listing(items: Sequence[str]) -> str:
    if len(items) <= _RUN:
        return f"[{', '.join(items)}]"
    groups = [listing(items[k : k + _RUN]) for k in range(0, len(items), _RUN)]
    return f"(List.flatten {listing(groups)})"


def numeral(value: Number) -> Term:
    """Its data is a ``Num``."""
    top, bottom = abs(value.numerator), value.denominator
    text, data = format_number(top), f"(Num.nat {natural(top)})"
    if value < 0:
        text, data = f"-{text}", f"(Num.neg {data})"
    if bottom > 1:
        text, data = f"{text}/{format_number(bottom)}", f"(Num.div {data} {natural(bottom)})"
    return Term(text, data, ATOM if value >= 0 and bottom == 1 else PRODUCT)


def constant(value: Number) -> Term:
    text, data, level = numeral(value)
    return Term(text, f"(Expr.num {data})", level)


def variable(name: str, index: int) -> Term:
    """``index`` counts back from the last value that is defined."""
    return Term(name, f"(Expr.var {natural(index)})")


def call(function: str, hint: int, *arguments: Term) -> Term:
    text = " ".join([function, *(each.within(ATOM) for each in arguments)])
    data = " ".join(each.data for each in arguments)
    return Term(text, f"(Expr.{function} {hint} {data})", CALL)


def linear(parts: Iterable[tuple[Number, Term | None]]) -> Term:
    """A weighted sum. The part without a term is a constant."""
    signed = [(weight, term) for weight, term in parts if weight]
    if len(signed) > _RUN:
        groups = [linear(signed[k : k + _RUN]) for k in range(0, len(signed), _RUN)]
        return linear((1, group) for group in groups)
    if not signed:
        return constant(0)
    total = _product(*signed[0])
    for place, (weight, term) in enumerate(signed[1:]):
        right, (sign, name) = (
            _product(max(weight, -weight), term),
            ("+", "add") if weight > 0 else ("-", "sub"),
        )
        text = f"{total.within(SUM if place else PRODUCT)} {sign} {right.within(PRODUCT)}"
        total = Term(text, f"(Expr.{name} {total.data} {right.data})", SUM)
    return total


def _product(weight: Number, term: Term | None) -> Term:
    if term is None:
        return constant(weight)
    if weight == 1:
        return term
    if weight == -1:
        return Term(f"-{term.within(CALL)}", f"(Expr.neg {term.data})", PRODUCT)
    factor = numeral(Fraction(weight))
    text = f"{factor.text} * {term.within(CALL)}"
    return Term(text, f"(Expr.scale {factor.data} {term.data})", PRODUCT)


def relation(left: Term, sign: str, right: Term, hints: Iterator[int]) -> Term:
    name, count = {"≤": ("le", 1), "<": ("lt", 1), "=": ("eq", 2)}[sign]
    data = " ".join([*map(natural, islice(hints, count)), left.data, right.data])
    is_untyped = not _LETTER.search(left.text + right.text)
    text = f"({left.text} : K)" if is_untyped else left.text
    return Term(f"{text} {sign} {right.text}", f"(Formula.{name} {data})", RELATION)


def multiple(spacing: Number, term: Term) -> Term:
    factor = numeral(spacing)
    text = f"isMultiple {factor.within(ATOM)} {term.within(ATOM)}"
    return Term(text, f"(Formula.multiple {factor.data} {term.data})", CALL)


def negation(term: Term) -> Term:
    return Term(f"¬ {term.within(CALL)}", f"(Formula.not {term.data})", RELATION)


def every(terms: Sequence[Term]) -> Term:
    return _joined(terms, every, "∧", "and", AND) if terms else TRUE


def some(terms: Sequence[Term]) -> Term:
    return _joined(terms, some, "\N{LOGICAL OR}", "or", OR) if terms else FALSE


def _joined(
    terms: Sequence[Term], join: Callable[[Sequence[Term]], Term], sign: str, name: str, level: int
) -> Term:
    if len(terms) == 1:
        return terms[0]
    if len(terms) > _RUN:
        return join([join(terms[k : k + _RUN]) for k in range(0, len(terms), _RUN)])
    texts = [term.within(RELATION) for term in terms]
    gap = " " if sum(map(len, texts)) < 70 else "\n    "
    data = "".join(f"(Formula.{name} {term.data} " for term in terms[:-1])
    return Term(f" {sign}{gap}".join(texts), data + terms[-1].data + ")" * len(terms[1:]), level)
