"""All the weights with which one threshold unit gives a table's answers."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import InputError, LimitError, Unsupported
from exactnn.base.notebook import Cells
from exactnn.base.numerals import Verbatim, excerpt, format_names, format_number
from exactnn.base.public import public
from exactnn.base.result import Json, Result
from exactnn.exact.arithmetic import add
from exactnn.exact.intervals import Interval
from exactnn.exact.linear import primitive
from exactnn.exact.rationals import Rationals, Vector, multiplied
from exactnn.exact.reading import Floats
from exactnn.geometry.homogeneous import Row
from exactnn.geometry.sets import Polyhedron
from exactnn.network.graph import with_values
from exactnn.network.network import Network
from exactnn.runtime.progress import Progress, watch
from exactnn.separation.solver import check_size
from exactnn.tables.columns import find_columns
from exactnn.tables.matching import (
    fitted_table,
    off_value,
    output_activations,
    unit_place,
    wanted_outputs,
    with_inputs,
)
from exactnn.tables.table import Table, TruthTableLike
from exactnn.tables.truth_tables import InputsLike, as_table
from exactnn.threshold.units import direct_form, infimum

MAX_CORNERS = 200_000
"""The most corners that the boxes of a table may have, each of which is an inequality."""

_EMPTY = Interval(Fraction(0), Fraction(0), True, True)


@public
def weight_space(
    table: TruthTableLike,
    *,
    fires: Literal[">", ">="] = ">",
    inputs: InputsLike = None,
    floats: Floats = "auto",
    timeout: float | None = None,
    progress: Progress = False,
) -> Polyhedron:
    """The set of all (w1, ..., wd, t) for which "w . x > t" gives a table's labels.

    Parameters
    ----------
    table : TruthTableLike
        Anything that `threshold_function` takes, with any numbers. Rows may be boxes, with up to
        200,000 corners in all.
    fires : {">", ">="}
        How the weighted sum is compared with the threshold t.
    inputs : int or sequence of str, optional
        The number of the inputs, or their names, where the function does not tell.
    floats, timeout, progress

    Returns
    -------
    Polyhedron
        A cone, with open and closed faces kept apart. It is empty if no unit will do.

    See Also
    --------
    weight_ranges : How far each weight of a given unit may move.

    Examples
    --------
    >>> space = weight_space("0001")
    >>> (1, 1, 1) in space, (1, 1, 2) in space
    (True, False)
    """
    rows = as_table(table, inputs, floats).require_positive()
    check_size(len(rows.columns) + 1)
    strictness: dict[Row, bool] = {}
    with watch("listing the inequalities", timeout, progress) as budget:
        for row, is_strict in _constraints(rows, fires == ">", budget):
            strictness[row] = strictness.get(row, False) or is_strict
    bits = "".join("01"[strict] for strict in reversed(strictness.values()))
    names = (*(Verbatim(f"w[{column}]") for column in format_names(rows.columns)), "t")
    return Polyhedron.of_rows(list(strictness), len(names), int(bits or "0", 2), names=names)


def _constraints(table: Table, strict: bool, budget: Budget) -> Iterator[tuple[Row, bool]]:
    """An inequality in (w, t) for each point and each corner, and whether it is strict."""
    ends, scale = Rationals.concatenate([table.low[None], table.high[None]]).integers
    ends, corners = multiplied(ends, 2), 0  # Doubled, so that middles are whole too.
    for sign, side in zip((1, -1), table.sides()):
        for index in side:
            point, highs = ends[:, index].tolist()
            wide = np.flatnonzero(ends[0, index] != ends[1, index]).tolist()
            choices = [_test_points(point[k], highs[k], *table.left_out[:, index, k]) for k in wide]
            corners += math.prod(map(len, choices)) - 1
            if corners > MAX_CORNERS:
                raise LimitError(f"the boxes are past the limit of {MAX_CORNERS:,} corners")
            for chosen in itertools.product(*choices):
                budget.check()
                for column, (x, _) in zip(wide, chosen):
                    point[column] = x
                row = primitive([0, *(sign * x for x in point), -sign * 2 * scale])
                yield row, strict == (sign > 0) and all(inside for _, inside in chosen)


def _test_points(low: int, high: int, low_open: bool, high_open: bool) -> list[tuple[int, bool]]:
    """The ends of a cell and whether each belongs to it, with its middle if neither does.

    A sum is at least 0 on a box if it is so at the corners. It is above 0 if, besides, it is so
    at those of these points that belong to the box: a face where it is 0 would hold one of them.
    """
    ends = [(low, not low_open), (high, not high_open)]
    return [*ends, ((low + high) // 2, True)] if low_open and high_open else ends


@dataclass(frozen=True, repr=False)
class WeightRanges(Result):
    """How far each number of a unit may move, with all others fixed, and keep every row right.

    Attributes
    ----------
    unit : str
        The unit's name.
    fires : {">", ">="}
        How it compares its weighted sum with its threshold.
    names : tuple of str
        What each weight multiplies.
    values : tuple of Fraction
        The weights as they are, and last the threshold.
    weights : tuple of Interval
        The range of each weight. It is empty if no value of that weight alone will do.
    threshold : Interval
        The range of the threshold, which is minus the bias.

    Examples
    --------
    >>> weight_ranges(Network.from_expression("step(a + b > 3/2)"), "0001").weights
    ((1/2, 3/2], (1/2, 3/2])
    """

    unit: str
    fires: str
    names: tuple[str, ...]
    values: Vector
    weights: tuple[Interval, ...]
    threshold: Interval

    _JSON = ("unit", "fires", "names", "values")

    def __str__(self) -> str:
        return str(self._printed_table())

    def _printed_table(self) -> Cells:
        names = [*(f"weight of {name}" for name in self.names), "threshold"]
        spans = map(str, [*self.weights, self.threshold])
        lines = [["", "now", "works in"], *zip(names, map(format_number, self.values), spans)]
        return Cells(lines, above=f"{self.unit}, firing on {self.fires}")

    def to_json(self) -> Json:
        """As for any result. An empty interval is null."""
        *weights, threshold = (
            None if span.is_empty else span.to_json() for span in (*self.weights, self.threshold)
        )
        return super().to_json() | {"weights": weights, "threshold": threshold}


@public
def weight_ranges(
    network: Network,
    table: TruthTableLike,
    *,
    output: int | str | None = None,
    floats: Floats = "auto",
    timeout: float | None = None,
    progress: Progress = False,
) -> WeightRanges:
    """The exact interval in which each weight of an output unit, or its threshold, may move alone.

    The unit need not be right as it stands: an interval then says how that one number mends it, or
    is empty.

    Parameters
    ----------
    network
    table : TruthTableLike
        As for `implements`. Rows may be boxes if the unit reads the inputs only.
    output : int or str, optional
        The index or the name of the threshold unit, if there are several outputs.
    floats, timeout, progress

    Returns
    -------
    WeightRanges
        An `Interval` for each of the ``weights``, and one for the ``threshold``.

    Examples
    --------
    >>> weight_ranges(Network.from_expression("step(a + b > 3/2)"), "0001").threshold
    [1, 2)
    """
    rows = fitted_table(network, table, floats)
    if output is None and network.output_count > 1:
        raise InputError(f"the network has {network.output_count} outputs: choose one with output=")
    (column,) = find_columns(network.output_names, [0 if output is None else output])
    activation, name = output_activations(network)[column], network.output_names[column]
    if not activation.is_threshold:
        raise Unsupported(f"{name} is a {activation.kind} unit, but this needs a threshold unit")
    wanted = wanted_outputs(network, rows)
    care, asked = wanted.care[:, column], wanted.values[:, column].fractions()
    if (strange := care & (asked != 1) & (asked != off_value(activation))).any():
        index = int(strange.argmax())
        raise InputError(f"row {rows.rows[index]}: {name} never gives {excerpt(asked[index])}")
    with watch("moving each weight", timeout, progress) as budget:
        rows, weights, bias = _unit_inputs(network, rows, network.outputs[column], budget)
        firing = _allowed_ranges(
            rows.take(care & (asked == 1)), 1, activation.strict, weights, bias
        )
        resting = _allowed_ranges(
            rows.take(care & (asked != 1)), -1, not activation.strict, weights, bias
        )
        spans: list[Interval] = []
        for above, below in zip(firing, resting):
            budget.check()
            budget.report(len(spans) / (len(weights) + 1))
            spans.append(_intersection(above + below))
    rule = ">" if activation.strict else ">="
    return WeightRanges(name, rule, rows.columns, (*weights, -bias), tuple(spans[:-1]), spans[-1])


def _unit_inputs(
    network: Network, table: Table, value: int, budget: Budget
) -> tuple[Table, Vector, Fraction]:
    """The table of what a unit reads, and the unit's weights and bias."""
    index, unit = unit_place(network, value)
    if (form := direct_form(network, index, unit)) is not None:
        return table, *form
    layer = network.layers[index]
    read = with_values(network, layer.sources.tolist()).outputs_at(table.inputs, budget)
    names = tuple(network.value_names[source] for source in layer.sources)
    seen = Table(names, read, read, table.label_columns, table.classes, table.codes, table.rows)
    row = layer.row_starts[unit]
    return seen, tuple(layer.dense_weights()[row].fractions()), layer.bias.fractions()[row]


