"""Conditions on inputs and outputs, from text such as "y0 <= y1 or x0 > 1/2". It is never run."""

import re
from collections.abc import Callable, Sequence

from exactnn.base.errors import ExactNNError, InputError, LimitError, Unsupported
from exactnn.base.files import located
from exactnn.base.numerals import excerpt, parse_number
from exactnn.geometry.polyhedron import Polyhedron
from exactnn.network.builder import Form, of_node
from exactnn.network.expressions.operations import over, plus, power, times
from exactnn.network.expressions.tokens import Token, place, tokenize
from exactnn.properties.cases import normal_form
from exactnn.properties.constraint import Formula, compared, joined

MAX_BRACKETS = 50
"""The most brackets that may be open at once."""

_NUMBERED = re.compile(r"([xXyY])(_?)([0-9]{1,9})")
_RELATIONS = ("<", "<=", "=", ">=", ">")

_BRACES = str.maketrans("{}", "()")
"""A printed polyhedron can be read back."""

_Value = Form | Formula
_Lookup = Callable[[str, bool], int]
"""The node of a name, given whether the text has an x0."""


def parse_condition(
    text: str, input_count: int, inputs: Sequence[str], outputs: Sequence[str]
) -> Formula:
    """Read a condition on inputs and outputs, which go by these names or by their numbers."""
    return _parsed(text, _Variables(input_count, inputs, outputs).node)


def parse_domain(text: str, inputs: Sequence[str]) -> Polyhedron:
    """Read a condition on the named inputs that leaves a convex set.

    >>> parse_domain("0 <= a < b/2, a + b = 1", ["a", "b"]).inequalities
    (a >= 0, 2*a - b < 0, a + b >= 1, a + b <= 1)
    """
    places = {name: place for place, name in enumerate(inputs)}

    def node(name: str, _: bool) -> int:
        if name not in places:
            raise InputError(f"{excerpt(name)} is not among the inputs {excerpt(list(inputs))}")
        return places[name]

    cases = normal_form(_parsed(text, node), Polyhedron.space(len(inputs)))
    if len(cases) > 1:
        raise Unsupported("a domain must be convex: ask of each side of an 'or' in turn")
    return (cases[0].domain if cases else Polyhedron.nothing(len(inputs))).with_names(inputs)


def _parsed(text: str, node: _Lookup) -> Formula:
    if not isinstance(text, str):
        raise InputError(f"a condition must be text, not {excerpt(text)}")
    if not text.strip():
        raise InputError("there is no condition")
    parser = _Parser(tokenize(text.translate(_BRACES)), node)
    try:
        return parser.whole()
    except ExactNNError:
        with located(place(text, parser.blamed.offset)):
            raise


class _Variables:
    """Input k is the node k, and output k the node ~k."""

    def __init__(self, input_count: int, inputs: Sequence[str], outputs: Sequence[str]) -> None:
        self._input_count = input_count
        self._nodes = {name: ~k for k, name in enumerate(outputs)}
        self._nodes.update({name: k for k, name in enumerate(inputs)})
        self._numbered = {
            name[0].lower(): name for name in self._nodes if _NUMBERED.fullmatch(name)
        }

    def node(self, name: str, counts_from_zero: bool) -> int:
        if name in self._nodes:
            return self._nodes[name]
        if name == "y":
            raise InputError("write y0 for the first output, or give outputs=['y']")
        match = _NUMBERED.fullmatch(name)
        if match is None:
            raise InputError(f"{excerpt(name)} is unknown: write x_0, x_1, ... and y0, y1, ...")
        letter, index = match[1].lower(), int(match[3])
        if letter in self._numbered:  # Beside the names x1 and x2, x0 would be x1 once more.
            raise InputError(
                f"{name} is not among the given names, which are numbered too, "
                f"as {self._numbered[letter]} is: use those"
            )
        if letter == "y":
            return ~index
        if not match[2] and not counts_from_zero:  # A network's own names start at x1.
            raise InputError(
                f"{name} could count from 0 or from 1: write x_0 for the first input, "
                "or give inputs=net.input_names"
            )
        if index >= self._input_count:
            raise InputError(f"there is no {name}: the {self._input_count} inputs count from 0")
        return index


