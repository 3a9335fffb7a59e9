from fractions import Fraction

import numpy as np
import pytest

import exactnn as xn
from benchmarks import workloads
from exactnn.cells import sign_vectors
from exactnn.exact.linear import primitive
from exactnn.geometry.plane import turn

pytestmark = pytest.mark.usefixtures("compiled")


def floats(*shape, **options):
    return xn.Network.from_layers(workloads.floats(shape), **options)


def nearly_concurrent():
    """Lines that miss one point by far less than floats can tell."""
    rows = [[k, k * k - 7] for k in range(1, 8)]
    biases = [Fraction(k**3, 10**30) - Fraction(a + b, 3) for k, (a, b) in enumerate(rows)]
    return xn.constructions.arrangement(rows, biases)


QUESTIONS = {
    "a line": (floats(1, 9, 9, 1), [(-3, 3)]),
    "a square": (floats(2, 7, 7, 1), [(-1, 1)] * 2),
    "the whole plane": (floats(2, 5, 5, 1), None),
    "a cube": (floats(3, 4, 4, 1), [("-1/3", 1)] * 3),
    "four inputs": (floats(4, 3, 2, 1), [(-1, 1)] * 4),
    "six inputs": (floats(6, 2, 1), [(-1, 1)] * 6),
    "a flat domain": (floats(3, 6, 6, 1), [(-1, 1), ("1/7", "1/7"), (-1, 1)]),
    "dead layers": (floats(2, 5, 1, 3, 1), [(-2, 2)] * 2),
    "integers": (xn.Network.from_layers(workloads.integers((3, 4, 4, 1))), [(-4, 4)] * 3),
    "thirds": (xn.Network.from_expression("abs(abs(x/3) + abs(y) - 1/7) + relu(x - y/3)"), None),
    "long weights": (
        xn.Network.from_expression(
            "abs(abs(x - y/7**300) - z/2**500 - 1/3) + abs(x + y*3**200 - z)"
        ),
        [(-1, 1)] * 3,
    ),
    "slivers": (nearly_concurrent(), [(-1, 1)] * 2),
}


@pytest.mark.parametrize("name", QUESTIONS)
def test_bulk_gives_what_single_solves_and_double_description_give(name):
    found, singly = xn.regions(*QUESTIONS[name], workers=1), []
    for region in found:
        singly.append(region.to_json())
        assert region._cells._bulk is None
        region._cells.forget()
    for batch in found._batches:
        batch.solve_in_bulk()
        assert batch._bulk is not None
    in_bulk = [region.to_json() for region in found]
    assert in_bulk == singly
    for region in found:
        assert region.inequalities == region.polyhedron.simplified.inequalities
        afresh = xn.Polyhedron(region.inequalities)
        assert sorted(region.vertices) == list(afresh.vertices)
        assert region.volume == afresh.volume
        if afresh.ambient_dimension == 2:
            ring = [primitive((1, *vertex)) for vertex in region.vertices]
            assert all(turn(*three) > 0 for three in zip(ring, ring[1:], ring[2:]))


def test_a_few_regions_do_not_pay_for_their_batch():
    found = xn.regions(floats(2, 16, 16, 1), [(-1, 1)] * 2, workers=1)
    assert all(region.vertices for region in found[:12])
    assert all(batch._bulk is None for batch in found._batches)
    assert all(region.vertices for region in found)
    assert any(batch._bulk is not None for batch in found._batches)


@pytest.mark.parametrize("collide", [False, True])
def test_sign_vectors_get_one_number_just_if_they_are_equal(collide, monkeypatch):
    if collide:
        monkeypatch.setattr(sign_vectors, "_hashes", lambda rows: np.zeros(len(rows), np.uint64))
    signs = np.random.default_rng(0).choice([0, 1, -(2**63)], (500, 2, 2))
    numbers, places = sign_vectors.vertex_numbers(signs)
    assert np.array_equal(signs[places][numbers], signs)
    assert len(places) == len({row.tobytes() for row in signs})
