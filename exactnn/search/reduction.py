"""From a goal to the first node: the circuit in floats, without the gates that intervals fix.

Every gate is its sum times a slope, plus a constant, plus a multiple of a plain ReLU or step. Only
that last part needs a column, and only while the gate is open. So a convolution with thousands of
gates leaves a node with as many as the box can switch.
"""

from typing import NamedTuple

import numpy as np

from exactnn.base.budget import Budget
from exactnn.circuit.circuit import Gate, Stage, Sums
from exactnn.exact.arithmetic import as_slice
from exactnn.exact.rationals import Rationals, float_below
from exactnn.exact.roundoff import ROUNDING, SLACK
from exactnn.geometry.sets import Box
from exactnn.relaxation import records as r
from exactnn.relaxation.bounds import LARGEST, LEAST_MAGNITUDE, UNDERFLOW
from exactnn.relaxation.records import Node
from exactnn.search.goal import Goal

MAX_ENTRIES = 2**26
"""The most numbers in the rows of one stage, and in those of all open gates."""
_QUICK = 2**20


class Table(NamedTuple):
    root: Node
    states: np.ndarray
    """For each column of the circuit, the state that is proved all over the root's box."""


class _NoTable(Exception):
    """The numbers are too large for floats, or too many."""


class _Rows(NamedTuple):
    entries: np.ndarray
    error: np.ndarray
    slack: np.ndarray
    low: np.ndarray
    high: np.ndarray


class _Values(NamedTuple):
    """The values of a stage's gates."""

    sums: np.ndarray
    parts: np.ndarray
    """For each gate: the slope, the constant, and the weight of its own column."""
    columns: np.ndarray
    slack: np.ndarray


def outer_box(box: Box) -> np.ndarray:
    lows = [-np.inf if low is None else float_below(low) for low in box.lows]
    highs = [np.inf if high is None else -float_below(-high) for high in box.highs]
    return np.array([lows, highs])


def tabulate(goal: Goal, box: np.ndarray, budget: Budget) -> Table | None:
    """None if the box is unbounded, or floats cannot hold the numbers, or they are too many."""
    try:
        with np.errstate(all="ignore"):
            reduction = _Reduction(goal, box)
            for stage in goal.lowered.stages:
                if reduction.work > _QUICK:  # A quick table gives bounds even when time is up.
                    budget.check()
                reduction.add_stage(stage)
            return reduction.finish()
    except _NoTable:
        return None


def _require(condition: bool | np.bool_) -> None:
    if not condition:
        raise _NoTable


def _parts(gate: Gate) -> np.ndarray:
    """The slope, the constant and the weight of the column, when open, off and on."""
    below, rest = Rationals.of([gate.below, 1 - gate.below]).floats()
    if gate.kind == "step":
        return np.array([(0, below, rest), (0, below, 0), (0, 1, 0)])
    return np.array([(below, 0, rest), (below, 0, 0), (1, 0, 0)])


