"""Families of tables by size, with what is known of their answers."""

import math
from fractions import Fraction
from functools import cached_property

import numpy as np

import exactnn as xn
from benchmarks.width.samples import Sample


class Cloud(Sample):
    """Integer points that a plane separates, and a threshold unit that does so."""

    about = "{:,} rows"
    small = 12
    dimension = 5

    @cached_property
    def rows(self):
        return self.size

    @cached_property
    def points(self):
        return self.rng.integers(-1000, 1001, (self.size, self.dimension))

    @cached_property
    def normal(self):
        return np.arange(1, self.dimension + 1) * 37 % 101 - 50

    @cached_property
    def labels(self):
        return (self.points @ self.normal > 0).astype(int)

    @cached_property
    def table(self):
        return xn.Table.of(self.points, self.labels)

    @cached_property
    def net(self):
        return xn.Network.from_layers([([self.normal], [0])], output_activation="step>")

    @cached_property
    def cut(self):
        return xn.separate(self.table)

    @cached_property
    def certificate(self):
        return self.cut.certificate

    def splits(self, weights, bias, labels=None):
        """Whether a plane is positive on just the rows labelled 1, in Python's integers."""
        scale = math.lcm(*(Fraction(number).denominator for number in (*weights, bias)))
        whole = np.array([int(Fraction(w) * scale) for w in weights], object)
        sums = self.points.astype(object) @ whole + int(Fraction(bias) * scale)
        return np.array_equal(sums > 0, self.labels if labels is None else labels)


class Flat(Cloud):
    dimension = 2


class Measurements(Cloud):
    about = "{:,} rows of 20 floats"
    dimension = 20

    @cached_property
    def points(self):
        return self.rng.standard_normal((self.size, self.dimension))


class Noise(Cloud):
    """Its first point occurs again with the other label, so all rows but one separate."""

    @cached_property
    def points(self):
        points = super().points
        points[-1] = points[0]
        return points

    @cached_property
    def labels(self):
        labels = (self.points @ self.normal > 0).astype(int)
        labels[-1] ^= 1
        return labels


class Lessons(Noise):
    """Its small size is long enough to load the compiled kernel, as the large one would."""

    small = 4_000


class Sectors(Cloud):
    """Three classes, each where one coordinate is the largest."""

    @cached_property
    def labels(self):
        self.points[:3, :3] = 1000 * np.eye(3)
        return self.points[:, :3].argmax(axis=1)


class Square(Flat):
    """The points inside a square, against those well outside it."""

    @cached_property
    def points(self):
        points = super().points
        points[np.abs(points).max(axis=1) < 800] //= 4
        points[:5] = [(0, 0), (900, 0), (-900, 0), (0, 900), (0, -900)]
        return points

    @cached_property
    def labels(self):
        return (np.abs(self.points).max(axis=1) < 800).astype(int)


class Majority(Cloud):
    """The truth table of "more than half of the bits"."""

    about = "a truth table of up to {:,} rows"
    small = 8

    @cached_property
    def dimension(self):
        return self.size.bit_length() - 1

    @cached_property
    def rows(self):
        return 2**self.dimension

    @cached_property
    def cells(self):
        return self.rows * self.dimension

    @cached_property
    def rows_squared(self):
        return self.rows**2

    @cached_property
    def points(self):
        return np.arange(self.rows)[:, None] >> np.arange(self.dimension)[::-1] & 1

    @cached_property
    def labels(self):
        return (2 * self.points.sum(axis=1) > self.dimension).astype(int)

    @cached_property
    def net(self):
        unit = ([[2] * self.dimension], [-self.dimension])
        return xn.Network.from_layers([unit], output_activation="step>")


class Training(Flat):
    """Rows of small numbers, and a 2-4-1 ReLU network to fit to them."""

    @cached_property
    def points(self):
        return self.rng.integers(-50, 51, (self.size, 2))

    @cached_property
    def net(self):
        hidden = ([[1, 2], [-1, 1], [2, -3], [1, 1]], [0, 1, -1, 2])
        return xn.Network.from_layers([hidden, ([[1, -1, 2, 1]], [0])])

    @cached_property
    def squared_error(self):
        sums = self.points @ [[1, -1, 2, 1], [2, 1, -3, 1]] + [0, 1, -1, 2]
        return int(((np.maximum(sums, 0) @ [1, -1, 2, 1] - self.labels) ** 2).sum())
