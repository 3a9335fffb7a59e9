"""A circuit in floats: its values and gradients, and proven bounds on their errors."""

from typing import Any, NamedTuple

import numpy as np

from exactnn.circuit.circuit import RELU_GATE, Circuit, Stage, Sums
from exactnn.exact.rationals import Rationals
from exactnn.exact.roundoff import ROUNDING, TINY

SUM_ROUNDING = 2.0**-30
"""A bound on the relative rounding error of a sum over the inputs."""


class FloatStage(NamedTuple):
    gates: slice
    sources: np.ndarray | slice
    weights: np.ndarray
    below: np.ndarray | float
    """A column with each gate's ``Gate.below``."""
    is_step: np.ndarray
    """A column of flags."""


class FloatCircuit(NamedTuple):
    """Evaluates many points at once. In every array, a point is a column."""

    input_count: int
    stages: list[FloatStage]
    outputs: np.ndarray
    """For each output, its weight on each of the circuit's columns."""

    @staticmethod
    def of(circuit: Circuit) -> "FloatCircuit":
        stages = []
        for stage, start, end in zip(circuit.stages, circuit.starts, circuit.starts[1:]):
            sources, weights = stage.sums.sources, stage.sums.weights.floats()
            is_step = np.array([[gate.kind == "step"] for gate in stage.gates])
            stages.append(FloatStage(slice(start, end), sources, weights, _below(stage), is_step))
        outputs = np.zeros((len(circuit.outputs), circuit.starts[-1]))
        outputs[:, circuit.outputs.sources] = circuit.outputs.weights.floats()
        return FloatCircuit(circuit.input_count, stages, outputs)

    def values(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The value of each of the circuit's columns, and whether each gate is on."""
        values = np.empty((self.outputs.shape[1], points.shape[1]))
        values[0], values[1 : 1 + self.input_count] = 1, points
        on = np.empty((len(values) - 1 - self.input_count, points.shape[1]), bool)
        for gates, sources, weights, below, is_step in self.stages:
            sums = weights @ values[sources]
            positive = np.greater(sums, 0, out=on[self._among_gates(gates)])
            if is_step.any():
                np.copyto(sums, 1, where=is_step)
            np.multiply(sums, _slopes(positive, below), out=values[gates])
        return values, on

    def gradients(
        self, on: np.ndarray, adjoints: np.ndarray, step_slope: float = 0, leak: float = 0
    ) -> np.ndarray:
        """Backpropagation to the inputs, from a weight on each column. It overwrites ``adjoints``.

        A step is given ``step_slope``. A gate that is off, but would raise the weighted sum if it
        were on, is given the slope ``leak``.
        """
        for gates, sources, weights, below, is_step in reversed(self.stages):
            slopes = _slopes(on[self._among_gates(gates)], below)
            if is_step.any():
                np.copyto(slopes, step_slope, where=is_step)
            if leak:
                slopes += leak * ((slopes == 0) & (adjoints[gates] > 0))
            adjoints[sources] += weights.T @ (slopes * adjoints[gates])
        return adjoints[1 : 1 + self.input_count]

    def _among_gates(self, columns: slice) -> slice:
        return slice(columns.start - 1 - self.input_count, columns.stop - 1 - self.input_count)

    def gradient_errors(self) -> np.ndarray:
        """For each input, a bound on the error of the first output's gradient, in any region."""
        sizes, lost = np.abs(self.outputs[0]), (self.outputs.shape[1] + 4) * ROUNDING
        errors = lost * sizes + TINY
        for gates, sources, weights, below, _ in reversed(self.stages):
            # No adjoint is a sum of more terms than there are columns, each of few rounded factors.
            steepest, magnitudes = np.maximum(1, np.abs(np.ravel(below))), np.abs(weights)
            size = steepest * sizes[gates]
            error = steepest * errors[gates] * (1 + lost) + lost * size + TINY
            sizes[sources] += size @ magnitudes
            errors[sources] += error @ magnitudes + TINY * (size + error + 1).sum()
        return 2 * errors[1 : 1 + self.input_count]


@np.errstate(all="ignore")
def output_bounds(circuit: Circuit, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Floats below and above each output at each point: outputs by points.

    A point's true coordinates may be off by a rounding. With steps, all bounds are infinite.
    """
    values, sizes = np.empty((circuit.starts[-1], len(points))), np.empty((circuit.starts[-1], 1))
    errors = np.empty_like(sizes)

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
    store(0, np.ones((1, len(points))), 0)
    store(1, points.T, 0)
    for start, stage in zip(circuit.starts, circuit.stages):
        found, error = summed(stage.sums)
        if set(stage.gates) == {RELU_GATE}:
            store(start, np.maximum(found, 0, out=found), error)
        else:
            slopes = _below(stage)
            store(
                start, np.where(found > 0, found, slopes * found), error * np.fmax(1, abs(slopes))
            )
    found, error = summed(circuit.outputs)
    known = np.isfinite(found) & np.isfinite(error)
    return np.where(known, found - error, -np.inf), np.where(known, found + error, np.inf)


def _slopes(on: np.ndarray, below: np.ndarray | float) -> np.ndarray:
    return np.where(on, 1.0, below) if np.any(below) else on.astype(float)


def _below(stage: Stage) -> np.ndarray:
    return Rationals.of([[gate.below] for gate in stage.gates]).floats()
