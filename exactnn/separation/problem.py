"""A separation problem as a system of constraints z.u > 0 or z.u >= 0 in the unknowns u.

The unknowns are each unit's weights, and then the biases. Where a bound is not 0 they end in a
scale s > 0 by which the others are to be divided, so that the solutions always form a cone.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from exactnn.base.errors import Unsupported
from exactnn.certificates.features import FeatureMap
from exactnn.exact.arithmetic import add
from exactnn.exact.frozen import FrozenArrays
from exactnn.exact.linear import cleared
from exactnn.exact.rationals import Number, Rationals, Vector
from exactnn.network.network import Network
from exactnn.separation.points import Corner, PointSet
from exactnn.tables.columns import names_for
from exactnn.tables.labels import ask_for_positive

WeightBounds = tuple[Fraction | None, Fraction | None]
Fires = Literal[">", ">="] | None
UnitModel = Literal["unit", "one_hot", "layer", "machine"]


@dataclass(frozen=True, eq=False)
class Group(FrozenArrays):
    """The points of one class, with the numbers and labels by which a person knows them."""

    points: PointSet
    rows: np.ndarray
    labels: tuple[str, ...] | None = None

    def take(self, indices: Any) -> "Group":
        indices = np.asarray(indices, dtype=np.intp)
        return Group(self.points.take(indices), self.rows[indices], self.labels)


class ConstraintBlock(NamedTuple):
    """The constraints that a signed sum of units' pre-activations be positive on a group."""

    group: int
    unit: int
    terms: tuple[tuple[int, list[int]], ...]
    """Each a sign, and the places of a unit's weights and bias among the unknowns."""
    strict: bool

    def form(self, unknowns: Sequence[Any]) -> list[Any]:
        """The weights and the bias of that signed sum."""
        parts = [[sign * unknowns[place] for place in places] for sign, places in self.terms]
        return parts[0] if len(parts) == 1 else [sum(entries) for entries in zip(*parts)]


class ConstraintIndex(NamedTuple):
    """One constraint: that of a block at a point, or at a corner of a box."""

    block: int
    place: int
    corner: Corner = ()


