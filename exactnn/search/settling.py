"""Branch and bound in exact arithmetic, for the leaves on which floats leave a tie.

It needs no bounds at all, so it also serves unbounded domains and numbers beyond the floats. Each
split fixes a gate for good, so it ends.
"""

from collections.abc import Iterator
from fractions import Fraction
from itertools import compress

import numpy as np

from exactnn.base.budget import Budget
from exactnn.circuit.circuit import Gate
from exactnn.exact.linear import dot, primitive
from exactnn.exact.rationals import Rationals, Vector
from exactnn.geometry.sets import Box, Polyhedron
from exactnn.lp.simplex import Outcome
from exactnn.relaxation import exact_program as program
from exactnn.relaxation.exact_forms import Form, exact_system
from exactnn.relaxation.exact_program import Line, Solver, quick_bounds
from exactnn.search.goal import Clause, Goal, Incumbent, better
from exactnn.search.parts import Leaf

Sides = dict[int, int]
"""The side that was taken at each open gate, by its column."""


def region_of(goal: Goal, box: np.ndarray) -> Polyhedron:
    """The part of the domain in a box of floats."""
    return goal.domain & Box(box.T.tolist(), floats="binary")


class Settlement:
    """Raises ``best`` to the exact optimum of one leaf, if that is higher."""

    def __init__(self, goal: Goal, leaf: Leaf, best: Incumbent | None, budget: Budget) -> None:
        self.best = best
        self._goal, self._leaf, self._budget = goal, leaf, budget
        circuit, cuts = goal.lowered, dict(leaf.part.cuts)
        self._system = exact_system(circuit, goal.sums, leaf.states, set(cuts), budget)
        self._clauses = list(compress(goal.clauses, leaf.part.ceilings > -np.inf))
        self._inputs = circuit.input_count
        self._variables = {c: k for k, c in enumerate(self._system.opened, 1 + self._inputs)}
        self._level = 1 + self._inputs + len(self._variables)
        self._region = region_of(goal, leaf.part.box)
        padding = (0,) * (len(self._variables) + 1)
        self._lines = [
            Line((*row, *padding), bool(self._region.strict >> k & 1))
            for k, row in enumerate(self._region.rows)
        ]
        sums = self._system.sums
        self._lines += [program.cut_line(self._gate(c), sums[c], side) for c, side in cuts.items()]

    def _gate(self, column: int) -> Gate:
        circuit = self._goal.lowered
        stage = int(np.searchsorted(circuit.starts, column, "right")) - 1
        return circuit.stages[stage].gates[column - circuit.starts[stage]]

    def is_level(self) -> bool:
        """Whether one exact pass shows that nothing here is news, as it does on a plateau."""
        box = self._goal.box & Box(self._leaf.part.box.T.tolist(), floats="binary")
        gates = {
            variable: (self._gate(column), self._system.sums[column], self._leaf.bounds[column])
            for column, variable in self._variables.items()
        }

        def is_no_news(margin: int) -> bool:
            is_strict = margin in self._goal.strict
            return any(
                not self._goal.is_advanced_by(self.best, bound, bound != 0 or not is_strict)
                for bound in quick_bounds(self._system.forms[margin], gates, box)
            )

        return all(any(map(is_no_news, clause.margins)) for clause in self._clauses)

    def dive(self) -> None:
        """Take the best of the one cell that the leaf's guess lies in."""
        for clause in self._goal.clauses:
            near = self._near(clause)
            if near is not None and not self._goal.is_settled_by(self.best):
                sides = {column: int(near[k] > 0) for column, k in self._variables.items()}
                self._examine(Solver(None, self._budget), self._program(clause, sides), sides)

    def run(self) -> None:
        for clause in self._clauses:
            self._search(clause)

    def _search(self, clause: Clause) -> None:
        solver = Solver(self._near(clause), self._budget)
        pending: list[Sides] = [{}]
        while pending and not self._goal.is_settled_by(self.best):
            self._budget.check()
            sides = pending.pop()
            if (split := self._examine(solver, self._program(clause, sides), sides)) is not None:
                column, first = split
                pending += [sides | {column: side} for side in (1 - first, first)]

    def _near(self, clause: Clause) -> np.ndarray | None:
        """All variables at the leaf's guess, in floats."""
        if self._leaf.guess is None or not np.isfinite(self._leaf.guess).all():
            return None
        near = np.r_[1.0, self._leaf.guess, np.zeros(len(self._variables))]

        def value(form: Form) -> float:
            return Rationals(np.array(form.row, dtype=object), form.scale).floats() @ near

        with np.errstate(all="ignore"):
            for column, variable in self._variables.items():
                total = value(self._system.sums[column])
                near[variable] = total > 0 if self._gate(column).kind == "step" else max(total, 0)
            return np.r_[near, min(value(self._system.forms[k]) for k in clause.margins)]

    def _program(self, clause: Clause, sides: Sides) -> list[Line]:
        lines, forms = list(self._lines), self._system.forms
        for column, variable in self._variables.items():
            gate, total = self._gate(column), self._system.sums[column]
            if column in sides:
                lines += program.fixed_lines(gate, total, variable, sides[column])
            else:
                lines += program.hull_lines(gate, total, variable, self._leaf.bounds[column])
        lines += [Line((*forms[k].row, 0)) for k in clause.conditions]
        lines += [program.line(forms[k], 1, self._level, -1) for k in clause.margins]
        lines += [Line((*forms[k].row, 0), True) for k in clause.margins if k in self._goal.strict]
        return lines

    def _level_from(self, value: Fraction) -> Line:
        return Line((-value.numerator, *[0] * (self._level - 1), value.denominator))

    def _examine(self, solver: Solver, lines: list[Line], sides: Sides) -> tuple[int, int] | None:
        """Take what one program shows. Returns a gate and its likelier side, if a split is due."""
        goal = self._goal
        top = solver.maximize((0,) * (self._level - 1) + (1,), lines)
        if top.status == "infeasible":
            return None
        if top.status == "unbounded" and not goal.is_satisfied_at_zero:
            return self._follow_ray(solver, lines, sides, top)
        if top.status == "optimal" and not goal.is_advanced_by(self.best, top.value, True):
            return None
        point: Vector | None = top.point
        if top.status == "unbounded" or not _meets_strictly(lines, top.point):
            wanted = Fraction(0) if goal.is_satisfied_at_zero else top.value
            point = solver.inner_point([*lines, self._level_from(wanted)])
        if point is None:
            return self._approach(solver, lines, sides, top)
        self.best = better(self.best, goal.incumbent_at(point[: self._inputs]))
        if goal.is_advanced_by(self.best, point[-1], True):
            split = self._misfit(point, sides)
            assert split is not None, "a point at which every gate is right has the program's value"
            return split
        return None

    def _approach(
        self, solver: Solver, lines: list[Line], sides: Sides, top: Outcome
    ) -> tuple[int, int] | None:
        """The optimum lies on a strict line, so it can at most be approached."""
        if not self._goal.is_advanced_by(self.best, top.value, False):
            return None
        if solver.inner_point(lines) is None:
            return None
        if (column := self._first_open(sides)) is not None:
            return self._misfit(top.point, sides) or (column, 1)
        self.best = Incumbent(top.value, top.point[: self._inputs], is_attained=False)
        return None

    def _follow_ray(
        self, solver: Solver, lines: list[Line], sides: Sides, top: Outcome
    ) -> tuple[int, int] | None:
        if (column := self._first_open(sides)) is not None:
            return column, int(dot(self._system.sums[column].row[1:], primitive(top.ray)) > 0)
        point = solver.inner_point(lines)
        if point and (start := self._goal.incumbent_at(point[: self._inputs])):
            self.best = start._replace(ray=top.ray[: self._inputs])
        return None

    def _first_open(self, sides: Sides) -> int | None:
        return next((column for column in self._variables if column not in sides), None)

    def _misfit(self, point: Vector, sides: Sides) -> tuple[int, int] | None:
        """The first open gate whose value at a program's point is not its true one."""
        whole = primitive((1, *point))
        for column, variable in self._variables.items():
            if column not in sides:
                gate, form = self._gate(column), self._system.sums[column]
                total = Fraction(dot(form.row, whole), form.scale * whole[0])
                is_on = total > 0 or (total == 0 and gate.on_at_zero)
                if point[variable - 1] != (is_on if gate.kind == "step" else max(total, 0)):
                    return column, int(is_on)
        return None

    def ties(self, value: Fraction) -> Iterator[Polyhedron]:
        """Where the goal's one clause has this value, which must be its greatest."""
        (clause,) = self._goal.clauses
        solver = Solver(self._near(clause), self._budget)
        pending: list[Sides] = [{}]
        while pending:
            sides = pending.pop()
            lines = [*self._program(clause, sides), self._level_from(value)]
            if solver.maximize((0,) * self._level, lines).status == "infeasible":
                continue
            if (column := self._first_open(sides)) is None:
                if not (found := self._in_inputs(lines, sides, value)).is_empty:
                    yield found
            else:
                pending += [sides | {column: s} for s in self._sides_met(solver, lines, column)]

    def _sides_met(self, solver: Solver, lines: list[Line], column: int) -> list[int]:
        """A ReLU that does not cross the tied points needs one side only."""
        if self._gate(column).kind == "step":
            return [0, 1]
        constant, *weights = self._system.sums[column].row
        for side, sign in ((0, 1), (1, -1)):
            far = solver.maximize([*(sign * weight for weight in weights), 0], lines)
            if far.status == "optimal" and far.value + sign * constant <= 0:
                return [side]
        return [0, 1]

    def _in_inputs(self, lines: list[Line], sides: Sides, value: Fraction) -> Polyhedron:
        """The lines with every gate and the level put in terms of the inputs."""
        size = 1 + self._inputs
        frame = np.zeros((self._level + 1, size), dtype=object)
        frame[:size], frame[-1, 0] = np.eye(size, dtype=object), value
        for column, variable in self._variables.items():
            form = self._system.sums[column]
            if sides[column] and self._gate(column).kind == "step":
                frame[variable, 0] = 1
            elif sides[column]:
                frame[variable] = (
                    np.array(form.row, dtype=object) @ frame[:-1] * Fraction(1, form.scale)
                )
        own = lines[len(self._region.rows) :]
        rows = [primitive(np.array(each.row, dtype=object) @ frame) for each in own]
        kept = [(row, each.is_strict) for row, each in zip(rows, own) if any(row) or each.is_strict]
        strict = sum(is_strict << k for k, (_, is_strict) in enumerate(kept))
        return self._region.cut([row for row, _ in kept], strict)


def _meets_strictly(lines: list[Line], point: Vector) -> bool:
    whole = primitive((1, *point))
    return all(dot(row, whole) > 0 for row, is_strict in lines if is_strict)
