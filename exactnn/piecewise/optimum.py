"""The maximum and the minimum of a network."""

import math
from concurrent.futures import Executor
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal

from exactnn.base.errors import InputError, OutOfTime
from exactnn.base.files import PathLike
from exactnn.base.numerals import (
    format_bound,
    format_number,
    format_numbers,
    format_point,
    format_readable,
)
from exactnn.base.result import Json, Result
from exactnn.circuit.circuit import Circuit
from exactnn.circuit.lowering import lower
from exactnn.exact.linear import dot
from exactnn.exact.rationals import Rationals, Vector
from exactnn.geometry.box import read_domain
from exactnn.geometry.finite import FiniteSet
from exactnn.geometry.polyhedron import Polyhedron
from exactnn.network.network import Network, as_network
from exactnn.network.outputs import read_output
from exactnn.runtime.jobs import Resources, resources_for
from exactnn.runtime.progress import Progress
from exactnn.search.goal import Goal
from exactnn.search.solving import solve
from exactnn.search.ties import tied_points

Bound = Fraction | float
"""An exact number, or an infinite float."""


@dataclass(frozen=True, repr=False, eq=False)
class Optimum(Result):
    """A maximum or a minimum. If time ran out, asking for its truth value raises OutOfTime."""

    sense: Literal["maximum", "minimum"]
    status: Literal["attained", "approached", "unbounded", "timeout"]
    value: Fraction | None
    """The optimum; None if it is unbounded or was not found in time."""
    point: Vector | None
    """Where it is attained; else where it is approached, where the ray starts, or the best seen."""
    ray: Vector | None
    """A direction from ``point`` along which the output passes every bound."""
    bounds: tuple[Bound, Bound]
    """The optimum is proved to lie in this range."""
    network: Network
    domain: Polyhedron
    weights: Vector
    """The weight of each output in what was optimised."""

    def __bool__(self) -> bool:
        if self.status == "timeout":
            raise OutOfTime(str(self))
        return True

    @cached_property
    def argmax(self) -> tuple[Polyhedron, ...]:
        """All points at which the optimum is attained, as polyhedra of which none holds another."""
        return self.all_points()

    def all_points(
        self,
        *,
        timeout: float | None = None,
        workers: int | None = None,
        executor: Executor | None = None,
        progress: Progress = False,
    ) -> tuple[Polyhedron, ...]:
        """``argmax`` with the options of a long call. Past the timeout it raises OutOfTime."""
        if self.status == "timeout":
            raise InputError(f"the {self.sense} was not found in time, so neither are its points")
        if self.status != "attained" or self.value is None:
            return ()
        if "argmax" not in vars(self):
            goal = _goal(self.network, self.weights, self.sense, self.domain)
            value = self.value if self.sense == "maximum" else -self.value
            with resources_for("all points", timeout, progress, workers, executor) as resources:
                parts = tied_points(goal, value, resources)
            vars(self)["argmax"] = tuple(part.with_names(self.domain.names) for part in parts)
        return vars(self)["argmax"]

    @property
    def argmin(self) -> tuple[Polyhedron, ...]:
        """``argmax``, under the name that suits a minimum."""
        return self.argmax

    @cached_property
    def certificate(self) -> Json | None:
        """A proof for ``check``, built on first use. None if time ran out."""
        from exactnn.piecewise.certify import certify, has_certificate

        return certify(self) if has_certificate(self) else None

    def best_found(self) -> str:
        """In words, the best value that was seen and where. There must be a ``point``."""
        value, point = self.bounds[self.sense == "minimum"], self.point or ()
        is_attained = point in self.domain and dot(self.weights, self.network(point)) == value
        place = f"{'at' if is_attained else 'approached near'} {format_point(point)}"
        return f"{format_bound(value, readable=True)} {place}"

    def __str__(self) -> str:
        where = format_point(self.point or ())
        if self.ray is not None:
            way = "grows" if self.sense == "maximum" else "falls"
            along = f"from {where} along {format_point(self.ray)}"
            return f"no {self.sense}: the output {way} without bound {along}"
        if self.value is None:
            low, high = (format_bound(bound, readable=True) for bound in self.bounds)
            found = "" if self.point is None else f"; the best found is {self.best_found()}"
            return f"out of time: the {self.sense} lies between {low} and {high}{found}"
        if self.status == "approached":
            value = format_readable(self.value)
            return f"no {self.sense}: {value} is approached near {where} and never attained"
        return f"{self.sense} {format_readable(self.value)} at {where}"

    def to_json(self) -> Json:
        return {
            "status": self.status,
            "value": None if self.value is None else format_number(self.value),
            "point": None if self.point is None else format_numbers(self.point),
            "ray": None if self.ray is None else format_numbers(self.ray),
            "bounds": [format_bound(bound) for bound in self.bounds],
        }


