"""All the faces of cells that meet face to face, from the walls that their vertices lie on.

A face is known by its vertices. Its facets are its largest proper intersections with walls.
"""

from typing import NamedTuple

import numpy as np

from exactnn.base.budget import Budget
from exactnn.geometry.topology.cells import Complex, check_faces
from exactnn.runtime.kernels import Kernel, batch_size, hot_step, lowest_bit


class Lists(NamedTuple):
    """List k is ``items[starts[k] : starts[k + 1]]``. Starts are int64 and items int32."""

    starts: np.ndarray
    items: np.ndarray


class _Found(NamedTuple):
    """The distinct facets so far, in a chained hash table, and which belong to which face."""

    starts: np.ndarray
    vertices: np.ndarray
    chained: np.ndarray
    buckets: np.ndarray
    link_starts: np.ndarray
    links: np.ndarray
    total: np.ndarray


class _Sections(NamedTuple):
    """One face's intersections with walls, as bitsets of 62 of its vertices to a word."""

    slots: np.ndarray
    """For each wall its section, or -1."""
    walls: np.ndarray
    sizes: np.ndarray
    bits: np.ndarray


_WORD = 62
_ITEMS_AT_ONCE = 2**20


def face_lattice(
    cells: Lists, walls: Lists, is_point: np.ndarray, top: int, lineality: int, budget: Budget
) -> Complex:
    """The complex of cells of dimension ``top``, given by their sorted vertices.

    ``walls`` lists for each vertex the walls that it lies on. Each wall must meet each cell in a
    face, and each facet must lie on a wall that does not hold its whole cell.
    """
    levels, faces, total = [], cells, len(is_point)
    for dimension in range(top, 0, -1):
        total += len(faces.starts) - 1
        if dimension == 1:
            levels.append(faces)
        else:
            links, faces = _facets(faces, walls, dimension, total, budget)
            levels.append(links)
    return stacked(levels[::-1], is_point, lineality)


def facets_of_cells(cells: Lists, walls: Lists, top: int, budget: Budget) -> Lists:
    """The first level of ``face_lattice`` alone: a number for each facet of each cell."""
    if top == 0:
        return Lists(np.zeros_like(cells.starts), cells.items[:0])
    return cells if top == 1 else _facets(cells, walls, top, len(cells.starts), budget)[0]


def stacked(levels: list[Lists], is_point: np.ndarray, lineality: int = 0) -> Complex:
    """From the facets of the edges, of the 2-cells and so on, numbered within each dimension."""
    firsts = [0, len(is_point)]
    starts, facets = [np.zeros(len(is_point) + 1, np.int64)], [np.zeros(0, np.int32)]
    for level in levels:
        facets.append(level.items + np.int32(firsts[-2]))
        starts.append(level.starts[1:] + starts[-1][-1])
        firsts.append(firsts[-1] + len(level.starts) - 1)
    return Complex(firsts, np.concatenate(starts), np.concatenate(facets), is_point, lineality)


def _facets(
    faces: Lists, walls: Lists, dimension: int, total: int, budget: Budget
) -> tuple[Lists, Lists]:
    """Which facets each face has, and the vertices of each facet."""
    count, room = len(faces.starts) - 1, len(faces.items) + 64
    wall_count = int(walls.items.max(initial=0)) + 1
    words = int(np.diff(faces.starts).max()) // _WORD + 1
    sections = _Sections(
        np.full(wall_count, -1),
        np.empty(wall_count, np.int64),
        np.empty(wall_count, np.int64),
        np.empty((wall_count, words), np.int64),
    )
    found = _Found(
        np.zeros(room, np.int64),
        np.empty(2 * room, np.int32),
        np.empty(room, np.int32),
        np.full(1 << min(room.bit_length(), 26), -1, np.int32),
        np.zeros(count + 1, np.int64),
        np.empty(room, np.int32),
        np.zeros(1, np.int64),
    )
    done = 0
    while done < count:
        budget.check()
        budget.report(None, f"{total + found.total[0]:,} faces")
        stop = min(count, done + batch_size(_FIND_FACETS, count))
        stop = min(stop, int(faces.starts.searchsorted(faces.starts[done] + _ITEMS_AT_ONCE)))
        done = _FIND_FACETS(done, stop, dimension, faces, walls, sections, found)
        check_faces(total + int(found.total[0]))
        if done < stop:
            grown = ("starts", "vertices", "chained", "links")
            found = found._replace(**{name: np.tile(getattr(found, name), 2) for name in grown})
    starts = found.starts[: found.total[0] + 1]
    links = Lists(found.link_starts, found.links[: found.link_starts[-1]])
    return links, Lists(starts, found.vertices[: starts[-1]])


