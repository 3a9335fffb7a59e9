"""Points in floats that nearly solve a system, by damped Gauss-Newton steps from many starts.

They only propose which gates are on. Exact LP then finds a solution there, or none.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping

import numpy as np

from exactnn.base.budget import Budget
from exactnn.circuit.circuit import Circuit

Residuals = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
"""From starts by unknowns: the residuals of each start, and their Jacobian."""

_STEPS = 40
_SOLVED = 1e-14
_MOST_STARTS = 48
_JACOBIAN_ENTRIES = 2**18
_MOST_GATES = 1_500
_MARGIN = 1e-2
"""By how much a strict inequality is aimed to hold."""


def start_count(residuals: int, unknowns: int) -> int:
    """How many starts one batch has."""
    return min(_MOST_STARTS, 1 + _JACOBIAN_ENTRIES // (residuals * unknowns + 1))


@np.errstate(all="ignore")
def near_solution(
    residuals: Residuals, starts: np.ndarray, rng: np.random.Generator, budget: Budget
) -> np.ndarray | None:
    """A point at which the residuals, whose natural size is 1, all but vanish.

    The damping is a multiple of the squared error (Yamashita and Fukushima), which converges fast
    even where solutions are not isolated. A step is taken even if it raises the error, since that
    is how a start leaves a wrong pattern of gates.
    """
    points, identity = starts, np.eye(starts.shape[1])
    damping = 10 ** rng.uniform(-3.5, -1, len(starts))
    for _ in range(_STEPS):
        budget.check()
        values, jacobian = residuals(points)
        errors, transposed = (values * values).sum(axis=1), jacobian.transpose(0, 2, 1)
        if (errors < _SOLVED).any():
            return points[(errors < _SOLVED).argmax()]
        normal = transposed @ jacobian + (damping * errors + 1e-10)[:, None, None] * identity
        try:
            points = points - np.linalg.solve(normal, transposed @ values[..., None])[..., 0]
        except np.linalg.LinAlgError:
            break
    return None


class CircuitResiduals:
    """By how much the gates of a continuous circuit have a sign that is banned."""

    def __init__(self, circuit: Circuit, banned: Mapping[int, str]) -> None:
        first, size = circuit.starts[0], circuit.starts[-1]
        weights, depths = np.zeros((size, size)), np.zeros(size, np.int64)
        self._below, self._rng = np.zeros(size), np.random.default_rng(0)
        for start, stage in zip(circuit.starts, circuit.stages):
            own = slice(start, start + len(stage.gates))
            weights[own, stage.sums.sources] = stage.sums.weights.floats()
            depths[own] = 1 + ((weights[own] != 0) * depths).max(axis=1)
            self._below[own] = [float(gate.below) for gate in stage.gates]
        self._levels = []
        """The gates of each depth, whatever their stages, with their sources and their weights."""
        for depth in range(1, depths.max() + 1):
            gates = np.flatnonzero(depths == depth)
            sources = np.flatnonzero(weights[gates].any(axis=0))
            self._levels.append((gates, sources, weights[np.ix_(gates, sources)]))
        self._first, self._checked = first, np.array(list(banned))
        self._lows = np.array([_MARGIN * ("0" in signs) for signs in banned.values()])
        self._highs = np.array([0 if "+" in signs else np.inf for signs in banned.values()])

    @staticmethod
    def of(circuit: Circuit, banned: Mapping[int, str]) -> CircuitResiduals | None:
        """None for a circuit that has steps or is large."""
        is_suitable = circuit.is_continuous and circuit.gate_count <= _MOST_GATES
        return CircuitResiduals(circuit, banned) if is_suitable else None

    def pattern_near_solution(self, budget: Budget) -> np.ndarray | None:
        """Whether each gate is on at a point that one batch of starts finds."""
        unknowns, rng = self._first - 1, self._rng
        starts = rng.standard_normal((start_count(len(self._below), unknowns), unknowns))
        starts *= 10 ** rng.uniform(-0.5, 0.5, (len(starts), 1))
        near = near_solution(self._residuals, starts, rng, budget)
        return None if near is None else self._sums(near[None])[self._first :, 0, 0] > 0

    def _sums(self, points: np.ndarray) -> np.ndarray:
        """[column, start]: the pre-activation, and then its gradient."""
        values = np.zeros((len(self._below), len(points), self._first))
        values[0, :, 0], values[1 : self._first, :, 0] = 1, points.T
        values[1 : self._first, :, 1:] = np.eye(self._first - 1)[:, None]
        sums = np.empty_like(values)
        for gates, sources, weights in self._levels:
            sums[gates] = own = np.tensordot(weights, values[sources], 1)
            values[gates] = own * np.where(own[..., :1] > 0, 1, self._below[gates, None, None])
        return sums

    def _residuals(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sums = self._sums(points)[self._checked].transpose(1, 0, 2)
        errors = sums[..., 0] - np.clip(sums[..., 0], self._lows, self._highs)
        return errors, sums[..., 1:] * ((errors != 0) | (self._highs == 0))[..., None]
