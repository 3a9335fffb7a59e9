"""Whether a network has a property."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Literal

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import InputError
from exactnn.base.files import PathLike
from exactnn.base.numerals import excerpt, format_numbers, format_point
from exactnn.base.public import public
from exactnn.base.result import Json
from exactnn.circuit.circuit import Circuit
from exactnn.circuit.lowering import lower
from exactnn.exact.frozen import FrozenArrays, frozen
from exactnn.exact.intervals import Interval
from exactnn.exact.rationals import Rationals, Vector
from exactnn.geometry.sets import Polyhedron
from exactnn.network.network import Network, as_network
from exactnn.network.squashing import approximately, outputs_or_enclosures, value_to_json
from exactnn.piecewise.certify import Certifiable
from exactnn.piecewise.common import json_alias
from exactnn.piecewise.verdicts import Verdict
from exactnn.piecewise.verification.bracketing import decide_by_brackets
from exactnn.properties import cases
from exactnn.properties.property import Property
from exactnn.properties.query import Query
from exactnn.properties.single_precision import float32_counterexample
from exactnn.properties.thresholds import InnerCases
from exactnn.runtime.jobs import Resources, resources_for
from exactnn.runtime.progress import Progress
from exactnn.search.goal import Clause, Goal
from exactnn.search.solving import SearchOutcome, solve
from exactnn.search.ties import all_points

_CLAUSES_AT_ONCE = 256
_SHOWN_INPUTS = 20


@dataclass(frozen=True, repr=False, eq=False)
class Verification(Certifiable, Verdict, FrozenArrays):
    """The verdict on a property. A counterexample has been checked in exact arithmetic.

    Attributes
    ----------
    holds, counterexample, claim
        As in `Verdict`.
    network, specification
        What was asked.

    Examples
    --------
    >>> import exactnn as xn
    >>> net = xn.Network.from_expression("relu(x) - 2*relu(x - 1)")
    >>> verdict = xn.verify(net, xn.Property.always("y0 < 1", [(-4, 4)]))
    >>> verdict.result, verdict.outputs, verdict.float32_point
    ('sat', (Fraction(1, 1),), array([1.], dtype=float32))
    """

    network: Network
    specification: Property

    _JSON = ("result", "holds", "point", "outputs", "counterexample", "status")

    point = json_alias("counterexample")

    @property
    def result(self) -> Literal["sat", "unsat", "timeout"]:
        """In the words of VNN-COMP: "sat" means that there is a counterexample."""
        return "timeout" if self.holds is None else "unsat" if self.holds else "sat"

    @cached_property
    def outputs(self) -> tuple[Fraction | Interval, ...] | None:
        """The network's outputs at the counterexample. An irrational one is an `Interval`."""
        point = self.counterexample
        return None if point is None else outputs_or_enclosures(self.network, point)

    @cached_property
    def float32_point(self) -> np.ndarray | None:
        """A counterexample in float32, checked exactly. None if none was found near the first."""
        if self.counterexample is None:
            return None
        single = float32_counterexample(self.network, self.specification, self.counterexample)
        return None if single is None else frozen(single)

    def evidence(self) -> str:
        point, outputs = self.counterexample or (), self.outputs or ()
        if len(point) > _SHOWN_INPUTS:
            return f"it fails at a point of {len(point):,} inputs, with outputs {_about(outputs)}"
        return f"it fails at {format_point(point)}, with outputs {_about(outputs)}"

    def to_json(self) -> Json:
        single = self.float32_point
        exact = None if single is None else format_numbers(map(Fraction, single.tolist()))
        outputs = self.outputs and list(map(value_to_json, self.outputs))
        return super().to_json() | {"float32_point": exact, "outputs": outputs}

    def _claim(self, budget: Budget) -> Json:
        self.network.refuse_smooth("a certificate")
        networks = [self.network.to_json()]
        claim = {"kind": "property", "property": self.specification.to_json(), "networks": networks}
        return claim | self._refutation()


def _about(values: Sequence[Fraction | Interval]) -> str:
    """Short numbers exactly, and long ones rounded."""
    vector = tuple(map(approximately, values))
    if vector == values and max(map(len, format_numbers(vector)), default=0) <= 12:
        return format_point(vector)
    return f"about ({', '.join(f'{value:.7g}' for value in Rationals.of(vector).floats())})"


