"""Turning what users pass into exact numbers.

Python floats and float64 are judged once for each call. If every one is the rounding of a short
number, they were typed and mean those numbers. Otherwise they were computed and mean their bits.
"""

import math
import numbers
from collections.abc import Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any, Literal

import numpy as np

from exactnn.base.arguments import check_choice
from exactnn.base.errors import InputError
from exactnn.base.files import located
from exactnn.base.numerals import excerpt, parse_number
from exactnn.exact.rationals import Rationals, Vector, narrowed

Floats = Literal["auto", "binary"]

SHORT_DIGITS = 12
SHORT_TERM = 10_000


def read_arrays(arrays: Mapping[str, Any], floats: Floats = "auto") -> list[Rationals]:
    """Read all the numbers of one call. Each key names its array in error messages.

    >>> [array.fractions().tolist() for array in read_arrays({"a": [0.3, "2/3"], "b": [1 / 3]})]
    [[Fraction(3, 10), Fraction(2, 3)], [Fraction(1, 3)]]
    """
    check_choice(floats, "floats", ("auto", "binary"))
    gathered = [_gather(data, name) for name, data in arrays.items()]
    if floats == "auto":
        try:
            return [_exact(array, typed=True) for array in gathered]
        except _Computed:
            pass
    return [_exact(array, typed=False) for array in gathered]


def read_array(data: Any, name: str, floats: Floats = "auto") -> Rationals:
    return read_arrays({name: data}, floats)[0]


def read_vector(data: Any, name: str, floats: Floats = "auto") -> Vector:
    array = read_array(data, name, floats)
    if len(array.shape) != 1:
        raise InputError(f"{name} must be a list of numbers, but has the shape {array.shape}")
    return tuple(array.fractions())


def read_number(data: Any, name: str, floats: Floats = "auto") -> Fraction:
    array = read_array(data, name, floats)
    if array.shape:
        raise InputError(f"{name} must be one number, but has the shape {array.shape}")
    return array.fractions().item()


class _Computed(Exception):
    """A float is not the rounding of any short number."""


def _gather(data: Any, name: str) -> Rationals | np.ndarray:
    """Rationals where no float is left to judge, else an array of float64 or of mixed numbers."""
    if isinstance(data, Rationals):
        return data
    if hasattr(data, "detach"):  # A torch tensor belongs to a model, so it means its bits.
        if data.is_meta:
            raise InputError(f"{name} is a tensor of the meta device, which holds no numbers")
        array = (data.double() if data.is_floating_point() else data).numpy(force=True)
        return read_array(array, name, "binary")
    if hasattr(data, "itertuples"):  # One dtype for a frame's mixed columns would round them.
        if len(set(data.dtypes)) > 1:
            data = list(zip(*(column.to_numpy() for _, column in data.items())))
        else:
            data = data.to_numpy()
    if hasattr(data, "recordmask") and np.any(data.mask):  # numpy would uncover masked entries.
        raise InputError(f"{_place(name, np.argwhere(data.mask)[0])} is masked, so it has no value")
    if hasattr(data, "__array__"):
        data = np.asarray(data)
        if data.dtype.kind in "biu":
            return Rationals(narrowed(data))
        if data.dtype.kind == "f" and data.dtype.itemsize <= 8:
            if not np.isfinite(data).all():
                index = tuple(np.argwhere(~np.isfinite(data))[0])
                raise InputError(f"{_place(name, index)}: {data[index]} is not a finite number")
            return data if data.dtype == np.float64 else Rationals(data.astype(np.float64))
    shape, flat = _flatten(data, name)
    kinds = set(map(type, flat))
    if kinds <= {int}:
        return Rationals(narrowed(np.array(flat, dtype=object)).reshape(shape))
    if kinds <= {float, np.float64} or kinds == {np.float32}:
        return _gather(np.array(flat).reshape(shape), name)
    scalars = []
    for position, item in enumerate(flat):
        try:
            scalars.append(_scalar(item))
        except Exception:
            with located(_place(name, np.unravel_index(position, shape))):
                raise
    return np.array(scalars, dtype=object).reshape(shape)


