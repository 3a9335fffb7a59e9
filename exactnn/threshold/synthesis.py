"""The fewest hidden threshold units that give a table's answers."""

from __future__ import annotations

from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import InputError, LimitError, OutOfTime
from exactnn.base.numerals import counted, format_linear, format_names
from exactnn.base.public import public
from exactnn.base.result import Json, Result
from exactnn.exact.linear import primitive
from exactnn.exact.rationals import Rationals
from exactnn.exact.reading import Floats
from exactnn.network.names import unused_name
from exactnn.network.network import Network
from exactnn.runtime.progress import Progress, watch
from exactnn.separation.hyperplane import separate
from exactnn.separation.solver import check_size
from exactnn.tables.columns import names_for
from exactnn.tables.labels import Label, ask_for_positive, label_text
from exactnn.tables.table import Table, TruthTableLike
from exactnn.tables.truth_tables import InputsLike, as_table
from exactnn.threshold.peeling import Design, Specification, peel, prune
from exactnn.threshold.search import Encoding, SatSearch
from exactnn.threshold.units import ThresholdUnit

DEFAULT_TIMEOUT = 60.0
MAX_SYNTHESIS_ROWS = 100_000

_SEARCHES = 4
"""How many numbers of units are searched side by side."""
_TIME_SLICE = 0.02
"""Seconds for which one search runs before the next has its turn."""


@dataclass(frozen=True, repr=False)
class Synthesis(Result):
    """A network of threshold units that is right on every row, and what is known of its size.

    Attributes
    ----------
    hidden : int
        Its number of hidden units. With 0, the outputs read the inputs.
    at_least : int
        No network of this kind has fewer. That is proved exactly, given that the SAT solver is
        right, but has no certificate.
    skips : bool
        Whether the outputs may read the inputs too.
    positive : str or None
        The label on which outputs fire.
    undecided : tuple
        The table's two labels, if only their sort order made one of them positive.

    Examples
    --------
    >>> found = synthesize("01101001", skips=True)
    >>> found.hidden, found.minimal, found.network.shape
    (1, True, (3, 1, 1))
    """

    _network: Network
    hidden: int
    at_least: int
    skips: bool
    positive: str | None = None
    undecided: tuple[Label, ...] = ()

    _JSON = ("status", "hidden", "minimal", "at_least", "skips", "positive")

    @property
    def network(self) -> Network:
        """The network itself, for which the table's positive label must be decided."""
        ask_for_positive(self.undecided)
        return self._network

    @property
    def minimal(self) -> bool:
        """True if it is proved exactly that no fewer will do; else this is the best found."""
        return self.hidden == self.at_least

    @property
    def status(self) -> Literal["finished", "timeout"]:
        """It is "timeout" unless the count is proved ``minimal``."""
        return "finished" if self.minimal else "timeout"

    def __str__(self) -> str:
        size = counted(self.hidden, "hidden unit")
        kind = "with skip connections" if self.skips else "without skip connections"
        verdict = "the fewest, proved exactly"
        if not self.minimal:
            verdict = f"the best found in the time; at least {self.at_least} are needed"
        lines = [f"{size}, {kind}: {verdict}", *_unit_lines(self._network)]
        if self.positive not in (None, "1"):
            lines.append(f"The positive label is {self.positive}.")
        return "\n".join(lines)

    def to_json(self) -> Json:
        """As for any result. The ``network`` fires on ``positive``, even if that is undecided."""
        return super().to_json() | {"network": self._network.to_json()}


@public
def synthesize(
    table: TruthTableLike,
    inputs: InputsLike = None,
    *,
    skips: bool = False,
    floats: Floats = "auto",
    timeout: float | None = DEFAULT_TIMEOUT,
    progress: Progress = False,
) -> Synthesis:
    """Find a network with the fewest threshold units in one hidden layer that fits a table.

    A greedy construction gives a first network. A SAT solver, from the extra ``sat``, then proposes
    on which rows fewer units fire, and exact LP finds the weights or refutes them. The search is
    exponential: proofs are within reach for tens of rows, or for more rows that need few units.

    Parameters
    ----------
    table : TruthTableLike
        Anything that `threshold_function` takes. Inputs may be any numbers, and there may be
        several outputs. Two rows with equal inputs and different labels are an error.
    inputs : int or sequence of str, optional
        The number of the inputs, or their names, where the function does not tell.
    skips : bool
        Whether the outputs read the inputs too.
    floats
    timeout : float or None
        The most seconds to spend, or None for no limit. The best network found is then returned.
    progress

    Returns
    -------
    Synthesis
        The ``network``, checked exactly on every row, its number of ``hidden`` units, and whether
        that is proved ``minimal``. If not, the ``status`` is "timeout", with a bound ``at_least``.

    Examples
    --------
    >>> synthesize("0110").hidden, synthesize("0110", skips=True).hidden
    (2, 1)
    """
    with watch("synthesis", timeout, progress) as budget:
        rows = as_table(table, inputs, floats)
        undecided = rows.undecided
        rows = rows.with_positive(rows.positive) if undecided else rows
        spec = _specification(rows, skips)
        design, lower = spec.completed([], budget), 0
        if design is None:
            # Without skips, an output that reads one hidden unit is that unit, or its negation.
            lower = 1 if skips or len(rows.label_columns) > 1 else 2
            design, lower = _close_gap(spec, _first_design(spec, budget), lower, budget)
    network = _network(rows, spec, _rounded(spec, design, budget))
    if ((network.outputs_at(rows.inputs).values != rows.fires) & rows.care).any():
        raise AssertionError("the synthesized network is wrong on its table")
    positive = None if rows.positive is None else label_text(rows.positive)
    return Synthesis(network, len(design.hidden), lower, skips, positive, undecided)


def _unit_lines(net: Network) -> list[str]:
    """Each unit of a threshold network as ``name = step(...)``."""
    lines, names = [], format_names(net.value_names)
    for start, layer in zip(net.starts, net.layers):
        for value, (terms, bias) in enumerate(zip(layer.rows(), layer.bias.fractions()), start):
            form = format_linear(terms.values(), [names[source] for source in terms], bias)
            lines.append(f"  {names[value]} = step({form} > 0)")
    return lines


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

    def layer(units: list[ThresholdUnit], scaled: int) -> tuple[Any, Any, str]:
        rows = [
            primitive([*(scale * w for w in u.weights[:scaled]), *u.weights[scaled:], u.bias])
            for u in units
        ]
        matrix = Rationals.of(rows)
        return matrix[:, :-1], matrix[:, -1], "step>"

    layers = [layer(design.outputs, size if spec.skips or not design.hidden else 0)]
    names = names_for(table.columns, table.label_columns, [len(design.outputs)])
    if design.hidden:
        taken = {*names["input_names"], *names["unit_names"][0]}
        hidden = [unused_name(f"h{k + 1}", taken) for k in range(len(design.hidden))]
        layers.insert(0, layer(design.hidden, size))
        names["unit_names"].insert(0, hidden)
    return Network.from_layers(layers, skips=spec.skips, **names)
