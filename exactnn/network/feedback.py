"""Networks with feedback, unrolled in time."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from exactnn.base.arguments import read_count
from exactnn.base.errors import InputError, LimitError
from exactnn.base.numerals import excerpt
from exactnn.base.public import public
from exactnn.exact.rationals import Rationals, largest
from exactnn.exact.reading import Floats, read_array
from exactnn.network.assembly import Assembly, affine, joined, picking
from exactnn.network.counts import check_size
from exactnn.network.layer import Layer
from exactnn.network.network import Network, as_network
from exactnn.network.parts import select

MAX_UNROLLED_LAYERS = 20_000
"""The most that the steps times the network's layers may be."""

MAX_UNROLLED_WEIGHTS = 5_000_000
"""A long one counts once for each 64 bits. A state that is passed on linearly gains both."""


@public
def unroll(
    network: Network,
    steps: int,
    feedback: Mapping[str | int, str | int] | None = None,
    *,
    initial: Any = None,
    hold: bool = False,
    every_step: bool = False,
    floats: Floats = "auto",
) -> Network:
    """Run a network for some steps, with outputs of each step fed to inputs of the next.

    ``feedback`` maps inputs to outputs, by name or position; by default each output feeds the
    input in its place. Those inputs are the state. The new inputs are the first state, unless
    ``initial`` fixes it, and then the other inputs for each step in turn, as ``x_1``, ``x_2``, ...,
    or just once if ``hold``. The outputs are those of the last step, or of ``every_step``.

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
    state, order, heads = _first_state(initial, len(wires), floats), np.argsort([*wires, *free]), []
    weights, own = 0, sum(map(_size, network.layers))
    for step in range(steps):
        weights += own + _size(state)
        if weights > MAX_UNROLLED_WEIGHTS:
            raise LimitError(
                f"step {step + 1:,} is past the limit of {MAX_UNROLLED_WEIGHTS:,} weights"
            )
        first = len(state_names) + (0 if hold else step * len(free))
        read = joined([state, picking(range(first, first + len(free)))]) if free else state
        heads.append(assembly.feed(network, select(read, order), suffix=f"_{step + 1}"))
        state = select(heads[-1], np.array(list(wires.values())))
    return assembly.network(joined(heads)) if every_step else assembly.network(heads[-1], [network])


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
