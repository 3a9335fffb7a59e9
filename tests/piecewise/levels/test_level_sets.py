import math
import pickle
from fractions import Fraction
from itertools import product

import gudhi
import numpy as np
import pytest
import shapely

import exactnn as xn
from benchmarks import workloads

expression = xn.Network.from_expression
RELATIONS = [">", ">=", "<", "<=", "=="]
TORUS = "abs(abs(x) + abs(y) - 3) + abs(z)"
DIAMONDS = "max(1 - abs(x - 1) - abs(y), 1 - abs(x + 1) - abs(y))"


def cube(dimension, radius):
    return xn.Box([(-radius, radius)] * dimension)


@pytest.mark.parametrize(
    ("text", "relation", "level", "betti", "volume"),
    [
        ("abs(x) + abs(y)", ">", 0, (1, 1), math.inf),
        ("abs(x) + abs(y)", "<=", 0, (1, 0), 0),
        ("abs(x) + abs(y)", "<", 0, (0, 0), 0),
        ("abs(abs(x) + abs(y) + abs(z) - 2)", "<=", 1, (1, 0, 1), Fraction(104, 3)),
        ("abs(abs(x) + abs(y) + abs(z) - 2)", "<", 1, (1, 0, 1), Fraction(104, 3)),
        (TORUS, "<", 1, (1, 1, 0), 24),
        (TORUS, "==", 1, (1, 2, 1), 0),
        (TORUS, ">", 1, (1, 1, 1), math.inf),
        (TORUS, "==", 0, (1, 1, 0), 0),
        (DIAMONDS, ">", 0, (2, 0), 4),
        (DIAMONDS, ">=", 0, (1, 0), 4),
        (DIAMONDS, "==", 0, (1, 2), 0),
        (DIAMONDS, "<", 0, (1, 1), math.inf),
        ("abs(abs(a) + abs(b) - 1) + abs(abs(c) + abs(d) - 1)", "==", 0, (1, 2, 1, 0), 0),
        ("abs(abs(a) + abs(b) - 1) + abs(abs(c) + abs(d) - 1)", ">", 0, (1, 1, 2, 1), math.inf),
        ("abs(x - y) + abs(y - z)", ">", 0, (1, 1, 0), math.inf),
        ("abs(x) + 0*relu(0*y)", "==", 1, (2, 0), 0),
        ("abs(abs(x) - 2)", "<", 1, (2,), 4),
        ("x - x", "==", 0, (1,), math.inf),
        ("step(x >= 0) + step(-x >= 0)", ">", 1, (1,), 0),
        ("step(x > 0) + step(-x > 0) + step(y > 0) + step(-y > 0)", ">", 0, (1, 1), math.inf),
        ("step(abs(x) + abs(y) >= 1) + step(abs(x) + abs(y) < 2)", "==", 2, (1, 1), 6),
        ("abs(x - 3*step(y > 0)) + abs(y)", "<=", 1, (2, 0), 2),
        ("abs(x - 2*step(y > 0)) + abs(y)", "<=", 1, (1, 0), 2),
    ],
)
def test_shapes_of_known_topology(text, relation, level, betti, volume):
    area = xn.level_set(expression(text), relation, level)
    assert (area.betti, area.volume, len(area.components)) == (betti, volume, betti[0])
    assert area.is_empty == (not betti[0])


def test_the_star_is_the_open_eight_pointed_sketch():
    area = xn.level_set(xn.puzzles.star(), ">", 0)
    quarter = [(3, 0), (2, 1), (2, 2), (1, 2)]
    turns = [(1, 0), (0, 1), (-1, 0), (0, -1)]
    sketch = [(c * u - s * v - 1, s * u + c * v + 2) for c, s in turns for u, v in quarter]
    assert (area.volume, area.betti) == (20, (1, 0))
    assert area == xn.PolyhedralSet.from_polygon(sketch, closed=False)
    assert area != xn.PolyhedralSet.from_polygon(sketch) == area.closure
    ((shell, holes),) = area.outline().polygons
    assert ({edge.start for edge in shell}, holes) == (set(sketch), ())
    assert not any(edge.closed or edge.has_start for edge in shell)
    assert area.to_shapely().equals(shapely.Polygon(sketch))


def test_the_known_area(either_form):
    net = xn.Network.from_layers(workloads.integers((2, 8, 8, 1)))
    assert xn.level_set(net, ">", 0, cube(2, 4)).volume == Fraction(384349493, 9459072)


DOMAINS = {
    "box": lambda d: cube(d, 2),
    "space": lambda d: None,
    "half open": lambda d: cube(d, 2) & xn.Inequality([1] * d, 1, strict=True),
    "flat": lambda d: xn.Polyhedron.from_matrices(A_eq=[[1] + [-1] * (d - 1)], b_eq=[1]),
}


