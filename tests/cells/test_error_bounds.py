"""Each bound of docs/internals/error-bounds.md alone, on the worst data that its premises allow.

In a whole walk one term of a bound covers for another, so a term that went missing would not show.
"""

from fractions import Fraction
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest

import exactnn as xn
from benchmarks import workloads
from exactnn.cells import vertices
from exactnn.cells.kernel import fresh_solve, split, traversal
from exactnn.cells.kernel import records as r
from exactnn.cells.kernel.bounds import HUGE, value_at
from exactnn.cells.kernel.forms import is_on
from exactnn.cells.kernel.leaves import objective_bounds
from exactnn.exact.roundoff import TINY
from tests.cells.test_filter import pencil

ERRORS = [TINY, 1e-9, 0.01]
"""The first leaves nothing but rounding."""

exact = np.vectorize(Fraction, otypes=[object])


pytestmark = pytest.mark.parametrize("either_form", ["python"], indirect=True)


@pytest.fixture(autouse=True)
def rng(either_form):
    return np.random.default_rng(0)


def stored_form(entries, error):
    return np.array([[*entries, error, np.abs(entries).sum()]]).T


def stored_generator(entries, error):
    return np.array([*entries, error, np.abs(entries).max()])


def far_form(rng, form):
    """A true form that is as far from the stored one as its error allows."""
    true = exact(form[:-2, 0])
    true[rng.integers(len(true))] += Fraction(form[-2, 0]) * int(rng.choice([-1, 1]))
    return true


def far_generator(rng, vector):
    signs = rng.choice([-1, 1], len(vector) - 2).astype(object)
    return exact(vector[:-2]) + Fraction(vector[-2]) * signs


def point(rng):
    return np.array([1, *rng.uniform(-1, 1, 2)])


def test_the_value_of_a_form(rng):
    for form_error, error, scale, _ in product(ERRORS, ERRORS, [0, 1], range(8)):
        form = stored_form(scale * rng.normal(size=3), form_error)
        vector = stored_generator(point(rng), error)
        value, bound = value_at(form, 0, vector)
        assert abs(far_form(rng, form) @ far_generator(rng, vector) - Fraction(value)) <= bound


def test_a_new_generator(rng):
    for form_error, *errors, length, _ in product(ERRORS, ERRORS, ERRORS, [1e-6, 0.2], range(12)):
        start, stride = point(rng) * [1, 0.7, 0.7], length * rng.choice([-1, 1], 3) * [0, 1, 1]
        inside = start + rng.choice([0.05, 0.5, 0.95]) * stride
        normal = np.sign(stride) * [0, 1, 0.02]
        start[1], inside[1] = 0, inside[1] - start[1]  # So that the form has a small constant.
        form = stored_form([-normal @ inside, *normal[1:]], form_error)
        low, high = map(stored_generator, [start, start + stride], errors)
        true, p, q = far_form(rng, form), far_generator(rng, low), far_generator(rng, high)
        if true @ p < 0 < true @ q:
            split._cut_edge(form, 0, low, high, new := np.empty(5))
            on_cut = p + (true @ p) / (true @ (p - q)) * (q - p)
            assert max(abs(on_cut - exact(new[:3]))) <= new[3]


def test_a_new_generator_is_called_exact_only_if_it_is(rng):
    seen = set()
    for bits in range(14, 32):
        p, q = rng.integers(2 ** (bits - 1), 2**bits, (2, 3)) * [[1, -1, 1], [1, 1, 1]]
        low, high = stored_generator(p * 1.0, 0), stored_generator(q * 1.0, 0)
        split._cut_edge(stored_form([0.0, 1, 0], 0), 0, low, high, new := np.empty(5))
        on_cut = exact(p * 1.0) * int(q[1]) - exact(q * 1.0) * int(p[1])
        assert new[3] > 0 or not np.cross(on_cut, exact(new[:3])).any()
        seen.add(new[3] > 0)
    assert seen == {False, True}


@pytest.mark.parametrize("spoiled", [1, 0.8, 0.1])
def test_a_fresh_solve_however_rough_its_inverse(rng, monkeypatch, spoiled):
    def invert(cuts, count, fixed, inverse, pivots, accurate=fresh_solve._invert):
        accurate(cuts, count, fixed, inverse, pivots)
        inverse *= spoiled

    monkeypatch.setattr(fresh_solve, "_invert", invert)
    levels, solved = np.zeros((2, r.POOL_END + 1), int), 0
    levels[1, r.GATE] = 1
    for error, angle, _ in product([TINY, 1e-9], [1, 1.1e-9], range(20)):
        near = np.array([1, *rng.uniform(-0.01, 0.01, 2)])
        normals = np.array([[1, 0], [1, angle]])
        forms = [stored_form([-normal @ near[1:], *normal], error * 1e-3) for normal in normals]
        forms[1][-2] = error
        true = np.cross(*(far_form(rng, form) for form in forms))
        vector = stored_generator(near + np.array([0, 0.01, 0.01]), 0.4)
        arrays = np.hstack(forms), np.array([0b11000]), vector, levels, np.zeros((3, 7, 12))
        if fresh_solve._solve(*arrays):
            assert max(abs(true / true[0] - exact(vector[:3]))) <= vector[3]
            solved += 1
    assert (solved > 0) == (spoiled > 0.75)


