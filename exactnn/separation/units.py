"""Several linear units that are found together: a linear machine, or a layer of threshold units."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import combinations
from typing import Any, Unpack

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import InputError
from exactnn.base.numerals import format_label, format_linear, format_number, format_readable
from exactnn.base.public import public
from exactnn.base.result import Json
from exactnn.exact.rationals import Vector
from exactnn.exact.reading import Floats
from exactnn.network.network import Network
from exactnn.runtime.progress import Progress, watch
from exactnn.separation import proofs
from exactnn.separation.hyperplane import refuse_open_ends
from exactnn.separation.inputs import (
    Conditions,
    labelled_table,
    oriented,
    table_group,
    with_conditions,
)
from exactnn.separation.margin import Widest, best_margin, margin_certificate
from exactnn.separation.multiclass import class_task
from exactnn.separation.problem import Task
from exactnn.separation.proofs import Certified
from exactnn.separation.solver import Answer, decide, members_of
from exactnn.tables.columns import names_for
from exactnn.tables.labels import ask_for_positive, label_text
from exactnn.tables.table import Table


@dataclass(frozen=True, repr=False)
class Units(Certified):
    """Weights and a bias for each unit, or rows on which the demands contradict each other."""

    separable: bool
    names: tuple[str, ...]
    """The class or the output of each unit."""
    weights: tuple[Vector, ...] | None
    biases: Vector | None
    margin: Fraction | None
    """The least distance of any sum from its threshold, where the best was asked for."""
    witness: tuple[int, ...] | None
    """The numbers of some rows that no such units get right. None of them can be left out."""
    task: Task = field(compare=False)
    answer: Answer | Widest = field(compare=False)

    @staticmethod
    def of(task: Task, names: Sequence[str], answer: Answer | Widest) -> "Units":
        unknowns = answer.unknowns
        if unknowns is None:
            members = zip(task.groups, members_of(task, answer.shares))
            rows = sorted(row for group, indices in members for row in group.rows[indices].tolist())
            return Units(False, tuple(names), None, None, None, tuple(rows), task, answer)
        weights = tuple(tuple(unknowns[place] for place in unit[:-1]) for unit in task.units)
        biases = tuple(unknowns[unit[-1]] for unit in task.units)
        margin = answer.margin if isinstance(answer, Widest) else None
        return Units(True, tuple(names), weights, biases, margin, None, task, answer)

    def __bool__(self) -> bool:
        return self.separable

    def to_network(self) -> Network:
        """The layer of threshold units; for a linear machine, the classes' scores."""
        if self.weights is None:
            raise InputError("the rows are not separable, so there are no units")
        ask_for_positive(self.task.undecided)
        step = "linear" if self.task.model == "machine" else "step" + (self.task.fires or ">")
        names = names_for(self.task.columns, self.task.label_columns, [len(self.weights)])
        return Network.from_layers([(self.weights, self.biases, step)], **names)

    def _certificate(self) -> Json:
        if isinstance(self.answer, Widest):
            return margin_certificate(self.task, "sum", self.answer)
        if self.answer.unknowns is None:
            return proofs.refutation(self.task, self.answer.shares)
        return proofs.about(
            self.task, "separable", units=proofs.units(self.task, self.answer.unknowns)
        )

    def __str__(self) -> str:
        if self.weights is None or self.biases is None:
            return self.to_text()
        rule = f"each unit fires where its sum is {self.task.fires or '>'} 0"
        if self.task.on not in ((), ("1",)):
            rule += f", on the rows labelled {self.task.on[0]}"
        if self.task.model == "machine":
            rule = "each row's own class has the strictly largest sum"
        lines = [f"Separable: {rule}."]
        for name, weights, bias in zip(self.names, self.weights, self.biases):
            form = format_linear(weights, self.task.columns, bias)
            lines.append(f"    {format_label(name)}: {form}")
        if self.margin is not None:
            lines.append(f"The largest margin of the sums is {format_readable(self.margin)}.")
        return "\n".join(lines)

    def to_json(self) -> Json:
        data: Json = {"separable": self.separable, "columns": list(self.task.columns)}
        data |= {"positive": self.task.on[0]} if self.task.on else {}
        if self.answer.unknowns is None:
            return data | {"witness": list(self.witness or ())}
        units = zip(self.names, proofs.units(self.task, self.answer.unknowns))
        data["units"] = [{"name": name} | unit for name, unit in units]
        return data if self.margin is None else data | {"margin": format_number(self.margin)}


