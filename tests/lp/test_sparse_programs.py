"""Sparse programs stay sparse. Each answer is checked against its proof in plain Fractions."""

import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
import scipy.optimize
from scipy import sparse

import exactnn as xn
from benchmarks.workloads import sparse_program
from exactnn.base.budget import Budget
from exactnn.lp.program import read_program
from exactnn.lp.sparse import SparseBasis, SparseRow


def times(matrix, vector):
    matrix = sparse.coo_array(matrix)
    result = [Fraction(0)] * matrix.shape[0]
    for row, column, entry in zip(matrix.row, matrix.col, matrix.data.tolist()):
        result[row] += Fraction(entry) * vector[column]
    return result


def dot(left, right):
    return sum(Fraction(a) * b for a, b in zip(np.asarray(left).tolist(), right, strict=True))


def proved(c, A, b, E=None, e=(), bounds=(0, None)):
    """Maximize, and check the proof. Floats mean their bits."""
    (low, high), E = bounds, sparse.csr_array((0, len(c))) if E is None else E
    assert read_program(c, A, b, E, e, bounds, "binary").is_sparse
    found = xn.lp.maximize(c, A, b, E, e, bounds, floats="binary")
    b, e = np.asarray(b).tolist(), np.asarray(e).tolist()
    for vector, scale in ((found.point, 1), (found.ray, 0)):
        if vector is not None:
            assert all(x <= scale * end for x, end in zip(times(A, vector), b))
            assert times(E, vector) == [scale * end for end in e]
            assert low is None or min(vector) >= scale * low
            assert high is None or max(vector) <= scale * high
    if found.status == "unbounded":
        assert dot(c, found.ray) > 0
        return found
    y = found.duals or found.farkas
    assert min(y.ub + y.lower + y.upper) >= 0
    assert (low is not None or not any(y.lower)) and (high is not None or not any(y.upper))
    parts = zip(times(A.T, y.ub), times(E.T, y.eq), y.upper, y.lower)
    left = [ub + eq + upper - lower for ub, eq, upper, lower in parts]
    right = dot(b, y.ub) + dot(e, y.eq) + (high or 0) * sum(y.upper) - (low or 0) * sum(y.lower)
    if found.status == "optimal":
        assert left == list(c) and right == found.value == dot(c, found.point)
    else:
        assert not any(left) and right < 0
    return found


def test_the_workload_has_one_answer_in_every_form():
    c, A, b = sparse_program(2000, seed=7)
    found = proved(c, sparse.csr_array(A), b)
    assert found.status == "optimal" and xn.lp.maximize(c, A, b, bounds=(0, None)) == found
    c, A, b = sparse_program(100)
    forms = [A.tolist(), A.astype(str), A * 1.0, sparse.csc_matrix(A), sparse.dok_array(A)]
    assert {xn.lp.maximize(c, M, b, bounds=(0, None)).value for M in forms} == {
        proved(c, A, b).value
    }


@pytest.mark.parametrize("seed", range(12))
def test_degenerate_programs_with_equations_and_free_variables(seed):
    rng = np.random.default_rng(seed)
    A, E = (rng.integers(-2, 3, (n, 90)) * (rng.random((n, 90)) < 0.04) for n in (150, 20))
    E[-1] = E[0] + E[1]
    bounds = [(0, None), (None, None), (-1, 1)][seed % 3]
    b = rng.integers(-(seed % 4 == 0), 3, 150)
    proved(rng.integers(-2, 3, 90), A, b, E, [0] * 20, bounds)


def test_infeasible_unbounded_and_in_floats():
    c, A, b = sparse_program(300)
    value = proved(c, A, b).value
    assert proved(c, np.vstack([A, -c]), [*b, -int(value) - 1]).status == "infeasible"
    assert proved(c, A, b, bounds=(1, 0)).status == "infeasible"
    assert proved(c, A * np.where(np.arange(300) == 7, -1, 1), b).status == "unbounded"
    assert proved(c, A * np.random.default_rng(0).random(A.shape), b).status == "optimal"


