"""Properties that declare their networks, as those of VNN-LIB 2.0 do. There may be several."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from exactnn.base.errors import InputError
from exactnn.base.files import located
from exactnn.base.numerals import counted, excerpt
from exactnn.geometry.sets import Box
from exactnn.network.layer import Layer
from exactnn.network.names import default_input_names
from exactnn.network.network import Network, as_network
from exactnn.properties.cases import Case
from exactnn.properties.property import Property


class Variable(NamedTuple):
    """A declared tensor."""

    name: str
    element_type: str
    shape: tuple[int, ...]
    numbers: tuple[int, ...]
    """For each entry, row by row, which input or output of the property it is."""

    def __str__(self) -> str:
        return f"{self.name} {self.element_type} [{','.join(map(str, self.shape))}]"


class Declaration(NamedTuple):
    name: str
    equal_to: str | None
    inputs: tuple[Variable, ...]
    outputs: tuple[Variable, ...]


@dataclass(frozen=True, repr=False)
class Query(Property):
    """A property of the declared networks side by side, which ``joined`` makes into one network."""

    declarations: tuple[Declaration, ...]

    def joined(self, given: Any) -> Network:
        """From the networks that are equal to no other: one, a list in order, or a dict by name."""
        networks = self._by_name(given)
        count, outputs = self.input_count, []
        layers: list[Layer] = []
        for name, equal_to, declared_inputs, declared_outputs in self.declarations:
            inputs = [number for each in declared_inputs for number in each.numbers]
            with located(f"the network {name}"):
                net = as_network(networks[equal_to or name])
                output_count = sum(len(each.numbers) for each in declared_outputs)
                Property(len(inputs), output_count, tuple(self._boxes(inputs))).check_fits(net)
            if len(self.declarations) == 1:
                return net
            numbers = np.concatenate([inputs, count + np.arange(net.value_count - len(inputs))])
            layers += [replace(layer, sources=numbers[layer.sources]) for layer in net.layers]
            outputs += numbers[list(net.outputs)].tolist()
            count += net.value_count - len(inputs)
        notes = tuple(f"{name}: {note}" for name, net in networks.items() for note in net.notes)
        return Network(
            default_input_names(self.input_count), tuple(layers), tuple(outputs), {}, notes
        )

    def _by_name(self, given: Any) -> dict[str, Any]:
        names = [each.name for each in self.declarations if not each.equal_to]
        wanted = f"the query takes {counted(len(names), 'network')} ({', '.join(names)})"
        if isinstance(given, Mapping):
            if given.keys() != set(names):
                raise InputError(f"{wanted}, not {excerpt(list(given))}")
            return {name: given[name] for name in names}
        listed = given if isinstance(given, list | tuple) else [given]
        if len(listed) != len(names):
            raise InputError(f"{wanted}, not {len(listed)}")
        return dict(zip(names, listed))

    def _boxes(self, inputs: Sequence[int]) -> Iterator[Case]:
        """The cases that are boxes, on one network's inputs."""
        for box, _ in self.cases:
            if isinstance(box, Box):
                lows, highs = ([ends[k] for k in inputs] for ends in (box.lows, box.highs))
                yield Case(Box.of_bounds(lows, highs), ())

    def assignment(
        self, x: Sequence[Fraction], y: Sequence[Fraction]
    ) -> Iterator[tuple[Variable, list[Fraction]]]:
        """Each declared tensor with its entries, from the joined network's inputs and outputs."""
        for declared in self.declarations:
            for variables, values in ((declared.inputs, x), (declared.outputs, y)):
                yield from ((each, [values[k] for k in each.numbers]) for each in variables)
