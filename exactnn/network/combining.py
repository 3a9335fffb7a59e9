"""New networks from old: compose, stack, add and scale."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from exactnn.base.errors import InputError
from exactnn.base.numerals import excerpt
from exactnn.exact.rationals import Rationals
from exactnn.exact.reading import Floats, read_arrays
from exactnn.exact.sparse import SparseRationals
from exactnn.network.activation import LINEAR
from exactnn.network.assembly import Assembly, joined, picking
from exactnn.network.layer import Layer
from exactnn.network.names import default_input_names, natural_order
from exactnn.network.network import Network, as_network


def compose(*networks: Network) -> Network:
    """``compose(f, g)``, or ``f @ g``, is f after g. Any number may be chained.

    A last linear layer is multiplied into the next network, so plain networks stay plain.

    >>> fold = Network.from_expression("abs(x) - 1")
    >>> compose(fold, fold, fold)([5])
    (Fraction(2, 1),)
    """
    networks = _several(networks)
    assembly = Assembly(networks[-1].input_names)
    head = assembly.feed(networks[-1], _inputs_of(networks[-1], networks[-1].input_names))
    for position in reversed(range(len(networks) - 1)):
        if networks[position].input_count != head.unit_count:
            raise InputError(
                f"network {position + 1} takes {networks[position].input_count} inputs, but the "
                f"one after it, which is applied first, has {head.unit_count} outputs"
            )
        head = assembly.feed(networks[position], head)
    return assembly.network(head, networks[:1])


def stack(*networks: Network) -> Network:
    """The networks side by side on shared inputs, with the outputs of each in turn.

    Inputs are matched by name. Where a network has the default names x1, x2, ... and the others
    have no name of that kind, they are matched by position.

    >>> both = stack(Network.from_expression("relu(x)"), Network.from_expression("x - y"))
    >>> both([3, 1])
    (Fraction(3, 1), Fraction(2, 1))
    """
    networks = _several(networks)
    names, own_names = shared_inputs(networks)
    assembly = Assembly(names)
    heads = [
        assembly.feed(network, _inputs_of(network, names, own), depth=0)
        for network, own in zip(networks, own_names)
    ]
    return assembly.network(joined(heads), networks)


def add(*networks: Network) -> Network:
    """The sum, output by output, as ``f + g`` gives it. Inputs are matched as in ``stack``."""
    networks = _several(networks)
    counts = [network.output_count for network in networks]
    if len(set(counts)) > 1:
        raise InputError(
            f"networks that are added need equally many outputs, not {excerpt(counts)}"
        )
    ones, zeros = np.ones(sum(counts), np.int64), np.zeros(counts[0], np.int64)
    return _mixed(stack(*networks), Rationals(ones), Rationals(zeros))


def scale(network: Network, factor: Any, shift: Any = 0, *, floats: Floats = "auto") -> Network:
    """``factor * network + shift``. Each is one number, or a list with one for each output.

    >>> scale(Network.from_expression("relu(x), x"), [2, "1/2"], 1)([3])
    (Fraction(7, 1), Fraction(5, 2))
    """
    count = as_network(network).output_count
    numbers = []
    for name, array in zip(
        ("factor", "shift"), read_arrays({"factor": factor, "shift": shift}, floats)
    ):
        if array.shape not in ((), (count,)):
            raise InputError(f"{name} must be one number or {count}, not of shape {array.shape}")
        numbers.append(Rationals(np.broadcast_to(array.values, count).copy(), array.denominator))
    return _mixed(network, *numbers)


def shared_inputs(networks: Sequence[Network]) -> tuple[Sequence[str], list[Sequence[str]]]:
    """The inputs that networks have between them, and for each the ones that it reads."""
    own: list[Sequence[str]] = [network.input_names for network in networks]
    unnamed = [names for names in own if names and names == default_input_names(len(names))]
    named = _union([names for names in own if names not in unnamed])
    if unnamed and "x0" in named and not set(_union(unnamed)) <= set(named):
        raise InputError(
            "one network numbers its inputs from x0 and another from x1: "
            "give both the same names with with_input_names"
        )
    if unnamed and named and not any(re.fullmatch("x[1-9][0-9]*", name) for name in named):
        if any(len(names) != len(named) for names in unnamed):
            raise InputError(
                f"cannot match the inputs {excerpt(list(named))} with unnamed ones of another "
                "number: name them with with_input_names"
            )
        own = [named if names in unnamed else names for names in own]
    return _union(own), own


def _union(lists: Sequence[Sequence[str]]) -> Sequence[str]:
    """The first list that has every name, or else all of them in natural order."""
    every = {name for names in lists for name in names}
    return next((names for names in lists if len(names) == len(every)), natural_order(every))


def _several(given: Sequence[Any]) -> tuple[Network, ...]:
    if len(given) == 1 and isinstance(given[0], list | tuple):
        given = given[0]
    if not given:
        raise InputError("at least one network is needed")
    return tuple(map(as_network, given))


def _inputs_of(
    network: Network, names: Sequence[str], own: Sequence[str] | None = None
) -> Layer | None:
    places = {name: place for place, name in enumerate(names)}
    return picking([places[name] for name in own or names]) if network.input_count else None


def _mixed(network: Network, weights: Rationals, bias: Rationals) -> Network:
    """Output k of the network, times its weight, goes to output k modulo their new number."""
    columns, count = np.arange(len(weights)), len(bias)
    matrix = SparseRationals.from_entries((count, len(columns)), columns % count, columns, weights)
    layer = Layer.from_sparse(matrix, bias, (LINEAR,) * count)
    outputs = tuple(range(len(columns), len(columns) + count))
    return compose(Network(default_input_names(len(columns)), (layer,), outputs), network)
