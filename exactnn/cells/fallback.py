"""The last stage of the filter: a generator and its signs in integers of any size."""

from collections.abc import Iterable, Sequence
from operator import mul
from typing import Any

from flint import fmpz, fmpz_mat

from exactnn.cells.kernel import records as r
from exactnn.cells.kernel.bounds import EXACT_LIMIT
from exactnn.cells.kernel.records import Pool, Stack, set_bit
from exactnn.cells.walk import bitset
from exactnn.circuit.integers import ExactForms
from exactnn.exact.linear import primitive
from exactnn.exact.roundoff import ROUNDING
from exactnn.geometry.homogeneous import Row, members


def exact_generator(
    forms: ExactForms, vector: list[float], signs: tuple[int, int], line: int, tight: Iterable[int]
) -> Row:
    """The one direction on which all the ``tight`` columns are zero, oriented by its signs."""
    if vector[-2] == 0:
        return primitive([int(entry) for entry in vector[:-2]])
    direction = common_zero([forms.form(column) for column in tight], len(vector) - 2)
    negative, positive = signs
    column = line or next(members(negative ^ positive))
    is_positive = (sum(map(mul, forms.form(column), direction)) if column else direction[0]) > 0
    divisor = fmpz(0)
    for entry in direction:
        divisor = divisor.gcd(entry)
    divisor *= 1 if is_positive == bool(line or positive >> column & 1) else -1
    return tuple([int(entry // divisor) for entry in direction])


def common_zero(rows: Sequence[Sequence[Any]], size: int) -> Sequence[Any]:
    """A vector on which rows of rank ``size - 1`` are zero."""
    if size == 3 and len(rows) == 2:
        (a, b, c), (d, e, f) = rows
        return b * f - c * e, c * d - a * f, a * e - b * d
    basis, _ = fmpz_mat(len(rows), size, [entry for row in rows for entry in row]).nullspace()
    return [basis[k, 0] for k in range(size)]


def settle_exactly(forms: ExactForms, pool: Pool, stack: Stack, stage: range) -> None:
    """Settle the generator at which the kernel stopped, and store it correctly rounded."""
    generator = pool.members[stack.cursor[r.UNSETTLED]]
    vector, signs = pool.vectors[generator], pool.signs[generator]
    size = len(vector) - 2
    tight = [
        slot if slot < size else int(stack.levels[slot - size, r.GATE])
        for slot in members(bitset(pool.slots[generator]))
    ]
    negative, positive = map(bitset, signs)
    line = int(pool.lines[generator])
    exact = exact_generator(forms, vector.tolist(), (negative, positive), line, tight)
    unsettled = negative & positive & bitset(stack.cell[r.UNSTABLE])
    for column in members(unsettled & ((1 << stage.stop) - (1 << stage.start))):
        value = sum(map(mul, forms.form(column), exact))
        set_bit(signs[r.NEGATIVE], column, value < 0)
        set_bit(signs[r.POSITIVE], column, value > 0)
    largest = max(map(abs, exact))
    if largest < EXACT_LIMIT:
        vector[:] = (*exact, 0, largest)
    else:
        vector[:] = (*(entry / largest for entry in exact), ROUNDING, 1)
    stack.counters[r.EXACT] += 1
