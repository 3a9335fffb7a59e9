"""Networks as ReLU and step gates over affine forms.

Variable 0 is the constant 1. The inputs and then the gates follow.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cached_property
from math import gcd, lcm
from operator import mul
from typing import NamedTuple

from exactnn.certificates.fields import Number, demand, in_time
from exactnn.certificates.networks.forms import ONE, Form, Terms, clearing_factors, combined
from exactnn.certificates.networks.reading import Case, Constraint, Network, Unit


class Circuit:
    def __init__(self, input_count: int) -> None:
        self.first_gate = 1 + input_count
        self.sums = [Form({variable: 1}) for variable in range(self.first_gate)]
        """What each gate is a function of. An input is its own sum."""
        self.steps: set[int] = set()
        """The gates that are 1 where their sum is > 0, and else 0. The others are ReLUs."""
        self.outputs: list[Form] = []
        self._known: dict[object, tuple[int, Fraction]] = {}

    def add(self, network: Network, inputs: Iterable[int]) -> None:
        """Append the gates and outputs of a network that reads these inputs, counted from 0."""
        values = [ONE, *(self.sums[1 + index] for index in inputs)]
        plain = list(map(_variable_of, values))
        for unit in in_time(network.units):
            values.append(self._value(unit, *(_composed(row, values, plain) for row in unit.rows)))
            plain.append(_variable_of(values[-1]))
        self.outputs += [values[1 + k] for k in network.outputs]

    @cached_property
    def denominator(self) -> int:
        """A common one of all variables at whole inputs. No network may be added after it."""
        return lcm(*clearing_factors(self.sums))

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
        demand(kind in ("linear", "max", "min"), f"a {kind} unit has no form in gates")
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
        value = Form({gate: abs(ratio.numerator)}, ratio.denominator)
        return value if ratio > 0 else combined((1, value), (1, total))  # relu(u) = relu(-u) + u

    def _step(self, total: Form) -> Form:
        if not any(total.terms):
            return ONE if total.terms.get(0, 0) > 0 else Form({})
        return Form({self._gate(total, is_step=True)[0]: 1})

    def _gate(self, total: Form, is_step: bool) -> tuple[int, Fraction]:
        """A gate, and the multiple of its sum that this one is. A step's is positive."""
        factor = gcd(*total.terms.values())
        if not is_step and total.terms[max(total.terms)] < 0:
            factor = -factor
        read = tuple(sorted(total.terms))
        key = is_step, read, tuple([total.terms[v] // factor for v in read])
        size = Fraction(factor, total.denominator)
        gate, first_size = self._known.setdefault(key, (len(self.sums), size))
        if gate == len(self.sums):
            self.sums.append(total)
            if is_step:
                self.steps.add(gate)
        return gate, size / first_size


def _variable_of(form: Form) -> int | None:
    """The variable that a form is, if it is nothing more."""
    is_plain = form.denominator == 1 and list(form.terms.values()) == [1]
    return next(iter(form.terms)) if is_plain else None


def _composed(row: Form, values: list[Form], plain: list[int | None]) -> Form:
    """A form of values as one of variables. Most rows need only other numbers for them."""
    renamed: dict = dict(zip(map(plain.__getitem__, row.terms), row.terms.values()))
    if len(renamed) == len(row.terms) and None not in renamed:
        return Form(renamed, row.denominator)
    return combined(*((c, values[k]) for k, c in row.terms.items()), over=row.denominator)


class Variable(NamedTuple):
    """Its value is that of its pre-activation under "relu", "step" or "linear"."""

    kind: str
    terms: Terms
    """The numerators of the pre-activation's weights on the values of earlier variables."""
    denominator: int


def variables(circuit: Circuit, case: Case) -> list[Variable]:
    """The variables after the inputs: the gates, the rows of ``where``, and those of each clause.

    Entry k is variable ``circuit.first_gate + k``. The terms are the circuit's own, not copies.
    """
    gates = range(circuit.first_gate, len(circuit.sums))
    rows = [*case.domain.where, *(row for clause in case.clauses for row in clause)]
    found = [Variable("step" if g in circuit.steps else "relu", *circuit.sums[g]) for g in gates]
    return found + [Variable("linear", *circuit.form(row)) for row in in_time(rows)]


class Position:
    """The variables at ``major + e * minor`` for all small enough e > 0.

    Both begin with the constant, so a point has the major (1, x) and a ray the major (0, r).
    """

    def __init__(self, circuit: Circuit, major: Sequence[Number], minor: Sequence[Number]) -> None:
        self._scale = lcm(*(entry.denominator for entry in (*major, *minor))) * circuit.denominator
        self._parts = [[int(entry * self._scale) for entry in part] for part in (major, minor)]
        for gate in range(circuit.first_gate, len(circuit.sums)):
            form = circuit.sums[gate]
            pair = [total // form.denominator for total in self._pair(form)]
            for part, total in zip(self._parts, pair):
                part.append(0 if pair <= [0, 0] else part[0] if gate in circuit.steps else total)

    def _pair(self, form: Form) -> list[int]:
        weights = form.terms.values()
        return [sum(map(mul, weights, map(part.__getitem__, form.terms))) for part in self._parts]

    def leading(self, form: Form) -> Fraction:
        """The form's limit as e goes to 0: at a point its value, and along a ray its slope."""
        return Fraction(self._pair(form)[0], self._scale * form.denominator)

    def meets(self, form: Form, strict: bool) -> bool:
        return self._pair(form) > [0, 0] if strict else self._pair(form) >= [0, 0]
