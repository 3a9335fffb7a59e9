"""Cutting a network into its activation regions, and counting them and their faces."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np

from exactnn.base.files import PathLike
from exactnn.base.memory import collector_paused
from exactnn.base.numerals import counted
from exactnn.base.public import public
from exactnn.base.result import Json
from exactnn.cells.cells import Cells
from exactnn.cells.faces import count_by_dimension
from exactnn.cells.polygons import Polygons
from exactnn.cells.running import TooMuchToKeep, WalkJob, collect, stream
from exactnn.cells.walk import Walk, walk_of_faces
from exactnn.circuit.choices import format_pattern, unit_states
from exactnn.circuit.lowering import lower
from exactnn.exact.frozen import FrozenArrays, frozen
from exactnn.geometry.sets import DomainLike, Polyhedron, read_domain
from exactnn.network.network import Network
from exactnn.piecewise.common import ResultSequence
from exactnn.piecewise.regions.region import Region
from exactnn.runtime.jobs import resources_for
from exactnn.runtime.progress import Progress, watch

_REMEMBERED_UP_TO = 2**18
"""A loop over more regions drops their exact numbers as it goes: they take far more memory."""
SHOWN = 12
_LONGEST_SHOWN = 70


@dataclass(frozen=True, repr=False, eq=False)
class Regions(ResultSequence[Region], FrozenArrays):
    """A sequence of all activation regions of a network on a domain.

    The order does not depend on the workers. Exact data is quickest when the regions are visited in
    that order, since neighbours share most of the work.

    Attributes
    ----------
    network, domain
        What was asked.

    Examples
    --------
    >>> import exactnn as xn
    >>> found = xn.regions(xn.Network.from_expression("relu(x) + relu(x - 1)"), [(-1, 3)])
    >>> len(found), found.patterns.astype(int).tolist(), found[2].volume
    (3, [[0, 0], [1, 0], [1, 1]], Fraction(2, 1))
    """

    network: Network
    _walk: Walk
    _batches: tuple[Cells, ...]

    @property
    def domain(self) -> Polyhedron:
        return self._walk.domain

    @property
    def regions(self) -> list[Region]:
        """The regions as a list, as in JSON."""
        return list(self)

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(map(len, self._batches))]

    @cached_property
    def _polygons(self) -> Polygons:
        return Polygons(self._walk, self._batches)

    def __len__(self) -> int:
        return self._starts[-1]

    def _item(self, index: int) -> Region:
        batch = bisect_right(self._starts, index) - 1
        return Region(
            self.network, self._batches[batch], index - self._starts[batch], self._polygons
        )

    def __iter__(self) -> Iterator[Region]:
        for cells in self._batches:
            for index in range(len(cells)):
                yield Region(self.network, cells, index, self._polygons)
            if len(self) > _REMEMBERED_UP_TO:
                cells.forget()

    @cached_property
    def patterns(self) -> np.ndarray:
        """Every region's pattern, as one array: regions by units.

        It holds booleans, or integers if some max or min has three or more terms.
        """
        none = unit_states(self._walk.circuit, lambda gates: np.zeros((0, len(gates)), bool))
        return frozen(np.concatenate([none, *(cells.patterns() for cells in self._batches)]))

    @property
    def window(self) -> Polyhedron:
        """What ``to_shapely`` shows by default: a bounded domain, or a box with all vertices."""
        return self._polygons.window

    def to_shapely(self, window: DomainLike = None) -> np.ndarray:
        """For two inputs, one valid polygon for each region. Together they tile the ``window``.

        Neighbours share their vertices bit for bit, also where one lies inside a neighbour's edge.
        A region outside the window, or too thin for floats, keeps its place as an empty polygon.

        With up to 200 regions, every vertex is rounded correctly. With more, a vertex is proved to
        be within 2^-24 of the picture's size, and to leave its polygons convex.
        """
        return self._polygons.within(window).copy()

    def __str__(self) -> str:
        lines = (f"{format_pattern(each.pattern)}  {each.affine}" for each in self[:SHOWN])
        return listing(
            f"{counted(len(self), 'activation region')} on {self.domain}", lines, len(self)
        )

    @collector_paused()
    def to_json(self) -> Json:
        return {"count": len(self), "regions": [region.to_json() for region in self]}


def listing(title: str, first_lines: Iterable[str], count: int) -> str:
    """A title over the first of ``count`` lines, or the title alone if one of them is long."""
    lines = [title]
    for line in first_lines:
        if len(line) > _LONGEST_SHOWN:
            return title
        lines.append(f"  {line}")
    return "\n".join(lines + [f"  and {count - SHOWN:,} more"] * (count > SHOWN))


def walk_of_regions(network: Network, domain: DomainLike) -> Walk:
    circuit = lower(network, chains=False)
    return Walk(circuit, read_domain(domain, network.input_names))


@public
def regions(
    network: Network,
    domain: DomainLike = None,
    *,
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
) -> Regions:
    """Cut a domain into the activation regions, the pieces on which no unit changes state.

    The state of a max or min is the term that wins. Regions have the domain's own dimension, and an
    empty domain has none. Only their patterns are stored, and the rest is computed on demand.

    Parameters
    ----------
    network, domain, timeout, workers, executor, progress

    Returns
    -------
    Regions
        A sequence of `Region`, each with its ``pattern``, ``affine`` map, ``inequalities``,
        ``vertices`` and ``volume``.

    Raises
    ------
    OutOfTime
        Past the timeout. The message gives the count so far.
    LimitError
        Past 3 GiB of patterns, or when memory runs out. Its ``found`` holds the regions so far.

    See Also
    --------
    count_regions, iter_regions : The same regions, in memory that does not grow.
    linear_regions : Joins neighbours that have the same affine map.

    Examples
    --------
    >>> import exactnn as xn
    >>> xn.regions(xn.Network.from_expression("relu(x + y) - 2*relu(x + y - 1)"))
    3 activation regions on all of R^2
      00  0
      10  x + y
      11  -x - y + 2
    """
    with resources_for("regions", timeout, progress, workers, executor) as resources:
        walk = walk_of_regions(network, domain)
        try:
            return Regions(network, walk, tuple(collect(walk, resources)))
        except TooMuchToKeep as error:
            error.found = Regions(network, walk, tuple(error.found))
            raise


@public
def iter_regions(
    network: Network,
    domain: DomainLike = None,
    *,
    timeout: float | None = None,
    progress: Progress = False,
) -> Iterator[Region]:
    """Go through the activation regions in one thread, in memory that does not grow.

    Parameters
    ----------
    network, domain, timeout, progress

    Yields
    ------
    Region
        Those of `regions`, in the same order.

    Examples
    --------
    >>> import exactnn as xn
    >>> [region.affine for region in xn.iter_regions(xn.Network.from_expression("abs(x)"))]
    [-x, x]
    """
    walk = walk_of_regions(network, domain)

    def walked() -> Iterator[Region]:
        with watch("regions", timeout, progress) as budget:
            for cells in stream(walk, budget):
                for index in range(len(cells)):
                    budget.check("not all regions were given")
                    yield Region(network, cells, index)

    return walked()


@public
def count_regions(
    network: Network,
    domain: DomainLike = None,
    *,
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
    checkpoint: PathLike | None = None,
) -> int:
    """Count the activation regions, without keeping any.

    Parameters
    ----------
    network, domain, timeout, workers, executor, progress, checkpoint

    Returns
    -------
    int
        The length of what `regions` gives.

    Raises
    ------
    OutOfTime
        Past the timeout. The message gives the count so far.

    Examples
    --------
    >>> import exactnn as xn
    >>> xn.count_regions(xn.Network.from_expression("relu(x) + relu(y) + relu(x + y - 1)"))
    7
    """
    with resources_for("counting", timeout, progress, workers, executor, checkpoint) as resources:
        return WalkJob(walk_of_regions(network, domain)).run(resources).count


@public
def count_faces(
    network: Network,
    domain: DomainLike = None,
    *,
    timeout: float | None = None,
    progress: Progress = False,
    workers: int | None = None,
    executor: Executor | None = None,
) -> tuple[int, ...]:
    """Count the vertices, the edges, and so on up to the activation regions.

    A face is a largest set on which each unit's pre-activation keeps its sign (negative, zero or
    positive), the same terms of each max or min tie for it, and each inequality of the domain stays
    tight or stays slack. The faces partition the domain.

    Parameters
    ----------
    network, domain, timeout, progress, workers, executor

    Returns
    -------
    tuple of int
        The number of faces of each dimension, from 0 up to that of the domain.

    Raises
    ------
    LimitError
        In more than 16 dimensions. Lines of the domain that no unit sees do not count.

    Examples
    --------
    >>> import exactnn as xn
    >>> cross = xn.Network.from_expression("abs(x) + abs(y)")
    >>> xn.count_faces(cross), xn.count_faces(cross, [(-1, 1), (-1, 1)])
    ((1, 4, 4), (9, 12, 4))
    """
    walk = walk_of_faces(lower(network, chains=False), read_domain(domain, network.input_names))
    with resources_for("faces", timeout, progress, workers, executor) as resources:
        return count_by_dimension(walk, resources)
