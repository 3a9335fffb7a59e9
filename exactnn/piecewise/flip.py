"""The smallest change of an input that changes its class."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

from exactnn.base.arguments import read_norm
from exactnn.base.budget import Budget
from exactnn.base.errors import InputError
from exactnn.base.numerals import (
    format_number,
    format_numbers,
    format_point,
    format_readable,
)
from exactnn.base.result import Json, Result
from exactnn.exact.linear import dot
from exactnn.exact.rationals import Vector
from exactnn.exact.reading import Floats, read_number
from exactnn.geometry.box import Box
from exactnn.geometry.polyhedron import Polyhedron
from exactnn.lp.rows import maximize_rows
from exactnn.network.evaluation import read_point
from exactnn.network.network import Network, as_network
from exactnn.piecewise.levels.decisions import decision_region
from exactnn.piecewise.levels.level_set import level_set
from exactnn.runtime.progress import Progress, watch
from exactnn.separation.margin import max_margin


@dataclass(frozen=True, repr=False)
class Flip(Result):
    """The nearest input of another class. It is false if there is none."""

    origin: Vector
    norm: str
    distance: Fraction | None
    """No smaller change alters the class. In the norm 2 it is the square, which is rational."""
    point: Vector | None
    attained: bool
    """Whether ``point`` has another class itself, or is only a limit of points that have."""

    def __bool__(self) -> bool:
        return self.point is not None

    @property
    def change(self) -> Vector | None:
        return self.point and tuple(new - old for new, old in zip(self.point, self.origin))

    def __str__(self) -> str:
        if self.point is None or self.distance is None:
            return f"every input has the class of {format_point(self.origin)}"
        size = "squared length" if self.norm == "2" else f"{self.norm}-norm"
        return (
            f"the class of {format_point(self.origin)} changes "
            f"{'at' if self.attained else 'just past'} {format_point(self.point)}, "
            f"by a move of {size} {format_readable(self.distance)}, and by none smaller"
        )

    def to_json(self) -> Json:
        return {
            "norm": self.norm,
            "distance": None if self.distance is None else format_number(self.distance),
            "point": None if self.point is None else format_numbers(self.point),
            "attained": self.attained,
        }


class _Move(NamedTuple):
    size: Fraction
    is_limit: bool
    change: Vector


def smallest_flip(
    network: Network,
    point: Any,
    domain: Any = None,
    *,
    norm: Any = "inf",
    level: Any = None,
    timeout: float | None = None,
    progress: Progress = False,
    floats: Floats = "auto",
) -> Flip:
    """The exact smallest change of a point, to one in the domain, that changes its class.

    With one output the class is whether it is above ``level`` (0). With several it is the largest,
    and a tie is a change. The whole decision region is computed, so this is for few inputs.
    ``class_distance`` searches instead, which suits many, but has no 2-norm and no ``level``.

    >>> smallest_flip(Network.from_expression("1 - abs(x) - abs(y)"), ["1/2", "1/4"])
    the class of (1/2, 1/4) changes at (5/8, 3/8), by a move of inf-norm 1/8, and by none smaller
    """
    norm = read_norm(norm)
    as_network(network).refuse_smooth("the smallest change")
    origin = tuple(read_point(network, point, floats).fractions()[0])
    if level is not None and network.output_count > 1:
        raise InputError("level goes with one output; of several, the largest is the class")
    level = read_number(0 if level is None else level, "level", floats)
    best: _Move | None = None
    with watch("finding the nearest", timeout, progress) as budget:
        pieces = _other_classes(network, origin, level, domain, budget)
        floors = [_least_possible(piece, origin) ** (2 if norm == "2" else 1) for piece in pieces]
        for index in sorted(range(len(pieces)), key=floors.__getitem__):
            if best is not None and (floors[index], False) >= best[:2]:
                break
            move = _nearest(pieces[index], origin, norm, budget)
            best = move if best is None else min(best, move)
    if best is None:
        return Flip(origin, norm, None, None, False)
    return Flip(origin, norm, best.size, _moved(origin, best.change), not best.is_limit)


def _other_classes(
    network: Network, origin: Vector, level: Fraction, domain: Any, budget: Budget
) -> list[Polyhedron]:
    outputs = network(origin)
    if len(outputs) == 1:
        side = "<=" if outputs[0] > level else ">"
        return list(level_set(network, side, level, domain, timeout=budget.remaining).pieces)
    own = outputs.index(max(outputs))
    return [
        piece
        for other in range(len(outputs))
        if other != own
        for piece in decision_region(
            network, other, domain, ties="all", timeout=budget.remaining
        ).pieces
    ]


def _moved(origin: Vector, change: Vector) -> Vector:
    return tuple(old + step for old, step in zip(origin, change))


def _least_possible(piece: Polyhedron, origin: Vector) -> Fraction:
    """The inf-norm distance to the farthest of its halfspaces. No norm's distance is less."""
    point = (Fraction(1), *origin)
    gaps = (-dot(row, point) / sum(map(abs, row[1:])) for row in piece.rows if any(row[1:]))
    return max([Fraction(0), *gaps])


def _nearest(piece: Polyhedron, origin: Vector, norm: str, budget: Budget) -> _Move:
    move = _nearest_by_lp(piece, origin, norm != "inf", budget)
    if norm != "2" or not move.size:
        return move
    # The nearest point is no farther than the nearest in the 1-norm, so a box holds it.
    corners = (piece.closure & Box([(x - move.size, x + move.size) for x in origin])).vertices
    normal = max_margin(corners, [origin], timeout=budget.remaining).weights
    assert normal is not None
    gap = min(dot(normal, corner) for corner in corners) - dot(normal, origin)
    change = tuple(gap * entry / dot(normal, normal) for entry in normal)
    return _Move(dot(change, change), _moved(origin, change) not in piece, change)


def _nearest_by_lp(piece: Polyhedron, origin: Vector, by_sum: bool, budget: Budget) -> _Move:
    """The unknowns are the change, bounds on its entries, and a slack for the strict rows."""
    count = len(origin)
    bounds = count if by_sum else 1
    rows: list[list[Any]] = [
        [*(-a for a in row[1:]), *[0] * bounds, piece.strict >> k & 1, dot(row, (1, *origin))]
        for k, row in enumerate(piece.rows)
    ]
    for axis in range(count):
        for sign in (1, -1):
            rows.append([0] * (count + bounds + 2))
            rows[-1][axis], rows[-1][count + axis * by_sum] = sign, -1
    size, slack = [*[0] * count, *[1] * bounds, 0], [*[0] * (count + bounds), 1]
    closed = [*rows, [*(-entry for entry in slack), 0]]
    least = -maximize_rows([-entry for entry in size], closed, budget=budget).value
    inner = maximize_rows(slack, [*closed, [*size, least], [*slack, 1]], budget=budget)
    return _Move(least, inner.value == 0, tuple(inner.point[:count]))
