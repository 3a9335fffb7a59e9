"""Certificates about networks. This is the one module that calls the prover.

A result states its claim, and the proof trees are added here. The checker and the prover are
imported on first use, so that an answer without a certificate does not wait for them.
"""

from __future__ import annotations

from abc import abstractmethod
from fractions import Fraction
from functools import cached_property
from itertools import count
from typing import Any

from exactnn.base.budget import Budget
from exactnn.base.errors import InputError, LimitError, Unsupported
from exactnn.base.like import NumberLike, OutputLike
from exactnn.base.numerals import excerpt, format_number, format_numbers, format_point
from exactnn.base.public import public
from exactnn.base.result import Json, Result
from exactnn.circuit.lowering import lower
from exactnn.exact.rationals import Rationals, Vector
from exactnn.exact.reading import Floats, read_number
from exactnn.geometry.finite import FiniteSet
from exactnn.geometry.sets import Box, DomainLike, Polyhedron, read_domain
from exactnn.network.graph import read_output
from exactnn.network.network import Network, as_network
from exactnn.piecewise.verdicts import find_point
from exactnn.runtime.jobs import Resources
from exactnn.runtime.progress import Progress, watch

MAX_LISTED_POINTS = 2**17
"""A certificate lists each point of a finite domain."""


class BoundFails(InputError):
    """A bound that `certify_bounds` was to prove is false, at the point ``counterexample``."""

    counterexample: Vector


class Certifiable(Result):
    """A result that has a certificate unless its ``status`` is "timeout"."""

    @abstractmethod
    def _claim(self, budget: Budget) -> Json:
        """The kind and the other fields of the certificate, but for its proof trees."""

    @cached_property
    def certificate(self) -> Json | None:
        """A proof for `check`, which `certify` builds on first use. None if time ran out."""
        return certify(self) if has_certificate(self) else None


def has_certificate(result: Any) -> bool:
    return isinstance(result, Certifiable) and getattr(result, "status", None) != "timeout"


@public
def certify(
    result: Certifiable, *, timeout: float | None = None, progress: Progress = False
) -> Json:
    """Build ``result.certificate``, with the options of a long call.

    A proof is built on one core, and often takes far longer than the answer did. Where bounds
    cannot prune, as in an equation or on an unbounded domain, it may have a leaf for each
    activation region. The certificate of a false claim holds its counterexample.

    Parameters
    ----------
    result : Optimum, OutputRanges, Comparison, Verification, ClassDistance or StableUnits
        Such as that of `maximize`, `largest_gap`, `equivalent`, `dominates` or `verify`.
    timeout, progress

    Returns
    -------
    dict
        The certificate, as plain JSON for `check`. The result keeps it too.

    Raises
    ------
    InputError
        If the result is of another kind, or its status is "timeout".
    LimitError
        If the proof is too large, or a finite domain has more than 131,072 points.

    Examples
    --------
    >>> import exactnn as xn
    >>> xn.check(xn.certify(xn.maximize(xn.Network.from_expression("3 - abs(x - 1)"))))
    The maximum of the output of the network (1 input, 2 units) on all of R^1 is 3, at (1).
    """
    if not isinstance(result, Certifiable):
        raise Unsupported(f"there is no certificate for a {type(result).__name__}")
    if not has_certificate(result):
        raise InputError("time ran out before there was an answer to certify")
    with watch("proving", timeout, progress) as budget:
        if "certificate" not in vars(result):
            vars(result)["certificate"] = _proved(result._claim(budget), budget)
    return vars(result)["certificate"]


