"""Checking that a polynomial separates two classes, and that none of a given degree does."""

import math
from collections.abc import Sequence

from exactnn.base.errors import LimitError
from exactnn.base.numerals import Verbatim, format_linear
from exactnn.base.result import Json
from exactnn.certificates.demands import (
    Coordinates,
    Demands,
    Multiplier,
    read_columns,
    read_point_classes,
)
from exactnn.certificates.fields import Number, demand, field, in_time, items, number, position

MAX_DEGREE = 1_000
MAX_MONOMIALS = 1_000_000


def check_polynomial(certificate: Json) -> str:
    columns, classes = read_columns(certificate), read_point_classes(certificate, 2)
    coefficients, monomials = [], []
    for term in field(certificate, "terms", list):
        factors = items(field(term, "factors"), None, "the factors")
        position(len(factors), MAX_DEGREE + 1, "the degree")
        monomials.append([position(factor, len(columns), "a factor") for factor in factors])
        coefficients.append(number(field(term, "coefficient")))
    for group, sign in zip(classes, (1, -1)):
        for index, (point, _) in enumerate(in_time(group.boxes)):
            value = sum(c * _value(m, point) for c, m in zip(coefficients, monomials))
            demand(sign * value > 0, f"{group.cite(index)} is not on its side")
    names = [Verbatim("*".join(columns[factor] for factor in monomial)) for monomial in monomials]
    form = format_linear(coefficients, names) if len(names) <= 12 else "a polynomial"
    degree = max(map(len, monomials), default=0)
    return f"Degree {degree} is enough: {form} is > 0 on {classes[0]} and < 0 on {classes[1]}."


def check_no_polynomial(certificate: Json) -> str:
    """Both classes have the same weighted sum of every monomial, and so of every polynomial."""
    asked = Demands.on_points(certificate)
    classes = asked.classes
    multipliers, degree = asked.read_multipliers(certificate), field(certificate, "degree")
    demand(multipliers, "there are no multipliers")
    if degree == "any":
        demand(len({each.point for each in multipliers}) == 1, "the points are not all the same")
    _confirm_balance(multipliers, 0 if degree == "any" else position(degree, MAX_DEGREE, "degree"))
    subject = "no function" if degree == "any" else f"no polynomial of degree {degree} or less"
    return f"Not separable: {subject} is > 0 on {classes[0]} and < 0 on {classes[1]}."


def _confirm_balance(multipliers: Sequence[Multiplier], degree: int) -> None:
    """Walk the monomials depth first, each as its weighted values at the points.

    Where a column takes k values, its k-th power equals a polynomial of lower degree in it, so
    monomials with that power balance once the others do. Multiples of a monomial that is 0 at all
    the points balance too.
    """
    columns = list(zip(*(each.point for each in multipliers)))
    powers = [len(set(column)) - 1 for column in columns]
    scale = math.lcm(*(each.weight.denominator for each in multipliers))
    signed = [int(each.weight * scale) * (-1 if each.group else 1) for each in multipliers]
    pending: list[tuple[list[int], list[Number]]] = [([], list(signed))]
    for _ in in_time(range(MAX_MONOMIALS)):
        if not pending:
            return
        factors, values = pending.pop()
        demand(sum(values) == 0, "the weighted points do not balance")
        if len(factors) < degree and any(values):
            pending += [
                ([*factors, j], [value * x for value, x in zip(values, columns[j])])
                for j in range(factors[-1] if factors else 0, len(columns))
                if factors.count(j) < powers[j]
            ]
    raise LimitError(f"the proof is past the limit of {MAX_MONOMIALS:,} monomials")


def _value(factors: Sequence[int], point: Coordinates) -> Number:
    return math.prod(point[factor] for factor in factors)
