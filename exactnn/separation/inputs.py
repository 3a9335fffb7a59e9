"""Reading points, boxes, tables and side conditions into a Problem."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import replace
from fractions import Fraction
from typing import Any, TypeAlias, TypedDict

import numpy as np

from exactnn.base.arguments import check_choice
from exactnn.base.decimals import for_people
from exactnn.base.errors import InputError, Unsupported
from exactnn.base.like import NumberLike, PointsLike, VectorLike
from exactnn.base.numerals import excerpt, format_names, format_number
from exactnn.exact.rationals import Rationals, Vector
from exactnn.exact.reading import Floats, read_array, read_arrays
from exactnn.geometry.sets import Polyhedron
from exactnn.lp.program import BoundsLike, bound_ends
from exactnn.separation.features import FeaturesLike, images, read_features
from exactnn.separation.points import PointSet
from exactnn.separation.problem import Fires, Group, Problem, WeightBounds
from exactnn.separation.solver import check_size
from exactnn.tables.columns import column_names, default_names
from exactnn.tables.labels import ask_for_positive
from exactnn.tables.table import Table, TableLike

PointSetLike: TypeAlias = PointsLike | TableLike | Iterable[Polyhedron] | Rationals
"""The points or boxes of one class, or a table that stands alone for both classes."""
ClassesLike: TypeAlias = PointSetLike | Mapping[Any, PointsLike]
"""Points whose labels are given beside them, a table, or a dict from labels to points."""

_SIGNS = {"+": 1, "-": -1, "0": 0, "?": None, 1: 1, -1: -1, 0: 0, None: None}


class Conditions(TypedDict, total=False):
    """The side conditions on a unit, as ``separate`` describes them."""

    bounds: BoundsLike
    signs: str | int | Sequence[str | int | None] | None
    threshold: NumberLike | Sequence[NumberLike | None] | None
    bias: bool
    fires: Fires
    radius: NumberLike | VectorLike | None


def two_classes(
    positive: Any,
    negative: Any,
    columns: Sequence[str] | None,
    floats: Floats,
    conditions: Conditions,
    features: FeaturesLike = None,
    kernel: str | None = None,
) -> Problem:
    """The problem of one unit, on two lists of points or on a table that stands alone."""
    for key in conditions.keys() & {"label", "labels", "ignore"}:
        raise InputError(f"{key}= belongs to the table: pass Table.of(data, {key}=...)")
    if features is not None or kernel is not None:
        given = two_classes(positive, negative, columns, floats, {})
        return _mapped(given, features, kernel, conditions, floats)
    if negative is None:
        table = labelled_table(positive, None, columns, floats)
        sides, order = table.sides(), np.full(len(table), -1)
        order[np.concatenate(sides)] = np.arange(sum(map(len, sides)))
        groups = tuple(table_group(table, indices) for indices in sides)
        problem = replace(with_conditions(table, groups, conditions, floats), table_order=order)
        return with_positive_label(problem, table)
    named = {"positive": _unboxed(positive), "negative": _unboxed(negative)}
    *arrays, ends, threshold, radius = read_arrays(named | _numbers(conditions), floats)
    _refuse_labels(*arrays)
    size = _dimension(dict(zip(named, arrays)))
    if columns is None:
        columns = getattr(positive, "columns", None)
        if columns is not None and list(getattr(negative, "columns", columns)) != list(columns):
            raise InputError("positive and negative must have the same columns in the same order")
        if columns is None or not all(isinstance(name, str) for name in columns):
            columns = default_names("x", size)
    names = column_names(columns)
    if len(names) != size:
        raise InputError(f"columns must be a list of {size} names, not {excerpt(columns)}")
    groups = tuple(_group(array, size, name) for name, array in zip(named, arrays))
    return _problem(names, groups, conditions, ends, threshold, radius)


def one_class(points: Any, columns: Sequence[str] | None, floats: Floats, *rest: Any) -> Problem:
    """``two_classes`` for points that have no labels yet. They are the positive ones."""
    if columns is None and all(isinstance(name, str) for name in getattr(points, "columns", [0])):
        columns = points.columns
    array = read_array(points, "points", floats)
    _dimension({"points": array})
    return two_classes(array, [], columns, floats, *rest)


def _mapped(
    given: Problem,
    features: FeaturesLike,
    kernel: str | None,
    conditions: Conditions,
    floats: Floats,
) -> Problem:
    """The problem on the features of the points. The side conditions are on the features' unit."""
    numbers = read_arrays(_numbers(conditions), floats)
    if conditions.get("radius") is not None:
        raise Unsupported("features are computed from points, so they take no radius")
    refuse_boxes(given, "separation with features")
    if kernel is not None and any(conditions.get(key) is not None for key in ("bounds", "signs")):
        raise Unsupported("a kernel takes no bounds and no signs: name the features instead")
    has_free_bias = not any(bound_ends(_threshold_range(conditions))[1][0])
    mapping = read_features(features, kernel, given.columns, has_free_bias)
    groups = given.groups_at(images(mapping, given.points))
    names = tuple(mapping.names(format_names(given.columns)))
    own = _problem(names, groups, conditions, *numbers)
    if _is_one_sided(own):
        ask_for_positive(given.undecided)
    kept = {key: getattr(given, key) for key in ("label_columns", "undecided", "table_order")}
    return replace(own, mapping=mapping, unmapped=given, **kept)


