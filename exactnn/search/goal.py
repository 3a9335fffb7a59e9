"""What a search looks for, and the exact test of a point."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from exactnn.base.numerals import format_number
from exactnn.circuit.circuit import Circuit, Sums
from exactnn.exact.arithmetic import product, reduced
from exactnn.exact.rationals import Rationals, Vector
from exactnn.geometry.homogeneous import unit
from exactnn.geometry.sets import Box, Polyhedron
from exactnn.network.network import Network
from exactnn.runtime.jobs import digest


class Clause(NamedTuple):
    """Its value is the least of the margins, wherever no condition is negative.

    Both are given by their numbers among the goal's forms. There is at least one margin.
    """

    margins: tuple[int, ...]
    conditions: tuple[int, ...] = ()


class Incumbent(NamedTuple):
    """The value of a goal at a point, or one that it approaches there."""

    value: Fraction
    point: Vector
    is_attained: bool = True
    ray: Vector | None = None
    """A direction from the point along which the value passes every bound."""

    def is_beaten_by(self, value: Fraction, is_attained: bool = True) -> bool:
        return self.ray is None and (value, is_attained) > (self.value, self.is_attained)


def better(first: Incumbent | None, second: Incumbent | None) -> Incumbent | None:
    if first is None or second is None:
        return first or second
    return second if second.ray or first.is_beaten_by(second.value, second.is_attained) else first


@dataclass(frozen=True, eq=False)
class Goal:
    """The greatest value that any clause has on the domain, which must not be empty."""

    network: Network
    lowered: Circuit
    forms: Rationals
    """Each is a constant, then a weight for each input, then one for each output."""
    clauses: tuple[Clause, ...]
    domain: Polyhedron
    is_satisfied_at_zero: bool = False
    """Any point where no margin of a clause is negative will do, and no other is of interest."""
    strict: frozenset[int] = frozenset()
    """With ``is_satisfied_at_zero``, the margins that must be positive."""
    cap: Fraction | None = None
    """A value that is known not to be exceeded, so that a point which has it ends the search."""

    @staticmethod
    def of_output(
        network: Network, lowered: Circuit, weights: Vector, domain: Polyhedron
    ) -> "Goal":
        """The greatest weighted sum of the outputs."""
        form = Rationals.of([[0] * (1 + network.input_count) + list(weights)])
        return Goal(network, lowered, form, (Clause((0,)),), domain)

    @cached_property
    def sums(self) -> Sums:
        """The forms, in the columns of the circuit."""
        size = 1 + self.network.input_count
        outer = self.lowered.outputs.combined(self.forms[:, [0, *range(size, self.forms.shape[1])]])
        inner = self.forms[:, 1:size]
        if not (inner.values != 0).any():
            return outer
        joined, denominator = Rationals.concatenate([outer.weights, inner], axis=1).integers
        sources, places = np.unique([*outer.sources, *range(1, size)], return_inverse=True)
        merged = np.zeros((len(sources), len(joined)), dtype=object)
        np.add.at(merged, places, joined.astype(object).T)
        return Sums(sources, reduced(Rationals(merged.T, denominator)))

    @cached_property
    def box(self) -> Box:
        """A box that holds the domain, and is bounded if that is."""
        if isinstance(self.domain, Box):
            return self.domain
        size = self.domain.ambient_dimension
        ranges: list[list[Fraction | None]] = [[None, None] for _ in range(size)]
        for bias, *weights in self.domain.rows:
            if len(axes := np.flatnonzero(weights)) == 1:
                weight, ends = weights[axes[0]], ranges[axes[0]]
                known, end = ends[weight < 0], Fraction(-bias, weight)
                ends[weight < 0] = end if known is None else (max, min)[weight < 0](known, end)
        if not self.domain.is_bounded:
            return Box(ranges)
        is_cheap = self.domain.is_small
        return Box(
            self.domain.extent(unit(1 + axis, 1 + size)) if is_cheap or None in ends else ends
            for axis, ends in enumerate(ranges)
        )

    @cached_property
    def slanted_rows(self) -> Rationals:
        """The rows of the domain that its box does not imply."""
        given = () if isinstance(self.domain, Box) else self.domain.rows
        rows = [
            [Fraction(entry, max(map(abs, row))) for entry in row]
            for row in given
            if np.count_nonzero(row[1:]) > 1
        ]
        return Rationals.of(rows).reshape(len(rows), 1 + self.network.input_count)

    def identity(self) -> str:
        """A digest of the question."""
        every = [*(stage.sums for stage in self.lowered.stages), self.sums]
        sums = [(each.sources.tolist(), _digest(each.weights)) for each in every]
        gates = [
            (gate.kind, format_number(gate.below), gate.on_at_zero, places.tolist())
            for stage in self.lowered.stages
            for gate, places in stage.kinds
        ]
        domain = _digest(Rationals.of(self.domain.rows)), hex(self.domain.strict)
        rules = self.clauses, self.is_satisfied_at_zero, sorted(self.strict)
        return digest([sums, gates, domain, rules])

    def is_settled_by(self, best: Incumbent | None) -> bool:
        if best is None:
            return False
        is_capped = best.is_attained and best.value == self.cap
        return self.is_satisfied_at_zero or best.ray is not None or is_capped

    def is_advanced_by(self, best: Incumbent | None, value: Fraction, is_attained: bool) -> bool:
        """Whether a value would be news."""
        if self.is_satisfied_at_zero:
            return best is None and value >= 0 and is_attained
        return best is None or best.is_beaten_by(value, is_attained)

    def incumbent_at(self, point: Vector) -> Incumbent | None:
        """The exact value at a point; None if the point is of no interest."""
        if point not in self.domain:
            return None
        inputs = Rationals.of([[1, *point]])
        outputs = self.network.outputs_at(inputs[:, 1:])
        columns = Rationals.concatenate([inputs, outputs], axis=1).T
        values, scale = product(self.forms, columns).integers
        met = self._clause_values(values.ravel().tolist())
        return Incumbent(Fraction(max(met), scale), point) if met else None

    def _clause_values(self, values: Sequence[int]) -> list[int]:
        met = [c for c in self.clauses if all(values[k] >= 0 for k in c.conditions)]
        if self.is_satisfied_at_zero:
            met = [c for c in met if all(values[k] >= (k in self.strict) for k in c.margins)]
        return [min(values[k] for k in clause.margins) for clause in met]

    def improved(self, best: Incumbent | None, guess: np.ndarray) -> Incumbent | None:
        """The better of an incumbent and the exact value near a point in floats."""
        with np.errstate(over="ignore"):
            short = guess.astype(np.float32).astype(np.float64)
        for floats in (short, guess):  # The shorter numbers are quicker, and easier to read.
            if np.isfinite(floats).all():
                found = better(best, self.incumbent_at(self._in_box(floats)))
                if found is not best or np.array_equal(short, guess):
                    return found
        return best

    def _in_box(self, floats: np.ndarray) -> Vector:
        point = []
        for value, low, high in zip(map(Fraction, floats.tolist()), self.box.lows, self.box.highs):
            is_low, is_high = low is not None and value < low, high is not None and value > high
            point.append(low if is_low else high if is_high else value)
        return tuple(point)  # type: ignore[arg-type]


def _digest(array: Rationals) -> str:
    values = array.values
    data = " ".join(map(hex, values.flat)).encode() if values.dtype == object else values.tobytes()
    return hashlib.sha256(data + f"{values.dtype} {array.denominator:x}".encode()).hexdigest()
