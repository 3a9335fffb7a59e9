"""Whether a linear unit gives exactly the wanted values, and the least-squares fit."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import InputError, LimitError
from exactnn.base.long_steps import in_child_process, is_long_solve
from exactnn.base.numerals import (
    Verbatim,
    format_linear,
    format_number,
    format_numbers,
    format_readable,
)
from exactnn.base.public import public
from exactnn.base.result import Json
from exactnn.certificates.fields import certificate
from exactnn.exact import linear
from exactnn.exact.arithmetic import add, product
from exactnn.exact.rationals import Rationals, Vector, largest
from exactnn.exact.reading import Floats
from exactnn.lp.basis import spanning_rows
from exactnn.network.network import Network
from exactnn.runtime.progress import Progress, watch
from exactnn.separation import proofs
from exactnn.separation.inputs import ClassesLike, labelled_table
from exactnn.separation.points import PointSet
from exactnn.separation.proofs import Certified
from exactnn.separation.solver import check_size
from exactnn.tables.columns import names_for
from exactnn.tables.labels import label_text
from exactnn.tables.table import LabelsLike, Table

MAX_FIT_WORK = 2**35
"""The most for columns, times rank squared, times the bits of the normal equations."""

_SEARCHED = 400
"""The most rows among which the shortest contradiction is looked for."""
_SEARCHED_WORK = 2**28
"""It is fewer where each costs a long exact solution."""
_PRODUCTS_AT_ONCE = 2**24


@dataclass(frozen=True, repr=False)
class LinearFit(Certified):
    """The weights and the bias with the least squared error.

    Attributes
    ----------
    exact : bool
        Whether they give every value exactly. It is also the result's truth value.
    weights, bias : tuple of Fraction, Fraction
        The fit w.x + b.
    mean_squared_error : Fraction
        Over all rows that have a value.
    contradiction : dict of int to Fraction, or None
        If not exact: weights by row number with which the points cancel and the values do not.
        None of those rows can be left out.
    rank : int
        Of the equations. If it is less than the number of unknowns, other weights fit as well.
    has_bias : bool
        Whether the bias was free.
    table : Table
        The rows that were fitted.

    Examples
    --------
    >>> linear_fit([0, 1, 2], [1, 3, 5])
    Exact fit: 2*x1 + 1
    """

    exact: bool
    weights: Vector
    bias: Fraction
    mean_squared_error: Fraction
    contradiction: dict[int, Fraction] | None
    rank: int
    has_bias: bool
    table: Table = field(compare=False)

    _JSON = ("exact", "weights", "bias", "mean_squared_error", "squared_error", "rank", "columns")
    _JSON_IF_SET = ("contradiction",)

    def __bool__(self) -> bool:
        return self.exact

    @property
    def squared_error(self) -> Fraction:
        """The sum over all rows."""
        return self.mean_squared_error * len(self.table)

    def to_network(self) -> Network:
        """The fit as one linear unit, with the names of the columns."""
        names = names_for(self.table.columns, self.table.label_columns, [1])
        return Network.from_layers([([self.weights], [self.bias])], **names)

    def _certificate(self) -> Json:
        points, weights = PointSet.of(self.table.inputs).texts(), []
        classes: list[Json] = []
        for label, indices in self.table.groups().items():
            rows = self.table.rows[indices].tolist()
            weights += [
                proofs.multiplier_json(len(classes), place, self.contradiction[row])
                for place, row in enumerate(rows)
                if self.contradiction and row in self.contradiction
            ]
            members = [points[index] for index in indices.tolist()]
            classes.append({"labels": [label_text(label)], "rows": rows, "points": members})
        return certificate(
            "linear_fit",
            columns=list(self.table.columns),
            label_columns=list(self.table.label_columns),
            classes=classes,
            weights=format_numbers(self.weights),
            **({"bias": format_number(self.bias)} if self.has_bias else {}),
            mean_squared_error=format_number(self.mean_squared_error),
            multipliers=weights,
        )

    def _printed_formulas(self) -> list[str]:
        return [format_linear(self.weights, self.table.columns, self.bias)]

    def __str__(self) -> str:
        (form,) = self._printed_formulas()
        if self.contradiction is None:
            return f"Exact fit: {form}"
        rows = [Verbatim(f"(row {row})") for row in self.contradiction]
        return (
            f"No exact fit: in {format_linear(self.contradiction.values(), rows)} the points "
            f"cancel, but the values do not.\nLeast squares: {form}\n"
            f"Mean squared error: {format_readable(self.mean_squared_error)}"
        )

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the inputs."""
        return self.table.columns


