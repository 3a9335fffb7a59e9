"""A difference whose units cancel once the stable ones are known, as after `simplify`.

Bounds alone cannot prove such an equation, since they only come near to 0. A few points propose
which units are stable. Only if that would leave nothing are the states found exactly, and only in
as many layers as it takes.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace

from exactnn.circuit.cancelling import combination
from exactnn.circuit.lowering import lower
from exactnn.circuit.sampling import sample_points
from exactnn.exact.arithmetic import add, product
from exactnn.exact.rationals import Rationals
from exactnn.geometry.sets import Polyhedron
from exactnn.network.activation import pieces_of
from exactnn.network.bypassing import bypassed
from exactnn.network.graph import up_to, with_values
from exactnn.network.network import Network
from exactnn.piecewise.shape.pruning import UnitState, stable_pieces
from exactnn.piecewise.shape.stability import find_stable_units, is_walked
from exactnn.runtime.jobs import Resources


def cancelled_on(gaps: Network, domain: Polyhedron, resources: Resources) -> Network:
    """A network that is equal on the domain to ``gaps``, which `difference` has made."""
    if len(gaps.layers) < 2 or domain.is_empty or is_walked(gaps, domain):
        return gaps  # One walk proves the equation as quickly as it finds the states.
    samples = sample_points(domain)
    if gaps.outputs_at(samples, resources.budget).values.any():
        return gaps
    guesses = list(_states_at(gaps, samples))

    def would_cancel(depth: int) -> bool:
        left = _reduced(gaps, [state for layer in guesses[:depth] for state in layer], resources)
        return not lower(left).outputs.weights.values.any()

    hidden = len(gaps.layers) - 1
    if not would_cancel(hidden):
        return gaps
    depth = bisect_left(range(hidden), True, 1, key=would_cancel)
    return _reduced(
        gaps, find_stable_units(up_to(gaps, depth), domain, resources).states, resources
    )


def _reduced(gaps: Network, states: Sequence[UnitState], resources: Resources) -> Network:
    with resources.budget.enforced():
        rest = bypassed(gaps, stable_pieces(gaps, states))
        return combination(with_values(rest, rest.outputs), Rationals.of([1]))


def _states_at(gaps: Network, points: Rationals) -> Iterator[list[UnitState]]:
    """For each layer, the states that its two-way units would have if these were all points."""
    values = replace(gaps, outputs=tuple(range(gaps.value_count))).outputs_at(points)
    for layer in gaps.layers:
        sums = add(product(values[:, layer.sources], layer.dense_weights().T), layer.bias).values
        states: list[UnitState] = []
        for unit, column in zip(layer.activations, sums.T):
            if unit.kind != "linear":
                on = column >= 0 if pieces_of(unit).on_at_kink else column > 0
                off = ~on if unit.is_threshold else column < 0
                states.append("off" if not on.any() else "both" if off.any() else "on")
        yield states