def test_a_fresh_solve_is_refused_if_the_cuts_may_be_parallel():
    levels = np.zeros((2, r.POOL_END + 1), int)
    levels[1, r.GATE] = 1
    forms = np.hstack([stored_form([0, 1, 0], TINY), stored_form([0, 1, 1e-9], 1e-9)])
    solver, guess = np.zeros((3, 7, 12)), stored_generator([1.0, 0, 0], TINY)
    fresh_solve._invert(forms, 2, 0, solver[1], solver[2, 2:])
    assert fresh_solve._distance(forms, 2, 0, solver[1], guess, np.zeros(2)) == np.inf


def bounds_on_objective(form, vector, is_point):
    signs = np.zeros((1, 2, 1), np.int64)
    signs[0, r.POSITIVE] = is_point
    with np.errstate(all="ignore"):
        return objective_bounds(
            form, SimpleNamespace(vectors=vector[None], signs=signs, lines=[0]), [0], 0
        )


def test_the_value_of_an_objective(rng):
    for form_error, error, weight, _ in product([0, *ERRORS], [0, *ERRORS], [1, 0.03], range(6)):
        entries = rng.integers(-9, 9, 3) if form_error == 0 else rng.normal(size=3)
        form = stored_form(entries * 1.0, form_error)
        vector = stored_generator(point(rng) * [weight, 1, 1] if error else [3.0, 1, 7], error)
        true = far_generator(rng, vector)
        low, high = bounds_on_objective(form, vector, True)
        assert low <= far_form(rng, form) @ true / true[0] <= high


def test_an_objective_may_rise_along_a_ray_that_seems_to_fall():
    form, ray = stored_form([0, -1e-12, 1], 1e-9), stored_generator([0.0, 1, 0], 0)
    assert bounds_on_objective(form, ray, False)[1] == np.inf


def walk_scaled(scales, slope=0.0):
    layers = [(w * s, b * s) for (w, b), s in zip(workloads.floats((2, 2, 3, 2, 1)), [*scales, 1])]
    layers = [(w, b * (k == 0)) for k, (w, b) in enumerate(layers)]
    unit = {"kind": "leaky_relu", "slope": slope}
    assert xn.count_regions(xn.Network.from_layers(layers, activation=unit, floats="binary")) > 3


@pytest.mark.parametrize(
    ("scales", "slope"),
    [
        ((1, 1, 1), 0.3),
        ((1e-200, 1e-200, 1), 0),
        ((1e-200, 1e250, 1), 1e-200),
        ((1e150, 1e150, 1), 0),
    ],
)
def test_the_forms_of_a_stage(rng, monkeypatch, scales, slope):
    """Each source is put as far from its stored form as its error allows."""

    def audited(program, forms, cell, stage, compute=traversal.compute_forms):
        work, fields = compute(program, forms, cell, stage), program.stages[stage]
        columns = range(fields[r.FIRST_COLUMN], fields[r.END_COLUMN])
        sources = program.sources[fields[r.FIRST_SOURCE] : fields[r.END_SOURCE]]
        weights = program.weights[fields[r.FIRST_WEIGHT] :][: len(sources) * len(columns)]
        if np.isfinite(forms.rows[:, sources]).all():
            slopes = [program.pieces[source, is_on(program, cell, source), 0] for source in sources]
            values = [
                Fraction(s) * far_form(rng, forms.rows[:, [k]]) for s, k in zip(slopes, sources)
            ]
            for column, row in zip(columns, exact(weights.reshape(len(sources), -1).T)):
                *entries, error, norm = forms.rows[:, column]
                if error < np.inf:
                    assert sum(abs(row @ values - exact(entries))) <= error and norm < HUGE
        return work

    monkeypatch.setattr(traversal, "compute_forms", audited)
    walk_scaled(np.array(scales, dtype=float), slope)


def test_a_whole_stage_is_filtered_by_the_same_bound_as_one_gate(rng, monkeypatch):
    """The forms are replaced by ones that are nearly zero at the generator."""

    def audited(program, forms, pool, stage, generator, run=traversal.filter_stage):
        column = program.stages[stage, r.FIRST_COLUMN]
        for form_error, error in [(1e-9, TINY), (TINY, 1e-9)]:
            rows, vectors = forms.rows.copy(), pool.vectors.copy()
            rows[:, [column]] = stored_form([1e-10, 1, 0], form_error)
            vectors[generator] = stored_generator([1, 0, 0], error)
            other = pool._replace(vectors=vectors, signs=pool.signs.copy())
            run(program, forms._replace(rows=rows), other, stage, generator)
            assert all(r.has_bit(side, column) for side in other.signs[generator])
        seen.append(generator)
        run(program, forms, pool, stage, generator)

    seen = []
    monkeypatch.setattr(traversal, "filter_stage", audited)
    xn.count_regions(xn.Network.from_expression("relu(x) + relu(y)"))
    assert seen


def test_an_exact_generator_is_rounded_within_its_bound(rng, monkeypatch):
    def remembered(*arguments, solve=vertices.exact_generator):
        solved.append(solve(*arguments))
        return solved[-1]

    def audited(forms, pool, stack, stage):
        vertices.settle_exactly(forms, pool, stack, stage)
        *entries, error, largest = pool.vectors[pool.members[stack.cursor[r.UNSETTLED]]]
        true = np.array(solved[-1], object) * Fraction(largest) / max(map(abs, solved[-1]))
        assert max(abs(true - exact(entries))) <= error

    solved = []
    monkeypatch.setattr(vertices, "exact_generator", remembered)
    monkeypatch.setattr("exactnn.cells.walker.settle_exactly", audited)
    xn.count_regions(pencil(Fraction(1, 10**30)))
    assert any(max(map(abs, each)) > 2**53 for each in solved)
