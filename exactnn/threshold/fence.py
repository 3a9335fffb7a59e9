"""The fewest lines that fence one group in the plane off from another.

Each outer point is cut off by the lines whose normals lie in one open arc, so the fewest lines are
the fewest directions that meet all the arcs. That takes no search, and the count is exact.
"""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import groupby

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import InputError, Unsupported
from exactnn.base.numerals import format_point
from exactnn.base.public import public
from exactnn.base.result import Json
from exactnn.exact.intervals import simplest_between
from exactnn.exact.linear import primitive
from exactnn.exact.reading import Floats
from exactnn.geometry.inequality import Inequality
from exactnn.geometry.sets import Polyhedron
from exactnn.network.network import Network
from exactnn.runtime.progress import Progress, watch
from exactnn.separation import proofs
from exactnn.separation.hyperplane import Separation, Witness, separation_of
from exactnn.separation.inputs import PointSetLike, refuse_boxes, two_classes
from exactnn.separation.problem import Problem
from exactnn.separation.proofs import CLASS_KEYS, TwoClassResult
from exactnn.separation.solver import decide
from exactnn.tables.labels import ask_for_positive

PlanePoint = tuple[int, int]


@dataclass(frozen=True, repr=False)
class Fence(TwoClassResult):
    """The fewest open halfplanes whose common part holds one group and none of the other.

    Attributes
    ----------
    lines : tuple of Inequality or None
        Each holds on every inner point, and on each outer point one fails. No point is on the line
        that cuts it off. None if there is no fence.
    obstacle : Separation or None
        The proof that one outer point lies in the inner group's hull.
    possible : bool
        Whether there is a fence. It is also the result's truth value.
    minimal : bool or None
        True if there is a fence, since the count is always proved least.

    Examples
    --------
    >>> fence([(0, 1), (1, 0)], [(0, 0), (1, 1)]).to_network().shape
    (2, 2, 1)
    """

    lines: tuple[Inequality, ...] | None
    obstacle: Separation | None
    _problem: Problem = field(compare=False)

    _JSON = ("possible", *CLASS_KEYS)
    _JSON_IF_SET = ("count", "minimal", "lines", "witness")

    @property
    def minimal(self) -> bool | None:
        return self.possible or None

    @property
    def possible(self) -> bool:
        return self.lines is not None

    @property
    def count(self) -> int | None:
        """The number of lines, which is proved least."""
        return None if self.lines is None else len(self.lines)

    @property
    def polygon(self) -> Polyhedron:
        """The open set inside the fence, which may be unbounded."""
        return Polyhedron(self._lines(), 2)

    def __bool__(self) -> bool:
        return self.possible

    def to_network(self) -> Network:
        """A threshold unit for each line, and an output that fires where they all do."""
        lines = self._lines() or (Inequality.of_row((1, 0, 0), True),)
        hidden = [line.weights for line in lines], [line.bias for line in lines], "step>"
        output = [[1] * len(lines)], [1 - len(lines)], "step>"
        return self._problem.network(hidden, output)

    def _lines(self) -> tuple[Inequality, ...]:
        if self.lines is None:
            raise InputError("an outer point lies in the inner group's hull, so there is no fence")
        return self.lines

    def _certificate(self) -> Json:
        if self.obstacle is not None:
            return self.obstacle.certificate
        units = [proofs.unit(line.weights, line.bias) for line in self._lines()]
        return proofs.about(self._problem, "fence", units=units)

    def __str__(self) -> str:
        inner, outer = (self._side(group) for group in (0, 1))
        if (witness := self.witness) is not None:
            return (
                f"No lines fence {inner} off from {outer}: row {min(witness.negative)}, "
                f"{format_point(witness.point or ())}, lies in the hull of the inner rows "
                f"{', '.join(map(str, witness.positive))}."
            )
        count = "1 line fences" if self.count == 1 else f"{self.count} lines fence"
        lines = [f"  {line}" for line in self._lines()]
        return "\n".join([f"{count} {inner} off from {outer}: the fewest, proved exactly", *lines])

    @property
    def witness(self) -> Witness | None:
        """If there is no fence, the outer point as a weighted average of inner ones."""
        return None if self.obstacle is None else self.obstacle.witness