@public
def certify_bounds(
    network: Network,
    domain: DomainLike = None,
    *,
    low: NumberLike | None = None,
    high: NumberLike | None = None,
    output: OutputLike = None,
    floats: Floats = "auto",
    timeout: float | None = None,
    progress: Progress = False,
) -> Json:
    """Build a certificate that ``low <= output <= high`` all over a domain.

    Bounds with room to spare have a shorter proof than the optimum.

    Parameters
    ----------
    network, domain
    low, high : NumberLike, optional
        The bounds. At least one must be given.
    output, floats, timeout, progress

    Returns
    -------
    dict
        The certificate, as plain JSON for `check`.

    Raises
    ------
    BoundFails
        If a bound is false. The error's ``counterexample`` is a point at which it fails.

    Examples
    --------
    >>> import exactnn as xn
    >>> xn.check(xn.certify_bounds(xn.Network.from_expression("abs(x)"), [(-1, 2)], low=0, high=5))
    On {-1 <= x <= 2}, the output of the network (1 input, 1 unit) is at least 0 and at most 5.
    """
    network = as_network(network)
    weights, region = read_output(network, output), read_domain(domain, network.input_names, floats)
    claim: Json = {"kind": "bounds", "low": None, "high": None}
    if low is None and high is None:
        raise InputError("give low, high or both")
    with watch("proving", timeout, progress) as budget:
        for key, sign, given in (("low", -1, low), ("high", 1, high)):
            if given is not None:
                end = read_number(given, key, floats)
                if (point := _beyond(network, region, weights, sign, end, budget)) is not None:
                    error = BoundFails(f"{key}={excerpt(end)} fails at {format_point(point)}")
                    error.counterexample = point
                    raise error
                claim[key] = format_number(end)
        return _proved(claim | objective_fields(network, region, weights), budget)


def _proved(fields: Json, budget: Budget) -> Json:
    """The checker says what is left to prove, so that both number the gates and rows alike."""
    from exactnn.certificates.fields import certificate
    from exactnn.certificates.networks.claims import CLAIMS
    from exactnn.search.proving.growing import grow_tree

    claim = certificate(**fields, version=1)
    _, circuit, cases = CLAIMS[claim["kind"]](claim)
    prunes = claim.get("relation") != "=="
    return claim | {"trees": [grow_tree(circuit, case, budget, prunes) for case in cases]}


def objective_fields(network: Network, domain: Polyhedron | FiniteSet, weights: Vector) -> Json:
    data = {"weights": format_numbers(weights), "domain": domain_field(domain)}
    return data | {"networks": [network.to_json()]}


def domain_field(domain: Polyhedron | FiniteSet) -> Json:
    from exactnn.properties.cases import Case
    from exactnn.properties.property_json import write_case

    if isinstance(domain, Polyhedron):
        return {k: v for k, v in write_case(Case(domain, ())).items() if k != "clauses"}
    points: list[list[str]] = []
    for batch in domain.batches(Budget()):
        points += map(format_numbers, batch.fractions())
        if len(points) > MAX_LISTED_POINTS:
            raise LimitError(f"a certificate can list {MAX_LISTED_POINTS:,} points, not {domain}")
    return {"points": points}


def direction_of_approach(
    network: Network,
    domain: Polyhedron,
    weights: Vector,
    point: Vector,
    value: Fraction,
    budget: Budget,
) -> Vector:
    """A direction from which the weighted outputs tend to a supremum that a point only approaches.

    Near enough to the point, every piece of the network touches it, and a piece that comes near
    enough to the value tends to it. So any good enough point close by gives the direction.
    """
    from exactnn.certificates.networks.circuit import Circuit, Position
    from exactnn.certificates.networks.reading import read_network

    circuit = Circuit(len(point))
    circuit.add(read_network(network.to_json()), range(len(point)))
    for doublings in count():
        radius = Fraction(1, 2 ** (2**doublings))
        near = domain & Box([(x - radius, x + radius) for x in point])
        inner = _beyond(network, near, weights, 1, value - radius, budget)
        if inner is None:
            break
        way = tuple(y - x for x, y in zip(point, inner))
        limits = map(Position(circuit, [1, *point], [0, *way]).leading, circuit.outputs)
        if sum(weight * limit for weight, limit in zip(weights, limits)) == value:
            return way
    raise AssertionError("the optimum is not approached at its point")


def _beyond(
    network: Network,
    domain: Polyhedron,
    weights: Vector,
    sign: int,
    value: Fraction,
    budget: Budget,
) -> Vector | None:
    """A point at which the weighted outputs are above a value, or with the sign -1 below it."""
    circuit, form = lower(network), Rationals.of([[sign * entry for entry in (-value, *weights)]])
    if domain.is_empty:
        return None
    return find_point(network, circuit, domain, form, [True], Resources(budget))
