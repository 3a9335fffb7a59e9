"""Convexity and concavity."""

from __future__ import annotations

from concurrent.futures import Executor
from fractions import Fraction

import numpy as np

from exactnn.base.like import OutputLike
from exactnn.base.public import public
from exactnn.cells.maps import AffineMaps
from exactnn.cells.skeleton import find_skeleton
from exactnn.cells.walk import Walk
from exactnn.circuit.circuit import Circuit
from exactnn.circuit.lowering import lower
from exactnn.circuit.sampling import sample_points
from exactnn.exact.arithmetic import add
from exactnn.exact.rationals import Rationals
from exactnn.geometry.sets import DomainLike, Polyhedron, read_domain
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


@public
def is_convex(
    network: Network,
    domain: DomainLike = None,
    *,
    output: OutputLike = None,
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
) -> ShapeVerdict:
    """Prove that an output is convex on a domain, or find a chord below its graph.

    A proof visits every region, so it suits few free inputs. With step units it takes pairs of
    points, in twice the dimension. A false claim is often refuted at once by a few trial points.

    Parameters
    ----------
    network, domain
    output : OutputLike, optional
        An index, a name, or a weight for each output. By default the claim is about every output.
    timeout, workers, executor, progress

    Returns
    -------
    ShapeVerdict
        True if it is convex. Otherwise its ``points`` are the chord's ends and their midpoint.

    Examples
    --------
    >>> import exactnn as xn
    >>> xn.is_convex(xn.Network.from_expression("2*relu(x) - relu(x - y) + relu(y - x) + abs(y)"))
    proved: the output is convex on all of R^2
    """
    with resources_for("convexity", timeout, progress, workers, executor) as resources:
        return _curvature(network, domain, output, 1, resources)


@public
def is_concave(
    network: Network,
    domain: DomainLike = None,
    *,
    output: OutputLike = None,
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
) -> ShapeVerdict:
    """Prove that an output is concave on a domain, or find a chord above its graph.

    This is `is_convex` of the negated output.

    Parameters
    ----------
    network, domain
    output : OutputLike, optional
        An index, a name, or a weight for each output. By default the claim is about every output.
    timeout, workers, executor, progress

    Returns
    -------
    ShapeVerdict
        True if it is concave. Otherwise its ``points`` are the chord's ends and their midpoint.

    Examples
    --------
    >>> import exactnn as xn
    >>> xn.is_concave(xn.Network.from_expression("min(x, 0)"))
    proved: the output is concave on all of R^1
    """
    with resources_for("concavity", timeout, progress, workers, executor) as resources:
        return _curvature(network, domain, output, -1, resources)


def _curvature(
    network: Network,
    domain: DomainLike,
    output: OutputLike,
    sign: int,
    resources: Resources,
    trials: int = 16,
) -> ShapeVerdict:
    """Whether the output times a sign is convex. Chords between ``trials`` points come first."""
    domain = read_domain(domain, as_network(network).input_names)
    claim = f"{subject(network, output)} is {'convex' if sign > 0 else 'concave'} on {domain}"
    for index, function in each_output(network, output, "convexity", sign):
        if domain.dimension > 0 and (ends := _chord_below(function, domain, resources, trials)):
            middle = tuple((x + y) / 2 for x, y in zip(*ends))
            points = (ends[0], middle, ends[1])
            values = tuple(sign * function(point)[0] for point in points)
            return ShapeVerdict(False, middle, claim, points, values, index)
    return ShapeVerdict(True, None, claim)


def _chord_below(
    function: Network, domain: Polyhedron, resources: Resources, trials: int
) -> Pair | None:
    samples, circuit = sample_points(domain, trials), lower(function)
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
    skeleton = find_skeleton(Walk(circuit, domain), resources)
    assert skeleton is not None
    pairs, leaves = skeleton.adjacent_pairs(resources.budget), skeleton.leaves()
    maps = AffineMaps.of(skeleton.batches, resources.budget)
    slopes = maps.on_domain(maps.outputs(np.arange(len(leaves)))[:, 0])[:, 1:]
    for first in range(0, pairs.shape[1], _PAIRS_AT_ONCE):
        below, above = pairs[:, first : first + _PAIRS_AT_ONCE]
        normals = maps.on_domain(maps.walls(below, above))[:, 1:]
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
