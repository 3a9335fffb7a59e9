"""One node in exact arithmetic, for ties, unbounded domains and numbers beyond the floats.

The node is refuted, or its optimum is found, or it is split. Each split fixes a gate for good or
takes points out of a grid, so the search ends.
"""

from fractions import Fraction
from typing import Any

import numpy as np

from exactnn.base.budget import Budget
from exactnn.exact.rationals import Rationals, Vector
from exactnn.relaxation import records as r
from exactnn.relaxation.exact_forms import exact_forms, gate_states
from exactnn.relaxation.exact_program import ExactProgram, Solution, range_at
from exactnn.relaxation.system import Range
from exactnn.search.log import Writer
from exactnn.search.parts import EXACT, Part
from exactnn.search.problem import Incumbent, Problem, better

OFF = Range(high=0)

_FAR = 2**40


class Settlement:
    """After ``run``, ``steps`` is the node's share of the proof, with None for each child."""

    def __init__(
        self,
        problem: Problem,
        part: Part,
        best: Incumbent | None,
        writer: Writer | None,
        budget: Budget,
    ) -> None:
        self.best, self.steps = best, list[Any]()
        self._problem, self._system, self._part = problem, problem.system, part
        self._writer, self._budget = writer, budget

    def run(self) -> list[Part]:
        """Returns the children, the likelier one first."""
        if self._part.clause < 0:
            return self._by_clauses()
        self._part = self._part.within(self._problem.demands(self._part.clause, self.best))
        while self._rounds_to_quanta():
            self._budget.check()
            node, _, _, _, _, ends, guess, _ = self._part
            program = ExactProgram(self._system, node, ends, guess, not self._writer, self._budget)
            if (children := self._examine(program)) is not None:
                return children
        self.steps.append(["close"])
        return []

    def _by_clauses(self) -> list[Part]:
        part, children = self._part, []
        clauses = np.flatnonzero(part.alive).tolist()
        splits = part.splits + (len(clauses) - 1).bit_length()
        for clause in clauses:
            alive = np.arange(len(part.alive)) == clause
            children.append(part.with_level(clause=clause, splits=splits)._replace(alive=alive))
            self.steps += [*self._writer.suppose(clause), None] if self._writer else []
        self.steps.append(["close"])
        return children

    def _range(self, variable: int) -> Range:
        return range_at(self._system, self._part.node, self._part.ends, variable)

    def _rounds_to_quanta(self) -> bool:
        """Round the ranges that the program will have. False if one is empty."""
        system, narrower = self._system, {}
        imposed = np.flatnonzero(self._part.node[system.first :, r.IMPOSED]) + system.first
        for variable in [*range(1, system.first), *imposed.tolist()]:
            known = self._range(variable)
            if (rounded := known.rounded(system.quanta.get(variable))) != known:
                narrower[variable] = rounded
                self.steps += [self._writer.rounding(variable, rounded)] if self._writer else []
            if rounded.is_empty:
                return False
        self._part = self._part.within(narrower)
        return True

    def _examine(self, program: ExactProgram) -> list[Part] | None:
        """The children, or None if the program must be solved again with more imposed."""
        problem = self._problem
        margins = problem.clauses[self._part.clause].margins
        found = top = program.maximize(margins)
        if top.status == "infeasible" or (
            top.status == "optimal" and self._is_refuted_by(program, top)
        ):
            return self._refuted(program, top)
        if top.status == "optimal":
            self._part = self._part.with_level(
                ceiling=min(self._part.ceiling, Range(high=top.level).floats()[1])
            )
            if self._takes(top):
                return []
        if problem.is_satisfied_at_zero and not (top.is_inside and top.status == "optimal"):
            if not (found := program.inner_point()).is_inside:
                return self._refuted(program, found)
        elif top.status == "unbounded":
            return self._without_optimum(program, top)
        elif not top.is_inside and not (found := program.inner_point(margins, top.level)).is_inside:
            is_news = self.best is None or self.best.is_beaten_by(top.level, False)
            return self._without_optimum(program, top) if is_news else []
        if found is not top and self._takes(top._replace(point=found.point)):
            return []
        return self._mend(program, found)

    def _is_refuted_by(self, program: ExactProgram, top: Solution) -> bool:
        if not self._problem.is_satisfied_at_zero:
            return self.best is not None and not self.best.is_beaten_by(top.level)
        # At the level 0, a margin with a positive multiplier is at 0 or at the end of its range.
        margins = self._problem.clauses[self._part.clause].margins
        ends = (program.ranges[v] for v in margins if top.multipliers.get(v, 0) > 0)
        return top.level == 0 and any(known.low == 0 and known.is_low_open for known in ends)

    def _takes(self, top: Solution) -> bool:
        """Take the true value at a program's point. True if the node then has nothing better."""
        self.best = best = better(self.best, self._problem.incumbent_at(top.point))
        return best is not None and (
            self._problem.is_settled_by(best) or not best.is_beaten_by(top.level)
        )

    def _refuted(self, program: ExactProgram, found: Solution) -> list[Part]:
        if self._writer:
            self.steps.append(self._writer.refutation(found.multipliers, program.open))
        return []

    def _mend(self, program: ExactProgram, found: Solution) -> list[Part] | None:
        """Deal with the first variable that has another value in the program than in truth."""
        system, node = self._system, self._part.node
        sums = system.sums_at(found.point)
        assumed, signs = program.forms.assumed, sums.signs
        is_on, least = node[assumed, r.HIGH] > 0, system.kinds[assumed] == r.STEP
        wrong = assumed[np.where(is_on, signs[assumed] < least, signs[assumed] > 0)]
        self._part = self._part._replace(guess=Rationals.of(found.point).floats())
        for gate in program.open:
            value = sums[gate] > 0 if system.kinds[gate] == r.STEP else max(sums[gate], 0)
            if value != found.gates[gate] and not (wrong < gate).any():
                return self._split(gate, OFF.rest if sums[gate] > 0 else OFF)
        if self._imposes(wrong):
            return None
        step = self._problem.step
        assert step is not None, "where every gate is right, a point has the program's value"
        axis = max(
            range(len(found.point)),
            key=lambda k: min(found.point[k] % step, -found.point[k] % step),
        )
        assert found.point[axis] % step, "a point of the grid has the program's value"
        return self._split(1 + axis, Range(high=found.point[axis] // step * step))

    def _without_optimum(self, program: ExactProgram, top: Solution) -> list[Part] | None:
        """The level is unbounded, or approached at a strict line. It counts once all is affine."""
        if not (inner := program.inner_point()).is_inside:
            return []
        if program.open:
            far = tuple(x + _FAR * way for x, way in zip(top.point or inner.point, top.ray))
            gate = program.open[0]
            return self._split(gate, OFF.rest if self._system.sums_at(far)[gate] > 0 else OFF)
        if self._imposes(program.forms.assumed):
            return None
        if self._problem.step is not None:
            return self._split(*widest_half(self._problem, self._part))
        if top.status == "optimal":
            self.best = Incumbent(top.level, top.point, is_attained=False)
        else:
            start = self._problem.incumbent_at(inner.point)
            assert start is not None, "where every gate is right, a point meets the clause"
            self.best = start._replace(ray=top.ray)
        return []

    def _imposes(self, gates: np.ndarray) -> bool:
        """Put the ranges of some stable gates in the program. False if it has them all."""
        node = self._part.node.copy()
        gates = gates[node[gates, r.IMPOSED] == 0]
        node[gates, r.IMPOSED] = np.where(node[gates, r.HIGH] > 0, 1, -1)
        self._part = self._part._replace(node=node)
        return bool(len(gates))

    def _split(self, variable: int, first: Range) -> list[Part]:
        self.steps += [self._writer.split(variable, first), None, None] if self._writer else []
        return self._part.children(variable, first)


def widest_half(problem: Problem, part: Part) -> tuple[int, Range]:
    """The input with the most values on a grid, and the lower half of those."""
    box = grid_box(problem, part)
    axis = max(range(len(box)), key=lambda k: box[k].high - box[k].low)
    return 1 + axis, Range(high=Fraction(box[axis].low + box[axis].high) / 2)


def grid_box(problem: Problem, part: Part) -> list[Range]:
    inputs = range(1, problem.system.first)
    return [range_at(problem.system, part.node, part.ends, v).rounded(problem.step) for v in inputs]


def cell_at(problem: Problem, point: Vector, clause: int) -> Part:
    """The part in which every gate has the state that it has at a point."""
    system = problem.system
    signs, gates = system.sums_at(point).signs, np.flatnonzero(gate_states(system, system.root)[0])
    sides = {gate: OFF.rest if signs[gate] > 0 else OFF for gate in gates.tolist()}
    return Part.whole(problem).with_level(clause=clause).within(sides)._replace(phase=EXACT)


def margins_cancel(problem: Problem, node: np.ndarray) -> bool:
    """Whether every margin is 0 all over a node, since its stable gates make the others equal."""
    wanted = np.zeros(len(node), bool)
    wanted[[margin for clause in problem.clauses for margin in clause.margins]] = True
    forms = exact_forms(problem.system, node, wanted, merges=True)
    return not forms.numerators[wanted[forms.variables]].any()
