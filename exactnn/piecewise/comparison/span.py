"""Whether a network is a linear combination of others."""

from __future__ import annotations

import math
from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import InputError
from exactnn.base.numerals import (
    Verbatim,
    excerpt,
    format_linear,
    format_point,
)
from exactnn.base.public import public
from exactnn.base.result import Result
from exactnn.circuit.cancelling import combination, side_by_side
from exactnn.circuit.sampling import sample_points
from exactnn.exact.linear import independent_columns, primes, primitive, solve_invertible
from exactnn.exact.rationals import Rationals, Vector
from exactnn.geometry.finite import FiniteSet
from exactnn.geometry.sets import DomainLike, Polyhedron
from exactnn.network.network import Network
from exactnn.piecewise.common import read_any_domain
from exactnn.piecewise.verdicts import find_violation
from exactnn.runtime.jobs import resources_for
from exactnn.runtime.progress import Progress


class Reading(NamedTuple):
    """One output at one point, times a weight."""

    weight: Fraction
    point: Vector
    output: int


@dataclass(frozen=True, repr=False)
class Span(Result):
    """Coefficients that make a network f out of others, or a witness that there are none.

    Attributes
    ----------
    holds : bool
        Whether f is in the span. This is also the result's truth value.
    coefficients : tuple of Fraction or None
        One for each of the others. Where they are not unique, those that are not needed are 0.
    witness : tuple of (weight, point, output), or None
        A weighted sum of outputs at points. It is 0 for each of the others, and so for all their
        combinations, but positive for f. It has at most one term more than there are others.

    Examples
    --------
    >>> import exactnn as xn
    >>> read = xn.Network.from_expression
    >>> xn.span(read("abs(x)"), [read("x"), read("relu(x)")]).coefficients
    (Fraction(-1, 1), Fraction(2, 1))
    """

    holds: bool
    coefficients: Vector | None
    witness: tuple[Reading, ...] | None

    _JSON = ("holds", "coefficients", "witness")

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


@public
def span(
    network: Network,
    others: Iterable[Network],
    domain: DomainLike | FiniteSet = None,
    *,
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
) -> Span:
    """Write a network f as ``c1*g1 + c2*g2 + ...`` all over a domain, or prove that it is not one.

    Coefficients are fitted at a few points and then proved as by `equivalent`. A counterexample
    adds an independent equation, so this ends after at most one round more than there are others.

    Parameters
    ----------
    network
    others : iterable of Network
        The g's. To allow a constant or a linear term, list it among them. Inputs are matched as in
        ``stack(network, *others)``.
    domain : DomainLike, Grid or Points, optional
        The inputs in question. By default, all of space.
    timeout, workers, executor, progress

    Returns
    -------
    Span
        True if f is in the span. It has ``coefficients``, or else a ``witness``.

    Examples
    --------
    >>> import exactnn as xn
    >>> read = xn.Network.from_expression
    >>> xn.span(read("abs(x)"), [read("x"), read("relu(x)")])
    in the span: f = -g1 + 2*g2
    """
    if not isinstance(others, Iterable) or isinstance(others, str):
        raise InputError(f"others must be a list of networks, not {excerpt(others)}")
    with resources_for("span", timeout, progress, workers, executor) as resources:
        stacked = side_by_side(network, *others)
        domain = read_any_domain(domain, stacked.input_names)
        system = _Equations(stacked, network.output_count, resources.budget)
        system.add(_first_points(domain, 2 * system.unknowns + 8))
        while (coefficients := (found := system.candidate()).coefficients) is not None:
            resources.budget.check()
            residual = combination(stacked, Rationals.of([-1, *coefficients]))
            point = find_violation(residual, domain, resources, two_sided=True)
            if point is None:
                break
            system.add(Rationals.of([point]))
        return found


def _first_points(domain: Polyhedron | FiniteSet, count: int) -> Rationals:
    nothing = Rationals.of([]).reshape(0, domain.ambient_dimension)
    if isinstance(domain, FiniteSet):
        return next(domain.batches(Budget()), nothing)[:count]
    return nothing if domain.is_empty else sample_points(domain, count)


class _Equations:
    """Equations on the coefficients, in integers. A row is each g, then f, at one point.

    Independent rows and columns are chosen modulo a prime. What follows is then checked exactly.
    """

    def __init__(self, stacked: Network, output_count: int, budget: Budget) -> None:
        self._stacked, self._output_count, self._budget = stacked, output_count, budget
        self.unknowns = stacked.output_count // output_count - 1
        self._rows = np.zeros((0, self.unknowns + 1), object)
        self._places: list[Reading] = []
        """For each row, its point and output, and the factor on the values there."""
        self._primes = primes()

    def add(self, points: Rationals) -> None:
        outputs = self._stacked.outputs_at(points, Budget(self._budget.remaining))
        (values, scale), rows = outputs.integers, []
        for point, own in zip(points.fractions(), values.astype(object)):
            self._budget.check()
            for output, row in enumerate(own.reshape(-1, self._output_count).T):
                factor = math.gcd(*row) or 1
                rows.append(np.roll(row, -1) // factor)
                self._places.append(Reading(Fraction(scale, factor), tuple(point), output))
        self._rows = np.vstack([self._rows, *rows])

    def candidate(self) -> Span:
        """Coefficients that are yet to be proved, or else a proved contradiction."""
        while True:
            prime = next(self._primes)
            columns = independent_columns(self._rows, prime)
            used = [column for column in columns if column < self.unknowns]
            rows = independent_columns(self._rows[:, used].T, prime)
            square = self._rows[np.ix_(rows, used)]
            if used == columns:
                found = solve_invertible(square, self._rows[rows, -1], self._budget)
                given = dict(zip(used, found))
                return Span(
                    True, tuple(given.get(k, Fraction(0)) for k in range(self.unknowns)), None
                )
            others = np.setdiff1d(np.arange(len(self._rows)), rows).tolist()
            ordered = [*rows, *others]
            extra = ordered[independent_columns(self._rows[np.ix_(ordered, columns)].T, prime)[-1]]
            shares = solve_invertible(square.T, self._rows[extra, used], self._budget)
            if witness := self._witness(dict(zip([*rows, extra], primitive([*shares, -1])))):
                return Span(False, None, witness)

    def _witness(self, weights: dict[int, int]) -> tuple[Reading, ...] | None:
        """The readings, if these multiples of rows add up to 0 for each g but not for f."""
        totals = np.zeros(self.unknowns + 1, object)
        for row, weight in weights.items():
            self._budget.check()
            totals += weight * self._rows[row]
        if totals[:-1].any() or not totals[-1]:
            return None
        sign, rows = 1 if totals[-1] > 0 else -1, sorted(filter(weights.get, weights))
        scaled = primitive([sign * weights[row] * self._places[row].weight for row in rows])
        return tuple(self._places[row]._replace(weight=Fraction(w)) for row, w in zip(rows, scaled))
