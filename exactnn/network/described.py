"""Networks from a set, or from the pieces of a function."""

from collections.abc import Iterable, Sequence
from typing import Any, Protocol, runtime_checkable

from exactnn.base.arguments import check_same_places
from exactnn.base.errors import InputError
from exactnn.base.files import located
from exactnn.base.numerals import counted, excerpt
from exactnn.exact.rationals import Vector
from exactnn.exact.reading import Floats, read_number
from exactnn.geometry.inequality import Inequality, Names, axis_names, first_names
from exactnn.geometry.sets import PolyhedralSet, as_set
from exactnn.geometry.unions.merging import merged
from exactnn.network.builder import Builder, Form
from exactnn.network.expressions.cases import PARTIAL, Case, by_cases
from exactnn.network.expressions.formulas import Definitions, read_condition, read_outputs
from exactnn.network.expressions.logic import at_least, indicator
from exactnn.network.expressions.operations import Condition, Positivity, joined
from exactnn.network.graph import LayerGraph, with_values
from exactnn.network.names import default_input_names, input_order, read_names

_OTHERWISE = ("otherwise", "else")


@runtime_checkable
class AffineLike(Protocol):
    """An AffineMap, whose class is in a later package."""

    @property
    def weights(self) -> tuple[Vector, ...]: ...
    @property
    def bias(self) -> Vector: ...
    @property
    def names(self) -> Names: ...
    def __call__(self, point: Any) -> Vector: ...


def from_set(given: Any, inputs: Sequence[str] | None, floats: Floats) -> LayerGraph:
    """A unit for each halfspace, one for each convex piece, and one for their union."""
    area, builder = _read_area(given, floats), Builder()
    count = area.ambient_dimension
    names = read_names(area.names or list(axis_names(count)) if inputs is None else inputs, count)
    axes = [builder.input(name) for name in names]
    bits: dict[Inequality, Form] = {}

    def bit(inequality: Inequality) -> Form:
        if inequality not in bits:
            bits[inequality] = indicator(builder, _positivity(inequality, axes))
            bits[~inequality] = -bits[inequality] + 1
        return bits[inequality]

    walls = [list(map(bit, piece.inequalities)) for piece in merged(area.pieces)]
    if list(map(len, walls)) == [1]:
        return builder.graph(walls[0])
    parts = [indicator(builder, at_least(len(each), each)) for each in walls]
    return builder.graph(parts if len(parts) == 1 else [indicator(builder, at_least(1, parts))])


def _read_area(given: Any, floats: Floats) -> PolyhedralSet:
    if hasattr(given, "geom_type"):
        return PolyhedralSet.from_polygon(given, floats=floats)
    return as_set(given)


def _positivity(inequality: Inequality, axes: Sequence[Form]) -> Positivity:
    return Positivity(Form.sum(zip(inequality.weights, axes), inequality.bias), inequality.strict)


def from_pieces(pieces: Any, inputs: Sequence[str] | None, floats: Floats) -> LayerGraph:
    builder, listed = Definitions(), () if inputs is None else read_names(inputs)
    areas: list[PolyhedralSet | Condition | None] = []
    values: list[Any] = []
    for index, (where, value) in enumerate(_pairs(pieces)):
        with located(f"case {index + 1}"):
            if areas and areas[-1] is None:
                raise InputError("the case 'otherwise' must be the last")
            if not isinstance(where, str):
                areas.append(_read_area(where, floats))
            else:
                is_rest = where.strip() in _OTHERWISE
                areas.append(None if is_rest else read_condition(builder, where, listed))
            values.append(_read_value(builder, value, listed, floats))
    sets = [area for area in areas if isinstance(area, PolyhedralSet)]
    names = input_order(
        builder.inputs, _axes(sets, set(builder.inputs)) if inputs is None else listed
    )
    axes = [builder.input(name) for name in names]
    conditions, outputs = [], []
    for index, (area, value) in enumerate(zip(areas, values)):
        with located(f"case {index + 1}"):
            conditions.append(
                _condition(area, names, axes) if isinstance(area, PolyhedralSet) else area
            )
            outputs.append(value if isinstance(value, list) else _affine(value, names, axes))
            if len(outputs[-1]) != len(outputs[0]):
                count = counted(len(outputs[-1]), "output")
                raise InputError(f"it has {count}, but case 1 has {len(outputs[0])}")
    found = [by_cases(builder, list(map(Case, conditions, own)), False) for own in zip(*outputs)]
    notes = [] if all(is_total for _, is_total in found) else [PARTIAL]
    whole = builder.graph([form for form, _ in found], names, notes)
    return with_values(whole, whole.outputs)


def _pairs(pieces: Any) -> list[Sequence[Any]]:
    pairs = list(pieces) if isinstance(pieces, Iterable) else []
    if not pairs or not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise InputError(f"pieces must be a list of (where, formula), not {excerpt(pieces)}")
    return pairs


def _read_value(builder: Definitions, value: Any, listed: Sequence[str], floats: Floats) -> Any:
    """The form of each output, or an AffineMap as it is."""
    if isinstance(value, str):
        return read_outputs(builder, value, listed)
    if isinstance(value, AffineLike):
        return value
    return [Form({}, read_number(value, "a value that is no formula", floats))]


def _axes(sets: Sequence[PolyhedralSet], used: set[str]) -> Sequence[str] | None:
    """The names of the sets' axes, where nothing leaves their order in doubt."""
    if not sets or (names := first_names(sets)):
        return names if sets else None
    count = sets[0].ambient_dimension
    for usual in (list(axis_names(count)), default_input_names(count)):
        if used <= set(usual):
            return usual
    if count == len(used) == 1:
        return list(used)
    raise InputError(
        f"the formulas read {excerpt(sorted(used))}, but the sets' axes are "
        f"{excerpt(list(axis_names(count)))}: list the axes' names in order with inputs="
    )


def _check_axes(count: int, own: Sequence[str] | None, names: Sequence[str]) -> None:
    if count != len(names):
        raise InputError(
            f"it has {counted(count, 'axis', 'axes')}, for the inputs {excerpt(list(names))}"
        )
    check_same_places(own or (), names, "put its axes in that order")


def _condition(area: PolyhedralSet, names: Sequence[str], axes: Sequence[Form]) -> Condition:
    _check_axes(area.ambient_dimension, area.names, names)
    walls = ([_positivity(each, axes) for each in piece.inequalities] for piece in area.pieces)
    return joined("or", [joined("and", each) for each in walls])


def _affine(value: AffineLike, names: Sequence[str], axes: Sequence[Form]) -> list[Form]:
    _check_axes(len(value.weights[0]), value.names, names)
    return [Form.sum(zip(row, axes), bias) for row, bias in zip(value.weights, value.bias)]
