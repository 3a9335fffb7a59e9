"""Rigorous enclosures of what a network with sigmoid or tanh units computes."""

from dataclasses import dataclass
from typing import Any

from exactnn.base.arguments import read_count
from exactnn.base.budget import Budget
from exactnn.base.numerals import format_name
from exactnn.base.public import public
from exactnn.base.result import Json, Result
from exactnn.base.wording import aligned
from exactnn.exact.enclosures import enclosure_to_json, equation, format_enclosure
from exactnn.exact.intervals import Interval
from exactnn.exact.reading import Floats
from exactnn.network.builder import Form
from exactnn.network.evaluation import read_point
from exactnn.network.network import Network, as_network
from exactnn.network.reals import Reals

MAX_PLACES = 10_000
"""The most decimal places that an enclosure may be asked for."""


@dataclass(frozen=True, repr=False)
class Enclosure(Result):
    """Closed intervals that hold a network's values at one point. Index it by a unit's name."""

    network: Network
    values: tuple[Interval, ...]
    """One for each input, then for each unit. Both ends are equal where the value is known."""
    sums: tuple[tuple[Interval, ...], ...]
    """For each unit, what its activation is applied to."""

    @property
    def output(self) -> tuple[Interval, ...]:
        return tuple(self.values[value] for value in self.network.outputs)

    def __getitem__(self, unit: str | int) -> Interval:
        return self.values[self.network.value_index(unit)]

    def trace(self) -> str:
        """Every unit's sum and value, as a table."""
        lines = [
            [name, ", ".join(map(format_enclosure, sums)), format_enclosure(value)]
            for name, sums, value in self._units()
        ]
        return aligned([["unit", "sum", "value"], *lines])

    def _units(self) -> Any:
        first = self.network.input_count
        return zip(self.network.value_names[first:], self.sums, self.values[first:])

    def __str__(self) -> str:
        return "\n".join(map(equation, map(format_name, self.network.output_names), self.output))

    @public
    def to_json(self, units: bool = False) -> Json:
        """``output`` has the number where it is known exactly, and ``[low, high]`` otherwise."""
        data: Json = {"output": list(map(enclosure_to_json, self.output))}
        if units:
            data["units"] = [
                {
                    "name": name,
                    "sums": list(map(enclosure_to_json, sums)),
                    "value": enclosure_to_json(value),
                }
                for name, sums, value in self._units()
            ]
        return data


def enclose(
    network: Network,
    point: Any,
    places: int = 20,
    *,
    floats: Floats = "auto",
    timeout: float | None = None,
) -> Enclosure:
    """Intervals that are proved to hold every value of a network at a point.

    Each is at most 2 wide in the last of ``places`` decimal places. The exception is a threshold
    unit whose sum cannot be told from zero: its interval spans both values, and so do those after.
    Past the timeout this raises OutOfTime.

    >>> enclose(Network.from_expression("a = sigmoid(x); b = a + sigmoid(-x); a, b"), [1], 6)
    a in [0.731058, 0.731059]
    b = 1
    """
    places = read_count(places, "places", 0, MAX_PLACES)
    reals, budget = Reals(), Budget(timeout)
    coordinates = read_point(as_network(network), point, floats).fractions()[0].tolist()
    with budget.enforced():
        values, sums = reals.evaluate(network, coordinates)

    def span(form: Form) -> Interval:
        budget.check()
        return Interval(*reals.ends(form, places))

    spans = tuple(tuple(map(span, own)) for own in sums)
    return Enclosure(network, tuple(map(span, values)), spans)
