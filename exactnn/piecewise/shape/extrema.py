"""All local maxima and minima."""

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from exactnn.base.numerals import format_number, format_numbers, format_point, format_readable
from exactnn.base.result import Json, Result
from exactnn.base.wording import counted
from exactnn.circuit.lowering import lower
from exactnn.exact.rationals import Vector
from exactnn.geometry.box import read_domain
from exactnn.geometry.descriptions import conditions
from exactnn.geometry.unions.sets import PolyhedralSet
from exactnn.network.network import Network
from exactnn.piecewise.shape.claims import one_output
from exactnn.piecewise.shape.terrain import Landscape, Peak, SteppedLandscape
from exactnn.runtime.jobs import resources_for
from exactnn.runtime.progress import Progress

_SHOWN = 12


@dataclass(frozen=True, repr=False)
class Extremum(Result):
    """A connected set on which the output is constant, and around which it is lower (or higher)."""

    value: Fraction
    point: Vector
    """One point of the set."""
    where: PolyhedralSet

    @property
    def is_plateau(self) -> bool:
        """Whether the set is more than one point."""
        return self.where.dimension > 0

    def __str__(self) -> str:
        place = f"on a plateau of dimension {self.where.dimension} through"
        value = format_readable(self.value)
        return f"{value} {place if self.is_plateau else 'at'} {format_point(self.point)}"

    def to_json(self) -> Json:
        return {
            "value": format_number(self.value),
            "point": format_numbers(self.point),
            "dimension": self.where.dimension,
            "where": self.where.to_json(),
        }


@dataclass(frozen=True, repr=False)
class LocalExtrema(Result):
    maxima: tuple[Extremum, ...]
    """From the highest down."""
    minima: tuple[Extremum, ...]
    """From the lowest up."""

    def describe(self) -> str:
        """Every extremum, with the inequalities of each plateau."""
        return "\n".join(self._lines(in_full=True))

    def __str__(self) -> str:
        return "\n".join(self._lines(in_full=False))

    def _lines(self, in_full: bool) -> Iterator[str]:
        for stem, found in (("maxim", self.maxima), ("minim", self.minima)):
            yield counted(len(found), f"local {stem}um", f"local {stem}a")
            for extremum in found if in_full else found[:_SHOWN]:
                yield f"  {extremum}"
                for piece in extremum.where.pieces if in_full and extremum.is_plateau else ():
                    rows = conditions(piece.simplified.inequalities, extremum.where.names)
                    yield f"    {', '.join(rows) or 'every point'}"
            if not in_full and len(found) > _SHOWN:
                yield f"  and {len(found) - _SHOWN:,} more"

    def to_json(self) -> Json:
        return {
            key: [each.to_json() for each in getattr(self, key)] for key in ("maxima", "minima")
        }


def local_extrema(
    network: Network,
    domain: Any = None,
    *,
    output: Any = None,
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
) -> LocalExtrema:
    """Every local maximum and minimum of one output within a domain, each plateau as one.

    A local maximum is a connected part of a level set, near whose closure the output is no higher.
    So a shelf, which rises on one side and falls on another, is neither; a constant is both.

    >>> local_extrema(Network.from_expression("relu(1 - abs(x) - abs(y))")).maxima
    (1 at (0, 0),)
    """
    circuit = lower(one_output(network, output, "finding extrema"))
    domain = read_domain(domain, network.input_names)
    if domain.is_empty:
        return LocalExtrema((), ())

    def listed(peaks: list[Peak], sign: int) -> tuple[Extremum, ...]:
        found = []
        for value, pieces in peaks:
            where = PolyhedralSet.of_pieces(pieces, circuit.input_count, False, domain.names)
            found.append(Extremum(value, where.point or (), where))
        return tuple(sorted(found, key=lambda each: (-sign * each.value, each.point)))

    with (
        resources_for("extrema", timeout, progress, workers, executor) as resources,
        resources.budget.enforced(),
    ):
        land = (Landscape if circuit.is_continuous else SteppedLandscape)(
            circuit, domain, resources
        )
        return LocalExtrema(listed(land.peaks(1), 1), listed(land.peaks(-1), -1))
