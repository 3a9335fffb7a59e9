"""The gradient on each leaf in floats, under a proven bound."""

import numpy as np

from exactnn.cells.cells import Cells
from exactnn.circuit.estimates import slopes_below
from exactnn.exact.roundoff import ROUNDING, TINY

_LEAVES_AT_ONCE = 2**9


@np.errstate(all="ignore")
def estimate_gradients(cells: Cells) -> tuple[np.ndarray, np.ndarray]:
    """The first output's gradient on each leaf, and for each input a bound on its error.

    After an overflow the bound is not finite, so a test must be written to fail on nan.
    """
    circuit = cells.walk.circuit
    starts, head = circuit.starts, circuit.outputs
    stages = []
    for stage, start, end in zip(circuit.stages, starts, starts[1:]):
        lit = np.array([gate.kind != "step" for gate in stage.gates], float)
        stages.append((slice(start, end), stage.sums, slopes_below(stage), lit[:, None]))
    # ``seed`` holds what the value of each column adds to the output directly.
    seed = np.zeros(starts[-1])
    seed[head.sources] = head.weights.floats()[0]
    sizes, lost = np.abs(seed), (starts[-1] + 4) * ROUNDING
    errors = lost * sizes + TINY
    for gates, sums, off, _ in reversed(stages):
        # No share is a sum of more terms than there are columns, each of a few rounded factors.
        steepest, weights = np.maximum(1, np.abs(off[:, 0])), np.abs(sums.weights.floats())
        size = steepest * sizes[gates]
        error = steepest * errors[gates] * (1 + lost) + lost * size + TINY
        sizes[sums.sources] += size @ weights
        errors[sums.sources] += error @ weights + TINY * (size + error + 1).sum()
    matrices = [sums.weights.floats().T for _, sums, _, _ in stages]
    found = np.empty((len(cells), circuit.input_count))
    for first in range(0, len(cells), _LEAVES_AT_ONCE):
        chunk = slice(first, first + _LEAVES_AT_ONCE)
        on = cells.on(np.arange(starts[0], starts[-1]), chunk).T
        shares = np.repeat(seed[:, None], on.shape[1], axis=1)
        for (gates, sums, off, lit), matrix in zip(stages[::-1], matrices[::-1]):
            slopes = np.where(on[gates.start - starts[0] : gates.stop - starts[0]], lit, off)
            shares[sums.sources] += matrix @ (slopes * shares[gates])
        found[chunk] = shares[1 : starts[0]].T
    bound = 2 * errors[1 : starts[0]]
    return found, bound if np.isfinite(found).all() else bound + np.inf
