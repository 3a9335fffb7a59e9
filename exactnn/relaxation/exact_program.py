"""The relaxation of a leaf as an exact linear program.

Its variables are the inputs, the open gates, and last the level: a number below every margin.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from exactnn.base.budget import Budget
from exactnn.circuit.circuit import Gate
from exactnn.exact.linear import primitive
from exactnn.exact.rationals import Vector
from exactnn.geometry.homogeneous import Row, negated
from exactnn.geometry.sets import Polyhedron
from exactnn.lp.rows import maximize_rows
from exactnn.lp.simplex import Outcome
from exactnn.relaxation.exact_forms import Form


class Line(NamedTuple):
    """A form (constant, *weights) that must not be negative, or if strict must be positive."""

    row: Row
    is_strict: bool = False


def line(
    form: Form,
    times: Fraction | int,
    variable: int,
    weight: Fraction | int,
    constant: Fraction | int = 0,
) -> Line:
    """times * form + weight * (a variable, counting from 1) + constant >= 0."""
    times, weight, constant = primitive([times, weight * form.scale, constant * form.scale])
    row = [times * entry for entry in (*form.row, 0)]
    row[variable] += weight
    row[0] += constant
    return Line(tuple(row))


def cut_line(gate: Gate, total: Form, side: int) -> Line:
    """Where a gate is off or on. The two sides of a ReLU share their border."""
    row = (*total.row, 0)
    return Line(row if side else negated(row), gate.kind == "step" and gate.on_at_zero != side)


def fixed_lines(gate: Gate, total: Form, variable: int, side: int) -> list[Line]:
    """The value of an open gate on one side."""
    is_step = gate.kind == "step"
    value = line(total, -side * (not is_step), variable, 1, -side * is_step)
    return [cut_line(gate, total, side), value, Line(negated(value.row))]


def hull_lines(gate: Gate, total: Form, variable: int, bounds: np.ndarray) -> list[Line]:
    """A polygon around the graph of an open gate, as far as its sum has bounds."""
    low, high = _beyond(min(bounds[0], 0.0), -1), _beyond(max(bounds[1], 0.0), 1)
    lines = [line(total, 0, variable, 1)]
    if gate.kind == "step":
        lines.append(line(total, 0, variable, -1, 1))
        lines += [line(total, -1, variable, high)] if high else []
        return lines + ([line(total, 1, variable, low, -low)] if low else [])
    lines.append(line(total, -1, variable, 1))
    if low and high:
        lines.append(line(total, high, variable, low - high, -low * high))
    return lines


def quick_bounds(
    form: Form, gates: Mapping[int, tuple[Gate, Form, np.ndarray]], box: Polyhedron
) -> Iterator[Fraction]:
    """The kernel's two bounds on a row, in exact arithmetic, if they are finite and need no chord.

    By intervals a ReLU is at least 0; by the usual multipliers it is at least its nearer piece.
    ``gates`` gives each open gate's kind, sum and bounds by its variable. A chord is never needed
    for a tie, since it touches its gate only at ends that were rounded outward.
    """
    for by_intervals in () if box.is_empty else (True, False):
        row, scale = list(form.row), form.scale
        for variable in sorted(gates, reverse=True):
            (gate, total, (low, high)), weight = gates[variable], row[variable]
            if gate.kind == "step":
                row[0] += max(weight, 0)
            elif weight > 0:
                break
            elif weight < 0 and high > -low and not by_intervals:
                row = [a * total.scale + weight * b for a, b in zip(row, total.row)]
                scale *= total.scale
        else:
            if (top := box.extent(tuple(row[: 1 + box.ambient_dimension]))[1]) is not None:
                yield top / scale


def _beyond(bound: float, sign: int) -> Fraction | None:
    """A short number strictly beyond a bound; None for an infinite one."""
    if not math.isfinite(bound):
        return None
    mantissa, exponent = math.frexp(abs(bound))
    return sign * (int(mantissa * 2**16) + 1) * Fraction(2) ** (exponent - 16)


class Solver:
    """Solves programs that are alike, each from the lines that are tight at the last point."""

    def __init__(self, near: np.ndarray | None, budget: Budget) -> None:
        self._near, self._budget = near, budget

    def maximize(self, objective: Sequence[int], lines: Sequence[Line]) -> Outcome:
        rows = [(*negated(each.row[1:]), each.row[0]) for each in lines]
        found = maximize_rows(objective, rows, budget=self._budget, start=self._tight(lines))
        if found.status == "optimal":
            self._near = _floats([1, *found.point])
        return found

    def inner_point(self, lines: Sequence[Line]) -> Vector | None:
        """A point that meets the strict lines strictly; None if there is none."""
        size = len(lines[0].row)
        rows = [(*negated(row[1:]), int(is_strict), row[0]) for row, is_strict in lines]
        slack = (0,) * (size - 1) + (1,)
        found = maximize_rows(slack, [*rows, (*slack, 1)], budget=self._budget)
        return found.point[:-1] if found.status == "optimal" and found.value > 0 else None

    def _tight(self, lines: Sequence[Line]) -> list[int] | None:
        if self._near is None:
            return None
        rows = np.array([_floats(each.row) for each in lines])
        with np.errstate(all="ignore"):
            sizes = np.abs(self._near) + np.abs(self._near[1:]).mean() + 1e-300
            slacks = np.abs(rows @ self._near) / (np.abs(rows) @ sizes)
        order = np.argsort(slacks, kind="stable")
        return order[slacks[order] < 1e-6].tolist()


def _floats(numbers: Sequence[Fraction | int]) -> np.ndarray:
    """A positive multiple of the numbers that floats can hold."""
    largest = max(max(numbers), -min(numbers)) or 1
    return np.array([number / largest for number in numbers], dtype=float)
