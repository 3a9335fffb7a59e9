"""Faces, Minkowski sums, multiples and lattice volumes, against enumeration and known polytopes."""

import math
from fractions import Fraction
from itertools import combinations, permutations, product

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import ConvexHull

import exactnn as xn
from exactnn.geometry import cone
from exactnn.geometry.cone import Cone
from exactnn.geometry.cone_kernel import cut_in_bulk
from exactnn.geometry.volume import polytope_volume
from exactnn.runtime.kernels import Kernel
from tests.geometry.brute_force import polyhedra

hull = xn.Polyhedron.from_vertices
ANY = st.integers(1, 4).flatmap(polyhedra)


def faces_by_equations(polyhedron):
    """Make each subset of the inequalities tight. A face is known by all that are tight on it."""
    closed, found = polyhedron.closure, {}
    for size in range(len(closed.rows) + 1):
        for chosen in combinations(closed.rows, size):
            face = closed.cut([tuple(-x for x in row) for row in chosen])
            if (point := face.interior_point) is not None:
                values = (b + np.dot(weights, point) for b, *weights in closed.rows)
                found[tuple(value == 0 for value in values)] = face
    return list(found.values())


@settings(max_examples=150)
@given(ANY)
def test_faces_are_the_sets_on_which_some_inequalities_are_tight(polyhedron):
    every, top = faces_by_equations(polyhedron), polyhedron.dimension
    assert polyhedron.f_vector == tuple(sum(f.dimension == k for f in every) for k in range(top))
    for k in range(top + 2):
        wanted, listed = [f for f in every if f.dimension == k], polyhedron.faces(k)
        assert len(listed) == len(wanted) and all(face in listed for face in wanted)


@pytest.mark.parametrize("seed", range(12))
def test_degenerate_hulls_have_the_faces_that_their_facets_meet_in(seed):
    """The count takes the edges from Euler's relation, and the listing does not."""
    size = 3 + seed % 3
    points = np.random.default_rng(seed).integers(-1, 2, (size + 3 + seed, size))
    polytope = hull(points)
    on = [
        frozenset(v for v in polytope.vertices if not b + np.dot(w, v)) for b, *w in polytope.rows
    ]
    faces = {frozenset(polytope.vertices)}
    for facet in on:
        faces |= {face & facet for face in faces}
    ranks = [np.linalg.matrix_rank([[1, *map(int, v)] for v in face]) for face in faces if face]
    counts = tuple(ranks.count(k + 1) for k in range(polytope.dimension))
    assert polytope.f_vector == counts == tuple(len(polytope.faces(k)) for k in range(len(counts)))
    assert sum(counts[::2]) - sum(counts[1::2]) == 1 - (-1) ** len(counts)


@pytest.mark.parametrize(
    ("polytope", "f_vector", "volume"),
    [
        (hull(list(permutations(range(4)))), (24, 36, 14), 16),
        (hull(list(permutations(range(5)))), (120, 240, 150, 30), 125),
        (xn.Box([(0, 2)] * 4), (16, 32, 24, 8), 16),
        (xn.Box([(0, 2), (1, 1), (0, 3)]), (4, 4), 6),
        (hull([*np.eye(4, dtype=int), *-np.eye(4, dtype=int)]), (8, 24, 32, 16), Fraction(2, 3)),
        (
            hull([np.eye(3, dtype=int)[list(p)].ravel() for p in permutations(range(3))]),
            (6, 15, 18, 9),
            Fraction(1, 8),
        ),
        (hull([(0, 0, 0), (4, 6, 2)]), (2,), 2),
        (hull([("1/2", 0), ("1/2", "1/3")]), (2,), Fraction(1, 3)),
        (hull([(1, 2)]), (), 1),
        (xn.Polyhedron.nothing(2), (), 0),
        (xn.Box([(0, None), (1, 1)]), (1,), math.inf),
        (xn.Box([(0, 1), (None, None)]), (0, 2), math.inf),
    ],
)
def test_known_polytopes(polytope, f_vector, volume):
    assert (polytope.f_vector, polytope.lattice_volume) == (f_vector, volume)


@pytest.mark.parametrize("seed", range(9))
def test_the_lattice_volume_leads_the_ehrhart_polynomial(seed):
    rng, size = np.random.default_rng(seed), 1 + seed % 3
    points = rng.integers(0, 2, (9, size)) @ rng.integers(-2, 3, (size, 4))
    polytope, counts = hull(points), []
    rows = np.array(polytope.rows)
    for factor in range(polytope.dimension + 1):
        sides = (range(factor * min(axis), factor * max(axis) + 1) for axis in points.T)
        grid = np.array(list(product([factor], *sides)))
        counts.append((factor, int((grid @ rows.T >= 0).all(axis=1).sum())))
    t = sympy.Symbol("t")
    assert sympy.Poly(sympy.interpolate(counts, t), t).LC() == polytope.lattice_volume


