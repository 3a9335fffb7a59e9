"""Searching some parts for a slice of time."""

import math
import threading
from collections import Counter
from dataclasses import dataclass, field, fields
from functools import partial
from time import monotonic
from typing import Any

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import OutOfTime
from exactnn.exact.rationals import as_float
from exactnn.relaxation import records as r
from exactnn.relaxation.exact_forms import gate_states
from exactnn.search import stack as s
from exactnn.search.descent import Descent, Settings
from exactnn.search.log import Piece, Writer
from exactnn.search.parts import EXACT, Part
from exactnn.search.problem import Incumbent, Problem
from exactnn.search.settling import Settlement, cell_at, grid_box, margins_cancel, widest_half
from exactnn.search.traversal import advance

_BEST_FIRST_BYTES = 2**26
"""With more than this in parts the deepest is taken next, so that memory stops growing."""
_FEW_TIES = 16
_LEAF_POINTS = 512
_ATTACK_ROUNDS = 24, 100
"""Of the first attack, and of later ones."""

Task = tuple[Part, ...]


@dataclass(frozen=True, eq=False)
class Search:
    """What all parts of a search share."""

    problem: Problem
    settings: Settings
    rounds: int
    """Of gradient steps on each bound at the root."""
    attack_share: float
    uses_floats: bool
    writer: Writer | None = None
    """If given, a proof is logged."""
    least: float = -math.inf
    """No lower value is of interest, whatever the best point."""
    collects: bool = False
    """The search is for all leaves that may hold a point of interest."""
    is_equation: bool = False
    is_wanted: threading.Event = field(default_factory=threading.Event, init=False)
    """Set by a thread that has run out of parts, so that another hands its own back."""
    _local: threading.local = field(default_factory=threading.local, init=False)

    def __reduce__(self) -> tuple[Any, ...]:
        given = {each.name: getattr(self, each.name) for each in fields(self) if each.init}
        return partial(Search, **given), ()

    def whole(self) -> Part:
        return Part.whole(self.problem, halvings=self.settings.halvings, later_rounds=self.rounds)

    def descent(self) -> Descent:
        """This thread's arrays."""
        if not hasattr(self._local, "descent"):
            self._local.descent = Descent(self.problem, self.settings, self.writer is not None)
        return self._local.descent

    def floor(self, best: Incumbent | None) -> float:
        return max(self.least, self.problem.floor(best))

    def is_bounded(self, part: Part) -> bool:
        return bool(np.isfinite(part.node[: self.problem.system.first]).all())


@dataclass
class Findings:
    best: Incumbent | None = None
    leaves: list[Part] = field(default_factory=list)
    pieces: dict[str, Piece] = field(default_factory=dict)
    tally: Counter[str] = field(default_factory=Counter)
    """How often each kind of work was done."""
    credit: float = 0.0
    """Seconds that may go into attacks."""
    unstable: int | None = None
    """The most unstable gates in a node that has been tightened."""


def run_task(
    search: Search, task: Task, known: Findings, seconds: float, budget: Budget
) -> tuple[Findings, list[Task]]:
    """``known`` has the best point so far, the credit, and the number of attacks."""
    start, runner, parts = monotonic(), _Runner(search, known, seconds, budget), list(task)
    found = runner.found
    with budget.enforced():
        if search.attack_share and known.credit >= 0:
            runner.attack(parts[-1], known.tally["attacks"])
            found.credit -= monotonic() - start
        while parts and not search.problem.is_settled_by(found.best):
            parts += reversed(runner.search(parts.pop()))
            if runner.is_due or budget.expired:
                break
    found.credit += search.attack_share * (monotonic() - start)
    parts = list(filter(runner.is_of_interest, parts))
    (search.is_wanted.clear if parts else search.is_wanted.set)()
    if parts and len(parts) * parts[0].node.nbytes <= _BEST_FIRST_BYTES:
        parts.sort(key=lambda part: (float(f"{part.ceiling:.6g}"), part.splits))
    return found, [tuple(parts)] if parts else []


