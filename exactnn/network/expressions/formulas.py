"""The language of formulas: definitions of units, and then the outputs."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from exactnn.base.errors import InputError
from exactnn.base.numerals import excerpt
from exactnn.network.activation import LINEAR, PARAMETERS, Activation, read_activation
from exactnn.network.builder import Builder, Form, Unit, of_node
from exactnn.network.expressions.logic import as_one_test, indicator
from exactnn.network.expressions.operations import IRRATIONAL, Condition, check_digits
from exactnn.network.expressions.parsing import (
    ARITHMETIC,
    CONNECTIVES,
    NEGATION,
    RELATIONS,
    SIGNS,
    Operand,
    Parser,
)
from exactnn.network.expressions.tokens import COMMA_IN_A_NUMBER, Token
from exactnn.network.graph import LayerGraph
from exactnn.network.names import input_order, read_names

# How each function is written.
_FUNCTIONS = {kind: f"{kind}({', '.join(['x', *rest])})" for kind, rest in PARAMETERS.items()}
_FUNCTIONS |= {kind: f"{kind}(x, y, ...)" for kind in ("max", "min")}
_FUNCTIONS |= {kind: f"{kind}(x > 0) or {kind}(x >= 0)" for kind in ("step", "sign")}
del _FUNCTIONS["linear"]

_LOGIC = re.compile(
    r"(?<![^\s()])(?:and|or|not)[\s(]|[<>=&\u00ac\u2227\u2228\u2264\u2265]", re.IGNORECASE
)


def parse_formula(text: str, inputs: Sequence[str] | None) -> LayerGraph:
    inputs = None if inputs is None else read_names(inputs)
    builder = Definitions()
    outputs = read_outputs(builder, text, inputs or ())
    graph = builder.graph(outputs, input_order(builder.inputs, inputs))
    return replace(graph, is_formula=inputs is None)


def read_outputs(builder: "Definitions", text: str, listed: Sequence[str]) -> list[Form]:
    """Add a formula's units to a builder. ``listed`` are names that are known to be inputs."""
    parser = _FormulaParser(builder, text, listed)
    with parser.locating_errors():
        return parser.program()


def read_condition(builder: "Definitions", text: str, listed: Sequence[str]) -> Condition:
    """The same for a condition, as it may stand inside ``step(...)``."""
    parser = _FormulaParser(builder, text, listed)
    with parser.locating_errors():
        return parser.whole_condition()


def is_boolean_formula(text: str) -> bool:
    """Whether a text has a connective or a comparison, and does not end as a file's name does."""
    return bool(_LOGIC.search(text)) and not re.search(r"\.[A-Za-z]\w*$", text)


def parse_boolean_formula(text: str, inputs: Sequence[str] | None) -> LayerGraph:
    """The network that is 1 where a condition on bits holds, and 0 on the other rows."""
    builder = Definitions()
    parser = _BooleanParser(builder, text, inputs or ())
    with parser.locating_errors():
        output = indicator(builder, parser.whole_condition())
    return builder.graph([output], input_order(builder.inputs, inputs))


class Definitions(Builder):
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