def _flatten(data: Any, name: str) -> tuple[tuple[int, ...], list[Any]]:
    """The shape and the entries of nested sequences, which must not be ragged."""
    shape: tuple[int, ...] = ()
    level = [data]
    while level and is_sequence(level[0]):
        if len(shape) == 32:
            raise InputError(f"{name} is nested too deeply")
        rows = [list(item) if is_sequence(item) else None for item in level]
        width = len(rows[0] or ())
        level = []
        for position, row in enumerate(rows):
            if row is None or len(row) != width:
                found = "is a single value" if row is None else f"has {len(row)} entries"
                place = _place(name, np.unravel_index(position, shape))
                first = _place(name, (0,) * len(shape))
                raise InputError(f"{place} {found}, but {first} has {width} entries")
            level += row
        shape += (width,)
    return shape, level


def is_sequence(item: Any) -> bool:
    if isinstance(item, list | tuple):
        return True
    nested = isinstance(item, Iterable) and getattr(item, "ndim", 1) > 0
    return nested and not isinstance(item, str | bytes | Mapping)


def _scalar(item: Any) -> int | Fraction | float:
    if type(item) in (int, Fraction):
        return item
    if isinstance(item, str | Decimal):
        return parse_number(str(item))
    if isinstance(item, numbers.Integral | np.bool_):
        return int(item)
    if isinstance(item, float | np.floating):
        if not np.isfinite(item):
            raise InputError(f"{item} is not a finite number")
        return float(item) if isinstance(item, float) else Fraction(*item.as_integer_ratio())
    if hasattr(item, "numerator") and hasattr(item, "denominator"):  # sympy, flint and gmpy2
        return Fraction(int(item.numerator), int(item.denominator))
    if getattr(item, "is_Float", False):
        # One of sympy's with more bits than a float has means all the digits that it prints.
        return _scalar(str(item) if item._prec > 53 else float(item))
    if getattr(item, "ndim", None) == 0 and not isinstance(item, np.generic):
        return _scalar(np.asarray(item)[()])
    raise InputError(f"{excerpt(item)} is not a rational number")


def _place(name: str, index: Iterable[Any]) -> str:
    return name + "".join(f"[{int(position)}]" for position in index)


def _exact(array: Rationals | np.ndarray, typed: bool) -> Rationals:
    if isinstance(array, Rationals):
        return array
    if array.dtype == np.float64:
        return _typed_array(array) if typed else Rationals(array)
    meaning = _typed if typed else Fraction
    flat = [meaning(item) if isinstance(item, float) else item for item in array.ravel().tolist()]
    return Rationals.of(flat).reshape(*array.shape)


def _typed(value: float) -> Fraction:
    decimal = f"{value:.{SHORT_DIGITS}g}"
    if float(decimal) == value:
        return Fraction(repr(value))
    fraction = Fraction(value).limit_denominator(SHORT_TERM)
    if abs(fraction.numerator) <= SHORT_TERM and float(fraction) == value:
        return fraction
    raise _Computed


def _typed_array(array: np.ndarray) -> Rationals:
    """``_typed`` of every entry, without a Python step for each where they share their decimals."""
    sample = [_typed(value) for value in array.flat[:: max(1, array.size // 16)].tolist()]
    needed = math.lcm(*(number.denominator for number in sample))
    size = max(float(array.max(initial=0)), -float(array.min(initial=0)))
    for scale in (10**places for places in range(23)):  # Powers of ten up to 1e22 are floats.
        if scale % needed == 0 and size * scale < 10**SHORT_DIGITS:
            scaled = np.asarray(np.rint(array * float(scale)))
            if np.array_equal(scaled / float(scale), array):
                return Rationals(scaled.astype(np.int64), scale)
    distinct, positions = np.unique(array.ravel(), return_inverse=True)
    return Rationals.of([_typed(v) for v in distinct.tolist()])[positions].reshape(*array.shape)
