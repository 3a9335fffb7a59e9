"""Networks from sets and from cases."""

import itertools
import random
from fractions import Fraction

import pytest
import shapely
import sympy
import z3
from hypothesis import given

import exactnn as xn
from tests.piecewise import oracle
from tests.piecewise.oracle import inside, is_impossible, read

HALVES = [Fraction(k, 2) for k in range(-9, 10)]
x, y = sympy.symbols("x y")


def test_three_triangles_share_six_lines():
    rings = [(0, 0), (4, 0), (2, 2)], [(0, 0), (-4, 0), (-2, 2)], [(0, 0), (-2, -2), (2, -2)]
    net = xn.Network.from_set(xn.PolyhedralSet([*map(xn.PolyhedralSet.from_polygon, rings)]))
    assert (net.shape, xn.level_set(net, "==", 1).volume) == ((2, 6, 3, 1), 12)


@pytest.mark.parametrize("seed", range(8))
def test_a_polygon_with_holes_agrees_with_shapely_on_its_edges_too(seed):
    rng = random.Random(seed)
    corners = [(rng.randint(-3, 2), rng.randint(-3, 2)) for _ in range(3)]
    area = shapely.Polygon([(-4, -4), (4, -4), (rng.randint(1, 4), 0), (4, 4), (-4, 4)])
    area -= shapely.union_all([shapely.box(a - 1, b, min(a, 0), b + 1) for a, b in corners])
    points = list(itertools.product(HALVES, repeat=2))
    expected = [(int(area.covers(shapely.Point(point))),) for point in points]
    assert xn.Network.from_set(area).evaluate(points) == expected


def random_union(rng, dimension):
    """Its pieces may overlap, and be flat, open, unbounded or empty."""
    pieces = []
    for _ in range(rng.randint(1, 4)):
        rows = [rng.choices([-1, 0, 1, 2], k=1 + dimension) for _ in range(rng.randint(1, 4))]
        walls = [xn.Inequality.of_row(tuple(row), rng.random() < 0.4) for row in rows]
        if rng.random() < 0.2:
            walls[0] = xn.Inequality.of_row(tuple(rows[0]))
            walls.append(xn.Inequality.of_row(tuple(-entry for entry in rows[0])))
        pieces.append(xn.Polyhedron(walls, dimension))
    return pieces


@pytest.mark.parametrize("seed", range(60))
def test_a_union_is_merged_and_built_as_z3_has_it(seed):
    pieces = random_union(random.Random(seed), 1 + seed % 3)
    area = xn.PolyhedralSet(pieces)
    net = xn.Network.from_set(area)
    point = oracle.point(net, "x")
    wanted = inside(pieces, point)
    assert is_impossible(oracle.outputs(net, point)[0] != z3.If(wanted, 1, 0))
    assert is_impossible(inside(area.simplified.pieces, point) != wanted)
    assert len(area.simplified.pieces) <= len(pieces)


def is_same(net, again, domain):
    """z3 takes minutes on a long maximum of minima."""
    is_short = sum(len(layer.bias) for layer in again.layers) <= 12
    return (oracle.agree if is_short else xn.equivalent)(net, again, domain)


@given(oracle.cases(outputs=1, steps=False))
def test_the_pieces_of_a_network_give_it_back(case):
    net, domain = case
    if not domain.is_empty:
        again = xn.Network.from_pieces(xn.to_pieces(net, domain))
        assert is_same(net, again, domain)
        assert bool(again.notes) == bool(domain.closure.simplified.rows)


@given(oracle.cases(outputs=1, steps=False))
def test_any_continuous_piecewise_comes_back_from_sympy(case):
    net, domain = case
    if not domain.is_empty:
        again = xn.Network.from_sympy(xn.to_piecewise(net, domain), net.input_names)
        assert is_same(net, again, domain)


@pytest.mark.parametrize(
    ("cases", "formula"),
    [
        ([("x >= y and x >= 0", "x"), ("y >= x >= 0 or x <= 0 <= y", "y"), ("else", 0)],
         "max(x, y, 0)"),
        ([("|x| + |y| <= 1", "1 - |x| - |y|"), ("otherwise", 0)], "relu(1 - |x| - |y|)"),
        ([("x < 0", "-x, 0"), ("not x < 0", "x, x")], "|x|, relu(x)"),
        ([("|x| <= 1", "relu(x) + relu(-x)"), ("otherwise", 1)], "min(|x|, 1)"),
        ([(xn.Box([(None, 1)]), "t"), (xn.Box([(1, None)]), 1.0)], "min(t, 1)"),
    ],
)  # fmt: skip
def test_cases_as_people_write_them(cases, formula):
    net = xn.Network.from_pieces(cases)
    assert oracle.agree(net, read(formula)) and not net.notes


def test_pieces_that_lie_apart_are_joined_by_a_new_map():
    net = xn.Network.from_pieces([("x <= 0", 0), ("1 <= x <= 2", 1), ("x >= 3", 0)])
    assert net.evaluate([[-9], [0], [1], [2], [3], [9]]) == [(0,), (0,), (1,), (1,), (0,), (0,)]
    assert "none of the cases" in net.notes[0]


@pytest.mark.parametrize(
    ("cases", "message"),
    [
        ([("x < 1", 0), ("otherwise", "x")], "cases 1 and 2 give 0 and 1 at x = 1"),
        ([("x <= 1", 0), ("x >= 0", "x - 1")], "cases 1 and 2 give 0 and -"),
        ([("y <= 0", 0), ("y >= 1", "x")], "drift apart"),
        ([("otherwise", 0), ("x > 0", 1)], "case 2: .*must be the last"),
        ([("x > 0", "x"), ("otherwise", "0, 0")], "case 2: it has 2 outputs"),
        ([("x", 0)], "case 1: .*needs one of"),
        ([("x < x", 0)], "none of the cases holds"),
        ([(xn.Box([(0, 1)] * 2), "b - a")], "list the axes"),
        ([], "list of"),
    ],
)
def test_cases_that_are_no_continuous_function_are_refused(cases, message):
    with pytest.raises(xn.InputError, match=message):
        xn.Network.from_pieces(cases)


@pytest.mark.parametrize(
    "cases",
    [
        [(0, x < 0), (x, x < 1), (2 - x, x < 2), (0, True)],
        [(3, (x > 0) & (y > 0)), (1, (x > 0) | sympy.Eq(y, 1)), (5, x > -1), (0, True)],
        [(1, sympy.Xor(x > 0, y >= 0)), (0, sympy.Ne(x, 0)), (2, True)],
        [(sympy.Abs(x), sympy.Abs(x) < 1), (1, True)],
    ],
)
def test_in_sympy_the_first_case_that_holds_wins(cases):
    formula = sympy.Piecewise(*cases)
    net = xn.Network.from_sympy(formula, [x, y])
    for a, b in itertools.product(HALVES[5:15], HALVES[7:13]):
        assert net([a, b]) == (formula.subs({x: a, y: b}),)
