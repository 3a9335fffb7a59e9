"""The Network class: the data, and the way in to everything that is done with one."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import InputError, Unsupported
from exactnn.base.numerals import excerpt
from exactnn.base.public import public
from exactnn.base.result import Json
from exactnn.exact.frozen import FrozenArrays, frozen
from exactnn.exact.rationals import Rationals, Vector
from exactnn.exact.reading import Floats
from exactnn.network import evaluation
from exactnn.network.activation import LINEAR, RELU, ActivationLike
from exactnn.network.layer import Layer
from exactnn.network.names import check_names, read_names, unused_name
from exactnn.network.operators import Operators

if TYPE_CHECKING:
    from exactnn.network.trace import Trace


@dataclass(frozen=True, repr=False)
class Network(Operators, FrozenArrays):
    """A function over the reals, made of layers of units with exact rational weights.

    Its *values* are numbered from 0: first the inputs, then the units of each layer in turn.
    ``==`` compares weights and names; ``equivalent`` compares functions.

    >>> xor = Network.from_layers([([[1, 1], [1, 1]], [0, -1]), ([[1, -2]], [0])])
    >>> xor([1, 0]), xor(["1/2", 1])
    ((Fraction(1, 1),), (Fraction(1, 2),))
    """

    input_names: tuple[str, ...]
    layers: tuple[Layer, ...]
    outputs: tuple[int, ...]
    """The values that the network returns, by number."""
    unit_names: Mapping[str, int] = field(default_factory=dict, hash=False)
    """The number of each unit that was given a name."""
    notes: tuple[str, ...] = ()
    """What a reader should know of where it came from, such as a rounding. Printed with it."""

    def __post_init__(self) -> None:
        for name in ("input_names", "layers", "notes"):
            object.__setattr__(self, name, tuple(getattr(self, name)))
        object.__setattr__(self, "outputs", tuple(map(int, self.outputs)))
        object.__setattr__(self, "unit_names", {k: int(v) for k, v in self.unit_names.items()})
        check_names([*self.input_names, *self.unit_names])
        end = self.input_count
        for index, layer in enumerate(self.layers):
            sources = layer.sources.tolist()
            if sources and not 0 <= min(sources) <= max(sources) < end:
                raise InputError(f"layers[{index}] may read only the values 0 to {end - 1}")
            if len(set(sources)) < len(sources):
                raise InputError(f"layers[{index}] lists one of its sources twice")
            end += layer.unit_count
        if not self.outputs or not 0 <= min(self.outputs) <= max(self.outputs) < end:
            raise InputError(f"the outputs must be one or more of the values 0 to {end - 1}")
        if not all(self.input_count <= value < end for value in self.unit_names.values()):
            raise InputError("a name is given to a unit that does not exist")

    @staticmethod
    @public
    def from_layers(
        layers: Iterable[Sequence[Any]],
        *,
        activation: ActivationLike = "relu",
        output_activation: ActivationLike = "linear",
        input_names: Sequence[str] | None = None,
        unit_names: Sequence[Sequence[str | None] | None] | None = None,
        transposed: bool = False,
        thresholds: bool = False,
        skips: bool = False,
        floats: Floats = "auto",
    ) -> "Network":
        """From ``(weights, bias)`` or ``(weights, bias, activation)`` for each layer.

        Weights are outputs by inputs, or inputs by outputs if ``transposed``; scipy's sparse
        matrices stay sparse. With ``thresholds`` the second entry is subtracted, not added. With
        ``skips`` a layer may have a column for every input and every earlier unit.
        """
        from exactnn.network.layered import from_layers

        options = (input_names, unit_names, transposed, thresholds, skips, floats)
        return from_layers(layers, activation, output_activation, *options)

    @staticmethod
    def from_expression(text: str, inputs: Sequence[str] | None = None) -> "Network":
        """From a formula, which is parsed and never run.

        The inputs are its free names in natural order, or ``inputs``, which may have more.

        >>> Network.from_expression("a = relu(x + y - 1); x + y - 2*a, a")([1, 1])
        (Fraction(0, 1), Fraction(1, 1))
        """
        from exactnn.network.expressions.parsing import from_expression

        return from_expression(text, inputs)

    @staticmethod
    def from_sympy(
        expression: Any, inputs: Sequence[Any] | None = None, *, floats: Floats = "auto"
    ) -> "Network":
        """From a sympy expression, or a list of them for several outputs."""
        from exactnn.network.expressions.symbolic import from_sympy

        return from_sympy(expression, inputs, floats)

    @staticmethod
    def from_json(data: Json, *, floats: Floats = "auto") -> "Network":
        """From the dict that ``to_json`` gives, or a shorter one typed by hand."""
        from exactnn.network.serial import from_json

        return from_json(data, floats)

    @staticmethod
    def random(
        shape: Sequence[int],
        seed: int = 0,
        *,
        integers: int | None = None,
        activation: ActivationLike = "relu",
    ) -> "Network":
        """A seeded random network with these widths, the inputs first.

        Weights are float32 by He's rule, or whole numbers from ``-integers`` to ``integers``.
        """
        from exactnn.network.layered import random_network

        return random_network(shape, seed, integers, activation)

    @property
    def input_count(self) -> int:
        return len(self.input_names)

    @property
    def output_count(self) -> int:
        return len(self.outputs)

    @property
    def value_count(self) -> int:
        """Inputs and units together."""
        return int(self.starts[-1])

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of inputs, then of units in each layer."""
        return (self.input_count, *(layer.unit_count for layer in self.layers))

    @cached_property
    def starts(self) -> np.ndarray:
        """The number of each layer's first unit, and last the number of values."""
        return frozen(np.cumsum(self.shape))

    @cached_property
    def value_names(self) -> tuple[str, ...]:
        """A distinct name for every value. Unit 2 of layer 1 is ``h1_2`` unless it has its own."""
        given = {value: name for name, value in reversed(list(self.unit_names.items()))}
        taken, names = {*self.input_names, *self.unit_names}, list(self.input_names)
        for number, layer in enumerate(self.layers, 1):
            for unit in range(1, layer.unit_count + 1):
                names.append(given.get(len(names)) or unused_name(f"h{number}_{unit}", taken))
        return tuple(names)

    @property
    def output_names(self) -> tuple[str, ...]:
        return tuple(self.value_names[value] for value in self.outputs)

    @property
    def has_skips(self) -> bool:
        """Whether some layer reads further back than the layer before it."""
        firsts = zip(self.starts, self.layers[1:])
        return any(layer.sources.min(initial=first) < first for first, layer in firsts)

    @property
    def is_smooth(self) -> bool:
        """Whether any unit is a sigmoid or a tanh, so that its values can only be enclosed."""
        return any(activation.is_smooth for layer in self.layers for activation in layer.groups)

    @property
    def is_plain(self) -> bool:
        """Whether it is ReLU layers with no skips, and then a linear layer of the outputs."""
        kinds = [[RELU]] * (len(self.layers) - 1) + [[LINEAR]]
        return (
            [list(layer.groups) for layer in self.layers] == kinds
            and self.outputs == tuple(range(*self.starts[-2:]))
            and not self.has_skips
        )

    def value_index(self, value: str | int) -> int:
        """The number of an input or a unit, from its name or its number."""
        if isinstance(value, str):
            if value in self.unit_names:
                return self.unit_names[value]
            if value in self.value_names:
                return self.value_names.index(value)
        elif isinstance(value, Integral) and 0 <= value < self.value_count:
            return int(value)
        shown = ", ".join(self.value_names[:12]) + (", ..." if self.value_count > 12 else "")
        raise InputError(f"the network has no value {excerpt(value)}: it has {shown}")

    def refuse_smooth(self, work: str) -> None:
        """Raise Unsupported, naming the unit, if any is a sigmoid or a tanh."""
        for start, layer in zip(self.starts, self.layers):
            for activation, units in layer.groups.items():
                if activation.is_smooth:
                    raise Unsupported(
                        f"{work} needs piecewise linear units, but "
                        f"{self.value_names[start + units[0]]} is a {activation.kind}"
                    )

    def __call__(self, point: Any, *, floats: Floats = "auto") -> Vector:
        """The exact outputs at one point, given in order or as ``{name: number}``."""
        return tuple(self.outputs_at(evaluation.read_point(self, point, floats)).fractions()[0])

    def evaluate(self, points: Any, *, floats: Floats = "auto") -> list[Vector]:
        """The exact outputs at many points, one to a row."""
        outputs = self.outputs_at(evaluation.read_points(self, points, floats))
        return list(map(tuple, outputs.fractions().tolist()))

    def outputs_at(self, points: Rationals, budget: Budget | None = None) -> Rationals:
        """``evaluate`` between exact arrays, with no Fraction made."""
        return evaluation.outputs_at(self, points, budget or Budget())

    def trace(self, point: Any, *, floats: Floats = "auto") -> "Trace":
        """Every unit's sum and value at one point.

        >>> Network.from_expression("a = relu(x - 3); 2*a").trace([1])["a"].sum
        Fraction(-2, 1)
        """
        from exactnn.network.trace import trace

        return trace(self, evaluation.read_point(self, point, floats))

    @public
    def unit(self, unit: str | int, *, sums: bool = False) -> "Network":
        """One unit as a network, with just the units that it depends on.

        With ``sums`` it returns what the unit's activation is applied to.
        """
        from exactnn.network.parts import sums_of, with_values

        value = self.value_index(unit)
        return sums_of(self, value) if sums else with_values(self, [value])

    def up_to(self, layers: int) -> "Network":
        """The first few layers, with the units of the last of them as outputs."""
        from exactnn.network.parts import up_to

        return up_to(self, layers)

    def slice(
        self, *points: Any, input_names: Sequence[str] | None = None, floats: Floats = "auto"
    ) -> "Network":
        """The network on the line p + t (q - p), or on the plane p + s (q - p) + t (r - p).

        A point may be an array of any shape, such as an image: it is read row by row.

        >>> Network.from_expression("relu(x - y)").slice([0, 1], [2, 0]).to_sympy()
        Max(0, 3*t - 1)
        """
        from exactnn.network.slices import through

        return through(self, points, input_names, floats)

    def precompose(
        self,
        matrix: Any,
        offset: Any = None,
        *,
        input_names: Sequence[str] | None = None,
        floats: Floats = "auto",
    ) -> "Network":
        """The network of u that is this one at ``matrix @ u + offset``, with the same units."""
        from exactnn.network.slices import precompose

        return precompose(self, matrix, offset, input_names, floats)

    def with_input_names(self, names: Sequence[str]) -> "Network":
        return replace(self, input_names=read_names(names, self.input_count))

    def to_json(self) -> Json:
        """Everything about the network as plain data, with exact numbers as strings."""
        from exactnn.network.serial import to_json

        return to_json(self)

    def to_sympy(self, symbols: Sequence[Any] | None = None) -> Any:
        """The output as a sympy expression, or a Tuple of several, in symbols named as the inputs.

        >>> Network.from_expression("relu(x - 1/2)").to_sympy()
        Max(0, x - 1/2)
        """
        from exactnn.network.expressions.symbolic import to_sympy

        return to_sympy(self, symbols)

    def __repr__(self) -> str:
        from exactnn.network.printing import describe

        return describe(self)


def as_network(given: Any) -> Network:
    if not isinstance(given, Network):
        hint = ": use Network.from_expression, or load for a file" * isinstance(
            given, str | PathLike
        )
        raise InputError(f"expected a Network, not {excerpt(given)}{hint}")
    return given
