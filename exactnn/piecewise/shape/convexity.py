"""Convexity and concavity."""

from concurrent.futures import Executor
from fractions import Fraction
from typing import Any

import numpy as np

from exactnn.cells.adjacency import face_to_face
from exactnn.cells.kernel import records as r
from exactnn.cells.maps import Maps
from exactnn.cells.sign_vectors import unpacked
from exactnn.cells.skeleton import survey
from exactnn.cells.walk import Walk
from exactnn.circuit.circuit import Circuit
from exactnn.circuit.lowering import lower
from exactnn.circuit.samples import sample_points
from exactnn.exact.arithmetic import add
from exactnn.exact.rationals import Rationals
from exactnn.geometry.box import read_domain
from exactnn.geometry.polyhedron import Polyhedron
from exactnn.network.network import Network, as_network
from exactnn.piecewise.shape.claims import (
    Pair,
    ShapeVerdict,
    each_output,
    moved,
    shrinking,
    subject,
    violating_pair,
)
from exactnn.runtime.jobs import Resources, resources_for
from exactnn.runtime.progress import Progress

_ABOVE_THE_CHORD = [(2, Fraction(1, 2)), (-1, Fraction(0)), (-1, Fraction(1))]
_PAIRS_AT_ONCE = 2**14


def is_convex(
    network: Network,
    domain: Any = None,
    *,
    output: Any = None,
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
) -> ShapeVerdict:
    """Prove that an output, by default each, is convex on a domain, or give a chord below it.

    The counterexample is the midpoint of that chord. Past the timeout this raises OutOfTime.

    >>> is_convex(Network.from_expression("2*relu(x) - relu(x - y) + relu(y - x) + abs(y)"))
    proved: the output is convex on all of R^2
    >>> is_convex(Network.from_expression("min(x, 0)"), [(-1, 1)]).holds
    False
    """
    with resources_for("convexity", timeout, progress, workers, executor) as resources:
        return _curvature(network, domain, output, 1, resources)


def is_concave(
    network: Network,
    domain: Any = None,
    *,
    output: Any = None,
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
) -> ShapeVerdict:
    """Prove that an output is concave, or give a chord above it; see ``is_convex``."""
    with resources_for("concavity", timeout, progress, workers, executor) as resources:
        return _curvature(network, domain, output, -1, resources)


def _curvature(
    network: Network, domain: Any, output: Any, sign: int, resources: Resources
) -> ShapeVerdict:
    domain = read_domain(domain, as_network(network).input_names)
    claim = f"{subject(network, output)} is {'convex' if sign > 0 else 'concave'} on {domain}"
    for index, function in each_output(network, output, "convexity", sign):
        if domain.dimension > 0 and (ends := _chord_below(function, domain, resources)):
            middle = tuple((x + y) / 2 for x, y in zip(*ends))
            points = (ends[0], middle, ends[1])
            values = tuple(sign * function(point)[0] for point in points)
            return ShapeVerdict(False, middle, claim, points, values, index)
    return ShapeVerdict(True, None, claim)


def _chord_below(function: Network, domain: Polyhedron, resources: Resources) -> Pair | None:
    samples, circuit = sample_points(domain), lower(function)
    if found := _first_below(function, samples[:-1], samples[1:]):
        return found
    if not circuit.is_continuous:
        return violating_pair(function, domain, _ABOVE_THE_CHORD, [], resources)
    ridge = _ridge(circuit, domain, resources)
    return ridge and _chord_across(*ridge)


def _first_below(function: Network, starts: Rationals, ends: Rationals) -> Pair | None:
    """The first of these chords whose midpoint lies below the function."""
    values, scale = add(starts, ends).integers
    middles = function.outputs_at(Rationals(values, 2 * scale))
    chords = add(function.outputs_at(starts), function.outputs_at(ends))
    below = np.flatnonzero(add(add(middles, middles), -chords).values > 0)
    if not len(below):
        return None
    return tuple(starts[below[0]].fractions()), tuple(ends[below[0]].fractions())


def _ridge(
    circuit: Circuit, domain: Polyhedron, resources: Resources
) -> tuple[Polyhedron, Polyhedron] | None:
    """Two cells between which the function bends down. A continuous one with none is convex."""
    walk = Walk(circuit, domain)
    skeleton, maps = survey(walk, resources), Maps(walk, resources.budget)
    assert skeleton is not None
    pairs, leaves = face_to_face(skeleton, resources.budget), skeleton.leaves()
    signs = np.concatenate([cells.signs for cells in skeleton.batches])
    slopes = maps.on_domain(maps.outputs(signs)[:, 0])[:, 1:]
    for first in range(0, pairs.shape[1], _PAIRS_AT_ONCE):
        below, above = pairs[:, first : first + _PAIRS_AT_ONCE]
        # The first gate on which two neighbours differ has one form on both, which is zero on their
        # facet. The walk takes its negative side first, so its weights point into the later cell.
        gates = unpacked(signs[below, r.POSITIVE] ^ signs[above, r.POSITIVE]).argmax(axis=1)
        normals = maps.on_domain(maps.sums(signs[below], gates - walk.shift))[:, 1:]
        bends = ((slopes[above] - slopes[below]) * normals).sum(axis=1)
        for pair in np.flatnonzero(bends < 0)[:1]:
            (cells, index), (other_cells, other) = leaves[below[pair]], leaves[above[pair]]
            return cells.polyhedron_for_programs(index), other_cells.polyhedron_for_programs(other)
    return None


def _chord_across(cell: Polyhedron, other: Polyhedron) -> Pair:
    """A chord through the facet of two cells, so short that it stays within them."""
    middle, inside = (cell & other).interior_point, other.interior_point
    assert middle is not None and inside is not None
    way = moved(inside, Fraction(-1), middle)
    chords = ((moved(middle, -step, way), moved(middle, step, way)) for step in shrinking())
    return next(chord for chord in chords if chord[0] in cell)
