"""Networks from expressions. The text is parsed, never run.

The parser is Dijkstra's shunting yard, so neither length nor nesting uses Python's stack.
"""

from collections.abc import Sequence
from typing import NamedTuple

from exactnn.base.errors import ExactNNError, InputError, LimitError
from exactnn.base.files import located
from exactnn.base.numerals import excerpt, parse_number
from exactnn.network.activation import LINEAR
from exactnn.network.builder import Builder, Form, Unit, of_node
from exactnn.network.expressions.operations import FUNCTIONS, Operand, as_form, call, operate
from exactnn.network.expressions.tokens import COMMA_IN_A_NUMBER, Token, place, tokenize
from exactnn.network.names import input_order, read_names
from exactnn.network.network import Network

MAX_NESTING = 1000
"""The most brackets that may be open at once."""


_BINDING = {"<": 1, "<=": 1, ">": 1, ">=": 1, "+": 2, "-": 2, "*": 3, "/": 3, "negate": 4, "**": 5}


def from_expression(text: str, inputs: Sequence[str] | None) -> Network:
    if not isinstance(text, str):
        raise InputError(f"an expression must be text, not {excerpt(text)}")
    inputs = None if inputs is None else read_names(inputs)
    text = text.removeprefix("\N{BYTE ORDER MARK}")
    parser = _Parser(tokenize(text), () if inputs is None else inputs)
    try:
        outputs = parser.program()
    except ExactNNError:
        with located(place(text, parser.blamed.offset)):
            raise
    return parser.builder.network(outputs, input_order(parser.builder.inputs, inputs))


class _Definitions(Builder):
    """No two definitions share a unit, so that the weights of each are those that were written."""

    def define(self, name: str, form: Form) -> Form:
        """What the name stands for from now on: a unit, or a constant."""
        self.name(name, form)
        self._known.clear()
        return of_node(self._names[name]) if form.terms else form

    def output(self, form: Form, last: Token) -> Form:
        """An output that is just the name of a constant is that constant's unit."""
        unit = self.units.get(node := self._names.get(last.text, -1))
        return of_node(node) if unit == Unit(LINEAR, [form]) else form


class _Waiting(NamedTuple):
    """An operator that lacks its right operand, or an open bracket."""

    symbol: str
    token: Token
    """For the bracket of a call, the function's name."""
    height: int
    """How many operands lay on the stack when it was met."""


