"""The cell complex of a network: faces of every dimension, their incidences, and the walls."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

import numpy as np

from exactnn.base.budget import Budget, enforced_budget
from exactnn.base.errors import InputError, Unsupported
from exactnn.base.numerals import counted, excerpt, format_point
from exactnn.base.public import public
from exactnn.base.result import Json, Result, plain
from exactnn.cells.strata import strata
from exactnn.cells.subdivision import Subdivision
from exactnn.circuit.choices import sign_columns
from exactnn.circuit.lowering import lower
from exactnn.exact.frozen import frozen
from exactnn.exact.rationals import Vector
from exactnn.geometry.homogeneous import coordinates
from exactnn.geometry.inequality import Inequality
from exactnn.geometry.sets import DomainLike, PolyhedralSet, Polyhedron, read_domain
from exactnn.geometry.topology.cells import in_order_of_firsts
from exactnn.network.network import Network
from exactnn.piecewise.common import ResultSequence
from exactnn.piecewise.regions.activation import SHOWN, listing
from exactnn.runtime.jobs import resources_for
from exactnn.runtime.progress import Progress

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_WALLS_AT_ONCE = 256
_Item = TypeVar("_Item")


@dataclass(frozen=True, repr=False)
class Face(Result):
    """A face of a `CellComplex`. Its exact description is computed when first asked for.

    Attributes
    ----------
    dimension, index : int
        It is ``faces(dimension)[index]``.

    Examples
    --------
    >>> import exactnn as xn
    >>> edge = xn.cell_complex(xn.Network.from_expression("abs(x) + abs(y)")).faces(1)[0]
    >>> edge.signs.count(0), edge.polyhedron.vertices
    (1, ((Fraction(0, 1), Fraction(0, 1)),))
    """

    _complex: CellComplex
    dimension: int
    index: int

    _JSON = ("dimension", "signs", "point")

    @cached_property
    def _parts(self) -> list[int]:
        return self._complex._parts(self.dimension, self.index)

    @property
    def signs(self) -> tuple[int, ...] | None:
        """Its row of `CellComplex.sign_vectors`. A face of the function has none."""
        if self._complex.of == "function":
            return None
        return tuple(self._complex._signs(np.array(self._parts))[0].tolist())

    @cached_property
    def point(self) -> Vector:
        """A point inside it, which lies on no face of lower dimension."""
        return self._complex._found.interior_point(self._parts[0], enforced_budget())

    @cached_property
    def where(self) -> PolyhedralSet:
        """Its closure in the domain, as a union of convex pieces."""
        pieces, domain = [self._hull([part]) for part in self._parts], self._complex.domain
        return PolyhedralSet.of_pieces(pieces, domain.ambient_dimension, False, domain.names)

    @cached_property
    def polyhedron(self) -> Polyhedron:
        """Its closure in the domain, if that is convex. Only a face of the function may not be."""
        hull = self._hull(self._parts)
        if len(self._parts) > 1 and not self.where >= hull:
            raise Unsupported("this face is not convex, so it is no polyhedron: use its .where")
        return hull

    def _hull(self, parts: list[int]) -> Polyhedron:
        found, domain = self._complex._found, self._complex.domain
        kinds = zip(*(found.generators(part, enforced_budget()) for part in parts))
        points, rays, lines = ([coordinates(g) for each in kind for g in each] for kind in kinds)
        hull = Polyhedron.from_vertices(points, rays, lines).with_names(domain.names)
        return hull & domain if domain.strict else hull

    def __str__(self) -> str:
        signs = "".join("0+-"[sign] for sign in self.signs or ())
        place = f"{'through' if self.dimension else 'at'} {format_point(self.point)}"
        return f"{signs}  {place}" if signs else place


@dataclass(frozen=True, repr=False)
class Wall(Result):
    """A facet that two regions share, and how the outputs change across it.

    Attributes
    ----------
    face : Face
        The wall itself.
    sides : tuple of int
        The two regions, by their places among the faces of the top dimension.
    hyperplane : Inequality
        In coprime integers. It is tight on the wall, and beside it holds on the second side.
    jump : tuple of tuples of Fraction
        A row for each output: its gradient on the second side, minus that on the first.
    bend : tuple of Fraction
        For each output, the c for which it is ``c * relu(hyperplane)`` plus an affine function near
        the wall. So it is positive where the output is convex. None where the output jumps.

    Examples
    --------
    >>> import exactnn as xn
    >>> (wall,) = xn.cell_complex(xn.Network.from_expression("3*abs(x - 2*y)")).walls
    >>> wall, wall.bend
    (x - 2*y = 0 between regions 0 and 1: the gradient jumps by (6, -12), (Fraction(6, 1),))
    """

    face: Face
    sides: tuple[int, int]
    hyperplane: Inequality
    jump: tuple[Vector, ...]
    bend: tuple[Fraction | None, ...]

    _JSON = ("sides", "hyperplane", "jump", "bend")

    def to_json(self) -> Json:
        return {"face": self.face.index} | super().to_json()

    def __str__(self) -> str:
        return (
            f"{self.hyperplane.format(relation='=')} between regions {self.sides[0]} and "
            f"{self.sides[1]}: the gradient jumps by {', '.join(map(format_point, self.jump))}"
        )


@dataclass(frozen=True, repr=False, eq=False)
class _Listed(ResultSequence[_Item], Generic[_Item]):
    _complex: CellComplex

    def _title(self) -> str:
        return counted(len(self), "wall")

    def __str__(self) -> str:
        return listing(self._title(), map(str, self[:SHOWN]), len(self))

    def to_json(self) -> Json:
        return {"count": len(self), "items": plain(list(self))}


@dataclass(frozen=True, repr=False, eq=False)
class _Faces(_Listed[Face]):
    _dimension: int

    def __len__(self) -> int:
        return self._complex.f_vector[self._dimension]

    def _item(self, index: int) -> Face:
        return Face(self._complex, self._dimension, index)

    def _title(self) -> str:
        return f"{counted(len(self), 'face')} of dimension {self._dimension}"


@dataclass(frozen=True, repr=False, eq=False)
class _Walls(_Listed[Wall]):
    _places: np.ndarray
    """Each wall's place among those of the units."""
    _blocks: dict[int, list[Wall]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self._places)

    def _item(self, index: int) -> Wall:
        block, place = divmod(index, _WALLS_AT_ONCE)
        if block not in self._blocks:
            self._blocks[block] = list(self._solved(self._places[index - place :][:_WALLS_AT_ONCE]))
        return self._blocks[block][place]

    def _solved(self, places: np.ndarray) -> Iterator[Wall]:
        owner, found = self._complex, self._complex._found
        faces = owner._indices[found.walls[places]].tolist()
        sides = owner._indices[found.regions[found.sides[:, places]]].T.tolist()
        for face, pair, crossing in zip(faces, sides, found.crossings(places, enforced_budget())):
            yield Wall(
                Face(owner, len(owner.f_vector) - 2, face),
                tuple(pair),
                Inequality.of_row(crossing.row, names=owner.domain.names),
                tuple(change[1:] for change in crossing.changes),
                crossing.bends,
            )


