"""Driving the kernel: allocating its arrays, serving its requests, and taking its leaves."""

from collections.abc import Iterator
from time import monotonic
from typing import NamedTuple

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import LimitError
from exactnn.cells.kernel import records as r
from exactnn.cells.kernel.records import Forms, Leaves, Pool, Stack, set_bit
from exactnn.cells.kernel.traversal import advance
from exactnn.cells.sign_vectors import GeneratorArrays
from exactnn.cells.vertices import settle_exactly
from exactnn.cells.walk import Walk
from exactnn.circuit.integers import ExactForms

MAX_CELL_GENERATORS = 2**16
MAX_DIMENSION = 200
"""Of the domain, once the directions that no gate sees are left out."""

_COMPILED_WORK = 2_000_000
_UNCOMPILED_WORK = 4_000
"""Work between two returns of the kernel: a few milliseconds' worth."""
_SHORT_SLICE = 0.005
"""In a shorter slice the kernel returns more often, as other threads wait for a job's first one."""
_SHARE_ON_A_CUT = 1 / 64


class WalkTask(NamedTuple):
    """A part of a walk that can be sent, saved and cut in two. Tasks sort in the order of the walk.

    It starts at the node that the branches of ``route`` lead to, and ends with the subtree that the
    first ``root_depth`` of them lead to.
    """

    route: tuple[int, ...] = ()
    root_depth: int = 0

    def divided(self) -> list["WalkTask"]:
        """The later and the earlier part, cut at the highest split with a branch left."""
        for depth in range(self.root_depth, len(self.route)):
            if self.route[depth] < r.ABOVE:
                later = WalkTask((*self.route[:depth], self.route[depth] + 1), depth)
                return [later, WalkTask(self.route, depth + 1)]
        return [self]

    def share(self, domain_rows: int, faces: bool) -> float:
        """An estimate of its share of the whole walk, for the progress bar.

        The first ``domain_rows`` splits are by the domain's rows, and have nothing on their
        negative side. A walk of ``faces`` also takes the branch on each cut.
        """
        on = _SHARE_ON_A_CUT * faces
        inside, across = (0, on, 1 - on), ((1 - on) / 2, on, (1 - on) / 2)
        later, size = 0.0, 1.0
        for depth, branch in enumerate(self.route):
            parts = inside if depth < domain_rows else across
            if depth >= self.root_depth:
                later += size * sum(parts[branch + 1 :])
            size *= parts[branch]
        return later + size


class Batch(NamedTuple):
    """Leaves that follow each other in the walk, from the start of ``task`` on."""

    task: WalkTask
    size: int
    signs: np.ndarray
    generators: GeneratorArrays | None
    counters: np.ndarray


class Walker:
    """One task of a walk, under way. ``rest`` is what is left of it after each batch."""

    def __init__(self, walk: Walk, task: WalkTask, keep: int, cutoff: float = -np.inf) -> None:
        if walk.dimension > MAX_DIMENSION and not walk.is_empty:
            raise LimitError(
                f"cells of {walk.dimension} dimensions are past the limit of {MAX_DIMENSION}"
            )
        self.rest = None if walk.is_empty else task
        self._walk, self._exact = walk, ExactForms(walk.integers)
        size, words = walk.dimension + 1, walk.program.masks.shape[1]
        self._forms = _new_forms(walk.program, size)
        self._pool = _whole_space(size, words)
        self._stack = _new_stack(task, size, words, 64 * self._pool.slots.shape[1] - size)
        self._stack.cursor[r.KEEP] = keep
        self._leaves = _new_leaves(keep, size, words, cutoff, walk.objective is not None)

    def batches(self, budget: Budget, seconds: float = np.inf, limit: int = 0) -> Iterator[Batch]:
        """Go on until the time is up, in batches of at most ``limit`` leaves.

        Unless the budget expires it advances at least one node, so every slice makes progress.
        """
        cursor, end, start = self._stack.cursor, monotonic() + seconds, self.rest
        keeps = cursor[r.KEEP] != r.KEEP_COUNT
        cursor[r.LIMIT] = limit or (max(2**17 >> self._walk.dimension, 16) if keeps else -1)
        while self.rest is not None:
            task, stopped = self.rest, False
            while self.rest is not None and not stopped and cursor[r.COUNT] != cursor[r.LIMIT]:
                self._run(budget, seconds)
                stopped = budget.expired or (monotonic() >= end and self.rest != start)
            yield self._drain(task)
            if stopped:
                return

    def _run(self, budget: Budget, seconds: float) -> None:
        cursor = self._stack.cursor
        most = _COMPILED_WORK if advance.is_compiled() else _UNCOMPILED_WORK
        cursor[r.WORK] = most // 4 if seconds < _SHORT_SLICE else most
        while True:
            status = advance(self._walk.program, self._forms, self._pool, self._stack, self._leaves)
            if status == r.FINISHED:
                self.rest = None
                return
            if status == r.PAUSED:
                if not cursor[r.GUIDED]:
                    route = self._stack.levels[: cursor[r.DEPTH], r.BRANCH]
                    self.rest = WalkTask(tuple(route.tolist()), int(cursor[r.ROOT_DEPTH]))
                return
            self._serve(status)
            if budget.expired:
                budget.check_overdue()
                cursor[r.WORK] = 0

    def _serve(self, status: int) -> None:
        pool, stack, leaves = self._pool, self._stack, self._leaves
        if status == r.NEEDS_EXACT:
            first, end = self._walk.program.stages[stack.cursor[r.AT_STAGE], :2].tolist()
            self._exact.move_to(self._walk.on_gates(stack.cell))
            settle_exactly(self._exact, pool, stack, range(first, end))
            stack.cursor[r.WORK] -= _COMPILED_WORK // 100
        elif status == r.POOL_FULL:
            self._check_size()
            grown = Pool(*map(_doubled, pool))
            self._pool = grown._replace(scratch=np.empty((4, len(grown.lines)), dtype=np.int64))
        elif status == r.STACK_FULL:
            self._pool = pool._replace(slots=np.pad(pool.slots, ((0, 0), (0, 1))))
            more = ((0, 64), (0, 0))
            levels, crossing = np.pad(stack.levels, more), np.pad(stack.crossing, more)
            self._stack = stack._replace(levels=levels, crossing=crossing)
        elif stack.cursor[r.COUNT] == len(leaves.signs):
            self._leaves = Leaves._make([*map(_doubled, leaves[:3]), *leaves[3:]])
        else:
            self._leaves = Leaves._make([*leaves[:3], *map(_doubled, leaves[3:-1]), leaves.cutoff])

    def _check_size(self) -> None:
        cursor = self._stack.cursor
        too_large = cursor[r.LAST] - cursor[r.FIRST] > MAX_CELL_GENERATORS
        if too_large or len(self._pool.lines) >= 64 * MAX_CELL_GENERATORS:
            raise LimitError(
                f"a cell in {self._walk.dimension} dimensions has more than "
                f"{MAX_CELL_GENERATORS:,} vertices: fix some inputs, or take a slice"
            )

    def _drain(self, task: WalkTask) -> Batch:
        cursor, leaves = self._stack.cursor, self._leaves
        count, rows = int(cursor[r.COUNT]), cursor[r.KEPT_GENERATORS]
        keep = cursor[r.KEEP]
        ends = [0 if keep == r.KEEP_COUNT else count, count, count, rows, rows, rows, rows]
        filled = [array[:end] for array, end in zip(leaves, ends)]
        # Arrays that are mostly full are handed over, not copied.
        if 2 * sum(array.nbytes for array in filled) > sum(array.nbytes for array in leaves):
            self._leaves = Leaves._make([*map(np.empty_like, leaves[:-1]), leaves.cutoff])
        else:
            filled = [array.copy() for array in filled]
        generators = GeneratorArrays(*filled[1:]) if keep == r.KEEP_GENERATORS else None
        batch = Batch(task, count, filled[0], generators, self._stack.counters.copy())
        cursor[r.COUNT] = cursor[r.KEPT_GENERATORS] = self._stack.counters[:] = 0
        return batch


