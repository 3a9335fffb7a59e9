import math
from fractions import Fraction
from unittest import mock

import numpy as np
import pytest
import shapely

import exactnn as xn
from benchmarks import workloads
from exactnn.cells import polygons

expression = xn.Network.from_expression


@pytest.fixture(params=[0, math.inf], ids=["floats first", "all exact"])
def regions(request):
    """`xn.regions`, with polygons that are made in one of the two ways however many there are."""

    def find(*question):
        found = xn.regions(*question)
        vars(found)["_polygons"] = polygons.Polygons(found._walk, found._batches, request.param)
        return found

    find.uses_floats = request.param == 0
    return find


def assert_tiles(shapes, window):
    assert shapely.is_valid(shapes).all()
    shown = shapes[~shapely.is_empty(shapes)]
    assert shapely.is_ccw(shapely.get_exterior_ring(shown)).all()
    assert shapely.coverage_is_valid(shown)
    assert shapely.coverage_union_all(shown).equals(window.to_shapely())


@pytest.mark.parametrize("make", [workloads.floats, workloads.integers])
@pytest.mark.parametrize("box", [[(-1, 1)] * 2, [("-0.3", "1/3"), ("0.1", 7)]], ids=str)
def test_polygons_tile_a_box_and_have_the_exact_vertices(regions, make, box):
    found = regions(xn.Network.from_layers(make((2, 16, 16, 1))), box)
    with mock.patch.object(polygons, "rings", wraps=polygons.rings) as ordered_in_floats:
        shapes = found.to_shapely()
    assert ordered_in_floats.called == regions.uses_floats
    assert_tiles(shapes, xn.Box(box))
    for region, shape in zip(found, shapes, strict=True):
        assert region.to_shapely().equals_exact(shape, 0)
        exact = shapely.Polygon(np.array(region.vertices, float))
        assert shapely.hausdorff_distance(shape, exact) < 1e-10


@pytest.mark.parametrize("make", [workloads.floats, workloads.integers])
def test_the_default_window_shows_every_vertex(regions, make):
    found = regions(xn.Network.from_layers(make((2, 6, 6, 1))))
    shapes = found.to_shapely()
    assert all(vertex in found.window for region in found for vertex in region.vertices)
    assert not shapely.is_empty(shapes).any()
    assert_tiles(shapes, found.window)


def test_regions_outside_the_window_keep_their_place(regions):
    found, window = regions(expression("relu(x) + relu(y)")), xn.Box([(1, 2), (-1, 3)])
    assert shapely.area(found.to_shapely(window)).tolist() == [0, 0, 1, 3]
    assert found[3].to_shapely(window).bounds == (1, 0, 2, 3)


@pytest.mark.parametrize("gap", ["1e-14", "1e-16", "1e-17", "1e-30"])
def test_slivers_are_valid_or_empty(regions, gap):
    text = f"relu(3*x - y - 1/3) + relu(3*x - y - 1/3 - {gap})"
    text += f" + relu(x + y - 1) + relu(y - 2/3 + {gap})"
    shapes = regions(expression(text), [(0, 1)] * 2).to_shapely()
    assert shapely.is_valid(shapes).all()
    assert shapely.area(shapes).sum() == pytest.approx(1, abs=1e-14)
    assert shapely.is_empty(shapes).any() or Fraction(gap) > 1e-20


def test_a_vertex_inside_a_neighbours_edge_opens_no_crack(regions):
    net = expression("relu(x + y/7 - 1/11 + step(3*x - 7*y > 0) / 3)")
    shapes = regions(net, [(-1, 1)] * 2).to_shapely()
    assert_tiles(shapes, xn.Box([(-1, 1)] * 2))
    assert shapely.get_num_coordinates(shapes).sum() == 4 * 5 + 2


def test_streamed_regions_share_their_vertices():
    net, box = xn.Network.from_layers(workloads.floats((2, 8, 8, 1))), xn.Box([(-1, 1)] * 2)
    assert_tiles(np.array([region.to_shapely() for region in xn.iter_regions(net, box)]), box)
    assert all(region.to_shapely().area > 0 for region in xn.iter_regions(net))


def test_regions_of_a_segment_are_segments(regions):
    shapes = regions(expression("relu(x - y)"), [(0, 3), (1, 1)]).to_shapely()
    assert shapely.length(shapes).tolist() == [1, 2]


def test_a_vertex_past_the_range_of_floats_needs_a_window(regions):
    found = regions(expression("relu(x - 1e400) + relu(y)"))
    with pytest.raises(xn.LimitError, match="window"):
        found.to_shapely()
    assert shapely.area(found.to_shapely([(-1, 1)] * 2)).tolist() == [2, 2, 0, 0]
