"""Work on a branch of a bounded domain: floats propose lemmas, refutations and the next split.

A step costs the checker about as much as a linear program costs here, so a short proof is worth
strong bounds: each open gate gets its own two programs, where those are small.
"""

from collections.abc import Collection

import numpy as np

from exactnn.search.proving.branch import ON, OPEN, UNBOUNDED, Split
from exactnn.search.proving.draft import Draft, Rough
from exactnn.search.proving.levels import Block, Level, block_of, levels_of, require_moderate
from exactnn.search.proving.relaxation import (
    Group,
    Program,
    Solution,
    Source,
    rounded,
    rounded_rows,
    short,
    substituted_back,
)

_LEMMA_BITS = 20
_REFUTATION_BITS = 40
_SMALL_PROGRAM = 30_000
"""Entries. A larger program is solved for the clauses only."""
_GAIN = 0.05
"""The share of a range that a lemma must cut off, unless it fixes the gate."""
_TIE = 1e-8
_HALVED_INPUTS = 6
_FEW_GATES = 12


class Pruner:
    """Raises OverflowError where floats cannot hold the numbers."""

    def __init__(self, draft: Draft) -> None:
        self._draft, self._branch, circuit = draft, draft.branch, draft.circuit
        self._levels, self._variables = levels_of(circuit), len(circuit.sums)
        self._where = block_of(circuit, [row.form for row in draft.branch.where])
        self._clauses = [
            block_of(circuit, [row.form for row in rows]) for rows in draft.branch.clauses
        ]

    def work_on(self, node: Rough) -> Split | None:
        """Take the clauses that are refuted out of the node. None if no split is worth making."""
        self._start()
        for level in self._levels:
            self._add_level(level, node.cuts)
        hardest = None
        for number in sorted(node.clauses):
            found = self._deepest(number)
            if found and found.value < 0 and self._refute(number, found):
                node.clauses.remove(number)
            elif found and (hardest is None or found.value > hardest.value):
                hardest = found
        return self._split(node, hardest) if hardest and hardest.value > _TIE else None

    def _start(self) -> None:
        first = self._draft.circuit.first_gate
        self._box = np.array(self._ranges(np.arange(1, first)))
        require_moderate(self._box)
        self._groups: list[Group] = []
        self._width = first
        self._values = np.zeros((self._variables, first + self._branch.states[first:].count(OPEN)))
        """Each variable as a form of the columns."""
        np.fill_diagonal(self._values[:first], 1)
        self._program = Program(self._box, self._variables)
        rows = [Source(False, index, 1.0) for index in range(len(self._branch.where))]
        self._program.add_conditions(self._forms(self._where), rows)

    def _forms(self, block: Block) -> np.ndarray:
        forms = block.weights @ self._values[block.sources, : self._width]
        require_moderate(forms)
        return forms

    def _ranges(self, variables: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        def ends(sign: int) -> np.ndarray:
            pairs = ((self._branch.ceilings[sign][k], sums[k]) for k in variables.tolist())
            return np.array(
                [np.inf if c == UNBOUNDED else c[0] / f.denominator for c, f in pairs], dtype=float
            )

        sums = self._draft.circuit.sums
        return -ends(-1), ends(1)

    def _states(self, gates: np.ndarray) -> np.ndarray:
        return np.array([self._branch.states[gate] for gate in gates.tolist()])

    def _add_level(self, level: Level, cuts: Collection[int]) -> None:
        """A lemma rests on no split of a later level, so the splits alone describe the branch."""
        gates, sums, is_step = level.gates, self._forms(level.sums), level.is_step
        states = self._states(gates)
        split = np.flatnonzero([gate in cuts for gate in gates.tolist()])
        signs = np.where(states[split] == ON, 1.0, -1.0)
        sources = [Source(True, gate, sign) for gate, sign in zip(gates[split], signs)]
        self._program.add_conditions(signs[:, None] * sums[split], sources)
        self._tighten(gates[states == OPEN], sums[states == OPEN])
        states = self._states(gates)
        on, opened = states == ON, states == OPEN
        self._values[gates[on & ~is_step], : self._width] = sums[on & ~is_step]
        self._values[gates[on & is_step], 0] = 1
        if opened.any():
            low, high = self._ranges(gates[opened])
            require_moderate(np.r_[low, high, 1e-24 / (high - low)])
            group = Group(self._width, gates[opened], sums[opened], low, high, is_step[opened])
            self._values[group.gates, group.columns] = np.eye(len(group.gates))
            self._width += len(group.gates)
            self._groups.append(group)
            self._program.add_gates(group)

    def _tighten(self, gates: np.ndarray, sums: np.ndarray) -> None:
        forms, count = np.vstack([sums, -sums]), len(gates)
        bounds, multipliers = substituted_back(forms, self._groups, self._box, self._variables)
        low, high = self._ranges(gates)
        known = np.r_[high, -low]
        best = np.fmin(known, bounds)
        for place, gate in enumerate(gates.tolist()):
            width = best[place] + best[count + place]
            for line in sorted((place, count + place), key=bounds.__getitem__):
                bound, own, rows = bounds[line], multipliers[line], {}
                if bound > 0 and 0 < self._program.size < _SMALL_PROGRAM:
                    found = self._program.highest(forms[line], self._draft.budget.remaining)
                    if found and found.value < bound:
                        bound, own, rows = found.value, found.sums, found.rows
                if bound <= 0 or bound < known[line] - _GAIN * width:
                    weights = rounded_rows(rows, _LEMMA_BITS)
                    sign = 1 if line == place else -1
                    self._draft.lemma(gate, sign, rounded(own, _LEMMA_BITS), weights)
                if self._branch.states[gate] != OPEN:
                    break
            self._draft.check_time()

    def _deepest(self, clause: int) -> Solution | None:
        forms, first = self._forms(self._clauses[clause]), len(self._branch.where)
        sources = [Source(False, first + index, 1.0) for index in range(len(forms))]
        return self._program.deepest(forms, sources, self._draft.budget.remaining)

    def _refute(self, clause: int, found: Solution) -> bool:
        rows = rounded_rows(found.rows, _REFUTATION_BITS)
        return self._draft.refute(clause, rounded(found.sums, _REFUTATION_BITS), rows)

    def _split(self, node: Rough, found: Solution) -> Split | None:
        """Split where the relaxation adds most to the program's value."""
        blame = np.zeros(self._variables)
        for group in self._groups:
            sums = group.sums @ found.point[: group.start]
            true = np.where(group.is_step, sums > 0, np.maximum(sums, 0))
            misfit = np.abs(found.point[group.columns] - true) / group.heights
            score = found.prices[group.gates] * group.reaches + _TIE * misfit
            blame[group.gates] = np.where(misfit > 1e-6, score, 0)
        if not blame.any():
            return None
        widths = self._box[1] - self._box[0]
        if self._should_halve(node, int(np.count_nonzero(widths))):
            axis = int(np.argmax(self._blame_inputs(blame, widths)))
            low, high = self._box[:, axis]
            if high - low > 1e-6 * max(-low, high):
                return Split(1 + axis, short((low + high) / 2, 2 * _LEMMA_BITS))
        return Split(int(np.argmax(blame)), 0)

    def _should_halve(self, node: Rough, inputs: int) -> bool:
        """Only while it fixes gates: halving never ends where many of them meet."""
        opened = self._width - self._draft.circuit.first_gate
        if opened <= 0.9 * node.open_gates:
            node.open_gates, node.stalls = opened, 0
        node.stalls += 1
        return node.stalls <= inputs <= _HALVED_INPUTS and opened > _FEW_GATES

    def _blame_inputs(self, blame: np.ndarray, widths: np.ndarray) -> np.ndarray:
        """Share out each gate's blame by how far each input moves its sum."""
        moves, scores = np.zeros((self._width, len(widths))), np.zeros(len(widths))
        moves[1 : 1 + len(widths)] = np.diag(widths)
        for group in self._groups:
            own = group.sums @ moves[: group.start]
            moves[group.columns] = own * (group.heights / group.reaches)[:, None]
            shares = np.abs(own) + 1e-9 * widths
            scores += blame[group.gates] @ (shares / shares.sum(axis=1, keepdims=True))
        return scores