def _doubled(array: np.ndarray) -> np.ndarray:
    grown = np.zeros((2 * len(array), *array.shape[1:]), array.dtype)
    grown[: len(array)] = array
    return grown


def _integers(*shape: int) -> np.ndarray:
    return np.zeros(shape, dtype=np.int64)


def _new_forms(program: r.Program, size: int) -> Forms:
    columns, sources = len(program.planes), len(program.sources)
    rows = np.zeros((size + 2, columns))
    rows[:size, :size] = np.eye(size)
    rows[size + 1, :size] = 1
    varying_count = _integers(len(program.stages) + 1) - 1
    terms = np.zeros((columns + 4, size + 1))
    return Forms(
        rows,
        rows.copy(),
        _integers(sources),
        varying_count,
        terms,
        _integers(len(terms)),
        np.zeros(64),
    )


def _whole_space(size: int, words: int) -> Pool:
    """The origin, and a line along each axis."""
    room, slot_words = max(256, 4 * size), size // 64 + 1
    pool = Pool(
        np.zeros((room, size + 2)),
        _integers(room, 2, words),
        _integers(room, slot_words),
        _integers(room),
        _integers(room),
        _integers(4 * room),
        _integers(4, room),
    )
    pool.vectors[:size, :size], pool.vectors[:size, size + 1] = np.eye(size), 1
    set_bit(pool.signs[0, r.POSITIVE], 0, True)
    others = np.zeros((size, 64 * slot_words), dtype=bool)
    others[:, :size] = ~np.eye(size, dtype=bool)
    pool.slots[:size] = np.packbits(others, axis=1, bitorder="little").view(np.int64)
    pool.lines[:size] = pool.members[:size] = np.arange(size)
    return pool


def _new_stack(task: WalkTask, size: int, words: int, depth: int) -> Stack:
    cursor = _integers(r.CURSOR_SIZE)
    cursor[r.LAST], cursor[r.GUIDED], cursor[r.ROOT_DEPTH] = size, len(task.route), task.root_depth
    cuts = 4 * size  # A generator on more cuts than this is solved from the first of them.
    return Stack(
        cursor,
        _integers(depth, r.POOL_END + 1),
        _integers(depth, words),
        _integers(r.VARYING + 1, words),
        np.array(task.route, dtype=np.int64),
        _integers(r.EXACT + 1),
        np.zeros((3, size + 4, cuts)),
    )


def _new_leaves(keep: int, size: int, words: int, cutoff: float, has_objective: bool) -> Leaves:
    room = 1 if keep == r.KEEP_COUNT else 2**16 // words + 1
    rows = 5 * room if keep == r.KEEP_GENERATORS else 1
    return Leaves(
        np.empty((room, 3, words), np.int64),
        np.empty(room, np.int64),
        np.empty(room),
        np.empty((rows, size + 2)),
        np.empty((rows, 2, words), np.int64),
        np.empty(rows, np.int64),
        np.empty((rows, 2 * has_objective)),
        np.array([cutoff]),
    )
