"""A first incumbent for a node: random points, then projected gradient ascent. It only proposes."""

from functools import partial

import numpy as np

from exactnn.circuit.floats import FloatCircuit, FloatStage
from exactnn.circuit.sampling import gradient_ascent
from exactnn.relaxation import records as r
from exactnn.relaxation.records import Node

_PRODUCTS = 2_000_000
"""About the work of one step for all points together."""
_STRIDES = np.geomspace(0.3, 0.003, 16)
_SAMPLES_PER_START = 8


def _circuit_of(node: Node) -> FloatCircuit:
    """The node's unstable gates, with its margins and conditions as the outputs."""
    inputs, gates, forms = node.box.shape[1], node.rows[: node.gates], node.rows[node.gates :]
    stages, end = [], 1 + inputs
    for rows in np.split(gates, np.flatnonzero(np.diff(gates["width"])) + 1)[: node.gates]:
        start, width = rows["start"][0], rows["width"][0]
        weights = node.entries[start : start + width * len(rows)].reshape(len(rows), width)
        is_step = (rows["kind"] == r.STEP)[:, None]
        stages.append(FloatStage(slice(end, end + len(rows)), slice(width), weights, 0.0, is_step))
        end += len(rows)
    outputs = np.zeros((len(forms), end))
    for output, start, width in zip(outputs, forms["start"], forms["width"]):
        output[:width] = node.entries[start : start + width]
    return FloatCircuit(inputs, stages, outputs)


def _lowest_margins(
    forms: np.ndarray, weights: np.ndarray, clauses: np.ndarray, values: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each point, the lowest margin of its own clause, and the weights of the form to raise.

    Where a condition fails, the value is -inf and the form to raise is the lowest condition.
    """
    owners, is_margin = forms["clause"][:, None], (forms["kind"] == r.MARGIN)[:, None]
    sums, applies = weights @ values, (owners == clauses) | (owners == r.EVERY_CLAUSE)
    broken = applies & ~is_margin & (sums < 0)
    is_met = ~broken.any(axis=0)
    counted = np.where(np.where(is_met, applies & is_margin, broken), sums, np.inf)
    lowest = weights.T.take(counted.argmin(axis=0), axis=1)
    return np.where(is_met, counted.min(axis=0), -np.inf), lowest


@np.errstate(all="ignore")
def promising_point(node: Node, seed: int) -> tuple[float, np.ndarray]:
    """About the best value that was seen in the node's box, and where."""
    random, circuit = np.random.default_rng(seed), _circuit_of(node)
    margins = partial(_lowest_margins, node.rows[node.gates :], circuit.outputs)
    low, high = box = node.box[:, :, None]
    alive = np.argsort(-node.ceilings)[: np.count_nonzero(node.ceilings > -np.inf)]
    count = int(np.clip(_PRODUCTS // len(node.entries), min(len(alive), 32), 64))
    clauses = np.resize(alive, count)
    # Optima often lie on the faces of the box, so some of the samples are put there.
    shares = random.uniform(-0.2, 1.2, (len(low), _SAMPLES_PER_START * count)).clip(0, 1)
    samples = low + (high - low) * shares
    values, _ = margins(np.tile(clauses, _SAMPLES_PER_START), circuit.values(samples)[0])
    starts = samples[:, values.reshape(-1, count).argmax(axis=0) * count + np.arange(count)]
    best = -np.inf, starts[:, 0]
    objective = partial(margins, clauses)
    for values, points in gradient_ascent(circuit, objective, starts, box, _STRIDES):
        if values.max() > best[0]:
            best = float(values.max()), points[:, values.argmax()]
    return best
