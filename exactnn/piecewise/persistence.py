"""How the topology of the sublevel sets of an output changes as the level rises.

On a closed cell the output is linear, so the set {f <= t} retracts onto the cells whose vertices
are all at most t. A ray counts as a vertex at infinity: one along which the output falls is in
every set, and any other in none.
"""

from __future__ import annotations

import math
from concurrent.futures import Executor
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from exactnn.base.errors import InputError, Unsupported
from exactnn.base.like import NumberLike, OutputLike
from exactnn.base.numerals import counted, excerpt, format_bound, format_rounded
from exactnn.base.public import public
from exactnn.base.result import Json, Result, plain
from exactnn.cells.heights import Heights
from exactnn.cells.skeleton import find_skeleton
from exactnn.cells.walk import Walk, check_face_dimension
from exactnn.circuit.lowering import lower
from exactnn.exact.linear import dot
from exactnn.exact.reading import Floats, read_number
from exactnn.geometry.sets import DomainLike, Polyhedron, read_domain
from exactnn.geometry.topology.persistence import Bar, lower_star_bars
from exactnn.network.network import Network
from exactnn.piecewise.shape.claims import one_output
from exactnn.runtime.jobs import Resources, resources_for
from exactnn.runtime.progress import Progress

_SHOWN, _LONGEST_SHOWN = 6, 20


@dataclass(frozen=True, repr=False)
class Persistence(Result):
    """The barcode of the sets {f <= t}, with homology over the rationals.

    A bar ``(birth, death)`` is a component or a hole that exists for birth <= t < death.

    Attributes
    ----------
    network, domain
        What was asked.

    Examples
    --------
    >>> import exactnn as xn
    >>> found = xn.persistence(xn.Network.from_expression("abs(abs(x) - 1)"))
    >>> found.bars(0), found.betti("1/2")
    ([(Fraction(0, 1), Fraction(1, 1)), (Fraction(0, 1), inf)], (2,))
    """

    network: Network
    domain: Polyhedron
    _bars: tuple[tuple[Bar, ...], ...]

    def bars(self, dimension: int) -> list[Bar]:
        """The sorted pairs (birth, death) of a ``dimension``: 0 for components, 1 for loops.

        A death may be ``math.inf``, and on an unbounded domain a birth may be ``-math.inf``.
        """
        if (
            isinstance(dimension, bool)
            or not isinstance(dimension, int | np.integer)
            or dimension < 0
        ):
            raise InputError(
                f"the dimension must be a whole number from 0, not {excerpt(dimension)}"
            )
        return list(self._bars[dimension]) if dimension < len(self._bars) else []

    @public
    def betti(self, level: NumberLike, *, floats: Floats = "auto") -> tuple[int, ...]:
        """The Betti numbers of the set at a ``level``. ``floats`` is as in `level_set`."""
        height = read_number(level, "the level", floats)
        return tuple(sum(birth <= height < death for birth, death in own) for own in self._bars)

    def describe(self) -> str:
        """Every bar, with its exact ends. Printing gives the first few, with long ends rounded."""
        return self._text(None)

    def __str__(self) -> str:
        return self._text(_SHOWN)

    def _text(self, most: int | None) -> str:
        lines = [f"{counted(sum(map(len, self._bars)), 'bar')} of {{f <= t}} on {self.domain}"]
        for dimension, bars in enumerate(self._bars):
            ends = [[_shown(end, most is None) for end in bar] for bar in bars[:most]]
            texts = [f"{'(' if birth == '-inf' else '['}{birth}, {death})" for birth, death in ends]
            texts += [f"and {len(bars) - len(ends):,} more"] * (len(bars) > len(ends))
            gap = ", " if sum(map(len, texts)) < 72 else "\n    "
            lines += [f"  dimension {dimension}:{gap.lstrip(',')}{gap.join(texts)}"] * bool(bars)
        return "\n".join(lines)

    def to_json(self) -> Json:
        return {"bars": plain(self._bars)}


def _shown(end: Fraction | float, in_full: bool) -> str:
    if isinstance(end, float) or in_full or len(format_bound(end)) <= _LONGEST_SHOWN:
        return format_bound(end, readable=True)
    return f"about {format_rounded(end, 10)}"


@public
def persistence(
    network: Network,
    domain: DomainLike = None,
    *,
    output: OutputLike = None,
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
) -> Persistence:
    """Find the levels t at which the components and holes of {f <= t} appear and vanish.

    For the sets {f >= t}, pass ``output=[-1]`` and negate the bars.

    Parameters
    ----------
    network, domain, output, timeout, workers, executor, progress

    Returns
    -------
    Persistence
        Its ``bars(k)`` have exact ends. `plot.persistence` draws them.

    Raises
    ------
    Unsupported
        If the output depends on a step, or the domain has a strict inequality.

    See Also
    --------
    level_set : The set at one level, with its volume and outline.

    Examples
    --------
    >>> import exactnn as xn
    >>> xn.persistence(xn.Network.from_expression("abs(abs(x) + abs(y) - 2)"), [(-4, 4)] * 2)
    2 bars of {f <= t} on [-4, 4] x [-4, 4]
      dimension 0: [0, inf)
      dimension 1: [0, 2)
    """
    circuit = lower(one_output(network, output, "persistence"))
    domain = read_domain(domain, network.input_names)
    if not circuit.is_continuous:
        raise Unsupported("persistence needs a continuous output, but this one depends on a step")
    if domain.strict:
        raise Unsupported("persistence needs a closed domain, but this one has a strict inequality")
    bars: list[list[Bar]] = [[] for _ in range(max(network.input_count, 1))]
    with resources_for("persistence", timeout, progress, workers, executor) as resources:
        if not domain.is_empty:
            for dimension, bar in _bars(
                check_face_dimension(Walk(circuit, domain, objective="ties")), resources
            ):
                bars[dimension].append(bar)
    return Persistence(network, domain, tuple(tuple(sorted(own)) for own in bars))


def _bars(walk: Walk, resources: Resources) -> list[tuple[int, Bar]]:
    skeleton, budget = find_skeleton(walk, resources), resources.budget
    assert skeleton is not None
    batch = skeleton.batches[0]
    if any(dot(batch.output(0), line) for line in batch.exact_generators(0).lines):
        # All cells share this line, so each set is the space under a graph.
        return [(0, (-math.inf, math.inf))]
    cells = skeleton.complex(budget)
    heights = Heights(skeleton, cells, budget)
    ranks = heights.ranks()
    levels = np.where(cells.is_point, ranks + 1, np.where(ranks < 0, 0, -1))

    def values(vertices: list[int]) -> list[Fraction | float]:
        found = iter(heights.exact([vertex for vertex in vertices if cells.is_point[vertex]]))
        return [next(found) if cells.is_point[vertex] else -math.inf for vertex in vertices]

    return lower_star_bars(cells, levels, values, budget)
