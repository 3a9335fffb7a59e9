"""Units that are always on or always off, and the network without them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import InputError
from exactnn.base.numerals import format_numbers
from exactnn.base.public import public
from exactnn.base.result import Json
from exactnn.cells.cells import Cells
from exactnn.cells.running import WalkJob
from exactnn.cells.walk import walk_of_pieces
from exactnn.circuit.circuit import Circuit, Sums
from exactnn.circuit.floats import output_bounds
from exactnn.circuit.lowering import lower, network_of
from exactnn.circuit.sampling import high_points, sample_points
from exactnn.exact.rationals import Rationals, Vector
from exactnn.geometry.sets import Box, DomainLike, Polyhedron, read_domain
from exactnn.network.names import default_input_names
from exactnn.network.network import Network, as_network
from exactnn.piecewise.certify import Certifiable, domain_field
from exactnn.piecewise.shape.pruning import UnitState, choices, pruned
from exactnn.piecewise.verdicts import find_point
from exactnn.runtime.jobs import Resources, resources_for
from exactnn.runtime.progress import Progress
from exactnn.search.choice import prefers_walk_for_all_gates

_SHOWN = 40


@dataclass(frozen=True, repr=False, eq=False)
class StableUnits(Certifiable):
    """What each unit does on a domain. Every unit that is not listed takes both states.

    Attributes
    ----------
    network, domain
        What was asked.
    names : tuple of str
        For each entry of a region's pattern. A clip has two entries and a max or min of k terms has
        k - 1, named ``m[1]``, ``m[2]`` and so on.
    states : tuple of str
        For each entry, "on", "off" or "both".
    always_on, always_off : tuple of str
        The names of the stable entries.

    Examples
    --------
    >>> import exactnn as xn
    >>> net = xn.Network.from_expression("a = relu(x - y); b = relu(a + 1); c = relu(x - 9); b + c")
    >>> found = xn.stable_units(net, [(0, 1), (0, 1)])
    >>> found.always_on, found.always_off
    (('b',), ('c',))
    """

    network: Network
    domain: Polyhedron
    names: tuple[str, ...]
    states: tuple[UnitState, ...]

    _JSON = ("units", "always_on", "always_off")

    @property
    def units(self) -> int:
        """The number of entries in a region's pattern."""
        return len(self.states)

    @property
    def always_on(self) -> tuple[str, ...]:
        return tuple(name for name, state in zip(self.names, self.states) if state == "on")

    @property
    def always_off(self) -> tuple[str, ...]:
        return tuple(name for name, state in zip(self.names, self.states) if state == "off")

    @cached_property
    def smaller(self) -> Network:
        """What `simplify` gives with ``skips=True``: an equal network with no stable unit."""
        return pruned(self.network, self.states)

    def __str__(self) -> str:
        changing = self.states.count("both")
        lines = [f"{changing:,} of {len(self.states):,} units change state on {self.domain}"]
        for title, names in (("always on ", self.always_on), ("always off", self.always_off)):
            more = f" and {len(names) - _SHOWN:,} more" * (len(names) > _SHOWN)
            lines.append(f"{title}  {', '.join(names[:_SHOWN]) or 'none'}{more}")
        return "\n".join(lines)

    def _claim(self, budget: Budget) -> Json:
        circuit = lower(self.network)
        seen = _Witnesses(circuit, self.states)
        _search_states(circuit, self.domain, seen, Resources(budget))
        points = list(map(format_numbers, dict.fromkeys(seen.points)))
        claim = {"kind": "stability", "states": list(self.states), "points": points}
        return claim | {"domain": domain_field(self.domain), "networks": [self.network.to_json()]}


