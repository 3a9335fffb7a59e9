"""Turning what users pass into exact numbers.

A Python float or a float64 means the short number whose rounding it is, or else its bits, whatever
stands beside it. Only the weights of a network are interpreted together. Every array that is read
is a copy, so nothing that is made from it changes with the caller's.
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
from exactnn.base.numerals import SHORT_DIGITS, excerpt, parse_number, short_number
from exactnn.exact.lazy import LazyRationals, from_fractions
from exactnn.exact.rationals import Rationals, Vector, narrowed

Floats = Literal["auto", "binary"]

_FEW = 32
"""Up to this many floats are read one by one."""


def read_array(data: Any, name: str, floats: Floats = "auto") -> Rationals:
    """Read nested numbers, which error messages call by this name.

    >>> read_array([0.3, "2/3", 2**-60], "x").fractions().tolist()
    [Fraction(3, 10), Fraction(2, 3), Fraction(1, 1152921504606846976)]
    """
    check_choice(floats, "floats", ("auto", "binary"))
    return _exact(_gather(data, name), floats)


def read_arrays(arrays: Mapping[str, Any], floats: Floats = "auto") -> list[Rationals]:
    """``read_array`` of each value, named by its key."""
    return [read_array(data, name, floats) for name, data in arrays.items()]


def read_weights(arrays: Mapping[str, Any], floats: Floats = "auto") -> list[Rationals]:
    """All the weights of one network. If any float is no short number, all mean their bits.

    Trained weights thus stay those of the model, although one in thousands is short by chance.
    A torch tensor belongs to a model, so it always means its bits.
    """
    check_choice(floats, "floats", ("auto", "binary"))
    gathered = [
        read_array(data, name, "binary") if hasattr(data, "detach") else _gather(data, name)
        for name, data in arrays.items()
    ]
    all_short = floats == "auto" and all(map(_is_short, gathered))
    read = [_exact(array, "auto" if all_short else "binary") for array in gathered]
    return [Rationals(array.values, array.denominator) for array in read]


def check_ordered(data: Any, name: str) -> None:
    """Refuse ``{1, 2}`` where the places of the numbers matter."""
    if isinstance(data, set | frozenset) and len(data) > 1:
        raise InputError(f"{name} is a set, which has no order: write a list or a tuple")


def labels_of(data: Any) -> list[Any] | None:
    """The columns of a pandas frame, or the index of a Series."""
    return list(data.axes[-1]) if hasattr(data, "axes") and hasattr(data, "loc") else None


def read_vector(data: Any, name: str, floats: Floats = "auto") -> Vector:
    check_ordered(data, name)
    array = read_array(data, name, floats)
    if len(array.shape) != 1:
        raise InputError(f"{name} must be a list of numbers, but has the shape {array.shape}")
    return tuple(array.fractions())


def read_number(data: Any, name: str, floats: Floats = "auto") -> Fraction:
    array = read_array(data, name, floats)
    if array.shape:
        raise InputError(f"{name} must be one number, but has the shape {array.shape}")
    return array.fractions().item()


def _gather(data: Any, name: str) -> Rationals | np.ndarray:
    """Rationals if there is no float64 to interpret, else an array of float64 or mixed numbers."""
    if isinstance(data, Rationals):
        return data
    if hasattr(data, "detach"):
        if data.is_meta:
            raise InputError(f"{name} is a tensor of the meta device, which holds no numbers")
        is_narrow = data.is_floating_point() and data.element_size() < 8
        data = (data.float() if is_narrow else data).numpy(force=True)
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
            integers = narrowed(data)
            return Rationals(data.copy() if integers is data else integers)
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
    if kinds == {int, float} and all(abs(item) < 2**53 for item in flat):
        return _gather(np.array(flat, dtype=np.float64).reshape(shape), name)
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
        if shape and not {set, frozenset}.isdisjoint(map(type, level)):
            for position, item in enumerate(level):
                check_ordered(item, _place(name, np.unravel_index(position, shape)))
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
        # One of sympy's with more digits than a float has means all the digits that it prints.
        is_long = len(Decimal(str(item)).as_tuple().digits) > 15
        return _scalar(str(item) if is_long or abs(float(item)) in (0, math.inf) else float(item))
    if getattr(item, "ndim", None) == 0 and not isinstance(item, np.generic):
        return _scalar(np.asarray(item)[()])
    raise InputError(f"{excerpt(item)} is not a rational number")


def _place(name: str, index: Iterable[Any]) -> str:
    return name + "".join(f"[{int(position)}]" for position in index)


def _exact(array: Rationals | np.ndarray, floats: Floats) -> Rationals:
    if isinstance(array, Rationals):
        return array
    if array.dtype == np.float64 and floats == "binary":
        return Rationals(array.copy())
    if array.dtype == np.float64 and array.size > _FEW:
        decimals = _shared_decimals(array)
        return LazyRationals(array.copy()) if decimals is None else decimals
    flat = [
        (floats == "auto" and short_number(item)) or Fraction(item)
        if isinstance(item, float)
        else item
        for item in array.ravel().tolist()
    ]
    return from_fractions(flat).reshape(*array.shape)


def _is_short(array: Rationals | np.ndarray) -> bool:
    """Whether every float in it is the rounding of a short number."""
    if isinstance(array, Rationals):
        return True
    if array.dtype == np.float64 and array.size > _FEW:
        if _shared_decimals(array) is not None:
            return True
        array = np.unique(array)
    flat = array.ravel().tolist()
    return all(short_number(item) is not None for item in flat if isinstance(item, float))


def _shared_decimals(array: np.ndarray) -> Rationals | None:
    """The floats as integers over one power of ten, if those have at most 12 digits."""
    sample = [short_number(value) for value in array.flat[:: max(1, array.size // 16)].tolist()]
    if None in sample:
        return None
    needed = math.lcm(*(number.denominator for number in sample if number))
    size = max(float(array.max(initial=0)), -float(array.min(initial=0)))
    for scale in (10**places for places in range(23)):  # Powers of ten up to 1e22 are floats.
        if scale % needed == 0 and size * scale < 10**SHORT_DIGITS:
            integers = _integers_over(array, float(scale))
            if integers is not None:
                return Rationals(integers, scale)
    return None


def _integers_over(array: np.ndarray, scale: float) -> np.ndarray | None:
    """The integers whose quotients by the scale round to these floats, or None."""
    integers, step = np.empty(array.shape, np.int64), 2**16 * len(array) // array.size + 1
    for start in range(0, len(array), step):
        part = array[start : start + step]
        integers[start : start + step] = scaled = np.rint(part * scale)
        if not np.array_equal(scaled / scale, part):
            return None
    return integers
