"""Learning a table by a rule, pass after pass, until it is met or provably never will be."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from exactnn.base.arguments import read_count
from exactnn.base.budget import GRACE, Budget
from exactnn.base.errors import InputError, OutOfTime
from exactnn.base.like import NumberLike, VectorLike
from exactnn.base.numerals import excerpt
from exactnn.base.public import public
from exactnn.exact.reading import Floats, read_arrays
from exactnn.learning.rules import Perceptron, Rule, Trainer, Visit
from exactnn.learning.run import Cycle, LearningRun, RunStatus, Steps
from exactnn.learning.start import (
    MAX_PASSES,
    check_reachable,
    checked_rates,
    trainable,
    uniform_network,
)
from exactnn.learning.targets import targets_of
from exactnn.network.activation import ActivationLike
from exactnn.network.network import Network, as_network
from exactnn.runtime.progress import Progress, watch
from exactnn.separation.solver import check_size
from exactnn.tables.matching import fitted_table
from exactnn.tables.table import Table, TruthTableLike
from exactnn.tables.truth_tables import as_table


@public
def learn(
    table: TruthTableLike,
    start: Network | VectorLike | None = None,
    *,
    rule: str | Rule = "perceptron",
    rate: NumberLike | None = None,
    threshold_rate: NumberLike | None = None,
    clip: NumberLike | Sequence[NumberLike] | None = None,
    passes: int = 100,
    hidden: int | None = None,
    unit: ActivationLike | None = None,
    weight: NumberLike | None = None,
    threshold: NumberLike | None = None,
    bias: bool = True,
    zero_is_mistake: bool = False,
    stop_at_cycle: bool = True,
    timeout: float | None = None,
    progress: Progress = False,
    floats: Floats = "auto",
) -> LearningRun:
    """Show a network the rows of a table in order, and correct it by a rule, in exact arithmetic.

    A step adds ``rate * miss * input`` to each weight, takes ``threshold_rate * miss`` from the
    threshold, and brings the weights back into ``clip``.

    Parameters
    ----------
    table : TruthTableLike
        A `Table`, rows, or a truth table such as ``"0110"``.
    start : Network or VectorLike, optional
        A layer of output units, with at most one layer of threshold units before it. By default
        it is made from ``hidden``, ``unit``, ``weight`` and ``threshold``. A vector takes the place
        of ``weight``, with a number for each input.
    rule : {"perceptron", "delta"} or callable
        For "perceptron" the miss is 1 where a unit fails to fire, and -1 where it fires wrongly.
        For "delta" it is the target minus the pre-activation, and a threshold unit's target is 1
        or -1. A function takes a `Situation`, and returns new weights and a threshold, or None.
    rate : number, optional
        By default 1/5, and for the delta rule the largest 1/n that overshoots no row.
    threshold_rate : number, optional
        By default ``rate``. With 0 the thresholds stay fixed.
    clip : number or pair, optional
        The range (low, high) of the weights, or c for (-c, c). Thresholds are not clipped.
    passes : int
        The most passes over the table.
    hidden : int, optional
        The number of hidden threshold units. On a wrong row one of them may be switched, so that
        the outputs can tell the rows apart. That can cycle on a table that the network could meet.
    unit : ActivationLike, optional
        The kind of the outputs: by default ``"step>"``, and ``"linear"`` for the delta rule.
    weight, threshold : number, optional
        What every weight and every threshold starts at, by default 0.
    bias : bool
        False keeps the thresholds at 0, so that each hyperplane goes through the origin.
    zero_is_mistake : bool
        Whether a sum that equals the threshold is wrong for both labels, as in the rule "update if
        y (w.x + b) <= 0". It is for the perceptron rule with no hidden units.
    stop_at_cycle : bool
        Whether to stop when the weights repeat. Pass False with a rule that has a memory.
    timeout, progress, floats

    Returns
    -------
    LearningRun
        True if it converged. It has the ``status``, ``network``, ``errors`` and ``steps``.

    Raises
    ------
    LimitError
        If a weight grows past 150,000 bits, as it soon does under the delta rule.

    See Also
    --------
    backpropagate : Gradient descent for any network without threshold units.
    linear_fit : The least-squares fit, which the delta rule tends to as its rate shrinks.

    Examples
    --------
    >>> learn("0001").status, learn("0110").status
    ('converged', 'cycle')
    >>> rows = [(-1, -1, "+"), (1, 0, "-"), (-1, "3/2", "+")]
    >>> learn(rows, rate=1, bias=False, zero_is_mistake=True).updates[-1]
    pass 1, row 2: (-1, 3/2) gives (0) for (1)
      label: weights (-2, 1/2), threshold 0
    """
    if not (callable(rule) or (isinstance(rule, str) and rule in ("perceptron", "delta"))):
        raise InputError(f"rule must be 'perceptron', 'delta' or a function, not {excerpt(rule)}")
    passes = read_count(passes, "passes", 0, MAX_PASSES)
    if not bias and (threshold is not None or threshold_rate is not None):
        raise InputError("with no bias the threshold stays 0: give no threshold and no rate for it")
    named: dict[str, Any] = {"rate": rate, "threshold_rate": threshold_rate if bias else 0}
    named |= {"clip": clip, "weight": weight, "threshold": threshold}
    if isinstance(start, Iterable) and not isinstance(start, str | Network):
        named["start"], start = start, None
    named = {name: value for name, value in named.items() if value is not None}
    given = dict(zip(named, read_arrays(named, floats)))
    if start is None:
        table = as_table(table, floats=floats)
        check_size(len(table.columns) + 1)
        unit = ("linear" if rule == "delta" else "step>") if unit is None else unit
        start = uniform_network(table, hidden, unit, given)
    elif any(option is not None for option in (hidden, unit, weight, threshold)):
        raise InputError("hidden, unit, weight and threshold describe a start: give them or it")
    start = trainable(as_network(start), rule)
    if len(start.layers) > 1 and (zero_is_mistake or not bias):
        raise InputError("hidden units need a bias, and take a zero sum as they fire or not")
    if zero_is_mistake and rule != "perceptron":
        raise InputError("a zero sum can be a mistake only for the perceptron rule")
    if not bias and start.layers[0].bias.stored.any():
        raise InputError("the start has a bias, which a threshold rate of 0 would keep as it is")
    table = fitted_table(start, table, floats)
    targets = targets_of(start, table)
    check_reachable(start, table, targets)
    rates = checked_rates(start, table, rule, given)
    trainer = Trainer(start, table.inputs, targets, rates, rule, zero_is_mistake)
    with watch("learning", timeout, progress) as budget:
        return _run(trainer, table, passes, stop_at_cycle, budget)


def _run(
    trainer: Trainer, table: Table, passes: int, stop_at_cycle: bool, budget: Budget
) -> LearningRun:
    is_plain = trainer.rule == "perceptron" and len(trainer.start.layers) == 1
    states, fast_path = [trainer.first_state()], Perceptron(trainer) if is_plain else None
    errors, seen = [trainer.error(trainer.start)], {states[0]: 0}
    records: list[list[Visit]] = []
    mistakes, cycle = 0, None
    error: Fraction | int
    status: RunStatus = "out of passes"
    while errors[-1] and len(states) <= passes and cycle is None:
        visits: list[Visit] | None = [] if callable(trainer.rule) else None
        try:
            budget.check()
            with budget.enforced():
                if fast_path is not None:
                    state, made, error = fast_path.run_pass(states[-1])
                else:
                    state, made = trainer.run_pass(states[-1], budget, visits)
                    error = trainer.error(trainer.network(state))
        except OutOfTime:
            status = "timeout"
            break
        if visits is not None:
            records.append(visits)
        if stop_at_cycle and (earlier := seen.setdefault(state, len(states))) < len(states):
            status, cycle = "cycle", Cycle(earlier, len(states) - earlier)
        states.append(state)
        errors.append(error)
        mistakes += made
        budget.report((len(states) - 1) / passes)
    if callable(trainer.rule):  # Its steps are records, and a function need not pickle.
        trainer = replace(trainer, rule="own")
    return LearningRun(
        status if errors[-1] else "converged",
        trainer.network(states[-1]),
        tuple(errors),
        "wrong rows" if trainer.counts_rows else "squared error",
        mistakes,
        cycle,
        Steps(trainer, table.rows.tolist(), states, records),
        table,
        _trainer=trainer,
        _seconds=budget.remaining + GRACE,
    )