class _Parser:
    def __init__(self, tokens: list[Token], listed: Sequence[str]) -> None:
        self.builder = _Definitions()
        self.blamed = tokens[0]
        """Where an error raised now would be."""
        self._previous, self._unread = tokens[0], tokens[::-1]
        self._named: dict[str, Form] = {}
        self._operands: list[Operand] = []
        self._waiting: list[_Waiting] = []
        self._nesting = 0
        self._listed = listed
        self._unused: dict[str, Token] = {}
        """The definitions that nothing has read so far."""

    def program(self) -> list[Form]:
        """Definitions, then the outputs. With no outputs, the last definition is one."""
        last = None
        while self._at_definition():
            last = self._definition()
            if self._skip(";"):
                last = None
        if self._named and self._next.kind == "end":
            return [self._last_definition()]
        first, outputs = self._next, [self._output()]
        while self._skip_comma() and self._next.kind != "end":
            outputs.append(self._output())
        if first.kind in ("+", "-") and last in self._unused:
            self.blamed = first
            raise InputError(
                f"this line may go on with the definition of {last}: if so, put the sign at the "
                "end of the line before; if not, put ; there"
            )
        after_break = self._skip(";")
        if self._take().kind != "end":
            if after_break:
                raise InputError("the outputs must come last, with commas between them")
            raise self._misplaced()
        return outputs

    def _last_definition(self) -> Form:
        """The only output, unless another definition may have been meant as one too."""
        *others, last = self._unused
        if others:
            self.blamed = self._unused[others[0]]
            raise InputError(
                f"{self.blamed} is never used: end with the outputs, as in '; {others[0]}, {last}'"
            )
        return self.builder.output(self._named[last], self._unused[last])

    def _output(self) -> Form:
        return self.builder.output(self._expression(ends_with_line=False), self._previous)

    def _skip_comma(self) -> bool:
        """Between two outputs, of which 0,5*x could be one."""
        before, comma, after = self._previous, self._next, self._unread[-2:][0]
        is_tight = after.offset == before.offset + len(before.text) + 1
        if is_tight and (before.kind, comma.kind, after.kind) == ("number", ",", "number"):
            self.blamed = comma
            raise InputError(COMMA_IN_A_NUMBER)
        return self._skip(",")

    @property
    def _next(self) -> Token:
        return self._unread[-1]

    def _take(self) -> Token:
        self.blamed = self._next if self._next.kind == "end" else self._unread.pop()
        self._previous = self.blamed
        return self.blamed

    def _skip(self, kind: str) -> bool:
        found = self._next.kind == kind
        if found:
            self._take()
        return found

    def _at_definition(self) -> bool:
        return self._next.kind == "name" and self._unread[-2].kind == "="

    def _definition(self) -> str:
        name = self._take()
        self._take()
        form = self._expression(ends_with_line=True)
        if self._next.kind not in (";", "end") and not self._next.starts_line:
            self._take()
            raise self._misplaced()
        self.blamed = name
        if name.text in self._named:
            raise InputError(f"{name} is defined twice")
        if name.text in self.builder.inputs:
            raise InputError(f"{name} is used before it is defined")
        if name.text in FUNCTIONS:
            raise InputError(f"{name} is the name of a function")
        self._named[name.text] = self.builder.define(name.text, form)
        self._unused[name.text] = name
        return name.text

    def _expression(self, ends_with_line: bool) -> Form:
        self._operand()
        while self._nesting or not (ends_with_line and self._next.starts_line):
            kind = self._next.kind
            if kind in _BINDING:
                self._work_off(_BINDING[kind] + (kind == "**"))  # ** groups from the right.
                self._wait(kind, self._take())
                self._operand()
            elif not self._nesting:
                break
            else:
                self._work_off()
                self._within_brackets(self._take())
        self._work_off()
        return as_form(self._operands.pop())

    def _within_brackets(self, token: Token) -> None:
        """Deal with what follows a whole operand inside brackets, and is no operator."""
        opening = self._waiting[-1]
        is_call = opening.token.kind == "name"
        if token.kind == "," and is_call:
            self._operand()
        elif token.kind == ")":
            self._waiting.pop()
            self._nesting -= 1
            if is_call:
                self.blamed, given = opening.token, self._operands[opening.height :]
                name = opening.token.text.lower()
                self._operands[opening.height :] = [call(self.builder, name, given)]
        elif token.kind in ("end", ";"):
            self.blamed = opening.token
            raise InputError("this bracket is never closed")
        else:
            raise self._misplaced()

    def _operand(self) -> None:
        """Read signs and opening brackets, up to and with one number or name."""
        while True:
            token = self._take()
            if token.kind == "-":
                self._wait("negate", token)
            elif token.kind == "(" or (token.kind == "name" and self._next.kind == "("):
                self._open(token)
            elif token.kind == "number":
                return self._operands.append(Form({}, parse_number(token.text)))
            elif token.kind == "name":
                return self._operands.append(self._look_up(token.text))
            elif token.kind != "+":
                raise InputError(f"expected a number, a name or a bracket, but found {token}")

    def _open(self, token: Token) -> None:
        if token.kind == "name":
            if token.text.lower() not in FUNCTIONS:
                known = ", ".join(FUNCTIONS)
                raise InputError(f"{token} is no function: use {known}; define a unit as f = ...")
            self._take()
        self._nesting += 1
        if self._nesting > MAX_NESTING:
            raise LimitError(
                f"brackets are nested past the limit of {MAX_NESTING:,}: name the inner units"
            )
        self._wait("(", token)

    def _look_up(self, name: str) -> Form:
        if name in self._named:
            self._unused.pop(name, None)
            return self._named[name] + 0
        if name in FUNCTIONS:
            raise InputError(f"{name} is written {FUNCTIONS[name]}")
        if name.lower() in ("nan", "inf", "infinity"):
            raise InputError(f"{name} is not a finite number")
        if name in ("pi", "\N{GREEK SMALL LETTER PI}") and name not in self._listed:
            raise InputError(
                f"{name} is no rational number: write a fraction near it, or, if it is an input, "
                "list it in inputs= (--inputs)"
            )
        return self.builder.input(name)

    def _wait(self, symbol: str, token: Token) -> None:
        self._waiting.append(_Waiting(symbol, token, len(self._operands)))

    def _work_off(self, binding: int = 1) -> None:
        """Apply the waiting operators that bind at least so tightly, back to an open bracket."""
        while self._waiting and _BINDING.get(self._waiting[-1].symbol, 0) >= binding:
            symbol, self.blamed, _ = self._waiting.pop()
            right = as_form(self._operands.pop())
            if symbol == "negate":
                self._operands.append(-right)
            else:
                self._operands.append(operate(symbol, as_form(self._operands.pop()), right))

    def _misplaced(self) -> InputError:
        if self.blamed.kind in ("number", "name", "("):
            return InputError(f"an operator is missing before {self.blamed}: a product needs *")
        return InputError(f"unexpected {self.blamed}")
