"""Proofs of what the search concludes from patterns, in steps that know only ReLUs.

Each takes the side on which the conclusion fails, and refutes it case by case.
"""

import math
from collections.abc import Generator, Iterator, Mapping
from fractions import Fraction

from exactnn.exact.rationals import Number
from exactnn.relaxation import records as r
from exactnn.relaxation.structure import Structure
from exactnn.relaxation.system import AffineForm, Range
from exactnn.search.steps import Step, Steps

_OFF = Range(high=0)


class Lemmas:
    """Variables are numbered as in the structure's rows."""

    def __init__(self, steps: Steps, structure: Structure, is_linear: list[bool]) -> None:
        self._steps, self._structure, self._is_linear = steps, structure, is_linear

    def by_intervals(self, variable: int, row: AffineForm, sign: int, said: list) -> Step:
        """The step that bounds each term of a rewritten row by its range."""
        given: AffineForm = {variable: sign}
        added: AffineForm = {}
        for read, weight in row.items():
            if self._is_linear[read]:
                added[read] = -sign * weight
            else:
                given[read] = 0
        if self._is_linear[variable]:
            added[variable] = given.pop(variable)
        return [*self._steps.bound(given, added)[:-1], said]

    def by_pattern(
        self, variable: int, known: Mapping[int, Range], narrowed: int, side: Range | None
    ) -> Iterator[Step]:
        """From the ranges of a variable and its reads, prove a side of one, or that all is void."""
        known = dict(known)
        if side is not None:
            yield self._steps.split(narrowed, side.rest)
            known[narrowed] &= side.rest
        known[narrowed] = yield from self._rounded(narrowed, known[narrowed])
        kind, reads, _ = self._structure.patterns[variable]
        if known[narrowed].is_empty:
            yield ["close"]
        elif kind == r.FUNCTION:
            yield from self._of_function(variable, reads[0], known)
        else:
            assert side is not None
            prove = self._of_maximum if kind == r.MAXIMUM else self._of_difference
            yield from prove(
                variable, reads[0], reads[1], reads[2], known, 1 if side.low == -math.inf else -1
            )

    def _rounded(self, variable: int, known: Range) -> Generator[Step, None, Range]:
        if (rounded := known.rounded(self._structure.quanta.get(variable))) != known:
            yield self._steps.bound({}, {}, {variable: rounded})
        return rounded

    def _of_maximum(
        self, variable: int, first: int, second: int, gate: int, known: dict[int, Range], sign: int
    ) -> Iterator[Step]:
        """With the sign 1 the variable is above both, and with -1 below one."""
        as_first = self._steps.bound({gate: 0}, {variable: sign, first: -sign})
        as_second = self._steps.bound({gate: sign}, {variable: sign, second: -sign})
        if sign > 0:
            yield from (self._steps.split(gate, _OFF), as_first, as_second)
        else:
            yield as_first if known[first].low >= known[second].low else as_second

    def _of_difference(
        self, variable: int, apart: int, partner: int, gate: int, known: dict[int, Range], sign: int
    ) -> Iterator[Step]:
        """Times the sign, the variable is relu(larger) - relu(smaller), and above its bound."""
        larger, smaller = (gate, partner)[::sign]
        if not (known[larger].low >= 0 and known[smaller].low >= 0):
            yield self._steps.split(larger, _OFF)
            yield self._steps.bound({larger: 0, smaller: 0}, {variable: sign})
        yield self._steps.bound({larger: 1, smaller: -1}, {variable: sign, apart: -sign})

    def _of_function(self, variable: int, argument: int, known: dict[int, Range]) -> Iterator[Step]:
        rows, rest = self._structure.rows, known[argument]
        gates = {g: (rows[g][argument], rows[g].get(0, 0)) for g in rows[variable] if g != argument}
        for knot in sorted({Fraction(-shift, factor) for factor, shift in gates.values()}):
            if rest.low < knot < rest.high:
                yield self._steps.split(argument, left := Range(high=knot))
                yield from self._on_piece(variable, argument, gates, rest & left, known[variable])
                rest &= left.rest
        yield from self._on_piece(variable, argument, gates, rest, known[variable])

    def _on_piece(
        self,
        variable: int,
        argument: int,
        gates: dict[int, tuple[Number, Number]],
        piece: Range,
        values: Range,
    ) -> Iterator[Step]:
        """No argument in a piece, on which the function is affine, has one of these values."""
        bound, row = self._steps.bound, self._structure.rows[variable]
        if (piece := (yield from self._rounded(argument, piece))).is_empty:
            yield ["close"]
            return
        rate, constant, passed = row.get(argument, 0), Fraction(0), {}
        for gate, (factor, shift) in gates.items():
            lowest = piece.low if factor > 0 else piece.high
            is_on = not isinstance(lowest, float) and factor * lowest + shift >= 0
            sign = -1 if is_on else 1
            yield bound({gate: sign}, {argument: -sign * factor}, {gate: -_OFF if is_on else _OFF})
            passed[gate] = weight = is_on * row[gate]
            rate, constant = rate + weight * factor, constant + weight * shift
        for sign, side in ((1, values), (-1, -values)):
            if isinstance(side.low, float):
                continue
            multipliers = {variable: sign, argument: -sign * rate}
            given = {gate: sign * weight for gate, weight in passed.items()}
            if rate:
                least = Range(
                    (side.low - sign * constant) / max(rate, -rate), math.inf, side.is_low_open
                )
                left = (least if sign * rate > 0 else -least).rounded(
                    self._structure.quanta.get(argument)
                )
                yield bound(given, multipliers, {argument: left})
            elif not side._replace(high=math.inf).holds(sign * constant):
                yield bound(given, multipliers)
                return
        yield ["close"]
