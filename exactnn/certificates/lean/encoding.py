"""Writing a refutation as the numbers that steps.lean reads, in parts that the kernel can hold."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from exactnn.certificates.fields import in_time
from exactnn.certificates.lean.refutations import (
    Fact,
    Inequality,
    Leaf,
    Lemma,
    Refutation,
    Split,
    Sum,
    Suppose,
)
from exactnn.certificates.lean.terms import listing, natural, numeral

_LEMMA, _PHASES, _LEAF, _SPLIT, _BETWEEN, _SUPPOSE, _CLOSE = range(7)
_HEAD = 24
"""The bits of a count, and of a place among the facts."""
_PART_BYTES, _BYTES_PER_FACT = 200_000_000, 20_000
"""The kernel keeps each number and term that it computes until a theorem is done. These are about
how much a part may take, and what a fact in a sum takes besides the long numbers."""


@dataclass(eq=False, slots=True)
class _Stack:
    """The facts of a branch."""

    code: int
    below: "_Stack | None"
    depth: int
    name: str | None = None


class _Goal(NamedTuple):
    stack: _Stack
    left: int
    new: list[Fact]
    """The facts on top, whose lemmas are still to be written."""


class Encoding:
    def __init__(self, refutation: Refutation) -> None:
        self._it = it = refutation
        self._used, sums = _used_facts(it)
        stated = [*(f.says for f in (*self._used, *it.root)), *(i for c in it.clauses for i in c)]
        for step in it.steps:
            stated += [step.first.says] if isinstance(step, Split) else []
        largest = max(max(abs(i.a), abs(i.c), abs(i.b)) for i in [it.one.says, *stated])
        self._field = 2 << max(largest, *(row.denominator for row in it.rows)).bit_length()
        self._width = (2 * len(it.rows) * self._field**3).bit_length()
        self._width = max(self._width, len(it.clauses).bit_length())
        self._size = max(sum(map(_signed, row.terms.values())) for row in it.rows)
        most = max((len(each) << _bits(each) for each in sums), default=1)
        self._base_bits = (most * 3 * self._field * (self._size + 2)).bit_length()
        self._places: dict[Fact, int] = {}
        self._goals: list[_Goal] = []

    def code(self, says: Inequality) -> int:
        a, c, b = (_signed(-k if says.strict else k) for k in (says.a, says.c, says.b))
        fields = a + self._field * (c + self._field * b)
        return 2 * (says.variable + len(self._it.rows) * fields) + says.strict

    def lines(self) -> Iterator[str]:
        """Lean that defines ``system`` and ``root``, and proves ``sound`` and ``done``."""
        it = self._it
        yield from self._system()
        yield f"noncomputable def root : List Nat := {self._codes([f.says for f in it.root])}"
        stack = self._pushed(_Stack(0, None, 0, natural(0)), [*reversed(it.root), it.one])
        self._goals = [_Goal(stack, (1 << len(it.clauses)) - 1, [it.one, *it.root])]
        parts, steps, work = 0, list[str](), 0
        yield "noncomputable def goals0 := system.start root"
        for step, size in in_time(self._steps()):
            steps.append(natural(step | len(steps) << 3))
            depth = self._goals[-1].stack.depth if self._goals else 0
            bits = 3 * self._base_bits * it.gates_end + depth * self._width
            work += (size + 2) * (_BYTES_PER_FACT + bits // 8)
            if work > _PART_BYTES or not self._goals:
                yield f"noncomputable def steps{parts} : List Nat := {listing(steps)}"
                parts, steps, work = parts + 1, [], 0
                yield from self._named_goals(parts)
        yield f"theorem done{parts} : system.Done goals{parts} := system.done"
        for k in reversed(range(parts)):
            proof = f"done{k + 1}.before steps{k} _ (by decide +kernel)"
            yield f"theorem done{k} : system.Done goals{k} := {proof}"

    def _codes(self, inequalities: list[Inequality]) -> str:
        return listing([natural(self.code(each)) for each in inequalities])

    def _system(self) -> Iterator[str]:
        it, count = self._it, len(self._it.rows)
        for v, row in enumerate(in_time(it.rows)):
            terms = sorted(row.terms.items(), reverse=True)
            listed = listing([natural(_signed(weight) << 32 | u) for u, weight in terms])
            runs = listing(
                [f"Prod.mk {natural(_signed(z))} {natural(u)}" for u, z in self._runs(terms)]
            )
            is_step, quantum = it.system.kinds[v] == "step", numeral(it.quantum(v)).data
            fields = (
                f"{str(is_step).lower()} {natural(row.denominator)} {listed} {runs} {quantum}.rat"
            )
            yield f"noncomputable def v{v} := Variable.mk {fields}"
        sizes = it.system.first_gate, it.gates_end, count
        bounds = 1 << self._base_bits, self._size, self._field, self._width
        fields = " ".join([*map(natural, sizes), _table(0, count), *map(natural, bounds)])
        clauses = listing(list(map(self._codes, it.clauses)))
        yield f"noncomputable def system := System.mk {fields} {clauses}"
        proof, work = "(system.sound_end (by decide +kernel))", 0
        for v in reversed(range(count)):
            work += (len(it.rows[v].terms) + 10) * (
                _BYTES_PER_FACT + self._base_bits * it.gates_end // 2
            )
            if work > _PART_BYTES or not v:
                proof = f"{proof}.extend {v} (by decide +kernel)"
                yield f"theorem sound{v} : system.SoundFrom {v} := {proof}"
                proof, work = f"sound{v}", 0

    def _runs(self, falling: list[tuple[int, int]]) -> list[tuple[int, int]]:
        """Terms of variables that are close together, packed from the first of them."""
        runs: list[tuple[int, int]] = []
        for u, weight in falling:
            if runs and runs[-1][0] - u <= 4:
                start, packed = runs.pop()
                weight += packed << (start - u) * self._base_bits
            runs.append((u, weight))
        return runs

    def _named_goals(self, part: int) -> Iterator[str]:
        """Each stack is written as what it adds to one that has a name."""
        for place, goal in enumerate(self._goals):
            for stack in (goal.stack.below, goal.stack):
                if stack is None or stack.name:
                    continue
                added, count, known = 0, 0, stack
                while not known.name and known.below:
                    added, count, known = (
                        added | known.code << count,
                        count + self._width,
                        known.below,
                    )
                stack.name = f"facts{part}_{place}_{stack.depth}"
                total = f"Nat.add (Nat.shiftLeft {known.name} {natural(count)}) {natural(added)}"
                yield f"noncomputable def {stack.name} := {total}"
        goals = [
            f"Prod.mk {goal.stack.name} {natural(goal.left)}" for goal in reversed(self._goals)
        ]
        yield f"noncomputable def goals{part} : List System.Goal := {listing(goals)}"

    def _steps(self) -> Iterator[tuple[int, int]]:
        """Each step with the number of facts in its sums. It comes once the goals are changed."""
        for step in self._it.steps:
            yield from self._lemmas_of(self._goals[-1].new)
            stack, left, _ = self._goals[-1] = self._goals[-1]._replace(new=[])
            if isinstance(step, Lemma):
                yield from self._lemma(step)
            elif isinstance(step, Leaf):
                yield self._leaf(step.sum)
            elif isinstance(step, Suppose):
                inner = _Goal(self._pushed(stack, step.facts[::-1]), left, step.facts)
                self._goals[-1:] = [_Goal(stack, left ^ 1 << step.clause, []), inner]
                yield self._step(_SUPPOSE, step.clause), len(step.facts)
            else:
                yield self._split(*step)

    def _lemmas_of(self, facts: list[Fact]) -> Iterator[tuple[int, int]]:
        for fact in facts:
            for lemma in fact.lemmas.values():
                yield from self._lemma(lemma)

    def _lemma(self, lemma: Lemma) -> Iterator[tuple[int, int]]:
        fact, rival, phases = lemma
        if fact in self._used:
            yield from self._proof(fact, rival, phases)
            self._goals[-1] = self._goals[-1]._replace(new=[])
        yield from self._lemmas_of([fact])

    def _has_lemmas(self, fact: Fact) -> bool:
        return any(f in self._used or self._has_lemmas(f) for f, *_ in fact.lemmas.values())

    def _proof(
        self, fact: Fact, rival: Fact, phases: tuple[list[Fact], ...]
    ) -> Iterator[tuple[int, int]]:
        stack, left, _ = self._goals[-1]
        if self._has_lemmas(rival) or rival.says != fact.says.negation():
            yield self._split(rival, fact)
            yield from self._lemmas_of([rival])
            yield self._leaf(fact.premises[0])
        else:
            otherwise = self._pushed(stack, [rival])
            if phases:
                off, on = (
                    self._sum(total, self._pushed(otherwise, facts[::-1]))
                    for total, facts in zip(fact.premises, phases)
                )
                start = _HEAD + _length(fact.premises[1])
                kind, data = _PHASES, start | on << _HEAD | off << start
            else:
                kind, data = _LEMMA, self._sum(fact.premises[0], otherwise)
            self._goals[-1] = _Goal(self._pushed(stack, [fact]), left, [])
            yield self._step(kind, self.code(fact.says), data), sum(map(len, fact.premises))

    def _split(self, first: Fact, second: Fact) -> tuple[int, int]:
        stack, left, _ = self._goals.pop()
        self._goals += [_Goal(self._pushed(stack, [f]), left, [f]) for f in (second, first)]
        if first.says == second.says.negation():
            return self._step(_SPLIT, self.code(second.says)), 0
        return self._step(_BETWEEN, self.code(second.says), self.code(first.says)), 10

    def _leaf(self, total: Sum | None) -> tuple[int, int]:
        stack = self._goals.pop().stack
        return (
            (_CLOSE, 0)
            if total is None
            else (self._step(_LEAF, 0, self._sum(total, stack)), len(total))
        )

    def _step(self, kind: int, code: int, data: int = 0) -> int:
        return kind | (code | data << self._width) << _HEAD

    def _sum(self, total: Sum, stack: _Stack) -> int:
        bits, packed = _bits(total), 0
        for fact, weight in reversed(total):
            packed = packed << bits + _HEAD | weight << _HEAD | stack.depth - self._places[fact]
        return len(total) - 1 | (bits | packed << _HEAD) << _HEAD

    def _pushed(self, stack: _Stack, facts: list[Fact]) -> _Stack:
        for fact in facts:
            stack = _Stack(self.code(fact.says), stack, stack.depth + 1)
            self._places[fact] = stack.depth
        return stack


def _used_facts(refutation: Refutation) -> tuple[set[Fact], list[Sum]]:
    """Those that the leaves rest on, and all the sums on the way."""
    used: set[Fact] = set()
    sums = [step.sum for step in refutation.steps if isinstance(step, Leaf) and step.sum]
    for total in in_time(sums):  # The list grows as it is read.
        for fact, _ in total:
            if fact not in used:
                used.add(fact)
                sums += fact.premises
    return used, sums


def _signed(value: int) -> int:
    return 2 * abs(value) + (value < 0)


def _bits(total: Sum) -> int:
    return max(weight for _, weight in total).bit_length()


def _length(total: Sum) -> int:
    return 2 * _HEAD + len(total) * (_HEAD + _bits(total))


def _table(start: int, stop: int) -> str:
    if stop == start + 1:
        return f"(Lean.RArray.leaf v{start})"
    middle = (start + stop) // 2
    return f"(Lean.RArray.branch {natural(middle)} {_table(start, middle)} {_table(middle, stop)})"
