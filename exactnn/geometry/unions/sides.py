"""On which of many polyhedra an inequality holds throughout."""

from collections.abc import Sequence

import numpy as np

from exactnn.base.budget import check_time
from exactnn.geometry.homogeneous import Row, members, negated, transposed
from exactnn.geometry.system import System

_LISTED_UP_TO = 9
"""In so few dimensions, generators cost less than a linear program for each inequality."""


def has_few_generators(piece: System) -> bool:
    return piece.ambient_dimension <= _LISTED_UP_TO or piece.is_small


class Sides:
    """Tests an inequality on all of some nonempty pieces at once, at their generators.

    >>> pieces = [System.of_rows([(0, 1)], 1, strict) for strict in (0, 1)]  # x >= 0 and x > 0
    >>> Sides(pieces).holding((0, 1), False), Sides(pieces).holding((0, 1), True)
    (3, 2)
    """

    def __init__(self, pieces: Sequence[System]) -> None:
        self._pieces = pieces
        self._large = [k for k, piece in enumerate(pieces) if not has_few_generators(piece)]
        numbers: dict[Row, int] = {}
        self._own: list[list[int]] = []
        """For each piece the numbers of its generators, in the order of its cone."""
        for piece in pieces:
            check_time()
            found = []
            if has_few_generators(piece):
                found = [*piece.cone.rays, *piece.cone.lines, *map(negated, piece.cone.lines)]
            self._own.append([numbers.setdefault(each, len(numbers)) for each in found])
        self._exact = np.array(list(numbers), object)
        self._floats = np.array(list(map(_normalized, numbers)))
        self._numbers = np.array([number for own in self._own for number in own], int)
        self._owners = np.repeat(np.arange(len(pieces)), list(map(len, self._own)))
        self._lacking: dict[int, list[int]] = {}

    def holding(self, row: Row, strict: bool = False) -> int:
        """The bitset of the pieces all over which the row is positive, or else not negative."""
        check_time()
        holds = np.ones(len(self._pieces), bool)
        if len(self._numbers):
            signs = self._signs(row)
            own_signs = signs[self._numbers]
            holds[self._owners[own_signs < 0]] = False
            if strict:
                touched = np.unique(self._owners[own_signs == 0])
                is_zero = (signs == 0).tolist()
                for index in touched[holds[touched]].tolist():
                    holds[index] = self._lacks_face(index, is_zero)
        for index in self._large:
            holds[index] = self._pieces[index].cut([negated(row)], not strict).is_empty
        return int.from_bytes(np.packbits(holds, bitorder="little").tobytes(), "little")

    def _signs(self, row: Row) -> np.ndarray:
        """With n entries of size at most 1 on each side, floats err by less than n (n + 2) eps."""
        values = self._floats @ _normalized(row)
        signs = np.sign(values)
        unsure = np.abs(values) <= len(row) * (len(row) + 2) * np.finfo(float).eps
        signs[unsure] = np.sign(self._exact[unsure] @ np.array(row, object))
        return signs

    def _lacks_face(self, index: int, is_zero: list[bool]) -> bool:
        """Whether a piece has no point on the face of its closure that these generators span."""
        piece = self._pieces[index]
        if index not in self._lacking:  # Bit 0 of a cone's rows is zero just on directions.
            faces = transposed(piece.cone.tight)
            self._lacking[index] = [faces.get(bit, 0) for bit in members(piece.strict << 1 | 1)]
        rays = self._own[index][: len(piece.cone.rays)]
        face = sum([is_zero[number] << place for place, number in enumerate(rays)])
        return any(face & ~lacking == 0 for lacking in self._lacking[index])


def _normalized(row: Row) -> list[float]:
    size = max(map(abs, row)) or 1
    return [entry / size for entry in row]
