"""New networks from old: compose, stack, add, scale and unroll."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from exactnn.base.arguments import read_count
from exactnn.base.errors import InputError, LimitError
from exactnn.base.like import NumberLike, PointLike, VectorLike
from exactnn.base.numerals import excerpt
from exactnn.base.public import public
from exactnn.exact.rationals import Rationals, largest
from exactnn.exact.reading import Floats, read_array
from exactnn.network.assembly import Assembly, composed, scaled, stacked, summed
from exactnn.network.graph import check_size
from exactnn.network.layer import Layer, affine, concatenated, picking, select
from exactnn.network.network import Network, as_network

MAX_UNROLLED_LAYERS = 20_000
"""The most that the steps times the network's layers may be."""

MAX_UNROLLED_WEIGHTS = 5_000_000
"""The most weights that unrolling may make. A long one counts once for each 64 bits."""


def compose(*networks: Network) -> Network:
    """Apply networks one after another: ``compose(f, g)``, or ``f @ g``, is f after g.

    A last linear layer is multiplied into the network that reads it, and the names on it are
    dropped. So composing adds no depth, and plain networks stay plain. Other names stay, and a
    second ``a`` becomes ``a_2``.

    Parameters
    ----------
    networks : Network
        Any number, or one list of them. Each has as many inputs as the next has outputs.

    Returns
    -------
    Network
        It has the inputs of the last network and the outputs of the first.

    Examples
    --------
    >>> fold = Network.from_expression("abs(x) - 1")
    >>> compose(fold, fold, fold)([5])
    (Fraction(2, 1),)
    """
    return Network.of_graph(composed(_several(networks)))


def stack(*networks: Network) -> Network:
    """Put networks side by side, on shared inputs.

    Inputs are matched by name, so relu(x) beside relu(y) has two. Where a network has the default
    names x1, x2, ... and the others have no name of that kind, they are matched by position.

    Parameters
    ----------
    networks : Network
        Any number, or one list of them.

    Returns
    -------
    Network
        It has the outputs of each in turn.

    Examples
    --------
    >>> both = stack(Network.from_expression("relu(x)"), Network.from_expression("x - y"))
    >>> both([3, 1])
    (Fraction(3, 1), Fraction(2, 1))
    """
    return Network.of_graph(stacked(_several(networks)))


def add(*networks: Network) -> Network:
    """Add networks output by output, as ``f + g`` does. Inputs are matched as in `stack`.

    Parameters
    ----------
    networks : Network
        Any number, or one list of them, with equally many outputs.

    Returns
    -------
    Network
        Their sum.

    Examples
    --------
    >>> add(Network.from_expression("relu(x)"), Network.from_expression("relu(y)"))([3, 1])
    (Fraction(4, 1),)
    """
    return Network.of_graph(summed(_several(networks)))


@public
def scale(
    network: Network,
    factor: NumberLike | VectorLike,
    shift: NumberLike | VectorLike = 0,
    *,
    floats: Floats = "auto",
) -> Network:
    """Multiply and shift a network's outputs, as ``3*f``, ``f/2`` and ``1 - f`` do.

    Parameters
    ----------
    network
    factor, shift : NumberLike or VectorLike
        One number, or a list with one for each output.
    floats

    Returns
    -------
    Network
        ``factor * network + shift``.

    Examples
    --------
    >>> scale(Network.from_expression("relu(x), x"), [2, "1/2"], 1)([3])
    (Fraction(7, 1), Fraction(5, 2))
    """
    return Network.of_graph(scaled(as_network(network), factor, shift, floats))


def _several(given: Sequence[Any]) -> tuple[Network, ...]:
    if len(given) == 1 and isinstance(given[0], list | tuple):
        given = given[0]
    if not given:
        raise InputError("at least one network is needed")
    return tuple(map(as_network, given))


