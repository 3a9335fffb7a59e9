"""A tree for what a certificate only points at: how a network behaves at one end of a ray."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from exactnn.certificates.fields import Number
from exactnn.certificates.networks.circuit import Circuit
from exactnn.certificates.networks.forms import ONE, Form, combined
from exactnn.certificates.networks.reading import Case, Constraint, Domain, Network, Unit

Ray = list[tuple[Number, Number]]
"""For each input x and d, where the input is x + d * t."""

_NOTHING = (Fraction(0), Fraction(0))


def fed_by(ray: Ray, network: Network) -> Network:
    """The network on the ray. Its outputs are the ray's, and then its own."""

    def moved(row: Form) -> Form:
        return row._replace(terms={v + bool(v): weight for v, weight in row.terms.items()})

    units = [unit._replace(rows=tuple(map(moved, unit.rows))) for unit in network.units]
    inputs = [Unit("linear", (), (combined((x, ONE), (d, Form({1: 1}))),)) for x, d in ray]
    return Network(["t"], inputs + units, [1 + k for k in (*range(len(ray)), *network.outputs)])


class Stretch:
    """The small or the large t for which the ray is in the domain, and no gate changes its phase.

    There the objective is ``start + slope * t``. The circuit is that of `fed_by`.
    """

    def __init__(
        self, circuit: Circuit, domain: Domain, weights: list[Number], is_far: bool
    ) -> None:
        self._circuit, count = circuit, len(domain.box)
        inside = [
            Constraint({}, each.inputs, each.bias, each.strict) for each in domain.constraints()
        ]
        objective = dict(enumerate(weights, count))
        forms = [*circuit.sums[circuit.first_gate :], *map(circuit.form, inside)]
        forms.append(circuit.form(Constraint({}, objective, 0, False)))
        lines = [(Fraction(1), Fraction(0)), (Fraction(0), Fraction(1))]
        self._is_on: list[bool] = []
        roots = []
        for v, (terms, denominator) in enumerate(forms, circuit.first_gate):
            start, slope = (
                sum((w * lines[u][k] for u, w in terms.items()), Fraction()) / denominator
                for k in (0, 1)
            )
            roots += [-start / slope] if slope and start / slope < 0 else []
            self._is_on.append(((slope, start) if is_far else (start, slope)) > _NOTHING)
            on = (Fraction(1), Fraction(0)) if v in circuit.steps else (start, slope)
            lines.append(on if self._is_on[-1] else _NOTHING)
        self.start, self.slope = start, slope
        where = [Constraint({0: 1}, {}, -max(roots, default=0) if is_far else 0, True)]
        where += [Constraint({0: -1}, {}, min(roots), True)] if roots and not is_far else []
        clauses = [[_opposite(each)] for each in inside]
        beyond = Constraint({0: -slope}, objective, -start, False)
        clauses += [[beyond._replace(strict=True)], [_opposite(beyond)]]
        self.case = Case(Domain([(None, None)], where), clauses)

    def steps(self) -> Iterator[list[Any]]:
        """Once the earlier gates have their phases, substitution leaves a function of t alone."""
        circuit, row = self._circuit, len(self._circuit.sums)
        for each in self.case.domain.where:
            sign = each.inputs[0]
            yield _bound(row, 1, [1, ">" if sign > 0 else "<", -sign * each.bias])
            row += 1
        for v, is_on in zip(range(circuit.first_gate, len(circuit.sums)), self._is_on):
            yield _bound(v, -1 if is_on else 1, [v, ">" if is_on else "<=", 0])
        for k in range(len(self.case.clauses)):
            yield ["suppose", k]
            yield _bound(row + k, 1, [])
        yield ["close"]


def _bound(variable: int, sign: int, conclusion: list[Any]) -> list[Any]:
    return ["bound", "usual", 0, [], [variable, sign], conclusion]


def _opposite(given: Constraint) -> Constraint:
    inputs, outputs = ({k: -w for k, w in each.items()} for each in given[:2])
    return Constraint(inputs, outputs, -given.bias, not given.strict)
