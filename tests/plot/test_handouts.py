"""Curves, rings, colours, names and titles."""

import numpy as np
import pytest
import shapely
from matplotlib.contour import ContourSet
from matplotlib.figure import Figure
from matplotlib.text import Annotation

import exactnn as xn
from tests.cli.running import run
from tests.plot.looking import colors_at, legend, texts

RING = [(-1, 0), (0, 2), (0, -2), (-2, 0)], [(1, 0), (0, 1), (0, -1)]
read = xn.Network.from_expression


def ringed(ax):
    rings = [line for line in ax.lines if line.get_markerfacecolor() == "none"]
    return {tuple(point) for line in rings for point in line.get_xydata().tolist()}


def curves(ax):
    found = [each for each in ax.collections if isinstance(each, ContourSet) and not each.filled]
    return [path.vertices.T for each in found for path in each.get_paths()]


def test_a_kernel_is_drawn_as_its_curve_with_the_support_ringed(ax):
    ax = xn.plot.separation(*RING, cut=xn.max_margin(*RING, kernel="poly:2"), ax=ax)
    for (x, y), level in zip(curves(ax), (0, -9, 9), strict=True):
        assert np.allclose(8 * x**2 - 16 * x + 6 * y**2 - 15, level, atol=0.01)
    assert ringed(ax) == {(-1, 0), (0, 2), (0, -2), (0, 1), (0, -1)}
    outside, inside = colors_at(ax, [(-2, 2), (0.5, 0.3)])
    assert outside[2] > outside[0] and inside[0] > inside[2]


def test_a_polynomial_far_from_the_origin_is_drawn_where_it_is(ax):
    far = [np.add(side, 10**9) for side in ([(0, 1), (1, 0)], [(0, 0), (1, 1)])]
    found = xn.lowest_degree(*far)
    ((xs, ys),) = curves(xn.plot.separation(*far, cut=found, ax=ax))
    for x, y in list(zip(xs, ys))[::50]:
        near = [
            {"x1": round(100 * x + a), "x2": round(100 * y + b)} for a in (-3, 3) for b in (-3, 3)
        ]
        scaled = found.polynomial.subs({s: s / 100 for s in found.polynomial.free_symbols})
        assert len({bool(scaled.subs(point) > 0) for point in near}) == 2


def test_a_plane_a_graph_and_a_witness():
    line = [(1, 1)], [(-1, 1), (0, -1), (-2, 0)]
    flat = xn.plot.separation(*line, cut=xn.max_margin(*line), ax=Figure())
    assert ringed(flat) == {(1, 1), (-1, 1), (0, -1)}
    graph = xn.plot.separation([0, 2], [1], cut=xn.lowest_degree([0, 2], [1]), ax=Figure())
    x, y = graph.lines[-1].get_xydata().T
    assert np.allclose(y, 2 * x**2 - 4 * x + 1)
    none = xn.separate([0, 2, 9], [-2], features="x1**2")
    assert ringed(xn.plot.separation([0, 2, 9], [-2], cut=none, ax=Figure())) == {(2, 0), (-2, 0)}
    with pytest.raises(xn.Unsupported, match="one or two"):
        xn.plot.separation(table := xn.Table.of(np.eye(3), [0, 1, 1]), cut=xn.lowest_degree(table))


def test_each_update_has_a_panel_with_its_line():
    rows = [(-1, -1, 1), (1, 0, 0), (-1, 1.5, 1)]
    learnt = xn.learn(rows, rate=1, bias=False, zero_is_mistake=True)
    _, *panels = xn.plot.updates(learnt, ax=Figure()).figure.axes
    for ax, weights, row in zip(panels, [(-1, -1), (-2, 0.5)], [(-1, -1), (-1, 1.5)], strict=True):
        (line,) = [each for each in ax.lines if each.get_linestyle() == "-"]
        ends = (ax.transAxes + ax.transData.inverted()).transform(line.get_xydata())
        assert len(ends) == 2 and np.allclose(ends @ weights, 0) and ringed(ax) == {row}
        shaded, plain = colors_at(ax, [np.array(weights) * side for side in (0.3, -0.3)])
        assert shaded[0] < plain[0]


