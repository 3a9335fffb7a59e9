"""Networks as ReLU and step gates over affine forms, in integers.

Variable 0 is the constant 1; the inputs and then the gates follow. A ReLU's variable is held times
the denominator of its sum, so that putting sums in place of variables never divides.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import gcd, lcm
from typing import NamedTuple

from exactnn.certificates.fields import Number, in_time
from exactnn.certificates.networks.reading import Constraint, Network, Unit

Terms = dict[int, int]
"""The nonzero coefficient of each variable."""


class Form(NamedTuple):
    terms: Terms
    denominator: int = 1


ONE = Form({0: 1})


def combined(*parts: tuple[Number, Form]) -> Form:
    """The sum of forms, each times its weight, in lowest terms."""
    denominator = lcm(*{weight.denominator * form.denominator for weight, form in parts})
    terms: Terms = {}
    for weight, form in parts:
        factor = weight.numerator * (denominator // (weight.denominator * form.denominator))
        for variable, coefficient in form.terms.items():
            terms[variable] = terms.get(variable, 0) + factor * coefficient
    common = gcd(denominator, *terms.values())
    return Form({v: c // common for v, c in terms.items() if c}, denominator // common)


class Circuit:
    def __init__(self, input_count: int) -> None:
        self.first_gate = 1 + input_count
        self.sums = [Form({variable: 1}) for variable in range(self.first_gate)]
        """What each gate is a function of. An input is its own sum."""
        self.steps: set[int] = set()
        """The gates that are 1 where their sum is > 0, and else 0. The others are ReLUs."""
        self.outputs: list[Form] = []
        self._known: dict[object, tuple[int, int]] = {}

    def add(self, network: Network, inputs: Iterable[int]) -> None:
        """Append the gates and outputs of a network that reads these inputs, counted from 0."""
        values = [self.sums[1 + index] for index in inputs]
        for unit in in_time(network.units):
            sums = [
                combined((bias, ONE), *((weight, values[k]) for k, weight in weights.items()))
                for weights, bias in unit.rows
            ]
            values.append(self._value(unit, *sums))
        self.outputs += [values[k] for k in network.outputs]

    def form(self, constraint: Constraint) -> Form:
        return combined(
            (constraint.bias, ONE),
            *((weight, self.sums[1 + k]) for k, weight in constraint.inputs.items()),
            *((weight, self.outputs[k]) for k, weight in constraint.outputs.items()),
        )

    def _value(self, unit: Unit, total: Form, *others: Form) -> Form:
        kind = unit.kind
        if kind == "relu":
            return self._relu(total)
        if kind in ("abs", "leaky_relu"):
            slope = unit.parameters[0] if unit.parameters else -1
            return combined((slope, total), (1 - slope, self._relu(total)))
        if kind == "clip":
            low, high = (combined((end, ONE)) for end in unit.parameters)
            return self._extreme(-1, self._extreme(1, low, total), high)
        if kind.startswith(("step", "sign")):
            if kind.endswith("="):
                fires = combined((1, ONE), (-1, self._step(combined((-1, total)))))
            else:
                fires = self._step(total)
            return fires if kind.startswith("step") else combined((2, fires), (-1, ONE))
        for other in others:  # A linear unit has no others.
            total = self._extreme(1 if kind == "max" else -1, total, other)
        return total

    def _extreme(self, sign: int, first: Form, second: Form) -> Form:
        """The larger of two forms, or with the sign -1 the smaller."""
        return combined((1, first), (sign, self._relu(combined((sign, second), (-sign, first)))))

    def _relu(self, total: Form) -> Form:
        if not any(total.terms):
            return total if total.terms.get(0, 0) > 0 else Form({})
        gate, ratio = self._gate(total, is_step=False)
        value = combined((abs(ratio) / total.denominator, Form({gate: 1})))
        return value if ratio > 0 else combined((1, value), (1, total))  # relu(u) = relu(-u) + u

    def _step(self, total: Form) -> Form:
        if not any(total.terms):
            return ONE if total.terms.get(0, 0) > 0 else Form({})
        return Form({self._gate(total, is_step=True)[0]: 1})

    def _gate(self, total: Form, is_step: bool) -> tuple[int, Fraction]:
        """A gate, and the multiple of its sum's terms that these are. A step's is positive."""
        factor = gcd(*total.terms.values())
        if not is_step and total.terms[max(total.terms)] < 0:
            factor = -factor
        key = is_step, frozenset((v, c // factor) for v, c in total.terms.items())
        gate, first_factor = self._known.setdefault(key, (len(self.sums), factor))
        if gate == len(self.sums):
            self.sums.append(total)
            if is_step:
                self.steps.add(gate)
        return gate, Fraction(factor, first_factor)


class Position:
    """The variables at ``major + e * minor`` for all small enough e > 0.

    Both begin with the constant, so a point has the major (1, x) and a ray the major (0, r).
    """

    def __init__(self, circuit: Circuit, major: Sequence[Number], minor: Sequence[Number]) -> None:
        self._scale = lcm(*(entry.denominator for entry in (*major, *minor)))
        self._parts = [[int(entry * self._scale) for entry in part] for part in (major, minor)]
        for gate in range(circuit.first_gate, len(circuit.sums)):
            pair = self._pair(circuit.sums[gate])
            for part, total in zip(self._parts, pair):
                part.append(0 if pair <= [0, 0] else part[0] if gate in circuit.steps else total)

    def _pair(self, form: Form) -> list[int]:
        return [sum(c * part[v] for v, c in form.terms.items()) for part in self._parts]

    def leading(self, form: Form) -> Fraction:
        """The form's limit as e goes to 0: at a point its value, and along a ray its slope."""
        return Fraction(self._pair(form)[0], self._scale * form.denominator)

    def meets(self, form: Form, strict: bool) -> bool:
        return self._pair(form) > [0, 0] if strict else self._pair(form) >= [0, 0]
