"""Building a network unit by unit, from affine forms of the inputs and of earlier units."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from exactnn.exact.rationals import Number
from exactnn.network.activation import LINEAR, RELU, Activation, value_at
from exactnn.network.graph import LayerGraph, units_of
from exactnn.network.layer import Layer

_ZERO, _ONE = Fraction(0), Fraction(1)


@dataclass(slots=True)
class Form:
    """An affine form: a constant plus a weighted sum of a Builder's nodes. No weight is zero."""

    terms: dict[int, Fraction] = field(default_factory=dict)
    constant: Fraction = _ZERO

    @staticmethod
    def sum(weighted: Iterable[tuple[Number, "Form"]], constant: Number = 0) -> "Form":
        total = Form({}, Fraction(constant) if constant else _ZERO)
        for factor, form in weighted:
            total.absorb(form, factor)
        return total

    @property
    def node(self) -> int | None:
        """The node that this form is, if it is just one."""
        is_bare = len(self.terms) == 1 and not self.constant and 1 in self.terms.values()
        return next(iter(self.terms)) if is_bare else None

    def absorb(self, other: "Form", factor: Number = 1) -> None:
        """Add a multiple of another form in place, so that a long sum takes linear time."""
        terms = self.terms
        for node, weight in other.terms.items():
            total = weight if factor == 1 else weight * factor
            if node in terms:
                total += terms[node]
            if total:
                terms[node] = total
            else:
                terms.pop(node, None)
        if other.constant:
            self.constant += other.constant * factor

    def __add__(self, other: "Form | Number") -> "Form":
        if isinstance(other, Form):
            return Form.sum([(1, self), (1, other)])
        return Form(dict(self.terms), self.constant + other)

    def __sub__(self, other: "Form | Number") -> "Form":
        if isinstance(other, Form):
            return Form.sum([(1, self), (-1, other)])
        return self + -other

    def __neg__(self) -> "Form":
        return self * -1

    def __mul__(self, factor: Number) -> "Form":
        return Form.sum([(factor, self)])

    __rmul__ = __mul__


@dataclass(frozen=True, slots=True)
class Unit:
    """An activation and its pre-activations."""

    activation: Activation
    rows: Sequence[Form]


class Builder:
    """Collects inputs and units as numbered nodes. Equal units are one node.

    >>> from exactnn import Network
    >>> builder = Builder()
    >>> x = builder.input("x")
    >>> Network.of_graph(builder.graph([builder.relu(x) + builder.relu(-x)]))([-3])
    (Fraction(3, 1),)
    """

    def __init__(self) -> None:
        self.inputs: dict[str, int] = {}
        self.units: dict[int, Unit] = {}
        self.depths: list[int] = []
        """For each node, the first layer that can hold it. Inputs are at 0."""
        self._names: dict[str, int] = {}
        self._known: dict[object, int] = {}

    def input(self, name: str) -> Form:
        if name not in self.inputs:
            self.inputs[name] = len(self.depths)
            self.depths.append(0)
        return of_node(self.inputs[name])

    def unit(self, activation: Activation, *rows: Form) -> Form:
        """The value of a unit. One that reads only constants is worked out on the spot."""
        if activation.is_smooth or any(row.terms for row in rows):
            return of_node(self._node(activation, rows))
        return Form({}, value_at(activation, [row.constant for row in rows]))

    def relu(self, form: Form) -> Form:
        return self.unit(RELU, form)

    def extreme(self, kind: str, forms: Sequence[Form]) -> Form:
        """The max or the min, as one unit."""
        if len(forms) == 1:
            return forms[0]
        return self.unit(Activation(kind, arity=len(forms)), *forms)

    def name(self, name: str, form: Form) -> None:
        """Name a form. Unless it is a unit already, it gets a linear one."""
        self._names[name] = self._as_unit(form)

    def graph(
        self,
        outputs: Sequence[Form],
        input_names: Sequence[str] | None = None,
        notes: Sequence[str] = (),
        last_layer: bool = False,
    ) -> LayerGraph:
        """Every unit in the first layer that can hold it, and the outputs' sums in the last.

        With ``last_layer``, the outputs get a linear layer of their own, even those that are units.
        """
        known = len(self.depths)
        if last_layer:
            nodes = [self._add(LINEAR, [form], depth=0) for form in outputs]
        else:
            nodes = [self._as_unit(form) for form in outputs]
        last = max(self.depths, default=0) + last_layer
        self.depths[known:] = [last] * (len(self.depths) - known)
        input_names = list(self.inputs if input_names is None else input_names)
        values = {self.inputs[n]: i for i, n in enumerate(input_names) if n in self.inputs}
        layers, count = [], len(input_names)
        for members in self.levels():
            layers.append(_layer([self.units[node] for node in members], values))
            values.update(zip(members, range(count, count + len(members))))
            count += len(members)
        names = {name: values[node] for name, node in self._names.items()}
        results = tuple(values[node] for node in nodes)
        return LayerGraph(tuple(input_names), tuple(layers), results, names, tuple(notes))

    def levels(self) -> list[list[int]]:
        """The units at each depth from 1."""
        levels: list[list[int]] = [[] for _ in range(max(self.depths, default=0))]
        for node in self.units:
            levels[self.depths[node] - 1].append(node)
        return levels

    def _as_unit(self, form: Form) -> int:
        node = form.node
        return node if node is not None and node in self.units else self._node(LINEAR, [form])

    def _node(self, activation: Activation, rows: Sequence[Form]) -> int:
        key = (activation, *((frozenset(row.terms.items()), row.constant) for row in rows))
        node = self._known.setdefault(key, len(self.depths))
        if node == len(self.depths):
            read = (self.depths[source] for row in rows for source in row.terms)
            self._add(activation, rows, 1 + max(read, default=0))
        return node

    def _add(self, activation: Activation, rows: Sequence[Form], depth: int) -> int:
        self.units[len(self.depths)] = Unit(activation, [row + 0 for row in rows])
        self.depths.append(depth)
        return len(self.depths) - 1


def of_node(node: int) -> Form:
    return Form({node: _ONE})


def units_over(network: LayerGraph, values: list[Form]) -> Iterator[Unit]:
    """Each unit of a network, with its rows written in the given forms of the earlier values.

    ``values`` starts as the inputs' forms. The caller appends each unit's form as it goes.
    """
    for activation, rows in units_of(network):
        sums = [Form.sum(((w, values[v]) for v, w in row.items()), bias) for row, bias in rows]
        yield Unit(activation, sums)


def _layer(units: Sequence[Unit], values: dict[int, int]) -> Layer:
    forms = [row for unit in units for row in unit.rows]
    return Layer.from_rows(
        [{values[node]: weight for node, weight in form.terms.items()} for form in forms],
        [form.constant for form in forms],
        [unit.activation for unit in units],
    )
