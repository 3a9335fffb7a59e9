"""The exact Lipschitz constant."""

from __future__ import annotations

import math
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

import numpy as np

from exactnn.base.arguments import read_norm
from exactnn.base.budget import GRACE, Budget
from exactnn.base.errors import InputError, OutOfTime
from exactnn.base.like import OutputLike
from exactnn.base.numerals import (
    format_bound,
    format_point,
)
from exactnn.base.public import public
from exactnn.base.result import Result
from exactnn.cells.cells import Cells
from exactnn.cells.faces import Faces
from exactnn.cells.maps import AffineMaps
from exactnn.cells.running import WalkJob
from exactnn.cells.walk import Walk
from exactnn.circuit.circuit import Circuit
from exactnn.circuit.floats import SUM_ROUNDING
from exactnn.circuit.lowering import lower
from exactnn.exact.linear import dot, nullspace, primitive, solve
from exactnn.exact.rationals import Vector
from exactnn.geometry.homogeneous import Row, negated, unit
from exactnn.geometry.sets import DomainLike, Polyhedron, read_domain
from exactnn.lp.rows import maximize_rows
from exactnn.network.network import Network
from exactnn.piecewise.common import NORM_NAMES, NormLike
from exactnn.piecewise.shape.claims import one_output, pair_within
from exactnn.runtime.jobs import resources_for
from exactnn.runtime.progress import Progress

_LOST_IN_A_SQUARE = 2.0**-500
"""A bound on what underflow takes from a 2-norm."""


@dataclass(frozen=True, repr=False)
class Lipschitz(Result):
    """The least L with ``|f(x) - f(y)| <= L ||x - y||`` for all x and y of the domain.

    If time ran out, asking for its truth value raises `OutOfTime`.

    Attributes
    ----------
    value : Fraction, float or None
        L, or for the 2-norm its square, which is rational. ``math.inf`` if the output jumps, and
        None if it was not found in time.
    norm : {"1", "2", "inf"}
        The norm on the inputs.
    points : tuple of tuples of Fraction
        Two points between which the slope ``bounds[0]`` is reached, or one at which the output
        jumps. There are none if the slope is 0, and may be none if time ran out.
    status : {"attained", "unbounded", "timeout"}
        It is "unbounded" if the output jumps.
    bounds : pair of Fraction or infinite float
        The value is proved to lie in this range.

    Examples
    --------
    >>> import exactnn as xn
    >>> xn.lipschitz(xn.Network.from_expression("step(x > 2)"))
    no Lipschitz constant: the output jumps at (2)
    """

    value: Fraction | float | None
    norm: Literal["1", "2", "inf"]
    points: tuple[Vector, ...]
    status: Literal["attained", "unbounded", "timeout"]
    bounds: tuple[Fraction | float, Fraction | float]

    _JSON = ("value", "norm", "squared", "points", "status", "bounds")

    @property
    def squared(self) -> bool:
        """Whether ``value`` and ``bounds`` are squares, as they are in the 2-norm."""
        return self.norm == "2"

    def __str__(self) -> str:
        if self.status == "unbounded":
            return f"no Lipschitz constant: the output jumps at {format_point(self.points[0])}"
        name, norm = f"{'squared ' * self.squared}Lipschitz constant", NORM_NAMES[self.norm]
        value = format_bound(self.bounds[0], readable=True)
        where = f", between {' and '.join(map(format_point, self.points))}" if self.points else ""
        if self.status == "timeout":
            return f"out of time: the {name} in the {norm} is at least {value}{where}"
        return f"{name} {value} in the {norm}{where}"