@public
def linear_fit(
    points: ClassesLike,
    values: LabelsLike | None = None,
    *,
    bias: bool = True,
    columns: Sequence[str] | None = None,
    floats: Floats = "auto",
    timeout: float | None = None,
    progress: Progress = False,
) -> LinearFit:
    """Fit w.x + b to values by exact least squares, and prove why the error is not 0.

    Where columns depend on each other, the later ones get the weight 0.

    Parameters
    ----------
    points : ClassesLike
        The points, one to a row. A `Table` or a frame may stand alone, with its values last.
    values : LabelsLike, optional
        The number that is wanted at each point. None asks for nothing.
    bias : bool
        False fits w.x alone.
    columns, floats, timeout, progress

    Returns
    -------
    LinearFit
        The ``weights``, ``bias`` and ``mean_squared_error``. It is true if the fit is ``exact``,
        and otherwise has a ``contradiction``.

    Examples
    --------
    >>> linear_fit([(0, 0), (0, 1), (1, 0), (1, 1)], [0, 1, 1, 0])
    No exact fit: in (row 0) - (row 1) - (row 2) + (row 3) the points cancel, but the values do not.
    Least squares: 1/2
    Mean squared error: 1/4
    """
    table = labelled_table(points, values, columns, floats)
    if len(table.label_columns) != 1:
        raise InputError(f"a fit takes one value for each row, not {len(table.label_columns)}")
    table = table.take(np.flatnonzero(table.care[:, 0]))
    if not len(table):
        raise InputError("there is no row with a value")
    check_size(len(table.columns) + bias)
    ones = Rationals(np.ones((len(table), int(bias)), dtype=np.int64))
    equations, scale = Rationals.concatenate([ones, table.inputs, table.outputs], axis=1).integers
    if (work := _work(equations)) > MAX_FIT_WORK:
        raise LimitError(
            f"the exact fit of {len(table.columns):,} columns of these numbers is past the limit: "
            f"its work is {work:,}, and may be {MAX_FIT_WORK:,}"
        )
    with watch("fitting", timeout, progress) as budget:
        used = list(range(size := equations.shape[1] - 1))
        if len(table) < size:  # Columns that depend on earlier ones need no normal equation.
            used = linear.independent_rows(equations[:, :-1].T)
            equations = equations[:, [*used, -1]]
        products = _gram_matrix(equations, budget)
        gram, right = products[:-1, :-1], products[:-1, -1].tolist()
        is_long = is_long_solve(len(gram), largest(gram).bit_length(), budget)
        solve = partial(in_child_process, budget, linear.solve) if is_long else linear.solve
        solution = solve(gram, right)
        assert solution is not None, "the normal equations always have a solution"
        missed = int(products[-1, -1]) - linear.dot(solution, right)
        error = Fraction(missed, scale**2 * len(table))
        budget.check()
        rank, contradiction = linear.rank(gram), None
        if error:
            factors = _repeated_point(equations) or _contradiction(equations, budget)
            contradiction = {
                int(table.rows[index]): Fraction(factor) for index, factor in factors.items()
            }
    found = dict(zip(used, solution))
    numbers = tuple(found.get(column, Fraction(0)) for column in range(size))
    weights, constant = numbers[int(bias) :], numbers[0] if bias else Fraction(0)
    return LinearFit(not error, weights, constant, error, contradiction, rank, bias, table)


def _work(equations: np.ndarray) -> int:
    rows, columns = equations.shape
    return columns * min(rows, columns) ** 2 * (rows * largest(equations) ** 2).bit_length()


def _gram_matrix(equations: np.ndarray, budget: Budget) -> np.ndarray:
    """The product of every two columns."""
    total, step = Rationals.of(0), max(64, _PRODUCTS_AT_ONCE // equations.shape[1] ** 2)
    for start in range(0, len(equations), step):
        budget.check()
        budget.report(start / len(equations))
        part = Rationals(equations[start : start + step])
        total = add(product(part.T, part), total)
    budget.check()
    return total.values


def _contradiction(equations: np.ndarray, budget: Budget) -> dict[int, int]:
    """Few inconsistent rows (a, value): one, and the independent rows that make it up."""
    left, right = equations[:, :-1], equations[:, -1]
    basis = spanning_rows(left)
    solution = linear.solve(left[basis], right[basis].tolist())
    assert solution is not None, "independent rows always have a solution"
    budget.check()
    vector = Rationals.of([*solution, -1]).reshape(-1, 1)
    missed = np.flatnonzero(product(Rationals(equations), vector).values)
    chosen = basis + missed[: min(_SEARCHED, _SEARCHED_WORK // _work(equations) + 1)].tolist()
    budget.check()
    shortest = max(linear.nullspace(left[chosen].T), key=lambda factors: factors.count(0))
    return dict(sorted((row, factor) for row, factor in zip(chosen, shortest) if factor))


def _repeated_point(equations: np.ndarray) -> dict[int, int]:
    """Two rows with the same point and different values, if there are such."""
    first: dict[tuple[int, ...], int] = {}
    for index, (*point, value) in enumerate(equations.tolist()):
        earlier = first.setdefault(tuple(point), index)
        if any(point) and equations[earlier, -1] != value:  # At the origin one row is enough.
            return {earlier: -1, index: 1}
    return {}
