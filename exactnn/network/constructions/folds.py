"""Deep networks that fold the unit cube onto itself, so that what follows is copied."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache, partial
from itertools import pairwise

from exactnn.base.arguments import read_count, read_counts
from exactnn.base.errors import InputError
from exactnn.network.activation import RELU
from exactnn.network.builder import Builder, Form
from exactnn.network.counts import check_size
from exactnn.network.layer import Layer
from exactnn.network.names import default_input_names
from exactnn.network.network import Network
from exactnn.network.region_bounds import folded_inputs

MAX_FOLDS = 100_000

MAX_FOLDING_WEIGHTS = 1_000_000
MAX_ARRANGEMENT_SIZE = 10_000_000
"""Of a folding's last hidden layer: its units times d times the larger of d and 100.

Its weights are powers up to the d-th, so they get longer with the d inputs that are folded.
"""


def tent(times: int = 1) -> Network:
    """The tent map applied so many times. On [0, 1] it has 2**times linear regions.

    >>> tent(3)(["1/8"])
    (Fraction(1, 1),)
    """
    pieces = [2] * read_count(times, "times", 0, MAX_FOLDS)
    return _after_folds(("x",), 1, pieces, lambda _, values: values[0])


def folding(inputs: int, widths: Sequence[int]) -> Network:
    """Montufar's folding: many regions on the unit cube, within these hidden widths.

    Each layer but the last folds every one of the d inputs into ``width // d`` pieces, and the
    last is an arrangement in general position. The activation regions number ``attained`` of
    ``region_bounds``, and so do the linear ones if the last width is above d. If a layer that folds
    is narrower than the input, d is its width and the further inputs are not read.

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
    """A network whose Betti numbers all grow exponentially with its ``folds + 2`` hidden layers.

    It folds and then cuts, as Ergen and Grillo do (arXiv 2310.11130). With d inputs and
    n = 2**(d * folds), the set {f > 0} is n / 2**(k + 1) thickened k-spheres for each k < d, all
    apart and inside the unit cube. So b_k = n / 2**(k + 1) for k > 0, and b_0 is n plus their sum.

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
    last = builder.network([ending(builder, folded)], last_layer=True)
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
