"""Matching the names of data's columns with those of a network's inputs."""

from collections.abc import Sequence
from typing import Any

from exactnn.base.errors import InputError
from exactnn.base.numerals import excerpt


def order_by_name(labels: Sequence[Any], names: Sequence[str]) -> list[int] | None:
    """For each name the place of its label, or None if they are matched by position.

    They are matched by name if they are the same names. Where only some are, or only if case is
    ignored, those must stand in the same places, since otherwise two readings would differ.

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
