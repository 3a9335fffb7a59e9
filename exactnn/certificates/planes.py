"""Checking claims about hyperplanes: separation, strict or weak, the best margin, and fences."""

from collections.abc import Callable, Sequence
from fractions import Fraction

from exactnn.base.numerals import format_linear, format_number
from exactnn.base.result import Json
from exactnn.certificates.demands import (
    Demands,
    UnitWeights,
    read_columns,
    read_place,
    read_point_classes,
    read_units,
)
from exactnn.certificates.fields import Number, choice, demand, field, in_time, number, vector

Size = Callable[[Sequence[Number]], Number]


def _sum_norm(entries: Sequence[Number]) -> Number:
    return sum(max(entry, -entry) for entry in entries)


def _max_norm(entries: Sequence[Number]) -> Number:
    return max((max(entry, -entry) for entry in entries), default=0)


def _squared_norm(entries: Sequence[Number]) -> Number:
    return sum(entry * entry for entry in entries)


_NORMS: dict[str, tuple[Size, Size, str]] = {
    "1": (_sum_norm, _max_norm, "margin in the 1-norm"),
    "2": (_squared_norm, _squared_norm, "squared Euclidean margin"),
    "inf": (_max_norm, _sum_norm, "margin in the max-norm"),
}
"""Each norm on points, its dual on weights, and the name of the margin."""


def check_separable(certificate: Json) -> str:
    asked = Demands(certificate)
    dropped = {}
    for entry in field(certificate, "dropped", list, []):
        group, index = read_place(entry, asked.classes)
        dropped[group, index] = asked.classes[group].cite(index)
    units = asked.read_units(certificate)
    asked.confirm(units, dropped)
    for group, members in enumerate(asked.classes):  # The statement counts only what was tested.
        kept = [box for index, box in enumerate(members.boxes) if (group, index) not in dropped]
        asked.classes[group] = members._replace(boxes=kept, rows=None)
    but = f" without {', '.join(dropped.values())}" if dropped else ""
    return f"Separable{but}: {_claim_of_units(asked, units)}{asked.conditions()}."


def check_inseparable(certificate: Json) -> str:
    """The weighted demands add up to a sum that must be positive, and cannot be (Motzkin)."""
    asked = Demands(certificate)
    multipliers = asked.read_multipliers(certificate)
    most = asked.highest(asked.added_up(multipliers))
    strict = any(asked.demands[each.group, each.unit].strict for each in multipliers)
    demand(most < 0 or (most == 0 and strict), "the weighted demands do not contradict each other")
    subject = "no affine function" if asked.model == "unit" else "no set of linear units"
    return f"Not separable: {subject} {_demands_text(asked)}{asked.conditions()}."


def check_margin(certificate: Json) -> str:
    """The units reach the margin, and an average of the demands shows that none can pass it."""
    asked = Demands(certificate)
    norm = choice(certificate, "norm", (*_NORMS, "sum"))
    demand(norm == "2" or not asked.metric, "a kernel's margin is Euclidean")
    limit = norm != "sum" and field(certificate, "limit", bool, False)
    margin, units = number(field(certificate, "margin")), asked.read_units(certificate, limit)
    multipliers = asked.read_multipliers(certificate)
    demand(sum(each.weight for each in multipliers) == 1, "the multipliers do not add up to 1")
    least, total = asked.confirm(units) or 0, asked.added_up(multipliers)
    if norm == "sum":
        reached, bound, name = least == margin, asked.highest(total), "margin of the sums"
    else:
        demand(asked.model == "unit", "a distance is measured from one hyperplane")
        size, dual_size, name = _NORMS[norm]
        gap = vector(field(certificate, "gap"), len(asked.columns), "the gap")
        rest = [entry - part for entry, part in zip(total[0], (*gap, 0))]
        demand(asked.highest([rest]) <= 0, "the weighted points do not add up to the gap")
        length, bound = dual_size(units[0][:-1]), size(gap)
        if asked.metric:
            length = sum(Fraction(w * w, c) for w, c in zip(units[0], asked.metric))
            bound = sum(c * v * v for c, v in zip(asked.metric, gap))
        demand(length, "the weights are all 0")
        reached = least ** (2 if norm == "2" else 1) == margin * length
    demand(reached, "the margin is not the one that the weights reach")
    demand(bound == margin, "the margin is not the one that the multipliers bound")
    # Along a direction with no margin, the units need never meet the demands.
    demand(margin or not limit, "a margin of 0 cannot be a limit")
    how = "It is approached, as the weights grow, by the plane where" if limit else "It is reached:"
    claim = f"The largest {name} is {format_number(margin)}{asked.conditions()}."
    return f"{claim} {how} {_claim_of_units(asked, units)}."


