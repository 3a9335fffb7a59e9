"""The labelled points that a certificate is about."""

import math
import operator
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from exactnn.base.memory import collector_paused
from exactnn.base.numerals import Verbatim, format_label, format_names, format_numbers
from exactnn.base.result import Json
from exactnn.base.wording import counted
from exactnn.certificates.fields import Number, demand, field, items, number, texts, vector
from exactnn.certificates.timing import in_time

Point = tuple[Number, ...]


class Span(NamedTuple):
    """A closed box. A point is a box whose corners are one object."""

    low: Point
    high: Point

    def least(self, weights: Sequence[Number]) -> Number:
        """The least value of weights.x in the box."""
        corner: Sequence[Number] = self.low
        if self.high is not self.low:
            corner = [low if w > 0 else high for w, low, high in zip(weights, self.low, self.high)]
        bottoms = [x.denominator for x in corner]
        scale = math.lcm(*bottoms)
        if scale == 1:
            return sum(map(operator.mul, weights, corner))
        whole = [x.numerator * (scale // bottom) for x, bottom in zip(corner, bottoms)]
        return Fraction(sum(map(operator.mul, weights, whole)), scale)


class Class(NamedTuple):
    name: str
    """As a statement has it."""
    labels: list[str] | None
    """The labels that its rows have in a table."""
    spans: list[Span]
    rows: list[int] | None

    def cite(self, index: int) -> str:
        if not self.labels:
            return f"{self.name} point {self.rows[index] if self.rows else index}"
        if not self.rows:
            return f"point {index} of those labelled {self.name}"
        return f"row {self.rows[index]} (label {self.name})"

    @property
    def label(self) -> str:
        """For the kinds in which a label says what is wanted at its points."""
        demand(self.labels and len(self.labels) == 1, "each class must have one label")
        return "".join(self.labels or ())

    def __str__(self) -> str:
        boxes = any(span.low != span.high for span in self.spans)
        nouns = ("box", "boxes") if boxes else ("point", "points")
        if self.labels:
            return f"{counted(len(self.spans), *nouns)} labelled {self.name}"
        return counted(len(self.spans), *(f"{self.name} {noun}" for noun in nouns))


def read_columns(certificate: Json) -> list[Verbatim]:
    """Names that keep a formula true: none can pass for a term, or for another column."""
    return format_names(texts(field(certificate, "columns"), "the columns"))


@collector_paused()
def read_classes(certificate: Json, count: int | None = None) -> list[Class]:
    """The classes as they are written, before any radius widens their points."""
    size = len(read_columns(certificate))
    entries = items(field(certificate, "classes"), count, "the classes")
    names = ["positive", "negative"] if len(entries) == 2 else []
    classes = []
    for place, entry in enumerate(entries):
        spans = [_span(point, size) for point in in_time(field(entry, "points", list))]
        labels, rows = field(entry, "labels", default=None), field(entry, "rows", default=None)
        name = names[place] if names else f"class {place}"
        if labels is not None:
            name = " or ".join(map(format_label, texts(labels, "the labels"))) or name
        if rows is not None:
            numbered = all(type(row) is int for row in items(rows, len(spans), "the rows"))
            demand(numbered and max(map(abs, rows), default=0) < 2**63, "rows must be integers")
        classes.append(Class(name, labels, spans, rows))
    return classes


def read_point_classes(certificate: Json, count: int | None = None) -> list[Class]:
    """The classes of a claim that makes no sense for boxes."""
    classes = read_classes(certificate, count)
    demand_points(classes)
    return classes


def demand_points(classes: list[Class]) -> None:
    points = all(span.low == span.high for group in classes for span in group.spans)
    demand(points, "this kind is about points, not boxes")


def read_widened_classes(certificate: Json, count: int | None) -> tuple[list[Class], str]:
    """The classes with the radius added to every cell, and a phrase that says so."""
    classes = read_classes(certificate, count)
    if "radius" not in certificate:
        return classes, ""
    radius = vector(certificate["radius"], len(read_columns(certificate)), "the radius")
    demand(all(entry >= 0 for entry in radius), "a radius is negative")

    def widened(span: Span) -> Span:
        low = tuple(x - r for x, r in zip(span.low, radius))
        return Span(low, tuple(x + r for x, r in zip(span.high, radius)))

    sizes = format_numbers(radius[:1] if len(set(radius)) == 1 else radius)
    classes = [group._replace(spans=[*map(widened, in_time(group.spans))]) for group in classes]
    return classes, f"each cell may be off by {', '.join(sizes)}"


def _span(cells: Any, size: int) -> Span:
    if list not in map(type, items(cells, size, "a point")):
        point = tuple(map(number, cells))
        return Span(point, point)
    ends = [vector(c, 2, "an interval") if type(c) is list else [number(c)] * 2 for c in cells]
    demand(all(low <= high for low, high in ends), "an interval is empty")
    return Span(*zip(*ends))
