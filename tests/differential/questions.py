"""Each kind of question, put to the package and to an oracle.

A check takes a case and a random generator for the question's details. It raises on a difference,
and otherwise returns the kind of answer, so that a run shows what it has met.
"""

import itertools
from collections import Counter
from fractions import Fraction
from math import inf

import pytest
import z3

import exactnn as xn
from tests.differential import faces, product
from tests.differential.cases import HAIR, axis_row
from tests.differential.faces import SIGNS, Form
from tests.network.reference import all_values
from tests.piecewise import brute_force as smt
from tests.piecewise import oracle as smt_network
from tests.separation import oracle as smt_separation

NUDGES = [0, 0, 0, 0, HAIR, -HAIR, Fraction(1, 2**52), Fraction(-1, 2)]
NEGATION = {">": "<=", ">=": "<"}
TIMEOUT = 20
"""Seconds. No case needs a fraction of this, so running out of time counts as a difference."""


def dot(row, point):
    return sum(a * b for a, b in zip(row, point, strict=True))


def meets(conditions, values):
    totals = [(dot(row, values), relation) for row, relation in conditions]
    return all((total > 0) - (total < 0) in SIGNS[relation] for total, relation in totals)


def values_at(case, point):
    """The constant 1, the inputs and the outputs."""
    values = all_values(case["network"], point)
    return [1, *point, *(values[k] for k in case["network"]["outputs"])]


def is_inside(case, point):
    return meets(case["domain"], [1, *point])


def output_row(case, rng):
    weights = [rng.choice([1, -1, 1, -1, 2, Fraction(1, 3)]) for _ in case["network"]["outputs"]]
    return [0] * (1 + len(case["centre"])), weights


def z3_terms(case, network):
    """The values as z3 terms, and the conditions of the domain."""
    x = smt.variables(len(case["centre"]))
    return [*x, *smt_network.outputs(network, x)], z3_conditions(case["domain"], x)


def z3_conditions(conditions, terms):
    totals = [(smt.affine(row[1:], row[0], terms), relation) for row, relation in conditions]
    return [t > 0 if r == ">" else t >= 0 if r == ">=" else t == 0 for t, r in totals]


def regions(case, rng):
    """The same patterns; and on one region the same map, and the same reach in some direction."""
    data, size = case["network"], len(case["centre"])
    cells = {cell.pattern: cell for cell in faces.cells(data, case["domain"], regions=True)}
    found = xn.regions(product.network(case), product.domain(case), timeout=TIMEOUT)
    assert sorted(map(tuple, found.patterns.tolist())) == sorted(cells)
    if not cells:
        return "empty"
    region = rng.choice(found)
    face, _, values = cells[region.pattern]
    for k, weights, bias in zip(data["outputs"], *region.affine, strict=True):
        excess = faces.combination([1, -1], [values[1 + k], Form.of([bias, *weights])])
        assert face.extent(excess) == (0, 0)
    direction = [rng.randint(-3, 3) for _ in range(size)]
    heights = [dot(direction, vertex) for vertex in region.vertices]
    heights += [inf if rate > 0 else -inf for ray in region.rays if (rate := dot(direction, ray))]
    assert face.extent(Form((0, *direction))) == (min(heights), max(heights))
    return "flat" if face.dimension < size else "full"


def _optimum(case, network, rng):
    """The package's answer, with its point and ray checked; the row that is maximised; its sign."""
    (zeros, weights), sign = output_row(case, rng), rng.choice([1, -1])
    optimize = xn.maximize if sign > 0 else xn.minimize
    best = optimize(network, product.domain(case), output=weights, timeout=TIMEOUT)
    row = [*zeros, *(sign * weight for weight in weights)]
    assert best.status != "timeout"
    if best.status == "attained":
        assert is_inside(case, best.point)
        assert dot(row, values_at(case, best.point)) == sign * best.value
    if best.status == "unbounded":
        points = [[p + t * r for p, r in zip(best.point, best.ray)] for t in (0, 1, 10**999)]
        start, near, far = (dot(row, values_at(case, point)) for point in points)
        assert all(is_inside(case, point) for point in points)
        assert far - start == 10**999 * (near - start) > 0
    return best, row, sign


def optimum(case, rng):
    network, cells = product.network(case), faces.cells(case["network"], case["domain"])
    if not cells:
        with pytest.raises(xn.InputError, match="empty"):
            _optimum(case, network, rng)
        return "empty"
    best, row, sign = _optimum(case, network, rng)
    extents = [cell.face.extent(cell.form(case["network"], row)) for cell in cells]
    top = max(high for _, high in extents)
    status = "unbounded" if top == inf else "attained" if (top, top) in extents else "approached"
    assert (best.status, best.value) == (status, None if top == inf else sign * top)
    if status == "attained" and rng.random() < 0.15:
        _check_argmax(
            best, [cell.face for cell, e in zip(cells, extents) if e == (top, top)], cells
        )
    return status