def labelled_table(data: Any, labels: Any, columns: Sequence[str] | None, floats: Floats) -> Table:
    """A Table, a frame or rows with their labels last, points with labels, or {label: points}."""
    if isinstance(data, Mapping) and labels is None and _holds_points(data):
        for label, points in data.items():
            if not isinstance(points, Sized):
                raise InputError(f"the class {excerpt(label)} must be a list of points")
        labels = [label for label, points in data.items() for _ in points]
        data = [point for points in data.values() for point in points]
    elif labels is not None and _is_flat(data):
        data = [[x] for x in data]
    return Table.of(data, labels, columns=columns, floats=floats)


@for_people(False)
def table_group(table: Table, indices: np.ndarray) -> Group:
    part = table.take(indices)
    # A group has several labels only where there is one label column.
    firsts = np.unique(part.codes[:, 0], return_index=True)[1]
    labels = tuple(",".join(part.label_texts(int(index))) for index in firsts)
    return Group(PointSet.of(part.low, part.high), part.rows, labels)


def with_conditions(
    table: Table, groups: tuple[Group, ...], conditions: Conditions, floats: Floats
) -> Problem:
    numbers = read_arrays(_numbers(conditions), floats)
    problem = _problem(table.columns, groups, conditions, *numbers)
    return replace(problem, label_columns=table.label_columns)


def with_positive_label(problem: Problem, table: Table) -> Problem:
    """The problem, unless its answer depends on a positive label that is undecided."""
    if _is_one_sided(problem):
        table.require_positive()
    return replace(problem, undecided=table.undecided)


def _is_one_sided(problem: Problem) -> bool:
    """Whether it matters which class is positive."""
    if any(low != (high and -high) for low, high in problem.bounds):
        return True
    # A free bias moves the hyperplane off the rows, and then the firing rule does not matter.
    return bool(problem.fires and problem.bounds and problem.bounds[-1] != (None, None))


def refuse_boxes(problem: Problem, work: str) -> None:
    if any(point_set.has_boxes for point_set in problem.sets):
        raise Unsupported(f"{work} takes points, not boxes")


def _is_flat(data: Any) -> bool:
    if isinstance(data, list | tuple | range):
        return all(isinstance(x, str) or not hasattr(x, "__len__") for x in data)
    return getattr(data, "ndim", None) == 1


def _holds_points(data: Mapping[Any, Any]) -> bool:
    """Whether a dict maps labels to points, rather than column names to cells."""
    firsts = [next(iter(each), None) for each in data.values() if hasattr(each, "__iter__")]
    return any(isinstance(first, list | tuple | np.ndarray) for first in firsts)


def _unboxed(rows: Any) -> Any:
    """Where some rows are Box objects, all rows as lists of (low, high)."""
    if not isinstance(rows, list | tuple) or not any(hasattr(row, "ranges") for row in rows):
        return rows
    try:
        return [getattr(row, "ranges", None) or [(x, x) for x in row] for row in rows]
    except TypeError as error:
        raise InputError("each row must be a point or a Box") from error


def _refuse_labels(positive: Rationals, negative: Rationals) -> None:
    """scikit-learn's (X, y) would pass for two sets of points on a line if X has one column."""
    if len(positive.shape) == 2 and negative.shape == positive.shape[:1] and len(negative) > 1:
        raise InputError(
            "the second argument has one number for each point of the first. For labels, pass "
            "Table.of(points, labels); for negative points, write them as rows too"
        )


def _dimension(arrays: dict[str, Rationals]) -> int:
    sizes = {}
    for name, array in arrays.items():
        if not array.shape or array.shape[2:] not in ((), (2,)):
            raise InputError(
                f"{name} must be a list of points or boxes, not of shape {array.shape}"
            )
        if array.shape != (0,):
            sizes[name] = array.shape[1] if len(array.shape) > 1 else 1
    if len(set(sizes.values())) > 1:
        raise InputError(" but ".join(f"{k} points have {v} coordinates" for k, v in sizes.items()))
    if not sizes:
        raise InputError("there are no points")
    return sizes.popitem()[1]


