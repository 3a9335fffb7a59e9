"""The perceptron rule, the delta rule and rules of one's own, against a plain loop in Fractions."""

import json
import pickle
import random
from fractions import Fraction as F
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import exactnn as xn

CUBE = list(product((0, 1), repeat=3))


def plain_loop(rows, weights, threshold, rate, threshold_rate, clip, passes, miss):
    """The weights and the threshold after each step."""
    history = []
    for _, (*inputs, wanted) in product(range(passes), rows):
        error = miss(sum(w * x for w, x in zip(weights, inputs)) - threshold, wanted)
        weights = [w + rate * error * x for w, x in zip(weights, inputs)]
        if clip:
            weights = [min(max(w, clip[0]), clip[1]) for w in weights]
        threshold -= threshold_rate * error
        history.append((tuple(weights), threshold))
    return history


def recorded(run, now):
    history = []
    for step in run.steps:
        now = (step.changes[0].weights, step.changes[0].threshold) if step.changes else now
        history.append(now)
    return history


MISSES = {
    ("perceptron", "step>"): lambda excess, wanted: wanted - (excess > 0),
    ("perceptron", "step>="): lambda excess, wanted: wanted - (excess >= 0),
    ("perceptron", "sign>"): lambda excess, wanted: wanted - (excess > 0),
    ("delta", "step>"): lambda excess, wanted: 2 * wanted - 1 - excess,
    ("delta", "linear"): lambda excess, wanted: wanted - excess,
}


def random_task(seed):
    rng = random.Random(seed)
    numbers = [0, 1, -1, 2, F(1, 3), F(-5, 7)]
    rows = [(*rng.choices(numbers, k=2), k % 2) for k in range(rng.randint(2, 5))]
    options = {
        "rate": rng.choice([F(1, 5), F(1, 16), 1]),
        "threshold_rate": rng.choice([0, F(1, 10), F(1, 5), 1]),
        "clip": rng.choice([None, (-1, 1), (F(1, 4), F(22, 3))]),
    }
    return rows, rng.choice([F(1, 2), 1]), rng.choice([0, 1]), options


@pytest.mark.parametrize(("rule", "unit"), MISSES)
@given(st.integers(0, 10**6))
def test_every_step_is_that_of_a_plain_loop(rule, unit, seed):
    rows, weight, threshold, options = random_task(seed)
    start = {"unit": unit, "weight": weight, "threshold": threshold}
    run = xn.learn(rows, rule=rule, passes=6, **start, **options)
    steps = plain_loop(
        rows, [weight] * 2, threshold, *options.values(), run.passes, MISSES[rule, unit]
    )
    assert recorded(run, ((weight, weight), threshold)) == steps
    assert run.network.layers[0].bias.fractions()[0] == -(steps[-1][1] if steps else threshold)
    wrong = xn.implements(run.network, rows).wrong
    assert bool(run) == (not wrong) and (unit == "linear" or run.errors[-1] == len(wrong))
    assert run.mistakes == sum(step.output != step.wanted for step in run.steps)


def test_mistakes_stay_within_novikoffs_bound():
    bounded = 0
    for seed in range(100):
        rows, weight, threshold, options = random_task(seed)
        run = xn.learn(rows, weight=weight, threshold=threshold, passes=600, **options)
        if run.mistake_bound is not None:
            bounded += 1
            assert run.status == "converged" and run.mistakes <= run.mistake_bound
    assert bounded > 20


def test_from_zero_the_bound_is_radius_over_margin_squared():
    # AND: the shortest unit with margin 1 is (2, 2; 3), and the longest row is (1, 1; 1).
    assert xn.learn("0001").mistake_bound == (4 + 4 + 9) * 3


def test_one_rule_learns_just_the_separable_functions_of_three_bits():
    learned = 0
    for labels in product((0, 1), repeat=8):
        table = xn.Table.of(CUBE, labels)
        run = xn.learn(table, weight="1/2", threshold=1, clip=(-1, 1))
        learned += bool(run)
        if run:
            assert xn.implements(run.network, table) and run.certificate is None
        else:
            assert run.status == "cycle" and xn.check(run.certificate, table).kind == "inseparable"
    assert learned == 104


def test_a_cycle_repeats_for_ever():
    run = xn.learn("0110")
    start, length = run.cycle
    nets = [
        xn.learn("0110", passes=n, stop_at_cycle=False).network for n in (start, start + 5 * length)
    ]
    assert nets[0] == nets[1] == run.network
    assert run.mistake_bound is None and "Not separable" in str(run)


