"""Newton polytopes of networks of max units, grown from their farthest terms, and the way back.

A sum's polytope is the Minkowski sum of its terms', and a maximum's is the hull of theirs. So
farthest points add up, a max unit takes the best of its own, and no inner polytope is ever built.
"""

import numpy as np

from exactnn.base.errors import InputError
from exactnn.base.numerals import excerpt
from exactnn.exact.arithmetic import add, product, reduced
from exactnn.exact.linear import primitive
from exactnn.exact.rationals import Rationals, largest
from exactnn.geometry.homogeneous import Row
from exactnn.geometry.hulls import grown_hull
from exactnn.geometry.sets import Polyhedron
from exactnn.network.activation import LINEAR, Activation
from exactnn.network.graph import LayerGraph
from exactnn.network.layer import Layer
from exactnn.network.names import default_input_names


def newton_hull(
    plus: LayerGraph, minus: LayerGraph | None = None, lifted: bool = False
) -> Polyhedron:
    """The hull of the slopes of a network whose max units are all read with positive weights.

    With ``minus``, it is that of the difference, which must be convex. The polytope of ``plus`` is
    then the sum of the other two, so their farthest vertices differ by one of the difference.
    """

    def farthest(directions: np.ndarray) -> list[Row]:
        points = _farthest_terms(plus, directions)
        if minus is not None:
            points = add(points, -_farthest_terms(minus, directions))
        values, denominator = points.integers
        return [primitive([denominator, *point]) for point in values.tolist()]

    dimension = plus.input_count + lifted
    return Polyhedron.of_hull(grown_hull(farthest, dimension), dimension)


def support_function(polytope: Polyhedron) -> LayerGraph:
    """One max unit, with a term for each vertex."""
    if not isinstance(polytope, Polyhedron):
        raise InputError(f"expected a Polyhedron, not {excerpt(polytope)}")
    if polytope.is_empty or not polytope.is_bounded:
        flaw = "empty" if polytope.is_empty else "unbounded"
        raise InputError(f"the set is {flaw}, so its support function is not finite")
    size, count = polytope.ambient_dimension, len(polytope.vertices)
    weights, bias = Rationals.of(polytope.vertices).reshape(count, size), np.zeros(count, np.int64)
    unit = Activation("max", arity=count) if count > 1 else LINEAR
    layer = Layer(np.arange(size), weights, Rationals(bias), (unit,))
    return LayerGraph(polytope.names or default_input_names(size), (layer,), (size,))


def _farthest_terms(convex: LayerGraph, directions: np.ndarray) -> Rationals:
    """For each direction the farthest vertex, and of several the last in lexicographic order."""
    (count, dimension), inputs = directions.shape, convex.input_count
    axes = np.tile(np.eye(inputs + 1, dimension, dtype=np.int64), count)
    points = Rationals(axes[:-1])  # A row for each value, and in it a point for each direction.
    for layer in convex.layers:
        weights = Rationals.concatenate([layer.dense_weights(), layer.bias.reshape(-1, 1)], axis=1)
        read = Rationals.concatenate([points[layer.sources], Rationals(axes[-1:])])
        sums, denominator = product(weights, read).integers
        sums = sums.reshape(len(weights), count, dimension)
        if max(largest(sums), 1) * max(largest(directions), 1) * dimension >= 2**61:
            sums = sums.astype(object)
        keys = np.concatenate([(sums * directions).sum(axis=2, keepdims=True), sums], axis=2)
        firsts, arities = layer.row_starts[:-1], np.diff(layer.row_starts)
        best = keys[firsts]
        for offset in range(1, arities.max()):
            units = np.flatnonzero(arities > offset)
            best[units] = _later(best[units], keys[firsts[units] + offset])
        chosen = Rationals(best[:, :, 1:].reshape(len(best), count * dimension), denominator)
        points = Rationals.concatenate([points, reduced(chosen)])
    return points[convex.outputs[0]].reshape(count, dimension)


def _later(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The lexicographic maximum along the last axis."""
    deciding = (first != second).argmax(axis=2, keepdims=True)
    return np.where(np.take_along_axis(first > second, deciding, axis=2), first, second)
