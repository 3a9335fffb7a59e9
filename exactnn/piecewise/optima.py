"""The maximum and the minimum of an output, and the range of each."""

from __future__ import annotations

import math
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal

from exactnn.base.budget import Budget
from exactnn.base.errors import InputError
from exactnn.base.files import PathLike
from exactnn.base.like import OutputLike
from exactnn.base.numerals import (
    format_bound,
    format_name,
    format_number,
    format_numbers,
    format_point,
    format_readable,
)
from exactnn.base.public import public
from exactnn.base.result import Json, Result
from exactnn.circuit.circuit import Circuit
from exactnn.circuit.lowering import lower
from exactnn.exact.linear import dot
from exactnn.exact.rationals import Vector
from exactnn.geometry.finite import FiniteSet
from exactnn.geometry.sets import DomainLike, Polyhedron
from exactnn.network.graph import output_labels, read_output
from exactnn.network.network import Network, as_network
from exactnn.piecewise.certify import (
    Certifiable,
    direction_of_approach,
    domain_field,
    objective_fields,
)
from exactnn.piecewise.common import json_alias, read_any_domain
from exactnn.piecewise.smooth_optima import smooth_optimum
from exactnn.runtime.jobs import Resources, resources_for
from exactnn.runtime.progress import Progress
from exactnn.search.goal import Goal
from exactnn.search.solving import solve
from exactnn.search.ties import tied_points

_SIGNS = {"maximum": 1, "minimum": -1}


@dataclass(frozen=True, repr=False, eq=False)
class Optimum(Certifiable):
    """A maximum or a minimum. If time ran out, asking for its truth value raises `OutOfTime`.

    Attributes
    ----------
    sense : {"maximum", "minimum"}
        Which of the two it is.
    status : {"attained", "approached", "unbounded", "timeout"}
        A supremum or infimum that no point has is "approached". That takes a step unit or an open
        domain.
    value : Fraction or None
        The optimum. None if it is unbounded, or was not found in time.
    point : tuple of Fraction or None
        Where it is attained or approached, where the ray starts, or the best point seen in time.
        Which of several tied points is given may depend on the number of workers.
    ray : tuple of Fraction or None
        If it is unbounded, a direction from ``point`` along which the output passes every bound.
    bounds : pair of Fraction or infinite float
        The optimum is proved to lie in this range.
    network, domain
        What was asked.
    weights : tuple of Fraction
        The weight of each output in what was optimised.

    Examples
    --------
    >>> import exactnn as xn
    >>> best = xn.maximize(xn.Network.from_expression("relu(x + y) - 2*relu(x + y - 1)"))
    >>> best.status, best.value, best.argmax
    ('attained', Fraction(1, 1), ({x + y = 1},))
    >>> xn.maximize(xn.Network.from_expression("min(x, 1) - step(x >= 1)"))
    no maximum: 1 is approached near (1) and never attained
    """

    sense: Literal["maximum", "minimum"]
    status: Literal["attained", "approached", "unbounded", "timeout"]
    value: Fraction | None
    point: Vector | None
    ray: Vector | None
    bounds: tuple[Fraction | float, Fraction | float]
    network: Network
    domain: Polyhedron | FiniteSet
    weights: Vector

    _JSON = ("status", "value", "point", "ray", "bounds")

    @cached_property
    def argmax(self) -> tuple[Polyhedron, ...]:
        """All points at which the optimum is attained, as polyhedra of which none holds another.

        It is computed when first asked for. On a finite domain, each point is a `Box` of its own.
        """
        return self.all_points()

    @public
    def all_points(
        self,
        *,
        timeout: float | None = None,
        workers: int | None = None,
        executor: Executor | None = None,
        progress: Progress = False,
    ) -> tuple[Polyhedron, ...]:
        """Compute ``argmax`` with the options of a long call.

        Parameters
        ----------
        timeout, workers, executor, progress
        """
        if self.status == "timeout":
            raise InputError(f"the {self.sense} was not found in time, so neither are its points")
        if self.status != "attained" or self.value is None:
            return ()
        if "argmax" not in vars(self):
            weights, value = _signed(self.weights, self.sense), _SIGNS[self.sense] * self.value
            with resources_for("all points", timeout, progress, workers, executor) as resources:
                goal = Goal.of_output(self.network, lower(self.network), weights, self.domain)
                parts = tied_points(goal, value, resources)
            if isinstance(self.domain, Polyhedron):
                parts = tuple(part.with_names(self.domain.names) for part in parts)
            vars(self)["argmax"] = parts
        return vars(self)["argmax"]

    @property
    def argmin(self) -> tuple[Polyhedron, ...]:
        """``argmax``, under the name that suits a minimum."""
        return self.argmax

    def bound_text(self, side: int) -> str:
        """The lower bound for ``side`` 0, and the upper for 1, as it is printed."""
        return format_bound(self.bounds[side], readable=True)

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

    def _claim(self, budget: Budget) -> Json:
        claim = {"kind": "optimum", "sense": self.sense} | self._witness(budget)
        return claim | objective_fields(self.network, self.domain, self.weights)

    def _witness(self, budget: Budget) -> Json:
        """The fields of a certificate that say what the optimum is, and where."""
        claim: Json = {"status": self.status}
        claim["point"] = format_numbers(point := self.point or ())
        if self.value is not None:
            claim["value"] = format_number(self.value)
        direction = self.ray
        if self.status == "approached":
            assert isinstance(self.domain, Polyhedron) and self.value is not None
            weights, value = _signed(self.weights, self.sense), _SIGNS[self.sense] * self.value
            direction = direction_of_approach(
                self.network, self.domain, weights, point, value, budget
            )
        if direction is not None:
            claim["direction"] = format_numbers(direction)
        return claim


