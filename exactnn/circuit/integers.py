"""A circuit scaled to integer weights, and the exact affine form of each gate on a region."""

import math
from bisect import bisect_right
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from flint import fmpz_mat

from exactnn.circuit.circuit import Circuit, Gate, Stage, Sums
from exactnn.exact.arithmetic import reduced
from exactnn.exact.linear import primitive
from exactnn.exact.rationals import Rationals, Vector, largest, narrowed
from exactnn.geometry.homogeneous import Row, members, unit

IntegerPiece = tuple[int, int]
"""A gate's value, as the factors on its pre-activation and on the constant column."""


def integer_pieces(gate: Gate) -> tuple[IntegerPiece, IntegerPiece]:
    """The pieces when off and on, times the denominator of ``gate.below``."""
    top, bottom = gate.below.numerator, gate.below.denominator
    return ((0, top), (0, bottom)) if gate.kind == "step" else ((top, 0), (bottom, 0))


class IntegerStage(NamedTuple):
    weights: np.ndarray
    scale: int
    """The integer pre-activations are the true ones times this."""


class Blocks(NamedTuple):
    """Weights in flint's matrices: on the constant and the inputs, and on each earlier stage."""

    direct: fmpz_mat
    earlier: list[tuple[int, fmpz_mat]]


class IntegerCircuit:
    """A circuit whose stages are scaled on demand. The outputs count as one more stage."""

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


class ExactForms:
    """Pre-activations as affine forms of the inputs, on one region after another.

    Only the stages after the first gate that changes its state are multiplied out again. Whole
    stages stay in flint, because moving numbers in and out costs more than multiplying them.
    """

    def __init__(self, integers: IntegerCircuit) -> None:
        self._integers, self._starts = integers, integers.circuit.starts
        self._on = 0
        self._values: dict[int, _StageValues] = {}
        self._current = 0
        """The number of stages whose values are up to date."""
        self._summed = 0
        """The number of stages whose pre-activations are."""
        self._forms: dict[int, list[Any]] = {}

    def move_to(self, on: int) -> None:
        """Go to the region in which the gates of this bitset are on."""
        changed, self._on = on ^ self._on, on
        if changed:
            stage = self._integers.stage_of((changed & -changed).bit_length() - 1)
            self._current, self._summed = min(self._current, stage), min(self._summed, stage + 1)
            end = self._starts[stage + 1]
            if max(self._forms, default=0) >= end:
                self._forms = {column: f for column, f in self._forms.items() if column < end}

    def form(self, column: int) -> list[Any]:
        """A positive multiple of a column's pre-activation, in flint's integers."""
        if column in self._forms:
            return self._forms[column]
        if column < self._starts[0]:
            return list(unit(column, self._starts[0]))
        stage = self._integers.stage_of(column)
        while self._current < stage:
            self._update(self._current)
        blocks = self._integers.blocks(stage, column - self._starts[stage])
        form = self._forms[column] = self._product(blocks).entries()
        return form

    def row(self, column: int) -> Row:
        return primitive([int(entry) for entry in self.form(column)])

    def true_form(self, column: int) -> Vector:
        """A column's pre-activation itself: its constant, then its weights."""
        scale = self._integers.stage(self._integers.stage_of(column)).scale
        return tuple(Fraction(int(entry), scale) for entry in self.form(column))

    def _product(self, blocks: Blocks) -> fmpz_mat:
        total = blocks.direct
        for stage, weights in blocks.earlier:
            total = total + weights * self._values[stage].matrix
        return total

    def _update(self, stage: int) -> None:
        if stage not in self._values:
            self._values[stage] = _StageValues(self._integers.circuit.stages[stage])
        values = self._values[stage]
        on = self._on >> self._starts[stage] & values.everything
        if stage >= self._summed:
            values.restart(self._product(self._integers.blocks(stage)), on)
            self._summed = stage + 1
        else:
            values.switch(on)
        self._current = stage + 1


class _StageValues:
    """The forms of a stage's values. Only rows whose gate is not the identity are rewritten."""

    def __init__(self, stage: Stage) -> None:
        self.everything = (1 << len(stage.gates)) - 1
        self.matrix = self._sums = fmpz_mat(0, 0)
        self._on = 0
        self._pieces = [integer_pieces(gate) for gate in stage.gates]
        self._changed = [
            sum(1 << row for row, pieces in enumerate(self._pieces) if pieces[state] != (1, 0))
            for state in (0, 1)
        ]

    def restart(self, sums: fmpz_mat, on: int) -> None:
        self._sums, self.matrix = sums, fmpz_mat(sums)
        self._set(~on & self._changed[0] | on & self._changed[1], on)

    def switch(self, on: int) -> None:
        self._set(on ^ self._on, on)

    def _set(self, rows: int, on: int) -> None:
        matrix, sums, axes = self.matrix, self._sums, range(self._sums.ncols())
        for row in members(rows):
            slope, constant = self._pieces[row][on >> row & 1]
            for k in axes:
                matrix[row, k] = slope and slope * sums[row, k]
            if constant:
                matrix[row, 0] = constant
        self._on = on
