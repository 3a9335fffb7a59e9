"""The order of the vertices of plane cells, from floats, with a proof for nearly every cell."""

import math

import numpy as np

from exactnn.exact.roundoff import ROUNDING


def approximations(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The coordinates of points, and a bound on the error of each, which may be infinite."""
    weights, errors = vectors[:, 0], vectors[:, 3]
    with np.errstate(all="ignore"):
        points = vectors[:, 1:3] / weights[:, None]
        sizes = np.maximum(np.abs(points[:, 0]), np.abs(points[:, 1]))
        bounds = 3 * errors * (1 + sizes) / weights + ROUNDING * sizes
    known = weights > 2 * errors
    return np.where(known[:, None], points, 0.0), np.where(known, bounds, np.inf)


def rings(
    points: np.ndarray, errors: np.ndarray, corners: np.ndarray, ends: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's corners counterclockwise from its first, and the cells where that is unproved.

    ``corners`` holds the numbers of each cell's points in turn, and ``ends`` where each cell's end.
    """
    sizes = np.diff(ends, prepend=0)
    starts = ends - sizes
    x, y = points[:, 0][corners], points[:, 1][corners]
    with np.errstate(all="ignore"):
        order = _by_angle(x, y, starts, sizes)
        ordered = corners[order]
        return ordered, _unproved(x[order], y[order], errors[ordered], starts, ends)


def _by_angle(x: np.ndarray, y: np.ndarray, starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """By the angle at the first corner, from the direction of the cell's middle."""
    x, y = x - np.repeat(x[starts], sizes), y - np.repeat(y[starts], sizes)
    across, up = (np.repeat(np.add.reduceat(axis, starts), sizes) for axis in (x, y))
    angles = np.arctan2(across * y - up * x, across * x + up * y)
    angles[np.isnan(angles)] = 0
    angles[starts] = -4
    return np.argsort(angles + np.repeat(8.0 * np.arange(len(sizes)), sizes), kind="stable")


def _unproved(
    x: np.ndarray, y: np.ndarray, errors: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    """The cells whose ring is not proved to turn left at each vertex, however it is rounded."""
    after, before = np.arange(1, len(x) + 1), np.arange(-1, len(x) - 1)
    after[ends - 1], before[starts] = starts, ends - 1
    across, up, slip = x[after] - x, y[after] - y, 2 * (errors + errors[after])
    lengths, up_before = np.abs(across) + np.abs(up) + slip, up[before]
    turns = across[before] * up - up_before * across
    bounds = 2 * (slip[before] * lengths + lengths[before] * slip) + 2.0**-1000
    # Left turns alone would allow a ring that winds twice, as a pentagram does.
    windings = np.diff(np.cumsum((up_before < 0) & (up >= 0))[ends - 1], prepend=0)
    unsure = np.flatnonzero(~((turns > bounds) & (turns < math.inf)))
    return np.union1d(np.searchsorted(ends, unsure, "right"), np.flatnonzero(windings != 1))
