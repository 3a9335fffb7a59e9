"""A circuit's values in floats, under proven bounds."""

from typing import Any

import numpy as np

from exactnn.circuit.circuit import RELU_GATE, Circuit, Stage, Sums
from exactnn.exact.rationals import Rationals
from exactnn.exact.roundoff import ROUNDING, TINY

SUM_ROUNDING = 2.0**-30
"""Covers, as a share of its size, the rounding of a sum over the inputs."""


@np.errstate(all="ignore")
def output_bounds(
    circuit: Circuit, points: np.ndarray, w: Any = 1.0, doubt: Any = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    """Floats below and above each output at each point: outputs by points.

    The true coordinates may differ from a point's by a rounding, and then by its ``doubt``. With a
    ``w`` for each point they are homogeneous, and so are the outputs. Steps leave all unbounded.
    """
    values, sizes = np.empty((circuit.starts[-1], len(points))), np.empty((circuit.starts[-1], 1))
    errors = np.empty((len(values), np.size(doubt)))

    def store(start: int, found: np.ndarray, error: Any) -> None:
        columns = slice(start, start + len(found))
        values[columns], sizes[columns, 0] = found, np.abs(found).max(axis=1, initial=0)
        errors[columns] = error + (2 * ROUNDING * sizes[columns] + TINY)

    def summed(sums: Sums) -> tuple[np.ndarray, np.ndarray]:
        # A sum of n products of rounded weights is off by under (n + 1) roundings of its terms'
        # sizes. Those are added up first and doubled, so that they overflow if any partial sum can.
        weights, error, size = sums.weights.floats(), errors[sums.sources], sizes[sums.sources]
        lost, reach = (len(size) + 4) * ROUNDING, np.abs(weights) @ (2 * size)
        bound = np.abs(weights) @ error + lost * reach + TINY * (size + error + 1).sum(axis=0)
        return weights @ values[sums.sources], bound * (1 + 2 * lost)

    if not circuit.is_continuous:
        unknown = np.full((len(circuit.outputs), len(points)), np.inf)
        return -unknown, unknown
    store(0, np.full((1, len(points)), w), doubt)
    store(1, points.T, doubt)
    for start, stage in zip(circuit.starts, circuit.stages):
        found, error = summed(stage.sums)
        if set(stage.gates) == {RELU_GATE}:
            store(start, np.maximum(found, 0, out=found), error)
        else:
            slopes = slopes_below(stage)
            store(
                start, np.where(found > 0, found, slopes * found), error * np.fmax(1, abs(slopes))
            )
    found, error = summed(circuit.outputs)
    known = np.isfinite(found) & np.isfinite(error)
    return np.where(known, found - error, -np.inf), np.where(known, found + error, np.inf)


def slopes_below(stage: Stage) -> np.ndarray:
    """A column with each gate's slope where its sum is negative."""
    return Rationals.of([[gate.below * (gate.kind != "step")] for gate in stage.gates]).floats()
