"""What one hidden layer can do: any hyperplane arrangement, and any broken line."""

from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np

from exactnn.base.errors import InputError
from exactnn.base.numerals import excerpt
from exactnn.exact.reading import Floats, read_arrays, read_weights
from exactnn.network.builder import Builder, Form
from exactnn.network.network import Network


def arrangement(weights: Any, biases: Any = 0, *, floats: Floats = "auto") -> Network:
    """The sum of relu(w.x + b) over the rows w and their biases.

    Its activation regions and its linear regions are both the regions of the hyperplanes
    w.x + b = 0, since the sum is convex and bends at each of them.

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


def piecewise_linear(
    points: Any, left_slope: Any = None, right_slope: Any = None, *, floats: Floats = "auto"
) -> Network:
    """The continuous function of one variable that joins the points (x, y) by straight lines.

    Beyond them it has the given slopes, or goes straight on. It has a unit for each bend, and at
    most one more.

    >>> hat = piecewise_linear([(0, 0), (1, 2), (3, 0)], left_slope=0, right_slope=0)
    >>> hat([2]), hat([9])
    ((Fraction(1, 1),), (Fraction(0, 1),))
    """
    given = {"left_slope": left_slope, "right_slope": right_slope}
    given = {"points": points} | {name: s for name, s in given.items() if s is not None}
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
    return builder.network([total], last_layer=True)


def _corners(points: np.ndarray) -> list[tuple[Fraction, Fraction]]:
    if points.shape[1:] != (2,) or not len(points):
        raise InputError(f"points must be a list of (x, y), not of shape {points.shape}")
    corners = sorted({(x, y) for x, y in points})
    for (x0, _), (x1, _) in pairwise(corners):
        if x0 == x1:
            raise InputError(f"there are two values at x = {excerpt(x0)}, and ReLUs cannot jump")
    return corners
