"""How hidden threshold units learn: they see to it that the outputs can tell the rows apart.

A row's *code* is what the output layer reads on it. Two rows *clash* if they have one code and ask
for different outputs; no output layer can then be right on both. On a wrong row at most one hidden
unit is switched, by as few perceptron steps as it takes. Units nearer to their threshold are tried
first, as in Widrow's Madaline, and the earlier of two equals, which parts units that start alike.

- If the row clashes, it is the first unit that leaves it fewer clashes, or else the nearest.
- If not, it is the first spare unit: one that is constant, or the same as another, on all rows.
"""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from exactnn.base.budget import check_time
from exactnn.learning.units import Rates, Reading, Unit, fires, threshold_value
from exactnn.network.network import Network


class HiddenLayer:
    def __init__(
        self,
        network: Network,
        units: Sequence[Unit],
        rows: Sequence[Reading],
        wanted: Sequence[Sequence[Fraction | None]],
    ) -> None:
        self.units = list(units)
        self._activations = network.layers[0].activations
        self._sources = network.layers[1].sources.tolist()
        self._rows, self._wanted = rows, wanted
        self._skipping = [source for source in self._sources if source < network.input_count]
        self._on = np.array([self._firing(j, unit) for j, unit in enumerate(units)])

    def reading(self, index: int) -> Reading:
        """What the output units read on a row."""
        *inputs, minus_scale = self._rows[index]
        own = map(threshold_value, self._activations, self._on[:, index].tolist())
        values = [*inputs, *(value * -minus_scale for value in own)]
        return (*(values[source] for source in self._sources), minus_scale)

    def switch_one(self, index: int, rates: Rates) -> int | None:
        """Switch a unit on this row, if the rule finds one, and say which."""
        row = self._rows[index]
        gaps = [Fraction(abs(unit.excess(row)), unit.denominator) for unit in self.units]
        order = sorted(range(len(gaps)), key=gaps.__getitem__)
        if clashes := self._clashes(index, self._on):
            helps = (j for j in order if self._clashes(index, self._tried(j, row, rates)) < clashes)
            chosen: int | None = next(helps, order[0])
        else:
            chosen = next(filter(self._is_spare, order), None)
        if chosen is not None:
            self._on = self._tried(chosen, row, rates)
            self.units[chosen] = self._switched(chosen, row, rates)
        return chosen

    def _firing(self, j: int, unit: Unit) -> list[bool]:
        check_time()
        return [fires(self._activations[j], unit.excess(row)) for row in self._rows]

    def _tried(self, j: int, row: Reading, rates: Rates) -> np.ndarray:
        on = self._on.copy()
        on[j] = self._firing(j, self._switched(j, row, rates))
        return on

    def _switched(self, j: int, row: Reading, rates: Rates) -> Unit:
        """Each step moves the threshold, so enough of them do it; their number is bisected."""
        unit, activation = self.units[j], self._activations[j]
        was_on = fires(activation, unit.excess(row))

        def after(steps: int) -> Unit:
            return rates.moved(unit, row, -steps if was_on else steps)

        def is_enough(steps: int) -> bool:
            return fires(activation, after(steps).excess(row)) != was_on

        low, high = 0, 1
        while not is_enough(high):
            low, high = high, 2 * high
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (low, middle) if is_enough(middle) else (middle, high)
        return after(high)

    def _clashes(self, index: int, on: np.ndarray) -> int:
        row, wanted = self._rows[index], self._wanted[index]
        return sum(
            all(row[source] == self._rows[other][source] for source in self._skipping)
            and any(None not in (a, b) and a != b for a, b in zip(wanted, self._wanted[other]))
            for other in np.flatnonzero((on == on[:, [index]]).all(axis=0)).tolist()
        )

    def _is_spare(self, j: int) -> bool:
        own = self._on[j]
        return bool(own.all() or not own.any() or (self._on == own).all(axis=1).sum() > 1)