@public
def maximize(
    network: Network,
    domain: DomainLike | FiniteSet = None,
    *,
    output: OutputLike = None,
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
    checkpoint: PathLike | None = None,
) -> Optimum:
    """Find the exact maximum of an output on a domain.

    Parameters
    ----------
    network
    domain : DomainLike, Grid or Points, optional
        The inputs in question. By default, all of space.
    output, timeout, workers, executor, progress, checkpoint

    Returns
    -------
    Optimum
        Its ``status``, ``value`` and a ``point``. Past the timeout, the ``bounds`` that are proved.
        A network that ends in sigmoid or tanh gives a `SmoothOptimum`.

    Raises
    ------
    InputError
        If the domain is empty.

    See Also
    --------
    minimize, output_ranges, local_extrema

    Examples
    --------
    >>> import exactnn as xn
    >>> xn.maximize(xn.Network.from_expression("relu(3 - abs(x + 1) - abs(y - 2))"))
    maximum 3 at (-1, 2)
    """
    with resources_for("maximum", timeout, progress, workers, executor, checkpoint) as resources:
        return optimize(network, domain, output, "maximum", resources)


@public
def minimize(
    network: Network,
    domain: DomainLike | FiniteSet = None,
    *,
    output: OutputLike = None,
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
    checkpoint: PathLike | None = None,
) -> Optimum:
    """Find the exact minimum of an output on a domain.

    Parameters
    ----------
    network
    domain : DomainLike, Grid or Points, optional
        The inputs in question. By default, all of space.
    output, timeout, workers, executor, progress, checkpoint

    Returns
    -------
    Optimum
        Its ``status``, ``value`` and a ``point``. Past the timeout, the ``bounds`` that are proved.
        A network that ends in sigmoid or tanh gives a `SmoothOptimum`.

    Raises
    ------
    InputError
        If the domain is empty.

    See Also
    --------
    maximize, output_ranges, local_extrema

    Examples
    --------
    >>> import exactnn as xn
    >>> xn.minimize(xn.Network.from_expression("relu(x) - 2*relu(x - 1)"))
    no minimum: the output falls without bound from (1) along (1)
    """
    with resources_for("minimum", timeout, progress, workers, executor, checkpoint) as resources:
        return optimize(network, domain, output, "minimum", resources)


def optimize(
    network: Network,
    domain: DomainLike | FiniteSet,
    output: OutputLike,
    sense: Literal["maximum", "minimum"],
    resources: Resources,
    circuit: Circuit | None = None,
) -> Optimum:
    """``circuit`` is the lowered network, if the caller has it."""
    if as_network(network).is_smooth:
        return smooth_optimum(
            network, output, lambda f, w: optimize(f, domain, w, sense, resources)
        )
    weights, domain = read_output(network, output), read_any_domain(domain, network.input_names)
    if isinstance(domain, Polyhedron) and domain.is_empty:
        best = bound = None
    else:
        goal = Goal.of_output(network, circuit or lower(network), _signed(weights, sense), domain)
        best, bound = solve(goal, resources)

    def result(status: Any, low: Fraction | float, high: Fraction | float) -> Optimum:
        bounds = (low, high) if sense == "maximum" else (-high, -low)
        value = Fraction(bounds[0]) if status in ("attained", "approached") else None
        point, ray = (best.point, best.ray) if best else (None, None)
        return Optimum(sense, status, value, point, ray, bounds, network, domain, weights)

    if best is not None and best.ray is not None:
        return result("unbounded", math.inf, math.inf)
    if bound is not None:
        return result("timeout", -math.inf if best is None else best.value, bound)
    if best is None:
        raise InputError(f"the domain is empty, so there is no {sense}")
    return result("attained" if best.is_attained else "approached", best.value, best.value)


def _signed(weights: Vector, sense: str) -> Vector:
    """The weights whose maximum is sought."""
    return tuple(_SIGNS[sense] * weight for weight in weights)


