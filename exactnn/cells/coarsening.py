"""A set of very many cells, kept in full only near its frontier.

The first few stages of a circuit cut the domain into *coarse* cells, which the later ones refine. A
coarse cell on whose closure all the conditions hold strictly is kept whole. Where it meets a
refined one, it takes the fine faces as its own. So the result is again a regular cell complex.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from exactnn.base.budget import Budget
from exactnn.cells.cells import Cells
from exactnn.cells.kernel import records as r
from exactnn.cells.running import WalkJob
from exactnn.cells.sign_vectors import has_sign, sign_mask, vertex_numbers
from exactnn.cells.skeleton import LeafFilter, Skeleton, TooManyCorners, find_skeleton
from exactnn.cells.walk import Walk
from exactnn.circuit.circuit import LINEAR_GATE, Circuit, Stage
from exactnn.geometry.homogeneous import Row
from exactnn.geometry.topology.cells import Complex, Mask
from exactnn.geometry.topology.gluing import glued
from exactnn.runtime.jobs import Resources


class Coarsened:
    """Stands in for the skeleton of the whole set. The fine cells come before the coarse ones."""

    def __init__(self, fine: Skeleton, coarse: Skeleton, is_whole: Mask, budget: Budget) -> None:
        self.walk, self._fine, self._coarse, self._is_whole = fine.walk, fine, coarse, is_whole
        small, large = fine.complex(budget), coarse.complex(budget)
        tops = large.dimensions == large.top
        whole = tops.copy()
        whole[tops] = is_whole
        kept = large.closure(whole)
        seam = kept & large.closure(tops & ~whole)
        kept &= ~seam
        self._cells = glued(small, large, kept, self._carriers(small, large, seam))
        self._own_vertices = np.flatnonzero(kept[large.level(0)])
        own = coarse.sign_bits[self._own_vertices]
        for column in np.add(self.walk.circuit.last_stage, self.walk.shift).tolist():
            own[:, r.POSITIVE, column >> 6] |= r.BITS[column & 63]
        self.sign_bits = np.concatenate([fine.sign_bits, own])

    def _carriers(self, small: Complex, large: Complex, seam: Mask) -> np.ndarray:
        """For each fine face, the face of the seam that it is a part of, of the same dimension.

        That is the one with the same signs of the coarse gates. Other faces get -1.
        """
        mask, keys = sign_mask(self._coarse.walk), []
        words = np.flatnonzero(mask)
        outer = small.outer_boundary
        for skeleton, cells, chosen in ((self._fine, small, outer), (self._coarse, large, seam)):
            signs = (skeleton.sign_bits[chosen[cells.level(0)]] & mask)[..., words]
            keys.append(cells.restricted(chosen).gathered(signs))
        numbers = vertex_numbers(np.concatenate(keys))[0]
        faces = np.full(len(numbers), -1)
        faces[numbers[len(keys[0]) :]] = np.flatnonzero(seam)
        carriers = np.full(len(small), -1)
        carriers[outer] = faces[numbers[: len(keys[0])]]
        return np.where(large.dimensions[carriers] == small.dimensions, carriers, -1)

    def __len__(self) -> int:
        return self._cells.firsts[-1] - self._cells.firsts[-2]

    def complex(self, budget: Budget) -> Complex:
        return self._cells

    def leaves(self) -> list[tuple[Cells, int]]:
        whole = (leaf for leaf, flag in zip(self._coarse.leaves(), self._is_whole) if flag)
        return [*self._fine.leaves(), *whole]

    def locate(self, vertices: Sequence[int], budget: Budget) -> list[Row]:
        count = len(self._fine.sign_bits)
        fine = iter(self._fine.locate([v for v in vertices if v < count], budget))
        own = [self._own_vertices.item(v - count) for v in vertices if v >= count]
        coarse = iter(self._coarse.locate(own, budget))
        return [next(fine if vertex < count else coarse) for vertex in vertices]


def coarsened(
    walk: Walk, resources: Resources, may_touch: LeafFilter, most_corners: int
) -> Skeleton | Coarsened | None:
    """The leaves that pass a filter, with coarse cells wherever the last gates are all positive.

    The coarse cells are the finest that have at most ``most_corners`` corners together.
    """
    coarse = None
    with suppress(TooManyCorners):
        for circuit in _beginnings(walk.circuit):
            coarse = find_skeleton(Walk(circuit, walk.domain), resources, most_corners=most_corners)
    if coarse is None or coarse.has_lines:
        return find_skeleton(walk, resources, may_touch)
    survey = _Survey(walk, coarse)
    survey.run(resources)
    is_whole = survey.is_met & ~survey.is_near_frontier
    if not survey.is_near_frontier.any():  # One cell is refined all the same, to join the rest to.
        is_whole[is_whole.argmax()] = False

    def is_kept(signs: np.ndarray, starts: np.ndarray) -> np.ndarray:
        return may_touch(signs, starts) & ~is_whole[survey.coarse_cells(signs, starts)]

    fine = find_skeleton(walk, resources, is_kept)
    if fine is None or not is_whole.any():
        return fine
    return Coarsened(fine, coarse, is_whole, resources.budget)


def _beginnings(circuit: Circuit) -> Iterator[Circuit]:
    """Circuits with the same columns, in which just the first one, two, ... stages cut."""
    idle = [Stage(stage.sums, (LINEAR_GATE,) * len(stage.gates)) for stage in circuit.stages]
    for count, stage in enumerate(circuit.stages[:-2], 1):
        if any(gate.kind == "relu" for gate, _ in stage.kinds):
            yield replace(circuit, stages=(*circuit.stages[:count], *idle[count:]))


class _Survey(WalkJob):
    """Finds the coarse cells that hold a leaf, and those where a last gate is not positive on one.

    A coarse cell is connected. So if it holds a leaf and a banned one, some leaf has a zero.
    """

    def __init__(self, walk: Walk, coarse: Skeleton) -> None:
        super().__init__(walk, "generators", "cells")
        self._mask = sign_mask(coarse.walk)
        self._mask[0] &= ~1
        signs = np.concatenate([batch.sign_bits[:, r.POSITIVE] for batch in coarse.batches])
        self._numbers = {row.tobytes(): k for k, row in enumerate(signs & self._mask)}
        self.is_met, self.is_near_frontier = np.zeros((2, len(coarse)), bool)

    def coarse_cells(self, signs: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """For each leaf, from the signs of its generators, the coarse cell that holds it."""
        keys = np.bitwise_or.reduceat(signs[:, r.POSITIVE], starts) & self._mask
        is_new = np.r_[True, (keys[1:] != keys[:-1]).any(axis=1)]
        return np.array([self._numbers[key.tobytes()] for key in keys[is_new]])[is_new.cumsum() - 1]

    def take(self, cells: Cells) -> bool:
        signs, starts = cells.generator_arrays.signs, np.r_[0, cells.generator_arrays.ends[:-1]]
        columns = np.add(self.walk.circuit.last_stage, self.walk.shift)
        is_deep = np.logical_and.reduceat(has_sign(signs, r.POSITIVE, columns).all(axis=1), starts)
        owners = self.coarse_cells(signs, starts)
        self.is_met[owners] = self.is_near_frontier[owners[~is_deep]] = True
        return False
