"""Seeing through last sigmoid and tanh units, which are strictly increasing.

A smooth unit is *last* if only linear units depend on it. Since sigmoid(z) = (1 + tanh(z/2))/2,
each output is then an affine form in the tanh of some outputs of a piecewise linear network, and in
its other outputs. As in a property's constraints, node ~j of a form stands for output j.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from flint import ctx

from exactnn.base.errors import LimitError, Unsupported
from exactnn.base.numerals import Verbatim, format_bound, format_linear, format_rounded
from exactnn.exact.intervals import Interval, enclosure_to_json, ends
from exactnn.exact.rationals import Rationals, Vector
from exactnn.network import balls
from exactnn.network.activation import LINEAR, Activation
from exactnn.network.builder import Form, of_node
from exactnn.network.graph import with_values
from exactnn.network.layer import Layer, affine
from exactnn.network.network import Network
from exactnn.network.reals import MAX_BITS, Reals

PLACES = 20
"""The decimal places to which an irrational value is enclosed."""

_HALF = Fraction(1, 2)
_RATES = {"sigmoid": _HALF, "tanh": Fraction(1)}
_TANH = Activation("tanh")

_Row = tuple[dict[int, Fraction], Fraction]


class Threshold(NamedTuple):
    """Stands for ``form - atanh(level)``. That is irrational unless the level is 0."""

    form: Form
    level: Fraction = Fraction(0)

    def sign(self, x: Sequence[Fraction], u: Sequence[Fraction]) -> int:
        """At the inputs x, where the inner network has the outputs u."""
        terms = (w * (x[node] if node >= 0 else u[~node]) for node, w in self.form.terms.items())
        reals, value = Reals(), Form({}, sum(terms, self.form.constant))
        if (sign := reals.sign(reals.unit(_TANH, [value]) - self.level)) is None:
            raise LimitError(f"{MAX_BITS:,} bits do not tell an output from its threshold")
        return sign


def atanh_bracket(level: Fraction, bits: int) -> tuple[Fraction, Fraction]:
    """Multiples of 2^-bits strictly below and above atanh(level), for a level other than 0.

    >>> atanh_bracket(Fraction(1, 2), 4)
    (Fraction(1, 2), Fraction(9, 16))
    """
    with ctx.workprec(bits + 64):
        value = balls.ball((1 + level) / (1 - level)).log() * 2 ** (bits - 1)
        low, high = value.lower().floor().unique_fmpz(), value.upper().ceil().unique_fmpz()
    return Fraction(int(low), 2**bits), Fraction(int(high), 2**bits)


@dataclass(frozen=True)
class Squashed:
    """A network as a piecewise linear one, ``inner``, and then its last smooth units."""

    inner: Network
    rates: dict[int, Fraction]
    """If it has a rate, node ~j stands for the tanh of that multiple of output j of ``inner``."""
    outputs: tuple[Form, ...]

    @staticmethod
    def of(network: Network, work: str) -> Squashed:
        """Raise Unsupported, naming the ``work``, if a smooth unit is not last."""
        return _Splitter(network, work).split()

    def combined(self, weights: Sequence[Fraction], constant: Fraction | int = 0) -> Form:
        """An affine form of the network's outputs."""
        return Form.sum(((w, form) for w, form in zip(weights, self.outputs) if w), constant)

    def threshold(self, form: Form) -> Threshold:
        """What has the sign of a form everywhere, and is affine in the outputs of ``inner``."""
        smooth = {node: weight for node, weight in form.terms.items() if node in self.rates}
        if not smooth:
            return Threshold(form)
        sizes = list(map(abs, smooth.values()))
        if len(smooth) == len(form.terms):
            if abs(form.constant) >= sum(sizes):  # tanh stays strictly between -1 and 1.
                return Threshold(Form({}, form.constant))
            # tanh is odd, so +-tanh(a) +- tanh(b) has the sign of +-a +- b.
            if len(sizes) == 1 or (len(sizes) == 2 and sizes[0] == sizes[1] and not form.constant):
                terms = {node: self.rates[node] * w / sizes[0] for node, w in smooth.items()}
                return Threshold(Form(terms), -form.constant / sizes[0])
        raise Unsupported(
            "a last sigmoid or tanh can be compared with a number or with another such output, "
            "but not be added to anything that varies"
        )

    def exact_row(self, row: Sequence[Fraction]) -> Vector:
        """From a constant and weights on the outputs, those on ``inner`` with the same sign."""
        form, level = self.threshold(self.combined(row[1:], row[0]))
        if level:
            raise Unsupported(
                "the boundary is irrational: the level of a last sigmoid must be 1/2, and that "
                "of a last tanh must be 0"
            )
        return (form.constant, *self.weights(form))

    def weights(self, form: Form) -> Vector:
        """The weight in a form of each output of ``inner``."""
        return tuple(form.terms.get(~j, Fraction(0)) for j in range(self.inner.output_count))

    def enclosures(self, point: Sequence[Fraction]) -> tuple[Fraction | Interval, ...]:
        """The network's outputs at a point: each exact if it is rational, and else enclosed."""
        reals, values = Reals(), []
        for j, value in enumerate(self.inner(point)):
            total = Form({}, value * self.rates.get(~j, 1))
            values.append(reals.unit(_TANH, [total]) if ~j in self.rates else total)
        forms = (
            Form.sum(((w, values[~node]) for node, w in form.terms.items()), form.constant)
            for form in self.outputs
        )
        return tuple(_enclosed(reals, form) for form in forms)


