"""The network and the rates that learning starts from."""

import math
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np

from exactnn.base.arguments import read_count
from exactnn.base.errors import InputError, Unsupported
from exactnn.base.numerals import counted, excerpt
from exactnn.exact.rationals import Rationals
from exactnn.learning.novikoff import largest_square
from exactnn.learning.targets import Targets, output_count
from exactnn.learning.units import Rates
from exactnn.network.activation import ActivationLike, read_activation
from exactnn.network.layer import Layer
from exactnn.network.network import Network
from exactnn.tables.columns import names_for
from exactnn.tables.labels import label_number
from exactnn.tables.matching import off_value, output_activations
from exactnn.tables.table import Table

MAX_HIDDEN = 1_000
"""The most hidden units in a layer of a network that is made here."""

MAX_LAYERS = 100
"""The most hidden layers of a network that is made here."""

MAX_WEIGHTS = 2_000_000
"""The most weights of a network that is drawn at random."""

MAX_PASSES = 10_000_000

PERCEPTRON_RATE = Fraction(1, 5)


def uniform_network(
    table: Table, hidden: Any, unit: ActivationLike, given: dict[str, Rationals]
) -> Network:
    """A network for the table in which the units of a layer are alike."""
    activation, size = read_activation(unit), len(table.columns)
    middle = [read_count(hidden, "hidden", 0, MAX_HIDDEN)] if hidden is not None else []
    weight, threshold = (one_number(given, name) or 0 for name in ("weight", "threshold"))
    vector = given["start"].fractions().tolist() if "start" in given else None
    if vector is not None and ("weight" in given or any(middle)):
        raise InputError("a start vector takes the place of weight, and is for no hidden units")
    if vector is not None and given["start"].shape != (size,):
        raise InputError(
            f"start must be a network, or a weight for each of {counted(size, 'input')}, not of "
            f"shape {given['start'].shape}: a bias b is given apart, as the threshold -b"
        )
    outputs = output_count(table, numbers_are_values=not activation.is_threshold)
    widths = [size, *filter(None, middle), outputs]
    return Network.from_layers(
        [([vector or [weight] * columns] * rows, threshold) for columns, rows in pairwise(widths)],
        activation=activation if activation.is_threshold else "step>",
        output_activation=activation,
        thresholds=True,
        **names_for(table.columns, table.label_columns, widths[1:]),
    )


def drawn_network(
    table: Table, hidden: Any, activation: Any, output_activation: Any, rng: np.random.Generator
) -> Network:
    """Weights and biases are uniform in Glorot and Bengio's range."""
    listed = hidden if isinstance(hidden, list | tuple) else [4 if hidden is None else hidden]
    read_count(len(listed), "the number of hidden layers", 0, MAX_LAYERS)
    middle = [read_count(width, "hidden", 0, MAX_HIDDEN) for width in listed]
    widths = [len(table.columns), *filter(None, middle), output_count(table, True)]
    if output_activation is None:
        are_values = len(table.classes) > 2 and table.chosen is None
        are_values = are_values and None not in map(label_number, table.classes)
        output_activation = "linear" if are_values else "sigmoid"
    if read_activation(activation).arity > 1 or read_activation(output_activation).arity > 1:
        raise Unsupported("for max and min units, give a start")
    read_count(sum(map(math.prod, pairwise(widths))), "the number of weights", 0, MAX_WEIGHTS)
    layers = []
    for columns, rows in pairwise(widths):
        reach = math.sqrt(6 / (columns + rows))
        numbers = rng.uniform(-reach, reach, (rows, columns + 1))
        layers.append((numbers[:, :-1], numbers[:, -1]))
    kinds = {"activation": activation, "output_activation": output_activation}
    names = names_for(table.columns, table.label_columns, widths[1:])
    return Network.from_layers(layers, floats="binary", **kinds, **names)


def trainable(start: Network, rule: Any) -> Network:
    """The same function, with a weight from every value of the layer before, even one that is 0."""
    if not 1 <= len(start.layers) <= 2 or start.outputs != tuple(range(*start.starts[-2:])):
        raise Unsupported(
            "these rules train a layer of output units, with at most one hidden layer before it; "
            "backpropagate trains any network"
        )
    kinds = [activation for layer in start.layers for activation in layer.activations]
    for value, activation in enumerate(kinds, start.input_count):
        may_be_linear = value in start.outputs and rule != "perceptron"
        if not (activation.is_threshold or (may_be_linear and activation.kind == "linear")):
            hint = "the delta rule" if activation.kind == "linear" else "backpropagate"
            raise Unsupported(
                f"{start.value_names[value]} is a {activation.kind} unit, which this rule does "
                f"not train here: try {hint}"
            )
    spans = pairwise([0, *start.starts.tolist()])
    return replace(start, layers=tuple(map(_widened, start.layers, spans)))


def _widened(layer: Layer, before: tuple[int, int]) -> Layer:
    sources = np.union1d(layer.sources, np.arange(*before))
    return replace(layer, sources=sources, weights=layer.weights_on(0, before[1])[:, sources])


def check_reachable(start: Network, table: Table, targets: Targets) -> None:
    """Refuse a label that its threshold unit never gives."""
    values, scale = targets.values.integers
    for k, activation in enumerate(output_activations(start)):
        rest = off_value(activation) * scale
        strange = targets.care[:, k] & (values[:, k] != scale) & (values[:, k] != rest)
        if activation.is_threshold and strange.any():
            row = int(strange.argmax())
            raise InputError(
                f"row {table.rows[row]} asks for {excerpt(Fraction(int(values[row, k]), scale))}, "
                f"which the {activation.kind} unit {start.output_names[k]} never gives"
            )


def checked_rates(start: Network, table: Table, rule: Any, given: dict[str, Rationals]) -> Rates:
    clip = _checked_clip(start, given["clip"]) if "clip" in given else None
    threshold_rate = one_number(given, "threshold_rate")
    rate = one_number(given, "rate")
    if rate is None:
        rate = _delta_rate(start, table, threshold_rate) if rule == "delta" else PERCEPTRON_RATE
    threshold_rate = rate if threshold_rate is None else threshold_rate
    if rate <= 0 or threshold_rate < 0:
        raise InputError("rate must be above 0, and threshold_rate at least 0")
    if len(start.layers) > 1 and not threshold_rate:
        raise InputError("hidden units need a threshold_rate above 0")
    return Rates(rate, threshold_rate, clip)


def one_number(given: dict[str, Rationals], name: str) -> Fraction | None:
    if name in given and given[name].shape:
        raise InputError(f"{name} must be one number")
    return given[name].fractions().item() if name in given else None


def _delta_rate(start: Network, table: Table, threshold_rate: Fraction | None) -> Fraction:
    """The largest 1/n at which no step overshoots its own row."""
    sources = start.layers[-1].sources
    direct = sources[sources < start.input_count]
    square = largest_square(table.inputs[:, direct]) + len(sources) - len(direct)
    return Fraction(1, max(1, math.ceil(square) + (threshold_rate != 0)))


def _checked_clip(start: Network, given: Rationals) -> tuple[Fraction, Fraction]:
    ends = given.fractions()
    if given.shape not in ((), (2,)):
        raise InputError("clip must be (low, high), or one number c for (-c, c)")
    low, high = ends if given.shape else (-ends.item(), ends.item())
    if low > high:
        raise InputError(f"clip has low {excerpt(low)} above high {excerpt(high)}")
    for layer in start.layers:
        for weight in layer.dense_weights().fractions().flat:
            if not low <= weight <= high:
                raise InputError(f"the start has the weight {excerpt(weight)}, outside of clip")
    return low, high
