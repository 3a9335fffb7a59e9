"""The kinds of case, and how often each is drawn. A name and a seed fix a case."""

from collections.abc import Callable
from random import Random
from typing import NamedTuple

from exactnn.search.choice import using
from tests.differential import cases, invariants, questions, searches
from tests.search.methods import METHODS

FORCED = [method for method in METHODS if method != "walk"]


class Kind(NamedTuple):
    share: int
    make: Callable
    check: Callable
    is_forced: bool = False
    """Whether the search is sent down one of the paths of large networks."""


def small(rng, bounded=0.5, steps=0.35, outputs=(1, 1, 2)):
    inputs = rng.choice([1, 1, 1, 2, 2, 2, 2, 2, 2, 3])
    shapes = [[1], [2], [3], [2, 1], [1, 1]] + [[4], [2, 2], [3, 1], [2, 1, 1]] * (inputs < 3)
    return cases.network_case(rng, inputs, rng.choice(shapes), rng.choice(outputs), bounded, steps)


def mostly_bounded(rng):
    return small(rng, bounded=0.9, steps=0.25)


def medium(rng):
    inputs, widths = rng.choice([(2, [6, 5]), (2, [4, 4, 4]), (3, [4, 3]), (3, [7]), (4, [3, 2])])
    return cases.network_case(rng, inputs, widths, 1, 0.5, 0.25)


def boxes(rng):
    """Too large to be walked, so that the search halves boxes."""
    inputs, widths = rng.choice([(6, [14]), (7, [6]), (7, [4, 3]), (8, [5])])
    return cases.network_case(rng, inputs, widths, 1, 1, 0, styles=["small", "float32"])


def many_inputs(rng):
    """Too many inputs for boxes, so that the search branches on units."""
    widths = rng.choice([[2], [3], [4], [2, 2], [3, 2]])
    return cases.network_case(rng, rng.choice([9, 10, 13]), widths, rng.choice([1, 2]), 0.9, 0.2)


def searched(rng):
    """Of the size at which bounds prune, which only a walk of all regions can check."""
    inputs, widths = rng.choice([(3, [20, 16]), (3, [12, 12, 12]), (4, [12, 10]), (5, [9, 8])])
    ends = rng.choice([[], [], [1], [2], [2, 1]])
    return cases.network_case(rng, inputs, widths + ends, 1, 1, 0, styles=["small", "float32"])


def on_grid(rng):
    widths = rng.choice([[2], [5], [3, 2], [4, 3], [2, 2, 2]])
    return cases.network_case(rng, rng.choice([1, 2, 3, 4]), widths, rng.choice([1, 2]), 1, 0.3)


def structured(rng):
    """With gates on one form, maxima and near copies, which the search takes as wholes."""
    return cases.structured_case(rng, rng.choice([1, 2, 2]))


def few_points(rng):
    return cases.points_case(rng, rng.choice([1, 2, 2, 2]), rng.randint(2, 7))


def many_points(rng):
    return cases.points_case(rng, rng.randint(2, 5), rng.randint(4, 20))


KINDS = {
    "regions/faces": Kind(240, small, questions.regions),
    "regions/faces/medium": Kind(4, medium, questions.regions),
    "optimum/faces": Kind(90, small, questions.optimum),
    "optimum/faces/forced": Kind(30, mostly_bounded, questions.optimum, True),
    "optimum/z3/forced": Kind(5, mostly_bounded, questions.optimum_by_z3, True),
    "optimum/z3/many-inputs": Kind(3, many_inputs, questions.optimum_by_z3),
    "optimum/z3/boxes": Kind(1, boxes, questions.optimum_by_z3),
    "level-set/faces": Kind(50, small, questions.level_set),
    "verification/faces": Kind(60, small, questions.verification),
    "verification/faces/forced": Kind(30, mostly_bounded, questions.verification, True),
    "verification/z3/forced": Kind(5, mostly_bounded, questions.verification_by_z3, True),
    "verification/z3/many-inputs": Kind(2, many_inputs, questions.verification_by_z3),
    "verification/z3/boxes": Kind(1, boxes, questions.verification_by_z3),
    "distance/faces": Kind(20, small, questions.distance),
    "distance/faces/forced": Kind(10, mostly_bounded, questions.distance, True),
    "search/proof": Kind(40, mostly_bounded, searches.proof, True),
    "search/proof/medium": Kind(4, medium, searches.proof, True),
    "search/proof/structure": Kind(15, structured, searches.proof, True),
    "search/grid": Kind(30, on_grid, searches.grid, True),
    "search/grid/structure": Kind(15, structured, searches.grid, True),
    "optimum/faces/structure": Kind(15, structured, questions.optimum, True),
    "search/walk": Kind(3, searched, invariants.search_against_walk),
    "separation/faces": Kind(480, few_points, questions.separation),
    "separation/z3": Kind(6, many_points, questions.separation_by_z3),
    "invariance": Kind(3, medium, invariants.invariance),
}


def make(name, seed):
    return KINDS[name].make(Random(f"{name} {seed}"))


def check(name, seed, case):
    kind, rng = KINDS[name], Random(seed)
    with using(METHODS[rng.choice(FORCED) if kind.is_forced else "walk"]):
        return kind.check(case, rng)