def objective_circuit(network: Network, weights: Vector, sign: int) -> Circuit:
    """The circuit whose one output is the weighted sum of the network's, times a sign."""
    circuit = lower(network)
    if weights == (sign,):
        return circuit
    return circuit.with_outputs(Rationals.of([[0, *(sign * weight for weight in weights)]]))


def maximize(
    network: Network,
    domain: Any = None,
    *,
    output: Any = None,
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
    checkpoint: PathLike | None = None,
) -> Optimum:
    """The exact maximum of an output on a domain, by default all of space.

    ``output`` is an index, a name, or a weight for each output. Past the timeout, the result has
    the status "timeout" and the bounds that were proved.

    >>> maximize(Network.from_expression("relu(3 - abs(x + 1) - abs(y - 2))"))
    maximum 3 at (-1, 2)
    """
    with resources_for("maximum", timeout, progress, workers, executor, checkpoint) as resources:
        return optimize(network, domain, output, 1, resources)


def minimize(
    network: Network,
    domain: Any = None,
    *,
    output: Any = None,
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
    checkpoint: PathLike | None = None,
) -> Optimum:
    """The exact minimum; see ``maximize``.

    >>> minimize(Network.from_expression("relu(x) - 2*relu(x - 1)"))
    no minimum: the output falls without bound from (1) along (1)
    """
    with resources_for("minimum", timeout, progress, workers, executor, checkpoint) as resources:
        return optimize(network, domain, output, -1, resources)


def optimize(
    network: Network, domain: Any, output: Any, sign: int, resources: Resources
) -> Optimum:
    """Maximise the output times ``sign``."""
    network = as_network(network)
    if isinstance(domain, FiniteSet):
        from exactnn.piecewise.comparing.finite import finite_optimum

        return finite_optimum(network, domain, output, sign, resources)
    weights, domain = read_output(network, output), read_domain(domain, network.input_names)
    sense: Any = "maximum" if sign > 0 else "minimum"
    if domain.is_empty:
        raise InputError(f"the domain is empty, so there is no {sense}")
    return optimum_of(_goal(network, weights, sense, domain), sense, resources)


def _goal(network: Network, weights: Vector, sense: str, domain: Polyhedron) -> Goal:
    signed = weights if sense == "maximum" else tuple(-weight for weight in weights)
    return Goal.of_output(network, lower(network), signed, domain)


def optimum_of(goal: Goal, sense: Any, resources: Resources) -> Optimum:
    """The optimum of one form of the outputs, which for a minimum the goal holds negated."""
    network, sign = goal.network, 1 if sense == "maximum" else -1
    weights = tuple(sign * goal.forms[0, 1 + network.input_count :].fractions())

    def result(status: Any, point: Any, low: Bound, high: Bound, ray: Any = None) -> Optimum:
        bounds = (low, high) if sign > 0 else (-high, -low)
        value = Fraction(bounds[0]) if status in ("attained", "approached") else None
        return Optimum(sense, status, value, point, ray, bounds, network, goal.domain, weights)

    best, ceiling = solve(goal, resources)
    if best is None:
        return result("timeout", None, -math.inf, math.inf if ceiling is None else ceiling)
    if best.ray is not None:
        return result("unbounded", best.point, math.inf, math.inf, best.ray)
    if ceiling is not None:
        return result("timeout", best.point, best.value, ceiling)
    status = "attained" if best.is_attained else "approached"
    return result(status, best.point, best.value, best.value)
