import json
import pickle
import random

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import LinearConstraint, milp

import exactnn as xn
from tests.threshold.oracles import cube, dot, least_sizes, parity, spell


def confirm(text, found):
    xn.check(found.certificate)
    rows = dict(zip(cube(len(text).bit_length() - 1), text))
    if found.separable:
        assert all(weight.denominator == 1 for weight in found.weights)
        for row, mark in rows.items():
            total = dot(found.weights, row)
            assert total + found.bias != 0
            assert mark in ("-", str(int(total + found.bias > 0)))
            assert (total >= found.fires_at) == (total + found.bias > 0)
    else:
        true, false = found.trade.true_rows, found.trade.false_rows
        assert len(true) == len(false) > 0
        assert {rows[row] for row in true} == {"1"} and {rows[row] for row in false} == {"0"}
        assert np.array_equal(np.sum(true, axis=0), np.sum(false, axis=0))


@pytest.mark.parametrize("size", [0, 1, 2, 3])
def test_every_small_function_has_its_smallest_weights_or_a_trade(size):
    for bits in cube(2**size):
        text = "".join(map(str, bits))
        for smallest in (False, True):
            found = xn.threshold_function(text, smallest=smallest)
            assert found.separable == (text in least_sizes(size))
            confirm(text, found)
        if found:
            assert sum(map(abs, found.weights)) == least_sizes(size)[text]


@given(st.text("01--", min_size=16, max_size=16))
def test_dont_care_rows_take_the_best_completion(text):
    fitting = [
        total
        for whole, total in least_sizes(4).items()
        if all(mark in ("-", bit) for mark, bit in zip(text, whole))
    ]
    found = xn.threshold_function(text, smallest=True)
    confirm(text, found)
    assert (sum(map(abs, found.weights)) if found else None) == min(fitting, default=None)


@pytest.mark.parametrize("seed", range(4))
def test_smallest_weights_of_eight_inputs_agree_with_milp(seed):
    chance = random.Random(seed)
    weights = [chance.randint(-99, 99) for _ in range(8)]
    text = spell(weights, sum(weights) // 2 + chance.randint(-30, 30))
    signed = np.array(cube(8)) * np.sign(weights)
    true = np.array(list(text)) == "1"
    rows = LinearConstraint(
        np.c_[signed, -np.ones(256)], np.where(true, 0, -np.inf), np.where(true, np.inf, -1)
    )
    best = milp([1] * 8 + [0], constraints=rows, integrality=1, bounds=([0] * 8 + [-999], 999))
    found = xn.threshold_function(text, smallest=True)
    confirm(text, found)
    assert sum(map(abs, found.weights)) == round(best.fun)


def test_smallest_weights_need_not_be_unique():
    first, second = (7, 6, 6, 4, 4, 4, 3, 2), (7, 6, 6, 4, 4, 4, 2, 3)
    assert spell(first, 12) == spell(second, 12)
    found = xn.threshold_function(spell(first, 12), smallest=True)
    assert found.weights in (first, second) and found.fires_at == 12


def test_all_ways_to_state_a_function_agree():
    w, x, y, z = sympy.symbols("w x y z")
    text = spell((1, 2, -1, 2), 4)
    for function, inputs in [
        (text, None),
        (f"{text[:8]} {text[8:]}", None),
        ([bit == "1" for bit in text], None),
        (np.array(list(map(int, text))), None),
        ((w & x & z) | (x & ~y & z), None),
        (lambda w, x, y, z: (w and x and z) or (x and not y and z), None),
        (lambda bits: dot((1, 2, -1, 2), bits) >= 4, 4),
        (lambda *bits: dot((1, 2, -1, 2), bits) >= 4, 4),
        ([(*row, bit) for row, bit in zip(cube(4), text)][::-1], None),
        (xn.Network.from_expression("step(w + 2*x - y + 2*z >= 4)"), None),
    ]:
        found = xn.threshold_function(function, inputs, smallest=True)
        assert (found.weights, found.fires_at, found.chow) == ((1, 2, -1, 2), 4, (3, 2, 3, 1, 3))


def test_sympy_connectives_mean_what_sympy_says():
    a, b, c = symbols = sympy.symbols("x1 x2 x10")
    for formula in [a >> (b & c), sympy.ITE(a, b, c), a ^ b ^ c, sympy.Equivalent(a, b, ~c)]:
        text = "".join(str(int(bool(formula.subs(dict(zip(symbols, row)))))) for row in cube(3))
        assert xn.threshold_function(formula).chow == xn.threshold_function(text).chow
        confirm(text, xn.threshold_function(formula))


def test_chow_parameters_tell_threshold_functions_apart():
    assert len({xn.threshold_function(text).chow for text in least_sizes(3)}) == 104
    assert xn.threshold_function("01-1").chow is None


def test_a_function_that_only_a_longer_trade_refutes():
    """Rows of a magic square are true and its columns false, among sets of the same weight."""
    weights = (4, 9, 2, 3, 5, 7, 8, 1, 6)
    lines = {tuple(int(i // 3 == k) for i in range(9)) for k in range(3)}
    text = "".join(str(int(dot(weights, row) > 15 or row in lines)) for row in cube(9))
    found = xn.threshold_function(text)
    assert not found
    confirm(text, found)


def test_many_inputs():
    assert len(xn.threshold_function(parity(13)).trade.true_rows) == 2
    text = spell([2**k for k in range(12)], 2731)
    confirm(text, xn.threshold_function(text, smallest=True))


def test_inputs_may_be_signs():
    rows = [(a, b, a > 0 and b > 0) for a in (-1, 1) for b in (-1, 1)]
    assert xn.threshold_function(rows, smallest=True).weights == (1, 1)


@pytest.mark.parametrize("text", ["0110", "0111"])
def test_results_are_separations_that_pickle_and_convert(text):
    found = xn.threshold_function(text)
    assert isinstance(found, xn.Separation)
    assert pickle.loads(pickle.dumps(found)) == found
    assert json.loads(json.dumps(found.to_json()))["separable"] == found.separable


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["011"], "not 3"),
        ([""], "not 0"),
        (["0120"], "character 3"),
        (["0110", 3], "take 2 inputs"),
        ([lambda *bits: 1], "how many inputs"),
        ([lambda a, b: a + b], r"row \(1, 1\): 2"),
        ([lambda a, b: a, 3], "takes 2 arguments"),
        ([lambda *bits: 1, 40], "limit"),
        ([sympy.Symbol("x") > 1], "Boolean connectives"),
        ([[(0, 2, 1), (1, 1, 0)]], "row 0, column 'x2'"),
        ([6], "rows of cells"),
    ],
)
def test_bad_functions_are_refused(arguments, message):
    with pytest.raises(xn.ExactNNError, match=message):
        xn.threshold_function(*arguments)
