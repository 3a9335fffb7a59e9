"""Many cuts of the double description method at once, in machine integers and compiled.

It gives just what ``Cone`` gives, and stops before the first row at which a number could overflow.
Incidences are kept both by ray and by row, so that one word tests 64 rays for adjacency.
"""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from exactnn.base.budget import check_time
from exactnn.geometry.homogeneous import Row
from exactnn.runtime.kernels import Kernel, count_bits, hot_step, lowest_bit, step

_WORK_IN_A_CALL = 20_000_000

_ROW, _COUNT, _CURSOR, _MADE, _WORDS = range(5)
"""The entries of ``state``: the row to cut with, the number of rays, how many of them have been
paired for this row, the new rays that this has made, and the words of ``holders`` in use."""

_GOING, _FULL, _OVERFLOW = range(3)

_BITS = (np.uint64(1) << np.arange(64, dtype=np.uint64)).view(np.int64)


class _Table(NamedTuple):
    """Each ray has a slot. A cut changes nothing in use until all its new rays are made."""

    rows: np.ndarray
    rays: np.ndarray
    tight: np.ndarray
    """[slot, word]: the bitset of the rows that are zero on a ray."""
    holders: np.ndarray
    """[word, row]: the bitset of the slots on which a row is zero."""
    slots: np.ndarray
    """Those of the rays, then those of the new rays, and then the free ones."""
    values: np.ndarray
    """The present row on each slot."""
    above: np.ndarray
    """The bitset of the slots with a positive value."""
    listed: np.ndarray
    """The rows that are zero on the ray that is being paired."""
    scratch: np.ndarray
    state: np.ndarray


def cut_in_bulk(
    rays: list[Row], tight: list[int], rows: Sequence[Row], done: int, rank: int, most_rays: int
) -> tuple[list[Row], list[int], int]:
    """Cut a cone with the rows after the first ``done``, which must be zero on its lines.

    Gives the rays, their bitsets and the new ``done``. It stops early where numbers get too long,
    or before a row that could leave more than ``most_rays``. ``rank`` independent rows fix a ray.
    """
    limit = 2**62 // max(1, *(sum(map(abs, row)) for row in rows))
    if not limit or max(max(map(abs, ray)) for ray in rays) > limit:
        return rays, tight, done
    table = _table(rays, tight, np.array(rows, np.int64), done)
    while table.state[_ROW] < len(rows):
        check_time()
        status = cut_rows(table, rank, limit, _WORK_IN_A_CALL)
        if status == _OVERFLOW or table.state[_COUNT] > most_rays:
            break
        if status == _FULL:
            if len(table.slots) > 2 * most_rays:
                break
            table = _doubled(table)
    used = table.slots[: table.state[_COUNT]]
    masks = table.tight[used].astype("<i8").view(f"V{8 * table.tight.shape[1]}").ravel().tolist()
    return (
        list(map(tuple, table.rays[used].tolist())),
        [int.from_bytes(mask, "little") for mask in masks],
        int(table.state[_ROW]),
    )


def _table(rays: list[Row], tight: list[int], rows: np.ndarray, done: int) -> _Table:
    (height, length), count = rows.shape, len(rays)
    words, width = count // 32 + 4, height // 64 + 1
    zeros = partial(np.zeros, dtype=np.int64)
    table = _Table(
        rows=rows,
        rays=zeros((64 * words, length)),
        tight=zeros((64 * words, width)),
        holders=zeros((words, height)),
        slots=np.arange(64 * words),
        values=zeros(64 * words),
        above=zeros(words),
        listed=zeros(height),
        scratch=zeros(length + 1),
        state=np.array([done, count, 0, 0, 0]),
    )
    table.rays[:count] = rays
    octets = b"".join([mask.to_bytes(8 * width, "little") for mask in tight])
    table.tight[:count] = np.frombuffer(octets, "<i8").reshape(count, width)
    return table


