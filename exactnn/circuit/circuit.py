"""A lowered network: stages of gates, each with at most two affine pieces.

A gate is a neuron of the simplest kind, and is called two-way unless it is linear. Values are
numbered as columns: 0 is the constant 1, then come the inputs, then the gates in order.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from exactnn.exact.arithmetic import product, reduced, sparse_product
from exactnn.exact.rationals import Rationals
from exactnn.exact.sparse import Matrix, SparseRationals


class Gate(NamedTuple):
    """A function of one pre-activation u."""

    kind: Literal["relu", "step", "linear"]
    """relu: u if u > 0, else ``below * u``. step: 1 if it fires, else ``below``. linear: u."""
    below: Fraction = Fraction(0)
    on_at_zero: bool = False
    """True for a step that fires on ``>=``."""


RELU_GATE = Gate("relu")
LINEAR_GATE = Gate("linear", Fraction(1))


@dataclass(frozen=True, eq=False)
class Sums:
    """Affine forms of earlier columns: the pre-activations of a stage, or the outputs."""

    sources: np.ndarray
    """Distinct columns. The first is 0, so the first column of ``weights`` holds the biases."""
    matrix: Matrix
    """Forms by sources. That of a large convolution is sparse."""

    @cached_property
    def weights(self) -> Rationals:
        return self.matrix if isinstance(self.matrix, Rationals) else self.matrix.dense()

    def __len__(self) -> int:
        return len(self.matrix)

    def take(self, rows: Sequence[int] | np.ndarray) -> "Sums":
        return Sums(self.sources, self.matrix[np.asarray(rows, np.int64)])

    def combined(self, rows: Rationals) -> "Sums":
        """Affine forms of these forms. Each row is a constant, then a weight for each form."""
        constant = Rationals(np.eye(1, len(self.sources), dtype=np.int64))
        forms = Rationals.concatenate([constant, self.weights])
        return Sums(self.sources, reduced(product(rows, forms)))


def merged_sums(columns: Sequence[int], matrix: Matrix, factors: Rationals) -> Sums:
    """Forms of multiples of columns, among which some may be the same."""
    sources, places = np.unique(columns, return_inverse=True)
    moves = SparseRationals(np.arange(len(columns) + 1), places, factors, len(sources))
    merged = sparse_product(SparseRationals.of(matrix), moves)
    return Sums(sources, merged.dense() if isinstance(matrix, Rationals) else merged)


@dataclass(frozen=True, eq=False)
class Stage:
    """Gates that do not depend on each other."""

    sums: Sums
    gates: tuple[Gate, ...]

    @cached_property
    def kinds(self) -> list[tuple[Gate, np.ndarray]]:
        """Each kind of gate in the stage, with its positions."""
        if self.gates.count(self.gates[0]) == len(self.gates):
            return [(self.gates[0], np.arange(len(self.gates)))]
        positions: dict[Gate, list[int]] = {}
        for position, gate in enumerate(self.gates):
            positions.setdefault(gate, []).append(position)
        return [(gate, np.array(found)) for gate, found in positions.items()]


@dataclass(frozen=True, eq=False)
class Circuit:
    """What every analysis works on, in place of the network and its many kinds of unit."""

    input_count: int
    stages: tuple[Stage, ...]
    outputs: Sums
    unit_columns: np.ndarray
    """For each entry of a region's activation pattern, its gate."""
    unit_layers: np.ndarray
    """For each entry, the layer of the network that its unit is in."""
    planes: dict[int, int]
    """For a gate that switches on the same hyperplane as an earlier one, that earlier gate."""

    @cached_property
    def starts(self) -> list[int]:
        """The first column of each stage, and then the number of columns."""
        sizes = [1 + self.input_count, *(len(stage.gates) for stage in self.stages)]
        return np.cumsum(sizes).tolist()

    @property
    def gate_count(self) -> int:
        return self.starts[-1] - self.starts[0]

    @property
    def last_stage(self) -> range:
        """The columns of the last stage."""
        return range(*self.starts[-2:])

    @cached_property
    def is_continuous(self) -> bool:
        return all(gate.kind != "step" for stage in self.stages for gate, _ in stage.kinds)

    def with_outputs(self, rows: Rationals) -> "Circuit":
        """New outputs. Each row is a constant, then a weight for each present output."""
        return replace(self, outputs=self.outputs.combined(rows))

    def with_objective(self, weights: Sequence[Fraction]) -> "Circuit":
        """The circuit whose one output is a weighted sum of these outputs."""
        return self if tuple(weights) == (1,) else self.with_outputs(Rationals.of([[0, *weights]]))

    def with_stage(self, sums: Sums, gate: Gate = RELU_GATE) -> "Circuit":
        """One more stage at the end. With ReLU gates, a walk cuts cells where the sums are 0."""
        return replace(self, stages=(*self.stages, Stage(sums, (gate,) * len(sums))))

    def behind(self, input_count: int, stages: Sequence[Stage], inputs_at: int) -> "Circuit":
        """This circuit after other stages, reading its inputs from column ``inputs_at`` on."""
        shift = input_count + sum(len(stage.gates) for stage in stages) - self.input_count
        moved = np.arange(self.starts[-1]) + shift
        moved[: 1 + self.input_count] = [0, *range(inputs_at, inputs_at + self.input_count)]

        def move(sums: Sums) -> Sums:
            return Sums(moved[sums.sources], sums.matrix)

        return Circuit(
            input_count,
            (*stages, *(Stage(move(stage.sums), stage.gates) for stage in self.stages)),
            move(self.outputs),
            self.unit_columns + shift,
            self.unit_layers,
            {gate + shift: first + shift for gate, first in self.planes.items()},
        )
