"""What ``implements`` answers: the rows of a table that a network gets wrong."""

from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from exactnn.base.errors import LimitError
from exactnn.base.numerals import format_number, format_numbers, format_point
from exactnn.base.result import Json, Result
from exactnn.exact.enclosures import enclosure_to_json, format_enclosure
from exactnn.exact.intervals import Interval
from exactnn.exact.rationals import Vector
from exactnn.network.reals import MAX_BITS

_PRINTED_ROWS = 20


@dataclass(frozen=True, repr=False)
class WrongRow(Result):
    """A row on which a network does not give what the table asks."""

    row: int
    """The row's number in its file, or its index."""
    inputs: Vector
    """The row itself, or for a box a point of it where the network is wrong."""
    expected: tuple[str, ...]
    """The row's labels, as the table has them."""
    output: tuple[Fraction | Interval, ...]
    """With sigmoid or tanh units, an output that is not known exactly is enclosed."""
    sums: dict[str, Fraction | Interval] = field(default_factory=dict)
    """The sum, bias included, of every hidden unit and every wrong output; on a box, its range.
    It is empty where outputs are compared with a level."""
    right_under_other_rule: bool = False
    """Whether the row is right once every threshold unit trades ``>`` and ``>=``."""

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
        return {
            "row": self.row,
            "inputs": format_numbers(self.inputs),
            "expected": list(self.expected),
            "output": [_written(value, enclosure_to_json) for value in self.output],
            "sums": {name: _written(value, str) for name, value in self.sums.items()},
            "right_under_other_rule": self.right_under_other_rule,
        }


def _written(value: Fraction | Interval, write_interval: Callable[[Interval], Any]) -> Any:
    return write_interval(value) if isinstance(value, Interval) else format_number(value)


@dataclass(frozen=True, repr=False)
class TableCheck(Result):
    """The answer of ``implements``. It is true just if every row is proved right."""

    rows: int
    wrong: tuple[WrongRow, ...]
    other_rule: str | None = None
    """The firing rule that the network does not use, where that was tried too."""
    holds_under_other_rule: bool = False
    reading: str = ""
    """How the labels were understood, where they are not simply the outputs."""
    undecided: tuple[WrongRow, ...] = ()
    """Rows with an output that ``MAX_BITS`` bits cannot tell from its level, and none wrong."""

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

    def to_json(self) -> Json:
        return {
            "holds": self.holds,
            "rows": self.rows,
            "wrong": [row.to_json() for row in self.wrong],
            "undecided": [row.to_json() for row in self.undecided],
            "other_rule": self.other_rule,
            "holds_under_other_rule": self.holds_under_other_rule,
            "reading": self.reading,
        }
