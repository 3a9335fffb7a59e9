"""Features of points: formulas in their coordinates, or the monomials of a polynomial kernel.

The checker computes the features from the points, and names them from the same formulas. So a
certificate holds neither their values nor their names, and can be wrong about neither.
"""

import math
import operator
from collections import Counter
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

from exactnn.base.errors import LimitError
from exactnn.base.numerals import MAX_DIGITS, Verbatim, format_linear, format_number
from exactnn.base.result import Json
from exactnn.certificates.fields import (
    Number,
    choice,
    demand,
    field,
    in_time,
    items,
    number,
    position,
    vector,
)

MAX_FEATURES = 10_000
MAX_POWER = 1_000
MAX_FEATURE_DEPTH = 30
MAX_FEATURE_WORDS = 50_000_000
"""The most 64-bit words that the features of all points may take."""

FUNCTIONS: dict[str, Callable[..., Number]] = {
    "abs": operator.abs,
    "relu": partial(max, 0),
    "max": lambda *terms: max(terms),
    "min": lambda *terms: min(terms),
}
WITH_ONE_PART = ("abs", "relu", "power")


class Feature(NamedTuple):
    """A column, a sum, a product or a power, or one of the FUNCTIONS."""

    op: str
    parts: tuple["Feature", ...] = ()
    numbers: tuple[Any, ...] = ()
    """A column's index, a power's exponent, or a sum's weights and then its constant."""

    @staticmethod
    def monomial(factors: Sequence[int]) -> "Feature":
        """From the column of each factor: x1 * x1 * x3 is (0, 0, 2)."""
        powers = [(Feature("column", (), (j,)), k) for j, k in Counter(factors).items()]
        parts = [x if k == 1 else Feature("power", (x,), (k,)) for x, k in powers]
        return parts[0] if len(parts) == 1 else Feature("product", tuple(parts))

    def text(self, columns: Sequence[str]) -> str:
        """The formula, in names that ``format_names`` gave."""
        if self.op == "column":
            return columns[self.numbers[0]]
        if self.op in FUNCTIONS:
            return f"{self.op}({', '.join(part.text(columns) for part in self.parts)})"
        factors = [part.factor(columns) for part in self.parts]
        if self.op == "sum":
            return format_linear(self.numbers[:-1], factors, self.numbers[-1])
        if self.op == "product":
            return "*".join(factors) or "1"
        base = f"({factors[0]})" if self.parts[0].op in ("product", "power") else factors[0]
        return f"{base}**{self.numbers[0]}"

    def factor(self, columns: Sequence[str]) -> Verbatim:
        """The formula as it may stand after a weight."""
        return Verbatim(f"({self.text(columns)})" if self.op == "sum" else self.text(columns))

    def bits(self, of_input: int) -> int:
        """About the length of its values, for inputs of this length."""
        sizes = [part.bits(of_input) for part in self.parts]
        if self.op == "column":
            return of_input
        if self.op in ("product", "power"):
            return max(1, sum(sizes) * math.prod(self.numbers))
        return max(sizes, default=0) + max(map(_bits, self.numbers), default=0)

    def values(self, columns: Sequence[Sequence[Number]], count: int) -> Sequence[Number]:
        """Its value at each of ``count`` points, which are given column by column."""
        if self.op == "column":
            return columns[self.numbers[0]]
        parts = [part.values(columns, count) for part in in_time(self.parts)]
        rows = in_time(zip(*parts) if parts else [()] * count)
        if self.op == "sum":
            return [sum(map(operator.mul, self.numbers, row), self.numbers[-1]) for row in rows]
        if self.op == "product":
            return list(map(math.prod, rows))
        if self.op == "power":
            return [x ** self.numbers[0] for (x,) in rows]
        return [FUNCTIONS[self.op](*row) for row in rows]

    def to_json(self) -> Json | int:
        if self.op == "column":
            return self.numbers[0]
        data: Json = {"op": self.op, "of": [part.to_json() for part in self.parts]}
        if self.op == "sum":
            *weights, bias = map(format_number, self.numbers)
            data |= {"weights": weights, "bias": bias}
        return data | {"exponent": self.numbers[0]} if self.op == "power" else data


