import itertools
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import exactnn as xn
from tests.network.reference import CONTINUOUS, WIDE, evaluate, networks, some_points

parse = xn.Network.from_expression


def shaped(inputs, outputs, **options):
    return networks(inputs=inputs, outputs=outputs, **options)


@given(shaped(3, 2), shaped(2, 3, numbers=WIDE), shaped(2, 2))
def test_composition_applies_the_last_network_first(f, g, h):
    chained = xn.compose(f, g, h)
    for point in some_points(2, 3):
        expected = evaluate(f, evaluate(g, evaluate(h, point)))
        assert chained(point) == (f @ g @ h)(point) == expected


@given(shaped(2, 2), shaped(3, 2))
def test_stacks_sums_and_multiples(f, g):
    mixed, both = 1 - (np.float64(0.5) * f - g / 3) + sum([f, f]), xn.stack(f, g, f)
    for point in some_points(3, 3):
        left, right = evaluate(f, point[:2]), evaluate(g, point)
        assert both(point) == left + right + left
        assert mixed(point) == tuple(1 + a * 3 / 2 + b / 3 for a, b in zip(left, right))
    assert len(both.layers) <= max(len(f.layers), len(g.layers)) + 1


def test_plain_networks_stay_plain_and_gain_no_depth():
    f, g = xn.Network.random((2, 40, 3, 2), 1), xn.Network.random((2, 50, 4, 2), 2)
    assert (f @ g).shape == (2, 50, 4, 40, 3, 2) and (f @ g).is_plain
    assert (f - g).shape == (2, 90, 7, 2) and (f - g).is_plain
    assert (f @ g)([1, 2]) == f(g([1, 2]))


def test_wide_sparse_layers_compose():
    names = [f"x{k}" for k in range(1, 61)]
    ring = parse(", ".join(f"relu({a} - {b}) + {a}/2" for a, b in zip(names, names[7:] + names)))
    point = some_points(60)[0]
    assert (ring @ ring)(point) == evaluate(ring, evaluate(ring, point))
    assert ring.slice([0] * 60, point)([1]) == evaluate(ring, point)


def test_inputs_match_by_name_and_unnamed_ones_by_position():
    unnamed = xn.Network.from_layers([([[1, 10]], 0)])
    assert (parse("relu(y)") + parse("2*x")).input_names == ("x", "y")
    assert (parse("a - b", ["b", "a"]) + parse("a - b"))([1, 5]) == (8,)
    assert (unnamed - parse("x + 10*y"))([3, 4]) == (0,)
    assert (parse("relu(x1)") + parse("relu(x2)"))([1, 2]) == (3,)
    assert (parse("x1") + parse("x2") + parse("x5"))([1, 2, 4]) == (7,)
    assert (parse("3") + parse("x"))([1]) == (4,)
    with pytest.raises(xn.InputError, match="with_input_names"):
        unnamed + parse("x")


def test_names_survive_and_stay_distinct():
    f = parse("a = relu(x - 1); z = 2*a + 1")
    assert (f @ f).trace([3])["a"].value == 2
    assert (f @ f).trace([3])["a_2"].value == 4
    assert xn.stack(f, f).output_names == ("z", "z_2")


@given(networks())
def test_flattening_keeps_the_function_and_removes_the_skips(net):
    flat, points = xn.flatten(net), some_points(net.input_count)
    assert flat.evaluate(points) == [evaluate(net, point) for point in points]
    assert not flat.has_skips and flat.input_names == net.input_names


@given(networks(kinds=CONTINUOUS))
def test_a_continuous_network_flattens_to_a_plain_one(net):
    assert xn.flatten(net).is_plain


@given(networks(inputs=3))
def test_a_slice_is_the_network_on_that_plane(net):
    p, q, r = np.array([[1, 0, Fraction(1, 3)], [2, -1, 0], [0, 0, 5]])
    line, plane = net.slice(p, q), net.slice(p, q, r)
    for s, t in some_points(2, 3):
        assert line([s]) == evaluate(net, p + s * (q - p))
        assert plane([s, t]) == evaluate(net, p + s * (q - p) + t * (r - p))
    assert net.precompose([[1], [0], [2]])([3]) == evaluate(net, [3, 0, 6])
    assert plane.unit_names.keys() <= net.unit_names.keys()


def test_the_plane_through_three_images_meets_each_exactly():
    net = xn.Network.random((784, 16, 10))
    images = np.random.default_rng(0).random((3, 28, 28), dtype=np.float32)
    plane = net.slice(*images)
    assert plane.shape == (2, 16, 10) and plane.input_names == ("s", "t")
    assert plane.evaluate([(0, 0), (1, 0), (0, 1)]) == net.evaluate(images.reshape(3, -1))


