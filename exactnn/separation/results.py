"""What the answers about separation have in common."""

from abc import abstractmethod
from functools import cached_property
from typing import NamedTuple

from exactnn.base.numerals import format_label
from exactnn.base.result import Json, Result
from exactnn.certificates.prose import proof
from exactnn.separation.task import Task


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