@pytest.mark.parametrize("seed", range(10))
def test_both_ways_to_a_volume_agree_with_qhull(seed):
    rng, size = np.random.default_rng(seed), 3 + seed % 3
    rows = rng.integers(-1 - seed // 5, 2 + seed // 5, (6, size))
    polytope = xn.Box([(-1, 1)] * size) & xn.Polyhedron.from_matrices(rows, [1] * 6)
    assert len(polytope.cone.rays) > len(polytope.facets)
    assert polytope.volume == polytope_volume(polytope.cone.rays, polytope.cone.tight)
    assert math.isclose(polytope.volume, ConvexHull(np.array(polytope.vertices, float)).volume)


@settings(max_examples=100)
@given(st.integers(1, 3).flatmap(lambda size: st.tuples(polyhedra(size), polyhedra(size))))
def test_a_minkowski_sum_is_the_hull_of_all_sums(pair):
    first, second = (each.closure for each in pair)
    if not (first and second):
        assert (first + second).is_empty
        return
    points = [np.add(p, q) for p in first.vertices for q in second.vertices]
    wanted = hull(points, first.rays + second.rays, first.lines + second.lines)
    assert first + second == wanted and (first + second).f_vector == wanted.f_vector


@settings(max_examples=60)
@given(polyhedra(2), st.sampled_from([2, -1, Fraction(-2, 3)]), st.booleans())
def test_multiples_and_shifts_move_each_point(polyhedron, factor, has_cone):
    polyhedron = xn.Polyhedron(polyhedron.inequalities, 2)
    before = has_cone and polyhedron.vertices
    image = factor * polyhedron + (1, "1/2")
    for x, y in product([Fraction(k, 2) for k in range(-3, 4)], repeat=2):
        assert ((x, y) in polyhedron) == ((factor * x + 1, factor * y + Fraction(1, 2)) in image)
    assert image.volume == factor**2 * polyhedron.volume
    assert not has_cone or len(image.vertices) == len(before)


def test_sums_of_boxes_and_of_many():
    square = xn.Box([(0, 1)] * 2)
    assert square + -2 * square == xn.Box([(-2, 1)] * 2) and 0 * square == hull([(0, 0)])
    assert sum([square, square / 2, hull([(0, 0), (1, 1)])]).f_vector == (6, 6)


def test_refusals():
    square = xn.Box([(0, 1)] * 2)
    with pytest.raises(xn.Unsupported, match="closed sets"):
        square + xn.Polyhedron.from_matrices([[1, 1]], [0], strict=True)
    with pytest.raises(xn.InputError):
        square + xn.Box([(0, 1)])
    with pytest.raises(xn.InputError, match="dimension of a face"):
        square.faces(-1)
    with pytest.raises(xn.LimitError, match="faces"):
        _ = hull(np.eye(30, dtype=int)).f_vector


@pytest.mark.parametrize("mode", ["python", "compiled"])
@pytest.mark.parametrize(("size", "reach"), [(3, 1), (5, 1), (4, 100), (3, 10**4), (4, 10**6)])
def test_the_kernel_cuts_as_plain_python_does(monkeypatch, mode, size, reach):
    """With long numbers it stops early, and must be right up to there."""
    monkeypatch.setattr(Kernel, "mode", mode)
    monkeypatch.setattr(cone, "_FEW_PRODUCTS", math.inf)
    start = Cone.of_polyhedron(xn.Box([(-2, 2)] * size).rows, size)
    normals = np.random.default_rng(size).integers(
        -reach, reach + 1, (70 if size < 5 else 20, size)
    )
    rows = [*start.rows, *((2 * reach, *normal) for normal in normals.tolist())]
    rays, tight, done = cut_in_bulk(start.rays, start.tight, rows, len(start.rows), size, 10**5)
    wanted = start.within(rows[len(start.rows) : done])
    assert sorted(zip(rays, tight)) == sorted(zip(wanted.rays, wanted.tight))
    assert done > len(start.rows) and (done == len(rows)) == (reach < 10**6)


def test_the_volume_of_a_level_set_in_eight_dimensions():
    """Against Irwin and Hall's formula for a sum of uniform numbers."""
    total = " + ".join(f"x{k}" for k in range(1, 9))
    net = xn.Network.from_expression(f"relu({total} - 5) + relu(3 - ({total}))")
    tail = sum((-1) ** k * math.comb(8, k) * Fraction(5 - 2 * k, 2) ** 8 for k in range(3))
    assert xn.level_set(net, ">", "1/2", [(0, 1)] * 8).volume == 2 * tail / math.factorial(8)