@dataclass(frozen=True, repr=False, eq=False)
class CellComplex(Result):
    """The relatively open faces that partition a domain, from the vertices up to the regions.

    The regions are in the order of `regions`, or of `linear_regions` for the function, unless the
    zero set cuts them.

    Attributes
    ----------
    network, domain, of, zero_set
        What was asked.
    f_vector : tuple of int
        The number of faces of each dimension, from 0 up to that of the domain.

    Examples
    --------
    >>> import exactnn as xn
    >>> cells = xn.cell_complex(xn.Network.from_expression("relu(x) + relu(x - 1)"))
    >>> cells.faces(0)
    2 faces of dimension 0
      0-  at (0)
      +0  at (1)
    >>> cells.incidence(1).toarray().tolist()
    [[1, 0], [1, 1], [0, 1]]
    """

    network: Network
    domain: Polyhedron
    of: str
    zero_set: bool
    f_vector: tuple[int, ...]
    _subdivision: Subdivision | None
    _indices: np.ndarray
    """For each face of the units, the index of the face of its dimension that holds it, or -1."""

    _JSON = ("of", "zero_set", "f_vector")

    @property
    def _found(self) -> Subdivision:
        assert self._subdivision is not None  # An empty domain has no face to ask about.
        return self._subdivision

    def faces(self, dimension: int) -> ResultSequence[Face]:
        """A sequence with each `Face` of a ``dimension``."""
        return _Faces(self, self._read_dimension(dimension))

    @cached_property
    def walls(self) -> ResultSequence[Wall]:
        """A sequence with each `Wall`. Facets on the boundary of the domain are not walls."""
        if self._subdivision is None:
            return _Walls(self, np.zeros(0, int))
        indices, firsts = np.unique(self._indices[self._found.walls], return_index=True)
        return _Walls(self, firsts[indices >= 0])

    def sign_vectors(self, dimension: int) -> np.ndarray:
        """For each face of a ``dimension``, the sign -1, 0 or 1 of each unit's pre-activation.

        The units are in the order of `Region.pattern`. A max or min of two terms has 1 where the
        second wins. One of more has an entry for each term: 0 if it wins or ties, and else 1. With
        the zero set, the signs of the outputs follow.
        """
        if self.of == "function":
            raise Unsupported("the faces of the function join several sign vectors: use of='units'")
        return frozen(self._signs(self._members(self._read_dimension(dimension))))

    @public
    def incidence(self, dimension: int, *, signed: bool = False) -> csr_array:
        """Which faces of one dimension less lie on the boundary of each face of a dimension.

        Parameters
        ----------
        dimension : int
            That of the rows.
        signed : bool
            Gives the boundary operator under some orientations, so that two in turn multiply to 0.

        Returns
        -------
        scipy.sparse.csr_array
            A row for each of ``faces(dimension)``, and a column for each of one dimension less.
        """
        from scipy.sparse import csr_array

        if signed and self.of == "function":
            raise Unsupported("the faces of the function are not oriented: use of='units'")
        members = self._members(dimension := self._read_dimension(dimension))
        entries = self._found.cells.boundary(enforced_budget())[members].tocoo()
        rows, columns = self._indices[members[entries.row]], self._indices[entries.col]
        values = entries.data if signed else entries.data != 0
        shape = self.f_vector[dimension], self.f_vector[dimension - 1] if dimension else 0
        kept = columns >= 0
        return csr_array((values[kept], (rows[kept], columns[kept])), shape).astype(np.int64)

    def _read_dimension(self, given: Any) -> int:
        if not self.f_vector:
            raise InputError("the domain is empty, so it has no faces")
        is_whole = isinstance(given, int | np.integer) and not isinstance(given, bool)
        if not is_whole or not 0 <= given < len(self.f_vector):
            top = len(self.f_vector) - 1
            raise InputError(f"the dimension must be from 0 to {top}, not {excerpt(given)}")
        return int(given)

    def _members(self, dimension: int) -> np.ndarray:
        """The faces of the units that make up the faces of a dimension."""
        cells = self._found.cells
        if dimension < cells.lineality:
            return np.zeros(0, int)
        level = cells.level(dimension - cells.lineality)
        return level.start + np.flatnonzero(self._indices[level] >= 0)

    @cached_property
    def _grouped(self) -> dict[int, tuple[np.ndarray, np.ndarray]]:
        """For each dimension so far, its members by their index, and where each index starts."""
        return {}

    def _parts(self, dimension: int, index: int) -> list[int]:
        if dimension not in self._grouped:
            members = self._members(dimension)
            starts = np.cumsum([0, *np.bincount(self._indices[members])])
            order = np.argsort(self._indices[members], kind="stable")
            self._grouped[dimension] = members[order], starts
        members, starts = self._grouped[dimension]
        return members[starts[index] : starts[index + 1]].tolist()

    @cached_property
    def _columns(self) -> np.ndarray:
        circuit = self._found.walk.circuit
        return np.array(
            [*sign_columns(circuit), *(circuit.last_stage if self.zero_set else ())], int
        )

    def _signs(self, faces: np.ndarray) -> np.ndarray:
        return self._found.signs(faces, self._columns)

    def __str__(self) -> str:
        subject = f"the {self.of}{' and the zero set' * self.zero_set}"
        if not self.f_vector:
            return f"the complex of {subject} has no faces: the domain is empty"
        walls = counted(len(self.walls), "wall")
        counts = ", ".join(map(str, self.f_vector))
        return f"the complex of {subject} on {self.domain}: f-vector ({counts}), with {walls}"

    def describe(self) -> str:
        """Every face and every wall, each on a line."""
        lines = [str(self)]
        for dimension, count in enumerate(self.f_vector):
            lines += [f"dimension {dimension}"] * (count > 0)
            lines += [f"  {face.index}: {face}" for face in self.faces(dimension)]
        return "\n".join(lines + ["walls"] * bool(self.walls) + [f"  {w}" for w in self.walls])

    @public
    def to_json(self, full: bool = False) -> Json:
        """The counts as plain data. ``full`` adds the walls, and each face with its ``facets``."""
        data = super().to_json() | {"wall_count": len(self.walls)}
        if full:
            data["faces"] = [
                [
                    face.to_json() | {"facets": facets}
                    for face, facets in zip(self.faces(k), self.incidence(k).tolil().rows)
                ]
                for k in range(len(self.f_vector))
            ]
            data["walls"] = plain(list(self.walls))
        return data


