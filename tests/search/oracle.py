"""Random networks and domains for questions to z3."""

import random
from fractions import Fraction
from functools import reduce

import z3

import exactnn as xn
from tests.network.reference import CONTINUOUS, EVERY_KIND, SMALL, random_network
from tests.piecewise import oracle
from tests.piecewise.brute_force import variables

NEAR_TIES = [*SMALL, "1.000000000000000000000000000001", "-1e-30", "1/3", "0.7310585786"]
EXTREME = [*SMALL, "1e-400", "-1e400", "1e-20", "3e40"]


def largest(terms):
    return reduce(lambda a, b: z3.If(a > b, a, b), terms)


def terms(network):
    """The inputs and the outputs."""
    x = variables(network.input_count)
    return x, oracle.outputs(network, x)


def some_network(seed, outputs):
    """In turn one with every feature, and a layered one with more gates."""
    rng = random.Random(seed)
    numbers = rng.choice([SMALL, SMALL, NEAR_TIES, EXTREME])
    if seed % 2:
        kinds = rng.choice([CONTINUOUS, EVERY_KIND])
        return random_network(seed, outputs=outputs, kinds=kinds, numbers=numbers)
    shape = [rng.randint(1, 3), rng.randint(2, 4), rng.randint(2, 3), outputs]
    kinds = [*rng.choices(["relu", "relu", "relu", "abs", "step>", "step>="], k=2), "linear"]
    return xn.Network.from_layers(
        ([rng.choices(numbers, k=n) for _ in range(m)], rng.choices(numbers, k=m), kind)
        for n, m, kind in zip(shape, shape[1:], kinds)
    )


def some_domain(seed, dimension):
    """Not empty, and mostly bounded; also flat, slanted and open."""
    rng = random.Random(-seed)
    ranges = [(-2, 2)] * 6 + [(0, 1), (1, 1), ("-1/3", "0.7"), (0, None), (None, None)]
    domain = xn.Box(rng.choices(ranges, k=dimension))
    for _ in range(rng.choice([0, 0, 1, 2])):
        weights, bias = (
            [rng.randint(-2, 2) for _ in range(dimension)],
            Fraction(rng.randint(0, 3), 3),
        )
        smaller = domain & xn.Inequality(weights, bias, rng.random() < 0.4)
        if rng.random() < 0.2:
            smaller &= xn.Inequality([-w for w in weights], -bias)
        domain = domain if smaller.is_empty else smaller
    return domain