def small_network(dimension, seed, activation, outputs=1):
    layers = workloads.integers((dimension, 4 if dimension < 3 else 3, 2, outputs), seed)
    if activation != "mixed":
        return xn.Network.from_layers(layers, activation=activation)
    first, second = (xn.Network.from_layers(layers, activation=a) for a in ("relu", "step>"))
    return first + second


def check_against_plain_geometry(area, meets):
    """The set's pieces hold the right points, and give the same measures without the engine."""
    plain = xn.PolyhedralSet(area.pieces, area.ambient_dimension)
    for point in product([-3, -2, -1, 0, "1/2", 1, 2], repeat=min(area.ambient_dimension, 2)):
        point = (*point, 1)[: area.ambient_dimension]
        expected = point in area.domain and meets(area.network(point))
        assert (point in area) == (point in plain) == expected
    for name in ("volume", "betti", "dimension", "is_bounded"):
        assert getattr(area, name) == getattr(plain, name), name
    assert sorted((part.volume, part.betti) for part in area.components) == sorted(
        (part.volume, part.betti) for part in plain.components
    )
    assert all(part.point in part for part in area.components)
    if area.ambient_dimension == 2 and area.is_bounded:
        assert area.outline() == plain.outline()


@pytest.mark.parametrize("domain", DOMAINS)
@pytest.mark.parametrize("activation", ["relu", "step>=", "mixed"])
@pytest.mark.parametrize(("dimension", "seed"), [(1, 0), (2, 1), (2, 4)])
def test_degenerate_networks_on_every_kind_of_domain(dimension, seed, activation, domain):
    net = small_network(dimension, seed, activation)
    (level,) = net([0] * dimension)
    areas = [xn.level_set(net, each, level, DOMAINS[domain](dimension)) for each in RELATIONS]
    for area, signs in zip(areas, [{1}, {0, 1}, {-1}, {-1, 0}, {0}]):
        check_against_plain_geometry(area, lambda y, s=signs: np.sign(y[0] - level) in s)
    above, at_least, below, at_most, equal = areas
    assert at_least & at_most == equal
    assert above | at_most == above.domain == below | at_least


@pytest.mark.parametrize("ties", ["none", "all", "first"])
@pytest.mark.parametrize(("dimension", "seed"), [(2, 0), (2, 3), (3, 2)])
def test_decision_regions(dimension, seed, ties):
    net = small_network(dimension, seed, "relu", outputs=3)
    areas = xn.decision_regions(net, cube(dimension, 2), ties=ties)
    for label, area in enumerate(areas):

        def wins(scores, label=label):
            best = [k for k, score in enumerate(scores) if score == max(scores)]
            return {"none": best == [label], "all": label in best, "first": best[0] == label}[ties]

        check_against_plain_geometry(area, wins)
    if ties == "first":
        assert sum(area.volume for area in areas) == 4**dimension


def test_one_output_is_two_classes():
    negative, positive = xn.decision_regions(expression("x - 1"), ties="first")
    assert negative == xn.Box([(None, 1)]) == ~positive


def test_decision_regions_print_pickle_and_convert_as_each_does():
    found = pickle.loads(pickle.dumps(xn.decision_regions(expression("x, -x, 1"), [(-3, 2)])))
    assert repr(found) == f"{found[0]}\n{found[1]}\n{found[-1]}" and len(found) == 3
    assert [each["volume"] for each in found.to_json()["classes"]] == ["1", "2", "2"]


@pytest.mark.parametrize("family", [workloads.floats, workloads.integers])
@pytest.mark.parametrize("shape", [(2, 16, 16, 1), (3, 8, 8, 1), (4, 6, 5, 1)])
def test_closed_sets_have_the_euler_characteristic_of_their_faces(family, shape, compiled):
    net, box = xn.Network.from_layers(family(shape, 1)), cube(shape[0], 2)
    (level,) = net([0] * shape[0])
    areas = [xn.level_set(net, relation, level, box) for relation in (">=", "<=", "==")]
    for area in areas:
        assert area.euler_characteristic == sum(area.face_counts[::2]) - sum(area.face_counts[1::2])
    # Mayer and Vietoris, for two closed sets that cover a box.
    above, below, equal = (np.array(area.betti) for area in areas)
    assert (above + below - equal).tolist() == [1] + [0] * (shape[0] - 1)
    if shape[0] < 4:
        assert areas[0].volume + xn.level_set(net, "<", level, box).volume == box.volume


@pytest.mark.parametrize(
    ("name", "dimension"), [("2d_2x50", 2), ("2d_2x100", 2), ("2d_4x32", 2), ("3d_3x16", 3)]
)
def test_the_bunnies(name, dimension, data, compiled):
    net = xn.load(data / "bunny" / f"bunny_{name}.npz", activation="relu")
    area = xn.level_set(net, "<", 0, cube(dimension, Fraction(1, 2)))
    side = 400 if dimension == 2 else 64
    axes = np.meshgrid(*[(np.arange(side) + 0.5) / side - 0.5] * dimension)
    values = np.stack(axes, axis=-1)
    for layer in net.layers:
        values = values @ layer.dense_weights().floats().T + layer.bias.floats()
        values = values if layer is net.layers[-1] else np.maximum(values, 0)
    pixels = values[..., 0] < 0
    picture = gudhi.CubicalComplex(top_dimensional_cells=np.where(pixels, 0, np.inf))
    picture.compute_persistence()
    assert float(area.volume) == pytest.approx(pixels.mean(), abs=1e-3)
    assert list(area.betti) == picture.persistent_betti_numbers(0, 0)[:dimension]