@public
def fence(
    inner: PointSetLike,
    outer: PointSetLike | None = None,
    *,
    floats: Floats = "auto",
    timeout: float | None = None,
    progress: Progress = False,
) -> Fence:
    """Find the fewest lines with all inner points inside each, and each outer point outside one.

    There is a fence unless an outer point lies in the inner points' convex hull.

    Parameters
    ----------
    inner, outer : PointSetLike
        Points in the plane. A `Table` may stand alone, and its positive rows are the inner ones.
    floats, timeout, progress

    Returns
    -------
    Fence
        True if there is a fence, with its ``lines``, their ``count``, the ``polygon`` and
        ``to_network()``. Otherwise it has a ``witness``.

    Examples
    --------
    >>> fence([(0, 1), (1, 0)], [(0, 0), (1, 1)])
    2 lines fence the positive points off from the negative points: the fewest, proved exactly
      2*x1 + 2*x2 > 1
      2*x1 + 2*x2 < 3
    """
    problem = two_classes(inner, outer, None, floats, {})
    ask_for_positive(problem.undecided)
    refuse_boxes(problem, "a fence")
    if len(problem.columns) != 2:
        raise Unsupported(f"a fence needs points in the plane, not {len(problem.columns)} inputs")
    values, scale = problem.points.integers
    points, count = [(x, y) for x, y in values.tolist()], len(problem.sets[0])
    if not count:
        raise InputError("there are no inner points to fence")
    with watch("fencing", timeout, progress) as budget:
        hull, arcs = _Hull(points[:count]), []
        for index, point in enumerate(points[count:]):
            budget.check()
            arc = hull.separating_arc(point)
            if arc is None:
                return Fence(None, _obstacle(problem, index, budget), problem)
            arcs.append(arc)
        lines = []
        for normal, met in _pierce(arcs) if arcs else ():
            budget.check()
            line = _line(normal, hull, [points[count + index] for index in met], scale)
            lines.append(line.with_names(problem.columns))
    return Fence(tuple(lines), None, problem)


def _obstacle(problem: Problem, index: int, budget: Budget) -> Separation:
    part = problem.take([range(len(problem.sets[0])), [index]])
    return separation_of(part, decide(part, budget))


def _line(normal: PlanePoint, hull: _Hull, beyond: list[PlanePoint], scale: int) -> Inequality:
    a, b = normal
    inside = max(a * x + b * y for x, y in hull.vertices)
    outside = min(a * x + b * y for x, y in beyond)
    level = simplest_between(Fraction(inside, scale), Fraction(outside, scale))
    return Inequality.of_row(primitive([level, -a, -b]), strict=True)


def _cross(origin: PlanePoint, first: PlanePoint, second: PlanePoint) -> int:
    x, y = origin
    return (first[0] - x) * (second[1] - y) - (first[1] - y) * (second[0] - x)


class _Hull:
    """A convex hull. ``vertices`` run counterclockwise: a segment has two, and a point one."""

    def __init__(self, points: Iterable[PlanePoint]) -> None:
        ordered = sorted(set(points))
        self.vertices = (
            _monotone_chain(ordered)[:-1] + _monotone_chain(ordered[::-1])[:-1] or ordered
        )
        self._centre = tuple(map(sum, zip(*self.vertices[:3])))
        """Three times a point inside."""
        if len(self.vertices) > 2:
            angles = [
                _order_key(_pseudo_angle(self._from_centre(vertex))) for vertex in self.vertices
            ]
            start = angles.index(min(angles))
            self.vertices = self.vertices[start:] + self.vertices[:start]
            self._angles = angles[start:] + angles[:start]

    def separating_arc(self, point: PlanePoint) -> tuple[Fraction, Fraction] | None:
        """The open arc of the directions in which the point is beyond the whole hull.

        None if the point is in the hull.
        """
        touched = (
            self._tangent_vertices(point)
            if len(self.vertices) > 2
            else self._segment_tangents(point)
        )
        if touched is None:
            return None
        (ax, ay), (bx, by) = ((point[0] - x, point[1] - y) for x, y in touched)
        return _pseudo_angle((ay, -ax)), _pseudo_angle((-by, bx))

    def _from_centre(self, point: PlanePoint) -> PlanePoint:
        return 3 * point[0] - self._centre[0], 3 * point[1] - self._centre[1]

    def _edge_towards(self, offset: PlanePoint) -> int:
        return bisect_right(self._angles, _order_key(_pseudo_angle(offset))) - 1

    def _segment_tangents(self, point: PlanePoint) -> tuple[PlanePoint, PlanePoint] | None:
        first, last = self.vertices[0], self.vertices[-1]
        side = _cross(first, last, point)
        if not side and first <= point <= last:
            return None
        return (first, last) if side < 0 else (last, first)

    def _tangent_vertices(self, point: PlanePoint) -> tuple[PlanePoint, PlanePoint] | None:
        """The two ends of the run of edges that the point sees.

        If it sees any, it sees the edge in its own direction from the centre, and not the one in
        the opposite direction, so each end is found by bisection.
        """
        vertices, count = self.vertices, len(self.vertices)

        def sees(edge: int) -> bool:
            return _cross(vertices[edge % count], vertices[(edge + 1) % count], point) < 0

        offset = self._from_centre(point)
        if offset == (0, 0):
            return None
        near = self._edge_towards(offset)
        if not sees(near):
            return None
        ahead = (self._edge_towards((-offset[0], -offset[1])) - near) % count
        forth = bisect_left(range(ahead), True, key=lambda step: not sees(near + step))
        back = bisect_left(range(count - ahead), True, key=lambda step: not sees(near - step))
        return vertices[(near - back + 1) % count], vertices[(near + forth) % count]


