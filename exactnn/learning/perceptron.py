"""The perceptron rule on a single layer, where every number stays on one lattice.

One function serves Python's integers and, on a large table while they cannot wrap, compiled int64.
"""

import math
from typing import Any

import numpy as np

from exactnn.base.budget import check_time
from exactnn.exact.rationals import largest
from exactnn.learning.rules import State, Trainer
from exactnn.learning.units import Unit
from exactnn.runtime.kernels import Kernel

_COMPILED_FROM = 20_000
"""On a table of fewer numbers a run is over before a kernel is loaded."""


def _correct(rows: Any, sides: Any, unit: Any, steps: Any, limits: Any, wrong: Any) -> int:
    """One pass for one unit. ``limits``: the least excess that fires, and the weights' range.

    Returns the mistakes, and marks in ``wrong`` the rows on which the unit is wrong at the end.
    """
    mistakes, last = 0, len(unit) - 1
    for sweep in range(2):
        for index in range(len(rows)):
            row, side, excess = rows[index], sides[index], 0
            for column in range(last + 1):
                excess += unit[column] * row[column]
            if side == 0 or (excess >= limits[0]) == (side > 0):
                continue
            if sweep == 1:
                wrong[index] = True
                continue
            mistakes += 1
            for column in range(last):
                moved = unit[column] + side * steps[0] * row[column]
                unit[column] = min(max(moved, limits[1]), limits[2])
            unit[last] += side * steps[1] * row[last]
    return mistakes


_kernel = Kernel(_correct)


class Perceptron:
    """Gives what ``Trainer.run_pass`` and ``Trainer.error`` give, with no record kept."""

    def __init__(self, trainer: Trainer) -> None:
        self._trainer = trainer
        values, self._scale = trainer.inputs.integers
        self._size = max(largest(values), self._scale)
        sides = np.where(trainer.targets.values.floats() == 1, 1, -1) * trainer.targets.care
        self._sides = np.ascontiguousarray(sides.T)
        self._rows = None
        if values.size >= _COMPILED_FROM and self._size < 2**62:
            rows = np.column_stack([values, np.full(len(values), -self._scale)])
            self._rows = np.ascontiguousarray(rows, np.int64)

    def run_pass(self, state: State) -> tuple[State, int, int]:
        """The state after a pass, the mistakes in it, and the rows that are wrong after it."""
        (rate, threshold_rate, *ends), rate_scale = self._trainer.rates.integers
        units, mistakes, wrong = [], 0, np.zeros(self._sides.shape[1], bool)
        for unit, sides, kind in zip(state, self._sides, self._trainer.start.layers[0].activations):
            check_time()
            common = math.lcm(unit.denominator, rate_scale * self._scale)
            numerators = [n * (common // unit.denominator) for n in unit.numerators]
            steps = [r * (common // rate_scale // self._scale) for r in (rate, threshold_rate)]
            clip = [end * (common // rate_scale) for end in ends]
            # No weight moves further than by a step for every row.
            reach = max(map(abs, numerators + clip)) + len(sides) * max(steps) * self._size
            limits = [int(kind.strict), *(clip or (-reach, reach))]
            if self._rows is not None and reach * self._size * len(numerators) < 2**62:
                arrays = [np.array(part, np.int64) for part in (numerators, steps, limits)]
                mistakes += int(_kernel(self._rows, sides, *arrays, wrong))
                numerators = arrays[0].tolist()
            else:
                mistakes += _correct(
                    self._trainer.rows, sides.tolist(), numerators, steps, limits, wrong
                )
            units.append(Unit(tuple(numerators), common).reduced())
        return tuple(units), mistakes, int(np.count_nonzero(wrong))
