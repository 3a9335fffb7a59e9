"""Slow, plain answers to compare with."""

import itertools
from functools import cache

import z3


def cube(size):
    return list(itertools.product((0, 1), repeat=size))


def dot(weights, point):
    return sum(w * x for w, x in zip(weights, point, strict=True))


def spell(weights, threshold):
    return "".join(str(int(dot(weights, row) >= threshold)) for row in cube(len(weights)))


def parity(size):
    return "".join(str(sum(row) % 2) for row in cube(size))


@cache
def least_sizes(size):
    """Every threshold function of at most 4 inputs, with its least sum of sizes of weights."""
    least = {}
    for weights in itertools.product(range(-3, 4), repeat=size):
        sums = [dot(weights, row) for row in cube(size)]
        for threshold in {*sums, max(sums) + 1}:
            text = "".join(str(int(total >= threshold)) for total in sums)
            least[text] = min(least.get(text, 99), sum(map(abs, weights)))
    return least


def z3_form(name, point):
    return z3.Real(f"{name}_bias") + sum(z3.Real(f"{name}_{i}") * x for i, x in enumerate(point))


def z3_has_network(points, outputs, hidden, skips):
    solver = z3.Solver()
    for point, wanted in zip(points, outputs):
        for k, value in enumerate(wanted):
            total = z3_form(f"out{k}", point if skips or not hidden else ())
            for j in range(hidden):
                total += z3.If(z3_form(f"h{j}", point) > 0, z3.Real(f"v{k}_{j}"), 0)
            solver.add(total > 0 if value else total <= 0)
    return solver.check() == z3.sat


def z3_has_fence(inner, outer, lines):
    solver = z3.Solver()
    solver.add([z3_form(f"l{j}", point) > 0 for point in inner for j in range(lines)])
    solver.add([z3.Or([z3_form(f"l{j}", point) < 0 for j in range(lines)]) for point in outer])
    return solver.check() == z3.sat
