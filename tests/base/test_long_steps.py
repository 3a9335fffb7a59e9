import operator
import time

import pytest

import exactnn as xn
from exactnn.base import long_steps
from exactnn.base.budget import Budget
from exactnn.base.long_steps import in_child_process


def test_a_step_that_never_ends_is_stopped_at_the_timeout():
    with pytest.raises(xn.OutOfTime):
        in_child_process(Budget(0.2), time.sleep, 10**6)


def test_an_error_of_the_step_is_raised_as_itself():
    with pytest.raises(ZeroDivisionError):
        in_child_process(Budget(60), operator.truediv, 1, 0)


def test_long_solves_give_the_same_answers_in_a_child_process(monkeypatch):
    rows = [[(3 * i + j * j) % 11 + 50 * (i == j) for j in range(20)] for i in range(20)]
    questions = [
        lambda: xn.lp.solve([1] * 20, A_eq=rows, b_eq=range(20), timeout=60).point,
        lambda: xn.linear_fit(rows, range(20), timeout=60).weights,
    ]
    expected = [ask() for ask in questions]
    monkeypatch.setattr(long_steps, "LONG_WORK", 0)
    assert [ask() for ask in questions] == expected
