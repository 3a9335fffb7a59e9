"""The search against the checker, which shares no code with it, and against trying every point."""

import itertools
import json
from fractions import Fraction

import pytest

import exactnn as xn
from exactnn.piecewise.verification.properties import counterexamples
from exactnn.runtime.jobs import Resources
from tests.differential import product
from tests.differential.cases import axis_row
from tests.differential.questions import (
    NUDGES,
    TIMEOUT,
    dot,
    is_inside,
    meets,
    output_row,
    values_at,
)


def _confirm(result):
    xn.check(json.loads(json.dumps(xn.certify(result, timeout=TIMEOUT))), workers=1)


def _clauses(case, rng, level):
    """The first row is near the level of its maximum. Others are at random."""
    size = len(case["centre"]) + len(case["network"]["outputs"])

    def other():
        return [rng.randint(-2, 2) for _ in range(1 + size)], rng.choice([">", ">="])

    first = [[level, *[other()] * rng.choice([0, 0, 1])]]
    return first + [[other() for _ in range(rng.choice([0, 2, 2, 3]))]] * (rng.random() < 0.4)


def proof(case, rng):
    """Every optimum, and every verdict at or next to it, has a certificate that checks."""
    network, domain = product.network(case), product.domain(case)
    if domain.is_empty:
        return "empty"
    zeros, weights = output_row(case, rng)
    _confirm(best := xn.maximize(network, domain, output=weights, timeout=TIMEOUT))
    row = [-(best.value or 0) - rng.choice(NUDGES), *zeros[1:], *weights]
    clauses = _clauses(case, rng, (row, rng.choice([">", ">="])))
    _confirm(verdict := xn.verify(network, product.claim(case, clauses), timeout=TIMEOUT))
    return f"{best.status} {verdict.result}"


def grid(case, rng):
    """The optimum with all its points, and all counterexamples, each with its certificate."""
    size, step = len(case["centre"]), rng.choice([1, 1, Fraction(1, 2), Fraction(1, 3), 3])
    reach = {1: 12, 2: 5, 3: 2, 4: 1}[size]
    sides = [[axis_row(size, k, s, -s * reach * step), ">="] for k in range(size) for s in (1, -1)]
    case = case | {"domain": sides + rng.sample(case["domain"], min(len(case["domain"]), 1))}
    every = itertools.product([k * step for k in range(-reach, reach + 1)], repeat=size)
    values = {point: values_at(case, point) for point in every if is_inside(case, point)}
    network, domain = product.network(case), xn.Grid(product.domain(case), step)
    zeros, weights = output_row(case, rng)
    if not values:
        with pytest.raises(xn.InputError, match="empty"):
            xn.maximize(network, domain, output=weights)
        return "empty"
    heights = {point: dot([*zeros, *weights], own) for point, own in values.items()}
    best, top = xn.maximize(network, domain, output=weights, timeout=TIMEOUT), max(heights.values())
    assert (best.status, best.value, heights[best.point]) == ("attained", top, top)
    assert [part.lows for part in best.argmax] == [p for p in heights if heights[p] == top]
    _confirm(best)
    row = [-rng.choice([top, *heights.values()][:3]) - rng.choice(NUDGES), *zeros[1:], *weights]
    clauses = _clauses(case, rng, (row, rng.choice([">", ">="])))
    data = product.claim(case, clauses).to_json()
    claim = xn.Property.from_json(data | {"cases": [c | {"step": step} for c in data["cases"]]})
    wrong = [p for p, own in values.items() if any(meets(clause, own) for clause in clauses)]
    verdict = xn.verify(network, claim, timeout=TIMEOUT)
    assert verdict.counterexample in wrong if wrong else verdict.holds
    assert counterexamples(network, claim, Resources()) == wrong
    _confirm(verdict)
    return verdict.result
