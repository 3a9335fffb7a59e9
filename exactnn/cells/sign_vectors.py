"""Arrays of sign vectors: their bits, their zeros, and which of them are equal."""

import numpy as np

from exactnn.cells.kernel import records as r
from exactnn.cells.walk import Walk

_CACHED_WORDS = 2**15
"""So many are worked on at once, to stay in the cache."""


def unpacked(words: np.ndarray) -> np.ndarray:
    """Bitsets along the last axis as booleans, one for each of the walk's columns."""
    octets = np.ascontiguousarray(words).view(np.uint8)
    return np.unpackbits(octets, -1, bitorder="little").view(bool)


def sign_mask(walk: Walk) -> np.ndarray:
    """The columns that have signs: w, the domain's rows and the two-way gates."""
    mask = walk.program.masks[r.TWO_WAY].copy()
    mask[0] |= 1
    return mask


def zero_columns(walk: Walk, signs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each sign vector's stretch begins, and the columns that are zero in each in turn."""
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
    """With its place in the low bits of each hash, a plain sort does for a far slower argsort."""
    low = np.uint64((1 << len(hashes).bit_length()) - 1)
    keys = hashes & ~low | np.arange(len(hashes), dtype=np.uint64)
    keys.sort()
    is_first = np.concatenate([[True], keys[1:] ^ keys[:-1] > low])
    order = (keys & low).view(np.int64)
    numbers = np.empty(len(keys), dtype=np.int64)
    numbers[order] = np.cumsum(is_first) - 1
    return numbers, order[is_first]
