"""Separability by z3, and small degenerate point sets to ask it about."""

from dataclasses import replace
from fractions import Fraction

import pytest
import z3
from hypothesis import strategies as st

import exactnn as xn
from exactnn.base.budget import Budget
from exactnn.separation.hyperplane import separation_of
from exactnn.separation.inputs import two_classes
from exactnn.separation.solver import decide

XOR = [(0, 1), (1, 0)], [(0, 0), (1, 1)]
AND = [(1, 1)], [(0, 0), (0, 1), (1, 0)]


@st.composite
def point_sets(draw, least=0, most=5):
    size = draw(st.integers(1, 3))
    point = st.tuples(*[st.sampled_from([-2, -1, 0, 1, 2, Fraction(1, 2)])] * size)
    positive = draw(st.lists(point, min_size=1, max_size=most))
    shift = draw(st.sampled_from([0, 2, 4]))
    negative = draw(st.lists(point, min_size=least, max_size=most))
    return positive, [(x + shift, *rest) for x, *rest in negative]


side_conditions = st.fixed_dictionaries(
    {},
    optional={
        "bounds": st.sampled_from([(-1, 1), (None, -1), (Fraction(-1, 3), 2), (None, 0)]),
        "threshold": st.sampled_from([0, 1, -3, (None, -1), (-1, 2)]),
        "fires": st.sampled_from([">", ">="]),
        "radius": st.sampled_from([Fraction(1, 4), 1]),
    },
)


def absolute(term):
    return z3.If(term >= 0, term, -term)


def unit_solver(positive, negative, size, bounds=None, threshold=None, fires=None, radius=0):
    """A solver that holds the demands, the weights, and each point's least signed sum."""
    solver, weights, level = z3.Solver(), z3.RealVector("w", size), z3.Real("threshold")
    ranges = [(w, bounds or (None, None)) for w in weights]
    ranges.append((level, threshold if isinstance(threshold, tuple) else (threshold, threshold)))
    for unknown, (low, high) in ranges:
        solver.add(low is None or unknown >= low, high is None or unknown <= high)
    slack, sums = z3.RealVal(radius) * sum(map(absolute, weights)), []
    for points, sign, touching in ((positive, 1, ">="), (negative, -1, ">")):
        for point in points:
            sums.append(sign * (sum(w * x for w, x in zip(weights, point)) - level) - slack)
            solver.add(sums[-1] >= 0 if fires == touching else sums[-1] > 0)
    return solver, weights, sums


def separable(positive, negative, bias=True, **conditions):
    points = [*positive, *negative]
    conditions |= {} if bias else {"threshold": 0}
    if not points:
        return True
    return unit_solver(positive, negative, len(points[0]), **conditions)[0].check() == z3.sat


def in_floats(answer_of, problem, proposer="asking linprog"):
    """Send a small problem the way of large ones: a proposal in floats, and then its check."""
    notes = []
    budget = Budget(None, lambda done, note: notes.append(note))
    answer = answer_of(replace(problem, method="floats"), budget=budget)
    assert proposer in notes
    return answer


def separate_by(path, positive, negative, floats="auto", timeout=None, **conditions):
    if path == "pivoting":
        return xn.separate(positive, negative, floats=floats, timeout=timeout, **conditions)
    problem = two_classes(positive, negative, None, floats, conditions)
    return separation_of(problem, in_floats(decide, problem))


both_paths = pytest.mark.parametrize("path", ["pivoting", "floats"])
