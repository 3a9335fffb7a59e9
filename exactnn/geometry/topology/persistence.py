"""Persistent homology over the rationals, where each cell appears with its highest vertex.

Cells that appear together are paired off as for Betti numbers (Mischaikow and Nanda, 2013). Only
the few critical cells need exact values, and only their boundaries are reduced.
"""

import math
from collections.abc import Callable
from fractions import Fraction

import numpy as np

from exactnn.base.budget import Budget
from exactnn.exact.rationals import as_float
from exactnn.geometry.topology.cells import Complex
from exactnn.geometry.topology.homology import restricted, subtract
from exactnn.geometry.topology.morse import Chain, MorseComplex

Value = Fraction | float
Bar = tuple[Value, Value]


def lower_star_bars(
    cells: Complex, levels: np.ndarray, values: Callable[[list[int]], list[Value]], budget: Budget
) -> list[tuple[int, Bar]]:
    """Each bar that is not empty, with its dimension.

    ``levels`` has a whole number for each vertex, which is -1 if the vertex never appears. The
    others must find each cell's highest vertices, but need not compare otherwise. ``values`` gives
    the exact values of some vertices.
    """
    rising = np.argsort(np.where(levels < 0, levels.max() + 1, levels))
    numbers = np.cumsum(np.diff(levels[rising], prepend=0) != 0, dtype=np.int32)
    places = np.empty(len(levels), np.int32)
    places[rising] = np.arange(len(levels))
    highest = cells.gathered(places, np.maximum)
    kept = highest < np.count_nonzero(levels >= 0)
    highest, dimensions = highest[kept], cells.dimensions[kept]
    boundary = restricted(cells.boundary(budget), kept)
    morse = MorseComplex(boundary, dimensions, budget, numbers[highest])
    vertices, sources = np.unique(rising[highest[morse.critical]], return_inverse=True)
    exact = values(vertices.tolist())
    value = {cell: exact[place] for cell, place in zip(morse.critical.tolist(), sources.tolist())}
    rounded = {
        cell: own if isinstance(own, float) else as_float(own) for cell, own in value.items()
    }
    order = sorted(value, key=lambda cell: (rounded[cell], value[cell], cell))
    degrees = dimensions[order].tolist()
    deaths = _deaths(morse, order, degrees, budget)
    fatal = set(deaths.values())
    bars = [
        (degrees[k], (value[cell], value[order[deaths[k]]] if k in deaths else math.inf))
        for k, cell in enumerate(order)
        if k not in fatal
    ]
    return [(degree, bar) for degree, bar in bars if bar[0] != bar[1]]


def _deaths(
    morse: MorseComplex, order: list[int], degrees: list[int], budget: Budget
) -> dict[int, int]:
    """For each place in the order at which a class is born and later dies, the place of that.

    Columns are reduced from the top degree down, since one that is a birth need not be.
    """
    places = {cell: place for place, cell in enumerate(order)}
    reduced: dict[int, Chain] = {}
    deaths = {}
    for place in sorted(range(len(order)), key=lambda place: -degrees[place]):
        if place in deaths or not degrees[place]:
            continue
        chain = {places[cell]: weight for cell, weight in morse.boundary(order[place]).items()}
        while chain and (last := max(chain)) in reduced:
            budget.check()
            subtract(chain, Fraction(chain[last], reduced[last][last]), reduced[last])
        if chain:
            reduced[last], deaths[last] = chain, place
    return deaths