@public
def cell_complex(
    network: Network,
    domain: DomainLike = None,
    *,
    of: Literal["units", "function"] = "units",
    zero_set: bool = False,
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
) -> CellComplex:
    """Find the faces of every dimension into which a network cuts a domain, and how they fit.

    Parameters
    ----------
    network, domain
    of : {"units", "function"}
        The faces of the units are those of `count_faces`, and are convex. Those of the function
        depend on nothing else: there is no wall without a change of map, so the regions are the
        linear regions. A face of dimension k is then a connected set of points near which the
        outputs and the domain are bent in all but k directions. It need not be convex.
    zero_set : bool
        Whether the faces are also cut where an output is zero.
    timeout, workers, executor, progress

    Returns
    -------
    CellComplex
        With its ``f_vector``, ``faces(k)``, ``sign_vectors(k)``, ``incidence(k)`` and ``walls``.

    Raises
    ------
    Unsupported
        With steps: for the function, or if a unit that reads a step cuts a region.
    LimitError
        In more than 16 dimensions, or past the limit on faces.

    See Also
    --------
    count_faces : The f-vector of the units alone, in memory that does not grow.

    Examples
    --------
    >>> import exactnn as xn
    >>> corner = xn.Network.from_expression("relu(min(x, y))")
    >>> xn.cell_complex(corner).f_vector, xn.cell_complex(corner, of="function").f_vector
    ((1, 4, 4), (1, 3, 3))
    """
    circuit, domain = lower(network, chains=False), read_domain(domain, network.input_names)
    if of == "function" and not circuit.is_continuous:
        raise Unsupported("the complex of the function needs a network without steps")
    if zero_set:
        circuit = circuit.with_stage(circuit.outputs)
    with resources_for("complex", timeout, progress, workers, executor) as resources:
        if domain.is_empty:
            return CellComplex(network, domain, of, zero_set, (), None, np.zeros(0, int))
        found, budget = Subdivision(circuit, domain, resources), resources.budget
        labels = None
        if of == "function":
            labels = strata(found, _true_walls(found, zero_set, budget), budget)
        return CellComplex(network, domain, of, zero_set, *_numbered(found, labels))


def _true_walls(found: Subdivision, zero_set: bool, budget: Budget) -> np.ndarray:
    """A flag for each wall at which the map changes, or with the zero set an output's sign."""
    marks = found.maps(budget).classes()[:, None]
    if zero_set:
        marks = np.hstack([marks, found.signs(found.regions, found.walk.circuit.last_stage)])
    return (marks[found.sides[0]] != marks[found.sides[1]]).any(axis=1)


def _numbered(
    found: Subdivision, labels: np.ndarray | None
) -> tuple[tuple[int, ...], Subdivision, np.ndarray]:
    """Number the faces of each dimension from 0. Those with one label become one."""
    cells, counts = found.cells, [0] * found.cells.lineality
    indices = np.full(len(cells), -1, np.int32)
    for level in map(cells.level, range(cells.top + 1)):
        kept = found.in_domain[level] if labels is None else labels[level] >= 0
        if labels is None:
            numbers = np.arange(np.count_nonzero(kept))
        else:
            numbers = in_order_of_firsts(labels[level][kept])
        indices[level][kept] = numbers
        counts.append(int(numbers.max(initial=-1)) + 1)
    return tuple(counts), found, indices
