"""Every answer is checked against its own proof in plain Fractions, which settles it."""

import pickle
import subprocess
import sys
from fractions import Fraction
from textwrap import dedent

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog
from scipy.sparse import csr_array

import exactnn as xn
from exactnn.base.budget import Budget
from exactnn.exact.linear import cleared
from exactnn.lp import proposal
from exactnn.lp.highs import WarmProgram
from exactnn.lp.rows import maximize_by_row_generation, maximize_sparse_rows
from exactnn.lp.simplex import STALL_LIMIT, Simplex
from exactnn.lp.sparse import SparseBasis, SparseRow


def dot(left, right):
    return sum(Fraction(a) * b for a, b in zip(left, right, strict=True))


def proved(c, A, b, E=(), e=(), bounds=None, sense="max"):
    found = xn.lp.solve(c, A, b, E, e, bounds, sense=sense)
    size, sign = len(c), 1 if sense == "max" else -1
    bounds = bounds or [(None, None)] * size
    if found.status != "infeasible":
        assert all(dot(row, found.point) <= end for row, end in zip(A, b))
        assert all(dot(row, found.point) == end for row, end in zip(E, e))
        for x, (low, high) in zip(found.point, bounds):
            assert (low is None or low <= x) and (high is None or x <= high)
    if found.status == "unbounded":
        assert sign * dot(c, found.ray) > 0
        assert all(dot(row, found.ray) <= 0 for row in A)
        assert all(dot(row, found.ray) == 0 for row in E)
        for x, (low, high) in zip(found.ray, bounds):
            assert (low is None or x >= 0) and (high is None or x <= 0)
        return found
    y = found.duals or found.farkas
    assert all(weight >= 0 for weight in y.ub + y.lower + y.upper)
    left = [
        dot([row[j] for row in [*A, *E]], y.ub + y.eq) + y.upper[j] - y.lower[j]
        for j in range(size)
    ]
    right = dot([*b, *e], y.ub + y.eq)
    right += sum(w * pair[1] for w, pair in zip(y.upper, bounds) if w)
    right -= sum(w * pair[0] for w, pair in zip(y.lower, bounds) if w)
    if found.status == "optimal":
        assert left == [sign * entry for entry in c]
        assert sign * right == found.value == dot(c, found.point)
    else:
        assert left == [0] * size and right < 0
    return found


@st.composite
def programs(draw):
    size = draw(st.integers(0, 4))
    odd = [Fraction(1, 3), Fraction(1, 10**400), 10**400, -(10**15), Fraction(1, 10**10)]
    entry = st.integers(-2, 2) | st.sampled_from(odd) if draw(st.booleans()) else st.integers(-2, 2)
    row = st.lists(entry, min_size=size + 1, max_size=size + 1)
    A, E = draw(st.lists(row, max_size=8)), draw(st.lists(row, max_size=2))
    end = st.none() | entry
    bounds = draw(st.none() | st.lists(st.tuples(end, end), min_size=size, max_size=size))
    parts = [[r[:-1] for r in A], [r[-1] for r in A], [r[:-1] for r in E], [r[-1] for r in E]]
    return draw(row)[:-1], *parts, bounds or None, draw(st.sampled_from(["min", "max"]))


@settings(max_examples=200)
@given(program=programs())
def test_degenerate_and_badly_scaled_programs(program):
    proved(*program)


def check_outcome(objective, rows, equations, outcome):
    """The same proofs, for a maximum over rows (*a, b) of which the last are equations."""
    first = len(rows) - equations
    for vector, weight in ((outcome.point, -1), (outcome.ray, 0)):
        excess = [dot(row, [*vector, weight]) for row in rows if vector]
        assert all(e <= 0 for e in excess[:first]) and not any(excess[first:])
    if outcome.status == "unbounded":
        assert dot(objective, outcome.ray) > 0
        return
    weights = [outcome.multipliers.get(row, 0) for row in range(len(rows))]
    *left, right = (dot([row[j] for row in rows], weights) for j in range(len(objective) + 1))
    assert all(weight >= 0 for weight in weights[:first])
    if outcome.status == "optimal":
        assert left == objective and right == outcome.value == dot(objective, outcome.point)
    else:
        assert not any(left) and right < 0