class _Reduction:
    def __init__(self, goal: Goal, box: np.ndarray) -> None:
        _require((np.abs(box) < LARGEST).all())
        self._goal, self._box = goal, box
        self._starts = np.array(goal.lowered.starts)
        self._rounding = (2 * self._starts[-1] + 8) * ROUNDING
        self._lows, self._highs = np.r_[1.0, box[0]], np.r_[1.0, box[1]]
        self._stages: list[_Values] = []
        self._states = np.full(self._starts[-1], r.OPEN, dtype=np.int8)
        self._rows: list[np.ndarray] = []
        self._entries: list[np.ndarray] = []
        self._size = self.work = 0

    def add_stage(self, stage: Stage) -> None:
        sums, first = self._sums(stage.sums), self._starts[len(self._stages)]
        states = np.where(sums.low > 0, r.ON, np.where(sums.high < 0, r.OFF, r.OPEN))
        parts, is_step = np.empty((len(states), 3)), np.zeros(len(states), dtype=bool)
        for gate, places in stage.kinds:
            if gate.below == 1 and gate.kind != "step":
                states[places] = r.ON
            parts[places], is_step[places] = _parts(gate)[states[places]], gate.kind == "step"
        self._states[first : first + len(states)] = states
        opened, tops = np.flatnonzero(states == r.OPEN), np.where(is_step, 1.0, abs(sums.high))
        rows = self._append(sums, opened)
        rows["kind"], rows["label"] = np.where(is_step[opened], r.STEP, r.RELU), first + opened
        columns = np.full(len(states), -1)
        columns[opened] = len(self._lows) + np.arange(len(opened))
        self._lows = np.r_[self._lows, np.zeros(len(opened))]
        self._highs = np.r_[self._highs, tops[opened]]
        slope, constant, own = np.abs(parts.T)
        slack = slope * sums.slack + self._rounding * (constant + own * tops) + UNDERFLOW
        _require((slack < self._rounding * LARGEST).all())
        self._stages.append(_Values(sums.entries, parts, columns, slack))

    def finish(self) -> Table:
        goal, gates = self._goal, len(self._lows) - self._starts[0]
        if len(goal.slanted_rows):
            sides = self._sums(Sums(np.arange(self._starts[0]), goal.slanted_rows))
            self._append(sides, np.arange(len(sides.low)))["kind"] = r.CONDITION
        uses = [
            (form, number, kind)
            for number, clause in enumerate(goal.clauses)
            for kind, forms in ((r.CONDITION, clause.conditions), (r.MARGIN, clause.margins))
            for form in forms
        ]
        forms, numbers, kinds = np.array(uses).T
        rows = self._append(self._sums(goal.sums), forms)
        rows["clause"], rows["kind"] = numbers, kinds
        ceilings = np.full(len(goal.clauses), np.inf)
        np.minimum.at(ceilings, numbers, np.where(kinds == r.MARGIN, rows["high"], np.inf))
        every = np.concatenate(self._rows, dtype=r.ROW)
        root = Node(every, int(gates), np.concatenate(self._entries), self._box, ceilings)
        return Table(root, self._states)

    def _append(self, sums: _Rows, chosen: np.ndarray) -> np.ndarray:
        width = sums.entries.shape[1]
        rows = np.zeros(len(chosen), dtype=r.ROW)
        rows["start"], rows["width"] = self._size + width * np.arange(len(chosen)), width
        rows["clause"], rows["label"] = r.EVERY_CLAUSE, -1
        for name in ("error", "low", "high"):
            rows[name] = getattr(sums, name)[chosen]
        is_read = np.c_[sums.entries[chosen, self._starts[0] :] != 0, np.ones(len(chosen), bool)]
        rows["skip"] = is_read.argmax(axis=1)
        self._size += width * len(chosen)
        _require(self._size <= MAX_ENTRIES)
        self._rows.append(rows)
        self._entries.append(sums.entries[chosen].ravel())
        return rows

    def _sums(self, sums: Sums) -> _Rows:
        """Forms of the circuit's columns as rows of the table, with their errors and bounds."""
        _require(len(sums) * len(self._lows) <= MAX_ENTRIES)
        weights, stages = sums.weights.floats(), self._starts.searchsorted(sums.sources, "right")
        self.work += 1000 + len(sums) * len(self._lows)
        entries, error = np.zeros((len(sums), len(self._lows))), np.zeros(len(sums))
        magnitudes = np.maximum(np.maximum(-self._lows, self._highs), LEAST_MAGNITUDE)
        for stage in np.unique(stages).tolist():
            read = np.flatnonzero(stages == stage)
            sources, block = sums.sources[read], _columns(weights, read)
            if stage == 0:  # The constant and the inputs.
                entries[:, as_slice(sources)] += block
                error += np.abs(block) @ (self._rounding * magnitudes[sources])
            else:
                gates = sources - self._starts[stage - 1]
                error += _substitute(block, self._stages[stage - 1], gates, entries)
        error = error * SLACK + UNDERFLOW
        sizes = np.abs(entries) @ np.c_[magnitudes, (self._highs - self._lows) / 2]
        slack = error + self._rounding * sizes[:, 0]
        _require((slack < self._rounding * LARGEST).all())
        middle, reach = entries @ ((self._lows + self._highs) / 2), sizes[:, 1] + slack * SLACK
        return _Rows(entries, error, slack, middle - reach, middle + reach)


def _columns(matrix: np.ndarray, indices: np.ndarray) -> np.ndarray:
    run = as_slice(indices)
    return matrix[:, run] if isinstance(run, slice) else matrix.take(run, axis=1)


def _substitute(
    weights: np.ndarray, values: _Values, gates: np.ndarray, entries: np.ndarray
) -> np.ndarray:
    """Add weighted values of gates to the entries. Returns the error of each row."""
    slopes, constants, own = values.parts[gates].T
    through, opened = np.flatnonzero(slopes), np.flatnonzero(values.columns[gates] >= 0)
    if len(through):
        scaled = _columns(weights, through) * slopes[through]
        entries[:, : values.sums.shape[1]] += scaled @ values.sums[gates[through]]
    entries[:, 0] += weights @ constants
    entries[:, as_slice(values.columns[gates[opened]])] += _columns(weights, opened) * own[opened]
    return np.abs(weights) @ values.slack[gates]
