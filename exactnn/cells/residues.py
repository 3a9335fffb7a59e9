"""The exact forms of many gates, each under a pattern of its own, by matrix products in floats.

Each form is pulled back to the inputs modulo several small primes, where float64 makes no error,
and the Chinese remainder theorem then gives its integers.
"""

import math
from collections.abc import Iterator
from weakref import WeakKeyDictionary

import numpy as np
from flint import fmpz

from exactnn.base.budget import Budget
from exactnn.base.errors import LimitError
from exactnn.cells.sign_vectors import unpacked
from exactnn.circuit.circuit import LINEAR_GATE
from exactnn.circuit.integers import IntegerCircuit, integer_pieces
from exactnn.exact.rationals import largest, narrowed

_CHUNK = 2**15
"""Floats for one stage at a time, so that they stay in the cache."""
_LATEST: "WeakKeyDictionary[IntegerCircuit, _Residues]" = WeakKeyDictionary()
"""Each batch of a walk asks for the same residues."""


def exact_forms(
    integers: IntegerCircuit, columns: np.ndarray, on: np.ndarray, budget: Budget
) -> np.ndarray:
    """Positive multiples of the sums of these gates of a continuous circuit.

    The stages of ``columns`` must fall. Row k of ``on`` holds the gates that are on for the k-th.
    """
    last = integers.stage_of(int(columns[0]))
    circuit = _LATEST.get(integers)
    if circuit is None or len(circuit.starts) != last + 2:
        circuit = _LATEST[integers] = _Residues(integers, last)
    size = max(_CHUNK // (len(circuit.primes) * circuit.widest), 16)
    found = np.empty((len(columns), circuit.starts[0]), dtype=object)
    for first in range(0, len(columns), size):
        budget.check()
        budget.report(first / len(columns), "exact vertices")
        chunk = slice(first, first + size)
        found[chunk] = circuit.lifted(circuit.pulled_back(columns[chunk], unpacked(on[chunk])))
    return found


def form_bound(integers: IntegerCircuit, last: int) -> int:
    """A bound on the coefficients of every sum and every value, up to the stage ``last``."""
    bound = 1
    for index, stage in enumerate(integers.circuit.stages[: last + 1]):
        matrix = integers.stage(index).weights
        biases, weights = matrix[:, :1], matrix[:, 1:]
        sums = largest(biases) + largest(weights) * weights.shape[1] * bound
        slopes = (abs(slope) for gate, _ in stage.kinds for slope, _ in integer_pieces(gate))
        bound = max(bound, sums * max(slopes, default=1))
    return bound


class _Residues:
    """The stages up to a last one, modulo enough primes to tell all their forms apart."""

    def __init__(self, integers: IntegerCircuit, last: int) -> None:
        stages = range(last + 1)
        self.starts = integers.circuit.starts[: len(stages) + 1]
        # Scaled biases grow with depth, where the other weights usually fit int64.
        matrices = (integers.stage(index).weights for index in stages)
        parts = [(matrix[:, :1], narrowed(matrix[:, 1:])) for matrix in matrices]
        pieces = [integer_pieces(LINEAR_GATE)] * self.starts[0]
        pieces += [integer_pieces(g) for k in stages for g in integers.circuit.stages[k].gates]
        slopes = narrowed(np.array([(off[0], on[0]) for off, on in pieces], dtype=object))
        self.primes = list(_primes(4 * form_bound(integers, stages[-1]), self.starts[-1]))
        self._moduli = np.array(self.primes, float)[:, None, None]
        self.widest = int(np.diff(self.starts).max())
        self._sources = [integers.sums[index].sources for index in stages]
        self._weights = [np.dstack(list(map(self._reduce_integers, pair))) for pair in parts]
        self._long_slopes = largest(slopes) > 1
        self._slopes = self._reduce_integers(slopes) if self._long_slopes else slopes[None] * 1.0
        modulus = math.prod(self.primes)
        others = [modulus // prime for prime in self.primes]
        inverses = [pow(other, -1, prime) for other, prime in zip(others, self.primes)]
        self._inverses = np.array(inverses, float)[:, None, None]
        length = modulus.bit_length() // 16 + 1
        self._offset = 1 << 16 * length - 1
        octets = b"".join(n.to_bytes(2 * length) for n in [*others, modulus])
        self._digits = np.frombuffer(octets, ">u2").reshape(-1, length).T.astype(np.int64)

    def _reduce_integers(self, matrix: np.ndarray) -> np.ndarray:
        return np.array([matrix % prime for prime in self.primes], float)

    def _reduced(self, values: np.ndarray) -> np.ndarray:
        """Congruent integers that are smaller than their primes."""
        multiples = values / self._moduli
        np.rint(multiples, out=multiples)
        multiples *= self._moduli
        return np.subtract(values, multiples, out=multiples)

    def pulled_back(self, columns: np.ndarray, on: np.ndarray) -> np.ndarray:
        """[prime, coordinate, form]. ``shares`` is what each column's value adds to a form."""
        stages = np.searchsorted(self.starts, columns, "right") - 1
        shares = np.zeros((len(self.primes), self.starts[stages[0]], len(columns)))
        for stage in np.unique(stages).tolist():
            own = slice(*np.searchsorted(-stages, [-stage, 1 - stage]))
            weights = self._weights[stage][:, columns[own] - self.starts[stage]]
            shares[:, self._sources[stage], own] = weights.swapaxes(1, 2)
        for stage in reversed(range(stages[0])):
            start, end = self.starts[stage : stage + 2]
            off_slope, on_slope = self._slopes[:, start:end, :1], self._slopes[:, start:end, 1:]
            sums = self._reduced(shares[:, start:end])
            sums *= np.where(on[:, start:end].T, on_slope, off_slope)
            sums = self._reduced(sums) if self._long_slopes else sums
            shares[:, self._sources[stage]] += self._weights[stage].swapaxes(1, 2) @ sums
        return self._reduced(shares[:, : self.starts[0]])

    def lifted(self, residues: np.ndarray) -> np.ndarray:
        """[form, coordinate]. With M the product of the primes, each is sum(y M / p) - k M.

        It is at most M / 4 in size, so k is plainly the integer nearest to sum(y / p).
        """
        shares = self._reduced(residues * self._inverses)
        wraps = np.rint((shares / self._moduli).sum(axis=0, keepdims=True))
        factors = np.concatenate([shares, -wraps]).astype(np.int64)
        digits = np.einsum("dp,pcf->dcf", self._digits, factors)
        digits[0] += 2**15  # The offset, which leaves no number negative.
        for place in reversed(range(1, len(digits))):
            digits[place - 1] += digits[place] >> 16
        octets = digits.T.astype(">u2", order="C").view(f"V{2 * len(digits)}").ravel().tolist()
        numbers = np.fromiter(map(int.from_bytes, octets), object, len(octets)) - self._offset
        return numbers.reshape(residues.shape[:0:-1])


def _primes(bound: int, terms: int) -> Iterator[int]:
    """Primes whose product passes the bound, such that sums of ``terms`` products stay exact."""
    product = 1
    for candidate in range(math.isqrt(2**52 // terms), 2, -1):
        if fmpz(candidate).is_prime():
            yield candidate
            product *= candidate
            if product > bound:
                return
    raise LimitError("the weights have too many digits for exact vertices")