def _enclosed(reals: Reals, form: Form) -> Fraction | Interval:
    return Interval(*reals.ends(form, PLACES)) if form.terms else form.constant


def approximately(value: Fraction | Interval) -> Fraction:
    """A number as it is, or rounded to the places that its enclosure settles."""
    return round(ends(value)[0], PLACES - 2) if isinstance(value, Interval) else value


def value_to_json(value: Fraction | Interval) -> str | list[str]:
    """A number as text, or its enclosure as ``[low, high]``."""
    return enclosure_to_json(value) if isinstance(value, Interval) else format_bound(value)


def outputs_or_enclosures(
    network: Network, point: Sequence[Fraction]
) -> tuple[Fraction | Interval, ...]:
    """The outputs at a point, with an Interval for each that a last unit makes irrational."""
    if not network.is_smooth:
        return network(point)
    return Squashed.of(network, "evaluation").enclosures(point)


class Curve(NamedTuple):
    """The increasing function ``offset + scale * tanh(rate * v)``, or with no rate offset + v."""

    offset: Fraction
    scale: Fraction = Fraction(1)
    rate: Fraction | None = None

    def at(self, v: Fraction | float) -> Fraction | Interval | float:
        """The value, or the limit if v is infinite."""
        if self.rate is None:
            return v if isinstance(v, float) else self.offset + v
        if isinstance(v, float):
            return self.offset + (self.scale if v > 0 else -self.scale)
        reals = Reals()
        value = reals.unit(_TANH, [Form({}, self.rate * v)])
        return _enclosed(reals, value * self.scale + self.offset)

    def text(self, v: Fraction | float) -> str:
        """That value exactly, and in decimals if it is irrational."""
        value = self.at(v)
        if not isinstance(value, Interval):
            return format_bound(value, readable=True)
        name, scale, offset = "tanh", self.scale, self.offset
        if self.rate == _HALF:
            name, scale, offset = "sigmoid", 2 * scale, offset - scale
        exact = format_linear([scale], [Verbatim(f"{name}({format_bound(v)})")], offset)
        return f"{exact} (about {format_rounded(approximately(value), 10)})"


def as_curve(squashed: Squashed, weights: Vector) -> tuple[Curve, Vector]:
    """A weighted sum of the outputs, as a curve of a weighted sum of those of ``inner``."""
    form = squashed.combined(weights)
    if not form.terms.keys() & squashed.rates.keys():
        return Curve(form.constant), squashed.weights(form)
    if len(form.terms) > 1:
        raise Unsupported(
            "the optimum of a last sigmoid or tanh is found only if nothing that varies is added "
            "to it"
        )
    ((node, weight),) = form.terms.items()
    curve = Curve(form.constant, abs(weight), squashed.rates[node])
    return curve, squashed.weights(form * (1 / abs(weight)))


def piecewise_signs(network: Network, rows: Sequence[Vector]) -> tuple[Network, Sequence[Vector]]:
    """A piecewise linear network, and forms in its outputs with the signs of these in a network's.

    Each form is a row: a constant, then a weight for each output.
    """
    if not network.is_smooth:
        return network, rows
    squashed = Squashed.of(network, "a level set")
    return squashed.inner, list(map(squashed.exact_row, rows))


