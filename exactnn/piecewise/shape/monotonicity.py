"""Monotonicity in some or all of the inputs."""

from __future__ import annotations

from collections.abc import Iterable
from concurrent.futures import Executor
from fractions import Fraction
from itertools import cycle
from typing import Any

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import InputError
from exactnn.base.like import OutputLike
from exactnn.base.numerals import excerpt, format_name
from exactnn.base.public import public
from exactnn.cells.cells import Cells
from exactnn.cells.maps import AffineMaps
from exactnn.cells.running import WalkJob
from exactnn.cells.walk import Walk
from exactnn.circuit.circuit import Circuit
from exactnn.circuit.floats import SUM_ROUNDING
from exactnn.circuit.lowering import lower
from exactnn.circuit.sampling import sample_points
from exactnn.exact.arithmetic import product
from exactnn.exact.linear import nullspace, primitive
from exactnn.exact.rationals import Rationals
from exactnn.geometry.homogeneous import Row, negated, unit
from exactnn.geometry.sets import Box, DomainLike, Polyhedron, read_domain
from exactnn.network.network import Network, as_network
from exactnn.piecewise.shape.claims import (
    Pair,
    ShapeVerdict,
    each_output,
    moved,
    pair_within,
    subject,
    violating_pair,
)
from exactnn.runtime.jobs import Resources, resources_for
from exactnn.runtime.progress import Progress

InputsLike = int | str | Iterable[int | str] | None
"""One or more inputs, by index or by name."""
Move = tuple[int, int]
"""An input, and the way (1 or -1) in which it may move without the output falling."""

_FALL = [(1, Fraction(0)), (-1, Fraction(1))]
_TRIAL_STEPS = (Fraction(1, 2**6), Fraction(1, 2**16))


@public
def is_monotone(
    network: Network,
    domain: DomainLike = None,
    *,
    increasing: InputsLike = None,
    decreasing: InputsLike = None,
    output: OutputLike = None,
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
) -> ShapeVerdict:
    """Prove that an output never falls as some inputs rise and others fall.

    The claim is f(x) <= f(y) for all x and y of the domain such that y is no lower in the inputs
    of ``increasing``, no higher in those of ``decreasing``, and the same in the rest. A proof costs
    what one of `is_convex` does.

    Parameters
    ----------
    network, domain
    increasing, decreasing : int, str, or an iterable of them, optional
        Inputs by index or name. If neither is given, all inputs are increasing. An input in both is
        claimed to have no effect.
    output : OutputLike, optional
        An index, a name, or a weight for each output. By default the claim is about every output.
    timeout, workers, executor, progress

    Returns
    -------
    ShapeVerdict
        True if the claim holds. Otherwise its ``points`` are such an x and y with f(x) > f(y).

    Examples
    --------
    >>> import exactnn as xn
    >>> net = xn.Network.from_expression("relu(x - y)")
    >>> xn.is_monotone(net).holds, xn.is_monotone(net, increasing="x", decreasing="y").holds
    (False, True)
    """
    with resources_for("monotonicity", timeout, progress, workers, executor) as resources:
        return _monotonicity(network, domain, increasing, decreasing, output, resources)


def _monotonicity(
    network: Network,
    domain: DomainLike,
    increasing: InputsLike,
    decreasing: InputsLike,
    output: OutputLike,
    resources: Resources,
    trials: int = 16,
) -> ShapeVerdict:
    """Short steps from ``trials`` points are tried before any walk."""
    domain = read_domain(domain, as_network(network).input_names)
    if increasing is None and decreasing is None:
        increasing = range(network.input_count)
    chosen = {1: _read_inputs(network, increasing), -1: _read_inputs(network, decreasing)}
    moves = [(axis, way) for way, axes in chosen.items() for axis in axes]
    claim = f"{_describe(network, chosen, output)} on {domain}"
    for index, function in each_output(network, output, "monotonicity"):
        if domain.dimension > 0 and (pair := _fall(function, domain, moves, resources, trials)):
            values = tuple(function(point)[0] for point in pair)
            return ShapeVerdict(False, pair[0], claim, pair, values, index)
    return ShapeVerdict(True, None, claim)


