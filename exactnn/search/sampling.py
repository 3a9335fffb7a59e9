"""A quick look for good points: random ones, then steps along the gradient. It only proposes."""

import numpy as np

from exactnn.relaxation import records as r
from exactnn.relaxation.records import Node

_PRODUCTS = 2_000_000
"""About the work of one step for all points together."""
_STEPS = 16
_SAMPLES_PER_START = 8


class _Evaluator:
    """The rows of a node as matrices, to be applied to many points at once."""

    def __init__(self, node: Node) -> None:
        self._first, self._columns = 1 + node.box.shape[1], 1 + node.box.shape[1] + node.gates
        gates, rest = node.rows[: node.gates], node.rows[node.gates :]
        self._blocks = []
        for block in np.split(gates, np.flatnonzero(np.diff(gates["width"])) + 1)[: node.gates]:
            start, width = block["start"][0], block["width"][0]
            matrix = node.entries[start : start + width * len(block)].reshape(len(block), width)
            self._blocks.append((matrix, (block["kind"] == r.STEP)[:, None]))
        self._forms = np.zeros((len(rest), self._columns))
        for form, start, width in zip(self._forms, rest["start"], rest["width"]):
            form[:width] = node.entries[start : start + width]
        self._owners, self._is_margin = rest["clause"][:, None], (rest["kind"] == r.MARGIN)[:, None]

    def values(self, points: np.ndarray, clauses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each column of points: whether it meets its conditions, and its lowest margin.

        Where it does not, the lowest condition stands in for the margin.
        """
        self._values = values = np.empty((self._columns, points.shape[1]))
        values[0], values[1 : self._first], end = 1.0, points, self._first
        for matrix, is_step in self._blocks:
            sums = matrix @ values[: matrix.shape[1]]
            values[end : end + len(sums)] = np.where(is_step, sums > 0, np.maximum(sums, 0))
            end += len(sums)
        sums = self._forms @ values
        applies = (self._owners == clauses) | (self._owners == r.EVERY_CLAUSE)
        broken = applies & ~self._is_margin & (sums < 0)
        is_met = ~broken.any(axis=0)
        counted = np.where(np.where(is_met, applies & self._is_margin, broken), sums, np.inf)
        self._lowest = counted.argmin(axis=0)
        return is_met, counted.min(axis=0)

    def gradients(self) -> np.ndarray:
        """Of the lowest rows at the last points. A step counts as its sum."""
        slopes, end = self._forms[self._lowest].T.copy(), self._columns
        for matrix, is_step in reversed(self._blocks):
            own = slice(end - len(matrix), end)
            slopes[: matrix.shape[1]] += matrix.T @ (
                slopes[own] * (is_step | (self._values[own] > 0))
            )
            end = own.start
        return slopes[1 : self._first]


def promising_point(node: Node, seed: int) -> tuple[float, np.ndarray]:
    """About the best value that was seen in the node's box, and where."""
    random, evaluator = np.random.default_rng(seed), _Evaluator(node)
    (low, high), ceilings = node.box[:, :, None], node.ceilings
    alive = np.argsort(-ceilings)[: np.count_nonzero(ceilings > -np.inf)]
    count = int(np.clip(_PRODUCTS // len(node.entries), min(len(alive), 32), 64))
    clauses = np.resize(alive, count)
    with np.errstate(all="ignore"):
        # Optima like the faces of the box, so some of the samples are put on them.
        shares = random.uniform(-0.2, 1.2, (len(low), _SAMPLES_PER_START * count)).clip(0, 1)
        points = low + (high - low) * shares
        is_met, values = evaluator.values(points, np.tile(clauses, _SAMPLES_PER_START))
        picks = np.where(is_met, values, -np.inf).reshape(-1, count).argmax(axis=0)
        points = points[:, picks * count + np.arange(count)]
        best = (-np.inf, points[:, 0])
        for stride in np.geomspace(0.3, 0.003, _STEPS):
            is_met, values = evaluator.values(points, clauses)
            values[~is_met] = -np.inf
            if values.max() > best[0]:
                best = (float(values.max()), points[:, values.argmax()])
            points = (points + stride * (high - low) * np.sign(evaluator.gradients())).clip(
                low, high
            )
    return best
