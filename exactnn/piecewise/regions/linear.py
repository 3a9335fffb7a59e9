"""Linear regions: activation regions, joined where they have one map and share a facet."""

from __future__ import annotations

from concurrent.futures import Executor
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from exactnn.base.like import PointLike
from exactnn.base.numerals import counted, format_bound
from exactnn.base.public import public
from exactnn.base.result import Json, Result
from exactnn.cells.maps import AffineMaps
from exactnn.cells.running import collect
from exactnn.cells.skeleton import graph, neighbours
from exactnn.circuit.choices import pattern_of
from exactnn.exact.frozen import FrozenArrays
from exactnn.exact.reading import Floats
from exactnn.geometry.sets import DomainLike, PolyhedralSet, Polyhedron
from exactnn.geometry.topology.cells import component_labels, in_order_of_firsts
from exactnn.network.network import Network
from exactnn.piecewise.common import ResultSequence, json_alias
from exactnn.piecewise.regions.activation import SHOWN, Regions, listing, walk_of_regions
from exactnn.piecewise.regions.region import AffineMap, Region, signs_near
from exactnn.runtime.jobs import Resources, resources_for
from exactnn.runtime.progress import Progress

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True, repr=False, eq=False)
class LinearRegion(Result):
    """Activation regions with one affine map, connected through facets. It need not be convex.

    Attributes
    ----------
    parts : tuple of Region
        Its activation regions.
    indices : tuple of int
        The place of each part among all activation regions.

    Examples
    --------
    >>> import exactnn as xn
    >>> found = xn.linear_regions(xn.Network.from_expression("relu(min(x, y))"), [(-1, 1)] * 2)
    >>> zero = found.at([-1, -1])
    >>> zero.affine, zero.volume, len(zero.parts), (1, -1) in zero
    (0, Fraction(3, 1), 2, True)
    """

    parts: tuple[Region, ...]
    indices: tuple[int, ...]

    @property
    def affine(self) -> AffineMap:
        """The map of the first part. The others agree with it on the domain, which may be flat."""
        return self.parts[0].affine

    activation_regions = json_alias("indices")

    @cached_property
    def where(self) -> PolyhedralSet:
        """The union of the parts."""
        pieces = [part.polyhedron for part in self.parts]
        return PolyhedralSet.of_pieces(pieces, pieces[0].ambient_dimension, overlapping=False)

    @property
    def volume(self) -> Fraction | float:
        """The volume of the union."""
        return self.where.volume

    def __contains__(self, point: PointLike) -> bool:
        return point in self.where

    def to_shapely(self, window: DomainLike = None) -> Any:
        """One geometry, united exactly and rounded last. If it is unbounded, give a ``window``."""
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
class LinearRegions(ResultSequence[LinearRegion], FrozenArrays):
    """A sequence of all linear regions on a domain, in the order of their first parts.

    Attributes
    ----------
    activation_regions : Regions
        What `regions` gives. JSON has their number.
    labels : numpy.ndarray
        For each activation region, the index of the linear region that it is part of.
    map_count : int
        The number of distinct affine maps.
    network, domain
        What was asked.

    Examples
    --------
    >>> import exactnn as xn
    >>> found = xn.linear_regions(xn.Network.from_expression("relu(min(x, y))"))
    >>> len(found), found.map_count, found.labels.tolist()
    (3, 3, [0, 1, 0, 2])
    """

    activation_regions: Regions
    labels: np.ndarray
    map_count: int
    _pairs: np.ndarray | None
    """The activation regions that share a facet, if they were needed for the labels."""

    @property
    def network(self) -> Network:
        return self.activation_regions.network

    @property
    def domain(self) -> Polyhedron:
        return self.activation_regions.domain

    affine_maps = json_alias("map_count")

    @property
    def regions(self) -> list[LinearRegion]:
        """The linear regions as a list, as in JSON."""
        return list(self)

    @cached_property
    def _members(self) -> tuple[np.ndarray, np.ndarray]:
        """The activation regions by label, and where each label starts among them."""
        starts = np.concatenate([[0], np.cumsum(np.bincount(self.labels))])
        return np.argsort(self.labels, kind="stable"), starts

    def __len__(self) -> int:
        return len(self._members[1]) - 1

    def _item(self, index: int) -> LinearRegion:
        order, starts = self._members
        indices = tuple(order[starts[index] : starts[index + 1]].tolist())
        return LinearRegion(tuple(self.activation_regions[k] for k in indices), indices)

    @property
    def adjacency(self) -> csr_array:
        """The graph of linear regions that share a facet, as a symmetric scipy ``csr_array``."""
        return self._graph.copy()

    @cached_property
    def _graph(self) -> csr_array:
        pairs = self._pairs
        if pairs is None:
            pairs = neighbours(self.activation_regions._walk, Resources())[1]
        return graph(len(self), self.labels[pairs])

    def at(self, point: PointLike, *, floats: Floats = "auto") -> LinearRegion:
        """The linear region that holds a ``point``. On a boundary, one of those that meet there.

        ``floats`` says how the point is read, as in `region_at`.
        """
        circuit = self.activation_regions._walk.circuit
        _, on = signs_near(self.network, circuit, self.domain, point, floats)
        pattern = np.array(pattern_of(circuit, on))
        return self[self.labels[(self.activation_regions.patterns == pattern).all(axis=1).argmax()]]

    def to_shapely(self, window: DomainLike = None) -> np.ndarray:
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
        return listing(self.summary(), (str(each.affine) for each in self[:SHOWN]), len(self))

    def counts(self) -> Json:
        """The part of ``to_json`` that needs no region's exact description."""
        return {
            "count": len(self),
            "affine_maps": self.map_count,
            "activation_regions": len(self.labels),
        }

    def to_json(self) -> Json:
        return self.counts() | {"regions": [region.to_json() for region in self]}


