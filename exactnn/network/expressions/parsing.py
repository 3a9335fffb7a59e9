"""The one parser of infix text, for formulas and for conditions. The text is never run.

It is Dijkstra's shunting yard, so neither length nor nesting uses Python's stack. A language is a
subclass of Parser, which picks its operators from the tables here and says what names and calls
mean. A new operator is a symbol in ``tokens`` and a row in a table.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from fractions import Fraction
from typing import ClassVar, Literal, NamedTuple

from exactnn.base.errors import ExactNNError, InputError, LimitError
from exactnn.base.files import located
from exactnn.base.numerals import parse_number
from exactnn.network.builder import Form
from exactnn.network.expressions.operations import (
    Bit,
    Condition,
    Junction,
    comparison,
    joined,
    over,
    plus,
    power,
    times,
)
from exactnn.network.expressions.tokens import Token, place, tokenize

MAX_NESTING = 1000
"""The most brackets that may be open at once."""

Operand = Form | Condition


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


def _negate(_: list[str], condition: Condition) -> Operand:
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
_CLOSING = {"(": ")", "{": "}", "|": "|"}
_BAR_IN_DOUBT = (
    "it is unclear what this bar means: write * in a product, abs(...) for an absolute value, "
    "and 'or' between conditions"
)


class _Pending(NamedTuple):
    """An operator that lacks its last operand, or an open bracket."""

    operator: Operator
    token: Token
    """For the bracket of a call, the function's name."""
    symbols: list[str]
    """For a bracket, the one that opened it."""
    start: int
    """Where its operands begin on the stack."""


