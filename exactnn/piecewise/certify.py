"""Certificates for optima, bounds, comparisons and properties."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import count
from typing import Any

from exactnn.base.budget import Budget
from exactnn.base.errors import InputError, LimitError, Unsupported
from exactnn.base.files import located
from exactnn.base.numerals import excerpt, format_number, format_numbers, format_point
from exactnn.base.result import Json
from exactnn.certificates.fields import certificate
from exactnn.certificates.networks.circuit import Circuit, Position
from exactnn.certificates.networks.claims import CLAIMS
from exactnn.certificates.networks.reading import read_network
from exactnn.exact.rationals import Vector
from exactnn.exact.reading import Floats, read_number
from exactnn.geometry.box import Box, read_domain
from exactnn.geometry.finite import FiniteSet
from exactnn.geometry.polyhedron import Polyhedron
from exactnn.network.network import Network, as_network
from exactnn.network.outputs import read_output
from exactnn.piecewise.comparing.claims import Comparison
from exactnn.piecewise.optimum import Optimum
from exactnn.piecewise.verification import Verification, verify
from exactnn.properties.cases import Case
from exactnn.properties.constraint import Constraint
from exactnn.properties.property import Property
from exactnn.properties.property_json import write_case
from exactnn.runtime.progress import Progress, watch
from exactnn.search.proving.growing import grow_tree

MAX_LISTED_POINTS = 2**17
"""A certificate lists each point of a finite domain."""


class BoundFails(InputError):
    """A bound that ``certify_bounds`` was to prove is false, at the point ``counterexample``."""

    counterexample: Vector


def certify(result: Any, *, timeout: float | None = None, progress: Progress = False) -> Json:
    """``result.certificate`` with the options of a long call. Past the timeout it raises OutOfTime.

    The result is one of ``maximize``, ``minimize``, ``equivalent``, ``dominates`` or ``verify``.

    >>> import exactnn as xn
    >>> xn.check(certify(xn.maximize(Network.from_expression("3 - abs(x - 1)"))))
    The maximum of the output of the network (1 input, 2 units) on all of R^1 is 3, at (1).
    """
    if not isinstance(result, Optimum | Comparison | Verification):
        raise Unsupported(f"there is no certificate for a {type(result).__name__}")
    if not has_certificate(result):
        raise InputError("time ran out before there was an answer to certify")
    with watch("proving", timeout, progress) as budget:
        if "certificate" not in vars(result):
            claim = _optimum(result, budget) if isinstance(result, Optimum) else _verdict(result)
            vars(result)["certificate"] = _with_trees(claim, budget)
    return vars(result)["certificate"]


def has_certificate(result: Any) -> bool:
    if isinstance(result, Optimum):
        return result.status != "timeout"
    return isinstance(result, Comparison | Verification) and result.holds is not None


def certify_bounds(
    network: Network,
    domain: Any = None,
    *,
    low: Any = None,
    high: Any = None,
    output: Any = None,
    floats: Floats = "auto",
    timeout: float | None = None,
    progress: Progress = False,
) -> Json:
    """A certificate that ``low <= output <= high`` all over a domain.

    Bounds with room to spare have a shorter proof than the optimum. If one of them is false, the
    error is a BoundFails, which holds a point at which it fails.

    >>> import exactnn as xn
    >>> xn.check(certify_bounds(Network.from_expression("abs(x)"), [(-1, 2)], low=0, high=5))
    On {-1 <= x <= 2}, the output of the network (1 input, 1 unit) is at least 0 and at most 5.
    """
    network = as_network(network)
    if domain is not None and not isinstance(domain, Polyhedron):
        with located("the domain"):
            domain = Box(domain, floats=floats)
    weights, domain = read_output(network, output), read_domain(domain, network.input_names)
    ends: Json = {"low": None, "high": None}
    if low is None and high is None:
        raise InputError("give low, high or both")
    with watch("proving", timeout, progress) as budget:
        for key, sign, given in (("low", -1, low), ("high", 1, high)):
            if given is not None:
                end = read_number(given, key, floats)
                if (point := _beyond(network, domain, weights, sign, end, budget)) is not None:
                    error = BoundFails(f"{key}={excerpt(end)} fails at {format_point(point)}")
                    error.counterexample = point
                    raise error
                ends[key] = format_number(end)
        claim = certificate("bounds", **ends, **_objective(network, domain, weights))
        return _with_trees(claim, budget)


def _with_trees(claim: Json, budget: Budget) -> Json:
    """The checker says what is left to prove, so that both number the gates and rows alike."""
    _, circuit, cases = CLAIMS[claim["kind"]](claim)
    prunes = claim.get("relation") != "=="
    return claim | {"trees": [grow_tree(circuit, case, budget, prunes) for case in cases]}


def _verdict(result: Comparison | Verification) -> Json:
    if isinstance(result, Comparison):
        claim = certificate(
            "comparison",
            relation=result.relation,
            inputs=list(result.input_names),
            domain=_domain(result.domain),
            networks=[result.first.to_json(), result.second.to_json()],
        )
    else:
        asked, network = result.specification.to_json(), result.network.to_json()
        claim = certificate("property", property=asked, networks=[network])
    point = result.counterexample
    return claim if point is None else claim | {"counterexample": format_numbers(point)}


def _optimum(best: Optimum, budget: Budget) -> Json:
    claim: Json = {"sense": best.sense, "status": best.status}
    claim["point"] = format_numbers(best.point or ())
    if best.value is not None:
        claim["value"] = format_number(best.value)
    if best.status != "attained":
        claim["direction"] = format_numbers(best.ray or _way_in(best, budget))
    return certificate("optimum", **claim, **_objective(best.network, best.domain, best.weights))


def _objective(network: Network, domain: Polyhedron | FiniteSet, weights: Vector) -> Json:
    data = {"weights": format_numbers(weights), "domain": _domain(domain)}
    return data | {"networks": [network.to_json()]}


def _domain(domain: Polyhedron | FiniteSet) -> Json:
    if isinstance(domain, Polyhedron):
        return {k: v for k, v in write_case(Case(domain, ())).items() if k != "clauses"}
    points: list[list[str]] = []
    for batch in domain.batches(Budget()):
        points += map(format_numbers, batch.fractions())
        if len(points) > MAX_LISTED_POINTS:
            raise LimitError(f"a certificate can list {MAX_LISTED_POINTS:,} points, not {domain}")
    return {"points": points}


def _way_in(best: Optimum, budget: Budget) -> Vector:
    """A direction from which the output tends to a value that it approaches at a point.

    Near enough to the point every piece of the network touches it, and a piece that comes near
    enough to the value tends to it. So any good enough point close by gives the direction.
    """
    point, value, sign = best.point or (), best.value or 0, 1 if best.sense == "maximum" else -1
    circuit = Circuit(len(point))
    circuit.add(read_network(best.network.to_json()), range(len(point)))
    for doublings in count():
        radius = Fraction(1, 2 ** (2**doublings))
        near = best.domain & Box([(x - radius, x + radius) for x in point])
        inner = _beyond(best.network, near, best.weights, sign, value - sign * radius, budget)
        if inner is None:
            break
        way = tuple(y - x for x, y in zip(point, inner))
        limits = map(Position(circuit, [1, *point], [0, *way]).leading, circuit.outputs)
        if sum(weight * limit for weight, limit in zip(best.weights, limits)) == value:
            return way
    raise AssertionError("the optimum is not approached at its point")


def _beyond(
    network: Network,
    domain: Polyhedron,
    weights: Sequence[Fraction],
    sign: int,
    value: Fraction,
    budget: Budget,
) -> Vector | None:
    """A point at which the weighted outputs are above a value, or with the sign -1 below it."""
    terms = tuple((k, sign * weight) for k, weight in enumerate(weights) if weight)
    case = Case(domain, ((Constraint((), terms, -sign * value, True),),))
    wanted = Property(network.input_count, network.output_count, (case,))
    verdict = verify(network, wanted, timeout=budget.remaining)
    return None if verdict else verdict.counterexample