@pytest.mark.parametrize("stall_limit", [STALL_LIMIT, 0], ids=["Dantzig", "Bland"])
@pytest.mark.parametrize("padding", [0, 40], ids=["whole basis", "in blocks"])
@settings(max_examples=80)
@given(program=programs())
def test_pivoting_with_no_proposal(stall_limit, padding, program):
    c, A, b, E, e, *_ = program
    objective = [*cleared(c)[0], *[0] * padding]
    rows = [cleared([*row, *[0] * padding, end])[0] for row, end in zip(A + E, b + e)]
    simplex = Simplex(objective, rows, len(E), stall_limit)
    assert simplex.basis._has_bounds() == bool(padding)
    check_outcome(objective, rows, len(E), simplex.run(Budget()))


@pytest.mark.parametrize("method", ["linprog", "Dantzig", "Bland"])
@settings(max_examples=150)
@given(program=programs())
def test_small_programs_in_sparse_rows(method, program):
    c, A, b, E, e, *_ = program
    objective = cleared(c)[0]
    rows = [cleared([*row, end])[0] for row, end in zip(A + E, b + e)]
    sparse = [SparseRow({j: x for j, x in enumerate(row[:-1]) if x}, row[-1]) for row in rows]
    if method == "linprog":
        outcome = maximize_sparse_rows(objective, sparse, len(E), Budget())
    else:
        basis, limit = SparseBasis(sparse, len(c), Budget()), STALL_LIMIT * (method != "Bland")
        outcome = Simplex(objective, sparse, len(E), limit, basis).run(Budget())
        assert any(member >= 0 for member in basis.members) or not any(outcome.point)
    check_outcome(objective, rows, len(E), outcome)


@given(st.integers(0, 10**6), st.sampled_from([3, 30]), st.sampled_from([None, []]))
def test_row_generation_solves_the_whole_program(seed, size, start):
    rng = np.random.default_rng(seed)
    pool = np.c_[rng.integers(-9, 10, (25, size)), rng.integers(-3, 20, 25)].tolist()
    objective, rows = pool[0][:-1], pool[:1]

    def violated(point):
        return [row for row in pool if dot(row, [*point, -1]) > 0][:2]

    outcome = maximize_by_row_generation(objective, rows, violated, Budget(), start)
    check_outcome(objective, rows, 0, outcome)
    assert outcome.status == "infeasible" or not violated(outcome.point)


def test_a_warm_model_follows_its_changes():
    program = WarmProgram(np.array([1.0, 2.0]), np.zeros(2), np.ones(2))
    program.add_row(np.arange(2), np.ones(2), 0.5, np.inf)
    assert [part.tolist() for part in program.solve(Budget())] == [[0.5, 0], [1]]
    program.set_bounds(np.zeros(2), np.array([0.25, 1]))
    assert [part.tolist() for part in program.solve(Budget())] == [[0.25, 0.25], [2]]
    with pytest.raises(xn.OutOfTime):
        program.solve(Budget(0))


@pytest.mark.parametrize(
    ("count", "low", "status"),
    [(200, 1, "optimal"), (200, -50, "infeasible"), (50, 1, "unbounded")],
)
def test_larger_programs(count, low, status):
    rng = np.random.default_rng(1)
    A, b = rng.integers(-99, 100, (count, 45)).tolist(), rng.integers(low, 50, count).tolist()
    assert proved(rng.integers(-9, 10, 45).tolist(), A, b).status == status


def test_many_bounded_variables():
    rng = np.random.default_rng(2)
    A, c = rng.integers(-99, 100, (12, 150)).tolist(), rng.integers(-9, 10, 150).tolist()
    assert (
        proved(c, A[:9], [5] * 9, A[9:], [1] * 3, [(0, Fraction(2, 3))] * 150).status == "optimal"
    )


def test_beales_cycling_example():
    A = [["1/4", -60, "-1/25", 9], ["1/2", -90, "-1/50", 3], [0, 0, 1, 0]]
    found = xn.lp.minimize(["-3/4", 150, "-1/50", 6], A, [0, 0, 1], bounds=(0, None))
    assert found.value == Fraction(-1, 20)