def class_scores(network: Network, work: str) -> Network:
    """A piecewise linear network with the same winners, or with the sign of an only output."""
    squashed = Squashed.of(network, work)
    if network.output_count == 1:
        rows = [squashed.exact_row([Fraction(0), Fraction(1)])]
    elif not squashed.rates:
        rows = [(form.constant, *squashed.weights(form)) for form in squashed.outputs]
    else:
        shapes = {(form.constant, *map(abs, form.terms.values())) for form in squashed.outputs}
        nodes = {node for form in squashed.outputs for node in form.terms}
        if len(shapes) > 1 or len(shapes.pop()) > 2 or not nodes <= squashed.rates.keys():
            raise Unsupported(f"{work} needs all outputs to end in the same sigmoid or tanh")
        scores = (squashed.threshold(form - form.constant).form for form in squashed.outputs)
        rows = [(Fraction(0), *squashed.weights(score)) for score in scores]
    inner, matrix = squashed.inner, Rationals.of(rows)
    last = replace(affine(matrix[:, 1:], matrix[:, 0]), sources=np.array(inner.outputs))
    outputs = tuple(range(inner.value_count, inner.value_count + len(rows)))
    return replace(inner, layers=(*inner.layers, last), outputs=outputs)


class _Splitter:
    """Finds the smooth units and the linear ones after them, a layer at a time."""

    def __init__(self, network: Network, work: str) -> None:
        self._network, self._work = network, work
        self._forms: dict[int, Form] = {}
        """For each smooth unit, and each linear one that depends on any."""
        self._causes: dict[int, tuple[int, str]] = {}
        """For each value that depends on a smooth unit: one such unit, and its kind."""
        self._nodes: dict[int, int] = {}
        """For each value that is an output of the inner network."""
        self._rates: dict[int, Fraction] = {}
        self._known: dict[object, Form] = {}

    def split(self) -> Squashed:
        network = self._network
        layers = tuple(map(self._linearized, network.starts.tolist(), network.layers))
        outputs = tuple(map(self._form, network.outputs))
        inner = with_values(replace(network, layers=layers), list(self._nodes))
        used = {node for form in outputs for node in form.terms}
        return Squashed(inner, {k: rate for k, rate in self._rates.items() if k in used}, outputs)

    def _linearized(self, start: int, layer: Layer) -> Layer:
        """The layer with the pre-activations of its smooth units in their place."""
        reads_smooth = not self._causes.keys().isdisjoint(layer.sources.tolist())
        if not (reads_smooth or any(activation.is_smooth for activation in layer.groups)):
            return layer
        rows = zip(layer.rows(), layer.bias.fractions())
        for value, activation in enumerate(layer.activations, start):
            self._add(value, activation, [next(rows) for _ in range(activation.arity)])
        linear = tuple(LINEAR if each.is_smooth else each for each in layer.activations)
        return replace(layer, activations=linear)

    def _add(self, value: int, activation: Activation, rows: list[_Row]) -> None:
        read = [source for weights, _ in rows for source in weights if source in self._causes]
        if read:
            hidden = [source for source in read if source not in self._forms]
            self._causes[value] = self._causes[(hidden or read)[0]]
            if activation == LINEAR and not hidden:
                weights, bias = rows[0]
                self._forms[value] = Form.sum(
                    ((w, self._form(k)) for k, w in weights.items()), bias
                )
        elif activation.is_smooth:
            self._causes[value] = value, activation.kind
            tanh = self._tanh(value, _RATES[activation.kind], Form(*rows[0]))
            self._forms[value] = (tanh + 1) * _HALF if activation.kind == "sigmoid" else tanh

    def _tanh(self, value: int, rate: Fraction, total: Form) -> Form:
        """Units whose pre-activations agree up to sign share a node, so that p + (1 - p) is 1."""
        if (key := _key(total * rate)) not in self._known:
            node = self._nodes[value] = ~len(self._nodes)
            self._rates[node] = rate
            self._known[_key(total * -rate)] = -of_node(node)
            self._known[key] = of_node(node)
        return self._known[key]

    def _form(self, value: int) -> Form:
        if value in self._forms:
            return self._forms[value]
        if value in self._causes:
            unit, kind = self._causes[value]
            raise Unsupported(
                f"{self._work} needs piecewise linear units before any last sigmoid or tanh, but "
                f"{self._network.value_names[unit]} is a {kind} that is not last"
            )
        return of_node(self._nodes.setdefault(value, ~len(self._nodes)))


def _key(form: Form) -> object:
    return frozenset(form.terms.items()), form.constant
