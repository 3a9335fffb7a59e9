"""A network as a difference of convex functions, which may be asked to bend least.

The convex functions that are affine on each cell of a complex are those with a bend of at least 0
at each wall, such that the jumps of the gradient cancel around each ridge. So the parts that bend
least solve a linear program (Brandenburg, Grillo and Hertrich, arXiv 2410.04907).
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import Unsupported
from exactnn.base.like import OutputLike
from exactnn.base.public import public
from exactnn.cells.subdivision import Subdivision
from exactnn.circuit.lowering import lower
from exactnn.exact.linear import independent_rows
from exactnn.exact.rationals import Vector
from exactnn.geometry.homogeneous import Row
from exactnn.geometry.sets import Polyhedron
from exactnn.lp.rows import maximize_sparse_rows
from exactnn.lp.sparse import SparseRow
from exactnn.network.builder import Builder, Form
from exactnn.network.convex_parts import ConvexParts
from exactnn.network.convex_parts import convex_parts as parts_by_units
from exactnn.network.graph import read_output
from exactnn.network.network import Network
from exactnn.piecewise.shape.claims import moved
from exactnn.runtime.jobs import Resources, resources_for
from exactnn.runtime.progress import Progress


@public
def convex_parts(
    network: Network,
    output: OutputLike = None,
    *,
    minimal: bool = False,
    timeout: float | None = None,
    progress: Progress = False,
) -> ConvexParts:
    """Write one output as a difference of convex networks, on all of space.

    Parameters
    ----------
    network, output
    minimal : bool
        By default the parts follow unit by unit from relu(p - q) = max(p, q) - q, at any size. With
        True they have the least ``total_jump`` of all parts that are affine on each activation
        region of this network, and each is one max of its pieces. Over a finer complex, other parts
        may bend less. This takes a linear program with an unknown for each wall.
    timeout, progress

    Returns
    -------
    ConvexParts
        With the networks ``plus`` and ``minus``.

    Raises
    ------
    Unsupported
        If the output depends on a threshold unit or a smooth one. For minimal parts, if the network
        has any.

    Examples
    --------
    >>> parts = convex_parts(Network.from_expression("relu(1 - abs(x))"))
    >>> parts.plus([3]), parts.minus([3])
    ((Fraction(3, 1),), (Fraction(3, 1),))
    >>> parts.newton_polytopes()[0].vertices
    ((Fraction(-1, 1),), (Fraction(1, 1),))
    >>> convex_parts(Network.from_expression("relu(1 - abs(x))"), minimal=True).total_jump
    Fraction(4, 1)
    """
    if not minimal:
        return parts_by_units(network, output, timeout=timeout, progress=progress)
    circuit = lower(network, chains=False).with_objective(read_output(network, output))
    if not circuit.is_continuous:
        raise Unsupported(
            "a difference of convex functions is continuous, but the network has a step"
        )
    with resources_for("convex parts", timeout, progress) as resources:
        return _least_parts(
            Subdivision(circuit, Polyhedron.space(network.input_count), resources),
            network.input_names,
            resources,
        )


def _least_parts(found: Subdivision, names: tuple[str, ...], resources: Resources) -> ConvexParts:
    budget, maps = resources.budget, found.maps(resources.budget)
    crossings = found.crossings(np.arange(len(found.walls)), budget)
    rows, bends = (
        [each.row for each in crossings],
        [each.bends[0] or Fraction(0) for each in crossings],
    )
    sizes = [sum(map(abs, row[1:])) for row in rows]
    lower_bends = _least_bends(
        found, rows, sizes, [max(-bend, Fraction(0)) for bend in bends], budget
    )
    minus = _integrated(found, rows, lower_bends)
    own = maps.outputs(np.arange(len(minus)))[:, 0].tolist()
    plus = [moved(form, Fraction(1, maps.scale), other) for form, other in zip(minus, own)]
    total = sum(
        (size * (2 * low + bend) for size, low, bend in zip(sizes, lower_bends, bends)), Fraction(0)
    )
    return ConvexParts(_largest(plus, names), _largest(minus, names), total)


def _least_bends(
    found: Subdivision, rows: list[Row], sizes: list[int], floors: list[Fraction], budget: Budget
) -> list[Fraction]:
    """The bends of a function on the complex, none below its floor, with the least weighted sum.

    There are some: a sum of all the units, with far larger weights on earlier ones, bends upwards
    at every wall.
    """
    if not any(floors):
        return floors
    # The unknowns are the sizes of the jumps, since those are well scaled for the float solver.
    bounds = [SparseRow({k: -1}, -floor * sizes[k]) for k, floor in enumerate(floors)]
    equations = [
        SparseRow({k: Fraction(entry, sizes[k]) for k, entry in terms.items()}, 0)
        for terms in _ridge_equations(found, rows, budget)
    ]
    best = maximize_sparse_rows([-1] * len(rows), bounds + equations, len(equations), budget)
    assert best.point is not None
    return [jump / size for jump, size in zip(best.point, sizes)]


def _ridge_equations(
    found: Subdivision, rows: list[Row], budget: Budget
) -> Iterator[dict[int, int]]:
    """Two equations on the bends for each ridge: a turn around it must restore the map."""
    cells, sides, around = found.cells, found.sides.T.tolist(), defaultdict(list)
    for place, wall in enumerate(found.walls.tolist()):
        for ridge in cells.facets_of(wall):
            if found.in_domain[ridge]:
                around[ridge].append(place)
    for walls in around.values():
        budget.check()
        region, signs = sides[walls[0]][0], dict[int, int]()
        for _ in walls:
            wall = next(each for each in walls if each not in signs and region in sides[each])
            signs[wall] = 1 if region == sides[wall][0] else -1
            region = sum(sides[wall]) - region
        for axis in independent_rows(list(zip(*(rows[wall][1:] for wall in walls)))):
            yield {w: sign * rows[w][1 + axis] for w, sign in signs.items() if rows[w][1 + axis]}


def _integrated(found: Subdivision, rows: list[Row], bends: list[Fraction]) -> list[Vector]:
    """The form on each region of the function that has these bends, and is 0 on the first."""
    neighbours = defaultdict(list)
    for (earlier, later), row, bend in zip(found.sides.T.tolist(), rows, bends):
        neighbours[earlier].append((later, bend, row))
        neighbours[later].append((earlier, -bend, row))
    forms, reached = {0: (Fraction(0),) * (1 + found.walk.circuit.input_count)}, [0]
    for region in reached:
        for other, bend, row in neighbours[region]:
            if other not in forms:
                forms[other] = moved(forms[region], bend, row)
                reached.append(other)
    return [forms[region] for region in range(len(forms))]


def _largest(forms: list[Vector], names: tuple[str, ...]) -> Network:
    """A convex function is the maximum of its pieces."""
    builder = Builder()
    inputs = [builder.input(name) for name in names]
    terms = [Form.sum(zip(weights, inputs), bias) for bias, *weights in dict.fromkeys(forms)]
    return Network.of_graph(builder.graph([builder.extreme("max", terms)], names))
