"""A question for the engine: which circuit to walk, on which domain, under which rules."""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Literal

import numpy as np

from exactnn.base.errors import LimitError
from exactnn.base.numerals import format_numbers
from exactnn.cells.kernel import records as r
from exactnn.cells.program import build_program
from exactnn.circuit.circuit import LINEAR_GATE, RELU_GATE, Circuit, Stage, Sums
from exactnn.circuit.integers import IntegerCircuit
from exactnn.exact.arithmetic import product
from exactnn.exact.linear import dot, independent_rows, nullspace, primitive
from exactnn.exact.rationals import Rationals
from exactnn.geometry.homogeneous import Row
from exactnn.geometry.sets import Polyhedron
from exactnn.runtime.jobs import digest

MAX_FACE_DIMENSION = 16
"""A box of d dimensions alone has 3^d faces. Lines along which nothing changes do not count."""

_OBJECTIVES = {None: 0, "ties": r.FIXED_CUTOFF, "maximum": r.RISING_CUTOFF}


class Walk:
    """The cells into which a circuit cuts a domain.

    The leaves are the closed cells of the domain's own dimension. With ``faces`` every split is
    three-way, and the leaves are all the relatively open faces, which partition the domain.
    With ``half_open`` they partition it too, but a cut goes with one of its sides wherever the
    gate's value and its bans allow, so that there are far fewer.

    ``banned`` maps a gate's column to the signs ("-", "0", "+") for which a cell is dropped.

    With an ``objective``, only leaves on which the circuit's first output may reach a cutoff are
    kept: all of them ("ties"), or those that may also beat every earlier leaf ("maximum").

    The kernel starts from all of space in the coordinates of ``embedding``, and meets the domain's
    rows as its first gates. So its columns are the circuit's moved up by ``shift``.
    """

    def __init__(
        self,
        circuit: Circuit,
        domain: Polyhedron,
        *,
        faces: bool = False,
        half_open: bool = False,
        banned: Mapping[int, str] | None = None,
        objective: Literal["maximum", "ties"] | None = None,
    ) -> None:
        self.circuit, self.domain, self.faces, self.objective = circuit, domain, faces, objective
        self.is_empty, self.half_open = domain.is_empty, half_open
        rows = Rationals.of(domain.rows).reshape(len(domain.rows), 1 + circuit.input_count)
        self.embedding, self.lines = _coordinates(circuit, domain, rows, objective is not None)
        """The matrix from the kernel's homogeneous coordinates to the inputs', if they differ, and
        the lines of the domain that no gate sees, which the kernel leaves out."""
        if self.embedding is not None:
            rows = product(rows, self.embedding)
        self.dimension = rows.shape[1] - 1
        self.domain_rows: list[int] = np.flatnonzero((rows.values != 0).any(axis=1)).tolist()
        """The rows of the domain that are gates, in columns from ``1 + dimension`` on."""
        confined = self._confined(rows[self.domain_rows])
        self.shift = confined.starts[-1] - circuit.starts[-1]
        self.kernel_bans = {gate + self.shift: signs for gate, signs in (banned or {}).items()}
        for column, index in enumerate(self.domain_rows, 1 + self.dimension):
            self.kernel_bans[column] = "-0" if domain.strict >> index & 1 else "-"
        if objective:
            first = Sums(confined.outputs.sources, confined.outputs.weights[:1])
            walked = replace(confined.with_stage(first, LINEAR_GATE), outputs=first)
        else:
            walked = confined if confined.stages else confined.with_stage(_NOTHING, LINEAR_GATE)
        self.integers = IntegerCircuit(walked)
        self.program, self.objective_scale = build_program(
            self.integers,
            _stages_needed(walked, objective is not None),
            self.kernel_bans,
            faces,
            _OBJECTIVES[objective],
            half_open,
        )

    def _confined(self, rows: Rationals) -> Circuit:
        axes = np.arange(1 + self.dimension)
        stages = [Stage(Sums(axes, rows), (RELU_GATE,) * len(rows))] if len(rows) else []
        if self.embedding is None:
            return self.circuit.behind(self.dimension, stages, 1)
        inputs = Rationals(self.embedding.values[1:], int(self.embedding.values[0, 0]))
        stages.append(Stage(Sums(axes, inputs), (LINEAR_GATE,) * len(inputs)))
        return self.circuit.behind(self.dimension, stages, len(axes) + len(rows))

    @cached_property
    def ambient(self) -> IntegerCircuit:
        """The circuit as a function of all its inputs, for forms where there is an embedding."""
        return IntegerCircuit(self.circuit)

    @cached_property
    def ambient_with_outputs(self) -> IntegerCircuit:
        """``ambient`` with the outputs as a last stage."""
        return IntegerCircuit(self.circuit.with_stage(self.circuit.outputs, LINEAR_GATE))

    @cached_property
    def on_at_zero(self) -> int:
        return bitset(self.program.masks[r.ON_AT_ZERO])

    def on_gates(self, signs: np.ndarray) -> int:
        """The bitset of the gates that are on under a cell's sign vector."""
        return bitset(signs[r.POSITIVE]) | (self.on_at_zero & ~bitset(signs[r.NEGATIVE]))

    def embed(self, generator: Row) -> Row:
        if self.embedding is None:
            return generator
        return primitive([dot(row, generator) for row in self.embedding.values.tolist()])

    def scaled_cutoff(self, value: Fraction) -> float:
        """A float no greater than a value of the objective, in the kernel's scale.

        For ties it is smaller, so that a leaf that only equals the value is kept.
        """
        scaled = value * self.objective_scale
        cutoff = min(float(Rationals.of([scaled]).floats()[0]), np.finfo(float).max)
        is_low_enough = cutoff == -np.inf or (cutoff <= scaled and self.objective == "maximum")
        return cutoff if is_low_enough else float(np.nextafter(cutoff, -np.inf))

    def identity(self) -> str:
        """A digest of everything that the order of the walk and its answer depend on."""
        stages = self.integers.circuit.stages
        exact = [
            (s.sums.sources.tolist(), format_numbers(s.sums.weights.fractions().ravel()),
             [(gate.kind, *format_numbers([gate.below]), gate.on_at_zero) for gate in s.gates])
            for s in stages
        ]  # fmt: skip
        rows = [format_numbers(row) for row in self.domain.rows]
        cutting = "half-open" if self.half_open else self.faces
        return digest([exact, rows, sorted(self.kernel_bans.items()), cutting, self.objective])


