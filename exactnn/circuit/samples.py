"""A few exact points of a domain. Most false claims fail at one of them, with no walk."""

from fractions import Fraction

import numpy as np

from exactnn.exact.arithmetic import add, product, reduced
from exactnn.exact.rationals import Rationals
from exactnn.geometry.box import Box
from exactnn.geometry.finite import points_within
from exactnn.geometry.polyhedron import Polyhedron

_REACH = 4
"""Steps to each side of the centre."""


def sample_points(domain: Polyhedron, count: int = 16) -> Rationals:
    """At most ``count`` short points of a domain that is not empty, the same each time."""
    dimension = domain.ambient_dimension
    steps = np.random.default_rng(0).integers(-_REACH, _REACH + 1, (count, dimension))
    steps[0] = 0
    if isinstance(domain, Box):
        axes = Rationals.of([_axis(*ends) for ends in domain.ranges]).reshape(dimension, 2)
        centre, stride = axes.values.astype(object).T
        return reduced(Rationals(centre + stride * steps, axes.denominator))
    # Nothing is known of the domain's size, so each row takes a scale of its own.
    halvings = np.arange(count) * 8 // count
    moves = Rationals(steps[:, : domain.dimension] << (7 - halvings)[:, None], 2**7)
    if domain.chart is not None:
        moves = product(moves, Rationals.of(domain.chart.basis).reshape(-1, dimension))
    return points_within(domain, add(moves, Rationals.of(domain.interior_point)))


def _axis(low: Fraction | None, high: Fraction | None) -> tuple[Fraction | int, Fraction | int]:
    """The centre and the step on one axis of a box."""
    if low is None:
        return (0 if high is None else high - _REACH), 1
    if high is None:
        return low + _REACH, 1
    return (low + high) / 2, (high - low) / (2 * _REACH)
