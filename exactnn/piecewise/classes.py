"""How a network with one output tells two classes apart."""

import numpy as np

from exactnn.network.network import Network


def is_one_step(network: Network) -> bool:
    """Whether the only output is a step unit. Its 0 is class 0, where another output's is a tie."""
    if network.output_count != 1 or network.outputs[0] < network.input_count:
        return False
    layer = int(np.searchsorted(network.starts, network.outputs[0], "right")) - 1
    unit = network.outputs[0] - network.starts[layer]
    return network.layers[layer].activations[unit].kind == "step"
