"""Kernels, features, shattering and the perceptron, against what a course would run in floats."""

from functools import partial
from itertools import product

import numpy as np

import exactnn as xn
from benchmarks import workloads
from benchmarks.harness import Case, Measured, need, timed
from benchmarks.separation import by_linprog

_HARD = 1e10
"""SVC has no hard margin, but this C gives one as long as every multiplier is below it."""


def cases(context):
    seed = context.seed
    for count, size, degree in ((20, 2, 2), (300, 2, 3), (2_000, 5, 2), (200, 30, 2)):
        work = f"max_margin with the kernel poly:{degree}, {count:,} x {size}"
        yield Case(work, "SVC, floats", 2, partial(kernel_margin, count, size, degree, seed))
    for count, size in ((300, 2), (20_000, 5)):
        work = f"separate with quadratic features and certificate, {count:,} x {size}"
        yield Case(work, "linprog, no proof", 2, partial(features, count, size, seed))
    for count, size in ((6, 2), (12, 2), (12, 6)):
        work = f"shatter, {count} points in R^{size}"
        yield Case(work, "linprog on each labelling", 2, partial(shatter, count, size, seed))
    work = "learn with no bias and zero as a mistake, 100,000 x 20, 50 passes"
    yield Case(work, "scikit-learn's Perceptron, floats", 2, partial(perceptron, 100_000, seed))
    for shape in ((2, 3, 1), (10, 30, 30, 1)):
        work = f"gradient of an output at a point, {'-'.join(map(str, shape))}"
        yield Case(work, "sympy, exact", 2, partial(gradient_at, shape, seed))


def curved(count, size, degree, seed):
    """Points with two decimal places, labelled by a polynomial, and none very near its zeros."""
    rng = np.random.default_rng(seed)
    points = rng.integers(-100, 101, (2 * count, size)) / 100
    scores = (1 + points @ rng.uniform(-1, 1, (size, 6))) ** degree @ rng.standard_normal(6)
    scores -= np.median(scores)
    kept = np.flatnonzero(np.abs(scores) > np.quantile(np.abs(scores), 0.1))[:count]
    return points[kept], scores[kept] > 0


def kernel_margin(count, size, degree, seed):
    need("sklearn")
    from sklearn.svm import SVC

    points, labels = curved(count, size, degree, seed)
    machine = SVC(C=_HARD, kernel="poly", degree=degree, gamma=1, coef0=1)
    theirs, _ = timed(lambda: machine.fit(points, labels))
    sides, kernel = (points[labels], points[~labels]), f"poly:{degree}"
    ours, best = timed(lambda: xn.max_margin(*sides, kernel=kernel))
    assert np.isclose(float(1 / best.margin_squared), np.abs(machine.dual_coef_).sum(), rtol=0.05)
    return Measured(ours, theirs)


def features(count, size, seed):
    points, labels = curved(count, size, 2, seed)
    pairs = np.transpose(np.triu_indices(size))
    formulas = [*(f"x{j + 1}" for j in range(size)), *(f"x{i + 1}*x{j + 1}" for i, j in pairs)]

    def in_floats():
        rows = np.c_[points, points[:, pairs].prod(axis=2), np.ones(count)]
        return by_linprog(rows * np.where(labels, 1, -1)[:, None])()

    theirs, verdict = timed(in_floats)
    sides = points[labels], points[~labels]
    ours, certificate = timed(lambda: xn.separate(*sides, features=formulas).certificate)
    assert verdict and xn.check(certificate).kind == "separable"
    return Measured(ours, theirs)


def shatter(count, size, seed):
    points = np.random.default_rng(seed).integers(-100, 101, (count, size))
    rows = np.c_[points, np.ones(count)]

    def one_by_one():
        """A labelling and its opposite fail together, so half are tried."""
        signs = (np.array([-1, *rest])[:, None] for rest in product((-1, 1), repeat=count - 1))
        return 2 * sum(not by_linprog(rows * each)() for each in signs)

    theirs, failing = timed(one_by_one)
    ours, missing = timed(lambda: xn.shatter(points).missing)
    assert len(missing) == failing
    return Measured(ours, theirs)


def perceptron(count, seed):
    need("sklearn")
    from sklearn.linear_model import Perceptron

    sides = workloads.points(count, 20, True, seed)
    order = np.random.default_rng(seed).permutation(count)
    points, labels = np.vstack(sides)[order], (np.arange(count) < len(sides[0]))[order] * 1
    model = Perceptron(fit_intercept=False, shuffle=False, max_iter=50, tol=None)
    theirs, _ = timed(lambda: model.fit(points, labels))
    options = {"rate": 1, "bias": False, "zero_is_mistake": True, "passes": 50}
    ours, run = timed(lambda: xn.learn(xn.Table.of(points, labels), **options))
    assert np.array_equal(run.network.layers[0].dense_weights().floats(), model.coef_)
    return Measured(ours, theirs)


def gradient_at(shape, seed):
    """By the inputs, which is all that sympy is asked for."""
    import sympy

    layers = workloads.integers(shape, seed)
    net, point = (
        xn.Network.from_layers(layers),
        [sympy.Rational(1, 101 + k) for k in range(shape[0])],
    )
    symbols = sympy.symbols(f"x:{shape[0]}", real=True)

    def by_sympy():
        sympy.core.cache.clear_cache()
        at, values = dict(zip(symbols, point)), sympy.Matrix(symbols)
        for depth, (weights, bias) in enumerate(layers, 1):
            values = sympy.Matrix(weights) * values + sympy.Matrix(bias)
            if depth < len(layers):
                values = values.applyfunc(lambda s: s if s.xreplace(at) > 0 else 0)
        return [values[0].diff(symbol) for symbol in symbols]

    theirs, expected = timed(by_sympy)
    ours, found = timed(lambda: xn.gradient(net, at=point).inputs)
    assert found == expected
    return Measured(ours, theirs)