def _read_inputs(network: Network, given: Any) -> list[int]:
    is_list = isinstance(given, Iterable) and not isinstance(given, str)
    listed = [] if given is None else list(given) if is_list else [given]
    for item in listed:
        if isinstance(item, bool) or network.value_index(item) >= network.input_count:
            raise InputError(f"{excerpt(item)} is not one of the network's inputs")
    return sorted(set(map(network.value_index, listed)))


def _describe(network: Network, chosen: dict[int, list[int]], output: OutputLike) -> str:
    parts = []
    for word, axes in zip(("nondecreasing", "nonincreasing"), chosen.values()):
        names = ", ".join(format_name(network.input_names[axis]) for axis in axes)
        if axes:
            parts.append(
                f"{word} in {'all inputs' if len(axes) == network.input_count > 1 else names}"
            )
    return f"{subject(network, output)} is {' and '.join(parts) or 'monotone in no inputs'}"


def _fall(
    function: Network, domain: Polyhedron, moves: list[Move], resources: Resources, trials: int
) -> Pair | None:
    """Two points that differ by allowed moves, and between which the function falls."""
    directions, circuit = _directions(domain, moves), lower(function)
    if not directions:
        return None
    for start, way in zip(sample_points(domain, trials).fractions(), cycle(directions)):
        ends = (moved(start, step, way) for step in _TRIAL_STEPS)
        end = next((end for end in ends if domain.holds(primitive((1, *end)))), None)
        if end is not None and function(start) > function(end):
            return tuple(start), end
    if circuit.is_continuous:
        job = _FallingCellJob(circuit, domain, directions, resources.budget)
        job.run(resources)
        return job.pair
    # A box holds a staircase between any two of its points, so one input at a time is enough.
    is_box = isinstance(domain, Box) or not domain.rows
    for group in [[move] for move in moves] if is_box else [moves]:
        rows = _allowed_steps(function.input_count, group)
        order = [(0, *negated(row), *row) for row in rows]
        if pair := violating_pair(function, domain, _FALL, order, resources):
            return pair
    return None


def _allowed_steps(size: int, moves: list[Move]) -> list[Row]:
    """Rows whose product with y - x is at least 0 just when that step is made of these moves."""
    barred = [(axis, way) for axis in range(size) for way in (1, -1) if (axis, way) not in moves]
    return [_along(size, axis, -way) for axis, way in barred]


def _along(size: int, axis: int, way: int) -> Row:
    return unit(axis, size) if way > 0 else negated(unit(axis, size))


def _directions(domain: Polyhedron, moves: list[Move]) -> list[Row]:
    """Generators of the allowed steps that stay in the domain's affine hull."""
    size = domain.ambient_dimension
    if isinstance(domain, Box):
        moves = [m for m in moves if domain.lows[m[0]] is None or len({*domain.ranges[m[0]]}) > 1]
    if isinstance(domain, Box) or domain.chart is None:
        return [_along(size, *move) for move in moves]
    normals = nullspace(domain.chart.basis)
    rows = [*_allowed_steps(size, moves), *normals, *map(negated, normals)]
    _, rays, lines = Polyhedron.of_rows([(0, *row) for row in rows], size).generators
    return [way[1:] for way in (*rays, *lines, *map(negated, lines))]


class _FallingCellJob(WalkJob):
    """Ends at the first cell on which the output falls along one of the directions."""

    def __init__(
        self, circuit: Circuit, domain: Polyhedron, directions: list[Row], budget: Budget
    ) -> None:
        super().__init__(Walk(circuit, domain), "signs", "regions are monotone")
        self._directions, self._budget = directions, budget
        self.pair: Pair | None = None

    def take(self, cells: Cells) -> bool:
        ways, (estimates, errors) = Rationals.of(self._directions).T, cells.gradient_estimates()
        with np.errstate(all="ignore"):
            error = 2 * (errors + SUM_ROUNDING * np.abs(estimates)) @ np.abs(ways.floats())
            rises = estimates @ ways.floats()
            unsure = np.flatnonzero(~(np.isfinite(rises) & (rises > error)).all(axis=1))
        gradients = Rationals(AffineMaps.of([cells], self._budget).gradients(unsure))
        for place, way in np.argwhere(product(gradients, ways).values < 0)[:1].tolist():
            cell = cells.polyhedron_for_programs(int(unsure[place]))
            self.pair = pair_within(cell, self._directions[way])
        return self.pair is not None
