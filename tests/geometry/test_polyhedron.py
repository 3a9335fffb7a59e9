import math
import pickle
from dataclasses import FrozenInstanceError
from fractions import Fraction
from itertools import permutations, product

import numpy as np
import pytest
import shapely
import z3
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import ConvexHull

import exactnn as xn
from exactnn.geometry.programs import strict_feasibility
from exactnn.geometry.system import irredundant_rows
from tests.geometry import brute_force
from tests.geometry.brute_force import formula, polyhedra, satisfiable

ANY = st.integers(0, 4).flatmap(polyhedra)


class ByPrograms(xn.Polyhedron):
    is_small = False


@settings(max_examples=120)
@given(ANY)
def test_emptiness_and_interior_point_agree_with_z3(polyhedron):
    assert polyhedron.is_empty != satisfiable(formula(polyhedron))
    assert polyhedron.is_empty or polyhedron.interior_point in polyhedron


@settings(max_examples=120)
@given(ANY)
def test_generators_and_programs_give_the_same_answers(polyhedron):
    other = ByPrograms(polyhedron.inequalities, polyhedron.ambient_dimension)
    for name in ("is_empty", "dimension", "is_bounded", "chart"):
        assert getattr(other, name) == getattr(polyhedron, name)
    assert "cone" not in vars(other)
    assert other.bounding_box.ranges == polyhedron.bounding_box.ranges
    assert len(other.facets) == len(polyhedron.facets)
    assert other.is_empty or other.interior_point in polyhedron


@settings(max_examples=120)
@given(ANY, st.integers(0, 2))
def test_strict_feasibility_gives_a_point_or_a_contradiction(polyhedron, count):
    dimension, rows, strict = polyhedron.ambient_dimension, polyhedron.rows, polyhedron.strict
    split = max(0, len(rows) - count)
    point, weights = strict_feasibility(rows[:split], dimension, strict, rows[split:])
    is_strict = [k < split and strict >> k & 1 for k in range(len(rows))]
    if point is not None:
        values = [row[0] + sum(a * x for a, x in zip(row[1:], point)) for row in rows]
        assert all(value > 0 if flag else value >= 0 for value, flag in zip(values, is_strict))
        assert not any(values[split:])
    else:
        total = [
            sum(w * rows[k][axis] for k, w in weights.items()) for axis in range(dimension + 1)
        ]
        assert all(weight > 0 for k, weight in weights.items() if k < split)
        assert not any(total[1:])
        assert total[0] < 0 or (total[0] == 0 and any(is_strict[k] for k in weights))


@given(st.integers(1, 3).flatmap(polyhedra))
def test_vertices_agree_with_brute_force(polyhedron):
    if not polyhedron.is_empty and not polyhedron.lines:
        assert polyhedron.vertices == brute_force.vertices(polyhedron)


@settings(max_examples=80)
@given(st.integers(1, 4).flatmap(polyhedra))
def test_the_hull_of_the_generators_is_the_closure(polyhedron):
    if not polyhedron.is_empty:
        hull = xn.Polyhedron.from_vertices(polyhedron.vertices, polyhedron.rays, polyhedron.lines)
        assert not satisfiable(formula(hull) != formula(polyhedron.closure))
        assert hull == polyhedron.closure
        assert len(hull.rays) == len(polyhedron.rays)


@pytest.mark.parametrize(("kind", "rays"), [(xn.Polyhedron, 0), (ByPrograms, 99), (ByPrograms, -1)])
@settings(max_examples=50)
@given(ANY)
def test_simplified_is_the_same_set_and_needs_every_row(kind, rays, polyhedron):
    given = kind(polyhedron.inequalities, polyhedron.ambient_dimension)
    simple = given.simplified
    if not given.is_empty and kind is ByPrograms:
        simple = given.keeping(irredundant_rows(given, most_rays=rays))
    assert not satisfiable(formula(simple) != formula(polyhedron))
    for dropped in simple.inequalities:
        rest = [each for each in simple.inequalities if each is not dropped]
        wider = xn.Polyhedron(rest, simple.ambient_dimension)
        assert satisfiable(formula(wider), z3.Not(formula(simple)))


@given(polyhedra(2, 3), polyhedra(2, 2))
def test_inclusion_agrees_with_z3(first, second):
    assert (first <= second) != satisfiable(formula(first), z3.Not(formula(second)))
    assert first & second <= first


@given(ANY)
def test_the_chart_maps_onto_the_set(polyhedron):
    if polyhedron.chart is not None:
        inner = polyhedron.in_chart
        assert inner.dimension == inner.ambient_dimension == polyhedron.dimension
        assert all(polyhedron.closure.holds(polyhedron.chart.embed(p)) for p in inner.generators[0])


@pytest.mark.parametrize(("dimension", "count"), [(2, 30), (3, 40), (4, 25), (5, 14), (6, 12)])
def test_volume_and_vertices_agree_with_qhull(dimension, count):
    points = np.random.default_rng(dimension).integers(-50, 51, (count, dimension))
    polytope, hull = xn.Polyhedron.from_vertices(points), ConvexHull(points)
    assert float(polytope.volume) == pytest.approx(hull.volume)
    assert set(polytope.vertices) == set(map(tuple, points[hull.vertices].tolist()))


