"""The verdict on a table, and whether each output is on the wanted side of a level."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from flint import ctx

from exactnn.base.budget import Budget
from exactnn.base.errors import InputError, LimitError
from exactnn.base.numerals import format_number, format_point
from exactnn.base.result import Json, Result
from exactnn.exact.intervals import Interval, enclosure_to_json, ends, format_enclosure
from exactnn.exact.rationals import Rationals, Vector
from exactnn.network import balls
from exactnn.network.activation import LINEAR, Activation
from exactnn.network.layer import Layer
from exactnn.network.network import Network
from exactnn.network.reals import MAX_BITS, UNDECIDED, Reals, compare_values
from exactnn.tables.labels import label_number, label_text
from exactnn.tables.matching import off_value, output_activations, wanted_outputs
from exactnn.tables.table import Table

_PLACES = 12
_PRINTED_ROWS = 20


@dataclass(frozen=True, repr=False)
class WrongRow(Result):
    """A row on which a network does not give what the table asks.

    Attributes
    ----------
    row : int
        The row's number in its file, or its index.
    inputs : tuple of Fraction
        The row itself, or for a box a point of it where the network is wrong.
    expected : tuple of str
        The row's labels, as the table has them.
    output : tuple of Fraction or Interval
        What the network gives. With smooth units, a value that is not known exactly is enclosed.
    sums : dict
        The pre-activation of every hidden unit and every wrong output, by name; on a box, its
        range. It is empty where outputs are compared with a level.
    right_under_other_rule : bool
        Whether the row is right once every threshold unit swaps ``>`` and ``>=``.

    Examples
    --------
    >>> import exactnn as xn
    >>> xn.implements(xn.Network.from_expression("y = step(a + b > 2); y"), "0001").wrong[0]
    row 3: (1, 1) gives 0, not 1; sums: y = 0
    """

    row: int
    inputs: Vector
    expected: tuple[str, ...]
    output: tuple[Fraction | Interval, ...]
    sums: dict[str, Fraction | Interval] = field(default_factory=dict)
    right_under_other_rule: bool = False

    _JSON = ("row", "inputs", "expected", "right_under_other_rule")

    def __str__(self) -> str:
        given = (_written(value, format_enclosure) for value in self.output)
        sums = ", ".join(
            f"{name} {'in' if isinstance(value, Interval) else '='} {_written(value, str)}"
            for name, value in self.sums.items()
        )
        return (
            f"row {self.row}: {format_point(self.inputs)} gives {', '.join(given)}, "
            f"not {', '.join(self.expected)}" + (f"; sums: {sums}" if sums else "")
        )

    def to_json(self) -> Json:
        """As for any result. An enclosed output is ``[low, high]``, and a range is a text."""
        return super().to_json() | {
            "output": [_written(value, enclosure_to_json) for value in self.output],
            "sums": {name: _written(value, str) for name, value in self.sums.items()},
        }


def _written(value: Fraction | Interval, write_interval: Callable[[Interval], Any]) -> Any:
    return write_interval(value) if isinstance(value, Interval) else format_number(value)


@dataclass(frozen=True, repr=False)
class TableCheck(Result):
    """The answer of `implements`. It is true just if every row is proved right.

    Attributes
    ----------
    rows : int
        The number of rows of the table.
    wrong : tuple of WrongRow
        All the wrong rows. Printing shows the first 20, and ``format()`` all.
    other_rule : str or None
        The firing rule that the network does not use, where that was tried too.
    holds_under_other_rule : bool
        Whether every row is right under that rule.
    reading : str
        How the labels were understood, where they are not simply the outputs.
    undecided : tuple of WrongRow
        Rows with no wrong output, but with one that 65,536 bits cannot tell from its level.
    holds : bool
        Whether no row is wrong or undecided.

    Examples
    --------
    >>> import exactnn as xn
    >>> xn.implements(xn.Network.from_expression("step(a + b > 1)"), "0001")
    right on all 4 rows
    """

    rows: int
    wrong: tuple[WrongRow, ...]
    other_rule: str | None = None
    holds_under_other_rule: bool = False
    reading: str = ""
    undecided: tuple[WrongRow, ...] = ()

    _JSON = (
        "holds",
        "rows",
        "wrong",
        "undecided",
        "other_rule",
        "holds_under_other_rule",
        "reading",
    )

    @property
    def holds(self) -> bool:
        return not self.wrong and not self.undecided

    def __bool__(self) -> bool:
        if self.undecided and not self.wrong:
            raise LimitError(f"no row is wrong, but some are undecided at {MAX_BITS:,} bits")
        return self.holds

    def __str__(self) -> str:
        return self.format(_PRINTED_ROWS)

    def format(self, limit: int | None = None) -> str:
        """The verdict, with the first ``limit`` of the wrong rows: by default all."""
        lines = [f"right on all {self.rows} rows"] * self.holds
        hint = f" (right if units fire on {self.other_rule})"
        kinds = {"wrong": self.wrong, f"undecided at {MAX_BITS:,} bits": self.undecided}
        for verdict, rows in kinds.items():
            shown = rows[:limit]
            lines += [f"{verdict} on {len(rows)} of {self.rows} rows"] * bool(rows)
            lines += [f"  {row}{hint * row.right_under_other_rule}" for row in shown]
            lines += ["  ..."] * (len(shown) < len(rows))
        if self.wrong and self.holds_under_other_rule:
            lines.append(f"If units fire on {self.other_rule}, every row is right.")
        return "\n".join([*lines, f"{self.reading}."] if self.reading else lines)


class WantedSides(NamedTuple):
    """What a table asks of the outputs, as rows by outputs."""

    on: np.ndarray
    care: np.ndarray
    levels: list[Fraction] | None
    """An output is on if it is above its level. None: if it alone is the largest."""
    reading: str


def check_levels(net: Network, table: Table, level: Fraction | None, budget: Budget) -> TableCheck:
    """Prove that each output is above a level on just the rows of a fitted table that ask for it.

    The level is by default the middle of a smooth or a threshold unit's range, and for other units
    midway between the two labels. A value exactly on it is not above it.
    """
    sides = wanted_sides(net, table, level)
    wrong, unknown = _compare(net, table.inputs, sides, budget)

    def rows(marked: np.ndarray) -> tuple[WrongRow, ...]:
        indices, points = np.flatnonzero(marked).tolist(), table.inputs[marked]
        outputs = _outputs(net, points, sides.levels or [], budget)
        return tuple(
            WrongRow(int(table.rows[i]), tuple(point), tuple(table.label_texts(i)), tuple(output))
            for i, point, output in zip(indices, points.fractions(), outputs)
        )

    undecided = rows(unknown & ~wrong)
    return TableCheck(len(table), rows(wrong), reading=sides.reading, undecided=undecided)


def has_sides(net: Network, table: Table) -> bool:
    """Whether a fitted table names classes, and does not list values to be reached."""
    is_marked = len(table.label_columns) != net.output_count
    return is_marked or table.chosen is not None or len(table.classes) <= 2


def wanted_sides(net: Network, table: Table, level: Fraction | None) -> WantedSides:
    wanted = wanted_outputs(net, table)
    if not has_sides(net, table):
        raise InputError(
            f"the table has {len(table.classes)} labels, but an output's level parts only two: "
            "name the positive one"
        )
    units = output_activations(net)
    if len(table.label_columns) == net.output_count:
        # Of two values that the outputs themselves can take, the larger is above the level.
        are_values = not wanted.reading and not any(unit.is_smooth for unit in units)
        is_pair = are_values and len(table.classes) == 2
        sided = table.with_positive(table.classes[-1]) if is_pair else table
        on, meaning = sided.fires, label_text("1" if sided.positive is None else sided.positive)
    else:
        on, meaning = wanted.values.values == 1, "its label"
        if wanted.rule == "largest" and level is None:
            return WantedSides(on, wanted.care, None, wanted.reading)
    levels = [_default_level(unit, table) if level is None else level for unit in units]
    shown = " or ".join(format_number(each, is_shown=True) for each in dict.fromkeys(levels))
    return WantedSides(on, wanted.care, levels, f"An output above {shown} means {meaning}")


def _default_level(activation: Activation, table: Table) -> Fraction:
    if activation.is_smooth or activation.is_threshold:
        return Fraction(off_value(activation) + 1, 2)
    numbers = [n for n in map(label_number, table.classes) if n is not None]
    if table.chosen is not None or len(numbers) < len(table.classes):
        return Fraction(0)
    if set(numbers) <= {0, 1}:
        return Fraction(1, 2)
    return sum(numbers, Fraction(0)) / 2 if len(numbers) == 2 else Fraction(0)


def _compare(
    net: Network, points: Rationals, sides: WantedSides, budget: Budget
) -> tuple[np.ndarray, np.ndarray]:
    """For each row, whether some requirement is proved to fail, and whether some is undecided."""
    if sides.levels is None:
        signs = np.ones(sides.on.shape, np.int64)
        for output, own in enumerate(sides.on.T):
            differences = _with_differences(net, output)
            levels = [(value, Fraction(0)) for value in differences.outputs]
            signs[own, 1:] = compare_values(differences, points[own], levels, budget)
        misses = signs <= 0
    else:
        signs = compare_values(net, points, list(zip(net.outputs, sides.levels)), budget)
        misses = (signs > 0) != sides.on
    unknown = signs == UNDECIDED
    return (misses & ~unknown & sides.care).any(axis=1), (unknown & sides.care).any(axis=1)


def _outputs(net: Network, points: Rationals, levels: list[Fraction], budget: Budget) -> Any:
    """Points by outputs: Fractions where they are known, else enclosures."""
    if not len(points):
        return []
    if not net.is_smooth:
        return net.outputs_at(points, budget).fractions()
    found = []
    for index, spans in enumerate(_enclosures(net, points, budget)):
        is_wide = any((high - low) * 10**_PLACES > 2 for low, high in map(ends, spans))
        if is_wide or not spans or any(level in span for level, span in zip(levels, spans)):
            budget.check()
            reals = Reals()  # It is far slower than balls, but sees ties.
            forms, _ = reals.evaluate(net, points[index].fractions().tolist())
            spans = [Interval(*reals.ends(forms[value], _PLACES)) for value in net.outputs]
        found.append([span.low if span.low == span.high else span for span in spans])
    return found


def _enclosures(net: Network, points: Rationals, budget: Budget) -> list[list[Interval]]:
    if not net.input_count:
        return [[] for _ in range(len(points))]
    found, step = [], max(1, 2**16 // net.value_count)
    with ctx.workprec(balls.bits_for(_PLACES)):
        for start in range(0, len(points), step):
            budget.check()
            values = balls.value_balls(net, points[start : start + step])
            for outputs in zip(*(values[value] for value in net.outputs)):
                found.append([Interval(*balls.decimal_ends(ball, _PLACES)) for ball in outputs])
    return found


def _with_differences(net: Network, output: int) -> Network:
    """The network that returns by how much one output exceeds each of the others."""
    own, others = net.outputs[output], [*net.outputs[:output], *net.outputs[output + 1 :]]
    rows = [{} if other == own else {own: Fraction(1), other: Fraction(-1)} for other in others]
    layer = Layer.from_rows(rows, [Fraction(0)] * len(rows), [LINEAR] * len(rows))
    outputs = tuple(range(net.value_count, net.value_count + len(rows)))
    return replace(net, layers=(*net.layers, layer), outputs=outputs)