@given(shaped(3, 2), st.booleans(), st.booleans())
def test_unrolling_equals_running_the_loop(cell, hold, fixed):
    state, signal = [Fraction(1, 2), -1], [2, 2, 2] if hold else [2, 0, -1]
    options = {"initial": state if fixed else None, "hold": hold}
    point, history = [*([] if fixed else state), *signal[: 1 if hold else 3]], ()
    for y in signal:
        outputs = evaluate(cell, [state[1], y, state[0]])
        state, history = outputs, history + outputs
    assert xn.unroll(cell, 3, {"z": 0, 0: 1}, **options)(point) == history[-2:]
    assert xn.unroll(cell, 3, {"z": 0, 0: 1}, every_step=True, **options)(point) == history


def test_by_default_outputs_feed_the_inputs_in_order():
    assert xn.unroll(parse("y, relu(x + y)"), 90)([0, 1])[0] == 2880067194370816120


@given(networks(numbers=["0.3341", "-1.26", "0.004", 2, 0]))
def test_rounding_finds_the_nearest_small_fraction(net):
    candidates = {Fraction(p, q) for q in range(1, 6) for p in range(-15, 16)}
    for old, new in zip(net.layers, xn.round_weights(net, 5).layers):
        pairs = [(old.dense_weights(), new.dense_weights()), (old.bias, new.bias)]
        for a, b in itertools.chain(
            *(zip(x.fractions().flat, y.fractions().flat) for x, y in pairs)
        ):
            assert b in candidates and abs(a - b) == min(abs(a - c) for c in candidates)


def test_rounding_says_that_it_changed_the_function():
    net = parse(" + ".join(f"relu(0.26*x{k} + 0.01*y)" for k in range(40)))
    rounded = xn.round_weights(net, multiples_of="1/4")
    assert rounded([1] * 41) == (10,)
    assert "largest move was 1/100" in str(rounded)
    assert xn.round_weights(rounded, 4) == rounded
    (note,) = xn.round_weights(parse("relu(3.14159265358979*x)"), 1).notes
    assert note.endswith("the largest move was about 0.142")


def test_rounding_refuses_a_common_denominator_that_would_fill_memory():
    weights = np.random.default_rng(0).random((1, 2000)).repeat(200, axis=0)
    with pytest.raises(xn.LimitError, match="multiples_of"):
        xn.round_weights(xn.Network.from_layers([(weights, 0)]), 10**9)


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda f: f @ f, "takes 2 inputs"),
        (lambda f: f * f, "product"),
        (lambda f: f / 0, "zero"),
        (lambda f: f + parse("x, y"), "equally many outputs"),
        (lambda f: f + "many", "not a number"),
        (lambda f: f * [1, 2], "one number"),
        (lambda f: xn.stack(), "at least one"),
        (lambda f: xn.flatten("x"), "expected a Network"),
        (lambda f: f.slice([0, 0]), "two points"),
        (lambda f: f.slice([0, 0], [0, 0]), "no line"),
        (lambda f: f.slice([0, 0], [1, 1], [2, 2]), "no plane"),
        (lambda f: f.slice([0, 0], [1]), "point 2 has 1"),
        (lambda f: f.precompose([[1, 2]]), "each of 2 inputs"),
        (lambda f: xn.unroll(f, 2), "which output"),
        (lambda f: xn.unroll(f, 0, {"x": 0}), "steps"),
        (lambda f: xn.unroll(f, 10**9, {"x": 0}), "limit"),
        (lambda f: xn.unroll(f, 2, {"x": 1}), "no output 1"),
        (lambda f: xn.unroll(f, 2, {"x": 0}, initial=[1, 2]), "2 numbers"),
        (lambda f: xn.round_weights(f, 0), "max_denominator"),
        (lambda f: xn.round_weights(f, multiples_of=0), "positive"),
    ],
)
def test_bad_uses_are_explained(use, message):
    with pytest.raises(xn.ExactNNError, match=message):
        use(parse("relu(x - y)"))


@pytest.mark.parametrize(
    ("cell", "steps", "limit"),
    [("relu(x + 1)", 100_000, "times layers"), ("2*x + relu(x)", 10_000, "weights")],
)
def test_an_unrolling_that_is_too_large_is_refused(cell, steps, limit):
    with pytest.raises(xn.LimitError, match=limit):
        xn.unroll(parse(cell), steps)


@pytest.mark.parametrize(
    ("output", "weights"), [("b", (0, 1)), (-2, (1, 0)), ([2, -3], (2, -3)), ([0, 0], (0, 0))]
)
def test_convex_parts_take_an_output_as_every_analysis_does(output, weights):
    net = parse("a = relu(1 - abs(x)); b = min(x, y); a, b")
    parts = xn.convex_parts(net, output)
    for point in some_points(2, 5):
        wanted = sum(weight * value for weight, value in zip(weights, net(point)))
        assert parts.plus(point)[0] - parts.minus(point)[0] == wanted
