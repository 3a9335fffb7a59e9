"""Leaves on which an output is constant because every path from the inputs is switched off.

No float bound can tell such leaves from a tie, and a trained network may have millions of them.
"""

import numpy as np

from exactnn.cells.cells import Cells

_FEW_LEAVES = 32


def without_repeated_constants(cells: Cells, leaves: np.ndarray) -> np.ndarray:
    """These leaves, in order, but only one of those on which the first output is one constant."""
    if len(leaves) <= _FEW_LEAVES:
        return leaves
    circuit = cells.walk.circuit
    starts = circuit.starts
    on = cells.on(np.arange(starts[0], starts[-1]), leaves)
    read = np.zeros((len(leaves), starts[-1]), dtype=bool)
    read[:, circuit.outputs.sources] = circuit.outputs.weights.values[0] != 0
    for stage, start, end in reversed(list(zip(circuit.stages, starts, starts[1:]))):
        passes = np.array([gate.kind != "relu" or gate.below != 0 for gate in stage.gates])
        live = read[:, start:end] & (on[:, start - starts[0] : end - starts[0]] | passes)
        wired = stage.sums.weights.values != 0
        read[:, stage.sums.sources] |= live.astype(np.float32) @ wired.astype(np.float32) > 0
    kept = np.asarray(read[:, 1 : starts[0]].any(axis=1))
    # The states of the gates that are read decide the constant.
    constant = np.flatnonzero(~kept)
    states = np.packbits((on & read[:, starts[0] :])[constant], axis=1)
    kept[list({row.tobytes(): place for row, place in zip(states, constant)}.values())] = True
    return leaves[kept]
