"""One activation region, and the region that holds a given point."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any

from exactnn.base.errors import InputError
from exactnn.base.like import PointLike
from exactnn.base.numerals import (
    excerpt,
    format_bound,
    format_linear,
    format_numbers,
    format_point,
)
from exactnn.base.public import public
from exactnn.base.result import Json, Result
from exactnn.cells.cells import Cells
from exactnn.cells.polygons import Polygons, default_window
from exactnn.cells.running import stream
from exactnn.cells.walk import Walk
from exactnn.circuit.circuit import Circuit
from exactnn.circuit.integers import ExactForms, IntegerCircuit
from exactnn.circuit.lowering import lower
from exactnn.exact.linear import dot, primitive
from exactnn.exact.rationals import Vector
from exactnn.exact.reading import Floats, read_vector
from exactnn.geometry.homogeneous import Generators, coordinates, negated, unit
from exactnn.geometry.inequality import Inequality, Names, axis_names
from exactnn.geometry.sets import DomainLike, Polyhedron, read_domain
from exactnn.network.evaluation import read_point
from exactnn.network.network import Network
from exactnn.runtime.progress import watch

_WALKED_DIMENSIONS = 4


@dataclass(frozen=True, repr=False)
class AffineMap(Result):
    """The map ``weights @ x + bias``. It can be called, and unpacks as ``weights, bias``.

    Attributes
    ----------
    weights : tuple of tuples of Fraction
        A row for each output.
    bias : tuple of Fraction
        One for each output.
    names : tuple of str or None
        The names of the inputs. They serve only for printing.

    Examples
    --------
    >>> import exactnn as xn
    >>> affine = xn.region_at(xn.Network.from_expression("relu(x - y/2 + 3), 1"), [0, 0]).affine
    >>> affine
    x - 1/2*y + 3, 1
    >>> affine([1, 2])
    (Fraction(3, 1), Fraction(1, 1))
    """

    weights: tuple[Vector, ...]
    bias: Vector
    names: Names = field(default=None, compare=False)

    @staticmethod
    def of_forms(forms: Sequence[Vector], names: Sequence[str]) -> AffineMap:
        """From ``forms``, each a constant and then weights, and the inputs' ``names``."""
        return AffineMap(tuple(f[1:] for f in forms), tuple(f[0] for f in forms), tuple(names))

    def __iter__(self) -> Iterator[Any]:
        return iter((self.weights, self.bias))

    def __call__(self, point: PointLike) -> Vector:
        x = read_vector(point, "the point")
        if len(x) != len(self.weights[0]):
            raise InputError(f"the point has {len(x)} coordinates, not {len(self.weights[0])}")
        return tuple(dot(row, x) + bias for row, bias in zip(self.weights, self.bias))

    def __str__(self) -> str:
        names = self.names or axis_names(len(self.weights[0]))
        return ", ".join(format_linear(w, names, b) for w, b in zip(self.weights, self.bias))

    def _printed_formulas(self) -> list[str]:
        return [str(self)]

    def to_json(self) -> Json:
        rows = [format_numbers(row) for row in self.weights]
        return {"weights": rows, "bias": format_numbers(self.bias)}


@dataclass(frozen=True, repr=False, eq=False)
class Region(Result):
    """An activation region: a largest piece of the domain in whose interior no unit changes state.

    It is closed within the domain, and is the convex hull of ``vertices`` plus the cone of
    ``rays``. ``point in region`` tests a point. A network with steps may take other values on the
    boundary than ``affine`` does. Everything is exact, and is computed when first asked for.

    Attributes
    ----------
    network : Network
        The network that it is a region of.

    Examples
    --------
    >>> import exactnn as xn
    >>> xn.regions(xn.Network.from_expression("relu(x + y) - 2*relu(x + y - 1)"), [(0, 1)] * 2)[1]
    pattern   11
    output    -x - y + 2
    where     x <= 1, y <= 1, x + y >= 1
    vertices  (0, 1) (1, 0) (1, 1)
    """

    network: Network
    _cells: Cells
    _index: int
    _polygons: Polygons | None = None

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
        """The region as a set."""
        return self._cells.polyhedron(self._index)

    @cached_property
    def inequalities(self) -> tuple[Inequality, ...]:
        """Inequalities that define the region, none of which follows from the others."""
        return self._cells.inequalities(self._index)

    @property
    def vertices(self) -> tuple[Vector, ...]:
        """The vertices, counterclockwise in the plane. If it holds a line, a point of each edge."""
        return self._cells.vertices(self._index)

    @property
    def rays(self) -> tuple[Vector, ...]:
        """The directions in which the region is unbounded. A whole line counts as two."""
        return _directions(self._cells.exact_generators(self._index))

    @cached_property
    def volume(self) -> Fraction | float:
        """The volume in the input space: 0 on a flat domain, else ``math.inf`` if unbounded."""
        return self._cells.volume(self._index)

    def __contains__(self, point: PointLike) -> bool:
        return point in self.polyhedron

    def to_shapely(self, window: DomainLike = None) -> Any:
        """The region as a valid polygon, which is empty if it is too thin for floats.

        An unbounded region is clipped to ``window``; by default to one that shows every vertex.
        """
        if self._polygons is not None:
            return self._polygons.of_leaf(self._cells, self._index, window)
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


