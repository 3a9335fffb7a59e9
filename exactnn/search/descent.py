"""The arrays of one thread's search, and the way from parts to the kernel and back."""

from itertools import chain
from typing import NamedTuple

import numpy as np

from exactnn.exact.roundoff import ROUNDING
from exactnn.relaxation import records as r
from exactnn.relaxation import simplex
from exactnn.relaxation.ascent import Ascent
from exactnn.relaxation.program import OWNER, Program
from exactnn.runtime.lanes import WIDTH, lane_array
from exactnn.search import stack as s
from exactnn.search.parts import EXACT, Part
from exactnn.search.problem import Problem
from exactnn.search.traversal import advance

LOGGED_UNIT = 2.0**-30
"""The relative error that bounds allow for in a proof, so that their multipliers can be rounded."""

_STACK_BYTES = 2**27
_LINES, _COLUMNS = 512, 2048


class Settings(NamedTuple):
    """What the kernel does at a node. ``stack.CURSOR`` explains most of them."""

    halvings: int
    few_gates: int
    propagates: bool
    narrows: bool
    tableau_cells: int
    """A node with a larger program gets its multipliers by gradient steps."""
    levels: int
    """The most that the stack has. What lies deeper becomes a part of its own."""


class Descent:
    def __init__(self, problem: Problem, settings: Settings, logs: bool) -> None:
        system = problem.system
        self._root, self._first, count = system.root, system.first, len(system)
        levels = min(max(_STACK_BYTES // (72 * count), 8), settings.levels)
        program, tableaux = _programs(count, settings.tableau_cells, levels)
        self._stack = stack = s.Stack(
            np.zeros(1, s.CURSOR),
            np.zeros(levels, s.LEVEL),
            np.zeros((levels, count, 3)),
            np.zeros((levels, len(problem.clauses)), bool),
            tableaux,
            np.zeros((levels, 3, count, 2)),
        )
        self.cursor = cursor = stack.cursor[0]
        for name in ("halvings", "few_gates", "propagates", "narrows"):
            cursor[name] = getattr(settings, name)
        # docs/internals/search.md derives this.
        cursor["unit"] = (2 * count + 8) * ROUNDING + LOGGED_UNIT * logs
        free = np.flatnonzero(self._root[: self._first, r.LOW] < self._root[: self._first, r.HIGH])
        arguments = [each.reads[0] for each in system.patterns.values() if each.kind == r.FUNCTION]
        widths = np.full(count, np.inf)
        widths[arguments] = self._root[arguments, r.HIGH] / 2 - self._root[arguments, r.LOW] / 2
        self._clauses = clauses = _clauses(problem)
        self.state = s.State(
            system.graph,
            clauses,
            stack,
            r.Sweep(
                np.zeros(count),
                np.zeros(count, np.int8),
                *(lane_array(rows) for rows in (*[count] * 5, 3)),
            ),
            program,
            Ascent(lane_array(count), lane_array(4 * count), np.zeros(count, bool)),
            s.Scratch(
                np.zeros((WIDTH, 2), np.int64),
                free,
                widths,
                np.zeros((count, len(free) * bool(settings.halvings))),
                *np.zeros((3, count)),
                aims=np.zeros(WIDTH, np.int64),  # type: ignore[misc]
            ),
            r.Log(np.empty(_log_size(problem, clauses) * logs), np.zeros(2, np.int64)),
        )
        self.has_open_floors = bool((clauses.floors == r.POSITIVE).any())
        self.logged: list[np.ndarray] = []

    @property
    def candidate(self) -> np.ndarray:
        return self.state.scratch.candidate[1 : self._first]

    @property
    def has_finite_errors(self) -> bool:
        return bool(np.isfinite(self.state.sweep.slack).all())

    @property
    def can_hand_back(self) -> bool:
        """Whether no work on the present node would be lost."""
        phase, level = self.cursor["phase"], self._stack.levels[self.cursor["depth"]]
        return phase == s.DESCEND or (phase == s.TIGHTEN and level["halvings"] <= 0)

    def run(self, work: int, pauses: bool = False) -> int:
        self.cursor["work"], self.cursor["pauses"] = work, pauses
        status, (entries, marks) = advance(self.state), self.state.log
        if marks[0]:
            self.logged.append(entries[: marks[0]].copy())
            marks[0] = 0
        return status

    def start(self, part: Part) -> bool:
        """Put a part on the stack and find its rounding errors. False if that refutes it."""
        stack, cursor, self._part, self.logged = self._stack, self.cursor, part, []
        stack.nodes[0], stack.alive[0], stack.levels[:1] = part.node, part.alive, part.level
        level = stack.levels[0]
        level["has_program"] = level["has_slopes"] = level["slot"] = 0
        cursor["depth"], cursor["phase"] = 0, s.MEASURE
        if self.run(2**62) == s.FINISHED:
            return False
        # Halving needs what tightening has noted of every gate.
        is_cut_short = part.phase != s.DESCEND and level["halvings"] > 0
        cursor["phase"] = s.PROPAGATE if is_cut_short else part.phase
        cursor["variable"] = part.variable
        return True

    def start_attack(self, box: np.ndarray, clauses: np.ndarray, rounds: int, seed: int) -> None:
        """From random points of a box, with a row for each input, aim at some of the clauses."""
        random, cursor = np.random.default_rng(seed), self.cursor
        node = self._stack.nodes[0]
        node[:], node[1 : self._first, :2] = self._root, box
        shares = random.random((self._first, WIDTH))
        shares[:, 0] = 0.5 if seed == 0 else shares[:, 0]
        low, high = node[: self._first, :1], node[: self._first, 1:2]
        self.state.ascent.values[: self._first] = low + shares * (high - low)
        self.state.scratch.aims[:] = np.resize(random.permutation(clauses), WIDTH)
        cursor["depth"], cursor["phase"], cursor["variable"], cursor["rounds"] = (
            0,
            s.ATTACK,
            0,
            rounds,
        )

    def take_leaf(self) -> Part:
        """Leave the node at the top, which is returned for exact arithmetic."""
        guess = self.state.scratch.point[1 : self._first].copy() if self.has_finite_errors else None
        leaf = self.part_at(self.cursor["depth"])._replace(phase=EXACT, guess=guess)
        if len(self.state.log.entries):
            self.logged.append(np.array([r.HOLE], float))
        s.leave(self.cursor)
        return leaf

    def part_at(self, depth: int) -> Part:
        stack, clauses = self._stack, self._clauses
        node, alive = stack.nodes[depth].copy(), stack.alive[depth].copy()
        level = stack.levels[depth : depth + 1].copy()
        if level["ceiling"][0] == np.inf:
            highs = node[clauses.variables[clauses.starts[:-1]], r.HIGH]
            level["ceiling"] = highs[alive].max(initial=-np.inf)
        return Part(node, alive, level, s.DESCEND, 0, self._part.ends)

    def remaining(self) -> list[Part]:
        """What is left on the stack, in the order in which it would be searched."""
        cursor, parts = self.cursor, []
        top = int(cursor["depth"])
        if top >= 0 and (phase := int(cursor["phase"])) != s.DESCEND:
            parts.append(self.part_at(top)._replace(phase=phase, variable=int(cursor["variable"])))
            top -= 1
        for depth in range(top, -1, -1):
            level = self._stack.levels[depth]
            if children := range(level["children"], level["last"]):
                parent = self.part_at(depth)
                parts += [parent.with_level(children=k, last=k + 1) for k in children]
        return parts


def _clauses(problem: Problem) -> s.Clauses:
    demands = [problem.demands(k) for k in range(len(problem.clauses))]
    starts = np.cumsum([0, *map(len, demands)])
    return s.Clauses(
        starts,
        starts[:-1] + [len(set(clause.margins)) for clause in problem.clauses],
        np.fromiter(chain(*demands), np.int64),
        np.array([known.floats()[0] for each in demands for known in each.values()]),
        np.array(sorted(problem.system.constrained), np.int64),
    )


def _programs(count: int, cells: int, levels: int) -> tuple[Program, simplex.Tableau]:
    """Room for a tableau at each level, with a line for each variable and for a cut on it."""
    lines, columns = min(2 * count + 4, _LINES), min(count, _COLUMNS)
    blocks, owners = -(-columns // WIDTH), lines + columns
    room = blocks * WIDTH + 1
    scratch = simplex.Scratch(lane_array(1), np.zeros(room), np.zeros(room, np.int64))
    return Program(np.zeros(owners, OWNER), np.zeros(owners, np.int64), scratch), simplex.Tableau(
        lane_array(levels, min(cells // WIDTH, lines * blocks)),
        np.zeros((levels, lines), simplex.VARIABLE),
        np.zeros((levels, columns), simplex.VARIABLE),
        np.zeros((levels, 2 * owners), np.int64),
        np.zeros((levels, 4), np.int64),
    )


def _log_size(problem: Problem, clauses: s.Clauses) -> int:
    """The kernel pauses when its log is half full, and no phase of a node writes more than half."""
    system = problem.system
    gates = int(np.count_nonzero(system.kinds > r.LINEAR))
    return 2 * (
        2**16 + 16 * system.size + 128 * len(system) + len(clauses.floors) * (2 * gates + 16)
    )
