"""The affine maps of many leaves at once: exactly, or just well enough to tell them apart."""

import math
from functools import cached_property

import numpy as np
from flint import fmpz

from exactnn.base.budget import Budget
from exactnn.cells.exact_forms import ExactForms
from exactnn.cells.kernel import records as r
from exactnn.cells.residues import exact_forms
from exactnn.cells.sign_vectors import unpacked
from exactnn.cells.walk import Walk, bitset
from exactnn.circuit.circuit import LINEAR_GATE
from exactnn.circuit.integers import IntegerCircuit, integer_pieces
from exactnn.exact.arithmetic import as_slice, product
from exactnn.exact.linear import primitive
from exactnn.exact.rationals import Rationals

_LEAVES_AT_ONCE = 2**9
"""So that the working arrays stay in the cache."""


class Maps:
    """Forms on the leaves of a walk, which are given by their sign vectors.

    A form is integers: a constant, then a weight for each of the network's inputs.
    """

    def __init__(self, walk: Walk, budget: Budget) -> None:
        self._walk, self._budget = walk, budget
        circuit = walk.circuit.with_stage(walk.circuit.outputs, LINEAR_GATE)
        self._starts, self._integers = circuit.starts, IntegerCircuit(circuit)

    @property
    def scale(self) -> int:
        """The forms of the outputs are the true ones times this."""
        return self._integers.stage(len(self._walk.circuit.stages)).scale

    @cached_property
    def _frame(self) -> Rationals | None:
        """Columns that span a flat domain in homogeneous coordinates: a point, then directions."""
        chart = self._walk.domain.chart
        if chart is None:
            return None
        return Rationals.of([primitive((1, *chart.origin)), *((0, *b) for b in chart.basis)]).T

    def on_domain(self, forms: np.ndarray) -> np.ndarray:
        """Forms in coordinates on the domain, so that those that agree there are equal."""
        if self._frame is None:
            return forms
        moved = product(Rationals(forms.reshape(-1, forms.shape[-1])), self._frame)
        return moved.values.astype(object).reshape(*forms.shape[:-1], self._frame.shape[1])

    def outputs(self, signs: np.ndarray) -> np.ndarray:
        """[leaf, output, coordinate]."""
        columns = np.arange(*self._starts[-2:])
        forms = self.sums(np.repeat(signs, len(columns), axis=0), np.tile(columns, len(signs)))
        return forms.reshape(len(signs), len(columns), self._starts[0])

    def sums(self, signs: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """For each leaf, a positive multiple of the sum of one of the circuit's columns."""
        found = np.zeros((len(signs), self._starts[0]), dtype=object)
        if not len(signs):
            return found
        on = np.packbits(self._on(signs), axis=1, bitorder="little")
        if self._walk.circuit.is_continuous:
            order = np.argsort(-columns, kind="stable")
            found[order] = exact_forms(self._integers, columns[order], on[order], self._budget)
            return found
        forms = ExactForms(self._integers)
        for leaf, column in enumerate(columns.tolist()):
            self._budget.check()
            forms.move_to(bitset(on[leaf]))
            found[leaf] = list(map(int, forms.form(column)))
        return found

    def _on(self, signs: np.ndarray) -> np.ndarray:
        """Whether each of the circuit's columns is on."""
        walk, first, end = self._walk, self._starts[0], self._starts[-2]
        words = signs[:, r.POSITIVE] | (walk.program.masks[r.ON_AT_ZERO] & ~signs[:, r.NEGATIVE])
        on = np.zeros((len(signs), -(-self._starts[-1] // 64) * 64), bool)
        on[:, first:end] = unpacked(words)[:, first + walk.shift : end + walk.shift]
        return on

    def classes(self, signs: np.ndarray) -> np.ndarray:
        """For each leaf, the first leaf whose outputs are the same maps on the domain."""
        _, numbers, counts = np.unique(
            self._fingerprints(signs), return_inverse=True, return_counts=True
        )
        firsts, doubtful = np.arange(len(signs)), np.flatnonzero(counts[numbers] > 1)
        seen: dict[tuple[int, ...], int] = {}
        for leaf, forms in zip(doubtful.tolist(), self.on_domain(self.outputs(signs[doubtful]))):
            firsts[leaf] = seen.setdefault(tuple(forms.flat), leaf)
        return firsts

    def _fingerprints(self, signs: np.ndarray) -> np.ndarray:
        """Each leaf's map at one point of the domain's hull, modulo a prime. Equal maps agree."""
        circuit = _Modular(self._integers)
        rng = np.random.default_rng(0)
        frame = self._frame or Rationals(np.eye(self._starts[0], dtype=np.int64))
        steps = Rationals(rng.integers(1, circuit.prime, (frame.shape[1], 1)))
        point = circuit.residues(product(frame, steps).values)
        mix = circuit.residues(rng.integers(1, circuit.prime, len(self._walk.circuit.outputs)))
        found = np.zeros(len(signs))
        for first in range(0, len(signs), _LEAVES_AT_ONCE):
            self._budget.check()
            chunk = slice(first, first + _LEAVES_AT_ONCE)
            values = circuit.values(point, self._on(signs[chunk]))
            found[chunk] = values[:, self._starts[-2] :] @ mix % circuit.prime
        return found


class _Modular:
    """A circuit modulo a prime that is so small that float64 makes no error."""

    def __init__(self, integers: IntegerCircuit) -> None:
        self._starts = integers.circuit.starts
        stages = range(len(integers.circuit.stages))
        self._sources = [as_slice(integers.sums[index].sources[1:]) for index in stages]
        # Residues stay below the prime, and weights below half of it.
        terms = max(len(integers.circuit.outputs), *(len(sums.sources) for sums in integers.sums))
        start = math.isqrt(2**53 // (terms + 1))
        self.prime = next(n for n in range(start, 2, -1) if fmpz(n).is_prime())
        self._weights = [self.residues(integers.stage(index).weights).T.copy() for index in stages]
        self._pieces = [
            self.residues(np.array(list(map(integer_pieces, stage.gates)), dtype=object))
            for stage in integers.circuit.stages
        ]

    def residues(self, integers: np.ndarray) -> np.ndarray:
        found = (integers % self.prime).astype(float)
        return np.where(2 * found > self.prime, found - self.prime, found)

    def _reduce(self, values: np.ndarray) -> np.ndarray:
        multiples = np.rint(values * (1 / self.prime))
        multiples *= self.prime
        values -= multiples
        return values

    def values(self, point: np.ndarray, on: np.ndarray) -> np.ndarray:
        """[pattern, column], at one homogeneous point."""
        values = np.empty((len(on), self._starts[-1]))
        values[:, : self._starts[0]], one = point.T, point[0, 0]
        for stage, (sources, weights) in enumerate(zip(self._sources, self._weights)):
            gates = slice(*self._starts[stage : stage + 2])
            sums = values[:, sources] @ weights[1:]
            sums += one * weights[0]
            sums, (off, lit) = self._reduce(sums), self._pieces[stage].transpose(1, 2, 0)
            if (lit[0] == 1).all() and not off.any():
                np.multiply(sums, on[:, gates], out=values[:, gates])
            else:
                slopes, constants = (np.where(on[:, gates], *pair) for pair in zip(lit, off))
                values[:, gates] = self._reduce(slopes * sums + constants * one)
        return values
