"""A span of sums over all orders of the inputs, as an ordinary span on a smaller domain."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from exactnn.circuit.cancelling import difference, side_by_side
from exactnn.circuit.symmetrizing import Symmetrizer
from exactnn.exact.rationals import Vector
from exactnn.geometry.finite import FiniteSet
from exactnn.geometry.sets import Polyhedron
from exactnn.network.network import Network
from exactnn.piecewise.verdicts import find_violation
from exactnn.runtime.jobs import Resources


class Reduced(NamedTuple):
    stacked: Network
    """On ``domain``, its outputs are those of f and then those of each sum."""
    domain: Polyhedron | FiniteSet
    is_sorted: bool = False
    asymmetry: tuple[Vector, Vector] | None = None
    """Two orders of one point at which f differs. If there are such, ``stacked`` is f alone."""


def reduce_by_symmetry(
    network: Network,
    others: Sequence[Network],
    names: Sequence[str],
    domain: Polyhedron | FiniteSet,
    resources: Resources,
) -> Reduced:
    """The sorted cone serves only if sorting a point keeps it in the domain."""
    places = [names.index(name) for name in network.input_names]
    is_sorted = isinstance(domain, Polyhedron) and _is_symmetric(domain)
    writer, eye = Symmetrizer(names, is_sorted), np.eye(len(names), dtype=np.int64)
    if isinstance(domain, Polyhedron) and is_sorted:
        if not writer.is_plainly_symmetric(network):
            whole = network.precompose(eye[places], input_names=names)
            if found := _asymmetry(whole, domain, resources):
                return Reduced(whole, domain, asymmetry=found)
        domain = domain.cut([(0, *row) for row in (eye[:-1] - eye[1:]).tolist()])
    outputs = writer.copy(network, places)
    for done, other in enumerate(others):
        resources.budget.report(done / len(others), "summing over all orders")
        outputs += writer.sums(other)
    return Reduced(writer.network(outputs), domain, is_sorted)


def _generators(count: int) -> list[list[int]]:
    """A swap and a rotation, which generate all orders."""
    return [[1, 0, *range(2, count)], [*range(1, count), 0]] if count > 1 else []


def _is_symmetric(domain: Polyhedron) -> bool:
    """Whether reordering the axes gives the same inequalities."""
    rows = {(row[0], row[1:], domain.strict >> k & 1) for k, row in enumerate(domain.rows)}
    return all(
        (bias, tuple(weights[k] for k in order), strict) in rows
        for order in _generators(domain.ambient_dimension)
        for bias, weights, strict in rows
    )


def _asymmetry(
    network: Network, domain: Polyhedron, resources: Resources
) -> tuple[Vector, Vector] | None:
    eye, names = np.eye(network.input_count, dtype=np.int64), network.input_names
    for order in _generators(network.input_count):
        change = difference(
            side_by_side(network, network.precompose(eye[order], input_names=names))
        )
        if (point := find_violation(change, domain, resources, two_sided=True)) is not None:
            return point, tuple(point[k] for k in order)
    return None
