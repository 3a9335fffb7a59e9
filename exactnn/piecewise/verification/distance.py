"""The distance from a point to the nearest one where another class ties or wins."""

from __future__ import annotations

import math
from concurrent.futures import Executor
from dataclasses import dataclass, field
from fractions import Fraction
from numbers import Integral
from typing import Any, Literal, NamedTuple

from exactnn.base.arguments import read_norm
from exactnn.base.budget import Budget
from exactnn.base.errors import InputError, OutOfTime, Unsupported
from exactnn.base.like import PointLike
from exactnn.base.numerals import (
    excerpt,
    format_bound,
    format_number,
    format_numbers,
    format_point,
    format_readable,
)
from exactnn.base.public import public
from exactnn.base.result import Json
from exactnn.exact.linear import dot
from exactnn.exact.rationals import Vector
from exactnn.exact.reading import Floats
from exactnn.geometry.sets import Box, DomainLike, Polyhedron, read_domain
from exactnn.network.activation import Activation
from exactnn.network.combining import compose, scale
from exactnn.network.evaluation import read_point
from exactnn.network.network import Network, as_network
from exactnn.network.squashing import class_scores
from exactnn.piecewise.certify import Certifiable, direction_of_approach, domain_field
from exactnn.piecewise.common import NORM_NAMES, NormLike, is_one_step
from exactnn.runtime.jobs import Resources, resources_for
from exactnn.runtime.progress import Progress
from exactnn.search.goal import Incumbent, better
from exactnn.search.nearest import Nearest

_SHOWN_INPUTS = 20


class _Question(NamedTuple):
    network: Network
    centre: Vector
    domain: Polyhedron
    rival: int | None
    lowest: bool
    leads: list[list[int]]
    """Each rival's score minus the label's, as weights of the outputs of ``_scored``."""


@dataclass(frozen=True, repr=False)
class ClassDistance(Certifiable):
    """How far a point is from where its class no longer wins alone.

    If time ran out, asking for its truth value raises `OutOfTime`.

    Attributes
    ----------
    status : {"attained", "approached", "unreachable", "timeout"}
        With "approached", other classes come arbitrarily near ``point``, but none is as close as
        ``value``. That takes a step unit or an open domain. With "unreachable", the class wins all
        over the domain.
    value : Fraction or None
        The distance, squared in the 2-norm. None if it is unreachable, or was not found in time.
    point : tuple of Fraction or None
        The nearest such point, the limit of such points, or the nearest that was seen in time.
    bounds : pair of Fraction or infinite float
        The value is proved to lie in this range.
    label : int
        The class that is to be beaten.
    rival : int or None
        A class that ties or wins at ``point``, unless that is only a limit.
    norm : {"1", "2", "inf"}
        The norm of the distance.

    Examples
    --------
    >>> import exactnn as xn
    >>> found = xn.class_distance(xn.Network.from_expression("1, x, -x"), ["1/4"])
    >>> found.status, found.value, found.label, found.rival
    ('attained', Fraction(3, 4), 0, 1)
    """

    status: Literal["attained", "approached", "unreachable", "timeout"]
    value: Fraction | None
    point: Vector | None
    bounds: tuple[Fraction | float, Fraction | float]
    label: int
    rival: int | None
    norm: Literal["1", "2", "inf"]
    _asked: _Question = field(compare=False)

    _JSON = ("status", "value", "point", "bounds", "label", "rival", "norm", "squared")

    @property
    def squared(self) -> bool:
        """Whether ``value`` and ``bounds`` are squares, as they are in the 2-norm."""
        return self.norm == "2"

    @property
    def certificate(self) -> Json | None:
        """A proof for `check`, built on first use. None in the 2-norm, or if time ran out."""
        return None if self.squared else super().certificate

    def _claim(self, budget: Budget) -> Json:
        if self.squared:
            raise Unsupported("a distance has a certificate only in the 1-norm and the max-norm")
        network, centre, domain, rival, lowest, leads = self._asked
        network.refuse_smooth("a certificate")
        claim: Json = {"kind": "distance", "status": self.status, "norm": self.norm}
        claim |= {"centre": format_numbers(centre), "label": self.label}
        claim |= {"rival": rival, "lowest": lowest}
        if self.point is not None and self.value is not None:
            claim |= {"point": format_numbers(self.point), "value": format_number(self.value)}
            if self.status == "approached":
                is_lost, one = compose(_any_lead(leads), _scored(network)), Fraction(1)
                way = direction_of_approach(is_lost, domain, (one,), self.point, one, budget)
                claim["direction"] = format_numbers(way)
        return claim | {"domain": domain_field(domain), "networks": [network.to_json()]}

    def __str__(self) -> str:
        norm, distance = NORM_NAMES[self.norm], "squared distance" if self.squared else "distance"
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