def _monotone_chain(ordered: list[PlanePoint]) -> list[PlanePoint]:
    chain: list[PlanePoint] = []
    for point in ordered:
        while len(chain) > 1 and _cross(chain[-2], chain[-1], point) <= 0:
            chain.pop()
        chain.append(point)
    return chain


def _pseudo_angle(direction: PlanePoint) -> Fraction:
    """The way from (1, 0) to a direction along the diamond |x| + |y| = 1, in [0, 4).

    It is rational, and is ordered as angles are.
    """
    x, y = direction
    size = abs(x) + abs(y)
    return Fraction(size - x if y >= 0 else 3 * size + x, size)


def _order_key(angle: Fraction) -> tuple[float, Fraction]:
    """Rounding keeps the order, so the slow exact comparison is needed for ties only."""
    return float(angle), angle


def _direction(angle: Fraction) -> PlanePoint:
    top, size = (angle % 4).as_integer_ratio()
    x = size - top if top <= 2 * size else top - 3 * size
    y = size - abs(x) if top <= 2 * size else abs(x) - size
    return x // math.gcd(x, y), y // math.gcd(x, y)


def _pierce(arcs: Sequence[tuple[Fraction, Fraction]]) -> Iterator[tuple[PlanePoint, np.ndarray]]:
    """As few directions as meet all arcs, each with the arcs that it is the first to meet.

    An arc runs counterclockwise between two different angles. Gap g lies between the g-th end and
    the next, and all directions in one gap meet the same arcs.
    """
    keys = [_order_key(end) for arc in arcs for end in arc]
    ends: list[Fraction] = []
    ranks = np.empty(len(keys), np.int64)
    for key, places in groupby(sorted(range(len(keys)), key=keys.__getitem__), keys.__getitem__):
        for place in places:
            ranks[place] = len(ends)
        ends.append(key[1])
    (first, stop), size = ranks.reshape(-1, 2).T, len(ends)
    lengths = (stop - first) % size
    waiting = np.arange(len(arcs))
    for gap in _fewest_gaps(first, lengths, size):
        behind = (gap - first[waiting]) % size
        met = behind < lengths[waiting]
        start = gap - int(behind[met].min())
        end = gap + int((lengths[waiting] - behind)[met].min())
        low, high = (ends[rank % size] + 4 * (rank // size) for rank in (start, end))
        yield _direction(simplest_between(low, high)), waiting[met]
        waiting = waiting[~met]


def _fewest_gaps(first: np.ndarray, lengths: np.ndarray, size: int) -> list[int]:
    """Some gap of the shortest arc is used, and from a gap it is best to go as far as one can."""
    last = np.full(4 * size + 1, 4 * size)
    for lap in range(3):
        np.minimum.at(last, first + lap * size, first + lengths - 1 + lap * size)
    farthest = np.minimum.accumulate(last[::-1])[::-1][1:]
    shortest = np.argmin(lengths)
    starts = first[shortest] + np.arange(lengths[shortest])
    walks = [starts]
    while not (closed := farthest[walks[-1]] >= starts + size).any():
        walks.append(farthest[walks[-1]])
    return [int(step[closed.argmax()]) % size for step in walks]
