"""Is there a network with so many hidden units? A SAT solver proposes, and exact LP refutes.

A variable says whether a hidden unit fires on a row. Whenever no unit can fire as proposed, the
exact LP gives rows with equal sums, and they become clauses. Every clause holds for all real
weights, up to the order and the signs of the hidden units, so "unsatisfiable" is a proof in which
no tolerance takes part. Rows join the formula only once a proposed network gets them wrong.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import require
from exactnn.tables.cube import cube_points
from exactnn.threshold.peeling import Design, Specification
from exactnn.threshold.units import RowTrade, ThresholdUnit, find_unit

_CONFLICTS = 2_000
"""The solver returns after so many conflicts, which lets the clock and Ctrl-C be seen."""
_PAIRED_ROWS = 128


class Encoding(NamedTuple):
    """The sizes up to which the formula is written out in advance, and not lazily."""

    tabulated_units: int = 6
    """An output that reads only so many hidden units has a variable for each of their patterns."""
    expanded_rows: int = 8
    """A trade of so many rows is turned into all of its clauses at once."""


class _Parallelograms:
    """Finds a + b = c + d among points that come one by one. No unit separates a, b from c, d."""

    def __init__(self) -> None:
        self._points: dict[int, list[int]] = {}
        self._pairs: dict[tuple[int, ...], list[dict[int, int]]] = defaultdict(list)

    def add(self, row: int, point: list[int]) -> Iterator[RowTrade]:
        if len(self._points) < _PAIRED_ROWS:
            self._points[row] = point
            for other, second in self._points.items():
                pair = {row: 2} if other == row else {row: 1, other: 1}
                alike = self._pairs[tuple(a + b for a, b in zip(point, second))]
                yield from (RowTrade(pair, earlier) for earlier in alike)
                alike.append(pair)


class SatSearch:
    """The search for one number of hidden units, advanced a step at a time."""

    def __init__(self, spec: Specification, units: int, encoding: Encoding) -> None:
        self.spec, self.units, self.encoding = spec, units, encoding
        self.design: Design | None = None
        self.refuted = False
        self._solver = require("pysat.solvers", "sat").Solver(name="cadical195")
        self._fresh = itertools.count(1)
        self._fires: dict[int, list[int]] = {}
        """For each row of the formula, the variable of each hidden unit."""
        self._parallelograms = _Parallelograms()
        self._known: dict[Any, ThresholdUnit | RowTrade] = {}
        # A hidden unit may be swapped for its negation. With one output, that makes every output
        # weight nonnegative. With more, it turns every hidden unit off on the first row.
        self._monotone = spec.on.shape[1] == 1
        self._equal_so_far = self._variables(units - 1)
        """Whether each unit has equalled the next on all rows so far."""
        self._solver.append_formula([[tied] for tied in self._equal_so_far])
        self.is_tabulated = units <= encoding.tabulated_units and not spec.skips
        self._patterns = cube_points(units) if self.is_tabulated else None
        self._answers = [self._tabulate() for _ in spec.on.T if self._patterns is not None]
        self._add_row(0)
        if not self._monotone:
            self._solver.append_formula([[-variable] for variable in self._fires[0]])

    def close(self) -> None:
        self._solver.delete()

    def step(self, budget: Budget) -> None:
        """A bounded amount of work, which may set ``design`` or ``refuted``."""
        self._solver.conf_budget(_CONFLICTS)
        satisfiable = self._solver.solve_limited()
        if not satisfiable:
            self.refuted = satisfiable is not None
            return
        model = np.array(self._solver.get_model()) > 0
        rows = np.array(list(self._fires))
        variables = np.array(list(self._fires.values()))
        fires = np.append(model, np.zeros(variables.max(), dtype=bool))[variables - 1]
        hidden = [self._hidden_unit(rows, column, budget) for column in fires.T]
        outputs = [self._output_unit(rows, fires, k, budget) for k in range(self.spec.on.shape[1])]
        if None not in hidden and None not in outputs:
            self._try(Design(hidden, outputs))  # type: ignore[arg-type]

    def _variables(self, count: int) -> list[int]:
        return list(itertools.islice(self._fresh, count))

    def _tabulate(self) -> list[int]:
        """A variable for an output's answer to each pattern of the hidden units."""
        answers = self._variables(2**self.units)
        parallelograms = _Parallelograms()
        for pattern, point in enumerate(cube_points(self.units).tolist()):
            for trade in parallelograms.add(pattern, point):
                self._forbid(*([answers[index] for index in side] for side in trade))
            for bit in range(self.units if self._monotone else 0):
                if pattern >> bit & 1:
                    self._solver.add_clause([-answers[pattern ^ 1 << bit], answers[pattern]])
        return answers

    def _forbid(self, first: Sequence[int], second: Sequence[int]) -> None:
        """One unit cannot fire on all of one side of a trade and on none of the other."""
        self._solver.add_clause([*(-variable for variable in first), *second])
        self._solver.add_clause([*(-variable for variable in second), *first])

    def _forbid_to_hidden(self, trade: RowTrade) -> None:
        for unit in range(self.units):
            self._forbid(*([self._fires[row][unit] for row in side] for side in trade))

    def _add_row(self, row: int) -> None:
        fires = self._fires[row] = self._variables(self.units)
        self._break_symmetry(fires)
        on, off = self.spec.on, self.spec.off
        for trade in self._parallelograms.add(row, self.spec.points[row].tolist()):
            self._forbid_to_hidden(trade)
            for first, second in (trade, trade[::-1]) if self.spec.skips else ():
                if (on[list(first)].all(axis=0) & off[list(second)].all(axis=0)).any():
                    self._break_trade(RowTrade(first, second), None)
        if self._patterns is not None:
            differs = (np.array(fires) * (1 - 2 * self._patterns)).tolist()
            for answers, sign in zip(self._answers, (on[row] * 1 - off[row]).tolist()):
                for literals, answer in zip(differs, answers if sign else ()):
                    self._solver.add_clause([*literals, sign * answer])

    def _break_symmetry(self, fires: list[int]) -> None:
        """Hidden units can be permuted, so their columns may be taken in lexicographic order."""
        still = self._variables(self.units - 1)
        for tied, stays, first, second in zip(self._equal_so_far, still, fires, fires[1:]):
            self._solver.append_formula(
                [[-tied, first, -second], [-tied, first, stays], [-tied, -second, stays]]
            )
        self._equal_so_far = still

    def _hidden_unit(
        self, rows: np.ndarray, fires: np.ndarray, budget: Budget
    ) -> ThresholdUnit | None:
        key = fires.tobytes()  # Rows only join at the end, so this names the labelling.
        if key not in self._known:
            found = self._known[key] = find_unit(
                self.spec.points, rows[fires], rows[~fires], budget
            )
            if isinstance(found, RowTrade):
                self._forbid_to_hidden(found)
        found = self._known[key]
        return found if isinstance(found, ThresholdUnit) else None

    def _output_unit(
        self, rows: np.ndarray, fires: np.ndarray, output: int, budget: Budget
    ) -> ThresholdUnit | None:
        features = np.hstack([self.spec.points[rows], fires]) if self.spec.skips else fires * 1
        sides = [np.flatnonzero(side[rows, output]) for side in (self.spec.on, self.spec.off)]
        key = output, features[:, -self.units :].astype(bool).tobytes()
        found = self._known.get(key) or find_unit(features, sides[0], sides[1], budget)
        if isinstance(found, ThresholdUnit):
            self._known[key] = found
            return found
        if self._patterns is not None:
            patterns = fires @ (1 << np.arange(self.units)[::-1])
            self._forbid(*([self._answers[output][patterns[i]] for i in side] for side in found))
        else:
            on, off = ({int(rows[i]): count for i, count in side.items()} for side in found)
            self._break_trade(RowTrade(on, off), fires[[*found.on, *found.off]])
        return None

    def _break_trade(self, trade: RowTrade, proposed: np.ndarray | None) -> None:
        """An output separates these rows only if some hidden unit fires more on one side.

        A row *helps* if the unit fires on it and it is on that side, or neither. More than half of
        all the counts must help, so every set with half of them holds a row that helps.
        """
        rows, counts = [*trade.on, *trade.off], [*trade.on.values(), *trade.off.values()]
        sides = np.repeat([1, -1], [len(trade.on), len(trade.off)])
        halves = _minimal_halves(counts) if len(rows) <= self.encoding.expanded_rows else None
        options = []
        for unit, sign in itertools.product(range(self.units), (1,) if self._monotone else (1, -1)):
            helps = (sign * sides * [self._fires[row][unit] for row in rows]).tolist()
            options.append(next(self._fresh))
            if halves is None and proposed is not None:
                sets: Any = [np.flatnonzero(proposed[:, unit] != (sign * sides > 0))]
            else:
                sets = halves
            self._solver.append_formula([[-options[-1], *(helps[i] for i in s)] for s in sets])
        self._solver.add_clause(options)

    def _try(self, design: Design) -> None:
        """Accept a design that is right on every row, or add some rows that it gets wrong."""
        features = self.spec.features(design.hidden)
        fired = np.column_stack([unit.fires(features) for unit in design.outputs])
        wrong = np.flatnonzero(((self.spec.on & ~fired) | (self.spec.off & fired)).any(axis=1))
        if not len(wrong):
            self.design = design
        for row in {*wrong[:1].tolist(), *wrong[len(wrong) // 2 :][:1].tolist()}:
            self._add_row(row)


def _minimal_halves(counts: list[int]) -> list[tuple[int, ...]]:
    """The minimal sets of positions that hold at least half of the total count."""
    half = sum(counts) // 2
    return [
        chosen
        for size in range(1, len(counts) + 1)
        for chosen in itertools.combinations(range(len(counts)), size)
        if 0 <= sum(counts[i] for i in chosen) - half < min(counts[i] for i in chosen)
    ]