@dataclass(frozen=True, repr=False, eq=False)
class OutputRange(Result):
    """The smallest interval that holds all values of one output.

    A network with steps need not take every value in between.

    Attributes
    ----------
    name : str
        The name of the output.
    minimum, maximum : Optimum
        The two ends, with their points.

    Examples
    --------
    >>> import exactnn as xn
    >>> (found,) = xn.output_ranges(xn.Network.from_expression("x - step(x >= 1)"), [(0, 1)])
    >>> found.low, found.high, found.maximum.status
    (Fraction(0, 1), Fraction(1, 1), 'approached')
    """

    name: str
    minimum: Optimum
    maximum: Optimum

    _JSON = ("output", "min", "max", "status")

    output = json_alias("name")
    min = json_alias("minimum")
    max = json_alias("maximum")

    @property
    def status(self) -> Literal["finished", "timeout"]:
        """The word for ``is_exact``: "finished" or "timeout"."""
        return "finished" if self.is_exact else "timeout"

    @property
    def low(self) -> Fraction | float:
        """The infimum, which may be -inf; if time ran out, a proved bound below it."""
        return self.minimum.bounds[0]

    @property
    def high(self) -> Fraction | float:
        """The supremum, which may be inf; if time ran out, a proved bound above it."""
        return self.maximum.bounds[1]

    @property
    def is_exact(self) -> bool:
        """Whether both ends were found in time."""
        return "timeout" not in (self.minimum.status, self.maximum.status)

    def __str__(self) -> str:
        is_open = [
            end.status in ("approached", "unbounded") for end in (self.minimum, self.maximum)
        ]
        ends = f"{self.minimum.bound_text(0)}, {self.maximum.bound_text(1)}"
        interval = f"{'[('[is_open[0]]}{ends}{'])'[is_open[1]]}"
        name = format_name(self.name)
        if self.is_exact:
            return f"{name} ranges over {interval}"
        found = [
            f"\n  the {word} found is {end.best_found()}"
            for word, end in (("least", self.minimum), ("greatest", self.maximum))
            if end.status == "timeout" and end.point is not None
        ]
        return f"{name} is within {interval} (out of time){''.join(found)}"


@dataclass(frozen=True, repr=False, eq=False)
class OutputRanges(Certifiable, Sequence[OutputRange]):
    """A sequence with an `OutputRange` for each output.

    If time ran out, asking for its truth value raises `OutOfTime`.

    Attributes
    ----------
    ranges : tuple of OutputRange
        In the order of the outputs.

    Examples
    --------
    >>> import exactnn as xn
    >>> found = xn.output_ranges(xn.Network.from_expression("x, relu(x)"), [(-1, 1)])
    >>> found.status, [str(each.low) for each in found]
    ('finished', ['-1', '0'])
    """

    ranges: tuple[OutputRange, ...]

    _JSON = ("ranges", "status")

    def __len__(self) -> int:
        return len(self.ranges)

    def __getitem__(self, index: Any) -> Any:
        return self.ranges[index]

    @property
    def is_exact(self) -> bool:
        """Whether every end was found in time."""
        return all(each.is_exact for each in self.ranges)

    @property
    def status(self) -> Literal["finished", "timeout"]:
        """The word for ``is_exact``: "finished" or "timeout"."""
        return "finished" if self.is_exact else "timeout"

    def __str__(self) -> str:
        return "\n".join(map(str, self.ranges))

    def _claim(self, budget: Budget) -> Json:
        asked = self.ranges[0].minimum
        ends = [{e.sense: e._witness(budget) for e in (r.minimum, r.maximum)} for r in self.ranges]
        claim = {"kind": "ranges", "ranges": ends, "domain": domain_field(asked.domain)}
        return claim | {"networks": [asked.network.to_json()]}


@public
def output_ranges(
    network: Network,
    domain: DomainLike | FiniteSet = None,
    *,
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
) -> OutputRanges:
    """Find the exact infimum and supremum of each output on a domain.

    The ends share the timeout. One that is not found in time is replaced by a proved bound, so
    each range always holds every value.

    Parameters
    ----------
    network
    domain : DomainLike, Grid or Points, optional
        The inputs in question. By default, all of space.
    timeout, workers, executor, progress

    Returns
    -------
    OutputRanges
        For each output its ``low`` and ``high``, and the optima ``minimum`` and ``maximum``. One
        ``certificate`` proves them all.

    Examples
    --------
    >>> import exactnn as xn
    >>> net = xn.Network.from_expression("a = abs(x) - 1; b = relu(x); a, b")
    >>> xn.output_ranges(net, [(-2, 1)])
    a ranges over [-1, 1]
    b ranges over [0, 1]
    """
    with resources_for("ranges", timeout, progress, workers, executor) as resources:
        circuit = None if as_network(network).is_smooth else lower(network)
        domain = read_any_domain(domain, network.input_names)
        if not isinstance(domain, FiniteSet) and domain.is_empty:
            raise InputError("the domain is empty, so the outputs have no range")
        count, ends = 2 * network.output_count, []
        for done in range(count):
            sense: Any = "maximum" if done % 2 else "minimum"
            own = _share_of(resources, done, count)
            ends.append(optimize(network, domain, done // 2, sense, own, circuit))
        return OutputRanges(tuple(map(OutputRange, output_labels(network), ends[::2], ends[1::2])))


def _share_of(resources: Resources, done: int, count: int) -> Resources:
    """An equal share of the time that is left, with its progress as a part of the whole."""

    def report(share: float | None, note: str) -> None:
        resources.budget.report((done + (share or 0)) / count, note)

    return replace(resources, budget=Budget(resources.budget.remaining / (count - done), report))
