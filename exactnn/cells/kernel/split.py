"""Cutting a cell along a gate, by the double description method."""

import numpy as np

from exactnn.cells.kernel import records as r
from exactnn.cells.kernel.bounds import EXACT_LIMIT, value_at
from exactnn.cells.kernel.fresh_solve import solve_afresh
from exactnn.cells.kernel.records import NEGATIVE, POSITIVE, Pool, Stack, has_bit, set_bit
from exactnn.exact.roundoff import ROUNDING, SLACK
from exactnn.runtime.kernels import count_bits, hot_step, lowest_bit, scalar_step

_TOO_INEXACT = 2.0**-16
"""The error from which a generator is solved afresh before another is made from it."""
_LOWER_TERMS_FROM = 2.0**8
"""Smaller integer generators are not worth the time of a greatest common divisor."""


@hot_step
def split_cell(rows: np.ndarray, pool: Pool, stack: Stack, cell: np.ndarray, words: int) -> int:
    """List a cell's generators below, on and above the next level's gate, with new ones on it.

    Fills in the level's ranges and returns the work done, or -1 if the pool is full. The first
    ``words`` words of the sign vectors are in use.
    """
    size, level = len(rows) - 2, stack.levels[stack.cursor[r.DEPTH]]
    below_count, on_count, above_count = _classify_generators(pool, cell, level)
    below = pool.members[level[r.START] : level[r.START] + below_count]
    above, neighbours = pool.scratch[0, :above_count], pool.scratch[3]
    end, work = level[r.START] + below_count + on_count, 40 + below_count * above_count
    for low in below:
        count = _adjacent_generators(pool, cell, low, above)
        if level[r.POOL_END] + count > len(pool.lines):
            return -1
        for high in neighbours[:count]:
            new = level[r.POOL_END]
            if max(pool.vectors[low, size], pool.vectors[high, size]) > _TOO_INEXACT:
                for parent in (low, high):
                    if pool.vectors[parent, size] > _TOO_INEXACT:
                        solve_afresh(rows, pool.slots[parent], pool.vectors[parent], stack)
            _cut_edge(rows, level[r.GATE], pool.vectors[low], pool.vectors[high], pool.vectors[new])
            _inherit(pool, low, high, new, level, words)
            pool.members[end] = new
            level[r.POOL_END] += 1
            end += 1
        work += 30 * count
    level[r.START_ON], level[r.START_ABOVE] = level[r.START] + below_count, end
    level[r.END] = end + above_count
    for i in range(above_count):
        pool.members[end + i] = above[i]
    for generator in pool.members[level[r.START_ON] : end]:
        set_bit(pool.slots[generator], size + stack.cursor[r.DEPTH], True)
    return work


@scalar_step
def copy_cell(pool: Pool, cell: np.ndarray, level: np.ndarray) -> None:
    """Fill in a level's ranges so that each branch has the whole cell."""
    for i in range(len(cell)):
        pool.members[level[r.START] + i] = cell[i]
    level[r.START_ON] = level[r.START]
    level[r.START_ABOVE] = level[r.END] = level[r.START] + len(cell)


@hot_step
def _classify_generators(pool: Pool, cell: np.ndarray, level: np.ndarray) -> tuple[int, int, int]:
    """Append those below and then those on the cut to ``members``; ``scratch[0]`` gets the rest."""
    word, shift = level[r.GATE] >> 6, level[r.GATE] & 63
    listed = pool.members[level[r.START] :]
    below = on = above = 0
    for generator in cell:  # Written without branches, as the signs cannot be predicted.
        negative = (pool.signs[generator, NEGATIVE, word] >> shift) & 1
        positive = (pool.signs[generator, POSITIVE, word] >> shift) & 1
        listed[below] = pool.scratch[0, above] = pool.scratch[2, on] = generator
        pool.scratch[1, above] = pool.slots[generator, 0]
        below, on, above = below + negative, on + 1 - negative - positive, above + positive
    for i in range(on):
        listed[below + i] = pool.scratch[2, i]
    return below, on, above


