"""From the log of a search to the steps of a certificate."""

import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from exactnn.relaxation import records as r
from exactnn.relaxation.structure import Structure
from exactnn.relaxation.system import Range, System
from exactnn.search.lemmas import Lemmas
from exactnn.search.problem import Problem
from exactnn.search.steps import Step, Steps, written_float

_ROUNDING_SHARE = 0.25
"""Of the error that a bound allows for. No more goes to the rounding of its multipliers."""


class Piece(NamedTuple):
    """What the search of one part adds to a proof."""

    log: np.ndarray | list[Step | None]
    """The kernel's records, or steps. Each hole, or None, stands for the next child."""
    children: int
    """Those that have no hole follow the log."""


class Writer:
    """Writes steps for the variables of a problem, which was made from the checker's system."""

    def __init__(
        self, given: System, numbers: Sequence[int], problem: Problem, structure: Structure
    ) -> None:
        """``numbers`` has the checker's number for each given variable."""
        self._given, self._problem, self._structure = given, problem, structure
        count = max(len(structure.rows), len(given))
        self._outer = Steps([*numbers, *range(len(given), count)], given.first)
        self._inner = Steps([self._outer.numbers[v] for v in structure.order], given.first)
        is_linear = [*(given.kinds == r.LINEAR).tolist(), *[True] * (count - len(given))]
        self._lemmas = Lemmas(self._outer, structure, is_linear)

    def split(self, variable: int, first: Range) -> Step:
        return self._inner.split(variable, first)

    def rounding(self, variable: int, rounded: Range) -> Step:
        return self._inner.bound({}, {}, {variable: rounded})

    def suppose(self, clause: int) -> list[Step]:
        demands = self._problem.demands(clause).items()
        return [
            ["suppose", clause],
            *(self.rounding(v, known) for v, known in demands if known.low),
        ]

    def refutation(self, multipliers: Mapping[int, Fraction], gates: Sequence[int]) -> Step:
        """The multipliers of these unstable gates replace the usual ones, and the others add."""
        given = {gate: multipliers.get(gate, 0) for gate in gates}
        return self._inner.bound(given, {v: m for v, m in multipliers.items() if v not in given})

    def definitions(self) -> Iterator[Step]:
        return map(self._outer.define, self._structure.rows[len(self._given) :])

    def facts(self) -> Iterator[Step]:
        """The proofs of the ranges with which the search starts."""
        known = dict(self._given.ranges)
        for variable, found, row in self._structure.facts:
            old = known.get(variable, Range())
            for sign, side in ((1, Range(high=found.high)), (-1, Range(found.low))):
                if old & side == old:
                    continue
                if row is None:
                    reads = variable, *self._structure.patterns[variable].reads
                    ranges = {read: known.get(read, Range()) for read in reads}
                    yield from self._lemmas.by_pattern(variable, ranges, variable, side)
                else:
                    said = self._outer.bound({}, {}, {variable: side})[-1]
                    yield self._by_intervals(variable, row, sign, said)
            known[variable] = old & found

    def tree(self, pieces: Mapping[str, Piece]) -> Iterator[Step]:
        """The steps of a whole search, from the pieces by their parts' names."""
        pending = [self._items("", pieces[""])]
        while pending:
            for item in pending[-1]:
                if isinstance(item, str):
                    pending.append(self._items(item, pieces[item]))
                    break
                yield item
            else:
                pending.pop()

    def _items(self, name: str, piece: Piece) -> Iterator[Step | str]:
        children = (f"{name}.{k}" for k in range(piece.children))
        for step in piece.log if isinstance(piece.log, list) else self._read(piece.log):
            yield next(children) if step is None else step
        yield from children

    def _by_intervals(self, variable: int, row: Any, sign: int, said: list[Any]) -> Step:
        """``row`` is None if nothing was rewritten."""
        if row is None or variable >= len(self._given) or row == self._given.rows[variable]:
            return ["bound", "intervals", 0, [self._outer.numbers[variable], sign], [], said]
        return self._lemmas.by_intervals(variable, row, sign, said)

    def _read(self, log: np.ndarray) -> Iterator[Step | None]:
        """A step that refutes its branch ends it, so the record that closes it is dropped."""
        entries, numbers, order, rows = log.tolist(), self._inner.numbers, *self._structure[1:3]
        at, is_refuted = 0, False
        while at < len(entries):
            kind = entries[at]
            if kind == r.USUAL_STEP:
                end = at + 3 + 2 * int(entries[at + 1])
                listed = self._multipliers(entries[at + 3 : end], entries[at + 2])
                at, said = self._conclusions(entries, end)
                yield ["bound", "usual", *listed, said]
                is_refuted = not said
            elif kind == r.INTERVAL_STEP:
                variable, sign = order[int(entries[at + 1])], int(entries[at + 2])
                at, said = self._conclusions(entries, at + 3)
                if variable:
                    yield self._by_intervals(variable, rows[variable] if rows else None, sign, said)
                else:
                    yield ["bound", "intervals", 0, [], [], said]
            elif kind == r.PATTERN_STEP:
                end = at + 11 + 3 * int(entries[at + 10])
                yield from self._by_pattern(entries[at + 1 : end])
                at, is_refuted = end, math.isinf(entries[end - 1])
            elif kind == r.SPLIT:
                variable, cut, _, side = entries[at + 1 : at + 5]
                yield ["split", numbers[int(variable)], ">" if side else "<=", written_float(cut)]
                at += 5
            elif kind == r.CLAUSE:
                yield from self.suppose(int(entries[at + 1]))
                yield from () if entries[at + 2] else (["close"],)
                at += 3
            else:
                if not is_refuted:
                    yield ["close"] if kind == r.CLOSE else None
                at, is_refuted = at + 1, False

    @cached_property
    def _sensitivities(self) -> list[float]:
        """The most that a bound changes, for a change of 1 in each variable's multiplier.

        The usual rule passes the change on to the rows before, where it can grow at each stage.
        """
        system = self._problem.system
        graph, rates = system.graph, np.zeros(len(system))
        sizes = np.abs(system.root[:, : r.HIGH + 1]).max(axis=1)
        for start, end in pairwise(system.starts):
            entries = slice(graph.starts[start], graph.starts[end])
            rows = np.repeat(np.arange(end - start), np.diff(graph.starts[start : end + 1]))
            weights, reads = np.abs(graph.weights[entries]), graph.columns[entries]
            with np.errstate(all="ignore"):
                own = np.bincount(rows, weights * sizes[reads], end - start)
                passed = np.bincount(rows, weights * rates[reads], end - start)
                rates[start:end] = 2 * own + passed
            sizes[start:end] = np.maximum(own, graph.kinds[start:end] == r.STEP)
        return np.where(np.isnan(rates), np.inf, rates).tolist()

    def _multipliers(self, pairs: list[float], error: float) -> tuple[int, list[int], list[int]]:
        """An exponent, and the given and the added multipliers as multiples of that power of 2."""
        numbers, lists = self._inner.numbers, (list[int](), list[int]())
        if len(pairs) == 2:  # Only its sign counts.
            exponent, pairs = 0, [pairs[0], math.copysign(1, pairs[1])]
        else:
            sizes, rates = [abs(each) for each in pairs[1::2] if each] or [1], self._sensitivities
            # This keeps every bit, unless the largest would then overflow.
            exponent = max(math.frexp(min(sizes))[1] - 53, math.frexp(max(sizes))[1] - 1000)
            rate = sum(rates[abs(int(variable))] for variable in pairs[::2])
            if rate and (allowed := _ROUNDING_SHARE * error / rate):
                exponent = max(exponent, math.frexp(allowed)[1])
        for variable, multiplier in zip(map(int, pairs[::2]), pairs[1::2]):
            lists[variable < 0].extend(
                (numbers[abs(variable)], round(math.ldexp(multiplier, -exponent)))
            )
        return exponent, *lists

    def _conclusions(self, entries: list[float], at: int) -> tuple[int, list[Any]]:
        """Where the record ends, and what it says."""
        said, end = list[Any](), at + 1 + 3 * int(entries[at])
        for place in range(at + 1, end, 3):
            variable, side, bound = entries[place : place + 3]
            if variable:
                number = self._inner.numbers[int(variable)]
                is_open = bound == r.POSITIVE and not side
                relation = ">" if is_open else "<=" if side else ">="
                said += number, relation, 0 if is_open else written_float(bound)
        return end, said

    def _by_pattern(self, record: list[float]) -> Iterator[Step]:
        order = self._structure.order
        variable = order[int(record[0])]
        reads = variable, *self._structure.patterns[variable].reads
        known = dict(zip(reads, map(Range.of_floats, record[1:9:2], record[2:9:2])))
        for narrowed, side, bound in zip(record[10::3], record[11::3], record[12::3]):
            found = Range.of_floats(*((-math.inf, bound) if side else (bound, math.inf)))
            proved = None if math.isinf(bound) else found
            yield from self._lemmas.by_pattern(variable, known, order[int(narrowed)], proved)