class _Parser:
    """Recursive descent. Brackets may hold a sum or a condition, so every level passes both up."""

    def __init__(self, tokens: list[Token], node: _Lookup) -> None:
        self.blamed = tokens[0]
        self._tokens, self._unread = tokens, tokens[::-1]
        self._open = 0
        self._node = node
        self._counts_from_zero = any(token.text in ("x0", "X0") for token in tokens)

    def whole(self) -> Formula:
        value = self._listing()
        if self._take().kind != "end":
            raise InputError(f"unexpected {self.blamed}")
        return _condition(value)

    @property
    def _read_count(self) -> int:
        return len(self._tokens) - len(self._unread)

    def _take(self) -> Token:
        self.blamed = self._unread.pop() if len(self._unread) > 1 else self._unread[0]
        return self.blamed

    def _skip(self, *words: str) -> str:
        """Take the next token if it is one of these words or symbols, and say which."""
        token = self._unread[-1]
        word = token.text if token.kind == "name" else token.kind
        return word if word in words and self._take() else ""

    def _junction(self, words: Sequence[str], part: Callable[[], _Value]) -> _Value:
        parts = [part()]
        while self._skip(*words):
            parts.append(part())
        return parts[0] if len(parts) == 1 else joined(words[0], map(_condition, parts))

    def _listing(self) -> _Value:
        """Conditions between commas all hold, whatever each is made of."""
        start, parts = self._read_count, [self._disjunction()]
        while (mark := self._skip(",", ";")) and self._unread[-1].kind != "end":
            middle = self._read_count
            parts.append(self._disjunction())
            if mark == ",":
                self._refuse_shared_bounds(start, middle - 1)
            start = middle
        return parts[0] if len(parts) == 1 else joined("and", map(_condition, parts))

    def _refuse_shared_bounds(self, start: int, comma: int) -> None:
        """People write 0 <= x, y <= 1 for a square, and also for two halfplanes."""
        left, right = self._tokens[start:comma], self._tokens[comma + 1 : self._read_count]
        if min(len(left), len(right)) < 3:
            return
        (*low, before, first), (second, after, *high) = left, right
        if (
            first.kind == second.kind == "name"
            and first.text != second.text
            and before.kind[0] == after.kind[0] in "<>"
            and not any(token.kind in ("name", *_RELATIONS) for token in (*low, *high))
        ):
            self.blamed = self._tokens[comma]
            raise InputError(
                f"both bounds may be meant for both {first} and {second}: if so, give each its "
                "own two; if not, write 'and' for this comma"
            )

    def _disjunction(self) -> _Value:
        return self._junction(["or"], lambda: self._junction(["and", "&"], self._negation))

    def _negation(self) -> _Value:
        count = 0
        while self._skip("not"):
            count += 1
        value = self._comparison()
        return joined("not" if count % 2 else "and", [_condition(value)]) if count else value

    def _comparison(self) -> _Value:
        left, links, start = self._sum(), [], len(self._tokens)
        while relation := self._skip(*_RELATIONS):
            for token in self._tokens[start : self._read_count]:
                if token.starts_line and token.kind in ("+", "-"):
                    self.blamed = token
                    raise InputError("if this line is a new condition, put a comma before it")
            if relation == "=":
                self._skip("=")
            start, right = self._read_count + 1, self._sum()
            links.append(compared(relation, [_number(left), _number(right)]))
            left = right
        return joined("and", links) if links else left

    def _sum(self) -> _Value:
        total = self._product()
        while sign := self._skip("+", "-"):
            total = plus(_number(total), _number(self._product()), 1 if sign == "+" else -1)
        return total

    def _product(self) -> _Value:
        value = self._signed()
        while symbol := self._skip("*", "/"):
            value = (times if symbol == "*" else over)(_number(value), _number(self._signed()))
        return value

    def _signed(self) -> _Value:
        """A tower of powers, which groups from the right and binds more tightly than a sign."""
        tower = [(self._is_negated(), self._operand())]
        while self._skip("**"):
            tower.append((self._is_negated(), self._operand()))
        following = self._unread[-1]
        if following.kind in ("number", "name", "(") and following.text not in ("and", "or"):
            raise InputError(f"an operator is missing before {self._take()}: a product needs *")
        value: _Value | None = None
        for is_negated, base in reversed(tower):
            value = base if value is None else power(_number(base), _number(value))
            value = -_number(value) if is_negated else value
        assert value is not None
        return value

    def _is_negated(self) -> bool:
        is_negated = False
        while sign := self._skip("+", "-"):
            is_negated ^= sign == "-"
        return is_negated

    def _operand(self) -> _Value:
        token = self._take()
        if token.kind == "number":
            return Form({}, parse_number(token.text))
        if token.kind == "name":
            if self._unread[-1].kind == "(":
                raise InputError(f"a condition is linear, and calls no function such as {token}")
            return of_node(self._node(token.text, self._counts_from_zero))
        if token.kind != "(":
            raise InputError(f"expected a number, a name or a bracket, but found {token}")
        self._open += 1
        if self._open > MAX_BRACKETS:
            raise LimitError(f"brackets are nested past the limit of {MAX_BRACKETS}")
        value = self._listing()
        if self._take().kind != ")":
            raise InputError(f"expected a closing bracket, but found {self.blamed}")
        self._open -= 1
        return value


def _number(value: _Value) -> Form:
    if not isinstance(value, Form):
        raise InputError("a condition stands where a number is needed")
    return value


def _condition(value: _Value) -> Formula:
    if isinstance(value, Form):
        raise InputError("a condition needs one of <, <=, ==, >= and >")
    return value