@pytest.mark.parametrize("size", [Fraction("1e-400"), Fraction("1e400")])
def test_any_scale(size):
    area = xn.level_set(expression("abs(x) + abs(y)"), "<", size)
    assert (area.volume, area.betti) == (2 * size**2, (1, 0))
    assert (size, 0) not in area
    assert xn.level_set(expression("abs(x) + abs(y)"), ">", 0, cube(2, size)).betti == (1, 1)


def test_empty_and_single_point_domains():
    net = expression("relu(x) - y")
    point = xn.Box([(2, 2), (1, 1)])
    assert xn.level_set(net, "==", 1, point) == point
    assert xn.level_set(net, "==", 1, point).outline().points == ((2, 1),)
    assert xn.level_set(net, ">", 1, point).is_empty
    nothing = xn.level_set(net, ">=", 0, [(1, 0), (0, 1)])
    assert (nothing.betti, nothing.volume, nothing.components) == ((0, 0), 0, ())
    assert nothing.to_shapely().is_empty


def test_a_window_and_a_choice_of_output():
    net = expression("a = abs(x); b = abs(y); a, b")
    area = xn.level_set(net, ">", 0, output=[1, -1])
    assert area.to_shapely(cube(2, 1)).area == (area & cube(2, 1)).volume == 2
    assert xn.level_set(net, "=", 0, output="b") == xn.Box([(None, None), (0, 0)])


def test_prints_pickles_and_ignores_the_number_of_workers(compiled):
    net = xn.Network.from_layers(workloads.floats((2, 32, 32, 1)))
    one, two = (xn.level_set(net, ">", net([0, 0])[0], cube(2, 1), workers=n) for n in (1, 2))
    assert one.outline() == two.outline()
    assert pickle.loads(pickle.dumps(one)).to_json() == two.to_json()
    assert Fraction(xn.level_set(expression(DIAMONDS), ">", 0).to_json()["volume"]) == 4
    assert f"area: about {float(one.volume):.10g}" in str(one)


@pytest.mark.parametrize("activation", ["relu", "abs", {"kind": "leaky_relu", "slope": "1e-30"}])
def test_boundary_vertices_are_those_of_the_engine_on_long_numbers(activation):
    layers = [
        (w.astype(float) / 3**k, b) for k, (w, b) in enumerate(workloads.floats((2, 5, 5, 5, 1)))
    ]
    net = xn.Network.from_layers(layers, activation=activation)
    area = xn.level_set(net, ">", net([0, 0])[0], cube(2, Fraction(22, 7)))
    assert 0 < area.volume == sum(piece.volume for piece in area.pieces)


def test_a_large_set_in_the_plane_has_fewer_pieces_than_cells(compiled):
    net, box = xn.Network.from_layers(workloads.floats((2, 40, 40, 1))), cube(2, 1)
    above, below = (xn.level_set(net, relation, net([0, 0])[0], box) for relation in (">", "<="))
    assert len(above.pieces) + len(below.pieces) < xn.count_regions(net, box) / 2
    assert sum(piece.volume for piece in above.pieces) == above.volume
    assert box - above == below


def test_the_time_limit():
    with pytest.raises(xn.OutOfTime):
        xn.level_set(xn.Network.from_layers(workloads.floats((3, 32, 32, 1))), ">", timeout=0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda net: xn.level_set(net, "!=", 0, output=0), "relation must be"),
        (lambda net: xn.level_set(net, 0, ">", output=0), "relation must be"),
        (lambda net: xn.level_set(net, ">", "high", output=0), "not a number"),
        (lambda net: xn.level_set(net, ">", 0), "2 outputs"),
        (lambda net: xn.level_set(net, ">", 0, cube(3, 1), output=0), "3 coordinates"),
        (lambda net: xn.level_set("x", ">", 0), "expected a Network"),
        (lambda net: xn.decision_region(net, 2), "no class 2"),
        (lambda net: xn.decision_region(net, 0, ties="last"), "ties must be"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(xn.InputError, match=message):
        call(expression("x, y"))


def test_the_value_of_a_step_unit_is_the_class():
    gate = xn.Network.from_expression("step(x > 1)")
    assert [area.volume for area in xn.decision_regions(gate, [(-2, 2)])] == [3, 1]
    found = xn.class_distance(gate, [-2])
    assert (found.label, found.status, found.value) == (0, "approached", 3)
    assert xn.class_distance(gate, [3]).value == 2
