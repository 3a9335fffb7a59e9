"""A good call of every public function, to be spoilt or to be made with long numbers."""

import json
from fractions import Fraction
from functools import partial as call
from pathlib import Path

import exactnn as xn

LONG = Fraction(10**4400 + 1, 10**4400)
"""Close to 1, with more digits than Python will print."""


def parse(text):
    return xn.Network.from_expression(text)


def calls_on_networks(k):
    """``k`` is a positive number that stands in the networks, the domain and the points."""
    hidden = ([[k, 1], [1, -k]], [0, k / 3])
    net = xn.Network.from_layers([hidden, ([[k, -2]], [k / 5])])
    other = xn.Network.from_layers([hidden, ([[1, k]], [0])])
    scores = xn.Network.from_layers([hidden, ([[k, -2], [1, 1]], [k / 5, 0])])
    box, point = xn.Box([(-k, 1), (-1, k)]), [k / 2, k / 7]
    for function in (
        xn.regions, xn.iter_regions, xn.count_regions, xn.count_faces, xn.linear_regions,
        xn.adjacency, xn.to_piecewise, xn.maximize, xn.minimize, xn.output_ranges, xn.lipschitz,
        xn.is_convex, xn.is_concave, xn.local_extrema, xn.stable_units, xn.plot.regions,
        xn.plot.graph, xn.to_pieces, xn.simplify,
        xn.cell_complex, xn.persistence,
    ):  # fmt: skip
        yield call(function, net, box)
    for function in (xn.equivalent, xn.dominates, xn.largest_gap):
        yield call(function, net, other, box)
    for function in (xn.flatten, xn.convex_parts, xn.region_bounds, xn.plot.network):
        yield call(function, net)
    for function in (xn.region_at, xn.enclose, xn.class_distance):
        yield call(function, net, point)
    yield call(xn.maximize, net)
    yield call(xn.maximize, net, xn.Grid(box, k))
    yield call(xn.is_monotone, net, box, increasing=[0])
    yield call(xn.quadratic_error, net.slice(point, [0, 0]), [(0, k)])
    yield call(xn.span, xn.scale(net, k), [net, other], box)
    yield call(xn.span, other, [net], box, symmetry="all")
    yield call(xn.orbits, "max(a, b)", 2)
    yield call(xn.newton_polytope, xn.constructions.arrangement(*hidden))
    yield call(xn.Network.support_function, box)
    yield call(xn.jacobian, net, [point])
    yield call(xn.functional_dimension, net, box)
    yield call(xn.level_set, net, ">", k / 9, box)
    yield call(xn.decision_region, scores, 0, box)
    yield call(xn.decision_regions, scores, box)
    yield call(xn.class_distance, scores, point, box)
    yield call(xn.verify, scores, xn.Property.wins(0, box, classes=2))
    yield call(xn.verify, net, xn.Property.never("y0 > -1000", box))
    yield call(xn.certify, xn.maximize(net, box))
    yield call(xn.certify_bounds, net, box, high=100 * k * k * k)
    yield call(xn.check, xn.certify(xn.maximize(net, box)))
    yield call(xn.to_lean, xn.certify(xn.maximize(net, box)))
    yield call(xn.add, net, other)
    yield call(xn.stack, net, other)
    yield call(xn.compose, net, scores)
    yield call(xn.scale, net, k)
    yield call(xn.unroll, scores, 2)
    yield call(xn.round_weights, net, 10)
    yield call(xn.save, net, "net.json")
    yield call(xn.load, "net.json")
    yield call(xn.save_regions, xn.regions(net, box), "regions.jsonl")
    yield call(xn.save_regions, xn.regions(net, box), "regions.geojson")
    yield call(xn.Network.from_layers, [hidden, ([[k, -2]], [k])])
    yield call(xn.Network.from_expression, "relu(x) - y")
    yield call(xn.Network.from_json, net.to_json())
    yield call(xn.Network.from_sympy, net.to_sympy())
    yield call(xn.Network.from_set, box)
    yield call(xn.Network.from_pieces, list(xn.to_pieces(net, box)))
    yield call(xn.Network.random, [2, 3, 1])
    yield call(net.__call__, point)
    yield call(net.evaluate, [point])
    yield call(net.trace, point)
    yield call(net.slice, point, [0, 0])
    yield call(net.precompose, [[k], [1]])
    yield call(net.unit, 2)
    yield call(net.up_to, 1)
    yield call(net.with_input_names, ["a", "b"])
    yield call(net.to_sympy)
    yield call(xn.linear_regions(net, box).at, point)
    yield call(xn.regions(net, box).to_shapely)
    yield call(xn.shallow, net)
    yield call(xn.convex_parts, net, minimal=True)
    yield call(xn.cell_complex(net, box, of="function").incidence, 1)
    yield call(xn.persistence(net, box).betti, k)
    yield call(xn.plot.persistence, xn.persistence(net, box))
    yield call(xn.convex_parts(net).newton_polytopes)
    Path("property.json").write_text(json.dumps(xn.Property.never("y0 > 1", box).to_json()))
    yield call(xn.load_property, "property.json")
    yield call(xn.Property.always, "y0 > 1", box)
    yield call(xn.Property.never, "y0 > 1", box)
    yield call(xn.Property.wins, 0, box, classes=2)
    yield call(xn.Property.robust, point, k, 0, classes=2)
    yield call(xn.Property.from_json, xn.Property.wins(0, box, classes=2).to_json())
    yield call(xn.Property.wins(0, box, classes=2).is_counterexample, scores, point)
    yield call(xn.plot.save, xn.plot.network(net), "picture.svg")
    yield call(xn.plot.optimum, xn.maximize(net, box))
    yield call(xn.plot.level_set, xn.level_set(net, ">", 0, box))
    yield call(xn.plot.level_surface, xn.scale(parse("abs(x) + abs(y) + z"), k), 1, [(-1, 1)] * 3)
    yield call(xn.constructions.arrangement, *hidden)
    yield call(xn.constructions.piecewise_linear, [[0, k], [k, 0], [3 * k, k]])
    yield call(xn.constructions.folding, 1, [2, 2])
    yield call(xn.constructions.maximum, 3)
    yield call(xn.constructions.maximum_in_two_layers, 5)
    yield call(xn.constructions.spheres, 2, 1)
    yield call(xn.constructions.tent, 2)
    yield call(xn.puzzles.star)
    yield call(xn.puzzles.decoder)
    yield call(xn.puzzles.decoder_start)


