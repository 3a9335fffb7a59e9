"""The solutions of a system of linear inequalities, studied by their generators or else by LP."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import FrozenInstanceError
from fractions import Fraction
from functools import cached_property
from typing import Self

from exactnn.base.arguments import read_count
from exactnn.base.errors import LimitError
from exactnn.base.like import PointLike
from exactnn.exact.linear import dot, primitive
from exactnn.exact.rationals import Vector
from exactnn.geometry import programs
from exactnn.geometry.cone import Cone
from exactnn.geometry.faces import count_faces, list_faces
from exactnn.geometry.homogeneous import (
    Chart,
    Generators,
    Row,
    coordinates,
    in_order,
    mapped_rows,
    maximal,
    members,
    negated,
    summed,
    transposed,
)
from exactnn.geometry.hulls import Hull, hull_rows, minkowski_sum
from exactnn.geometry.inequality import Inequality, Names, read_axis_names, read_point
from exactnn.geometry.volume import lattice_index, polytope_volume

_FEW_VERTICES = 1_000
_FEW_DIMENSIONS = 12
"""Within both, generators answer a question more quickly than linear programs."""

_FEW_RAYS = 1_000
"""Up to so many generators, cutting them with a row costs less than that row's linear program."""
_RAYS_TRIED = 3_000
_MOST_DIMENSIONS_TRIED = 32
_CACHED_WITH_NAMES = {"inequalities", "facets", "closure", "simplified", "bounding_box", "in_chart"}


