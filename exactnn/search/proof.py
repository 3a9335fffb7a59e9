"""Proving that a case of a certificate has no point: the same search, with its log kept.

It runs on the checker's own variables, so that both number the gates and the rows alike.
"""

from collections.abc import Iterator
from fractions import Fraction
from itertools import chain, pairwise

import numpy as np

from exactnn.base.budget import Budget
from exactnn.certificates.networks.circuit import Circuit, variables
from exactnn.certificates.networks.reading import Case
from exactnn.certificates.networks.steps import first_rows
from exactnn.lp.rows import maximize_rows
from exactnn.relaxation import records as r
from exactnn.relaxation.system import AffineForm, Range, System, in_stages
from exactnn.runtime.jobs import Resources
from exactnn.search import choice
from exactnn.search.log import Writer
from exactnn.search.problem import Clause, Problem
from exactnn.search.running import SearchJob
from exactnn.search.steps import Step, Steps
from exactnn.search.walked_proof import walked

_KINDS = {"linear": r.LINEAR, "relu": r.RELU, "step": r.STEP}


def refute(circuit: Circuit, case: Case, resources: Resources) -> Iterator[Step]:
    """The tree of a case that is known to have no point. It is written as it is read."""
    if case.domain.points is not None:
        return iter(())
    if case.domain.has_empty_box or not case.clauses:
        return iter([["close"]])
    if (steps := walked(circuit, case, resources)) is not None:
        return steps
    first, starts, later = circuit.first_gate, first_rows(circuit, case), variables(circuit, case)
    kinds = [r.INPUT] * first + [_KINDS[each.kind] for each in later]
    rows: list[AffineForm] = [{} for _ in range(first)]
    rows += [each.terms for each in later]  # type: ignore[misc]
    denominators = {v: each.denominator for v, each in enumerate(later, first)}
    opening: list[Step] = []
    if not all(case.clauses):  # The constant 0 is the margin of a clause with no constraints.
        rows, kinds, opening = [*rows, {}], [*kinds, r.LINEAR], [["define", []]]
    where = range(len(circuit.sums), starts[0])
    for v in where:
        rows[v] = {read: Fraction(top, denominators[v]) for read, top in rows[v].items()}
        del denominators[v]
    ranges = {v: Range.of_ends(*ends) for v, ends in enumerate(case.domain.box, 1)}
    ranges |= {v: Range(0, is_low_open=row.strict) for v, row in zip(where, case.domain.where)}
    boxing = list(
        _bound_inputs(Steps(range(len(rows)), first), rows, where, ranges, resources.budget)
    )
    if boxing and not boxing[-1][-1]:
        return iter(boxing)
    blocks, order = in_stages(first, rows, range(first, len(rows)), denominators=denominators)
    number = {old: new for new, old in enumerate(order)}
    system = System(
        first,
        blocks,
        np.array(kinds)[order],
        {number[v]: known for v, known in ranges.items()},
        frozenset(map(number.__getitem__, where)),
    )
    clauses = (Clause(tuple(range(a, b)) or (len(rows) - 1,)) for a, b in pairwise(starts))
    strict = (v for v, row in enumerate(chain(*case.clauses), starts[0]) if row.strict)
    given = Problem(
        system,
        tuple(clause.renumbered(number.__getitem__) for clause in clauses),
        frozenset(map(number.__getitem__, strict)),
        None if case.domain.step is None else Fraction(case.domain.step),
    ).with_quanta()
    rounded = {v: known for v, known in given.system.ranges.items() if known != system.ranges[v]}
    boxing += [Steps(order, first).bound({}, {}, rounded)] if rounded else []
    if given.is_empty:
        return chain(opening, boxing, [["close"]])
    problem, structure = choice.structured(given)
    writer = Writer(given.system, order, problem, structure)
    tree = iter([["close"]]) if problem.is_empty else _searched(problem, writer, resources)
    return chain(opening, writer.definitions(), boxing, writer.facts(), tree)


def _searched(problem: Problem, writer: Writer, resources: Resources) -> Iterator[Step]:
    job = SearchJob(choice.search_for(problem, writer=writer))
    job.finish(resources)
    assert job.found.best is None, "a claim that was found true has no counterexample"
    return writer.tree(job.found.pieces)


def _bound_inputs(
    steps: Steps, rows: list[AffineForm], where: range, ranges: dict[int, Range], budget: Budget
) -> Iterator[Step]:
    """Narrow the inputs' ranges by the domain's rows. A last step may show the domain empty."""
    for variable in where:
        if len(terms := [term for term in rows[variable].items() if term[0]]) == 1:
            ((read, weight),) = terms
            side = Range(Fraction(-rows[variable].get(0, 0), max(weight, -weight)))
            ranges[read] &= (side := side if weight > 0 else -side)
            yield steps.bound({}, {variable: 1}, {read: side})
    inputs = [v for v in ranges if v not in where]
    if not where or any(ranges[v].is_empty for v in inputs):
        return
    matrix = [[*(-rows[v].get(k, 0) for k in inputs), rows[v].get(0, 0)] for v in where]
    for variable in inputs:
        for sign, side in ((1, ranges[variable]), (-1, -ranges[variable])):
            if isinstance(side.high, float):
                found = maximize_rows(
                    [sign * (k == variable) for k in inputs], matrix, budget=budget
                )
                if found.status == "unbounded":
                    return
                multipliers = {where[row]: m for row, m in found.multipliers.items()}
                if found.status == "infeasible":
                    yield steps.bound({}, multipliers)
                    return
                side = Range(high=found.value) if sign > 0 else Range(-found.value)
                ranges[variable] &= side
                yield steps.bound({}, multipliers, {variable: side})
