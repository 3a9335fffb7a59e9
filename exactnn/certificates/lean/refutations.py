"""From the steps of a tree to the elementary ones that steps.lean checks.

A ``bound`` step becomes a sum of facts with whole multipliers that is exactly 0, though one of the
facts is strict. What it needs to know of a gate, or of a grid, becomes a small lemma of its own.
Such a lemma is placed just after the last fact that it rests on, so a whole subtree shares it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import count
from math import gcd, lcm
from typing import Any, NamedTuple

from exactnn.base.errors import LimitError
from exactnn.certificates.fields import Number, in_time
from exactnn.certificates.networks.bounds import System, Term, judge
from exactnn.certificates.networks.branch import Branch
from exactnn.certificates.networks.circuit import Circuit
from exactnn.certificates.networks.forms import Form, combined
from exactnn.certificates.networks.ranges import BOTTOM, TOP, ZERO, Cut, supremum
from exactnn.certificates.networks.reading import Case
from exactnn.certificates.networks.steps import Bound, Side

MAX_LEAN_MULTIPLIERS = 10_000_000
"""In the sums of one tree, all of which are held in memory."""

_CHORD_GRID = 1 << 40
"""Chords have slopes with this denominator, so a sum of many has short multipliers."""

_BIRTHS = count()


class Inequality(NamedTuple):
    """a * S + c * X + b is >= 0, or if strict > 0. X is the variable's value, and S its
    pre-activation times the denominator of its row."""

    variable: int
    a: int
    c: int
    b: int
    strict: bool = False

    def negation(self) -> "Inequality":
        return Inequality(self.variable, -self.a, -self.c, -self.b, not self.strict)


@dataclass(eq=False, slots=True)
class Fact:
    """An inequality that holds in a part of the tree."""

    says: Inequality
    birth: int = field(default_factory=_BIRTHS.__next__)
    lemmas: "dict[object, Lemma]" = field(default_factory=dict)
    """Those about gates and grids whose last premise is this fact, by what they are for."""
    premises: "list[Sum]" = field(default_factory=list)
    """The sums that prove it, if it is a lemma."""


Sum = list[tuple[Fact, int]]
Part = tuple[Fact, Number]


class Lemma(NamedTuple):
    """A fact holds, since its rival is refuted: once, or in each of the two phases of a gate."""

    fact: Fact
    rival: Fact
    phases: tuple[list[Fact], ...] = ()


class Split(NamedTuple):
    first: Fact
    second: Fact


class Suppose(NamedTuple):
    clause: int
    facts: list[Fact]


class Leaf(NamedTuple):
    """The end of a branch. It has no sum if no clause is left."""

    sum: Sum | None


Elementary = Lemma | Split | Suppose | Leaf


class Range(NamedTuple):
    """The cuts, and the facts that state them. An infinite end has none."""

    low: Cut = BOTTOM
    high: Cut = TOP
    lower: Any = None
    upper: Any = None


_ANY = Range()


class Refutation:
    """Follows a tree that the checker has accepted."""

    def __init__(self, circuit: Circuit, case: Case, tree: Iterable[Any]) -> None:
        self.system = System(circuit, case)
        self.gates_end, self.rows = len(circuit.sums), self.system.rows.copy()
        """Unlike those of the system, these rows read only inputs and gates."""
        self.one = Fact(Inequality(0, 0, 0, 1, strict=True))
        self.steps: list[Elementary] = []
        self._branch = branch = Branch(circuit, case, self.system.one)
        self._ranges, self._size = [_ANY] * len(self.rows), 0
        self._trail: list[tuple[int, Range]] = []
        self._waiting: list[tuple[int, list[tuple[Side, Fact]]]] = []
        self._is_void = False
        """Whether a range is empty. The branch has then ended here, whatever steps follow."""
        sides: list[Side] = [(v, False, cut) for v, cut in enumerate(branch.lows) if cut != BOTTOM]
        sides += [(v, True, cut) for v, cut in enumerate(branch.highs) if cut != TOP]
        root = self._facts(sorted(side for side in sides if side[0]))
        self.root = [fact for _, fact in root]
        """The box, each input's low end first, and then the rows of ``where``."""
        self.clauses = [[self._inequality(side) for side in each] for each in branch.clauses]
        self._assume(root)
        for step in in_time(tree):
            self._take(branch.read(step))

    def _take(self, step: Any) -> None:
        branch, is_live = self._branch, not self._is_void
        if isinstance(step, Form):
            self._define(step)
        elif not is_live:
            pass
        elif isinstance(step, Bound):
            self._bound(step)
        elif isinstance(step, tuple):
            first, second = self._facts([step, (step[0], not step[1], step[2])])
            self.steps.append(Split(first[1], second[1]))
            self._waiting.append((len(self._trail), [second]))
        elif step is None:
            self.steps.append(Leaf(None))
        else:
            supposed = self._facts(branch.clauses[step])
            self.steps.append(Suppose(step, [fact for _, fact in supposed]))
            self._waiting.append((len(self._trail), []))
        branch.take(step)
        if len(branch.waiting) < len(self._waiting):
            length, facts = self._waiting.pop()
            while len(self._trail) > length:
                v, old = self._trail.pop()
                self._ranges[v] = old
            self._is_void = False
            self._assume(facts)
        elif is_live and type(step) in (tuple, int):
            self._assume([first] if type(step) is tuple else supposed)

    def _define(self, row: Form) -> None:
        self.system.define(row)
        values = (
            (w, self.rows[v] if v >= self.gates_end else Form({v: 1})) for v, w in row.terms.items()
        )
        self.rows.append(combined(*values, over=row.denominator))
        self._ranges.append(_ANY)

    def _inequality(self, side: Side) -> Inequality:
        v, is_below, (end, is_after) = side
        at, sign = Fraction(end * self.rows[v].denominator, self.system.one), 1 - 2 * is_below
        return Inequality(v, sign * at.denominator, 0, -sign * at.numerator, is_after != is_below)

    def _facts(self, sides: Iterable[Side]) -> list[tuple[Side, Fact]]:
        return [(side, Fact(self._inequality(side))) for side in sides]

    def _assume(self, facts: Iterable[tuple[Side, Fact]]) -> None:
        for (v, is_below, cut), fact in facts:
            if not self._is_void:
                self._trail.append((v, self._ranges[v]))
                new = self._ranges[v] = _narrowed(self._ranges[v], is_below, cut, fact)
                if new.low >= new.high:
                    self.steps.append(Leaf(self._crossing(new)))
                    self._is_void = True

    def _bound(self, step: Bound) -> None:
        lows, highs = self._branch.lows, self._branch.highs
        terms = [term for term in judge(self.system, step, lows, highs) if term[1] or term[2]]
        if not step.conclusions:
            self.steps.append(Leaf(self._sum(terms, {})))
        proved = []
        for side in step.conclusions:
            v, is_below, cut = side
            old, rival = self._ranges[v], Fact(self._inequality(side).negation())
            if _narrowed(old, is_below, cut, None) is old:
                continue
            own = self._on_grid(side, _narrowed(old, not is_below, cut, rival))
            total = self._crossing(own) if own.low >= own.high else self._sum(terms, {v: own})
            proved += self._facts([side])
            self.steps.append(Lemma(proved[-1][1], rival))
            proved[-1][1].premises.append(total)
        self._assume(proved)

    def _on_grid(self, side: Side, own: Range) -> Range:
        """The part of a range that fails a conclusion, from its first to its last multiple."""
        v, (low, high) = side[0], self.system.failing(side, self._branch.lows, self._branch.highs)
        quantum = self.quantum(v)
        for is_below, cut in ((False, low), (True, high)):
            if _narrowed(own, is_below, cut, None) is own:
                continue
            old, says = own.upper if is_below else own.lower, self._inequality((v, is_below, cut))
            if quantum:
                factor = quantum.denominator // abs(says.a)
                says = Inequality(v, says.a * factor, 0, says.b * factor)
                rival = Fact(Inequality(v, -says.a, 0, -says.b - quantum.numerator))
                total = self._balanced([(rival, abs(old.says.a)), (old, abs(says.a))])
            else:  # The row has no terms.
                old, rival = self.one, Fact(says.negation())
                total = [(rival, 1)]
            lemma = old.lemmas.setdefault(says, Lemma(Fact(says, old.birth, {}, [total]), rival))
            own = _narrowed(own, is_below, cut, lemma.fact)
        return own

    def quantum(self, v: int) -> Fraction:
        """That of S, or 0 if it has none."""
        found = self.system.quanta[v] if v else 0
        return Fraction((found or 0) * self.rows[v].denominator, self.system.one)

    def _crossing(self, empty: Range) -> Sum:
        return self._balanced(
            [(empty.lower, -empty.upper.says.a), (empty.upper, empty.lower.says.a)]
        )

    def _sum(self, terms: list[Term], replaced: dict[int, Range]) -> Sum:
        """Rounded chords nearly always leave enough slack. Otherwise each term has its own."""
        for is_rounded in (True, False):
            parts: list[Part] = []
            slack: Number = 0
            for v, c, m in terms:
                if v:
                    for fact, weight in self._term(
                        v, c, m, replaced.get(v, self._ranges[v]), is_rounded
                    ):
                        if weight:
                            parts.append((fact, weight))
                            slack -= weight * fact.says.b
                else:
                    slack -= c
            if slack > 0 or (slack == 0 and any(fact.says.strict for fact, _ in parts)):
                break
        return self._whole(parts, slack)

    def _term(self, v: int, c: int, m: int, own: Range, is_rounded: bool) -> Iterator[Part]:
        """Facts with multipliers, which add up to m * s - c * X and a constant."""
        rest: Number = m
        if self.system.kinds[v] == "linear":
            rest -= c
        elif c:
            for share, slope, needed in self._lines(v, c, m, own, is_rounded):
                fact = self._line(v, 1 if c > 0 else -1, slope, needed)
                yield fact, _ratio(share, abs(fact.says.c))
                rest -= _ratio(share * slope.numerator, slope.denominator)
        if rest:
            end = own.lower if rest > 0 else own.upper
            yield end, _ratio(rest, end.says.a * self.rows[v].denominator)

    def _lines(
        self, v: int, c: int, m: int, own: Range, is_rounded: bool
    ) -> list[tuple[int, Number, Range]]:
        """Lines above c * X: each has a share of |c|, a slope, and the range that it needs."""
        low, high, is_off = own.low[0], own.high[0], own.high <= ZERO
        if self.system.kinds[v] == "step":
            return [(abs(c), 0 if is_off or own.low >= ZERO else Fraction(m, abs(c)), own)]
        if c < 0:
            on = 0 if is_off else -c if low >= 0 else min(-c, max(0, -m))
            return [(share, slope, _ANY) for share, slope in ((on, -1), (-c - on, 0)) if share]
        if is_off or (own.low == BOTTOM and own.high != TOP):
            return [(c, 0, Range(high=own.high, upper=own.upper))]
        if low >= 0 or own.high == TOP:
            return [(c, 1, Range(low=own.low, lower=own.lower))]
        if is_rounded:
            return [(c, Fraction(high * _CHORD_GRID // (high - low), _CHORD_GRID), own)]
        return [(c, Fraction(high) / (high - low), own)]

    def _line(self, v: int, sign: int, slope: Number, own: Range) -> Fact:
        """That sign * X - slope * s is at most its supremum on the range."""
        last = max(filter(None, (self.one, own.lower, own.upper)), key=lambda fact: fact.birth)
        key = v, sign, slope, own.lower, own.upper
        if key not in last.lemmas:
            c, m, one = sign * slope.denominator, slope.numerator, self.system.one
            top, is_attained = supremum(self.system.kinds[v], c, m, own.low, own.high, one)
            a, b = Fraction(m, self.rows[v].denominator), Fraction(top, one)
            scale = lcm(a.denominator, b.denominator)
            says = Inequality(v, int(a * scale), -c * scale, int(b * scale), not is_attained)
            rival, phases = Fact(says.negation()), self.phases(v)
            sums = [self._in_phase(rival, facts, own) for facts in phases]
            last.lemmas[key] = Lemma(Fact(says, last.birth, {}, sums), rival, phases)
        return last.lemmas[key].fact

    def phases(self, v: int) -> tuple[list[Fact], list[Fact]]:
        """As in steps.lean: the sign of S, and a lower and an upper bound on X."""
        d = self.rows[v].denominator
        on = (
            [(0, 1, -1), (0, -1, 1)] if self.system.kinds[v] == "step" else [(-1, d, 0), (1, -d, 0)]
        )
        return (
            [Fact(Inequality(v, *each)) for each in ((-1, 0, 0), (0, 1, 0), (0, -1, 0))],
            [Fact(Inequality(v, 1, 0, 0, True)), *(Fact(Inequality(v, *each)) for each in on)],
        )

    def _in_phase(self, rival: Fact, phase: list[Fact], own: Range) -> Sum:
        """With X taken out, what is left is about S alone, and two inequalities refute it."""
        sign, equation = phase[0], phase[1 + (rival.says.c > 0)]
        line = [(rival, abs(equation.says.c)), (equation, abs(rival.says.c))]
        ends = [[(fact, 1)] for fact in (sign, own.lower, own.upper) if fact]
        pairs = [(line, end) for end in ends] + [(ends[0], end) for end in ends[1:]]
        for first, second in pairs:
            a, other = (sum(w * fact.says.a for fact, w in each) for each in (first, second))
            if a * other > 0:
                continue
            parts = [(f, w * abs(other)) for f, w in first] + [
                (f, w * abs(a)) for f, w in second if a
            ]
            slack = -sum(w * fact.says.b for fact, w in parts)
            if slack > 0 or (slack == 0 and any(fact.says.strict for fact, _ in parts)):
                return self._whole(parts, slack)
        raise AssertionError("a supremum is wrong")

    def _balanced(self, parts: Sum) -> Sum:
        return self._whole(parts, -sum(weight * fact.says.b for fact, weight in parts))

    def _whole(self, parts: Iterable[Part], slack: Number) -> Sum:
        """In the least whole multipliers, with a strict fact first."""
        listed = (
            [(self.one, slack), *parts]
            if slack
            else sorted(parts, key=lambda p: not p[0].says.strict)
        )
        scale = lcm(*{weight.denominator for _, weight in listed})
        whole = [weight.numerator * (scale // weight.denominator) for _, weight in listed]
        common, self._size = gcd(*whole), self._size + len(whole)
        if self._size > MAX_LEAN_MULTIPLIERS:
            raise LimitError(
                f"a tree for Lean is past the limit of {MAX_LEAN_MULTIPLIERS:,} multipliers"
            )
        return [(fact, weight // common) for (fact, _), weight in zip(listed, whole)]


def _narrowed(old: Range, is_below: bool, cut: Cut, fact: Fact | None) -> Range:
    if is_below:
        return old._replace(high=cut, upper=fact) if cut < old.high else old
    return old._replace(low=cut, lower=fact) if cut > old.low else old


def _ratio(top: Number, bottom: int) -> Number:
    whole, rest = divmod(top, bottom)
    return Fraction(top, bottom) if rest else whole
