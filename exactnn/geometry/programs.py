"""Questions about inequalities that exact LP answers, where the vertices are too many to list."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from exactnn.base.budget import Budget
from exactnn.exact.linear import primitive, rank
from exactnn.exact.rationals import Vector
from exactnn.geometry.homogeneous import Row, negated, unit
from exactnn.lp.rows import maximize_rows


def _constraint(row: Row, *more: int) -> Row:
    """bias + weights.x >= 0, as the (*a, b) of a.x <= b."""
    return (*negated(row[1:]), *more, row[0])


class StrictFeasibility(NamedTuple):
    """A point that meets a system with strict rows, or else the proof that there is none."""

    point: Vector | None
    multipliers: dict[int, Fraction]
    """With no point: weights by the index of the row, the equations coming after the rows.

    They are positive except on equations. The weighted rows add up to a negative constant, or to
    zero with some strict row among them (Motzkin's transposition theorem).
    """


def strict_feasibility(
    rows: Sequence[Row],
    dimension: int,
    strict: int,
    equations: Sequence[Row] = (),
    budget: Budget | None = None,
) -> StrictFeasibility:
    """Seek a point where the rows are >= 0, those in the bitset ``strict`` > 0, and equations 0.

    It maximizes a slack t <= 1 that every strict row must reach. A point exists just if t > 0.

    >>> strict_feasibility([(0, 1), (1, -1)], 1, strict=0b11).point  # 0 < x < 1
    (Fraction(1, 2),)
    >>> strict_feasibility([(0, 1), (0, -1)], 1, strict=0b01).multipliers  # 0 < x <= 0
    {0: Fraction(1, 1), 1: Fraction(1, 1)}
    """
    slack = unit(dimension, dimension + 1)
    program = [_constraint(row, strict >> k & 1) for k, row in enumerate(rows)]
    program += [(*slack, 1), *(_constraint(row, 0) for row in equations)]
    found = maximize_rows(slack, program, len(equations), budget)
    if found.status == "optimal" and found.value > 0:
        return StrictFeasibility(found.point[:-1], {})
    cap = len(rows)  # The row t <= 1 is not tight, so it has no multiplier.
    return StrictFeasibility(None, {k - (k > cap): w for k, w in found.multipliers.items()})


def relative_interior(
    rows: Sequence[Row], dimension: int, strict: int = 0
) -> tuple[Row, int] | None:
    """A point of the relative interior, and the bitset of the implicit equations among the rows.

    None if there is no point, or if an implicit equation is in the bitset ``strict``.
    """
    if all(row[0] > 0 for row in rows):
        return unit(0, dimension + 1), 0
    present = set(rows)
    tight = {k for k, row in enumerate(rows) if negated(row) in present}
    while not any(strict >> k & 1 for k in tight):
        loose = [k for k in range(len(rows)) if k not in tight]
        equations = list({max(rows[k], negated(rows[k])) for k in tight})
        inequalities = [rows[k] for k in loose]
        point, weights = strict_feasibility(inequalities, dimension, 2 ** len(loose) - 1, equations)
        if point is not None:
            return primitive((1, *point)), sum(1 << k for k in tight)
        constants = [row[0] for row in (*inequalities, *equations)]
        if sum(weight * constants[place] for place, weight in weights.items()) < 0:
            return None
        # Rows that are never negative add up to zero, so each of them is zero on the whole set.
        tight.update(k for place, k in enumerate(loose) if weights.get(place))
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