@public
def stable_units(
    network: Network,
    domain: DomainLike = None,
    *,
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
) -> StableUnits:
    """Find exactly the units that keep one state all over a domain.

    A step or sign unit is always on if it fires at every point, and always off if at none. Any
    other unit is always off if its pre-activation is never positive, and else always on if that is
    never negative. With many inputs or regions, branch and bound takes the place of a walk.

    Parameters
    ----------
    network, domain, timeout, workers, executor, progress

    Returns
    -------
    StableUnits
        The names that are ``always_on`` and ``always_off``, and a ``smaller`` network without them.
        Its ``certificate`` proves that these are stable, and that no others are.

    Examples
    --------
    >>> import exactnn as xn
    >>> found = xn.stable_units(xn.Network.from_expression("a = relu(x); b = relu(a + 1); b"))
    >>> found.always_on, found.smaller.to_sympy()
    (('b',), Max(0, x) + 1)
    """
    with resources_for("stable units", timeout, progress, workers, executor) as resources:
        return find_stable_units(network, domain, resources)


def find_stable_units(
    network: Network, domain: DomainLike, resources: Resources, walk: bool | None = None
) -> StableUnits:
    """``walk`` chooses between one walk of all regions and a search for each state."""
    as_network(network).refuse_smooth("finding stable units")
    circuit, domain = lower(network), read_domain(domain, network.input_names)
    if domain.is_empty:
        raise InputError("the domain is empty, so no unit has a state")
    seen = _StatesSeen(circuit)
    if prefers_walk_for_all_gates(circuit, domain) if walk is None else walk:
        _SignCollector(circuit, domain, seen).run(resources)
    else:
        _search_states(circuit, domain, seen, resources)
    off, on = seen.flags[:, np.searchsorted(seen.columns, circuit.unit_columns)]
    states = np.where(on, np.where(off, "both", "on"), "off")
    return StableUnits(network, domain, tuple(_names(network)), tuple(states.tolist()))


def is_walked(network: Network, domain: Polyhedron) -> bool:
    """Whether its stable units would be found by one walk of all regions."""
    return prefers_walk_for_all_gates(lower(network), domain)


class _StatesSeen:
    """For each gate of a unit, whether it has been seen off (row 0) and on (row 1)."""

    def __init__(self, circuit: Circuit) -> None:
        self.columns = np.unique(circuit.unit_columns)
        every = [gate for stage in circuit.stages for gate in stage.gates]
        gates = [every[column - circuit.starts[0]] for column in self.columns]
        fires = np.array([gate.on_at_zero for gate in gates], bool)
        is_step = np.array([gate.kind == "step" for gate in gates], bool)
        self.holds_zero = np.array([is_step & ~fires, fires])
        """The state that a pre-activation of 0 gives a step. It gives any other gate neither."""
        self.flags = np.zeros((2, len(gates)), bool)

    def states_of(self, gates: np.ndarray | slice, signs: np.ndarray) -> np.ndarray:
        """Off and on, from negative, positive and zero. The last axis is that of the gates."""
        off, on = signs[:2]
        at_zero = self.holds_zero[:, gates]
        return np.array([off | (signs[2] & at_zero[0]), on | (signs[2] & at_zero[1])])

    def add_points(self, gates: np.ndarray, points: Rationals, sums: np.ndarray) -> None:
        """``sums`` has the signs of these gates' pre-activations, with a row for each point."""
        self.flags[:, gates] |= self.states_at(gates, sums).any(axis=1)

    def states_at(self, gates: np.ndarray, sums: np.ndarray) -> np.ndarray:
        return self.states_of(gates, np.array([sums < 0, sums > 0, sums == 0]))

    def add_guesses(self, gates: np.ndarray, before: Circuit, box: Box, points: np.ndarray) -> None:
        """The outputs of ``before`` are the pre-activations. A point may be off by a rounding."""
        low, high = output_bounds(before, points)
        self.flags[:, gates] |= [(high < 0).any(axis=1), (low > 0).any(axis=1)]

    def missing(self, gates: np.ndarray) -> np.ndarray:
        """Two rows: each state that is not yet seen, and its gate's place among these."""
        return np.array(np.nonzero(~self.flags[:, gates]))


