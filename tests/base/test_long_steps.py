import operator
import subprocess
import time

import numpy as np
import pytest

import exactnn as xn
from exactnn.base.budget import Budget
from exactnn.base.long_steps import in_child_process
from exactnn.exact.linear import solve_invertible


def test_a_step_that_never_ends_is_stopped_at_the_timeout():
    with pytest.raises(xn.OutOfTime):
        in_child_process(Budget(0.2), time.sleep, 10**6)


def test_an_error_of_the_step_is_raised_as_itself():
    with pytest.raises(ZeroDivisionError):
        in_child_process(Budget(60), operator.truediv, 1, 0)


def solve_directly(rows, timeout):
    return solve_invertible(np.array(rows, object), np.arange(len(rows)), Budget(timeout))


@pytest.mark.parametrize(
    ("bits", "solve"),
    [
        (8000, solve_directly),
        (8000, lambda a, t: xn.lp.solve([1] * 18, A_eq=a, b_eq=range(18), timeout=t).point),
        (4000, lambda a, t: xn.linear_fit(a, range(18), bias=False, timeout=t).weights),
    ],
    ids=["solve", "lp", "fit"],
)
def test_a_long_solve_with_a_timeout_runs_in_a_child_process(bits, solve, ticking, monkeypatch):
    rows = [[(3 * i + j * j) % 11 + 50 * (i == j) for j in range(18)] for i in range(18)]
    rows[0][0] = 2**bits  # The estimate of the work goes by the longest entry.
    children, run = [], subprocess.run

    def recorded(*arguments, **options):
        children.append(run(*arguments, **options))
        return children[-1]

    monkeypatch.setattr(subprocess, "run", recorded)
    found = solve(rows, 8)
    assert [sum(map(operator.mul, row, found)) for row in rows] == list(range(18))
    assert {child.returncode for child in children} == {0}