class _FormulaParser(Parser):
    infix = ARITHMETIC | RELATIONS | CONNECTIVES
    prefix = SIGNS | NEGATION
    misplaced_condition = "a condition must stand alone inside step(...) or sign(...)"

    def __init__(self, builder: Definitions, text: str, listed: Sequence[str]) -> None:
        if not isinstance(text, str):
            raise InputError(f"an expression must be text, not {excerpt(text)}")
        super().__init__(text.removeprefix("\N{BYTE ORDER MARK}"), listed)
        self.builder = builder
        self._listed = listed
        self._named: dict[str, Form] = {}
        self._unused: dict[str, Token] = {}
        """The definitions that nothing has read so far."""

    @property
    def _after_next(self) -> Token:
        return self.tokens[min(self.position + 1, len(self.tokens) - 1)]

    def program(self) -> list[Form]:
        """Definitions, then the outputs. With no outputs, the last definition is one."""
        last = None
        while self._at_definition():
            last = self._definition()
            if self.skip(";"):
                last = None
        if self._named and self.next.kind == "end":
            return [self._last_definition()]
        first, outputs = self.next, [self._output()]
        while self._skip_comma() and self.next.kind != "end":
            outputs.append(self._output())
        if first.kind in ("+", "-") and last in self._unused:
            self.blamed = first
            raise InputError(
                f"this line may go on with the definition of {last}: if so, put the sign at the "
                "end of the line before; if not, put ; there"
            )
        after_break = self.skip(";")
        if self.take().kind != "end":
            if after_break:
                raise InputError("the outputs must come last, with commas between them")
            raise InputError(f"unexpected {self.previous}")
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
        return self.builder.output(self.as_form(self.expression()), self.previous)

    def _skip_comma(self) -> bool:
        """Take a comma between two outputs, unless it may be a decimal comma, as in 0,5*x."""
        before, comma, after = self.previous, self.next, self._after_next
        is_tight = not (comma.follows_space or after.follows_space)
        if is_tight and (before.kind, comma.kind, after.kind) == ("number", ",", "number"):
            self.blamed = comma
            raise InputError(COMMA_IN_A_NUMBER)
        return self.skip(",")

    def _at_definition(self) -> bool:
        return self.next.kind == "name" and self._after_next.kind == "="

    def _definition(self) -> str:
        name = self.take()
        self.take()
        form = self.as_form(self.expression(ends_with_line=True))
        if self.next.kind not in (";", "end") and not self.next.starts_line:
            raise InputError(f"unexpected {self.take()}")
        self.blamed = name
        if name.text in self._named:
            raise InputError(f"{name} is defined twice")
        if name.text in self.builder.inputs:
            raise InputError(f"{name} is used before it is defined")
        if name.text in _FUNCTIONS or name.text in self.prefix:
            raise InputError(f"{name} is the name of a function")
        self._named[name.text] = self.builder.define(name.text, form)
        self._unused[name.text] = name
        return name.text

    def look_up(self, name: str) -> Form:
        if name in self._named:
            self._unused.pop(name, None)
            return self._named[name] + 0
        if name in _FUNCTIONS:
            raise InputError(f"{name} is written {_FUNCTIONS[name]}")
        if name.lower() in ("nan", "inf", "infinity"):
            raise InputError(f"{name} is not a finite number")
        if name not in self.builder.inputs and name not in self._listed:
            self._refuse_other_reading(name)
        return self.builder.input(name)

    def _refuse_other_reading(self, name: str) -> None:
        remedy = "If it is an input, list it in inputs= (--inputs)"
        if name in ("pi", "\N{GREEK SMALL LETTER PI}"):
            raise InputError(f"{name} is no rational number: {IRRATIONAL}. {remedy}")
        stem = name.rstrip("0123456789").removesuffix("_")
        factor, rest = stem[:-1], name[len(stem) - 1 :]
        if factor in self._named and not self._named[factor].terms and rest[0].isalpha():
            raise InputError(f"if {name} is a product, write {factor}*{rest}. {remedy}")

    def is_bit(self, form: Form) -> bool:
        unit = self.builder.units.get(-1 if form.node is None else form.node)
        return unit is not None and unit.activation.kind == "step"

    def function(self, name: Token) -> Callable[[list[Operand]], Operand]:
        if name.text.lower() == "sqrt":
            raise InputError(IRRATIONAL)
        if name.text.lower() not in _FUNCTIONS:
            known = ", ".join(_FUNCTIONS)
            raise InputError(f"{name} is no function: use {known}; define a unit as f = ...")
        return partial(self._unit, name.text.lower())

    def _unit(self, kind: str, arguments: list[Operand]) -> Form:
        usage = _FUNCTIONS[kind]
        if kind in ("step", "sign"):
            if len(arguments) != 1 or isinstance(arguments[0], Form):
                raise InputError(f"{kind} is written {usage}")
            test = as_one_test(self.builder, arguments[0])
            return self.builder.unit(Activation(kind, strict=test.strict), test.form)
        first, *others = forms = list(map(self.as_form, arguments))
        if kind in ("max", "min"):
            return self.builder.extreme(kind, forms)
        if len(others) != len(PARAMETERS[kind]):
            raise InputError(f"{kind} is written {usage}")
        if any(form.terms for form in others):
            raise InputError(f"in {usage}, only x may depend on the inputs")
        parameters = {name: form.constant for name, form in zip(PARAMETERS[kind], others)}
        activation = read_activation({"kind": kind, **parameters} if others else kind)
        result = self.builder.unit(activation, first)
        check_digits(result.constant)
        return result


class _BooleanParser(_FormulaParser):
    """Its inputs are bits. It has no ``=``, since ``z = a and b`` would be a comparison."""

    infix = {word: each for word, each in _FormulaParser.infix.items() if word != "="} | {
        word.upper(): each for word, each in CONNECTIVES.items()
    }
    prefix = _FormulaParser.prefix | {"NOT": NEGATION["not"]}
    misplaced_condition = "a condition stands where a number is needed: put it inside step(...)"

    def look_up(self, name: str) -> Form:
        if name.lower() in ("true", "false"):
            return Form() + (name.lower() == "true")
        return super().look_up(name)

    def is_bit(self, form: Form) -> bool:
        is_constant = not form.terms and form.constant in (0, 1)
        return is_constant or form.node in self.builder.inputs.values() or super().is_bit(form)
