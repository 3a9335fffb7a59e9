"""The exact Jacobian of a network's outputs with respect to its weights."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from exactnn.base.budget import Budget, check_time
from exactnn.base.errors import InputError, LimitError
from exactnn.base.like import PointsLike
from exactnn.base.numerals import counted, format_point
from exactnn.base.public import public
from exactnn.base.result import Result
from exactnn.exact.arithmetic import add, product, reduced
from exactnn.exact.linear import rank
from exactnn.exact.rationals import Rationals, Vector
from exactnn.exact.reading import Floats
from exactnn.learning.chain_rule import fraction_signs, linear_gains
from exactnn.network.evaluation import read_points, sweep
from exactnn.network.network import Network, as_network
from exactnn.network.weight import find_weight, weights_of

MAX_JACOBIAN_ENTRIES = 10_000_000

_SHOWN = 40


@dataclass(frozen=True, repr=False, eq=False)
class Jacobian(Result):
    """The derivative of each output at each point by each weight and bias.

    Index it by a weight, such as ``"x->h"`` or ``"bias->h"``, for that weight's column.

    Attributes
    ----------
    network : Network
        The network at whose weights it is taken.
    kinks : tuple of (int, str)
        Each point's index and a unit that is exactly on a kink there. With any, there may be no
        derivative. A unit then takes its lower piece, and a max or a min the first of a tie.

    Examples
    --------
    >>> found = jacobian(Network.from_expression("h = relu(2*x - 1); y = 3*h; y"), [1, 2])
    >>> found["x->h"], found.rank
    ((Fraction(3, 1), Fraction(6, 1)), 2)
    """

    network: Network
    kinks: tuple[tuple[int, str], ...]
    _entries: Rationals = field(kw_only=True)

    _JSON = ("weights", "matrix", "rank", "kinks")

    @cached_property
    def weights(self) -> tuple[str, ...]:
        """The name of each column. A layer's matrix counts in full, with its zeros."""
        return tuple(weight.name for weight in weights_of(self.network))

    @cached_property
    def matrix(self) -> tuple[Vector, ...]:
        """A row for each output of the first point, then of the second, and so on."""
        return tuple(map(tuple, self._entries.fractions().tolist()))

    @cached_property
    def rank(self) -> int:
        """The rank, which is also called the batch functional dimension."""
        return rank(self._entries)

    def __getitem__(self, weight: str | tuple[str, str]) -> Vector:
        found = find_weight(self.network, weight)
        for column, own in enumerate(weights_of(self.network)):
            if (own.layer, own.row, own.source) == (found.layer, found.row, found.source):
                return tuple(found.sign * self._entries[:, column].fractions())
        raise InputError(f"the network has no connection {found}")

    def __str__(self) -> str:
        rows, columns = self._entries.shape
        lines = [
            f"Jacobian of rank {self.rank}: {counted(rows, 'row')}, {counted(columns, 'weight')}"
        ]
        if rows * columns <= _SHOWN**2 and columns <= _SHOWN:
            lines += [f"  d/d({name}) = {format_point(self[name])}" for name in self.weights]
        for point, unit in self.kinks[:1]:
            lines.append(f"At point {point}, {unit} is on a kink, and its lower piece is taken.")
        return "\n".join(lines)


@public
def jacobian(
    network: Network, points: PointsLike, *, timeout: float | None = None, floats: Floats = "auto"
) -> Jacobian:
    """Differentiate the outputs at some points by every weight and bias, exactly.

    Parameters
    ----------
    network
    points : PointsLike
        One to a row.
    timeout, floats

    Returns
    -------
    Jacobian
        Its ``matrix`` has a row for each point and output, and a column for each of ``weights``.

    See Also
    --------
    functional_dimension : The largest rank over all sets of points.
    gradient : The derivatives of an error, also for smooth units.

    Examples
    --------
    >>> jacobian(Network.from_expression("h = relu(2*x - 1); y = 3*h; y"), [0, 2])
    Jacobian of rank 2: 2 rows, 4 weights
      d/d(x->h) = (0, 6)
      d/d(bias->h) = (0, 3)
      d/d(h->y) = (0, 3)
      d/d(bias->y) = (1, 1)
    """
    as_network(network).refuse_smooth("a Jacobian in fractions")
    inputs = read_points(network, points, floats)
    if len(inputs) * network.output_count * weight_count(network) > MAX_JACOBIAN_ENTRIES:
        raise LimitError(f"this Jacobian is past the limit of {MAX_JACOBIAN_ENTRIES:,} entries")
    with Budget(timeout).enforced():
        local = Linearization(network, inputs)
        kinks = tuple((int(k), network.value_names[v]) for k, v in np.argwhere(local.on_kink.T))
        ones = Rationals(np.ones((1, len(inputs)), np.int64))
        columns = Rationals.concatenate([inputs.T, ones])
        return Jacobian(network, kinks, _entries=local.rows(np.arange(len(inputs)), columns))


