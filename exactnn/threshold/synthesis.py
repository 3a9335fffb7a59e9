"""The fewest hidden threshold units that give a table's answers."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import InputError, LimitError, OutOfTime
from exactnn.exact.linear import primitive
from exactnn.exact.rationals import Number, Rationals
from exactnn.network.names import unused_name
from exactnn.network.network import Network
from exactnn.separation.hyperplane import separate
from exactnn.separation.solver import check_size
from exactnn.tables.columns import names_for
from exactnn.tables.table import Table
from exactnn.threshold.peeling import Design, Specification, peel, prune
from exactnn.threshold.search import Encoding, SatSearch
from exactnn.threshold.units import ThresholdUnit

MAX_SYNTHESIS_ROWS = 100_000

_SEARCHES = 4
"""How many numbers of units are searched side by side."""
_TIME_SLICE = 0.02
"""Seconds for which one search runs before the next has its turn."""


def fewest_thresholds(table: Table, skips: bool, budget: Budget) -> tuple[Network, int, int]:
    """A network that fires as the table does, its number of hidden units, and a lower bound."""
    spec = _specification(table, skips)
    design, lower = spec.completed([], budget), 0
    if design is None:
        # Without skips, an output that reads one hidden unit is that unit, or its negation.
        lower = 1 if skips or len(table.label_columns) > 1 else 2
        design, lower = _close_gap(spec, _first_design(spec, budget), lower, budget)
    return _network(table, spec, _rounded(spec, design, budget)), len(design.hidden), lower


def _specification(table: Table, skips: bool) -> Specification:
    """Equal rows are merged, and those that ask for nothing are left out."""
    if len(table) > MAX_SYNTHESIS_ROWS:
        raise LimitError(f"{len(table):,} rows are past the limit of {MAX_SYNTHESIS_ROWS:,}")
    check_size(len(table.columns) + 1, len(table.columns) + 1)  # The basis of each LP.
    on, off = table.fires, table.care & ~table.fires
    values = table.inputs.integers[0]
    places: dict[tuple[int, ...], int] = {}
    merged = np.array([places.setdefault(tuple(row), len(places)) for row in values.tolist()])
    sides = np.zeros((2, len(places), on.shape[1]), dtype=bool)
    for side, wanted in zip(sides, (on, off)):
        np.logical_or.at(side, merged, wanted)
    for place, column in np.argwhere(sides.all(axis=0))[:1]:
        first, second = sorted(table.rows[(merged == place) & s[:, column]][0] for s in (on, off))
        raise InputError(
            f"rows {first} and {second} have the same inputs but different labels, so no network "
            "gives both"
        )
    asked = sides.any(axis=(0, 2))
    points = values[np.unique(merged, return_index=True)[1]]
    return Specification(points[asked], sides[0, asked], sides[1, asked], skips)


def _first_design(spec: Specification, budget: Budget) -> Design:
    """The better of the plain and the widened peeling, pruned. It leaves time for the search."""
    designs = [peel(spec, budget, None, scatter=True)]
    with suppress(OutOfTime):
        designs.append(peel(spec, budget, Budget(budget.remaining / 4), scatter=False))
    allowance = Budget(budget.remaining / 2)
    designs.sort(key=lambda design: len(design.hidden))
    pruned = [prune(spec, design, allowance) for design in designs]
    return min(pruned, key=lambda design: len(design.hidden))


def _close_gap(spec: Specification, best: Design, lower: int, budget: Budget) -> tuple[Design, int]:
    """Search several counts in turn. One that is refuted rules out all smaller ones too."""
    searches: dict[int, SatSearch] = {}
    with ExitStack() as stack, suppress(OutOfTime):
        while lower < len(best.hidden):
            upper = len(best.hidden)
            budget.report(None, f"between {lower} and {upper} hidden units")
            for units in range(lower, min(upper, lower + _SEARCHES)):
                if units not in searches:
                    searches[units] = stack.enter_context(
                        closing(SatSearch(spec, units, Encoding()))
                    )
                search, time_slice = searches[units], Budget(_TIME_SLICE)
                while not (search.refuted or search.design or time_slice.expired):
                    budget.check()
                    search.step(budget)
                if search.refuted or search.design:
                    lower = units + 1 if search.refuted else lower
                    best = prune(spec, search.design, budget) if search.design else best
                    break
    return best, lower


def _rounded(spec: Specification, design: Design, budget: Budget) -> Design:
    """The same units on these rows, in small numbers as far as a moment's work finds them."""
    allowance = Budget(min(2, budget.remaining + 0.25))

    def small(unit: ThresholdUnit, points: np.ndarray, cared: np.ndarray) -> ThresholdUnit:
        fires = unit.fires(points)
        with suppress(OutOfTime):
            allowance.check()
            sides = (Rationals(points[cared & side]) for side in (fires, ~fires))
            cut = separate(*sides, fires=">", timeout=allowance.remaining)
            *weights, bias = primitive([*(cut.weights or ()), cut.bias or 0])
            return ThresholdUnit(tuple(weights), bias)
        return unit

    if not spec.points.size:
        return design
    features, cared = spec.features(design.hidden), spec.on | spec.off
    return Design(
        [small(unit, spec.points, cared.any(axis=1)) for unit in design.hidden],
        [small(unit, features, column) for unit, column in zip(design.outputs, cared.T)],
    )


def _network(table: Table, spec: Specification, design: Design) -> Network:
    """The units, with the inputs back on their own scale."""
    size, scale = len(table.columns), table.inputs.integers[1]

    def rows(units: list[ThresholdUnit], scaled: int) -> list[tuple[int, ...]]:
        return [
            primitive([*(scale * w for w in u.weights[:scaled]), *u.weights[scaled:], u.bias])
            for u in units
        ]

    last = rows(design.outputs, size if spec.skips or not design.hidden else 0)
    return one_hidden_layer(table, rows(design.hidden, size), last, "step>", "step>", spec.skips)


def one_hidden_layer(
    table: Table,
    hidden: Sequence[Sequence[Number]],
    outputs: Sequence[Sequence[Number]],
    activation: str,
    output_activation: str,
    skips: bool,
) -> Network:
    """A network with a table's names, from the weights and then the bias of each unit."""
    matrices = [(Rationals.of(hidden), activation)] if hidden else []
    matrices.append((Rationals.of(outputs), output_activation))
    layers = [(matrix[:, :-1], matrix[:, -1], kind) for matrix, kind in matrices]
    names = names_for(table.columns, table.label_columns, [len(outputs)])
    if hidden:
        taken = {*names["input_names"], *names["unit_names"][0]}
        names["unit_names"].insert(0, [unused_name(f"h{k + 1}", taken) for k in range(len(hidden))])
    return Network.from_layers(layers, skips=skips, **names)
