"""The distance from a point to the nearest one where another class ties or wins."""

import math
from concurrent.futures import Executor
from dataclasses import dataclass
from fractions import Fraction
from numbers import Integral
from typing import Any, Literal

from exactnn.base.arguments import read_norm
from exactnn.base.errors import InputError, OutOfTime
from exactnn.base.numerals import (
    excerpt,
    format_bound,
    format_number,
    format_numbers,
    format_point,
    format_readable,
)
from exactnn.base.public import public
from exactnn.base.result import Json, Result
from exactnn.exact.linear import dot
from exactnn.exact.rationals import Vector
from exactnn.exact.reading import Floats
from exactnn.geometry.box import Box, read_domain
from exactnn.geometry.polyhedron import Polyhedron
from exactnn.network.combining import scale
from exactnn.network.evaluation import read_point
from exactnn.network.network import Network, as_network
from exactnn.piecewise.classes import is_one_step
from exactnn.piecewise.optimum import Bound
from exactnn.runtime.jobs import Resources, resources_for
from exactnn.runtime.progress import Progress
from exactnn.search.goal import Record
from exactnn.search.nearest import Nearest

_SHOWN_INPUTS = 20


@dataclass(frozen=True, repr=False)
class ClassDistance(Result):
    """How far a point is from where its class no longer wins alone."""

    status: Literal["attained", "approached", "unreachable", "timeout"]
    value: Fraction | None
    """Squared in the 2-norm, as are the bounds. None if there is no such point, or no time."""
    point: Vector | None
    """The nearest such point, the limit of such points, or the nearest that was seen in time."""
    bounds: tuple[Bound, Bound]
    """The distance is proved to lie in this range."""
    label: int
    rival: int | None
    """A class that ties or wins at ``point``, unless that is only a limit."""
    norm: Literal["1", "2", "inf"]

    def __bool__(self) -> bool:
        if self.status == "timeout":
            raise OutOfTime(str(self))
        return True

    def __str__(self) -> str:
        norm = "max-norm" if self.norm == "inf" else f"{self.norm}-norm"
        distance = "squared distance" if self.norm == "2" else "distance"
        if self.status == "unreachable":
            return f"class {self.label} wins all over the domain"
        point = self.point or ()
        where = f"a point of {len(point):,} inputs"
        where = where if len(point) > _SHOWN_INPUTS else format_point(point)
        if self.value is None:
            low, high = (format_bound(bound, readable=True) for bound in self.bounds)
            found = "" if self.point is None else f"; the nearest found is {where}"
            return f"out of time: the {distance} in the {norm} lies between {low} and {high}{found}"
        event = f"class {self.rival} ties with or beats class {self.label} at {where}"
        if self.status == "approached":
            event = f"class {self.label} fails arbitrarily near {where}, but never at this distance"
        return f"{distance} {format_readable(self.value)} in the {norm}: {event}"

    def to_json(self) -> Json:
        return {
            "status": self.status,
            "value": None if self.value is None else format_number(self.value),
            "point": None if self.point is None else format_numbers(self.point),
            "bounds": [format_bound(bound) for bound in self.bounds],
            "label": self.label,
            "rival": self.rival,
            "norm": self.norm,
        }


@public
def class_distance(
    network: Network,
    point: Any,
    domain: Any = None,
    *,
    norm: Any = "inf",
    label: int | None = None,
    rival: int | None = None,
    lowest: bool = False,
    floats: Floats = "auto",
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
) -> ClassDistance:
    """The exact distance to the nearest point of the domain where another class ties or wins.

    The class is the highest output (or the ``lowest``), by default the one that wins at the point.
    A single output f scores class 1, against 0 for class 0; the value of a step unit is the class.
    ``rival`` names the one other class to consider.
    The norm is "inf", 1 or, for few inputs, 2. Past the timeout, the result has the
    bounds that were proved.

    >>> class_distance(Network.from_expression("1, relu(x) + relu(y)"), [0, 0])
    distance 1/2 in the max-norm: class 1 ties with or beats class 0 at (1/2, 1/2)
    """
    with resources_for("distance", timeout, progress, workers, executor) as resources:
        network, norm = as_network(network), read_norm(norm)
        network.refuse_smooth("class_distance")
        centre = tuple(read_point(network, point, floats).fractions().ravel())
        if is_one_step(network):
            network = scale(network, 2, -1)
        if domain is None:
            domain = Box([(None, None)] * network.input_count)
        scores = _scores(network.output_count, lowest)
        if label is None:
            label = _highest(scores, network(centre))
        label = _class(label, "label", len(scores))
        rivals = [k for k in range(len(scores)) if k != label]
        if rival is not None:
            rivals = [_class(rival, "rival", len(scores))]
        if label in rivals:
            raise InputError(f"class {label} cannot be its own rival")
        leads = [[a - b for a, b in zip(scores[k], scores[label])] for k in rivals]
        domain = read_domain(domain, network.input_names, floats)
        found, low = _search(network, centre, leads, domain, norm, resources)
    if found is None:
        status: Any = "unreachable" if low is None else "timeout"
        bounds = (math.inf if low is None else low, math.inf)
        return ClassDistance(status, None, None, bounds, label, None, norm)
    high, point = -found.value, found.point
    rival = rivals[_highest(leads, network(point))] if found.is_attained else None
    if low is not None:
        return ClassDistance("timeout", None, point, (low, high), label, rival, norm)
    status = "attained" if found.is_attained else "approached"
    return ClassDistance(status, high, point, (high, high), label, rival, norm)


def _search(
    network: Network,
    centre: Vector,
    leads: list[list[int]],
    domain: Polyhedron,
    norm: str,
    resources: Resources,
) -> tuple[Record | None, Fraction | None]:
    """The best point, whose value is minus its distance, and a lower bound if time ran out."""
    search = Nearest(network, centre, leads, domain, is_sum=norm == "1")
    search.run(resources)
    if norm != "2":
        return search.best, None if search.is_done else search.low
    from exactnn.piecewise.euclidean import nearest_in_two_norm, squared

    near = search.best and squared(search.best, centre)
    if search.best is None or near is None or not search.is_done:
        return near, None if search.is_done else search.low**2
    try:
        with resources.budget.enforced():
            return nearest_in_two_norm(network, centre, leads, domain, near, resources), None
    except OutOfTime:
        return near, search.best.value**2


def _highest(forms: list[list[int]], outputs: Vector) -> int:
    return max(range(len(forms)), key=lambda k: dot(forms[k], outputs))


def _scores(outputs: int, lowest: bool) -> list[list[int]]:
    """Each class's score, as weights of the outputs."""
    sign = -1 if lowest else 1
    if outputs == 1:
        return [[0], [sign]]
    return [[sign * (j == k) for j in range(outputs)] for k in range(outputs)]


def _class(given: Any, name: str, count: int) -> int:
    if isinstance(given, bool) or not isinstance(given, Integral) or not 0 <= int(given) < count:
        raise InputError(f"{name} must be a class from 0 to {count - 1}, not {excerpt(given)}")
    return int(given)
