"""Parts of a search: those yet to be searched, and those that floats cannot decide."""

from typing import Any, NamedTuple

import numpy as np

Cuts = tuple[tuple[int, int], ...]
"""Columns of gates, each with the side that was taken: 0 for off and 1 for on."""


class Part(NamedTuple):
    """A subtree that is yet to be searched."""

    path: str
    """The side, "0" or "1", that was taken at each split."""
    box: np.ndarray
    cuts: Cuts
    ceilings: np.ndarray
    stall: tuple[int, int] = (2**62, 1)
    """The fewest open gates so far, and how many halvings may yet fail to lower that."""

    @property
    def ceiling(self) -> float:
        return float(self.ceilings.max())

    def to_json(self) -> Any:
        box, ceilings = self.box.tobytes().hex(), self.ceilings.tobytes().hex()
        return [self.path, box, self.cuts, ceilings, self.stall]

    @staticmethod
    def from_json(data: Any) -> "Part":
        box, ceilings = (np.frombuffer(bytes.fromhex(text)) for text in data[1::2])
        return Part(
            data[0], box.reshape(2, -1), tuple(map(tuple, data[2])), ceilings, tuple(data[4])
        )


class Leaf(NamedTuple):
    """A part that floats cannot decide, with what they have proved about it."""

    part: Part
    states: np.ndarray
    """For each column of the circuit."""
    bounds: np.ndarray
    """The low and the high of each column's sum; infinite where nothing is known."""
    guess: np.ndarray | None
    """About where the best point is."""
