"""ONNX's Resize and Upsample, by nearest neighbours or by linear interpolation."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from exactnn.base.errors import InputError, LimitError, Unsupported
from exactnn.base.numerals import excerpt
from exactnn.exact.rationals import Rationals
from exactnn.formats.graph import ops
from exactnn.formats.graph.tensors import Tensor, constant, reshaped

MAX_RESIZED_AXIS = 2**16
"""The most entries that resizing may give one axis."""

_HALF = Fraction(1, 2)

_COORDINATES: dict[str, Callable[[Any, Any, int, int], Any]] = {
    "half_pixel": lambda k, scale, old, new: (2 * k + 1) / scale / 2 - type(k)(0.5),
    "asymmetric": lambda k, scale, old, new: k / scale,
    "align_corners": lambda k, scale, old, new: k * (old - 1) / max(new - 1, 1),
}
"""Where entry k of the new axis lies on the old one. Each runs on Fractions and on float32."""

_NEAREST: dict[str, Callable[[Fraction], int]] = {
    "round_prefer_floor": lambda place: math.ceil(place - _HALF),
    "round_prefer_ceil": lambda place: math.floor(place + _HALF),
    "floor": math.floor,
    "ceil": math.ceil,
}


def resize(
    x: Tensor,
    roi: Tensor | None = None,
    scales: Tensor | None = None,
    sizes: Tensor | None = None,
    *,
    mode: str = "nearest",
    coordinate_transformation_mode: str = "half_pixel",
    nearest_mode: str = "round_prefer_floor",
    axes: Sequence[int] | None = None,
    antialias: int = 0,
    keep_aspect_ratio_policy: str = "stretch",
    cubic_coeff_a: float = 0,
    exclude_outside: int = 0,
    extrapolation_value: float = 0,
) -> Tensor:
    """The last three attributes and ``roi`` concern only modes that are refused."""
    for name, value, known in (
        ("mode", mode, ["nearest", "linear"]),
        ("coordinate mode", coordinate_transformation_mode, [*_COORDINATES, "pytorch_half_pixel"]),
        ("nearest_mode", nearest_mode, _NEAREST),
        ("antialias", antialias, [0]),
        ("keep_aspect_ratio_policy", keep_aspect_ratio_policy, ["stretch"]),
    ):
        if value not in known:
            raise Unsupported(f"the {name} {excerpt(value)} is not supported")
    factors, lengths = _numbers(scales), _numbers(sizes)
    if bool(factors) == bool(lengths) or min(factors or lengths) <= 0:
        raise InputError("it needs either scales or sizes, and they must be positive")
    for axis, number in zip(axes or range(len(x.shape)), factors or lengths, strict=True):
        old = x.shape[axis]
        scale = number if factors else number / old
        if old * scale > MAX_RESIZED_AXIS:
            raise LimitError(f"a resized axis is past the limit of {MAX_RESIZED_AXIS:,} entries")
        if factors and math.floor(old * scale) != math.floor(old * np.float32(scale)):
            raise _in_doubt(old, scale)
        if scale != 1:
            rounding = _NEAREST[nearest_mode] if mode == "nearest" else None
            x = _along(x, axis, scale, coordinate_transformation_mode, rounding)
    return x


def upsample(x: Tensor, scales: Tensor, *, mode: str = "nearest") -> Tensor:
    """Also Resize before operator set 11, whose specification does not say how it shrinks."""
    if min(_numbers(scales)) < 1:
        raise Unsupported("a scale below 1 needs operator set 11 or later")
    return resize(
        x,
        None,
        scales,
        mode=mode,
        coordinate_transformation_mode="asymmetric",
        nearest_mode="floor",
    )


def _numbers(given: Tensor | None) -> list[Fraction]:
    return [] if given is None else constant(given, "the new size").fractions().ravel().tolist()


def _along(
    x: Tensor, axis: int, scale: Fraction, mode: str, rounding: Callable[[Fraction], int] | None
) -> Tensor:
    """Resize one axis: to the nearest entry by a rule of rounding, or without one, linearly."""
    old, single = x.shape[axis], np.float32(scale)
    new = math.floor(old * scale)
    is_stretched = new != old * scale and (mode == "align_corners" or new == old)
    if is_stretched or (new == 1 and mode.startswith("pytorch")):
        raise _in_doubt(old, scale)
    coordinate = _COORDINATES[mode.removeprefix("pytorch_")]
    unclipped = (coordinate(Fraction(k), scale, old, new) for k in range(new))
    places = [Fraction(min(max(place, 0), old - 1)) for place in unclipped]
    if rounding is not None:
        picked = np.array(list(map(rounding, places)), np.int64)
        singles = (float(coordinate(np.float32(k), single, old, new)) for k in range(new))
        if (np.clip([rounding(Fraction(place)) for place in singles], 0, old - 1) != picked).any():
            raise _in_doubt(old, scale)
        return ops.gather(x, picked, axis)
    below, above = (
        ops.gather(x, np.array(list(map(side, places)), np.int64), axis)
        for side in (math.floor, math.ceil)
    )
    shares = reshaped(Rationals.of([p % 1 for p in places]), [-1, *[1] * len(x.shape[axis:][1:])])
    return ops.add(below, ops.multiply(ops.subtract(above, below), shares))


def _in_doubt(size: int, scale: Fraction) -> Unsupported:
    return Unsupported(
        f"which entries an axis of {size} scaled by {float(scale):g} takes depends on the runtime "
        "or on its rounding: resize by a whole factor"
    )