class System:
    """The base of Polyhedron, on which the modules below ``sets`` work.

    It is made with ``rows``, ``inequalities`` or ``generators``. All else is computed on demand.
    """

    ambient_dimension: int
    strict: int
    """The bitset of the inequalities that are strict."""
    names: Names = None
    """What the axes are called in print. They have no part in ``==`` or in JSON."""

    @classmethod
    def of_rows(
        cls,
        rows: Iterable[Row],
        dimension: int,
        strict: int = 0,
        generators: Generators | None = None,
        names: Names = None,
    ) -> Self:
        """From integer ``rows``, each a bias and then ``dimension`` weights, all unchecked.

        ``strict`` is the bitset of the strict rows, ``generators`` are those of the closure if they
        are known, and ``names`` are those of the axes.
        """
        system = cls.__new__(cls)
        vars(system).update(
            rows=tuple(rows), ambient_dimension=dimension, strict=strict, names=names
        )
        if generators is not None:
            vars(system)["generators"] = generators
        return system

    @classmethod
    def of_generators(cls, generators: Generators, names: Names = None) -> Self:
        """From minimal ``generators`` with a point among them, and the axes' ``names``."""
        system, dimension = cls.__new__(cls), len(generators.points[0]) - 1
        vars(system).update(
            generators=generators, ambient_dimension=dimension, strict=0, names=names
        )
        return system

    @classmethod
    def of_hull(cls, hull: Hull, dimension: int, names: Names = None) -> Self:
        """From a ``hull`` in a space of this ``dimension``, whose axes have these ``names``."""
        system = cls.of_rows(hull.rows, dimension, names=names)
        if hull.cone is not None:
            vars(system)["cone"] = hull.cone
        return system

    def __setattr__(self, name: str, value: object) -> None:
        raise FrozenInstanceError(f"cannot assign to field {name!r}")

    def with_names(self, names: Iterable[str] | None) -> Self:
        """The same set, which prints with these names for its axes, as do the sets made from it.

        A set that comes from a network has the names of its inputs. With None, the axes print as x,
        y, z, or from four on as x1, x2, .... Operations match axes by position, never by name.

        >>> import exactnn as xn
        >>> xn.Polyhedron.from_matrices([[1, -1]], [0]).with_names(["cost", "price"])
        {cost - price <= 0}
        """
        if (
            names is self.names
            or (read := read_axis_names(names, self.ambient_dimension)) == self.names
        ):
            return self
        named, given = object.__new__(type(self)), vars(self).get("inequalities")
        vars(named).update({k: v for k, v in vars(self).items() if k not in _CACHED_WITH_NAMES})
        vars(named)["names"] = read
        if given is not None:  # They keep the scale in which they were written.
            vars(named)["inequalities"] = tuple(each.with_names(read) for each in given)
        return named

    @cached_property
    def inequalities(self) -> tuple[Inequality, ...]:
        """The inequalities as they were given."""
        strict = self.strict
        return tuple(
            Inequality.of_row(row, bool(strict >> k & 1), self.names)
            for k, row in enumerate(self.rows)
        )

    @cached_property
    def rows(self) -> tuple[Row, ...]:
        """Each inequality as integers: the bias, and then the weights."""
        if "inequalities" not in vars(self):
            return tuple(hull_rows(self.generators))
        return tuple(inequality.row for inequality in self.inequalities)

    @cached_property
    def cone(self) -> Cone:
        """The double description of the rows, all taken as not strict."""
        known = vars(self).get("generators")
        if known and known.points:
            return Cone.of_generators(known, self.rows)
        return Cone.of_polyhedron(self.rows, self.ambient_dimension)

    @property
    def is_small(self) -> bool:
        """Whether the generators are at hand, or few by the upper bound theorem."""
        if "cone" in vars(self) or "generators" in vars(self):
            return True
        half = self.ambient_dimension // 2
        bound = math.comb(max(len(self.rows) - half, 0), half)
        return self.ambient_dimension <= _FEW_DIMENSIONS and bound <= _FEW_VERTICES

    @cached_property
    def _relative_interior(self) -> tuple[Row, int] | None:
        """A point of the relative interior, and the bitset of the rows that are zero all over."""
        if self.is_small:
            inside = summed(self.cone.rays)
            found = (inside, self.cone.tight_everywhere >> 1) if inside and inside[0] else None
        else:
            found = programs.relative_interior(self.rows, self.ambient_dimension, self.strict)
        return None if found is None or found[1] & self.strict else found

    @property
    def is_empty(self) -> bool:
        """Whether no point meets all the inequalities."""
        return self._relative_interior is None

    @property
    def interior_point(self) -> Vector | None:
        """A point of the interior, relative to the affine hull; None if the set is empty."""
        return None if self._relative_interior is None else coordinates(self._relative_interior[0])

    @cached_property
    def chart(self) -> Chart | None:
        """An origin and a basis of the affine hull; None if that is all of space or is empty."""
        _, tight = self._relative_interior or ((), 0)
        equations = [self.rows[k] for k in members(tight)]
        return Chart.of_equations(equations) if any(map(any, equations)) else None

    @property
    def dimension(self) -> int:
        """The dimension of the set itself: -1 if it is empty."""
        if self.is_empty:
            return -1
        return self.ambient_dimension if self.chart is None else len(self.chart.basis)

    @cached_property
    def is_bounded(self) -> bool:
        """Whether it lies within some box. The empty set does."""
        if self.is_small:
            return not self.generators.rays and not self.generators.lines
        return self.is_empty or programs.is_bounded(self.rows, self.ambient_dimension)

    @cached_property
    def generators(self) -> Generators:
        """The closure's minimal generators as integers (w, x1, ..., xd). Directions have w = 0."""
        self._try_cone()
        return Generators([], [], []) if self.is_empty else self.cone.generators

    def _try_cone(self) -> None:
        """Where the generators will be needed anyway, they can spare the linear programs."""
        if not self.is_small and (cone := _cone_if_small(self, _RAYS_TRIED)) is not None:
            vars(self)["cone"] = cone

    @cached_property
    def vertices(self) -> tuple[Vector, ...]:
        """The closure's vertices, sorted. With ``lines``, one point of each smallest face."""
        return tuple(map(coordinates, in_order(self.generators.points)))

    @cached_property
    def rays(self) -> tuple[Vector, ...]:
        """The extreme directions in which the set is unbounded, up to ``lines``."""
        return tuple(sorted(map(coordinates, self.generators.rays)))

    @cached_property
    def lines(self) -> tuple[Vector, ...]:
        """A basis of the directions in which the set is unbounded both ways."""
        return tuple(map(coordinates, self.generators.lines))

    def extent(self, row: Row) -> tuple[Fraction | None, Fraction | None]:
        """The infimum and supremum of the form ``row`` on a nonempty set. None is infinite."""
        least = self._supremum(negated(row))
        return None if least is None else -least, self._supremum(row)

    def _supremum(self, row: Row) -> Fraction | None:
        if not self.is_small:
            return programs.supremum(row, self.rows)
        points, rays, lines = self.generators
        if any(dot(row, ray) > 0 for ray in rays) or any(dot(row, line) for line in lines):
            return None
        return max(Fraction(dot(row, point), point[0]) for point in points)

    @cached_property
    def volume(self) -> Fraction | float:
        """The volume in the ambient space: 0 if the set is flat, else ``math.inf`` if unbounded."""
        self._try_cone()
        return Fraction(0) if self.dimension < self.ambient_dimension else self.lattice_volume

    @cached_property
    def lattice_volume(self) -> Fraction | float:
        """The volume within the affine hull, where a cell of the hull's integer lattice has 1.

        A point has 1, the empty set 0, and an unbounded set ``math.inf``. For the normalized volume
        of toric geometry, multiply by the factorial of ``dimension``.
        """
        self._try_cone()
        if self.is_empty or not self.is_bounded:
            return Fraction(0) if self.is_empty else math.inf
        cone, normals = self.cone, [row[1:] for row in self.cone.rows]
        if self.chart is None:
            return polytope_volume(cone.rays, cone.tight, normals)
        axes, index = lattice_index([normals[k] for k in members(cone.tight_everywhere)])
        points = [(point[0], *(point[1 + axis] for axis in axes)) for point in cone.rays]
        # The chart's basis has a vector for each of these axes, which is 0 on the others.
        ways = [[Fraction(x, way[axis]) for x in way] for axis, way in zip(axes, self.chart.basis)]
        normals = [primitive([dot(normal, way) for way in ways]) for normal in normals]
        return polytope_volume(points, cone.tight, normals) / index

    @cached_property
    def f_vector(self) -> tuple[int, ...]:
        """How many vertices, edges and so on up to facets the closure has."""
        return count_faces(self.cone, self.dimension) if self.generators.points else ()

    @cached_property
    def closure(self) -> Self:
        """The smallest closed set that holds this one."""
        if not self.strict or self.is_empty:
            return self
        known = vars(self).get("generators")
        return self.of_rows(self.rows, self.ambient_dimension, 0, known, self.names)

    def faces(self, dimension: int) -> tuple[Self, ...]:
        """The closure's faces of this ``dimension``, sorted by their vertices and then their rays.

        >>> import exactnn as xn
        >>> xn.Box([(0, 1), (0, None)]).faces(1)
        ({x = 0, y >= 0}, {y = 0, x >= 0, x <= 1}, {x = 1, y >= 0})
        """
        if read_count(dimension, "the dimension of a face") >= self.dimension:
            return (self.closure,) if dimension == self.dimension else ()
        found = list_faces(self.cone, self.dimension, dimension)
        place = {point: k for k, point in enumerate(in_order(self.cone.generators.points))}
        found.sort(key=lambda face: (sorted(place[p] for p in face.points), sorted(face.rays)))
        return tuple(self.of_generators(face, self.names) for face in found)

    def _plus(self, other: "System") -> Self:
        """The Minkowski sum of two closed sets that are not empty."""
        hull = minkowski_sum(self.generators, other.generators)
        return self.of_hull(hull, self.ambient_dimension)

    def _mapped(self, factor: Fraction, shift: Vector) -> Self:
        """The image under x -> factor * x + shift, where the factor is not 0."""
        image = self.of_rows(
            mapped_rows(self.rows, factor, shift), len(shift), self.strict, names=self.names
        )
        if "cone" in vars(self):
            vars(image)["cone"] = self.cone.mapped(factor, shift)
        return image

    def keeping(self, kept: Sequence[int], generators: Generators | None = None) -> Self:
        """The set of only the rows with the indices ``kept``, and its ``generators`` if known."""
        strict = sum((self.strict >> old & 1) << new for new, old in enumerate(kept))
        rows = [self.rows[index] for index in kept]
        return self.of_rows(rows, self.ambient_dimension, strict, generators, self.names)

    def cut(self, rows: Sequence[Row], strict: int = 0) -> Self:
        """The part that meets these ``rows`` too. ``strict`` is the bitset of the strict ones."""
        joined, strict = (*self.rows, *rows), self.strict | strict << len(self.rows)
        part = self.of_rows(joined, self.ambient_dimension, strict, names=self.names)
        if self.is_small and (self.ambient_dimension <= 3 or len(rows) <= 2):
            vars(part)["cone"] = self.cone.within(rows)  # Quicker than starting again.
        return part

    def holds(self, point: Row) -> bool:
        """Whether it has a ``point`` given as homogeneous integers. ``in`` takes any point."""
        return all(dot(row, point) >= self.strict >> k & 1 for k, row in enumerate(self.rows))

    def __bool__(self) -> bool:
        return not self.is_empty

    def __contains__(self, point: PointLike) -> bool:
        return self.holds(read_point(point, self.ambient_dimension))