class _Witnesses(_StatesSeen):
    """Collects few points, among which each gate takes the states that it is known to have."""

    def __init__(self, circuit: Circuit, states: Sequence[UnitState]) -> None:
        super().__init__(circuit)
        self.points: list[Vector] = []
        places = np.searchsorted(self.columns, circuit.unit_columns)
        self.flags[0, places] = [state != "both" for state in states]
        self.flags[1, places] = [state == "off" for state in states]

    def add_points(self, gates: np.ndarray, points: Rationals, sums: np.ndarray) -> None:
        shown = self.states_at(gates, sums)
        while (news := (shown & ~self.flags[:, None, gates]).sum(axis=(0, 2))).any():
            self.points.append(tuple(points[best := int(news.argmax())].fractions()))
            self.flags[:, gates] |= shown[:, best]

    def add_guesses(self, gates: np.ndarray, before: Circuit, box: Box, points: np.ndarray) -> None:
        network = network_of(before, default_input_names(before.input_count))
        finite = points[np.isfinite(points).all(axis=1)].tolist()
        if inside := [list(map(_within, point, box.ranges)) for point in finite]:
            self.add_points(gates, exact := Rationals.of(inside), network.outputs_at(exact).values)


def _within(guess: float, ends: tuple[Fraction | None, Fraction | None]) -> Fraction:
    low, high = ends
    exact = Fraction(guess)
    return low if low is not None and exact < low else exact if high is None else min(exact, high)


class _SignCollector(WalkJob):
    """Ends early if every gate has been seen in both states."""

    def __init__(self, circuit: Circuit, domain: Polyhedron, seen: _StatesSeen) -> None:
        super().__init__(walk_of_pieces(circuit, domain), "signs")
        self._seen = seen

    def take(self, cells: Cells) -> bool:
        self._seen.flags |= self._seen.states_of(slice(None), cells.signs_taken(self._seen.columns))
        return bool(self._seen.flags.all())


def _search_states(
    circuit: Circuit, domain: Polyhedron, seen: _StatesSeen, resources: Resources
) -> None:
    """Look for a point with any state that has not been seen, until there is proved to be none."""
    samples = sample_points(domain)
    # Within a stage no gate reads another, so each search needs only the stages before it.
    for depth, (stage, start) in enumerate(zip(circuit.stages, circuit.starts)):
        gates = np.flatnonzero((start <= seen.columns) & (seen.columns < start + len(stage.sums)))
        if seen.flags[:, gates].all():
            continue
        sums = stage.sums.take(seen.columns[gates] - start)
        before = replace(circuit, stages=circuit.stages[:depth], outputs=sums)
        network = network_of(before, default_input_names(circuit.input_count))
        seen.add_points(gates, samples, network.outputs_at(samples).values)
        if isinstance(domain, Box) and before.is_continuous and seen.missing(gates).size:
            signed = Sums(sums.sources, _signed_rows(sums.weights, *seen.missing(gates)))
            points = high_points(replace(before, outputs=signed), domain, resources.budget)
            seen.add_guesses(gates, before, domain, points)
        outputs = Rationals(np.eye(len(gates), 1 + len(gates), 1, np.int64))
        while seen.missing(gates).size:
            states, places = seen.missing(gates)
            forms, strict = (
                _signed_rows(outputs, states, places),
                ~seen.holds_zero[states, gates[places]],
            )
            point = find_point(network, lower(network), domain, forms, strict.tolist(), resources)
            if point is None:
                break
            seen.add_points(gates, found := Rationals.of([point]), network.outputs_at(found).values)


def _signed_rows(rows: Rationals, states: np.ndarray, places: np.ndarray) -> Rationals:
    """These rows, negated where the state is off, so that each is positive in its state."""
    chosen = rows[places]
    return Rationals(chosen.values * (2 * states[:, None] - 1), chosen.denominator)


def _names(network: Network) -> Iterator[str]:
    activations = (activation for layer in network.layers for activation in layer.activations)
    for name, activation in zip(network.value_names[network.input_count :], activations):
        count = choices(activation)
        yield from [name] if count == 1 else (f"{name}[{k}]" for k in range(1, count + 1))