@public
def lipschitz(
    network: Network,
    domain: DomainLike = None,
    norm: NormLike = "inf",
    *,
    output: OutputLike = None,
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
) -> Lipschitz:
    """Find the exact Lipschitz constant of one output.

    Only moves within the domain count, and only activation patterns that fill a region. It visits
    every region, so it suits few free inputs. A step network that does not jump has a finite
    constant.

    Parameters
    ----------
    network, domain
    norm : {"inf", 1, 2}
        The norm on the inputs. The constant is then the largest 1-norm of a gradient, the largest
        max-norm, or the largest 2-norm squared.
    output, timeout, workers, executor, progress

    Returns
    -------
    Lipschitz
        Its ``value``, and two ``points`` between which it is reached. Past the timeout, its
        ``bounds`` start at the steepest slope that was seen.

    Examples
    --------
    >>> import exactnn as xn
    >>> net = xn.Network.from_expression("abs(3*x - 4*y)")
    >>> [int(xn.lipschitz(net, norm=norm).value) for norm in ("inf", 1, 2)]
    [7, 4, 25]
    """
    name, function = read_norm(norm), one_output(network, output, "a Lipschitz constant")
    domain, circuit = read_domain(domain, network.input_names), lower(function)
    if domain.is_empty:
        raise InputError("the domain is empty, so there is no Lipschitz constant")
    with resources_for("Lipschitz constant", timeout, progress, workers, executor) as resources:
        job, points = _SteepestCellJob(circuit, domain, name, resources.budget), None
        try:
            if not circuit.is_continuous and (jump := _jump(Faces(circuit, domain, resources))):
                return Lipschitz(math.inf, name, (jump,), "unbounded", (math.inf, math.inf))
            job.run(resources)
            points = job.points(resources.budget)
            return Lipschitz(job.slope, name, points, "attained", (job.slope, job.slope))
        except OutOfTime:
            with suppress(OutOfTime):
                points = job.points(Budget(GRACE))
            return Lipschitz(None, name, points or (), "timeout", (job.slope, math.inf))


def _jump(faces: Faces) -> Vector | None:
    """A point at which the output is not its limit from some region. With none it is continuous."""
    for face in np.flatnonzero(faces.codimensions).tolist():
        for region, part in faces.around(face, 0):
            row = primitive([a - b for a, b in zip(faces.form(face), faces.form(region))])
            for side in (row, negated(row)) if any(row) else ():
                if (point := part.cut([side], strict=1).interior_point) is not None:
                    return point
    return None


class _SteepestCellJob(WalkJob):
    """Of equally steep cells it keeps the first of the walk, whatever the number of workers."""

    def __init__(self, circuit: Circuit, domain: Polyhedron, norm: str, budget: Budget) -> None:
        super().__init__(Walk(circuit, domain), "signs")
        self._norm, self._budget = norm, budget
        self._slopes = _Slopes(domain, norm, budget)
        self.slope = Fraction(0)
        self._best: tuple[Cells, int, Vector] | None = None

    def take(self, cells: Cells) -> bool:
        maps = AffineMaps.of([cells], self._budget)
        scale = maps.scale ** (2 if self._norm == "2" else 1)
        candidates = np.flatnonzero(self._slopes.may_be_steepest(*cells.gradient_estimates()))
        place, slope, direction = self._slopes.steepest(maps.gradients(candidates))
        is_earlier = self._best is not None and cells.position < self._best[0].position
        if (slope / scale, is_earlier) > (self.slope, False):
            self.slope, self._best = slope / scale, (cells, int(candidates[place]), direction)
        return False

    def points(self, budget: Budget) -> tuple[Vector, ...]:
        """Two points between which the slope is reached. There are none if it is 0."""
        if self._best is None:
            return ()
        cells, index, direction = self._best
        with budget.enforced():
            return pair_within(cells.polyhedron_for_programs(index), primitive(direction))


class _Slopes:
    """The largest rise of a linear function over a unit step along a domain, which may be flat.

    For the 2-norm it is squared.
    """

    def __init__(self, domain: Polyhedron, norm: str, budget: Budget) -> None:
        self._norm, self._budget, self._size = norm, budget, domain.ambient_dimension
        self._basis = None if domain.chart is None else domain.chart.basis
        self._free = np.ones(self._size, np.int64)
        """1 for each input that is not fixed."""
        if self._basis is not None:
            self._free[:] = [any(way[axis] for way in self._basis) for axis in range(self._size)]
        self._is_tilted = self._free.sum() > domain.dimension
        """Whether the domain is flat in a direction that is not an axis."""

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
        error = errors.sum() + SUM_ROUNDING * norms.max() + _LOST_IN_A_SQUARE
        return ~(norms < norms.max() - 3 * error) | self._is_tilted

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
