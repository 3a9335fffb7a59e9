"""Reading features and kernels as users write them, and computing them on arrays and in sympy."""

import re
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import partial, reduce
from typing import Any, TypeAlias

import numpy as np

from exactnn.base.budget import check_time
from exactnn.base.errors import InputError, LimitError, require
from exactnn.base.files import located
from exactnn.base.numerals import excerpt, parse_number
from exactnn.certificates.features import (
    FUNCTIONS,
    MAX_FEATURE_DEPTH,
    MAX_POWER,
    WITH_ONE_PART,
    Feature,
    FeatureMap,
    PolynomialKernel,
)
from exactnn.exact.arithmetic import add
from exactnn.exact.rationals import Rationals, largest, multiplied, narrowed
from exactnn.network.builder import Form, of_node
from exactnn.network.expressions import operations
from exactnn.network.expressions.parsing import ARITHMETIC, SIGNS, Operand, Parser
from exactnn.network.expressions.tokens import COMMA_IN_A_NUMBER, Token
from exactnn.tables.columns import default_names, find_names
from exactnn.tables.labels import list_labels

FeaturesLike: TypeAlias = str | Sequence[str] | None
"""Formulas in the columns: a list, or one text with commas between them."""

_KERNEL = re.compile(r"\s*poly\s*:\s*0*([1-9][0-9]{0,8})\s*(?::(.*))?", re.IGNORECASE)


def read_features(
    features: FeaturesLike, kernel: str | None, columns: Sequence[str], has_free_bias: bool
) -> FeatureMap:
    """From the one of ``features`` and ``kernel`` that is not None."""
    if kernel is not None and features is not None:
        raise InputError("a kernel has features of its own, so give only one of the two")
    if kernel is not None:
        return _read_kernel(kernel).feature_map(len(columns), not has_free_bias)
    is_list = isinstance(features, Iterable) and not isinstance(features, str)
    texts: list[Any] = list(features) if is_list else [features]  # type: ignore[arg-type]
    if not texts or not all(isinstance(text, str) for text in texts):
        raise InputError(f"features must be formulas such as 'x1, x1*x2', not {excerpt(features)}")
    found: list[Feature] = []
    for index, text in enumerate(texts):
        with located(f"features[{index}]" if is_list else "features"):
            found += _FeatureParser(text, columns).features()
    return FeatureMap(tuple(found))


def _read_kernel(text: Any) -> PolynomialKernel:
    if not isinstance(text, str) or (match := _KERNEL.fullmatch(text)) is None:
        raise InputError(
            "kernel must be 'poly:DEGREE' for (1 + x.x')**DEGREE, or 'poly:DEGREE:C' for "
            f"(C + x.x')**DEGREE, with a degree from 1, not {excerpt(text)}"
        )
    with located("kernel"):
        degree, offset = int(match[1]), 1 if match[2] is None else parse_number(match[2])
    if degree > MAX_POWER:
        raise LimitError(f"the kernel's degree is past the limit of {MAX_POWER:,}")
    if offset < 0:
        raise InputError("with a negative C, (C + x.x')**DEGREE is no inner product of features")
    return PolynomialKernel(degree, offset)


