"""Pictures of regions, optima and graphs."""

from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from matplotlib import colormaps
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgb

import exactnn as xn
from exactnn.plot import view
from tests.network.reference import EVERY_KIND, random_network
from tests.plot.looking import colors_at, dots, legend

expression = xn.Network.from_expression


def polygons(ax):
    (tiles,) = [each for each in ax.collections if isinstance(each, PolyCollection)]
    return tiles


def test_the_colour_at_a_point_is_the_value_there(ax):
    star = xn.puzzles.star()
    ax = xn.plot.regions(star, ax=ax)
    assert len(polygons(ax).get_paths()) == 32
    assert "32 activation regions" in ax.get_title() and "reconstruction" in ax.get_title()
    points = [(-0.6, 2.2), (0.2, 2.5), (3, 0), (-2.5, 1.4)]
    wanted = colormaps["viridis"]([float(star(point)[0]) / 7 for point in points])[:, :3]
    assert np.abs(colors_at(ax, points) - wanted).max() < 0.08


def test_a_jump_is_not_smeared(ax):
    ax = xn.plot.regions(expression("step(x > 0) + y/1000"), [(-1, 1)] * 2, ax=ax)
    wanted = colormaps["viridis"]([0.0, 1.0])[:, :3]
    assert np.abs(colors_at(ax, [(-0.05, 0), (0.05, 0)]) - wanted).max() < 0.02


def test_many_regions_are_one_collection_coloured_by_their_means(ax):
    net = expression(" + ".join(f"relu(x - {k}) + 3*relu(y - {k})" for k in range(1, 45)))
    ax = xn.plot.regions(net, [(0, 45)] * 2, ax=ax)
    assert len(ax.collections) == 1 and "2,025 activation regions" in ax.get_title()
    means = [(i * i + 3 * j * j) / 2 for i in range(45) for j in range(45)]
    assert np.allclose(sorted(polygons(ax).get_array()), sorted(means))


def test_each_edge_has_the_colour_of_the_layer_that_cut_it(ax):
    ax = xn.plot.regions(xn.puzzles.star(), color="layer", ax=ax)
    assert legend(ax) == ["layer 1", "layer 2"]
    wanted = [to_rgb(line.get_color()) for line in ax.get_legend().get_lines()]
    ax.figure.set_dpi(200)
    assert np.abs(colors_at(ax, [(3, 2), (1, 3.5)]) - wanted).max() < 0.1


def test_a_deep_network_shares_its_last_colour(ax):
    net = xn.Network.random([2, *[2] * 9, 1], activation="abs")
    ax = xn.plot.regions(net, [(-1, 1)] * 2, color="layer", ax=ax)
    assert legend(ax)[-1] == "layer 6 and later"


@pytest.mark.parametrize(
    ("domain", "axes", "note", "count"),
    [
        ([(-2, 2), ("1/2", "1/2"), (-2, 2)], ("x", "z"), "where y = 1/2", 4),
        (xn.Polyhedron.from_matrices(A_eq=[[1, 1, 2]], b_eq=[1]), ("x", "y"), "z = -1/2*x - 1", 7),
    ],
)
def test_a_flat_domain_is_drawn_in_its_free_inputs(ax, domain, axes, note, count):
    ax = xn.plot.regions(expression("relu(x) + relu(y) + relu(z)"), domain, ax=ax)
    assert (ax.get_xlabel(), ax.get_ylabel()) == axes and note in ax.get_title()
    assert len(polygons(ax).get_paths()) == count


def test_a_window_shows_a_part(ax):
    ax = xn.plot.regions(xn.regions(xn.puzzles.star()), window=[(5, 6), (3, 4)], ax=ax)
    assert len(polygons(ax).get_paths()) == 1 and ax.get_xlim() == (5, 6)


def test_weights_that_cancel_past_the_range_of_floats(ax):
    net = xn.Network.from_layers([([["1e400", 0]], [0]), ([["1e-400"]], [0])])
    assert polygons(xn.plot.regions(net, [(-1, 1)] * 2, ax=ax)).norm.vmax == 1


