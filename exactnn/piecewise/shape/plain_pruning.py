"""A plain network without its needless units, which stays plain.

The units of a layer that are always on only carry an affine map of the layer before to the layer
after. With no skip connection something must carry it, but as few units as its rank will do.
"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from exactnn.base.budget import check_time
from exactnn.exact.arithmetic import add, product, reduced
from exactnn.exact.linear import independent_rows, integer_matrix, primitive
from exactnn.exact.rationals import Rationals, narrowed
from exactnn.exact.sparse import SparseRationals
from exactnn.geometry.sets import Polyhedron
from exactnn.network.activation import LINEAR, RELU
from exactnn.network.layer import Layer
from exactnn.network.network import Network
from exactnn.piecewise.shape.pruning import UnitState


class _Units(NamedTuple):
    rows: Rationals
    """For each unit its bias, and then its weights on the layer before."""
    states: list[UnitState]
    values: list[int]
    """The number of each in the given network, or -1 for a new one."""


def pruned_plain(network: Network, states: Sequence[UnitState], domain: Polyhedron) -> Network:
    """A plain network that is equal on a domain, on which the hidden units have these states."""
    starts, layers = [0, *network.starts.tolist()], []
    for before, start, end, layer in zip(starts, starts[1:], starts[2:], network.layers):
        rows = _joined(layer.bias.reshape(-1, 1), layer.weights_on(before, start))
        own = states[start - network.input_count : end - network.input_count]
        layers.append(_Units(rows, list(own), list(range(start, end))))
    pruner = _Pruner(layers, domain)
    while pruner.sweep(carries_anew=False) or pruner.sweep(carries_anew=True):
        pass
    return _network(network, layers)


def _joined(*blocks: Rationals) -> Rationals:
    return reduced(Rationals.concatenate(blocks, axis=1))


def _network(given: Network, layers: list[_Units]) -> Network:
    built: list[Layer] = []
    first, end = 0, given.input_count
    for rows, _, values in layers:
        units = (LINEAR if len(built) == len(layers) - 1 else RELU,) * len(values)
        built.append(Layer(np.arange(first, end), reduced(rows[:, 1:]), reduced(rows[:, 0]), units))
        first, end = end, end + len(values)
    kept = (value for units in layers for value in units.values)
    moved = {value: number for number, value in enumerate(kept, given.input_count)}
    names = {name: moved[value] for name, value in given.unit_names.items() if value in moved}
    return Network(given.input_names, tuple(built), tuple(range(first, end)), names, given.notes)


class _Pruner:
    def __init__(self, layers: list[_Units], domain: Polyhedron) -> None:
        self._layers, self._domain = layers, domain

    def sweep(self, carries_anew: bool) -> bool:
        """Thin each hidden layer once. True if some unit went."""
        before, depth = self._size(), 0
        while depth < len(self._layers) - 1:
            check_time()
            self._drop_and_merge(depth)
            if "both" not in self._layers[depth].states:
                self._fold(depth)
                continue
            if carries_anew:
                self._carry_in_fewer(depth)
            depth += 1
        return self._size() < before

    def _size(self) -> int:
        return sum(len(units.values) for units in self._layers)

    def _drop_and_merge(self, depth: int) -> None:
        """Drop the units that are off or unread, and those that are a multiple of another."""
        (rows, states, values), reader = self._layers[depth : depth + 2]
        kept: dict[tuple[int, ...], tuple[int, int, dict[int, Fraction]]] = {}
        for unit in np.flatnonzero((reader.rows.values[:, 1:] != 0).any(axis=0)).tolist():
            if states[unit] != "off":
                row = rows.values[unit].tolist()
                size = max(map(abs, row))
                _, first_size, shares = kept.setdefault(primitive(row), (unit, size, {}))
                shares[1 + unit] = Fraction(size, first_size)
        if len(kept) < len(values):
            units = [unit for unit, _, _ in kept.values()]
            mixing = [{0: Fraction(1)}, *(shares for _, _, shares in kept.values())]
            mixed = product(SparseRationals.from_rows(mixing, 1 + len(values)), reader.rows.T)
            self._layers[depth : depth + 2] = (
                _Units(rows[units], [states[u] for u in units], [values[u] for u in units]),
                reader._replace(rows=reduced(mixed.T)),
            )

    def _having(self, depth: int, state: UnitState) -> np.ndarray:
        return np.flatnonzero([each == state for each in self._layers[depth].states])

    def _carried(self, depth: int) -> Rationals:
        """The next layer's bias and what it has from the units that are on, in the layer before."""
        rows, reader = self._layers[depth].rows, self._layers[depth + 1].rows
        on, one = self._having(depth, "on"), Rationals(np.eye(1, rows.shape[1], dtype=np.int64))
        return reduced(product(reader[:, [0, *1 + on]], Rationals.concatenate([one, rows[on]])))

    def _fold(self, depth: int) -> None:
        whole = self._layers[depth + 1]._replace(rows=self._carried(depth))
        self._layers[depth : depth + 2] = [whole]

    def _carry_in_fewer(self, depth: int) -> None:
        on, both = self._having(depth, "on"), self._having(depth, "both")
        if not len(on):
            return
        (rows, states, values), reader = self._layers[depth : depth + 2]
        carried = self._carried(depth)
        carriers = min(self._carriers(depth, rows[on], carried), key=len, default=None)
        if carriers is not None:
            shares = _shares(carried[:, 1:], carriers[:, 1:])
            bias = add(carried[:, :1], -product(shares, carriers[:, :1]))
            self._layers[depth : depth + 2] = (
                _Units(
                    reduced(Rationals.concatenate([rows[both], carriers])),
                    [states[unit] for unit in both] + [states[on[0]]] * len(carriers),
                    [values[unit] for unit in both] + [-1] * len(carriers),
                ),
                reader._replace(rows=_joined(bias, reader.rows[:, 1 + both], shares)),
            )

    def _carriers(self, depth: int, on: Rationals, carried: Rationals) -> Iterator[Rationals]:
        """Ways to carry a map in fewer units that are always on, those with short weights first.

        They are the values that it reads, its own rows, and some of the units that carry it now.
        """
        read = np.flatnonzero((carried.values[:, 1:] != 0).any(axis=0))
        copies = np.zeros((len(read), on.shape[1] - 1), np.int64)
        copies[np.arange(len(read)), read] = 1
        for weights in (Rationals(copies), carried[independent_rows(carried[:, 1:]), 1:]):
            if len(weights) < len(on) and (bias := self._lift(depth, weights)) is not None:
                yield _joined(bias.reshape(-1, 1), weights)
        if len(basis := independent_rows(on[:, 1:])) < len(on):
            yield on[basis]

    def _lift(self, depth: int, weights: Rationals) -> Rationals | None:
        """Whole biases that keep these sums from being negative, if interval bounds give any."""
        if not len(weights) or (depth and (weights.values >= 0).all()):
            return Rationals(np.zeros(len(weights), np.int64))
        if not self._domain.is_bounded:
            return None
        lows, highs = zip(*self._domain.bounding_box.ranges)
        low = np.array([1, *map(math.floor, lows)], object)
        high = np.array([1, *map(math.ceil, highs)], object)
        for rows, _, _ in self._layers[:depth]:
            ends = _least(rows, low, high), -_least(-rows, low, high)
            low, high = (np.r_[1, np.maximum(end, 0)] for end in ends)
        return Rationals(narrowed(np.maximum(-_least(weights, low[1:], high[1:]), 0)))


def _least(rows: Rationals, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """A whole lower bound of each row on a box of Python integers."""
    values, denominator = rows.integers
    return (np.maximum(values, 0) @ low + np.minimum(values, 0) @ high) // denominator


def _shares(rows: Rationals, basis: Rationals) -> Rationals:
    """The matrix that gives the rows when multiplied by independent rows that span them."""
    if not len(basis):
        return rows[:, :0]
    columns = independent_rows(basis.T)
    (square, scale), (sides, divisor) = (integer_matrix(m[:, columns].T) for m in (basis, rows))
    solved, common = square.solve(sides * scale).numer_denom()
    entries = np.array(list(map(int, solved.entries())), object).reshape(len(basis), len(rows))
    return reduced(Rationals(narrowed(entries.T), int(common) * divisor))