class _FeatureParser(Parser):
    """An operand is an affine form of *atoms*: columns, products, powers and functions."""

    prefix = SIGNS

    def __init__(self, text: str, columns: Sequence[str]) -> None:
        super().__init__(text, columns)
        self._columns = columns
        self._atoms: list[Feature] = []
        self._nodes: dict[Feature, int] = {}
        own = {"*": self._times, "/": self._over, "**": self._power}
        own_operators = {sign: ARITHMETIC[sign]._replace(apply=own[sign]) for sign in own}
        self.infix = ARITHMETIC | own_operators  # type: ignore[misc]

    def features(self) -> list[Feature]:
        with self.locating_errors():
            found = [self._feature(self.as_form(self.expression()))]
            while (before := self.previous) and self.skip(","):
                is_tight = self.next.offset == before.offset + len(before.text) + 1
                if is_tight and before.kind == self.next.kind == "number":
                    raise InputError(COMMA_IN_A_NUMBER)
                found.append(self._feature(self.as_form(self.expression())))
            if self.take().kind != "end":
                raise InputError(f"unexpected {self.previous}")
        return found

    def look_up(self, name: str) -> Form:
        """x1, x2, ... go by position, unless some column has a name of that form."""
        columns = self._columns
        found = find_names(columns, [name])
        if found is None and not any(re.fullmatch(r"(?i)x[\W_]*\d+|\d+", c) for c in columns):
            found = find_names(default_names("x", len(columns)), [name])
        if found is None:
            raise InputError(f"{excerpt(name)} is not one of the columns: {list_labels(columns)}")
        return self._atom(Feature("column", (), (found[0],)))

    def function(self, name: Token) -> Callable[[list[Operand]], Operand]:
        if name.text.lower() not in FUNCTIONS:
            raise InputError(f"{name} is no function of exact features: {', '.join(FUNCTIONS)}")
        return partial(self._call, name.text.lower())

    def _call(self, op: str, arguments: list[Operand]) -> Form:
        if op in WITH_ONE_PART and len(arguments) != 1:
            raise InputError(f"{op} takes one argument")
        return self._atom(Feature(op, tuple(self._feature(self.as_form(a)) for a in arguments)))

    def _times(self, _: list[str], left: Form, right: Form) -> Form:
        if not (left.terms and right.terms):
            return operations.times(left, right)
        weight = Form({}, Fraction(1))
        factors: list[Feature] = []
        for form in (left, right):
            if len(form.terms) == 1 and not form.constant:  # So that 2*x*y is not (2*x)*y.
                ((node, own),) = form.terms.items()
                weight, form = operations.times(weight, Form({}, own)), of_node(node)
            feature = self._feature(form)
            factors += feature.parts if feature.op == "product" else [feature]
        if len(factors) > MAX_POWER:
            raise LimitError(f"this product is past the limit of {MAX_POWER:,} factors")
        return operations.times(weight, self._atom(Feature("product", tuple(factors))))

    def _over(self, _: list[str], left: Form, right: Form) -> Form:
        if right.terms:
            raise InputError("a feature may be divided only by a number")
        return operations.over(left, right)

    def _power(self, _: list[str], base: Form, right: Form) -> Form:
        if not (base.terms or right.terms):
            return operations.power(base, right)
        if right.terms or right.constant.denominator != 1 or right.constant < 0:
            raise InputError("the exponent must be a whole number from 0")
        if (exponent := right.constant.numerator) > MAX_POWER:
            raise LimitError(f"the exponent is past the limit of {MAX_POWER:,}")
        if exponent < 2:
            return base if exponent else Form({}, Fraction(1))
        return self._atom(Feature("power", (self._feature(base),), (exponent,)))

    def _atom(self, feature: Feature) -> Form:
        if _depth(feature) >= MAX_FEATURE_DEPTH:
            raise LimitError(f"this feature is nested past the limit of {MAX_FEATURE_DEPTH} levels")
        if self._nodes.setdefault(feature, len(self._atoms)) == len(self._atoms):
            self._atoms.append(feature)
        return of_node(self._nodes[feature])

    def _feature(self, form: Form) -> Feature:
        if form.node is not None:
            return self._atoms[form.node]
        parts = tuple(self._atoms[node] for node in form.terms)
        return Feature("sum", parts, (*form.terms.values(), form.constant))


def _depth(feature: Feature) -> int:
    return 1 + max(map(_depth, feature.parts), default=0)


def images(mapping: FeatureMap, points: Rationals) -> Rationals:
    """The features of each point, as a row."""
    values, denominator = points.integers
    mapping.check_size(len(points), max(largest(values), denominator).bit_length())
    columns = Rationals(np.ascontiguousarray(values.T), denominator)
    found = Rationals.concatenate([_values(each, columns)[None] for each in mapping.features])
    return Rationals(np.ascontiguousarray(narrowed(found.values).T), found.denominator)


def _values(feature: Feature, columns: Rationals) -> Rationals:
    check_time()
    op, numbers = feature.op, feature.numbers
    if op == "column":
        return columns[numbers[0]]
    parts = [_values(part, columns) for part in feature.parts]
    if op == "power":
        base, scale = parts[0].integers
        is_long = largest(base).bit_length() * numbers[0] > 62
        return Rationals(
            (base.astype(object) if is_long else base) ** numbers[0], scale ** numbers[0]
        )
    if op == "product" and parts:
        return reduce(_times, parts)
    if op in ("sum", "product"):
        one = Rationals(np.ones(columns.shape[1], np.int64))
        terms = (
            Rationals(
                multiplied(part.values, weight.numerator), part.denominator * weight.denominator
            )
            for part, weight in zip([*parts, one], numbers or [1])
        )
        return reduce(add, terms)
    values, scale = Rationals.concatenate([part[None] for part in parts]).integers
    if op in ("max", "min"):
        return Rationals(getattr(values, op)(axis=0), scale)
    return Rationals(np.maximum(values[0], -values[0] if op == "abs" else 0), scale)


def _times(left: Rationals, right: Rationals) -> Rationals:
    is_long = largest(left.values) * largest(right.values) >= 2**62
    first = left.values.astype(object) if is_long else left.values
    return Rationals(first * right.values, left.denominator * right.denominator)


def as_sympy(feature: Feature, columns: Sequence[str]) -> Any:
    """If two columns have one name, each symbol also has its column's place, as in ``u[2]``."""
    sympy = require("sympy")
    if len(set(columns)) < len(columns):
        columns = [f"{name}[{place}]" for place, name in enumerate(columns, 1)]
    calls = {"product": sympy.Mul, "abs": sympy.Abs, "max": sympy.Max, "min": sympy.Min}
    calls["relu"] = partial(sympy.Max, 0)

    def convert(feature: Feature) -> Any:
        op, numbers, parts = feature.op, feature.numbers, list(map(convert, feature.parts))
        if op == "column":
            return sympy.Symbol(columns[numbers[0]])
        if op == "sum":
            return sympy.Add(*(sympy.S(weight) * x for weight, x in zip(numbers, [*parts, 1])))
        return parts[0] ** numbers[0] if op == "power" else calls[op](*parts)

    return convert(feature)