def check_weak_separation(certificate: Json) -> str:
    """The points on the plane balance with positive weights, so every weak separator holds them."""
    asked = Demands.on_points(certificate)
    units, multipliers = asked.read_units(certificate), asked.read_multipliers(certificate)
    asked.highest(asked.added_up(multipliers))
    weighted, off = {(each.group, each.place) for each in multipliers}, 0
    for group, members in enumerate(asked.classes):
        for index, value in enumerate(asked.least_values(units, (group, 0))[0]):
            demand(value >= 0, f"{members.cite(index)} is on the wrong side")
            demand(value or (group, index) in weighted, f"{members.cite(index)} has no multiplier")
            off += value > 0
    if not weighted:
        return f"Complete separation: {_claim_of_units(asked, units)}."
    signs = f">= 0 on {asked.classes[0]} and <= 0 on {asked.classes[1]}"
    if not off:
        return f"Overlap: an affine function that is {signs} is 0 on all of them."
    form = format_linear(units[0][:-1], asked.columns, units[0][-1])
    return (
        f"Quasi-complete separation: {form} is {signs}. It is 0 on {len(weighted):,} of them, "
        "as every such function is."
    )


def _claim_of_units(asked: Demands, units: list[UnitWeights]) -> str:
    if asked.model == "unit":
        return f"{format_linear(units[0][:-1], asked.columns, units[0][-1])} {_demands_text(asked)}"
    return f"the given set of linear units {_demands_text(asked)}"


def _demands_text(asked: Demands) -> str:
    on, off = ">=" if asked.fires == ">=" else ">", "<=" if asked.fires == ">" else "<"
    if asked.model == "unit":
        return f"is {on} 0 on {asked.classes[0]} and {off} 0 on {asked.classes[1]}"
    classes = ", ".join(map(str, asked.classes))
    if asked.model == "machine":
        return f"gives each class's own unit the strictly largest sum on {classes}"
    if asked.model == "one_hot":
        return f"has for each of {classes} a sum that is {on} 0 there and {off} 0 on the others"
    signs = [
        "".join(_sign(asked, group, unit) for unit in range(asked.unit_count)) + f" on {members}"
        for group, members in enumerate(asked.classes)
    ]
    return f"has sums with the signs {', '.join(signs)} (+ is {on} 0, - is {off} 0)"


def _sign(asked: Demands, group: int, unit: int) -> str:
    wanted = asked.demands.get((group, unit))
    return "?" if wanted is None else "+" if wanted.signs[unit] > 0 else "-"


def check_fence(certificate: Json) -> str:
    """Every unit is positive on the first class, and one is negative on each other point."""
    inner, outer = read_point_classes(certificate, 2)
    given = read_units(certificate, len(read_columns(certificate)), None)
    units = [(unit[:-1], unit[-1]) for unit in given]
    for index, box in enumerate(in_time(inner.boxes)):
        is_inside = all(box.least(weights) + bias > 0 for weights, bias in units)
        demand(is_inside, f"{inner.cite(index)} is not inside the fence")
    for index, box in enumerate(in_time(outer.boxes)):
        is_outside = any(box.least(weights) + bias < 0 for weights, bias in units)
        demand(is_outside, f"{outer.cite(index)} is not outside the fence")
    return f"Fenced: {len(units)} halfspaces together hold {inner}, and shut out {outer}."
