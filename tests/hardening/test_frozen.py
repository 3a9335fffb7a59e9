"""No object shares a writable array with its caller, in either direction."""

import copy
import inspect
import pickle
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import exactnn as xn
from tests.hardening.calls import FAMILIES, draws


def is_ours(item):
    return type(item).__module__.startswith("exactnn")


def ask(item, name):
    """An attribute, or what a method gives that needs no argument."""
    with suppress(xn.ExactNNError):
        found = getattr(item, name)
        if not inspect.ismethod(found):
            return found
        if all(p.default is not p.empty for p in inspect.signature(found).parameters.values()):
            return found()
    return None


def shared_arrays(first, second, path, seen):
    """The paths of public names that twice give the same writable memory."""
    if isinstance(first, np.ndarray):
        if first.flags.writeable and np.shares_memory(first, second):
            yield path
    elif hasattr(first, "indptr"):
        yield from shared_arrays(first.data, second.data, path, seen)
    elif is_ours(first):
        if (type(first), first is second) not in seen:
            seen.add((type(first), first is second))
            for name in (name for name in dir(first) if not name.startswith("_")):
                pair = ask(first, name), ask(second, name)
                yield from shared_arrays(*pair, f"{path}.{name}", seen)
    elif isinstance(first, dict):
        yield from shared_arrays(list(first.values()), list(second.values()), path, seen)
    elif isinstance(first, list | tuple):
        for pair in zip(first[:3], second):
            yield from shared_arrays(*pair, f"{path}[]", seen)


@pytest.mark.parametrize("copier", [None, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
@pytest.mark.parametrize("family", FAMILIES)
def test_no_answer_hands_out_a_writable_array_of_its_own(family, copier):
    shared = []
    for call in family(Fraction(1)):
        if not draws(call) and is_ours(answer := call()) and not isinstance(answer, Iterator):
            answer = copier(answer) if copier else answer
            shared += shared_arrays(answer, answer, type(answer).__name__, set())
    assert sorted(set(shared)) == []


MAKERS = {
    "Points": lambda x, y: xn.Points(x),
    "Table": lambda x, y: xn.Table.of(x, y),
    "Table of rows": lambda x, y: xn.Table.of(x),
    "Network": lambda x, y: xn.Network.from_layers([(x, y)]),
    "separate": lambda x, y: xn.separate(x[::2], x[1::2]),
    "separate_pairs": lambda x, y: xn.separate_pairs(x, y),
    "linear_fit": lambda x, y: xn.linear_fit(x, y),
    "Polyhedron": lambda x, y: xn.Polyhedron.from_matrices(x, y),
    "precompose": lambda x, y: xn.Network.random([len(x), 1]).precompose(x, y),
}


def contents(answer):
    return answer.to_json(), getattr(answer, "certificate", None)


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
@given(
    counts=arrays(np.int64, st.sampled_from([(2, 2), (20, 2)]), elements=st.integers(1, 9)),
    dtype=st.sampled_from([np.int64, np.int8, np.float32, np.float64, object]),
    divisor=st.sampled_from([1, 10, np.pi]),
    order=st.sampled_from("CF"),
)  # fmt: skip
def test_changing_an_argument_afterwards_changes_no_answer(make, counts, dtype, divisor, order):
    x, y = np.array(counts / divisor, dtype, order=order), np.arange(len(counts)) % 2
    expected, answer = contents(make(x.copy(), y.copy())), make(x, y)
    x[:], y[:] = x[::-1] + 1, 7
    assert contents(answer) == expected


def test_frames_tensors_and_sparse_matrices_are_copied():
    pandas, torch = pytest.importorskip("pandas"), pytest.importorskip("torch")
    import scipy.sparse

    x = np.array([[1, 2], [3, 4]])
    sparse = scipy.sparse.coo_array(x)
    made = [
        xn.Table.of(pandas.DataFrame(x, copy=False)),
        xn.Points(torch.from_numpy(x)),
        xn.Network.from_layers([(sparse, 0)]),
    ]
    before = [each.to_json() for each in made]
    x[:], sparse.data[:], sparse.col[:] = 0, 0, 0
    assert [each.to_json() for each in made] == before


def test_scaling_the_floats_of_the_weights_leaves_the_network_alone():
    net = xn.Network.random([2, 4, 1])
    before = net.to_json(), xn.maximize(net, [(-1, 1)] * 2).value
    weights = net.layers[-1].dense_weights().floats()
    weights /= 10
    assert (net.to_json(), xn.maximize(net, [(-1, 1)] * 2).value) == before