def irredundant_rows(system: System, most_rays: int = _FEW_RAYS) -> list[int]:
    """The indices of rows that give the same nonempty set, and of which none can be dropped.

    They are read off the generators, unless those are more than ``most_rays``: then by LP.
    """
    cone = system.cone if system.is_small else _cone_if_small(system, most_rays)
    if cone is None:
        everything = list(range(len(system.rows)))
        return _without_implied(system, everything, everything)
    equations = list(members(cone.tight_everywhere >> 1))
    return _without_implied(system, sorted([*equations, *_bounding_rows(system, cone)]), equations)


def _cone_if_small(system: System, most_rays: int) -> Cone | None:
    """Most systems have far fewer generators than the upper bound theorem allows."""
    if system.ambient_dimension > _MOST_DIMENSIONS_TRIED:
        return None
    try:
        cone = Cone.of_polyhedron([], system.ambient_dimension).within(system.rows, most_rays)
    except LimitError:
        return None
    return cone if len(cone.rows) > len(system.rows) else None


def _bounding_rows(system: System, cone: Cone) -> list[int]:
    """A row for each facet, and a strict one for each largest face that the set lacks."""
    whole = (1 << len(cone.rays)) - 1
    points = sum(1 << index for index, ray in enumerate(cone.rays) if ray[0])
    faces = {
        bit - 1: face
        for bit, face in sorted(transposed(cone.tight).items(), reverse=True)
        if face & points and face != whole
    }
    facets = {face: index for index, face in faces.items()}
    lacking = {face: index for index, face in faces.items() if system.strict >> index & 1}
    chosen = {face: facets[face] for face in maximal(facets)}
    return list((chosen | {face: lacking[face] for face in maximal(lacking)}).values())


def _without_implied(system: System, kept: list[int], candidates: list[int]) -> list[int]:
    for index in reversed(candidates):
        others = [other for other in kept if other != index]
        beyond = [negated(system.rows[index])], ~system.strict >> index & 1
        if system.keeping(others).cut(*beyond).is_empty:
            kept = others
    return kept
