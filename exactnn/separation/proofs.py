"""Writing a task and its answer as a certificate."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from exactnn.base.numerals import format_label, format_number, format_numbers
from exactnn.base.result import Json, Result
from exactnn.certificates.fields import certificate
from exactnn.certificates.prose import proof
from exactnn.exact.linear import Number
from exactnn.separation.problem import Group, Task
from exactnn.separation.solver import Share, members_of


def about(task: Task, kind: str, **fields: Any) -> Json:
    """A certificate that holds all of the task's points."""
    ends = [[end if end is None else format_number(end) for end in pair] for pair in task.bounds]
    optional = {
        "model": task.model != "unit" and task.model,
        "fires": task.fires,
        "bounds": ends,
        "shared_threshold": task.shared,
        "radius": format_numbers(task.radius or ()),
        "label_columns": list(task.label_columns),
        "other_labels": list(task.other_labels),
    }
    given = {key: value for key, value in optional.items() if value}
    if task.model == "layer":
        given |= {"on": list(task.on), "off": list(task.off)}
    classes = list(map(_class, task.groups))
    return certificate(kind, columns=list(task.columns), classes=classes, **given, **fields)


def refutation(
    task: Task, shares: Sequence[Share], kind: str = "inseparable", **fields: Any
) -> Json:
    """A certificate that holds only the points of a witness."""
    members = members_of(task, shares)
    places = [{place: new for new, place in enumerate(indices)} for indices in members]
    moved = [share._replace(place=places[share.group][share.place]) for share in shares]
    return about(task.take(members), kind, multipliers=multipliers(task, moved), **fields)


def multipliers(task: Task, shares: Iterable[Share]) -> list[Json]:
    entries = []
    for share in shares:
        entry = multiplier(share.group, share.place, share.weight)
        if task.model != "unit":
            entry["unit"] = share.unit
        if task.clouds[share.group].has_boxes:
            entry["point"] = format_numbers(share.point)
        entries.append(entry)
    return entries


def multiplier(group: int, place: int, weight: Number) -> Json:
    return {"class": group, "index": place, "weight": format_number(weight)}


def units(task: Task, unknowns: Sequence[Number]) -> list[Json]:
    return [unit([unknowns[p] for p in places[:-1]], unknowns[places[-1]]) for places in task.units]


def unit(weights: Sequence[Number], bias: Number) -> Json:
    return {"weights": format_numbers(weights), "bias": format_number(bias)}


def together(parts: Iterable[Json]) -> Json:
    return certificate("all", parts=list(parts))


def _class(group: Group) -> Json:
    labels = {} if group.labels is None else {"labels": list(group.labels)}
    return labels | {"rows": group.rows.tolist(), "points": group.cloud.texts()}


class Certified(Result):
    """A result with a certificate, which can be written out as an argument."""

    @cached_property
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

    def to_json(self) -> Json:
        return {"positive": list(self.positive), "negative": list(self.negative)}


def side_name(task: Task, group: int) -> str:
    labels = task.groups[group].labels
    if not labels:
        return f"the {('positive', 'negative')[group]} points"
    return f"the rows labelled {' or '.join(map(format_label, labels))}"


def described(task: Task) -> Json:
    """The column names, and for a table which labels count as positive and as negative."""
    data: Json = {"columns": list(task.columns)}
    for key, group in zip(("positive", "negative"), task.groups):
        if group.labels is not None:
            data[key] = " or ".join(group.labels) or None
    return data
