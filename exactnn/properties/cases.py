"""The disjunctive normal form of a formula, grouped into cases by the constraints on the inputs."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import chain, product
from typing import NamedTuple

from exactnn.base.errors import LimitError
from exactnn.base.memory import collector_paused
from exactnn.exact.linear import primitive
from exactnn.geometry.finite import FiniteSet
from exactnn.geometry.sets import Box, Polyhedron
from exactnn.properties.constraint import Constraint, Formula

MAX_CLAUSES = 100_000
"""The most conjunctions that multiplying out a formula may give."""

MAX_NORMAL_SIZE = 4_000_000
"""The most constraints in those conjunctions."""

MAX_DOMAIN_SIZE = 20_000_000
"""The most numbers in all the cases' domains. An end of a box takes the room of five."""

Clause = tuple[Constraint, ...]


class Case(NamedTuple):
    """The inputs of the domain that, with their outputs, meet all of at least one clause."""

    domain: Polyhedron | FiniteSet
    clauses: tuple[Clause, ...]

    def is_met(self, x: Sequence[Fraction], y: Sequence[Fraction]) -> bool:
        in_a_clause = any(all(each.is_met(x, y) for each in clause) for clause in self.clauses)
        return in_a_clause and x in self.domain


class _HashedOnce(Constraint):
    """A constraint that caches its hash: it is in very many cases, and Fractions hash slowly."""

    @cached_property
    def _hash(self) -> int:
        return tuple.__hash__(self)

    def __hash__(self) -> int:
        return self._hash


class _Term(NamedTuple):
    """A case whose domain is still a list of constraints."""

    on_inputs: Clause
    clauses: list[Clause]


@collector_paused()
def normal_form(formula: Formula, domain: Polyhedron) -> tuple[Case, ...]:
    """Cases whose union is the part of the domain where the formula holds.

    Cases that read the same constraints on the inputs are one. An empty box is left out.
    """
    clause_count, size = _measure(formula, False)
    if clause_count > MAX_CLAUSES or size > MAX_NORMAL_SIZE:
        raise LimitError(
            f"multiplied out, the condition is past the limit of {MAX_CLAUSES:,} alternatives "
            f"or of {MAX_NORMAL_SIZE:,} constraints"
        )
    merged: dict[Clause, list[Clause]] = {}
    for term in _terms(formula, False):
        merged.setdefault(term.on_inputs, []).extend(term.clauses)
    check_domain_size(sum(domain_size(domain, given) for given in merged))
    cases = [Case(restricted(domain, given), tuple(clauses)) for given, clauses in merged.items()]
    return tuple(c for c in cases if not (isinstance(c.domain, Box) and c.domain.is_empty))


def _measure(formula: Formula, negated: bool) -> tuple[int, int]:
    """The most conjunctions and constraints at any stage of multiplying out, up to the limits."""
    if isinstance(formula, Constraint):
        return 1, 1
    if formula.word == "not":
        return _measure(formula.parts[0], not negated)
    count, size = (1, 0) if (formula.word == "and") != negated else (0, 0)
    for part in formula.parts:
        part_count, part_size = _measure(part, negated)
        if (formula.word == "and") != negated:
            count, size = count * part_count, size * part_count + count * part_size
        else:
            count, size = count + part_count, size + part_size
        if count > MAX_CLAUSES or size > MAX_NORMAL_SIZE:
            break
    return max(count, 1), size


def _terms(formula: Formula, negated: bool) -> list[_Term]:
    if isinstance(formula, Constraint):
        atom = ~formula if negated else formula
        if atom.outputs:
            return [_Term((), [(atom,)])]
        if atom.inputs:
            return [_Term((_HashedOnce(*atom),), [()])]
        return [_Term((), [()])] if atom.is_met((), ()) else []
    if formula.word == "not":
        return _terms(formula.parts[0], not negated)
    parts = [_terms(part, negated) for part in formula.parts]
    if (formula.word == "and") != negated:
        return _multiplied_out(parts)
    anywhere = [c for term in chain(*parts) if not term.on_inputs for c in term.clauses]
    somewhere = [term for term in chain(*parts) if term.on_inputs]
    return [*somewhere, _Term((), anywhere)] if anywhere else somewhere


def _multiplied_out(parts: list[list[_Term]]) -> list[_Term]:
    found = []
    for choice in product(*parts):
        on_inputs = tuple(chain.from_iterable(term.on_inputs for term in choice))
        alternatives = [term.clauses for term in choice if term.clauses != [()]]
        found.append(_Term(on_inputs, [tuple(chain(*each)) for each in product(*alternatives)]))
    return found


def is_bound(constraint: Constraint) -> bool:
    return len(constraint.inputs) == 1 and not constraint.strict


def domain_size(within: Polyhedron, constraints: Sequence[Constraint]) -> int:
    """A box has two ends for each input, but any other polyhedron has dense rows."""
    count = within.ambient_dimension
    if not isinstance(within, Box):
        return (len(constraints) + len(within.rows)) * count
    if all(map(is_bound, constraints)):
        return 10 * count
    ends = sum(end is not None for end in within.lows + within.highs)
    return (10 + len(constraints) + ends) * count


def check_domain_size(size: int) -> None:
    if size > MAX_DOMAIN_SIZE:
        raise LimitError(f"the input sets are past the limit of {MAX_DOMAIN_SIZE:,} numbers")


def restricted(domain: Polyhedron, constraints: Sequence[Constraint]) -> Polyhedron:
    """The part of the domain that meets constraints on the inputs: a Box wherever it can be."""
    if not constraints:
        return domain
    if isinstance(domain, Box):
        domain = _tightened(domain, filter(is_bound, constraints))
        constraints = [each for each in constraints if not is_bound(each)]
        if not constraints or domain.is_empty:
            return domain
    count = domain.ambient_dimension
    further = [_integer_row(each, count) for each in constraints]
    strict = sum(each.strict << k for k, each in enumerate(constraints, len(domain.rows)))
    return Polyhedron.of_rows(
        [*domain.rows, *further], count, domain.strict | strict, names=domain.names
    )


def _integer_row(constraint: Constraint, count: int) -> tuple[int, ...]:
    bias, *weights = primitive([constraint.bias, *(weight for _, weight in constraint.inputs)])
    row = [0] * count
    for (axis, _), weight in zip(constraint.inputs, weights):
        row[axis] = weight
    return (bias, *row)


def _tightened(box: Box, bounds: Iterable[Constraint]) -> Box:
    lows, highs = list(box.lows), list(box.highs)
    for axis, is_low, end in map(_end, bounds):
        low, high = lows[axis], highs[axis]
        if is_low:
            lows[axis] = end if low is None else max(low, end)
        else:
            highs[axis] = end if high is None else min(high, end)
    return Box.of_bounds(lows, highs).with_names(box.names)


@lru_cache(maxsize=1024)
def _end(bound: Constraint) -> tuple[int, bool, Fraction]:
    """The axis of a bound, whether it is a lower one, and where it is."""
    ((axis, weight),) = bound.inputs
    return axis, weight > 0, -bound.bias / weight
