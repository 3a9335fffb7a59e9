"""The labelled points of a certificate, and what its claim demands of linear units on them.

A unit is a list of its weights with its bias last, and its pre-activation at x is f(x) = w.x + b.
A demand is one linear inequality on the units, at every point of a class.
"""

import math
import operator
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from exactnn.base.errors import LimitError
from exactnn.base.memory import collector_paused
from exactnn.base.numerals import (
    Verbatim,
    counted,
    format_label,
    format_names,
    format_number,
    format_numbers,
)
from exactnn.base.result import Json
from exactnn.certificates.features import read_feature_map
from exactnn.certificates.fields import (
    Number,
    choice,
    demand,
    field,
    in_time,
    items,
    number,
    position,
    texts,
    vector,
)

Coordinates = tuple[Number, ...]

UnitWeights = list[Number]
MAX_CLASSES = 1_000
"""Each class has a demand on every other class's unit."""


class ClosedBox(NamedTuple):
    """A closed box. A point is a box whose corners are one object."""

    low: Coordinates
    high: Coordinates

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


class PointClass(NamedTuple):
    name: str
    """As a statement has it."""
    labels: list[str] | None
    """The labels that its rows have in a table."""
    boxes: list[ClosedBox]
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
        has_boxes = any(box.low != box.high for box in self.boxes)
        nouns = ("box", "boxes") if has_boxes else ("point", "points")
        if self.labels:
            return f"{counted(len(self.boxes), *nouns)} labelled {self.name}"
        return counted(len(self.boxes), *(f"{self.name} {noun}" for noun in nouns))


def read_columns(certificate: Json) -> list[Verbatim]:
    """Names that keep a formula true: none can pass for a term, or for another column."""
    return format_names(texts(field(certificate, "columns"), "the columns"))


@collector_paused()
def read_classes(certificate: Json, count: int | None = None) -> list[PointClass]:
    """The classes as they are written, before any radius widens their points."""
    size = len(read_columns(certificate))
    entries = items(field(certificate, "classes"), count, "the classes")
    names = ["positive", "negative"] if len(entries) == 2 else []
    classes = []
    for place, entry in enumerate(entries):
        boxes = [_read_box(point, size) for point in in_time(field(entry, "points", list))]
        labels, rows = field(entry, "labels", default=None), field(entry, "rows", default=None)
        name = names[place] if names else f"class {place}"
        if labels is not None:
            name = " or ".join(map(format_label, texts(labels, "the labels"))) or name
        if rows is not None:
            numbered = all(type(row) is int for row in items(rows, len(boxes), "the rows"))
            demand(numbered and max(map(abs, rows), default=0) < 2**63, "rows must be integers")
        classes.append(PointClass(name, labels, boxes, rows))
    return classes


def read_point_classes(certificate: Json, count: int | None = None) -> list[PointClass]:
    """The classes of a claim that makes no sense for boxes."""
    classes = read_classes(certificate, count)
    demand_points(classes)
    return classes


def demand_points(classes: list[PointClass]) -> None:
    points = all(box.low == box.high for group in classes for box in group.boxes)
    demand(points, "this kind is about points, not boxes")


def read_widened_classes(certificate: Json, count: int | None) -> tuple[list[PointClass], str]:
    """The classes with the radius added to every cell, and a phrase that says so."""
    classes = read_classes(certificate, count)
    if "radius" not in certificate:
        return classes, ""
    radius = vector(certificate["radius"], len(read_columns(certificate)), "the radius")
    demand(all(entry >= 0 for entry in radius), "a radius is negative")

    def widened(box: ClosedBox) -> ClosedBox:
        low = tuple(x - r for x, r in zip(box.low, radius))
        return ClosedBox(low, tuple(x + r for x, r in zip(box.high, radius)))

    sizes = format_numbers(radius[:1] if len(set(radius)) == 1 else radius)
    classes = [group._replace(boxes=[*map(widened, in_time(group.boxes))]) for group in classes]
    return classes, f"each cell may be off by {', '.join(sizes)}"


def read_place(entry: Any, classes: Sequence[PointClass]) -> tuple[int, int]:
    """The class that an entry names, and the index of its point there."""
    group = position(field(entry, "class"), len(classes), "a class")
    return group, position(field(entry, "index"), len(classes[group].boxes), "an index")


