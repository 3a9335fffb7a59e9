"""The affine maps of many leaves at once: exactly, or just well enough to tell them apart."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from exactnn.base.budget import Budget
from exactnn.cells.cells import Cells
from exactnn.cells.kernel import records as r
from exactnn.cells.sign_vectors import on_gates, sign_mask, unpacked
from exactnn.cells.walk import Walk, bitset
from exactnn.circuit.integers import ExactForms
from exactnn.circuit.modular import ModularCircuit, forms_in_bulk
from exactnn.exact.arithmetic import product
from exactnn.exact.linear import primitive
from exactnn.exact.rationals import Rationals

_LEAVES_AT_ONCE = 2**9
"""So that the working arrays stay in the cache."""


class AffineMaps:
    """Forms on some leaves of a walk, which are numbered from 0.

    A form is integers: a constant, then a weight for each of the network's inputs.
    """

    def __init__(self, walk: Walk, sign_bits: np.ndarray, budget: Budget) -> None:
        self._walk, self._signs, self._budget = walk, sign_bits, budget
        self._integers = walk.ambient_with_outputs
        self._starts = self._integers.circuit.starts

    @staticmethod
    def of(batches: Sequence[Cells], budget: Budget) -> "AffineMaps":
        """The maps on the leaves of one or more batches."""
        signs = np.concatenate([cells.sign_bits for cells in batches])
        return AffineMaps(batches[0].walk, signs, budget)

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

    def outputs(self, leaves: np.ndarray) -> np.ndarray:
        """[leaf, output, coordinate]."""
        columns = np.array(self._integers.circuit.last_stage)
        forms = self._forms(np.repeat(leaves, len(columns)), np.tile(columns, len(leaves)))
        return forms.reshape(len(leaves), len(columns), self._starts[0])

    def gradients(self, leaves: np.ndarray) -> np.ndarray:
        """[leaf, input]: the weights of the first output."""
        return self.outputs(leaves)[:, 0, 1:]

    def walls(self, earlier: np.ndarray, later: np.ndarray) -> np.ndarray:
        """For pairs of neighbours, a form that is zero on their facet and positive on the later.

        It is the first gate on which they differ. Where a max changes its winner, that is the
        earlier winner's gap. The walk takes a gate's negative side first, so only a gate that a
        step feeds, and that does not cut, can be positive on the earlier one.
        """
        differ = self._signs[earlier, r.POSITIVE] ^ self._signs[later, r.POSITIVE]
        columns = unpacked(differ & sign_mask(self._walk)).argmax(axis=1)
        forms = self._forms(later, columns - self._walk.shift)
        rises = self._signs[later, r.POSITIVE, columns >> 6] & r.BITS[columns & 63] != 0
        return np.negative(forms, out=forms, where=~rises[:, None])

    def _forms(self, leaves: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """For each leaf, a positive multiple of the pre-activation of its own column."""
        found = np.zeros((len(leaves), self._starts[0]), dtype=object)
        if not len(leaves):
            return found
        on = np.packbits(self._on(leaves), axis=1, bitorder="little")
        if self._walk.circuit.is_continuous:
            order = np.argsort(-columns, kind="stable")
            found[order] = forms_in_bulk(self._integers, columns[order], on[order], self._budget)
            return found
        forms = ExactForms(self._integers)
        for leaf, column in enumerate(columns.tolist()):
            self._budget.check()
            forms.move_to(bitset(on[leaf]))
            found[leaf] = list(map(int, forms.form(column)))
        return found

    def _on(self, leaves: np.ndarray | slice) -> np.ndarray:
        """Whether each of the circuit's columns is on."""
        signs, shift = self._signs[leaves], self._walk.shift
        first, end = self._starts[0], self._starts[-2]
        on = np.zeros((len(signs), self._starts[-1]), bool)
        on[:, first:end] = on_gates(self._walk, signs)[:, first + shift : end + shift]
        return on

    def classes(self) -> np.ndarray:
        """For each leaf, the first leaf whose outputs are the same maps on the domain."""
        _, numbers, counts = np.unique(
            self._fingerprints(), return_inverse=True, return_counts=True
        )
        firsts, alike = np.arange(len(numbers)), np.flatnonzero(counts[numbers] > 1)
        seen: dict[tuple[int, ...], int] = {}
        for leaf, forms in zip(alike.tolist(), self.on_domain(self.outputs(alike))):
            firsts[leaf] = seen.setdefault(tuple(forms.flat), leaf)
        return firsts

    def _fingerprints(self) -> np.ndarray:
        """Each leaf's map at one point of the domain's hull, modulo a prime. Equal maps agree."""
        output_count, last = len(self._walk.circuit.outputs), len(self._walk.circuit.stages)
        terms = max(output_count, *(len(sums.sources) for sums in self._integers.sums))
        circuit, rng = ModularCircuit(self._integers, last, terms), np.random.default_rng(0)
        (prime,) = circuit.primes
        frame = self._frame or Rationals(np.eye(self._starts[0], dtype=np.int64))
        steps = Rationals(rng.integers(1, prime, (frame.shape[1], 1)))
        point = circuit.residues(product(frame, steps).values).ravel()
        mix = circuit.residues(rng.integers(1, prime, (1, output_count))).ravel()
        found = np.zeros(len(self._signs))
        for first in range(0, len(found), _LEAVES_AT_ONCE):
            self._budget.check()
            chunk = slice(first, first + _LEAVES_AT_ONCE)
            found[chunk] = circuit.values(point, self._on(chunk))[:, -output_count:] @ mix % prime
        return found
