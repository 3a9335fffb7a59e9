"""The values of some unknowns that meet a table's rows: the first that is found, or all.

Unknowns from finite sets are branched on. What each choice leaves is a sign system in the others.
"""

import math
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import islice

from exactnn.base.budget import Budget, clock
from exactnn.base.errors import LimitError
from exactnn.exact.linear import primitive
from exactnn.exact.rationals import Number, Vector
from exactnn.geometry.homogeneous import negated
from exactnn.geometry.sets import Polyhedron
from exactnn.synthesis.branching import Branching, order_of
from exactnn.synthesis.conditions import refuse_products, sign_system, table_rows
from exactnn.synthesis.demands import Demand
from exactnn.synthesis.families import Computation
from exactnn.synthesis.ranges import Unknown
from exactnn.synthesis.row_order import walking_order
from exactnn.synthesis.sign_systems import SignSystem, walking_time
from exactnn.synthesis.symmetry import ordering_rows

_OPEN_SYSTEMS = 64
_LARGE_TREE = 10**6
_RELAXATION_SECONDS = 0.1

Choice = Mapping[int, Fraction]


class WeightSearch:
    """Unless ``every`` solution is wanted, some that only mirror others are left out."""

    def __init__(
        self,
        computation: Computation,
        demand: Demand,
        unknowns: Sequence[Unknown],
        every: bool,
        budget: Budget,
    ) -> None:
        self._unknowns, self._every, self._budget = unknowns, every, budget
        self._rows = table_rows(computation, demand)
        refuse_products(self._rows, unknowns)
        self._free = [k for k, unknown in enumerate(unknowns) if not unknown.choices]
        if self._free:
            self._rows = [self._rows[k] for k in walking_order([row.point for row in self._rows])]
        self._finite = order_of([k for k, u in enumerate(unknowns) if u.choices], self._rows)
        if not every:
            self._rows = ordering_rows(computation, unknowns, self._finite) + self._rows

    def solutions(self) -> Iterator[Vector | Polyhedron]:
        """At most one point, or every point if all sets are finite, or else disjoint polyhedra."""
        if not self._free:
            points = (self._completed(choice, ()) for choice in self._choices())
            yield from points if self._every else islice(points, 1)
        elif self._every:
            for choice, system in self._systems():
                for piece in system.pieces(self._budget):
                    yield self._embedded(choice, piece) if choice else piece
        elif (point := self._first()) is not None:
            yield point

    def _first(self) -> Vector | None:
        """Choices take turns, since one that is hard to refute must not hold up the others."""
        coming, waiting = self._systems(), deque[tuple[Choice, SignSystem]]()
        while True:
            new = next(coming, None) if len(waiting) < _OPEN_SYSTEMS else None
            if new is None and not waiting:
                return None
            start, (choice, system) = clock.now(), new or waiting.popleft()
            point = None if new else system.propose(self._budget)
            point = point or system.advance(walking_time(start), self._budget)
            if point is not None:
                return self._completed(choice, point)
            if not system.is_refuted:
                waiting.append((choice, system))

    def _choices(self) -> Iterator[Choice]:
        """So that small weights come first, the sets grow: to 3 members, then to 5, 9, ...."""
        sizes = [len(self._unknowns[k].choices) for k in self._finite]
        if not sizes:
            yield {}
        elif math.prod(sizes) < _LARGE_TREE or not self._is_relaxation_refuted():
            tree, done = Branching(self._rows, self._unknowns, self._finite, self._budget), 0
            while done < max(sizes):
                width = max(sizes) if self._every else max(3, 2 * done - 1)
                for choice in tree.leaves(width, self._every):
                    if not done or any(self._is_past(k, x, done) for k, x in choice.items()):
                        yield choice
                done = width

    def _is_past(self, unknown: int, value: Fraction, count: int) -> bool:
        return value not in self._unknowns[unknown].choices[:count]

    def _is_relaxation_refuted(self) -> bool:
        """Whether a short try shows that no numbers in the hulls of the sets will do."""
        if any(step.activation is None for row in self._rows for step in row.steps.values()):
            return False
        if (system := sign_system(self._rows, self._unknowns, {})) is None:
            return True
        with suppress(LimitError):  # Time is up, or a cell has too many vertices.
            system.advance(_RELAXATION_SECONDS, self._budget)
        return system.is_refuted

    def _systems(self) -> Iterator[tuple[Choice, SignSystem]]:
        for choice in self._choices():
            if (system := sign_system(self._rows, self._unknowns, choice)) is not None:
                yield choice, system

    def _completed(self, choice: Choice, point: Sequence[Number]) -> Vector:
        values = {**choice, **dict(zip(self._free, map(Fraction, point)))}
        return tuple(values[k] for k in range(len(self._unknowns)))

    def _embedded(self, choice: Choice, piece: Polyhedron) -> Polyhedron:
        """With an axis for every unknown."""
        size, zeros = len(self._unknowns), dict.fromkeys(choice, Fraction(0))
        rows = [(bias, *map(int, self._completed(zeros, w))) for bias, *w in piece.rows]
        for unknown, value in choice.items():
            row = primitive([-value, *(int(k == unknown) for k in range(size))])
            rows += [row, negated(row)]
        return Polyhedron.of_rows(rows, size, piece.strict)
