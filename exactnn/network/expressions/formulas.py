"""The language of formulas: definitions of units, and then the outputs."""

from collections.abc import Callable, Sequence
from functools import partial

from exactnn.base.errors import InputError
from exactnn.base.numerals import excerpt
from exactnn.network.activation import LINEAR, PARAMETERS, Activation, read_activation
from exactnn.network.builder import Builder, Form, Unit, of_node
from exactnn.network.expressions.operations import Positivity, check_digits
from exactnn.network.expressions.parsing import (
    ARITHMETIC,
    COMMA_IN_A_NUMBER,
    RELATIONS,
    SIGNS,
    Operand,
    Parser,
    Token,
)
from exactnn.network.graph import LayerGraph
from exactnn.network.names import input_order, read_names

# How each function is written.
_FUNCTIONS = {kind: f"{kind}({', '.join(['x', *rest])})" for kind, rest in PARAMETERS.items()}
_FUNCTIONS |= {kind: f"{kind}(x, y, ...)" for kind in ("max", "min")}
_FUNCTIONS |= {kind: f"{kind}(x > 0) or {kind}(x >= 0)" for kind in ("step", "sign")}
del _FUNCTIONS["linear"]

_SINGLE_RELATIONS = {s: RELATIONS[s]._replace(grouping="left") for s in ("<", "<=", ">=", ">")}
"""A threshold unit takes one comparison, so these do not chain."""


def parse_formula(text: str, inputs: Sequence[str] | None) -> LayerGraph:
    if not isinstance(text, str):
        raise InputError(f"an expression must be text, not {excerpt(text)}")
    inputs = None if inputs is None else read_names(inputs)
    parser = _FormulaParser(text.removeprefix("\N{BYTE ORDER MARK}"), inputs or ())
    with parser.locating_errors():
        outputs = parser.program()
    return parser.builder.graph(outputs, input_order(parser.builder.inputs, inputs))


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


class _FormulaParser(Parser):
    infix = ARITHMETIC | _SINGLE_RELATIONS
    prefix = SIGNS
    misplaced_condition = "a comparison must stand alone inside step(...) or sign(...)"

    def __init__(self, text: str, listed: Sequence[str]) -> None:
        super().__init__(text)
        self.builder = _Definitions()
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
        is_tight = after.offset == before.offset + len(before.text) + 1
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
        if name.text in _FUNCTIONS:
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
        if name in ("pi", "\N{GREEK SMALL LETTER PI}") and name not in self._listed:
            raise InputError(
                f"{name} is no rational number: write a fraction near it, or, if it is an input, "
                "list it in inputs= (--inputs)"
            )
        return self.builder.input(name)

    def function(self, name: Token) -> Callable[[list[Operand]], Operand]:
        if name.text.lower() not in _FUNCTIONS:
            known = ", ".join(_FUNCTIONS)
            raise InputError(f"{name} is no function: use {known}; define a unit as f = ...")
        return partial(self._unit, name.text.lower())

    def _unit(self, kind: str, arguments: list[Operand]) -> Form:
        usage = _FUNCTIONS[kind]
        if kind in ("step", "sign"):
            if len(arguments) != 1 or not isinstance(test := arguments[0], Positivity):
                raise InputError(f"{kind} is written {usage}")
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