@pytest.mark.parametrize("lie", ["no answer", "another objective", "noise"])
def test_a_wrong_proposal_is_repaired(lie, monkeypatch):
    honest, rng = scipy.optimize.linprog, np.random.default_rng(0)

    def lying(cost, *arguments, **options):
        found = honest(cost[::-1] if lie == "another objective" else cost, *arguments, **options)
        if lie == "no answer":
            found.status = 4
        elif lie == "noise" and found.status == 0:
            for array in (found.x, found.slack, found.ineqlin.marginals):
                array[:] = rng.integers(-1, 2, len(array))
        return found

    c, A, b = sparse_program(60)
    value = proved(c, A, b).value
    monkeypatch.setattr(scipy.optimize, "linprog", lying)
    assert proved(c, A, b).value == value


def test_a_large_program_that_linprog_gets_wrong_is_repaired_in_little_memory():
    """In six pairs, floats cannot tell which variable is worth more: three go each way."""
    pairs = 2000
    c = np.array([[2**70, 2**70 + (k < 3) - (3 <= k < 6)] for k in range(pairs)], object).ravel()
    A = sparse.kron(sparse.eye_array(pairs, dtype=int), [[1, 1]], "csr")
    tracemalloc.start()
    found = xn.lp.maximize(c, A, [1] * pairs, bounds=(0, None))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.value == pairs * 2**70 + 3 and found.point[:12] == (0, 1) * 3 + (1, 0) * 3
    assert peak < 2 * len(c) ** 2  # A quarter of a square matrix of floats.


def test_more_variables_than_a_dense_basis_could_have():
    rng = np.random.default_rng(0)
    c, weights = rng.integers(1, 100, (2, 8000))
    assert proved(c, weights[None], [100_000], bounds=(0, 1)).status == "optimal"
    assert proved(c, sparse.csr_array((0, 8000)), [], bounds=(None, None)).status == "unbounded"


@pytest.mark.parametrize("factor", [1, 2**61 - 1], ids=["plain", "multiples of the prime"])
def test_a_basis_with_a_dense_core(factor):
    rng = np.random.default_rng(0)
    matrix = np.diag(rng.integers(1, 9, 60)).astype(object)
    matrix[:20] = rng.integers(-9, 10, (20, 60))
    matrix[20:, 30] += 1
    rows = [SparseRow({j: x for j, x in enumerate(row) if x}, 0) for row in matrix.tolist()]
    rows.append(SparseRow({j: factor * (j + 1) for j in range(60)}, 0))
    basis = SparseBasis(rows, 60, Budget())
    basis.start_from([range(60)])
    basis.replace(basis.members.index(0), 60)
    assert basis._factors._core is not None and sorted(basis.members) == list(range(1, 61))
    square = np.array([basis.normal(member) for member in basis.members], object)
    for solve, left in ((basis.solve, square), (basis.combine, square.T)):
        solution = [Fraction(str(entry)) for entry in solve(range(60))[0]]
        assert (left @ solution).tolist() == list(range(60))


def test_linprog_gives_the_slacks_of_a_sparse_program():
    c, A, b = sparse_program(100)
    found = xn.lp.linprog(-c, sparse.csr_array(A / 4), b, bounds=(0, 9))
    assert list(found.slack) == [int(end) - x / 4 for x, end in zip(times(A, found.x), b)]
    assert list(found.upper.residual) == [9 - x for x in found.x]


def test_entries_are_read_as_scipy_means_them_and_bad_ones_are_named():
    twice = sparse.coo_array(([0.25, 0.25, 0.0, 0.1], ([0, 0, 0, 1], [0, 0, 1, 1])), (2, 2))
    assert xn.lp.maximize([1, 1], twice, [1, 1]).point == (2, 10) and twice.nnz == 4
    matrix = np.eye(50)
    matrix[3, 4] = np.nan
    for given in (matrix, sparse.csr_array(matrix)):
        with pytest.raises(xn.InputError, match=r"A_ub\[3\]\[4\]: nan is not a finite"):
            xn.lp.maximize([1] * 50, given, [1] * 50)
    with pytest.raises(xn.InputError, match="rows of 3 numbers"):
        xn.lp.maximize([1] * 3, twice, [1, 1])


def test_the_time_limit_holds_within_a_factorization(ticking):
    with pytest.raises(xn.OutOfTime):
        xn.lp.maximize(*sparse_program(300), bounds=(0, None), timeout=0.45)
