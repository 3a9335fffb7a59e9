"""What all results have in common."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sized
from fractions import Fraction
from typing import Any, ClassVar

from exactnn.base.decimals import for_people
from exactnn.base.errors import OutOfTime
from exactnn.base.notebook import Cells, typeset
from exactnn.base.numerals import format_number

Json = dict[str, Any]


class Result(ABC):
    """An answer that prints for people and converts to JSON.

    Subclasses are declared with ``@dataclass(frozen=True, repr=False)``.
    """

    _JSON: ClassVar[tuple[str, ...]] = ()
    """The attributes that ``to_json`` gives, under their own names."""
    _JSON_IF_SET: ClassVar[tuple[str, ...]] = ()
    """Those that it gives unless they are None."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "__str__" in vars(cls):
            cls.__str__ = for_people()(cls.__str__)  # type: ignore[method-assign]

    @abstractmethod
    def __str__(self) -> str: ...

    def __bool__(self) -> bool:
        """As for any object, unless time ran out. A yes or no overrides this with its answer."""
        if getattr(self, "status", None) == "timeout":
            raise OutOfTime(str(self))
        return not isinstance(self, Sized) or len(self) > 0

    def _printed_table(self) -> Cells | None:
        """What is printed, if that is a table. Jupyter shows it as one."""
        return None

    def _printed_formulas(self) -> list[str]:
        """The parts of what is printed that are formulas. Jupyter typesets them."""
        return []

    @for_people()
    def _repr_html_(self) -> str | None:
        return None if (cells := self._printed_table()) is None else cells.to_html()

    @for_people()
    def _repr_latex_(self) -> str | None:
        return typeset(str(self), formulas) if (formulas := self._printed_formulas()) else None

    def to_json(self) -> Json:
        """The result as ``--json`` prints it: plain data, with exact numbers as strings."""
        data = {name: plain(getattr(self, name)) for name in self._JSON}
        for name in self._JSON_IF_SET:
            if (value := getattr(self, name)) is not None:
                data[name] = plain(value)
        return data

    def __repr__(self) -> str:
        return str(self)


def plain(value: Any) -> Any:
    """Any value of a result as JSON. Fractions and infinities become text; counts stay integers.

    >>> plain({"point": (Fraction(1, 2), Fraction(3)), "count": 2, 7: math.inf})
    {'point': ['1/2', '3'], 'count': 2, '7': 'inf'}
    """
    kind = type(value)  # The common types come first, since a result may hold millions of values.
    if kind is Fraction:
        return format_number(value)
    if kind is tuple or kind is list:
        return list(map(plain, value))
    if value is None or kind in (str, int, bool):
        return value
    if kind is float:
        return str(value) if math.isinf(value) else value
    if hasattr(value, "to_json"):
        return value.to_json()
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {str(plain(key)): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return plain(value.tolist()) if hasattr(value, "tolist") else value
