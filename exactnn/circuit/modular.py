"""A circuit modulo primes so small that matrix products in float64 are exact.

One prime tells the affine maps of regions apart. With enough primes, the Chinese remainder theorem
gives the exact forms of many gates at once, each under an activation pattern of its own.
"""

import math
from collections.abc import Iterator
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
from flint import fmpz

from exactnn.base.budget import Budget
from exactnn.base.errors import LimitError
from exactnn.circuit.circuit import LINEAR_GATE
from exactnn.circuit.integers import IntegerCircuit, integer_pieces
from exactnn.exact.arithmetic import as_slice
from exactnn.exact.rationals import largest, narrowed

_CHUNK = 2**15
"""Floats for one stage at a time, so that they stay in the cache."""
_LATEST: "WeakKeyDictionary[IntegerCircuit, ModularCircuit]" = WeakKeyDictionary()
"""Each batch of a walk needs the same residues, so they are kept."""


def forms_in_bulk(
    integers: IntegerCircuit, columns: np.ndarray, on: np.ndarray, budget: Budget
) -> np.ndarray:
    """Positive multiples of the pre-activations of these gates of a continuous circuit.

    ``columns`` must be sorted by stage, the last first. Row k of ``on`` is the bitset of the gates
    that are on for the k-th.
    """
    last = integers.stage_of(int(columns[0]))
    circuit = _LATEST.get(integers)
    if circuit is None or len(circuit.starts) != last + 2:
        terms, bound = integers.circuit.starts[last + 1], 4 * form_bound(integers, last)
        circuit = _LATEST[integers] = ModularCircuit(integers, last, terms, bound)
    size = max(_CHUNK // (len(circuit.primes) * int(np.diff(circuit.starts).max())), 16)
    found = np.empty((len(columns), circuit.starts[0]), dtype=object)
    for first in range(0, len(columns), size):
        budget.check()
        budget.report(first / len(columns), "exact vertices")
        chunk = slice(first, first + size)
        flags = np.unpackbits(on[chunk].view(np.uint8), -1, bitorder="little").view(bool)
        found[chunk] = circuit.lifted(circuit.forms(columns[chunk], flags))
    return found


def form_bound(integers: IntegerCircuit, last: int) -> int:
    """A bound on the coefficients of every pre-activation and value, up to the stage ``last``."""
    starts = integers.circuit.starts
    bounds = np.ones(starts[-1], object)
    for index, stage in enumerate(integers.circuit.stages[: last + 1]):
        matrix = integers.stage(index).weights
        biases, weights = matrix[:, :1], matrix[:, 1:]
        read = bounds[stage.sums.sources].max()
        sums = largest(biases) + largest(weights) * weights.shape[1] * read
        slopes = (abs(slope) for gate, _ in stage.kinds for slope, _ in integer_pieces(gate))
        bounds[starts[index] : starts[index + 1]] = sums * max(slopes, default=1)
    return bounds.max()


class ModularCircuit:
    """The stages up to ``last``, modulo primes whose product is above ``bound``.

    A weight is at most half its prime in size and a value at most the prime, so that a sum of
    ``terms`` products is exact. The first axis of an array of residues is the prime.
    """

    def __init__(self, integers: IntegerCircuit, last: int, terms: int, bound: int = 1) -> None:
        stages = range(last + 1)
        self.starts = integers.circuit.starts[: last + 2]
        self.primes = list(_primes(bound, terms))
        self._moduli = np.array(self.primes, float)[:, None, None]
        self._sources = [integers.sums[index].sources for index in stages]
        # Scaled biases grow with depth, while the other weights usually fit int64.
        self._weights = [
            np.dstack([self.residues(matrix[:, :1]), self.residues(narrowed(matrix[:, 1:]))])
            for matrix in (integers.stage(index).weights for index in stages)
        ]
        pieces = [integer_pieces(LINEAR_GATE)] * self.starts[0]
        pieces += [integer_pieces(g) for k in stages for g in integers.circuit.stages[k].gates]
        slopes, constants = narrowed(np.array(pieces, dtype=object)).transpose(2, 0, 1)
        self._has_long_slopes = largest(slopes) > 1
        self._slopes = self.residues(slopes) if self._has_long_slopes else slopes[None] * 1.0
        """[prime, column, off or on]. Slopes of size at most 1 are the same for every prime."""
        self._constants = constants

    def residues(self, matrix: np.ndarray) -> np.ndarray:
        """The smallest residues of a matrix of integers."""
        found = np.array([matrix % prime for prime in self.primes], float)
        return np.subtract(found, self._moduli, out=found, where=2 * found > self._moduli)

    def _reduced(self, values: np.ndarray) -> np.ndarray:
        """Congruent integers that are smaller than their primes."""
        multiples = values * (1 / self._moduli)
        np.rint(multiples, out=multiples)
        multiples *= self._moduli
        return np.subtract(values, multiples, out=multiples)

    def values(self, point: np.ndarray, on: np.ndarray) -> np.ndarray:
        """[pattern, column]: the values at one homogeneous point, if there is only one prime."""
        values = np.empty((len(on), self.starts[-1]))
        values[:, : self.starts[0]] = point
        for stage, (sources, (weights,)) in enumerate(zip(self._sources, self._weights)):
            gates = slice(*self.starts[stage : stage + 2])
            sums = values[:, as_slice(sources[1:])] @ weights[:, 1:].T
            sums += point[0] * weights[:, 0]
            (sums,), slopes = self._reduced(sums), self._slopes[0, gates]
            if (slopes == (0, 1)).all():  # Plain ReLUs.
                np.multiply(sums, on[:, gates], out=values[:, gates])
            else:
                pieces = slopes, self.residues(self._constants[gates])[0]
                slope, constant = (np.where(on[:, gates], p[:, 1], p[:, 0]) for p in pieces)
                values[:, gates] = self._reduced(slope * sums + constant * point[0])[0]
        return values

    def forms(self, columns: np.ndarray, on: np.ndarray) -> np.ndarray:
        """[prime, coordinate, form]: each column's form, by backpropagation under its pattern."""
        stages = np.searchsorted(self.starts, columns, "right") - 1
        adjoints = np.zeros((len(self.primes), self.starts[stages[0]], len(columns)))
        for stage in np.unique(stages).tolist():
            own = slice(*np.searchsorted(-stages, [-stage, 1 - stage]))
            weights = self._weights[stage][:, columns[own] - self.starts[stage]]
            adjoints[:, self._sources[stage], own] = weights.swapaxes(1, 2)
        for stage in reversed(range(stages[0])):
            start, end = self.starts[stage : stage + 2]
            off_slope, on_slope = self._slopes[:, start:end, :1], self._slopes[:, start:end, 1:]
            sums = self._reduced(adjoints[:, start:end])
            sums *= np.where(on[:, start:end].T, on_slope, off_slope)
            sums = self._reduced(sums) if self._has_long_slopes else sums
            adjoints[:, self._sources[stage]] += self._weights[stage].swapaxes(1, 2) @ sums
        return self._reduced(adjoints[:, : self.starts[0]])

    @cached_property
    def _lifting(self) -> tuple[np.ndarray, np.ndarray]:
        """The inverse of M / p modulo each prime p, and 16-bit digits of each M / p and of M."""
        modulus = math.prod(self.primes)
        others = [modulus // prime for prime in self.primes]
        inverses = [pow(other, -1, prime) for other, prime in zip(others, self.primes)]
        length = modulus.bit_length() // 16 + 1
        octets = b"".join(n.to_bytes(2 * length) for n in [*others, modulus])
        digits = np.frombuffer(octets, ">u2").reshape(-1, length).T.astype(np.int64)
        return np.array(inverses, float)[:, None, None], digits

    def lifted(self, residues: np.ndarray) -> np.ndarray:
        """[form, coordinate]: the integers that have these residues.

        With M the product of the primes, each is sum(y M / p) - k M. It is at most M / 4 in size,
        so k is the integer nearest to sum(y / p), and floats find it.
        """
        inverses, cofactors = self._lifting
        shares = self._reduced(residues * inverses)
        wraps = np.rint((shares / self._moduli).sum(axis=0, keepdims=True))
        factors = np.concatenate([shares, -wraps]).astype(np.int64)
        digits = np.einsum("dp,pcf->dcf", cofactors, factors)
        digits[0] += 2**15  # An offset, so that no number is negative.
        for place in reversed(range(1, len(digits))):
            digits[place - 1] += digits[place] >> 16
        octets = digits.T.astype(">u2", order="C").view(f"V{2 * len(digits)}").ravel().tolist()
        numbers = np.fromiter(map(int.from_bytes, octets), object, len(octets))
        return (numbers - (1 << 16 * len(digits) - 1)).reshape(residues.shape[:0:-1])


def _primes(bound: int, terms: int) -> Iterator[int]:
    """Primes whose product passes the bound, such that sums of ``terms`` products stay exact."""
    product = 1
    for candidate in range(math.isqrt(2**53 // (terms + 1)), 2, -1):
        if fmpz(candidate).is_prime():
            yield candidate
            product *= candidate
            if product > bound:
                return
    raise LimitError("the weights have too many digits for exact vertices")
