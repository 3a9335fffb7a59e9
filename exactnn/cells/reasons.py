"""Why a gate is stable on a cell, or a clause false there: multipliers, and what they rest on.

A *fact* is a number. With n columns, g says that gate g is on, n + g that it is off, and 2n + k
that clause k is false. Sets of facts are bitsets.
"""

from collections.abc import Sequence
from heapq import heapify, heappop, heappush
from math import gcd
from operator import mul
from typing import Any, NamedTuple

import numpy as np

from exactnn.circuit.circuit import Circuit
from exactnn.circuit.integers import IntegerCircuit
from exactnn.geometry.homogeneous import Row, negated, unit

_MOST_LISTED = 48
"""A reason that reads more gates than this leaves their multipliers to the checker."""
_REMEMBERED_REASONS = 32
"""For each fact."""
_REMEMBERED_FORMS = 2**16

Condition = tuple[int, bool]
"""An output of the circuit, and whether it is to be positive and not just nonnegative."""


class Side(NamedTuple):
    """An inequality that holds on a cell: ``sign`` times a column's pre-activation is ``row``."""

    row: Row
    is_strict: bool
    column: int = 0
    """0 for an inequality that needs no multiplier: a side of the box, or 1 > 0."""
    sign: int = 1
    fact: int = 0
    """The bitset of the fact that says so, if there is one."""


class Reason(NamedTuple):
    """It proves its fact wherever its premises hold."""

    premises: int
    cuts: int
    """The premises that must be cuts of the cell: a lemma would be circular there, or too weak."""
    multipliers: tuple[tuple[int, int], ...]
    is_complete: bool
    """If not, each gate that is on also passes its coefficient back to its sources."""


class Reasons:
    """A circuit of plain ReLUs and steps in integers, whose outputs count as further columns.

    What it remembers is true on every cell, so tasks and threads share it.
    """

    def __init__(self, circuit: Circuit) -> None:
        self.circuit, self.first, self.count = circuit, circuit.starts[0], circuit.starts[-1]
        self.gates = (1 << self.count) - (1 << self.first)
        gates = [gate for stage in circuit.stages for gate in stage.gates]
        self.steps = {g for g, gate in enumerate(gates, self.first) if gate.kind == "step"}
        self.stage_starts = [0] * self.first
        """For each column, the first of its stage."""
        self._rows: list[list[tuple[int, int]]] = [[] for _ in range(self.first)]
        self._scales, self._ancestors = [1] * self.first, [0] * self.first
        integers = IntegerCircuit(circuit)
        for index, (start, sums) in enumerate(zip(circuit.starts, integers.sums)):
            weights, scale = integers.stage(index)
            for row in weights:
                used = np.flatnonzero(row)
                self._add(list(zip(sums.sources[used].tolist(), row[used].tolist())), scale, start)
        self._axes = [unit(k, self.first) for k in range(self.first)]
        self._forms: dict[tuple[int, int], tuple[Row, int]] = {}
        self._found: dict[int, tuple[Reason, ...]] = {}

    def _add(self, row: list[tuple[int, int]], scale: int, start: int) -> None:
        ancestors = 0
        for source, _ in row:
            ancestors |= self._ancestors[source] | 1 << source
        self._rows.append(row)
        self._scales.append(scale)
        self._ancestors.append(ancestors & self.gates)
        self.stage_starts.append(start)

    def __reduce__(self) -> tuple[Any, ...]:
        return Reasons, (self.circuit,)

    def facts(self, on: int, gates: int) -> int:
        """That each of some gates has the state that ``on`` gives it."""
        return gates & on | (gates & ~on) << self.count

    def side(self, column: int, sign: int, is_strict: bool, on: int, fact: int = 0) -> Side:
        row = self._form(column, on)[0]
        return Side(row if sign > 0 else negated(row), is_strict, column, sign, fact)

    def _form(self, column: int, on: int) -> tuple[Row, int]:
        """A pre-activation times its scale, and the gates on whose states that depends."""
        key = column, on & self._ancestors[column]
        if (found := self._forms.get(key)) is None:
            weights, forms, read = [0], [self._axes[0]], 0
            for source, weight in self._rows[column]:
                read |= 1 << source
                if source < self.first:
                    form = self._axes[source]
                elif not on >> source & 1:
                    continue
                elif source in self.steps:
                    form = self._axes[0]
                else:
                    form, deeper = self._form(source, on)
                    read |= deeper
                weights.append(weight)
                forms.append(form)
            found = tuple([sum(map(mul, weights, axis)) for axis in zip(*forms)]), read & self.gates
            if len(self._forms) >= _REMEMBERED_FORMS:
                self._forms.clear()
            self._forms[key] = found
        return found

    def recall(self, fact: int, true: int, cuts: int) -> Reason | None:
        """A reason from another cell that holds here too."""
        false = ~true
        for reason in self._found.get(fact, ()):
            if not (reason.premises & false or reason.cuts & ~cuts):
                return reason
        return None

    def build(self, fact: int, sides: Sequence[tuple[Side, int]], on: int, cuts: int) -> Reason:
        """From sides with weights, under which they add up to 0 on the cell. It is remembered."""
        added, premises, read = dict[int, int](), 0, 0
        for side, weight in sides:
            if side.column:
                added[side.column] = added.get(side.column, 0) + side.sign * weight
                premises |= side.fact
                read |= self._form(side.column, on)[1]
        cuts &= premises
        is_complete = read.bit_count() <= _MOST_LISTED
        premises |= self._substitute(added, on) if is_complete else self.facts(on, read)
        true = [(column, m * self._scales[column]) for column, m in added.items() if m]
        # The checker's shortcut rounds what it passes back, unless the scales keep that whole.
        common = gcd(*[m for _, m in true]) if is_complete else gcd(*added.values())
        reason = Reason(premises, cuts, tuple([(v, m // common) for v, m in true]), is_complete)
        self._found[fact] = (reason, *self._found.get(fact, ())[: _REMEMBERED_REASONS - 1])
        return reason

    def _substitute(self, multipliers: dict[int, int], on: int) -> int:
        """Add the multipliers of the gates that are read, and return the facts that they need.

        A ReLU is at least each of its pieces, and a step lies between its two. So where a gate's
        coefficient has the right sign, its state need not be proved.
        """
        coefficients, pending = dict.fromkeys(multipliers, 0), [-v for v in multipliers]
        heapify(pending)
        premises, first = 0, self.first
        while pending:
            column = -heappop(pending)
            if c := coefficients[column]:
                if not on >> column & 1:
                    premises |= (c > 0) << self.count + column
                elif column in self.steps:
                    premises |= (c < 0) << column
                else:
                    premises |= (c > 0) << column
                    multipliers[column] = multipliers.get(column, 0) + c
            if m := multipliers.get(column):
                for source, weight in self._rows[column]:
                    if source in coefficients:
                        coefficients[source] += m * weight
                    elif source >= first:
                        coefficients[source] = m * weight
                        heappush(pending, -source)
        return premises
