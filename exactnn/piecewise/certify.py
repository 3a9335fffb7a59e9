"""Certificates about networks. This is the one module that asks the search for its log.

A result states its claim, and the proof trees are added here. The checker is imported on first use,
so that an answer without a certificate does not wait for it.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from fractions import Fraction
from functools import cached_property
from itertools import count, islice
from typing import Any

from exactnn.base.budget import Budget, check_time
from exactnn.base.errors import InputError, LimitError, Unsupported
from exactnn.base.files import PathLike
from exactnn.base.like import NumberLike, OutputLike
from exactnn.base.memory import collector_paused
from exactnn.base.numerals import excerpt, format_number, format_numbers, format_point
from exactnn.base.public import public
from exactnn.base.result import Json, Result
from exactnn.circuit.lowering import lower
from exactnn.exact.rationals import Rationals, Vector
from exactnn.exact.reading import Floats, read_number
from exactnn.geometry.finite import FiniteSet, Points
from exactnn.geometry.sets import Box, DomainLike, Polyhedron
from exactnn.network.graph import read_output
from exactnn.network.network import Network, as_network
from exactnn.piecewise.common import read_any_domain
from exactnn.piecewise.verdicts import find_point
from exactnn.runtime.jobs import Resources, resources_for
from exactnn.runtime.progress import Progress

MAX_LISTED_POINTS = 2**17
"""A certificate lists each of some `Points`. A grid is only stated."""


class BoundFails(InputError):
    """A bound that `certify_bounds` was to prove is false, at the point ``counterexample``."""

    counterexample: Vector


class Certifiable(Result):
    """A result that has a certificate unless its ``status`` is "timeout"."""

    @abstractmethod
    def _claim(self, budget: Budget) -> Json:
        """The kind and the other fields of the certificate, but for its proof trees."""

    def _certificate(self, resources: Resources, path: PathLike | None) -> Json:
        return _proved(self._claim(resources.budget), resources, path)

    @cached_property
    def certificate(self) -> Json | None:
        """A proof for `check`, which `certify` builds on first use. None if time ran out."""
        return certify(self) if has_certificate(self) else None


def has_certificate(result: Any) -> bool:
    return isinstance(result, Certifiable) and getattr(result, "status", None) != "timeout"


@public
def certify(
    result: Certifiable,
    *,
    path: PathLike | None = None,
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
    checkpoint: PathLike | None = None,
) -> Json:
    """Build ``result.certificate``, with the options of a long call.

    The search is run against the answer, and its log is the proof. Where bounds cannot prune, as in
    an equation or on an unbounded domain, it may have a leaf for each activation region. The
    certificate of a false claim holds its counterexample.

    Parameters
    ----------
    result : Optimum, OutputRanges, Comparison, Verification, ClassDistance or StableUnits
        Such as that of `maximize`, `largest_gap`, `equivalent`, `dominates` or `verify`.
    path : path, optional
        A file to write it to, gzipped if its name ends in ``.gz``. The proof is then streamed, and
        is never held in memory as JSON.
    timeout, workers, executor, progress, checkpoint

    Returns
    -------
    dict
        The certificate, as plain JSON for `check`. The result keeps it too. With a ``path``, its
        trees are read from that file when they are checked.

    Raises
    ------
    InputError
        If the result is of another kind, or its status is "timeout".
    LimitError
        If the domain is a list of more than 131,072 points.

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
    with resources_for("proving", timeout, progress, workers, executor, checkpoint) as resources:
        if "certificate" in vars(result):
            return _saved(vars(result)["certificate"], None, path)
        found = result._certificate(resources, path)
    return found if path is not None else vars(result).setdefault("certificate", found)