def _read_box(cells: Any, size: int) -> ClosedBox:
    if list not in map(type, items(cells, size, "a point")):
        point = tuple(map(number, cells))
        return ClosedBox(point, point)
    ends = [vector(c, 2, "an interval") if type(c) is list else [number(c)] * 2 for c in cells]
    demand(all(low <= high for low, high in ends), "an interval is empty")
    return ClosedBox(*zip(*ends))


class Demand(NamedTuple):
    """On all of a class, the units' sums with these signs add up to > 0, or >= 0 if not strict."""

    signs: dict[int, int]
    strict: bool


class Multiplier(NamedTuple):
    """A positive weight on one demand at one point."""

    group: int
    place: int
    unit: int
    weight: Number
    point: Coordinates


class Demands:
    """The classes, the model and the side conditions of a certificate."""

    def __init__(self, certificate: Json) -> None:
        self.columns = read_columns(certificate)
        self.model = choice(certificate, "model", ("unit", "one_hot", "layer", "machine"), "unit")
        self.fires = choice(certificate, "fires", (None, ">", ">="), None)
        self.shared = field(certificate, "shared_threshold", bool, False)
        count = 2 if self.model == "unit" else None
        self.classes, self._widening = read_widened_classes(certificate, count)
        demand(self.classes, "there are no classes")
        if self.model != "layer" and len(self.classes) > MAX_CLASSES:
            raise LimitError(f"the proof is past the limit of {MAX_CLASSES:,} classes")
        self.metric: Sequence[Number] = ()
        self._replacing = self._lift(certificate)
        self.bounds = _read_bounds(certificate, len(self.columns) + 1)
        self.unit_count = 1 if self.model == "unit" else len(self.classes)
        self.demands: dict[tuple[int, int], Demand] = {}
        """Under (class, unit). In a machine the unit is the rival of the class's own."""
        if self.model == "layer":
            self._read_layer(certificate)
            return
        for group in in_time(range(len(self.classes))):
            for unit in range(self.unit_count):
                if self.model != "machine":
                    self._ask(group, unit, group == unit)
                elif group != unit:
                    self.demands[group, unit] = Demand({group: 1, unit: -1}, True)

    @staticmethod
    def on_points(certificate: Json) -> "Demands":
        """One unit on two classes of points, for the kinds that have no side conditions."""
        asked = Demands({key: field(certificate, key) for key in ("columns", "classes")})
        demand_points(asked.classes)
        return asked

    def _lift(self, certificate: Json) -> str:
        """Replace points and columns by their features, if any. Returns a phrase that says so."""
        if (mapping := read_feature_map(certificate, len(self.columns))) is None:
            return ""
        demand_points(self.classes)
        for place, group in enumerate(self.classes):
            images = mapping.images([box.low for box in group.boxes])
            self.classes[place] = group._replace(boxes=[ClosedBox(x, x) for x in images])
        phrase = f"each point is replaced by {mapping.description(self.columns)}"
        self.columns, self.metric = mapping.names(self.columns), mapping.metric
        return phrase

    def _read_layer(self, certificate: Json) -> None:
        on, off = (texts(field(certificate, key), repr(key)) for key in ("on", "off"))
        self.unit_count = len(self.classes[0].label.split(","))
        for place, group in enumerate(self.classes):
            outputs = items(group.label.split(","), self.unit_count, "each label of a layer")
            for unit, output in enumerate(outputs):
                if output in on + off:
                    self._ask(place, unit, output in on)

    def _ask(self, group: int, unit: int, on: bool) -> None:
        self.demands[group, unit] = Demand({unit: 1 if on else -1}, self.fires != (">", ">=")[on])

    def read_units(self, certificate: Json, limit: bool = False) -> list[UnitWeights]:
        """Units that meet the side conditions; for a ``limit``, those that they can move along."""
        units = read_units(certificate, len(self.columns), self.unit_count)
        for unit in units:
            for value, (low, high) in zip(unit, self.bounds):
                demand(low is None or value >= (0 if limit else low), "a lower bound is broken")
                demand(high is None or value <= (0 if limit else high), "an upper bound is broken")
        demand(not self.shared or len({u[-1] for u in units}) == 1, "the thresholds differ")
        return units

    def least_values(
        self, units: Sequence[UnitWeights], key: tuple[int, int]
    ) -> tuple[list[Number], int]:
        """A demand's least value on each point or box of its class, times a positive integer."""
        signs = self.demands[key].signs.items()
        form = [sum(sign * units[u][j] for u, sign in signs) for j in range(len(self.bounds))]
        scale = math.lcm(*(entry.denominator for entry in form))
        *weights, bias = (int(entry * scale) for entry in form)
        return [box.least(weights) + bias for box in in_time(self.classes[key[0]].boxes)], scale

    def confirm(self, units: Sequence[UnitWeights], dropped: Any = ()) -> Fraction | None:
        """Check every demand on every point that is not dropped, and return the least value."""
        least = []
        for (group, unit), wanted in in_time(self.demands.items()):
            values, scale = self.least_values(units, (group, unit))
            for index, value in enumerate(values):
                if value <= 0 and (value or wanted.strict):
                    wrong = f"{self.classes[group].cite(index)} is not on its side"
                    demand((group, index) in dropped, wrong)
            least += [Fraction(min(values), scale)] if values else []
        return min(least, default=None)

    def read_multipliers(self, certificate: Json) -> list[Multiplier]:
        found = []
        for entry in in_time(field(certificate, "multipliers", list)):
            group, index = read_place(entry, self.classes)
            unit = position(field(entry, "unit", default=0), self.unit_count, "a unit")
            demand((group, unit) in self.demands, f"class {group} asks nothing of unit {unit}")
            weight, (low, high) = number(field(entry, "weight")), self.classes[group].boxes[index]
            demand(weight > 0, "a multiplier is not positive")
            point = vector(field(entry, "point", default=list(low)), len(low), "a point")
            inside = all(a <= x <= b for a, x, b in zip(low, point, high))
            demand(inside, f"a point is outside {self.classes[group].cite(index)}")
            found.append(Multiplier(group, index, unit, weight, tuple(point)))
        return found

    def added_up(self, multipliers: Sequence[Multiplier]) -> list[UnitWeights]:
        """The coefficient of each weight and bias in the weighted sum of the demands."""
        total: list[UnitWeights] = [[0] * len(self.bounds) for _ in range(self.unit_count)]
        scale = math.lcm(*(each.weight.denominator for each in multipliers))
        for each in in_time(multipliers):
            for unit, sign in self.demands[each.group, each.unit].signs.items():
                weight = sign * int(each.weight * scale)
                total[unit] = [t + weight * x for t, x in zip(total[unit], (*each.point, 1))]
        if self.shared:
            biases = sum(unit[-1] for unit in total)
            total = [[*unit[:-1], 0 if place else biases] for place, unit in enumerate(total)]
        return [[Fraction(entry, scale) for entry in unit] for unit in total]

    def highest(self, total: Sequence[UnitWeights]) -> Number:
        """The maximum, within the bounds, of a linear form that ``added_up`` gave."""
        most: Number = 0
        for unit in total:
            for coefficient, (low, high) in zip(unit, self.bounds):
                end = 0 if coefficient == 0 else high if coefficient > 0 else low
                demand(end is not None, "the weighted points do not balance")
                most += coefficient * (end or 0)
        return most

    def conditions(self) -> str:
        """The side conditions, as the end of a sentence."""
        *weights, (low, high) = self.bounds
        if len(set(weights)) == 1:
            phrases = [_within("each weight", *weights[0])]
        else:
            phrases = [_within(f"the weight of {c}", *b) for c, b in zip(self.columns, weights)]
        phrases.append(_within("the threshold", high and -high, low and -low))
        phrases += ["all units share one threshold" * self.shared, self._widening]
        phrases.insert(0, self._replacing)
        return ", where " + "; ".join(filter(None, phrases)) if any(phrases) else ""


def read_units(certificate: Json, size: int, count: int | None) -> list[UnitWeights]:
    return [
        [*vector(field(unit, "weights"), size, "the weights"), number(field(unit, "bias"))]
        for unit in items(field(certificate, "units"), count, "the units")
    ]


def _read_bounds(certificate: Json, size: int) -> list[tuple[Any, Any]]:
    bounds = []
    for pair in items(field(certificate, "bounds", default=[[None] * 2] * size), size, "bounds"):
        low, high = (None if end is None else number(end) for end in items(pair, 2, "a bound"))
        demand(low is None or high is None or low <= high, "a pair of bounds is empty")
        bounds.append((low, high))
    return bounds


def _within(name: str, low: Any, high: Any) -> str:
    if low is None:
        return "" if high is None else f"{name} is at most {format_number(high)}"
    if high is None or high == low:
        return f"{name} is {'at least ' * (high is None)}{format_number(low)}"
    return f"{name} is in [{format_number(low)}, {format_number(high)}]"
