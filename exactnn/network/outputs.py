"""Reading which output of a network a question is about."""

from fractions import Fraction
from typing import Any

import numpy as np

from exactnn.base.errors import InputError
from exactnn.base.numerals import excerpt
from exactnn.exact.rationals import Vector
from exactnn.exact.reading import read_vector
from exactnn.network.names import unused_name
from exactnn.network.network import Network


def read_output(network: Network, output: Any) -> Vector:
    """The weight of each output, from an index, a name, the weights, or None for the only one."""
    count = network.output_count
    if output is None:
        if count != 1:
            raise InputError(
                f"the network has {count} outputs: choose one, or give their weights, "
                "with output= (--output on the command line)"
            )
        output = 0
    if isinstance(output, str):
        if output not in network.output_names:
            raise InputError(f"the network has no output named {excerpt(output)}")
        output = network.output_names.index(output)
    if isinstance(output, int | np.integer):
        if not -count <= output < count:
            raise InputError(
                f"there is no output {excerpt(output)}: they run from 0 to {count - 1}"
            )
        return tuple(Fraction(k == int(output) % count) for k in range(count))
    weights = read_vector(output, "output")
    if len(weights) != count:
        raise InputError(f"output has {len(weights)} weights, but the network has {count} outputs")
    return weights


def output_labels(network: Network) -> tuple[str, ...]:
    """The outputs' names for people. An only output that was given no name is f."""
    is_named = network.output_count > 1 or network.outputs[0] in network.unit_names.values()
    return network.output_names if is_named else (unused_name("f", network.value_names),)