def weight_count(network: Network) -> int:
    return sum(len(layer.bias) * (len(layer.sources) + 1) for layer in network.layers)


class Linearization:
    """The piece that each unit takes at some points. Arrays have a column for each point."""

    def __init__(self, network: Network, points: Rationals) -> None:
        self._network, self._gains, self._offsets = network, list[Rationals](), list[Rationals]()
        kinks = [np.zeros((network.input_count, len(points)), bool)]
        for layer, (exact_sums, exact_values) in zip(network.layers, sweep(network, points.T)):
            sums, values = exact_sums.fractions(), exact_values.fractions()
            gains, on_kink = linear_gains(layer, sums, values, fraction_signs)
            offsets = values - np.add.reduceat(gains * sums, layer.row_starts[:-1])
            self._gains.append(Rationals.of(gains))
            self._offsets.append(Rationals.of(offsets))
            kinks.append(on_kink)
        self.on_kink = np.vstack(kinks)

    @property
    def is_smooth(self) -> np.ndarray:
        """Whether the outputs are smooth in the weights: no unit that they could feel is on a kink.

        A weight of 0 does not shield a unit, since it is a variable too. A reader that is off does.
        """
        network, is_felt = self._network, np.zeros_like(self.on_kink)
        is_felt[list(network.outputs)] = True
        for start, layer, gains in reversed([*zip(network.starts, network.layers, self._gains)]):
            rows = np.repeat(
                is_felt[start : start + layer.unit_count], np.diff(layer.row_starts), 0
            )
            is_felt[layer.sources] |= (rows & (gains.values != 0)).any(axis=0)
        return ~(is_felt & self.on_kink).any(axis=0)

    def rows(self, chosen: np.ndarray, inputs: Rationals) -> Rationals:
        """The Jacobian at the columns (x, w) of ``inputs``, with the pieces of the chosen points.

        With its pieces fixed it is affine in x. A point has w = 1, and a direction w = 0.
        """
        network, count = self._network, len(chosen)
        gains = [own[:, chosen] for own in self._gains]
        values, one, read = inputs[:-1], inputs[-1:], []
        for layer, own, offsets in zip(network.layers, gains, self._offsets):
            check_time()
            read.append(Rationals.concatenate([values[layer.sources], one]))
            weights = Rationals.concatenate([layer.dense_weights(), layer.bias.reshape(-1, 1)], 1)
            sums, denominator = _times(own, product(weights, read[-1])).integers
            units = Rationals(np.add.reduceat(sums, layer.row_starts[:-1]), denominator)
            values = Rationals.concatenate(
                [values, reduced(add(units, _times(offsets[:, chosen], one)))]
            )
        blocks = [Rationals(np.zeros((count, network.output_count, 0), np.int64))]
        for by_sums, sources in zip(self._adjoints(gains, count), read):
            check_time()
            shape = count, network.output_count, len(by_sums) * len(sources)
            by_sums = by_sums.T.reshape(count, network.output_count, len(by_sums), 1)
            blocks.append(
                _times(by_sums, sources.T.reshape(count, 1, 1, len(sources))).reshape(*shape)
            )
        return Rationals.concatenate(blocks, 2).reshape(
            count * network.output_count, weight_count(network)
        )

    def _adjoints(self, gains: list[Rationals], count: int) -> list[Rationals]:
        """The derivatives by each layer's pre-activations: a column to a point and output."""
        network, found = self._network, []
        seeds = np.equal.outer(np.arange(network.value_count), network.outputs)
        adjoint = Rationals(np.tile(seeds.astype(np.int64), count))
        for start, layer, own in reversed([*zip(network.starts.tolist(), network.layers, gains)]):
            check_time()
            owners = np.repeat(np.arange(layer.unit_count), np.diff(layer.row_starts))
            repeated = np.repeat(np.arange(count), network.output_count)
            found.append(reduced(_times(adjoint[start + owners], own[:, repeated])))
            adjoint = add(adjoint[:start], product(layer.weights_on(0, start).T, found[-1]))
        return found[::-1]


def _times(left: Rationals, right: Rationals) -> Rationals:
    """Entry by entry."""
    (first, first_scale), (second, second_scale) = left.integers, right.integers
    return Rationals(first.astype(object) * second.astype(object), first_scale * second_scale)
