"""Checking a least-squares fit, and the rows that rule out an exact one."""

from collections.abc import Sequence
from fractions import Fraction

from exactnn.base.numerals import format_linear, format_number
from exactnn.base.result import Json
from exactnn.certificates.demands import (
    Coordinates,
    PointClass,
    read_columns,
    read_place,
    read_point_classes,
)
from exactnn.certificates.fields import Number, demand, field, in_time, number, vector

_TRUTH_WORDS = {"true": 1, "yes": 1, "false": 0, "no": 0}


def check_linear_fit(certificate: Json) -> str:
    """The residuals are orthogonal to every column, so no other weights have a smaller error."""
    columns, classes = read_columns(certificate), read_point_classes(certificate)
    weights = vector(field(certificate, "weights"), len(columns), "the weights")
    has_bias, bias = "bias" in certificate, number(field(certificate, "bias", default=0))
    rows = [(box, wanted_value(group)) for group in classes for box in in_time(group.boxes)]
    demand(rows, "there are no rows")
    residuals = [(wanted - box.least(weights) - bias, box.low) for box, wanted in in_time(rows)]
    demand(_cancels(residuals, has_bias), "other weights fit better")
    error = Fraction(sum(residual**2 for residual, _ in residuals), len(rows))
    demand(error == number(field(certificate, "mean_squared_error")), "the error is not as stated")
    form = format_linear(weights, columns, bias)
    unit = "linear unit" if has_bias else "linear unit without bias"
    if not error:
        return f"Exact fit: {form} gives the value of each of the {len(rows):,} rows."
    return (
        f"No exact fit: no {unit} gives the values of {_contradiction(certificate, classes)}. "
        f"The least mean squared error on all {len(rows):,} rows is {format_number(error)}."
    )


def wanted_value(group: PointClass) -> Number:
    """The rows of a fit are grouped by their value, which is their label."""
    word = group.label.lower()
    return _TRUTH_WORDS[word] if word in _TRUTH_WORDS else number(group.label)


def contradicting_rows(
    certificate: Json, classes: list[PointClass]
) -> list[tuple[Number, PointClass, int]]:
    found = []
    for entry in field(certificate, "multipliers", list):
        group, index = read_place(entry, classes)
        found.append((number(field(entry, "weight")), classes[group], index))
    return found


def _contradiction(certificate: Json, classes: list[PointClass]) -> str:
    rows = contradicting_rows(certificate, classes)
    weighted = [(weight, group.boxes[index].low) for weight, group, index in rows]
    demand(_cancels(weighted, "bias" in certificate), "the weighted rows do not cancel")
    demand(sum(w * wanted_value(group) for w, group, _ in rows), "the weighted values cancel too")
    return ", ".join(group.cite(index) for _, group, index in rows)


def _cancels(weighted: Sequence[tuple[Number, Coordinates]], has_bias: bool) -> bool:
    columns = in_time(zip(*((*point, int(has_bias)) for _, point in weighted)))
    return not any(sum(w * x for (w, _), x in zip(weighted, column) if x) for column in columns)
