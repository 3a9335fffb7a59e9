"""The hyperplane with the largest margin."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any, Unpack, get_args

from exactnn.base.arguments import read_norm
from exactnn.base.budget import Budget
from exactnn.base.errors import InputError, require
from exactnn.base.numerals import format_number, format_numbers, format_readable
from exactnn.base.result import Json
from exactnn.exact.rationals import rational_root
from exactnn.exact.reading import Floats
from exactnn.runtime.progress import Progress, watch
from exactnn.separation import proofs
from exactnn.separation.hyperplane import Separation, Witness, refuse_open_ends
from exactnn.separation.inputs import Conditions, two_classes
from exactnn.separation.results import Support
from exactnn.separation.solver import Answer, decide
from exactnn.separation.task import Task
from exactnn.separation.widest import Norm, Widest, widest


@dataclass(frozen=True, repr=False)
class Margin(Separation):
    """A Separation whose hyperplane is as far as can be from the nearest point."""

    norm: Norm = "2"
    margin_squared: Fraction | None = None
    """The square of the margin, which is rational in every norm. None if not separable."""
    support: Support | None = None
    """All points at exactly the margin."""
    attained: bool = True
    """False if the bounds let the weights only approach this plane, by growing without end."""
    best: Widest | None = field(default=None, compare=False)

    @property
    def margin(self) -> Any:
        """Half the width of the gap: a Fraction, or a sympy square root where it is irrational."""
        if self.margin_squared is None:
            return None
        root = rational_root(self.margin_squared)
        if root is not None:
            return root
        sympy = require("sympy")
        # Evaluating the root would try to factor numbers of any length.
        square = sympy.Rational(*self.margin_squared.as_integer_ratio())
        return sympy.sqrt(square, evaluate=max(square.p, square.q) < 10**18)

    def _certificate(self) -> Json:
        if self.best is None:
            return super()._certificate()
        return margin_certificate(self.task, self.norm, self.best)

    def __str__(self) -> str:
        if self.best is None or self.support is None:
            return super().__str__()
        size = format_readable(self.best.margin)
        if self.norm == "2":
            root = rational_root(self.best.margin)
            size = f"the square root of {size}" if root is None else format_readable(root)
        names = {"2": "Euclidean margin", "sum": "margin of the sums"}
        name = names.get(self.norm, f"margin in the {self.norm}-norm")
        limit = "" if self.attained else "\nThe bounds let the weights only approach this plane."
        sides = [", ".join(map(str, rows)) or "none" for rows in self.support]
        return (
            f"{super().__str__()}\nThe largest {name} is {size}.{limit}\n"
            f"Support: positive {sides[0]}; negative {sides[1]}."
        )

    def to_json(self) -> Json:
        data = super().to_json() | {"norm": self.norm}
        if self.margin_squared is not None and self.support is not None:
            root = rational_root(self.margin_squared)
            data["margin"] = None if root is None else format_number(root)
            data["margin_squared"] = format_number(self.margin_squared)
            data["attained"] = self.attained
            data["support"] = self.support.to_json()
        return data


def max_margin(
    positive: Any,
    negative: Any = None,
    norm: Any = 2,
    *,
    columns: Sequence[str] | None = None,
    floats: Floats = "auto",
    timeout: float | None = None,
    progress: Progress = False,
    **conditions: Unpack[Conditions],
) -> Margin:
    """Find the separating hyperplane that is farthest from the nearest point, exactly.

    ``norm`` measures that distance: 1, 2 or ``"inf"``. With ``"sum"`` the margin is the least
    distance of the unit's sum from its threshold, which needs ``bounds``. Points and side
    conditions are those of ``separate``, and so is the answer if there is no hyperplane.

    >>> best = max_margin([(1, 1)], [(0, 0), (0, 1), (1, 0)])
    >>> best.margin_squared, best.margin, best.support
    (Fraction(1, 8), sqrt(2)/4, Support(positive=(0,), negative=(1, 2)))
    """
    norm = read_norm(norm, get_args(Norm))
    task = two_classes(positive, negative, columns, floats, conditions)
    if len(task.blocks) < 2:
        raise InputError("a margin needs both positive and negative points")
    with watch("widening the margin", timeout, progress) as budget:
        best = best_margin(task, norm, budget)
    if isinstance(best, Answer):
        refuse_open_ends(positive, task, best.shares)
        return Margin(False, None, None, Witness.of(task, best.shares), task, norm)
    square = best.margin if norm == "2" else best.margin**2
    plane, support = (best.unknowns[:-1], best.unknowns[-1]), _support(task, best)
    return Margin(True, *plane, None, task, norm, square, support, not best.limit, best)


def best_margin(task: Task, norm: Norm, budget: Budget) -> Widest | Answer:
    """The widest margin, or the witness that the task has no solution."""
    strict = decide(replace(task, fires=None), budget)
    if strict.unknowns is not None:
        return widest(task, norm, budget)
    touching = strict if task.fires is None else decide(task, budget)
    if touching.unknowns is None:
        return touching
    mass = sum(share.weight for share in strict.shares)
    shares = tuple(share._replace(weight=share.weight / mass) for share in strict.shares)
    return Widest(Fraction(0), touching.unknowns, shares, (Fraction(0),) * len(task.columns))


def margin_certificate(task: Task, norm: Norm, best: Widest) -> Json:
    fields: Json = {"norm": norm, "margin": format_number(best.margin)}
    if norm != "sum":
        fields |= {"gap": format_numbers(best.gap), "limit": best.limit}
    units, shares = proofs.units(task, best.unknowns), proofs.multipliers(task, best.shares)
    return proofs.about(task, "margin", units=units, multipliers=shares, **fields)


def _support(task: Task, best: Widest) -> Support:
    sides = []
    for block, cloud, weights, bias, _ in task.forms(best.unknowns):
        indices, values, denominator = cloud.lowest(weights)
        rows = task.groups[block.group].rows[indices[values == values.min()]]
        sides.append((Fraction(int(values.min()), denominator) + bias, tuple(rows.tolist())))
    least = min(value for value, _ in sides)
    return Support(*(rows if value == least else () for value, rows in sides))
