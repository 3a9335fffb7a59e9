"""A level set: a union of polyhedra whose shape is read from the engine's cells."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from flint import arb

from exactnn.base.budget import Budget
from exactnn.base.numerals import format_point, format_readable
from exactnn.base.public import public
from exactnn.base.result import Json
from exactnn.cells.faces import faces_by_dimension
from exactnn.exact.linear import to_fmpq
from exactnn.geometry.homogeneous import Row
from exactnn.geometry.polyhedron import Polyhedron
from exactnn.geometry.topology.betti import betti_numbers
from exactnn.geometry.unions.enclosed import enclosed_volume
from exactnn.geometry.unions.marked import Marked, convex_pieces
from exactnn.geometry.unions.polygons import outline_cells
from exactnn.geometry.unions.sets import PolyhedralSet
from exactnn.network.network import Network
from exactnn.piecewise.levels.layouts import Layout, lay_out
from exactnn.piecewise.levels.question import Question
from exactnn.runtime.jobs import Resources
from exactnn.runtime.progress import watch

_QUICK_WORK = 400_000
"""A set prints its measures only if its cells, times 4 for each dimension, are this few."""
_FACES_FOR_AN_EDGE = 12
_LONG_BITS = 400
_MEASURES = {1: "length", 2: "area"}


class Patience(NamedTuple):
    """The options of the call, which hold anew for each property that is worked out later."""

    timeout: float | None
    progress: bool


class _OfCells(PolyhedralSet):
    """Answers from marked cells where there are any, and else from its pieces."""

    _overlapping = False
    _layout: Layout | None
    _patience: Patience

    @contextmanager
    def _watch(self, label: str) -> Iterator[Budget]:
        with watch(label, *self._patience) as budget, budget.enforced():
            yield budget

    @cached_property
    def _cells(self) -> Marked | None:
        with self._watch("faces") as budget:
            return None if self._layout is None else self._layout.mark(budget)

    @cached_property
    def _marked(self) -> Marked:
        return self._cells or super()._marked

    def _find_pieces(self) -> Iterator[Polyhedron]:
        with watch("pieces", *self._patience) as budget:  # Not enforced, as this pauses.
            if self._has_short_outline():
                yield from convex_pieces(*outline_cells(self.outline(), budget))
            elif self._layout is not None:
                yield from self._layout.pieces(self._cells, budget)

    def _has_short_outline(self) -> bool:
        """Whether cutting the set anew along its outline gives far fewer pieces than its cells."""
        if self.ambient_dimension != 2 or self._cells is None or not self.is_bounded:
            return False
        allowance = int(np.count_nonzero(self._cells.inside)) // _FACES_FOR_AN_EDGE
        return allowance > 4 and allowance > len(self.outline().edges)

    @property
    def is_empty(self) -> bool:
        return self.dimension < 0

    @cached_property
    def dimension(self) -> int:
        if self._cells is None:
            return super().dimension
        cells, inside, _ = self._cells
        return int(cells.dimensions[inside].max()) + cells.lineality if inside.any() else -1

    @cached_property
    def is_bounded(self) -> bool:
        if self._cells is None:
            return super().is_bounded
        cells, inside, _ = self._cells
        return not (inside if cells.lineality else inside & ~cells.bounded).any()

    @cached_property
    def volume(self) -> Fraction | float:
        if self._cells is None:
            return super().volume
        if self.dimension < self.ambient_dimension:
            return Fraction(0)
        cells, inside, _ = self._cells
        if cells.lineality or (inside & ~cells.bounded)[cells.level(cells.top)].any():
            return math.inf
        with self._watch("volume") as budget:
            return enclosed_volume(self._cells, budget)

    def _find_betti(self, budget: Budget) -> list[int]:
        if self._cells is None:
            return super()._find_betti(budget)
        return betti_numbers(self._cells.cells, self._cells.inside, budget)

    @cached_property
    def components(self) -> tuple[PolyhedralSet, ...]:
        if self._cells is None:
            return super().components
        labels = self._cells.cells.components(self._cells.inside)
        return tuple(_Component(self, labels, label) for label in range(labels.max() + 1))


class _Component(_OfCells):
    def __init__(self, whole: _OfCells, labels: np.ndarray, label: int) -> None:
        vars(self).update(
            ambient_dimension=whole.ambient_dimension,
            names=whole.names,
            _layout=whole._layout,
            _patience=whole._patience,
            _part=(whole._cells, labels, label),
        )

    @cached_property
    def _cells(self) -> Marked:
        whole, labels, label = vars(self)["_part"]
        return whole._replace(inside=labels == label)


class LevelSet(_OfCells):
    """The inputs at which a network's outputs meet a condition, as a PolyhedralSet.

    Its topology takes no coordinates, and its volume and outline only those on its boundary.
    """

    _question: Question

    def __init__(self, question: Question, resources: Resources, patience: Patience) -> None:
        vars(self).update(
            ambient_dimension=question.network.input_count,
            names=question.network.input_names,
            _question=question,
            _layout=lay_out(question, resources),
            _patience=patience,
        )

    @property
    def network(self) -> Network:
        return self._question.network

    @property
    def domain(self) -> Polyhedron:
        return self._question.domain

    @property
    def condition(self) -> str:
        """What holds on the set, in words or symbols."""
        return self._question.text

    @cached_property
    def face_counts(self) -> tuple[int, ...]:
        """How many relatively open faces of each dimension the set is made of."""
        with self._watch("faces") as budget:
            return faces_by_dimension(self._question.walk_of_faces(), Resources(budget))

    def holds(self, point: Row) -> bool:
        return self._question.holds(point)

    def intersection(self, other: Any) -> PolyhedralSet:
        if not isinstance(other, Polyhedron):
            return super().intersection(other)
        question = replace(self._question, domain=self.domain.intersection(other))
        with self._watch("level set") as budget:
            return LevelSet(question, Resources(budget), self._patience)

    @public
    def describe(self, volume: bool = True, betti: bool = True) -> str:
        """The set for people, with the measures that are asked for."""
        title = f"{{{self.condition}}} in {self.domain}"
        if self.is_empty:
            return f"{title} is empty"
        lines = [title, f"dimension: {self.dimension}"]
        if volume:
            lines.append(
                f"{_MEASURES.get(self.ambient_dimension, 'volume')}: {_short(self.volume)}"
            )
        if betti:
            lines += [f"components: {self.betti[0]}", f"Betti numbers: {format_point(self.betti)}"]
        return "\n  ".join(lines)

    def __str__(self) -> str:
        size = len(self._layout or ())
        if size * 4 ** max(self.domain.dimension, 0) <= _QUICK_WORK or size < 2:
            return self.describe()
        return f"{{{self.condition}}} in {self.domain}, on {size:,} cells: see .describe()"

    @public
    def to_json(self, volume: bool = True, betti: bool = True) -> Json:
        """The measures of the set. For its convex pieces, see ``pieces``."""
        data: Json = {
            "condition": self.condition,
            "dimension": self.dimension,
            "bounded": self.is_bounded,
        }
        if volume:  # flint writes a million digits at once, where Python takes many seconds.
            data["volume"] = "inf" if isinstance(self.volume, float) else str(to_fmpq(self.volume))
        if betti:
            data["components"], data["betti"] = self.betti[0], list(self.betti)
            data["euler_characteristic"] = self.euler_characteristic
        return data


def _short(volume: Fraction | float) -> str:
    if isinstance(volume, float):
        return "infinite"
    if max(volume.numerator, volume.denominator).bit_length() <= _LONG_BITS:
        return format_readable(volume)
    return f"about {arb(to_fmpq(volume)).str(10, radius=False)} (the exact fraction is long)"
