"""Checking that lines fence one class off from another."""

from exactnn.base.result import Json
from exactnn.certificates.classes import read_columns, read_point_classes
from exactnn.certificates.demands import read_units
from exactnn.certificates.fields import demand
from exactnn.certificates.timing import in_time


def check_fence(certificate: Json) -> str:
    """Every unit is positive on the first class, and one is negative on each other point."""
    inner, outer = read_point_classes(certificate, 2)
    given = read_units(certificate, len(read_columns(certificate)), None)
    units = [(unit[:-1], unit[-1]) for unit in given]
    for index, span in enumerate(in_time(inner.spans)):
        is_inside = all(span.least(weights) + bias > 0 for weights, bias in units)
        demand(is_inside, f"{inner.cite(index)} is not inside the fence")
    for index, span in enumerate(in_time(outer.spans)):
        is_outside = any(span.least(weights) + bias < 0 for weights, bias in units)
        demand(is_outside, f"{outer.cite(index)} is not outside the fence")
    return f"Fenced: {len(units)} halfspaces together hold {inner}, and shut out {outer}."
