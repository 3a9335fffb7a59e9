"""Claims about every point of a domain: the verdict, and the search for a counterexample."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import OutOfTime
from exactnn.base.numerals import format_numbers, format_point
from exactnn.base.result import Json, Result
from exactnn.circuit.circuit import Circuit
from exactnn.circuit.lowering import lower
from exactnn.circuit.sampling import sample_points
from exactnn.exact.rationals import Rationals, Vector
from exactnn.geometry.finite import FiniteSet
from exactnn.geometry.sets import Polyhedron
from exactnn.network.network import Network
from exactnn.runtime.jobs import Resources
from exactnn.search.goal import Clause, Goal
from exactnn.search.solving import solve


@dataclass(frozen=True, repr=False, eq=False)
class Verdict(Result):
    """A claim that is proved, or refuted by an exact point. It is true just when it holds.

    `Comparison`, `ShapeVerdict` and `Verification` are verdicts.

    Attributes
    ----------
    holds : bool or None
        None if time ran out. Asking for the verdict's truth value then raises `OutOfTime`.
    counterexample : tuple of Fraction or None
        A point of the domain at which the claim fails.
    claim : str
        The claim in words.

    Examples
    --------
    >>> import exactnn as xn
    >>> read = xn.Network.from_expression
    >>> verdict = xn.equivalent(read("step(x > 7)"), read("step(x >= 7)"))
    >>> bool(verdict), verdict.status, verdict.counterexample
    (False, 'refuted', (Fraction(7, 1),))
    """

    holds: bool | None
    counterexample: Vector | None
    claim: str

    _JSON: ClassVar[tuple[str, ...]] = ("holds", "counterexample", "status")

    @property
    def status(self) -> Literal["proved", "refuted", "timeout"]:
        """``holds`` as a word: "proved", "refuted" or "timeout"."""
        return "timeout" if self.holds is None else "proved" if self.holds else "refuted"

    @cached_property
    def certificate(self) -> Json | None:
        """None, for a claim of a kind that has no certificate."""
        return None

    def __bool__(self) -> bool:
        if self.holds is None:
            raise OutOfTime(f"time ran out before it was decided whether {self.claim}")
        return self.holds

    def evidence(self) -> str:
        """Why the claim is false."""
        return f"it fails at {format_point(self.counterexample or ())}"

    def __str__(self) -> str:
        if self.holds is None:
            return f"out of time: it is not decided whether {self.claim}"
        if self.holds:
            return f"proved: {self.claim}"
        return f"false that {self.claim}: {self.evidence()}"

    def _refutation(self) -> Json:
        """What a counterexample adds to a certificate."""
        point = self.counterexample
        return {} if point is None else {"counterexample": format_numbers(point)}


def find_violation(
    network: Network, domain: Polyhedron | FiniteSet, resources: Resources, *, two_sided: bool
) -> Vector | None:
    """A point with a positive output or, if ``two_sided``, a negative one; else None."""
    circuit = lower(network)
    if not circuit.outputs.weights.values.any():
        return None
    if isinstance(domain, Polyhedron):
        if domain.is_empty:
            return None
        points = sample_points(domain)
        outputs = network.outputs_at(points, Budget(resources.budget.remaining)).values
        if len(wrong := np.flatnonzero((outputs != 0 if two_sided else outputs > 0).any(axis=1))):
            return tuple(points[wrong[0]].fractions())
    count, signs = network.output_count, [[1], [-1]] if two_sided else [[1]]
    forms = Rationals(np.kron(np.eye(count, 1 + count, 1, np.int64), signs))
    return find_point(network, circuit, domain, forms, [True] * len(forms), resources)


def find_point(
    network: Network,
    circuit: Circuit,
    domain: Polyhedron | FiniteSet,
    forms: Rationals,
    strict: Sequence[bool],
    resources: Resources,
) -> Vector | None:
    """A point of a nonempty domain at which some form is positive or, unless strict, zero.

    Each form is a constant, then a weight for each output. Past the timeout this raises OutOfTime.
    """
    no_inputs = Rationals(np.zeros((len(forms), network.input_count), np.int64))
    forms = Rationals.concatenate([forms[:, :1], no_inputs, forms[:, 1:]], axis=1)
    clauses = tuple(Clause((number,)) for number in range(len(forms)))
    strict_forms = frozenset(np.flatnonzero(strict).tolist())
    goal = Goal(network, circuit, forms, clauses, domain, strict_forms)
    best, upper_bound = solve(goal, resources)
    if best is None and upper_bound is not None:
        raise OutOfTime(
            f"out of time after {resources.budget.timeout:g} s: no counterexample so far"
        )
    return None if best is None else best.point
