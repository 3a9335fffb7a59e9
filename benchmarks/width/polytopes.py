"""Newton polytopes, orbits of a form, and the Jacobian by the weights."""

from functools import cached_property

import numpy as np

import exactnn as xn
from benchmarks.width.samples import Parabola, Sample, Weights
from benchmarks.width.timing import Job


class Zonogon(Sample):
    """A sum of ReLUs in distinct directions, each of which gives its polygon two sides."""

    about = "{:,} ReLUs"

    @cached_property
    def net(self):
        return xn.constructions.arrangement([(1, k) for k in range(self.size)])


class Corners(Parabola):
    about = "{:,} points"


class Blanks(Sample):
    """A sum whose blanks have different weights, so that it has no symmetry."""

    about = "about {:,} orbits"

    @cached_property
    def form(self):
        return " + ".join(f"{k + 1}*a{k}" for k in range(self.size.bit_length()))

    @cached_property
    def orbits(self):
        return 2 ** (self.size.bit_length() - 1)


class Shallow(Weights):
    """One hidden layer, where only scaling leaves the function as it is."""

    small = 30

    @cached_property
    def shape(self):
        return (self.size // 6, 5, 1)

    @cached_property
    def weights_cubed(self):
        return self.weights**3


def _is_slope_by_the_last_bias(found):
    return np.array(found.matrix)[:, -1].tolist() == [1]


# fmt: off
JOBS = [
    Job("newton_polytope", Zonogon, 30, "size_squared", lambda net: xn.newton_polytope(net),
        lambda found, size: len(found.vertices) == 2 * size, "newton-polytope {net_file} --json"),
    Job("Network.support_function", Corners, 100, "size",
        lambda corners: xn.Network.support_function(xn.Polyhedron.from_vertices(corners)),
        lambda net, size: net([2, -1]) == (1,) and net([0, 1]) == (size**2,),
        "support-function {corner_options} --out={out}",
        lambda _, out, size: xn.load(out)([0, 1]) == (size**2,)),
    Job("orbits", Blanks, 100, "orbits", lambda form: xn.orbits(form, 2),
        lambda found, orbits: len(found) == orbits),
    Job("jacobian", Weights, 1_000, "weights", lambda net, point: xn.jacobian(net, [point]),
        _is_slope_by_the_last_bias, "jacobian {net_file} --at={at} --json"),
    Job("functional_dimension", Shallow, 60, "weights_cubed",
        lambda net: xn.functional_dimension(net), lambda found, weights: found == weights + 1,
        "functional-dimension {net_file} --json",
        lambda shown, weights: shown["functional_dimension"] == weights + 1),
]
# fmt: on