def walk_of_faces(
    circuit: Circuit, domain: Polyhedron, banned: Mapping[int, str] | None = None
) -> Walk:
    """A walk of faces that must run to its end, and so is refused in too many dimensions."""
    return check_face_dimension(Walk(circuit, domain, faces=True, banned=banned))


def check_face_dimension(walk: Walk) -> Walk:
    """The same walk, if it has few enough dimensions for all its faces to be listed."""
    if walk.dimension > MAX_FACE_DIMENSION and not walk.is_empty:
        raise LimitError(
            f"this takes every face of every region, and {walk.dimension:,} dimensions are past "
            f"the limit of {MAX_FACE_DIMENSION} for that: fix some inputs, or take a slice"
        )
    return walk


def walk_of_pieces(circuit: Circuit, domain: Polyhedron) -> Walk:
    """A walk whose leaves cover the domain, with one affine map on each, its boundary included."""
    return Walk(circuit, domain) if circuit.is_continuous else walk_of_faces(circuit, domain)


_NOTHING = Sums(np.zeros(1, dtype=np.int64), Rationals(np.zeros((1, 1), dtype=np.int64)))


def bitset(words: np.ndarray) -> int:
    return int.from_bytes(words.tobytes(), "little")


def _stages_needed(circuit: Circuit, has_objective: bool) -> int:
    """Linear stages at the end cut nothing."""
    count = len(circuit.stages)
    while not has_objective and count > 1 and set(circuit.stages[count - 1].gates) == {LINEAR_GATE}:
        count -= 1
    return count


def _coordinates(
    circuit: Circuit, domain: Polyhedron, rows: Rationals, with_outputs: bool
) -> tuple[Rationals | None, list[Row]]:
    """Coordinates on the domain's affine hull, without the lines along which nothing changes."""
    size, chart, embedding = 1 + circuit.input_count, domain.chart, None
    if chart is not None:
        columns = [(1, *chart.origin), *((0, *direction) for direction in chart.basis)]
        embedding = Rationals(Rationals.of(columns).values.T)
    if domain.is_bounded:
        return embedding, []
    blocks = [rows, Rationals(np.eye(1, size, dtype=np.int64))]
    for sums in [*(stage.sums for stage in circuit.stages), *[circuit.outputs] * with_outputs]:
        direct = np.flatnonzero(sums.sources < size)
        if len(direct) > 1:
            block = np.zeros((len(sums), size), dtype=object)
            block[:, sums.sources[direct]] = sums.weights.integers[0][:, direct]
            blocks.append(Rationals(block))
    seen = Rationals.concatenate(blocks)
    frame = embedding or Rationals(np.eye(size, dtype=np.int64))
    seen = seen if embedding is None else product(seen, embedding)
    kept = independent_rows(seen.T)
    if len(kept) == frame.shape[1]:
        return embedding, []
    lines = product(frame, Rationals.of(nullspace(seen)).T)
    return frame[:, kept], [primitive(line) for line in lines.values.T.tolist()]