def _allowed_ranges(
    table: Table, sign: int, strict: bool, weights: Vector, bias: Fraction
) -> Iterator[list[Interval]]:
    """What the rows that must fire (sign 1) or rest (-1) ask of each weight, then of the threshold.

    Each row asks that v * x + rest be positive, where the rest is at its worst and x runs through
    its cell. The threshold is the weight of a constant -1.
    """
    signed = tuple(sign * weight for weight in weights)
    whole = infimum(table, signed, sign * bias)
    for index, weight in enumerate(signed):
        column = with_inputs(table, [index])
        own = infimum(column, (weight,), Fraction(0))
        is_strict = (whole.left_out == own.left_out) & strict
        yield _allowed_weights(column, sign, add(whole.values, -own.values), is_strict)
    rests = add(whole.values, Rationals.of([-sign * bias]))
    yield _solutions(Rationals(np.full(len(table), -sign)), rests, (whole.left_out == 0) & strict)


def _allowed_weights(
    table: Table, sign: int, rests: Rationals, is_strict: np.ndarray
) -> list[Interval]:
    """For the weight of the table's one column."""
    low, high = (ends[:, 0] if sign > 0 else -ends[:, 0] for ends in (table.low, table.high))
    low_open, high_open = table.left_out[:, :, 0]
    spans = _solutions(low, rests, is_strict & ~low_open)
    if table.has_boxes:
        spans += _solutions(high, rests, is_strict & ~high_open)
        # Where both ends are left out, the weight 0 still takes the sum to its infimum.
        inner = low_open & high_open
        middle = Rationals.of((low[inner].fractions() + high[inner].fractions()) / 2)
        spans += _solutions(middle, rests[inner], is_strict[inner])
    return spans


