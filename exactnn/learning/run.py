"""The result of a run of a learning rule, with every step of it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.decimals import for_people
from exactnn.base.errors import OutOfTime
from exactnn.base.notebook import Cells
from exactnn.base.numerals import (
    counted,
    format_brief,
    format_number,
    format_numbers,
    format_point,
)
from exactnn.base.public import public
from exactnn.base.result import Json, Result
from exactnn.exact.rationals import Vector
from exactnn.learning.novikoff import mistake_bound
from exactnn.learning.rules import Trainer, UnitStates, Visit
from exactnn.network.network import Network
from exactnn.separation.hyperplane import Separation, separate
from exactnn.tables.labels import DONT_CARE
from exactnn.tables.table import Table

RunStatus = Literal["converged", "cycle", "out of passes", "timeout"]

_SHOWN_STEPS = 64


class Change(NamedTuple):
    """A unit's numbers after a step."""

    unit: str
    weights: Vector
    threshold: Fraction


@dataclass(frozen=True, repr=False)
class Step(Result):
    """One row shown to the network, and what the rule did about it."""

    pass_number: int
    """Counted from 1."""
    row: int
    """The row's number in its file, or its index."""
    inputs: Vector
    output: Vector
    """What the network gave before the step."""
    wanted: tuple[Fraction | None, ...]
    changes: tuple[Change, ...]
    _is_tie: bool = False
    """Whether a pre-activation is 0, and that counts as a mistake."""

    _JSON = ("pass_number", "row", "inputs", "output", "changes")

    def __str__(self) -> str:
        changes = "".join(f"\n  {move}" for move in self._moves)
        return (
            f"pass {self.pass_number}, row {self.row}: {format_point(self.inputs)} gives "
            f"{format_point(self.output)} for {self._wanted_text}"
            f"{', on the threshold' * self._is_tie}{changes}"
        )

    @property
    def _moves(self) -> list[str]:
        return [
            f"{unit}: weights {format_point(weights)}, threshold {format_number(threshold)}"
            for unit, weights, threshold in self.changes
        ]

    @property
    def _wanted_text(self) -> str:
        return f"({', '.join(self._wanted_texts())})"

    def _wanted_texts(self) -> list[str]:
        return ["-" if value is None else format_number(value) for value in self.wanted]

    def to_json(self) -> Json:
        return super().to_json() | {"pass": self.pass_number, "wanted": self._wanted_texts()}


class Steps(Sequence[Step]):
    """One Step for each row of each pass. Those of a built-in rule are replayed when asked for."""

    def __init__(
        self,
        trainer: Trainer,
        rows: Sequence[int],
        states: Sequence[UnitStates],
        kept: Sequence[list[Visit]],
    ) -> None:
        self._trainer, self._rows, self._states, self._kept = trainer, rows, states, kept
        self._replayed: tuple[int, list[Visit]] = (-1, [])

    def __len__(self) -> int:
        return (len(self._states) - 1) * len(self._rows)

    def __getitem__(self, index: Any) -> Any:
        position = range(len(self))[index]
        if isinstance(position, range):
            return [self[one] for one in position]
        done, row = divmod(position, len(self._rows))
        trainer, visit = self._trainer, self._visits(done)[row]
        names = trainer.start.value_names[trainer.start.input_count :]
        moved = ((names[unit], new.numbers) for unit, new in visit.changes)
        return Step(
            done + 1,
            int(self._rows[row]),
            tuple(trainer.inputs[row].fractions()),
            tuple(trainer.output(k, *excess) for k, excess in enumerate(visit.excesses)),
            tuple(trainer.wanted[row]),
            tuple(Change(name, numbers[:-1], numbers[-1]) for name, numbers in moved),
            trainer.zero_is_mistake and any(not visit.excesses[k][0] for k, _ in visit.changes),
        )

    def updates(self) -> Iterator[Step]:
        """Those steps that changed a unit."""
        for done in range(len(self._states) - 1):
            rows = [row for row, visit in enumerate(self._visits(done)) if visit.changes]
            yield from (self[done * len(self._rows) + row] for row in rows)

    def _visits(self, done: int) -> list[Visit]:
        if self._kept:
            return self._kept[done]
        number, visits = self._replayed
        if number != done:
            visits = []
            self._trainer.run_pass(self._states[done], Budget(), visits)
            self._replayed = done, visits
        return visits

    def __repr__(self) -> str:
        return f"<{len(self):,} steps>"

    @for_people()
    def _repr_html_(self) -> str:
        rows = [["pass", "row", "inputs", "output", "wanted", "after the step"]]
        for step in self[:_SHOWN_STEPS]:
            given = [format_point(step.inputs), format_point(step.output), step._wanted_text]
            rows.append([str(step.pass_number), str(step.row), *given, "; ".join(step._moves)])
        more = f"... {len(self):,} steps in all" * (len(self) > _SHOWN_STEPS)
        return Cells(rows, left=True, below=more).to_html()


