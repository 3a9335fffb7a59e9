"""Whether each output lies on the side of a level that a table asks for, for any kind of unit."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from exactnn.base.arguments import checks_options
from exactnn.base.budget import Budget
from exactnn.base.errors import InputError
from exactnn.base.numerals import format_number, format_numbers, format_point
from exactnn.base.result import Json
from exactnn.exact.enclosures import enclosure_to_json, format_enclosure
from exactnn.exact.intervals import Interval
from exactnn.exact.rationals import Rationals
from exactnn.exact.reading import Floats, read_number
from exactnn.network.activation import LINEAR, Activation
from exactnn.network.layer import Layer
from exactnn.network.network import Network
from exactnn.network.reals import MAX_BITS, UNDECIDED, Reals, compare_values
from exactnn.runtime.progress import Progress, watch
from exactnn.separation.tables.labels import label_number, label_text
from exactnn.separation.tables.table import Table
from exactnn.separation.threshold.checking import TableCheck
from exactnn.separation.threshold.fitting import fitted_table, output_activations, wanted_outputs

_SHOWN_ROWS = 20
_PLACES = 12


@dataclass(frozen=True, repr=False)
class MissedRow:
    """A row that is wrong or undecided. Its outputs are enclosed when they are asked for."""

    row: int
    inputs: tuple[Fraction, ...]
    expected: tuple[str, ...]
    network: Network

    @property
    def output(self) -> tuple[Interval, ...]:
        reals = Reals()
        values, _ = reals.evaluate(self.network, self.inputs)
        return tuple(Interval(*reals.ends(values[v], _PLACES)) for v in self.network.outputs)

    def __repr__(self) -> str:
        given = ", ".join(map(format_enclosure, self.output))
        wanted = ", ".join(self.expected)
        return f"row {self.row}: {format_point(self.inputs)} gives {given} for {wanted}"

    def to_json(self) -> Json:
        return {
            "row": self.row,
            "inputs": format_numbers(self.inputs),
            "expected": list(self.expected),
            "output": list(map(enclosure_to_json, self.output)),
        }


@dataclass(frozen=True, repr=False)
class Classification(TableCheck):
    """The answer of ``classifies``. It is true just if every row is proved right."""

    wrong: tuple[MissedRow, ...]  # type: ignore[assignment]
    undecided: tuple[MissedRow, ...] = ()
    """Rows with an output that ``MAX_BITS`` bits cannot tell from its level, and none wrong."""

    @property
    def holds(self) -> bool:
        return not self.wrong and not self.undecided

    def __str__(self) -> str:
        lines = [f"proved right on all {self.rows} rows"] if self.holds else []
        for verdict, rows in (
            ("proved wrong", self.wrong),
            (f"undecided at {MAX_BITS:,} bits", self.undecided),
        ):
            if rows:
                lines.append(f"{verdict} on {len(rows)} of {self.rows} rows")
                lines += [f"  {row}" for row in rows[:_SHOWN_ROWS]]
                lines += ["  ..."] * (len(rows) > _SHOWN_ROWS)
        return "\n".join([*lines, f"{self.reading}."])

    def to_json(self) -> Json:
        return super().to_json() | {"undecided": [row.to_json() for row in self.undecided]}


class Sides(NamedTuple):
    """What a table asks of the outputs, as rows by outputs."""

    on: np.ndarray
    care: np.ndarray
    levels: list[Fraction] | None
    """An output is on if it is above its level. None: if it alone is the largest."""
    reading: str


@checks_options
def classifies(
    net: Network,
    table: Any,
    level: Any = None,
    *,
    timeout: float | None = None,
    progress: Progress = False,
    floats: Floats = "auto",
) -> Classification:
    """Prove that each output is above a level on just the rows with the positive label.

    The level is 1/2 for a sigmoid or a step, 0 for a tanh or a sign, and for other units midway
    between the two labels. A value exactly on it is not above it. With one label column and an
    output for each label, the label's own output must be the largest.

    >>> classifies(Network.from_expression("sigmoid(x + y - 1)"), "0111")
    proved wrong on 2 of 4 rows
      row 1: (0, 1) gives 1/2 for 1
      row 2: (1, 0) gives 1/2 for 1
    An output above 1/2 means 1.
    """
    table = fitted_table(net, table, floats)
    sides = wanted_sides(net, table, None if level is None else read_number(level, "level", floats))
    with watch("checking", timeout, progress) as budget:
        wrong, unknown = _judge(net, table.inputs, sides, budget)

    def rows(marked: np.ndarray) -> tuple[MissedRow, ...]:
        return tuple(
            MissedRow(int(table.rows[i]), tuple(point), tuple(table.label_texts(i)), net)
            for i, point in zip(np.flatnonzero(marked), table.inputs[marked].fractions())
        )

    return Classification(
        len(table), rows(wrong), reading=sides.reading, undecided=rows(unknown & ~wrong)
    )


def has_sides(net: Network, table: Table) -> bool:
    """Whether a fitted table names classes, and does not list values to be reached."""
    is_marked = len(table.label_columns) != net.output_count
    return is_marked or table.chosen is not None or len(table.classes) <= 2


def wanted_sides(net: Network, table: Table, level: Fraction | None) -> Sides:
    wanted = wanted_outputs(net, table)
    if not has_sides(net, table):
        raise InputError(
            f"the table has {len(table.classes)} labels, but an output's level parts only two: "
            "name the positive one"
        )
    units = output_activations(net)
    if len(table.label_columns) == net.output_count:
        on, meaning = table.fires, label_text("1" if table.positive is None else table.positive)
    else:
        on, meaning = wanted.values.values == 1, "its label"
        if wanted.rule == "largest" and level is None:
            return Sides(on, wanted.care, None, wanted.reading)
    levels = [default_level(unit, table) if level is None else level for unit in units]
    shown = " or ".join(map(format_number, dict.fromkeys(levels)))
    return Sides(on, wanted.care, levels, f"An output above {shown} means {meaning}")


def default_level(activation: Activation, table: Table) -> Fraction:
    if activation.is_smooth or activation.is_threshold:
        return Fraction(activation.kind in ("step", "sigmoid"), 2)
    numbers = [n for n in map(label_number, table.classes) if n is not None]
    if table.chosen is not None or len(numbers) < len(table.classes):
        return Fraction(0)
    if set(numbers) <= {0, 1}:
        return Fraction(1, 2)
    return sum(numbers, Fraction(0)) / 2 if len(numbers) == 2 else Fraction(0)


def _judge(
    net: Network, points: Rationals, sides: Sides, budget: Budget
) -> tuple[np.ndarray, np.ndarray]:
    """For each row, whether some demand is proved to fail, and whether some is undecided."""
    if sides.levels is None:
        signs = np.ones(sides.on.shape, np.int64)
        for output, own in enumerate(sides.on.T):
            leads = _with_leads(net, output)
            levels = [(value, Fraction(0)) for value in leads.outputs]
            signs[own, 1:] = compare_values(leads, points[own], levels, budget)
        misses = signs <= 0
    else:
        signs = compare_values(net, points, list(zip(net.outputs, sides.levels)), budget)
        misses = (signs > 0) != sides.on
    unknown = signs == UNDECIDED
    return (misses & ~unknown & sides.care).any(axis=1), (unknown & sides.care).any(axis=1)


def _with_leads(net: Network, output: int) -> Network:
    """The network that returns by how much one output exceeds each of the others."""
    own, others = net.outputs[output], [*net.outputs[:output], *net.outputs[output + 1 :]]
    rows = [{} if other == own else {own: Fraction(1), other: Fraction(-1)} for other in others]
    layer = Layer.from_rows(rows, [Fraction(0)] * len(rows), [LINEAR] * len(rows))
    outputs = tuple(range(net.value_count, net.value_count + len(rows)))
    return replace(net, layers=(*net.layers, layer), outputs=outputs)
