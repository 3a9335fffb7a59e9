"""Parts of a search: subtrees that are yet to be searched, by any worker."""

import base64
import math
import zlib
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from exactnn.base.numerals import format_number, parse_number
from exactnn.relaxation.records import IMPOSED
from exactnn.relaxation.system import Range
from exactnn.search import stack as s
from exactnn.search.problem import Problem

EXACT = -1
"""The phase of a node that floats cannot decide."""


class Part(NamedTuple):
    """A node or, in the phase DESCEND, one child of a node. Its arrays are never written to."""

    node: np.ndarray
    alive: np.ndarray
    level: np.ndarray
    """One record of ``stack.LEVEL``."""
    phase: int = s.PROPAGATE
    variable: int = 0
    """The next to be tightened."""
    ends: Mapping[int, Range] = {}
    """Exact ranges, for ends that are no floats."""
    guess: np.ndarray | None = None
    """About where the best point is."""
    name: str = ""
    """Its place in a proof: the name of the part that it was left by, and a number."""

    @staticmethod
    def whole(problem: Problem, **fields: Any) -> "Part":
        part = Part(problem.system.root, np.ones(len(problem.clauses), bool), np.zeros(1, s.LEVEL))
        return part.with_level(
            clause=-1, ceiling=Range(high=problem.cap).floats()[1], fewest=2**62, **fields
        )

    @property
    def ceiling(self) -> float:
        return self.level["ceiling"].item()

    @property
    def splits(self) -> int:
        return self.level["splits"].item() + (self.phase == s.DESCEND)

    @property
    def clause(self) -> int:
        """The one that is supposed to hold, or -1."""
        return self.level["clause"].item()

    def with_level(self, **fields: Any) -> "Part":
        level = self.level.copy()
        for name, value in fields.items():
            level[name] = value
        return self._replace(level=level)

    def within(self, ranges: Mapping[int, Range]) -> "Part":
        """With these ranges imposed. Their floats must not be empty."""
        node, ends = self.node.copy(), dict(self.ends)
        for variable, known in ranges.items():
            ends[variable] = known = known & ends.get(variable, known)
            low, high = known.floats()
            node[variable, :2] = max(low, node[variable, 0]), min(high, node[variable, 1])
            node[variable, IMPOSED] = -1 if known.low == -math.inf and high < math.inf else 1
        return self._replace(node=node, ends=ends)

    def children(self, variable: int, first: Range) -> list["Part"]:
        """The parts on one side of a cut and on the other."""
        below = self.with_level(splits=self.splits + 1, halvings=0)._replace(phase=s.PROPAGATE)
        return [below.within({variable: side}) for side in (first, first.rest)]

    def to_json(self) -> Any:
        ends = [
            [
                v,
                *(None if isinstance(x, float) else format_number(x) for x in known[:2]),
                *known[2:],
            ]
            for v, known in self.ends.items()
        ]
        return [*map(packed, self[:3]), self.phase, self.variable, ends, self.name]

    @staticmethod
    def from_json(data: Any) -> "Part":
        node, alive, level = map(unpacked, data[:3], (float, bool, s.LEVEL))
        ends = {
            v: Range(
                *Range.of_ends(low and parse_number(low), high and parse_number(high))[:2], *flags
            )
            for v, low, high, *flags in data[5]
        }
        return Part(node.reshape(-1, 3), alive, level, data[3], data[4], ends, None, data[6])


def packed(array: Any) -> str:
    return base64.b64encode(zlib.compress(array.tobytes(), 1)).decode()


def unpacked(text: str, kind: Any) -> np.ndarray:
    return np.frombuffer(zlib.decompress(base64.b64decode(text)), kind)