class Cycle(NamedTuple):
    """All weights after pass ``start + length`` equal those after pass ``start``."""

    start: int
    length: int


@dataclass(frozen=True, repr=False, eq=False)
class LearningRun(Result):
    """What `learn` did. It is true just if it converged, and has no truth value after a timeout.

    Printing it adds ``mistake_bound`` and ``obstacle`` only as far as the timeout allows. Asked for
    by name, they take as long as they need.

    Attributes
    ----------
    status : {"converged", "cycle", "out of passes", "timeout"}
        Only in the first case does the network meet every row.
    network : Network
        As it stood after the last whole pass.
    errors : tuple
        Before the first pass and after each: the wrong rows, or for linear units the squared error.
    error_name : str
        Which of those two it is.
    mistakes : int
        How often an output was wrong when its row was shown, or one's own rule changed its unit.
    cycle : Cycle or None
        All weights after pass ``start + length`` equal those after pass ``start``, so no later
        pass ends right.
    steps : sequence of Step
        For each row of each pass: its ``inputs``, ``output``, ``wanted`` and ``changes``.
    table : Table
        The rows that were shown.
    passes : int
        The number of whole passes.

    Examples
    --------
    >>> import exactnn as xn
    >>> run = xn.learn("0110")
    >>> run.status, xn.check(run.certificate).kind
    ('cycle', 'inseparable')
    """

    status: RunStatus
    network: Network
    errors: tuple[Fraction | int, ...]
    error_name: str
    mistakes: int
    cycle: Cycle | None
    steps: Steps
    table: Table
    _trainer: Trainer = field(kw_only=True)
    _seconds: float = field(kw_only=True)
    """What is left of the timeout, for the remarks that printing adds."""

    _JSON = ("status", "passes", "mistakes", "error_name", "cycle", "network")

    def __bool__(self) -> bool:
        if self.status == "timeout":
            raise OutOfTime("time ran out before the rule converged or ran out of passes")
        return self.status == "converged"

    @property
    def passes(self) -> int:
        return len(self.errors) - 1

    @property
    def start(self) -> Network:
        """The network before the first step."""
        return self._trainer.start

    @cached_property
    def updates(self) -> tuple[Step, ...]:
        """Those of the ``steps`` in which the rule corrected a unit."""
        return tuple(self.steps.updates())

    @cached_property
    def mistake_bound(self) -> int | None:
        """Novikoff's bound on ``mistakes``, for the perceptron rule on a single layer.

        None where none follows: the table is not separable, or the clip is too tight for the rate.
        """
        return self._mistake_bound(Budget())

    def _mistake_bound(self, budget: Budget) -> int | None:
        trainer = self._trainer
        if trainer.rule != "perceptron" or not self._is_single_threshold_layer:
            return None
        total = 0
        for unit, on, care in zip(trainer.first_state(), self._on.T, trainer.targets.care.T):
            budget.check()
            rows = trainer.inputs[care], on[care]
            bound = mistake_bound(*rows, unit.numbers, trainer.rates, budget)
            if bound is None:
                return None
            total += bound
        return total

    @cached_property
    def obstacle(self) -> Separation | None:
        """For a single layer of threshold units, the proof that no weights meet the table.

        Where the thresholds stay fixed, it may hold only for those thresholds.
        """
        return self.find_obstacle()

    def find_obstacle(self, *, timeout: float | None = None) -> Separation | None:
        """``obstacle`` as a long call. Past the timeout it raises OutOfTime."""
        if self.status == "converged" or not self._is_single_threshold_layer:
            return None
        if "obstacle" not in vars(self):
            budget, outputs = Budget(timeout), range(self.network.output_count)
            asked = [*((k, {}) for k in outputs), *self._fixed_thresholds()]
            cuts = (separate(self._table_of(k), timeout=budget.remaining, **c) for k, c in asked)
            vars(self)["obstacle"] = next((cut for cut in cuts if not cut.separable), None)
        return vars(self)["obstacle"]

    def _fixed_thresholds(self) -> Iterator[tuple[int, dict[str, Any]]]:
        """Each output with the side conditions that hold it to its threshold, if that is fixed."""
        trainer, layer = self._trainer, self.network.layers[0]
        if trainer.rule != "own" and not trainer.rates.threshold_rate:
            for k, (bias, unit) in enumerate(zip(layer.bias.fractions(), layer.activations)):
                fires = None if trainer.zero_is_mistake else ">" if unit.strict else ">="
                yield k, {"threshold": -bias, "fires": fires}

    def _bound_in_time(self, budget: Budget) -> int | None:
        if "mistake_bound" not in vars(self):
            with suppress(OutOfTime):
                vars(self)["mistake_bound"] = self._mistake_bound(budget)
        return vars(self).get("mistake_bound")

    @property
    def certificate(self) -> Json | None:
        """That of ``obstacle``, where there is one."""
        return None if self.obstacle is None else self.obstacle.certificate

    @property
    def _is_single_threshold_layer(self) -> bool:
        first, *others = self.network.layers
        return not others and all(activation.is_threshold for activation in first.groups)

    @property
    def _on(self) -> np.ndarray:
        return self._trainer.targets.values.floats() == 1

    def _table_of(self, k: int) -> Table:
        if len(self.table.label_columns) == self.network.output_count:
            return self.table.output(k)
        codes = np.where(self._trainer.targets.care[:, [k]], self._on[:, [k]], DONT_CARE)
        names, classes = (self.network.output_names[k],), (Fraction(0), Fraction(1))
        return replace(self.table, label_columns=names, classes=classes, codes=codes, chosen=None)

    def __str__(self) -> str:
        budget = Budget(self._seconds)
        lines = [self._headline(budget), str(self.network)]
        if self.status != "converged" and self._is_single_threshold_layer:
            advice = "The table is separable, so try more passes, a smaller rate or a wider clip."
            with suppress(OutOfTime):
                obstacle = self.find_obstacle(timeout=budget.remaining)
                lines.append(advice if obstacle is None else str(obstacle))
        return "\n".join(lines)

    def _headline(self, budget: Budget) -> str:
        passes = counted(self.passes, "pass", "passes")
        counts = counted(self.mistakes, "mistake")
        if (bound := self._bound_in_time(budget)) is not None:
            counts += f" (Novikoff's bound: {format_brief(bound)})"
        if self.status == "converged":
            return f"Converged after {passes} and {counts}."
        left = f"{self.error_name.capitalize()}: {format_brief(self.errors[-1])}."
        if self.cycle is not None:
            before = f"after pass {self.cycle.start}" if self.cycle.start else "at the start"
            proviso = ", unless the rule has a memory" if self._trainer.rule == "own" else ""
            return (
                f"In a cycle after {counts}: the weights after pass {self.passes} are those "
                f"{before}, so no later pass ends right{proviso}. {left}"
            )
        reason = "time" if self.status == "timeout" else "passes"
        return f"Out of {reason} after {passes} and {counts}. {left}"

    @public
    def to_json(self, steps: bool = False) -> Json:
        """As for any result. With ``steps``, every step is listed too."""
        bound = self._bound_in_time(Budget(self._seconds))
        data = super().to_json() | {"errors": format_numbers(self.errors)}
        data["mistake_bound"] = None if bound is None else format_number(bound)
        return data | {"steps": [step.to_json() for step in self.steps]} if steps else data