@public
def class_distance(
    network: Network,
    point: PointLike,
    domain: DomainLike = None,
    *,
    norm: NormLike = "inf",
    label: int | None = None,
    rival: int | None = None,
    lowest: bool = False,
    floats: Floats = "auto",
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
) -> ClassDistance:
    """Find the exact distance to the nearest point where another class ties or wins.

    The class is robust on every closed ball of a smaller radius. A network with one output has
    class 1 where it is positive, and class 0 where it is negative. If that output is a step unit,
    its value is the class. A sigmoid's classes meet at 1/2.

    Parameters
    ----------
    network
    point : PointLike
        Where the distance is measured from.
    domain : DomainLike, optional
        Where the other point may lie. By default, anywhere.
    norm : {"inf", 1, 2}
        For 2 the distance is squared, which keeps it rational, and it suits only few inputs. With
        hundreds of inputs, 1 is much harder than "inf": expect bounds and not an answer.
    label : int, optional
        The class to be beaten. By default, the one that wins at the point.
    rival : int, optional
        The one other class to consider. By default, all of them.
    lowest : bool
        Whether the lowest output wins, as in ACAS Xu.
    floats, timeout, workers, executor, progress

    Returns
    -------
    ClassDistance
        Its ``status``, ``value``, ``point`` and ``rival``. Past the timeout, its ``bounds``.
        Except in the 2-norm it has a ``certificate``.

    Examples
    --------
    >>> import exactnn as xn
    >>> xn.class_distance(xn.Network.from_expression("1, relu(x) + relu(y)"), [0, 0])
    distance 1/2 in the max-norm: class 1 ties with or beats class 0 at (1/2, 1/2)
    """
    with resources_for("distance", timeout, progress, workers, executor) as resources:
        given, name = as_network(network), read_norm(norm)
        centre = tuple(read_point(given, point, floats).fractions().ravel())
        network = class_scores(given, "class_distance") if given.is_smooth else _scored(given)
        if domain is None:
            domain = Box([(None, None)] * network.input_count)
        scores = _scores(network.output_count, lowest)
        if label is None:
            label = _highest(scores, network(centre))
        label = _class(label, "label", len(scores))
        rivals = [k for k in range(len(scores)) if k != label]
        if rival is not None:
            rivals = [rival := _class(rival, "rival", len(scores))]
        if label in rivals:
            raise InputError(f"class {label} cannot be its own rival")
        leads = [[a - b for a, b in zip(scores[k], scores[label])] for k in rivals]
        domain = read_domain(domain, network.input_names, floats)
        found, low = _search(network, centre, leads, domain, name, resources)
    asked = _Question(given, centre, domain, rival, bool(lowest), leads)
    if found is None:
        status: Any = "unreachable" if low is None else "timeout"
        bounds = (math.inf if low is None else low, math.inf)
        return ClassDistance(status, None, None, bounds, label, None, name, asked)
    high, point = -found.value, found.point
    rival = rivals[_highest(leads, network(point))] if found.is_attained else None
    if low is not None:
        return ClassDistance("timeout", None, point, (low, high), label, rival, name, asked)
    status = "attained" if found.is_attained else "approached"
    return ClassDistance(status, high, point, (high, high), label, rival, name, asked)