def test_a_cycle_on_a_separable_table_has_no_certificate():
    run = xn.learn(xn.puzzles.decoder_table(), xn.puzzles.decoder_start(), rate=1, clip=1)
    assert (run.status, run.certificate, run.mistake_bound) == ("cycle", None, None)
    assert "The table is separable" in str(run)


def test_passes_and_time_run_out():
    assert xn.learn("0001", passes=1).status == "out of passes"
    assert (xn.learn("0001", timeout=0).status, xn.learn("0000").passes) == ("timeout", 0)


def test_a_rule_of_ones_own_gives_what_the_built_in_one_does():
    def rule(unit):
        miss = unit.wanted - unit.output
        assert unit.output == (unit.sum > unit.threshold)
        if miss:
            moved = [w + miss * x / 5 for w, x in zip(unit.weights, unit.inputs)]
            return moved, unit.threshold - miss / 5

    table, start = xn.puzzles.decoder_table(), xn.puzzles.decoder_start()
    own, built_in = (xn.learn(table, start, rule=one, clip="3/4") for one in (rule, "perceptron"))
    own = pickle.loads(pickle.dumps(own))
    assert own.network == built_in.network and list(own.steps) == list(built_in.steps)
    assert len(json.loads(json.dumps(own.to_json(steps=True)))["steps"]) == 7 * own.passes


def test_rows_that_do_not_care_and_classes_by_name():
    assert xn.implements(xn.learn("01-0").network, "01-0")
    rows = [(0, 0, "a"), (0, 3, "b"), (3, 0, "c")]
    assert xn.learn(rows).network.evaluate([row[:2] for row in rows]) == list(map(tuple, np.eye(3)))
    stuck = xn.learn([(0, "a"), (1, "b"), (2, "c")], passes=1000)
    assert xn.check(stuck.certificate).kind == "inseparable"


def test_an_input_that_the_start_ignores_gets_a_weight():
    start = xn.Network.from_expression("step(x > 0)", inputs=["x", "y"])
    assert xn.learn("0101", start).status == "converged"


@pytest.mark.parametrize("size", [1, 2**40, 2**70])
def test_a_large_table_gives_what_its_replay_does(either_form, size):
    rng = np.random.default_rng(3)
    points = rng.integers(-9, 10, (520, 40)).astype(object) * size
    table = xn.Table.of(points, (points[:, :5].sum(axis=1) > 0) * 1)
    run = xn.learn(table, passes=2, rate="1/3", threshold_rate="1/7", clip=(-4 * size, 9 * size))
    changes = [step.changes[0] for step in run.steps if step.changes]
    assert len(changes) == run.mistakes > 100
    assert changes[-1].weights == tuple(run.network.layers[0].dense_weights().fractions()[0])


def test_weights_that_grow_without_end_are_refused():
    with pytest.raises(xn.LimitError, match="bits"):
        xn.learn("0110", rule=lambda unit: (unit.weights, unit.threshold**2 + 2))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rule": "hebb"}, "rule must be"),
        ({"rate": 0}, "above 0"),
        ({"rate": [1, 2]}, "one number"),
        ({"clip": (1, -1)}, "above high"),
        ({"clip": 1, "weight": 2}, "outside of clip"),
        ({"passes": -1}, "whole number"),
        ({"unit": "relu"}, "try backpropagate"),
        ({"unit": "linear"}, "try the delta rule"),
        ({"hidden": 2, "threshold_rate": 0}, "threshold_rate"),
        ({"rule": lambda unit: 3}, "a rule returns"),
        ({"rule": lambda unit: ([1], 0)}, "2 weights"),
        ({"start": xn.puzzles.xor(), "hidden": 2}, "describe a start"),
        ({"start": "net.json"}, "expected a Network"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(xn.InputError, match=message):
        xn.learn("0110", **options)


def test_a_correction_by_a_rule_of_ones_own_is_a_mistake():
    """Rosenblatt's rule corrects a sum of 0, though a unit that rests there is right."""
    corrections = []

    def rosenblatt(unit):
        side = 2 * unit.wanted - 1
        if side * (unit.sum - unit.threshold) > 0:
            return unit.weights, unit.threshold
        corrections.append(unit)
        return [w + side * x for w, x in zip(unit.weights, unit.inputs)], unit.threshold - side

    run = xn.learn([(-2, 0), (1, 1)], rule=rosenblatt)
    assert (run.status, run.mistakes, len(corrections)) == ("converged", 1, 1)
