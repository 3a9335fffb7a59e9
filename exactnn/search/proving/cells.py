"""Finishing a branch in exact arithmetic, which settles ties and needs no bound on the domain.

A gate whose sum reads only inputs is fixed by a lemma, or else split. Once no gate that matters is
open, the network is affine on the branch, and Farkas' lemma gives each refutation.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from fractions import Fraction

from exactnn.certificates.networks.forms import Terms
from exactnn.search.proving.branch import ON, OPEN, UNBOUNDED, Branch, Row, Split
from exactnn.search.proving.draft import Draft
from exactnn.search.proving.programs import Answer, Cell, Line, contradiction, weighted

_KEPT_POINTS = 40


@dataclass
class Piece:
    """A branch, with its forms written over the inputs and the gates that are open."""

    sums: dict[int, Terms]
    """Of the open gates that matter, in their order."""
    lines: list[Line]
    """The domain and the splits."""
    clauses: dict[int, list[Line]]
    """Those that are not yet refuted."""
    points: list[Terms] = field(default_factory=list)
    """Points and rays of the closure, which show without a program that a gate crosses it."""
    may_be_empty: bool = True
    """Whether the lines that read no gate may contradict each other."""


def first_piece(branch: Branch, cuts: Iterable[int], clauses: Iterable[int]) -> Piece:
    """``cuts`` are the gates that were split on the way here."""
    circuit = branch.circuit
    sums = {k: circuit.sums[k].terms for k in range(circuit.first_gate, len(circuit.sums))}
    lines = input_lines(branch) + [cut_line(branch, gate, sums[gate]) for gate in cuts]
    first = len(branch.where)
    return Piece(sums, lines, {k: _row_lines(branch.clauses[k], first) for k in sorted(clauses)})


def input_lines(branch: Branch) -> list[Line]:
    """The inputs' ranges, and the rows of the domain."""
    lines = [
        Line(weighted((end.numerator, {0: 1}), (-sign * end.denominator, {k: 1})), not is_reached)
        for sign, ceilings in branch.ceilings.items()
        for k, (end, is_reached) in enumerate(ceilings[: branch.circuit.first_gate])
        if ceilings[k] != UNBOUNDED
    ]
    return lines + _row_lines(branch.where, 0)


def _row_lines(rows: list[Row], first: int) -> list[Line]:
    return [
        Line(form.terms, strict, row=index, multiple=form.denominator)
        for index, (form, strict) in enumerate(rows, first)
    ]


def cut_line(branch: Branch, gate: int, terms: Terms) -> Line:
    sign = 1 if branch.states[gate] == ON else -1
    multiple = sign * branch.circuit.sums[gate].denominator
    return Line(weighted((sign, terms)), sign > 0, gate=gate, multiple=multiple)


def child_of(piece: Piece, branch: Branch, gate: int) -> Piece:
    """The piece on the side of a gate that the branch has just taken."""
    line = cut_line(branch, gate, piece.sums[gate])
    points = [point for point in piece.points if _at(line.terms, point) >= 0]
    may_be_empty = not any(_at(line.terms, point) > 0 for point in points)
    return replace(piece, lines=[*piece.lines, line], points=points, may_be_empty=may_be_empty)


