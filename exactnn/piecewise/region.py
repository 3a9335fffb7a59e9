"""One activation region."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

from exactnn.base.errors import InputError
from exactnn.base.numerals import (
    excerpt,
    format_bound,
    format_linear,
    format_numbers,
    format_point,
    long_repr,
)
from exactnn.base.result import Json, Result
from exactnn.exact.linear import dot
from exactnn.exact.rationals import Vector
from exactnn.exact.reading import read_vector
from exactnn.geometry.homogeneous import coordinates, negated
from exactnn.geometry.inequality import Inequality
from exactnn.geometry.polyhedron import Polyhedron
from exactnn.network.network import Network
from exactnn.piecewise.engine.cells import Cells
from exactnn.piecewise.polygons import Drawing, default_window


class AffineMap(NamedTuple):
    """The map ``weights @ x + bias``, with a row of weights for each output."""

    weights: tuple[Vector, ...]
    bias: Vector

    @staticmethod
    def on_cell(cells: Cells, index: int) -> "AffineMap":
        forms = [cells.output(index, k) for k in range(len(cells.walk.circuit.outputs))]
        return AffineMap(tuple(form[1:] for form in forms), tuple(form[0] for form in forms))

    def __call__(self, point: Any) -> Vector:
        x = read_vector(point, "the point")
        if len(x) != len(self.weights[0]):
            raise InputError(f"the point has {len(x)} coordinates, not {len(self.weights[0])}")
        return tuple(dot(row, x) + bias for row, bias in zip(self.weights, self.bias))

    def format(self, names: Sequence[str]) -> str:
        return ", ".join(format_linear(w, names, b) for w, b in zip(self.weights, self.bias))

    def to_json(self) -> Json:
        rows = [format_numbers(row) for row in self.weights]
        return {"weights": rows, "bias": format_numbers(self.bias)}

    def __repr__(self) -> str:
        return long_repr(self)


@dataclass(frozen=True, repr=False, eq=False)
class Region(Result):
    """A largest piece of the domain in whose interior no unit changes state.

    It is closed within the domain, and is the hull of ``vertices`` plus the cone of ``rays``.
    Everything is exact, and is computed when first asked for.
    """

    network: Network
    _cells: Cells
    _index: int
    _drawing: Drawing | None = None

    @cached_property
    def pattern(self) -> tuple[int, ...]:
        """1 for each unit that is on and 0 for each that is off, layer by layer.

        A linear unit has no entry, a clip has two, and a max or min of k terms has k - 1.
        """
        return self._cells.pattern(self._index)

    @cached_property
    def affine(self) -> AffineMap:
        """What the network computes in the region's interior."""
        return AffineMap.on_cell(self._cells, self._index)

    @cached_property
    def polyhedron(self) -> Polyhedron:
        return self._cells.polyhedron(self._index)

    @property
    def inequalities(self) -> tuple[Inequality, ...]:
        """Inequalities that define the region, none of which follows from the others."""
        return self.polyhedron.simplified.inequalities

    @property
    def vertices(self) -> tuple[Vector, ...]:
        """The corners, counterclockwise in the plane. With a whole line, a point of each edge."""
        return self._cells.vertices(self._index)

    @property
    def rays(self) -> tuple[Vector, ...]:
        """The directions in which the region is unbounded. A whole line counts as two."""
        _, rays, lines = self._cells.exact_generators(self._index)
        return tuple(map(coordinates, [*rays, *lines, *map(negated, lines)]))

    @cached_property
    def volume(self) -> Fraction | float:
        """The volume in the input space: 0 on a flat domain, else ``math.inf`` if unbounded."""
        return self._cells.volume(self._index)

    def __contains__(self, point: Any) -> bool:
        return point in self.polyhedron

    def to_shapely(self, window: Any = None) -> Any:
        """The region as a valid polygon, which is empty if it is too thin for floats.

        An unbounded region is clipped to ``window``; by default to one that shows every vertex.
        """
        if self._drawing is not None:
            return self._drawing.polygon(self._cells, self._index, window)
        if window is None and not self.polyhedron.is_bounded:
            window = default_window([self._cells], self._index)
        return self.polyhedron.to_shapely(window)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Region):
            return NotImplemented
        same = self.pattern == other.pattern and self.affine == other.affine
        return same and self.polyhedron == other.polyhedron

    def __hash__(self) -> int:
        return hash(self.pattern)

    def __str__(self) -> str:
        names = self.network.input_names
        conditions = ", ".join(each.format(names) for each in self.inequalities)
        lines = [
            f"pattern   {''.join(map(str, self.pattern))}",
            f"output    {self.affine.format(names)}",
            f"where     {conditions or 'anywhere'}",
            f"vertices  {' '.join(map(format_point, self.vertices))}",
        ]
        if rays := self.rays:
            lines.append(f"rays      {' '.join(map(format_point, rays))}")
        return "\n".join(lines)

    def to_json(self, fields: Sequence[str] = ()) -> Json:
        """All of the region's data, or only some ``fields``, which spares computing the others."""
        if not isinstance(fields, list | tuple):
            raise InputError(f"fields must be a list of names, not {excerpt(fields)}")
        for field in fields:
            if not isinstance(field, str) or field not in _FIELDS:
                raise InputError(f"a region has no field {excerpt(field)}: {', '.join(_FIELDS)}")
        return {field: _FIELDS[field](getattr(self, field)) for field in fields or _FIELDS}


_FIELDS: dict[str, Callable[[Any], Any]] = {
    "pattern": list,
    "affine": AffineMap.to_json,
    "inequalities": lambda inequalities: [each.to_json() for each in inequalities],
    "vertices": lambda vertices: list(map(format_numbers, vertices)),
    "rays": lambda rays: list(map(format_numbers, rays)),
    "volume": format_bound,
}
