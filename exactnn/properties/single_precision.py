"""A counterexample that a float32 program can be given without rounding."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from exactnn.exact.rationals import Rationals, Vector
from exactnn.geometry.finite import hull_of
from exactnn.geometry.sets import Box
from exactnn.network.network import Network
from exactnn.properties.property import Property
from exactnn.properties.thresholds import counterexample_test

_TRIES = 24


def float32_counterexample(
    network: Network, specification: Property, point: Vector
) -> np.ndarray | None:
    """One near an exact counterexample, checked exactly. There may be none at all."""
    domain = hull_of(next(case.domain for case in specification.cases if point in case.domain))
    is_counterexample = counterexample_test(specification.cases, network)
    with np.errstate(all="ignore"):
        for guess in _near(point, domain.interior_point or point):
            single = guess.astype(np.float32)
            if np.isfinite(single).all() and isinstance(domain, Box):
                single = _stepped_into(domain, single)
            if np.isfinite(single).all():
                exact = tuple(map(Fraction, single.tolist()))
                if is_counterexample(exact):
                    return single
    return None


def _near(point: Vector, inside: Vector) -> Iterator[np.ndarray]:
    """The point; then points ever farther from it, towards the inside and at random."""
    start, middle = Rationals.of([point, inside]).floats()
    yield start
    random = np.random.default_rng(0)
    for step in np.geomspace(2.0**-23, 2.0**-8, _TRIES // 3):
        yield start + step * (middle - start)
        offset = step * (np.abs(start) + np.abs(middle - start)) * random.normal(size=len(start))
        yield start + offset
        yield start - offset


def _stepped_into(box: Box, single: np.ndarray) -> np.ndarray:
    """Each coordinate that is out of its range, moved to the nearest float32 on the right side."""
    for axis, ends in enumerate(box.ranges):
        for end, inward in zip(ends, (1, -1)):
            if end is not None and inward * (Fraction(float(single[axis])) - end) < 0:
                single[axis] = Rationals.of([end]).floats()[0]
                if not np.isfinite(single[axis]):
                    return single
                if inward * (Fraction(float(single[axis])) - end) < 0:
                    single[axis] = np.nextafter(single[axis], np.float32(inward * np.inf))
    return single
