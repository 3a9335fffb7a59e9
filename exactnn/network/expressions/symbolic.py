"""Networks to and from sympy."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from exactnn.base.errors import InputError, LimitError, Unsupported
from exactnn.base.numerals import excerpt
from exactnn.base.signals import uninterrupted
from exactnn.exact.reading import Floats, read_weights
from exactnn.network.activation import Activation, pieces_of, read_activation
from exactnn.network.builder import Builder, Form
from exactnn.network.expressions.cases import PARTIAL, Case, by_cases
from exactnn.network.expressions.logic import at_least, indicator
from exactnn.network.expressions.operations import (
    IRRATIONAL,
    Condition,
    Positivity,
    comparison,
    joined,
    power,
    times,
)
from exactnn.network.graph import LayerGraph, units_of, with_values
from exactnn.network.names import input_order

with uninterrupted():
    import sympy

MAX_SYMPY_TERMS = 1_000_000
"""sympy walks an expression as a tree, in which a unit stands once for each path to it."""

_TOO_DEEP = "the expression is nested too deeply for sympy"


def to_sympy(network: LayerGraph, symbols: Sequence[Any] | None) -> Any:
    if symbols is None:
        symbols = [sympy.Symbol(name) for name in network.input_names]
    if not isinstance(symbols, Sequence) or len(symbols) != network.input_count:
        raise InputError(f"symbols must be a list of {network.input_count}, one for each input")
    if not all(isinstance(symbol, sympy.Expr | int | Fraction) for symbol in symbols):
        raise InputError(f"symbols must be sympy expressions, not {excerpt(symbols)}")
    _check_size(network)
    values = [sympy.sympify(symbol, strict=True) for symbol in symbols]
    try:
        for activation, rows in units_of(network):
            sums = [
                sympy.Add(_rational(bias), *(_rational(w) * values[v] for v, w in row.items()))
                for row, bias in rows
            ]
            values.append(unit_to_sympy(activation, sums))
    except RecursionError:
        raise LimitError(_TOO_DEEP) from None
    outputs = [values[value] for value in network.outputs]
    return outputs[0] if len(outputs) == 1 else sympy.Tuple(*outputs)


def unit_to_sympy(activation: Activation, sums: Sequence[Any]) -> Any:
    """A unit's value, from its pre-activations as sympy expressions."""
    total = sums[0]
    # On symbols, sympy's attempts to simplify a Max or an Abs cost far more than all else.
    evaluate = all(term.is_Number for term in sums)
    match activation.kind:
        case "linear":
            return total
        case "relu":
            return sympy.Max(0, total, evaluate=evaluate)
        case "abs":
            return sympy.Abs(total, evaluate=evaluate)
        case "clip":
            raised = sympy.Max(_rational(activation.low), total, evaluate=evaluate)
            return sympy.Min(_rational(activation.high), raised, evaluate=evaluate)
        case "max":
            return sympy.Max(*sums, evaluate=evaluate)
        case "min":
            return sympy.Min(*sums, evaluate=evaluate)
        case "sigmoid":
            return 1 / (1 + sympy.exp(-total))
        case "tanh":
            return sympy.tanh(total)
        case "step" | "sign":
            fires = sympy.Heaviside(total, 0 if activation.strict else 1)
            return fires if activation.kind == "step" else 2 * fires - 1
    pieces = pieces_of(activation)
    terms = [_rational(pieces.gains[0]) * total + _rational(pieces.offsets[0])]
    for kink, change in pieces.bends:
        terms.append(_rational(change) * sympy.Max(0, total - _rational(kink), evaluate=evaluate))
    return sympy.Add(*terms)


def _rational(number: Fraction | int) -> Any:
    return sympy.Rational(number.numerator, number.denominator)


def _check_size(network: LayerGraph) -> None:
    sizes = [1] * network.input_count
    for layer in network.layers:
        rows = [1 + sum(sizes[value] for value in row) for row in layer.rows()]
        for activation, start in zip(layer.activations, layer.row_starts):
            copies = 2 if activation.kind == "leaky_relu" else 1
            sizes.append(copies * sum(rows[start : start + activation.arity]))
        if sum(sizes[-layer.unit_count :]) > MAX_SYMPY_TERMS:
            raise LimitError(
                f"as one formula this network is past the limit of {MAX_SYMPY_TERMS:,} terms"
            )


def from_sympy(given: Any, inputs: Sequence[Any] | None, floats: Floats) -> LayerGraph:
    several = isinstance(given, list | tuple | sympy.Tuple | sympy.MatrixBase)
    outputs = [_expression(item) for item in (given if several else [given])]
    if isinstance(inputs, list | tuple):
        inputs = [item.name if isinstance(item, sympy.Symbol) else item for item in inputs]
    try:
        found = list({number for output in outputs for number in output.atoms(sympy.Float)})
        (exact,) = read_weights({"the floats": found}, floats)
        reader = _Reader(dict(zip(found, exact.fractions())))
        forms = [reader.form(output) for output in outputs]
    except RecursionError:
        raise LimitError(_TOO_DEEP) from None
    names, notes = input_order(reader.builder.inputs, inputs), [PARTIAL] * (not reader.is_total)
    whole = reader.builder.graph(forms, names, notes)
    return with_values(whole, whole.outputs)


