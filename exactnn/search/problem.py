"""What a search looks for, in the variables of a system, and the exact test of a point."""

import hashlib
import math
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np

from exactnn.exact.rationals import Vector, float_below
from exactnn.relaxation import records as r
from exactnn.relaxation.structure import Structure, find_structure
from exactnn.relaxation.system import Extended, Range, System, all_quanta


class Clause(NamedTuple):
    """Its value is the least of the margins, wherever no condition is negative.

    There is at least one margin.
    """

    margins: tuple[int, ...]
    conditions: tuple[int, ...] = ()

    def renumbered(self, number: Callable[[int], int]) -> "Clause":
        return Clause(tuple(map(number, self.margins)), tuple(map(number, self.conditions)))

    def is_met(self, values: Any, strict: Collection[int] | None) -> Any:
        """At one point or, for arrays, at each. With ``strict`` the margins must hold too."""
        rows = self.conditions if strict is None else self.conditions + self.margins
        tests = (values[k] > 0 if k in (strict or ()) else values[k] >= 0 for k in rows)
        return reduce(np.logical_and, tests, True)


class Incumbent(NamedTuple):
    """The value of a problem at a point, or one that it approaches there."""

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
class Problem:
    """The greatest value that any clause has. Its margins and conditions are linear variables."""

    system: System
    clauses: tuple[Clause, ...]
    strict: frozenset[int] | None
    """If given, any point will do where a clause has these margins positive and none negative."""
    step: Fraction | None = None
    """If given, every input is a multiple of it."""
    is_rewritten: bool = False

    def with_quanta(self) -> "Problem":
        """With the quanta of the variables, and the domain's ranges rounded to them."""
        if not (quanta := all_quanta(self.system, self.step)):
            return self
        ranges = {v: known.rounded(quanta.get(v)) for v, known in self.system.ranges.items()}
        return replace(self, system=replace(self.system, ranges=ranges, quanta=quanta))

    def structured(self) -> tuple["Problem", Structure]:
        wanted = dict.fromkeys(v for clause in self.clauses for v in sum(clause[::-1], ()))
        found = find_structure(self.system, list(wanted))
        if not found.rows:
            return self, found
        numbers = {old: new for new, old in enumerate(found.order)}
        clauses = tuple(clause.renumbered(numbers.__getitem__) for clause in self.clauses)
        strict = self.strict and frozenset(numbers[v] for v in self.strict & wanted.keys())
        return Problem(found.system, clauses, strict, self.step, True), found

    @property
    def is_satisfied_at_zero(self) -> bool:
        return self.strict is not None

    @property
    def is_empty(self) -> bool:
        """Whether there plainly is no point."""
        return not self.clauses or any(known.is_empty for known in self.system.ranges.values())

    @cached_property
    def fits_floats(self) -> bool:
        """Whether the kernel's error bounds allow for these weights."""
        return bool((np.abs(self.system.graph.weights) < r.LARGEST_WEIGHT).all())

    @cached_property
    def cap(self) -> Extended:
        """A value that exact ranges show not to be exceeded."""
        ranges = self.system.ranges
        return max(min(ranges.get(v, Range()).high for v in c.margins) for c in self.clauses)

    def demands(self, clause: int, best: Incumbent | None = None) -> dict[int, Range]:
        """The ranges at a point of interest that meets a clause, margins first."""
        margins, conditions = self.clauses[clause]
        found, quanta = {}, self.system.quanta
        for variable in margins + conditions:
            if self.strict is not None or variable in conditions:
                demand = Range(0, is_low_open=variable in (self.strict or ()))
            elif best is None:
                demand = Range()
            else:
                demand = Range(best.value, is_low_open=best.is_attained and variable in quanta)
            found[variable] = demand.rounded(quanta.get(variable))
        return found

    def floor(self, best: Incumbent | None) -> float:
        """A float below which no value is of interest."""
        if best is None or self.strict is not None:
            return -math.inf if self.strict is None else 0.0
        if not self.system.quanta:
            return float_below(best.value)
        lows = (self.demands(k, best)[v].low for k, c in enumerate(self.clauses) for v in c.margins)
        return float_below(Fraction(min(lows)))

    def is_settled_by(self, best: Incumbent | None) -> bool:
        if best is None:
            return False
        is_capped = best.is_attained and best.value >= self.cap
        return self.is_satisfied_at_zero or best.ray is not None or is_capped

    def incumbent_at(self, point: Vector) -> Incumbent | None:
        """The exact value at a point; None if the point is of no interest."""
        system = self.system
        if self.step is not None and any(x % self.step for x in point):
            return None
        if not all(known.holds(x) for known, x in zip(self._box, point)):
            return None
        sums = system.sums_at(point)
        if not all(system.ranges[v].holds(sums[v]) for v in system.constrained):
            return None
        met = [min(sums[v] for v in c.margins) for c in self.clauses if c.is_met(sums, self.strict)]
        return Incumbent(max(met), point) if met else None

    def improved(self, best: Incumbent | None, guess: np.ndarray) -> Incumbent | None:
        """The better of an incumbent and the exact value near a point in floats."""
        with np.errstate(over="ignore"):
            short = guess.astype(np.float32).astype(np.float64)
        for floats in (short, guess):  # The shorter numbers are quicker, and easier to read.
            if np.isfinite(floats).all():
                found = better(best, self.incumbent_at(self._nearest_point(floats)))
                if found is not best or np.array_equal(short, guess):
                    return found
        return best

    @cached_property
    def _box(self) -> Sequence[Range]:
        return [self.system.ranges.get(v, Range()) for v in range(1, self.system.first)]

    def _nearest_point(self, floats: np.ndarray) -> Vector:
        values: Iterable[Fraction] = map(Fraction, floats.tolist())
        if (step := self.step) is not None:
            values = (round(value / step) * step for value in values)
        ends = zip(values, self._box)
        return tuple(Fraction(min(max(x, known.low), known.high)) for x, known in ends)

    def identity(self) -> str:
        """A digest of the question."""
        system, found = self.system, hashlib.sha256()
        numbers: list[Any] = [self.step or 0]
        for variable, known in sorted(system.ranges.items()):
            numbers += [variable, *known]
        for block in system.blocks:
            whole, scale = block.entries.integers
            numbers += [scale, *whole.tolist()]
            found.update(np.r_[block.starts, block.columns].astype(np.int64).tobytes())
        texts = (
            x if isinstance(x, float) else f"{x.numerator:x}/{x.denominator:x}" for x in numbers
        )
        rules = self.clauses, self.strict is not None and sorted(self.strict), system.kinds.tolist()
        found.update(repr([*texts, rules]).encode())
        return found.hexdigest()