def test_a_long_run_is_drawn_up_to_a_point_and_then_at_its_end():
    learnt = xn.learn("0110", passes=50, stop_at_cycle=False)
    panels = xn.plot.updates(learnt, ax=Figure()).figure.axes
    assert len(panels) == 20 and "end of pass 50" in panels[-1].get_title()
    with pytest.raises(xn.Unsupported):
        xn.plot.updates(xn.learn("0110", hidden=2), ax=Figure())


def test_each_value_of_a_step_network_has_a_colour(ax):
    net = read("step(x > 0) + 1000*step(y > 0)")
    ax = xn.plot.regions(net, [(-1, 1)] * 2, ax=ax)
    assert legend(ax) == ["f = 0", "f = 1", "f = 1000", "f = 1001"]
    colors = colors_at(ax, [(-0.3, -0.3), (0.3, -0.3), (-0.3, 0.3), (0.3, 0.3)])
    keys = [key.get_facecolor()[:3] for key in ax.get_legend().legend_handles]
    assert np.allclose(colors, keys, atol=0.01) and len(set(keys)) == 4


def test_lines_carry_their_names_and_point_to_where_their_units_are_on(ax, tmp_path):
    net = read("a = relu(x - 2*y); b = step(1 - y > 0); far = relu(x - 99); a + b + far")
    ax = xn.plot.regions(net, [(-3, 3)] * 2, ax=ax)
    arrows = [text for text in ax.texts if isinstance(text, Annotation)]
    assert [text.get_text() for text in ax.texts if text not in arrows] == ["a", "b"]
    for arrow, total in zip(arrows, (lambda x, y: x - 2 * y, lambda x, y: 1 - y), strict=True):
        assert abs(total(*arrow.get_position())) < 1e-9 < total(*arrow.xy)
    assert not xn.plot.regions(net, [(-3, 3)] * 2, names=False, ax=Figure()).texts
    assert "2*x1 < 3" in texts(xn.plot.fence(*xn.puzzles.surrounded(), ax=Figure()))


def test_long_names_of_lines_stay_within_the_frame(ax):
    ax = xn.plot.fence([(0, 1), (1, 0)], [(0, 0), (1, 1)], ax=ax)
    ax.figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in ax.texts if text.get_text()]
    assert len(boxes) == 2
    assert all(ax.bbox.contains(*corner) for box in boxes for corner in box.corners())


@pytest.mark.parametrize("shape", [(2, 2, 1), (2, 3, 2), (3, 3, 3), (2, 6, 3, 1), (4, 4, 1)])
def test_each_weight_touches_just_its_own_edge(ax, shape):
    rng = np.random.default_rng(0)
    sizes = list(zip(shape[1:], shape))
    net = xn.Network.from_layers(
        [(rng.choice([-2, -1, 1, 3], size), [0] * size[0]) for size in sizes]
    )
    ax = xn.plot.network(net, ax=ax)
    ax.figure.draw_without_rendering()
    edges = [ax.transData.transform(each) for each in ax.collections[0].get_segments()]
    edges = list(map(shapely.LineString, edges))
    for own, label in zip(edges, ax.texts[sum(shape) :], strict=True):
        box = shapely.box(*label.get_window_extent().extents)
        assert [edge for edge in edges if edge.intersects(box)] == [own]


def test_a_title_replaces_the_pictures_own_and_keeps_its_notes(ax, tmp_path):
    ax = xn.plot.network(xn.puzzles.xor(), ax=ax)
    xn.plot.save(ax, tmp_path / "a.png", title=r"For $5 or \frac$")
    assert ax.get_title().splitlines() == [r"For $5 or \frac$", *xn.puzzles.xor().notes]


@pytest.mark.parametrize(
    "line",
    [
        "learn 0111 --draw=updates --start=1,-1 --zero-is-mistake",
        "degree 0110",
        "margin 0110 --kernel=poly:2",
        "graph --expr=abs(x)",
    ],
)
def test_commands_take_a_title(line, tmp_path):
    path = tmp_path / "picture.svg"
    assert run(*line.split(), f"--plot={path}", "--title=Exercise 7").status == 0
    assert "Exercise 7" in path.read_text("utf-8")
    assert run(*line.split(), "--title=Exercise 7").status == 2
