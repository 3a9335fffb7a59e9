"""A span of sums over all orders of the inputs, as an ordinary span on a smaller domain."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from exactnn.base.budget import Budget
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
    """Whether that is only the sorted part. An identity there extends just if f is symmetric."""


def reduce_by_symmetry(
    network: Network, others: Sequence[Network], domain: Polyhedron | FiniteSet, budget: Budget
) -> Reduced:
    """The network has all the inputs. The sorted cone serves if sorting keeps to the domain."""
    is_sorted = False
    if isinstance(domain, Polyhedron) and _is_symmetric(domain):
        is_sorted, domain = True, sorted_part(domain)
    writer = Symmetrizer(network.input_names, is_sorted)
    outputs = writer.copy(network)
    for done, other in enumerate(others):
        budget.report(done / len(others), "summing over all orders")
        outputs += writer.sums(other)
    return Reduced(writer.network(outputs), domain, is_sorted)


def sorted_part(domain: Polyhedron) -> Polyhedron:
    """Where x1 >= x2 >= ... >= xn."""
    eye = np.eye(domain.ambient_dimension, dtype=np.int64)
    return domain.cut([(0, *row) for row in (eye[:-1] - eye[1:]).tolist()])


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


def find_asymmetry(
    network: Network, domain: Polyhedron | FiniteSet, resources: Resources
) -> tuple[Vector, Vector] | None:
    """Two orders of one point of a symmetric domain, at which the network differs."""
    if Symmetrizer(network.input_names, is_sorted=True).is_plainly_symmetric(network):
        return None
    eye, names = np.eye(network.input_count, dtype=np.int64), network.input_names
    for order in _generators(network.input_count):
        change = difference(
            side_by_side(network, network.precompose(eye[order], input_names=names))
        )
        if (point := find_violation(change, domain, resources, two_sided=True)) is not None:
            return point, tuple(point[k] for k in order)
    return None
