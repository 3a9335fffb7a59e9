"""Boolean functions as arrays over the cube. The first input is the high bit of the row number."""

from collections.abc import Sequence

import numpy as np

from exactnn.base.errors import LimitError

MAX_CUBE_INPUTS = 20
"""A truth table has at most 2 to this power rows."""


def check_cube(inputs: int) -> None:
    if inputs > MAX_CUBE_INPUTS:
        raise LimitError(
            f"a truth table of {inputs} inputs is past the limit of {MAX_CUBE_INPUTS} inputs"
        )


def cube_points(inputs: int, rows: np.ndarray | None = None) -> np.ndarray:
    """The bits of these row numbers; by default of all, in order."""
    check_cube(inputs)
    rows = np.arange(2**inputs) if rows is None else rows
    return rows[:, None] >> np.arange(inputs - 1, -1, -1) & 1


def cube_sums(weights: Sequence[int]) -> np.ndarray:
    """weights . x for every row x."""
    sums = np.zeros(1, np.int64 if sum(map(abs, weights)) < 2**61 else object)
    for weight in reversed(weights):
        sums = np.concatenate([sums, sums + weight])
    return sums


def truth_text(truth: np.ndarray) -> str:
    return (truth.astype(np.uint8) + ord("0")).tobytes().decode()


def input_count(truth: np.ndarray) -> int:
    return len(truth).bit_length() - 1


def halves(values: np.ndarray, axis: int) -> tuple[np.ndarray, np.ndarray]:
    """Views of the rows where an input is 0, and of the matching rows where it is 1."""
    split = values.reshape(2**axis, 2, -1)
    return split[:, 0], split[:, 1]


def correlations(truth: np.ndarray) -> list[int]:
    """For each input, the number of true rows where it is 1 less the number where it is 0.

    These are the modified Chow parameters. In a threshold function they have the signs of the
    weights, and the order of their sizes.
    """
    pairs = (halves(truth, axis) for axis in range(input_count(truth)))
    return [int(np.count_nonzero(one)) - int(np.count_nonzero(zero)) for zero, one in pairs]


class CanonicalFunction:
    """A function with its inputs negated and permuted so that their correlations fall towards 0.

    A threshold function is then regular: it never turns false by a *shift*, which sets the last
    input, or moves a 1 to the input before.
    """

    def __init__(self, truth: np.ndarray) -> None:
        size = input_count(truth)
        self.correlations = correlations(truth)
        self.order = sorted(range(size), key=lambda axis: -abs(self.correlations[axis]))
        negated = sum(1 << size - 1 - axis for axis in range(size) if self.correlations[axis] < 0)
        self.origin = cube_sums([1 << size - 1 - axis for axis in self.order]) ^ negated
        """For each row, its number in the function as it was given."""
        self.truth = truth[self.origin]

    def _shifts(self, values: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each kind of shift, views of the rows before it and after it."""
        size = len(self.order)
        splits = [values.reshape(2**axis, 4, -1) for axis in range(size - 1)]
        handed = [(split[:, 1], split[:, 2]) for split in splits]
        return [*handed, halves(values, size - 1)] if size else []

    def short_trade(self) -> tuple[list[int], list[int]] | None:
        """Two true rows and two false rows with equal sums, if some shift turns the function false.

        By the order of the correlations, that kind of shift turns it true at least as often.
        """
        for (before, after), (start, end) in zip(
            self._shifts(self.truth), self._shifts(self.origin)
        ):
            falls, rises = before & ~after, after & ~before
            if falls.any():
                true_rows = [int(start[falls][0]), int(end[rises][0])]
                return true_rows, [int(end[falls][0]), int(start[rises][0])]
        return None

    def extremal_points(self) -> tuple[np.ndarray, np.ndarray]:
        """The minimal true rows and the maximal false rows, in the order that shifts generate.

        Decreasing nonnegative weights are right on all rows if they are right on these.
        """
        needed = np.ones(len(self.truth), dtype=bool)
        for (before, after), (low, high) in zip(self._shifts(self.truth), self._shifts(needed)):
            high &= ~before
            low &= after
        return np.flatnonzero(needed & self.truth), np.flatnonzero(needed & ~self.truth)

    def restored(self, weights: Sequence[int], threshold: int) -> tuple[tuple[int, ...], int]:
        """Weights and a threshold for the sorted function, as those of the given one."""
        given = [0] * len(weights)
        for axis, weight in zip(self.order, weights):
            given[axis] = -weight if self.correlations[axis] < 0 else weight
        return tuple(given), threshold + sum(weight for weight in given if weight < 0)
