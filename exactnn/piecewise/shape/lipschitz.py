"""The exact Lipschitz constant."""

import math
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from exactnn.base.arguments import read_norm
from exactnn.base.budget import GRACE, Budget
from exactnn.base.errors import InputError, OutOfTime
from exactnn.base.numerals import (
    format_bound,
    format_numbers,
    format_point,
    format_readable,
)
from exactnn.base.result import Json, Result
from exactnn.cells.cells import Cells
from exactnn.cells.contacts import Faces
from exactnn.cells.gradients import estimate_gradients
from exactnn.cells.kernel import records as r
from exactnn.cells.maps import Maps
from exactnn.cells.running import WalkJob
from exactnn.cells.walk import Walk
from exactnn.circuit.circuit import Circuit
from exactnn.circuit.lowering import lower
from exactnn.exact.linear import primitive
from exactnn.exact.rationals import Vector
from exactnn.geometry.box import read_domain
from exactnn.geometry.homogeneous import negated
from exactnn.geometry.polyhedron import Polyhedron
from exactnn.network.network import Network
from exactnn.piecewise.shape.claims import one_output, pair_within
from exactnn.piecewise.shape.slopes import Norm, Slopes
from exactnn.runtime.jobs import Resources, resources_for
from exactnn.runtime.progress import Progress


@dataclass(frozen=True, repr=False)
class Lipschitz(Result):
    """The least L with ``|f(x) - f(y)| <= L ||x - y||`` for all x and y of the domain."""

    value: Fraction | float
    """L, or for the 2-norm its square, which is rational. ``math.inf`` if the output jumps."""
    norm: Norm
    points: tuple[Vector, ...]
    """Two points between which that slope is reached; one at which it jumps; none if L is 0."""

    def __str__(self) -> str:
        if isinstance(self.value, float):
            return f"no Lipschitz constant: the output jumps at {format_point(self.points[0])}"
        name = {"1": "1-norm", "2": "2-norm", "inf": "max-norm"}[self.norm]
        value = format_readable(self.value)
        text = f"{'squared ' * (self.norm == '2')}Lipschitz constant {value} in the {name}"
        return (
            f"{text}, between {' and '.join(map(format_point, self.points))}"
            if self.value
            else text
        )

    def to_json(self) -> Json:
        return {
            "value": format_bound(self.value),
            "norm": self.norm,
            "squared": self.norm == "2",
            "points": [format_numbers(point) for point in self.points],
        }


def lipschitz(
    network: Network,
    domain: Any = None,
    norm: Any = "inf",
    *,
    output: Any = None,
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
) -> Lipschitz:
    """The Lipschitz constant of one output, for the input norm 1, "inf" or 2 (then squared).

    Only moves within the domain count, and only patterns that fill a region. Past the timeout this
    raises OutOfTime, with the steepest slope that was seen.

    >>> lipschitz(Network.from_expression("relu(x) - relu(-x)")).value
    Fraction(1, 1)
    >>> lipschitz(Network.from_expression("abs(3*x - 4*y)"), norm=2).value
    Fraction(25, 1)
    """
    norm, function = read_norm(norm), one_output(network, output, "a Lipschitz constant")
    domain, circuit = read_domain(domain, network.input_names), lower(function)
    if domain.is_empty:
        raise InputError("the domain is empty, so there is no Lipschitz constant")
    with resources_for("Lipschitz constant", timeout, progress, workers, executor) as resources:
        if not circuit.is_continuous and (jump := _jump(Faces(circuit, domain, resources))):
            return Lipschitz(math.inf, norm, (jump,))
        steepest = _Steepest(circuit, domain, norm, resources)
        return steepest.result(resources)


def _jump(faces: Faces) -> Vector | None:
    """A point at which the output is not its limit from some region. With none it is continuous."""
    for face in np.flatnonzero(faces.codimensions).tolist():
        for region, part in faces.around(face, 0):
            row = primitive([a - b for a, b in zip(faces.form(face), faces.form(region))])
            for side in (row, negated(row)) if any(row) else ():
                if (point := part.cut([side], strict=1).interior_point) is not None:
                    return point
    return None


class _Steepest(WalkJob):
    """Of equally steep cells it keeps the first of the walk, whatever the number of workers."""

    def __init__(
        self, circuit: Circuit, domain: Polyhedron, norm: Norm, resources: Resources
    ) -> None:
        super().__init__(Walk(circuit, domain), r.KEEP_SIGNS)
        self._maps, self._norm = Maps(self.walk, resources.budget), norm
        self._slopes = Slopes(domain, norm, resources.budget)
        self._value = Fraction(0)
        self._best: tuple[Cells, int, Vector] | None = None

    def take(self, cells: Cells) -> bool:
        scale = self._maps.scale ** (2 if self._norm == "2" else 1)
        rivals = np.flatnonzero(self._slopes.may_be_steepest(*estimate_gradients(cells)))
        gradients = self._maps.outputs(cells.signs[rivals])[:, 0, 1:]
        place, slope, direction = self._slopes.steepest(gradients)
        is_earlier = self._best is not None and cells.batch.task < self._best[0].batch.task
        if (slope / scale, is_earlier) > (self._value, False):
            self._value, self._best = slope / scale, (cells, int(rivals[place]), direction)
        return False

    def result(self, resources: Resources) -> Lipschitz:
        try:
            self.run(resources)
        except OutOfTime as error:
            name = "its square" if self._norm == "2" else "the constant"
            found = f"{name} is at least {format_readable(self._value)}"
            with suppress(OutOfTime):
                if points := self._points(Budget(GRACE)):
                    found += f", between {' and '.join(map(format_point, points))}"
            raise OutOfTime(f"{error}; {found}") from None
        return Lipschitz(self._value, self._norm, self._points(resources.budget))

    def _points(self, budget: Budget) -> tuple[Vector, ...]:
        if self._best is None:
            return ()
        cells, index, direction = self._best
        with budget.enforced():
            return pair_within(cells.polyhedron_for_programs(index), primitive(direction))
