from itertools import combinations, permutations

import numpy as np
import pytest

import exactnn as xn

read, hull = xn.Network.from_expression, xn.Polyhedron.from_vertices


def test_the_pairwise_maxima_of_four_give_the_permutohedron():
    found = xn.newton_polytope(
        read(" + ".join(f"max({a}, {b})" for a, b in combinations("abcd", 2)))
    )
    assert found.f_vector == (24, 36, 14) and set(found.vertices) == set(permutations(range(4)))
    assert found.names == tuple("abcd")


def test_the_maximum_of_five_in_two_layers():
    net = xn.constructions.maximum_in_two_layers(5)
    plus, minus = xn.convex_parts(net).newton_polytopes()
    assert (plus.f_vector, minus.f_vector) == (
        (689, 1953, 1960, 802, 108),
        (613, 1787, 1843, 773, 106),
    )
    simplex = xn.newton_polytope(net)
    assert simplex == hull(np.eye(5, dtype=int))
    assert (simplex + minus).vertices == plus.vertices


@pytest.mark.parametrize("seed", range(12))
def test_it_is_the_hull_of_the_slopes_of_all_regions(seed):
    """Every other network has its convexity hidden, and the last have long numbers."""
    rng, size = np.random.default_rng(seed), 1 + seed % 3
    reach = 2 if seed < 9 else 2**40
    layers = [
        (rng.integers(-reach, reach + 1, (4, size)), rng.integers(-2, 3, 4)),
        (rng.integers(0, 3, (3, 4)), rng.integers(-4, 3, 3)),
        ([[1, "2/3", 2]], [0]),
    ]
    net = xn.Network.from_layers(layers)
    if seed % 2:
        net += read("max(x1, 1) + min(x1, 1) - max(2*x1, x1 + 1, 2) + relu(2*x1 - 2)")
    assert xn.newton_polytope(net) == hull([r.affine.weights[0] for r in xn.regions(net)])


@pytest.mark.parametrize("seed", range(6))
def test_the_support_function_inverts_it_and_turns_sums_into_sums(seed):
    rng = np.random.default_rng(seed)
    points = rng.integers(-2, 3, (1 + 2 * seed, 3))
    first, second = hull(points) / 2, hull(rng.integers(-1, 2, (3, 3)))
    f, g = map(xn.Network.support_function, (first, second))
    assert 2 * f([3, -1, 4])[0] == max(points @ [3, -1, 4])
    assert xn.newton_polytope(f) == first and xn.newton_polytope(f + 2 * g) == first + 2 * second


def test_many_inputs_need_no_regions():
    net = read(f"max({', '.join(f'x{k}' for k in range(1, 31))})")
    assert len(xn.newton_polytope(net, timeout=60).vertices) == 30


def test_refusals():
    with pytest.raises(xn.InputError, match="only a convex function"):
        xn.newton_polytope(read("relu(1 - abs(x))"))
    with pytest.raises(xn.OutOfTime):
        xn.newton_polytope(read("abs(x)"), timeout=0)
    for wrong, word in [
        ([(0, 1)], "Polyhedron"),
        (xn.Box([(1, 0)]), "empty"),
        (xn.Box([(0, None)]), "unbounded"),
    ]:
        with pytest.raises(xn.InputError, match=word):
            xn.Network.support_function(wrong)