def test_known_volumes_of_degenerate_polytopes():
    cross = xn.Polyhedron.from_matrices(list(product((1, -1), repeat=5)), [1] * 32)
    assert (len(cross.vertices), cross.volume) == (10, Fraction(2**5, math.factorial(5)))
    cube = xn.Polyhedron(xn.Box([(0, 2)] * 8).inequalities)
    assert (len(cube.vertices), cube.volume) == (256, 256)
    permutohedron = xn.Polyhedron.from_vertices([p[1:] for p in permutations(range(5))])
    assert (len(permutohedron.facets), permutohedron.volume) == (30, 5**3)


@pytest.mark.parametrize("size", ["1e-400", "1e400"])
def test_any_scale(size):
    triangle = xn.Polyhedron.from_vertices([(0, 0), (size, 0), (0, size)])
    assert triangle.volume == Fraction(size) ** 2 / 2
    assert triangle.bounding_box == xn.Box([(0, size)] * 2)


def test_dimension_zero_is_a_point_or_nothing():
    point, nothing = xn.Polyhedron.space(0), xn.Polyhedron([xn.Inequality([], 0, strict=True)])
    assert (point.dimension, point.volume, point.vertices, () in point) == (0, 1, ((),), True)
    assert (nothing.dimension, nothing.volume, nothing.vertices) == (-1, 0, ())
    assert point == xn.Box([]) != nothing


def test_many_dimensions_need_no_vertices():
    simplex = xn.Polyhedron.from_matrices(-np.eye(30, dtype=int), [0] * 30, [[1] * 30], [1])
    cut = simplex & xn.Box([(None, "1/10")] * 30)
    assert (cut.dimension, cut.is_bounded, cut.volume) == (29, True, 0)
    assert cut.bounding_box == xn.Box([(0, "1/10")] * 30)
    assert (simplex & xn.Box([(None, "1/30")] * 30)).dimension == 0
    assert (simplex & xn.Box([(None, "1/31")] * 30)).is_empty


def test_equations_that_are_only_implied_print_as_equations():
    point = xn.Polyhedron.from_matrices([[1, 0], [0, 1], [-1, -3]], [-1, 2, -5])
    assert str(point) == "{x = -1, y = 2}"
    rows = [[2, 0, 0], [0, 1, -1], [-2, -1, 1], [0, 0, 1]]
    ray = xn.Polyhedron.from_matrices(rows, [1, 0, -1, 4], strict=[3])
    assert str(ray) == "{2*x = 1, y - z = 0, z < 4}"


def test_prints_pickles_and_is_frozen():
    segment = xn.Polyhedron.from_matrices([[1, 0], [-1, 0]], [1, 0], [[1, -1]], [0], strict=[0])
    assert str(segment) == "{x < 1, x >= 0, x - y = 0}"
    assert segment.to_json()["vertices"] == [["0", "0"], ["1", "1"]]
    assert pickle.loads(pickle.dumps(segment)) == segment != segment.closure
    with pytest.raises(FrozenInstanceError):
        segment.ambient_dimension = 3


def test_to_shapely():
    half = xn.Polyhedron([xn.Inequality([1, -1], 0)])
    assert half.to_shapely([(0, 1), (0, 1)]).equals(shapely.Polygon([(0, 0), (1, 0), (1, 1)]))
    assert xn.Box([(0, 1), (2, 2)]).to_shapely().equals(shapely.LineString([(0, 2), (1, 2)]))
    assert xn.Box([(1, 1 + Fraction("1e-400")), (0, 1)]).to_shapely().is_empty
    with pytest.raises(xn.Unsupported, match="window"):
        half.to_shapely()
    with pytest.raises(xn.LimitError, match="range of floats"):
        xn.Box([(0, "1e400")] * 2).to_shapely()


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: xn.Polyhedron([[1, 2]]), "not an Inequality"),
        (lambda: xn.Polyhedron([]), "ambient dimension"),
        (lambda: xn.Polyhedron.space(-1), "whole number"),
        (lambda: xn.Polyhedron([xn.Inequality([1], 0)], 2), "1 weights, not 2"),
        (lambda: xn.Polyhedron.from_matrices([[1, 2]], [1, 2]), "A has 1 rows"),
        (lambda: xn.Polyhedron.from_matrices([[1]], [1], strict=[1]), "strict must be"),
        (lambda: xn.Polyhedron.from_vertices([(0, 0)], [(1, 0, 0)]), "rays has 3"),
        (lambda: xn.Polyhedron.from_vertices([], [(1, 0)]), "need a vertex"),
        (lambda: xn.Box([(0, 1)]) & xn.Box([(0, 1)] * 2), "1 axes"),
        (lambda: (1, 2) in xn.Box([(0, 1)]), "2 coordinates"),
        (lambda: xn.Inequality(1, 1), "list of weights"),
    ],
)
def test_bad_input_names_its_cause(build, message):
    with pytest.raises(xn.InputError, match=message):
        build()
