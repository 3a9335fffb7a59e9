"""The exact form of each gate, on one cell after another."""

from fractions import Fraction
from typing import Any

from flint import fmpz_mat

from exactnn.circuit.circuit import Stage
from exactnn.circuit.integers import Blocks, IntegerCircuit, integer_pieces
from exactnn.exact.linear import primitive
from exactnn.exact.rationals import Vector
from exactnn.geometry.homogeneous import Row, members, unit


class ExactForms:
    """What neighbouring cells share is not formed again.

    Moving numbers in and out of flint costs more than multiplying them, so whole stages stay there.
    """

    def __init__(self, integers: IntegerCircuit) -> None:
        self._integers, self._starts = integers, integers.circuit.starts
        self._on = 0
        self._values: dict[int, _Values] = {}
        self._current = 0
        """So many stages have their values on the present cell."""
        self._summed = 0
        """So many have their sums on it."""
        self._forms: dict[int, list[Any]] = {}

    def move_to(self, on: int) -> None:
        """Go to the cell in which the gates of this bitset are on."""
        changed, self._on = on ^ self._on, on
        if changed:
            stage = self._integers.stage_of((changed & -changed).bit_length() - 1)
            self._current, self._summed = min(self._current, stage), min(self._summed, stage + 1)
            end = self._starts[stage + 1]
            if max(self._forms, default=0) >= end:
                self._forms = {column: f for column, f in self._forms.items() if column < end}

    def form(self, column: int) -> list[Any]:
        """A positive multiple of a column's sum, in flint's integers."""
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
        """A column's sum itself: its constant, then its weights."""
        scale = self._integers.stage(self._integers.stage_of(column)).scale
        return tuple(Fraction(int(entry), scale) for entry in self.form(column))

    def _product(self, blocks: Blocks) -> fmpz_mat:
        total = blocks.direct
        for stage, weights in blocks.earlier:
            total = total + weights * self._values[stage].matrix
        return total

    def _update(self, stage: int) -> None:
        if stage not in self._values:
            self._values[stage] = _Values(self._integers.circuit.stages[stage])
        values = self._values[stage]
        on = self._on >> self._starts[stage] & values.everything
        if stage >= self._summed:
            values.restart(self._product(self._integers.blocks(stage)), on)
            self._summed = stage + 1
        else:
            values.switch(on)
        self._current = stage + 1


class _Values:
    """The forms of a stage's values: its sums, with the rows changed that their gates change."""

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