def calls_on_sets(k):
    box, corners = xn.Box([(-k, 1), (-1, k)]), [[0, 0], [3 * k, 0], [0, k]]
    triangle = xn.Polyhedron.from_vertices(corners)
    yield call(xn.Box, [(-k, 1), (-1, k)])
    yield call(xn.Grid, box, k)
    yield call(xn.Points, corners)
    yield call(xn.Inequality, [k, 1], k)
    yield call(xn.Polyhedron, triangle.inequalities)
    yield call(xn.Polyhedron.from_vertices, corners)
    yield call(xn.Polyhedron.from_matrices, [[k, 1]], [k])
    yield call(xn.Polyhedron.space, 2)
    yield call(xn.Polyhedron.nothing, 2)
    yield call(xn.PolyhedralSet, [box, triangle])
    yield call(xn.PolyhedralSet.from_polygon, corners)
    for shape in (box, triangle, box | triangle):
        yield call(shape.intersection, box)
        yield call(shape.issubset, box)
        yield call(shape.__contains__, [k, k])
        yield call(shape.to_shapely)
    yield call((box | triangle).difference, box)
    yield call((box | triangle).union, box)
    yield call((box | triangle).outline)
    yield call(xn.lp.solve, [-k, -1], [[1, k]], [k], bounds=(0, 2 * k))
    yield call(xn.lp.linprog, [-k, -1], [[1, k]], [k])
    yield call(xn.lp.maximize, [k, 1], [[1, k]], [k], bounds=(0, None))
    yield call(xn.lp.minimize, [k, 1], [[-1, -k]], [-k], bounds=(0, None))


