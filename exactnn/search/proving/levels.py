"""The checker's circuit as matrices of floats, in levels of gates that do not read each other."""

from typing import NamedTuple

import numpy as np

from exactnn.certificates.networks.forms import Form
from exactnn.search.proving.branch import Circuit

_LARGEST = 1e12
"""Floats are of no use to the linear programs beyond this."""


class Block(NamedTuple):
    """Forms, as weights on the variables that any of them reads."""

    sources: np.ndarray
    weights: np.ndarray


class Level(NamedTuple):
    gates: np.ndarray
    sums: Block
    is_step: np.ndarray


def block_of(circuit: Circuit, forms: list[Form]) -> Block:
    """Raises OverflowError if the weights are too large."""
    sources = sorted({variable for form in forms for variable in form.terms})
    places = {variable: place for place, variable in enumerate(sources)}
    scales = {k: 1 if k in circuit.steps else circuit.sums[k].denominator for k in sources}
    weights = np.zeros((len(forms), len(sources)))
    for row, (terms, denominator) in zip(weights, forms):
        row[[places[k] for k in terms]] = [c * scales[k] / denominator for k, c in terms.items()]
    require_moderate(weights)
    return Block(np.array(sources, dtype=int), weights)


def levels_of(circuit: Circuit) -> list[Level]:
    depths = [0] * circuit.first_gate
    for form in circuit.sums[circuit.first_gate :]:
        depths.append(1 + max(depths[variable] for variable in form.terms))
    levels, every = [], np.array(depths)
    for depth in range(1, 1 + max(depths)):
        gates = np.flatnonzero(every == depth)
        sums = block_of(circuit, [circuit.sums[gate] for gate in gates])
        levels.append(Level(gates, sums, np.array([gate in circuit.steps for gate in gates])))
    return levels


def require_moderate(numbers: np.ndarray) -> None:
    if not (np.abs(numbers) < _LARGEST).all():
        raise OverflowError
