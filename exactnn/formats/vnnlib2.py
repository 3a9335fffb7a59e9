"""VNN-LIB 2.0, from the syntax tree of its makers' parser. Numbers are read from their text."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, count, islice
from typing import Any

from exactnn.base.errors import ExactNNError, InputError, LimitError, Unsupported, require
from exactnn.base.files import check_marks, located
from exactnn.base.numerals import excerpt, parse_number
from exactnn.formats.vnnlib_terms import OPERATORS, Assertions, Value, conditions
from exactnn.network.builder import Form, of_node
from exactnn.network.expressions.operations import joined
from exactnn.properties.property import MAX_VARIABLES
from exactnn.properties.query import Declaration, Query, Variable

MAX_NESTING = 200
"""The most brackets that may be open at once. The parser crashes on very many."""

MAX_TERMS = 2**22
"""The most opening brackets of either kind, and numbers with a point. Each is a node in a tree."""

_REAL_TYPES = {"Real": "real", "F16": "float16", "F32": "float32", "F64": "float64"}
_REAL_TYPES |= {"BF16": "bfloat16"}
_WORDS = {"And": "and", "Or": "or", "Plus": "+", "Minus": "-", "Negate": "-", "Multiply": "*"}
_WORDS |= {"LessThan": "<", "LessEqual": "<=", "GreaterThan": ">", "GreaterEqual": ">="}
_WORDS |= {"Equal": "=", "NotEqual": "="}
"""For each class of the parser's, the operator."""

_COMMENT_OR_NAME = re.compile(r';.*|"(?:[^"\\\n]|\\.)*+"')
_MISREAD = re.compile(r"\0|\[[0-9,\s]*?(?:[-.]|[0-9]{10})")
"""The parser stops at a NUL, and takes X[0.5] for X[0]."""

_Entry = tuple[str, int]
"""A tensor's name, and a place in it, row by row."""


def parse_query(text: str) -> Query:
    check_marks(text, "([.", MAX_TERMS, "terms")
    tree = _syntax_tree(_prepared(text))
    asserted = [part for assertion in tree.assertions for part in _conjuncts(assertion.expr)]
    reader, assertions = _Reader(tree.networks, asserted), Assertions()
    for condition in asserted:
        try:
            reader.add(condition, assertions)
        except ExactNNError:
            with located(f"line {_line(condition)}"):
                raise
    cases = assertions.cases(reader.input_count)
    return Query(reader.input_count, reader.output_count, cases, tuple(reader.declarations))


def _prepared(text: str) -> str:
    """The text on the same lines, without what the parser would misread.

    It lets a comment run past a lone carriage return, does not know the type ``Real`` of the
    standard's own examples, and prints a warning at a later minor version.
    """
    text = re.sub(r"\r\n?", "\n", text)
    text = _COMMENT_OR_NAME.sub(lambda m: "" if m[0][0] == ";" else f'"{m.start()}"', text)
    if found := _MISREAD.search(text):
        line = text.count("\n", 0, found.start()) + 1
        cause = "there is a NUL" if found[0] == "\0" else "an index is no whole number below 10^9"
        raise InputError(f"line {line}: {cause}")
    brackets = text.encode().translate(None, bytes(set(range(256)).difference(b"()")))
    if max(accumulate(1 if each == ord("(") else -1 for each in brackets)) > MAX_NESTING:
        raise LimitError(f"brackets are nested past the limit of {MAX_NESTING}")
    text = re.sub(r"(\(declare-[a-z]+\s+\w+\s+)Real\b", r"\1real", text)
    return re.sub(r"<2\.[0-9]+>", "<2.0>", text, count=1)


def _syntax_tree(text: str) -> Any:
    parser = require("vnnlib", "vnnlib")
    try:
        return parser.parse_query_string(text)
    except parser.VNNLibException as error:
        raise InputError(_explained(str(error))) from error
    except UnicodeDecodeError as error:  # Its message quotes one byte of the character.
        raise InputError("outside its comments, VNN-LIB 2.0 is ASCII") from error
    except (IndexError, ValueError) as error:
        raise InputError("the parser takes no number past the range of 64 bits") from error


def _explained(message: str) -> str:
    """A syntax error is a sentence, and errors of type are a report in JSON."""
    if not message.startswith("{"):
        hint = ". VNN-LIB 2.0 has no exponents" * bool(re.search(r": '[eE][0-9]*'$", message))
        return message.removeprefix("Parse error: ")[:200] + hint
    first = json.loads(message)["errors"][0]
    hint = " Write 1.0 for 1." * ("IntConstant" in first["hint"])
    symbol = excerpt(first["offendingSymbol"])
    return f"line {first['line']}: {first['message']} at {symbol}. {first['hint'][:200]}{hint}"


