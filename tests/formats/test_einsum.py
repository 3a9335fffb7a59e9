"""Einstein summation on symbolic tensors, against numpy's on numbers."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from exactnn.formats.graph.einsum import einsum
from exactnn.formats.graph.tensors import Graph

SIZES = {"a": [2], "B": [3], "c": [2], "d": [1], "...": [2, 3]}
TERMS = st.lists(st.sampled_from(list(SIZES)), max_size=3).filter(lambda t: t.count("...") < 2)


@settings(max_examples=150)
@given(st.lists(TERMS, min_size=1, max_size=3), st.data())
def test_agrees_with_numpy(terms, data):
    equation = ",".join(map("".join, terms))
    if data.draw(st.booleans()):
        used = data.draw(st.permutations(sorted({part for term in terms for part in term})))
        equation += "->" + "".join(k for k in used if k == "..." or data.draw(st.booleans()))
    rng = np.random.default_rng(0)
    arrays = [rng.integers(-9, 9, [n for part in term for n in SIZES[part]]) for term in terms]
    which, graph, operands = data.draw(st.integers(0, len(terms) - 1)), Graph(), list(arrays)
    operands[which] = graph.input(arrays[which].shape)
    result, expected = einsum(equation, operands), np.einsum(equation, *arrays)
    assert result.shape == expected.shape
    assert graph.network([result])(arrays[which].ravel()) == tuple(expected.ravel().tolist())
