"""Conditions on inputs and outputs, from text such as "y0 <= y1 or x0 > 1/2". It is never run."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NoReturn

from exactnn.base.errors import InputError, Unsupported
from exactnn.base.numerals import excerpt
from exactnn.geometry.finite import hull_of
from exactnn.geometry.sets import Polyhedron
from exactnn.network.builder import Form, of_node
from exactnn.network.expressions.operations import IRRATIONAL, Condition, Positivity
from exactnn.network.expressions.parsing import (
    ARITHMETIC,
    CONNECTIVES,
    NEGATION,
    RELATIONS,
    SEPARATORS,
    SIGNS,
    Parser,
)
from exactnn.network.expressions.tokens import Token
from exactnn.properties.cases import normal_form
from exactnn.properties.constraint import Constraint, Formula

_NUMBERED = re.compile(r"([xXyY])(_?)([0-9]{1,9})")

_BRACES = str.maketrans("{}", "()")
"""A printed polyhedron can be read back."""

_Lookup = Callable[[str, bool], int]
"""The node of a name, given whether the text has an x0."""


def parse_condition(
    text: str, input_count: int, inputs: Sequence[str], outputs: Sequence[str]
) -> Formula:
    """Read a condition on inputs and outputs, which go by these names or by their numbers."""
    return _parsed(text, _Variables(input_count, inputs, outputs).node, [*inputs, *outputs])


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

    cases = normal_form(_parsed(text, node, inputs), Polyhedron.space(len(inputs)))
    if len(cases) > 1:
        raise Unsupported("a domain must be convex: ask of each side of an 'or' in turn")
    return hull_of(cases[0].domain if cases else Polyhedron.nothing(len(inputs))).with_names(inputs)


def _parsed(text: str, node: _Lookup, names: Sequence[str]) -> Formula:
    if not isinstance(text, str):
        raise InputError(f"a condition must be text, not {excerpt(text)}")
    if not text.strip():
        raise InputError("there is no condition")
    parser = _ConditionParser(text, node, names)
    with parser.locating_errors():
        return _as_formula(parser.condition())


def _as_formula(condition: Condition) -> Formula:
    if isinstance(condition, Positivity):
        return Constraint.of_form(*condition)
    return condition._replace(parts=tuple(map(_as_formula, condition.parts)))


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


class _ConditionParser(Parser):
    infix = ARITHMETIC | RELATIONS | CONNECTIVES | SEPARATORS
    prefix = SIGNS | NEGATION

    def __init__(self, text: str, node: _Lookup, names: Sequence[str]) -> None:
        super().__init__(text.translate(_BRACES), names)
        self.text = text
        if len(self.tokens) > 2 and self.tokens[-2].kind in SEPARATORS:
            del self.tokens[-2]
        self._node = node
        self._counts_from_zero = any(token.text in ("x0", "X0") for token in self.tokens)

    def condition(self) -> Condition:
        whole = self.whole_condition()
        self._refuse_shared_bounds()
        return whole

    def look_up(self, name: str) -> Form:
        return of_node(self._node(name, self._counts_from_zero))

    def function(self, name: Token) -> NoReturn:
        if name.text == "sqrt":
            raise InputError(IRRATIONAL)
        raise InputError(f"a condition is linear, and calls no function such as {name}")

    def _refuse_shared_bounds(self) -> None:
        """People write ``0 <= x, y <= 1`` for a square, and also for two halfplanes."""
        tokens = self.tokens
        for comma in (k for k, token in enumerate(tokens) if token.kind == ","):
            before, first, _, second, after = tokens[comma - 2 : comma + 3]
            if (
                first.kind == second.kind == "name"
                and first.text != second.text
                and before.kind[0] == after.kind[0] in "<>"
                and _is_constant((tokens[k] for k in range(comma - 3, -1, -1)), "(")
                and _is_constant((tokens[k] for k in range(comma + 3, len(tokens))), ")")
            ):
                self.blamed = tokens[comma]
                raise InputError(
                    f"both bounds may be meant for both {first} and {second}: if so, give each its "
                    "own two; if not, write 'and' for this comma"
                )


def _is_constant(tokens: Iterable[Token], last_bracket: str) -> bool:
    """Whether only a constant comes before the next separator or unmatched ``last_bracket``."""
    depth = 0
    for token in tokens:
        if token.kind in ("(", ")"):
            depth += -1 if token.kind == last_bracket else 1
        if depth < 0 or token.kind in SEPARATORS:
            break
        if token.kind == "name" or token.kind in RELATIONS:
            return False
    return True
