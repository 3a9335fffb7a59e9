"""For each of many outputs at once, a point of a box at which it may be positive."""

from fractions import Fraction

import numpy as np

from exactnn.base.budget import Budget
from exactnn.circuit.circuit import Circuit
from exactnn.circuit.estimates import slopes_below
from exactnn.exact.rationals import as_float
from exactnn.geometry.box import Bound, Box

_STRIDES = np.geomspace(0.5, 0.01, 24)
"""As shares of the box's sides. The first ends at a corner, which is best for a linear output."""
_HOPES = np.geomspace(1, 0.001, len(_STRIDES))
"""At each stride, the slope that is granted to a gate that is off but would raise the output."""
_FAR = Fraction(2**10)
"""A side with no end is followed so far."""


@np.errstate(all="ignore")
def high_points(circuit: Circuit, box: Box, budget: Budget) -> np.ndarray:
    """Outputs by inputs, for a circuit without steps. Each is in the box but for a rounding."""
    low, high = np.array([_side(*ends) for ends in box.ranges]).reshape(-1, 2).T[:, :, None]
    points = best = np.tile(low / 2 + high / 2, len(circuit.outputs))
    climber, heights = _Climber(circuit), np.full(len(circuit.outputs), -np.inf)
    for stride, hope in zip(_STRIDES if circuit.stages else _STRIDES[:2], _HOPES):
        budget.check()
        reached, gradients = climber.at(points, hope)
        best, heights = np.where(reached > heights, points, best), np.fmax(heights, reached)
        if (heights > 0).all():
            break
        points = (points + stride * (high - low) * np.sign(gradients)).clip(low, high)
    return best.T


def _side(low: Bound, high: Bound) -> tuple[float, float]:
    if low is None:
        low = (_FAR if high is None else min(high, _FAR)) - 2 * _FAR
    return as_float(low), as_float(max(low, -_FAR) + 2 * _FAR if high is None else high)


class _Climber:
    def __init__(self, circuit: Circuit) -> None:
        self._inputs, outputs = slice(1, circuit.starts[0]), circuit.outputs
        self._stages = [
            (
                slice(start, end),
                stage.sums.sources,
                stage.sums.weights.floats(),
                slopes_below(stage),
            )
            for stage, start, end in zip(circuit.stages, circuit.starts, circuit.starts[1:])
        ]
        self._outputs = np.zeros((circuit.starts[-1], len(outputs)))
        self._outputs[outputs.sources] = outputs.weights.floats().T

    def at(self, points: np.ndarray, hope: float) -> tuple[np.ndarray, np.ndarray]:
        """Each output's value at its own column of ``points``, and a way up from there.

        Its true gradient would not do: trained networks have wide plateaus with all gates off.
        """
        values, slopes = np.ones_like(self._outputs), np.ones_like(self._outputs)
        values[self._inputs] = points
        for gates, sources, weights, below in self._stages:
            sums = weights @ values[sources]
            slopes[gates] = np.where(sums > 0, 1, below)
            values[gates] = slopes[gates] * sums
        shares = self._outputs.copy()
        for gates, sources, weights, _ in reversed(self._stages):
            hoped = np.where((slopes[gates] == 0) & (shares[gates] > 0), hope, slopes[gates])
            shares[sources] += weights.T @ (hoped * shares[gates])
        return (self._outputs * values).sum(axis=0), shares[self._inputs]
