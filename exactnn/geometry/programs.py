"""Questions about a closed polyhedron with too many vertices to list, answered by exact LP."""

from collections.abc import Sequence
from fractions import Fraction

from exactnn.exact.linear import primitive, rank
from exactnn.geometry.homogeneous import Row, negated, unit
from exactnn.lp.rows import maximize_rows


def _constraint(row: Row, *more: int) -> Row:
    """bias + weights.x >= 0, as the (*a, b) of a.x <= b."""
    return (*negated(row[1:]), *more, row[0])


def relative_interior(
    rows: Sequence[Row], dimension: int, strict: int = 0
) -> tuple[Row, int] | None:
    """A point at which only the rows that are zero all over are zero, and the bitset of those.

    None if there is no point, or if one of those rows is in the bitset ``strict``.
    Maximize the least slack. If that is zero, the rows that the dual weighs are zero all over.
    """
    if all(row[0] > 0 for row in rows):
        return unit(0, dimension + 1), 0
    present = set(rows)
    flat = {k for k, row in enumerate(rows) if negated(row) in present}
    while not any(strict >> k & 1 for k in flat):
        loose = [k for k in range(len(rows)) if k not in flat]
        equations = [_constraint(row, 0) for row in {max(rows[k], negated(rows[k])) for k in flat}]
        program = [*(_constraint(rows[k], 1) for k in loose), (0,) * dimension + (1, 1), *equations]
        found = maximize_rows((0,) * dimension + (1,), program, len(equations))
        if found.status == "infeasible" or found.value < 0:
            return None
        if found.value > 0:
            return primitive((1, *found.point[:-1])), sum(1 << k for k in flat)
        flat.update(k for place, k in enumerate(loose) if found.multipliers.get(place))
    return None


def supremum(form: Row, rows: Sequence[Row]) -> Fraction | None:
    """None if the form has no upper bound. The rows must be feasible."""
    found = maximize_rows(form[1:], [_constraint(row) for row in rows])
    return None if found.status == "unbounded" else form[0] + found.value


def is_bounded(rows: Sequence[Row], dimension: int) -> bool:
    """Whether feasible rows allow no line, and no ray either, along which their sum would grow."""
    if not rows or rank([row[1:] for row in rows]) < dimension:
        return not dimension
    return supremum(tuple(map(sum, zip(*rows))), rows) is not None
