"""Which gates are ever off and which are ever on."""

import math
from dataclasses import replace

import numpy as np

from exactnn.cells.cells import Cells
from exactnn.cells.faces import walk_of_pieces
from exactnn.cells.kernel import records as r
from exactnn.cells.running import WalkJob
from exactnn.cells.sign_vectors import unpacked
from exactnn.circuit.cancelling import network_of
from exactnn.circuit.circuit import Circuit, Sums
from exactnn.circuit.estimates import output_bounds
from exactnn.circuit.gradient_sampling import high_points
from exactnn.circuit.samples import sample_points
from exactnn.exact.rationals import Rationals
from exactnn.geometry.box import Box
from exactnn.geometry.polyhedron import Polyhedron
from exactnn.network.names import default_input_names
from exactnn.piecewise.comparing.violations import Side, search_for
from exactnn.runtime.jobs import Resources
from exactnn.search.solving import WALKED_INPUTS

_WALKED_REGIONS = 2_000_000
"""With more regions than about this, it is quicker to bound each gate."""


def sides_taken(circuit: Circuit, domain: Polyhedron, resources: Resources) -> np.ndarray:
    """Two rows over the pattern: whether a unit is ever below its switch, and ever above it."""
    tally, dimension = _Tally(circuit), domain.dimension
    regions = sum(math.comb(len(tally.columns), k) for k in range(dimension + 1))
    if dimension <= WALKED_INPUTS and (regions <= _WALKED_REGIONS or not domain.is_bounded):
        _Census(circuit, domain, tally).run(resources)
    else:
        _search(circuit, domain, tally, resources)
    return tally.seen[:, np.searchsorted(tally.columns, circuit.unit_columns)]


class _Tally:
    """For each two-way gate, whether its lower side and its upper side have been seen."""

    def __init__(self, circuit: Circuit) -> None:
        self.columns = np.unique(circuit.unit_columns)
        every = [gate for stage in circuit.stages for gate in stage.gates]
        gates = [every[column - circuit.starts[0]] for column in self.columns]
        fires = np.array([gate.on_at_zero for gate in gates], bool)
        is_step = np.array([gate.kind == "step" for gate in gates], bool)
        self.holds_zero = np.array([is_step & ~fires, fires])
        """A zero sum is on one side of a step, and on neither side of any other gate."""
        self.seen = np.zeros((2, len(gates)), bool)

    def add(self, gates: np.ndarray | slice, signs: np.ndarray) -> None:
        """``signs`` has three rows: whether each gate was seen negative, positive and zero."""
        self.seen[:, gates] |= signs[:2] | (signs[2] & self.holds_zero[:, gates])

    def add_values(self, gates: np.ndarray, sums: Rationals) -> None:
        """From the sums of these gates, with a row for each point."""
        self.add(gates, np.any([sums.values < 0, sums.values > 0, sums.values == 0], axis=1))

    def unseen(self, gates: np.ndarray) -> list[Side]:
        """The sides that are missing, each by its gate's place among these."""
        return [
            Side(place, 2 * side - 1, not self.holds_zero[side, gates[place]])
            for side, place in np.argwhere(~self.seen[:, gates]).tolist()
        ]


class _Census(WalkJob):
    """Ends early if every gate has been seen on both sides."""

    def __init__(self, circuit: Circuit, domain: Polyhedron, tally: _Tally) -> None:
        super().__init__(walk_of_pieces(circuit, domain), r.KEEP_SIGNS)
        self._tally = tally

    def take(self, cells: Cells) -> bool:
        negative, positive = cells.signs[:, r.NEGATIVE], cells.signs[:, r.POSITIVE]
        signs = unpacked(np.bitwise_or.reduce([negative, positive, ~(negative | positive)], axis=1))
        self._tally.add(slice(None), signs[:, self._tally.columns + self.walk.shift])
        return bool(self._tally.seen.all())


def _search(circuit: Circuit, domain: Polyhedron, tally: _Tally, resources: Resources) -> None:
    """Look for a point on any side that has not been seen, until there is proved to be none."""
    samples = sample_points(domain)
    # Within a stage no gate reads another, so each search needs only the stages before it.
    for depth, (stage, start) in enumerate(zip(circuit.stages, circuit.starts)):
        gates = np.flatnonzero((start <= tally.columns) & (tally.columns < start + len(stage.sums)))
        if not len(gates):
            continue
        sums = Sums(stage.sums.sources, stage.sums.weights[tally.columns[gates] - start])
        before = replace(circuit, stages=circuit.stages[:depth], outputs=sums)
        network = network_of(before, default_input_names(circuit.input_count))
        tally.add_values(gates, network.outputs_at(samples))
        if isinstance(domain, Box) and before.is_continuous and (wanted := tally.unseen(gates)):
            points = high_points(_turned(before, wanted), domain, resources.budget)
            low, high = output_bounds(before, points)
            tally.seen[:, gates] |= [(high < 0).any(axis=1), (low > 0).any(axis=1)]
        while wanted := tally.unseen(gates):
            if (point := search_for(network, domain, wanted, resources)) is None:
                break
            tally.add_values(gates, network.outputs_at(Rationals.of([point])))


def _turned(circuit: Circuit, sides: list[Side]) -> Circuit:
    """With an output for each side, which is positive there."""
    rows = circuit.outputs.weights[[side.output for side in sides]]
    ways = np.array([[side.way] for side in sides])
    turned = Rationals(rows.values * ways, rows.denominator)
    return replace(circuit, outputs=Sums(circuit.outputs.sources, turned))