@dataclass(frozen=True, eq=False)
class Problem:
    columns: tuple[str, ...]
    groups: tuple[Group, ...]
    model: UnitModel = "unit"
    fires: Fires = None
    bounds: tuple[WeightBounds, ...] = ()
    """For each weight of a unit and then its bias; empty if there are none."""
    shared: bool = False
    """Whether all units have one bias."""
    radius: Vector | None = None
    on: tuple[str, ...] = ()
    off: tuple[str, ...] = ()
    """In a layer, the outputs in a group's label that ask a unit to fire, and not to fire."""
    label_columns: tuple[str, ...] = ()
    other_labels: tuple[str, ...] = ()
    """Labels of the table that the problem may leave out."""
    undecided: tuple[Fraction | str, ...] = ()
    """The two labels, if only their sort order made one of them positive."""
    method: Literal["auto", "floats"] = "auto"
    """With "floats", least squares chooses the working set even where the problem is small."""
    table_order: np.ndarray | None = None
    """For each row of a table, its place among the points of all groups, or -1 if it has none."""
    mapping: FeatureMap | None = None
    unmapped: "Problem | None" = None
    """If the columns and the points are features, those that the mapping made them from."""

    @property
    def given(self) -> "Problem":
        """The problem whose columns and points are those that the user gave."""
        return self.unmapped or self

    @property
    def metric(self) -> Vector:
        """Empty unless a kernel measures lengths, as in a FeatureMap."""
        return () if self.mapping is None else self.mapping.metric

    @cached_property
    def sets(self) -> list[PointSet]:
        """Each group's rows, widened by the radius."""
        if self.radius is None:
            return [group.points for group in self.groups]
        radius = Rationals.of(self.radius)
        ends = [group.points.ends for group in self.groups]
        return [PointSet.of(add(both[0], -radius), add(both[-1], radius)) for both in ends]

    @property
    def points(self) -> Rationals:
        """The points of all groups, one after another."""
        return Rationals.concatenate([points.ends[0] for points in self.sets])

    def groups_at(self, points: Rationals) -> tuple[Group, ...]:
        """Two groups with these rows in place of ``points``."""
        halves = map(PointSet.of, (points[: len(self.sets[0])], points[len(self.sets[0]) :]))
        return tuple(replace(group, points=half) for group, half in zip(self.groups, halves))

    @cached_property
    def units(self) -> list[list[int]]:
        """The places of each unit's weights and bias among the unknowns."""
        count, d = 1 if self.model == "unit" else len(self.groups), len(self.columns)
        if self.model == "layer":
            count = len(self._outputs(0))
        return [
            [*range(unit * d, (unit + 1) * d), count * d + (0 if self.shared else unit)]
            for unit in range(count)
        ]

    @cached_property
    def blocks(self) -> list[ConstraintBlock]:
        blocks = []
        for group in (g for g, points in enumerate(self.sets) if len(points)):
            for unit, places in enumerate(self.units):
                on = self._fires_on(group, unit)
                if self.model == "machine" and not on:
                    difference = (1, self.units[group]), (-1, places)
                    blocks.append(ConstraintBlock(group, unit, difference, True))
                elif self.model != "machine" and on is not None:
                    sign, strict = 1 if on else -1, self.fires != (">=" if on else ">")
                    blocks.append(ConstraintBlock(group, unit, ((sign, places),), strict))
        return blocks

    @cached_property
    def limits(self) -> list[WeightBounds]:
        """The bounds of each weight and bias among the unknowns."""
        limits: list[WeightBounds] = [(None, None)] * (self.units[-1][-1] + 1)
        for places in self.units:
            for place, bound in zip(places, self.bounds):
                limits[place] = bound
        return limits

    @cached_property
    def has_scale(self) -> bool:
        return any(low or high for low, high in self.bounds)

    @property
    def size(self) -> int:
        return len(self.limits) + self.has_scale

    @property
    def is_plain(self) -> bool:
        """Whether this is about one unit on points, with no bounds."""
        return self.model == "unit" and not (self.bounds or any(c.has_boxes for c in self.sets))

    @cached_property
    def side_rows(self) -> list[tuple[list[Number], bool]]:
        """The bounds as rows z, each with whether it is strict. The last one is s > 0, if any."""
        rows = []
        for place, bound in enumerate(self.limits):
            for sign, end in zip((1, -1), bound):
                if end is not None:
                    row: list[Number] = [0] * self.size
                    row[-1] = -sign * end
                    row[place] = sign
                    rows.append((row, False))
        if self.has_scale:
            rows.append(([*[0] * (self.size - 1), 1], True))
        return rows

    def row(self, constraint: ConstraintIndex) -> list[Number]:
        block = self.blocks[constraint.block]
        return self._placed(block, [*self.sets[block.group].point(*constraint[1:]), 1])

    def whole_row(self, constraint: ConstraintIndex) -> tuple[list[int], int]:
        """The row times a positive integer that clears its denominators, and that integer."""
        block = self.blocks[constraint.block]
        point, scale = self.sets[block.group].whole_point(*constraint[1:])
        return self._placed(block, [*point, scale]), scale

    def _placed(self, block: ConstraintBlock, point: list[Any]) -> list[Any]:
        row = [0] * self.size
        for sign, places in block.terms:
            for place, entry in zip(places, point):
                row[place] = entry if sign > 0 else -entry
        return row

    def sample(self, count: int) -> list[ConstraintIndex]:
        """About this many rows, spread evenly over each block, or all if there are no more."""
        everything = sum(len(self.sets[block.group]) for block in self.blocks) <= count
        quota, found = count // max(len(self.blocks), 1) + 1, []
        for number, block in enumerate(self.blocks):
            points = self.sets[block.group]
            taken = len(points) if everything else min(quota, len(points))
            corner = points.lowest_corner([0] * points.dimension)
            found += [
                ConstraintIndex(number, step * len(points) // taken, corner)
                for step in range(taken)
            ]
        return found

    def forms(
        self, unknowns: Sequence[Number]
    ) -> Iterator[tuple[ConstraintBlock, PointSet, list[int], int, int]]:
        """Each block with its rows, and its weights and bias as integers over one denominator."""
        whole, denominator = cleared(unknowns)
        for block in self.blocks:
            *weights, bias = block.form(whole)
            yield block, self.sets[block.group], weights, bias, denominator

    def accepts(self, unknowns: Sequence[Number]) -> bool:
        """Whether every row holds, exactly. The bounds are not looked at."""
        return all(
            (least := points.least(weights) + bias) > 0 or (least == 0 and not block.strict)
            for block, points, weights, bias, _ in self.forms(unknowns)
        )

    def violated(
        self, unknowns: Sequence[Number], level: Number, weak_level: Number
    ) -> list[ConstraintIndex]:
        """The most violated of the constraints z.u >= level, or >= weak_level if not strict."""
        count, found = self.size // max(len(self.blocks), 1) + 2, []
        for number, (block, points, weights, bias, scale) in enumerate(self.forms(unknowns)):
            indices, values, denominator = points.lowest(weights, count)
            needed = ((level if block.strict else weak_level) * scale - bias) * denominator
            worst = np.argpartition(values, count)[:count] if count < len(values) else slice(None)
            pairs = zip(indices[worst].tolist(), values[worst].tolist())
            corner = points.lowest_corner(weights)
            found += [ConstraintIndex(number, i, corner) for i, value in pairs if value < needed]
        return found

    def members(self, working: Iterable[ConstraintIndex]) -> list[list[int]]:
        """For each group, the indices of its points among these rows."""
        found: list[set[int]] = [set() for _ in self.groups]
        for constraint in working:
            found[self.blocks[constraint.block].group].add(constraint.place)
        return [sorted(indices) for indices in found]

    def row_numbers(self, members: Sequence[Any]) -> list[tuple[int, ...]]:
        """The numbers by which a person knows some points of each group."""
        return [tuple(group.rows[own].tolist()) for group, own in zip(self.groups, members)]

    def network(self, *layers: tuple[Any, Any, str]) -> Network:
        """Layers of weights, biases and an activation, with the names of the table's columns."""
        if self.mapping is not None:
            raise Unsupported("a unit on features is no network of the inputs: use to_sympy()")
        ask_for_positive(self.undecided)
        names = names_for(self.columns, self.label_columns, [len(layer[1]) for layer in layers])
        return Network.from_layers(layers, **names)

    def take(self, members: Sequence[Any]) -> "Problem":
        """The same problem on some points of each group."""
        groups = tuple(map(Group.take, self.groups, members))
        unmapped = self.unmapped and self.unmapped.take(members)
        return replace(self, groups=groups, table_order=None, unmapped=unmapped)

    def regrouped(self, members: Sequence[Any]) -> "Problem":
        """The problem whose groups are these points of the first group."""
        groups = tuple(map(self.groups[0].take, members))
        return replace(
            self, groups=groups, unmapped=self.unmapped and self.unmapped.regrouped(members)
        )

    def _outputs(self, group: int) -> list[str]:
        return "".join(self.groups[group].labels or ()).split(",")

    def _fires_on(self, group: int, unit: int) -> bool | None:
        if self.model != "layer":
            return group == unit
        output = self._outputs(group)[unit]
        return output in self.on if output in self.on + self.off else None
