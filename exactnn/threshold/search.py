"""Is there a network with so many hidden units? A SAT solver proposes, and exact LP refutes.

A variable says whether a hidden unit fires on a row. Whenever no unit can fire as proposed, the
exact LP gives rows with equal sums, and they become clauses. Every clause holds for all real
weights, up to the order and the signs of the hidden units, so "unsatisfiable" is a proof in which
no tolerance takes part. Rows join the formula only once a proposed network gets them wrong.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import require
from exactnn.tables.cube import cube_points
from exactnn.threshold.peeling import Demands, Design
from exactnn.threshold.units import Balance, Unit, find_unit

_CONFLICTS = 2_000
"""The solver returns after so many conflicts, which lets the clock and Ctrl-C be seen."""
_TABULATED_UNITS = 6
"""Up to here, an output that reads only hidden units has a variable for each of their patterns."""
_SPELLED_OUT = 8
"""A balance of at most so many rows is turned into all of its clauses at once."""
_PAIRED_ROWS = 128


class _Parallelograms:
    """Finds a + b = c + d among points that come one by one. No unit parts a, b from c, d."""

    def __init__(self) -> None:
        self._points: dict[int, list[int]] = {}
        self._pairs: dict[tuple[int, ...], list[dict[int, int]]] = defaultdict(list)

    def add(self, row: int, point: list[int]) -> Iterator[Balance]:
        if len(self._points) < _PAIRED_ROWS:
            self._points[row] = point
            for other, second in self._points.items():
                pair = {row: 2} if other == row else {row: 1, other: 1}
                alike = self._pairs[tuple(a + b for a, b in zip(point, second))]
                yield from (Balance(pair, earlier) for earlier in alike)
                alike.append(pair)


class Search:
    """The search for one number of hidden units, advanced a step at a time."""

    def __init__(self, demands: Demands, units: int) -> None:
        self.demands, self.units = demands, units
        self.design: Design | None = None
        self.refuted = False
        self._solver = require("pysat.solvers", "sat").Solver(name="cadical195")
        self._fresh = itertools.count(1)
        self._fires: dict[int, list[int]] = {}
        """For each row of the formula, the variable of each hidden unit."""
        self._parallelograms = _Parallelograms()
        self._known: dict[Any, Unit | Balance] = {}
        # A hidden unit may be swapped for its negation. With one output, that makes every output
        # weight nonnegative. With more, it turns every hidden unit off on the first row.
        self._monotone = demands.on.shape[1] == 1
        self._tied = self._variables(units - 1)
        """Whether each unit has equalled the next on all rows so far."""
        self._solver.append_formula([[tied] for tied in self._tied])
        self._patterns = (
            cube_points(units) if units <= _TABULATED_UNITS and not demands.skips else None
        )
        self._answers = [self._tabulate() for _ in demands.on.T if self._patterns is not None]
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
        outputs = [
            self._output_unit(rows, fires, k, budget) for k in range(self.demands.on.shape[1])
        ]
        if None not in hidden and None not in outputs:
            self._try(Design(hidden, outputs))  # type: ignore[arg-type]

    def _variables(self, count: int) -> list[int]:
        return list(itertools.islice(self._fresh, count))

    def _tabulate(self) -> list[int]:
        """A variable for an output's answer to each pattern of the hidden units."""
        answers = self._variables(2**self.units)
        parallelograms = _Parallelograms()
        for pattern, point in enumerate(cube_points(self.units).tolist()):
            for balance in parallelograms.add(pattern, point):
                self._forbid(*([answers[index] for index in side] for side in balance))
            for bit in range(self.units if self._monotone else 0):
                if pattern >> bit & 1:
                    self._solver.add_clause([-answers[pattern ^ 1 << bit], answers[pattern]])
        return answers

    def _forbid(self, first: Sequence[int], second: Sequence[int]) -> None:
        """One unit cannot fire on all of one side of a balance and on none of the other."""
        self._solver.add_clause([*(-variable for variable in first), *second])
        self._solver.add_clause([*(-variable for variable in second), *first])

    def _forbid_to_hidden(self, balance: Balance) -> None:
        for unit in range(self.units):
            self._forbid(*([self._fires[row][unit] for row in side] for side in balance))

    def _add_row(self, row: int) -> None:
        fires = self._fires[row] = self._variables(self.units)
        self._keep_in_order(fires)
        on, off = self.demands.on, self.demands.off
        for balance in self._parallelograms.add(row, self.demands.points[row].tolist()):
            self._forbid_to_hidden(balance)
            for first, second in (balance, balance[::-1]) if self.demands.skips else ():
                if (on[list(first)].all(axis=0) & off[list(second)].all(axis=0)).any():
                    self._require_imbalance(Balance(first, second), None)
        if self._patterns is not None:
            differs = (np.array(fires) * (1 - 2 * self._patterns)).tolist()
            for answers, sign in zip(self._answers, (on[row] * 1 - off[row]).tolist()):
                for literals, answer in zip(differs, answers if sign else ()):
                    self._solver.add_clause([*literals, sign * answer])

    def _keep_in_order(self, fires: list[int]) -> None:
        """Hidden units can be permuted, so their columns may be taken in lexicographic order."""
        still = self._variables(self.units - 1)
        for tied, stays, first, second in zip(self._tied, still, fires, fires[1:]):
            self._solver.append_formula(
                [[-tied, first, -second], [-tied, first, stays], [-tied, -second, stays]]
            )
        self._tied = still

    def _hidden_unit(self, rows: np.ndarray, fires: np.ndarray, budget: Budget) -> Unit | None:
        key = fires.tobytes()  # Rows only join at the end, so this names the labelling.
        if key not in self._known:
            found = self._known[key] = find_unit(
                self.demands.points, rows[fires], rows[~fires], budget
            )
            if isinstance(found, Balance):
                self._forbid_to_hidden(found)
        found = self._known[key]
        return found if isinstance(found, Unit) else None

    def _output_unit(
        self, rows: np.ndarray, fires: np.ndarray, output: int, budget: Budget
    ) -> Unit | None:
        features = (
            np.hstack([self.demands.points[rows], fires * 1]) if self.demands.skips else fires * 1
        )
        sides = [np.flatnonzero(side[rows, output]) for side in (self.demands.on, self.demands.off)]
        key = output, features[:, -self.units :].astype(bool).tobytes()
        found = self._known.get(key) or find_unit(features, sides[0], sides[1], budget)
        if isinstance(found, Unit):
            self._known[key] = found
            return found
        if self._patterns is not None:
            patterns = fires @ (1 << np.arange(self.units)[::-1])
            self._forbid(*([self._answers[output][patterns[i]] for i in side] for side in found))
        else:
            on, off = ({int(rows[i]): count for i, count in side.items()} for side in found)
            self._require_imbalance(Balance(on, off), fires[[*found.on, *found.off]])
        return None

    def _require_imbalance(self, balance: Balance, proposed: np.ndarray | None) -> None:
        """An output parts these rows only if some hidden unit fires more on one side.

        A row *helps* if the unit fires on it and it is on that side, or neither. More than half of
        all the counts must help, so every set with half of them holds a row that helps.
        """
        rows, counts = [*balance.on, *balance.off], [*balance.on.values(), *balance.off.values()]
        sides = np.repeat([1, -1], [len(balance.on), len(balance.off)])
        halves = _least_halves(counts) if len(rows) <= _SPELLED_OUT else None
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
        features = self.demands.features(design.hidden)
        fired = np.column_stack([unit.fires(features) for unit in design.outputs])
        wrong = np.flatnonzero(
            ((self.demands.on & ~fired) | (self.demands.off & fired)).any(axis=1)
        )
        if not len(wrong):
            self.design = design
        for row in {*wrong[:1].tolist(), *wrong[len(wrong) // 2 :][:1].tolist()}:
            self._add_row(row)


def _least_halves(counts: list[int]) -> list[tuple[int, ...]]:
    """The minimal sets of positions that hold at least half of the total count."""
    half = sum(counts) // 2
    return [
        chosen
        for size in range(1, len(counts) + 1)
        for chosen in itertools.combinations(range(len(counts)), size)
        if 0 <= sum(counts[i] for i in chosen) - half < min(counts[i] for i in chosen)
    ]
