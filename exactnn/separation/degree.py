"""The lowest degree of a polynomial that separates two sets of points."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import count, islice
from typing import Any, Literal

import numpy as np

from exactnn.base.arguments import read_count
from exactnn.base.errors import LimitError, OutOfTime
from exactnn.base.numerals import format_names, format_number
from exactnn.base.public import public
from exactnn.base.result import Json
from exactnn.certificates.features import Feature
from exactnn.certificates.polynomials import MAX_DEGREE
from exactnn.exact.rationals import Rationals, largest, narrowed
from exactnn.exact.reading import Floats
from exactnn.runtime.progress import Progress, watch
from exactnn.separation import proofs
from exactnn.separation.features import as_sympy
from exactnn.separation.hyperplane import Witness, witness_of
from exactnn.separation.inputs import PointSetLike, refuse_boxes, two_classes
from exactnn.separation.problem import Problem
from exactnn.separation.proofs import CLASS_KEYS, TwoClassResult
from exactnn.separation.solver import MAX_WORKING_ENTRIES, FarkasMultiplier, decide

Monomial = tuple[int, ...]
"""The column of each factor, in order: x1 * x1 * x3 is (0, 0, 2)."""


@dataclass(frozen=True, repr=False)
class LowestDegree(TwoClassResult):
    """A separating polynomial of the lowest degree, and the proof for the degree below.

    It is true if there is a polynomial, and has no truth value after a timeout.

    Attributes
    ----------
    status : {"finished", "timeout"}
        After a timeout, ``ruled_out`` and ``witness`` hold what had been proved.
    degree : int or None
        None if a point is in both classes, if ``max_degree`` is not enough, or after a timeout.
    terms : dict
        The coefficient of each monomial, which lists its factors: x1 * x1 * x3 is (0, 0, 2).
    ruled_out : int or None
        The highest degree that the witness rules out: -1 for none, and None for all.
    witness : Witness or None
        Weights with which both classes have the same average of every polynomial of that degree.

    Examples
    --------
    >>> found = lowest_degree([0, 2], [1], max_degree=1)
    >>> found.degree, found.ruled_out
    (None, 1)
    """

    degree: int | None
    terms: dict[Monomial, Fraction]
    ruled_out: int | None
    witness: Witness | None
    _problem: Problem = field(compare=False)
    status: Literal["finished", "timeout"] = "finished"

    _JSON = ("status", "degree", "witness", *CLASS_KEYS)

    @property
    def polynomial(self) -> Any:
        """A sympy expression in the columns: > 0 on the positive points and < 0 on the negative.

        If two columns have one name, each symbol also has its column's place, as in ``u[2]``.
        """
        return None if self.degree is None else as_sympy(self._function, self.columns)

    @property
    def _function(self) -> Feature:
        monomials = [monomial for monomial in self.terms if monomial]
        numbers = (*map(self.terms.get, monomials), self.terms.get((), 0))
        return Feature("sum", tuple(map(Feature.monomial, monomials)), numbers)

    def __bool__(self) -> bool:
        """Whether a polynomial of an allowed degree separates the classes."""
        if self.status == "timeout":
            raise OutOfTime(f"time ran out, with the degree known to be above {self.ruled_out}")
        return self.degree is not None

    def _certificate(self) -> Json:
        parts = []
        if self.degree is not None:
            terms = self.terms.items()
            entries = [{"factors": list(m), "coefficient": format_number(c)} for m, c in terms]
            parts.append(proofs.about(self._problem, "polynomial", terms=entries))
        if self.witness is not None:
            below = "any" if self.ruled_out is None else self.ruled_out
            farkas = self.witness._multipliers
            parts.append(proofs.refutation(self._problem, farkas, "no_polynomial", degree=below))
        return proofs.together(parts)

    def _formula(self) -> str:
        return self._function.text(format_names(self.columns))

    def _printed_formulas(self) -> list[str]:
        return [] if self.degree is None else [self._formula()]

    def __str__(self) -> str:
        if self.degree is None:
            return "Out of time. So far:\n" * (self.status == "timeout") + self.to_text()
        sides = f"> 0 on {self._side(0)} and < 0 on {self._side(1)}"
        text = f"The lowest degree is {self.degree}: {self._formula()} is {sides}."
        if self.witness is None:
            return text
        size = len(self.witness._multipliers)
        return f"{text}\nDegree {self.ruled_out} is ruled out by {size} of the points."

    def to_json(self) -> Json:
        """As for any result. ``polynomial`` is a text, and ``ruled_out`` is "any" for None."""
        return super().to_json() | {
            "polynomial": None if self.degree is None else self._formula(),
            "ruled_out": "any" if self.ruled_out is None else self.ruled_out,
        }


@public
def lowest_degree(
    positive: PointSetLike,
    negative: PointSetLike | None = None,
    *,
    max_degree: int | None = None,
    columns: Sequence[str] | None = None,
    floats: Floats = "auto",
    timeout: float | None = None,
    progress: Progress = False,
) -> LowestDegree:
    """Find a polynomial of the lowest degree that is > 0 on one set and < 0 on the other.

    There is one unless the sets have a point in common. Its coefficients are integers.

    Parameters
    ----------
    positive, negative
    max_degree : int, optional
        The highest degree to try.
    columns, floats, timeout, progress

    Returns
    -------
    LowestDegree
        The ``degree`` and the ``polynomial``, with a ``witness`` against the degree below.

    Examples
    --------
    >>> found = lowest_degree([(0, 1), (1, 0)], [(0, 0), (1, 1)], columns="xy")
    >>> found.degree, found.polynomial
    (2, -4*x*y + 2*x + 2*y - 1)
    """
    max_degree = None if max_degree is None else read_count(max_degree, "max_degree")
    problem = two_classes(positive, negative, columns, floats, {})
    refuse_boxes(problem, "separation by a polynomial")
    points = Rationals(*problem.points.integers)
    if witness := _shared_point(problem, points.values):
        return LowestDegree(None, {}, None, witness, problem)
    with watch("raising the degree", timeout, progress) as budget:
        for degree, (monomials, lifted) in enumerate(_lifts(problem, points)):
            budget.report(None, f"degree {degree}, {len(monomials) + 1} terms")
            try:
                unknowns, multipliers = decide(lifted, budget)
            except OutOfTime:
                if witness is None:
                    raise
                return LowestDegree(None, {}, degree - 1, witness, problem, "timeout")
            if unknowns is not None:
                terms = sorted(zip([*monomials, ()], unknowns), key=lambda term: -len(term[0]))
                nonzero = {monomial: c for monomial, c in terms if c}
                return LowestDegree(degree, nonzero, degree - 1, witness, problem)
            witness = _witness(problem, {(m.group, m.place): m.weight for m in multipliers})
            if degree == max_degree:
                break
    return LowestDegree(None, {}, degree, witness, problem)


def _witness(problem: Problem, weights: dict[tuple[int, int], Fraction]) -> Witness:
    """From a weight for each group and index."""
    farkas = [
        FarkasMultiplier(group, i, 0, weight, tuple(map(Fraction, problem.sets[group].point(i))))
        for (group, i), weight in weights.items()
    ]
    return witness_of(problem, farkas)


def _shared_point(problem: Problem, points: np.ndarray) -> Witness | None:
    rows, split = list(map(tuple, points.tolist())), len(problem.sets[0])
    positive = {row: index for index, row in enumerate(rows[:split])}
    for index, row in enumerate(rows[split:]):
        if row in positive:
            return _witness(problem, {(0, positive[row]): Fraction(1), (1, index): Fraction(1)})
    return None


def _lifts(problem: Problem, points: Rationals) -> Iterator[tuple[list[Monomial], Problem]]:
    """For degree 0, 1, ...: the monomials, and the linear problem on their values.

    Where a column takes k values, its k-th power equals a polynomial of lower degree in it, and is
    left out. So are monomials that are 0 on every point.
    """
    columns = points.values
    powers = [len(np.unique(column)) - 1 for column in columns.T]
    monomials: list[Monomial] = []
    features = Rationals(np.zeros((len(columns), 0), dtype=np.int64))
    newest: list[Monomial] = [()]
    values = np.ones((len(columns), 1), dtype=np.int64)
    for degree in count(1):
        yield monomials, Problem(("",) * len(monomials), problem.groups_at(features))
        room = MAX_WORKING_ENTRIES // len(columns) - len(monomials)
        steps = list(islice(_extensions(newest, powers), max(room, 0) + 1))
        if len(steps) > room or degree > MAX_DEGREE:
            raise LimitError(
                f"the degree is at least {degree}, which is past the limit of {MAX_DEGREE:,} or "
                f"has more than {MAX_WORKING_ENTRIES:,} values of monomials"
            )
        if largest(values) * largest(columns) >= 2**62:
            values = values.astype(object)
        values = narrowed(values[:, [s[0] for s in steps]] * columns[:, [s[1] for s in steps]])
        alive = (values != 0).any(axis=0)
        newest = [(*newest[parent], j) for (parent, j), kept in zip(steps, alive) if kept]
        values, monomials = values[:, alive], monomials + newest
        features = Rationals.concatenate(
            [features, Rationals(values, points.denominator**degree)], 1
        )


def _extensions(monomials: Sequence[Monomial], powers: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Each monomial of the next degree once, as one of these and a further factor."""
    for place, monomial in enumerate(monomials):
        for column in range(monomial[-1] if monomial else 0, len(powers)):
            if monomial.count(column) < powers[column]:
                yield place, column
