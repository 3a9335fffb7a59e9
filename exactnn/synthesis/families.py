"""The networks that differ only in some unknown numbers."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from itertools import accumulate, count
from typing import NamedTuple

from exactnn.base.budget import check_time
from exactnn.base.errors import InputError
from exactnn.base.numerals import excerpt
from exactnn.exact.rationals import Vector
from exactnn.network.activation import Activation
from exactnn.network.builder import Form, of_node, units_over
from exactnn.network.expressions.formulas import Definitions, read_outputs
from exactnn.network.expressions.operations import times
from exactnn.network.names import input_order
from exactnn.network.network import Network
from exactnn.network.weight import Weight, find_weight, with_weight
from exactnn.synthesis.products import ProductBuilder, Step


class Computation(NamedTuple):
    """The outputs from the inputs and the unknowns. An input that is never read has no node."""

    inputs: Sequence[int | None]
    unknowns: Sequence[int]
    steps: Mapping[int, Step]
    outputs: Sequence[Form]


class Family(NamedTuple):
    outline: Network
    """It has the members' inputs and kinds of output, by which a table is read."""
    computation: Callable[[], Computation]
    member: Callable[[Vector], Network]
    places: Sequence[Weight] = ()
    """Where the unknowns stand, in a family that is made from a network."""


class _OpenFormula(ProductBuilder, Definitions):
    """A formula in which some names are unknowns, which may multiply anything."""

    def __init__(self, names: Sequence[str]) -> None:
        super().__init__()
        self.unknowns = {name: self.placeholder() for name in names}
        self.unread = dict.fromkeys(names)
        self._varying: set[int] = set()
        """The nodes that depend on an input."""

    def input(self, name: str) -> Form:
        if name in self.unknowns:
            self.unread.pop(name, None)
            return of_node(self.unknowns[name])
        form = super().input(name)
        self._varying.update(form.terms)
        return form

    def define(self, name: str, form: Form) -> Form:
        if name in self.unknowns:
            raise InputError(f"{excerpt(name)} is an unknown, so it cannot be defined")
        return self._noted(super().define(name, form), form)

    def unit(self, activation: Activation, *rows: Form) -> Form:
        return self._noted(super().unit(activation, *rows), *rows)

    def times(self, left: Form, right: Form) -> Form:
        if not (left.terms and right.terms) or (self._varies(left) and self._varies(right)):
            return times(left, right)
        return self._noted(super().times(left, right), left, right)

    def _varies(self, form: Form) -> bool:
        return not self._varying.isdisjoint(form.terms)

    def _noted(self, result: Form, *operands: Form) -> Form:
        if any(map(self._varies, operands)):
            self._varying.update(result.terms)
        return result


class _FilledFormula(Definitions):
    def __init__(self, values: Mapping[str, Fraction]) -> None:
        super().__init__()
        self._values = values

    def input(self, name: str) -> Form:
        return Form({}, self._values[name]) if name in self._values else super().input(name)


def formula_family(text: str, names: Sequence[str], inputs: Sequence[str] | None) -> Family:
    """The unknowns are names in the formula, and its other free names are the inputs."""
    builder, known = _OpenFormula(names), [*names, *(inputs or ())]
    outputs = read_outputs(builder, text, known)
    for name in names:
        if name in builder.unread or name in (inputs or ()):
            fault = "is not in the formula" if name in builder.unread else "is listed as an input"
            raise InputError(f"the unknown {excerpt(name)} {fault}")
    order, unknowns = input_order(builder.inputs, inputs), list(builder.unknowns.values())
    steps = builder.steps_for(outputs, unknowns)
    computation = Computation(
        [builder.inputs.get(name) for name in order], unknowns, steps, outputs
    )

    def member(values: Vector) -> Network:
        filled = _FilledFormula(dict(zip(names, values)))
        return Network.of_graph(filled.graph(read_outputs(filled, text, known), order))

    return Family(Network.of_graph(builder.graph(outputs, order)), lambda: computation, member)


def network_family(network: Network, names: Sequence[str]) -> Family:
    """Each name is that of a weight, or of tied weights with = between them."""
    owners: dict[tuple[int, int, int | None], tuple[Weight, int]] = {}
    for index, name in enumerate(names):
        for part in name.split("="):
            weight = find_weight(network, part)
            if (place := (weight.layer, weight.row, weight.source)) in owners:
                raise InputError(f"the weight {weight} is among the unknowns twice")
            owners[place] = weight, index
    return placed_family(network, list(owners.values()))


def placed_family(network: Network, owners: Sequence[tuple[Weight, int]]) -> Family:
    """From each unknown weight and the number of its unknown."""

    def member(values: Vector) -> Network:
        result = network
        for weight, index in owners:
            result = with_weight(result, weight, values[index])
        return result

    def computation() -> Computation:
        return _with_unknown_weights(member((Fraction(0),) * len(owners)), owners)

    return Family(network, computation, member, [weight for weight, _ in owners])


def _with_unknown_weights(network: Network, owners: Sequence[tuple[Weight, int]]) -> Computation:
    """The network has 0 in those places."""
    builder = ProductBuilder()
    values = [builder.input(name) for name in network.input_names]
    unknowns = [builder.placeholder() for _ in {index for _, index in owners}]
    firsts = [0, *accumulate(len(layer.bias) for layer in network.layers)]
    by_row = defaultdict(list)
    for weight, index in owners:
        by_row[firsts[weight.layer] + weight.row].append((weight, of_node(unknowns[index])))
    rows = count()
    for unit in units_over(network, values):
        check_time()
        for form in unit.rows:
            for weight, unknown in by_row[next(rows)]:
                factor = Form() + weight.sign if weight.source is None else values[weight.source]
                form.absorb(builder.times(unknown, factor))
        values.append(builder.unit(unit.activation, *unit.rows))
    outputs = [values[value] for value in network.outputs]
    inputs = list(builder.inputs.values())
    return Computation(inputs, unknowns, builder.steps_for(outputs, unknowns), outputs)
