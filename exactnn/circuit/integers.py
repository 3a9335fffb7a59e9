"""A circuit scaled so that all its weights are integers."""

import math
from bisect import bisect_right
from typing import Any, NamedTuple

import numpy as np
from flint import fmpz_mat

from exactnn.circuit.circuit import Circuit, Gate, Sums
from exactnn.exact.arithmetic import reduced
from exactnn.exact.rationals import Rationals, largest, narrowed

Piece = tuple[int, int]
"""A gate's value as a multiple of its sum plus a multiple of the constant."""


def integer_pieces(gate: Gate) -> tuple[Piece, Piece]:
    """The pieces when off and on, times the denominator of ``gate.below``."""
    top, bottom = gate.below.numerator, gate.below.denominator
    return ((0, top), (0, bottom)) if gate.kind == "step" else ((top, 0), (bottom, 0))


class IntegerStage(NamedTuple):
    weights: np.ndarray
    scale: int
    """The integer sums are the true sums times this."""


class Blocks(NamedTuple):
    """Weights in flint's matrices: on the constant and the inputs, and on each earlier stage."""

    direct: fmpz_mat
    earlier: list[tuple[int, fmpz_mat]]


class IntegerCircuit:
    """Stages are converted on demand. The outputs count as one more, after the last gate."""

    def __init__(self, circuit: Circuit) -> None:
        self.circuit = circuit
        self.sums: list[Sums] = [*(stage.sums for stage in circuit.stages), circuit.outputs]
        self.scales = np.ones(circuit.starts[-1], dtype=object)
        """The factor on each column's value, once its stage is converted."""
        self._stages: dict[int, IntegerStage] = {}
        self._blocks: dict[tuple[int, int | None], Blocks] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return IntegerCircuit, (self.circuit,)

    def stage_of(self, column: int) -> int:
        return bisect_right(self.circuit.starts, column) - 1

    def stage(self, index: int) -> IntegerStage:
        for missing in range(len(self._stages), index + 1):
            self._stages[missing] = self._convert(missing)
        return self._stages[index]

    def blocks(self, index: int, position: int | None = None) -> Blocks:
        """The weights of a whole stage, or of one gate in it."""
        if (index, position) not in self._blocks:
            weights = self.stage(index).weights
            rows = weights if position is None else weights[position : position + 1]
            self._blocks[index, position] = self._split(rows, self.sums[index].sources)
        return self._blocks[index, position]

    def _split(self, rows: np.ndarray, sources: np.ndarray) -> Blocks:
        starts = self.circuit.starts

        def block(first: int, end: int) -> fmpz_mat:
            inside = (sources >= first) & (sources < end)
            spread = np.zeros((len(rows), end - first), rows.dtype)
            spread[:, sources[inside] - first] = rows[:, inside]
            return fmpz_mat(*spread.shape, spread.ravel().tolist())

        read = {self.stage_of(column) for column in sources[(rows != 0).any(axis=0)].tolist()}
        earlier = [(stage, block(starts[stage], starts[stage + 1])) for stage in read - {-1}]
        return Blocks(block(0, starts[0]), earlier)

    def _convert(self, index: int) -> IntegerStage:
        weights, denominator = self.sums[index].weights.integers
        scales = self.scales[self.sums[index].sources]
        common = math.lcm(*set(scales.tolist()))
        if common > 1:
            weights = _columns_times(weights, narrowed(common // scales))
        weights, scale = reduced(Rationals(weights, denominator * common)).integers
        if index < len(self.circuit.stages):
            for gate, positions in self.circuit.stages[index].kinds:
                factor = gate.below.denominator * (1 if gate.kind == "step" else scale)
                self.scales[self.circuit.starts[index] + positions] = factor
        return IntegerStage(weights, scale)


def _columns_times(weights: np.ndarray, factors: np.ndarray) -> np.ndarray:
    fits = max(largest(weights), 1) * largest(factors) < 2**62
    return weights * factors if fits else weights.astype(object) * factors.astype(object)
