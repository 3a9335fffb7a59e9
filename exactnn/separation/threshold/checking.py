"""Whether a network gives a table's answers, and exactly what happens on each row where not."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from exactnn.base.arguments import checks_options
from exactnn.base.budget import Budget
from exactnn.base.errors import Unsupported
from exactnn.base.numerals import format_number, format_numbers, format_point
from exactnn.base.result import Json, Result
from exactnn.exact.arithmetic import add
from exactnn.exact.intervals import Interval
from exactnn.exact.rationals import Vector
from exactnn.exact.reading import Floats
from exactnn.network.evaluation import sweep
from exactnn.network.network import Network
from exactnn.runtime.progress import Progress, watch
from exactnn.separation.tables.table import Table
from exactnn.separation.threshold.boxes import direct_form, low_point, lowest, opposite, sum_range
from exactnn.separation.threshold.fitting import (
    Wanted,
    fitted_table,
    output_activations,
    unit_place,
    wanted_outputs,
)


@dataclass(frozen=True, repr=False)
class WrongRow(Result):
    """A row on which a network does not give what the table asks."""

    row: int
    """The row's number in its file, or its index."""
    inputs: Vector
    """The row itself, or for a box a point of it where the network is wrong."""
    expected: tuple[str, ...]
    """The row's labels, as the table has them."""
    output: Vector
    sums: dict[str, Fraction | Interval]
    """The sum, bias included, of every hidden unit and every wrong output; on a box, its range."""
    right_under_other_rule: bool
    """Whether the row is right once every threshold unit trades ``>`` and ``>=``."""

    def __str__(self) -> str:
        sums = ", ".join(
            f"{name} {'in' if isinstance(value, Interval) else '='} {_text(value)}"
            for name, value in self.sums.items()
        )
        return (
            f"row {self.row}: {format_point(self.inputs)} gives "
            f"{', '.join(format_numbers(self.output))}, not {', '.join(self.expected)}"
            + (f"; sums: {sums}" if sums else "")
        )

    def to_json(self) -> Json:
        return {
            "row": self.row,
            "inputs": format_numbers(self.inputs),
            "expected": list(self.expected),
            "output": format_numbers(self.output),
            "sums": {name: _text(value) for name, value in self.sums.items()},
            "right_under_other_rule": self.right_under_other_rule,
        }


@dataclass(frozen=True, repr=False)
class TableCheck(Result):
    """The answer of ``implements``. It is true just if no row is wrong."""

    rows: int
    wrong: tuple[WrongRow, ...]
    other_rule: str | None = None
    """The firing rule that the network does not use; None if it has no threshold unit."""
    holds_under_other_rule: bool = False
    reading: str = ""
    """How the labels were understood, where they are not simply the outputs."""

    @property
    def holds(self) -> bool:
        return not self.wrong

    def __bool__(self) -> bool:
        return self.holds

    def __str__(self) -> str:
        lines = [f"right on all {self.rows} rows"]
        if self.wrong:
            lines = [f"wrong on {len(self.wrong)} of {self.rows} rows"]
            for row in self.wrong:
                hint = f" (right if units fire on {self.other_rule})"
                lines.append(f"  {row}{hint if row.right_under_other_rule else ''}")
            if self.holds_under_other_rule:
                lines.append(f"If units fire on {self.other_rule}, every row is right.")
        return "\n".join([*lines, f"{self.reading}."] if self.reading else lines)

    def to_json(self) -> Json:
        return {
            "holds": self.holds,
            "rows": self.rows,
            "wrong": [row.to_json() for row in self.wrong],
            "other_rule": self.other_rule,
            "holds_under_other_rule": self.holds_under_other_rule,
            "reading": self.reading,
        }


@checks_options
def implements(
    net: Network,
    table: Any,
    *,
    floats: Floats = "auto",
    timeout: float | None = None,
    progress: Progress = False,
) -> TableCheck:
    """Check a network on every row of a table, exactly. "Don't care" cells are passed over.

    ``table`` is a Table, rows, or anything that ``threshold_function`` takes. A row that is a box
    must be right at every point of it; that needs a single layer of threshold units. A network with
    sigmoid or tanh units is judged by ``classifies``.

    >>> implements(Network.from_expression("y = step(a + b > 2); y"), "0001")
    wrong on 1 of 4 rows
      row 3: (1, 1) gives 0, not 1; sums: y = 0 (right if units fire on >=)
    If units fire on >=, every row is right.
    """
    table = fitted_table(net, table, floats)
    if net.is_smooth:
        from exactnn.separation.threshold.levels import classifies

        return classifies(net, table, timeout=timeout, progress=progress)
    with watch("checking", timeout, progress) as budget:
        return _checked(net, table, budget)


