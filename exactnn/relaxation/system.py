"""A question's variables in exact arithmetic: inputs, ReLUs, steps and linear forms."""

import math
from bisect import bisect
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from exactnn.base.budget import check_time
from exactnn.circuit.circuit import Circuit, Gate, Sums
from exactnn.exact.arithmetic import product, reduced
from exactnn.exact.rationals import Number, Rationals, as_float, float_below
from exactnn.exact.sparse import SparseRationals
from exactnn.relaxation import records as r

Extended = Number | float
"""An exact number, or an infinite float."""
AffineForm = dict[int, Number]
"""The nonzero weight of each variable's value. Variable 0 is the constant 1."""

_FINEST_QUANTUM = Fraction(1, 2**32)
"""A finer one, as a share of a row's largest term, is not worth keeping."""


class Range(NamedTuple):
    """The bounds on a pre-activation."""

    low: Extended = -math.inf
    high: Extended = math.inf
    is_low_open: bool = False
    is_high_open: bool = False

    def __and__(self, other: "Range") -> "Range":
        low, is_low_open = max((self.low, self.is_low_open), (other.low, other.is_low_open))
        high, is_closed = min((each.high, not each.is_high_open) for each in (self, other))
        return Range(low, high, is_low_open, not is_closed)

    def __neg__(self) -> "Range":
        return Range(-self.high, -self.low, self.is_high_open, self.is_low_open)

    @property
    def is_empty(self) -> bool:
        return (self.low, self.is_low_open) >= (self.high, not self.is_high_open)

    @property
    def rest(self) -> "Range":
        """All that lies outside a range with one end."""
        if self.low == -math.inf:
            return Range(self.high, math.inf, not self.is_high_open)
        return -(-self).rest

    def rounded(self, quantum: Number | None) -> "Range":
        """From the first multiple of the quantum to the last."""
        if quantum is None:
            return self
        return Range(self._first_multiple(quantum), -(-self)._first_multiple(quantum))

    def _first_multiple(self, quantum: Number) -> Extended:
        if isinstance(self.low, float):
            return self.low
        return quantum * (self.low // quantum + 1 if self.is_low_open else -(-self.low // quantum))

    def of_value(self, kind: int) -> "Range":
        """The bounds on a variable's value."""
        if kind == r.STEP:
            return Range(int((self.low, self.is_low_open) > (0, False)), int(self.high > 0))
        return Range(max(self.low, 0), max(self.high, 0)) if kind == r.RELU else self

    def holds(self, value: Number) -> bool:
        return not (self & Range(value, value)).is_empty

    def floats(self) -> tuple[float, float]:
        """Rounded outward, to ends that have the same signs and the same order of sizes."""
        low = self.low if isinstance(self.low, float) else float_below(self.low)
        high = self.high if isinstance(self.high, float) else -float_below(-self.high)
        if high == -low and self.high > -self.low:
            high = math.nextafter(high, math.inf)
        if low == 0 and (self.is_low_open or self.low > 0):
            low = r.POSITIVE
        return low, max(high, 2 * r.POSITIVE) if high > 0 else high + 0.0

    @staticmethod
    def of_ends(low: Number | None, high: Number | None) -> "Range":
        return Range(-math.inf if low is None else low, math.inf if high is None else high)

    @staticmethod
    def of_floats(low: float, high: float) -> "Range":
        ends = [end if math.isinf(end) else Fraction(end) for end in (low, high)]
        return Range(0, ends[1], True) if low == r.POSITIVE else Range(ends[0], ends[1])


class Pattern(NamedTuple):
    """What a linear variable is known to be. ``records.PATTERN`` has the kinds."""

    kind: int
    reads: tuple[int, ...]
    pieces: tuple[tuple[Extended, Extended, Number], ...] = ()
    """For a function, each piece's start, value there and slope; and last where they end."""


class Evaluation:
    """The pre-activations of all variables at one point."""

    def __init__(self, starts: list[int], columns: list[Rationals]) -> None:
        self._starts, self._columns = [0, *starts], [column.integers for column in columns]

    def __getitem__(self, variable: int) -> Fraction:
        stage = bisect(self._starts, variable) - 1
        whole, scale = self._columns[stage]
        return Fraction(int(whole[variable - self._starts[stage], 0]), scale)

    @property
    def signs(self) -> np.ndarray:
        return np.concatenate([np.sign(whole[:, 0]) for whole, _ in self._columns]).astype(int)


@dataclass(frozen=True, eq=False)
class System:
    first: int
    """The first variable after the constant and the inputs."""
    blocks: tuple[SparseRationals, ...]
    """The pre-activations, stage by stage. A stage reads only the variables before it."""
    kinds: np.ndarray
    ranges: Mapping[int, Range]
    """What is known of the variables everywhere."""
    constrained: frozenset[int] = frozenset()
    """The variables, other than inputs, whose ranges state the domain."""
    quanta: Mapping[int, Number] = field(default_factory=dict)
    patterns: Mapping[int, Pattern] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.kinds)

    @cached_property
    def starts(self) -> list[int]:
        """The first variable of each stage, and then the number of variables."""
        return np.cumsum([self.first, *map(len, self.blocks)]).tolist()

    @cached_property
    def size(self) -> int:
        """The number of weights."""
        return sum(len(block.columns) for block in self.blocks)

    @cached_property
    def rows(self) -> list[AffineForm]:
        """Each variable's pre-activation, with integers as ints. An input has an empty one."""
        rows: list[AffineForm] = [{} for _ in range(self.first)]
        for block in self.blocks:
            values, denominator = block.entries.integers
            numbers = values.tolist() if denominator == 1 else block.entries.fractions().tolist()
            pairs, starts = list(zip(block.columns.tolist(), numbers)), block.starts.tolist()
            rows += [dict(pairs[start:end]) for start, end in pairwise(starts)]
        return rows

    def sums_at(self, point: Sequence[Number]) -> Evaluation:
        values = Rationals.of([1, *point]).reshape(-1, 1)
        sums = [values]
        for start, block in zip(self.starts, self.blocks):
            sums.append(product(block, values))
            (whole, scale), kinds = sums[-1].integers, self.kinds[start : start + len(block), None]
            whole = np.where((kinds == r.LINEAR) | (whole > 0), whole, 0)
            if (kinds == r.STEP).any():
                whole = np.where((kinds == r.STEP) & (whole > 0), scale, whole.astype(object))
            values = Rationals.concatenate([values, reduced(Rationals(whole, scale))])
        return Evaluation(self.starts, sums)

    @cached_property
    def graph(self) -> r.Graph:
        """The same in floats, for the kernel."""
        lengths = [np.zeros(self.first + 1), *(np.diff(block.starts) for block in self.blocks)]
        weights = [np.zeros(0)]
        for block in self.blocks:
            rounded = block.entries.floats()
            tiny = np.where(block.entries.stored > 0, 2.0**-1000, -(2.0**-1000))
            weights.append(np.where(np.abs(rounded) < 2.0**-1000, tiny, rounded))
        quanta, shapes = np.zeros(len(self)), np.full(len(self), -1)
        for variable, quantum in self.quanta.items():
            if 2.0**-200 < quantum < 2.0**200:
                near = as_float(quantum)
                is_misleading = near != quantum and math.frexp(near)[0] == 0.5
                quanta[variable] = math.nextafter(near, 0) if is_misleading else near
        patterns, pieces = np.zeros(len(self.patterns), r.PATTERN), list[list[float]]()
        for place, (variable, (kind, reads, own)) in enumerate(self.patterns.items()):
            shapes[variable] = place
            patterns[place] = kind, (*reads, 0, 0)[:3], (len(pieces), len(pieces) + len(own) - 1)
            pieces += [[x if isinstance(x, float) else as_float(x) for x in each] for each in own]
        return r.Graph(
            np.concatenate(lengths).cumsum().astype(np.uint32),
            np.concatenate([[], *(block.columns for block in self.blocks)]).astype(np.uint32),
            np.concatenate(weights),
            self.kinds.astype(np.int8),
            np.searchsorted(self.starts, np.arange(len(self)), "right"),
            quanta,
            self.first,
            shapes,
            patterns,
            np.array(pieces, dtype=float).reshape(-1, 3),
        )

    @cached_property
    def root(self) -> np.ndarray:
        """The node that holds all points."""
        node = np.tile([-np.inf, np.inf, 0.0], (len(self), 1))
        node[0, :2] = 1
        for variable, known in self.ranges.items():
            node[variable, :2] = known.floats()
        node[[*self.constrained, *self.patterns], r.IMPOSED] = 1
        return node