@hot_step
def _adjacent_generators(pool: Pool, cell: np.ndarray, low: int, above: np.ndarray) -> int:
    """List in ``scratch[3]`` those above that share an edge with ``low``, and count them.

    An edge lies on at least d - 1 cuts. That is enough if one end lies on just d, for then its cuts
    are independent. Otherwise no third generator may lie on them all.
    """
    dimension = pool.vectors.shape[1] - 3
    mine, first_words, found = pool.slots[low], pool.scratch[1], pool.scratch[3]
    later = 0
    for word in range(1, len(mine)):
        later += count_bits(mine[word])
    count, first, needed = 0, mine[0], dimension - 1 - later
    for start in range(0, len(above), 64):  # A word of answers at a time, which vectorises.
        block, near = first_words[start : min(start + 64, len(above))], 0
        for i in range(len(block)):
            near |= r.BITS[i] if count_bits(first & block[i]) >= needed else 0
        while near:
            found[count] = above[start + lowest_bit(near)]
            near &= ~r.BITS[lowest_bit(near)]
            count += 1
    simple = count_bits(first) + later == dimension
    if simple and not later:
        return count
    kept = 0
    for high in found[:count]:
        found[kept] = high
        kept += _is_edge(pool.slots, cell, low, high, dimension, simple)
    return kept


@scalar_step
def _is_edge(
    slots: np.ndarray, cell: np.ndarray, low: int, high: int, dimension: int, simple: bool
) -> bool:
    shared = own = 0
    for word in range(slots.shape[1]):
        shared += count_bits(slots[low, word] & slots[high, word])
        own += count_bits(slots[high, word])
    if shared < dimension - 1 or simple or own == dimension:
        return shared >= dimension - 1
    first = slots[low, 0] & slots[high, 0]
    for other in cell:
        if first & ~slots[other, 0] == 0 and other != low and other != high:
            missing = 0
            for word in range(1, slots.shape[1]):
                missing |= slots[low, word] & slots[high, word] & ~slots[other, word]
            if not missing:
                return False
    return True


@hot_step
def _inherit(pool: Pool, low: int, high: int, new: int, level: np.ndarray, words: int) -> None:
    """A point inside an edge has the signs of its ends; where they differ, it is unsettled."""
    signs = pool.signs
    for word in range(words):
        signs[new, NEGATIVE, word] = signs[low, NEGATIVE, word] | signs[high, NEGATIVE, word]
        signs[new, POSITIVE, word] = signs[low, POSITIVE, word] | signs[high, POSITIVE, word]
    set_bit(signs[new, NEGATIVE], level[r.GATE], False)
    set_bit(signs[new, POSITIVE], level[r.GATE], False)
    for word in range(pool.slots.shape[1]):
        pool.slots[new, word] = pool.slots[low, word] & pool.slots[high, word]
    pool.lines[new], pool.known[new] = 0, level[r.STAGE] + 1


@hot_step
def _cut_edge(
    rows: np.ndarray, gate: int, low: np.ndarray, high: np.ndarray, new: np.ndarray
) -> None:
    """The generator at which a gate is zero, between one below it and one above."""
    size = len(new) - 2
    depth, low_bound = value_at(rows, gate, low)
    height, high_bound = value_at(rows, gate, high)
    if low_bound + high_bound == 0 and _combine_integers(height, low, -depth, high, new):
        return
    low_scale, high_scale = 1 / low[size + 1], 1 / high[size + 1]
    depth, height = max(-depth, 0.0) * low_scale, max(height, 0.0) * high_scale
    inverse = 1 / (depth + height)
    share = depth * inverse
    low_error, high_error = low_bound * low_scale * inverse, high_bound * high_scale * inverse
    spread = low_error + high_error + 8 * ROUNDING
    share_error = (1 - share) * low_error + share * high_error + spread * spread + 8 * ROUNDING
    if not spread < 0.5:  # The signs are known, so it does lie on the edge.
        share = share_error = spread = 0.5
    length = largest = 0.0
    for k in range(size):
        start = low[k] * low_scale
        stride = high[k] * high_scale - start
        new[k] = start + share * stride
        length, largest = max(length, abs(stride)), max(largest, abs(new[k]))
    inherited = (1 - share + spread) * low[size] * low_scale
    inherited += (share + spread) * high[size] * high_scale
    new[size], new[size + 1] = (inherited + share_error * length + 8 * ROUNDING) * SLACK, largest
    if not (largest >= 0.5 and new[size] < 0.125):
        _rescale(new)


