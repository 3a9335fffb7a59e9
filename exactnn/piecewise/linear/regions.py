"""Linear regions: activation regions, joined where they have one map and share a facet."""

import operator
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, overload

import numpy as np

from exactnn.base.numerals import format_bound
from exactnn.base.public import public
from exactnn.base.result import Json, Result
from exactnn.base.wording import counted
from exactnn.cells.adjacency import connected_labels, graph, neighbours
from exactnn.cells.maps import Maps
from exactnn.cells.running import collect
from exactnn.cells.walk import Walk
from exactnn.circuit.lowering import lower
from exactnn.exact.frozen import FrozenArrays
from exactnn.exact.reading import Floats
from exactnn.geometry.box import read_domain
from exactnn.geometry.polyhedron import Polyhedron
from exactnn.geometry.unions.sets import PolyhedralSet
from exactnn.network.network import Network
from exactnn.piecewise.linear.locating import signs_near
from exactnn.piecewise.region import AffineMap, Region
from exactnn.piecewise.regions import Regions
from exactnn.runtime.jobs import Resources, resources_for
from exactnn.runtime.progress import Progress

_SHOWN = 12
_LONGEST_SHOWN = 70


@dataclass(frozen=True, repr=False, eq=False)
class LinearRegion(Result):
    """Activation regions with one affine map, connected through facets. It need not be convex."""

    parts: tuple[Region, ...]
    indices: tuple[int, ...]
    """The place of each part among all activation regions."""

    @property
    def affine(self) -> AffineMap:
        """The parts' own maps agree with it on the domain. Off a flat domain they may not."""
        return self.parts[0].affine

    @cached_property
    def where(self) -> PolyhedralSet:
        """The union of the parts."""
        pieces = [part.polyhedron for part in self.parts]
        return PolyhedralSet.of_pieces(pieces, pieces[0].ambient_dimension, overlapping=False)

    @property
    def volume(self) -> Fraction | float:
        return self.where.volume

    def __contains__(self, point: Any) -> bool:
        return point in self.where

    def to_shapely(self, window: Any = None) -> Any:
        """One geometry, united exactly and rounded last. If it is unbounded, give a window."""
        return self.where.to_shapely(window)

    def __eq__(self, other: object) -> bool:
        return self.parts == other.parts if isinstance(other, LinearRegion) else NotImplemented

    def __hash__(self) -> int:
        return hash(self.parts)

    def __str__(self) -> str:
        conditions = [", ".join(map(str, part.inequalities)) for part in self.parts]
        where = "\nor      ".join(text or "anywhere" for text in conditions)
        return f"output  {self.affine}\nwhere   {where}"

    def to_json(self) -> Json:
        return {
            "affine": self.affine.to_json(),
            "activation_regions": list(self.indices),
            "parts": [[each.to_json() for each in part.inequalities] for part in self.parts],
            "volume": format_bound(self.volume),
        }


