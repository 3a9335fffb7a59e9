"""The relaxation of one branch, in floats. It only proposes multipliers.

Its columns are the constant, the inputs and the open gates. Fixed gates are substituted, as the
checker does unasked, so that only open gates and splits need multipliers.
"""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from exactnn.base.signals import uninterrupted
from exactnn.certificates.networks.reading import Weights

with uninterrupted():
    import highspy


class Source(NamedTuple):
    """A line of the program holds this multiple of a gate's sum, or else of a row."""

    is_gate: bool
    number: int
    multiple: float


class Group(NamedTuple):
    """Open gates that do not read each other, in the columns from ``start`` on."""

    start: int
    gates: np.ndarray
    sums: np.ndarray
    low: np.ndarray
    high: np.ndarray
    is_step: np.ndarray

    @property
    def columns(self) -> slice:
        return slice(self.start, self.start + len(self.gates))

    @property
    def slopes(self) -> np.ndarray:
        """Of the chords above the ReLUs."""
        return np.where(self.is_step, 0.0, self.high / (self.high - self.low))

    @property
    def heights(self) -> np.ndarray:
        return np.where(self.is_step, 1.0, -self.low * self.slopes)

    @property
    def reaches(self) -> np.ndarray:
        """The lengths over which the sums make those heights."""
        return np.where(self.is_step, self.high, 0.0) - self.low


class Solution(NamedTuple):
    value: float
    point: np.ndarray
    sums: np.ndarray
    """The multiplier of each variable's sum."""
    rows: dict[int, float]
    prices: np.ndarray
    """For each variable, the total price of the lines that are not part of its graph."""


def short(value: float, bits: int) -> Fraction:
    mantissa, exponent = math.frexp(value)
    whole, shift = round(mantissa * 2**bits), bits - exponent
    return Fraction(whole, 1 << shift) if shift > 0 else Fraction(whole << -shift)


def rounded(multipliers: np.ndarray, bits: int) -> Weights:
    places = np.flatnonzero(multipliers)
    return {
        k: short(value, bits) for k, value in zip(places.tolist(), multipliers[places].tolist())
    }


def rounded_rows(multipliers: dict[int, float], bits: int) -> Weights:
    return {row: short(value, bits) for row, value in multipliers.items()}


def substituted_back(
    forms: np.ndarray, groups: list[Group], box: np.ndarray, variables: int
) -> tuple[np.ndarray, np.ndarray]:
    """An upper bound on each form, with one line in place of each gate, and the multipliers."""
    forms, multipliers = forms.copy(), np.zeros((len(forms), variables))
    for group in reversed(groups):
        own = forms[:, group.columns]
        below = (group.high > -group.low) & ~group.is_step
        passed = own * np.where(own > 0, group.slopes, below)
        multipliers[:, group.gates] = passed
        forms[:, 0] += np.maximum(own, 0) @ group.heights
        forms[:, : group.start] += passed @ group.sums
    inputs = forms[:, 1 : 1 + box.shape[1]]
    return forms[:, 0] + np.maximum(inputs * box[0], inputs * box[1]).sum(axis=1), multipliers


class Program:
    """A linear program that grows by a level of gates at a time, and keeps its basis.

    Column 0 stands for the constant in forms, and in the program for a slack that all conditions
    share. It is 0 until ``deepest`` frees it.
    """

    def __init__(self, box: np.ndarray, variables: int) -> None:
        # No number of threads: HiGHS refuses any but the one that the process first used.
        self._highs = highspy.Highs()
        for option, value in (("output_flag", False), ("presolve", "off")):
            self._highs.setOptionValue(option, value)
        self._highs.setOptionValue("simplex_strategy", 4)  # Primal, as mostly the costs change.
        self._highs.addVars(1 + box.shape[1], np.r_[0, box[0]], np.r_[0, box[1]])
        self._variables, self.size = variables, 0
        self._sources = np.zeros((0, 4))
        """For each line: its Source, and whether it is loose."""

    def add_gates(self, group: Group) -> None:
        count, low, high, is_step = len(group.gates), group.low, group.high, group.is_step
        self._highs.addVars(count, np.zeros(count), np.where(is_step, 1.0, high))
        below = -np.ones(count), np.where(is_step, high, 1.0), np.zeros(count), is_step
        slopes = np.where(is_step, 1.0, group.slopes)
        above = slopes, np.where(is_step, low, -1.0), -low * slopes, np.ones(count)
        for times, own, constant, is_loose in (below, above):
            lines = np.hstack([times[:, None] * group.sums, np.diag(own)])
            lines[:, 0] += constant
            self._add(lines, np.c_[np.ones(count), group.gates, times, is_loose], slack=0.0)

    def add_conditions(self, forms: np.ndarray, sources: list[Source]) -> None:
        if sources:
            self._add(forms, np.c_[np.array(sources), np.zeros(len(sources))], slack=1.0)

    def _add(self, forms: np.ndarray, sources: np.ndarray, slack: float) -> None:
        sizes = _sizes(forms)
        lines = forms / sizes[:, None]
        sources[:, 2] /= sizes
        lower, upper = -lines[:, 0], np.full(len(lines), np.inf)
        lines[:, 0] = -slack
        owners, columns = np.nonzero(lines)
        starts = np.searchsorted(owners, np.arange(len(lines)))
        self._highs.addRows(
            len(lines), lower, upper, len(columns), starts, columns, lines[owners, columns]
        )
        self._sources, self.size = np.vstack([self._sources, sources]), self.size + len(columns)

    def highest(self, form: np.ndarray, seconds: float) -> Solution | None:
        size = _sizes(form[None])[0]
        found = self._solve(np.r_[0, form[1:] / size], size, seconds)
        return found and found._replace(value=found.value + form[0])

    def deepest(self, forms: np.ndarray, sources: list[Source], seconds: float) -> Solution | None:
        """The most slack that the conditions can have, with these beside them for the moment."""
        count = len(self._sources)
        self.add_conditions(forms, sources)
        self._highs.changeColBounds(0, -np.inf, 1.0)
        found = self._solve(np.eye(1, forms.shape[1])[0], 1.0, seconds)
        self._highs.deleteRows(len(sources), np.arange(count, count + len(sources)))
        self._sources = self._sources[:count]
        return found

    def _solve(self, costs: np.ndarray, size: float, seconds: float) -> Solution | None:
        highs = self._highs
        highs.changeColsCost(len(costs), np.arange(len(costs)), -costs)
        highs.setOptionValue("time_limit", highs.getRunTime() + seconds)
        highs.run()
        if highs.getModelStatus() != highspy.HighsModelStatus.kOptimal:
            return None
        solution = highs.getSolution()
        point, duals = np.array(solution.col_value), np.array(solution.row_dual)
        used = np.flatnonzero(duals > 1e-12)
        is_gate, index, multiple, is_loose = self._sources[used].T
        duals, index, is_row = size * duals[used], index.astype(int), is_gate == 0
        gates = np.where(is_row, 0, index)
        sums = np.bincount(gates, duals * multiple * is_gate, self._variables)
        prices = np.bincount(gates, duals * np.abs(multiple) * is_loose, self._variables)
        rows = dict(zip(index[is_row].tolist(), (duals * multiple)[is_row].tolist()))
        return Solution(size * (costs @ point), np.r_[1, point[1:]], sums, rows, prices)


def _sizes(forms: np.ndarray) -> np.ndarray:
    sizes = np.abs(forms[:, 1:]).max(axis=1, initial=0)
    return np.where(sizes > 0, sizes, 1.0)
