"""One pass of a learning rule over a table, row by row, in exact arithmetic."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from exactnn.base.budget import Budget, check_time
from exactnn.base.errors import InputError
from exactnn.base.numerals import excerpt
from exactnn.exact.rationals import Rationals, Vector, largest, narrowed
from exactnn.exact.reading import read_arrays
from exactnn.learning.targets import Targets, sum_of_squares
from exactnn.learning.units import (
    HiddenLayer,
    Rates,
    ScaledInputs,
    TrainedUnit,
    fires,
    threshold_value,
)
from exactnn.network.evaluation import sweep
from exactnn.network.network import Network
from exactnn.runtime.blocks import blocks
from exactnn.runtime.kernels import Kernel

_WORDS_AT_ONCE = 2**20

UnitStates = tuple[TrainedUnit, ...]
"""The hidden units, if any, then the output units."""
_COMPILED_FROM = 20_000
"""On a table of fewer numbers a run is over before a kernel is loaded."""


class Situation(NamedTuple):
    """What a learning rule of one's own is told about one output unit on one row.

    Attributes
    ----------
    inputs : tuple of Fraction
        What the unit reads: the row, or the values of the hidden units.
    weights : tuple of Fraction
        Its weights before the step.
    threshold : Fraction
        Its threshold before the step.
    sum : Fraction
        Weights times inputs, which the unit compares with its threshold.
    output, wanted : Fraction
        What the unit gives, and what the table asks.

    Examples
    --------
    >>> import exactnn as xn
    >>> def hebb(unit):
    ...     if unit.output < unit.wanted:
    ...         return [w + x for w, x in zip(unit.weights, unit.inputs)], unit.threshold
    >>> xn.learn("0111", rule=hebb).status
    'converged'
    """

    inputs: Vector
    weights: Vector
    threshold: Fraction
    sum: Fraction
    output: Fraction
    wanted: Fraction


Rule = Callable[[Situation], tuple[Any, Any] | None]
"""Gives the new weights and the new threshold, or None to leave them."""


class Visit(NamedTuple):
    """What happened when one row was shown."""

    excesses: list[tuple[int, int]]
    """Each output unit's pre-activation before the step, as a numerator and a denominator."""
    changes: list[tuple[int, TrainedUnit]]