class ExactProver:
    def __init__(self, draft: Draft) -> None:
        self._draft, self._branch = draft, draft.branch
        self._first_gate = draft.circuit.first_gate
        self._credit, self._has_failed = 200, False
        """What may be spent on relaxations. Each branch earns a little, and a success much."""

    def work_on(self, piece: Piece) -> Split | None:
        """Write this piece's lemmas and refutations. Returns the split that it needs, if any."""
        self._absorb(piece)
        self._refute_clauses(piece, trivial=True)
        crossing: set[int] = set()
        while piece.clauses:
            if self._is_empty(piece):
                return None
            if not self._fix_gates(piece, crossing):
                break
            self._absorb(piece)
        self._refute_clauses(piece)
        if not piece.clauses:
            return None
        self._absorb(piece)
        if not piece.sums:
            raise AssertionError("a certificate was asked for a claim that is false")
        return Split(next(iter(piece.sums)), 0)

    def _absorb(self, piece: Piece) -> None:
        """Put the values of fixed gates in their place, and drop the gates that nothing reads."""
        values: dict[int, Terms] = {}

        def rewritten(terms: Terms) -> Terms:
            if values.keys().isdisjoint(terms):
                return terms
            kept = {variable: c for variable, c in terms.items() if variable not in values}
            return weighted((1, kept), *((c, values[k]) for k, c in terms.items() if k in values))

        def lines(given: list[Line]) -> list[Line]:
            return [line._replace(terms=rewritten(line.terms)) for line in given]

        sums = {}
        for gate, terms in piece.sums.items():
            state = self._branch.states[gate]
            if state == OPEN:
                sums[gate] = rewritten(terms)
            elif state == ON:
                values[gate] = {0: 1} if gate in self._draft.circuit.steps else rewritten(terms)
            else:
                values[gate] = {}
        plain = len(self._plain_lines(piece))
        piece.lines = lines(piece.lines)
        piece.may_be_empty |= len(self._plain_lines(piece)) > plain
        piece.clauses = {number: lines(own) for number, own in piece.clauses.items()}
        every = [*piece.lines, *(line for own in piece.clauses.values() for line in own)]
        piece.sums = _read_by(every, sums)

    def _reads_no_gate(self, terms: Terms) -> bool:
        return max(terms, default=0) < self._first_gate

    def _plain_lines(self, piece: Piece) -> list[Line]:
        return [line for line in piece.lines if self._reads_no_gate(line.terms)]

    def _is_empty(self, piece: Piece) -> bool:
        if not piece.may_be_empty:
            return False
        answer = contradiction(self._plain_lines(piece), self._draft.budget)
        if answer.against is None:
            return self._draft.refute(None, answer.sums, answer.rows)
        piece.points, piece.may_be_empty = [answer.against], False
        return False

    def _fix_gates(self, piece: Piece, crossing: set[int]) -> bool:
        """Write a lemma for each gate that reads no other and keeps its side. True if one does."""
        ready = {
            gate: terms
            for gate, terms in piece.sums.items()
            if gate not in crossing and self._reads_no_gate(terms)
        }
        cell = Cell(self._plain_lines(piece), list(ready.values()), self._draft.budget)
        for gate, terms in ready.items():
            for sign in (1, -1):
                signed = weighted((sign, terms))
                if any(_at(signed, point) > 0 for point in piece.points):
                    continue
                answer = cell.at_most_zero(signed, self._draft.circuit.sums[gate].denominator)
                if answer.against is None:
                    self._draft.lemma(gate, sign, answer.sums, answer.rows)
                    break
                piece.points = [answer.against, *piece.points[:_KEPT_POINTS]]
            if self._branch.states[gate] == OPEN:
                crossing.add(gate)
        return not crossing.issuperset(ready)

    def _refute_clauses(self, piece: Piece, trivial: bool = False) -> None:
        for number, own in list(piece.clauses.items()):
            lines = [line for line in own if not any(line.terms)] if trivial else own + piece.lines
            answer = self._contradiction(lines, piece.sums) if lines else None
            if answer and answer.against is None and self._draft.refute(number, *answer[:2]):
                del piece.clauses[number]

    def _contradiction(self, lines: list[Line], sums: dict[int, Terms]) -> Answer | None:
        """Open gates are relaxed, as often as that pays. For an equation it seldom does."""
        opened = _read_by(lines, sums)
        if not opened:
            return contradiction(lines, self._draft.budget)
        self._credit += 1
        cost = 16 + len(opened) ** 2
        if self._has_failed and self._credit < cost:
            return None
        hulls = [line for gate, terms in opened.items() for line in self._hull(gate, terms)]
        answer = contradiction(lines + hulls, self._draft.budget)
        self._credit = max(0, self._credit + (4 * cost if answer.against is None else -cost))
        self._has_failed |= answer.against is not None
        return answer

    def _hull(self, gate: int, terms: Terms) -> list[Line]:
        """The convex hull of a gate's graph over the range of its sum."""
        scale = self._draft.circuit.sums[gate].denominator

        def line(times: Fraction | int, own: Fraction | int, constant: Fraction | int) -> Line:
            """times * sum + own * gate + constant >= 0."""
            common = times.denominator * own.denominator * constant.denominator
            a, b, c = (int(common * factor) for factor in (times, own, constant))
            total = weighted((a, terms), (b, {gate: 1}), (c, {0: 1}))
            return Line(total, gate=gate, multiple=a * scale)

        ceilings = (self._branch.ceilings[sign][gate] for sign in (1, -1))
        high, depth = (None if ceiling == UNBOUNDED else ceiling[0] for ceiling in ceilings)
        lines = [line(0, 1, 0)]
        if gate in self._draft.circuit.steps:
            lines += [line(0, -1, 1)] + ([] if high is None else [line(-1, high, 0)])
            return lines + ([] if depth is None else [line(1, -depth, depth)])
        lines.append(line(-1, 1, 0))
        if high is not None and depth is not None:
            lines.append(line(high, -high - depth, high * depth))
        return lines


def _read_by(lines: list[Line], sums: dict[int, Terms]) -> dict[int, Terms]:
    """The gates that the lines read, directly or through other gates."""
    read = {variable for line in lines for variable in line.terms}
    for gate in reversed(sums):
        if gate in read:
            read.update(sums[gate])
    return {gate: terms for gate, terms in sums.items() if gate in read}


def _at(terms: Terms, point: Terms) -> int:
    return sum(coefficient * point.get(variable, 0) for variable, coefficient in terms.items())
