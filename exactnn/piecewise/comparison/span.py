"""Whether a network is a linear combination of others."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal, NamedTuple

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import InputError
from exactnn.base.files import PathLike
from exactnn.base.numerals import (
    Verbatim,
    excerpt,
    format_linear,
    format_point,
)
from exactnn.base.public import public
from exactnn.base.result import Json, plain
from exactnn.circuit.cancelling import check_comparable, combination
from exactnn.circuit.sampling import sample_points
from exactnn.exact.linear import independent_columns, primes, primitive, solve_invertible
from exactnn.exact.rationals import Rationals, Vector
from exactnn.geometry.finite import FiniteSet
from exactnn.geometry.sets import DomainLike, Polyhedron
from exactnn.network.assembly import shared_inputs
from exactnn.network.combining import stack
from exactnn.network.graph import with_values
from exactnn.network.network import Network
from exactnn.piecewise.certify import Certifiable, domain_field
from exactnn.piecewise.common import read_any_domain
from exactnn.piecewise.comparison.pairs import Comparison
from exactnn.piecewise.comparison.symmetry import (
    Reduced,
    find_asymmetry,
    reduce_by_symmetry,
    sorted_part,
)
from exactnn.piecewise.verdicts import find_violation
from exactnn.runtime.jobs import Resources, resources_for
from exactnn.runtime.progress import Progress


class Reading(NamedTuple):
    """One output at one point, times a weight."""

    weight: Fraction
    point: Vector
    output: int


_Answer = tuple[Vector | None, tuple[Reading, ...] | None]
"""Coefficients or a witness."""

_IMPLIED = ("format", "kind", "relation", "inputs", "networks")
"""The checker fills in these fields of a remainder's proof."""


@dataclass(frozen=True, repr=False)
class Span(Certifiable):
    """Coefficients that make a network f out of others, or a witness that there are none.

    Attributes
    ----------
    holds : bool
        Whether f is in the span. This is also the result's truth value.
    coefficients : tuple of Fraction or None
        One for each of the others. Where they are not unique, those that are not needed are 0.
    witness : tuple of (weight, point, output), or None
        A weighted sum of outputs at points. It is 0 for each of the others, and so for all their
        combinations, but positive for f. It has at most one term more than there are others, or
        two terms if f lacks a symmetry that they have.
    terms : dict of str to Fraction, or None
        The coefficients that are not 0, by the names of the others.
    network, others, names, domain, symmetry
        What was asked. Unless ``others`` had keys, their names are g1, g2, ....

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
    network: Network = field(compare=False)
    others: tuple[Network, ...] = field(compare=False)
    names: tuple[str, ...] = field(compare=False)
    domain: Polyhedron | FiniteSet = field(compare=False)
    symmetry: Literal["all"] | None = None

    _JSON = ("holds", "coefficients", "witness", "terms")

    @property
    def terms(self) -> dict[str, Fraction] | None:
        if self.coefficients is None:
            return None
        return {name: factor for name, factor in zip(self.names, self.coefficients) if factor}

    def __bool__(self) -> bool:
        return self.holds

    def _claim(self, budget: Budget) -> Json:
        networks, answer = [self.network, *self.others], "coefficients" if self else "witness"
        return {
            "kind": "span",
            "symmetry": self.symmetry,
            "inputs": list(shared_inputs(networks)[0]),
            "domain": domain_field(self.domain),
            "networks": [network.to_json() for network in networks],
            answer: plain(getattr(self, answer)),
        }

    def _certificate(self, resources: Resources, path: PathLike | None) -> Json:
        from exactnn.certificates.fields import certificate
        from exactnn.certificates.streams import write_certificate

        claim = certificate(**self._claim(resources.budget))
        if self and (proof := self._proof_of_remainder(claim, resources)):
            claim["remainder"] = {key: proof[key] for key in proof if key not in _IMPLIED}
        if path is not None:
            write_certificate(claim, path)
        return claim

    def _proof_of_remainder(self, claim: Json, resources: Resources) -> Json | None:
        """The checker says which gates do not cancel. Their sum is proved 0 by a comparison."""
        from exactnn.certificates.networks.spans import remainder

        with resources.budget.enforced():
            left, domain = remainder(claim), self.domain
        if left is None:
            return None
        if left.is_sorted and isinstance(domain, Polyhedron):
            domain = sorted_part(domain)
        rest, zero = map(Network.from_json, left.networks)
        names = rest.input_names
        known = Comparison(True, None, "the remainder is 0", "==", rest, zero, domain, names, None)
        return known._certificate(resources, None)

    def __str__(self) -> str:
        meaning = ", where S sums over all orders of the inputs" * bool(self.symmetry)
        if (terms := self.terms) is not None:
            names = [Verbatim(f"S[{name}]") if self.symmetry else name for name in terms]
            return f"in the span: f = {format_linear(terms.values(), names)}{meaning}"
        weights, points, outputs = zip(*self.witness or ())
        places = [format_point(p) + f"[{k}]" * any(outputs) for p, k in zip(points, outputs)]
        total = format_linear(weights, [Verbatim(f"h{place}") for place in places])
        each = "S[g]" if self.symmetry else "g"
        return f"not in the span: {total} is 0 for each h = {each} but not for f{meaning}"


@public
def span(
    network: Network,
    others: Iterable[Network] | Mapping[str, Network],
    domain: DomainLike | FiniteSet = None,
    *,
    symmetry: Literal["all"] | None = None,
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
    others : iterable of Network, or mapping of str to Network
        The g's, with or without names. To allow a constant or a linear term, list it among them.
        Inputs are matched as in ``stack(network, *others)``.
    domain : DomainLike, Grid or Points, optional
        The inputs in question. By default, all of space.
    symmetry : {"all"}, optional
        Makes each g stand for its sum over all n! orders of the inputs. If the domain is a
        polyhedron with the same inequalities in every order, the work is done where
        ``x1 >= ... >= xn``, and the sums are never written out.
    timeout, workers, executor, progress

    Returns
    -------
    Span
        True if f is in the span. It has ``coefficients``, or else a ``witness``. Either
        way it has a ``certificate``.

    See Also
    --------
    orbits : All g's of a given form, up to symmetry.

    Examples
    --------
    >>> import exactnn as xn
    >>> read = xn.Network.from_expression
    >>> xn.span(read("abs(x)"), [read("x"), read("relu(x)")])
    in the span: f = -g1 + 2*g2
    >>> xn.span(read("max(x, y, z) - min(x, y, z)"), [read("x"), read("max(x, y)")], symmetry="all")
    in the span: f = -1/2*S[g1] + 1/2*S[g2], where S sums over all orders of the inputs
    """
    if not isinstance(others, Iterable) or isinstance(others, str):
        raise InputError(f"others must be a list of networks, not {excerpt(others)}")
    if symmetry is not None and not (isinstance(symmetry, str) and symmetry == "all"):
        raise InputError(f"symmetry must be 'all' or None, not {excerpt(symmetry)}")
    if not isinstance(others, Mapping):
        others = {f"g{number}": other for number, other in enumerate(others, 1)}
    names, listed = tuple(map(str, others)), tuple(others.values())
    with resources_for("span", timeout, progress, workers, executor) as resources:
        check_comparable([network, *listed])
        inputs, (own, *_) = shared_inputs([network, *listed])
        domain = read_any_domain(domain, tuple(inputs))
        if symmetry:
            both = stack(Network.from_expression("0", inputs), network.with_input_names(own))
            whole = with_values(both, both.outputs[1:])
            with resources.budget.enforced():
                factors, witness = _solve_summed(whole, listed, domain, resources)
        else:
            problem = Reduced(stack(network, *listed), domain)
            factors, witness = _solve(problem, domain, network.output_count, resources)
    return Span(witness is None, factors, witness, network, listed, names, domain, symmetry)


