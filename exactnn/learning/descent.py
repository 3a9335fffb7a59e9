"""Gradient descent. It runs in floats, and what it ends with is then checked exactly."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from exactnn.base.arguments import read_count
from exactnn.base.budget import Budget
from exactnn.base.errors import InputError, OutOfTime, Unsupported
from exactnn.base.files import located
from exactnn.base.like import NumberLike
from exactnn.base.public import public
from exactnn.base.result import Json, Result
from exactnn.exact.rationals import as_float
from exactnn.exact.reading import Floats, read_number
from exactnn.learning.chain_rule import FloatNetwork
from exactnn.learning.start import MAX_PASSES, drawn_network
from exactnn.learning.targets import targets_of
from exactnn.network.activation import ActivationLike
from exactnn.network.network import Network, as_network
from exactnn.network.rounding import round_weights
from exactnn.runtime.progress import Progress, watch
from exactnn.tables.labels import label_number
from exactnn.tables.matching import fitted_table, off_value, output_activations
from exactnn.tables.table import Table, TruthTableLike
from exactnn.tables.truth_tables import as_table
from exactnn.threshold.levels import TableCheck, check_levels, has_sides

DescentStatus = Literal["finished", "reached", "diverged", "timeout"]


@dataclass(frozen=True, repr=False, eq=False)
class Descent(Result):
    """What `backpropagate` did. The errors are floats; the network and the verdict are exact.

    It is true if it is proved right on every row or, for a table of values, reached ``until``.

    Attributes
    ----------
    status : {"finished", "reached", "diverged", "timeout"}
        Whether it finished its passes, reached ``until``, or left the range of floats.
    network : Network
        Its weights are exactly the floats of the last pass that ``errors`` lists.
    errors : tuple of float
        The squared error before the first pass and after each.
    held_out_errors : tuple of float
        The same on the table ``held_out``, if one was given.
    table : Table
        The rows that it was trained on.
    error_name, arithmetic : str
        What ``errors`` measures, and in which numbers.
    timeout : float or None
        That of the descent, but at least a second. It holds anew for each exact check.
    passes : int
        The number of whole passes.

    Examples
    --------
    >>> backpropagate("0110", hidden=2).verdict
    right on all 4 rows
    An output above 1/2 means 1.
    """

    status: DescentStatus
    network: Network
    errors: tuple[float, ...]
    held_out_errors: tuple[float, ...]
    table: Table
    error_name: str = "squared error"
    timeout: float | None = None
    arithmetic: ClassVar[str] = "float64"

    _JSON = ("status", "passes", "arithmetic", "errors", "verdict", "network")

    def __bool__(self) -> bool:
        """Whether it is proved right on every row or, for a table of values, reached ``until``."""
        is_met = self.status == "reached" if self.verdict is None else bool(self.verdict)
        if self.unchecked or (self.status == "timeout" and not is_met):
            raise OutOfTime("time ran out before it was known whether the descent meets its table")
        return is_met

    @property
    def passes(self) -> int:
        return len(self.errors) - 1

    @cached_property
    def verdict(self) -> TableCheck | None:
        """Whether each output is on its label's side. None for values, or if time runs out."""
        if has_sides(self.network, self.table):
            with suppress(OutOfTime):
                return check_levels(self.network, self.table, None, Budget(self.timeout))
        return None

    @property
    def unchecked(self) -> bool:
        """Whether the exact check ran out of time."""
        return self.verdict is None and has_sides(self.network, self.table)

    def simplest(self, max_denominator: int = 100) -> Network | None:
        """The rounding to the smallest denominators that is still proved right on every row.

        None if no denominator up to ``max_denominator`` will do.
        """
        budget = Budget(self.timeout)
        for denominator in range(1, read_count(max_denominator, "max_denominator", 1, 10**4) + 1):
            rounded = round_weights(self.network, denominator)
            if check_levels(rounded, self.table, None, budget).holds:
                return rounded
        return None

    def __str__(self) -> str:
        ending = {"diverged": "; then it diverged: take a smaller rate", "timeout": "; out of time"}
        remark = ending.get(self.status, "")
        lines = [
            f"Gradient descent, in floats: in {self.passes:,} passes the squared error went from "
            f"about {self.errors[0]:.4g} to about {self.errors[-1]:.4g}{remark}."
        ]
        if self.held_out_errors:
            best = int(np.nanargmin([*self.held_out_errors, math.inf]))
            lines.append(
                f"On the rows held out it is about {self.held_out_errors[-1]:.4g}, "
                f"and was least after pass {best:,}."
            )
        if self.verdict is not None:
            lines.append(f"Checked exactly: {self.verdict}")
        elif self.unchecked:
            lines.append("Not checked exactly: out of time.")
        return "\n".join(lines)

    def to_json(self) -> Json:
        """As for any result. A held-out error past the range of floats is null."""
        held_out = [error if math.isfinite(error) else None for error in self.held_out_errors]
        return super().to_json() | {"held_out_errors": held_out}


