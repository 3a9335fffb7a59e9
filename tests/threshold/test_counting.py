import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

import exactnn as xn
from tests.threshold.oracles import cube, least_sizes


def test_counts_are_those_of_oeis_a000609_and_a000617():
    counts = [2, 4, 14, 104, 1882, 94572, 15028134, 8378070864]
    assert [xn.count_threshold_functions(n) for n in range(8)] == counts
    classes = [2, 3, 5, 10, 27, 119, 1113, 29375]
    assert [xn.count_threshold_functions(n, up_to="np") for n in range(8)] == classes


def test_the_list_is_every_function_once_with_its_smallest_weights():
    listed = [(gate.truth_table, sum(map(abs, gate.weights))) for gate in xn.threshold_functions(4)]
    assert sorted(listed) == sorted(least_sizes(4).items())


def orbit(text, size, up_to):
    values, images = dict(zip(cube(size), text)), set()
    for order in itertools.permutations(range(size)):
        for flips in cube(size) if up_to != "p" else [(0,) * size]:
            images.add("".join(values[tuple(x[i] ^ flips[i] for i in order)] for x in cube(size)))
    if up_to == "npn":
        images |= {image.translate(str.maketrans("01", "10")) for image in images}
    return images


@pytest.mark.parametrize("up_to", ["p", "np", "npn"])
@pytest.mark.parametrize("size", range(5))
def test_classes_are_the_orbits(size, up_to):
    gates = list(xn.threshold_functions(size, up_to=up_to))
    orbits = [orbit(gate.truth_table, size, up_to) for gate in gates]
    assert sorted(text for each in orbits for text in each) == sorted(least_sizes(size))
    assert [gate.class_size for gate in gates] == list(map(len, orbits))
    assert xn.count_threshold_functions(size, up_to=up_to) == len(gates)


@pytest.mark.parametrize(("size", "weight"), list(enumerate([1, 1, 2, 3, 5, 9], 1)))
def test_the_largest_weight_that_is_needed(size, weight):
    assert max(max(gate.weights) for gate in xn.threshold_functions(size, up_to="npn")) == weight


@pytest.mark.parametrize(("points", "dimension", "count"), [(4, 3, 14), (8, 4, 128), (10, 5, 512)])
def test_covers_counts_on_the_moment_curve(points, dimension, count):
    curve = [[t**k for k in range(dimension)] for t in range(points)]
    assert xn.count_dichotomies(curve, bias=False) == xn.cover_count(points, dimension) == count


@given(st.lists(st.tuples(*[st.integers(-1, 1)] * 2), min_size=1, max_size=4), st.booleans())
def test_dichotomies_of_degenerate_points_are_counted_one_by_one(points, bias):
    separable = 0
    for labels in cube(len(points)):
        sides = ([p for p, label in zip(points, labels) if label == side] for side in (1, 0))
        separable += xn.separate(*sides, bias=bias).separable
    assert xn.count_dichotomies(points, bias=bias) == separable


def test_dichotomies_of_the_cube_are_the_threshold_functions():
    assert xn.count_dichotomies(cube(4)) == 1882


def test_bad_counts_are_refused():
    for bad in (-1, 2.5, "3", True):
        with pytest.raises(xn.InputError, match="whole number"):
            xn.threshold_functions(bad)
    with pytest.raises(xn.InputError, match="up_to"):
        xn.count_threshold_functions(3, up_to="all")
    with pytest.raises(xn.LimitError, match="limit of 8"):
        xn.count_threshold_functions(9)
    with pytest.raises(xn.OutOfTime):
        xn.count_threshold_functions(8, timeout=0)