@scalar_step
def _rescale(vector: np.ndarray) -> None:
    """Bring a generator back to size 1, or mark it as unknown if little of it is left."""
    size = len(vector) - 2
    largest = vector[size + 1]
    known = vector[size] < largest / 4
    for k in range(size):
        vector[k] = vector[k] / largest if known else 0.0
    vector[size] = (vector[size] / largest + ROUNDING) * SLACK if known else np.inf
    vector[size + 1] = 1.0


@scalar_step
def _combine_integers(a: float, p: np.ndarray, b: float, q: np.ndarray, new: np.ndarray) -> bool:
    """Form a * p + b * q exactly, if p and q are exact and the sizes allow it."""
    size = len(new) - 2
    fits = abs(a) * p[size + 1] + abs(b) * q[size + 1] < EXACT_LIMIT
    if not (fits and p[size] == 0 and q[size] == 0):
        return False
    largest = 0.0
    for k in range(size):
        new[k] = a * p[k] + b * q[k]
        largest = max(largest, abs(new[k]))
    if largest >= _LOWER_TERMS_FROM:
        divisor = 0
        for k in range(size):
            rest = int(abs(new[k]))
            while rest and divisor != 1:
                divisor, rest = rest, divisor % rest
        for k in range(size):
            new[k] /= divisor
        largest /= divisor
    new[size], new[size + 1] = 0.0, largest
    return True


@hot_step
def crosses(signs: np.ndarray, gate: int) -> bool:
    """Whether a gate is not zero at a generator."""
    return has_bit(signs[NEGATIVE], gate) or has_bit(signs[POSITIVE], gate)


@scalar_step
def split_line(
    rows: np.ndarray,
    pool: Pool,
    cell: np.ndarray,
    level: np.ndarray,
    slot: int,
    line: int,
    crossing: np.ndarray,
) -> None:
    """Cut a cell across one of its lines: that becomes two rays, and the rest slide onto the cut.

    ``crossing`` holds the gates, the cut among them, whose signs such a move can change.
    """
    gate, start, first = level[r.GATE], level[r.START], level[r.POOL_END]
    size = pool.vectors.shape[1] - 2
    rises = has_bit(pool.signs[line, POSITIVE], gate)
    rate, rate_bound = value_at(rows, gate, pool.vectors[line])
    direction = 1.0 if rises else -1.0
    _copy_generator(pool, line, first, level, -direction)
    _copy_generator(pool, line, first + len(cell), level, direction)
    pool.lines[first] = pool.lines[first + len(cell)] = 0
    new = first
    for generator in cell:
        if generator == line:
            continue
        new += 1
        _copy_generator(pool, generator, new, level, 1.0)
        set_bit(pool.slots[new], pool.lines[line], False)
        set_bit(pool.slots[new], slot, True)
        old, signs = pool.vectors[generator], pool.signs[new]
        if crosses(signs, gate):
            value, bound = value_at(rows, gate, old)
            a, b, moved = abs(rate), -direction * value, pool.vectors[new]
            if not (
                bound + rate_bound == 0 and _combine_integers(a, old, b, pool.vectors[line], moved)
            ):
                moved[size] = np.inf
                _rescale(moved)
            for side in range(2):
                for word in range(len(crossing)):
                    signs[side, word] |= crossing[word]
                set_bit(signs[side], gate, False)
    for i in range(len(cell) + 1):
        pool.members[start + i] = first + i
    level[r.START_ON], level[r.START_ABOVE] = start + 1, start + len(cell)
    level[r.END], level[r.POOL_END] = start + len(cell) + 1, first + len(cell) + 1


@hot_step
def _copy_generator(pool: Pool, old: int, new: int, level: np.ndarray, direction: float) -> None:
    size = pool.vectors.shape[1] - 2
    for k in range(size + 2):
        pool.vectors[new, k] = pool.vectors[old, k] * (direction if k < size else 1.0)
    for side in range(2):
        for word in range(pool.signs.shape[2]):
            pool.signs[new, side, word] = pool.signs[old, side if direction > 0 else 1 - side, word]
    for word in range(pool.slots.shape[1]):
        pool.slots[new, word] = pool.slots[old, word]
    pool.lines[new], pool.known[new] = pool.lines[old], level[r.STAGE] + 1
