"""A batch of leaves, and the exact description of each, made when it is asked for."""

import math
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property, reduce
from operator import or_
from typing import Any, NamedTuple

import numpy as np

from exactnn.base.budget import Budget, check_time
from exactnn.cells import walker
from exactnn.cells.kernel import records as r
from exactnn.cells.kernel.half_open import is_strict
from exactnn.cells.sign_vectors import GeneratorArrays, has_sign, is_point, on_gates, unpacked
from exactnn.cells.vertices import Vertices, exact_generator
from exactnn.cells.walk import Walk, bitset
from exactnn.circuit.choices import unit_states
from exactnn.circuit.floats import FloatCircuit
from exactnn.circuit.integers import ExactForms
from exactnn.circuit.modular import form_bound
from exactnn.exact.rationals import Vector
from exactnn.geometry.homogeneous import (
    Generators,
    Row,
    coordinates,
    maximal,
    members,
    negated,
    transposed,
)
from exactnn.geometry.inequality import Inequality
from exactnn.geometry.plane import counterclockwise
from exactnn.geometry.sets import Polyhedron
from exactnn.geometry.volume import polytope_volume

_PATTERNS_AT_ONCE = 64
_FEW_DIMENSIONS = 8
_GRADIENTS_AT_ONCE = 2**9
_SOLVED_SINGLY = 32
"""After so many leaves in order, the whole batch is solved in bulk. Out of order, it waits for a
further hundredth of the batch."""
_LONGEST_IN_BULK = 4096
"""Bits in a form. Longer ones need so many primes that flint's integers are quicker."""


class _SolvedLeaf(NamedTuple):
    generators: tuple[Row, ...]
    lines: list[int]


