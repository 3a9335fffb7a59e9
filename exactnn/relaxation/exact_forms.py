"""A leaf's sums in exact arithmetic, as forms of the inputs and of the open gates that matter."""

import math
from typing import NamedTuple

import numpy as np

from exactnn.base.budget import Budget
from exactnn.circuit.circuit import Circuit, Gate, Stage, Sums
from exactnn.exact.arithmetic import product
from exactnn.exact.rationals import Rationals
from exactnn.relaxation import records as r


class Form(NamedTuple):
    """Integers over a positive scale: the constant, the inputs' weights, the open gates'."""

    row: tuple[int, ...]
    scale: int


class System(NamedTuple):
    forms: list[Form]
    sums: dict[int, Form]
    """The sum of each gate that is cut or open, by its column."""
    opened: list[int]
    """The open gates' columns. Each stands for a plain ReLU of its sum, or a step of 0 or 1."""


def exact_system(
    circuit: Circuit, forms: Sums, states: np.ndarray, cut: set[int], budget: Budget
) -> System:
    """Work back from the forms and the cuts, so that a gate which they never read is left out."""
    pending = _Pending(circuit.starts[-1])
    pending.append(forms)
    columns: list[int] = []
    opened: list[int] = []
    for first, stage in zip(circuit.starts[-2::-1], reversed(circuit.stages)):
        budget.check()
        found = pending.substitute(stage, first, states[first : first + len(stage.gates)])
        wanted = sorted({*found, *(c for c in cut if first <= c < first + len(stage.gates))})
        if wanted:
            pending.append(Sums(stage.sums.sources, stage.sums.weights[np.array(wanted) - first]))
        columns, opened = columns + wanted, found + opened
    kept = pending.rows[:, [*range(circuit.starts[0]), *opened]].tolist()
    every = [Form(tuple(row), scale) for row, scale in zip(kept, pending.scales)]
    return System(every[: len(forms)], dict(zip(columns, every[len(forms) :])), opened)


def _parts(gate: Gate, state: int) -> tuple[object, object, object]:
    """The weights of the gate's sum, of 1 and of the gate's own variable, in its value."""
    if gate.kind == "step":
        return 0, 1 if state == r.ON else gate.below, 1 - gate.below if state == r.OPEN else 0
    return 1 if state == r.ON else gate.below, 0, 1 - gate.below if state == r.OPEN else 0


class _Pending:
    """Forms over all the circuit's columns, from which the stages are taken out last to first."""

    def __init__(self, width: int) -> None:
        self.rows = np.zeros((0, width), dtype=object)
        self.scales: list[int] = []
        self._is_used = np.zeros(width, dtype=bool)

    def append(self, sums: Sums) -> None:
        numerators, scale = sums.weights.integers
        added = np.zeros((len(sums), self.rows.shape[1]), dtype=object)
        added[:, sums.sources], self._is_used[sums.sources] = numerators.astype(object), True
        self.rows, self.scales = np.vstack([self.rows, added]), self.scales + [scale] * len(sums)

    def substitute(self, stage: Stage, first: int, states: np.ndarray) -> list[int]:
        """Replace the values of a stage's gates. Returns the columns of those that stay."""
        read = np.flatnonzero((self.rows[:, first : first + len(states)] != 0).any(axis=0))
        if not len(read):
            return []
        parts = Rationals.of([_parts(stage.gates[k], states[k]) for k in read.tolist()])
        slopes, constants, own = parts.values.astype(object).T
        weights, through = self.rows[:, first + read], np.flatnonzero(slopes)
        added = product(
            Rationals(weights[:, through] * slopes[through]), stage.sums.weights[read[through]]
        )
        factor = parts.denominator * added.denominator
        self.rows[:, self._is_used] *= factor
        self.rows[:, first + read] = weights * (own * added.denominator)
        self.rows[:, 0] += weights @ (constants * added.denominator)
        self.rows[:, stage.sums.sources] += added.values.astype(object)
        self._is_used[first + read], self._is_used[stage.sums.sources] = own != 0, True
        used = self.rows[:, self._is_used]
        common = [math.gcd(s * factor, *row) for s, row in zip(self.scales, used.tolist())]
        self.rows[:, self._is_used] = used // np.array(common, dtype=object)[:, None]
        self.scales = [scale * factor // part for scale, part in zip(self.scales, common)]
        return (first + read[own != 0]).tolist()
