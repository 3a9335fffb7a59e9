"""Whether a network gives a table's answers, and exactly what happens on each row where not."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import Unsupported
from exactnn.base.like import NumberLike
from exactnn.base.public import public
from exactnn.exact.arithmetic import add
from exactnn.exact.intervals import ends
from exactnn.exact.rationals import Rationals, Vector
from exactnn.exact.reading import Floats, read_number
from exactnn.network.evaluation import sweep
from exactnn.network.network import Network
from exactnn.runtime.progress import Progress, watch
from exactnn.tables.matching import (
    Wanted,
    fitted_table,
    off_value,
    output_activations,
    unit_place,
    wanted_outputs,
)
from exactnn.tables.table import Table, TruthTableLike
from exactnn.threshold.levels import TableCheck, WrongRow, check_levels
from exactnn.threshold.units import direct_form, infimum, low_point, opposite, sum_range


@public
def implements(
    network: Network,
    table: TruthTableLike,
    level: NumberLike | None = None,
    *,
    floats: Floats = "auto",
    timeout: float | None = None,
    progress: Progress = False,
) -> TableCheck:
    """Check a network on every row of a table, exactly. "Don't care" cells are passed over.

    Columns are matched to inputs and outputs by name, or else in order. The labels ask this:

    - A number for each output: the output equals it.
    - Two classes: a threshold output fires on the positive label. With classes in words, or a
      positive label that was named, any other output is above 0 there.
    - One column of classes for several outputs: the class's output alone fires, or is the largest.
      A word takes the output of its name, and a named positive label the second of two. Labels 0,
      1, ... are output numbers, and other labels take the outputs in sort order.

    Parameters
    ----------
    network
    table : TruthTableLike
        Anything that `threshold_function` takes, with any numbers. A row that is a box must be
        right at every point of it, and needs a single layer of threshold units.
    level : number, optional
        Each output must be above it on just the positive rows. A network with sigmoid or tanh
        units is always judged so: by default at 1/2 for a sigmoid, at 0 for a tanh, and midway
        between the two labels for a linear unit.
    floats, timeout, progress

    Returns
    -------
    TableCheck
        True if every row is proved right. It lists the ``wrong`` rows.

    Examples
    --------
    >>> implements(Network.from_expression("y = step(a + b > 2); y"), "0001")
    wrong on 1 of 4 rows
      row 3: (1, 1) gives 0, not 1; sums: y = 0 (right if units fire on >=)
    If units fire on >=, every row is right.
    >>> implements(Network.from_expression("sigmoid(x + y - 1)"), "0111")
    wrong on 2 of 4 rows
      row 1: (0, 1) gives 1/2, not 1
      row 2: (1, 0) gives 1/2, not 1
    An output above 1/2 means 1.
    """
    table = fitted_table(network, table, floats)
    level = None if level is None else read_number(level, "level", floats)
    with watch("checking", timeout, progress) as budget:
        if network.is_smooth or level is not None:
            return check_levels(network, table, level, budget)
        return _check_values(network, table, budget)


def _check_values(network: Network, table: Table, budget: Budget) -> TableCheck:
    wanted = wanted_outputs(network, table)
    misses = _misses(network, table, wanted, budget)
    indices = np.flatnonzero(misses.any(axis=1))
    rules = {one.strict for layer in network.layers for one in layer.groups if one.is_threshold}
    other_rule = {(True,): ">=", (False,): ">", (): None}.get(tuple(rules), "the other of > and >=")
    is_right_otherwise: Any = np.zeros(len(table), dtype=bool)
    if rules:
        is_right_otherwise = ~_misses(_under_other_rule(network), table, wanted, budget).any(axis=1)
    wrong_rows = table.take(indices)
    if table.has_boxes:
        points, sums = _box_details(
            network, wrong_rows, misses[indices], wanted.values.values[indices]
        )
    else:
        points, sums = _point_details(network, wrong_rows, misses[indices], budget)
    shown = Rationals.of(points) if table.has_boxes else wrong_rows.inputs
    outputs = map(tuple, network.outputs_at(shown, budget).fractions().tolist() if points else ())
    wrong = tuple(
        WrongRow(
            int(table.rows[i]),
            point,
            tuple(table.label_texts(i)),
            output,
            own,
            bool(is_right_otherwise[i]),
        )
        for i, point, output, own in zip(indices.tolist(), points, outputs, sums)
    )
    return TableCheck(len(table), wrong, other_rule, bool(is_right_otherwise.all()), wanted.reading)


def _under_other_rule(network: Network) -> Network:
    def flipped(layer: Any) -> Any:
        units = [
            replace(a, strict=not a.strict) if a.is_threshold else a for a in layer.activations
        ]
        return replace(layer, activations=tuple(units))

    return replace(network, layers=tuple(map(flipped, network.layers)))


def _misses(network: Network, table: Table, wanted: Wanted, budget: Budget) -> np.ndarray:
    """Rows by outputs: where the network is wrong."""
    if table.has_boxes:
        return _box_misses(network, table, wanted) & wanted.care
    outputs, marked = network.outputs_at(table.inputs, budget), wanted.values.values == 1
    if wanted.rule == "equal":
        return (add(outputs, -wanted.values).values != 0) & wanted.care
    if wanted.rule == "sign":
        return ((outputs.values > 0) != marked) & wanted.care
    own = np.take_along_axis(outputs.values, marked.argmax(axis=1)[:, None], axis=1)
    rivals = (outputs.values >= own) & ~marked
    return (rivals | (marked & rivals.any(axis=1, keepdims=True))) & wanted.care


def _direct_forms(network: Network) -> list[tuple[Vector, Fraction]]:
    forms = [
        direct_form(network, *unit_place(network, value)) if activation.is_threshold else None
        for value, activation in zip(network.outputs, output_activations(network))
    ]
    if None in forms:
        raise Unsupported(
            "rows that are boxes need a single layer of threshold units; for a deeper network, "
            "take the maximum and the minimum over each box"
        )
    return forms  # type: ignore[return-value]


def _box_misses(network: Network, table: Table, wanted: Wanted) -> np.ndarray:
    columns = []
    asked = wanted.values.fractions().T
    for form, activation, values in zip(_direct_forms(network), output_activations(network), asked):
        fires = infimum(table, *form).all_above(activation.strict)
        rests = infimum(table, *opposite(*form)).all_above(not activation.strict)
        columns.append(~((fires & (values == 1)) | (rests & (values == off_value(activation)))))
    return np.column_stack(columns)


def _box_details(
    network: Network, table: Table, misses: np.ndarray, asked: np.ndarray
) -> tuple[list[Vector], list[dict[str, Any]]]:
    """For each wrong row, a point where its first wrong output is wrong, and the ranges of sums."""
    forms, names = _direct_forms(network), [network.value_names[value] for value in network.outputs]
    points, sums = [], []
    for index, missed in enumerate(misses):
        box, outputs = table.box(index), np.flatnonzero(missed).tolist()
        ranges = {names[k]: sum_range(box, *forms[k]) for k in outputs}
        sums.append({n: span.low if span.low == span.high else span for n, span in ranges.items()})
        form = forms[outputs[0]]
        form = form if asked[index, outputs[0]] > 0 else opposite(*form)
        span = sum_range(box, *form)
        if span.low_open and ends(span)[0] >= 0:
            form = (Fraction(0),) * len(box), Fraction(0)  # The label is no value of the unit.
        points.append(low_point(box, *form))
    return points, sums


def _point_details(
    network: Network, table: Table, misses: np.ndarray, budget: Budget
) -> tuple[list[Vector], list[dict[str, Any]]]:
    sums: list[dict[str, Any]] = [{} for _ in misses]
    swept = sweep(network, table.inputs.T) if sums else ()
    for start, layer, (rows, values) in zip(network.starts.tolist(), network.layers, swept):
        for unit, activation in enumerate(layer.activations):
            budget.check(f"{len(misses):,} rows are wrong")
            # A max or a min has several sums, and its value is the one that counts.
            column = values[unit] if activation.arity > 1 else rows[layer.row_starts[unit]]
            outputs = [k for k, value in enumerate(network.outputs) if value == start + unit]
            shown = np.flatnonzero(misses[:, outputs].any(axis=1) | (not outputs))
            for index, total in zip(shown.tolist(), column[shown].fractions()):
                sums[index][network.value_names[start + unit]] = total
    return list(map(tuple, table.inputs.fractions().tolist())), sums
