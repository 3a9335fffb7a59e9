"""The terms of a max take turns as its winner. Each gets the part of the cell where no gap is < 0.

``fields`` are those of the stage of gaps, and ``cell`` is the present cell's sign vector.
"""

import numpy as np

from exactnn.cells.kernel import records as r
from exactnn.cells.kernel.records import NEGATIVE, POSITIVE, has_bit, set_bit
from exactnn.runtime.kernels import scalar_step


@scalar_step
def chosen_term(fields: np.ndarray, cell: np.ndarray) -> int:
    """The column of the choice gate that is on. Before the first turn, that of the last one."""
    column = fields[r.FIRST_CHOICE]
    while column + 1 < fields[r.FIRST_COLUMN] and not has_bit(cell[POSITIVE], column):
        column += 1
    return column


@scalar_step
def choose_term(fields: np.ndarray, cell: np.ndarray, is_first: bool) -> int:
    """Turn on the first term or the next one, and give the column of its gap."""
    before = chosen_term(fields, cell)
    column = fields[r.FIRST_CHOICE] if is_first else before + 1
    set_bit(cell[POSITIVE], before, False)
    set_bit(cell[POSITIVE], column, True)
    return column + fields[r.FIRST_COLUMN] - fields[r.FIRST_CHOICE]


@scalar_step
def ties_with_earlier_term(fields: np.ndarray, cell: np.ndarray, chosen: int) -> int:
    """1 if an earlier term has no gap anywhere on the cell, which therefore belongs to that one."""
    first = fields[r.FIRST_COLUMN]
    for gap in range(first, first + chosen - fields[r.FIRST_CHOICE]):
        if not (has_bit(cell[NEGATIVE], gap) or has_bit(cell[POSITIVE], gap)):
            return 1
    return 0
