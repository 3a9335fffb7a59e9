"""What the kinds of claim share: their circuits, and the points that a certificate gives."""

import re
from typing import Any, NamedTuple

from exactnn.base.numerals import format_names, format_point, format_readable
from exactnn.base.result import Json
from exactnn.certificates.fields import Number, choice, demand, field, items, number, texts, vector
from exactnn.certificates.networks.circuit import Circuit, Position
from exactnn.certificates.networks.reading import (
    Case,
    Constraint,
    Domain,
    Network,
    Weights,
    read_network,
)


class Claim(NamedTuple):
    """A statement that is true if none of the cases has a point."""

    statement: str
    circuit: Circuit
    cases: list[Case]


def lowered(certificate: Json) -> tuple[Network, Circuit]:
    network = read_network(items(field(certificate, "networks"), 1, "'networks'")[0])
    circuit = Circuit(len(network.inputs))
    circuit.add(network, range(len(network.inputs)))
    return network, circuit


def lowered_pair(certificate: Json) -> tuple[Network, Network, list[str], Circuit]:
    """Two networks, the inputs that they have between them, and their outputs one after another."""
    first, second = map(read_network, items(field(certificate, "networks"), 2, "'networks'"))
    count, names = len(first.outputs), texts(field(certificate, "inputs"), "the inputs")
    demand(count == len(second.outputs), "the networks differ in their number of outputs")
    read = matched_inputs(first, second), matched_inputs(second, first)
    demand(sorted(names) == sorted({*read[0], *read[1]}), "'inputs' are not the networks' inputs")
    circuit, places = Circuit(len(names)), {name: k for k, name in enumerate(names)}
    for network, own in zip((first, second), read):
        circuit.add(network, [places[name] for name in own])
    return first, second, names, circuit


def matched_inputs(network: Network, other: Network) -> list[str]:
    """Inputs go by their names, but x1, x2, ... go by position beside names of another kind."""
    is_unnamed = network.inputs == [f"x{k + 1}" for k in range(len(other.inputs))]
    is_other_named = not any(re.fullmatch("x[1-9][0-9]*", name) for name in other.inputs)
    return other.inputs if is_unnamed and is_other_named else network.inputs


def all_hold(circuit: Circuit, constraints: list[Constraint], position: Position) -> bool:
    return all(position.meets(circuit.form(each), each.strict) for each in constraints)


def position_in(
    domain: Domain, circuit: Circuit, point: list[Number], way: list[Number], is_ray: bool = False
) -> Position:
    """Confirm that ``point + t * way`` is in a domain for all small t > 0, or on a ray large t."""
    ends: list[Any] = [[1, *point], [0, *way]]
    position = Position(circuit, *(ends[::-1] if is_ray else ends))
    is_inside = all_hold(circuit, domain.constraints(), position)
    is_allowed = domain.allows(point) and not (domain.is_discrete and any(way))
    demand(is_inside and is_allowed, "the point or its direction leaves the domain")
    return position


class Witness(NamedTuple):
    """A point, with the direction in which a value is approached there or passes every bound."""

    status: str
    point: list[Number]
    way: list[Number]
    position: Position

    @property
    def place(self) -> str:
        shown = format_point(self.point)
        return shown if self.status == "attained" else f"{shown} + t*{format_point(self.way)}"


def read_witness(data: Any, circuit: Circuit, domain: Domain) -> Witness:
    status = choice(data, "status", ("attained", "approached", "unbounded"))
    point = vector(field(data, "point"), circuit.first_gate - 1, "the point")
    way: list[Number] = [0] * len(point)
    if status != "attained":
        way = vector(field(data, "direction"), len(point), "the direction")
    position = position_in(domain, circuit, point, way, status == "unbounded")
    return Witness(status, point, way, position)


class Extreme(NamedTuple):
    """A supremum or an infimum, which is right if none of the cases has a point."""

    witness: Witness
    value: Number | None
    """None if there is no bound."""
    cases: list[Case]


def read_extreme(
    data: Any, circuit: Circuit, domain: Domain, sums: list[Weights], sign: int
) -> Extreme:
    """The supremum of the largest of some weighted sums of the outputs.

    With the sign -1 it is the infimum of the smallest.
    """
    witness = read_witness(data, circuit, domain)
    forms = (circuit.form(beyond(weights, sign, 0, strict=False)) for weights in sums)
    found = max(map(witness.position.leading, forms), default=None)
    if witness.status == "unbounded":
        demand(found and found > 0, "the output does not pass every bound along the ray")
        return Extreme(witness, None, [])
    value = number(field(data, "value"))
    demand(found == sign * value, "the output at the point is not the value")
    better = [[beyond(weights, sign, value, witness.status == "attained")] for weights in sums]
    return Extreme(witness, value, [Case(domain, better)])


def describe_extreme(found: Extreme, sense: str, subject: str, on: str) -> str:
    place, is_maximum = found.witness.place, sense == "maximum"
    if found.value is None:
        verb = "grows" if is_maximum else "falls"
        return f"No {sense} on {on}: {subject} {verb} without bound at {place}."
    shown = format_readable(found.value)
    if found.witness.status == "attained":
        return f"The {sense} of {subject} on {on} is {shown}, at {place}."
    stays = f"{subject} stays {'below' if is_maximum else 'above'} {shown}"
    return f"No {sense} on {on}: {stays}, and tends to it at {place} as t falls to 0."


def order_of_inputs(first: Network, second: Network, names: list[str]) -> str:
    """A sentence to add to a statement with points, unless both networks have this order."""
    if names == matched_inputs(first, second) == matched_inputs(second, first):
        return ""
    return f" Points are written as ({', '.join(format_names(names))})."


def beyond(weights: Weights, sign: int, value: Number, strict: bool) -> Constraint:
    """The weighted outputs are above the value, or with the sign -1 below it."""
    return Constraint({}, {k: sign * w for k, w in weights.items()}, -sign * value, strict)
