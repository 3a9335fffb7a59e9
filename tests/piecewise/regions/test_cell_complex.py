"""The cell complex, against elimination, finite differences and known counts."""

from collections import Counter
from fractions import Fraction
from itertools import combinations
from random import Random

import numpy as np
import pytest

import exactnn as xn
from benchmarks import workloads
from tests.differential import cases, faces, product

read = xn.Network.from_expression
CONTINUOUS = ["relu", "relu", "abs", {"kind": "max", "arity": 3}, {"kind": "min", "arity": 2}]


def degenerate(seed, kinds=CONTINUOUS):
    """A network whose units often switch at one point, on a domain that may be flat or open."""
    rng = Random(seed)
    style, centre = rng.choice(cases.STYLES), [Fraction(0)] * rng.randint(1, 3)
    widths = [rng.randint(1, 3) for _ in range(rng.randint(1, 2))]
    data = cases.network(rng, style, centre, widths, 1, kinds)
    rows = cases.domain(rng, style, centre, rng.random() < 0.5)
    case = {"style": style, "network": data, "domain": rows, "centre": centre}
    return case, product.network(case), product.domain(case)


def counts(f_vector):
    return +Counter(dict(enumerate(f_vector)))


def euler(f_vector):
    return sum(f_vector[::2]) - sum(f_vector[1::2])


def test_the_maximum_of_four_has_four_regions_six_walls_and_four_ridges():
    flat = xn.cell_complex(read("max(a, b, c, d)"))
    assert flat.f_vector == (0, 1, 4, 6, 4) and len(flat.walls) == 6
    ties = {tuple(np.flatnonzero(row == 0)) for row in flat.sign_vectors(2)}
    assert ties == set(combinations(range(4), 3))
    assert {wall.bend for wall in flat.walls} == {(1,)}
    nested = read("max(max(a, b), max(c, d))")
    assert xn.cell_complex(nested).f_vector[-1] == 8
    assert xn.cell_complex(nested, of="function").f_vector == flat.f_vector


@pytest.mark.parametrize("kinds", [CONTINUOUS, ["relu", "step>", "step>="]])
def test_f_vectors_agree_with_elimination_and_satisfy_euler(kinds):
    answered = 0
    for seed in range(60):
        case, net, domain = degenerate(seed, kinds)
        try:
            cells = xn.cell_complex(net, domain)
        except xn.Unsupported:
            assert "step>" in kinds
            continue
        answered += 1
        brute = faces.cells(case["network"], case["domain"])
        assert counts(cells.f_vector) == Counter(cell.face.dimension for cell in brute)
        assert cells.f_vector == xn.count_faces(net, domain)
        # Compactly supported, so it is that of the domain's own faces however they are cut.
        whole = faces.polyhedron(case["domain"], net.input_count)
        assert euler(cells.f_vector) == sum((-1) ** face.dimension for face in whole)
    assert answered > 40


def test_the_zero_set_cuts_as_elimination_does():
    for seed in range(40):
        case, net, domain = degenerate(seed)
        weights, expected = [0] * (1 + net.input_count) + [1], Counter()
        for cell in faces.cells(case["network"], case["domain"]):
            parts = cell.face.parts(cell.form(case["network"], weights))
            expected.update((part.dimension, sign) for sign, part in parts)
        cells = xn.cell_complex(net, domain, zero_set=True)
        signs = [cells.sign_vectors(k)[:, -1].tolist() for k in range(len(cells.f_vector))]
        assert Counter((k, sign) for k, own in enumerate(signs) for sign in own) == expected


@pytest.mark.parametrize("activation", ["relu", "step>="])
def test_sign_vectors_are_those_at_a_point_of_each_face(activation, either_form):
    (weights, bias), last = workloads.integers((3, 6, 1))
    net = xn.Network.from_layers([(weights, bias), last], activation=activation)
    cells = xn.cell_complex(net, [(-2, None), (-2, 2), (None, None)])
    for k in range(4):
        points = np.array([face.point for face in cells.faces(k)])
        assert (np.sign(points @ weights.T + bias) == cells.sign_vectors(k)).all()
        assert [face.signs for face in cells.faces(k)] == list(map(tuple, cells.sign_vectors(k)))


@pytest.mark.parametrize("of", ["units", "function"])
def test_incidence_is_containment_in_the_closure(of):
    for seed in range(16):
        _, net, domain = degenerate(seed)
        cells = xn.cell_complex(net, domain, of=of)
        for k in range(1, len(cells.f_vector)):
            points = [face.point for face in cells.faces(k - 1)]
            held = [[point in face.where for point in points] for face in cells.faces(k)[:5]]
            assert cells.incidence(k)[:5].toarray().tolist() == held
            assert {face.where.dimension for face in cells.faces(k)[:5]} <= {k}
            if of == "units":
                upper, lower = (cells.incidence(j, signed=True) for j in (k, k - 1))
                assert (upper @ lower).count_nonzero() == 0
                assert (abs(upper) != cells.incidence(k)).nnz == 0


