"""A max or min of three or more terms as one unit, whose state is the term that wins.

A chain of two-way gates also cuts where one loser passes another. So such a unit is lowered to two
stages of its own. The first has a *choice gate* for each term, which gives the term if it is the
first of the largest, and else 0. Their sum is the maximum. The second has a ReLU gate on each
term's *gap* to that sum. Gaps are continuous and never negative, and their zeros name the faces.

Only the cell engine, and code that is told which gates are on, can evaluate a choice gate.
"""

from collections.abc import Callable, Sequence

import numpy as np

from exactnn.circuit.circuit import Circuit, Gate

CHOICE_GATE = Gate("choice")


def choice_stages(circuit: Circuit) -> dict[int, int]:
    """For each stage of choice gates, its first column and its size. Its gaps follow at once."""
    stages = zip(circuit.starts, circuit.stages)
    return {start: len(stage.gates) for start, stage in stages if stage.gates[0].kind == "choice"}


def unit_states(circuit: Circuit, on: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Activation patterns, from a function that tells along its last axis which columns are on.

    They are booleans, unless some unit has more than two states.
    """
    sizes, states = choice_stages(circuit), on(circuit.unit_columns)
    if not sizes:
        return states
    states = states.astype(np.min_scalar_type(-max(sizes.values())))
    entries = np.flatnonzero(np.isin(circuit.unit_columns, list(sizes)))
    firsts = circuit.unit_columns[entries].tolist()
    terms = np.concatenate([np.arange(sizes[first]) for first in firsts])
    starts = np.flatnonzero(terms == 0)
    chosen = on(np.repeat(firsts, np.diff(starts, append=len(terms))) + terms)
    states[..., entries] = np.maximum.reduceat(chosen * terms.astype(states.dtype), starts, axis=-1)
    return states


def sign_columns(circuit: Circuit) -> list[int]:
    """The gates whose signs name a face: those of the pattern, with its gaps for each choice."""
    sizes = choice_stages(circuit)
    return [
        gate
        for first in circuit.unit_columns.tolist()
        for gate in (
            range(first + sizes[first], first + 2 * sizes[first]) if first in sizes else [first]
        )
    ]


def pattern_of(circuit: Circuit, on: int) -> tuple[int, ...]:
    """The activation pattern in which the gates of this bitset are on."""
    flags = np.array([on >> column & 1 for column in range(circuit.starts[-1])])
    return tuple(unit_states(circuit, flags.take).tolist())


def format_pattern(pattern: Sequence[int]) -> str:
    """A digit for each state. A longer number stands in brackets.

    >>> format_pattern((1, 0, 12, 2))
    '10(12)2'
    """
    return "".join(str(state) if state < 10 else f"({state})" for state in pattern)
