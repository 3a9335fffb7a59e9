"""What the steps of a tree do to a branch. A ``bound`` step is judged elsewhere."""

from typing import Any, NamedTuple

from exactnn.base.errors import InvalidCertificate
from exactnn.base.numerals import excerpt
from exactnn.certificates.fields import demand, position
from exactnn.certificates.networks.circuit import Circuit
from exactnn.certificates.networks.forms import Form
from exactnn.certificates.networks.ranges import BOTTOM, TOP, Cut
from exactnn.certificates.networks.reading import Case, Constraint
from exactnn.certificates.networks.steps import (
    Bound,
    Side,
    first_rows,
    read_bound,
    read_definition,
    read_side,
    scaled,
)

Step = Bound | Form | Side | int | None
"""In turn: bound, define, the first side of a split, the clause to suppose, and close."""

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

    def __init__(self, circuit: Circuit, case: Case, one: int) -> None:
        self.one, starts = one, first_rows(circuit, case)
        self.lows, self.highs = [BOTTOM] * starts[-1], [TOP] * starts[-1]
        self.clauses = list(map(_holding, starts, case.clauses))
        self.left = (1 << len(case.clauses)) - 1
        """A bit for each clause that is not yet refuted."""
        self.is_void = self.supposes = self.has_begun = self.is_complete = False
        self.trail: list[tuple[int, Cut, Cut]] = []
        self.waiting: list[_Waiting] = []
        for v, (low, high) in enumerate([(1, 1), *case.domain.box]):
            self._narrow([] if low is None else [(v, False, (scaled(low, one), False))])
            self._narrow([] if high is None else [(v, True, (scaled(high, one), True))])
        self._narrow(_holding(len(circuit.sums), case.domain.where))

    def read(self, step: Any) -> Step:
        demand(not self.is_complete, "the tree is complete without it")
        name, count = step[0] if type(step) is list and step else None, len(self.lows)
        if type(name) is not str or _LENGTHS.get(name) != len(step):
            raise InvalidCertificate(f"{excerpt(step)} is no step")
        if name == "bound":
            return read_bound(step, count, self.one)
        if name == "split":
            return read_side(step[1], step[2], step[3], count, self.one)
        if name == "suppose":
            return position(step[1], len(self.clauses), "a clause")
        return read_definition(step[1], count) if name == "define" else None

    def take(self, step: Step) -> None:
        if isinstance(step, Bound):
            if step.conclusions:
                self._narrow(step.conclusions)
            else:
                self._end()
        elif isinstance(step, Form):
            demand(not self.has_begun, "a definition comes after another kind of step")
            self.lows.append(BOTTOM)
            self.highs.append(TOP)
        elif isinstance(step, tuple):
            v, is_below, cut = step
            self._wait(self.left, [(v, not is_below, cut)])
            self._narrow([step])
        elif step is None:
            # A clause that is supposed is among those that are left.
            demand(self.is_void or not self.left, "a clause is left, and no range is empty")
            self._end()
        else:
            demand(not self.supposes, "another clause is supposed")
            demand(self.left >> step & 1, "that clause is gone")
            self._wait(self.left ^ 1 << step, [])
            self.supposes = True
            self._narrow(self.clauses[step])
        self.has_begun = not isinstance(step, Form)

    def _narrow(self, sides: list[Side]) -> None:
        lows, highs = self.lows, self.highs
        for v, is_below, cut in sides:
            if self.waiting:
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