class _Settings(NamedTuple):
    rate: float
    momentum: float
    until: float
    passes: int
    batch: int


@public
def backpropagate(
    table: TruthTableLike,
    start: Network | None = None,
    *,
    hidden: int | Sequence[int] | None = None,
    activation: ActivationLike | None = None,
    output_activation: ActivationLike | None = None,
    rate: NumberLike | None = None,
    momentum: NumberLike = 0,
    passes: int = 2000,
    until: NumberLike = 0,
    batch: int | None = None,
    seed: int = 0,
    held_out: TruthTableLike | None = None,
    timeout: float | None = None,
    progress: Progress = False,
    floats: Floats = "auto",
) -> Descent:
    """Train a small network by gradient descent on the squared error, in float64.

    The result is then checked exactly. Two labels that do not lie on either side of a smooth
    output's middle, such as 0 and 1 for a tanh, are aimed at its two ends.

    Parameters
    ----------
    table : TruthTableLike
        A `Table`, rows, or a truth table such as ``"0110"``.
    start : Network, optional
        Any network without threshold units. Every entry of its matrices is trained. By default
        one is drawn from ``seed``.
    hidden : int or sequence of int, optional
        The widths of its hidden layers. By default there is one of 4 units.
    activation, output_activation : ActivationLike, optional
        By default sigmoids, but linear outputs if the labels are more than two numbers.
    rate : number, optional
        The factor on the gradient's mean over a batch: 4 if all units are sigmoids, else 1/10.
    momentum : number
        The share of the last step that is repeated.
    passes : int
        The most passes over the table.
    until : number
        It stops once the error is below this.
    batch : int, optional
        The rows of each step, shuffled for each pass. By default, all.
    seed : int
        It fixes the run, up to the rounding of the machine's matrix products.
    held_out : TruthTableLike, optional
        Other rows, whose errors are recorded to show overfitting.
    timeout, progress, floats

    Returns
    -------
    Descent
        The trained ``network``, the ``errors``, and the exact ``verdict`` on the table.

    See Also
    --------
    gradient : The same derivatives, exactly.

    Examples
    --------
    >>> backpropagate("0110").verdict.holds
    True
    """
    rng = np.random.default_rng(read_count(seed, "seed"))
    if start is None:
        table = as_table(table, floats=floats)
        activation = "sigmoid" if activation is None else activation
        start = drawn_network(table, hidden, activation, output_activation, rng)
    elif any(option is not None for option in (hidden, activation, output_activation)):
        raise InputError("hidden and the activations describe a start: give them or it")
    _check_slopes(as_network(start))
    table = _as_classes(start, fitted_table(start, table, floats))
    data, other = _floats(start, table), None
    if held_out is not None:
        with located("held_out"):
            other = _floats(start, _with_classes_of(fitted_table(start, held_out, floats), table))
    settings = _Settings(
        _float(_default_rate(start) if rate is None else rate, "rate", floats),
        _float(momentum, "momentum", floats),
        _float(until, "until", floats),
        read_count(passes, "passes", 0, MAX_PASSES),
        len(table) if batch is None else read_count(batch, "batch", 1),
    )
    if not (0 < settings.rate < math.inf and 0 <= settings.momentum < 1):
        raise InputError("rate must be a float above 0, and momentum at least 0 and below 1")
    model = FloatNetwork(start)
    with watch("descending", timeout, progress) as budget, np.errstate(all="ignore"):
        status, errors, others = _descend(model, data, other, settings, rng, budget)
    trained = replace(model.exact(), notes=(*start.notes, "trained in floats"))
    check_timeout = None if timeout is None else max(budget.timeout, 1.0)
    return Descent(status, trained, tuple(errors), tuple(others), table, timeout=check_timeout)


