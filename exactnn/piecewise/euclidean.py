"""The nearest point in the 2-norm at which one of some forms of the outputs is not negative.

A ball is no polyhedron, so bounds cannot search it. The forms' level sets are computed in full
instead, within a box that a point of theirs shows to be large enough.
"""

from fractions import Fraction
from typing import Any

from exactnn.base.budget import Budget
from exactnn.exact.linear import dot
from exactnn.exact.rationals import Vector
from exactnn.geometry.box import Box
from exactnn.geometry.polyhedron import Polyhedron
from exactnn.network.network import Network
from exactnn.piecewise.levels.level_set import level_set
from exactnn.runtime.jobs import Resources
from exactnn.search.goal import Record, better
from exactnn.separation.margin import max_margin


def squared(near: Record, centre: Vector) -> Record:
    """The record of the same point, with minus its squared distance as the value."""
    offsets = [x - c for x, c in zip(near.point, centre)]
    return near._replace(value=-Fraction(dot(offsets, offsets)))


def nearest_in_two_norm(
    network: Network,
    centre: Vector,
    leads: list[list[int]],
    domain: Polyhedron,
    near: Record,
    resources: Resources,
) -> Record:
    """``near`` is the nearest point in the max-norm, with its value ``squared``."""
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


def _nearest(piece: Polyhedron, centre: Vector, budget: Budget) -> Record:
    """The widest gap between a point and a polytope is normal to the shortest way between them."""
    corners = piece.closure.vertices
    normal = max_margin(corners, [centre], timeout=budget.remaining).weights
    assert normal is not None
    gap = min(dot(normal, corner) for corner in corners) - dot(normal, centre)
    point = tuple(c + gap * entry / dot(normal, normal) for c, entry in zip(centre, normal))
    return squared(Record(gap, point, point in piece), centre)
