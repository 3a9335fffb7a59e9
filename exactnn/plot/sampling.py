"""A network's outputs as floats. They place and colour what is drawn, and decide no answer."""

import numpy as np

from exactnn.exact.rationals import Rationals
from exactnn.learning.floating import FloatNetwork
from exactnn.network.network import Network

_EXACT_UP_TO = 2_000_000
"""Products. Below this, exact evaluation is quick, and is right where floats would cancel."""

_VALUES_AT_ONCE = 2**18


def sample(network: Network, points: np.ndarray) -> np.ndarray:
    """Points by outputs, from points by inputs."""
    products = len(points) * sum(len(layer.bias) * len(layer.sources) for layer in network.layers)
    if products <= _EXACT_UP_TO and not network.is_smooth:
        return network.outputs_at(Rationals(points)).floats()
    model, outputs = FloatNetwork(network), list(network.outputs)
    batches = np.array_split(points, 1 + len(points) * network.value_count // _VALUES_AT_ONCE)
    with np.errstate(all="ignore"):
        return np.concatenate([model.forward(batch.T)[0][outputs].T for batch in batches])
