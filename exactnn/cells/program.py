"""From a circuit to the floats that the kernel reads.

Stages are scaled to integers for as long as those stay small, so that on a hand-built network the
kernel's floats are exact and true zeros cost nothing.
"""

import math
from collections.abc import Mapping

import numpy as np

from exactnn.cells.kernel import records as r
from exactnn.cells.kernel.records import Program
from exactnn.circuit.circuit import Gate
from exactnn.circuit.integers import IntegerCircuit, integer_pieces
from exactnn.exact.rationals import Rationals, largest, nearest_float

_LARGEST_INTEGER = 2**48
_LARGEST_SCALE = 2**200
_SMALLEST = 2.0**-1022
"""Stands for any number that would round to zero, so that zero in floats means zero."""
_BRANCHES = {"-": r.BELOW, "0": r.ON, "+": r.ABOVE}


def build_program(
    integers: IntegerCircuit,
    stage_count: int,
    banned: Mapping[int, str],
    faces: bool,
    objective: int,
    half_open: bool,
) -> tuple[Program, int]:
    """The program of the first stages, and the factor on the last one's pre-activations."""
    circuit = integers.circuit
    starts, columns = circuit.starts, circuit.starts[-1]
    pieces = np.zeros((columns, 2, 2))
    pieces[:, :, 0] = 1
    flags = np.zeros((r.CLOSED + r.ABOVE + 1, -(-columns // 64) * 64), dtype=bool)
    scales = np.ones(columns)
    fields, sources, matrices = [], [], []
    source_end = weight_end = 0
    integral, scale = True, 1
    for index, stage in enumerate(circuit.stages[:stage_count]):
        integral = integral and _is_small(integers, index)
        if integral:
            weights, scale = integers.stage(index)
            matrix = weights.astype(np.float64)
            scales[starts[index] : starts[index + 1]] = integers.scales[
                starts[index] : starts[index + 1]
            ]
        else:
            matrix, scale = _rounded(stage.sums.weights, scales[stage.sums.sources]), 1
        for gate, positions in stage.kinds:
            where = starts[index] + positions
            pieces[where] = integer_pieces(gate) if integral else _float_pieces(gate)
            flags[r.TWO_WAY, where] = gate.kind in ("relu", "step")
            flags[r.CHOICE, where] = flags[r.BANNED + r.ON, where] = gate.kind == "choice"
            flags[r.ON_AT_ZERO, where] = gate.on_at_zero
            flags[r.CLOSED + r.BELOW, where] = gate.kind != "step" or not gate.on_at_zero
            flags[r.CLOSED + r.ABOVE, where] = gate.kind != "step" or gate.on_at_zero
        used = np.flatnonzero(matrix.any(axis=0))
        sources.append(stage.sums.sources[used])
        matrices.append(matrix.T[used].ravel())
        end = source_end + len(used)
        first, last = starts[index : index + 2]
        choices = starts[index - 1] if flags[r.CHOICE, first - 1] else 0
        flags[r.BANNED + r.BELOW, first:last] = choices > 0  # No gap is negative.
        fields.append((first, last, source_end, end, weight_end, integral, choices))
        source_end, weight_end = end, weight_end + _padded(len(matrices[-1]))
    flags[r.LIVE_WHEN_OFF, :columns] = pieces[:, 0].any(axis=1)
    for column, signs in banned.items():
        for sign in signs:
            flags[r.BANNED + _BRANCHES[sign], column] = True
    for side in (r.BELOW, r.ABOVE):
        flags[r.CLOSED + side] &= flags[r.BANNED + side] == flags[r.BANNED + r.ON]
    planes = np.arange(columns)
    planes[list(circuit.planes)] = list(circuit.planes.values())
    program = Program(
        np.array(fields, dtype=np.int64),
        np.concatenate(sources, dtype=np.int64),
        _aligned(matrices),
        pieces,
        planes,
        np.packbits(flags, axis=1, bitorder="little").view(np.int64),
        np.array([circuit.is_continuous, faces, objective, half_open], dtype=np.int64),
    )
    return program, scale


def _padded(length: int) -> int:
    return (length + 7) & ~7


def _aligned(matrices: list[np.ndarray]) -> np.ndarray:
    """The matrices in one array, each starting on a cache line, for the sake of vector loads."""
    room = np.zeros(sum(_padded(len(matrix)) for matrix in matrices) + 8)
    joined = rest = room[-room.ctypes.data % 64 // 8 :]
    for matrix in matrices:
        rest[: len(matrix)], rest = matrix, rest[_padded(len(matrix)) :]
    return joined


def _is_small(integers: IntegerCircuit, index: int) -> bool:
    stage = integers.circuit.stages[index]
    if any(max(abs(g.below.numerator), g.below.denominator) > 2**20 for g, _ in stage.kinds):
        return False
    if stage.sums.weights.values.dtype == np.float64:
        # Converting long floats only to find them too long would slow every trained network.
        scales = integers.scales[stage.sums.sources[1:]]
        sample = Rationals(stage.sums.weights.values[0]).integers[0]
        if largest(sample) >= 2**20 and max(scales, default=1) >= 2**20:
            return False
    weights, scale = integers.stage(index)
    return scale < _LARGEST_SCALE and largest(weights) < _LARGEST_INTEGER


def _rounded(weights: Rationals, source_scales: np.ndarray) -> np.ndarray:
    """Weights on scaled sources, each within three roundings or within ``_SMALLEST``."""
    with np.errstate(under="ignore"):
        matrix = weights.floats() / source_scales
    return np.where((np.abs(matrix) < _SMALLEST) & (weights.values != 0), _SMALLEST, matrix)


def _float_pieces(gate: Gate) -> tuple[tuple[float, float], tuple[float, float]]:
    below = nearest_float(gate.below.numerator, gate.below.denominator)
    below = _SMALLEST if gate.below and math.fabs(below) < _SMALLEST else below
    return ((0, below), (0, 1)) if gate.kind == "step" else ((below, 0), (1, 0))