def _directions(generators: Generators) -> tuple[Vector, ...]:
    _, rays, lines = generators
    return tuple(map(coordinates, [*rays, *lines, *map(negated, lines)]))


class _LargeRegion(Region):
    """A region of many dimensions, given by its inequalities. Vertices are found only on demand."""

    @staticmethod
    def of(
        network: Network, circuit: Circuit, domain: Polyhedron, signs: dict[int, str], on: int
    ) -> _LargeRegion:
        forms, first = ExactForms(IntegerCircuit(circuit)), circuit.starts[-1]
        forms.move_to(on)
        rows = [
            forms.row(c) if s == "+" else negated(forms.row(c))
            for c, s in signs.items()
            if s != "0"
        ]
        rows = [*domain.rows, *(row for row in rows if any(row[1:]))]
        outputs = [forms.true_form(first + k) for k in range(len(circuit.outputs))]
        region = _LargeRegion(network, None, 0)  # type: ignore[arg-type]
        vars(region).update(
            pattern=tuple(on >> column & 1 for column in circuit.unit_columns.tolist()),
            affine=AffineMap.of_forms(outputs, network.input_names),
            polyhedron=Polyhedron.of_rows(
                rows, circuit.input_count, domain.strict, names=domain.names
            ),
        )
        return region

    @cached_property
    def inequalities(self) -> tuple[Inequality, ...]:
        return self.polyhedron.simplified.inequalities

    @property
    def vertices(self) -> tuple[Vector, ...]:
        return self.polyhedron.vertices

    @property
    def rays(self) -> tuple[Vector, ...]:
        return _directions(self.polyhedron.generators)

    @cached_property
    def volume(self) -> Fraction | float:
        return self.polyhedron.volume

    def to_shapely(self, window: DomainLike = None) -> Any:
        return self.polyhedron.to_shapely(window)

    def __str__(self) -> str:
        return (
            f"pattern   {''.join(map(str, self.pattern))}\n"
            f"output    {self.affine}\n"
            f"where     {len(self.polyhedron.rows):,} inequalities hold"
        )

    def to_json(self, fields: Sequence[str] = ()) -> Json:
        """Without ``fields``: the pattern, the map, and all the inequalities, needed or not."""
        if fields:
            return super().to_json(fields)
        inequalities = [each.to_json() for each in self.polyhedron.inequalities]
        return super().to_json(["pattern", "affine"]) | {"inequalities": inequalities}


@public
def region_at(
    network: Network,
    point: PointLike,
    domain: DomainLike = None,
    *,
    floats: Floats = "auto",
    timeout: float | None = None,
) -> Region:
    """Find the activation region that holds a point, without finding the others.

    It takes any number of inputs. With more than four free ones, vertices are found only when asked
    for, and JSON holds the pattern, the map, and all the inequalities, needed or not.

    Parameters
    ----------
    network
    point : PointLike
        A point of the domain.
    domain, floats, timeout

    Returns
    -------
    Region
        On a boundary, one of the regions that meet there.

    Raises
    ------
    InputError
        If the point is outside the domain.

    Examples
    --------
    >>> import exactnn as xn
    >>> xn.region_at(xn.Network.from_expression("relu(x) - relu(x - y)"), [1, 2]).inequalities
    (x >= 0, x - y <= 0)
    """
    circuit = lower(network)
    domain = read_domain(domain, network.input_names, floats)
    with watch("region", timeout, False) as budget:
        signs, on = signs_near(network, circuit, domain, point, floats)
        if domain.dimension > _WALKED_DIMENSIONS:
            return _LargeRegion.of(network, circuit, domain, signs, on)
        banned = {column: "-0+".replace(sign, "") for column, sign in signs.items()}
        cells = next(stream(Walk(circuit, domain, banned=banned), budget, generators=True))
    return Region(network, cells, 0)


def signs_near(
    network: Network, circuit: Circuit, domain: Polyhedron, point: PointLike, floats: Floats
) -> tuple[dict[int, str], int]:
    """The sign of each gate in a region that holds a point, and the bitset of those that are on.

    This is a symbolic perturbation. The point moves by e towards the inside of the domain, then by
    e**2, e**3 and so on along the domain's directions. For a small enough e, a form has the first
    nonzero sign that it takes on that list.
    """
    given = read_point(network, point, floats).fractions()[0]
    if not domain.holds(start := primitive((1, *given))):
        raise InputError(f"the point {format_point(given)} is not in the domain")
    size = 1 + circuit.input_count
    axes = [unit(k, size) for k in range(1, size)]
    directions = axes if domain.chart is None else [(0, *way) for way in domain.chart.basis]
    moves = [start, primitive((1, *(domain.interior_point or ()))), *directions]
    forms, signs, on = ExactForms(IntegerCircuit(circuit)), {}, 0
    for first, stage in zip(circuit.starts, circuit.stages):
        forms.move_to(on)
        for column, gate in enumerate(stage.gates, first):
            if gate.kind != "linear":
                form: Any = forms.form(column)
                value = next(filter(None, (dot(form, move) for move in moves)), 0)
                signs[column] = "+" if value > 0 else "-" if value < 0 else "0"
                on |= (value > 0 or (value == 0 and gate.on_at_zero)) << column
    return signs, on
