"""Growing the tree that refutes a case, depth first."""

from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.result import Json
from exactnn.certificates.networks import circuit as natural
from exactnn.certificates.networks.reading import Case
from exactnn.search.proving.branch import UNBOUNDED, Ceiling, Circuit, Split
from exactnn.search.proving.cells import ExactProver, Piece, child_of, first_piece, input_lines
from exactnn.search.proving.draft import Draft, Rough
from exactnn.search.proving.programs import highest

if TYPE_CHECKING:
    from exactnn.search.proving.pruning import Pruner

_FEW_GATES = 8
"""So few are left to exact arithmetic, whose multipliers are the simplest."""
_LARGEST_TABLE = 2**28
"""Floats in the table of all variables as forms of each other."""


class _Waiting(NamedTuple):
    mark: int
    split: Split
    is_above: bool
    parent: Rough | Piece
    depth: int


def grow_tree(
    given: natural.Circuit, case: Case, budget: Budget, prunes: bool = True
) -> list[Json]:
    """The steps that refute a case, which must have no point.

    Without ``prunes``, floats bound the root alone: they cannot prove an equation.
    """
    if case.domain.has_empty_box or not case.clauses or case.domain.points is not None:
        return []
    draft = Draft(Circuit(given), case, budget)
    with np.errstate(all="ignore"):
        _Grower(draft, prunes).run()
    return draft.steps


class _Grower:
    def __init__(self, draft: Draft, prunes: bool) -> None:
        self._draft, self._branch, self._prunes = draft, draft.branch, prunes
        self._exact, self._pruner = ExactProver(draft), _pruner_for(draft)

    def run(self) -> None:
        node: Rough | Piece = Rough((), set(range(len(self._branch.clauses))))
        waiting: list[_Waiting] = []
        depth, done = 0, 0.0
        while True:
            node, split = self._work_on(node)
            if split is None:
                done += 0.5**depth
            else:
                self._draft.split(split)
                mark = len(self._branch.trail)
                waiting += [_Waiting(mark, split, side, node, depth + 1) for side in (True, False)]
            if not waiting:
                return
            self._draft.budget.report(done, f"{len(self._draft.steps):,} steps")
            node, depth = self._enter(waiting[-1]), waiting.pop().depth

    def _work_on(self, node: Rough | Piece) -> tuple[Rough | Piece, Split | None]:
        if isinstance(node, Rough):
            split = None
            if self._pruner is not None:
                with suppress(OverflowError):
                    split = self._pruner.work_on(node)
            if not node.clauses or (split is not None and self._prunes):
                return node, split
            node = first_piece(self._branch, node.cuts, node.clauses)
        return node, self._exact.work_on(node)

    def _enter(self, child: _Waiting) -> Rough | Piece:
        self._branch.back_to(child.mark)
        self._branch.take(child.split, child.is_above)
        parent, variable = child.parent, child.split.variable
        if isinstance(parent, Piece):
            return child_of(parent, self._branch, variable)
        is_gate = variable >= self._draft.circuit.first_gate
        return replace(
            parent, cuts=parent.cuts + (variable,) * is_gate, clauses=parent.clauses.copy()
        )


def _pruner_for(draft: Draft) -> "Pruner | None":
    """None where floats cannot help, or are not needed."""
    circuit = draft.circuit
    variables = len(circuit.sums)
    rows = [row for clause in draft.branch.clauses for row in clause]
    if (
        variables - circuit.first_gate <= _FEW_GATES
        or variables**2 > _LARGEST_TABLE
        or all(max(row.form.terms, default=0) < circuit.first_gate for row in rows)
        or not _bound_inputs(draft)
    ):
        return None
    from exactnn.search.proving.pruning import Pruner

    try:
        return Pruner(draft)
    except OverflowError:
        return None


def _bound_inputs(draft: Draft) -> bool:
    """Write lemmas that put the domain in a box. If it is unbounded or empty, write none."""
    branch, inputs = draft.branch, range(1, draft.circuit.first_gate)
    mark = len(branch.trail)
    for index, (form, _) in enumerate(branch.where):
        if len(read := form.terms.keys() - {0}) == 1:
            weight = Fraction(form.denominator, form.terms[variable := read.pop()])
            draft.lemma(variable, -1 if weight > 0 else 1, {}, {index: abs(weight)})
    for variable, sign in product(inputs, (1, -1)):
        if branch.ceilings[sign][variable] == UNBOUNDED:
            answer = highest(input_lines(branch), {variable: sign}, draft.budget)
            if answer is None:
                break
            draft.lemma(variable, sign, answer.sums, answer.rows)
    ends = [(branch.ceilings[1][k], branch.ceilings[-1][k]) for k in inputs]
    if all(UNBOUNDED not in pair and _has_room(*pair) for pair in ends):
        return True
    branch.back_to(mark)
    draft.steps.clear()
    return False


def _has_room(high: Ceiling, low: Ceiling) -> bool:
    return (high[0] + low[0], high[1] and low[1]) >= (0, True)
