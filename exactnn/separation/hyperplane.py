"""One hyperplane between two sets of points, or the proof that there is none."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, ClassVar, Unpack

import numpy as np

from exactnn.base.errors import InputError, Unsupported
from exactnn.base.numerals import format_linear, format_number, format_point
from exactnn.base.public import public
from exactnn.base.result import Json, Result
from exactnn.certificates.features import Feature
from exactnn.exact.linear import cleared, dot
from exactnn.exact.rationals import Vector
from exactnn.exact.reading import Floats
from exactnn.network.network import Network
from exactnn.runtime.progress import Progress, watch
from exactnn.separation import proofs
from exactnn.separation.features import FeaturesLike, as_sympy
from exactnn.separation.inputs import Conditions, PointSetLike, two_classes
from exactnn.separation.problem import Problem
from exactnn.separation.proofs import CLASS_KEYS, TwoClassResult
from exactnn.separation.solver import Decision, FarkasMultiplier, decide


@dataclass(frozen=True, repr=False)
class Witness(Result):
    """Weighted points that no hyperplane separates. Without any one, the rest are separable.

    Attributes
    ----------
    point : tuple of Fraction or None
        The point in both convex hulls: the weighted sum of either side. None where the hulls need
        not meet, since the contradiction rests on a side condition.
    positive, negative : dict of int to Fraction
        The weight of each point, under its index in its list, or its row number in a table.

    Examples
    --------
    >>> separate([(0, 1), (1, 0)], [(0, 0), (1, 1)]).witness
    (1/2, 1/2) = 1/2 positive[0] + 1/2 positive[1] = 1/2 negative[0] + 1/2 negative[1]
    """

    point: Vector | None
    positive: dict[int, Fraction]
    negative: dict[int, Fraction]
    _multipliers: tuple[FarkasMultiplier, ...] = field(default=(), compare=False)

    _JSON = ("point", "positive", "negative")

    def __str__(self) -> str:
        sides = [
            " + ".join(f"{format_number(w)} {name}[{index}]" for index, w in side.items())
            or "nothing"
            for name, side in (("positive", self.positive), ("negative", self.negative))
        ]
        if self.point is None:
            return " against ".join(sides)
        return " = ".join([format_point(self.point), *sides])


@dataclass(frozen=True, repr=False)
class Separation(TwoClassResult):
    """A hyperplane w.x + b = 0 with the positive points on its positive side, or a witness.

    Attributes
    ----------
    separable : bool
        Whether there is such a hyperplane. It is also the result's truth value.
    weights : tuple of Fraction or None
        With the bias they are coprime integers: small, though not always the smallest. Where a
        bound or the threshold is not 0, they are simple fractions. With features or a kernel there
        is one for each of the formulas in ``columns``.
    bias : Fraction or None
        The constant b.
    witness : Witness or None
        If not separable, at most d + 2 points that prove it, for d inputs or features.

    Examples
    --------
    >>> cut = separate([(1, 1)], [(0, 0), (0, 1), (1, 0)])
    >>> print(*cut.weights, cut.threshold)
    2 2 3
    """

    separable: bool
    weights: Vector | None
    bias: Fraction | None
    witness: Witness | None
    _problem: Problem = field(compare=False)

    _JSON: ClassVar[tuple[str, ...]] = ("separable", *CLASS_KEYS)
    _JSON_IF_SET = ("weights", "bias", "witness")

    def __bool__(self) -> bool:
        return self.separable

    @property
    def threshold(self) -> Fraction | None:
        """What w.x is compared with: minus the bias."""
        return None if self.bias is None else -self.bias

    def to_network(self) -> Network:
        """The threshold unit, which gives 1 on the positive points and 0 on the negative ones."""
        if self.weights is None:
            raise InputError("the points are not separable, so there is no unit")
        step = "step" + (self._problem.fires or ">")
        return self._problem.network(([self.weights], [self.bias], step))

    def to_sympy(self) -> Any:
        """w.x + b as a sympy expression in the inputs, with any features written out."""
        return as_sympy(self._function, self._problem.given.columns)

    @property
    def _function(self) -> Feature:
        if self.weights is None:
            raise InputError("the points are not separable, so there is no formula")
        mapping, size = self._problem.mapping, len(self.weights)
        parts = mapping.features if mapping else tuple(Feature.monomial([j]) for j in range(size))
        return Feature("sum", parts, (*self.weights, self.bias))

    def _certificate(self) -> Json:
        if self.witness is not None:
            return proofs.refutation(self._problem, self.witness._multipliers)
        return proofs.about(self._problem, "separable", (*(self.weights or ()), self.bias or 0))

    def _printed_formulas(self) -> list[str]:
        if self.weights is None or self.bias is None:
            return []
        return [format_linear(self.weights, self.columns, self.bias)]

    def __str__(self) -> str:
        if self.weights is None or self.bias is None:
            return self.to_text()
        form, fires = self._printed_formulas()[0], self._problem.fires
        on, off = ">=" if fires == ">=" else ">", "<=" if fires == ">" else "<"
        return f"Separable: {form} is {on} 0 on {self._side(0)} and {off} 0 on {self._side(1)}."


@public
def separate(
    positive: PointSetLike,
    negative: PointSetLike | None = None,
    *,
    features: FeaturesLike = None,
    kernel: str | None = None,
    columns: Sequence[str] | None = None,
    floats: Floats = "auto",
    timeout: float | None = None,
    progress: Progress = False,
    **conditions: Unpack[Conditions],
) -> Separation:
    """Find a hyperplane strictly between two point sets, or prove that none exists.

    By Farkas' lemma exactly one of the two exists: a hyperplane, or a point in both convex hulls.

    A row may be a box: a `Box`, or a pair (low, high) for each input. A hyperplane then holds for
    every point of every box. For scikit-learn's ``X`` and ``y``, pass ``Table.of(X, y)``.

    Parameters
    ----------
    positive, negative
    features : str or sequence of str, optional
        Formulas in the columns that take the place of the inputs, as in ``"x1, x2, x1*x2"``. They
        may hold sums, products, whole powers, ``abs``, ``relu``, ``max`` and ``min``.
    kernel : str, optional
        ``"poly:2"`` is (1 + x.x')**2, and ``"poly:3:0"`` is (0 + x.x')**3. Its monomials, of which
        there may be 10,000, take the place of the inputs.
    columns, floats, timeout, progress
    **conditions
        Side conditions on the unit w.x + b:

        - ``bounds``: a pair (low, high) for all weights, or one for each. None is an open end.
        - ``signs``: as in ``"+-0?"``, for at least 0, at most 0, exactly 0 and free. One for all
          weights, or one for each.
        - ``threshold``: the value of -b, or a pair (low, high).
        - ``bias``: False puts the hyperplane through the origin.
        - ``fires``: ``">"`` lets negative points lie on the hyperplane, ``">="`` positive ones.
        - ``radius``: by how much each cell may be off. One number, or one for each input.

    Returns
    -------
    Separation
        True if the sets are separable. It has ``weights`` and ``bias``, or else a ``witness``, and
        a ``certificate`` for `check` in either case.

    Raises
    ------
    Unsupported
        If the witness lies on an end that an interval of a table leaves out.

    See Also
    --------
    max_margin : The separating hyperplane that is farthest from both sets.
    fewest_to_drop : The hyperplane that gets the fewest points wrong.

    Examples
    --------
    >>> separate([(0, 1), (1, 0)], [(0, 0), (1, 1)]).witness.point
    (Fraction(1, 2), Fraction(1, 2))
    >>> separate([(1, 1)], [(0, 0), (0, 1), (1, 0)], fires=">=")
    Separable: x1 + x2 - 2 is >= 0 on the positive points and < 0 on the negative points.
    >>> separate([(0, 1), (1, 0)], [(0, 0), (1, 1)], features="abs(x1 - x2)").to_sympy()
    2*Abs(x1 - x2) - 1
    """
    with watch("separating", timeout, progress) as budget:
        with budget.enforced():
            problem = two_classes(positive, negative, columns, floats, conditions, features, kernel)
        answer = decide(problem, budget)
    refuse_open_ends(positive, problem, answer.multipliers)
    return separation_of(problem, answer)


def separation_of(problem: Problem, decision: Decision) -> Separation:
    if decision.unknowns is None:
        return Separation(False, None, None, witness_of(problem, decision.multipliers), problem)
    return Separation(True, decision.unknowns[:-1], decision.unknowns[-1], None, problem)


def witness_of(problem: Problem, multipliers: Sequence[FarkasMultiplier]) -> Witness:
    """The multipliers are scaled so that those of the heavier side add up to 1."""
    mass = max(sum(m.weight for m in multipliers if m.group == group) for group in (0, 1))
    scaled = tuple(m._replace(weight=m.weight / mass) for m in multipliers)
    sides = [[m for m in scaled if m.group == group] for group in (0, 1)]
    sums = [_weighted_sum(side) for side in (sides if problem.bounds else sides[:1])]
    on, off = ({int(problem.groups[m.group].rows[m.place]): m.weight for m in s} for s in sides)
    return Witness(sums[0][:-1] if sums[0] == sums[-1] else None, on, off, scaled)


def refuse_open_ends(table: Any, problem: Problem, multipliers: Sequence[FarkasMultiplier]) -> None:
    """Boxes count with all their ends, so a witness on an open end proves nothing."""
    if getattr(table, "open_ends", None) is None or problem.mapping is not None:
        return
    for each in multipliers:
        index = int(np.argmax(table.rows == problem.groups[each.group].rows[each.place]))
        ends = problem.sets[each.group].ends[:, each.place].fractions()[[0, -1]]
        for _, column in np.argwhere(table.open_ends[:, index] & (ends == each.point))[:1]:
            raise Unsupported(
                f"{table.place(index, problem.columns[column])}: the rows are not separable with "
                "the end that this interval leaves out, and open ends are not decided: close it"
            )


def _weighted_sum(multipliers: Sequence[FarkasMultiplier]) -> Vector:
    """The weighted sum of the points, followed by the sum of the weights."""
    weights, scale = cleared([each.weight for each in multipliers])
    columns = map(cleared, zip(*((*each.point, 1) for each in multipliers)))
    return tuple(Fraction(dot(weights, column), scale * own) for column, own in columns)
