"""The hyperplane with the largest margin: the hard-margin support vector machine."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any, Unpack, get_args

import numpy as np
from flint import fmpq_mat

from exactnn.base.arguments import read_norm
from exactnn.base.budget import Budget
from exactnn.base.errors import InputError, Unsupported, require
from exactnn.base.numerals import (
    format_brief,
    format_linear,
    format_names,
    format_number,
    format_numbers,
    format_readable,
)
from exactnn.base.public import public
from exactnn.base.result import Json, plain
from exactnn.exact.linear import integer_matrix, to_fmpq, to_fraction
from exactnn.exact.rationals import Vector, rational_root
from exactnn.exact.reading import Floats
from exactnn.lp.basis import spanning_rows
from exactnn.runtime.progress import Progress, watch
from exactnn.separation import proofs
from exactnn.separation.features import FeaturesLike
from exactnn.separation.hyperplane import Separation, refuse_open_ends, witness_of
from exactnn.separation.inputs import Conditions, PointSetLike, two_classes
from exactnn.separation.problem import ConstraintIndex, Problem
from exactnn.separation.proofs import Support
from exactnn.separation.solver import Decision
from exactnn.separation.widest import MarginNorm, MarginOptimum, best_margin

_LONGEST_FORM = 200
"""A longer formula is printed once, and not again at unit margin."""


@dataclass(frozen=True, repr=False)
class Margin(Separation):
    """A `Separation` whose hyperplane is as far as can be from the nearest point.

    Attributes
    ----------
    separable, weights, bias, witness
        As in a `Separation`.
    norm : {"1", "2", "inf", "sum"}
        How the distance is measured.
    margin_squared : Fraction or None
        The square of ``margin``, which is rational in every norm. None if not separable.
    support : Support or None
        The ``positive`` and the ``negative`` points at exactly the margin, by index or row number.
    attained : bool
        False if the side conditions let the weights only approach this hyperplane, by growing
        without end. The weights are then those of the limit.
    unit_weights : tuple of Fraction or None
        The weights at unit margin, as a support vector machine has them: so scaled that w.x + b is
        1 or -1 on the support vectors. None unless the margin is above 0.
    unit_bias : Fraction or None
        The bias that goes with them.

    Examples
    --------
    >>> max_margin([(1, 1)], [(0, 0), (0, 1), (1, 0)], norm="inf").margin
    Fraction(1, 4)
    """

    norm: MarginNorm = "2"
    margin_squared: Fraction | None = None
    support: Support | None = None
    attained: bool = True
    _best: MarginOptimum | None = field(default=None, compare=False)
    _least: Fraction = Fraction(0)
    """The size of w.x + b on the support."""

    @cached_property
    def unit_weights(self) -> Vector | None:
        return tuple(weight / self._least for weight in self.weights or ()) if self._least else None

    @property
    def unit_bias(self) -> Fraction | None:
        return self.bias / self._least if self.bias is not None and self._least else None

    @property
    def margin(self) -> Any:
        """Half the width of the gap: a Fraction, or a sympy square root where it is irrational."""
        return None if self.margin_squared is None else _root(self.margin_squared)

    @property
    def width(self) -> Any:
        """The full width of the gap, which is twice the ``margin``."""
        return None if self.margin_squared is None else _root(4 * self.margin_squared)

    @cached_property
    def multipliers(self) -> Vector | None:
        """The Lagrange multiplier a of each point: the positive points first, or a table's rows.

        With y = 1 or -1 for the class, ``unit_weights`` is the sum of a y x, unless a weight has a
        bound. With a kernel K, the function at unit margin is the sum of a y K(x, .) plus
        ``unit_bias``. Where several sets of multipliers would do, this is the least-squares one,
        unless that has a negative entry. None unless the margin is Euclidean and above 0.
        """
        if (weighted := self._weighted) is None:
            return None
        split, order = len(self._problem.sets[0]), self._problem.table_order
        found = np.full(split + len(self._problem.sets[1]) + 1, Fraction(0), object)
        for (group, place), multiplier in weighted.items():
            found[group * split + place] = multiplier
        return tuple(found[:-1] if order is None else found[order])

    @cached_property
    def _weighted(self) -> dict[tuple[int, int], Fraction] | None:
        """The multipliers that are not 0, under their group and place."""
        if self._best is None or self.norm != "2" or not self._best.margin:
            return None
        found = {(m.group, m.place): m.weight / self._best.margin for m in self._best.multipliers}
        return _evened(self._problem, _support(self._problem, self._best)[1], found)

    @property
    def _multipliers_by_row(self) -> dict[str, dict[int, Fraction]]:
        sides: list[dict[int, Fraction]] = [{}, {}]
        for (group, place), multiplier in (self._weighted or {}).items():
            sides[group][int(self._problem.groups[group].rows[place])] = multiplier
        return dict(zip(Support._fields, sides))

    def _certificate(self) -> Json:
        if self._best is None:
            return super()._certificate()
        return margin_certificate(self._problem, self.norm, self._best)

    def __str__(self) -> str:
        if self.margin_squared is None or self.support is None:
            return super().__str__()
        names = {"2": "Euclidean margin", "sum": "margin of the sums"}
        name = names.get(self.norm, f"margin in the {self.norm}-norm")
        if (mapping := self._problem.mapping) is not None:
            name += f" in {mapping.description(format_names(self._problem.given.columns))}"
        size = _root_text(self.margin_squared, format_readable)
        lines = [super().__str__(), f"The largest {name} is {size}."]
        lines += [] if self.attained else ["The bounds let the weights only approach this plane."]
        sides = [", ".join(map(str, rows)) or "none" for rows in self.support]
        lines.append(f"Support: positive {sides[0]}; negative {sides[1]}.")
        return "\n".join([*lines, *self._lines_of_svm()])

    def _lines_of_svm(self) -> list[str]:
        if self._weighted is None or self.margin_squared is None:
            return []
        lines = [f"The full width is {_root_text(4 * self.margin_squared, format_brief)}."]
        if len(form := self._printed_formulas()[-1]) <= _LONGEST_FORM:
            lines.append(f"At unit margin: {form}.")
        sides = [
            f"{name} {', '.join(f'{row}: {format_brief(a)}' for row, a in side.items()) or 'none'}"
            for name, side in self._multipliers_by_row.items()
        ]
        return [*lines, f"Multipliers: {'; '.join(sides)}."]

    def _printed_formulas(self) -> list[str]:
        if self.unit_weights is None or self.unit_bias is None:
            return super()._printed_formulas()
        return [
            *super()._printed_formulas(),
            format_linear(self.unit_weights, self.columns, self.unit_bias),
        ]

    def to_json(self) -> Json:
        """As for any result. ``margin`` and ``width`` are null where they are irrational.

        ``multipliers`` holds those that are not 0, by side and row, as a witness does.
        """
        data = super().to_json() | {"norm": self.norm}
        if self.margin_squared is not None:
            data |= {"margin": rational_root(self.margin_squared), "attained": self.attained}
            data |= {"margin_squared": self.margin_squared, "support": self.support}
            data |= {"width": rational_root(4 * self.margin_squared)}
            data |= {"unit_weights": self.unit_weights, "unit_bias": self.unit_bias}
            data |= {"multipliers": self._weighted and self._multipliers_by_row}
        return plain(data)


def _root(square: Fraction) -> Any:
    if (root := rational_root(square)) is not None:
        return root
    sympy = require("sympy")
    # Evaluating the root would try to factor numbers of any length.
    return sympy.sqrt(sympy.S(square), evaluate=max(square.as_integer_ratio()) < 10**18)


def _root_text(square: Fraction, write: Callable[[Fraction], str]) -> str:
    root = rational_root(square)
    return f"the square root of {write(square)}" if root is None else write(root)


@public
def max_margin(
    positive: PointSetLike,
    negative: PointSetLike | None = None,
    norm: float | str = 2,
    *,
    features: FeaturesLike = None,
    kernel: str | None = None,
    columns: Sequence[str] | None = None,
    floats: Floats = "auto",
    timeout: float | None = None,
    progress: Progress = False,
    **conditions: Unpack[Conditions],
) -> Margin:
    """Find the separating hyperplane that is farthest from the nearest point, exactly.

    Parameters
    ----------
    positive, negative
    norm : {1, 2, "inf", "sum"}
        The norm of that distance. With ``"sum"`` the margin is the least size of w.x + b, which
        needs ``bounds``.
    features, kernel : optional
        As for `separate`. The distance is measured among the features, or as the kernel does.
    columns, floats, timeout, progress
    **conditions
        The side conditions of `separate`.

    Returns
    -------
    Margin
        A `Separation` that also has the ``margin``, its square, the full ``width``, the ``support``
        vectors, their ``multipliers``, and the ``unit_weights``. If there is no hyperplane, it is
        false and has a ``witness``.

    Examples
    --------
    >>> best = max_margin([(1, 1)], [(0, 0), (0, 1), (1, 0)])
    >>> best.margin_squared, best.margin, best.support
    (Fraction(1, 8), sqrt(2)/4, Support(positive=(0,), negative=(1, 2)))
    >>> print(*max_margin([0], [-1, 1], kernel="poly:2").multipliers)
    2 1 1
    """
    norm = read_norm(norm, get_args(MarginNorm))
    if kernel is not None and norm != "2":
        raise Unsupported("a kernel measures Euclidean distances, so the norm must be 2")
    with watch("widening the margin", timeout, progress) as budget:
        with budget.enforced():
            problem = two_classes(positive, negative, columns, floats, conditions, features, kernel)
        if len(problem.blocks) < 2:
            raise InputError("a margin needs both positive and negative points")
        found = margin_of(problem, norm, budget)
    refuse_open_ends(positive, problem, found.witness._multipliers if found.witness else ())
    return found


def margin_of(problem: Problem, norm: MarginNorm, budget: Budget) -> Margin:
    best = best_margin(problem, norm, budget)
    if isinstance(best, Decision):
        return Margin(False, None, None, witness_of(problem, best.multipliers), problem, norm)
    square = best.margin if norm == "2" else best.margin**2
    plane, (least, places) = (best.unknowns[:-1], best.unknowns[-1]), _support(problem, best)
    support = Support(*problem.row_numbers(places))
    return Margin(True, *plane, None, problem, norm, square, support, not best.limit, best, least)


def margin_certificate(problem: Problem, norm: MarginNorm, best: MarginOptimum) -> Json:
    fields: Json = {"norm": norm, "margin": format_number(best.margin)}
    if norm != "sum":
        fields |= {"gap": format_numbers(best.gap), "limit": best.limit}
    return proofs.about(problem, "margin", best.unknowns, best.multipliers, **fields)


def _support(problem: Problem, best: MarginOptimum) -> tuple[Fraction, list[list[int]]]:
    """The least size of w.x + b, and the places in each group of the points that have it."""
    sides = []
    for _, point_set, weights, bias, scale in problem.forms(best.unknowns):
        indices, values, denominator = point_set.lowest(weights)
        lowest = (Fraction(int(values.min()), denominator) + bias) / scale
        sides.append((lowest, indices[values == values.min()].tolist()))
    least = min(value for value, _ in sides)
    return least, [places if value == least else [] for value, places in sides]


def _evened(
    problem: Problem, support: list[list[int]], found: dict[tuple[int, int], Fraction]
) -> dict[tuple[int, int], Fraction]:
    """The shortest multipliers on the support with the same weighted sum, if none is negative.

    They have the symmetries of the points, which the basic multipliers of a solver lack.
    """
    keys = [(group, place) for group, places in enumerate(support) for place in places]
    if len(keys) == len(found) or any(points.has_boxes for points in problem.sets):
        return found
    columns = list(zip(*(problem.row(ConstraintIndex(*key)) for key in keys)))
    basis = integer_matrix([columns[j] for j in spanning_rows(columns)])[0]
    given = fmpq_mat(len(keys), 1, [to_fmpq(found.get(key, 0)) for key in keys])
    shortest = basis.transpose() * fmpq_mat(basis * basis.transpose()).solve(basis * given)
    evened = dict(zip(keys, map(to_fraction, shortest.entries())))
    return {key: a for key, a in evened.items() if a} if min(evened.values()) >= 0 else found
