"""from_torch refuses what it would misread, takes what only rounds, and leaves no trace."""

import copy
import pickle
import random
import threading
from fractions import Fraction

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional as F

import exactnn as xn
from exactnn.formats.torch import operators, tracing
from tests.formats.torch.test_modules import IMAGE, MODULES, Calling, chain, trained


class Layer(nn.Linear):
    """A linear layer with the weights (1/4, -1/2), whose forward is ``function(self, x)``."""

    def __init__(self, function):
        super().__init__(2, 1, bias=False)
        self.weight.data = torch.tensor([[0.25, -0.5]])
        self.register_buffer("total", torch.zeros(1))
        self.function, self.calls, self.seen = function, 0, []
        self.generator = np.random.default_rng(0)

    def forward(self, x):
        return self.function(self, x)


def binarised(layer, x):
    layer.weight.data = layer.weight.data.sign()
    return F.linear(x, layer.weight)


def clamped_far_out(layer, x):
    x.data = x.data.clamp(-1e9, 1e9)
    return x


def counting(layer, x):
    layer.calls += 1
    layer.seen.append(x)
    return x * layer.calls


def accumulating(layer, x):
    layer.total += 1
    return x + layer.total


def shrinking(layer, x):
    for weight in layer.parameters():
        weight.data.mul_(1 - 2**-16)
    return F.linear(x, layer.weight)


def random_states():
    return torch.get_rng_state().tolist(), pickle.dumps(np.random.get_state()), random.getstate()


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (binarised, "assigning to its .data"),
        (clamped_far_out, "assigning to its .data"),
        (lambda _, x: x + torch.randn(x.size()), "random numbers"),
        (lambda _, x: x + 1e-20 * torch.randn(2), "random numbers"),
        (lambda _, x: x + np.random.rand(), "random numbers"),
        (lambda _, x: -x if random.random() < 1e-9 else x, "random numbers"),
        (lambda layer, x: x + layer.generator.random(), "random numbers"),
        (lambda _, x: x.relu() if isinstance(x, torch.Tensor) else x, "does not compute"),
        (lambda _, x: x.clamp(max=50) if torch.is_tensor(x) else x, "does not compute"),
        (lambda _, x: x[:, 0] if torch.is_tensor(x) else x, "gives 1 outputs"),
        (counting, "does not compute"),
        (accumulating, "does not compute"),
        (shrinking, "does not compute"),
    ],
)
def test_what_tracing_misses_is_refused_and_undone(function, message):
    layer = Layer(function)
    weight, states = layer.weight, random_states()
    with pytest.raises(xn.Unsupported, match=message):
        xn.from_torch(layer, (1, 2))
    assert random_states() == states and layer.weight is weight
    assert (weight.tolist(), layer.total.item()) == ([[0.25, -0.5]], 0)
    assert (layer.calls, layer.seen, layer.training) == (0, [], True)
    assert layer.generator.random() == np.random.default_rng(0).random()


def test_an_assignment_that_changes_nothing_is_read():
    layer = Layer(binarised)
    layer(torch.zeros(2))
    assert xn.maximize(xn.from_torch(layer), [(-1, 1)] * 2).value == 2


def test_a_change_in_place_through_an_attribute_is_seen():
    def function(x):
        alias = x.data
        alias += 1
        return x

    assert xn.from_torch(Calling(function), (1, 1))([1]) == (2,)


def test_a_misread_operator_is_noticed(monkeypatch):
    wrong = operators.OPERATORS["leaky_relu"]
    monkeypatch.setitem(operators.OPERATORS, "relu", lambda x: wrong(x, 1e-6))
    with pytest.raises(xn.Unsupported, match="does not compute"):
        xn.from_torch(nn.Sequential(nn.Linear(3, 9), nn.ReLU(), nn.Linear(9, 2)))


def test_weights_that_eval_merges_are_read_and_put_back():
    class Merging(Layer):
        def train(self, mode=True):
            self.weight.data += 0 if mode else 1
            return super().train(mode)

    layer = Merging(lambda layer, x: F.linear(x, layer.weight))
    layer.lock = threading.Lock()  # It cannot be copied.
    assert xn.from_torch(layer)([1, 0]) == (Fraction(5, 4),)
    assert layer.weight.tolist() == [[0.25, -0.5]]


