"""Every path of the search gives z3's answers on small networks that are full of ties."""

import os
import random

import z3

import exactnn as xn
from tests.piecewise.brute_force import affine, inside, real, satisfiable
from tests.search.oracle import largest, some_domain, some_network, terms

COUNT = int(os.environ.get("EXACTNN_RANDOM_CASES", 16))


def questions(method, outputs, count=COUNT):
    """Each method meets other networks."""
    first = 100_000 * sum(map(ord, method))
    for seed in range(first, first + count):
        net = some_network(seed, outputs)
        domain = some_domain(seed, net.input_count)
        x, y = terms(net)
        yield seed, net, domain, x, y, inside(domain, x)


def test_the_maximum_is_the_supremum_and_is_attained_just_if_it_says_so(method):
    for seed, net, domain, _, (y,), within in questions(method, 1):
        best = xn.maximize(net, domain)
        if best.status == "unbounded":
            near, far = ([p + t * r for p, r in zip(best.point, best.ray)] for t in (0, 10**9))
            assert far in domain and net(far) > net(near), seed
            assert satisfiable(*within, y > 10**2000), seed
            continue
        value = real(best.value)
        assert not satisfiable(*within, y > value), seed
        if best.status == "attained":
            assert best.point in domain and net(best.point) == (best.value,), seed
        else:
            assert best.status == "approached" and not satisfiable(*within, y == value), seed
            assert satisfiable(*within, y > value - real("1e-2000")), seed


def test_argmax_is_every_point_with_the_greatest_value(method):
    for seed, net, domain, x, (y,), within in questions(method, 1, COUNT // 2):
        best = xn.maximize(net, domain)
        if best.status == "attained":
            listed = z3.Or([z3.And(inside(part, x)) for part in best.argmax])
            assert not satisfiable(listed != z3.And(*within, y == real(best.value))), seed
            assert not any(a <= b for a in best.argmax for b in best.argmax if a is not b), seed


def some_condition(rng, net, domain, x, y):
    """Its levels are values at a vertex or at the middle, so that strictness matters."""
    points = [*domain.vertices, domain.interior_point]
    clauses = []
    for _ in range(rng.randint(1, 3)):
        point, clause = rng.choice(points), []
        for _ in range(rng.randint(1, 3)):
            weights = [rng.choice([0, 0, 1]), rng.randint(-1, 2), rng.choice([-1, 1])]
            level = sum(w * v for w, v in zip(weights, [point[0], *net(point)]))
            level += rng.choice([0, 0, 1, 5])
            relation, total = rng.choice([">", ">="]), affine(weights, -level, [x[0], *y])
            text = "{}*x_0 + {}*y0 + {}*y1".format(*weights) + f" {relation} {level}"
            clause.append((text, total > 0 if relation == ">" else total >= 0))
        clauses.append(list(zip(*clause)))
    text = " or ".join(f"({' and '.join(texts)})" for texts, _ in clauses)
    return text, z3.Or([z3.And(formulas) for _, formulas in clauses])


def test_verdicts(method):
    seen = set()
    for seed, net, domain, x, y, within in questions(method, 2):
        text, unsafe = some_condition(random.Random(seed), net, domain, x, y)
        claim = xn.Property.never(text, domain)
        verdict = xn.verify(net, claim)
        assert verdict.holds == (not satisfiable(*within, unsafe)), seed
        assert verdict.holds or claim.is_counterexample(net, verdict.counterexample), seed
        seen.add(verdict.result)
    assert seen == {"sat", "unsat"}


def test_class_distances(method):
    for seed, net, domain, x, y, within in questions(method, 3, COUNT // 4):
        centre, norm = domain.interior_point, [1, "inf"][seed // 2 % 2]
        found = xn.class_distance(net, centre, domain, norm=norm)
        others = [score for k, score in enumerate(y) if k != found.label]
        loses = [*within, largest(others) >= y[found.label]]
        if found.status == "unreachable":
            assert not satisfiable(*loses), seed
            continue
        offsets = [largest([v - real(c), real(c) - v]) for v, c in zip(x, centre)]
        excess = (z3.Sum(offsets) if norm == 1 else largest(offsets)) - real(found.value)
        assert not satisfiable(*loses, excess < 0), seed
        if found.status == "attained":
            there = [v == real(p) for v, p in zip(x, found.point)]
            assert satisfiable(*loses, *there, excess == 0, y[found.rival] >= y[found.label]), seed
        else:
            assert not satisfiable(*loses, excess == 0), seed
            assert satisfiable(*loses, excess < real("1e-2000")), seed
