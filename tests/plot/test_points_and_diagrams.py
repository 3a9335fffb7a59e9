"""Pictures of points, of networks and of learning."""

from itertools import combinations

import numpy as np
import pytest

import exactnn as xn
from tests.plot.looking import dots, legend, texts

AND = [(1, 1)], [(0, 0), (0, 1), (1, 0)]


def test_a_hyperplane_with_its_margin(ax):
    ax = xn.plot.separation(*AND, cut=xn.max_margin(*AND), ax=ax)
    assert legend(ax)[-2:] == ["margin √(1/8)", "support vectors"]
    (line,) = [each for each in ax.lines if each.get_linestyle() == "-"]
    assert np.allclose(line.get_xydata().sum(axis=1), 1.5)
    assert set(np.round(ax.patches[0].get_xy().sum(axis=1), 9)) == {1, 2}


def test_two_hulls_with_the_point_that_they_share(ax):
    ax = xn.plot.separation(xn.puzzles.xor_table(), ax=ax)
    assert legend(ax) == ["xor: 1", "xor: 0", "(1/2, 1/2) is in both hulls"]
    assert (0.5, 0.5) in dots(ax) and len(ax.patches) == 2


def test_a_projection_keeps_the_gap(ax):
    positive, negative = np.random.default_rng(0).integers(0, 9, (2, 30, 6))
    cut = xn.separate(positive + 9, negative)
    ax = xn.plot.separation(positive + 9, negative, cut=cut, ax=ax)
    weights = np.array(cut.weights, float)
    assert np.allclose(ax.lines[1].get_xdata(), negative @ weights / np.linalg.norm(weights))


@pytest.mark.parametrize(
    "groups",
    [([[0], [1]], [[3]]), ([(1, 1)], [(1, 1)]), ([(0, 1)], []), ([(0, 0, 0)], [(1, 1, 1)])],
)
def test_few_points_draw(ax, groups):
    ax = xn.plot.separation(*groups, ax=ax)
    ax.figure.draw_without_rendering()
    assert (ax.get_title().splitlines()[0] == "Separable") == xn.separate(*groups).separable


def test_a_fence_or_the_point_that_forbids_one(ax):
    inner, outer = xn.puzzles.surrounded()
    assert xn.plot.fence(inner, outer, ax=ax).get_title() == "A fence of 4 lines"
    assert xn.plot.fence(outer, inner, ax=ax).get_title() == "No fence"


@pytest.mark.parametrize(
    "net",
    [
        xn.puzzles.star(),
        xn.puzzles.xor(),
        xn.puzzles.decoder(),
        xn.Network.from_expression("a = max(x, y, 1/3 - x); clip(a - x, 0, 2) + abs(y)"),
    ],
)
def test_a_diagram_shows_every_weight_and_no_texts_overlap(ax, net):
    ax = xn.plot.network(net, ax=ax)
    weights = [str(w) for layer in net.layers for row in layer.rows() for w in row.values()]
    shown = [text.get_text().replace("\N{MINUS SIGN}", "-") for text in ax.texts]
    assert sorted(shown[-len(weights) :]) == sorted(weights)
    ax.figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in ax.texts]
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_a_threshold_unit_shows_its_rule(ax):
    assert "unit7\nΣ ≥ 9/10" in texts(xn.plot.network(xn.puzzles.decoder("tenths", ">="), ax=ax))


def test_a_large_diagram_drops_its_texts_and_a_huge_one_is_refused(ax):
    large = xn.plot.network(xn.Network.random([2, 20, 20, 1]), ax=ax)
    assert not large.texts and len(large.collections[0].get_segments()) == 460
    with pytest.raises(xn.LimitError):
        xn.plot.network(xn.Network.random([2, 2000, 1]), ax=ax)


def test_learning_curves(ax):
    runs = {"and": xn.learn("0001"), "_xor": xn.learn("0110")}
    ax = xn.plot.learning(runs, ax=ax)
    assert [list(line.get_ydata()) for line in ax.lines] == [list(r.errors) for r in runs.values()]
    assert legend(ax) == list(runs)
    with pytest.raises(xn.InputError):
        xn.plot.learning([1, 2, 3], ax=ax)


def test_held_out_rows_get_a_curve_of_their_own(ax):
    run = xn.backpropagate([(0, 0), (1, 1)], held_out=[(2, 0)], passes=5)
    ax = xn.plot.learning(run, ax=ax)
    assert legend(ax) == ["training rows", "held-out rows"]
    assert tuple(ax.lines[1].get_ydata()) == run.held_out_errors


def test_an_error_curve_shows_its_jumps_and_minima(ax):
    curve = xn.error_curve(xn.puzzles.xor(), xn.puzzles.xor_table(), "x->xor")
    ax = xn.plot.error_curve(curve, ax=ax)
    assert dots(ax) == {(0.25, 1): True, (0.25, 0): False, (0.75, 0): True, (0.75, 1): False}
    assert legend(ax) == ["shelf", "local minimum"] and "reconstruction" in ax.get_title()
