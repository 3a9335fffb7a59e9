"""Writing a problem and its answer as a certificate, and the base of results that have one."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from exactnn.base.decimals import for_people
from exactnn.base.numerals import format_label, format_number, format_numbers
from exactnn.base.result import Json, Result
from exactnn.certificates.fields import certificate
from exactnn.certificates.prose import proof
from exactnn.exact.rationals import Number
from exactnn.separation.problem import Group, Problem
from exactnn.separation.solver import FarkasMultiplier, members_of

CLASS_KEYS = ("columns", "positive", "negative")
"""The attributes with which the JSON of a TwoClassResult ends."""


class Certified(Result):
    """A result with a certificate, which can be written out as an argument."""

    @cached_property
    @for_people(False)
    def certificate(self) -> Json:
        """The proof, as plain JSON that ``check`` confirms. It is written on first use."""
        return self._certificate()

    @abstractmethod
    def _certificate(self) -> Json: ...

    def to_text(self) -> str:
        """The claim and its argument, citing row numbers and column names."""
        return proof(self.certificate)

    def to_latex(self) -> str:
        """The same as a LaTeX fragment."""
        return proof(self.certificate, latex=True)


class Support(NamedTuple):
    """Some points of each side, by index in their list or by row number in a table."""

    positive: tuple[int, ...]
    negative: tuple[int, ...]


class TwoClassResult(Certified):
    """A result about a positive and a negative class."""

    _problem: Problem

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the inputs, or the formulas of the features if there are any."""
        return self._problem.columns

    @property
    def positive(self) -> str | None:
        """For a table, the label of the positive rows."""
        return " or ".join(self._problem.groups[0].labels or ()) or None

    @property
    def negative(self) -> str | None:
        """For a table, the labels of the negative rows."""
        return " or ".join(self._problem.groups[1].labels or ()) or None

    def _side(self, group: int) -> str:
        if labels := self._problem.groups[group].labels:
            return f"the rows labelled {' or '.join(map(format_label, labels))}"
        return f"the {('positive', 'negative')[group]} points"


def about(
    problem: Problem,
    kind: str,
    unknowns: Sequence[Number] | None = None,
    farkas: Sequence[FarkasMultiplier] | None = None,
    **fields: Any,
) -> Json:
    """A certificate that holds all of the problem's points."""
    ends = [[end if end is None else format_number(end) for end in pair] for pair in problem.bounds]
    optional = {
        "model": problem.model != "unit" and problem.model,
        "fires": problem.fires,
        "bounds": ends,
        "shared_threshold": problem.shared,
        "radius": format_numbers(problem.radius or ()),
        "label_columns": list(problem.label_columns),
        "other_labels": list(problem.other_labels),
    }
    given: Json = {key: value for key, value in optional.items() if value}
    if problem.model == "layer":
        given |= {"on": list(problem.on), "off": list(problem.off)}
    if unknowns is not None:
        units = ([unknowns[place] for place in places] for places in problem.units)
        given["units"] = [unit(numbers[:-1], numbers[-1]) for numbers in units]
    if farkas is not None:
        given["multipliers"] = [_multiplier(problem, each) for each in farkas]
    if problem.mapping is not None:
        given |= problem.mapping.to_json()
    columns, classes = list(problem.given.columns), list(map(_class, problem.given.groups))
    return certificate(kind, columns=columns, classes=classes, **given, **fields)


def refutation(
    problem: Problem, farkas: Sequence[FarkasMultiplier], kind: str = "inseparable", **fields: Any
) -> Json:
    """A certificate that holds only the points of a witness."""
    members = members_of(problem, farkas)
    places = [{place: new for new, place in enumerate(indices)} for indices in members]
    moved = [each._replace(place=places[each.group][each.place]) for each in farkas]
    return about(problem.take(members), kind, farkas=moved, **fields)


def _multiplier(problem: Problem, each: FarkasMultiplier) -> Json:
    entry = multiplier_json(each.group, each.place, each.weight)
    if problem.model != "unit":
        entry["unit"] = each.unit
    if problem.sets[each.group].has_boxes:
        entry["point"] = format_numbers(each.point)
    return entry


def multiplier_json(group: int, place: int, weight: Number) -> Json:
    return {"class": group, "index": place, "weight": format_number(weight)}


def unit(weights: Sequence[Number], bias: Number) -> Json:
    return {"weights": format_numbers(weights), "bias": format_number(bias)}


def together(parts: Iterable[Json]) -> Json:
    return certificate("all", parts=list(parts))


def _class(group: Group) -> Json:
    labels = {} if group.labels is None else {"labels": list(group.labels)}
    return labels | {"rows": group.rows.tolist(), "points": group.points.texts()}
