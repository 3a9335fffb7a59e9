"""The faces of a polyhedron, from which generators lie on which rows.

A face is the bitset of its generators. Faces are visited depth first and each once, by the method
of Kliem and Stump (arXiv 1905.01945).
"""

from collections.abc import Iterator
from functools import reduce
from operator import and_

from exactnn.base.budget import check_time
from exactnn.base.errors import LimitError
from exactnn.geometry.cone import Cone
from exactnn.geometry.homogeneous import Generators, maximal, members, transposed

MAX_VISITED_FACES = 2_000_000
"""The most faces that are visited for one answer."""


def count_faces(cone: Cone, dimension: int) -> tuple[int, ...]:
    """The numbers of faces of a nonempty polyhedron, from dimension 0 to just below its own.

    The vertices are known, and the edges follow from Euler's relation.
    """
    top, far, facets = dimension - len(cone.lines), _far_face(cone), _facets(cone)
    _check_count(2**top - 1 if not far else 0)  # A simplex has the fewest.
    is_dual = not far and len(cone.rays) < len(facets) and top > 2
    counts = [len(facets) if is_dual else len(cone.rays) - far.bit_count(), *[0] * (top - 1)]
    for depth, faces in _levels(_dual(facets) if is_dual else facets, far, top - 2):
        counts[top - depth] += len(faces)
    if top > 1:
        counts[1] = sum(counts[::2]) - sum(counts[1::2]) + (-1) ** top - (not far)
    return (*[0] * len(cone.lines), *(counts[::-1] if is_dual else counts))[:dimension]


def list_faces(cone: Cone, dimension: int, wanted: int) -> list[Generators]:
    """The faces of a wanted dimension, of a nonempty polyhedron that has a higher one."""
    far, facets, height = _far_face(cone), _facets(cone), wanted - len(cone.lines) + 1
    is_dual = not far and height < dimension - wanted
    deepest = height if is_dual else dimension - wanted
    levels = _levels(_dual(facets) if is_dual else facets, far, deepest if height > 0 else 0)
    found = [face for depth, faces in levels if depth == deepest for face in faces]
    if is_dual:
        found = [reduce(and_, [facets[k] for k in members(face)]) for face in found]
    return [cone.face(face).generators for face in found]


def _far_face(cone: Cone) -> int:
    """The rays. A face of the cone that has nothing else is no face of the polyhedron."""
    return sum(1 << k for k, ray in enumerate(cone.rays) if not ray[0])


def _facets(cone: Cone) -> list[int]:
    far = _far_face(cone)
    return [facet for facet in cone.facet_masks() if facet & ~far]


def _dual(facets: list[int]) -> list[int]:
    """The facets of the polar polytope: each vertex as the bitset of its facets."""
    return list(transposed(facets).values())


def _levels(facets: list[int], far: int, deepest: int) -> Iterator[tuple[int, list[int]]]:
    """Lists of faces, each with its codimension, which is at most ``deepest``."""
    pending, count = [(1, facets, {far})] if deepest > 0 else [], 0
    while pending:
        depth, faces, visited = pending.pop()
        yield depth, faces
        _check_count(count := count + len(faces))
        for place, face in enumerate(faces[:-1] if depth < deepest else ()):
            check_time()
            seen = {face & other for other in (*visited, *faces[:place])}
            new = maximal({face & other for other in faces[place + 1 :]} - seen, seen)
            if new:
                pending.append((depth + 1, new, seen))


def _check_count(count: int) -> None:
    if count > MAX_VISITED_FACES:
        raise LimitError(f"the faces of this set are past the limit of {MAX_VISITED_FACES:,}")
