"""The fewest lines that fence one group in the plane off from another.

Each outer point is cut off by the lines whose normals lie in one open arc, so the fewest lines are
the fewest directions that meet all the arcs. That takes no search, and the count is exact.
"""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from exactnn.base.budget import Budget
from exactnn.base.errors import InputError, Unsupported
from exactnn.base.numerals import format_point
from exactnn.base.result import Json
from exactnn.exact.intervals import simplest_between
from exactnn.exact.linear import primitive
from exactnn.exact.reading import Floats
from exactnn.geometry.inequality import Inequality
from exactnn.geometry.polyhedron import Polyhedron
from exactnn.network.network import Network
from exactnn.runtime.progress import Progress, watch
from exactnn.separation import proofs
from exactnn.separation.hyperplane import Separation
from exactnn.separation.inputs import refuse_boxes, two_classes
from exactnn.separation.results import Certified, described, side_name
from exactnn.separation.solver import decide
from exactnn.separation.task import Task
from exactnn.tables.labels import ask_for_positive
from exactnn.tables.naming import names_for
from exactnn.threshold.arcs import Point, pierce
from exactnn.threshold.tangents import Hull


@dataclass(frozen=True, repr=False)
class Fence(Certified):
    """The fewest open halfplanes whose common part holds one group and none of the other."""

    lines: tuple[Inequality, ...] | None
    """Each holds on every inner point, and on each outer point one fails. No point is on the line
    that cuts it off. None if there is no fence."""
    obstacle: Separation | None
    """The proof that one outer point lies in the inner group's hull."""
    task: Task = field(compare=False)

    @property
    def possible(self) -> bool:
        return self.lines is not None

    @property
    def count(self) -> int | None:
        """The number of lines, which is proved least."""
        return None if self.lines is None else len(self.lines)

    @property
    def polygon(self) -> Polyhedron:
        """The open set inside the fence, which may be unbounded."""
        return Polyhedron(self._lines(), 2)

    def __bool__(self) -> bool:
        return self.possible

    def to_network(self) -> Network:
        """A threshold unit for each line, and an output that fires where they all do."""
        lines = self._lines() or (Inequality.of_row((1, 0, 0), True),)
        hidden = [line.weights for line in lines], [line.bias for line in lines], "step>"
        output = [[1] * len(lines)], [1 - len(lines)], "step>"
        names = names_for(self.task.columns, self.task.label_columns, [len(lines), 1])
        return Network.from_layers([hidden, output], **names)

    def _lines(self) -> tuple[Inequality, ...]:
        if self.lines is None:
            raise InputError("an outer point lies in the inner group's hull, so there is no fence")
        return self.lines

    def _certificate(self) -> Json:
        if self.obstacle is not None:
            return self.obstacle.certificate
        units = [proofs.unit(line.weights, line.bias) for line in self._lines()]
        return proofs.about(self.task, "fence", units=units)

    def __str__(self) -> str:
        inner, outer = (side_name(self.task, group) for group in (0, 1))
        if self.obstacle is not None and self.obstacle.witness is not None:
            witness = self.obstacle.witness
            return (
                f"No lines fence {inner} off from {outer}: row {min(witness.negative)}, "
                f"{format_point(witness.point or ())}, lies in the hull of the inner rows "
                f"{', '.join(map(str, witness.positive))}."
            )
        count = "1 line fences" if self.count == 1 else f"{self.count} lines fence"
        lines = [f"  {line}" for line in self._lines()]
        return "\n".join([f"{count} {inner} off from {outer}: the fewest, proved exactly", *lines])

    def to_json(self) -> Json:
        data: Json = {"possible": self.possible, **described(self.task)}
        if self.obstacle is not None:
            return data | {"witness": self.obstacle.to_json()["witness"]}
        lines = [line.to_json() for line in self._lines()]
        return data | {"count": self.count, "minimal": True, "lines": lines}


def fence(
    inner: Any,
    outer: Any = None,
    *,
    floats: Floats = "auto",
    timeout: float | None = None,
    progress: Progress = False,
) -> Fence:
    """Find the fewest lines with all inner points inside each, and each outer point outside one.

    There is a fence unless an outer point lies in the inner points' convex hull. A Table may stand
    alone, and then its positive rows are the inner ones.

    >>> fence([(0, 1), (1, 0)], [(0, 0), (1, 1)])
    2 lines fence the positive points off from the negative points: the fewest, proved exactly
      2*x1 + 2*x2 > 1
      2*x1 + 2*x2 < 3
    """
    task = two_classes(inner, outer, None, floats, {})
    ask_for_positive(task.undecided)
    refuse_boxes(task, "a fence")
    if len(task.columns) != 2:
        raise Unsupported(f"a fence needs points in the plane, not {len(task.columns)} inputs")
    values, scale = task.points.integers
    points, count = [(x, y) for x, y in values.tolist()], len(task.clouds[0])
    if not count:
        raise InputError("there are no inner points to fence")
    with watch("fencing", timeout, progress) as budget:
        hull, arcs = Hull(points[:count]), []
        for index, point in enumerate(points[count:]):
            budget.check()
            arc = hull.parting_arc(point)
            if arc is None:
                return Fence(None, _obstacle(task, index, budget), task)
            arcs.append(arc)
        lines = []
        for normal, met in pierce(arcs) if arcs else ():
            budget.check()
            line = _line(normal, hull, [points[count + index] for index in met], scale)
            lines.append(line.with_names(task.columns))
    return Fence(tuple(lines), None, task)


def _obstacle(task: Task, index: int, budget: Budget) -> Separation:
    part = task.take([range(len(task.clouds[0])), [index]])
    return Separation.of(part, decide(part, budget))


def _line(normal: Point, hull: Hull, beyond: list[Point], scale: int) -> Inequality:
    a, b = normal
    inside = max(a * x + b * y for x, y in hull.vertices)
    outside = min(a * x + b * y for x, y in beyond)
    level = simplest_between(Fraction(inside, scale), Fraction(outside, scale))
    return Inequality.of_row(primitive([level, -a, -b]), strict=True)