def _solutions(slopes: Rationals, rests: Rationals, strict: np.ndarray) -> list[Interval]:
    """Intervals whose common part is the v with every v * slope + rest >= 0, or > 0 if strict."""
    (xs, x_scale), (cs, c_scale) = slopes.integers, rests.integers
    if ((xs == 0) & ((cs < 0) | ((cs == 0) & strict))).any():
        return [_EMPTY]
    spans = []
    for sign in (1, -1):
        used = sign * xs > 0
        if used.any():
            tops, bottoms = -cs[used].astype(object), sign * xs[used].astype(object)
            top, bottom = _largest_ratio(tops, bottoms)
            is_open = bool((strict[used] & (tops * bottom == bottoms * top)).any())
            end = sign * Fraction(top * x_scale, bottom * c_scale)
            above, below = Interval(end, None, is_open, True), Interval(None, end, True, is_open)
            spans.append(above if sign > 0 else below)
    return spans


def _largest_ratio(tops: np.ndarray, bottoms: np.ndarray) -> tuple[int, int]:
    """By a tournament of cross products, which makes no Fraction. The bottoms are positive."""
    while len(tops) > 1:
        half = (len(tops) + 1) // 2
        wins = tops[:half] * bottoms[-half:] >= tops[-half:] * bottoms[:half]
        tops, bottoms = (np.where(wins, terms[:half], terms[-half:]) for terms in (tops, bottoms))
    return tops[0], bottoms[0]


def _intersection(spans: list[Interval]) -> Interval:
    lows = [(span.low, span.low_open) for span in spans if span.low is not None]
    highs = [(span.high, not span.high_open) for span in spans if span.high is not None]
    low, low_open = max(lows, default=(None, True))
    high, high_closed = min(highs, default=(None, False))
    common = Interval(low, high, low_open, not high_closed)
    return _EMPTY if common.is_empty else common