def _checked(net: Network, table: Table, budget: Budget) -> TableCheck:
    wanted = wanted_outputs(net, table)
    misses = _misses(net, table, wanted, budget)
    indices = np.flatnonzero(misses.any(axis=1))
    rules = {one.strict for layer in net.layers for one in layer.groups if one.is_threshold}
    other_rule = {(True,): ">=", (False,): ">", (): None}.get(tuple(rules), "the other of > and >=")
    mended: Any = np.zeros(len(table), dtype=bool)
    if rules:
        mended = ~_misses(_under_other_rule(net), table, wanted, budget).any(axis=1)
    faulty = table.take(indices)
    if table.has_boxes:
        points, sums = _box_details(net, faulty, misses[indices], wanted.values.values[indices])
    else:
        points, sums = _point_details(net, faulty, misses[indices])
    outputs = net.evaluate(points) if points else []
    wrong = tuple(
        WrongRow(
            int(table.rows[i]), point, tuple(table.label_texts(i)), output, own, bool(mended[i])
        )
        for i, point, output, own in zip(indices.tolist(), points, outputs, sums)
    )
    return TableCheck(len(table), wrong, other_rule, bool(mended.all()), wanted.reading)


def _text(value: Fraction | Interval) -> str:
    return str(value) if isinstance(value, Interval) else format_number(value)


def _under_other_rule(net: Network) -> Network:
    def flipped(layer: Any) -> Any:
        units = [
            replace(a, strict=not a.strict) if a.is_threshold else a for a in layer.activations
        ]
        return replace(layer, activations=tuple(units))

    return replace(net, layers=tuple(map(flipped, net.layers)))


def _misses(net: Network, table: Table, wanted: Wanted, budget: Budget) -> np.ndarray:
    """Rows by outputs: where the network is wrong."""
    if table.has_boxes:
        return _box_misses(net, table, wanted) & wanted.care
    outputs, marked = net.outputs_at(table.inputs, budget), wanted.values.values == 1
    if wanted.rule == "equal":
        return (add(outputs, -wanted.values).values != 0) & wanted.care
    if wanted.rule == "sign":
        return ((outputs.values > 0) != marked) & wanted.care
    own = np.take_along_axis(outputs.values, marked.argmax(axis=1)[:, None], axis=1)
    rivals = (outputs.values >= own) & ~marked
    return (rivals | (marked & rivals.any(axis=1, keepdims=True))) & wanted.care


def _direct_forms(net: Network) -> list[tuple[Vector, Fraction]]:
    forms = [
        direct_form(net, *unit_place(net, value)) if activation.is_threshold else None
        for value, activation in zip(net.outputs, output_activations(net))
    ]
    if None in forms:
        raise Unsupported(
            "rows that are boxes need a single layer of threshold units; for a deeper network, "
            "take the maximum and the minimum over each box"
        )
    return forms  # type: ignore[return-value]


def _box_misses(net: Network, table: Table, wanted: Wanted) -> np.ndarray:
    columns = []
    asked = wanted.values.fractions().T
    for form, activation, values in zip(_direct_forms(net), output_activations(net), asked):
        fires = lowest(table, *form).all_above(activation.strict)
        rests = lowest(table, *opposite(*form)).all_above(not activation.strict)
        resting = -(activation.kind == "sign")
        columns.append(~((fires & (values == 1)) | (rests & (values == resting))))
    return np.column_stack(columns)


def _box_details(
    net: Network, table: Table, misses: np.ndarray, asked: np.ndarray
) -> tuple[list[Vector], list[dict[str, Any]]]:
    """For each wrong row, a point where its first wrong output is wrong, and the ranges of sums."""
    forms, names = _direct_forms(net), [net.value_names[value] for value in net.outputs]
    points, sums = [], []
    for index, missed in enumerate(misses):
        box, outputs = table.box(index), np.flatnonzero(missed).tolist()
        ranges = {names[k]: sum_range(box, *forms[k]) for k in outputs}
        sums.append({n: span.low if span.low == span.high else span for n, span in ranges.items()})
        form = forms[outputs[0]]
        form = form if asked[index, outputs[0]] > 0 else opposite(*form)
        if sum_range(box, *form).low_open and sum_range(box, *form).low >= 0:  # type: ignore[operator]
            form = (Fraction(0),) * len(box), Fraction(0)  # The label is no value of the unit.
        points.append(low_point(box, *form))
    return points, sums


def _point_details(
    net: Network, table: Table, misses: np.ndarray
) -> tuple[list[Vector], list[dict[str, Any]]]:
    sums: list[dict[str, Any]] = [{} for _ in misses]
    swept = sweep(net, table.inputs.T) if sums else ()
    for start, layer, (rows, values) in zip(net.starts.tolist(), net.layers, swept):
        for unit, activation in enumerate(layer.activations):
            # A max or a min has several sums, and its value is the one that counts.
            column = values[unit] if activation.arity > 1 else rows[layer.row_starts[unit]]
            outputs = [k for k, value in enumerate(net.outputs) if value == start + unit]
            shown = np.flatnonzero(misses[:, outputs].any(axis=1) | (not outputs))
            for index, total in zip(shown.tolist(), column[shown].fractions()):
                sums[index][net.value_names[start + unit]] = total
    return list(map(tuple, table.inputs.fractions().tolist())), sums
