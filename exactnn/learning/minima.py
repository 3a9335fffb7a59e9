"""The local minima of a function of one number that is a convex quadratic on each of its cells."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby

from exactnn.base.budget import check_time
from exactnn.base.result import Json
from exactnn.exact.intervals import Interval, enclosure_to_json, format_equation
from exactnn.synthesis.univariate import Piece, condition, joined


@dataclass(frozen=True, repr=False)
class Minimum:
    """Values of the weight near which no error is smaller."""

    where: Interval
    """If ``exact``, a point or a whole plateau. Otherwise an interval that holds a minimum."""
    error: Interval
    """Holds the error there. Both ends are equal if ``exact``."""
    exact: bool = True
    shelf: bool = False
    """Whether it is a plateau with a lower error right beside it."""
    alone: bool = True
    """False where an enclosure may hold other minima too."""

    def describe(self, symbol: str) -> str:
        place = condition(symbol, self.where) if self.exact else format_equation(symbol, self.where)
        remark = " (a shelf: it goes down beside it)" if self.shelf else ""
        remark += "" if self.alone else " (one or more)"
        return f"{place}: {format_equation('error', self.error)}{remark}"

    def __repr__(self) -> str:
        return self.describe("w")

    def to_json(self) -> Json:
        flags = {"exact": self.exact, "shelf": self.shelf, "alone": self.alone}
        return {"where": self.where.to_json(), "error": enclosure_to_json(self.error), **flags}


def local_minima(cells: Sequence[Piece]) -> tuple[list[Minimum], Fraction]:
    """From points and open intervals in turn: every local minimum, and the infimum."""
    cells = list(_monotone(cells))
    levels = [_level_if_minimal(cells, index) for index in range(len(cells))]
    minima = []
    # Neighbours that are both minimal at two levels would put a lower value beside the higher.
    for level, group in groupby(range(len(cells)), levels.__getitem__):
        if level is not None:
            run = list(group)
            first, last = run[0], run[-1]
            # An open end is a point that is no minimum: it is higher, or something lower is near.
            shelf = any(
                0 <= end + way < len(cells)
                and not _is_point(cells[end])
                and _is_lower_near(cells, end + way, level)
                for end, way in ((first, -1), (last, 1))
            )
            where = joined(cells[first].where, cells[last].where)
            minima.append(Minimum(where, Interval(level, level), shelf=shelf))
    limits = [cell(end) for cell in cells for end in cell.where[:2] if end is not None]
    return minima, min(limits, default=cells[0].coefficients[0])


def _is_point(cell: Piece) -> bool:
    return not cell.where.low_open


def _monotone(cells: Sequence[Piece]) -> Iterator[Piece]:
    """The cells, cut at the lowest point of each parabola."""
    for cell in cells:
        check_time()
        (low, high, *_), (_, linear, square) = cell.where, cell.coefficients
        vertex = -linear / (2 * square) if square and not _is_point(cell) else None
        if (
            vertex is None
            or (low is not None and vertex <= low)
            or (high is not None and vertex >= high)
        ):
            yield cell
            continue
        for where in ((low, vertex, True, True), (vertex, vertex), (vertex, high, True, True)):
            yield Piece(Interval(*where), cell.coefficients)


def _level_if_minimal(cells: Sequence[Piece], index: int) -> Fraction | None:
    check_time()
    cell = cells[index]
    if not _is_point(cell):
        return None if any(cell.coefficients[1:]) else cell.coefficients[0]
    level = cell(cell.where.low)  # type: ignore[arg-type]
    return None if _is_lower_near(cells, index, level) else level


def _is_lower_near(cells: Sequence[Piece], index: int, level: Fraction) -> bool:
    """Whether values below the level come arbitrarily near the point that this cell is."""
    point = cells[index].where.low
    assert point is not None
    for way in (-1, 1):
        if 0 <= index + way < len(cells):
            side = cells[index + way]
            _, linear, square = side.coefficients
            if (side(point), way * (linear + 2 * square * point)) < (level, 0):
                return True
    return cells[index](point) < level
