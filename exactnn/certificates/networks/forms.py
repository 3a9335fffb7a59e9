"""Affine forms in integers. Variable 0 is the constant 1."""

import re
from collections.abc import Sequence
from itertools import compress
from math import gcd, lcm
from typing import Any, NamedTuple

from exactnn.certificates.fields import Number, number

Terms = dict[int, int]
"""The nonzero coefficient of each variable."""

_AS_SAVED = re.compile("(?:-?[0-9]{1,600}+(?:/[1-9][0-9]{0,600}+)?+,)*+")


class Form(NamedTuple):
    """It is in lowest terms, so equal forms compare equal."""

    terms: Terms
    denominator: int = 1


ONE = Form({0: 1})


def combined(*parts: tuple[Number, Form], over: int = 1) -> Form:
    """The sum of forms, each times its weight, divided by ``over``."""
    denominator = lcm(*{weight.denominator * form.denominator for weight, form in parts})
    terms: Terms = {}
    for weight, form in parts:
        factor = weight.numerator * (denominator // (weight.denominator * form.denominator))
        for variable, coefficient in form.terms.items():
            terms[variable] = terms.get(variable, 0) + factor * coefficient
    return _reduced(list(terms), list(terms.values()), denominator * over)


def read_form(variables: list[int], weights: list[Any]) -> Form:
    """The form with these weights from JSON. A Fraction for each would take most of a check."""
    text = ",".join(weights) + "," if {*map(type, weights)} == {str} else ""
    if text.count(",") == len(weights) and _AS_SAVED.fullmatch(text):
        parts = [weight.partition("/") for weight in weights]
        bottoms = {bottom: int(bottom or 1) for bottom in {part[2] for part in parts}}
        denominator = lcm(*bottoms.values())
        factors = {key: denominator // bottom for key, bottom in bottoms.items()}
        tops = [int(top) * factors[bottom] for top, _, bottom in parts]
    else:
        exact = list(map(number, weights))
        denominator = lcm(*{weight.denominator for weight in exact})
        tops = [weight.numerator * (denominator // weight.denominator) for weight in exact]
    return _reduced(variables, tops, denominator)


def _reduced(variables: list[int], tops: list[int], denominator: int) -> Form:
    if (common := gcd(denominator, *tops)) > 1:
        tops = [top // common for top in tops]
    return Form(dict(compress(zip(variables, tops), tops)), denominator // common)


def clearing_factors(rows: Sequence[Form]) -> list[int]:
    """For each variable a multiple k of its row's denominator, such that k times each of its
    weights is a multiple of the factor of the variable that it reads.

    So no fraction arises when rows are put in place of variables. An input is its own row.
    """
    factors = [1] * len(rows)
    for variable, (terms, denominator) in enumerate(rows):
        rest = {k // gcd(k, weight) for v, weight in terms.items() if (k := factors[v]) > 1}
        factors[variable] = denominator * lcm(*rest)
    return factors