class _Runner:
    def __init__(self, search: Search, known: Findings, seconds: float, budget: Budget) -> None:
        self._end, self.found = monotonic() + seconds, Findings()
        self._search, self._problem, self._budget = search, search.problem, budget
        self._postponed: list[float] = []
        self._is_first = known.unstable is None
        self._take(known.best)

    @property
    def is_due(self) -> bool:
        return monotonic() >= self._end or self._search.is_wanted.is_set()

    def is_of_interest(self, part: Part) -> bool:
        """A proof needs its steps even for a part whose ceiling is too low."""
        return part.ceiling >= self._floor or self._search.writer is not None

    def _take(self, best: Incumbent | None) -> None:
        self.found.best, self._floor = best, self._search.floor(best)
        # A candidate is worth an exact test only if it promises more than rounding.
        value = -np.inf if best is None else as_float(best.value)
        self._wanted = value + 1e-6 * abs(value) if np.isfinite(value) else value
        if self._search.collects or self._search.writer:
            self._wanted = np.inf
        elif self._problem.is_satisfied_at_zero:
            self._wanted = -1e-9

    def attack(self, part: Part, seed: int) -> None:
        """Look for good points. In an unbounded domain, the cell of the best may have a ray."""
        problem, is_bounded = self._problem, self._search.is_bounded(part)
        box = problem.system.root[1 : problem.system.first, :2]
        near, reach = np.clip(0.0, box[:, :1], box[:, 1:]), 1e6 if seed % 2 else 1.0
        with np.errstate(all="ignore"):
            box = np.where(np.isfinite(box), box, near + [-reach, reach] * (1 + np.abs(near)))
        self.found.tally["attacks"] += 1
        if not (problem.fits_floats and (np.abs(box) < r.LARGEST).all()):
            return
        descent = self._search.descent()
        descent.start_attack(box, np.flatnonzero(part.alive), _ATTACK_ROUNDS[seed > 1], seed)
        while not (problem.is_settled_by(self.found.best) or self._budget.expired):
            if self._advance(descent) == s.FINISHED:
                break
        best = self.found.best
        if best and not (is_bounded or problem.is_settled_by(best) or problem.clauses[1:]):
            self._settle(cell_at(problem, best.point, 0))

    def search(self, part: Part) -> list[Part]:
        """Search a part until the slice is over. Returns what is left of it, in order."""
        if not self.is_of_interest(part):
            return []
        if part.phase == EXACT or not (self._search.uses_floats and self._search.is_bounded(part)):
            return self._settle(part)
        descent, children, left = self._search.descent(), list[None](), list[Part]()
        status = s.PAUSED if descent.start(part) else s.FINISHED
        if status == s.PAUSED and not descent.has_finite_errors:
            status = s.UNDECIDED if part.phase != s.DESCEND else status
        while status != s.FINISHED and not self._problem.is_settled_by(self.found.best):
            if status == s.UNDECIDED:
                leaf = self._named(descent.take_leaf(), part, children)
                if self._postpones(leaf):
                    left.append(leaf)
                elif below := self._settle(leaf):
                    left = below + left
                    break
            status = self._advance(descent)
            if (
                self._is_first
                and descent.cursor["phase"] == s.DESCEND
                and self._ends_at_root(descent)
            ):
                return []
            is_over = status == s.FULL or self._budget.expired
            if is_over or (status == s.PAUSED and self.is_due and descent.can_hand_back):
                break
        left += [self._named(each, part, children) for each in descent.remaining()]
        if self._search.writer:
            log = np.concatenate([np.zeros(0), *descent.logged])
            self.found.pieces[part.name] = Piece(log, len(children))
        return left

    def _named(self, child: Part, parent: Part, earlier: list[None]) -> Part:
        earlier.append(None)
        is_named = self._search.writer is not None
        return child._replace(name=f"{parent.name}.{len(earlier) - 1}") if is_named else child

    def _ends_at_root(self, descent: Descent) -> bool:
        """Look at the root once it is tightened."""
        node, self._is_first = descent.part_at(0).node, False
        self.found.unstable = int(gate_states(self._problem.system, node)[0].sum())
        try:
            return self._search.is_equation and margins_cancel(self._problem, node)
        except OutOfTime:
            return False

    def _advance(self, descent: Descent) -> int:
        cursor, problem = descent.cursor, self._problem
        work = 3_000_000 if advance.is_compiled() else 3_000
        cursor["floor"], cursor["estimate"], cursor["tally"] = self._floor, self._wanted, 0
        cursor["patience"] = 0 if problem.is_satisfied_at_zero else work // 10
        best = self.found.best
        cursor["settles_ties"] = not self._search.collects and (
            descent.has_open_floors or (best is not None and self._floor <= best.value)
        )
        status = descent.run(work, self.is_due or self._is_first)
        self.found.tally.update(dict(zip(s.TALLIED, cursor["tally"].tolist())))
        if (estimate := float(cursor["estimate"])) > self._wanted:
            self._take(problem.improved(best, descent.candidate))
            if self.found.best is best and problem.step is None:  # It was rounding noise.
                self._wanted = estimate + 1e-6 * abs(estimate) if best else 2 * abs(estimate)
        return status

    def _postpones(self, leaf: Part) -> bool:
        """Whether a leaf about ties with the best point. A better one would spare its program."""
        self._postponed = [top for top in self._postponed if top >= self._floor] + [leaf.ceiling]
        is_near = self.found.best is not None and leaf.ceiling - self._floor < 1e-5 * abs(
            self._floor
        )
        return is_near and len(self._postponed) <= _FEW_TIES

    def _settle(self, part: Part) -> list[Part]:
        if not self.is_of_interest(part):
            return []
        if self._search.collects:
            return self._collect(part)
        writer, earlier = self._search.writer, list[None]()
        settlement = Settlement(self._problem, part, self.found.best, writer, self._budget)
        try:
            children = settlement.run()
        except OutOfTime:
            return [part]
        finally:
            if settlement.best is not self.found.best:
                self._take(settlement.best)
        self.found.tally["exact nodes"] += 1
        if writer:
            self.found.pieces[part.name] = Piece(settlement.steps, len(children))
        return [self._named(child, part, earlier) for child in children]

    def _collect(self, leaf: Part) -> list[Part]:
        """Keep a leaf, or halve it if it has too many points of a grid to try them all."""
        if step := self._problem.step:
            box = grid_box(self._problem, leaf)
            if math.prod((known.high - known.low) / step + 1 for known in box) > _LEAF_POINTS:
                return leaf.children(*widest_half(self._problem, leaf))
        self.found.leaves.append(leaf)
        return []
