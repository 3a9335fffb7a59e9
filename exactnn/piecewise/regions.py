"""Cutting a network into its activation regions."""

import operator
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any, overload

import numpy as np

from exactnn.base.files import PathLike
from exactnn.base.memory import collector_paused
from exactnn.base.result import Json, Result
from exactnn.base.wording import counted
from exactnn.cells.cells import Cells
from exactnn.cells.running import TooMuchToKeep, WalkJob, collect, stream
from exactnn.cells.walk import Walk
from exactnn.circuit.lowering import lower
from exactnn.exact.frozen import FrozenArrays, frozen
from exactnn.geometry.box import read_domain
from exactnn.geometry.polyhedron import Polyhedron
from exactnn.network.network import Network
from exactnn.piecewise.polygons import Drawing
from exactnn.piecewise.region import Region
from exactnn.runtime.jobs import resources_for
from exactnn.runtime.progress import Progress, watch

REMEMBERED_UP_TO = 2**18
"""A loop over more regions drops their exact numbers as it goes: they take far more memory."""
_SHOWN = 12
_LONGEST_SHOWN = 70


@dataclass(frozen=True, repr=False, eq=False)
class Regions(Result, FrozenArrays, Sequence[Region]):
    """All activation regions of a network on a domain, in an order that depends on nothing else."""

    network: Network
    _walk: Walk
    _batches: tuple[Cells, ...]

    @property
    def domain(self) -> Polyhedron:
        return self._walk.domain

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(map(len, self._batches))]

    @cached_property
    def _drawing(self) -> Drawing:
        return Drawing(self._walk, self._batches)

    def __len__(self) -> int:
        return self._starts[-1]

    @overload
    def __getitem__(self, index: int) -> Region: ...
    @overload
    def __getitem__(self, index: slice) -> list[Region]: ...
    def __getitem__(self, index: int | slice) -> Region | list[Region]:
        if isinstance(index, slice):
            return [self[k] for k in range(len(self))[index]]
        index = range(len(self))[operator.index(index)]
        batch = bisect_right(self._starts, index) - 1
        return Region(
            self.network, self._batches[batch], index - self._starts[batch], self._drawing
        )

    def __iter__(self) -> Iterator[Region]:
        for cells in self._batches:
            for index in range(len(cells)):
                yield Region(self.network, cells, index, self._drawing)
            if len(self) > REMEMBERED_UP_TO:
                cells.forget()

    @cached_property
    def patterns(self) -> np.ndarray:
        """Every region's pattern, as one array of booleans: regions by units."""
        units = self._walk.circuit.unit_columns
        found = np.concatenate(
            [np.zeros((0, len(units)), bool), *(c.on(units) for c in self._batches)]
        )
        return frozen(found)

    @property
    def window(self) -> Polyhedron:
        """What ``to_shapely`` shows by default: a bounded domain, or a box with all vertices."""
        return self._drawing.window

    def to_shapely(self, window: Any = None) -> np.ndarray:
        """One valid polygon for each region, clipped to a window. Together they tile it.

        Neighbours share their vertices bit for bit. A region outside the window, or too thin for
        floats, keeps its place as an empty polygon.
        """
        return self._drawing.polygons(window).copy()

    def __str__(self) -> str:
        count = len(self)
        lines = [f"{counted(count, 'activation region')} on {self.domain}"]
        for region in self[:_SHOWN]:
            pattern = "".join(map(str, region.pattern))
            line = f"{pattern}  {region.affine}"
            if len(line) > _LONGEST_SHOWN:
                return lines[0]
            lines.append(f"  {line}")
        return "\n".join(lines + [f"  and {count - _SHOWN:,} more"] * (count > _SHOWN))

    @collector_paused()
    def to_json(self) -> Json:
        return {"count": len(self), "regions": [region.to_json() for region in self]}


def _walk(network: Network, domain: Any) -> Walk:
    circuit = lower(network)
    return Walk(circuit, read_domain(domain, network.input_names))


def regions(
    network: Network,
    domain: Any = None,
    *,
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
) -> Regions:
    """Cut a domain into the pieces on which no unit changes state.

    The domain is a Box, any Polyhedron, or None for all of space. Regions have the domain's own
    dimension, and an empty domain has none. Past the timeout this raises OutOfTime, and past
    the memory a LimitError whose ``found`` holds the regions so far.

    >>> regions(Network.from_expression("relu(x + y) - 2*relu(x + y - 1)"))
    3 activation regions on all of R^2
      00  0
      10  x + y
      11  -x - y + 2
    """
    with resources_for("regions", timeout, progress, workers, executor) as resources:
        walk = _walk(network, domain)
        try:
            return Regions(network, walk, tuple(collect(walk, resources)))
        except TooMuchToKeep as error:
            error.found = Regions(network, walk, tuple(error.found))
            raise


def iter_regions(
    network: Network,
    domain: Any = None,
    *,
    timeout: float | None = None,
    progress: Progress = False,
) -> Iterator[Region]:
    """The regions of ``regions``, in the same order, in memory that does not grow."""
    walk = _walk(network, domain)

    def walked() -> Iterator[Region]:
        with watch("regions", timeout, progress) as budget:
            for cells in stream(walk, budget):
                for index in range(len(cells)):
                    budget.check("not all regions were given")
                    yield Region(network, cells, index)

    return walked()


def count_regions(
    network: Network,
    domain: Any = None,
    *,
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
    checkpoint: PathLike | None = None,
) -> int:
    """The number of activation regions, none of which is kept.

    With a ``checkpoint`` file, a count that was stopped or killed goes on where it was.

    >>> count_regions(Network.from_expression("relu(x) + relu(y) + relu(x + y - 1)"))
    7
    """
    with resources_for("counting", timeout, progress, workers, executor, checkpoint) as resources:
        return WalkJob(_walk(network, domain)).run(resources).count
