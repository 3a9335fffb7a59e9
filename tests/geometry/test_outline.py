import random
from fractions import Fraction

import numpy as np
import pytest
import shapely

import exactnn as xn
from exactnn.base.budget import Budget
from exactnn.geometry.unions.marked import convex_pieces
from exactnn.geometry.unions.polygons import outline_cells
from tests.geometry import grids

polygon = xn.PolyhedralSet.from_polygon
SQUARE = [(0, 0), (4, 0), (4, 4), (0, 4)]


def corners(ring):
    return [edge.start for edge in ring]


def rebuilt(outline):
    """The set that an outline describes."""
    areas = [polygon(corners(shell), map(corners, holes)) for shell, holes in outline.polygons]
    result = xn.PolyhedralSet(areas, 2)
    for edge in outline.edges:
        segment = xn.Polyhedron.from_vertices(edge[:2])
        result = result | segment if edge.closed else result - segment
    points = dict.fromkeys(outline.points, True) | dict.fromkeys(outline.punctures, False)
    for edge in outline.edges:
        points |= {edge.start: edge.has_start, edge.end: edge.has_end}
    for point, inside in points.items():
        dot = xn.Polyhedron.from_vertices([point])
        result = result | dot if inside else result - dot
    return result


@pytest.mark.parametrize("seed", range(8))
def test_the_outline_tells_the_whole_set(seed):
    rng = random.Random(seed)
    cells = [cell for cell in grids.all_cells(4, 2) if rng.random() < 0.5 + seed / 20]
    union = xn.PolyhedralSet(map(grids.open_cell, cells))
    again = rebuilt(union.outline())
    assert [cell for cell in grids.all_cells(4, 2) if grids.centre(cell) in again] == cells
    assert (
        xn.PolyhedralSet(convex_pieces(xn.Polyhedron, *outline_cells(union.outline(), Budget())))
        == union
    )
    shape = union.to_shapely()
    assert shape.is_valid
    assert shape.equals(shapely.union_all([piece.to_shapely() for piece in union.pieces]))


@pytest.mark.parametrize("count", [5, 12, 60])
@pytest.mark.parametrize("closed", [True, False])
def test_a_polygon_comes_back_as_it_was_given(count, closed):
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    radii = np.random.default_rng(count).integers(300, 1000, count)
    ring = [(int(r * np.cos(a)), int(r * np.sin(a))) for r, a in zip(radii, angles)]
    hole = [(-9, 0), (0, 9), (9, 0)]
    area = polygon(ring[::-1], [hole], closed=closed)
    assert area.volume == shapely.Polygon(ring, [hole]).area
    assert area == polygon(shapely.Polygon(ring, [hole]), closed=closed)
    assert area != polygon(ring, [hole], closed=not closed)
    for each in (area, xn.PolyhedralSet(area.pieces)):
        ((shell, (inner,)),) = each.outline().polygons
        first = ring.index(min(ring))
        assert (corners(shell), corners(inner)) == (ring[first:] + ring[:first], hole)
        assert {flag for edge in shell + inner for flag in edge[2:]} == {closed}
        assert each.betti == (1, 1)


def test_a_hole_that_touches_the_shell():
    closed, opened = (polygon(SQUARE, [[(2, 0), (3, 1), (1, 1)]], closed=c) for c in (True, False))
    assert (closed.betti, opened.betti) == ((1, 1), (1, 0))
    assert (2, 0) in corners(closed.outline().polygons[0].shell)
    assert closed.to_shapely().is_valid


def test_a_vertex_inside_a_neighbours_edge_opens_no_crack():
    third = Fraction(1, 3)
    joint = (third, third / 7)
    triangles = [
        [(0, 0), (7, 1), (0, 1)],
        [(0, 0), joint, (7, -1)],
        [joint, (7, 1), (7, -1)],
    ]
    union = xn.PolyhedralSet(map(xn.Polyhedron.from_vertices, triangles))
    assert union.to_shapely().equals(shapely.Polygon([(0, 0), (7, -1), (7, 1), (0, 1)]))


def test_gaps_too_thin_for_floats_still_give_valid_shapes():
    tiny = Fraction("1e-400")
    apart = xn.Box([(0, 1), (0, 1)]) | xn.Box([(1 + tiny, 2), (0, 1)])
    assert len(apart.outline().polygons) == 2
    assert apart.to_shapely().is_valid
    assert apart.to_shapely().area == 2
    assert xn.PolyhedralSet([xn.Box([(1, 1 + tiny), (0, 1)])]).to_shapely().is_empty


def test_an_unbounded_set_needs_a_window():
    punctured = ~xn.Box([(1, 1), (1, 1)])
    with pytest.raises(xn.Unsupported, match="window"):
        punctured.outline()
    seen = punctured.outline([(0, 2), (0, 2)])
    assert str(seen) == "polygon, with its edges: (0, 0) (2, 0) (2, 2) (0, 2)\npuncture (1, 1)"
    assert seen.to_json()["punctures"] == [["1", "1"]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([(0, 0), (1, 1), (1, 0), (0, 1)],), "crosses itself"),
        (([(0, 0), (1, 1), (2, 2)],), "no area"),
        (([(0, 0)] * 3,), "no area"),
        (([(0, 0), (1, 1)],), "3 or more"),
        ((SQUARE, [(1, 1), (2, 1), (1, 2)]), r"holes\[0\]"),
        ((shapely.Point(0, 0),), "not a Point"),
    ],
)
def test_bad_polygons(arguments, message):
    with pytest.raises(xn.InputError, match=message):
        polygon(*arguments)