def _find_facets(
    first: int,
    last: int,
    dimension: int,
    faces: Lists,
    walls: Lists,
    sections: _Sections,
    found: _Found,
) -> int:
    """Returns the first face that is not done, which is before ``last`` if room ran out."""
    for face in range(first, last):
        begin = faces.starts[face]
        size = faces.starts[face + 1] - begin
        words = size // _WORD + 1
        count = _intersect_with_walls(begin, size, words, faces, walls, sections)
        link = found.link_starts[face]
        for section in range(count):
            proper = dimension <= sections.sizes[section] < size
            if proper and _is_largest(section, count, size, words, sections):
                known = found.total[0]
                if (
                    link == len(found.links)
                    or known + 2 > len(found.starts)
                    or found.starts[known] + size > len(found.vertices)
                ):
                    return face
                found.links[link] = _number_of(section, begin, words, faces, sections, found)
                link += 1
        found.link_starts[face + 1] = link
    return last


@hot_step
def _intersect_with_walls(
    begin: int, size: int, words: int, faces: Lists, walls: Lists, sections: _Sections
) -> int:
    count = 0
    for place in range(size):
        vertex = faces.items[begin + place]
        for entry in range(walls.starts[vertex], walls.starts[vertex + 1]):
            wall = walls.items[entry]
            if sections.slots[wall] < 0:
                sections.slots[wall], sections.walls[count], sections.sizes[count] = count, wall, 0
                for word in range(words):
                    sections.bits[count, word] = 0
                count += 1
            sections.sizes[sections.slots[wall]] += 1
            sections.bits[sections.slots[wall], place // _WORD] |= 1 << place % _WORD
    for section in range(count):
        sections.slots[sections.walls[section]] = -1
    return count


@hot_step
def _is_largest(section: int, count: int, size: int, words: int, sections: _Sections) -> bool:
    """Whether no other proper section holds this one. Of equal ones, the first counts."""
    for other in range(count):
        if sections.sizes[section] + (other >= section) <= sections.sizes[other] < size:
            outside = 0
            for word in range(words):
                outside |= sections.bits[section, word] & ~sections.bits[other, word]
            if outside == 0:
                return False
    return True


@hot_step
def _number_of(
    section: int, begin: int, words: int, faces: Lists, sections: _Sections, found: _Found
) -> int:
    """Write the facet's vertices after the known ones, and keep them there if it is new."""
    new = found.total[0]
    end, code = found.starts[new], 0
    for word in range(words):
        bits = sections.bits[section, word]
        while bits:
            found.vertices[end] = faces.items[begin + word * _WORD + lowest_bit(bits)]
            code = (code * 31 + int(found.vertices[end])) & 0xFFFF_FFFF
            bits &= bits - 1
            end += 1
    bucket = code & (len(found.buckets) - 1)
    other = found.buckets[bucket]
    while other >= 0:
        if _are_equal(found.starts[other], found.starts[other + 1], found.starts[new], end, found):
            return other
        other = found.chained[other]
    found.chained[new], found.buckets[bucket] = found.buckets[bucket], new
    found.starts[new + 1] = end
    found.total[0] = new + 1
    return new


@hot_step
def _are_equal(start: int, end: int, other_start: int, other_end: int, found: _Found) -> bool:
    offset = 0
    if end - start == other_end - other_start:
        while start + offset < end and (
            found.vertices[start + offset] == found.vertices[other_start + offset]
        ):
            offset += 1
    return start + offset == end


_FIND_FACETS = Kernel(_find_facets)
