"""The values of several unknown weights with which a network meets a table."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal, TypeAlias

from exactnn.base.budget import Budget
from exactnn.base.errors import InputError, LimitError, OutOfTime
from exactnn.base.like import NumberLike
from exactnn.base.numerals import counted, format_number
from exactnn.base.public import public
from exactnn.base.result import Result
from exactnn.exact.intervals import Interval
from exactnn.exact.rationals import Vector
from exactnn.exact.reading import Floats
from exactnn.geometry.sets import PolyhedralSet, Polyhedron
from exactnn.geometry.unions.merging import merged
from exactnn.network.names import read_names
from exactnn.network.network import Network, as_network
from exactnn.runtime.progress import Progress, watch
from exactnn.synthesis.demands import Demand
from exactnn.synthesis.families import Family, formula_family, network_family
from exactnn.synthesis.line_sets import as_piece, intervals_of, values_meeting
from exactnn.synthesis.ranges import Unknown, read_unknowns
from exactnn.synthesis.sign_systems import short_point
from exactnn.synthesis.univariate import condition
from exactnn.synthesis.weight_search import WeightSearch
from exactnn.tables.table import TruthTableLike

MAX_SOLUTIONS = 200_000
"""The most points, or polyhedra, that are listed."""

_SHOWN = 20

AllowedLike: TypeAlias = Interval | Iterable[NumberLike | None] | None
"""None for any number, a tuple for a range, or a set."""


@dataclass(frozen=True, repr=False, eq=False)
class WeightSolution(Result):
    """Values of the unknowns that meet a table. It is true if there are some.

    Attributes
    ----------
    values : dict or None
        One solution, as a Fraction for each unknown. It has been checked exactly on every row.
    solutions : list of dict, PolyhedralSet or None
        With ``all=True``, every solution: a sorted list if all unknowns are from finite sets, and
        else a set with an axis for each unknown. After a timeout, those that were found.
    status : {"finished", "timeout"}
        Whether the search came to its end.
    network : Network or None
        The network with ``values`` put in.

    Examples
    --------
    >>> found = solve_weights("step(a*x + a*y > 1)", "0001", {"a": None}, all=True)
    >>> found.intervals, found.network([1, 1])
    (((1/2, 1],), (Fraction(1, 1),))
    """

    values: dict[str, Fraction] | None
    solutions: list[dict[str, Fraction]] | PolyhedralSet | None
    status: Literal["finished", "timeout"]
    network: Network | None = None

    _JSON = ("status", "found", "values")
    _JSON_IF_SET = ("solutions", "intervals")

    @property
    def found(self) -> bool | None:
        """Whether there is a solution. None if time ran out before that was known."""
        return self.values is not None or (None if self.status == "timeout" else False)

    @cached_property
    def intervals(self) -> tuple[Interval, ...] | None:
        """``solutions`` from left to right, if they are a set with one axis."""
        if isinstance(self.solutions, PolyhedralSet) and self.solutions.ambient_dimension == 1:
            return intervals_of(self.solutions.pieces)
        return None

    def __bool__(self) -> bool:
        if self.found is None:
            raise OutOfTime("time ran out before it was decided whether any values meet the table")
        return self.found

    def __str__(self) -> str:
        return self.format()

    def format(self, most: int | None = _SHOWN) -> str:
        """The answer, with at ``most`` so many of a list of solutions."""
        if self.values is None:
            if self.found is None:
                return "out of time: it is not decided whether any values meet the table"
            return "no values of the unknowns meet the table"
        if self.solutions is None:
            return f"the table is met for {_assignment(self.values)}"
        met = (
            "the table is met just"
            if self.status == "finished"
            else "out of time: the table is met at least"
        )
        if self.intervals is not None:
            (name,) = self.values
            return f"{met} for {' or '.join(condition(name, each) for each in self.intervals)}"
        if isinstance(self.solutions, PolyhedralSet):
            return f"{met} on\n{_in_few_pieces(self.solutions)}"
        lines = [f"  {_assignment(each)}" for each in self.solutions[:most]]
        lines += [f"  and {len(self.solutions) - len(lines):,} more"] * (
            len(lines) < len(self.solutions)
        )
        return "\n".join([f"{met} for {counted(len(self.solutions), 'choice')}:", *lines])


def _in_few_pieces(area: PolyhedralSet) -> PolyhedralSet:
    """The search cuts the set wherever a unit switches."""
    if len(area.pieces) > _SHOWN:
        return area
    return PolyhedralSet.of_pieces(merged(area.pieces), area.ambient_dimension, True, area.names)


def _assignment(values: Mapping[str, Fraction]) -> str:
    return ", ".join(f"{name} = {format_number(x)}" for name, x in values.items())


@public
def solve_weights(
    network: Network | str,
    table: TruthTableLike,
    unknowns: Mapping[str, AllowedLike] | Sequence[str],
    *,
    all: bool = False,
    level: NumberLike | None = None,
    inputs: Sequence[str] | None = None,
    floats: Floats = "auto",
    timeout: float | None = None,
    progress: Progress = False,
) -> WeightSolution:
    """Find values of unknown weights with which a network meets a table, or prove there are none.

    At a row of the table the inputs are numbers, so the outputs are a network of the unknowns, and
    the solutions are a union of polyhedra. That fails where two unknowns multiply, as those of two
    layers do. One of the two must then be from a finite set, and is branched on. The work grows
    exponentially with the number of unknowns, unless they all belong to linear or step outputs.

    Parameters
    ----------
    network : Network or str
        A network, or a formula as for `Network.from_expression` in which unknowns stand for
        numbers. An unknown may be used many times, but not in a divisor or as a unit's parameter.
    table : TruthTableLike
        The outputs that are wanted, as for `implements`.
    unknowns : dict, or list of str
        For each name: None if it is free, a tuple (low, high) or an `Interval` for a range, in
        which an end may be None, or a set or a ``range`` of numbers. A list names free unknowns.
        For a network, a name is that of a weight, as in `unknown_weight`: ``"x->h"``, ``"bias->h"``
        or ``"threshold->h"``. Tied weights are written ``"x->h = y->h"``.
    all : bool
        Whether to find every solution.
    level : NumberLike, optional
        As in `implements`: outputs must be above it just on the positive rows.
    inputs : sequence of str, optional
        The inputs of a formula, in order. By default its other names, sorted.
    floats, timeout, progress

    Returns
    -------
    WeightSolution
        Whether values were ``found``, the ``values``, their ``network``, and all ``solutions``.
        That there are none is proved in exact arithmetic, but has no certificate.

    Raises
    ------
    Unsupported
        If two unknowns multiply and neither is from a finite set, or if a unit is smooth.

    See Also
    --------
    unknown_weight : The output as a function of one weight.
    synthesize : The fewest hidden units, with all weights free.

    Examples
    --------
    >>> signs = dict.fromkeys("abcd", {-1, 0, 1})
    >>> solve_weights("relu(a*x + b*y) + relu(c*x + d*y)", "0110", signs, all=True)
    the table is met just for 2 choices:
      a = -1, b = 1, c = 1, d = -1
      a = 1, b = -1, c = -1, d = 1
    """
    with watch("solving", timeout, progress) as budget:
        read = read_unknowns(unknowns, floats)
        names = [unknown.name for unknown in read]
        if isinstance(network, str):
            family = formula_family(network, names, None if inputs is None else read_names(inputs))
        elif inputs is not None:
            raise InputError("inputs= goes with a formula")
        else:
            family = network_family(as_network(network), names)
        return solution_of(family, read, table, level, all, floats, budget)


def solution_of(
    family: Family,
    unknowns: Sequence[Unknown],
    table: TruthTableLike,
    level: NumberLike | None,
    every: bool,
    floats: Floats,
    budget: Budget,
) -> WeightSolution:
    """`solve_weights`, once the network and the unknowns have been read."""
    family.outline.refuse_smooth("the exact set of values of a weight")
    demand = Demand.of(family.outline, table, level, floats)
    found: list[Any] = []
    status: Literal["finished", "timeout"] = "finished"
    try:
        with budget.enforced():
            for each in _solutions(family, unknowns, demand, every, budget):
                found.append(each)
                if len(found) > MAX_SOLUTIONS:
                    raise LimitError(f"the solutions are past the limit of {MAX_SOLUTIONS:,}")
    except OutOfTime:
        status = "timeout"
    names = tuple(unknown.name for unknown in unknowns)
    solutions: list[dict[str, Fraction]] | PolyhedralSet | None = None
    if every and all(unknown.choices for unknown in unknowns):
        solutions = [dict(zip(names, point)) for point in sorted(found)]
    elif every:
        solutions = PolyhedralSet.of_pieces(found, len(names), False, names)
    if not found:
        return WeightSolution(None, solutions, status)
    point = short_point(found[0]) if isinstance(found[0], Polyhedron) else found[0]
    member = family.member(point)
    if not demand.is_met_by(member):
        raise AssertionError("the weights that were found are wrong on their table")
    return WeightSolution(dict(zip(names, point)), solutions, status, member)


def _solutions(
    family: Family, unknowns: Sequence[Unknown], demand: Demand, every: bool, budget: Budget
) -> Iterator[Vector | Polyhedron]:
    if len(family.places) == 1 and not unknowns[0].choices:
        met = values_meeting(family.outline, family.places[0], demand, budget)
        pieces = (as_piece(each) & as_piece(unknowns[0].span) for each in met)
        yield from (piece for piece in pieces if not piece.is_empty)
    else:
        yield from WeightSearch(family.computation(), demand, unknowns, every, budget).solutions()
