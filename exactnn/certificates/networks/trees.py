"""Replaying a tree of steps, which shows that a case has no point."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from exactnn.base.errors import InvalidCertificate
from exactnn.base.numerals import excerpt
from exactnn.certificates.fields import demand, position
from exactnn.certificates.networks.bounds import System, judge
from exactnn.certificates.networks.circuit import Circuit
from exactnn.certificates.networks.ranges import BOTTOM, TOP, Cut
from exactnn.certificates.networks.reading import Case, Constraint
from exactnn.certificates.networks.steps import (
    Side,
    first_rows,
    from_version_1,
    read_bound,
    read_definition,
    read_side,
    scaled,
)

_LENGTHS = {"define": 2, "split": 4, "suppose": 2, "close": 1, "bound": 6}


class _Waiting(NamedTuple):
    """How to go on once the present branch has ended."""

    trail_length: int
    is_void: bool
    left: int
    supposes: bool
    sides: list[Side]


class Branch:
    """The ranges and the clauses of the present branch, and the way back to those that wait."""

    def __init__(self, circuit: Circuit, case: Case) -> None:
        self.system = system = System(circuit, case)
        self.lows, self.highs = [BOTTOM] * len(system.rows), [TOP] * len(system.rows)
        self.clauses = list(map(_holding, first_rows(circuit, case), case.clauses))
        self.left = (1 << len(case.clauses)) - 1
        """A bit for each clause that is not yet refuted."""
        self.is_void = self.supposes = self.has_begun = self.is_complete = False
        self.trail: list[tuple[int, Cut, Cut]] = []
        self.waiting: list[_Waiting] = []
        for v, (low, high) in enumerate([(1, 1), *case.domain.box]):
            self._narrow([] if low is None else [(v, False, (scaled(low, system.one), False))])
            self._narrow([] if high is None else [(v, True, (scaled(high, system.one), True))])
        self._narrow(_holding(len(circuit.sums), case.domain.where))

    def take(self, step: Any) -> None:
        demand(not self.is_complete, "the tree is complete without it")
        name = step[0] if type(step) is list and step else None
        if type(name) is not str or _LENGTHS.get(name) != len(step):
            raise InvalidCertificate(f"{excerpt(step)} is no step")
        count, one = len(self.lows), self.system.one
        if name == "bound":
            bound = read_bound(step, count, one)
            if not self.is_void:
                judge(self.system, bound, self.lows, self.highs)
            if bound.conclusions:
                self._narrow(bound.conclusions)
            else:
                self._end()
        elif name == "split":
            v, is_below, cut = read_side(step[1], step[2], step[3], count, one)
            self._wait(self.left, [(v, not is_below, cut)])
            self._narrow([(v, is_below, cut)])
        elif name == "suppose":
            clause = position(step[1], len(self.clauses), "a clause")
            demand(not self.supposes, "another clause is supposed")
            demand(self.left >> clause & 1, "that clause is gone")
            self._wait(self.left ^ 1 << clause, [])
            self.supposes = True
            self._narrow(self.clauses[clause])
        elif name == "close":
            # A clause that is supposed is among those that are left.
            demand(self.is_void or not self.left, "a clause is left, and no range is empty")
            self._end()
        else:
            demand(not self.has_begun, "a definition comes after another kind of step")
            self.system.rows.append(read_definition(step[1], count))
            self.system.kinds.append("linear")
            self.lows.append(BOTTOM)
            self.highs.append(TOP)
        self.has_begun = name != "define"

    def _narrow(self, sides: list[Side]) -> None:
        lows, highs = self.lows, self.highs
        for v, is_below, cut in sides:
            self.trail.append((v, lows[v], highs[v]))
            if is_below:
                highs[v] = min(highs[v], cut)
            else:
                lows[v] = max(lows[v], cut)
            self.is_void |= lows[v] >= highs[v]

    def _wait(self, left: int, sides: list[Side]) -> None:
        self.waiting.append(_Waiting(len(self.trail), self.is_void, left, self.supposes, sides))

    def _end(self) -> None:
        if not self.waiting:
            self.is_complete = True
            return
        length, self.is_void, self.left, self.supposes, sides = self.waiting.pop()
        for v, low, high in reversed(self.trail[length:]):
            self.lows[v], self.highs[v] = low, high
        del self.trail[length:]
        self._narrow(sides)


def _holding(first: int, constraints: list[Constraint]) -> list[Side]:
    return [(v, False, (0, each.strict)) for v, each in enumerate(constraints, first)]


def replay(circuit: Circuit, case: Case, steps: Iterable[Any], version: int) -> None:
    """Confirm that steps, in depth-first order, refute every clause on every branch."""
    branch, index = Branch(circuit, case), 0

    def counted() -> Iterator[Any]:
        nonlocal index
        for step in steps:
            yield step
            index += 1

    try:
        for step in from_version_1(counted(), circuit, case) if version == 1 else counted():
            branch.take(step)
    except InvalidCertificate as error:
        raise InvalidCertificate(f"step {index}: {error}") from error
    demand(branch.is_complete, "the steps end before every branch is refuted")
