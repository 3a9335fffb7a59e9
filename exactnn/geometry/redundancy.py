"""Which inequalities of a polyhedron follow from the others."""

from exactnn.base.errors import LimitError
from exactnn.geometry.cone import Cone
from exactnn.geometry.homogeneous import maximal, members, negated, transposed
from exactnn.geometry.polyhedron import Polyhedron

_FEW_RAYS = 1_000
"""Up to so many generators, cutting them with a row costs less than that row's linear program."""

_FEW_DIMENSIONS = 32


def needed_rows(polyhedron: Polyhedron) -> list[int]:
    """The indices of rows that give the same set, none of which can go. It must not be empty."""
    cone = polyhedron.cone if polyhedron.is_small else _cone_if_small(polyhedron)
    if cone is None:
        everything = list(range(len(polyhedron.rows)))
        return _without_implied(polyhedron, everything, everything)
    flat = list(members(cone.tight_everywhere >> 1))
    return _without_implied(polyhedron, sorted([*flat, *_bounding_rows(polyhedron, cone)]), flat)


def _cone_if_small(polyhedron: Polyhedron) -> Cone | None:
    """Most systems have far fewer generators than the upper bound theorem allows."""
    if polyhedron.ambient_dimension > _FEW_DIMENSIONS:
        return None
    cone = Cone.of_polyhedron([], polyhedron.ambient_dimension)
    for row in polyhedron.rows:
        try:
            cone = cone.within([row])
        except LimitError:
            return None
        if len(cone.rays) > _FEW_RAYS:
            return None
    return cone


def _bounding_rows(polyhedron: Polyhedron, cone: Cone) -> list[int]:
    """A row for each facet, and a strict one for each largest face that the set lacks."""
    whole = (1 << len(cone.rays)) - 1
    points = sum(1 << index for index, ray in enumerate(cone.rays) if ray[0])
    faces = {
        bit - 1: face
        for bit, face in sorted(transposed(cone.tight).items(), reverse=True)
        if face & points and face != whole
    }
    facets = {face: index for index, face in faces.items()}
    lacking = {face: index for index, face in faces.items() if polyhedron.strict >> index & 1}
    chosen = {face: facets[face] for face in maximal(facets)}
    return list((chosen | {face: lacking[face] for face in maximal(lacking)}).values())


def _without_implied(polyhedron: Polyhedron, kept: list[int], doubtful: list[int]) -> list[int]:
    for index in reversed(doubtful):
        others = [other for other in kept if other != index]
        beyond = [negated(polyhedron.rows[index])], ~polyhedron.strict >> index & 1
        if polyhedron.keeping(others).cut(*beyond).is_empty:
            kept = others
    return kept
