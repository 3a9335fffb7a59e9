"""The lowest degree of a polynomial that separates two sets of points."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import count, islice
from typing import Any

import numpy as np

from exactnn.base.arguments import read_count
from exactnn.base.errors import LimitError, OutOfTime, require
from exactnn.base.numerals import Verbatim, format_linear, format_names, format_number
from exactnn.base.result import Json
from exactnn.certificates.polynomials import MAX_DEGREE
from exactnn.exact.rationals import Rationals, largest, narrowed
from exactnn.exact.reading import Floats
from exactnn.runtime.progress import Progress, watch
from exactnn.separation import proofs
from exactnn.separation.hyperplane import Witness
from exactnn.separation.inputs import refuse_boxes, two_classes
from exactnn.separation.points import Cloud
from exactnn.separation.problem import Task
from exactnn.separation.proofs import Certified, described, side_name
from exactnn.separation.solver import MAX_WORKING_ENTRIES, Share, decide

Monomial = tuple[int, ...]
"""The column of each factor, in order: x1 * x1 * x3 is (0, 0, 2)."""


@dataclass(frozen=True, repr=False)
class LowestDegree(Certified):
    """A separating polynomial of the lowest degree, and the proof for the degree below."""

    degree: int | None
    """None if a point is in both classes, or if no degree up to ``max_degree`` is enough."""
    terms: dict[Monomial, Fraction]
    ruled_out: int | None
    """The highest degree that the witness rules out: -1 for none, and None for all."""
    witness: Witness | None
    """Weights with which both classes have the same average of every polynomial of that degree."""
    task: Task = field(compare=False)

    @property
    def polynomial(self) -> Any:
        """A sympy expression in the column names: > 0 on positive points and < 0 on negative."""
        if self.degree is None:
            return None
        sympy = require("sympy")
        symbols = [sympy.Symbol(name) for name in self.task.columns]
        terms = self.terms.items()
        return sympy.Add(*(sympy.Mul(c.numerator, *(symbols[j] for j in m)) for m, c in terms))

    def __bool__(self) -> bool:
        """Whether a polynomial of an allowed degree separates the classes."""
        return self.degree is not None

    def _certificate(self) -> Json:
        parts = []
        if self.degree is not None:
            terms = self.terms.items()
            entries = [{"factors": list(m), "coefficient": format_number(c)} for m, c in terms]
            parts.append(proofs.about(self.task, "polynomial", terms=entries))
        if self.witness is not None:
            below = "any" if self.ruled_out is None else self.ruled_out
            parts.append(
                proofs.refutation(self.task, self.witness.shares, "no_polynomial", degree=below)
            )
        return proofs.together(parts)

    def _formula(self) -> str:
        columns = format_names(self.task.columns)

        def power(monomial: Monomial, j: int) -> str:
            return columns[j] + f"**{monomial.count(j)}" * (monomial.count(j) > 1)

        names = [Verbatim("*".join(power(m, j) for j in sorted(set(m)))) for m in self.terms]
        return format_linear(self.terms.values(), names)

    def __str__(self) -> str:
        if self.degree is None:
            return self.to_text()
        sides = f"> 0 on {side_name(self.task, 0)} and < 0 on {side_name(self.task, 1)}"
        text = f"The lowest degree is {self.degree}: {self._formula()} is {sides}."
        if self.witness is None:
            return text
        size = len(self.witness.shares)
        return f"{text}\nDegree {self.ruled_out} is ruled out by {size} of the points."

    def to_json(self) -> Json:
        return {
            "degree": self.degree,
            "polynomial": None if self.degree is None else self._formula(),
            "ruled_out": "any" if self.ruled_out is None else self.ruled_out,
            "witness": None if self.witness is None else self.witness.to_json(),
        } | described(self.task)


def lowest_degree(
    positive: Any,
    negative: Any = None,
    *,
    max_degree: int | None = None,
    columns: Sequence[str] | None = None,
    floats: Floats = "auto",
    timeout: float | None = None,
    progress: Progress = False,
) -> LowestDegree:
    """Find a polynomial of the lowest degree that is > 0 on one set and < 0 on the other.

    There is one unless the sets share a point. Its coefficients are integers.

    >>> found = lowest_degree([(0, 1), (1, 0)], [(0, 0), (1, 1)], columns="xy")
    >>> found.degree, found.polynomial
    (2, -4*x*y + 2*x + 2*y - 1)
    """
    max_degree = None if max_degree is None else read_count(max_degree, "max_degree")
    task = two_classes(positive, negative, columns, floats, {})
    refuse_boxes(task, "separation by a polynomial")
    points = Rationals(*task.points.integers)
    shared = _shared_point(task, points.values)
    if shared:
        return LowestDegree(None, {}, None, Witness.of(task, shared), task)
    witness = None
    with watch("raising the degree", timeout, progress) as budget:
        for degree, (monomials, lifted) in enumerate(_lifts(task, points)):
            budget.report(None, f"degree {degree}, {len(monomials) + 1} terms")
            try:
                unknowns, shares = decide(lifted, budget)
            except OutOfTime as error:
                raise OutOfTime(f"{error}: the degree is at least {degree}") from None
            if unknowns is not None:
                terms = sorted(zip([*monomials, ()], unknowns), key=lambda term: -len(term[0]))
                return LowestDegree(
                    degree, {m: c for m, c in terms if c}, degree - 1, witness, task
                )
            witness = Witness.of(task, [_share(task, *s[:2], s.weight) for s in shares])
            if degree == max_degree:
                break
    return LowestDegree(None, {}, degree, witness, task)


def _share(task: Task, group: int, place: int, weight: Fraction) -> Share:
    return Share(group, place, 0, weight, tuple(map(Fraction, task.clouds[group].point(place))))


def _shared_point(task: Task, points: np.ndarray) -> list[Share]:
    rows, split = list(map(tuple, points.tolist())), len(task.clouds[0])
    positive = {row: index for index, row in enumerate(rows[:split])}
    for index, row in enumerate(rows[split:]):
        if row in positive:
            return [
                _share(task, 0, positive[row], Fraction(1)),
                _share(task, 1, index, Fraction(1)),
            ]
    return []


def _lifts(task: Task, points: Rationals) -> Iterator[tuple[list[Monomial], Task]]:
    """For degree 0, 1, ...: the monomials, and the linear task on their values.

    Where a column takes k values, its k-th power equals a polynomial of lower degree in it, and is
    left out. So are monomials that are 0 on every point.
    """
    columns, split = points.values, len(task.clouds[0])
    powers = [len(np.unique(column)) - 1 for column in columns.T]
    monomials: list[Monomial] = []
    features = Rationals(np.zeros((len(columns), 0), dtype=np.int64))
    newest: list[Monomial] = [()]
    values = np.ones((len(columns), 1), dtype=np.int64)
    for degree in count(1):
        halves = map(Cloud.of, (features[:split], features[split:]))
        groups = tuple(replace(group, cloud=half) for group, half in zip(task.groups, halves))
        yield monomials, Task(("",) * len(monomials), groups)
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
