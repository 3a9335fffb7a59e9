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
from typing import Any

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import InputError, Unsupported
from exactnn.base.numerals import format_point
from exactnn.base.result import Json
from exactnn.exact.intervals import simplest_between
from exactnn.exact.linear import primitive
from exactnn.exact.reading import Floats
from exactnn.geometry.inequality import Inequality
from exactnn.geometry.polyhedron import Polyhedron
from exactnn.network.network import Network
from exactnn.runtime.progress import Progress, watch
from exactnn.separation import proofs
from exactnn.separation.hyperplane import Separation
from exactnn.separation.inputs import refuse_boxes, two_classes
from exactnn.separation.problem import Task
from exactnn.separation.proofs import Certified, described, side_name
from exactnn.separation.solver import decide
from exactnn.tables.columns import names_for
from exactnn.tables.labels import ask_for_positive

Point = tuple[int, int]


@dataclass(frozen=True, repr=False)
class Fence(Certified):
    """The fewest open halfplanes whose common part holds one group and none of the other."""

    lines: tuple[Inequality, ...] | None
    """Each holds on every inner point, and on each outer point one fails. No point is on the line
    that cuts it off. None if there is no fence."""
    obstacle: Separation | None
    """The proof that one outer point lies in the inner group's hull."""
    task: Task = field(compare=False)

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
        names = names_for(self.task.columns, self.task.label_columns, [len(lines), 1])
        return Network.from_layers([hidden, output], **names)

    def _lines(self) -> tuple[Inequality, ...]:
        if self.lines is None:
            raise InputError("an outer point lies in the inner group's hull, so there is no fence")
        return self.lines

    def _certificate(self) -> Json:
        if self.obstacle is not None:
            return self.obstacle.certificate
        units = [proofs.unit(line.weights, line.bias) for line in self._lines()]
        return proofs.about(self.task, "fence", units=units)

    def __str__(self) -> str:
        inner, outer = (side_name(self.task, group) for group in (0, 1))
        if self.obstacle is not None and self.obstacle.witness is not None:
            witness = self.obstacle.witness
            return (
                f"No lines fence {inner} off from {outer}: row {min(witness.negative)}, "
                f"{format_point(witness.point or ())}, lies in the hull of the inner rows "
                f"{', '.join(map(str, witness.positive))}."
            )
        count = "1 line fences" if self.count == 1 else f"{self.count} lines fence"
        lines = [f"  {line}" for line in self._lines()]
        return "\n".join([f"{count} {inner} off from {outer}: the fewest, proved exactly", *lines])

    def to_json(self) -> Json:
        data: Json = {"possible": self.possible, **described(self.task)}
        if self.obstacle is not None:
            return data | {"witness": self.obstacle.to_json()["witness"]}
        lines = [line.to_json() for line in self._lines()]
        return data | {"count": self.count, "minimal": True, "lines": lines}


def fence(
    inner: Any,
    outer: Any = None,
    *,
    floats: Floats = "auto",
    timeout: float | None = None,
    progress: Progress = False,
) -> Fence:
    """Find the fewest lines with all inner points inside each, and each outer point outside one.

    There is a fence unless an outer point lies in the inner points' convex hull. A Table may stand
    alone, and then its positive rows are the inner ones.

    >>> fence([(0, 1), (1, 0)], [(0, 0), (1, 1)])
    2 lines fence the positive points off from the negative points: the fewest, proved exactly
      2*x1 + 2*x2 > 1
      2*x1 + 2*x2 < 3
    """
    task = two_classes(inner, outer, None, floats, {})
    ask_for_positive(task.undecided)
    refuse_boxes(task, "a fence")
    if len(task.columns) != 2:
        raise Unsupported(f"a fence needs points in the plane, not {len(task.columns)} inputs")
    values, scale = task.points.integers
    points, count = [(x, y) for x, y in values.tolist()], len(task.clouds[0])
    if not count:
        raise InputError("there are no inner points to fence")
    with watch("fencing", timeout, progress) as budget:
        hull, arcs = Hull(points[:count]), []
        for index, point in enumerate(points[count:]):
            budget.check()
            arc = hull.parting_arc(point)
            if arc is None:
                return Fence(None, _obstacle(task, index, budget), task)
            arcs.append(arc)
        lines = []
        for normal, met in pierce(arcs) if arcs else ():
            budget.check()
            line = _line(normal, hull, [points[count + index] for index in met], scale)
            lines.append(line.with_names(task.columns))
    return Fence(tuple(lines), None, task)


