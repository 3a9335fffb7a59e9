"""Reading the arguments that are not exact data: counts, flags, choices, norms and labels."""

import inspect
import math
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from numbers import Integral, Real
from typing import Any

from exactnn.base.budget import Listener
from exactnn.base.errors import InputError, LimitError
from exactnn.base.numerals import excerpt

_NORM_NAMES: dict[Any, str] = {1: "1", 2: "2", math.inf: "inf", "max": "inf"}


def read_count(given: Any, name: str, least: int = 0, limit: int | None = None) -> int:
    if isinstance(given, bool) or not isinstance(given, Integral) or int(given) < least:
        raise InputError(f"{name} must be a whole number from {least}, not {excerpt(given)}")
    if limit is not None and int(given) > limit:
        raise LimitError(f"{name} is {excerpt(int(given))}, past the limit of {limit:,}")
    return int(given)


def read_counts(given: Any, name: str) -> tuple[int, ...]:
    """A list of whole numbers from 1, such as the widths of layers."""
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError(f"{name} must be a list of whole numbers, not {excerpt(given)}")
    return tuple(read_count(item, f"{name}[{index}]", 1) for index, item in enumerate(given))


def check_choice(given: Any, name: str, choices: Collection[str]) -> None:
    """Refuse all but one of two or more words."""
    if not isinstance(given, str) or given not in choices:
        *others, last = map(repr, choices)
        raise InputError(f"{name} must be {', '.join(others)} or {last}, not {excerpt(given)}")


def check_flag(given: Any, name: str) -> None:
    """Refuse all but True, False, 1 and 0. numpy's truth values have a type of the same name."""
    if not (type(given).__name__ == "bool" or (isinstance(given, Integral) and given in (0, 1))):
        raise InputError(f"{name} must be True or False, not {excerpt(given)}")


def read_listener(given: Any, wanted: str) -> Listener | None:
    """Read ``progress``. Its signature is checked, since a misplaced network is callable too."""
    if given is None or given is False:
        return None
    try:
        with suppress(ValueError):  # Some built-in functions, such as print, have no signature.
            inspect.signature(given).bind(None, "")
    except TypeError:
        raise InputError(f"progress must be {wanted}, not {excerpt(given)}") from None
    return given


def read_norm(given: Any, choices: Collection[str] = ("1", "2", "inf")) -> Any:
    """The name of a norm, which may be given as a number too.

    >>> read_norm(2), read_norm(math.inf), read_norm("max")
    ('2', 'inf', 'inf')
    """
    name = _NORM_NAMES.get(given, given) if isinstance(given, str | Real) else given
    check_choice(name, "norm", choices)
    return name


def order_by_name(labels: Sequence[Any], names: Sequence[str]) -> list[int] | None:
    """For each input's name the position of its label, or None to match them by position.

    Labels, such as a frame's columns, are matched by name if they are just the inputs' names. If
    only some are, or only when case is ignored, those must stand in the inputs' positions, since
    matching by name and by position would otherwise disagree.

    >>> order_by_name(["y", "x"], ["x", "y"]), order_by_name(["x", "b"], ["x", "y"])
    ([1, 0], None)
    """
    if len(labels) != len(names) or list(labels) == list(names):
        return None
    if set(labels) == set(names):
        places = {label: place for place, label in enumerate(labels)}
        return [places[name] for name in names]
    check_same_places(labels, names, "use the inputs' names, or pass .to_numpy() to go by position")
    return None


def check_same_places(labels: Sequence[Any], names: Sequence[str], remedy: str) -> None:
    """Refuse a label that is the name of an input in another place."""
    folded = [name.casefold() for name in names]
    known = set(folded)
    for place, (label, own) in enumerate(zip(labels, folded), 1):
        if (key := str(label).casefold()) != own and key in known:
            raise InputError(
                f"{excerpt(label)} is coordinate {place} here, but input "
                f"{folded.index(key) + 1} of the network: {remedy}"
            )
