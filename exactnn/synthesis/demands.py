"""What a table asks of a network whose weights are sought."""

from __future__ import annotations

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from exactnn.base.like import NumberLike
from exactnn.exact.arithmetic import add
from exactnn.exact.rationals import Rationals
from exactnn.exact.reading import Floats, read_number
from exactnn.network.network import Network
from exactnn.tables.matching import Wanted, fitted_table, wanted_outputs
from exactnn.tables.table import TruthTableLike
from exactnn.threshold.levels import wanted_sides


class Demand(NamedTuple):
    """At these points, the outputs less the level must be as wanted."""

    points: Rationals
    wanted: Wanted
    level: Fraction

    @staticmethod
    def of(
        network: Network, table: TruthTableLike, level: NumberLike | None, floats: Floats
    ) -> Demand:
        """With the meaning that `implements` gives to the table and the level."""
        rows = fitted_table(network, table, floats)
        if level is None:
            return Demand(rows.inputs, wanted_outputs(network, rows), Fraction(0))
        zero = read_number(level, "level", floats)
        sides = wanted_sides(network, rows, zero)
        return Demand(rows.inputs, Wanted(Rationals(sides.on * 1), sides.care, "sign"), zero)

    def failures(self, heights: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
        """Whether each of some rows fails, from the signs of its outputs less their references.

        The reference is the value, the level, or the marked output, as the rule has it.
        """
        marked = self.wanted.values[rows].values == 1
        fails = {
            "equal": heights != 0,
            "sign": (heights > 0) != marked,
            "largest": (heights >= 0) & ~marked,
        }[self.wanted.rule]
        return (fails & self.wanted.care[rows]).any(axis=1)

    def is_met_by(self, network: Network) -> bool:
        outputs, asked = network.outputs_at(self.points), self.wanted.values
        references = asked if self.wanted.rule == "equal" else Rationals.of([self.level])
        if self.wanted.rule == "largest":
            references = outputs[np.arange(len(asked)), asked.values.argmax(axis=1)].reshape(-1, 1)
        return not self.failures(add(outputs, -references).values, slice(None)).any()