@dataclass(frozen=True)
class Trainer:
    start: Network
    """One or two layers. Its outputs are the last layer, in order."""
    inputs: Rationals
    targets: Targets
    rates: Rates
    rule: str | Rule
    zero_is_mistake: bool = False
    """Whether a pre-activation of 0 is wrong for both labels. Only for the perceptron rule."""

    def first_state(self) -> UnitStates:
        return tuple(
            TrainedUnit.of([*weights, -bias])
            for layer in self.start.layers
            for weights, bias in zip(layer.dense_weights().fractions(), layer.bias.fractions())
        )

    def network(self, state: UnitStates) -> Network:
        layers, units = [], iter(state)
        for layer in self.start.layers:
            own = [next(units) for _ in layer.activations]
            rows = [Rationals(np.array([u.numerators], object), u.denominator) for u in own]
            values, scale = Rationals.concatenate(rows).integers
            matrix = Rationals(narrowed(values), scale)
            layers.append(replace(layer, weights=matrix[:, :-1], bias=-matrix[:, -1]))
        return replace(self.start, layers=tuple(layers))

    @property
    def counts_rows(self) -> bool:
        return all(activation.is_threshold for activation in self.start.layers[-1].groups)

    def error(self, network: Network, words: int = _WORDS_AT_ONCE) -> Fraction | int:
        """The number of wrong rows, or else the squared error, in blocks of so many words."""
        bits = max(layer.bias.denominator.bit_length() for layer in network.layers)
        total: Fraction | int = 0
        for rows in blocks(len(self.inputs), words // network.value_count // (1 + bits // 64)):
            targets, inputs = self.targets.take(rows), self.inputs[rows]
            residuals = targets.residuals(network.outputs_at(inputs))
            wrong = residuals.values != 0
            if self.zero_is_mistake:
                sums, _ = next(sweep(network, inputs.T))
                wrong |= (sums.values.T == 0) & targets.care
            total += int(wrong.any(axis=1).sum()) if self.counts_rows else sum_of_squares(residuals)
        return total

    @cached_property
    def rows(self) -> list[ScaledInputs]:
        values, scale = self.inputs.integers
        return [(*row, -scale) for row in values.tolist()]

    @cached_property
    def wanted(self) -> list[list[Fraction | None]]:
        return np.where(self.targets.care, self.targets.values.fractions(), np.array(None)).tolist()

    def run_pass(
        self, state: UnitStates, budget: Budget, record: list[Visit] | None = None
    ) -> tuple[UnitStates, int]:
        """The state after the pass, and the mistakes in it."""
        first = len(state) - self.start.output_count
        outputs, mistakes = list(state[first:]), 0
        hidden = HiddenLayer(self.start, state[:first], self.rows, self.wanted) if first else None
        for index, row in enumerate(self.rows):
            budget.check()
            reading = hidden.reading(index) if hidden else row
            excesses = [unit.excess(reading) for unit in outputs]
            visit = Visit([(e, u.denominator * -row[-1]) for e, u in zip(excesses, outputs)], [])
            wrong = {k for k, own in enumerate(visit.excesses) if self._is_wrong(index, k, *own)}
            if hidden and wrong and (switched := hidden.switch_one(index, self.rates)) is not None:
                visit.changes.append((switched, hidden.units[switched]))
                reading = hidden.reading(index)
                excesses = [unit.excess(reading) for unit in outputs]
            for k, wanted in enumerate(self.wanted[index]):
                if wanted is not None:
                    new = self._corrected(k, outputs[k], reading, excesses[k], wanted)
                    if new is not None:
                        if callable(self.rule) and new != outputs[k].reduced():
                            wrong.add(k)  # By the rule's own standard, such as a margin.
                        outputs[k] = new.checked()
                        visit.changes.append((first + k, new))
            mistakes += len(wrong)
            if record is not None:
                record.append(visit)
        units = [*(hidden.units if hidden else ()), *outputs]
        return tuple(unit.reduced() for unit in units), mistakes

    def output(self, k: int, excess: int, scale: int) -> Fraction:
        activation = self.start.layers[-1].activations[k]
        if activation.is_threshold:
            return Fraction(threshold_value(activation, fires(activation, excess)))
        return Fraction(excess, scale)

    def _is_wrong(self, index: int, k: int, excess: int, scale: int) -> bool:
        wanted, activation = self.wanted[index][k], self.start.layers[-1].activations[k]
        if wanted is None:
            return False
        if activation.is_threshold:
            return fires(activation, excess) != (wanted == 1) or (
                self.zero_is_mistake and not excess
            )
        return excess * wanted.denominator != wanted.numerator * scale

    def _corrected(
        self, k: int, unit: TrainedUnit, reading: ScaledInputs, excess: int, wanted: Fraction
    ) -> TrainedUnit | None:
        activation, scale = self.start.layers[-1].activations[k], unit.denominator * -reading[-1]
        if self.rule == "perceptron":
            direction = (wanted == 1) - fires(activation, excess)
            if self.zero_is_mistake and not excess:
                direction = 1 if wanted == 1 else -1
            return self.rates.moved(unit, reading, direction) if direction else None
        if not callable(self.rule):
            aim = (1 if wanted == 1 else -1) if activation.is_threshold else wanted
            miss = aim.numerator * scale - excess * aim.denominator
            return self.rates.moved(unit, reading, miss, scale * aim.denominator) if miss else None
        *weights, threshold = unit.numbers
        inputs = tuple(Fraction(value, -reading[-1]) for value in reading[:-1])
        total, output = Fraction(excess, scale) + threshold, self.output(k, excess, scale)
        answer = self.rule(Situation(inputs, tuple(weights), threshold, total, output, wanted))
        if answer is None:
            return None
        return self.rates.clipped(_read_answer(answer, len(weights))).reduced()


def _read_answer(answer: Any, count: int) -> TrainedUnit:
    if not isinstance(answer, tuple | list) or len(answer) != 2:
        raise InputError(f"a rule returns (weights, threshold) or None, not {excerpt(answer)}")
    weights, threshold = read_arrays(dict(zip(("the rule's weights", "its threshold"), answer)))
    if weights.shape != (count,) or threshold.shape:
        raise InputError(f"the rule must return {count} weights and one threshold")
    return TrainedUnit.of([*weights.fractions(), threshold.fractions().item()])


def _perceptron_pass(rows: Any, sides: Any, unit: Any, steps: Any, limits: Any, wrong: Any) -> int:
    """One pass for one unit.

    ``limits`` are the weights' range, and then for a negative and for a positive row the least
    excess, signed by the row's side, that is right.

    Returns the mistakes, and marks in ``wrong`` the rows on which the unit is wrong at the end.
    """
    mistakes, last = 0, len(unit) - 1
    for lap in range(2):
        for index in range(len(rows)):
            row, side, excess = rows[index], sides[index], 0
            for column in range(last + 1):
                excess += unit[column] * row[column]
            if side == 0 or side * excess >= limits[3 if side > 0 else 2]:
                continue
            if lap == 1:
                wrong[index] = True
                continue
            mistakes += 1
            for column in range(last):
                moved = unit[column] + side * steps[0] * row[column]
                unit[column] = min(max(moved, limits[0]), limits[1])
            unit[last] += side * steps[1] * row[last]
    return mistakes


_kernel = Kernel(_perceptron_pass)


class Perceptron:
    """The perceptron rule on a single layer: as ``Trainer``, but faster and with no record.

    Every number stays on one lattice. One function serves Python's integers and, on a large table
    while they cannot wrap, compiled int64.
    """

    def __init__(self, trainer: Trainer) -> None:
        self._trainer = trainer
        values, self._scale = trainer.inputs.integers
        self._size = max(largest(values), self._scale)
        sides = np.where(trainer.targets.values.floats() == 1, 1, -1) * trainer.targets.care
        self._sides = np.ascontiguousarray(sides.T)
        self._rows = None
        if values.size >= _COMPILED_FROM and self._size < 2**62:
            rows = np.column_stack([values, np.full(len(values), -self._scale)])
            self._rows = np.ascontiguousarray(rows, np.int64)

    def run_pass(self, state: UnitStates) -> tuple[UnitStates, int, int]:
        """The state after a pass, the mistakes in it, and the rows that are wrong after it."""
        (rate, threshold_rate, *ends), rate_scale = self._trainer.rates.integers
        units, mistakes, wrong = [], 0, np.zeros(self._sides.shape[1], bool)
        for unit, sides, kind in zip(state, self._sides, self._trainer.start.layers[0].activations):
            check_time()
            common = math.lcm(unit.denominator, rate_scale * self._scale)
            numerators = [n * (common // unit.denominator) for n in unit.numerators]
            steps = [r * (common // rate_scale // self._scale) for r in (rate, threshold_rate)]
            clip = [end * (common // rate_scale) for end in ends]
            # No weight moves further than by a step for every row.
            reach = max(map(abs, numerators + clip)) + len(sides) * max(steps) * self._size
            least = (1, 1) if self._trainer.zero_is_mistake else (1 - kind.strict, int(kind.strict))
            limits = [*(clip or (-reach, reach)), *least]
            if self._rows is not None and reach * self._size * len(numerators) < 2**62:
                arrays = [np.array(part, np.int64) for part in (numerators, steps, limits)]
                mistakes += int(_kernel(self._rows, sides, *arrays, wrong))
                numerators = arrays[0].tolist()
            else:
                mistakes += _perceptron_pass(
                    self._trainer.rows, sides.tolist(), numerators, steps, limits, wrong
                )
            units.append(TrainedUnit(tuple(numerators), common).reduced())
        return tuple(units), mistakes, int(np.count_nonzero(wrong))