def _solve_summed(
    network: Network,
    others: Sequence[Network],
    domain: Polyhedron | FiniteSet,
    resources: Resources,
) -> _Answer:
    problem = reduce_by_symmetry(network, others, domain, resources.budget)
    factors, witness = _solve(problem, domain, network.output_count, resources)
    if witness or not problem.is_sorted or not (pair := find_asymmetry(network, domain, resources)):
        return factors, witness
    changes = [first - second for first, second in zip(*network.evaluate(pair))]
    output = next(k for k, change in enumerate(changes) if change)
    sign = Fraction(1 if changes[output] > 0 else -1)
    return None, (Reading(sign, pair[0], output), Reading(-sign, pair[1], output))


def _solve(
    problem: Reduced, domain: Polyhedron | FiniteSet, output_count: int, resources: Resources
) -> _Answer:
    system = _Equations(problem.stacked, output_count, resources.budget)
    points = _first_points(domain, 2 * system.unknowns + 8)
    if problem.is_sorted:
        points = Rationals(np.sort(points.values)[:, ::-1], points.denominator)
    system.add(points)
    while (coefficients := (found := system.candidate())[0]) is not None:
        resources.budget.check()
        residual = combination(problem.stacked, Rationals.of([-1, *coefficients]))
        point = find_violation(residual, problem.domain, resources, two_sided=True)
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

    def candidate(self) -> _Answer:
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
                return tuple(given.get(k, Fraction(0)) for k in range(self.unknowns)), None
            others = np.setdiff1d(np.arange(len(self._rows)), rows).tolist()
            ordered = [*rows, *others]
            extra = ordered[independent_columns(self._rows[np.ix_(ordered, columns)].T, prime)[-1]]
            shares = solve_invertible(square.T, self._rows[extra, used], self._budget)
            if witness := self._witness(dict(zip([*rows, extra], primitive([*shares, -1])))):
                return None, witness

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