class Parser(ABC):
    """Reads expressions from a text, and computes their values as it goes."""

    infix: ClassVar[Mapping[str, Operator]]
    prefix: ClassVar[Mapping[str, Operator]]
    misplaced_condition: ClassVar[str] = "a condition stands where a number is needed"

    def __init__(self, text: str, known: Iterable[str] = ()) -> None:
        self.text = text
        self.tokens = tokenize(text, known)
        self.position = 0
        self.next = self.previous = self.tokens[0]
        self.blamed = self.next
        """The token at which an error that is raised now is reported."""
        self._operands: list[Operand] = []
        self._pending: list[_Pending] = []
        self._brackets: list[_Pending] = []
        self._gaps: dict[Token, Token] = {}
        """For a comparison, a later token with which a new condition may have begun."""
        self._closed_after_constant = False
        """Whether some bar that closed could also have opened, as the second does in ``|2|-x|``."""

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
            with located(place(self.text, self.blamed.offset)):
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
        while self._brackets or not (ends_with_line and self.next.starts_line):
            if operator := self.infix.get(self.next.word):
                self._push_infix(operator, self.take())
                self._operand()
            elif self._at_factor():
                self._push_product()
                self._operand()
            elif self._brackets:
                self._continue_bracket(self.take())
            else:
                break
        self._reduce()
        return self._operands.pop()

    def whole_condition(self) -> Condition:
        """Read a text that is one condition."""
        whole = self.expression()
        if self.take().kind != "end":
            hint = ": join conditions with 'and'" * (self.previous.kind == ",")
            raise InputError(f"unexpected {self.previous}{hint}")
        return self.as_condition(whole)

    def as_form(self, operand: Operand) -> Form:
        if not isinstance(operand, Form):
            raise InputError(self.misplaced_condition)
        return operand

    def is_bit(self, form: Form) -> bool:
        """Whether a form is known to be 0 or 1, so that it can stand for a condition."""
        return False

    def as_condition(self, operand: Operand) -> Condition:
        if isinstance(operand, Form):
            if self.is_bit(operand):
                return Bit(operand - Fraction(1, 2), True)
            raise InputError("a condition needs one of <, <=, ==, >= and >")
        return operand

    def _operand(self) -> None:
        """Read prefix operators and opening brackets, and then one number or name."""
        while True:
            token = self.take()
            if operator := self.prefix.get(token.word):
                self._pending.append(_Pending(operator, token, [token.word], len(self._operands)))
            elif token.kind == "(":
                self._open(_BRACKET, token, "(")
            elif token.kind == "|":
                self._open_call(token._replace(text="abs"), token)
            elif token.kind == "number":
                return self._operands.append(Form({}, parse_number(token.text)))
            elif token.kind != "name" or token.word in self.infix:
                raise InputError(f"expected a number, a name or a bracket, but found {token}")
            elif self.next.kind in ("(", "{"):
                self._open_call(token, self.next)
            else:
                return self._operands.append(self.look_up(token.text))

    def _push_infix(self, operator: Operator, token: Token) -> None:
        self._reduce(operator.precedence + (operator.grouping != "left"))
        pending = self._pending
        if (
            operator.grouping == "chain"
            and pending
            and pending[-1].operator.precedence == operator.precedence
        ):
            self.blamed = self._gaps.get(pending[-1].token, token)
            if self.blamed is not token:
                raise InputError(
                    "if this is a new condition, put 'and' before it; "
                    "if not, keep the line whole, and write * in a product"
                )
            pending[-1].symbols.append(token.word)
        else:
            pending.append(_Pending(operator, token, [token.word], len(self._operands) - 1))
        self.blamed = token
        if token.starts_line and token.kind in SIGNS:
            self._note_gap(token)

    def _note_gap(self, token: Token) -> None:
        """The conditions ``x <= 1`` and ``-y <= 2`` must not be read as ``x <= 1 - y <= 2``."""
        for each in self._pending_from(RELATIONS["<"].precedence):
            if each.token.kind in RELATIONS:
                self._gaps.setdefault(each.token, token)

    def _pending_from(self, precedence: int) -> Iterator[_Pending]:
        """The last pending operators, as far back as they have at least this precedence."""
        for each in reversed(self._pending):
            if each.operator.precedence < precedence:
                return
            yield each

    def _at_factor(self) -> bool:
        """Whether an operand follows the last one at once. A bar closes wherever it can."""
        if self.next.kind == "|":
            return not self._brackets or self._brackets[-1].symbols != ["|"]
        return self.next.kind in ("number", "name", "(")

    def _push_product(self) -> None:
        """The product of two operands that stand side by side, unless they have another reading."""
        token = self.blamed = self.next
        after_zero = token.follows_space and self.previous.text == "0"  # As in max(0 x).
        if token.kind == "number" or token.starts_line or token.word in self.prefix or after_zero:
            raise InputError(f"an operator is missing before {token}")
        if self.previous.kind == "|" or (token.kind == "|" and self._may_close()):
            self.blamed = token if token.kind == "|" else self.previous
            raise InputError(_BAR_IN_DOUBT)
        product = self.infix["*"]
        if any(each.token.kind in ("/", "**") for each in self._pending_from(product.precedence)):
            raise InputError(
                f"{token} may or may not be part of the divisor or exponent before it: "
                "use brackets, as in (1/2)x, or write *"
            )

        def apply(symbols: list[str], *factors: Operand) -> Operand:
            with located(f"with no operator before {token}, this is a product"):
                return product.apply(symbols, *factors)

        self._push_infix(product._replace(apply=apply), token._replace(kind="*"))
        if token.follows_space:
            self._note_gap(token)

    def _may_close(self) -> bool:
        """Whether the next token, a bar after an operand, may have been meant to open nothing."""
        after = self.tokens[self.position + 1]
        return after.follows_space or (after.kind in SIGNS and self._closed_after_constant)

    def _reduce(self, precedence: int = 1) -> None:
        """Apply the pending operators of at least this precedence, back to an open bracket."""
        while self._pending and self._pending[-1].operator.precedence >= precedence:
            operator, self.blamed, symbols, start = self._pending.pop()
            check = self.as_condition if operator.takes_conditions else self.as_form
            self._operands[start:] = [operator.apply(symbols, *map(check, self._operands[start:]))]

    def _open_call(self, name: Token, bracket: Token) -> None:
        function = self.function(name)
        if bracket is self.next:
            self.take()
        self._open(Operator(0, lambda _, *arguments: function(list(arguments))), name, bracket.kind)

    def _open(self, bracket: Operator, token: Token, symbol: str) -> None:
        if len(self._brackets) >= MAX_NESTING:
            raise LimitError(
                f"brackets are nested past the limit of {MAX_NESTING:,}: "
                "in a formula, name the inner units"
            )
        self._brackets.append(_Pending(bracket, token, [symbol], len(self._operands)))
        self._pending.append(self._brackets[-1])

    def _continue_bracket(self, token: Token) -> None:
        """Handle the token after a whole operand in brackets, which is not an operator."""
        if token.kind == "|" and isinstance(last := self._operands[-1], Form) and not last.terms:
            self._closed_after_constant = True
        self._reduce()
        self.blamed = token
        bracket, opening, (symbol,), start = self._brackets[-1]
        if token.kind == "," and opening.kind == "name":
            self._operand()
        elif token.kind == _CLOSING[symbol]:
            self._pending.pop()
            self._brackets.pop()
            self.blamed = opening
            self._operands[start:] = [bracket.apply([], *self._operands[start:])]
        elif token.kind in ("end", ";") or symbol == "|":
            self.blamed = opening
            if symbol == "|":
                raise InputError("this bar is never closed; between conditions, write 'or'")
            raise InputError("this bracket is never closed")
        else:
            raise InputError(f"unexpected {token}")
