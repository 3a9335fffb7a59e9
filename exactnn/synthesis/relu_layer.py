"""Whether so many ReLUs in one hidden layer can give some values at some points.

An output weight can be scaled into its unit, which leaves only its sign. So for each number of
positive signs, the question is a sign system in the hidden weights.
"""

from functools import cached_property

import numpy as np

from exactnn.base.budget import Budget
from exactnn.circuit.circuit import RELU_GATE, Circuit, Stage, Sums
from exactnn.exact.rationals import Rationals, Vector, largest, narrowed
from exactnn.synthesis.proposal import near_solution, start_count
from exactnn.synthesis.sign_systems import BANNED, SignSystem


class ReluLayer:
    """The search for one number of units. A solution is the bias and the weights of each.

    The points are rows of integers that begin with 1. Their columns are independent.
    """

    def __init__(self, points: np.ndarray, values: np.ndarray, size: int, skips: bool) -> None:
        self._points, self._values, self._size, self._skips = points, values, size, skips
        self._width = points.shape[1]
        self._direct = self._width if skips else 1
        """How many columns of the points the output reads."""
        self._rng = np.random.default_rng(size)

    @cached_property
    def _systems(self) -> list[SignSystem]:
        return [self._system(positive, is_sorted=True) for positive in range(self._size + 1)]

    @property
    def is_refuted(self) -> bool:
        return all(system.is_refuted for system in self._systems)

    def walk(self, seconds: float, budget: Budget) -> list[Vector] | None:
        """Share about so much time among the systems that are still open."""
        left = [system for system in self._systems if not system.is_refuted]
        found = (system.advance(seconds / len(left), budget) for system in left)
        return self._units(next(filter(None, found), None))

    def propose(self, budget: Budget) -> list[Vector] | None:
        """Fit one batch of networks in floats, and solve for the pattern of one that fits."""
        hidden, points = self._size * self._width, self._standardized[0]
        unknowns = hidden + self._direct + self._size
        starts = self._rng.standard_normal((start_count(len(self._points), unknowns), unknowns))
        if (near := near_solution(self._residuals, starts, self._rng, budget)) is None:
            return None
        gains = near[-self._size :]
        sums = points @ near[:hidden].reshape(self._width, -1)
        on = np.column_stack([sums[:, np.argsort(-gains)] > 0, np.ones(len(sums), bool)])
        system = self._system(int((gains > 0).sum()), is_sorted=False)
        return self._units(system.solution_with(on.ravel(), budget))

    @cached_property
    def _standardized(self) -> tuple[np.ndarray, np.ndarray]:
        """The points in orthonormal coordinates, the constant first, and the values likewise."""
        values = _scaled(self._values[:, None].astype(object) - int(self._values[0]))[:, 0]
        points = np.linalg.qr(_scaled(self._points))[0] * len(values) ** 0.5
        return points, (values - values.mean()) / values.std()

    def _residuals(self, batch: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A start is the hidden weights, the output's direct ones, and its weight on each unit."""
        (points, values), hidden = self._standardized, self._size * self._width
        direct, gains = points[:, : self._direct], batch[:, None, -self._size :]
        units = np.maximum(points @ batch[:, :hidden].reshape(len(batch), self._width, -1), 0)
        errors = (units * gains).sum(axis=2) + batch[:, hidden : -self._size] @ direct.T - values
        slopes = points[:, :, None] * ((units > 0) * gains)[:, :, None]
        own = np.broadcast_to(direct, (len(batch), *direct.shape))
        return errors, np.concatenate([slopes.reshape(*errors.shape, -1), own, units], axis=2)

    def _units(self, solution: Vector | None) -> list[Vector] | None:
        starts = range(0, self._size * self._width, self._width)
        return None if solution is None else [solution[k : k + self._width] for k in starts]

    def _system(self, positive: int, is_sorted: bool) -> SignSystem:
        """The unknowns are each unit's bias and weights, and then the output's direct ones."""
        size, width = self._size, self._width
        hidden = np.arange(1, 1 + size * width)
        direct = np.arange(self._direct) + 1 + len(hidden)
        stages: list[Stage] = []
        banned: dict[int, str] = {}
        end = direct[-1] + 1

        def add_stage(sources: np.ndarray, weights: np.ndarray, signs: str = "") -> np.ndarray:
            nonlocal end
            columns, end = np.arange(end, end + len(weights)), end + len(weights)
            sums = Sums(np.r_[0, sources], Rationals(narrowed(weights)))
            stages.append(Stage(sums, (RELU_GATE,) * len(weights)))
            banned.update(dict.fromkeys(columns.tolist() if signs else (), signs))
            return columns

        if is_sorted and len(order := self._symmetry_rows(positive)):
            add_stage(hidden[::width], order, BANNED[">="])
        gains = [1] * positive + [-1] * (size - positive)
        for point, value in zip(self._points, self._values.tolist()):
            weights = np.zeros((size, 1 + len(hidden)), point.dtype)
            weights[np.arange(size).repeat(width), hidden] = np.tile(point, size)
            error = np.array([[-value, *point[: self._direct].tolist(), *gains]], dtype=object)
            add_stage(np.r_[direct, add_stage(hidden, weights)], error, BANNED["=="])
        none = np.zeros(0, np.int64)
        circuit = Circuit(int(direct[-1]), tuple(stages), stages[-1].sums, none, none, {})
        return SignSystem(circuit, banned)

    def _symmetry_rows(self, positive: int) -> np.ndarray:
        """Forms of the biases that may be taken to be nonnegative.

        Units of one sign can be sorted by their biases. With skips, relu(z) and relu(-z) do the
        same, so the least bias of each sign need not be negative.
        """
        is_last = np.isin(np.arange(self._size), (positive - 1, self._size - 1))
        rows = np.eye(self._size, self._size + 1, 1, np.int64)
        rows[~is_last] -= np.eye(self._size, self._size + 1, 2, np.int64)[~is_last]
        return rows[~is_last | self._skips]


def _scaled(integers: np.ndarray) -> np.ndarray:
    """In floats, with each column brought to the size 1, so that none overflows."""
    return np.transpose([Rationals(each, max(1, largest(each))).floats() for each in integers.T])