@public
def linear_regions(
    network: Network,
    domain: DomainLike = None,
    *,
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
) -> LinearRegions:
    """Join the activation regions that have one affine map and share a facet.

    Two maps are one if they agree in every output on the domain, which may be flat. What a network
    with steps computes on a facet itself does not part two regions.

    Parameters
    ----------
    network, domain, timeout, workers, executor, progress

    Returns
    -------
    LinearRegions
        A sequence of `LinearRegion`, with the ``map_count`` and the ``adjacency`` graph.

    Examples
    --------
    >>> import exactnn as xn
    >>> xn.linear_regions(xn.Network.from_expression("relu(x) - relu(-x)"))
    1 linear region on all of R^1, with 1 affine map, from 2 activation regions
      x
    """
    with resources_for("linear regions", timeout, progress, workers, executor) as resources:
        return _join(network, domain, resources)


@public
def adjacency(
    network: Network,
    domain: DomainLike = None,
    *,
    linear: bool = False,
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
) -> csr_array:
    """Find the graph of the regions that share a facet.

    Regions that meet only in a lower face are not joined. After a step unit, one facet may border
    on several regions, and each of them is a neighbour.

    Parameters
    ----------
    network, domain
    linear : bool
        Whether the nodes are the linear regions. By default they are the activation regions.
    timeout, workers, executor, progress

    Returns
    -------
    scipy.sparse.csr_array
        A symmetric matrix of zeros and ones, in the order of `regions` or of `linear_regions`.

    Examples
    --------
    >>> import exactnn as xn
    >>> xn.adjacency(xn.Network.from_expression("relu(x) + relu(x - 1)")).toarray().tolist()
    [[0, 1, 0], [1, 0, 1], [0, 1, 0]]
    """
    with resources_for("adjacency", timeout, progress, workers, executor) as resources:
        if linear:
            return _join(network, domain, resources, with_pairs=True).adjacency
        return graph(*neighbours(walk_of_regions(network, domain), resources))


def _join(
    network: Network, domain: DomainLike, resources: Resources, with_pairs: bool = False
) -> LinearRegions:
    """Where all maps differ, as on most trained networks, no facet has to be found."""
    walk = walk_of_regions(network, domain)
    found = Regions(network, walk, tuple(collect(walk, resources)))
    firsts = labels = np.arange(len(found))
    if len(found) > 1:
        firsts = AffineMaps.of(found._batches, resources.budget).classes()
    map_count, pairs = int(np.count_nonzero(firsts == labels)), None
    if with_pairs or map_count < len(found):
        pairs = neighbours(walk, resources)[1]
        joined = pairs[:, firsts[pairs[0]] == firsts[pairs[1]]]
        labels = in_order_of_firsts(component_labels(joined, len(found)))
    return LinearRegions(found, labels, map_count, pairs)
