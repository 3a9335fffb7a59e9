"""One activation region."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any

from exactnn.base.errors import InputError
from exactnn.base.numerals import (
    excerpt,
    format_bound,
    format_linear,
    format_numbers,
    format_point,
)
from exactnn.base.result import Json, Result
from exactnn.cells.cells import Cells
from exactnn.exact.linear import dot
from exactnn.exact.rationals import Vector
from exactnn.exact.reading import read_vector
from exactnn.geometry.homogeneous import coordinates, negated
from exactnn.geometry.inequality import Inequality, Names, axis_names
from exactnn.geometry.polyhedron import Polyhedron
from exactnn.network.network import Network
from exactnn.piecewise.polygons import Drawing, default_window


@dataclass(frozen=True, repr=False)
class AffineMap(Result):
    """The map ``weights @ x + bias``, with a row of weights for each output.

    It unpacks as ``weights, bias``. The ``names`` of the inputs serve only for printing.

    >>> AffineMap(((1, Fraction(-1, 2)), (0, 0)), (3, 1))
    x - 1/2*y + 3, 1
    """

    weights: tuple[Vector, ...]
    bias: Vector
    names: Names = field(default=None, compare=False)

    @staticmethod
    def of_forms(forms: Sequence[Vector], names: Sequence[str]) -> "AffineMap":
        """From each output's constant followed by its weights."""
        return AffineMap(tuple(f[1:] for f in forms), tuple(f[0] for f in forms), tuple(names))

    def __iter__(self) -> Iterator[Any]:
        return iter((self.weights, self.bias))

    def __call__(self, point: Any) -> Vector:
        x = read_vector(point, "the point")
        if len(x) != len(self.weights[0]):
            raise InputError(f"the point has {len(x)} coordinates, not {len(self.weights[0])}")
        return tuple(dot(row, x) + bias for row, bias in zip(self.weights, self.bias))

    def __str__(self) -> str:
        names = self.names or axis_names(len(self.weights[0]))
        return ", ".join(format_linear(w, names, b) for w, b in zip(self.weights, self.bias))

    def to_json(self) -> Json:
        rows = [format_numbers(row) for row in self.weights]
        return {"weights": rows, "bias": format_numbers(self.bias)}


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
        outputs = range(len(self._cells.walk.circuit.outputs))
        forms = [self._cells.output(self._index, k) for k in outputs]
        return AffineMap.of_forms(forms, self.network.input_names)

    @cached_property
    def polyhedron(self) -> Polyhedron:
        return self._cells.polyhedron(self._index)

    @cached_property
    def inequalities(self) -> tuple[Inequality, ...]:
        """Inequalities that define the region, none of which follows from the others."""
        return self._cells.inequalities(self._index)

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
            f"output    {self.affine}",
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
        for name in fields:
            if not isinstance(name, str) or name not in _FIELDS:
                raise InputError(f"a region has no field {excerpt(name)}: {', '.join(_FIELDS)}")
        return {name: _FIELDS[name](getattr(self, name)) for name in fields or _FIELDS}


_FIELDS: dict[str, Callable[[Any], Any]] = {
    "pattern": list,
    "affine": AffineMap.to_json,
    "inequalities": lambda inequalities: [each.to_json() for each in inequalities],
    "vertices": lambda vertices: list(map(format_numbers, vertices)),
    "rays": lambda rays: list(map(format_numbers, rays)),
    "volume": format_bound,
}
