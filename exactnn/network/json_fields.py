"""Checking the objects and lists that saved networks and properties are made of."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from exactnn.base.errors import InputError, Unsupported
from exactnn.base.numerals import excerpt


def check_header(data: Any, header: Mapping[str, Any]) -> None:
    """A file typed by hand may leave out its format and its version, but not give others."""
    for key, wanted in header.items() if isinstance(data, Mapping) else ():
        if data.get(key, wanted) != wanted:
            fault = Unsupported if key == "version" else InputError
            raise fault(f"the {key} is {excerpt(data[key])}, not {wanted!r}")


def check_keys(data: Any, allowed: Sequence[str], needed: Sequence[str], what: str) -> None:
    if not isinstance(data, Mapping):
        keys = f' with "{needed[0]}"' if needed else ""
        raise InputError(f"{what} must be an object{keys}, not {excerpt(data)}")
    for key in data:
        if key not in allowed:
            raise InputError(f"unknown key {excerpt(key)}: {what} has {', '.join(allowed)}")
    for key in needed:
        if key not in data:
            raise InputError(f'{what} needs "{key}"')


def read_list(given: Any, what: str) -> list[Any]:
    if not isinstance(given, list | tuple | np.ndarray):
        raise InputError(f"{what} must be a list, not {excerpt(given)}")
    return list(given)
