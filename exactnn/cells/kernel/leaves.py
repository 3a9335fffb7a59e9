"""What the kernel does with a cell that no gate crosses."""

import numpy as np

from exactnn.cells.kernel import records as r
from exactnn.cells.kernel.bounds import value_at
from exactnn.cells.kernel.fresh_solve import solve_afresh
from exactnn.cells.kernel.records import POSITIVE, Leaves, Pool, Stack, has_bit
from exactnn.exact.roundoff import ROUNDING, TINY
from exactnn.runtime.kernels import hot_step

_POLYGON_ERROR = 2.0**-30
"""A generator in the plane that may be further off than this is solved afresh, for polygons."""


@hot_step
def keep_leaf(
    rows: np.ndarray,
    pool: Pool,
    stack: Stack,
    leaves: Leaves,
    cell: np.ndarray,
    column: int,
    highest: float,
) -> bool:
    """Record as much of a leaf as was asked for. False if there is no room.

    ``column`` is that of the objective, if there is one.
    """
    cursor = stack.cursor
    index, row = cursor[r.COUNT], cursor[r.KEPT_GENERATORS]
    words = stack.cell.shape[1]
    if cursor[r.KEEP] >= r.KEEP_SIGNS:
        if index == len(leaves.signs):
            return False
        for part in range(3):
            for word in range(words):
                leaves.signs[index, part, word] = stack.cell[part, word]
    if cursor[r.KEEP] == r.KEEP_GENERATORS:
        if row + len(cell) > len(leaves.lines):
            return False
        for generator in cell:
            vector = pool.vectors[generator]
            if len(vector) == 5 and vector[3] > _POLYGON_ERROR:
                solve_afresh(rows, pool.slots[generator], vector, stack)
            for k in range(pool.vectors.shape[1]):
                leaves.vectors[row, k] = pool.vectors[generator, k]
            for side in range(2):
                for word in range(words):
                    leaves.generator_signs[row, side, word] = pool.signs[generator, side, word]
            leaves.lines[row] = pool.lines[generator]
            if leaves.values.shape[1]:
                leaves.values[row, 0], leaves.values[row, 1] = value_at(rows, column, vector)
            row += 1
        cursor[r.KEPT_GENERATORS] = leaves.ends[index] = row
        leaves.upper_bounds[index] = highest
    cursor[r.COUNT] += 1
    return True


@hot_step
def objective_bounds(
    rows: np.ndarray, pool: Pool, cell: np.ndarray, column: int
) -> tuple[float, float]:
    """Bounds, below and above, on the supremum of a column's form on a cell."""
    size = pool.vectors.shape[1] - 2
    lowest = highest = -np.inf
    for generator in cell:
        vector = pool.vectors[generator]
        value, bound = value_at(rows, column, vector)
        if not has_bit(pool.signs[generator, POSITIVE], 0):
            rate = abs(value) if pool.lines[generator] else value
            highest = highest if rate + bound <= 0 else np.inf
        elif bound == 0 and (value == 0 or vector[0] == 1):
            lowest, highest = max(lowest, value), max(highest, value)
        elif vector[0] > 2 * vector[size] + TINY and abs(value) + bound < vector[0] / TINY:
            middle = value / vector[0]
            radius = 3 * (bound + abs(middle) * vector[size]) / vector[0]
            radius += 4 * ROUNDING * abs(middle) + TINY
            lowest, highest = max(lowest, middle - radius), max(highest, middle + radius)
        else:
            highest = np.inf
    return lowest, highest
