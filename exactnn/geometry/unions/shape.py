"""Connected parts and Betti numbers of a union, without its cells wherever that is possible."""

from collections.abc import Sequence

import numpy as np

from exactnn.base.budget import Budget
from exactnn.exact.linear import independent_rows, nullspace
from exactnn.geometry.homogeneous import Chart
from exactnn.geometry.system import System
from exactnn.geometry.topology.cells import component_labels
from exactnn.geometry.topology.homology import Chain, betti_numbers, chain_matrix, homology
from exactnn.geometry.unions.algebra import Piece, contacts
from exactnn.geometry.unions.marked import marked_union

_FEW_SIMPLICES = 3_000


def connected_parts(pieces: Sequence[Piece], budget: Budget) -> list[list[Piece]]:
    ends = np.array(list(contacts(pieces, budget)), int).reshape(-1, 2).T
    labels = component_labels(ends, len(pieces))
    parts: list[list[Piece]] = [[] for _ in range(labels.max(initial=-1) + 1)]
    for piece, label in zip(pieces, labels.tolist()):
        parts[label].append(piece)
    return parts


def betti_in_many_dimensions(pieces: Sequence[System], budget: Budget) -> list[int]:
    """For each component, without a cell complex if possible, since even one box has 3^d faces."""
    total = np.zeros(pieces[0].ambient_dimension + 1, int)
    for part in connected_parts(pieces, budget):
        found = [1] if len(part) <= 2 else _betti_of_nerve(part, budget)
        if found is None:
            small = _without_shared_lines(_in_common_hull(part))
            cells, inside, _ = marked_union(small, small[0].ambient_dimension, budget)
            found = betti_numbers(cells, inside, budget)
        total[: len(found)] += found[: len(total)]
    return total.tolist()


def _betti_of_nerve(pieces: list[System], budget: Budget) -> list[int] | None:
    """By the nerve theorem, if the pieces are all closed or all open, and overlap little."""
    masks = [(piece.strict, (1 << len(piece.rows)) - 1) for piece in pieces]
    if any(strict for strict, _ in masks) and any(strict != full for strict, full in masks):
        return None
    level: dict[tuple[int, ...], System] = {(k,): piece for k, piece in enumerate(pieces)}
    numbers: dict[tuple[int, ...], int] = {}
    chains: list[Chain] = []
    while level:
        wider: dict[tuple[int, ...], System] = {}
        for simplex, common in level.items():
            if len(numbers) + len(wider) > _FEW_SIMPLICES:
                return None
            numbers[simplex] = len(chains)
            chains.append({numbers[f]: (-1) ** k for k, f in enumerate(_facets(simplex)) if f})
            for index in range(simplex[-1] + 1, len(pieces)):
                if all(facet in level for facet in _facets((*simplex, index))):
                    wider[(*simplex, index)] = common.cut(pieces[index].rows, pieces[index].strict)
        level = {simplex: common for simplex, common in wider.items() if not common.is_empty}
    degrees = np.array([len(simplex) - 1 for simplex in numbers])
    return homology(chain_matrix(chains, len(chains)), degrees, budget)


def _facets(simplex: tuple[int, ...]) -> list[tuple[int, ...]]:
    return [simplex[:k] + simplex[k + 1 :] for k in range(len(simplex))]


def _in_common_hull(pieces: list[System]) -> list[System]:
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
        System.of_rows(map(chart.restrict, piece.rows), len(chart.basis), piece.strict)
        for piece in pieces
    ]


def _without_shared_lines(pieces: list[System]) -> list[System]:
    """A section across the directions that no row depends on, onto which the union retracts."""
    columns = list(zip(*(row[1:] for piece in pieces for row in piece.rows)))
    kept = [0, *(axis + 1 for axis in independent_rows(columns))]
    return [
        System.of_rows(
            [tuple(row[k] for k in kept) for row in piece.rows], len(kept) - 1, piece.strict
        )
        for piece in pieces
    ]
