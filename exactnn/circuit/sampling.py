"""Cheap guesses at good points: exact samples of a domain, and projected gradient ascent.

Most false claims fail at one of them. They only propose, so each is checked before it counts.
"""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from itertools import repeat

import numpy as np

from exactnn.base.budget import Budget
from exactnn.circuit.circuit import Circuit
from exactnn.circuit.floats import FloatCircuit
from exactnn.exact.arithmetic import add, product, reduced
from exactnn.exact.rationals import Rationals, as_float
from exactnn.geometry.finite import points_within
from exactnn.geometry.sets import Box, Polyhedron

_REACH = 4
"""Grid steps to each side of the centre."""
_STRIDES = np.geomspace(0.5, 0.01, 24)
"""As shares of the box's sides. The first ends at a corner, which is best for a linear output."""
_LEAKS = np.geomspace(1, 0.001, len(_STRIDES))
"""The true gradient would not do: trained networks have wide plateaus with all gates off."""
_FAR = Fraction(2**10)
"""An unbounded side of a box is followed so far."""


def sample_points(domain: Polyhedron, count: int = 16) -> Rationals:
    """At most ``count`` points of a nonempty domain, in short numbers and the same each time."""
    dimension = domain.ambient_dimension
    steps = np.random.default_rng(0).integers(-_REACH, _REACH + 1, (count, dimension))
    steps[:1] = 0
    if isinstance(domain, Box):
        axes = Rationals.of([_axis(*ends) for ends in domain.ranges]).reshape(dimension, 2)
        centre, stride = axes.values.astype(object).T
        return reduced(Rationals(centre + stride * steps, axes.denominator))
    # Nothing is known of the domain's size, so each row takes a scale of its own.
    halvings = np.arange(count) * 8 // count
    moves = Rationals(steps[:, : domain.dimension] << (7 - halvings)[:, None], 2**7)
    if domain.chart is not None:
        moves = product(moves, Rationals.of(domain.chart.basis).reshape(-1, dimension))
    return points_within(domain, add(moves, Rationals.of(domain.interior_point)))


def _axis(low: Fraction | None, high: Fraction | None) -> tuple[Fraction | int, Fraction | int]:
    """The centre and the step on one axis of a box."""
    if low is None:
        return (0 if high is None else high - _REACH), 1
    if high is None:
        return low + _REACH, 1
    return (low + high) / 2, (high - low) / (2 * _REACH)


def gradient_ascent(
    circuit: FloatCircuit,
    objective: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]],
    points: np.ndarray,
    box: np.ndarray,
    strides: Iterable[float],
    leaks: Iterable[float] | None = None,
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Projected ascent along the signs of the gradient. Yields each round's values and points.

    From the values of the circuit's columns, ``objective`` gives each point's value and that
    value's weight on each column. ``box`` has a column of lows and one of highs.
    """
    low, high = box
    for stride, leak in zip(strides, repeat(0) if leaks is None else leaks):
        values, on = circuit.values(points)
        reached, adjoints = objective(values)
        yield reached, points
        gradients = circuit.gradients(on, adjoints, step_slope=1, leak=leak)
        points = (points + stride * (high - low) * np.sign(gradients)).clip(low, high)


@np.errstate(all="ignore")
def high_points(circuit: Circuit, box: Box, budget: Budget) -> np.ndarray:
    """For each output, a point at which it may be positive. Each is in the box up to a rounding."""
    floats = FloatCircuit.of(circuit)
    weights = np.ascontiguousarray(floats.outputs.T)

    def own_output(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return (weights * values).sum(axis=0), weights.copy()

    sides = np.array([_side(*ends) for ends in box.ranges]).reshape(-1, 2).T[:, :, None]
    best = np.tile((sides / 2).sum(axis=0), len(circuit.outputs))
    highest = np.full(len(circuit.outputs), -np.inf)
    strides = _STRIDES if circuit.stages else _STRIDES[:2]
    for reached, points in gradient_ascent(floats, own_output, best, sides, strides, _LEAKS):
        budget.check()
        best, highest = np.where(reached > highest, points, best), np.fmax(highest, reached)
        if (highest > 0).all():
            break
    return best.T


def _side(low: Fraction | None, high: Fraction | None) -> tuple[float, float]:
    if low is None:
        low = (_FAR if high is None else min(high, _FAR)) - 2 * _FAR
    return as_float(low), as_float(max(low, -_FAR) + 2 * _FAR if high is None else high)