def quantum_of(
    row: AffineForm, kinds: Sequence[int], quanta: Mapping[int, Number]
) -> Number | None:
    """A number of which a row's value is always a multiple, if one follows from its terms."""
    terms = []
    for read, weight in row.items():
        if (own := 1 if read == 0 or kinds[read] == r.STEP else quanta.get(read)) is None:
            return None
        terms.append(weight * own)
    top = math.gcd(*(term.numerator for term in terms))
    bottom = math.lcm(*(term.denominator for term in terms))
    quantum = top if bottom == 1 else Fraction(top, bottom)
    return quantum if top and quantum > _FINEST_QUANTUM * max(max(terms), -min(terms)) else None


def all_quanta(system: System, step: Number | None) -> dict[int, Number]:
    """The quanta of a system whose inputs are multiples of a step, or else of what steps feed."""
    quanta: dict[int, Number] = {}
    if step is not None:
        quanta |= dict.fromkeys(range(1, system.first), step)
    if step is not None or (system.kinds == r.STEP).any():
        kinds = system.kinds.tolist()
        for variable in range(system.first, len(system)):
            if (quantum := quantum_of(system.rows[variable], kinds, quanta)) is not None:
                quanta[variable] = quantum
    return quanta


def in_stages(
    first: int,
    rows: Sequence[AffineForm],
    variables: Iterable[int],
    patterns: Mapping[int, Pattern] = {},
    denominators: Mapping[int, int] = {},
) -> tuple[tuple[SparseRationals, ...], list[int]]:
    """Some variables, each after all that it reads, as blocks; and their old numbers in order.

    A row is divided by its denominator, if it has one.
    """
    levels = dict.fromkeys(range(first), 0)
    for variable in variables:
        check_time()
        reads = reads_of(variable, rows, patterns)
        levels[variable] = 1 + max(map(levels.__getitem__, reads), default=0)
    order = sorted(levels, key=levels.__getitem__)
    numbers, blocks = np.zeros(len(rows), np.int64), []
    numbers[order] = np.arange(len(order))
    for _, members in groupby(order[first:], levels.__getitem__):
        check_time()
        own = [(rows[old], denominators.get(old, 1)) for old in members]
        common = math.lcm(*{bottom for _, bottom in own})
        tops = Rationals.of(
            [w * k for row, bottom in own for k in [common // bottom] for w in row.values()]
        )
        block = SparseRationals.from_entries(
            (len(own), len(order)),
            np.repeat(np.arange(len(own)), [len(row) for row, _ in own]),
            numbers[[read for row, _ in own for read in row]],
            Rationals(tops.values, tops.denominator * common),
        )
        blocks.append(block)
    return tuple(blocks), order


def reads_of(
    variable: int, rows: Sequence[AffineForm], patterns: Mapping[int, Pattern]
) -> Collection[int]:
    return [*rows[variable], *patterns[variable].reads] if variable in patterns else rows[variable]


def unfolded(
    circuit: Circuit, forms: Sequence[Sums]
) -> tuple[tuple[SparseRationals, ...], np.ndarray]:
    """A circuit's gates and then some forms, as blocks of plain variables, and their kinds."""
    blocks: list[SparseRationals] = []
    kinds = [r.INPUT] * circuit.starts[0]
    variables = np.arange(circuit.starts[-1])

    def add(block: SparseRationals, own: list[int]) -> np.ndarray:
        blocks.append(block)
        kinds.extend(own)
        return np.arange(len(kinds) - len(own), len(kinds))

    def moved(sums: Sums) -> SparseRationals:
        matrix = SparseRationals.of(sums.matrix)
        columns = variables[sums.sources][matrix.columns]
        return SparseRationals.from_entries(
            (len(sums), len(kinds)), matrix.rows, columns, matrix.entries
        )

    for start, stage in zip(circuit.starts, circuit.stages):
        own = variables[start : start + len(stage.gates)]
        if all(_is_plain(gate) for gate, _ in stage.kinds):
            own[:] = add(moved(stage.sums), [_KINDS[gate.kind] for gate in stage.gates])
            continue
        own[:] = add(moved(stage.sums), [r.LINEAR] * len(own))
        places = [k for k, gate in enumerate(stage.gates) if gate.kind != "linear"]
        gates, sums = [stage.gates[k] for k in places], own[places].tolist()
        rows = [{total: -1 if gate.on_at_zero else 1} for gate, total in zip(gates, sums)]
        plain = add(SparseRationals.from_rows(rows, len(kinds)), [_KINDS[g.kind] for g in gates])
        values = list(map(_value, gates, sums, plain.tolist()))
        own[places] = add(SparseRationals.from_rows(values, len(kinds)), [r.LINEAR] * len(gates))
    for sums_of_forms in filter(len, forms):
        add(moved(sums_of_forms), [r.LINEAR] * len(sums_of_forms))
    return tuple(blocks), np.array(kinds)


_KINDS = {"linear": r.LINEAR, "relu": r.RELU, "step": r.STEP}


def _is_plain(gate: Gate) -> bool:
    return gate.kind == "linear" or not (gate.below or gate.on_at_zero)


def _value(gate: Gate, total: int, plain: int) -> AffineForm:
    """A gate's value, from its pre-activation and a plain gate on that or on its negative."""
    if gate.kind == "relu":
        return {total: gate.below, plain: 1 - gate.below}
    return (
        {0: 1, plain: gate.below - 1} if gate.on_at_zero else {0: gate.below, plain: 1 - gate.below}
    )
