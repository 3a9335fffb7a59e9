"""Proofs that two networks are equal, or that one lies below the other."""

from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any, Literal

from exactnn.base.numerals import format_names, format_numbers, format_point, format_readable
from exactnn.base.result import Json
from exactnn.circuit.cancelling import difference, side_by_side
from exactnn.exact.rationals import Vector
from exactnn.geometry.finite import FiniteSet
from exactnn.geometry.polyhedron import Polyhedron
from exactnn.network.network import Network
from exactnn.piecewise.comparing.finite import read_any_domain
from exactnn.piecewise.comparing.violations import find_violation
from exactnn.piecewise.verdict import Verdict
from exactnn.runtime.jobs import Resources, resources_for
from exactnn.runtime.progress import Progress


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Verdict):
    """Whether ``first == second``, or ``first <= second``, in every output all over a domain."""

    relation: Literal["==", "<="]
    first: Network
    second: Network
    domain: Polyhedron | FiniteSet
    input_names: tuple[str, ...]
    """The inputs that the two have between them, in the order of the domain's coordinates."""
    values: tuple[Vector, Vector] | None
    """The outputs of each at the counterexample."""

    def evidence(self) -> str:
        first, second = (
            format_point(outputs) if outputs[1:] else format_readable(outputs[0])
            for outputs in self.values or ()
        )
        place = format_point(self.counterexample or ())
        if self.first.input_names != self.second.input_names:
            place = f"({', '.join(format_names(self.input_names))}) = {place}"
        return f"at {place} they give {first} and {second}"

    def to_json(self) -> Json:
        values = self.values and [format_numbers(outputs) for outputs in self.values]
        return super().to_json() | {"inputs": list(self.input_names), "values": values}


def equivalent(
    first: Network,
    second: Network,
    domain: Any = None,
    *,
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
) -> Comparison:
    """Prove that two networks agree at every point of a domain, or give one where they do not.

    The domain is a Polyhedron, a Grid, Points, or None for all of space. Inputs are matched as in
    ``stack``. Past the timeout this raises OutOfTime.

    >>> read = Network.from_expression
    >>> equivalent(read("max(x, y)"), read("(x + y + abs(x - y))/2"))
    proved: the networks are equal on all of R^2
    >>> equivalent(read("step(x > 7)"), read("step(x >= 7)")).counterexample
    (Fraction(7, 1),)
    """
    with resources_for("comparing", timeout, progress, workers, executor) as resources:
        return _compare(first, "==", second, domain, resources)


def dominates(
    first: Network,
    second: Network,
    domain: Any = None,
    *,
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
) -> Comparison:
    """Prove ``first <= second`` in every output all over a domain, or give a point against it.

    >>> read = Network.from_expression
    >>> dominates(read("abs(x + y)"), read("abs(x) + abs(y)"))
    proved: the first network is at most the second on all of R^2
    """
    with resources_for("comparing", timeout, progress, workers, executor) as resources:
        return _compare(first, "<=", second, domain, resources)


def _compare(
    first: Network, relation: Any, second: Network, domain: Any, resources: Resources
) -> Comparison:
    both, is_equation = side_by_side(first, second), relation == "=="
    domain = read_any_domain(domain, both.input_names)
    point = find_violation(difference(both), domain, resources, two_sided=is_equation)
    values = None
    if point is not None:
        outputs = both(point)
        values = outputs[: first.output_count], outputs[first.output_count :]
    words = "the networks are equal" if is_equation else "the first network is at most the second"
    claim, names = f"{words} on {domain}", both.input_names
    return Comparison(point is None, point, claim, relation, first, second, domain, names, values)