def calls_on_tables(k):
    points = [[0, 0], [0, k], [k, 0], [k, k]]
    both, either = xn.Table.of(points, [0, 0, 0, 1]), xn.Table.of(points, [0, 1, 1, 0])
    gate = xn.Network.from_layers([([[k, k]], [-k * k * 3 / 2])], output_activation="step>")
    net = xn.Network.from_layers([([[k, 1]], [-k]), ([[k]], [0])])
    smooth = xn.Network.from_layers([([[k, k]], [-k])], output_activation="sigmoid")
    for function in (
        xn.separate, xn.max_margin, xn.weak_separation, xn.lowest_degree, xn.fewest_to_drop,
        xn.plot.separation, xn.fence, xn.plot.fence,
    ):  # fmt: skip
        yield call(function, points[3:], points[:3])
        yield call(function, either)
    for function in (xn.separate_pairs, xn.separate_from_rest, xn.linear_machine, xn.Table.of):
        yield call(function, points, ["a", "b", "c", "c"])
    yield call(xn.separate_layer, points, [[0, 1], [0, 1], [0, 1], [1, 0]])
    yield call(xn.linear_fit, points, [0, k, 1, 5])
    yield call(xn.count_dichotomies, points)
    yield call(xn.shatter, points)
    yield call(xn.shatter(points).separation, "0110")
    yield call(xn.separate, either, features="x1, x2, x1*x2")
    yield call(xn.max_margin, either, kernel="poly:2")
    yield call(xn.plot.separation, either, cut=xn.lowest_degree(either))
    yield call(xn.plot.updates, xn.learn(both, passes=1))
    yield call(xn.learn, both, [k, 1], bias=False, zero_is_mistake=True, passes=3)
    yield call(xn.gradient, net, at=[k, 1])
    yield call(xn.print_decimals, False)
    yield call(xn.synthesize, either)
    yield call(xn.synthesize, either, activation="relu")
    yield call(xn.solve, net, "y0 > 0", [(-k, 2 * k)] * 2)
    yield call(xn.solve_weights, "step(a*x + b*y > 1)", both, {"a": (0, None), "b": {0, 1 / k}})
    yield call(xn.weight_space, both)
    yield call(xn.learn, both, passes=3)
    yield call(xn.learn, both, rule="delta", rate=k / 8, passes=1)
    yield call(xn.backpropagate, both, passes=2)
    for function in (xn.implements, xn.weight_ranges, xn.detectors):
        yield call(function, gate, both)
    yield call(xn.implements, gate, either)
    yield call(xn.implements, smooth, both, "1/2")
    yield call(xn.gradient, net, both)
    yield call(xn.gradient, smooth, both)
    yield call(xn.enclose, smooth, [k, k])
    yield call(xn.truth_table, gate)
    name = f"{net.value_names[0]}->{net.value_names[2]}"
    yield call(xn.error_curve, net, either, name)
    yield call(xn.unknown_weight, net, name)
    yield call(xn.unknown_weight(net, name).solve, both)
    yield call(xn.unknown_weight(net, name).output, [k, k])
    yield call(xn.unknown_weight(net, name).at, k)
    yield call(xn.plot.error_curve, xn.error_curve(net, either, name))
    yield call(xn.plot.learning, xn.learn(both, passes=3))
    yield call(xn.threshold_function, "0001")
    yield call(xn.threshold_functions, 2)
    yield call(xn.count_threshold_functions, 2)
    yield call(xn.cover_count, 4, 2)
    yield call(xn.check, xn.separate(either).certificate)
    yield call(xn.proof, xn.separate(either).certificate)
    yield call(xn.proof, xn.separate(both).certificate, latex=True)
    yield call(xn.save_table, both, "table.csv")
    yield call(xn.load_table, "table.csv")
    yield call(both.take, [0, 1])
    yield call(both.with_positive, 0)
    yield call(both.output, 0)


FAMILIES = (calls_on_networks, calls_on_sets, calls_on_tables)


def draws(call):
    return call.func.__module__.startswith("exactnn.plot")


def every_call(k=Fraction(1)):
    """Some write to the current folder, and later ones read what those wrote."""
    for family in FAMILIES:
        yield from family(k)