def _doubled(table: _Table) -> _Table:
    names = ("rays", "tight", "holders", "values", "above")
    arrays = {n: np.concatenate([a := getattr(table, n), np.zeros_like(a)]) for n in names}
    slots = np.concatenate([table.slots, len(table.slots) + np.arange(len(table.slots))])
    return table._replace(slots=slots, **arrays)


@Kernel
def cut_rows(table: _Table, rank: int, limit: int, work: int) -> int:
    """Go on until the rows or the ``work`` are used up. No entry of a ray passes ``limit``."""
    state = table.state
    if not state[_WORDS]:
        for slot in range(state[_COUNT]):
            _toggle_holder(table, slot)
    while state[_ROW] < len(table.rows) and work > 0:
        _evaluate(table)
        work -= state[_COUNT]
        while state[_CURSOR] < state[_COUNT]:
            slot, made = table.slots[state[_CURSOR]], state[_MADE]
            if table.values[slot] < 0:
                status = _cut_edges(table, slot, rank, limit)
                if status != _GOING:
                    state[_MADE] = made
                    return status
                work -= 4 * rank * state[_WORDS]
                if work <= 0:
                    state[_CURSOR] += 1
                    return _GOING
            state[_CURSOR] += 1
        _commit(table)
    return _GOING


@step
def _toggle_holder(table: _Table, slot: int) -> None:
    """Enter a ray in ``holders``, or take it out."""
    for word in range(table.tight.shape[1]):
        rest = table.tight[slot, word]
        while rest:
            bit = lowest_bit(rest)
            rest ^= _BITS[bit]
            table.holders[slot >> 6, 64 * word + bit] ^= _BITS[slot & 63]
    table.state[_WORDS] = max(table.state[_WORDS], (slot >> 6) + 1)


@step
def _evaluate(table: _Table) -> None:
    rows, rays, row = table.rows, table.rays, table.state[_ROW]
    for word in range(table.state[_WORDS]):
        table.above[word] = 0
    for place in range(table.state[_COUNT]):
        slot, value = table.slots[place], 0
        for axis in range(rows.shape[1]):
            value += rows[row, axis] * rays[slot, axis]
        table.values[slot] = value
        if value > 0:
            table.above[slot >> 6] |= _BITS[slot & 63]


@step
def _cut_edges(table: _Table, below: int, rank: int, limit: int) -> int:
    """Make a new ray on each edge from this ray to one with a positive value."""
    size = 0
    for word in range(table.tight.shape[1]):
        rest = table.tight[below, word]
        while rest:
            bit = lowest_bit(rest)
            rest ^= _BITS[bit]
            table.listed[size] = 64 * word + bit
            size += 1
    for word in range(table.state[_WORDS]):
        rest = table.above[word] and table.above[word] & _sharing(table, word, size, rank - 1)
        while rest:
            bit = lowest_bit(rest)
            rest ^= _BITS[bit]
            if size == rank or _is_edge(table, 64 * word + bit, size):
                status = _make_ray(table, 64 * word + bit, below, limit)
                if status != _GOING:
                    return status
    return _GOING


@hot_step
def _sharing(table: _Table, word: int, size: int, least: int) -> int:
    """The slots of a word on which at least so many of the listed rows are zero.

    ``scratch[k]`` has the slots with k hits or more. Misses are counted instead if that is shorter.
    """
    flip, levels = (0, least) if 2 * least <= size else (-1, size - least + 1)
    if flip and levels == 2:  # The ray is simple.
        none = one = -1
        for place in range(size):
            holders = table.holders[word, table.listed[place]]
            none, one = none & holders, one & holders | none
        return one
    counts = table.scratch
    for level in range(levels + 1):
        counts[level] = 0 if level else -1
    for place in range(size):
        hits = table.holders[word, table.listed[place]] ^ flip
        for level in range(levels, 0, -1):
            counts[level] |= counts[level - 1] & hits
    return counts[levels] ^ flip


@hot_step
def _is_tight(table: _Table, slot: int, row: int) -> bool:
    return table.tight[slot, row >> 6] & _BITS[row & 63] != 0