class Cells:
    """Leaves that follow each other in a walk. Visiting them in order is quickest.

    Where a method takes a column, it is one of ``walk.circuit``, and all exact numbers are in the
    network's own inputs. For the engine alone, ``sign_bits[i]`` holds the bitsets NEGATIVE,
    POSITIVE and CUT of leaf i, over the kernel's columns.
    """

    def __init__(self, walk: Walk, batch: walker.Batch) -> None:
        self.walk, self.batch, self.sign_bits = walk, batch, batch.signs
        self._known: dict[bytes, Row] = {}
        self._solved_singly = 0
        self._bulk: Vertices | None = None
        self._patterns: tuple[int, np.ndarray] | None = None
        self._last: tuple[int, _SolvedLeaf] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Cells, (self.walk, self.batch)

    def forget(self) -> None:
        """Free all that was worked out on demand."""
        self.__dict__ = vars(Cells(self.walk, self.batch))

    def __len__(self) -> int:
        return self.batch.size

    @property
    def position(self) -> tuple[Any, ...]:
        """A key that sorts batches in the order of the walk."""
        return self.batch.task

    @cached_property
    def generator_arrays(self) -> GeneratorArrays:
        """If they were not kept, the batch is walked again, which is cheaper than storing them."""
        if self.batch.generators is not None:
            return self.batch.generators
        again = walker.Walker(self.walk, self.batch.task, r.KEEP_GENERATORS)
        found = next(again.batches(Budget(), limit=len(self))).generators
        assert found is not None
        return found

    def rows_of(self, index: int) -> range:
        """The rows of ``generator_arrays`` that belong to a leaf."""
        ends = self.generator_arrays.ends
        return range(ends.item(index - 1) if index else 0, ends.item(index))

    def on(self, columns: np.ndarray, leaves: Any = slice(None)) -> np.ndarray:
        """Whether these gates are on, for each leaf."""
        return on_gates(self.walk, self.sign_bits[leaves])[..., columns + self.walk.shift]

    def signs(self, columns: Sequence[int]) -> np.ndarray:
        """[leaf, gate]: the sign -1, 0 or 1 of these pre-activations inside each leaf."""
        shifted = np.add(columns, self.walk.shift)
        negative, positive = (
            has_sign(self.sign_bits, s, shifted) for s in (r.NEGATIVE, r.POSITIVE)
        )
        return positive.astype(np.int8) - negative

    def signs_taken(self, columns: np.ndarray) -> np.ndarray:
        """Three rows: whether each of these gates is negative, positive and zero on some leaf."""
        negative, positive = self.sign_bits[:, r.NEGATIVE], self.sign_bits[:, r.POSITIVE]
        taken = np.bitwise_or.reduce([negative, positive, ~(negative | positive)], axis=1)
        return unpacked(taken)[:, columns + self.walk.shift]

    def has_nonnegative_vertex(self, columns: Sequence[int]) -> np.ndarray:
        """For each leaf, whether it has a vertex at which none of these gates is negative."""
        signs, ends = self.generator_arrays.signs, self.generator_arrays.ends
        negative = has_sign(signs, r.NEGATIVE, np.add(columns, self.walk.shift)).any(axis=1)
        return np.logical_or.reduceat(is_point(signs) & ~negative, np.r_[0, ends[:-1]])

    @np.errstate(all="ignore")
    def gradient_estimates(self) -> tuple[np.ndarray, np.ndarray]:
        """The first output's gradient on each leaf in floats, and for each input an error bound.

        After an overflow the bound is not finite, so a test on it must be written to fail on nan.
        """
        floats = FloatCircuit.of(self.walk.circuit)
        gates = np.arange(1 + floats.input_count, floats.outputs.shape[1])
        found = np.empty((len(self), floats.input_count))
        for first in range(0, len(self), _GRADIENTS_AT_ONCE):
            chunk = slice(first, first + _GRADIENTS_AT_ONCE)
            on = self.on(gates, chunk).T
            found[chunk] = floats.gradients(on, floats.outputs[:1].T.repeat(on.shape[1], 1)).T
        return found, floats.gradient_errors() + (0 if np.isfinite(found).all() else np.inf)

    def patterns(self, leaves: slice = slice(None)) -> np.ndarray:
        """[leaf, unit]: the state of each of the network's units."""
        return unit_states(self.walk.circuit, lambda columns: self.on(columns, leaves))

    def pattern(self, index: int) -> tuple[int, ...]:
        """One row of ``patterns``, as integers."""
        block, place = divmod(index, _PATTERNS_AT_ONCE)
        if self._patterns is None or self._patterns[0] != block:
            leaves = slice(block * _PATTERNS_AT_ONCE, (block + 1) * _PATTERNS_AT_ONCE)
            self._patterns = block, self.patterns(leaves) + np.uint8(0)
        return tuple(self._patterns[1][place].tolist())

    def exact_generator(self, index: int, row: int) -> Row:
        """One row of ``generator_arrays``, which belongs to this leaf."""
        return self._leaf(index).generators[row - self.rows_of(index).start]

    def exact_generators(self, index: int) -> Generators:
        """The minimal generators of a leaf's closure."""
        leaf = self._leaf(index)
        found = Generators([], [], list(self.walk.lines))
        for exact, line in zip(leaf.generators, leaf.lines):
            (found.points if exact[0] else found.lines if line else found.rays).append(exact)
        return found

    def vertices(self, index: int) -> tuple[Vector, ...]:
        """The points among a leaf's generators, counterclockwise from the first in the plane."""
        if self._bulk is not None and (corners := self._bulk.corners[index]):
            return corners
        points = self.exact_generators(index).points
        return tuple(map(coordinates, counterclockwise(points) if len(points[0]) == 3 else points))

    def volume(self, index: int) -> Fraction | float:
        """The volume of a leaf of the domain's own dimension."""
        if self.walk.domain.chart is not None:
            return Fraction(0)
        points, rays, lines = self.exact_generators(index)
        return math.inf if rays or lines else polytope_volume(points, self._tight(index))

    def _tight(self, index: int) -> list[int]:
        """For each of a leaf's generators, the bitset of the leaf's cuts that it lies on."""
        rows = self.rows_of(index)
        signs = self.generator_arrays.signs[rows.start : rows.stop]
        zeros = (self.sign_bits[index, r.CUT] & ~(signs[:, 0] | signs[:, 1])).tobytes()
        width = 8 * signs.shape[2]
        starts = range(0, len(zeros), width)
        return [int.from_bytes(zeros[at : at + width], "little") for at in starts]

    def _leaf(self, index: int) -> _SolvedLeaf:
        if self._last is None or self._last[0] != index:
            rows = None if self._bulk is None else self._bulk.rows[index]
            self._last = index, _SolvedLeaf(rows, [0] * len(rows)) if rows else self._solve(index)
        return self._last[1]

    def _solve(self, index: int) -> _SolvedLeaf:
        found, rows = self.generator_arrays, self.rows_of(index)
        lines = found.lines[rows.start : rows.stop].tolist()
        has_unique_signs = self.walk.circuit.is_continuous and not any(lines)
        self._solved_singly += 1
        enough = _SOLVED_SINGLY + (0 if index < self._solved_singly else len(self) // 100)
        if has_unique_signs and self._solved_singly >= enough:
            self.solve_in_bulk()
        packed, width = found.signs[rows.start : rows.stop].tobytes(), 8 * found.signs.shape[2]
        keys = [packed[at : at + 2 * width] for at in range(0, len(packed), 2 * width)]
        solved: list[Any] = [self._known.get(key) for key in keys]
        if None in solved:
            self._forms.move_to(self.walk.on_gates(self.sign_bits[index]))
            cuts = bitset(self.sign_bits[index, r.CUT]) | 1
            for place, (key, line) in enumerate(zip(keys, lines)):
                if solved[place] is None:
                    check_time()
                    positive, negative = divmod(int.from_bytes(key, "little"), 1 << 8 * width)
                    tight = [*members(cuts & ~(negative | positive)), *set(lines) - {0, line}]
                    vector = found.vectors[rows.start + place].tolist()
                    exact = exact_generator(self._forms, vector, (negative, positive), line, tight)
                    solved[place] = self.walk.embed(exact)
            if has_unique_signs:
                self._known.update(zip(keys, solved))
        return _SolvedLeaf(tuple(solved), lines)

    def solve_in_bulk(self) -> None:
        """Solve all vertices of the batch together, if they suit that."""
        if self._bulk is None and self._suits_bulk:
            self._bulk = Vertices(self.walk, self.generator_arrays)

    @cached_property
    def _suits_bulk(self) -> bool:
        integers = self.walk.integers
        if not integers.circuit.is_continuous:
            return False
        bits = form_bound(integers, len(integers.circuit.stages) - 1).bit_length()
        return bits <= _LONGEST_IN_BULK and not self.generator_arrays.lines.any()

    def polyhedron(self, index: int) -> Polyhedron:
        """A leaf as the domain's rows and then the cuts that touch it.

        In a walk of faces the cuts are strict.
        """
        tight = zip(self._leaf(index).generators, self._tight(index))
        touching = reduce(or_, (cuts for generator, cuts in tight if generator[0]))
        return self._cut_by(index, touching, self.exact_generators(index))

    def polyhedron_for_programs(self, index: int) -> Polyhedron:
        """The same set for linear programs. In many dimensions, its vertices are not solved."""
        if self.walk.dimension <= _FEW_DIMENSIONS:
            return self.polyhedron(index)
        return self._cut_by(index, bitset(self.sign_bits[index, r.CUT]), None)

    def _cut_by(self, index: int, touching: int, generators: Generators | None) -> Polyhedron:
        walk, signs = self.walk, self.sign_bits[index]
        rows, strict = list(walk.domain.rows), walk.domain.strict
        negative, positive = bitset(signs[r.NEGATIVE]), bitset(signs[r.POSITIVE])
        skipped = 0 if walk.faces else 1 + walk.dimension + len(walk.domain_rows)
        for column, row in self._rows(index, members(touching >> skipped << skipped)):
            if (negative | positive) >> column & 1:
                side = r.BELOW if negative >> column & 1 else r.ABOVE
                is_open = walk.half_open and bool(is_strict(walk.program.masks, column, side))
                strict |= (walk.faces or is_open) << len(rows)
                rows.append(negated(row) if negative >> column & 1 else row)
            else:
                rows += [row, negated(row)]
        return Polyhedron.of_rows(
            rows, walk.circuit.input_count, strict, generators, walk.domain.names
        )

    def inequalities(self, index: int) -> tuple[Inequality, ...]:
        """Those of ``polyhedron`` that do not follow from the others.

        For a closed polytope of full dimension they are the cuts with the most vertices on them.
        """
        walk, (_, rays, lines) = self.walk, self.exact_generators(index)
        if rays or lines or walk.faces or walk.domain.strict or walk.embedding is not None:
            return self.polyhedron(index).simplified.inequalities
        walls = sorted(transposed(self._tight(index)).items(), reverse=True)
        first_cuts = {corners: column for column, corners in walls}
        facets = sorted(first_cuts[corners] for corners in maximal(first_cuts))
        negative, names = bitset(self.sign_bits[index, r.NEGATIVE]), walk.domain.names
        return tuple(
            Inequality.of_row(negated(row) if negative >> column & 1 else row, names=names)
            for column, row in self._rows(index, facets)
        )

    def _rows(self, index: int, columns: Iterable[int]) -> Iterator[tuple[int, Row]]:
        """Each of these columns of the walk, with a positive multiple of its form on a leaf."""
        walk, (forms, shift) = self.walk, self._ambient_forms(index)
        for column in columns:
            if (place := column - 1 - walk.dimension) < len(walk.domain_rows):
                yield column, walk.domain.rows[walk.domain_rows[place]]
            else:
                yield column, forms.row(column - walk.shift + shift)

    def form(self, index: int, column: int) -> Vector:
        """A gate's pre-activation on a leaf: its constant, then its weights."""
        forms, shift = self._ambient_forms(index)
        return forms.true_form(column + shift)

    def output(self, index: int, output: int = 0) -> Vector:
        """An output on a leaf: its constant, then its weights."""
        return self.form(index, self.walk.circuit.starts[-1] + output)

    @cached_property
    def _forms(self) -> ExactForms:
        return ExactForms(self.walk.integers)

    @cached_property
    def _unembedded_forms(self) -> ExactForms:
        return ExactForms(self.walk.ambient)

    def _ambient_forms(self, index: int) -> tuple[ExactForms, int]:
        """The forms on a leaf in the network's inputs, and how far their columns are moved."""
        walk = self.walk
        on = walk.on_gates(self.sign_bits[index])
        if walk.embedding is None and walk.circuit.stages:  # With none, the walk makes one up.
            self._forms.move_to(on)
            return self._forms, walk.shift
        first = walk.circuit.starts[0]
        self._unembedded_forms.move_to(on >> (first + walk.shift) << first)
        return self._unembedded_forms, 0
