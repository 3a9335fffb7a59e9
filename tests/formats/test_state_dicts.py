"""The order of a state dict's layers, against a search of all orders."""

from itertools import combinations_with_replacement, pairwise, permutations, product

import numpy as np
import pytest

import exactnn as xn
from exactnn.formats.state_dicts import from_state


def assert_read_only_if_one_order_fits(sizes):
    """Each size is (inputs, outputs). The layer with the number k has the weight k."""
    state = {f"{k}.weight": np.full(size[::-1], k) for k, size in enumerate(sizes)}
    orders = permutations(range(len(sizes)))
    fitting = [o for o in orders if all(sizes[a][1] == sizes[b][0] for a, b in pairwise(o))]
    if len(fitting) == 1:
        layers = [(state[f"{k}.weight"], None) for k in fitting[0]]
        net = from_state(state, None, "relu", "linear", [])
        assert net.layers == xn.Network.from_layers(layers).layers
    else:
        with pytest.raises(xn.InputError, match="do not settle" if fitting else "do not fit"):
            from_state(state, None, "relu", "linear", [])


def test_every_set_of_a_few_layers():
    for count in range(1, 5):
        for sizes in combinations_with_replacement(product([1, 2, 3], repeat=2), count):
            assert_read_only_if_one_order_fits(sizes)


def test_longer_chains_stored_in_any_order():
    rng = np.random.default_rng(0)
    for widths in rng.integers(1, 6, (150, 7)):
        assert_read_only_if_one_order_fits(rng.permutation(list(pairwise(widths))).tolist())