@public
def unroll(
    network: Network,
    steps: int,
    feedback: Mapping[str | int, str | int] | None = None,
    *,
    initial: PointLike | None = None,
    hold: bool = False,
    every_step: bool = False,
    floats: Floats = "auto",
) -> Network:
    """Run a network for some steps, with outputs of each step fed to inputs of the next.

    The inputs that are fed are the state. One that is passed on linearly, as in ``x + relu(x)``, is
    read by every later step, so the weights grow with the square of the steps.

    Parameters
    ----------
    network
    steps : int
        How many times it runs.
    feedback : mapping, optional
        For each input of the state, the output that feeds it, by name or position. By default each
        output feeds the input in its place.
    initial : PointLike, optional
        Fixes the first state.
    hold : bool
        Whether the other inputs are the same at every step.
    every_step : bool
        Whether to return the outputs of every step, and not only those of the last.
    floats

    Returns
    -------
    Network
        Its inputs are the first state in the order of ``feedback``, unless ``initial`` fixes it.
        The other inputs follow, once if ``hold``, or else for each step as ``x_1``, ``x_2``, ....

    Examples
    --------
    >>> cell = Network.from_expression("relu(total + x)")
    >>> three = unroll(cell, 3, {"total": 0}, initial=[0])
    >>> three.input_names, three([-5, 2, 1])
    (('x_1', 'x_2', 'x_3'), (Fraction(3, 1),))
    """
    steps, depth = read_count(steps, "steps", 1), max(len(as_network(network).layers), 1)
    read_count(steps * depth, "the number of steps times layers", 0, MAX_UNROLLED_LAYERS)
    check_size(steps * network.value_count, "the unrolled network")
    wires = _wires(network, feedback)
    free = [index for index in range(network.input_count) if index not in wires]
    state_names = [network.input_names[index] for index in wires] if initial is None else []
    suffixes = [""] if hold else [f"_{step}" for step in range(1, steps + 1)]
    free_names = [network.input_names[index] + suffix for suffix in suffixes for index in free]
    assembly = Assembly([*state_names, *free_names])
    state, order, readouts = (
        _first_state(initial, len(wires), floats),
        np.argsort([*wires, *free]),
        [],
    )
    weights, own = 0, sum(map(_size, network.layers))
    for step in range(steps):
        weights += own + _size(state)
        if weights > MAX_UNROLLED_WEIGHTS:
            raise LimitError(
                f"step {step + 1:,} is past the limit of {MAX_UNROLLED_WEIGHTS:,} weights"
            )
        first = len(state_names) + (0 if hold else step * len(free))
        read = concatenated([state, picking(range(first, first + len(free)))]) if free else state
        readouts.append(assembly.feed(network, select(read, order), suffix=f"_{step + 1}"))
        state = select(readouts[-1], np.array(list(wires.values())))
    if every_step:
        return Network.of_graph(assembly.graph(concatenated(readouts)))
    return Network.of_graph(assembly.graph(readouts[-1], [network]))


def _size(layer: Layer) -> int:
    weights = layer.weights if isinstance(layer.weights, Rationals) else layer.weights.entries
    size = 0
    for array in (weights, layer.bias):
        longest = largest(array.values) if array.values.dtype == object else 0
        size += array.values.size * (1 + max(longest, array.denominator).bit_length() // 64)
    return size


def _wires(network: Network, feedback: Any) -> dict[int, int]:
    """The output that feeds each input of the state, in the order given."""
    if feedback is None:
        if network.input_count != network.output_count:
            raise InputError(
                f"the network has {network.input_count} inputs and {network.output_count} "
                "outputs, so feedback must say which output feeds which input"
            )
        return {index: index for index in range(network.input_count)}
    if not isinstance(feedback, Mapping) or not feedback:
        raise InputError(f"feedback must map inputs to outputs, not be {excerpt(feedback)}")
    wires = {
        _position(fed, network.input_names, "input"): _position(by, network.output_names, "output")
        for fed, by in feedback.items()
    }
    if len(wires) < len(feedback):
        raise InputError("feedback lists an input twice")
    return wires


def _position(given: Any, names: Sequence[str], what: str) -> int:
    if isinstance(given, str) and given in names:
        return names.index(given)
    if isinstance(given, Integral) and 0 <= int(given) < len(names):
        return int(given)
    raise InputError(f"there is no {what} {excerpt(given)}: the {what}s are {excerpt(list(names))}")


def _first_state(initial: Any, count: int, floats: Floats) -> Layer:
    if initial is None:
        return picking(range(count))
    numbers = read_array(initial, "initial", floats).reshape(-1)
    if len(numbers) != count:
        raise InputError(f"initial has {len(numbers)} numbers, but {count} inputs are fed back")
    return affine(numbers.reshape(-1, 1)[:, :0], numbers)