def test_reading_between_forward_and_backward_disturbs_nothing():
    module = chain()
    loss, states = module(torch.ones(3)).sum(), random_states()
    xn.from_torch(module)
    loss.backward()
    assert random_states() == states and module[0].weight.grad is not None


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_no_operator_is_refused_for_its_rounding(dtype):
    for module in MODULES:
        if dtype == torch.float32 or "Pool3d" not in str(module):  # torch lacks that one.
            assert xn.from_torch(copy.deepcopy(module).to(dtype), IMAGE).input_count == 60


def folded(x):
    for _ in range(45):
        x = 3 * (x.clamp(-1, 1).abs() - 0.3)
        x = 1 - x.abs() * 0.9
    return x


@pytest.mark.parametrize(
    "function",
    [
        lambda x: F.relu(F.relu(x + 2**24) - 2**24) - F.relu(x),
        lambda x: (x + 1e30) - 1e30,
        lambda x: (x * 1e38 * 1e38).relu() / 1e38,
        lambda x: (x * 0.1 * 10 > x).float(),
        lambda x: x.double().float() / 3,
        lambda x: x * 0,
        folded,
    ],
)
def test_rounding_of_any_size_is_no_mismatch(function):
    assert xn.from_torch(Calling(function), (1, 20)).output_count == 20


@pytest.mark.parametrize("dtype", [torch.float16, torch.float32, torch.float64])
def test_a_deep_network_with_large_weights_is_read(dtype):
    module = nn.Sequential(*(each for _ in range(30) for each in (nn.Linear(20, 20), nn.ReLU())))
    for weight in module.parameters():
        weight.data *= 8
    assert len(xn.from_torch(module.to(dtype)).layers) == 30


def test_hooks_on_batch_normalisation_are_read():
    norm = trained(nn.BatchNorm1d(2))
    plain = xn.from_torch(norm, (1, 2))
    norm.register_forward_pre_hook(lambda module, inputs: inputs[0] + 1)
    norm.register_forward_hook(lambda module, inputs, output: -output)
    assert xn.from_torch(norm, (1, 2))([1, 2]) == (-plain)([2, 3])
    assert "forward" not in vars(norm)


def test_batch_normalisation_that_stays_in_training_is_refused():
    norm = nn.BatchNorm1d(1)
    norm.train = lambda mode: norm
    with pytest.raises(xn.Unsupported, match="rest of the batch"):
        xn.from_torch(norm, (2, 1))


@pytest.mark.parametrize("meta", [{}, {"nn_module_stack": {"0": "another form"}}])
def test_modules_are_read_without_torchs_record_of_which_was_running(monkeypatch, meta):
    def create_node(*arguments, **keywords):
        node = torch.fx.Tracer.create_node(*arguments, **keywords)
        node.meta = dict(meta)
        return node

    module = chain()
    expected = xn.from_torch(module)
    monkeypatch.setattr(tracing._ModuleTracer, "create_node", create_node)
    assert xn.from_torch(module, (1, 3)) == expected
    with pytest.raises(xn.InputError, match="give input_shape"):
        xn.from_torch(module)


@pytest.mark.parametrize("last", [lambda y: y.sum(0), lambda y: y[0], lambda y: y.max(0).values])
def test_a_module_that_may_be_meant_for_a_vector_is_asked_its_shape(last):
    module = Calling(lambda x, f: last(f(x)), chain())
    with pytest.raises(xn.InputError, match=r"give input_shape.*\(3,\)"):
        xn.from_torch(module)
    assert xn.from_torch(module, (3,)).output_count == 1


@pytest.mark.parametrize(
    ("last", "count"),
    [(lambda y: y.sum(), 1), (lambda y: y[:, 0], 1), (lambda y: torch.stack([y, -y], 1), 4)],
)
def test_a_module_of_batches_or_of_either_needs_no_shape(last, count):
    assert xn.from_torch(Calling(lambda x, f: last(f(x)), chain())).output_count == count
