"""The functional dimension: in how many directions the weights can move the function."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import LimitError, Unsupported
from exactnn.base.long_steps import in_child_process, is_long_solve
from exactnn.base.public import public
from exactnn.circuit.sampling import sample_points
from exactnn.exact.linear import independent_columns, integer_matrix, nullspace, primes
from exactnn.exact.rationals import Rationals, largest
from exactnn.geometry.sets import DomainLike, Polyhedron, read_domain
from exactnn.learning.jacobian import Linearization, weight_count
from exactnn.network.graph import units_of
from exactnn.network.network import Network, as_network
from exactnn.piecewise.regions.activation import iter_regions
from exactnn.runtime.progress import Progress, watch

MAX_DIMENSION_WEIGHTS = 2_000
"""The rank is that of a dense matrix with a column for each weight and bias."""

_HOMOGENEOUS = ("linear", "relu", "leaky_relu", "abs", "max", "min")
_LEAST_ROWS = 256


@public
def functional_dimension(
    network: Network,
    domain: DomainLike = None,
    *,
    timeout: float | None = None,
    progress: Progress = False,
) -> int:
    """Find the largest rank of the Jacobian by the weights, over all finite sets of points.

    The term is that of Grigsby, Lindsey, Meyerhoff and Wu (arXiv 2209.04036). Only points at which
    the outputs are smooth in the weights count. Every entry of each layer's matrix is a weight,
    also if it is 0, and so is every bias.

    Scaling a hidden ReLU changes nothing, so the answer is at most the number of weights less that
    of such units. Unless it is that many, a proof visits every activation region.

    Parameters
    ----------
    network, domain, timeout, progress

    Returns
    -------
    int
        The dimension, which is 0 on an empty domain.

    Raises
    ------
    Unsupported
        If the outputs are smooth in the weights at no point, as when all weights are 0.

    See Also
    --------
    jacobian : The matrix and its rank, at given points.

    Examples
    --------
    >>> net = Network.random([2, 3, 1])
    >>> functional_dimension(net), functional_dimension(net, [(0, "1/100")] * 2)
    (10, 3)
    """
    as_network(network).refuse_smooth("the functional dimension")
    region, size = read_domain(domain, network.input_names), weight_count(network)
    if size > MAX_DIMENSION_WEIGHTS:
        raise LimitError(f"{size:,} weights are past the limit of {MAX_DIMENSION_WEIGHTS:,}")
    if region.is_empty or not size:
        return 0
    with watch("functional dimension", timeout, progress) as budget, budget.enforced():
        for prime in primes():
            basis = _independent_rows(network, region, prime, budget)
            if len(basis) == size - _scalings(network) or _spans_all(
                basis, network, region, budget
            ):
                break
    return len(basis)


def _independent_rows(
    network: Network, domain: Polyhedron, prime: int, budget: Budget
) -> np.ndarray:
    """As many rows as are independent modulo a prime. They are so over the rationals too."""
    size, is_smooth = weight_count(network), False
    basis, most = np.zeros((0, size), object), size - _scalings(network)
    for rows in _rows(network, domain, budget):
        is_smooth, both = is_smooth or bool(len(rows)), np.vstack([basis, rows])
        basis = both[independent_columns(both.T, prime)]
        budget.report(None, f"at least {len(basis):,}")
        budget.check(f"the dimension is at least {len(basis):,}")
        if len(basis) == most:
            break
    if not is_smooth:
        raise Unsupported(
            "the functional dimension is not defined: at every point some unit is on a kink, "
            "so the outputs are nowhere smooth in the weights"
        )
    return basis


def _spans_all(basis: np.ndarray, network: Network, domain: Polyhedron, budget: Budget) -> bool:
    """Whether every row is 0 on the exact kernel of these."""
    if is_long_solve(len(basis), largest(basis).bit_length(), budget):
        kernel = in_child_process(budget, nullspace, basis)
    else:
        kernel = nullspace(basis)
    columns = integer_matrix(kernel)[0].transpose()
    return all((integer_matrix(r)[0] * columns).is_zero() for r in _rows(network, domain, budget))


def _rows(network: Network, domain: Polyhedron, budget: Budget) -> Iterator[np.ndarray]:
    """Batches of integer rows that span those of the Jacobian at all smooth points.

    Near a smooth point the Jacobian is affine, so its rows there span what they do on a frame of
    the domain. That has short numbers, however small the region is.
    """
    size, chart = network.input_count, domain.chart
    frame = Rationals(np.eye(size + 1, dtype=np.int64))
    if chart is not None:
        frame = Rationals.of([(*chart.origin, 1), *((*way, 0) for way in chart.basis)]).T
    width = frame.shape[1]
    count = max(_LEAST_ROWS, weight_count(network)) // (width * network.output_count) + 1
    for points in _points(network, domain, count, budget):
        local = Linearization(network, points)
        chosen = np.flatnonzero(local.is_smooth)
        inputs = frame[:, np.tile(np.arange(width), len(chosen))]
        yield local.rows(np.repeat(chosen, width), inputs).values


def _points(
    network: Network, domain: Polyhedron, count: int, budget: Budget
) -> Iterator[Rationals]:
    """Samples at three scales, which may suffice, and then a point inside each region."""
    size = network.input_count
    samples, centre = sample_points(domain, count * size).fractions(), domain.interior_point
    for start in range(0, len(samples), count):
        nearer = (samples[start : start + count] - centre) / 4 ** (start // count % 3)
        yield Rationals.of(nearer + centre)
    regions = iter_regions(network, domain, timeout=budget.remaining)
    while points := [each.polyhedron.interior_point for each in islice(regions, count)]:
        yield Rationals.of(points).reshape(len(points), size)


def _scalings(network: Network) -> int:
    """How many independent directions scale one hidden unit, and its readers inversely.

    In a relation among them, the first unit's own weights would have to be 0.
    """
    return sum(
        activation.kind in _HOMOGENEOUS
        and value not in network.outputs
        and any(weights or bias for weights, bias in rows)
        for value, (activation, rows) in enumerate(units_of(network), network.input_count)
    )
