"""Which labellings of some points no hyperplane makes.

A labelling fails just if its signs, where they matter, are those of a linear dependency among the
points in homogeneous coordinates (Radon's partition). Minimal dependencies, the circuits, suffice.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
from flint import fmpz_mat

from exactnn.base.budget import Budget
from exactnn.base.errors import InputError, LimitError
from exactnn.base.like import PointsLike
from exactnn.base.numerals import counted, excerpt, format_names, format_number
from exactnn.base.public import public
from exactnn.base.result import Json, Result
from exactnn.exact.linear import primitive
from exactnn.exact.reading import Floats, read_array
from exactnn.lp.basis import spanning_rows
from exactnn.runtime.progress import Progress, watch
from exactnn.separation.features import FeaturesLike
from exactnn.separation.hyperplane import Separation, separation_of
from exactnn.separation.inputs import one_class, refuse_boxes
from exactnn.separation.problem import Problem
from exactnn.separation.solver import decide

MAX_SHATTERED = 20
"""The most points whose labellings are listed. Points that are shattered may be any number."""

_SHOWN = 16


@dataclass(frozen=True, repr=False, eq=False)
class Shattering(Result):
    """The labellings of some points that hyperplanes make. It is true if they make them all.

    Attributes
    ----------
    shattered : bool
        Whether every labelling is made.
    count : int
        How many are made. One and its opposite count as two.
    total : int
        How many there are: 2 to the number of points.

    Examples
    --------
    >>> found = shatter([0, 1, 2])
    >>> found.count, found.missing
    (6, ((0, 1, 0), (1, 0, 1)))
    """

    shattered: bool
    count: int
    total: int
    _failing: np.ndarray
    """Each labelling that fails, as the number whose high bit is the first point's label."""
    _problem: Problem = field(kw_only=True)
    """All points are in its first group."""

    _JSON = ("shattered", "count", "total")

    def __bool__(self) -> bool:
        return self.shattered

    @cached_property
    def missing(self) -> tuple[tuple[int, ...], ...]:
        """The labellings that fail, in order, each with a 1 or a 0 for each point."""
        bits = self._failing[:, None] >> np.arange(len(self._problem.sets[0]))[::-1] & 1
        return tuple(map(tuple, bits.tolist()))

    def separation(self, labelling: Sequence[int] | str) -> Separation:
        """The hyperplane for a ``labelling`` such as ``"0110"``, or the proof that it has none."""
        given, size = labelling, len(self._problem.sets[0])
        labels = read_array(list(given) if isinstance(given, str) else given, "labelling").floats()
        if labels.shape != (size,) or not np.isin(labels, (0, 1)).all():
            raise InputError(f"labelling must be {size} ones and zeros, not {excerpt(labelling)}")
        problem = self._problem.regrouped([np.flatnonzero(labels), np.flatnonzero(labels == 0)])
        return separation_of(problem, decide(problem, Budget()))

    @property
    def certificate(self) -> Json | None:
        """The proof that the first missing labelling fails, or None if there is none."""
        return None if self.shattered else self.separation(self._texts(1)[0]).certificate

    def _texts(self, count: int | None) -> list[str]:
        size = len(self._problem.sets[0])
        return [f"{code:0{size}b}" for code in self._failing[:count].tolist()]

    def __str__(self) -> str:
        problem = self._problem
        planes = "hyperplanes" + " through the origin" * bool(problem.bounds)
        if problem.mapping is not None:
            planes += f" in {problem.mapping.description(format_names(problem.given.columns))}"
        ending = (
            f"{format_number(self.total)} labellings of {counted(len(problem.sets[0]), 'point')}"
        )
        if self.shattered:
            return f"Shattered: {planes} make all {ending}."
        more = len(self._failing) - _SHOWN
        missing = ", ".join(self._texts(_SHOWN)) + f", and {more:,} more" * (more > 0)
        return f"Not shattered: {planes} make {self.count} of the {ending}.\nMissing: {missing}."

    def to_json(self) -> Json:
        """As for any result. Each labelling in ``missing`` is a text such as ``"0110"``."""
        return super().to_json() | {"missing": self._texts(None)}


