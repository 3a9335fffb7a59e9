"""Arrays of sign vectors: their bits, their zeros, and which of them are equal."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from exactnn.cells.kernel import records as r
from exactnn.cells.walk import Walk
from exactnn.circuit.choices import choice_stages

_CACHED_WORDS = 2**15
"""So many are worked on at once, to stay in the cache."""


class GeneratorArrays(NamedTuple):
    """The generators of each leaf of a batch, one leaf after another, in the kernel's coordinates.

    ``vectors``, ``signs`` and ``lines`` are as in the kernel's ``Pool``. Bit 0 of POSITIVE marks a
    point. Without step gates, the sign vector identifies the generator.
    """

    ends: np.ndarray
    """For each leaf, the row after its last."""
    upper_bounds: np.ndarray
    """For each leaf, a bound on the objective, in the kernel's scale."""
    vectors: np.ndarray
    signs: np.ndarray
    lines: np.ndarray
    values: np.ndarray
    """For each generator, the objective's form there and a bound on its error. Without an
    objective, it has no columns."""


def unpacked(words: np.ndarray) -> np.ndarray:
    """Bitsets along the last axis as booleans, one for each of the walk's columns."""
    octets = np.ascontiguousarray(words).view(np.uint8)
    return np.unpackbits(octets, -1, bitorder="little").view(bool)


def has_sign(signs: np.ndarray, side: int, columns: Sequence[int] | np.ndarray) -> np.ndarray:
    """A flag for each sign vector and each of these columns of the kernel."""
    places = np.array(columns, dtype=np.int64)
    return signs[:, side, places >> 6] & r.BITS[places & 63] != 0


def is_point(signs: np.ndarray) -> np.ndarray:
    """For the sign vector of each generator, whether it is a point, and not a ray or a line."""
    return (signs[:, r.POSITIVE, 0] & 1) == 1


def on_gates(walk: Walk, signs: np.ndarray) -> np.ndarray:
    """For the sign vector of each leaf, whether each of the kernel's columns is on."""
    at_zero = walk.program.masks[r.ON_AT_ZERO] & ~signs[..., r.NEGATIVE, :]
    return unpacked(signs[..., r.POSITIVE, :] | at_zero)


def with_winners(walk: Walk, signs: np.ndarray) -> np.ndarray:
    """The sign vectors of generators, with the first term of each choice that has no gap turned on.

    That term's gap is marked as positive too, since it is zero nearby and so lies on no wall.
    """
    sizes = choice_stages(walk.integers.circuit)
    if not sizes:
        return signs
    positive, every = unpacked(signs[:, r.POSITIVE]), np.arange(len(signs))
    for first, size in sizes.items():
        winners = first + positive[:, first + size : first + 2 * size].argmin(axis=1)
        positive[every, winners] = positive[every, winners + size] = True
    packed = np.packbits(positive, axis=1, bitorder="little").view(np.int64)
    return np.stack([signs[:, r.NEGATIVE], packed], axis=1)


def sign_mask(walk: Walk) -> np.ndarray:
    """The columns that have signs: w, the domain's rows and the two-way gates."""
    mask = walk.program.masks[r.TWO_WAY].copy()
    mask[0] |= 1
    return mask


def zero_columns(walk: Walk, signs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The columns that are zero in each sign vector, in CSR form: starts, then columns."""
    zeros = (sign_mask(walk) & ~(signs[:, 0] | signs[:, 1])).view(np.uint8)
    places = np.flatnonzero(zeros.astype(bool))
    bits = np.flatnonzero(unpacked(zeros.ravel()[places]))
    owners, columns = np.divmod(8 * places[bits >> 3] + (bits & 7), 8 * zeros.shape[1])
    starts = np.concatenate([[0], np.cumsum(np.bincount(owners, minlength=len(zeros)))])
    return starts, columns.astype(np.int32)


def vertex_numbers(signs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Number the distinct sign vectors: the number of each, and the first place of each number."""
    rows = np.ascontiguousarray(signs).reshape(len(signs), -1)
    numbers, places = _numbered(_hashes(rows))
    step = _CACHED_WORDS // rows.shape[1] + 1
    for at in range(0, len(rows), step):
        if not np.array_equal(rows.take(places[numbers[at : at + step]], 0), rows[at : at + step]):
            # Two of them share a hash.
            _, places, numbers = np.unique(rows, axis=0, return_index=True, return_inverse=True)
            break
    return numbers.ravel(), places


def _hashes(rows: np.ndarray) -> np.ndarray:
    """Random linear hashes. They read half words, as the top bits of whole ones could cancel."""
    halves = rows.view(np.uint32)
    factors = np.random.default_rng(0).integers(2**64, size=halves.shape[1], dtype=np.uint64)
    return np.einsum("ij,j->i", halves, factors, dtype=np.uint64)


def _numbered(hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each hash carries its index in its low bits, so a sort replaces a far slower argsort."""
    low = np.uint64((1 << len(hashes).bit_length()) - 1)
    keys = hashes & ~low | np.arange(len(hashes), dtype=np.uint64)
    keys.sort()
    is_first = np.concatenate([[True], keys[1:] ^ keys[:-1] > low])
    order = (keys & low).view(np.int64)
    numbers = np.empty(len(keys), dtype=np.int64)
    numbers[order] = np.cumsum(is_first) - 1
    return numbers, order[is_first]
