"""More than two classes: pair by pair, each against the rest, by a machine, or by a layer."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import chain, combinations
from typing import Any, Literal, Unpack

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import InputError, LimitError, OutOfTime
from exactnn.base.numerals import format_label, format_linear, format_readable
from exactnn.base.public import public
from exactnn.base.result import Json
from exactnn.certificates.demands import MAX_CLASSES
from exactnn.exact.rationals import Vector
from exactnn.exact.reading import Floats
from exactnn.network.network import Network
from exactnn.runtime.progress import Progress, watch
from exactnn.separation import proofs
from exactnn.separation.hyperplane import Separation, refuse_open_ends, separation_of
from exactnn.separation.inputs import (
    ClassesLike,
    Conditions,
    labelled_table,
    table_group,
    with_conditions,
    with_positive_label,
)
from exactnn.separation.margin import margin_certificate
from exactnn.separation.problem import Problem
from exactnn.separation.proofs import Certified
from exactnn.separation.solver import Decision, decide, members_of
from exactnn.separation.widest import MarginOptimum, best_margin
from exactnn.tables.labels import Label, label_text
from exactnn.tables.table import LabelsLike, Table


@dataclass(frozen=True, repr=False, eq=False)
class Separations(Certified, Mapping[Any, Separation]):
    """A mapping from each label, or each pair of labels, to its `Separation`.

    The label, or the first of the pair, is the positive one. It is true if all are separable.

    Attributes
    ----------
    cuts : dict
        The mapping itself.
    status : {"finished", "timeout"}
        After a timeout, it holds only those that had been decided.

    Examples
    --------
    >>> separate_pairs({"a": [[0]], "b": [[1]], "c": [[2]]})["a", "c"].separable
    True
    """

    cuts: dict[Any, Separation]
    status: Literal["finished", "timeout"] = "finished"

    _JSON = ("status", "separable")

    @property
    def separable(self) -> bool | None:
        """Whether all of them are. None if time ran out before that was known."""
        return all(self.cuts.values()) and (None if self.status == "timeout" else True)

    def __bool__(self) -> bool:
        if self.separable is None:
            raise OutOfTime("time ran out before all the classes were tried")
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
                form = format_linear(cut.weights or (), cut.columns, cut.bias or 0)
                verdict = f"separable by {form}"
            else:
                sides = (cut.witness.positive, cut.witness.negative)
                rows = " against ".join(", ".join(map(str, side)) or "none" for side in sides)
                verdict = f"not separable, by rows {rows}"
            lines.append(f"{' against '.join(names)}: {verdict}")
        return "\n".join(lines + ["Out of time for the others."] * (self.status == "timeout"))

    def to_json(self) -> Json:
        """As for any result. ``cuts`` is a list, in which each names its labels."""
        return super().to_json() | {"cuts": [cut.to_json() for cut in self.values()]}


@public
def separate_pairs(
    points: ClassesLike,
    labels: LabelsLike | None = None,
    *,
    columns: Sequence[str] | None = None,
    floats: Floats = "auto",
    timeout: float | None = None,
    progress: Progress = False,
    **conditions: Unpack[Conditions],
) -> Separations:
    """Decide for each two classes whether a hyperplane separates them.

    Parameters
    ----------
    points : ClassesLike
        The points, one to a row. A `Table`, a frame or a dict of lists of points may stand alone.
    labels : LabelsLike, optional
        The class of each point.
    columns, floats, timeout, progress
    **conditions
        The side conditions of `separate`.

    Returns
    -------
    Separations
        A `Separation` under each pair of labels, in sort order. It is true if all of them are.

    See Also
    --------
    separate_from_rest, linear_machine

    Examples
    --------
    >>> separate_pairs([[0], [2], [1], [3]], ["a", "a", "b", "c"])
    a against b: not separable, by rows 0, 1 against 2
    a against c: separable by -2*x1 + 5
    b against c: separable by -x1 + 2
    """
    table = labelled_table(points, labels, columns, floats)
    classes, problem = class_problem(table, conditions, floats)
    names = tuple(map(label_text, classes))
    pairs = zip(combinations(classes, 2), combinations(problem.groups, 2))
    problems = {key: replace(problem, groups=two, other_labels=names) for key, two in pairs}
    with watch("separating", timeout, progress) as budget:
        return _decide_each(table, iter(problems.items()), len(problems), budget)


@public
def separate_from_rest(
    points: ClassesLike,
    labels: LabelsLike | None = None,
    *,
    columns: Sequence[str] | None = None,
    floats: Floats = "auto",
    timeout: float | None = None,
    progress: Progress = False,
    **conditions: Unpack[Conditions],
) -> Separations:
    """Decide for each class whether a hyperplane separates it from all the others.

    Parameters
    ----------
    points, labels, columns, floats, timeout, progress, **conditions
        As for `separate_pairs`.

    Returns
    -------
    Separations
        A `Separation` under each label. It is true if all of them are.

    Examples
    --------
    >>> [cut.separable for cut in separate_from_rest([[0], [1], [2]], [1, 2, 3]).values()]
    [True, False, True]
    """
    table = labelled_table(points, labels, columns, floats)
    classes, problem = class_problem(table, conditions, floats)
    indices = table.groups()

    def problems() -> Iterator[tuple[Label, Problem]]:
        for label, group in zip(classes, problem.groups):
            rest = np.sort(np.concatenate([indices[other] for other in classes if other != label]))
            yield label, replace(problem, groups=(group, table_group(table, rest)))

    with watch("separating", timeout, progress) as budget:
        return _decide_each(table, problems(), len(classes), budget)


def class_problem(
    table: Table, conditions: Conditions, floats: Floats
) -> tuple[list[Label], Problem]:
    """The labels that some row has, and a problem with a group for each."""
    indices = {label: rows for label, rows in table.groups().items() if len(rows)}
    if len(indices) < 2:
        raise InputError(f"this takes at least two classes, but there is {len(indices) or 'none'}")
    if len(indices) > MAX_CLASSES:
        raise LimitError(f"{len(indices):,} classes are past the limit of {MAX_CLASSES:,}")
    groups = tuple(table_group(table, rows) for rows in indices.values())
    return list(indices), with_conditions(table, groups, conditions, floats)


def _decide_each(
    table: Table, problems: Iterator[tuple[Any, Problem]], count: int, budget: Budget
) -> Separations:
    cuts: dict[Any, Separation] = {}
    for key, problem in problems:
        if problem.shared:
            raise InputError("separate units cannot share a threshold: use separate_layer")
        budget.report(len(cuts) / count)
        try:
            answer = decide(problem, budget)
        except OutOfTime:
            if not cuts:
                raise
            return Separations(cuts, "timeout")
        refuse_open_ends(table, problem, answer.multipliers)
        cuts[key] = separation_of(problem, answer)
    return Separations(cuts)


@dataclass(frozen=True, repr=False)
class Units(Certified):
    """Weights and a bias for each of several units, or rows that no such units get right.

    Attributes
    ----------
    separable : bool
        Whether there are such units. It is also the result's truth value.
    names : tuple of str
        The class or the output of each unit.
    weights, biases : tuple or None
        A tuple of Fractions for each unit, and a Fraction for each.
    margin : Fraction or None
        The least size of any w.x + b on any row, where the best was asked for.
    witness : tuple of int or None
        The numbers of rows that contradict each other. None of them can be left out.

    Examples
    --------
    >>> linear_machine([0, 1, 2], ["a", "b", "a"]).witness
    (0, 1, 2)
    """

    separable: bool
    names: tuple[str, ...]
    weights: tuple[Vector, ...] | None
    biases: Vector | None
    margin: Fraction | None
    witness: tuple[int, ...] | None
    _problem: Problem = field(compare=False)
    _answer: Decision | MarginOptimum = field(compare=False)

    _JSON = ("separable", "columns")
    _JSON_IF_SET = ("positive", "witness", "units", "margin")

    def __bool__(self) -> bool:
        return self.separable

    def to_network(self) -> Network:
        """The layer of threshold units; for a linear machine, the classes' scores."""
        if self.weights is None:
            raise InputError("the rows are not separable, so there are no units")
        step = "step" + (self._problem.fires or ">")
        activation = "linear" if self._problem.model == "machine" else step
        return self._problem.network((self.weights, self.biases, activation))

    def _certificate(self) -> Json:
        if isinstance(self._answer, MarginOptimum):
            return margin_certificate(self._problem, "sum", self._answer)
        if self._answer.unknowns is None:
            return proofs.refutation(self._problem, self._answer.multipliers)
        return proofs.about(self._problem, "separable", self._answer.unknowns)

    def __str__(self) -> str:
        if self.weights is None or self.biases is None:
            return self.to_text()
        rule = f"each unit fires where its sum is {self._problem.fires or '>'} 0"
        if self._problem.on not in ((), ("1",)):
            rule += f", on the rows labelled {self._problem.on[0]}"
        if self._problem.model == "machine":
            rule = "each row's own class has the strictly largest sum"
        lines = [f"Separable: {rule}."]
        for name, weights, bias in zip(self.names, self.weights, self.biases):
            form = format_linear(weights, self.columns, bias)
            lines.append(f"    {format_label(name)}: {form}")
        if self.margin is not None:
            lines.append(f"The largest margin of the sums is {format_readable(self.margin)}.")
        return "\n".join(lines)

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the inputs."""
        return self._problem.columns

    @property
    def positive(self) -> str | None:
        """For a layer with a row of outputs for each point, the label on which a unit fires."""
        return next(iter(self._problem.on), None)

    @property
    def units(self) -> list[dict[str, Any]] | None:
        """The ``name``, ``weights`` and ``bias`` of each unit together."""
        units = zip(self.names, self.weights or (), self.biases or ())
        return [{"name": name, "weights": w, "bias": b} for name, w, b in units] or None


@public
def linear_machine(
    points: ClassesLike,
    labels: LabelsLike | None = None,
    *,
    columns: Sequence[str] | None = None,
    floats: Floats = "auto",
    timeout: float | None = None,
    progress: Progress = False,
    **conditions: Unpack[Conditions],
) -> Units:
    """Find a unit for each class such that every row's own unit has the strictly largest w.x + b.

    Parameters
    ----------
    points, labels, columns, floats, timeout, progress, **conditions
        As for `separate_pairs`. The side conditions hold for every unit, and ``fires`` is refused.

    Returns
    -------
    Units
        True if there is a machine. It has ``weights`` and ``biases``, or else a ``witness``.

    Examples
    --------
    >>> linear_machine([[0], [1], [2]], ["low", "middle", "top"]).separable
    True
    """
    table = labelled_table(points, labels, columns, floats)
    classes, problem = class_problem(table, conditions, floats)
    if problem.fires is not None:
        raise InputError("a linear machine compares its sums, so it has no firing rule")
    with watch("separating", timeout, progress) as budget:
        found = machine_of(problem, list(map(label_text, classes)), budget)
    refuse_open_ends(table, problem, found._answer.multipliers)
    return found


def machine_of(problem: Problem, names: Sequence[str], budget: Budget) -> Units:
    problem = replace(problem, model="machine")
    return _units_of(problem, names, _inseparable_pair(problem, budget) or decide(problem, budget))


@public
def separate_layer(
    points: ClassesLike,
    outputs: LabelsLike | None = None,
    *,
    best: bool = False,
    columns: Sequence[str] | None = None,
    floats: Floats = "auto",
    timeout: float | None = None,
    progress: Progress = False,
    **conditions: Unpack[Conditions],
) -> Units:
    """Find a layer of threshold units that gives each point its row of 0s and 1s.

    Parameters
    ----------
    points : ClassesLike
        The points, one to a row. A `Table` or a frame may stand alone.
    outputs : LabelsLike, optional
        A row of outputs for each point, in which None asks for nothing. With one label for each
        point and more than two classes, each class gets a unit that fires on it alone.
    best : bool
        Whether to make the least size of any w.x + b as large as can be. It needs ``bounds``.
    columns, floats, timeout, progress
    **conditions
        The side conditions of `separate`, for every unit. With ``threshold="shared"`` all units
        have one threshold.

    Returns
    -------
    Units
        True if there is a layer. It has ``weights``, ``biases`` and with ``best`` the ``margin``,
        or else a ``witness``.

    Examples
    --------
    >>> separate_layer([(0, 1), (1, 0), (1, 1)], [1, 2, 3], bounds=(-1, 1), best=True).margin
    Fraction(1, 2)
    """
    table = labelled_table(points, outputs, columns, floats)
    if len(table.label_columns) == 1 and len(table.classes) > 2:
        classes, problem = class_problem(table, conditions, floats)
        names, problem = tuple(map(label_text, classes)), replace(problem, model="one_hot")
    else:
        names, problem = table.label_columns, _layer_problem(table, conditions, floats)
    with watch("separating", timeout, progress) as budget:
        answer = best_margin(problem, "sum", budget) if best else decide(problem, budget)
    if answer.unknowns is None:
        refuse_open_ends(table, problem, answer.multipliers)
    return _units_of(problem, names, answer)


def _units_of(problem: Problem, names: Sequence[str], answer: Decision | MarginOptimum) -> Units:
    unknowns = answer.unknowns
    if unknowns is None:
        rows = sorted(chain(*problem.row_numbers(members_of(problem, answer.multipliers))))
        return Units(False, tuple(names), None, None, None, tuple(rows), problem, answer)
    weights = tuple(tuple(unknowns[place] for place in unit[:-1]) for unit in problem.units)
    biases = tuple(unknowns[unit[-1]] for unit in problem.units)
    margin = answer.margin if isinstance(answer, MarginOptimum) else None
    return Units(True, tuple(names), weights, biases, margin, None, problem, answer)


def _layer_problem(table: Table, conditions: Conditions, floats: Floats) -> Problem:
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
    problem = with_positive_label(with_conditions(table, groups, conditions, floats), table)
    return replace(problem, model="layer", on=on, off=off)


def _inseparable_pair(problem: Problem, budget: Budget) -> Decision | None:
    """Two classes that no hyperplane separates rule out a machine, with a much shorter proof."""
    if problem.bounds or problem.shared:
        return None
    for pair in combinations(range(len(problem.groups)), 2):
        two = replace(problem, model="unit", groups=tuple(problem.groups[group] for group in pair))
        multipliers = decide(two, budget).multipliers
        if multipliers:
            moved = (s._replace(group=pair[s.group], unit=pair[1 - s.group]) for s in multipliers)
            return Decision(None, tuple(moved))
    return None
