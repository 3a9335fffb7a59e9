"""The walk for a counterexample against z3, and the choice between walking and searching."""

import pytest
import z3
from hypothesis import given
from hypothesis import strategies as st

import exactnn as xn
from exactnn.circuit.lowering import lower
from exactnn.exact.rationals import Rationals
from exactnn.runtime.jobs import Resources
from exactnn.search.choice import prefers_walk
from exactnn.search.goal import Clause, Goal
from exactnn.search.walking import is_equation, walk
from tests.piecewise.brute_force import affine, inside, satisfiable
from tests.piecewise.oracle import cases, outputs, point

FORMS = [[0, 1, 0], [0, -1, 0], [-2, 0, 1], [2, 0, -1], [-1, 1, 1]]
"""A constant, and weights on two outputs. There are two pairs of opposites."""
MARGINS = st.integers(0, len(FORMS) - 1)


def goal_of(net, domain, clauses, strict):
    forms = Rationals.of([[bias, *[0] * net.input_count, *rest] for bias, *rest in FORMS])
    clauses = tuple(Clause(tuple(clause)) for clause in clauses)
    return Goal(net, lower(net), forms, clauses, domain, True, frozenset(strict))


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
        ((2, 200, 2), (0, 1), [0], False, True),
        ((5, 8, 2), (0, 1), [0], False, True),
        ((5, 200, 2), (0, 1), [0], False, False),
        ((5, 200, 2), (0, 1), [0, 1], True, True),
        ((5, 200, 2), (0, 1), [0, 1, 2], False, False),
        ((10, 20, 2), (0, 1), [0, 1], True, False),
        ((10, 20, 2), (0, None), [0, 1], True, True),
        ((13, 20, 2), (0, None), [0, 1], True, False),
    ],
)
def test_few_regions_and_equations_are_walked(shape, ends, margins, equation, walks):
    domain = xn.Box([ends] * shape[0])
    goal = goal_of(xn.Network.random(shape), domain, [[margin] for margin in margins], margins)
    assert (is_equation(goal), prefers_walk(goal)) == (equation, walks)
