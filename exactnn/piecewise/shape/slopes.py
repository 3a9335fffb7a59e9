"""How steep a linear function is along a domain, which may be flat."""

from fractions import Fraction
from typing import Literal

import numpy as np

from exactnn.base.budget import Budget
from exactnn.circuit.estimates import SUM_ROUNDING
from exactnn.exact.linear import dot, nullspace, solve
from exactnn.exact.rationals import Vector
from exactnn.geometry.homogeneous import Row, negated, unit
from exactnn.geometry.polyhedron import Polyhedron
from exactnn.lp.rows import maximize_rows

Norm = Literal["1", "2", "inf"]

_LOST_IN_A_SQUARE = 2.0**-500


class Slopes:
    """A slope is the largest rise over a unit step along the domain, squared for the 2-norm."""

    def __init__(self, domain: Polyhedron, norm: Norm, budget: Budget) -> None:
        self._norm, self._budget, self._size = norm, budget, domain.ambient_dimension
        self._basis = None if domain.chart is None else domain.chart.basis
        self._free = np.ones(self._size, np.int64)
        """1 for each input that is not fixed."""
        if self._basis is not None:
            self._free[:] = [any(way[axis] for way in self._basis) for axis in range(self._size)]
        self._is_tilted = self._free.sum() > domain.dimension

    def _duals(self, gradients: np.ndarray) -> np.ndarray:
        """The slopes if the free inputs could move in every direction."""
        sizes = np.abs(gradients * self._free)
        if self._norm == "1":
            return sizes.max(axis=1, initial=0)
        return (sizes**2 if self._norm == "2" else sizes).sum(axis=1)

    @np.errstate(all="ignore")
    def may_be_steepest(self, estimates: np.ndarray, errors: np.ndarray) -> np.ndarray:
        """A flag for each gradient in floats. No norm changes by more than the errors' sum."""
        norms = self._duals(estimates) ** (0.5 if self._norm == "2" else 1)
        doubt = errors.sum() + SUM_ROUNDING * norms.max() + _LOST_IN_A_SQUARE
        return ~(norms < norms.max() - 3 * doubt) | self._is_tilted

    def steepest(self, gradients: np.ndarray) -> tuple[int, Fraction, Vector]:
        """Of integer gradients the first with the largest slope, that slope, and its direction."""
        gradients, duals = gradients * self._free, self._duals(gradients)
        if not self._is_tilted:
            index = int(duals.argmax())
            return index, Fraction(duals[index]), self._free_direction(gradients[index].tolist())
        best: tuple[Fraction, int, Vector] = (Fraction(-1), 0, ())
        seen = set()
        # The dual norm allows every direction, so it is no less than the slope along the domain.
        for index in np.argsort(-duals, kind="stable").tolist():
            self._budget.check()
            if duals[index] < best[0]:
                break
            if (gradient := tuple(gradients[index])) not in seen:
                seen.add(gradient)
                slope, direction = self._tilted(gradient)
                best = max(best, (slope, -index, direction))
        return -best[1], best[0], best[2]

    def _free_direction(self, gradient: list[int]) -> Vector:
        if self._norm == "2":
            return tuple(map(Fraction, gradient))
        signs = [Fraction((entry > 0) - (entry < 0)) for entry in gradient]
        if self._norm == "inf" or not gradient:
            return tuple(signs)
        axis = max(range(self._size), key=lambda k: abs(gradient[k]))
        return tuple(sign * (k == axis) for k, sign in enumerate(signs))

    def _tilted(self, gradient: Row) -> tuple[Fraction, Vector]:
        basis, size = self._basis, self._size
        assert basis is not None
        if self._norm == "2":  # The direction is the gradient's orthogonal projection.
            gram = [[dot(a, b) for b in basis] for a in basis]
            steps = solve(gram, [dot(way, gradient) for way in basis]) or ()
            direction = tuple(dot(steps, column) for column in zip(*basis))
            return dot(gradient, direction), direction
        # The variables are the step's parts above zero and below zero.
        axes = [unit(k, 2 * size) for k in range(2 * size)]
        limits = [(1,) * 2 * size] if self._norm == "1" else axes
        along = [(*normal, *negated(normal), 0) for normal in nullspace(basis)]
        rows = [*((*negated(axis), 0) for axis in axes), *((*row, 1) for row in limits), *along]
        found = maximize_rows([*gradient, *negated(gradient)], rows, len(along), self._budget)
        return found.value, tuple(a - b for a, b in zip(found.point, found.point[size:]))