def _check_argmax(best, winners, cells):
    """The listed polyhedra meet just the winning faces, and cover them."""
    parts = [
        [(Form.of([i.bias, *i.weights]), ">" if i.strict else ">=") for i in part.inequalities]
        for part in best.all_points(timeout=TIMEOUT)
    ]
    for face, *_ in cells:
        if face not in winners:
            assert not any(faces.restricted([face], part) for part in parts)
    for part in parts:
        winners = [
            outside
            for k, (form, relation) in enumerate(part)
            for outside in faces.restricted(winners, [*part[:k], (form, NEGATION[relation])])
        ]
    assert not winners


def optimum_by_z3(case, rng):
    network = product.network(case)
    terms, within = z3_terms(case, network)
    if product.domain(case).is_empty:
        assert not smt.satisfiable(*within)
        return "empty"
    best, row, sign = _optimum(case, network, rng)
    if best.status != "unbounded":
        excess = smt.affine(row[1:], -sign * best.value, terms)
        assert not smt.satisfiable(
            *within, excess > 0 if best.status == "attained" else excess >= 0
        )
    if best.status == "approached":
        assert smt.satisfiable(*within, excess > smt.real("-1e-4000"))
    return best.status


def _telling_level(case, cells, row, rng):
    """At or next to the greatest value of a form, or its value at some other vertex."""
    chosen = cells if rng.random() < 0.6 else rng.sample(cells, min(len(cells), 2))
    ends = [end for cell in chosen for end in cell.face.extent(cell.form(case["network"], row))]
    return max((end for end in ends if abs(end) != inf), default=0) + rng.choice(NUDGES)


def level_set(case, rng):
    """The same faces, dimension, boundedness and members; and Euler's relation if it is compact."""
    data, size = case["network"], len(case["centre"])
    cells, relation = faces.cells(data, case["domain"]), rng.choice(list(SIGNS))
    zeros, weights = output_row(case, rng)
    level = _telling_level(case, rng.sample(cells, min(len(cells), 3)), zeros + weights, rng)
    row = [-level, *zeros[1:], *weights]
    kept = [f for c in cells for f in faces.restricted([c.face], [(c.form(data, row), relation)])]
    network, domain = product.network(case), product.domain(case)
    found = xn.level_set(network, relation, level, domain, output=weights, timeout=TIMEOUT)
    counts = Counter(face.dimension for face in kept)
    assert +Counter(dict(enumerate(found.face_counts))) == counts
    assert found.is_empty == (not kept)
    centre = case["centre"]
    is_member = is_inside(case, centre) and meets([(row, relation)], values_at(case, centre))
    assert (centre in found) == is_member
    if not kept:
        return "empty"
    axes = [Form.of(axis_row(size, axis, 1, 0)) for axis in range(size)]
    is_bounded = all(abs(end) != inf for face in kept for a in axes for end in face.extent(a))
    assert (found.dimension, found.is_bounded) == (max(counts), is_bounded)
    is_closed = "=" in relation and network_is_continuous(data) and not domain.strict
    if is_bounded and is_closed:
        euler = sum((-1) ** k * count for k, count in counts.items())
        assert sum((-1) ** k * count for k, count in enumerate(found.betti)) == euler
        return "compact"
    return "other"


def network_is_continuous(data):
    return not any(">" in unit for layer in data["layers"] for unit in layer["activation"])


def _clauses(case, rng, level_of):
    clauses = []
    for _ in range(rng.choice([1, 1, 2])):
        clauses.append([])
        for _ in range(rng.choice([1, 1, 2])):
            zeros, weights = output_row(case, rng)
            zeros[-1] = rng.choice([0, 0, 0, 1])
            row = [-level_of(zeros + weights), *zeros[1:], *weights]
            clauses[-1].append((row, rng.choice([">", ">="])))
        if rng.random() < 0.2:  # A comparison may come twice, in one clause or in two.
            row, relation = rng.choice(rng.choice(clauses))
            clauses[-1].append((row, rng.choice([relation, relation, ">", ">="])))
    return clauses


def _verdict(case, network, clauses):
    verdict = xn.verify(network, product.claim(case, clauses), timeout=TIMEOUT)
    assert verdict.holds is not None
    if not verdict.holds:
        point = verdict.counterexample
        assert is_inside(case, point)
        assert any(meets(clause, values_at(case, point)) for clause in clauses)
    return verdict


