"""The star: a puzzle of the MATH+ advent calendar, by Moritz Grillo and Martin Skutella."""

from __future__ import annotations

from dataclasses import replace

from exactnn.base.errors import InputError
from exactnn.base.public import public
from exactnn.exact.reading import Floats
from exactnn.network.network import LayerLike, Network

# With u = x + 1 and v = y - 2: u, -u, v, -v, v - u, u - v, -u - v and u + v.
_FIRST_LAYER = (
    [[1, 0], [-1, 0], [0, 1], [0, -1], [-1, 1], [1, -1], [-1, -1], [1, 1]],
    [1, -1, -2, 2, -3, 3, 1, -1],
)
_RECONSTRUCTED = ([[-1, -1, -1, -1, 0, 0, 0, 0], [0, 0, 0, 0, -1, -1, -1, -1]], [3, 4])
_NOTE = "The star's second layer is a reconstruction."


@public
def star(second_layer: LayerLike | None = None, *, floats: Floats = "auto") -> Network:
    """The network of the star puzzle.

    The puzzle gives its second layer only in a picture. The default is a *reconstruction*: with
    u = x + 1 and v = y - 2, ``a = relu(3 - |u| - |v|)`` and ``b = relu(4 - |v - u| - |u + v|)``.

    Parameters
    ----------
    second_layer : (weights, bias), optional
        Two rows of eight and two numbers, in place of the reconstruction.
    floats

    Returns
    -------
    Network
        A 2-8-2-1 ReLU network, whose output ``z`` is the sum of its second units ``a`` and ``b``.

    Examples
    --------
    >>> star()([-1, 2]), star(([[-1] * 8, [1] * 8], [5, -1]))([-1, 2])
    ((Fraction(7, 1),), (Fraction(5, 1),))
    """
    second = _RECONSTRUCTED if second_layer is None else second_layer
    if not isinstance(second, tuple | list) or len(second) != 2:
        raise InputError("the second layer must be (weights, bias): two rows of 8, and 2 numbers")
    net = Network.from_layers(
        [_FIRST_LAYER, second, ([[1, 1]], [0])],
        input_names=["x", "y"],
        unit_names=[None, ["a", "b"], ["z"]],
        floats=floats,
    )
    return replace(net, notes=(_NOTE,)) if second_layer is None else net