@step
def _is_edge(table: _Table, above: int, size: int) -> bool:
    """Whether no third ray lies on all the listed rows that this one lies on."""
    listed, shared = table.listed, 0
    for place in range(size):
        if _is_tight(table, above, listed[place]):
            listed[shared], listed[place] = listed[place], listed[shared]
            shared += 1
    rays = 0
    for word in range(table.state[_WORDS] if shared else 0):
        common, place = -1, 0
        while common and place < shared:
            common &= table.holders[word, listed[place]]
            place += 1
        rays += count_bits(common)
        if rays > 2:
            return False
    return True


@step
def _make_ray(table: _Table, above: int, below: int, limit: int) -> int:
    """The primitive ray between two adjacent ones on which the present row is zero.

    The combination a u + b v is too long for a word. But a row that is zero on v alone has a value
    t on u that is a multiple of the 2 by 2 minors' common factor, which divides the combination. So
    the combination is only needed as its quotient and remainder by t.
    """
    rays, state, remainders = table.rays, table.state, table.scratch
    if state[_COUNT] + state[_MADE] == len(table.slots):
        return _FULL
    new, length = table.slots[state[_COUNT] + state[_MADE]], rays.shape[1]
    place = divisor = 0
    while _is_tight(table, above, table.listed[place]):
        place += 1
    for axis in range(length):
        divisor += table.rows[table.listed[place], axis] * rays[above, axis]
    a, b, factor, longest = -table.values[below], table.values[above], divisor, 0.0
    for axis in range(length):
        u, v = rays[above, axis], rays[below, axis]
        longest = max(longest, abs(float(a) * u) + abs(float(b) * v))
        if longest > min(2.0**110, 2.0**61 * divisor):
            return _OVERFLOW
        rays[new, axis], remainders[axis] = _divided(a, u, b, v, divisor)
        factor = _gcd(factor, remainders[axis])
    if longest > 2.0**61 * factor:
        return _OVERFLOW
    common = 0
    for axis in range(length):
        rays[new, axis] = rays[new, axis] * (divisor // factor) + remainders[axis] // factor
        common = _gcd(common, abs(rays[new, axis]))
    for axis in range(length):
        rays[new, axis] //= common
        if abs(rays[new, axis]) > limit:
            return _OVERFLOW
    for word in range(table.tight.shape[1]):
        table.tight[new, word] = table.tight[above, word] & table.tight[below, word]
    table.values[new] = 0
    state[_MADE] += 1
    return _GOING


@hot_step
def _divided(a: int, u: int, b: int, v: int, divisor: int) -> tuple[int, int]:
    """divmod(a u + b v, divisor), where |a u| + |b v| is at most 2^110 and 2^61 divisors.

    The estimate has six roundings, so it leaves a remainder below 2^110 * 2^-50 + divisor in size.
    That is less than 2^63, so arithmetic modulo 2^64 finds it exactly.
    """
    estimate, word = int((float(a) * u + float(b) * v) / divisor), np.uint64
    total = word(a) * word(u) + word(b) * word(v)
    rest = np.int64(total - word(np.int64(estimate)) * word(divisor))
    return estimate + rest // divisor, rest % divisor  # type: ignore[return-value]


@hot_step
def _gcd(first: int, second: int) -> int:
    return 1 if first == 1 else math.gcd(first, second)


@step
def _commit(table: _Table) -> None:
    """Drop the rays below the present row, take in the new ones, and go to the next row."""
    state, slots, kept = table.state, table.slots, 0
    row = state[_ROW]
    for place in range(state[_COUNT] + state[_MADE]):
        slot = slots[place]
        if table.values[slot] < 0 or place >= state[_COUNT]:
            _toggle_holder(table, slot)
        if table.values[slot] == 0:
            table.tight[slot, row >> 6] |= _BITS[row & 63]
            table.holders[slot >> 6, row] |= _BITS[slot & 63]
        if table.values[slot] >= 0:
            slots[place], slots[kept] = slots[kept], slot
            kept += 1
    state[_ROW], state[_COUNT], state[_CURSOR], state[_MADE] = row + 1, kept, 0, 0
