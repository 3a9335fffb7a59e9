"""The claim that just these units keep one state all over a domain."""

from typing import NamedTuple

from exactnn.base.errors import InvalidCertificate
from exactnn.base.result import Json
from exactnn.certificates.fields import demand, field, in_time, items, vector
from exactnn.certificates.networks import words
from exactnn.certificates.networks.circuit import Circuit
from exactnn.certificates.networks.forms import ONE, Form, combined
from exactnn.certificates.networks.reading import (
    Case,
    Constraint,
    Network,
    Unit,
    read_domain,
    read_network,
)
from exactnn.certificates.networks.witnesses import Claim, position_in

_OTHER = {"on": "off", "off": "on"}


class _Switch(NamedTuple):
    """A two-way choice of a unit, with what it means to be "on" and to be "off"."""

    name: str
    states: dict[str, Constraint]


def stable_units(certificate: Json) -> Claim:
    network = read_network(items(field(certificate, "networks"), 1, "'networks'")[0])
    size = len(network.inputs)
    domain, circuit = read_domain(field(certificate, "domain"), size), Circuit(size)
    extended, switches = _with_switches(network)
    circuit.add(extended, range(size))
    states = items(field(certificate, "states"), len(switches), "'states'")
    demand(all(state in ("on", "off", "both") for state in states), "a state is unknown")
    unseen = [
        (switch.name, shown, circuit.form(switch.states[shown]), switch.states[shown].strict)
        for switch, state in zip(switches, states)
        for shown in {"both": ("on", "off"), "on": ("on",), "off": ()}[state]
    ]
    for given in in_time(field(certificate, "points", list)):
        position = position_in(domain, circuit, vector(given, size, "a point"), [0] * size)
        unseen = [each for each in unseen if not position.meets(*each[2:])]
    if unseen:
        raise InvalidCertificate("unit {} is {} at none of the points".format(*unseen[0]))
    clauses = [[s.states[_OTHER[state]]] for s, state in zip(switches, states) if state != "both"]
    on, off = (
        ", ".join(switch.name for switch, state in zip(switches, states) if state == wanted)
        or "none"
        for wanted in ("on", "off")
    )
    statement = f"On {words.domain(domain, network.inputs)}, the units of the network"
    statement += f" ({words.size(network)}) that are always on are: {on}. Always off are: {off}."
    statement += " All others that are not linear change state. Units are numbered from 0."
    return Claim(statement, circuit, [Case(domain, clauses)] if clauses else [])


def _with_switches(network: Network) -> tuple[Network, list[_Switch]]:
    """The network with an output for each switch, which is its pre-activation. No gate is new."""
    units, outputs, switches = list(network.units), list[int](), list[_Switch]()

    def added(kind: str, *rows: Form) -> int:
        units.append(Unit(kind, (), rows))
        return len(network.inputs) + len(units) - 1

    for index, (kind, parameters, (first, *others)) in enumerate(in_time(network.units)):
        sums = [] if kind in ("linear", "max", "min") else [first]
        if kind == "clip":
            sums = [combined((1, first), (-end, ONE)) for end in parameters]
        for row in others:  # Each term of a max or min, against the best of those before it.
            sign = 1 if kind == "max" else -1
            sums.append(combined((sign, row), (-sign, first)))
            first = Form({1 + added(kind, first, row): 1})
        for place, total in enumerate(sums, 1):
            # Only a step or sign has a state at 0, which its name tells: "step>" or "step>=".
            on = Constraint({}, {len(outputs): 1}, 0, not kind.endswith(">="))
            off = Constraint({}, {len(outputs): -1}, 0, not kind.endswith(">"))
            name = f"{index}[{place}]" if sums[1:] else str(index)
            switches.append(_Switch(name, {"on": on, "off": off}))
            outputs.append(added("linear", total))
    return Network(network.inputs, units, outputs), switches
