"""Which points a level set holds: those of a domain at which some forms have allowed signs."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from exactnn.cells.faces import walk_of_faces
from exactnn.cells.kernel import records as r
from exactnn.cells.skeleton import has_sign
from exactnn.cells.walk import Walk
from exactnn.circuit.circuit import Circuit
from exactnn.circuit.lowering import lower
from exactnn.exact.linear import dot
from exactnn.exact.rationals import Rationals, Vector
from exactnn.geometry.homogeneous import Row, coordinates
from exactnn.geometry.polyhedron import Polyhedron
from exactnn.network.network import Network

POSITIVE, NONNEGATIVE, ZERO = "+", "0+", "0"
"""The signs that a probe may be allowed."""


@dataclass(frozen=True, eq=False)
class Question:
    network: Network
    domain: Polyhedron
    probes: tuple[Vector, ...]
    """Affine forms of the outputs: each a constant, then a weight for each output."""
    allowed: tuple[str, ...]
    text: str

    @cached_property
    def circuit(self) -> Circuit:
        """The network, and then a gate for each probe."""
        circuit = lower(self.network)
        return circuit.with_stage(circuit.outputs.combined(Rationals.of(self.probes)))

    @property
    def columns(self) -> range:
        """The probes' columns in ``circuit``."""
        return range(*self.circuit.starts[-2:])

    def holds(self, point: Row) -> bool:
        if not self.domain.holds(point):
            return False
        values = (Fraction(1), *self.network(coordinates(point)))
        sums = (dot(probe, values) for probe in self.probes)
        return all("-0+"[(s >= 0) + (s > 0)] in signs for s, signs in zip(sums, self.allowed))

    def walk_of_faces(self) -> Walk:
        """Its leaves are relatively open, and partition the set."""
        banned = {
            column: "".join(sign for sign in "-0+" if sign not in signs)
            for column, signs in zip(self.columns, self.allowed)
        }
        return walk_of_faces(self.circuit, self.domain, banned)

    def walk_of_cells(self) -> Walk:
        """Its leaves cover the set. One on which a probe is negative may still hold a zero."""
        strict = [column for column, signs in zip(self.columns, self.allowed) if signs == POSITIVE]
        return Walk(self.circuit, self.domain, banned=dict.fromkeys(strict, "-0"))

    def may_touch(self, walk: Walk, signs: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """For each leaf, whether no probe has a forbidden sign at every one of its generators."""
        everywhere = np.logical_and.reduceat(self._forbidden(walk, signs), starts)
        return ~np.logical_or.reduce(everywhere, axis=1)

    def vertex_flags(self, walk: Walk, signs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A face is in the set if no vertex is barred, and each column of flags is met by one."""
        needed = [column for column, banned in walk.banned.items() if "0" in banned]
        barred = np.logical_or.reduce(self._forbidden(walk, signs), axis=1)
        return barred, has_sign(signs, r.POSITIVE, [0, *needed])

    def _forbidden(self, walk: Walk, signs: np.ndarray) -> np.ndarray:
        columns = [column + walk.shift for column in self.columns]
        equations = np.array([allowed == ZERO for allowed in self.allowed])
        negative, positive = (has_sign(signs, side, columns) for side in (r.NEGATIVE, r.POSITIVE))
        return negative | (positive & equations)