class PolynomialKernel(NamedTuple):
    """(offset + x.x')**degree, which is the sum of c m(x) m(x') over monomials m."""

    degree: int
    offset: Number

    def __str__(self) -> str:
        inner = f"{format_number(self.offset)} + " if self.offset else ""
        return f"({inner}x.x')**{self.degree}"

    def feature_map(self, size: int, with_constant: bool) -> "FeatureMap":
        """The monomials by falling degree. A free bias does the constant's work at no cost."""
        lowest = self.degree if not self.offset else 0 if with_constant else 1
        degrees = range(self.degree, lowest - 1, -1)
        _check_count(sum(math.comb(size + k - 1, k) if size else 1 for k in degrees))
        _check_length(self.degree * _bits(self.offset))
        features, metric = [], []
        for k in degrees:
            shared = math.perm(self.degree, k) * self.offset ** (self.degree - k)
            for factors in in_time(combinations_with_replacement(range(size), k)):
                orders = math.prod(map(math.factorial, Counter(factors).values()))
                features.append(Feature.monomial(factors))
                metric.append(Fraction(shared, orders))
        return FeatureMap(tuple(features), self, tuple(metric))


class FeatureMap(NamedTuple):
    features: tuple[Feature, ...]
    kernel: PolynomialKernel | None = None
    metric: tuple[Fraction, ...] = ()
    """A kernel's c for each monomial. The squared length of features v is the sum of c v**2, and
    that of weights w the sum of w**2 / c."""

    def names(self, columns: Sequence[str]) -> list[Verbatim]:
        return [feature.factor(columns) for feature in self.features]

    def description(self, columns: Sequence[str]) -> str:
        if self.kernel is not None:
            return f"the features of the kernel {self.kernel}"
        return f"the features ({', '.join(feature.text(columns) for feature in self.features)})"

    def check_size(self, points: int, bits: int) -> None:
        """Refuse too much work on so many points with coordinates of this length."""
        _check_count(len(self.features))
        sizes = [feature.bits(bits) for feature in self.features]
        _check_length(max(sizes, default=0))
        if points * sum(size // 64 + 1 for size in sizes) > MAX_FEATURE_WORDS:
            raise LimitError(
                f"{len(sizes):,} features of {points:,} points are past the limit of "
                f"{MAX_FEATURE_WORDS:,} words of 64 bits"
            )

    def images(self, points: Sequence[Sequence[Number]]) -> list[tuple[Number, ...]]:
        if not points:
            return []
        columns = list(zip(*points))
        self.check_size(len(points), max((max(map(_bits, c)) for c in columns), default=0))
        return list(zip(*(each.values(columns, len(points)) for each in self.features)))

    def to_json(self) -> Json:
        """Its key in a certificate."""
        if self.kernel is None:
            return {"features": [feature.to_json() for feature in self.features]}
        degree, offset = self.kernel
        return {"kernel": {"degree": degree, "offset": format_number(offset)}}


def read_feature_map(certificate: Json, size: int) -> FeatureMap | None:
    """That of a certificate about points of this size, if it has one."""
    if "features" not in certificate and "kernel" not in certificate:
        return None
    if "kernel" in certificate:
        demand("features" not in certificate, "there are both features and a kernel")
        given = field(certificate, "kernel", dict)
        degree = position(field(given, "degree"), MAX_POWER + 1, "the kernel's degree")
        offset = number(field(given, "offset"))
        demand(degree and offset >= 0, "a kernel has a degree from 1 and an offset from 0")
        found = PolynomialKernel(degree, offset).feature_map(size, "bounds" in certificate)
    else:
        found = FeatureMap(tuple(_read(f, size) for f in field(certificate, "features", list)))
    demand(found.features, "there are no features")
    return found


def _read(data: Any, size: int, depth: int = 0) -> Feature:
    if not isinstance(data, dict):
        return Feature("column", (), (position(data, size, "a feature's column"),))
    demand(depth < MAX_FEATURE_DEPTH, f"a feature is nested past {MAX_FEATURE_DEPTH} levels")
    op = choice(data, "op", ("sum", "product", "power", *FUNCTIONS))
    given = items(field(data, "of"), 1 if op in WITH_ONE_PART else None, f"the parts of {op}")
    demand(given or op not in FUNCTIONS, f"{op} has no parts")
    parts = tuple(_read(part, size, depth + 1) for part in in_time(given))
    if op == "sum":
        weights = vector(field(data, "weights"), len(parts), "the weights of a sum")
        return Feature(op, parts, (*weights, number(field(data, "bias"))))
    if op == "power":
        exponent = position(field(data, "exponent"), MAX_POWER + 1, "an exponent")
        demand(exponent, "an exponent is 0")
        return Feature(op, parts, (exponent,))
    return Feature(op, parts)


def _bits(value: Number) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def _check_count(count: int) -> None:
    if count > MAX_FEATURES:
        raise LimitError(f"the features are past the limit of {MAX_FEATURES:,}")


def _check_length(bits: int) -> None:
    if bits * math.log10(2) > MAX_DIGITS:
        raise LimitError(f"a feature's values are past the limit of {MAX_DIGITS:,} digits")
