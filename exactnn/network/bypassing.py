"""Multiplying the units that are affine on a domain into those that read them, in arrays."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar

import numpy as np

from exactnn.base.budget import check_time
from exactnn.exact.arithmetic import add, product, reduced
from exactnn.exact.rationals import Rationals
from exactnn.exact.sparse import SparseRationals
from exactnn.network.activation import LINEAR, pieces_of
from exactnn.network.graph import LayerGraph
from exactnn.network.layer import Layer, select, without_unread

_Graph = TypeVar("_Graph", bound=LayerGraph)


def bypassed(network: _Graph, pieces: Mapping[int, int]) -> _Graph:
    """The network in which no unit reads these values. Every value keeps its number.

    ``pieces`` has, for some units of one argument, the piece of the activation on which each stays.
    """
    layers: list[Layer] = []
    for layer in network.layers:
        read = np.array([value for value in layer.sources.tolist() if value in pieces], int)
        depths = np.searchsorted(network.starts, read, "right") - 1
        for depth in np.unique(depths).tolist():
            check_time()
            values = np.sort(read[depths == depth])
            units = select(layers[depth], values - network.starts[depth])
            forms = _on_pieces(units, [pieces[value] for value in values.tolist()])
            layer = _substituted(layer, values, forms)
        layers.append(layer)
    return replace(network, layers=tuple(layers))


def _on_pieces(layer: Layer, indices: list[int]) -> Layer:
    """The linear layer that has the same values where each unit is on its piece."""
    tables = [(pieces_of(unit), k) for unit, k in zip(layer.activations, indices)]
    rows = [{row: table.gains[k]} for row, (table, k) in enumerate(tables)]
    gains = SparseRationals.from_rows(rows, len(rows))
    offsets = Rationals.of([table.offsets[k] for table, k in tables])
    bias = add(product(gains, layer.bias.reshape(-1, 1))[:, 0], offsets)
    weights = product(gains, layer.dense_weights())
    return without_unread(Layer(layer.sources, weights, bias, (LINEAR,) * len(rows)))


def _substituted(layer: Layer, values: np.ndarray, forms: Layer) -> Layer:
    """``values`` are some of the layer's sources, ascending, and ``forms`` has their rows."""
    weights, is_replaced = layer.dense_weights(), np.isin(layer.sources, values)
    order = np.argsort(layer.sources)
    shares, kept = weights[:, order[is_replaced[order]]], layer.sources[~is_replaced]
    sources = np.union1d(kept, forms.sources)

    def widened(block: Rationals, own: np.ndarray) -> Rationals:
        entries = np.zeros((len(block), len(sources)), block.values.dtype)
        entries[:, np.searchsorted(sources, own)] = block.values
        return Rationals(entries, block.denominator)

    through = widened(product(shares, forms.dense_weights()), forms.sources)
    total = add(widened(weights[:, ~is_replaced], kept), through)
    bias = add(layer.bias, product(shares, forms.bias.reshape(-1, 1))[:, 0])
    return Layer(sources, reduced(total), reduced(bias), layer.activations)
