"""One linear inequality, strict or not."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from exactnn.base.errors import InputError
from exactnn.base.like import NumberLike, PointLike, VectorLike
from exactnn.base.numerals import excerpt, format_inequality, format_number, format_numbers
from exactnn.base.public import public
from exactnn.base.result import Json, Result
from exactnn.exact.linear import dot, primitive
from exactnn.exact.rationals import Vector
from exactnn.exact.reading import Floats, read_arrays, read_vector
from exactnn.geometry.homogeneous import Row, negated

Names = tuple[str, ...] | None
"""What the axes are called in print. None stands for ``axis_names``."""


def axis_names(dimension: int) -> Sequence[str]:
    return "xyz"[:dimension] if dimension <= 3 else [f"x{k + 1}" for k in range(dimension)]


def read_axis_names(given: Any, dimension: int) -> Names:
    if given is None:
        return None
    names = tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else None
    if names is None or len(names) != dimension or not all(isinstance(n, str) for n in names):
        raise InputError(f"the names must be a list of {dimension} texts, not {excerpt(given)}")
    return names


def first_names(parts: Iterable[Any]) -> Names:
    """The names of the first part that has any. Axes are matched by position, never by name."""
    return next((part.names for part in parts if part.names), None)


def read_point(point: Any, dimension: int, floats: Floats = "auto") -> Row:
    """A user's point in homogeneous coordinates."""
    numbers = read_vector(point, "the point", floats)
    if len(numbers) != dimension:
        raise InputError(f"the point has {len(numbers)} coordinates, but the set has {dimension}")
    return primitive((1, *numbers))


@public
@dataclass(frozen=True, repr=False, init=False, eq=False)
class Inequality(Result):
    """The halfspace ``weights . x + bias >= 0``, or ``> 0`` if it is strict.

    Positive multiples of one inequality are equal. ``in`` tests a point, and ``~`` negates.

    Parameters
    ----------
    weights : VectorLike
        One for each axis.
    bias : NumberLike
        The constant term.
    strict : bool
        Whether the bounding hyperplane is left out.
    floats

    Attributes
    ----------
    names : tuple of str or None
        What the axes are called in print. `with_names` sets them.

    Examples
    --------
    >>> Inequality([-1, -2], "1/2", strict=True)
    x + 2*y < 1/2
    """

    weights: Vector
    bias: Fraction
    strict: bool
    names: Names = None

    @public
    def __init__(
        self,
        weights: VectorLike,
        bias: NumberLike,
        strict: bool = False,
        *,
        floats: Floats = "auto",
    ) -> None:
        vector, number = read_arrays({"weights": weights, "bias": bias}, floats)
        if len(vector.shape) != 1 or number.shape:
            raise InputError("an inequality takes a list of weights and one bias")
        vars(self).update(
            weights=tuple(vector.fractions()), bias=number.fractions().item(), strict=bool(strict)
        )

    @staticmethod
    def of_row(
        row: Sequence[Fraction | int], strict: bool = False, names: Names = None
    ) -> Inequality:
        """From an exact ``row`` with the bias first, ``strict`` and ``names``, all unchecked."""
        inequality = Inequality.__new__(Inequality)
        bias, *weights = map(Fraction, row)
        vars(inequality).update(weights=tuple(weights), bias=bias, strict=strict, names=names)
        return inequality

    def with_names(self, names: Iterable[str] | None) -> Inequality:
        """The same inequality, which prints with these names for its axes."""
        names = read_axis_names(names, len(self.weights))
        return Inequality.of_row((self.bias, *self.weights), self.strict, names)

    @cached_property
    def row(self) -> Row:
        """``(bias, *weights)``, scaled to integers with no common factor."""
        return primitive((self.bias, *self.weights))

    def __contains__(self, point: PointLike) -> bool:
        return dot(self.row, read_point(point, len(self.weights))) >= self.strict

    def __invert__(self) -> Inequality:
        """The inequality that holds just where this one fails."""
        return Inequality.of_row(negated(self.row), not self.strict, self.names)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Inequality):
            return NotImplemented
        return (self.row, self.strict) == (other.row, other.strict)

    def __hash__(self) -> int:
        return hash((self.row, self.strict))

    def format(self, names: Sequence[str] | None = None, relation: str | None = None) -> str:
        """As text, in other ``names`` or with another ``relation``, such as ``=``, if given."""
        names = names or self.names or axis_names(len(self.weights))
        relation = relation or (">" if self.strict else ">=")
        return format_inequality(self.weights, names, self.bias, relation)

    def __str__(self) -> str:
        return self.format()

    def _printed_formulas(self) -> list[str]:
        return [str(self)]

    def to_json(self) -> Json:
        """The weights and the bias as strings, and ``strict``."""
        # Quicker than the general method, and a list of regions holds very many inequalities.
        weights, bias = format_numbers(self.weights), format_number(self.bias)
        return {"weights": weights, "bias": bias, "strict": self.strict}
