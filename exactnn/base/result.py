"""What all results have in common."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from fractions import Fraction
from typing import Any, ClassVar

from exactnn.base.numerals import format_bound

Json = dict[str, Any]


class Result(ABC):
    """An answer that prints for people and converts to JSON.

    Subclasses are declared with ``@dataclass(frozen=True, repr=False)``.
    """

    _JSON: ClassVar[tuple[str, ...]] = ()
    """The attributes that ``to_json`` gives, under their own names."""
    _JSON_IF_SET: ClassVar[tuple[str, ...]] = ()
    """Those that it gives unless they are None."""

    @abstractmethod
    def __str__(self) -> str: ...

    def to_json(self) -> Json:
        """The result as ``--json`` prints it: plain data, with exact numbers as strings."""
        data = {name: getattr(self, name) for name in (*self._JSON, *self._JSON_IF_SET)}
        return plain({k: v for k, v in data.items() if v is not None or k in self._JSON})

    def __repr__(self) -> str:
        return str(self)


def plain(value: Any) -> Any:
    """Any value of a result as JSON. Fractions and infinities become text; counts stay integers.

    >>> plain({"point": (Fraction(1, 2), Fraction(3)), "count": 2, 7: math.inf})
    {'point': ['1/2', '3'], 'count': 2, '7': 'inf'}
    """
    if type(value) is Fraction or (type(value) is float and math.isinf(value)):
        return format_bound(value)
    if hasattr(value, "to_json"):
        return value.to_json()
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {str(plain(key)): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return plain(value.tolist()) if hasattr(value, "tolist") else value
