"""Polyhedra, their unions, finite sets, linear programs and properties."""

import math
from fractions import Fraction
from functools import cached_property

import numpy as np

import exactnn as xn
from benchmarks.width.samples import Sample
from benchmarks.width.tabular import Majority
from benchmarks.width.timing import Job


class Polygon(Sample):
    """The hull of the points (k, k^2), for k up to the size."""

    about = "{:,} sides"

    @cached_property
    def corners(self):
        return [(k, k * k) for k in range(self.size + 1)]

    @cached_property
    def polygon(self):
        chords = [xn.Inequality([-2 * k - 1, 1], k * (k + 1)) for k in range(self.size)]
        return xn.Polyhedron([*chords, xn.Inequality([self.size, -1], 0)])

    @cached_property
    def volume(self):
        return Fraction(self.size**3 - self.size, 6)


class Squares(Sample):
    """A chain of squares of side 2, each of which shares a unit square with the next."""

    about = "{:,} boxes"

    @cached_property
    def boxes(self):
        return [xn.Box([(k, k + 2)] * 2) for k in range(self.size)]

    @cached_property
    def chain(self):
        return xn.PolyhedralSet(self.boxes, 2)

    @cached_property
    def vnnlib(self):
        names = "".join(f"(declare-const {name} Real)\n" for name in ("X_0", "X_1", "Y_0"))
        side = "(>= X_{0} {1}) (<= X_{0} {2})"
        boxes = "\n".join(
            f"(and {side.format(0, k, k + 2)} {side.format(1, k, k + 2)})" for k in range(self.size)
        )
        return self.written(f"{names}(assert (or {boxes}))\n(assert (>= Y_0 1))", "boxes.vnnlib")


class Program(Sample):
    about = "{:,} rows in 20 variables"
    small = 60

    @cached_property
    def program(self):
        rows = self.rng.integers(-100, 101, (self.size, 20))
        return rows[:30].sum(axis=0), rows, self.rng.integers(1, 1000, self.size)

    @cached_property
    def optimum(self):
        from scipy.optimize import linprog

        gains, rows, limits = self.program
        return -linprog(-gains, rows, limits, bounds=(None, None)).fun


class Finite(Sample):
    about = "{:,} points"

    @cached_property
    def net(self):
        return xn.Network.from_expression("relu(x - y) + abs(y)")

    @cached_property
    def points(self):
        return np.column_stack([np.arange(self.size), -np.arange(self.size)])


def _holds_majority(space, dimension):
    return [2] * dimension + [dimension] in space and [2] * dimension + [-1] not in space


# fmt: off
JOBS = [
    Job("Polyhedron.vertices", Polygon, 60, "size_squared", lambda polygon: polygon.vertices,
        lambda found, corners: list(found) == corners),
    Job("Polyhedron.from_vertices", Polygon, 60, "size_squared",
        lambda corners: xn.Polyhedron.from_vertices(corners),
        lambda found, polygon: set(found.rows) == set(polygon.rows)),
    Job("Polyhedron.volume", Polygon, 60, "size_squared", lambda polygon: polygon.volume,
        lambda found, volume: found == volume),
    Job("Polyhedron.simplified", Majority, 16, "rows_squared",
        lambda table: xn.weight_space(table).simplified, _holds_majority),
    Job("weight_space", Majority, 512, "cells", lambda table: xn.weight_space(table),
        _holds_majority, "weight-space {table_file} --json",
        lambda shown, dimension: len(shown["inequalities"]) >= 2 * dimension),
    Job("PolyhedralSet.volume", Squares, 40, "size", lambda chain: chain.volume,
        lambda volume, size: volume == 3 * size + 1),
    Job("PolyhedralSet.betti", Squares, 15, "size", lambda chain: chain.betti,
        lambda betti: betti[0] == sum(betti) == 1),
    Job("PolyhedralSet.to_shapely", Squares, 15, "size", lambda chain: chain.to_shapely(),
        lambda shape, size: shape.area == 3 * size + 1),
    Job("load_property", Squares, 200, "size", lambda vnnlib: xn.load_property(vnnlib),
        lambda found, size: len(found.cases) == size),
    Job("Points", Finite, 100_000, "size", lambda net, points: xn.maximize(net, xn.Points(points)),
        lambda best, size: best.value == 3 * (size - 1)),
    Job("Grid", Finite, 100_000, "size",
        lambda net, size: xn.maximize(net, xn.Grid([(0, size // 2), (0, 1)])),
        lambda best, size: best.value == size // 2),
    Job("lp.solve", Program, 300, "size", lambda program: xn.lp.solve(*program, sense="max"),
        lambda found, optimum: math.isclose(found.value, optimum)),
    Job("lp.maximize", Program, 300, "size", lambda program: xn.lp.maximize(*program),
        lambda found, optimum: math.isclose(found.value, optimum)),
    Job("lp.linprog", Program, 300, "size",
        lambda program: xn.lp.linprog(-program[0], *program[1:3], bounds=(None, None)),
        lambda found, optimum: math.isclose(-found.fun, optimum)),
    Job("lp.minimize", Program, 300, "size",
        lambda program: xn.lp.minimize(-program[0], *program[1:]),
        lambda found, optimum: math.isclose(-found.value, optimum)),
]
# fmt: on
