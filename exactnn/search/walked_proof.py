"""Proving that a case has no point by the cell engine's log, where bounds could not prune."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby, islice
from math import lcm

import numpy as np

from exactnn.base.budget import Budget
from exactnn.cells.log import LoggedWalk
from exactnn.cells.proving import Claim
from exactnn.cells.reasons import Reason
from exactnn.cells.running import stream
from exactnn.cells.walk import Walk
from exactnn.certificates.networks import circuit as checker
from exactnn.certificates.networks.reading import Case
from exactnn.circuit.circuit import Circuit, Gate, Stage, Sums
from exactnn.exact.linear import primitive
from exactnn.exact.rationals import Rationals, narrowed
from exactnn.geometry.homogeneous import Row
from exactnn.geometry.sets import Polyhedron
from exactnn.runtime.jobs import Resources
from exactnn.search import choice
from exactnn.search.steps import Step, Steps

_DEEPEST = 200
"""Stages. A reason asks for those of the stage before by recursion."""
_FEW_CELLS_UNBOUNDED, _FEW_CELLS_OF_STEPS = 20_000, 2_000
"""With more, a claim that is no equation is left to the search, which may yet prune."""
_REMEMBERED_STEPS = 2**16


def walked(circuit: checker.Circuit, case: Case, resources: Resources) -> Iterator[Step] | None:
    """The tree of a case that is known to have no point, or None if it is left to the search."""
    first, forced = circuit.first_gate, choice.walks_for_proof(circuit.first_gate - 1)
    if forced is False or case.domain.is_discrete:
        return None
    later = checker.variables(circuit, case)
    gates, outputs = later[: len(circuit.sums) - first], later[len(circuit.sums) - first :]
    numbered = iter(enumerate(outputs))
    where, *clauses = (
        [(k, row.strict) for row, (k, _) in zip(rows, numbered)]
        for rows in (case.domain.where, *case.clauses)
    )
    claim = Claim(_box_rows(case), where, clauses)
    rows = [tuple(each.terms.get(v, 0) for v in range(first)) for each in outputs[: len(where)]]
    strict = sum(is_strict << k for k, is_strict in where)
    domain = Polyhedron.of_rows([*map(primitive, rows), *claim.box], first - 1, strict)
    stages = _stages_read(first, gates, outputs)
    has_steps = any(later[v - first].kind == "step" for stage in stages for v in stage)
    is_certain = forced or _is_equation(claim, outputs)
    if not (is_certain or has_steps or not domain.is_bounded):
        return None
    if len(stages) > _DEEPEST or domain.is_empty:
        return None
    numbers = [*range(first), *(v for stage in stages for v in stage)]
    job = LoggedWalk(_circuit(first, later, stages, numbers, outputs), domain, claim)
    few = _FEW_CELLS_OF_STEPS if domain.is_bounded else _FEW_CELLS_UNBOUNDED
    if not (is_certain or _has_at_most(job.walk, few, resources.budget)):
        return None
    job.run(resources)
    choice.note_work(Counter({"logged cells": job.count}))
    return _steps(job, Steps([*numbers, *range(len(circuit.sums), first + len(later))], first))


def _box_rows(case: Case) -> list[Row]:
    box = case.domain.box
    return [
        primitive([-sign * end, *(sign * (k == axis) for k in range(len(box)))])
        for axis, ends in enumerate(box)
        for sign, end in zip((1, -1), ends)
        if end is not None
    ]


def _is_equation(claim: Claim, outputs: Sequence[checker.Variable]) -> bool:
    """Whether the clauses say that some forms are not zero, whatever their signs."""
    if not all(len(clause) == 1 and clause[0][1] for clause in claim.clauses):
        return False
    margins = [outputs[clause[0][0]].terms.items() for clause in claim.clauses]
    return {*map(frozenset, margins)} == {frozenset((v, -w) for v, w in m) for m in margins}


def _has_at_most(walk: Walk, cells: int, budget: Budget) -> bool:
    return all((cells := cells - len(batch)) >= 0 for batch in stream(walk, budget))


def _stages_read(
    first: int, gates: Sequence[checker.Variable], outputs: Sequence[checker.Variable]
) -> list[list[int]]:
    """The gates that the outputs depend on, by depth. Others would only cut the cells finer."""
    read = {v for each in outputs for v in each.terms}
    for v in reversed(range(first, first + len(gates))):
        read.update(gates[v - first].terms if v in read else ())
    depths = dict.fromkeys(range(first), 0)
    for v in sorted(read - depths.keys()):
        depths[v] = 1 + max(map(depths.__getitem__, gates[v - first].terms))
    order = sorted(islice(depths, first, None), key=depths.__getitem__)
    return [list(stage) for _, stage in groupby(order, depths.__getitem__)]


def _circuit(
    first: int,
    later: Sequence[checker.Variable],
    stages: list[list[int]],
    numbers: list[int],
    outputs: Sequence[checker.Variable],
) -> Circuit:
    """Its column k is the checker's variable ``numbers[k]``."""
    columns = {v: column for column, v in enumerate(numbers)}

    def sums(members: Sequence[checker.Variable]) -> Sums:
        read = sorted({0}.union(*(each.terms for each in members)), key=columns.__getitem__)
        places = {v: place for place, v in enumerate(read)}
        bottom = lcm(*(each.denominator for each in members))
        matrix = np.zeros((len(members), len(read)), dtype=object)
        for row, (_, terms, own) in zip(matrix, members):
            row[[places[v] for v in terms]] = [w * (bottom // own) for w in terms.values()]
        return Sums(np.array([columns[v] for v in read]), Rationals(narrowed(matrix), bottom))

    def stage(members: list[checker.Variable]) -> Stage:
        return Stage(
            sums(members), tuple(Gate("step" if m.kind == "step" else "relu") for m in members)
        )

    built = tuple(stage([later[v - first] for v in each]) for each in stages)
    no_units = np.zeros(0, dtype=np.int64)
    return Circuit(first - 1, built, sums(outputs), no_units, no_units, {})


def _steps(job: LoggedWalk, steps: Steps) -> Iterator[Step]:
    circuit, numbers = job.walk.circuit, steps.numbers
    count = circuit.starts[-1]
    on = [">" if gate.kind == "step" else ">=" for stage in circuit.stages for gate in stage.gates]

    @lru_cache(_REMEMBERED_STEPS)
    def listed(multipliers: tuple[tuple[int, int], ...]) -> list[int | str]:
        return steps.bound({}, dict(multipliers))[4]

    def bound(reason: Reason, *said: int | str) -> Step:
        rule = "intervals" if reason.is_complete else "usual"
        return ["bound", rule, 0, [], listed(reason.multipliers).copy(), list(said)]

    for reasons, gate in job.nodes():
        for fact, reason in reasons.items():
            if fact < count:
                yield bound(reason, numbers[fact], on[fact - circuit.starts[0]], 0)
            elif fact < 2 * count:
                yield bound(reason, numbers[fact - count], "<=", 0)
            else:
                yield ["suppose", fact - 2 * count]
                yield bound(reason)
        if gate is not None:
            yield ["split", numbers[gate], "<=", 0] if gate else ["close"]
