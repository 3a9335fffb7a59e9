"""The chambers into which planes through the origin cut a cone, exactly and with no LP."""

from collections.abc import Iterator, Sequence

import numpy as np

from exactnn.base.budget import Budget
from exactnn.exact.arithmetic import product
from exactnn.exact.rationals import Rationals, narrowed
from exactnn.geometry.cone import Cone
from exactnn.geometry.homogeneous import Row, negated
from exactnn.runtime.blocks import blocks

_PRODUCTS_AT_ONCE = 2**21


def chambers(cone: Cone, planes: Sequence[Row], budget: Budget) -> Iterator[Row]:
    """An integer point inside each chamber. The cone has full dimension, and no plane is zero."""
    matrix = _matrix(planes)
    pending = [(cone, np.arange(len(planes)), 1.0)]
    done, count = 0.0, 0
    while pending:
        budget.check(f"{count:,} found")
        cone, candidates, share = pending.pop()
        crossing = _crossing(cone, matrix, candidates)
        if len(crossing):
            plane = planes[crossing[0]]
            for side in (negated(plane), plane):
                pending.append((cone.within([side]), crossing[1:], share / 2))
        else:
            done, count = done + share, count + 1
            budget.report(done, f"{count:,} found")
            yield tuple(map(sum, zip(*cone.rays)))


def _matrix(rows: Sequence[Row]) -> Rationals:
    return Rationals(narrowed(np.array(rows, dtype=object)))


def _crossing(cone: Cone, planes: Rationals, candidates: np.ndarray) -> np.ndarray:
    if not len(candidates):
        return candidates
    generators = _matrix([*cone.rays, *cone.lines, *map(negated, cone.lines)])
    found = []
    for block in blocks(len(candidates), _PRODUCTS_AT_ONCE // generators.values.size):
        values = product(planes[candidates[block]], generators.T).values
        found.append(candidates[block][(values.max(axis=1) > 0) & (values.min(axis=1) < 0)])
    return np.concatenate(found)
