"""Learning a table by a rule, pass after pass, until it is met or provably never will be."""

from dataclasses import replace
from fractions import Fraction
from typing import Any

from exactnn.base.arguments import read_count
from exactnn.base.budget import GRACE, Budget
from exactnn.base.errors import InputError, OutOfTime
from exactnn.base.numerals import excerpt
from exactnn.base.public import public
from exactnn.exact.reading import Floats, read_arrays
from exactnn.learning.rules import Perceptron, Rule, Trainer, Visit
from exactnn.learning.run import Cycle, LearningRun, Status, Steps
from exactnn.learning.start import (
    MAX_PASSES,
    check_reachable,
    checked_rates,
    one_number,
    trainable,
    uniform_network,
)
from exactnn.learning.targets import targets_of
from exactnn.network.activation import ActivationLike
from exactnn.network.network import Network, as_network
from exactnn.runtime.progress import Progress, watch
from exactnn.separation.solver import check_size
from exactnn.tables.matching import fitted_table
from exactnn.tables.table import Table
from exactnn.tables.truth_tables import as_table


@public
def learn(
    table: Any,
    start: Network | None = None,
    *,
    rule: str | Rule = "perceptron",
    rate: Any = None,
    threshold_rate: Any = None,
    clip: Any = None,
    passes: int = 100,
    hidden: int | None = None,
    unit: ActivationLike | None = None,
    weight: Any = None,
    threshold: Any = None,
    stop_at_cycle: bool = True,
    timeout: float | None = None,
    progress: Progress = False,
    floats: Floats = "auto",
) -> LearningRun:
    """Show a network the rows of a table in order, and correct it by a rule, in exact arithmetic.

    ``"perceptron"``: where a unit fails to fire, add ``rate`` (1/5) times its inputs to its weights
    and take ``threshold_rate`` (the rate) from its threshold; where it fires wrongly, the reverse.
    ``"delta"``: the same, times the difference between the wanted sum and the sum. A function of a
    ``Situation`` is a rule too. After each step the weights are brought back into ``clip``.

    Without ``start``, every weight is ``weight`` and every threshold ``threshold`` (both 0), in
    units of the kind ``unit``, with ``hidden`` threshold units before them.

    A state that returns proves a cycle. Pass ``stop_at_cycle=False`` with a rule that has a memory.

    >>> learn("0001").status, learn("0110").status
    ('converged', 'cycle')
    """
    if not (callable(rule) or (isinstance(rule, str) and rule in ("perceptron", "delta"))):
        raise InputError(f"rule must be 'perceptron', 'delta' or a function, not {excerpt(rule)}")
    passes = read_count(passes, "passes", 0, MAX_PASSES)
    named = {"rate": rate, "threshold_rate": threshold_rate, "clip": clip}
    named |= {"weight": weight, "threshold": threshold}
    named = {name: value for name, value in named.items() if value is not None}
    given = dict(zip(named, read_arrays(named, floats)))
    if start is None:
        table = as_table(table, floats=floats)
        check_size(len(table.columns) + 1)
        numbers = (one_number(given, name) or Fraction(0) for name in ("weight", "threshold"))
        unit = ("linear" if rule == "delta" else "step>") if unit is None else unit
        start = uniform_network(table, hidden, unit, *numbers)
    elif any(option is not None for option in (hidden, unit, weight, threshold)):
        raise InputError("hidden, unit, weight and threshold describe a start: give them or it")
    start = trainable(as_network(start), rule)
    table = fitted_table(start, table, floats)
    targets = targets_of(start, table)
    check_reachable(start, table, targets)
    trainer = Trainer(start, table.inputs, targets, checked_rates(start, table, rule, given), rule)
    with watch("learning", timeout, progress) as budget:
        return _run(trainer, table, passes, stop_at_cycle, budget)


def _run(
    trainer: Trainer, table: Table, passes: int, stop_at_cycle: bool, budget: Budget
) -> LearningRun:
    is_plain = trainer.rule == "perceptron" and len(trainer.start.layers) == 1
    states, quick = [trainer.first_state()], Perceptron(trainer) if is_plain else None
    errors, seen = [trainer.error(trainer.start)], {states[0]: 0}
    kept: list[list[Visit]] = []
    mistakes, cycle = 0, None
    error: Fraction | int
    status: Status = "out of passes"
    while errors[-1] and len(states) <= passes and cycle is None:
        visits: list[Visit] | None = [] if callable(trainer.rule) else None
        try:
            budget.check()
            with budget.enforced():
                if quick is not None:
                    state, made, error = quick.run_pass(states[-1])
                else:
                    state, made = trainer.run_pass(states[-1], budget, visits)
                    error = trainer.error(trainer.network(state))
        except OutOfTime:
            status = "timeout"
            break
        if visits is not None:
            kept.append(visits)
        if stop_at_cycle and (earlier := seen.setdefault(state, len(states))) < len(states):
            status, cycle = "cycle", Cycle(earlier, len(states) - earlier)
        states.append(state)
        errors.append(error)
        mistakes += made
        budget.report((len(states) - 1) / passes)
    if callable(trainer.rule):  # Its steps are kept, and a function need not pickle.
        trainer = replace(trainer, rule="own")
    return LearningRun(
        status if errors[-1] else "converged",
        trainer.network(states[-1]),
        tuple(errors),
        "wrong rows" if trainer.counts_rows else "squared error",
        mistakes,
        cycle,
        Steps(trainer, table.rows.tolist(), states, kept),
        table,
        _trainer=trainer,
        _seconds=budget.remaining + GRACE,
    )
