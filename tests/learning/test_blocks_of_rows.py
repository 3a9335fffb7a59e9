"""Large tables are taken in blocks of rows, with a look at the clock in between."""

from fractions import Fraction

import numpy as np
import pytest

import exactnn as xn
from exactnn.base.budget import Budget
from exactnn.learning.chain_rule import FloatNetwork
from exactnn.learning.gradient import ForwardPass
from exactnn.learning.targets import targets_of

RNG = np.random.default_rng(0)
NOISE = xn.Table.of(RNG.integers(-99, 100, (3000, 2)), RNG.integers(0, 2, 3000))
TABLE, NET = NOISE.take(range(100)), xn.Network.random([2, 3, 1])


def gradient_in_blocks(net):
    forward = ForwardPass(net, TABLE.inputs, targets_of(net, TABLE), Budget(), block_values=0)
    assert len(forward.blocks) > 1
    return xn.Gradient(net, (), 20, _forward=forward)


def test_blocks_change_no_exact_gradient():
    whole, parts = xn.gradient(NET, TABLE), gradient_in_blocks(NET)
    for name in ("error", "weights", "biases", "inputs", "gradient"):
        assert getattr(parts, name) == getattr(whole, name)
    smooth = xn.Network.from_expression("h = tanh(x - y); sigmoid(h + x)")
    whole, parts = xn.gradient(smooth, TABLE), gradient_in_blocks(smooth)
    assert abs(parts.enclosure("x->h").low - whole.enclosure("x->h").low) < Fraction(1, 10**19)


def test_blocks_change_no_error_of_a_rule():
    run = xn.learn(TABLE, rule="delta", passes=1)
    assert run._trainer.error(run.network, words=0) == run.errors[-1]


def test_blocks_in_floats_give_the_exact_gradient_and_can_be_stopped():
    data = TABLE.inputs.floats().T, TABLE.outputs.floats().T, np.ones((1, len(TABLE)))
    model, exact = FloatNetwork(NET, block_values=0), xn.gradient(NET, TABLE)
    error, slopes = model.gradient(*data)
    assert error == pytest.approx(float(exact.error)) == model.error(*data)
    assert slopes[:6] == pytest.approx(np.array(exact.weights[0], float).ravel())
    with Budget(0).enforced(), pytest.raises(xn.OutOfTime):
        model.gradient(*data)


def test_a_pass_is_given_up_midway(ticking):
    def descend(**options):
        return xn.backpropagate(NOISE, hidden=1000, **options)

    stopped = descend(passes=2, timeout=0.009)
    assert (stopped.status, stopped.passes) == ("timeout", 0)
    assert stopped.network.to_json() == descend(passes=0).network.to_json()
    assert xn.learn("0110", hidden=200, timeout=0.1).passes == 0


def test_printing_a_run_keeps_its_timeout(ticking):
    late = xn.learn(np.c_[np.eye(70, dtype=int), range(70)], timeout=0)
    assert "Novikoff" not in str(late) and late.to_json()["mistake_bound"] is None
    assert late.mistake_bound > 0 and "Novikoff" in str(late)