def _scored(network: Network) -> Network:
    """A single step is made -1 where it is off, since that is class 0 and no tie."""
    return scale(network, 2, -1) if is_one_step(network) else network


def _any_lead(leads: list[list[int]]) -> Network:
    """A network of the outputs that is 1 where some lead is not negative, and else 0."""
    return Network.from_layers(
        [(leads, 0, Activation("max", arity=len(leads))), ([[1]], 0, "step>=")]
    )


def _search(
    network: Network,
    centre: Vector,
    leads: list[list[int]],
    domain: Polyhedron,
    norm: str,
    resources: Resources,
) -> tuple[Incumbent | None, Fraction | None]:
    """The best point, whose value is minus its distance, and a lower bound if time ran out."""
    search = Nearest(network, centre, leads, domain, is_sum=norm == "1")
    search.run(resources)
    if norm != "2":
        return search.best, None if search.is_done else search.low
    near = search.best and _squared(search.best, centre)
    if search.best is None or near is None or not search.is_done:
        return near, None if search.is_done else search.low**2
    try:
        with resources.budget.enforced():
            return _nearest_in_two_norm(network, centre, leads, domain, near, resources), None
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


def _squared(near: Incumbent, centre: Vector) -> Incumbent:
    """The same point, with minus its squared distance as the value."""
    offsets = [x - c for x, c in zip(near.point, centre)]
    return near._replace(value=-Fraction(dot(offsets, offsets)))


def _nearest_in_two_norm(
    network: Network,
    centre: Vector,
    leads: list[list[int]],
    domain: Polyhedron,
    near: Incumbent,
    resources: Resources,
) -> Incumbent:
    """From ``near``, the nearest point in the max-norm, with its value squared.

    A ball is no polyhedron, so branch and bound cannot search it. The level sets of the leads are
    computed in full instead, within a box that ``near`` shows to be large enough.
    """
    from exactnn.piecewise.levels import level_set  # It imports scipy.

    if near.value == 0:
        return near
    # With a quarter to spare, so that no limit point lies on the box's side.
    reach = Fraction(5, 4) * sum(abs(x - c) for x, c in zip(near.point, centre))
    around, budget = domain & Box([(c - reach, c + reach) for c in centre]), resources.budget
    options: dict[str, Any] = {"workers": resources.workers, "executor": resources.executor}
    sets = (
        level_set(network, ">=", 0, around, output=lead, timeout=budget.remaining, **options)
        for lead in leads
    )
    pieces = [(_least_square(piece, centre), piece) for each in sets for piece in each.pieces]
    for least, piece in sorted(pieces, key=lambda entry: entry[0]):
        if not near.is_beaten_by(-least):
            break
        near = better(near, _nearest(piece, centre, budget)) or near
    return near


def _least_square(piece: Polyhedron, centre: Vector) -> Fraction:
    """The squared distance to the farthest of a piece's halfspaces."""
    values = ((dot(row, (1, *centre)), row[1:]) for row in piece.rows)
    squares = (Fraction(value**2, dot(normal, normal)) for value, normal in values if value < 0)
    return max(squares, default=Fraction(0))


def _nearest(piece: Polyhedron, centre: Vector, budget: Budget) -> Incumbent:
    """The widest gap between a point and a polytope is normal to the shortest way between them."""
    from exactnn.separation.margin import max_margin

    corners = piece.closure.vertices
    normal = max_margin(corners, [centre], timeout=budget.remaining).weights
    assert normal is not None
    gap = min(dot(normal, corner) for corner in corners) - dot(normal, centre)
    point = tuple(c + gap * entry / dot(normal, normal) for c, entry in zip(centre, normal))
    return _squared(Incumbent(gap, point, point in piece), centre)