def _obstacle(task: Task, index: int, budget: Budget) -> Separation:
    part = task.take([range(len(task.clouds[0])), [index]])
    return Separation.of(part, decide(part, budget))


def _line(normal: Point, hull: Hull, beyond: list[Point], scale: int) -> Inequality:
    a, b = normal
    inside = max(a * x + b * y for x, y in hull.vertices)
    outside = min(a * x + b * y for x, y in beyond)
    level = simplest_between(Fraction(inside, scale), Fraction(outside, scale))
    return Inequality.of_row(primitive([level, -a, -b]), strict=True)


def _cross(origin: Point, first: Point, second: Point) -> int:
    x, y = origin
    return (first[0] - x) * (second[1] - y) - (first[1] - y) * (second[0] - x)


class Hull:
    """``vertices`` run counterclockwise. A segment has two and a point has one."""

    def __init__(self, points: Iterable[Point]) -> None:
        ordered = sorted(set(points))
        self.vertices = _chain(ordered)[:-1] + _chain(ordered[::-1])[:-1] or ordered
        self._centre = tuple(map(sum, zip(*self.vertices[:3])))
        """Three times a point inside."""
        if len(self.vertices) > 2:
            turns = [order_key(turn(self._from_centre(vertex))) for vertex in self.vertices]
            start = turns.index(min(turns))
            self.vertices = self.vertices[start:] + self.vertices[:start]
            self._turns = turns[start:] + turns[:start]

    def parting_arc(self, point: Point) -> tuple[Fraction, Fraction] | None:
        """The open arc of the directions in which the point is beyond the whole hull.

        None if the point is in the hull.
        """
        touched = self._touched(point) if len(self.vertices) > 2 else self._flat_touched(point)
        if touched is None:
            return None
        (ax, ay), (bx, by) = ((point[0] - x, point[1] - y) for x, y in touched)
        return turn((ay, -ax)), turn((-by, bx))

    def _from_centre(self, point: Point) -> Point:
        return 3 * point[0] - self._centre[0], 3 * point[1] - self._centre[1]

    def _edge_towards(self, offset: Point) -> int:
        return bisect_right(self._turns, order_key(turn(offset))) - 1

    def _flat_touched(self, point: Point) -> tuple[Point, Point] | None:
        first, last = self.vertices[0], self.vertices[-1]
        side = _cross(first, last, point)
        if not side and first <= point <= last:
            return None
        return (first, last) if side < 0 else (last, first)

    def _touched(self, point: Point) -> tuple[Point, Point] | None:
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


def _chain(ordered: list[Point]) -> list[Point]:
    chain: list[Point] = []
    for point in ordered:
        while len(chain) > 1 and _cross(chain[-2], chain[-1], point) <= 0:
            chain.pop()
        chain.append(point)
    return chain


def turn(direction: Point) -> Fraction:
    x, y = direction
    size = abs(x) + abs(y)
    return Fraction(size - x if y >= 0 else 3 * size + x, size)


def order_key(way: Fraction) -> tuple[float, Fraction]:
    """Rounding keeps the order, so the slow exact comparison is needed for ties only."""
    return float(way), way


def _direction(way: Fraction) -> Point:
    top, size = (way % 4).as_integer_ratio()
    x = size - top if top <= 2 * size else top - 3 * size
    y = size - abs(x) if top <= 2 * size else abs(x) - size
    return x // math.gcd(x, y), y // math.gcd(x, y)


def pierce(arcs: Sequence[tuple[Fraction, Fraction]]) -> Iterator[tuple[Point, np.ndarray]]:
    """As few directions as meet all arcs, each with the arcs that it is the first to meet.

    An arc runs counterclockwise between two different turns. Gap g lies between the g-th end and
    the next, and all directions in one gap meet the same arcs.
    """
    keys = [order_key(end) for arc in arcs for end in arc]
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
