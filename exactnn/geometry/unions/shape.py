"""Connected parts and Betti numbers of a union, without its cells wherever that is possible."""

from collections.abc import Sequence

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.signals import uninterrupted
from exactnn.exact.linear import independent_rows, nullspace
from exactnn.geometry.chart import Chart
from exactnn.geometry.polyhedron import Polyhedron
from exactnn.geometry.topology.betti import betti_numbers, chain_matrix
from exactnn.geometry.topology.morse import Chain, homology
from exactnn.geometry.unions.algebra import contacts
from exactnn.geometry.unions.marked import marked_union

with uninterrupted():
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

_FEW_SIMPLICES = 3_000


def connected_parts(pieces: Sequence[Polyhedron], budget: Budget) -> list[list[Polyhedron]]:
    ends = np.array(list(contacts(pieces, budget)), int).reshape(-1, 2).T
    graph = csr_array((np.ones(ends.shape[1], bool), tuple(ends)), (len(pieces), len(pieces)))
    count, labels = connected_components(graph, directed=False)
    parts: list[list[Polyhedron]] = [[] for _ in range(count)]
    for piece, label in zip(pieces, labels.tolist()):
        parts[label].append(piece)
    return parts


def betti_in_many_dimensions(pieces: Sequence[Polyhedron], budget: Budget) -> list[int]:
    """Part by part, since even one box has 3^d faces."""
    total = np.zeros(pieces[0].ambient_dimension + 1, int)
    for part in connected_parts(pieces, budget):
        found = [1] if len(part) <= 2 else _betti_of_nerve(part, budget)
        if found is None:
            small = _without_shared_lines(_in_common_hull(part))
            cells, inside, _ = marked_union(small, small[0].ambient_dimension, budget)
            found = betti_numbers(cells, inside, budget)
        total[: len(found)] += found[: len(total)]
    return total.tolist()


def _betti_of_nerve(pieces: list[Polyhedron], budget: Budget) -> list[int] | None:
    """By the nerve theorem, if the pieces are all closed or all open, and overlap little."""
    masks = [(piece.strict, (1 << len(piece.rows)) - 1) for piece in pieces]
    if any(strict for strict, _ in masks) and any(strict != full for strict, full in masks):
        return None
    level: dict[tuple[int, ...], Polyhedron] = {(k,): piece for k, piece in enumerate(pieces)}
    numbers: dict[tuple[int, ...], int] = {}
    chains: list[Chain] = []
    while level:
        wider: dict[tuple[int, ...], Polyhedron] = {}
        for simplex, common in level.items():
            if len(numbers) + len(wider) > _FEW_SIMPLICES:
                return None
            numbers[simplex] = len(chains)
            chains.append({numbers[f]: (-1) ** k for k, f in enumerate(_facets(simplex)) if f})
            for index in range(simplex[-1] + 1, len(pieces)):
                if all(facet in level for facet in _facets((*simplex, index))):
                    wider[(*simplex, index)] = common & pieces[index]
        level = {simplex: common for simplex, common in wider.items() if not common.is_empty}
    degrees = np.array([len(simplex) - 1 for simplex in numbers])
    return homology(chain_matrix(chains, len(chains)), degrees, budget)


def _facets(simplex: tuple[int, ...]) -> list[tuple[int, ...]]:
    return [simplex[:k] + simplex[k + 1 :] for k in range(len(simplex))]


def _in_common_hull(pieces: list[Polyhedron]) -> list[Polyhedron]:
    """The same shape, in coordinates on the union's affine hull."""
    spanning = []
    for piece in pieces:
        if piece.chart is None:
            return pieces
        spanning += [(1, *piece.chart.origin), *((0, *way) for way in piece.chart.basis)]
    equations = nullspace(spanning)
    if not equations:
        return pieces
    chart = Chart.of_equations(equations)
    return [
        Polyhedron.of_rows(map(chart.restrict, piece.rows), len(chart.basis), piece.strict)
        for piece in pieces
    ]


def _without_shared_lines(pieces: list[Polyhedron]) -> list[Polyhedron]:
    """A section across the directions that no row depends on, onto which the union retracts."""
    columns = list(zip(*(row[1:] for piece in pieces for row in piece.rows)))
    kept = [0, *(axis + 1 for axis in independent_rows(columns))]
    return [
        Polyhedron.of_rows(
            [tuple(row[k] for k in kept) for row in piece.rows], len(kept) - 1, piece.strict
        )
        for piece in pieces
    ]
