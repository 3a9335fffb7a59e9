"""Networks from the literature on expressivity. Each is plain: ReLU layers, then a linear one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache, partial
from itertools import pairwise, permutations

import numpy as np

from exactnn.base.arguments import read_count, read_counts
from exactnn.base.errors import InputError
from exactnn.base.like import MatrixLike, NumberLike, VectorLike
from exactnn.base.numerals import excerpt
from exactnn.base.public import public
from exactnn.exact.reading import Floats, read_arrays, read_weights
from exactnn.network.activation import LINEAR, RELU
from exactnn.network.builder import Builder, Form
from exactnn.network.flattening import flatten
from exactnn.network.graph import check_size
from exactnn.network.layer import Layer
from exactnn.network.names import default_input_names
from exactnn.network.network import Network
from exactnn.network.region_bounds import folded_inputs

__all__ = [
    "arrangement",
    "folding",
    "maximum",
    "maximum_in_two_layers",
    "piecewise_linear",
    "spheres",
    "tent",
]

MAX_FOLDS = 100_000

MAX_FOLDING_WEIGHTS = 1_000_000
MAX_ARRANGEMENT_SIZE = 10_000_000
"""Of a folding's last hidden layer: its units times d times the larger of d and 100.

Its weights are powers up to the d-th, so they get longer with the d inputs that are folded.
"""

_SIX = {
    ("12 12", "34 34"): Fraction(1, 720),
    ("12 13", "14 56"): Fraction(1, 360),
    ("12 13", "45 46"): Fraction(-1, 1440),
    ("12 34", "13 56"): Fraction(-1, 360),
}
"""The weight of max(sum of m_ij on the left, sum on the right), in each order of the inputs."""


def tent(times: int = 1) -> Network:
    """The tent map, applied several times.

    Parameters
    ----------
    times : int
        How often. Each time takes one hidden layer of two units.

    Returns
    -------
    Network
        A function of x with 2**times linear regions on [0, 1].

    Examples
    --------
    >>> tent(3)(["1/8"])
    (Fraction(1, 1),)
    """
    pieces = [2] * read_count(times, "times", 0, MAX_FOLDS)
    return _after_folds(("x",), 1, pieces, lambda _, values: values[0])


def folding(inputs: int, widths: Sequence[int]) -> Network:
    """Montufar's folding: many regions on the unit cube, within given hidden widths.

    Each layer but the last folds every one of the d inputs into ``width // d`` pieces, and the
    last is an arrangement in general position. If a layer that folds is narrower than the input, d
    is its width and the further inputs are not read.

    Parameters
    ----------
    inputs : int
        The number of inputs.
    widths : sequence of int
        The most units in each hidden layer.

    Returns
    -------
    Network
        Its activation regions on the unit cube number ``attained`` of `region_bounds`. So do the
        linear ones, if the last width is above d.

    Examples
    --------
    >>> folding(2, [4, 4, 3]).shape
    (2, 4, 4, 3, 1)
    """
    inputs, widths = read_count(inputs, "inputs", 1), read_counts(widths, "widths")
    if not widths:
        raise InputError("widths must list at least one hidden layer")
    check_size(inputs + sum(widths), "the folding")
    used = folded_inputs(inputs, widths)
    weights = sum(a * b // used for a, b in zip((used, *widths), widths[:-1]))
    read_count(weights + widths[-1] * (used, *widths)[-2], "weights", 0, MAX_FOLDING_WEIGHTS)
    size = widths[-1] * used * max(used, 100)
    read_count(size, "the size of the last hidden layer", 0, MAX_ARRANGEMENT_SIZE)
    read_count(len(widths) - 1, "the number of folds", 0, MAX_FOLDS)
    pieces, cuts = [width // used for width in widths[:-1]], partial(_general_position, widths[-1])
    return _after_folds(default_input_names(inputs), used, pieces, cuts)


def spheres(inputs: int, folds: int) -> Network:
    """A network whose Betti numbers all grow exponentially with its depth.

    It folds and then cuts, as Ergen and Grillo do (arXiv 2310.11130). Its last two hidden layers
    are its own, so its counts are not the paper's.

    Parameters
    ----------
    inputs : int
        The number of inputs, d.
    folds : int
        The number of folds. There are two more hidden layers than this.

    Returns
    -------
    Network
        With n = 2**(d * folds), the set {f > 0} is n / 2**(k + 1) thickened k-spheres for each
        k < d, all apart and inside the unit cube. So b_k = n / 2**(k + 1) for k > 0, and b_0 is n
        plus their sum.

    Examples
    --------
    >>> spheres(2, 3).shape
    (2, 4, 4, 4, 6, 2, 1)
    """
    inputs, folds = read_count(inputs, "inputs", 1, 500), read_count(folds, "folds", 1, MAX_FOLDS)
    check_size(2 * inputs * folds, "the folding")
    return _after_folds(default_input_names(inputs), inputs, [2] * folds, _bumps)


def _bumps(builder: Builder, values: list[Form]) -> Form:
    def size(form: Form) -> Form:
        return builder.relu(form) + builder.relu(-form)

    # Bump k meets the facets y_0 = 1, ..., y_k = 1 of the folded cube, but not the face where all
    # of them do. Unfolding mirrors it in those facets, into a ring of dimension k around that face.
    bumps, to_face = [], Form()
    off_centre = [size(value - Fraction(1, 2)) for value in values[1:]]
    for k, value in enumerate(values):
        to_face = to_face - value + 1
        distance = Form.sum((1, f) for f in [size(to_face - Fraction(1, 4)), *off_centre[k:]])
        bumps.append((1, builder.relu(-distance + Fraction(1, 8))))
    return Form.sum(bumps, Fraction(-1, 16))


def _after_folds(
    names: tuple[str, ...],
    used: int,
    pieces: Sequence[int],
    ending: Callable[[Builder, list[Form]], Form],
) -> Network:
    """Layers that fold each of the first inputs into so many pieces, and an ending on the result.

    Folds of one shape share their weights, so that a deep network costs little for each layer.
    """
    fold = cache(partial(_fold, used))
    layers, start, end = [], 0, len(names)
    for before, count in pairwise([1, *pieces]):
        layers.append(_moved(fold(before, count), start))
        start, end = end, end + used * count
    builder, slopes = Builder(), _slopes(pieces[-1] if pieces else 1)
    units = iter([builder.input(name) for name in default_input_names(end - start)])
    folded = [Form.sum(zip(slopes, units)) for _ in range(used)]
    last = builder.graph([ending(builder, folded)], last_layer=True)
    layers += [_moved(layer, start) for layer in last.layers]
    return Network(names, tuple(layers), (last.outputs[0] + start,))


def _slopes(pieces: int) -> list[int]:
    """The weights with which relu(y - k/pieces) add up to a zigzag between 0 and 1 on [0, 1]."""
    return [pieces, *(2 * pieces * (-1) ** k for k in range(1, pieces))]


def _fold(used: int, before: int, pieces: int) -> Layer:
    """The units relu(y - k/pieces), for each zigzag y of a layer that has ``before`` for each."""
    slopes = _slopes(before)
    rows = [dict(enumerate(slopes, axis * before)) for axis in range(used) for _ in range(pieces)]
    bias = [Fraction(-k, pieces) for k in range(pieces)] * used
    return Layer.from_rows(rows, bias, [RELU] * len(rows))


def _moved(layer: Layer, shift: int) -> Layer:
    return replace(layer, sources=layer.sources + shift)


def _general_position(count: int, builder: Builder, values: list[Form]) -> Form:
    """A sum of ReLUs whose hyperplanes have every one of their regions meet the unit cube.

    Read y - 1/2 as the lower coefficients of a monic polynomial of degree d; a hyperplane says
    that t is a root. Any d meet in one point, inside the cube as t <= 1/(3d), and no more do.
    The units face alternate ways, so that with more than d of them some unit is always on. Every
    slope of the sum is then positive, and no piece joins its mirror image across a fold.
    """
    total, degree = Form(), len(values)
    centred = [value - Fraction(1, 2) for value in values]
    for number in range(count):
        root, way = Fraction(count - number, 3 * degree * count), (-1) ** number
        height = Form.sum(((root**power, y) for power, y in enumerate(centred)), root**degree)
        total.absorb(builder.relu(height * way), way)
    return total


def maximum(count: int) -> Network:
    """The largest of several inputs, taken in pairs.

    Parameters
    ----------
    count : int
        The number of inputs.

    Returns
    -------
    Network
        It has ceil(log2(count)) hidden layers.

    Examples
    --------
    >>> maximum(3)([1, 7, -2])
    (Fraction(7, 1),)
    """
    check_size(4 * read_count(count, "count", 1), "the maximum")
    forms, layers, end = [{value: 1} for value in range(count)], [], count
    while len(forms) > 1:  # max(a, b) = relu(a) - relu(-a) + relu(b - a)
        firsts, seconds = forms[::2], forms[1::2]
        rows = [side for form in firsts for side in (form, _negated(form))]
        forms = [{end + k: 1, end + k + 1: -1} for k in range(0, len(rows), 2)]
        for winner, first, second in zip(forms, firsts, seconds):
            winner[end + len(rows)] = 1
            rows.append(_negated(first) | second)
        layers.append(Layer.from_rows(rows, [0] * len(rows), [RELU] * len(rows)))
        end += len(rows)
    layers.append(Layer.from_rows(forms, [0], [LINEAR]))
    return Network(default_input_names(count), tuple(layers), (end,))


def _negated(terms: dict[int, int]) -> dict[int, int]:
    return {value: -weight for value, weight in terms.items()}


@public
def maximum_in_two_layers(count: int, *, plain: bool = True) -> Network:
    """The largest of 5 or 6 inputs in two hidden layers, where `maximum` takes three.

    The identity for five is due to Bakaev, Brunck, Hertrich, Stade and Yehudayoff (arXiv
    2505.14338), and that for six is from arXiv 2607.21651.

    Parameters
    ----------
    count : int
        5 or 6.
    plain : bool
        False gives two-way max units with skip connections, which make fewer activation regions.

    Returns
    -------
    Network
        It has two hidden layers.

    Examples
    --------
    >>> net = maximum_in_two_layers(5)
    >>> len(net.layers) - 1, net([3, 1, 4, 1, -5])
    (2, (Fraction(4, 1),))
    """
    if read_count(count, "count") not in (5, 6):
        raise InputError("this construction is for 5 or 6 numbers; maximum takes any count")
    builder = Builder()
    inputs = [builder.input(name) for name in default_input_names(count)]
    network = Network.of_graph(builder.graph([(_five if count == 5 else _six)(builder, inputs)]))
    return flatten(network) if plain else network


def _five(builder: Builder, inputs: list[Form]) -> Form:
    def larger(first: Form, second: Form) -> Form:
        return builder.extreme("max", [first, second])

    x1, x2, x3, x4, x5 = inputs
    a, b, c = larger(2 * x5, x1 + x2), larger(2 * x5, x3 + x4), larger(x1 + x2, x3 + x4)
    added = [larger(a, larger(x, x3) + larger(x, x4)) for x in (x1, x2)]
    added += [larger(b, larger(x1, y) + larger(x2, y)) for y in (x3, x4)]
    added += [larger(2 * x5, c)]
    added += [-larger(larger(2 * x5, x + y), c) for x in (x1, x2) for y in (x3, x4)]
    return Form.sum((Fraction(1, 2), term) for term in added)


def _six(builder: Builder, inputs: list[Form]) -> Form:
    def renamed(side: str, order: tuple[int, ...]) -> tuple[tuple[int, ...], ...]:
        return tuple(sorted(tuple(sorted(order[int(k) - 1] for k in ij)) for ij in side.split()))

    def summed(side: tuple[tuple[int, ...], ...]) -> Form:
        return Form.sum((1, builder.extreme("max", [inputs[i], inputs[j]])) for i, j in side)

    total = Form()
    for sides, weight in _SIX.items():
        orders = permutations(range(6))
        terms = Counter(tuple(sorted(renamed(side, order) for side in sides)) for order in orders)
        for term, repeats in terms.items():
            total.absorb(builder.extreme("max", [summed(side) for side in term]), weight * repeats)
    return total


@public
def arrangement(
    weights: MatrixLike, biases: VectorLike | NumberLike = 0, *, floats: Floats = "auto"
) -> Network:
    """The sum of relu(w.x + b) over the hyperplanes w.x + b = 0 of an arrangement.

    Parameters
    ----------
    weights : MatrixLike
        A row w for each hyperplane.
    biases : VectorLike or NumberLike
        The b of each, or one for all.
    floats

    Returns
    -------
    Network
        Its activation regions and its linear regions are both those of the arrangement, since the
        sum is convex and bends at each hyperplane.

    Examples
    --------
    >>> arrangement([[1, 0], [0, 1], [1, 1]], [0, 0, -1]).shape
    (2, 3, 1)
    """
    rows, offsets = read_weights({"weights": weights, "biases": biases}, floats)
    if len(rows.shape) != 2 or offsets.shape not in ((), (len(rows),)):
        raise InputError(
            "each hyperplane needs a row of weights and a bias, "
            f"but their shapes are {rows.shape} and {offsets.shape}"
        )
    return Network.from_layers([(rows, offsets), (np.ones((1, len(rows)), np.int64), 0)])


@public
def piecewise_linear(
    points: MatrixLike,
    left_slope: NumberLike | None = None,
    right_slope: NumberLike | None = None,
    *,
    floats: Floats = "auto",
) -> Network:
    """The continuous function of one variable that joins some points by straight lines.

    Parameters
    ----------
    points : MatrixLike
        The pairs (x, y), in any order.
    left_slope, right_slope : NumberLike, optional
        The slopes beyond the points. By default it goes straight on.
    floats

    Returns
    -------
    Network
        It has one hidden layer, with a unit for each bend and at most one more.

    Examples
    --------
    >>> hat = piecewise_linear([(0, 0), (1, 2), (3, 0)], left_slope=0, right_slope=0)
    >>> hat([2]), hat([9])
    ((Fraction(1, 1),), (Fraction(0, 1),))
    """
    outer = {"left_slope": left_slope, "right_slope": right_slope}
    given = {"points": points, **{name: s for name, s in outer.items() if s is not None}}
    read = dict(zip(given, read_arrays(given, floats)))
    corners = _corners(read.pop("points").fractions())
    if any(slope.shape for slope in read.values()):
        raise InputError("a slope must be one number")
    ends = {name: slope.fractions().item() for name, slope in read.items()}
    inner = [(y1 - y0) / (x1 - x0) for (x0, y0), (x1, y1) in pairwise(corners)]
    first, last = (inner[0], inner[-1]) if inner else (Fraction(0), Fraction(0))
    slopes = [ends.get("left_slope", first), *inner, ends.get("right_slope", last)]
    bends = [(*corner, b - a) for corner, (a, b) in zip(corners, pairwise(slopes)) if a != b]
    builder = Builder()
    x = builder.input("x")
    (start, height, change), *later = bends or [(*corners[0], Fraction(0))]
    terms = [(-slopes[0], -x + start), (slopes[0] + change, x - start)]
    terms += [(change, x - place) for place, _, change in later]
    total = Form.sum(((weight, builder.relu(form)) for weight, form in terms if weight), height)
    return Network.of_graph(builder.graph([total], last_layer=True))


def _corners(points: np.ndarray) -> list[tuple[Fraction, Fraction]]:
    if points.shape[1:] != (2,) or not len(points):
        raise InputError(f"points must be a list of (x, y), not of shape {points.shape}")
    corners = sorted({(x, y) for x, y in points})
    for (x0, _), (x1, _) in pairwise(corners):
        if x0 == x1:
            raise InputError(f"there are two values at x = {excerpt(x0)}, and ReLUs cannot jump")
    return corners