@dataclass(frozen=True, repr=False, eq=False)
class LinearRegions(Result, FrozenArrays, Sequence[LinearRegion]):
    """All linear regions of a network on a domain, in the order of their first parts."""

    activation_regions: Regions
    labels: np.ndarray
    """For each activation region, the linear region that it is part of."""
    map_count: int
    """The number of distinct affine maps."""
    _pairs: np.ndarray | None
    """The activation regions that share a facet, if they were needed for the labels."""

    @property
    def network(self) -> Network:
        return self.activation_regions.network

    @property
    def domain(self) -> Polyhedron:
        return self.activation_regions.domain

    @cached_property
    def _members(self) -> tuple[np.ndarray, np.ndarray]:
        """The activation regions by label, and where each label starts among them."""
        starts = np.concatenate([[0], np.cumsum(np.bincount(self.labels))])
        return np.argsort(self.labels, kind="stable"), starts

    def __len__(self) -> int:
        return len(self._members[1]) - 1

    @overload
    def __getitem__(self, index: int) -> LinearRegion: ...
    @overload
    def __getitem__(self, index: slice) -> list[LinearRegion]: ...
    def __getitem__(self, index: int | slice) -> LinearRegion | list[LinearRegion]:
        if isinstance(index, slice):
            return [self[k] for k in range(len(self))[index]]
        index, (order, starts) = range(len(self))[operator.index(index)], self._members
        indices = tuple(order[starts[index] : starts[index + 1]].tolist())
        return LinearRegion(tuple(self.activation_regions[k] for k in indices), indices)

    @property
    def adjacency(self) -> Any:
        """The graph of linear regions that share a facet, as a symmetric scipy ``csr_array``."""
        return self._graph.copy()

    @cached_property
    def _graph(self) -> Any:
        pairs = self._pairs
        if pairs is None:
            pairs = neighbours(self.activation_regions._walk, Resources())[1]
        return graph(len(self), self.labels[pairs])

    def at(self, point: Any, *, floats: Floats = "auto") -> LinearRegion:
        """The linear region that holds a point. On a boundary, one of those that meet there."""
        circuit = self.activation_regions._walk.circuit
        _, on = signs_near(self.network, circuit, self.domain, point, floats)
        pattern = np.array([on >> column & 1 for column in circuit.unit_columns.tolist()], bool)
        return self[self.labels[(self.activation_regions.patterns == pattern).all(axis=1).argmax()]]

    def to_shapely(self, window: Any = None) -> np.ndarray:
        """One geometry for each region, clipped to a window as ``Regions.to_shapely`` does."""
        shapes = self.activation_regions.to_shapely(window)
        order, starts = self._members
        shapes = shapes[order[starts[:-1]]]
        window = self.activation_regions.window if window is None else window
        for index in np.flatnonzero(np.diff(starts) > 1).tolist():
            shapes[index] = self[index].to_shapely(window)
        return shapes

    def summary(self) -> str:
        """The three counts, in one line."""
        counts = [len(self), self.map_count, len(self.labels)]
        nouns = ["linear region", "affine map", "activation region"]
        regions, maps, parts = map(counted, counts, nouns)
        return f"{regions} on {self.domain}, with {maps}, from {parts}"

    def __str__(self) -> str:
        lines = [f"  {region.affine}" for region in self[:_SHOWN]]
        if any(len(line) > _LONGEST_SHOWN for line in lines):
            return self.summary()
        more = [f"  and {len(self) - _SHOWN:,} more"] * (len(self) > _SHOWN)
        return "\n".join([self.summary(), *lines, *more])

    def counts(self) -> Json:
        """The part of ``to_json`` that needs no region's exact description."""
        return {
            "count": len(self),
            "affine_maps": self.map_count,
            "activation_regions": len(self.labels),
        }

    def to_json(self) -> Json:
        return self.counts() | {"regions": [region.to_json() for region in self]}


def linear_regions(
    network: Network,
    domain: Any = None,
    *,
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
) -> LinearRegions:
    """Join the activation regions that have one affine map, in every output, and share a facet.

    Maps are compared on the domain, which may be flat. Past the timeout this raises OutOfTime.

    >>> linear_regions(Network.from_expression("relu(x) - relu(-x)"))
    1 linear region on all of R^1, with 1 affine map, from 2 activation regions
      x
    """
    with resources_for("linear regions", timeout, progress, workers, executor) as resources:
        return _join(network, domain, resources)


@public
def adjacency(
    network: Network,
    domain: Any = None,
    *,
    linear: bool = False,
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
) -> Any:
    """The graph of activation regions that share a facet, as a symmetric scipy ``csr_array``.

    Rows are in the order of ``regions``, or with ``linear`` they are those of ``linear_regions``.
    Regions that meet only in a lower face are not joined.

    >>> adjacency(Network.from_expression("relu(x) + relu(x - 1)")).toarray().tolist()
    [[0, 1, 0], [1, 0, 1], [0, 1, 0]]
    """
    with resources_for("adjacency", timeout, progress, workers, executor) as resources:
        if linear:
            return _join(network, domain, resources, with_pairs=True).adjacency
        return graph(*neighbours(_walk(network, domain), resources))


def _walk(network: Network, domain: Any) -> Walk:
    circuit = lower(network)
    return Walk(circuit, read_domain(domain, network.input_names))


def _join(
    network: Network, domain: Any, resources: Resources, with_pairs: bool = False
) -> LinearRegions:
    """Where all maps differ, as on most trained networks, no facet has to be found."""
    walk = _walk(network, domain)
    found = Regions(network, walk, tuple(collect(walk, resources)))
    firsts = labels = np.arange(len(found))
    if len(found) > 1:
        signs = np.concatenate([cells.signs for cells in found._batches])
        firsts = Maps(walk, resources.budget).classes(signs)
    map_count, pairs = int(np.count_nonzero(firsts == labels)), None
    if with_pairs or map_count < len(found):
        pairs = neighbours(walk, resources)[1]
        labels = _components(len(found), pairs[:, firsts[pairs[0]] == firsts[pairs[1]]])
    return LinearRegions(found, labels, map_count, pairs)


def _components(count: int, pairs: np.ndarray) -> np.ndarray:
    """For each node the number of its connected part, in the order of their first nodes."""
    labels = connected_labels(count, pairs)
    firsts = np.unique(labels, return_index=True)[1]
    return np.argsort(np.argsort(firsts))[labels]