@pytest.mark.parametrize("seed", range(8))
def test_samples_in_floats_agree_with_exact_ones(seed):
    net = random_network(seed, 2, 2, kinds=EVERY_KIND)
    points = np.random.default_rng(seed).normal(size=(20, 2))
    exact = [[float(value) for value in net(list(map(Fraction, point)))] for point in points]
    assert np.allclose(view.sample(net, points), exact)
    assert np.allclose(view.sample_in_floats(net, points), exact)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ([expression("x + y + z")], {}, "fix the others"),
        ([expression("x + y"), [(1, 0), (0, 1)]], {}, "empty"),
        ([expression("x + y"), [(0, 0), (1, 1)]], {}, "not 0"),
        ([expression("x + y")], {"color": "red"}, "color"),
        ([expression("x + y")], {"output": 3}, "output"),
        ([expression("x + y"), [(0, 1)] * 2], {"window": [(5, 6)] * 2}, "no region shows"),
        ([expression("1e400*x + y"), [(0, 1)] * 2], {}, "cannot show"),
        ([expression("x + y"), [(1, "1.00000000000000000000001"), (0, 1)]], {}, "floats"),
        (["net"], {}, "Network"),
    ],
)
def test_what_cannot_be_drawn_is_refused(ax, arguments, options, message):
    with pytest.raises(xn.ExactNNError, match=message):
        xn.plot.regions(*arguments, **options, ax=ax)


def test_a_lone_maximum_is_named_exactly(ax):
    ax = xn.plot.optimum(xn.maximize(expression("7/3 - abs(x - 1/2) - abs(y)")), ax=ax)
    assert ax.get_title() == "The maximum of f is 7/3"
    assert legend(ax) == ["argmax (1/2, 0)"] and dots(ax) == {(0.5, 0): True}


def test_an_argmax_that_is_a_line_crosses_the_picture(ax):
    ax = xn.plot.optimum(xn.maximize(expression("relu(x + y) - 2*relu(x + y - 1)")), ax=ax)
    (lines,) = [each for each in ax.collections if isinstance(each, LineCollection)]
    points = np.concatenate(lines.get_segments())
    assert np.allclose(points.sum(axis=1), 1) and not dots(ax)


def test_an_optimum_of_many_inputs_is_seen_in_a_slice(ax):
    best = xn.minimize(expression("abs(a - 1) + abs(b) + abs(c - 1/3) + abs(d + 2)"))
    ax = xn.plot.optimum(best, ax=ax)
    assert "where c = 1/3, d = -2" in ax.get_title() and dots(ax) == {(1, 0): True}


def test_the_slice_through_a_corner_is_more_than_that_corner(ax):
    simplex = xn.Polyhedron.from_vertices([(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)])
    ax = xn.plot.optimum(xn.maximize(expression("abs(x - y) + 3*z"), simplex), ax=ax)
    assert "where y = 0" in ax.get_title() and dots(ax) == {(0, 1): True}


@pytest.mark.parametrize(
    ("text", "title", "entry"),
    [
        ("z - abs(x) - abs(y)", "where y = 0", "along (0, 1)"),
        ("relu(x) + 0*y", "has no maximum", "along (1, 0)"),
        ("relu(x)", "has no maximum", "along (1)"),
        ("-abs(x) - step(x >= 0)", "approaches 0", "approached near (0)"),
    ],
)
def test_an_optimum_that_is_not_attained(ax, text, title, entry):
    ax = xn.plot.optimum(xn.maximize(expression(text)), ax=ax)
    assert title in ax.get_title() and entry in legend(ax)


def test_a_curve_tells_values_from_limits(ax):
    net = expression("step(x >= 0) + step(-x >= 0) + relu(x - 3/4) - step(x > 2)")
    ax = xn.plot.graph(net, ax=ax)
    filled = {(0, 2): True, (0.75, 1): True, (2, 2.25): True}
    assert dots(ax) == filled | {(0, 1): False, (2, 1.25): False}
    assert [label.get_text() for label in ax.get_xticklabels()] == ["0", "3/4", "2"]


def test_a_surface_is_as_high_as_the_maximum(ax):
    ax = xn.plot.graph(xn.puzzles.star(), ax=ax)
    assert ax.name == "3d" and np.allclose(ax.get_zlim(), (0, 7), atol=0.1)


def test_a_smooth_graph_is_sampled(ax):
    net = expression("2*tanh(x)")
    (curve,) = xn.plot.graph(net, [(-3, 3)], ax=ax).lines
    assert np.allclose(curve.get_ydata(), 2 * np.tanh(curve.get_xdata()))
    assert all(a < b for a, b in pairwise(curve.get_xdata()))
    with pytest.raises(xn.InputError, match="bounded"):
        xn.plot.graph(net, ax=ax)
