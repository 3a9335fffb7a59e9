"""Rigorous enclosures of what a network with sigmoid or tanh units computes."""

from __future__ import annotations

from dataclasses import dataclass

from exactnn.base.arguments import read_count
from exactnn.base.budget import Budget
from exactnn.base.decimals import for_people
from exactnn.base.like import PointLike
from exactnn.base.numerals import aligned, format_name
from exactnn.base.public import public
from exactnn.base.result import Json, Result
from exactnn.exact.intervals import Interval, enclosure_to_json, format_enclosure, format_equation
from exactnn.exact.reading import Floats
from exactnn.network.builder import Form
from exactnn.network.evaluation import read_point
from exactnn.network.network import Network, as_network
from exactnn.network.reals import Reals

MAX_PLACES = 10_000
"""The most decimal places that an enclosure may be asked for."""


@dataclass(frozen=True, repr=False)
class Enclosure(Result):
    """Closed intervals that hold a network's values at one point. Index it by a unit's name.

    Attributes
    ----------
    network : Network
        The network that was evaluated.
    values : tuple of Interval
        One for each input, then for each unit. Both ends are equal where the value is known.
    sums : tuple of tuple of Interval
        For each unit, its pre-activation, or those of a max or a min.
    output : tuple of Interval
        One for each output.

    Examples
    --------
    >>> enclose(Network.from_expression("y = tanh(x); y"), [1], places=2)["y"]
    [19/25, 77/100]
    """

    network: Network
    values: tuple[Interval, ...]
    sums: tuple[tuple[Interval, ...], ...]

    @property
    def output(self) -> tuple[Interval, ...]:
        return tuple(self.values[value] for value in self.network.outputs)

    def __getitem__(self, unit: str | int) -> Interval:
        return self.values[self.network.value_index(unit)]

    @for_people()
    def trace(self) -> str:
        """Every unit's sum and value, as a table."""
        lines = [
            [name, ", ".join(map(format_enclosure, sums)), format_enclosure(value)]
            for name, sums, value in self.units
        ]
        return aligned([["unit", "sum", "value"], *lines])

    @property
    def units(self) -> list[tuple[str, tuple[Interval, ...], Interval]]:
        """The name, the sums and the value of each unit."""
        first = self.network.input_count
        return list(zip(self.network.value_names[first:], self.sums, self.values[first:]))

    def __str__(self) -> str:
        return "\n".join(
            map(format_equation, map(format_name, self.network.output_names), self.output)
        )

    @public
    def to_json(self, units: bool = False) -> Json:
        """A number that is not known exactly is ``[low, high]``. ``units`` adds every unit."""
        write = enclosure_to_json
        data: Json = {"output": list(map(write, self.output))}
        if units:
            data["units"] = [
                {"name": name, "sums": list(map(write, sums)), "value": write(value)}
                for name, sums, value in self.units
            ]
        return data


@public
def enclose(
    network: Network,
    point: PointLike,
    places: int = 20,
    *,
    floats: Floats = "auto",
    timeout: float | None = None,
) -> Enclosure:
    """Find intervals that are proved to hold every value of a network at a point.

    It is for networks with sigmoid or tanh units, whose values are irrational. Ties that follow
    from sigmoid(z) = (1 + tanh(z/2))/2 and tanh(-z) = -tanh(z) are decided exactly.

    Parameters
    ----------
    network
    point : PointLike
        The inputs, in order or by name.
    places : int
        Each interval is at most 2 wide in the last of so many decimal places. The exception is a
        threshold unit whose pre-activation cannot be told from 0: its interval spans both values.
    floats, timeout

    Returns
    -------
    Enclosure
        An `Interval` with rational ends for each ``output``, and for each unit by its name.

    Examples
    --------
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
