"""Whether a network is a linear combination of others."""

from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

from exactnn.base.budget import Budget
from exactnn.base.errors import InputError
from exactnn.base.numerals import (
    Verbatim,
    excerpt,
    format_linear,
    format_number,
    format_numbers,
    format_point,
)
from exactnn.base.result import Json, Result
from exactnn.exact.linear import dot, independent_rows, nullspace, solve
from exactnn.exact.rationals import Rationals, Vector
from exactnn.geometry.finite import FiniteSet
from exactnn.geometry.polyhedron import Polyhedron
from exactnn.network.network import Network
from exactnn.piecewise.comparing.cancelling import combination, side_by_side
from exactnn.piecewise.comparing.finite import read_any_domain
from exactnn.piecewise.comparing.violations import find_violation
from exactnn.piecewise.samples import sample_points
from exactnn.runtime.jobs import resources_for
from exactnn.runtime.progress import Progress


class Reading(NamedTuple):
    """One output at one point, times a weight."""

    weight: Fraction
    point: Vector
    output: int


@dataclass(frozen=True, repr=False)
class Span(Result):
    """Coefficients that make a network out of others, or readings that show there are none."""

    holds: bool
    coefficients: Vector | None
    """One for each of the others. Where they are not unique, those that need not be used are 0."""
    witness: tuple[Reading, ...] | None
    """These add up to 0 for each of the others, so for all their combinations, but not for f."""

    def __bool__(self) -> bool:
        return self.holds

    def __str__(self) -> str:
        if self.coefficients is not None:
            names = [f"g{k}" for k in range(1, len(self.coefficients) + 1)]
            return f"in the span: f = {format_linear(self.coefficients, names)}"
        weights, points, outputs = zip(*self.witness or ())
        places = [format_point(p) + f"[{k}]" * any(outputs) for p, k in zip(points, outputs)]
        names = [Verbatim(f"h{place}") for place in places]
        return f"not in the span: {format_linear(weights, names)} is 0 for each h = g but not for f"

    def to_json(self) -> Json:
        witness = self.witness and [
            {"weight": format_number(weight), "point": format_numbers(point), "output": output}
            for weight, point, output in self.witness
        ]
        coefficients = None if self.coefficients is None else format_numbers(self.coefficients)
        return {"holds": self.holds, "coefficients": coefficients, "witness": witness}


def span(
    network: Network,
    others: Iterable[Network],
    domain: Any = None,
    *,
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
) -> Span:
    """Write a network f as ``c1*g1 + c2*g2 + ...`` all over a domain, or prove that it is not.

    Coefficients are fitted at a few points and then proved as by ``equivalent``. A counterexample
    adds an independent equation, so this ends after at most one round more than there are others.
    Inputs are matched as in ``stack(network, *others)``.

    >>> read = Network.from_expression
    >>> span(read("abs(x)"), [read("x"), read("relu(x)")])
    in the span: f = -g1 + 2*g2
    """
    if not isinstance(others, Iterable) or isinstance(others, str):
        raise InputError(f"others must be a list of networks, not {excerpt(others)}")
    with resources_for("span", timeout, progress, workers, executor) as resources:
        stacked = side_by_side(network, *others)
        domain = read_any_domain(domain, stacked.input_names)
        system = _Equations(stacked, network.output_count)
        system.add(_first_points(domain, 2 * system.unknowns + 8))
        while (coefficients := system.solution()) is not None:
            resources.budget.check()
            residual = combination(stacked, Rationals.of([-1, *coefficients]))
            point = find_violation(residual, domain, resources, two_sided=True)
            if point is None:
                return Span(True, coefficients, None)
            system.add(Rationals.of([point]))
        return Span(False, None, system.contradiction())


def _first_points(domain: Polyhedron | FiniteSet, count: int) -> Rationals:
    nothing = Rationals.of([]).reshape(0, domain.ambient_dimension)
    if isinstance(domain, FiniteSet):
        return next(domain.batches(Budget()), nothing)[:count]
    return nothing if domain.is_empty else sample_points(domain, count)


class _Equations:
    """Independent equations on the coefficients. A row has f at one place, and then each g."""

    def __init__(self, stacked: Network, output_count: int) -> None:
        self._stacked, self._output_count = stacked, output_count
        self.unknowns = stacked.output_count // output_count - 1
        self._rows: list[Vector] = []
        self._places: list[tuple[Vector, int]] = []

    def add(self, points: Rationals) -> None:
        for point, values in zip(points.fractions(), self._stacked.outputs_at(points).fractions()):
            for output in range(self._output_count):
                self._rows.append(tuple(values[output :: self._output_count]))
                self._places.append((tuple(point), output))
        kept = independent_rows(self._rows) if self._rows else []
        self._rows, self._places = [self._rows[k] for k in kept], [self._places[k] for k in kept]

    def solution(self) -> Vector | None:
        if not self._rows:
            return (Fraction(0),) * self.unknowns
        return solve(Rationals.of(self._rows)[:, 1:], [row[0] for row in self._rows])

    def contradiction(self) -> tuple[Reading, ...]:
        """The rows are independent, so the one relation among their g fails for their f."""
        (weights,) = nullspace(Rationals.of(self._rows)[:, 1:].T)
        sign = 1 if dot(weights, [row[0] for row in self._rows]) > 0 else -1
        readings = zip(weights, self._places)
        return tuple(Reading(Fraction(sign * w), *place) for w, place in readings if w)
