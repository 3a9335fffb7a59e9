"""The convex hull of integer points in the plane, and the lines that part it from another point."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from fractions import Fraction

from exactnn.threshold.arcs import Point, order_key, turn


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
