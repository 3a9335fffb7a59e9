"""Reading the fields of a certificate. Whatever is missing or malformed makes it invalid."""

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import lru_cache
from typing import Any, TypeVar

from exactnn.base.budget import Budget, enforced_budget
from exactnn.base.errors import InputError, InvalidCertificate
from exactnn.base.numerals import excerpt, parse_number
from exactnn.base.result import Json

Number = int | Fraction

FORMAT = "exactnn.certificate"
VERSIONS = (1, 2)

_REQUIRED: Any = object()
_TYPE_NAMES = {list: "a list", dict: "an object", str: "a text", bool: "true or false"}

_Item = TypeVar("_Item")


def certificate(kind: str, **fields: Any) -> Json:
    """A certificate of this kind, with the last version that changed that kind."""
    return {"format": FORMAT, "version": 2 if "networks" in fields else 1, "kind": kind, **fields}


def demand(holds: object, complaint: str) -> None:
    if not holds:
        raise InvalidCertificate(complaint)


def field(data: Any, key: str, kind: type = object, default: Any = _REQUIRED) -> Any:
    """The entry of a JSON object, which must be a list, dict, str or bool if one is named."""
    if not isinstance(data, dict):
        raise InvalidCertificate(f"{excerpt(data)} stands where an object with {key!r} belongs")
    if key not in data:
        demand(default is not _REQUIRED, f"{key!r} is missing")
        return default
    if not isinstance(data[key], kind):
        raise InvalidCertificate(f"{key!r} must be {_TYPE_NAMES[kind]}")
    return data[key]


def choice(data: Any, key: str, options: tuple[Any, ...], default: Any = _REQUIRED) -> Any:
    value = field(data, key, default=default)
    demand(value in options, f"{key!r} must be one of {options}, not {excerpt(value)}")
    return value


def items(value: Any, length: int | None, name: str) -> list[Any]:
    """A list, of the given length unless that is None."""
    if not isinstance(value, list) or length not in (None, len(value)):
        raise InvalidCertificate(f"{name} must be a list" + f" of {length}" * (length is not None))
    return value


def texts(value: Any, name: str) -> list[str]:
    demand(all(isinstance(text, str) for text in items(value, None, name)), f"{name} must be texts")
    return value


def position(value: Any, count: int, name: str) -> int:
    """A JSON integer from 0 to count - 1."""
    if type(value) is not int or not 0 <= value < count:
        raise InvalidCertificate(f"{name} must be from 0 to {count - 1}, not {excerpt(value)}")
    return value


def positions(values: list[Any], count: int, name: str) -> list[int]:
    """``position`` for a long list."""
    if values and not ({*map(type, values)} == {int} and min(values) >= 0 and max(values) < count):
        for value in values:
            position(value, count, name)
    return values


def number(value: Any) -> Number:
    """An exact number, written as a string or as a JSON number. Whole numbers come as int."""
    if isinstance(value, str):
        return _parsed(value)
    if type(value) not in (int, Fraction):
        raise InvalidCertificate(f"{excerpt(value)} is not an exact number")
    return value


def vector(value: Any, length: int | None, name: str) -> list[Number]:
    return [number(entry) for entry in items(value, length, name)]


@lru_cache(maxsize=4096)
def _parsed(text: str) -> Number:
    try:
        value = parse_number(text)
    except InputError as error:
        raise InvalidCertificate(str(error)) from error
    return value.numerator if value.denominator == 1 else value


def in_time(work: Iterable[_Item]) -> Iterable[_Item]:
    """The same items, with a check of the enforced budget before each."""
    budget = enforced_budget()
    return work if budget.timeout == math.inf else _watched(work, budget)


def _watched(work: Iterable[_Item], budget: Budget) -> Iterator[_Item]:
    for each in work:
        budget.check()
        yield each