def linear_machine(
    points: Any,
    labels: Any = None,
    *,
    columns: Sequence[str] | None = None,
    floats: Floats = "auto",
    timeout: float | None = None,
    progress: Progress = False,
    **conditions: Unpack[Conditions],
) -> Units:
    """Find a unit for each class such that every row's own unit has the strictly largest sum.

    >>> linear_machine([[0], [1], [2]], ["low", "middle", "top"]).separable
    True
    """
    table = labelled_table(points, labels, columns, floats)
    classes, task = class_task(table, conditions, floats)
    if task.fires is not None:
        raise InputError("a linear machine compares its sums, so it has no firing rule")
    task = replace(task, model="machine")
    with watch("separating", timeout, progress) as budget:
        answer = _inseparable_pair(task, budget) or decide(task, budget)
    refuse_open_ends(table, task, answer.shares)
    return Units.of(task, list(map(label_text, classes)), answer)


@public
def separate_layer(
    points: Any,
    outputs: Any = None,
    *,
    best: bool = False,
    columns: Sequence[str] | None = None,
    floats: Floats = "auto",
    timeout: float | None = None,
    progress: Progress = False,
    **conditions: Unpack[Conditions],
) -> Units:
    """Find a layer of threshold units that gives each point its row of 0s and 1s.

    With one label for each point in place of a row, each class gets a unit that fires on it alone.
    The side conditions of ``separate`` hold for every unit, and ``threshold="shared"`` gives them
    all one threshold. With ``best``, which needs ``bounds``, the least distance of any sum from its
    threshold is as large as can be.

    >>> separate_layer([(0, 1), (1, 0), (1, 1)], [1, 2, 3], bounds=(-1, 1), best=True).margin
    Fraction(1, 2)
    """
    table = labelled_table(points, outputs, columns, floats)
    if len(table.label_columns) == 1 and len(table.classes) > 2:
        classes, task = class_task(table, conditions, floats)
        names, task = tuple(map(label_text, classes)), replace(task, model="one_hot")
    else:
        names, task = table.label_columns, _layer_task(table, conditions, floats)
    with watch("separating", timeout, progress) as budget:
        answer = best_margin(task, "sum", budget) if best else decide(task, budget)
    if answer.unknowns is None:
        refuse_open_ends(table, task, answer.shares)
    return Units.of(task, names, answer)


def _layer_task(table: Table, conditions: Conditions, floats: Floats) -> Task:
    """A group for each row of outputs that asks for something."""
    asking = np.flatnonzero(table.care.any(axis=1))
    if not len(asking):
        raise InputError("no row asks for an output")
    on = tuple(label_text(label) for label in table.classes if label == table.positive)
    off = tuple(label_text(label) for label in table.classes if label != table.positive)
    if any("," in label for label in on + off) or ("-" in on + off and not table.care.all()):
        raise InputError("the outputs of a layer cannot hold a comma, or be - beside empty ones")
    patterns, kinds = np.unique(table.codes[asking], axis=0, return_inverse=True)
    groups = tuple(table_group(table, asking[kinds == kind]) for kind in range(len(patterns)))
    task = oriented(with_conditions(table, groups, conditions, floats), table)
    return replace(task, model="layer", on=on, off=off)


def _inseparable_pair(task: Task, budget: Budget) -> Answer | None:
    """Two classes that no hyperplane separates rule out a machine, with a much shorter proof."""
    if task.bounds or task.shared:
        return None
    for pair in combinations(range(len(task.groups)), 2):
        two = replace(task, model="unit", groups=tuple(task.groups[group] for group in pair))
        shares = decide(two, budget).shares
        if shares:
            moved = (s._replace(group=pair[s.group], unit=pair[1 - s.group]) for s in shares)
            return Answer(None, tuple(moved))
    return None
