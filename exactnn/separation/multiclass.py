"""More than two classes, by one hyperplane at a time: pair by pair, or each against the rest."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, Unpack

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import InputError, LimitError
from exactnn.base.numerals import format_label, format_linear
from exactnn.base.result import Json
from exactnn.certificates.demands import MAX_CLASSES
from exactnn.exact.reading import Floats
from exactnn.runtime.progress import Progress, watch
from exactnn.separation import proofs
from exactnn.separation.hyperplane import Separation, refuse_open_ends
from exactnn.separation.inputs import Conditions, labelled_table, table_group, with_conditions
from exactnn.separation.problem import Task
from exactnn.separation.proofs import Certified
from exactnn.separation.solver import decide
from exactnn.tables.labels import Label, label_text
from exactnn.tables.table import Table


@dataclass(frozen=True, repr=False, eq=False)
class Separations(Certified, Mapping[Any, Separation]):
    """A Separation under each label, or each pair of labels, of which the first is positive."""

    cuts: dict[Any, Separation]

    @property
    def separable(self) -> bool:
        """Whether all of them are."""
        return all(self.cuts.values())

    def __bool__(self) -> bool:
        return self.separable

    def __getitem__(self, key: Any) -> Separation:
        return self.cuts[key]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.cuts)

    def __len__(self) -> int:
        return len(self.cuts)

    def _certificate(self) -> Json:
        return proofs.together(cut.certificate for cut in self.values())

    def __str__(self) -> str:
        lines = []
        for key, cut in self.items():
            labels = key if isinstance(key, tuple) else (key,)
            names = [*(format_label(label_text(label)) for label in labels), "the rest"][:2]
            if cut.witness is None:
                form = format_linear(cut.weights or (), cut.task.columns, cut.bias or 0)
                verdict = f"separable by {form}"
            else:
                sides = (cut.witness.positive, cut.witness.negative)
                rows = " against ".join(", ".join(map(str, side)) or "none" for side in sides)
                verdict = f"not separable, by rows {rows}"
            lines.append(f"{' against '.join(names)}: {verdict}")
        return "\n".join(lines)

    def to_json(self) -> Json:
        return {"separable": self.separable, "cuts": [cut.to_json() for cut in self.values()]}


def separate_pairs(
    points: Any,
    labels: Any = None,
    *,
    columns: Sequence[str] | None = None,
    floats: Floats = "auto",
    timeout: float | None = None,
    progress: Progress = False,
    **conditions: Unpack[Conditions],
) -> Separations:
    """Decide for each two classes whether a hyperplane separates them.

    The classes are points with their ``labels``, a Table or a frame, or a dict of lists of points.

    >>> separate_pairs([[0], [2], [1], [3]], ["a", "a", "b", "c"])
    a against b: not separable, by rows 0, 1 against 2
    a against c: separable by -2*x1 + 5
    b against c: separable by -x1 + 2
    """
    table = labelled_table(points, labels, columns, floats)
    classes, task = class_task(table, conditions, floats)
    names = tuple(map(label_text, classes))
    tasks = {
        (classes[a], classes[b]): replace(
            task, groups=(task.groups[a], task.groups[b]), other_labels=names
        )
        for a, b in combinations(range(len(classes)), 2)
    }
    with watch("separating", timeout, progress) as budget:
        return _decide_each(table, iter(tasks.items()), len(tasks), budget)


def separate_from_rest(
    points: Any,
    labels: Any = None,
    *,
    columns: Sequence[str] | None = None,
    floats: Floats = "auto",
    timeout: float | None = None,
    progress: Progress = False,
    **conditions: Unpack[Conditions],
) -> Separations:
    """Decide for each class whether a hyperplane separates it from all the others.

    >>> [cut.separable for cut in separate_from_rest([[0], [1], [2]], [1, 2, 3]).values()]
    [True, False, True]
    """
    table = labelled_table(points, labels, columns, floats)
    classes, task = class_task(table, conditions, floats)
    indices = table.groups()

    def tasks() -> Iterator[tuple[Label, Task]]:
        for label, group in zip(classes, task.groups):
            rest = np.sort(np.concatenate([indices[other] for other in classes if other != label]))
            yield label, replace(task, groups=(group, table_group(table, rest)))

    with watch("separating", timeout, progress) as budget:
        return _decide_each(table, tasks(), len(classes), budget)


def class_task(table: Table, conditions: Conditions, floats: Floats) -> tuple[list[Label], Task]:
    """The labels that some row has, and a task with a group for each."""
    indices = {label: rows for label, rows in table.groups().items() if len(rows)}
    if len(indices) < 2:
        raise InputError(f"this takes at least two classes, but there is {len(indices) or 'none'}")
    if len(indices) > MAX_CLASSES:
        raise LimitError(f"{len(indices):,} classes are past the limit of {MAX_CLASSES:,}")
    groups = tuple(table_group(table, rows) for rows in indices.values())
    return list(indices), with_conditions(table, groups, conditions, floats)


def _decide_each(
    table: Table, tasks: Iterator[tuple[Any, Task]], count: int, budget: Budget
) -> Separations:
    cuts: dict[Any, Separation] = {}
    for key, task in tasks:
        if task.shared:
            raise InputError("separate units cannot share a threshold: use separate_layer")
        budget.report(len(cuts) / count)
        answer = decide(task, budget)
        refuse_open_ends(table, task, answer.shares)
        cuts[key] = Separation.of(task, answer)
    return Separations(cuts)
