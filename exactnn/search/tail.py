"""Upper bounds that follow from a network's last few gates alone, such as a clip on its output.

Such a bound is often the maximum, and is then reached on a plateau or all along a surface. Floats
cannot rule out any of those ties, so without it every region there would be solved exactly.
"""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from exactnn.base.budget import Budget
from exactnn.cells.maximum import MaximumJob
from exactnn.circuit.circuit import Circuit, Stage, Sums
from exactnn.exact.linear import independent_rows
from exactnn.exact.rationals import Rationals
from exactnn.geometry.sets import Box
from exactnn.runtime.jobs import Resources
from exactnn.search.goal import Goal


def capped(goal: Goal, gates: int) -> Goal:
    """The goal with its ``cap``, or without the clauses that cannot be met. None may be left.

    The tail is the last stages, as far as they have at most so many gates.
    """
    circuit = goal.lowered
    first = min(start for start in circuit.starts if circuit.starts[-1] - start <= gates)
    if first in (circuit.starts[0], circuit.starts[-1]):
        return goal

    def cap(form: int) -> Fraction | None:
        return _supremum(_tail(circuit, first, goal.sums.take([form])))

    def is_never_met(margin: int) -> bool:
        top = cap(margin)
        return top is not None and (top < 0 or (top == 0 and margin in goal.strict))

    if not goal.is_satisfied_at_zero:
        return replace(goal, cap=cap(0)) if len(goal.forms) == 1 else goal
    margins = {margin for clause in goal.clauses for margin in clause.margins}
    never = set(filter(is_never_met, margins))
    return replace(goal, clauses=tuple(c for c in goal.clauses if never.isdisjoint(c.margins)))


def _tail(circuit: Circuit, first: int, output: Sums) -> Circuit:
    """The gates from a column on, with free inputs in place of all that they read before it."""
    stages = circuit.stages[circuit.starts.index(first) :]
    blocks = []
    for sums in (*(stage.sums for stage in stages), output):
        block = np.zeros((len(sums), circuit.starts[-1]), dtype=sums.weights.values.dtype)
        block[:, sums.sources] = sums.weights.values
        blocks.append(Rationals(block, sums.weights.denominator))
    # Independent columns give the sums every value that all of the columns could.
    kept = independent_rows(Rationals.concatenate(blocks)[:, 1:first].T) or [0]
    columns = [0, *(1 + column for column in kept), *range(first, circuit.starts[-1])]
    ends = [start - first + 1 + len(kept) for start in circuit.starts if start >= first]
    *inner, outer = (Sums(np.arange(end), b[:, columns[:end]]) for b, end in zip(blocks, ends))
    none = np.zeros(0, dtype=np.int64)
    moved = tuple(Stage(sums, stage.gates) for sums, stage in zip(inner, stages))
    return Circuit(len(kept), moved, outer, none, none, {})


def _supremum(circuit: Circuit) -> Fraction | None:
    job = MaximumJob(circuit, Box([(None, None)] * circuit.input_count), Budget())
    job.run(Resources(workers=1))
    assert job.best is not None
    return job.best.value if job.best.ray is None else None