@public
def certify_bounds(
    network: Network,
    domain: DomainLike | FiniteSet = None,
    *,
    low: NumberLike | None = None,
    high: NumberLike | None = None,
    output: OutputLike = None,
    floats: Floats = "auto",
    path: PathLike | None = None,
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
) -> Json:
    """Build a certificate that ``low <= output <= high`` all over a domain.

    Bounds with room to spare have a shorter proof than the optimum.

    Parameters
    ----------
    network
    domain : DomainLike, Grid or Points, optional
        The inputs in question. By default, all of space.
    low, high : NumberLike, optional
        The bounds. At least one must be given.
    output, floats
    path : path, optional
        A file to stream it to, as in `certify`.
    timeout, workers, executor, progress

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
    weights, region = (
        read_output(network, output),
        read_any_domain(domain, network.input_names, floats),
    )
    claim: Json = {"kind": "bounds", "low": None, "high": None}
    if low is None and high is None:
        raise InputError("give low, high or both")
    with resources_for("proving", timeout, progress, workers, executor) as resources:
        for key, sign, given in (("low", -1, low), ("high", 1, high)):
            if given is not None:
                end = read_number(given, key, floats)
                if (point := _beyond(network, region, weights, sign, end, resources)) is not None:
                    error = BoundFails(f"{key}={excerpt(end)} fails at {format_point(point)}")
                    error.counterexample = point
                    raise error
                claim[key] = format_number(end)
        return _proved(claim | objective_fields(network, region, weights), resources, path)


def _proved(fields: Json, resources: Resources, path: PathLike | None) -> Json:
    """The checker says what is left to prove. Each case has a checkpoint of its own."""
    from exactnn.certificates.fields import certificate
    from exactnn.certificates.networks.claims import CLAIMS
    from exactnn.search.proof import refute

    claim = certificate(**fields)
    with collector_paused(), resources.budget.enforced():
        _, circuit, cases = CLAIMS[claim["kind"]](claim)
        trees = (refute(circuit, case, resources.for_portion(k)) for k, case in enumerate(cases))
        return _saved(claim, map(_in_time, trees), path)


def _in_time(steps: Iterator[Any]) -> Iterator[Any]:
    while batch := list(islice(steps, 1024)):
        check_time()
        yield from batch


def _saved(claim: Json, trees: Iterable[Iterable[Any]] | None, path: PathLike | None) -> Json:
    from exactnn.certificates.streams import Trees, write_certificate

    if path is None:
        return claim if trees is None else claim | {"trees": list(map(list, trees))}
    write_certificate(claim, path, trees)
    return claim if claim["kind"] == "span" else claim | {"trees": Trees(path)}


def objective_fields(network: Network, domain: Polyhedron | FiniteSet, weights: Vector) -> Json:
    data = {"weights": format_numbers(weights), "domain": domain_field(domain)}
    return data | {"networks": [network.to_json()]}


def domain_field(domain: Polyhedron | FiniteSet) -> Json:
    from exactnn.properties.property_json import write_domain

    if isinstance(domain, Points) and len(domain.array) > MAX_LISTED_POINTS:
        raise LimitError(f"a certificate can list {MAX_LISTED_POINTS:,} points, not {domain}")
    return write_domain(domain)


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
        inner = _beyond(network, near, weights, 1, value - radius, Resources(budget))
        if inner is None:
            break
        way = tuple(y - x for x, y in zip(point, inner))
        limits = map(Position(circuit, [1, *point], [0, *way]).leading, circuit.outputs)
        if sum(weight * limit for weight, limit in zip(weights, limits)) == value:
            return way
    raise AssertionError("the optimum is not approached at its point")


def _beyond(
    network: Network,
    domain: Polyhedron | FiniteSet,
    weights: Vector,
    sign: int,
    value: Fraction,
    resources: Resources,
) -> Vector | None:
    """A point at which the weighted outputs are above a value, or with the sign -1 below it."""
    circuit, form = lower(network), Rationals.of([[sign * entry for entry in (-value, *weights)]])
    if isinstance(domain, Polyhedron) and domain.is_empty:
        return None
    return find_point(network, circuit, domain, form, [True], resources)
