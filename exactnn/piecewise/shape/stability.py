"""Units that are always on or always off, and the network without them."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import islice
from typing import Any, Literal

import numpy as np

from exactnn.base.errors import InputError
from exactnn.base.result import Json, Result
from exactnn.circuit.lowering import lower
from exactnn.geometry.box import read_domain
from exactnn.geometry.polyhedron import Polyhedron
from exactnn.network.activation import Activation
from exactnn.network.builder import Builder, Form, Unit, units_over
from exactnn.network.network import Network, as_network
from exactnn.network.parts import with_values
from exactnn.piecewise.shape.switching import sides_taken
from exactnn.runtime.jobs import resources_for
from exactnn.runtime.progress import Progress

State = Literal["on", "off", "both"]

_SHOWN = 40


@dataclass(frozen=True, repr=False, eq=False)
class StableUnits(Result):
    """What each two-way unit does on a domain."""

    network: Network
    domain: Polyhedron
    names: tuple[str, ...]
    """For each entry of a region's pattern. The choices within a clip, max or min count from 1."""
    states: tuple[State, ...]

    @property
    def always_on(self) -> tuple[str, ...]:
        return tuple(name for name, state in zip(self.names, self.states) if state == "on")

    @property
    def always_off(self) -> tuple[str, ...]:
        return tuple(name for name, state in zip(self.names, self.states) if state == "off")

    @cached_property
    def smaller(self) -> Network:
        """A network that is equal on the domain, with no stable unit and none that is never read.

        A unit that is always on is multiplied into those that read it, which may skip a layer.
        """
        network, builder, states = self.network, Builder(), iter(self.states)
        values = [builder.input(name) for name in network.input_names]
        for unit in units_over(network, values):
            values.append(_reduced(builder, unit, list(islice(states, _choices(unit.activation)))))
        for name, value in network.unit_names.items():
            if values[value].node in builder.units:
                builder.name(name, values[value])
        outputs = [values[value] for value in network.outputs]
        whole = builder.network(outputs, network.input_names, network.notes, last_layer=True)
        return with_values(whole, whole.outputs)

    def __str__(self) -> str:
        changing = self.states.count("both")
        lines = [f"{changing:,} of {len(self.states):,} units change state on {self.domain}"]
        for title, names in (("always on ", self.always_on), ("always off", self.always_off)):
            more = f" and {len(names) - _SHOWN:,} more" * (len(names) > _SHOWN)
            lines.append(f"{title}  {', '.join(names[:_SHOWN]) or 'none'}{more}")
        return "\n".join(lines)

    def to_json(self) -> Json:
        on, off = list(self.always_on), list(self.always_off)
        return {"units": len(self.states), "always_on": on, "always_off": off}


def stable_units(
    network: Network,
    domain: Any = None,
    *,
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
) -> StableUnits:
    """Find just the units that keep one state all over a domain.

    A step is always on if it fires at every point, and always off if at none. Any other unit is
    always off if its sum is never positive, and else always on if its sum is never negative.

    >>> found = stable_units(Network.from_expression("a = relu(x); b = relu(a + 1); b"))
    >>> found.always_on, found.smaller.to_sympy()
    (('b',), Max(0, x) + 1)
    """
    as_network(network).refuse_smooth("finding stable units")
    circuit, domain = lower(network), read_domain(domain, network.input_names)
    if domain.is_empty:
        raise InputError("the domain is empty, so no unit has a state")
    with resources_for("stable units", timeout, progress, workers, executor) as resources:
        off, on = sides_taken(circuit, domain, resources)
    states = np.where(on, np.where(off, "both", "on"), "off")
    return StableUnits(network, domain, tuple(_names(network)), tuple(states.tolist()))


def _choices(activation: Activation) -> int:
    """A unit's number of entries in a pattern."""
    if activation.kind in ("linear", "max", "min"):
        return activation.arity - 1
    return 2 if activation.kind == "clip" else 1


def _names(network: Network) -> Iterator[str]:
    activations = (activation for layer in network.layers for activation in layer.activations)
    for name, activation in zip(network.value_names[network.input_count :], activations):
        count = _choices(activation)
        yield from [name] if count == 1 else (f"{name}[{k}]" for k in range(1, count + 1))


def _reduced(builder: Builder, unit: Unit, states: Sequence[State]) -> Form:
    """A unit's value, with only the choices that go both ways."""
    activation, total = unit.activation, unit.rows[0]
    if activation.kind in ("linear", "max", "min"):
        rivals = [total]
        for row, state in zip(unit.rows[1:], states):  # A term that is on beats all before it.
            rivals = [row] if state == "on" else rivals + [row] * (state == "both")
        return builder.extreme(activation.kind, rivals)
    if set(states) == {"both"}:
        return builder.unit(activation, total)
    if activation.kind == "clip":
        above_low, above_high = (
            builder.relu(total - end) if state == "both" else (total - end) * (state == "on")
            for end, state in zip((activation.low, activation.high), states)
        )
        return above_low - above_high + activation.low
    is_on = states[0] == "on"
    if activation.is_threshold:
        return Form({}, Fraction(1 if is_on else -(activation.kind == "sign")))
    return total if is_on else total * (-1 if activation.kind == "abs" else activation.slope)