_Data = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Inputs, targets and whether each target counts, with a column for each row."""


def _descend(
    model: FloatNetwork,
    data: _Data,
    other: _Data | None,
    settings: _Settings,
    rng: np.random.Generator,
    budget: Budget,
) -> tuple[DescentStatus, list[float], list[float]]:
    rows = data[0].shape[1]
    errors: list[float] = []
    others: list[float] = []
    velocity, last = np.zeros_like(model.numbers), model.numbers.copy()

    def step(slopes: np.ndarray, count: int) -> None:
        slopes *= settings.rate / count
        velocity[:] *= settings.momentum
        velocity[:] -= slopes
        model.numbers += velocity

    while True:
        try:
            with budget.enforced():
                error, slopes = model.gradient(*data)
                held_out = [model.error(*other)] if other else []
        except OutOfTime:
            if not errors:
                raise
            model.numbers[:] = last
            return "timeout", errors, others
        if not (math.isfinite(error) and np.isfinite(model.numbers).all()):
            if not errors:
                raise Unsupported("descent runs in floats, and these numbers are past their range")
            model.numbers[:] = last
            return "diverged", errors, others
        errors.append(error)
        others += held_out
        if error < settings.until or len(errors) > settings.passes:
            return "reached" if error < settings.until else "finished", errors, others
        budget.report((len(errors) - 1) / settings.passes)
        last[:] = model.numbers
        if settings.batch >= rows:
            step(slopes, rows)
        else:
            order = rng.permutation(rows)
            for first in range(0, rows, settings.batch):
                if budget.expired:
                    break
                chosen = order[first : first + settings.batch]
                step(model.gradient(*(part[:, chosen] for part in data))[1], len(chosen))
        if budget.expired:
            model.numbers[:] = last
            return "timeout", errors, others


def _check_slopes(network: Network) -> None:
    if not network.layers:
        raise Unsupported("the network has no weights to train")
    for start, layer in zip(network.starts, network.layers):
        for activation, units in layer.groups.items():
            if activation.is_threshold:
                raise Unsupported(
                    f"{network.value_names[start + units[0]]} is a {activation.kind} unit, which "
                    "has no slope to descend: use a sigmoid or a tanh in its place, or learn()"
                )


def _as_classes(network: Network, table: Table) -> Table:
    """Two labels that do not straddle a smooth output's middle become classes, for its two ends."""
    numbers = list(map(label_number, table.classes))
    is_pair = len(numbers) == 2 and table.chosen is None
    if not is_pair or len(table.label_columns) != network.output_count:
        return table
    for unit in output_activations(network):
        rest = off_value(unit)
        low, high = (2 if number is None else number for number in numbers)
        if unit.is_smooth and not rest <= low < (rest + 1) / 2 < high <= 1:
            return replace(table, chosen=table.require_positive().positive)
    return table


def _with_classes_of(held_out: Table, table: Table) -> Table:
    """With the training table's reading of labels, though it may lack some of them."""
    if not set(held_out.classes) <= set(table.classes):
        return replace(held_out, chosen=table.chosen)
    codes = np.array([*map(table.classes.index, held_out.classes), -1])[held_out.codes]
    return replace(held_out, classes=table.classes, codes=codes, chosen=table.chosen)


def _floats(network: Network, table: Table) -> _Data:
    targets = targets_of(network, table)
    return table.inputs.floats().T.copy(), targets.values.floats().T.copy(), targets.care.T * 1.0


def _default_rate(network: Network) -> str:
    """A sigmoid's slope is at most 1/4, so a network of them takes far longer steps."""
    kinds = {activation.kind for layer in network.layers for activation in layer.groups}
    return "4" if kinds == {"sigmoid"} else "1/10"


def _float(given: Any, name: str, floats: Floats) -> float:
    return as_float(read_number(given, name, floats))
