"""Whether a linear unit gives exactly the wanted values, and the least-squares fit."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpz_mat

from exactnn.base.arguments import checks_options
from exactnn.base.errors import InputError
from exactnn.base.numerals import format_linear, format_number, format_numbers, format_readable
from exactnn.base.result import Json
from exactnn.certificates.fields import certificate
from exactnn.exact import linear
from exactnn.exact.arithmetic import product
from exactnn.exact.rationals import Rationals, Vector
from exactnn.exact.reading import Floats
from exactnn.network.network import Network
from exactnn.separation import proofs
from exactnn.separation.cloud import Cloud
from exactnn.separation.hyperplane import Certified
from exactnn.separation.inputs import as_table
from exactnn.separation.tables.labels import label_text
from exactnn.separation.tables.table import Table

_SEARCHED = 400
"""Rows among which the shortest contradiction is looked for first."""


@dataclass(frozen=True, repr=False)
class LinearFit(Certified):
    """The weights and bias with the least squared error."""

    exact: bool
    """Whether they give every value exactly."""
    weights: Vector
    bias: Fraction
    mean_squared_error: Fraction
    contradiction: dict[int, Fraction] | None
    """Weights by row number with which the points cancel and the values do not. All are needed."""
    rank: int
    """Of the equations' left sides. If it is less than the unknowns, other weights fit as well."""
    has_bias: bool
    table: Table = field(compare=False)

    @property
    def squared_error(self) -> Fraction:
        """The sum over all rows."""
        return self.mean_squared_error * len(self.table)

    def to_network(self) -> Network:
        return Network.from_layers([([self.weights], [self.bias])])

    def _certificate(self) -> Json:
        points, weights = Cloud.of(self.table.inputs).texts(), []
        classes: list[Json] = []
        for label, indices in self.table.groups().items():
            rows = self.table.rows[indices].tolist()
            weights += [
                proofs.multiplier(len(classes), place, self.contradiction[row])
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

    def __str__(self) -> str:
        form = format_linear(self.weights, self.table.columns, self.bias)
        if self.contradiction is None:
            return f"Exact fit: {form}"
        rows = [f"(row {row})" for row in self.contradiction]
        return (
            f"No exact fit: in {format_linear(self.contradiction.values(), rows)} the points "
            f"cancel, but the values do not.\nLeast squares: {form}\n"
            f"Mean squared error: {format_readable(self.mean_squared_error)}"
        )

    def to_json(self) -> Json:
        data = {"exact": self.exact} | proofs.unit(self.weights, self.bias)
        data["mean_squared_error"] = format_number(self.mean_squared_error)
        data["squared_error"] = format_number(self.squared_error)
        if self.contradiction is not None:
            data["contradiction"] = {
                str(r): format_number(w) for r, w in self.contradiction.items()
            }
        return data | {"rank": self.rank, "columns": list(self.table.columns)}


@checks_options
def linear_fit(
    points: Any,
    values: Any = None,
    *,
    bias: bool = True,
    columns: Sequence[str] | None = None,
    floats: Floats = "auto",
) -> LinearFit:
    """Fit w.x + b to the values by exact least squares, and say why the error is not 0.

    A Table or a frame may stand alone. Where columns depend on each other, the later ones get the
    weight 0.

    >>> linear_fit([(0, 0), (0, 1), (1, 0), (1, 1)], [0, 1, 1, 0])
    No exact fit: in (row 0) - (row 1) - (row 2) + (row 3) the points cancel, but the values do not.
    Least squares: 1/2
    Mean squared error: 1/4
    """
    table = as_table(points, values, columns, floats)
    if len(table.label_columns) != 1:
        raise InputError(f"a fit takes one value for each row, not {len(table.label_columns)}")
    table = table.take(np.flatnonzero(table.care[:, 0]))
    if not len(table):
        raise InputError("there is no row with a value")
    bias = bool(bias)
    ones = Rationals(np.ones((len(table), int(bias)), dtype=np.int64))
    data = Rationals.concatenate([ones, table.inputs, table.outputs], axis=1)
    moments = product(data.T, data).fractions()
    gram, right = moments[:-1, :-1], moments[:-1, -1].tolist()
    solution = linear.solve(gram, right)
    assert solution is not None, "the normal equations always have a solution"
    error = (moments[-1, -1] - linear.dot(solution, right)) / len(table)
    clash = None
    if error:
        clash = {
            int(table.rows[i]): Fraction(w) for i, w in _contradiction(data.integers[0]).items()
        }
    weights, constant = solution[int(bias) :], solution[0] if bias else Fraction(0)
    return LinearFit(not error, weights, constant, error, clash, linear.rank(gram), bias, table)


def _contradiction(equations: np.ndarray) -> dict[int, int]:
    """Few inconsistent rows (a, value): one, and the independent rows that make it up."""
    chosen = _twins(equations) or list(range(min(len(equations), _SEARCHED)))
    while True:
        left, right = equations[chosen, :-1], equations[chosen, -1].tolist()
        solution = linear.solve(left, right)
        if solution is None:
            break
        # A row that this solution fails is inconsistent with the chosen ones, or raises their rank.
        vector = linear.cleared([*solution, -1])[0]
        residuals = linear.integer_matrix(equations)[0] * fmpz_mat(len(vector), 1, vector)
        chosen.append(next(row for row, miss in enumerate(residuals.entries()) if miss))
    clashes = [weights for weights in linear.nullspace(left.T) if linear.dot(weights, right)]
    shortest = max(clashes, key=lambda weights: weights.count(0))
    return dict(sorted((row, weight) for row, weight in zip(chosen, shortest) if weight))


def _twins(equations: np.ndarray) -> list[int]:
    """Two rows with the same point and different values, if there are such."""
    first: dict[tuple[int, ...], int] = {}
    for index, (*point, value) in enumerate(equations.tolist()):
        twin = first.setdefault(tuple(point), index)
        if twin != index and equations[twin, -1] != value:
            return [twin, index]
    return []
