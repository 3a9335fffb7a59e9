"""The result of a run of a learning rule."""

from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from exactnn.base.arguments import checks_options
from exactnn.base.numerals import format_number, format_numbers, format_readable, format_rounded
from exactnn.base.result import Json, Result
from exactnn.base.wording import counted
from exactnn.learning.novikoff import mistake_bound
from exactnn.learning.record import Steps
from exactnn.learning.rules import Trainer
from exactnn.network.network import Network
from exactnn.separation.hyperplane import Separation, separate
from exactnn.separation.tables.labels import DONT_CARE
from exactnn.separation.tables.table import Table

Status = Literal["converged", "cycle", "out of passes", "timeout"]


def _brief(number: Fraction | int) -> str:
    """The delta rule's exact error soon fills pages, so then only its decimal value is shown."""
    text = format_readable(number)
    return text if len(text) <= 80 else f"about {format_rounded(number, 10)}"


class Cycle(NamedTuple):
    """All weights after pass ``start + length`` equal those after pass ``start``."""

    start: int
    length: int


@dataclass(frozen=True, repr=False, eq=False)
class LearningRun(Result):
    """What ``learn`` did. It is true just if it converged."""

    status: Status
    network: Network
    """As it stood after the last whole pass."""
    errors: tuple[Fraction | int, ...]
    """Before the first pass and after each: wrong rows, or for linear units the squared error."""
    error_name: str
    mistakes: int
    """How often an output was wrong when its row was shown."""
    cycle: Cycle | None
    steps: Steps
    table: Table
    _trainer: Trainer = field(kw_only=True)

    def __bool__(self) -> bool:
        return self.status == "converged"

    @property
    def passes(self) -> int:
        return len(self.errors) - 1

    @cached_property
    def mistake_bound(self) -> int | None:
        """Novikoff's bound on ``mistakes``, for the perceptron rule on a single layer.

        None where none follows: the table is not separable, or the clip is too tight for the rate.
        """
        trainer = self._trainer
        if trainer.rule != "perceptron" or not self._is_single_threshold_layer:
            return None
        total = 0
        for unit, on, care in zip(trainer.first_state(), self._on.T, trainer.targets.care.T):
            bound = mistake_bound(trainer.inputs[care], on[care], unit.numbers, trainer.rates)
            if bound is None:
                return None
            total += bound
        return total

    @cached_property
    def obstacle(self) -> Separation | None:
        """For a single layer of threshold units, the proof that no weights meet the table."""
        if self or not self._is_single_threshold_layer:
            return None
        cuts = (separate(self._table_of(k)) for k in range(self.network.output_count))
        return next((cut for cut in cuts if not cut.separable), None)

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
        lines = [self._headline(), str(self.network)]
        if self.obstacle is not None:
            lines.append(str(self.obstacle))
        elif not self and self._is_single_threshold_layer:
            lines.append(
                "The table is separable, so try more passes, a smaller rate or a wider clip."
            )
        return "\n".join(lines)

    def _headline(self) -> str:
        passes = counted(self.passes, "pass", "passes")
        counts = counted(self.mistakes, "mistake")
        if self.mistake_bound is not None:
            counts += f" (Novikoff's bound: {_brief(self.mistake_bound)})"
        if self:
            return f"Converged after {passes} and {counts}."
        left = f"{self.error_name.capitalize()}: {_brief(self.errors[-1])}."
        if self.cycle is not None:
            before = f"after pass {self.cycle.start}" if self.cycle.start else "at the start"
            return (
                f"In a cycle after {counts}: the weights after pass {self.passes} are those "
                f"{before}, so no later pass ends right. {left}"
            )
        reason = "time" if self.status == "timeout" else "passes"
        return f"Out of {reason} after {passes} and {counts}. {left}"

    @checks_options
    def to_json(self, steps: bool = False) -> Json:
        data = {
            "status": self.status,
            "passes": self.passes,
            "mistakes": self.mistakes,
            "mistake_bound": None
            if self.mistake_bound is None
            else format_number(self.mistake_bound),
            "error_name": self.error_name,
            "errors": format_numbers(self.errors),
            "cycle": None if self.cycle is None else self.cycle._asdict(),
            "network": self.network.to_json(),
        }
        return data | {"steps": [step.to_json() for step in self.steps]} if steps else data