def _group(array: Rationals, size: int, name: str) -> Group:
    if len(array.shape) < 3:
        return Group(PointSet.of(array.reshape(len(array), size)), np.arange(len(array)))
    for row, column in np.argwhere(array.stored[..., 0] > array.stored[..., 1])[:1]:
        raise InputError(f"{name}[{row}][{column}]: the low end is above the high end")
    return Group(PointSet.of(array[..., 0], array[..., 1]), np.arange(len(array)))


def _numbers(conditions: Conditions) -> dict[str, Any]:
    """The numbers of the side conditions, to be read along with the points."""
    for key in conditions.keys() - Conditions.__annotations__.keys():
        raise InputError(
            f"there is no side condition {key!r}: {', '.join(Conditions.__annotations__)}"
        )
    radius = conditions.get("radius")
    return {
        "bounds": bound_ends(conditions.get("bounds"))[0],
        "threshold": bound_ends(_threshold_range(conditions))[0],
        "radius": 0 if radius is None else radius,
    }


def _threshold_range(conditions: Conditions) -> Any:
    threshold: Any = conditions.get("threshold")
    if not isinstance(conditions.get("bias", True), bool | np.bool_):
        raise InputError("bias must be True or False: to fix its value, give the threshold")
    if not conditions.get("bias", True):
        if threshold is not None:
            raise InputError("a unit with no bias has the threshold 0, so give only one of the two")
        return (0, 0)
    if isinstance(threshold, list | tuple) or getattr(threshold, "ndim", 0) > 0:
        if len(threshold) != 2:
            raise InputError("threshold must be one number, or a pair (low, high)")
        return threshold
    return None if _is_shared(threshold) else (threshold, threshold)


def _is_shared(threshold: Any) -> bool:
    return isinstance(threshold, str) and threshold == "shared"


def _problem(
    columns: tuple[str, ...],
    groups: tuple[Group, ...],
    conditions: Conditions,
    ends: Rationals,
    threshold: Rationals,
    radius: Rationals,
) -> Problem:
    check_size(len(columns) + 1)
    fires = conditions.get("fires")
    if fires is not None:
        check_choice(fires, "fires", (">", ">="))
    bounds = _ranges(ends, conditions.get("bounds"), len(columns), "bounds")
    bounds = list(map(_signed, bounds, _signs(conditions.get("signs"), len(columns))))
    bounds += _ranges(threshold, _threshold_range(conditions), 1, "threshold")
    for name, (low, high) in zip([*(f"weight of {c}" for c in columns), "threshold"], bounds):
        if low is not None and high is not None and low > high:
            span = f"at least {format_number(low)} and at most {format_number(high)}"
            raise InputError(f"the {name} cannot be {span}")
    low, high = bounds.pop()
    bounds.append((high and -high, low and -low))
    return Problem(
        columns,
        groups,
        fires=fires,
        bounds=() if all(pair == (None, None) for pair in bounds) else tuple(bounds),
        shared=_is_shared(conditions.get("threshold")),
        radius=_radius(radius, len(columns)),
    )


def _ranges(ends: Rationals, given: Any, size: int, name: str) -> list[WeightBounds]:
    if len(ends.shape) != 2 or len(ends) not in (1, size):
        raise InputError(f"{name} must be one pair (low, high), or one for each of {size} inputs")
    pairs = zip(ends.fractions().tolist(), bound_ends(given)[1])
    ranges = [(low if has[0] else None, high if has[1] else None) for (low, high), has in pairs]
    return ranges * size if len(ranges) == 1 else ranges


def _signs(given: Any, size: int) -> list[int | None]:
    try:
        signs = [_SIGNS[sign] for sign in (given if hasattr(given, "__len__") else [given])]
    except (KeyError, TypeError) as error:
        raise InputError(
            f"each sign must be +, -, 0 or ?, but they are {excerpt(given)}"
        ) from error
    if len(signs) not in (1, size):
        raise InputError(f"give one sign, or one for each of {size} inputs, not {len(signs)}")
    return signs * size if len(signs) == 1 else signs


def _signed(bound: WeightBounds, sign: int | None) -> WeightBounds:
    (low, high), zero = bound, Fraction(0)
    if sign is not None and sign >= 0:
        low = max(low or zero, zero)
    if sign is not None and sign <= 0:
        high = min(high or zero, zero)
    return low, high


def _radius(radius: Rationals, size: int) -> Vector | None:
    if radius.shape not in ((), (1,), (size,)) or (radius.values < 0).any():
        raise InputError(f"radius must be one number, or {size} numbers, and not negative")
    sizes = tuple(np.broadcast_to(radius.fractions(), size))
    return sizes if any(sizes) else None