def _kind(node: Any) -> str:
    return type(node).__name__


def _conjuncts(condition: Any) -> Iterator[Any]:
    if _kind(condition) == "And":
        for part in condition.args:
            yield from _conjuncts(part)
    else:
        yield condition


def _line(node: Any) -> int:
    while not hasattr(node, "line"):
        node = node.children()[0]
    return node.line


def _entry(variable: Any) -> _Entry:
    place = 0
    for index, size in zip(variable.indices, variable.shape, strict=True):
        if not 0 <= index < size:
            raise InputError(f"line {variable.line}: {variable.name} has no index {index}")
        place = place * size + index
    return variable.name, place


class _Reader:
    """Numbers the declared inputs and outputs, and evaluates assertions on them.

    An input that is asserted equal to one of an earlier network gets the same number. So two
    networks on the same inputs are searched in a box of the dimension of one.
    """

    def __init__(self, networks: Sequence[Any], asserted: Sequence[Any]) -> None:
        for side in ("inputs", "outputs"):
            tensors = (tensor for network in networks for tensor in getattr(network, side))
            if sum(math.prod(tensor.shape) for tensor in tensors) > MAX_VARIABLES:
                raise LimitError(f"its {side} are past the limit of {MAX_VARIABLES:,}")
        if len({network.name for network in networks}) < len(networks):
            raise InputError("two networks have one name")
        self._equals: dict[_Entry, list[_Entry]] = {}
        for sides in (each.children() for each in asserted if _kind(each) == "Equal"):
            if all(_kind(side) == "Var" and side.kind.name == "Input" for side in sides):
                left, right = map(_entry, sides)
                self._equals.setdefault(left, []).append(right)
                self._equals.setdefault(right, []).append(left)
        self._nodes: dict[str, Sequence[int]] = {}
        """For each entry of each tensor: k if it is input k, and ~k if it is output k."""
        self._new_inputs, self._new_outputs = count(), count()
        self.declarations = list(map(self._declare, networks))
        self.input_count, self.output_count = next(self._new_inputs), next(self._new_outputs)

    def _declare(self, network: Any) -> Declaration:
        taken: set[int] = set()
        inputs = [_variable(each, self._input_numbers(each.name, taken)) for each in network.inputs]
        outputs = [_variable(each, self._new_outputs) for each in network.outputs]
        self._nodes |= {each.name: each.numbers for each in inputs}
        self._nodes |= {each.name: [~number for number in each.numbers] for each in outputs}
        return Declaration(network.name, network.equal_to or None, tuple(inputs), tuple(outputs))

    def _input_numbers(self, name: str, taken: set[int]) -> Iterator[int]:
        """One network's inputs must be distinct values, so it shares each number at most once."""
        for place in count():
            equals = self._equals.get((name, place), ())
            shared = {self._nodes[other][k] for other, k in equals if other in self._nodes} - taken
            taken.add(number := min(shared) if shared else next(self._new_inputs))
            yield number

    def add(self, condition: Any, assertions: Assertions) -> None:
        if (kind := _kind(condition)) in ("LessEqual", "GreaterEqual"):
            left, right = condition.lhs, condition.rhs
            if _kind(left) == "Var" and _kind(right) == "Float" and (node := self._node(left)) >= 0:
                assertions.add_bound(node, kind == "GreaterEqual", parse_number(right.lexeme))
                return
        assertions.formulas += conditions("assert", [self._value(condition)])

    def _node(self, variable: Any) -> int:
        name, place = _entry(variable)
        if name not in self._nodes:
            raise Unsupported(f"{name} is a hidden node: make it an output of the model")
        return self._nodes[name][place]

    def _value(self, node: Any) -> Value:
        if (kind := _kind(node)) == "Var":
            return of_node(self._node(node))
        if kind not in _WORDS:
            return Form({}, parse_number(node.lexeme))
        value = OPERATORS[_WORDS[kind]](_WORDS[kind], list(map(self._value, node.children())))
        return joined("not", conditions("!=", [value])) if kind == "NotEqual" else value


def _variable(tensor: Any, numbers: Iterator[int]) -> Variable:
    if tensor.dtype.name not in _REAL_TYPES:
        raise Unsupported(
            f"the type of {tensor.name} is not one of {', '.join(_REAL_TYPES.values())}"
        )
    entries = tuple(islice(numbers, math.prod(tensor.shape)))
    return Variable(tensor.name, _REAL_TYPES[tensor.dtype.name], tuple(tensor.shape), entries)
