"""A network's maximum on a cube as a mixed-integer program, for HiGHS and SCIP."""

from dataclasses import dataclass
from decimal import Decimal

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp

_SLACK = 1e-6
"""Allows for the error of a bound that a linear program in floats gives."""


@dataclass(frozen=True)
class Program:
    """Minimise ``cost``, which is the negated output without its bias."""

    cost: np.ndarray
    rows: list[LinearConstraint]
    integral: np.ndarray
    bounds: Bounds

    @property
    def arguments(self):
        """For scipy's ``milp``."""
        names = "c", "constraints", "integrality", "bounds"
        return dict(zip(names, (self.cost, self.rows, self.integral, self.bounds)))

    def write(self, path):
        """As an LP file that has every digit of each number, so that it can be read exactly."""
        lines = ["Minimize", f" cost: {_sum(self.cost)}", "Subject To"]
        for block in self.rows:
            for row, low, high in zip(block.A, block.lb, block.ub):
                side = f">= {_exact(low)}" if np.isfinite(low) else f"<= {_exact(high)}"
                lines.append(f" r{len(lines)}: {_sum(row)} {side}")
        lines.append("Bounds")
        for k, (low, high) in enumerate(zip(self.bounds.lb, self.bounds.ub)):
            lines.append(f" {_exact(low)} <= v{k} <= {_exact(high)}")
        lines += ["General", *(f" v{k}" for k in np.flatnonzero(self.integral)), "End", ""]
        path.write_text("\n".join(lines))


def _exact(number):
    return f"{Decimal(float(number)):f}"


def _sum(row):
    terms = (f"{'+-'[int(a < 0)]} {_exact(abs(a))} v{k}" for k, a in enumerate(row) if a)
    return "\n  ".join(terms)


def big_m(layers, side=(-1, 1), *, tighten=False, grid=False):
    """A value and a 0/1 switch for each unit, after the inputs.

    The units' bounds are from interval arithmetic or, with ``tighten``, from linear programs over
    the layers before. With ``grid``, the inputs are integers, and so must the weights be.
    """
    inputs, units = layers[0][0].shape[1], sum(len(bias) for _, bias in layers[:-1])
    size = inputs + 2 * units
    low, high = np.zeros(size), np.ones(size)
    low[:inputs], high[:inputs] = side
    read, rows = np.arange(inputs), []
    for weights, bias in layers[:-1]:
        own = read[-1] + 1 + np.arange(len(bias))
        value, switch = np.eye(size)[own], np.eye(size)[own + units]
        total = np.zeros((len(own), size))
        total[:, read] = weights
        middle, reach = total @ (low + high) / 2, np.abs(total) @ (high - low) / 2
        least, most = middle - reach, middle + reach
        if tighten and rows:
            relaxed = {"constraints": rows, "bounds": Bounds(low, high)}
            least = np.array([milp(row, **relaxed).fun for row in total])
            most = np.array([-milp(-row, **relaxed).fun for row in total])
        least, most = least + bias - _SLACK, most + bias + _SLACK
        if grid:
            least, most = np.ceil(least), np.floor(most)
        else:  # Short numbers keep the sums below exact.
            least, most = np.floor(least * 1024) / 1024, np.ceil(most * 1024) / 1024
        high[own], low[own + units], high[own + units] = most.clip(0), least > 0, most > 0
        rows += [
            LinearConstraint(value - total, lb=bias),
            LinearConstraint(value - total - least[:, None] * switch, ub=bias - least),
            LinearConstraint(value - most[:, None] * switch, ub=0),
        ]
        read = own
    cost = np.zeros(size)
    cost[read] = -layers[-1][0][0]
    integral = np.arange(size) >= inputs + units
    integral[:inputs] = grid
    return Program(cost, rows, integral, Bounds(low, high))
