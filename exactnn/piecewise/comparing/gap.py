"""The largest distance between two networks."""

from concurrent.futures import Executor
from typing import Any

import numpy as np

from exactnn.circuit.cancelling import difference, side_by_side
from exactnn.exact.rationals import Rationals
from exactnn.network.activation import Activation
from exactnn.network.combining import compose
from exactnn.network.layer import Layer
from exactnn.network.names import default_input_names
from exactnn.network.network import Network
from exactnn.piecewise.optimum import Optimum, optimize
from exactnn.runtime.jobs import resources_for
from exactnn.runtime.progress import Progress


def largest_gap(
    first: Network,
    second: Network,
    domain: Any = None,
    *,
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
) -> Optimum:
    """The maximum of ``abs(first - second)`` over a domain and over all outputs.

    The result is that of ``maximize``: attained, approached, unbounded, or bounded past a timeout.

    >>> read = Network.from_expression
    >>> largest_gap(read("abs(x)"), read("max(abs(x), 1/2)"))
    maximum 1/2 at (0)
    """
    with resources_for("largest gap", timeout, progress, workers, executor) as resources:
        gaps = difference(side_by_side(first, second))
        return optimize(compose(_largest_size(gaps.output_count), gaps), domain, 0, 1, resources)


def _largest_size(count: int) -> Network:
    """The max-norm of so many numbers."""
    eye, zeros = np.eye(count, dtype=np.int64), Rationals(np.zeros(count, np.int64))
    layers = [Layer(np.arange(count), Rationals(eye), zeros, (Activation("abs"),) * count)]
    if count > 1:
        largest = Activation("max", arity=count)
        layers.append(Layer(np.arange(count, 2 * count), Rationals(eye), zeros, (largest,)))
    return Network(default_input_names(count), tuple(layers), (2 * count - (count == 1),))