@public
def shatter(
    points: PointsLike,
    *,
    features: FeaturesLike = None,
    kernel: str | None = None,
    bias: bool = True,
    columns: Sequence[str] | None = None,
    floats: Floats = "auto",
    timeout: float | None = None,
    progress: Progress = False,
) -> Shattering:
    """Decide whether hyperplanes make every labelling of the points, and name those that fail.

    No point may lie on the hyperplane. The most points that can be shattered is the VC dimension.

    Parameters
    ----------
    points : PointsLike
        One to a row. A flat list holds points on a line.
    features, kernel : optional
        As for `separate`. With ``kernel="poly:2"`` the boundaries are conics.
    bias : bool
        False keeps the hyperplanes through the origin.
    columns, floats, timeout, progress

    Returns
    -------
    Shattering
        True if the points are ``shattered``. It has the ``count`` of labellings that are made, the
        ``missing`` ones, and for each labelling its ``separation``.

    Raises
    ------
    LimitError
        If there are more than 20 points and they are not shattered.

    See Also
    --------
    count_dichotomies : The count alone, for more points.

    Examples
    --------
    >>> square = [(0, 0), (0, 1), (1, 0), (1, 1)]
    >>> shatter(square)
    Not shattered: hyperplanes make 14 of the 16 labellings of 4 points.
    Missing: 0110, 1001.
    >>> shatter(square, kernel="poly:2").shattered
    True
    """
    with watch("shattering", timeout, progress) as budget, budget.enforced():
        problem = one_class(points, columns, floats, {"bias": bias}, features, kernel)
        refuse_boxes(problem, "shattering")
        if not (size := len(problem.sets[0])):
            raise InputError("there are no points")
        failing = _failing(problem, bias, budget)
    return Shattering(not len(failing), 2**size - len(failing), 2**size, failing, _problem=problem)


def _failing(problem: Problem, bias: bool, budget: Budget) -> np.ndarray:
    size, ones = len(problem.sets[0]), [1] * bias
    if size <= max(MAX_SHATTERED, len(problem.columns) + bias):
        rows = [primitive([*problem.sets[0].point(index), *ones]) for index in range(size)]
        used = spanning_rows(list(zip(*rows)))
        if len(used) == size:
            return np.zeros(0, np.int64)
    if size > MAX_SHATTERED:
        raise LimitError(
            f"these {size:,} points are not shattered, and labellings are listed for up to "
            f"{MAX_SHATTERED}: count_dichotomies counts them for more"
        )
    fails = np.zeros((2,) * size, bool)
    for signs in _circuits([[row[j] for j in used] for row in rows], budget):
        fails[signs] = True
    flat = fails.ravel()
    return np.flatnonzero(flat | flat[::-1])


def _circuits(rows: list[list[int]], budget: Budget) -> Iterator[tuple[Any, ...]]:
    """One of the two labellings of each circuit, as an index that leaves the other rows free.

    The columns are independent. Each circuit is the only dependency in some set of one row more.
    """
    size, rank = len(rows), len(rows[0])
    seen, total = set(), math.comb(size, rank + 1)
    for done, members in enumerate(combinations(range(size), rank + 1)):
        if not done % 256:
            budget.check()
            budget.report(done / total)
        matrix = fmpz_mat([rows[member] for member in members]).transpose()
        dependencies, count = matrix.nullspace()
        weights = (dependencies[place, 0] for place in range(rank + 1))
        signs = tuple((member, int(w > 0)) for member, w in zip(members, weights) if w)
        if count == 1 and signs not in seen:
            if len(signs) <= rank:  # Only then can another set hold it too.
                seen.add(signs)
            labels = dict(signs)
            yield tuple(labels.get(index, slice(None)) for index in range(size))