def test_klee_minty_cube():
    A = [[2 ** (i - j + 1) if j < i else int(i == j) for j in range(8)] for i in range(8)]
    c, b = [2 ** (7 - j) for j in range(8)], [5 ** (i + 1) for i in range(8)]
    assert proved(c, A, b, bounds=[(0, None)] * 8).value == 5**8


@pytest.mark.parametrize("size", ["1e-9", "1e15", "1e400", "1e-5000"])
def test_coefficients_that_highs_drops_or_refuses(size):
    found = xn.lp.maximize([1], [[size]], [1])
    assert found.value * Fraction(size) == 1
    assert str(found) and found.to_json() and pickle.loads(pickle.dumps(found)) == found


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"A_ub": [[1]], "b_ub": [1]}, "rows of 2 numbers"),
        ({"A_ub": [[1, 1]]}, "b_ub must have a number"),
        ({"b_eq": [1]}, "b_eq must have a number"),
        ({"bounds": 3}, "bounds must be"),
        ({"bounds": [(0, 1)] * 3}, "2 pairs"),
        ({"bounds": (float("inf"), None)}, "not a finite number"),
        ({"sense": "up"}, "sense"),
    ],
)
def test_malformed_programs_are_named(arguments, message):
    with pytest.raises(xn.InputError, match=message):
        xn.lp.solve([1, 1], **arguments)


def test_limits():
    with pytest.raises(xn.LimitError, match="2,400,000 constraints and bounds"):
        xn.lp.maximize(np.ones(1_200_000, int), bounds=(0, 1))
    with pytest.raises(xn.OutOfTime):
        xn.lp.maximize([1], [[1]], [1], timeout=0)


@pytest.mark.parametrize("status", ["optimal", "infeasible", "unbounded"])
@pytest.mark.parametrize("equations", [0, 1])
def test_tall_programs(status, equations, monkeypatch):
    rng = np.random.default_rng(3)
    A, b = rng.integers(-100, 101, (1_200, 5)), rng.integers(1, 1_000, 1_200)
    if status == "infeasible":
        A[7], b[7], b[900] = -A[900], -5_001, 5_000
    if status == "unbounded":
        A[:, 0] = -abs(A[:, 0])
    heights, minimum = [], proposal.minimum
    monkeypatch.setattr(proposal, "minimum", lambda *a: heights.append(len(a[2])) or minimum(*a))
    E, e = [[0, 1, 2, -1, 1]] * equations, [0] * equations
    assert proved([5, -1, 2, 1, 3], A.tolist(), b.tolist(), E, e).status == status
    assert (max(heights) < 400) == (status == "optimal")


def test_the_proposal_prices_rows_on_one_variable_as_linprog_does():
    rng = np.random.default_rng(0)
    eye = np.eye(6)
    matrix = np.r_[rng.normal(size=(3, 6)), 2 * eye, -3 * eye, 5 * eye, rng.normal(size=(1, 6))]
    right, cost = np.r_[rng.uniform(0.5, 1, len(matrix) - 1), 0], rng.normal(size=6)
    plain = linprog(cost, matrix[:-1], right[:-1], matrix[-1:], right[-1:], (None, None))
    for rows in (matrix, csr_array(matrix)):
        found = proposal.minimum(cost, rows, right, 1, Budget())
        assert found.slack == pytest.approx(np.r_[plain.slack, plain.con])
        assert found.prices == pytest.approx(np.r_[plain.ineqlin.marginals, plain.eqlin.marginals])


def test_an_unbounded_program_that_runs_out_of_time_prints_nothing():
    """HiGHS writes through C's buffer, so only a process that has ended shows it."""
    script = """
        import contextlib, numpy as np, exactnn as xn
        from exactnn.base.budget import Budget
        from exactnn.lp.proposal import minimum
        rng = np.random.default_rng(0)
        matrix, cost = np.r_[rng.normal(size=(200, 60)), -np.eye(60)[:5]], rng.normal(size=60)
        matrix[:, 0], cost[0] = -abs(matrix[:, 0]), -1
        for seconds in np.geomspace(1e-4, 0.1, 60):
            with contextlib.suppress(xn.OutOfTime):
                assert minimum(cost, matrix, np.ones(205), 0, Budget(seconds)) is None
    """
    done = subprocess.run([sys.executable, "-c", dedent(script)], capture_output=True, check=True)
    assert done.stdout == b""
