"""What is asked of one or several linear units, as rows z with z.unknowns > 0 or >= 0.

The unknowns are each unit's weights followed by its bias. Where a bound is not 0 they end in a
scale s > 0 by which the others are to be divided, so that the solutions always form a cone.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from exactnn.exact.arithmetic import add
from exactnn.exact.frozen import FrozenArrays
from exactnn.exact.linear import Number, cleared
from exactnn.exact.rationals import Rationals, Vector
from exactnn.separation.points import Cloud, Corner

Bound = tuple[Fraction | None, Fraction | None]
Fires = Literal[">", ">="] | None
Model = Literal["unit", "one_hot", "layer", "machine"]


@dataclass(frozen=True, eq=False)
class Group(FrozenArrays):
    """The points of one class, with the numbers and labels by which a person knows them."""

    cloud: Cloud
    rows: np.ndarray
    labels: tuple[str, ...] | None = None

    def take(self, indices: Any) -> "Group":
        indices = np.asarray(indices, dtype=np.intp)
        return Group(self.cloud.take(indices), self.rows[indices], self.labels)


class Block(NamedTuple):
    """On every point of a group, the sums of some units, with signs, add up to more than 0."""

    group: int
    unit: int
    terms: tuple[tuple[int, list[int]], ...]
    """Each a sign, and the places of a unit's weights and bias among the unknowns."""
    strict: bool

    def form(self, unknowns: Sequence[Any]) -> list[Any]:
        """The weights and the bias of that signed sum."""
        parts = [[sign * unknowns[place] for place in places] for sign, places in self.terms]
        return parts[0] if len(parts) == 1 else [sum(entries) for entries in zip(*parts)]


class Pick(NamedTuple):
    """One row z: a block at a point, or at a corner of a box."""

    block: int
    place: int
    corner: Corner = ()


@dataclass(frozen=True, eq=False)
class Task:
    columns: tuple[str, ...]
    groups: tuple[Group, ...]
    model: Model = "unit"
    fires: Fires = None
    bounds: tuple[Bound, ...] = ()
    """For each weight of a unit and then its bias; empty if there are none."""
    shared: bool = False
    """Whether all units have one bias."""
    radius: Vector | None = None
    on: tuple[str, ...] = ()
    off: tuple[str, ...] = ()
    """In a layer, the outputs in a group's label that ask a unit to fire, and not to fire."""
    label_columns: tuple[str, ...] = ()
    other_labels: tuple[str, ...] = ()
    """Labels of the table that the task may leave out."""
    undecided: tuple[Fraction | str, ...] = ()
    """The two labels, if only their sort order made one of them positive."""

    @cached_property
    def clouds(self) -> list[Cloud]:
        """Each group's rows, widened by the radius."""
        if self.radius is None:
            return [group.cloud for group in self.groups]
        radius = Rationals.of(self.radius)
        ends = [group.cloud.ends for group in self.groups]
        return [Cloud.of(add(both[0], -radius), add(both[-1], radius)) for both in ends]

    @property
    def points(self) -> Rationals:
        """The points of all groups, one after another."""
        return Rationals.concatenate([cloud.ends[0] for cloud in self.clouds])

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
    def blocks(self) -> list[Block]:
        blocks = []
        for group in (g for g, members in enumerate(self.groups) if len(members.cloud)):
            for unit, places in enumerate(self.units):
                on = self._fires_on(group, unit)
                if self.model == "machine" and not on:
                    blocks.append(Block(group, unit, ((1, self.units[group]), (-1, places)), True))
                elif self.model != "machine" and on is not None:
                    strict = self.fires != (">=" if on else ">")
                    blocks.append(Block(group, unit, ((1 if on else -1, places),), strict))
        return blocks

    @cached_property
    def limits(self) -> list[Bound]:
        """The bounds of each weight and bias among the unknowns."""
        limits: list[Bound] = [(None, None)] * (self.units[-1][-1] + 1)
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
        return self.model == "unit" and not (self.bounds or any(c.has_boxes for c in self.clouds))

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

    def row(self, pick: Pick) -> list[Number]:
        block = self.blocks[pick.block]
        point = [*self.clouds[block.group].point(pick.place, pick.corner), 1]
        row: list[Number] = [0] * self.size
        for sign, places in block.terms:
            for place, entry in zip(places, point):
                row[place] = entry if sign > 0 else -entry
        return row

    def sample(self, count: int) -> list[Pick]:
        """About this many rows, spread evenly over each block, or all if there are no more."""
        everything = sum(len(self.clouds[block.group]) for block in self.blocks) <= count
        share, picks = count // max(len(self.blocks), 1) + 1, []
        for number, block in enumerate(self.blocks):
            cloud = self.clouds[block.group]
            taken = len(cloud) if everything else min(share, len(cloud))
            corner = cloud.facing([0] * cloud.dimension)
            picks += [Pick(number, step * len(cloud) // taken, corner) for step in range(taken)]
        return picks

    def forms(
        self, unknowns: Sequence[Number]
    ) -> Iterator[tuple[Block, Cloud, list[int], int, int]]:
        """Each block with its rows, and its weights and bias as integers over one denominator."""
        whole, denominator = cleared(unknowns)
        for block in self.blocks:
            *weights, bias = block.form(whole)
            yield block, self.clouds[block.group], weights, bias, denominator

    def accepts(self, unknowns: Sequence[Number]) -> bool:
        """Whether every row holds, exactly. The bounds are not looked at."""
        return all(
            (least := cloud.least(weights) + bias) > 0 or (least == 0 and not block.strict)
            for block, cloud, weights, bias, _ in self.forms(unknowns)
        )

    def short_of(self, unknowns: Sequence[Number], level: Number, weak_level: Number) -> list[Pick]:
        """Some of the worst rows with z.unknowns below the level. Empty only if there is none."""
        count, picks = self.size // max(len(self.blocks), 1) + 2, []
        for number, (block, cloud, weights, bias, scale) in enumerate(self.forms(unknowns)):
            indices, values, denominator = cloud.lowest(weights, count)
            needed = ((level if block.strict else weak_level) * scale - bias) * denominator
            worst = np.argpartition(values, count)[:count] if count < len(values) else slice(None)
            pairs = zip(indices[worst].tolist(), values[worst].tolist())
            corner = cloud.facing(weights)
            picks += [Pick(number, index, corner) for index, value in pairs if value < needed]
        return picks

    def members(self, picks: Iterable[Pick]) -> list[list[int]]:
        """For each group, the indices of its points among these rows."""
        found: list[set[int]] = [set() for _ in self.groups]
        for pick in picks:
            found[self.blocks[pick.block].group].add(pick.place)
        return [sorted(indices) for indices in found]

    def take(self, members: Sequence[Any]) -> "Task":
        """The same task on some points of each group."""
        return replace(self, groups=tuple(map(Group.take, self.groups, members)))

    def _outputs(self, group: int) -> list[str]:
        return "".join(self.groups[group].labels or ()).split(",")

    def _fires_on(self, group: int, unit: int) -> bool | None:
        if self.model != "layer":
            return group == unit
        output = self._outputs(group)[unit]
        return output in self.on if output in self.on + self.off else None