def verification(case, rng):
    data = case["network"]
    cells = faces.cells(data, case["domain"])
    clauses = _clauses(case, rng, lambda row: _telling_level(case, cells, row, rng))
    is_met = any(
        faces.restricted([cell.face], [(cell.form(data, row), r) for row, r in clause])
        for clause in clauses
        for cell in cells
    )
    verdict = _verdict(case, product.network(case), clauses)
    assert verdict.holds != is_met
    return verdict.result


def verification_by_z3(case, rng):
    network, domain, size = product.network(case), product.domain(case), len(case["centre"])

    def level_of(row):
        """The package's own maximum only aims the question."""
        if domain.is_empty or any(row[: 1 + size]):
            return dot(row, values_at(case, case["centre"]))
        best = xn.maximize(network, domain, output=row[1 + size :], timeout=TIMEOUT)
        return (best.value or 0) + rng.choice(NUDGES)

    clauses, (terms, within) = _clauses(case, rng, level_of), z3_terms(case, network)
    verdict = _verdict(case, network, clauses)
    unsafe = z3.Or([z3.And(z3_conditions(clause, terms)) for clause in clauses])
    assert verdict.holds != smt.satisfiable(*within, unsafe)
    return verdict.result


def distance(case, rng):
    """Class 1 ties or wins at the distance or arbitrarily near it, and nowhere nearer."""
    data, size, norm = case["network"], len(case["centre"]), rng.choice(["inf", 1])
    centre = [x + rng.choice([0, 1, Fraction(-3, 2)]) for x in case["centre"]]
    lead = [*[0] * (1 + size), *[-1, 1][-len(data["outputs"]) :]]
    if data["layers"][-1]["activation"] in (["step>"], ["step>="]):  # Its 0 is class 0, and no tie.
        lead[0] = Fraction(-1, 2)
    cells = faces.cells(data, case["domain"])
    wins = [f for c in cells for f in faces.restricted([c.face], [(c.form(data, lead), ">=")])]
    question = product.network(case), centre, product.domain(case)
    found = xn.class_distance(*question, norm=norm, label=0, timeout=TIMEOUT)
    if not wins:
        assert found.status == "unreachable"
        return found.status
    axes = [axis_row(size, axis, sign, 0)[1:] for axis in range(size) for sign in (1, -1)]
    normals = axes if norm == "inf" else list(itertools.product([1, -1], repeat=size))

    def ball(radius, relation):
        return [([radius - dot(normal, centre), *normal], relation) for normal in normals]

    def wins_in(*shape):
        return bool(faces.restricted(wins, [(Form.of(row), r) for row, r in ball(*shape)]))

    assert not wins_in(found.value, ">") and wins_in(found.value + HAIR**100, ">")
    assert found.status == ("attained" if wins_in(found.value, ">=") else "approached")
    assert meets(ball(found.value, ">="), [1, *found.point])
    if found.status == "attained":
        assert is_inside(case, found.point) and dot(lead, values_at(case, found.point)) >= 0
    return found.status


def _separate(case, rng, **conditions):
    sides = [product.array(case[side], case["style"]) for side in ("positive", "negative")]
    path = rng.choice(["pivoting"] * 4 + ["guess"])
    return smt_separation.separate_by(path, *sides, floats="binary", timeout=TIMEOUT, **conditions)


def separation(case, rng):
    """The planes that separate are a polyhedron. The plane or the witness is checked too."""
    fires = rng.choice([None, None, ">", ">="])
    demands = [([1, *point], ">=" if fires == ">=" else ">") for point in case["positive"]]
    demands += [([1, *point], "<=" if fires == ">" else "<") for point in case["negative"]]
    planes = faces.polyhedron([([0, *row], r) for row, r in demands], len(demands[0][0]))
    found = _separate(case, rng, **({"fires": fires} if fires else {}))
    assert found.separable == bool(planes)
    if found.separable:
        assert meets(demands, [found.bias, *found.weights])
        return "separable"
    for side in ("positive", "negative"):
        shares = getattr(found.witness, side)
        assert min(shares.values()) > 0
        columns = zip(*([1, *case[side][k]] for k in shares))
        assert [dot(shares.values(), column) for column in columns] == [1, *found.witness.point]
    return "inseparable"


def separation_by_z3(case, rng):
    choices = {
        "bounds": [(-1, 1), (None, 0), (Fraction(-1, 3), 2)],
        "threshold": [0, 1, (-1, 2)],
        "fires": [">", ">="],
        "radius": [HAIR, Fraction(1, 4)],
    }
    conditions = {key: rng.choice(each) for key, each in choices.items() if rng.random() < 0.25}
    found = _separate(case, rng, **conditions)
    sides = [[list(map(smt.real, p)) for p in case[side]] for side in ("positive", "negative")]
    assert found.separable == smt_separation.separable(*sides, **conditions)
    xn.check(found.certificate)
    return "separable" if found.separable else "inseparable"