def _expression(item: Any) -> Any:
    if not isinstance(item, sympy.Expr | int | float | Fraction):
        raise InputError(f"{excerpt(item)} is no sympy expression; text goes to from_expression")
    return sympy.sympify(item, strict=True)


class _Reader:
    def __init__(self, floats: dict[Any, Fraction]) -> None:
        self.builder, self.is_total = Builder(), True
        self._forms = {number: Form({}, exact) for number, exact in floats.items()}

    def form(self, node: Any) -> Form:
        if node not in self._forms:
            self._forms[node] = self._read(node)
        return self._forms[node]

    def _read(self, node: Any) -> Form:
        if node.is_Symbol:
            return self.builder.input(node.name)
        if node.is_Rational:
            return Form({}, Fraction(node.p, node.q))
        if node.is_Add:
            return Form.sum((1, self.form(term)) for term in node.args)
        if node.is_Mul:
            result = Form({}, Fraction(1))
            for factor in node.args:
                result = times(result, self.form(factor))
            return result
        if node.is_Pow:
            if node.exp == -1 and isinstance(node.base - 1, sympy.exp):
                return self._unit("sigmoid", -self.form((node.base - 1).exp))
            return power(self.form(node.base), self.form(node.exp))
        if isinstance(node, sympy.Piecewise):
            return self._piecewise(node)
        return self._function(node)

    def _function(self, node: Any) -> Form:
        if isinstance(node, sympy.Max) and len(node.args) == 2 and node.args[0] == 0:
            return self._unit("relu", self.form(node.args[1]))
        if isinstance(node, sympy.Max | sympy.Min):
            kind = type(node).__name__.lower()
            return self.builder.extreme(kind, [self.form(term) for term in node.args])
        if isinstance(node, sympy.Abs | sympy.tanh):
            return self._unit(type(node).__name__, self.form(node.args[0]))
        if isinstance(node, sympy.sign):
            return 2 * self._heaviside(node.args[0], sympy.S.Half) - 1
        if isinstance(node, sympy.Heaviside):
            return self._heaviside(*node.args)
        hint = f": {IRRATIONAL}" if node.is_number and node.is_irrational else ""
        raise Unsupported(f"{excerpt(node)} is neither rational nor a unit of a network{hint}")

    def _heaviside(self, argument: Any, at_zero: Any) -> Form:
        """sympy's step may take any value at 0, which is a blend of our two."""
        share, total = self.form(at_zero), self.form(argument)
        if share.terms:
            raise Unsupported("Heaviside's value at 0 must be a number")
        blend = [(share.constant, "step>="), (1 - share.constant, "step>")]
        return Form.sum((weight, self._unit(name, total)) for weight, name in blend if weight)

    def _piecewise(self, node: Any) -> Form:
        cases = [
            Case(self._condition(test), None if value is sympy.nan else self.form(value))
            for value, test in node.args
        ]
        if node.args[-1].cond is sympy.true and (with_jumps := self._with_jumps(cases)):
            return with_jumps
        form, is_total = by_cases(self.builder, cases, first_wins=True)
        self.is_total &= is_total
        return form

    def _with_jumps(self, cases: list[Any]) -> Form | None:
        """Cases that differ only by constants, or two that differ by k g + c where g > 0."""
        if any(value is None for _, value in cases):
            return None
        *earlier, (_, last) = cases
        changes = [(test, value - last) for test, value in earlier]
        if not any(change.terms for _, change in changes):
            total, before = last, Form()
            for test, change in changes:
                bit = indicator(self.builder, test)
                first = (
                    indicator(self.builder, at_least(1, [bit - before]))
                    if before != Form()
                    else bit
                )
                total, before = total + first * change.constant, before + bit
            return total
        (test, change), *others = changes
        if others or not isinstance(test, Positivity):
            return None
        slope = next((change.terms.get(v, 0) / weight for v, weight in test.form.terms.items()), 0)
        jump = change - test.form * slope
        if jump.terms:
            return None
        return (
            last
            + self.builder.relu(test.form) * slope
            + indicator(self.builder, test) * jump.constant
        )

    def _condition(self, test: Any) -> Condition:
        if test in (sympy.true, sympy.false):
            return joined("and" if test else "or", [])
        if isinstance(test, sympy.And | sympy.Or | sympy.Not):
            return joined(type(test).__name__.lower(), map(self._condition, test.args))
        if isinstance(test, sympy.Ne):
            return joined("not", [self._condition(test.negated)])
        if isinstance(test, sympy.Rel):
            return joined("and", comparison(test.rel_op, self.form(test.lhs), self.form(test.rhs)))
        if isinstance(test, sympy.ITE | sympy.Xor | sympy.Implies | sympy.Equivalent):
            return self._condition(test.to_nnf(simplify=False))
        raise Unsupported(f"{excerpt(test)} is not made of comparisons and connectives")

    def _unit(self, name: str, form: Form) -> Form:
        return self.builder.unit(read_activation(name), form)
