import math
import pickle
from fractions import Fraction

import pytest
import shapely
import z3
from hypothesis import given, settings
from hypothesis import strategies as st

import exactnn as xn
from tests.geometry import brute_force
from tests.geometry.brute_force import polyhedra, satisfiable


def unions(dimension):
    pieces = st.lists(polyhedra(dimension, 3), max_size=3)
    return pieces.map(lambda given: xn.PolyhedralSet(given, dimension))


PAIRS = st.integers(0, 3).flatmap(lambda d: st.tuples(unions(d), unions(d)))


def formula(union):
    return z3.Or([brute_force.formula(piece) for piece in union.pieces])


@settings(max_examples=50)
@given(PAIRS)
def test_operations_agree_with_z3(pair):
    first, second = pair
    a, b = formula(first), formula(second)
    assert not satisfiable(formula(first & second) != z3.And(a, b))
    assert not satisfiable(formula(first - second) != z3.And(a, z3.Not(b)))
    assert (first == second) != satisfiable(a != b)
    assert (first - second) | (first & second) == first == ~~first


@given(PAIRS)
def test_volume_is_additive(pair):
    window = xn.Box([(-2, 3)] * pair[0].ambient_dimension)
    first, second = (each & window for each in pair)
    assert (first | second).volume + (first & second).volume == first.volume + second.volume
    assert first.volume + (window - first).volume == window.volume


@given(PAIRS)
def test_a_point_of_the_symmetric_difference_tells_sets_apart(pair):
    first, second = pair
    point = (first ^ second).point
    assert first == second if point is None else (point in first) != (point in second)


@given(st.integers(1, 3).flatmap(unions))
def test_components_by_contact_are_those_of_the_cells(union):
    assert len(union.components) == union.betti[0]
    assert xn.PolyhedralSet(union.components, union.ambient_dimension) == union


def test_open_and_closed_stay_apart():
    left, right = xn.Box([(0, 1), (0, 1)]), xn.Box([(1, 2), (0, 1)])
    both, wall = left | right, left & right
    assert both == xn.Box([(0, 2), (0, 1)]) == (both - wall).closure
    assert both - wall != both
    assert (len((both - wall).components), len(both.interior.components)) == (2, 1)
    assert ((1, "1/2") in both.interior, (0, "1/2") in both.interior) == (True, False)
    assert (both ^ (both - wall)).dimension == 1
    assert len({both, xn.Box([(0, 2), (0, 1)])}) == 1


@pytest.mark.parametrize("size", [Fraction("1e-400"), Fraction("1e400")])
def test_any_scale(size):
    frame = xn.Box([(0, 3 * size)] * 2) - xn.Box([(size, 2 * size)] * 2)
    assert (frame.volume, frame.betti) == (8 * size**2, (1, 1))
    assert frame.outline().polygons[0].holes[0][0].start == (size, size)


def test_unbounded_and_empty_sets():
    outside, nothing = ~xn.Box([(0, 1), (0, 1)]), xn.PolyhedralSet([], 2)
    assert (outside.volume, outside.is_bounded, outside.euler_characteristic) == (
        math.inf,
        False,
        0,
    )
    assert outside.bounding_box == xn.Polyhedron.space(2)
    assert (nothing.volume, nothing.dimension, nothing.betti) == (0, -1, (0, 0))
    assert (nothing.components, nothing.bounding_box.is_empty) == ((), True)


def test_prints_and_pickles():
    ends = xn.Box([(0, 3)]) - xn.Box([(1, 2)])
    assert sorted(str(ends).split("\nor ")) == ["{x <= 3, x > 2}", "{x >= 0, x < 1}"]
    assert ends.betti == (2,)
    assert pickle.loads(pickle.dumps(ends)) == ends
    assert len(ends.to_json()["pieces"]) == 2


def test_bad_operands():
    with pytest.raises(xn.InputError, match="from_polygon"):
        xn.Box([(0, 1)] * 2) - [(0, 0), (1, 0), (0, 1)]
    with pytest.raises(xn.InputError, match="axes"):
        xn.Box([(0, 1)] * 2) | xn.Box([(0, 1)])


def test_a_set_is_never_silently_unequal_to_a_shapely_polygon():
    square, sketch = xn.Box([(0, 1), (0, 1)]), shapely.box(0, 0, 1, 1)
    for area in (square, xn.PolyhedralSet([square])):
        assert area == xn.PolyhedralSet.from_polygon(sketch) and area != "square"
        for first, second in ((area, sketch), (sketch, area)):
            with pytest.raises(xn.InputError, match="from_polygon"):
                _ = first == second


def test_a_set_is_true_if_it_has_a_point():
    box = xn.Box([(0, 1)])
    assert box and box | box and not box & xn.Box([(2, 3)]) and not (box | box) - box
    assert xn.weight_space("0001") and not xn.weight_space("0110")
