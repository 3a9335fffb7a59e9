"""The cases of a property, carried back through a network's last sigmoid or tanh units.

A threshold on such a unit becomes one on its pre-activation, which is irrational unless it is at
the unit's centre. Rational numbers on either side give cases with more counterexamples and with
fewer.
"""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction

from exactnn.exact.rationals import Vector
from exactnn.network.builder import Form
from exactnn.network.network import Network
from exactnn.network.squashing import Squashed, Threshold, atanh_bracket
from exactnn.properties.cases import Case, Clause
from exactnn.properties.constraint import Constraint


class InnerCases:
    """Cases about a network, as cases about the piecewise linear one within it, ``network``."""

    def __init__(self, cases: Sequence[Case], network: Network) -> None:
        squashed = Squashed.of(network, "a property")
        self.network, self._cases = squashed.inner, cases
        distinct = {each for case in cases for clause in case.clauses for each in clause}
        self._thresholds: dict[Constraint, Threshold] = {}
        for each in distinct:
            outputs = [(weight, squashed.outputs[k]) for k, weight in each.outputs]
            form = Form.sum(outputs) + Form(dict(each.inputs), each.bias)
            self._thresholds[each] = squashed.threshold(form)

    def is_met(self, x: Vector) -> bool:
        """Whether a point is a counterexample, exactly."""
        u = self.network(x)

        def meets(clause: Clause) -> bool:
            return all(self._thresholds[each].sign(x, u) >= each.strict for each in clause)

        return any(any(map(meets, case.clauses)) and x in case.domain for case in self._cases)

    def bracketed(self, bits: int, wider: bool) -> tuple[Case, ...]:
        """With each irrational threshold moved by up to about 2^-bits, outwards or inwards."""
        moved = {}
        for each, (form, level) in self._thresholds.items():
            if level:
                form -= atanh_bracket(level, bits)[not wider]
            moved[each] = Constraint.of_form(form, each.strict and not level)
        found = []
        for case in self._cases:
            clauses = (
                _simplified([*map(moved.__getitem__, clause), *self._implied(clause)])
                for clause in case.clauses
            )
            if kept := tuple(clause for clause in clauses if clause is not None):
                found.append(case._replace(clauses=kept))
        return tuple(found)

    def _implied(self, clause: Clause) -> Iterator[Constraint]:
        """From a >= t and b >= -t follows a + b >= 0, which no bracket of t would show."""
        by_level: dict[Fraction, list[Constraint]] = {}
        for each in clause:
            form, level = self._thresholds[each]
            if level:
                for other in by_level.get(-level, ()):
                    total = form + self._thresholds[other].form
                    yield Constraint.of_form(total, each.strict or other.strict)
                by_level.setdefault(level, []).append(each)


def _simplified(clause: Sequence[Constraint]) -> Clause | None:
    """Without the constraints that are constant; None if one of them is false."""
    if not all(each.inputs or each.outputs or each.is_met((), ()) for each in clause):
        return None
    return tuple(each for each in clause if each.inputs or each.outputs)


def counterexample_test(cases: Sequence[Case], network: Network) -> Callable[[Vector], bool]:
    """The exact test of whether a point is a counterexample, for any network that has one."""
    if network.is_smooth:
        return InnerCases(cases, network).is_met

    def is_met(x: Vector) -> bool:
        y = network(x)
        return any(case.is_met(x, y) for case in cases)

    return is_met
