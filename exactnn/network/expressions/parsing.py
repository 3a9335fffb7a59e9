"""The one parser of infix text, for formulas and for conditions. The text is never run.

It is Dijkstra's shunting yard, so neither length nor nesting uses Python's stack. A language is a
subclass of Parser, which picks its operators from the tables here and says what names and calls
mean. A new operator is a symbol in ``_TOKEN`` and a row in a table.
"""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import ClassVar, Literal, NamedTuple

from exactnn.base.errors import ExactNNError, InputError, LimitError
from exactnn.base.files import located
from exactnn.base.numerals import excerpt, parse_number
from exactnn.network.builder import Form
from exactnn.network.expressions.operations import (
    Junction,
    Positivity,
    comparison,
    joined,
    over,
    plus,
    power,
    times,
)

MAX_NESTING = 1000
"""The most brackets that may be open at once."""

_TOKEN = re.compile(
    r"""(?P<space>\s+|\#[^\n]*)
      | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[\u00bc-\u00be\u2150-\u215e])
      | (?P<name>[^\W\d]\w*)
      | (?P<symbol>\*\*|[<>=]=?|[-+*/(),;&=\u2212\u2013\u00d7\u00b7\u2264\u2265])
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

    @property
    def word(self) -> str:
        """Its key in a table of operators."""
        return self.text if self.kind == "name" else self.kind

    def __str__(self) -> str:
        return "the end" if self.kind == "end" else excerpt(self.text)


def _tokenize(text: str) -> list[Token]:
    tokens, starts_line = [], False
    spellings: dict[str, str] = {}
    for match in _TOKEN.finditer(text):
        kind, word = match.lastgroup or "", match[0]
        if kind == "space":
            starts_line = starts_line or "\n" in word
            continue
        if kind == "other":
            hint = _HINTS.get(word, "")
            raise InputError(f"{_place(text, match.start())}: unexpected {word!r}{hint}")
        if kind == "number" and not word.isascii():
            word = unicodedata.normalize("NFKC", word).replace("\N{FRACTION SLASH}", "/")
        elif kind == "number" and _SPLIT_NUMBER.match(text, match.start()):
            raise InputError(f"{_place(text, match.start())}: {COMMA_IN_A_NUMBER}")
        elif kind == "name":
            plain = word if word.isascii() else _plain_name(text, match)
            if (first := spellings.setdefault(plain, word)) != word:
                raise InputError(
                    f"{_place(text, match.start())}: {excerpt(word)} and {excerpt(first)} would be "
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
            raise InputError(f"{_place(text, offset)}: unexpected {letter!r}{_HINTS['^']}")
        if is_numeral and not is_index:
            hint = "write numbers in the digits 0 to 9, and a product with *"
            raise InputError(f"{_place(text, offset)}: unexpected {letter!r}: {hint}")
    return unicodedata.normalize("NFKC", name[0])


def _place(text: str, offset: int) -> str:
    """Where an offset lies, with the text around it."""
    start = text.rfind("\n", 0, offset) + 1
    line_number = text.count("\n", 0, offset) + 1
    line = f"line {line_number}, " if "\n" in text.rstrip() else ""
    near = text[max(start, offset - 15) : offset + 15].partition("\n")[0].strip()
    return f"{line}column {offset - start + 1} of the expression" + (near and f", near {near!r}")


Operand = Form | Positivity | Junction
"""An affine form, or a condition."""


class Operator(NamedTuple):
    precedence: int
    apply: Callable[..., Operand]
    """Takes the list of its symbols as they were written, and then its operands."""
    grouping: Literal["left", "right", "chain"] = "left"
    """A chain, such as ``a < b <= c``, is applied once, to all its operands."""
    takes_conditions: bool = False


def _compare(relations: list[str], *forms: Form) -> Operand:
    links = map(comparison, relations, forms, forms[1:])
    return joined("and", (condition for link in links for condition in link))


def _negate(_: list[str], condition: Positivity | Junction) -> Operand:
    if isinstance(condition, Junction) and condition.word == "not":
        return condition.parts[0]
    return joined("not", [condition])


def _connective(precedence: int, word: str) -> Operator:
    return Operator(precedence, lambda _, *parts: joined(word, parts), "chain", True)


SEPARATORS = dict.fromkeys(",;", _connective(1, "and"))
CONNECTIVES = {"or": _connective(2, "or"), "and": _connective(3, "and"), "&": _connective(3, "and")}
NEGATION = {"not": Operator(4, _negate, takes_conditions=True)}
RELATIONS = dict.fromkeys(("<", "<=", "=", "==", ">=", ">"), Operator(5, _compare, "chain"))
ARITHMETIC = {
    "+": Operator(6, lambda _, left, right: plus(left, right, 1)),
    "-": Operator(6, lambda _, left, right: plus(left, right, -1)),
    "*": Operator(7, lambda _, left, right: times(left, right)),
    "/": Operator(7, lambda _, left, right: over(left, right)),
    "**": Operator(9, lambda _, left, right: power(left, right), "right"),
}
SIGNS = {"+": Operator(8, lambda _, form: form), "-": Operator(8, lambda _, form: -form)}

_BRACKET = Operator(0, lambda _, inside: inside)


class _Pending(NamedTuple):
    """An operator that lacks its last operand, or an open bracket."""

    operator: Operator
    token: Token
    """For the bracket of a call, the function's name."""
    symbols: list[str]
    start: int
    """Where its operands begin on the stack."""


class Parser(ABC):
    """Reads expressions from a text, and computes their values as it goes."""

    infix: ClassVar[Mapping[str, Operator]]
    prefix: ClassVar[Mapping[str, Operator]]
    misplaced_condition: ClassVar[str] = "a condition stands where a number is needed"

    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = _tokenize(text)
        self.position = 0
        self.next = self.previous = self.tokens[0]
        self.blamed = self.next
        """The token at which an error that is raised now is reported."""
        self._operands: list[Operand] = []
        self._pending: list[_Pending] = []
        self._nesting = 0

    @abstractmethod
    def look_up(self, name: str) -> Form:
        """The value of a name, as a new Form, which the operators may change."""

    @abstractmethod
    def function(self, name: Token) -> Callable[[list[Operand]], Operand]:
        """What a call of this name does with its arguments."""

    @contextmanager
    def locating_errors(self) -> Iterator[None]:
        try:
            yield
        except ExactNNError:
            with located(_place(self.text, self.blamed.offset)):
                raise

    def take(self) -> Token:
        self.blamed = self.previous = self.next
        if self.next.kind != "end":
            self.position += 1
            self.next = self.tokens[self.position]
        return self.previous

    def skip(self, kind: str) -> bool:
        """Take the next token if it is of this kind."""
        found = self.next.kind == kind
        if found:
            self.take()
        return found

    def expression(self, ends_with_line: bool = False) -> Operand:
        """Read as far as an expression goes, and leave the token that follows it."""
        self._operand()
        while self._nesting or not (ends_with_line and self.next.starts_line):
            if operator := self.infix.get(self.next.word):
                self._push_infix(operator)
                self._operand()
            elif self.next.kind in ("number", "name", "("):
                raise InputError(f"an operator is missing before {self.take()}: a product needs *")
            elif self._nesting:
                self._reduce()
                self._continue_bracket(self.take())
            else:
                break
        self._reduce()
        return self._operands.pop()

    def as_form(self, operand: Operand) -> Form:
        if not isinstance(operand, Form):
            raise InputError(self.misplaced_condition)
        return operand

    def as_condition(self, operand: Operand) -> Positivity | Junction:
        if isinstance(operand, Form):
            raise InputError("a condition needs one of <, <=, ==, >= and >")
        return operand

    def _operand(self) -> None:
        """Read prefix operators and opening brackets, and then one number or name."""
        while True:
            token = self.take()
            if operator := self.prefix.get(token.word):
                self._pending.append(_Pending(operator, token, [token.word], len(self._operands)))
            elif token.kind == "(":
                self._open(_BRACKET, token)
            elif token.kind == "number":
                return self._operands.append(Form({}, parse_number(token.text)))
            elif token.kind != "name":
                raise InputError(f"expected a number, a name or a bracket, but found {token}")
            elif self.next.kind == "(":
                self._open_call(token)
            else:
                return self._operands.append(self.look_up(token.text))

    def _push_infix(self, operator: Operator) -> None:
        self._reduce(operator.precedence + (operator.grouping != "left"))
        token, pending = self.take(), self._pending
        if (
            operator.grouping == "chain"
            and pending
            and pending[-1].operator.precedence == operator.precedence
        ):
            pending[-1].symbols.append(token.word)
        else:
            pending.append(_Pending(operator, token, [token.word], len(self._operands) - 1))

    def _reduce(self, precedence: int = 1) -> None:
        """Apply the pending operators of at least this precedence, back to an open bracket."""
        while self._pending and self._pending[-1].operator.precedence >= precedence:
            operator, self.blamed, symbols, start = self._pending.pop()
            check = self.as_condition if operator.takes_conditions else self.as_form
            self._operands[start:] = [operator.apply(symbols, *map(check, self._operands[start:]))]

    def _open_call(self, name: Token) -> None:
        function = self.function(name)
        self.take()
        self._open(Operator(0, lambda _, *arguments: function(list(arguments))), name)

    def _open(self, bracket: Operator, token: Token) -> None:
        self._nesting += 1
        if self._nesting > MAX_NESTING:
            raise LimitError(
                f"brackets are nested past the limit of {MAX_NESTING:,}: "
                "in a formula, name the inner units"
            )
        self._pending.append(_Pending(bracket, token, [], len(self._operands)))

    def _continue_bracket(self, token: Token) -> None:
        """Handle the token after a whole operand in brackets, which is not an operator."""
        bracket, opening, _, start = self._pending[-1]
        if token.kind == "," and opening.kind == "name":
            self._operand()
        elif token.kind == ")":
            self._pending.pop()
            self._nesting -= 1
            self.blamed = opening
            self._operands[start:] = [bracket.apply([], *self._operands[start:])]
        elif token.kind in ("end", ";"):
            self.blamed = opening
            raise InputError("this bracket is never closed")
        else:
            raise InputError(f"unexpected {token}")