@public
def verify(
    network: Network | Sequence[Network] | Mapping[str, Network],
    specification: Property,
    *,
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
    checkpoint: PathLike | None = None,
) -> Verification:
    """Prove that no input is a counterexample to a property, or find one.

    The answer is exact for the network as a function over the reals, so strict and weak comparisons
    are different claims. A property with several input sets, or more than 256 alternatives, is
    searched in portions. The checkpoints of the later ones are ``FILE.1``, ``FILE.2`` and so on.
    A last sigmoid or tanh may be compared with a number, or with another such output.

    Parameters
    ----------
    network : Network, or a list or dict of them
        A VNN-LIB 2.0 query takes the networks that it declares, in order or by name, except those
        that are ``equal-to`` another. The result's ``network`` then has them side by side. Its
        inputs are the declared ones, less those that are asserted equal to an earlier network's.
    specification : Property
        From `load_property`, `Property.always`, `Property.never` or `Property.robust`.
    timeout, workers, executor, progress, checkpoint

    Returns
    -------
    Verification
        True if the property holds. Otherwise it has a ``counterexample``, or the status "timeout".

    Examples
    --------
    >>> import exactnn as xn
    >>> net = xn.Network.from_expression("relu(x) - 2*relu(x - 1)")
    >>> xn.verify(net, xn.Property.always("y0 <= 1", [(-4, 4)]))
    proved: the property holds
    >>> xn.verify(net, xn.Property.always("y0 < 1", [(-4, 4)])).counterexample
    (Fraction(1, 1),)
    """
    with resources_for("verifying", timeout, progress, workers, executor, checkpoint) as resources:
        if isinstance(specification, Query):
            network = specification.joined(network)
        network = as_network(network)
        if not isinstance(specification, Property):
            raise InputError(f"expected a Property, not {excerpt(specification)}")
        specification.check_fits(network)
        if network.is_smooth:
            holds, point = decide_by_brackets(verify, network, specification, resources)
            return Verification(holds, point, "the property holds", network, specification)
        best, upper_bound = _counterexample(network, specification, resources)
    holds, point = (False, best.point) if best else (True if upper_bound is None else None, None)
    return Verification(holds, point, "the property holds", network, specification)


def _counterexample(
    network: Network, specification: Property, resources: Resources
) -> SearchOutcome:
    """The outcome of the first portion that has a counterexample, or on which time runs out."""
    for number, goal in enumerate(_portions(network, specification)):
        outcome = solve(goal, resources.for_portion(number))
        if outcome.best is not None or outcome.upper_bound is not None:
            return outcome
    return SearchOutcome(None)


def counterexamples(
    network: Network, specification: Property, resources: Resources
) -> list[Vector]:
    """All of them in order, for a property on a Grid or Points. This may raise OutOfTime."""
    if network.is_smooth:
        inner = InnerCases(specification.cases, network)
        wider = Property(network.input_count, None, inner.bracketed(32, True))
        return list(filter(inner.is_met, counterexamples(inner.network, wider, resources)))
    goals = _portions(network, specification)
    return sorted({point for goal in goals for point in all_points(goal, None, resources)})


def _portions(network: Network, specification: Property) -> Iterator[Goal]:
    lowered = lower(network)
    for domain, clauses in specification.cases:
        is_empty = isinstance(domain, Polyhedron) and domain.is_empty
        for start in range(0, 0 if is_empty else len(clauses), _CLAUSES_AT_ONCE):
            yield _goal(
                network, lowered, cases.Case(domain, clauses[start : start + _CLAUSES_AT_ONCE])
            )


def _goal(network: Network, lowered: Circuit, case: cases.Case) -> Goal:
    """Form 0 is the constant 0, which stands for a clause with no constraints."""
    distinct = dict.fromkeys(constraint for clause in case.clauses for constraint in clause)
    numbers = {constraint: number for number, constraint in enumerate(distinct, 1)}
    counts = network.input_count, network.output_count
    forms = [[0] * (1 + sum(counts)), *(constraint.row(*counts) for constraint in numbers)]
    clauses = [Clause(tuple(numbers[each] for each in clause) or (0,)) for clause in case.clauses]
    strict = frozenset(number for constraint, number in numbers.items() if constraint.strict)
    return Goal(network, lowered, Rationals.of(forms), tuple(clauses), case.domain, strict)
