"""The walk for a counterexample against z3, and the choice between walking and searching."""

import math
import time

import numpy as np
import pytest
import z3
from hypothesis import given
from hypothesis import strategies as st

import exactnn as xn
from exactnn.circuit.lowering import lower
from exactnn.exact.rationals import Rationals
from exactnn.runtime.jobs import Resources
from exactnn.search import solving
from exactnn.search.choice import (
    Method,
    may_walk,
    prefers_walk,
    seconds_before_walking,
    using,
    walks_by_turns,
)
from exactnn.search.goal import Clause, Goal
from exactnn.search.runner import Findings
from exactnn.search.settling import Settlement
from exactnn.search.walking import is_equation, walk
from tests.piecewise.brute_force import affine, inside, satisfiable
from tests.piecewise.oracle import cases, outputs, point

FORMS = [[0, 1, 0], [0, -1, 0], [-2, 0, 1], [2, 0, -1], [-1, 1, 1]]
"""A constant, and weights on two outputs. There are two pairs of opposites."""
MARGINS = st.integers(0, len(FORMS) - 1)


def goal_of(net, domain, clauses, strict):
    forms = Rationals.of([[bias, *[0] * net.input_count, *rest] for bias, *rest in FORMS])
    clauses = tuple(Clause(tuple(clause)) for clause in clauses)
    return Goal(net, lower(net), forms, clauses, domain, frozenset(strict))


def check_walk(net, domain, clauses, strict):
    found, is_done = walk(goal_of(net, domain, clauses, strict), domain, None, Resources())
    x = point(net, "x")
    values = [affine(weights, bias, outputs(net, x)) for bias, *weights in FORMS]
    met = [value > 0 if k in strict else value >= 0 for k, value in enumerate(values)]
    wanted = z3.Or([z3.And([met[k] for k in clause]) for clause in clauses])
    assert is_done and (found is not None) == satisfiable(*inside(domain, x), wanted)


@given(cases(outputs=2), st.lists(MARGINS, min_size=1, max_size=4))
def test_strict_alternatives_share_one_walk(case, margins):
    check_walk(*case, [[margin] for margin in margins], set(margins))


@given(
    cases(outputs=2),
    st.lists(st.lists(MARGINS, min_size=1, max_size=3), min_size=1, max_size=2),
    st.sets(MARGINS),
)
def test_any_clauses(case, clauses, strict):
    check_walk(*case, clauses, strict)


@pytest.mark.parametrize(
    ("shape", "ends", "margins", "equation", "walks"),
    [
        ((2, 200, 2), (0, 1), [0], False, "alone"),
        ((2, 2000, 2), (0, 1), [0], False, "later"),
        ((5, 8, 2), (0, 1), [0], False, "alone"),
        ((5, 200, 2), (0, 1), [0], False, "later"),
        ((5, 200, 2), (0, 1), [0, 1], True, "by turns"),
        ((5, 200, 2), (0, 1), [0, 1, 2], False, "later"),
        ((10, 20, 2), (0, 1), [0], False, "never"),
        ((10, 20, 2), (0, None), [0], False, "by turns"),
        ((10, 20, 2), (0, None), [0, 1], True, "by turns"),
        ((13, 20, 2), (0, None), [0, 1], True, "never"),
    ],
)
def test_few_regions_and_equations_are_walked(shape, ends, margins, equation, walks):
    domain = xn.Box([ends] * shape[0])
    goal = goal_of(xn.Network.random(shape), domain, [[margin] for margin in margins], margins)
    wait = seconds_before_walking(goal, Findings(unstable=shape[1])) if may_walk(goal) else math.inf
    joins = "by turns" if walks_by_turns(goal) else "never" if wait == math.inf else "later"
    found = "alone" if prefers_walk(goal) else joins
    assert (is_equation(goal), found) == (equation, walks)


def test_the_search_may_end_a_race(compiled):
    rng = np.random.default_rng(0)
    kinks = (rng.integers(-3, 4, (24, 12)), rng.integers(-3, 4, 24), "abs")
    bowl = xn.Network.from_layers([kinks, (np.ones((1, 24), int), [0], "linear")])
    rows = np.block([[kinks[0], -np.eye(24, dtype=int)], [-kinks[0], -np.eye(24, dtype=int)]])
    least = xn.lp.linprog(
        [0] * 12 + [1] * 24, rows, np.r_[-kinks[1], kinks[1]], bounds=(None, None)
    )
    with using(Method()) as ran:
        assert xn.minimize(bowl, timeout=60).value == least.fun
    assert ran["exact nodes"]


def test_an_endless_node_does_not_hold_up_the_walk(compiled, monkeypatch):
    given_up = []

    def endless(settlement):
        given_up.append(settlement)
        while True:
            settlement._budget.check()

    monkeypatch.setattr(Settlement, "run", endless)
    shallow, deep = xn.constructions.maximum_in_two_layers(6), xn.constructions.maximum(6)
    assert xn.equivalent(shallow, deep, timeout=60) and given_up


def test_a_node_that_outlasts_its_turn_is_finished_in_a_later_one(compiled, monkeypatch):
    run, tries = Settlement.run, []

    def slow(settlement):
        tries.append(settlement)
        time.sleep(0.1)
        settlement._budget.check()
        return run(settlement)

    def endless_walk(goal, region, best, resources):
        while not resources.budget.expired:
            resources.budget.report(None)
        return best, False

    monkeypatch.setattr(Settlement, "run", slow)
    monkeypatch.setattr(solving, "walk", endless_walk)
    bowl = xn.Network.from_expression(" + ".join(f"abs(x{k} - {k})" for k in range(1, 9)))
    with using(Method()) as ran:
        least = xn.minimize(bowl, timeout=60)
    assert (least.value, least.point) == (0, tuple(range(1, 9)))
    assert len(tries) > ran["exact nodes"] > 0