@pytest.mark.parametrize("kinds", [CONTINUOUS, ["relu", "step>"]])
def test_walls_hold_the_change_between_the_maps_of_their_regions(kinds):
    seen = 0
    for seed in range(40):
        _, net, domain = degenerate(seed, kinds)
        try:
            walls = xn.cell_complex(net, domain).walls
        except xn.Unsupported:
            continue
        regions, graph = xn.regions(net, domain), xn.adjacency(net, domain).tocoo()
        assert {w.sides for w in walls} == {p for p in zip(graph.row, graph.col) if p[0] < p[1]}
        for wall in walls[:8]:
            first, second = (regions[side] for side in wall.sides)
            assert np.array_equal(
                wall.jump, np.subtract(second.affine.weights, first.affine.weights)
            )
            assert [r.polyhedron.issubset(wall.hyperplane) for r in (first, second)] == [0, 1]
            assert np.dot(wall.hyperplane.row, (1, *wall.face.point)) == 0
            for point in (first.polyhedron.interior_point, second.polyhedron.interior_point):
                change = second.affine(point)[0] - first.affine(point)[0]
                if wall.bend[0] is not None or kinds is CONTINUOUS:
                    assert change == wall.bend[0] * np.dot(wall.hyperplane.row, (1, *point))
            seen += 1
    assert seen > 50


def test_a_step_has_no_bend():
    walls = xn.cell_complex(read("step(x > 0) + relu(x - 1)")).walls
    assert [(wall.jump, wall.bend) for wall in walls] == [(((0,),), (None,)), (((1,),), (1,))]


@pytest.mark.parametrize("zero_set", [False, True])
def test_the_complex_of_the_function_does_not_depend_on_the_network(zero_set):
    for seed in range(40):
        _, net, domain = degenerate(seed)
        layers = workloads.integers((net.input_count, 3, 1), seed)
        idle = xn.Network.from_layers(layers, input_names=net.input_names)
        padded = xn.compose(xn.Network.from_layers([([[1, 0]], [0])]), xn.stack(net, idle))
        one, other = (
            xn.cell_complex(each, domain, of="function", zero_set=zero_set)
            for each in (net, padded)
        )
        assert one.f_vector == other.f_vector and len(one.walls) == len(other.walls)
        if not zero_set and one.f_vector:
            linear = xn.linear_regions(net, domain)
            assert one.f_vector[-1] == len(linear) and all(any(w.bend) for w in one.walls)
            assert all(f.point in r for f, r in zip(one.faces(domain.dimension), linear))


@pytest.mark.parametrize(
    ("formula", "domain", "f_vector"),
    [
        ("relu(x) - relu(-x)", None, (0, 1)),
        ("relu(x) - relu(-x)", [(-1, 1)], (2, 1)),
        ("relu(1 - abs(x) - abs(y))", None, (5, 8, 5)),
        ("relu(min(x, y)) + relu(min(-x, -y))", None, (1, 6, 6)),
        ("abs(x) + relu(y) - relu(-y)", [(-1, 1), (-1, 1)], (6, 7, 2)),
        ("relu(1 - max(abs(x), abs(y), abs(z)))", None, (9, 20, 18, 7)),
    ],
)
def test_faces_of_functions_that_are_known(formula, domain, f_vector):
    assert xn.cell_complex(read(formula), domain, of="function").f_vector == f_vector


def test_a_face_of_the_function_is_a_polyhedron_if_it_is_convex():
    cells = xn.cell_complex(read("relu(min(x, y))"), [(-1, 1)] * 2, of="function")
    bent = next(face for face in cells.faces(2) if (-1, -1) in face.where)
    assert bent.where.volume == 3 and bent.signs is None
    with pytest.raises(xn.Unsupported, match="not convex"):
        _ = bent.polyhedron
    (whole,) = xn.cell_complex(read("relu(x) - relu(-x)"), [(-1, 2)], of="function").faces(1)
    assert whole.polyhedron == xn.Box([(-1, 2)])


def test_empty_domains_points_and_wrong_questions():
    net = read("abs(x)")
    empty, point = xn.cell_complex(net, [(1, 0)]), xn.cell_complex(net, [(2, 2)], of="function")
    assert empty.f_vector == () and not empty.walls and empty.to_json(full=True)["faces"] == []
    assert point.f_vector == (1,) and point.faces(0)[0].point == (2,) and not point.walls
    for wrong in (-1, 2, 0.0, True, "1"):
        with pytest.raises(xn.InputError, match="from 0 to 1"):
            xn.cell_complex(net).faces(wrong)
    with pytest.raises(xn.Unsupported, match="face to face"):
        xn.cell_complex(read("relu(y - step(x > 0))"))
    with pytest.raises(xn.Unsupported, match="without steps"):
        xn.cell_complex(read("step(x > 0)"), of="function")
    with pytest.raises(xn.LimitError, match="limit of 16"):
        xn.cell_complex(xn.Network.random((30, 2, 1)), [(0, 1)] * 30)
