"""Learning rules, gradients, enclosures and unknown weights, against the usual tools for each."""

import warnings
from fractions import Fraction
from functools import partial

import numpy as np

import exactnn as xn
from benchmarks.harness import Case, Measured, need, shape_name, timed


def cases(context):
    seed = context.seed
    for rows, inputs in [(20, 3), (20_000, 30)]:
        work = f"learn: perceptron rule, {rows:,} x {inputs}, 20 passes"
        yield Case(work, "scikit-learn (floats)", None, partial(_perceptron, rows, inputs, seed))
    for shape, rows in [((2, 4, 1), 4), ((10, 32, 32, 1), 500)]:
        work = f"backpropagate: {shape_name(shape)}, {rows} rows, 300 passes"
        yield Case(work, "torch", None, partial(_descent, shape, rows, seed))
    work = "gradient: exact, ReLU 3-5-4-1, 4 rows"
    yield Case(work, "sympy.diff", None, partial(_gradient, (3, 5, 4, 1), 4, seed))
    work = "implements: sigmoid 8-16-16-1, 256 rows"
    yield Case(work, "mpmath.iv", None, partial(_verdict, (8, 16, 16, 1), 256, seed))
    for shape in [(2, 4, 1), (3, 16, 16, 1)]:
        work = f"unknown_weight: all values, ReLU {shape_name(shape)}, 8 rows"
        yield Case(work, "z3 (one value)", None, partial(_unknown, shape, 8, seed))


def _points(rows, inputs, seed):
    return np.random.default_rng(seed).integers(-9, 10, (rows, inputs))


def _layers(net):
    return [(one.dense_weights().fractions(), one.bias.fractions()) for one in net.layers]


def _smooth(shape, seed):
    net = xn.Network.random(shape, seed)
    return xn.Network.from_layers(_layers(net), activation="sigmoid", output_activation="sigmoid")


def _perceptron(rows, inputs, seed):
    need("sklearn")
    from sklearn.linear_model import Perceptron

    points = _points(rows, inputs, seed)
    labels = (points[:, 0] * (points[:, 1] + 5) > 0) * 1
    table = xn.Table.of(points, labels)
    ours, run = timed(lambda: xn.learn(table, rate=1, passes=20, stop_at_cycle=False))
    with warnings.catch_warnings(action="ignore"):
        model = Perceptron(max_iter=run.passes, tol=None, shuffle=False)
        peer, _ = timed(lambda: model.fit(points, labels))
    assert run.errors[-1] == len(xn.implements(run.network, table).wrong)
    return Measured(ours, peer)


def _descent(shape, rows, seed):
    need("torch")
    import torch

    torch.set_num_threads(1)
    net, points = _smooth(shape, seed), _points(rows, shape[0], seed)
    labels = np.arange(rows) % 2
    inputs, targets = torch.tensor(points * 1.0), torch.tensor(labels[:, None] * 1.0)

    def with_torch():
        layers = [
            [torch.tensor(a.astype(float), requires_grad=True) for a in one] for one in _layers(net)
        ]
        optimizer = torch.optim.SGD([array for one in layers for array in one], lr=1 / rows)
        for _ in range(301):
            values = inputs
            for weights, bias in layers:
                values = torch.sigmoid(torch.nn.functional.linear(values, weights, bias))
            optimizer.zero_grad()
            (error := ((values - targets) ** 2).sum()).backward()
            optimizer.step()
        return error.item()

    table = xn.Table.of(points, labels)
    ours, run = timed(lambda: xn.backpropagate(table, net, rate=1, passes=300))
    with_torch()
    peer, error = timed(with_torch)
    assert np.isclose(run.errors[-1], error)
    return Measured(ours, peer)


def _gradient(shape, rows, seed):
    import sympy

    net, points = xn.Network.random(shape, seed), _points(rows, shape[0], seed)

    def with_sympy():
        at = {}

        def symbol(value):
            at[new := sympy.Dummy()] = sympy.S(value)
            return new

        layers = [[list(map(symbol, [b, *row])) for row, b in zip(*one)] for one in _layers(net)]
        error = 0
        for target, values in enumerate(points.tolist()):
            for layer in layers:
                sums = [b + sum(w * v for w, v in zip(row, values)) for b, *row in layer]
                values = [total if total.xreplace(at) > 0 else 0 for total in sums]
            error += (sums[0] - target) ** 2
        return [error.diff(weight).xreplace(at) for weight in at]

    table = xn.Table.of(points, range(rows))
    ours, weights = timed(lambda: xn.gradient(net, table).weights)
    peer, derivatives = timed(with_sympy)
    assert weights[0][0] == derivatives[1 : 1 + shape[0]]
    return Measured(ours, peer)


def _verdict(shape, rows, seed):
    from mpmath import iv

    net, points = _smooth(shape, seed), _points(rows, shape[0], seed)
    layers = [[array.astype(float).tolist() for array in one] for one in _layers(net)]

    def with_mpmath():
        matrices = [(iv.matrix(weights), iv.matrix(bias)) for weights, bias in layers]
        above = []
        for point in points.tolist():
            values = iv.matrix(point)
            for weights, bias in matrices:
                values = (weights * values + bias).apply(lambda z: 1 / (1 + iv.exp(-z)))
            above.append(values[0] > 0.5)
        return above

    table = xn.Table.of(points, np.arange(rows) % 2)
    ours, verdict = timed(lambda: xn.implements(net, table))
    peer, above = timed(with_mpmath)
    assert [row.row for row in verdict.wrong] == [k for k in range(rows) if above[k] != k % 2]
    return Measured(ours, peer)


def _unknown(shape, rows, seed):
    need("z3")
    import z3

    net, points = xn.Network.random(shape, seed), _points(rows, shape[0], seed)
    outputs = [output for (output,) in net.evaluate(points)]
    level = (min(outputs) + max(outputs)) / 2
    labels = [int(output > level) for output in outputs]

    def with_z3():
        unknown, solver = z3.Real("w"), z3.Solver()
        layers = [[np.vectorize(z3.RealVal, [object])(a) for a in one] for one in _layers(net)]
        layers[0][0][0, 0] = unknown
        for values, label in zip(points.tolist(), labels):
            for weights, bias in layers:
                sums = [
                    z3.Sum(b, *(w * v for w, v in zip(row, values)))
                    for row, b in zip(weights, bias)
                ]
                values = [z3.If(total > 0, total, 0) for total in sums]
            solver.add((sums[0] > level) == bool(label))
        assert solver.check() == z3.sat
        return Fraction(solver.model().eval(unknown, model_completion=True).as_fraction())

    table = xn.Table.of(points, labels)
    ours, found = timed(lambda: xn.unknown_weight(net, "x1->h1_1").solve(table, level))
    peer, value = timed(with_z3)
    assert value in found
    return Measured(ours, peer)
