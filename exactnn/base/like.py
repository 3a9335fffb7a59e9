"""The names of what users may pass. A module that uses them postpones its annotations."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, Any, Protocol, SupportsFloat, TypeAlias, Union

if TYPE_CHECKING:
    from fractions import Fraction


class ArrayLike(Protocol):
    """A numpy array, a pandas frame or Series, or a torch tensor."""

    @property
    def shape(self) -> Any: ...


NumberLike: TypeAlias = Union[int, float, str, "Fraction", Decimal, SupportsFloat]
"""An exact number, a float, or a text such as ``"2/3"``."""
VectorLike: TypeAlias = Iterable[NumberLike] | ArrayLike
MatrixLike: TypeAlias = Iterable[VectorLike] | ArrayLike
PointLike: TypeAlias = VectorLike | Mapping[str, NumberLike] | NumberLike
"""Coordinates in order or by name. On a line, one number will do."""
PointsLike: TypeAlias = MatrixLike | VectorLike
"""One point to a row. A flat list holds points on a line."""
RangesLike: TypeAlias = Iterable[Sequence[NumberLike | None]] | ArrayLike
"""A pair (low, high) for each axis. None or an infinity leaves an end open."""
OutputLike: TypeAlias = int | str | VectorLike | None
"""An output's index or name, or a weight for each output."""
