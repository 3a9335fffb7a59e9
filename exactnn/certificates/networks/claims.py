"""The claims about networks. Each comes down to a point, or to cases that have none, or both."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

from exactnn.base.budget import Budget
from exactnn.base.numerals import format_linear, format_point, format_readable
from exactnn.base.result import Json
from exactnn.certificates.fields import (
    Number,
    choice,
    demand,
    field,
    in_time,
    items,
    number,
    vector,
)
from exactnn.certificates.networks import measures, stability, words
from exactnn.certificates.networks.bends import check_no_shallow
from exactnn.certificates.networks.circuit import Circuit, Position
from exactnn.certificates.networks.reading import (
    Case,
    Constraint,
    Domain,
    Weights,
    read_domain,
    read_property,
)
from exactnn.certificates.networks.trees import replay
from exactnn.certificates.networks.witnesses import (
    Claim,
    all_hold,
    beyond,
    describe_extreme,
    lowered,
    lowered_pair,
    order_of_inputs,
    read_extreme,
)
from exactnn.certificates.streams import Trees

_REPORTED = 64
"""Steps between two reports of progress."""


def check_claim(certificate: Json, budget: Budget, workers: int) -> str:
    statement, circuit, cases = CLAIMS[certificate["kind"]](certificate)
    for case, tree in trees_of(certificate, cases, budget):
        if case.domain.points is None:
            replay(circuit, case, tree, certificate["version"], workers)
        for done, point in enumerate(in_time(case.domain.points or ())):
            budget.report(done / len(case.domain.points or ()))
            demand(not is_met(circuit, case, point), f"it fails at {format_point(point)}")
    return statement


def trees_of(certificate: Json, cases: list[Case], budget: Budget) -> Iterator[tuple[Case, Any]]:
    """Each case with its steps. Going through those reports the progress."""
    given, done = field(certificate, "trees"), 0
    is_stream = isinstance(given, Trees)
    listed = [] if is_stream else items(given, None, "'trees'")
    total = sum(len(tree) for tree in listed if isinstance(tree, list))

    def reported(tree: Any) -> Iterator[Any]:
        nonlocal done
        for step in tree if is_stream else items(tree, None, "a tree"):
            if done < _REPORTED or not done % _REPORTED:
                budget.report(given.share_read if is_stream else done / total)
            done += 1
            yield step

    for case, tree in itertools.zip_longest(cases, given, fillvalue=...):
        demand(case is not ... and tree is not ..., f"'trees' must be a list of {len(cases)}")
        yield case, reported(tree)  # type: ignore[misc]


def _optimum(certificate: Json) -> Claim:
    circuit, domain, weights, names, subject = _objective(certificate)
    sense = choice(certificate, "sense", ("maximum", "minimum"))
    found = read_extreme(certificate, circuit, domain, [weights], 1 if sense == "maximum" else -1)
    statement = describe_extreme(found, sense, subject, words.domain(domain, names))
    return Claim(statement, circuit, found.cases)


def _bounds(certificate: Json) -> Claim:
    circuit, domain, weights, names, subject = _objective(certificate)
    clauses, said = [], []
    for key, sign, relation in (("low", -1, "at least"), ("high", 1, "at most")):
        if (given := field(certificate, key)) is not None:
            clauses.append([beyond(weights, sign, number(given), strict=True)])
            said.append(f"{relation} {format_readable(number(given))}")
    demand(clauses, "there is no bound")
    statement = f"On {words.domain(domain, names)}, {subject} is {' and '.join(said)}."
    return Claim(statement, circuit, [Case(domain, clauses)])


def _comparison(certificate: Json) -> Claim:
    first, second, names, circuit = lowered_pair(certificate)
    count = len(first.outputs)
    is_equation = choice(certificate, "relation", ("==", "<=")) == "=="
    clauses = [
        [Constraint({}, {k: sign, count + k: -sign}, 0, True)]
        for k in range(count)
        for sign in ((1, -1) if is_equation else (1,))
    ]
    domain = read_domain(field(certificate, "domain"), len(names))
    relation = "equals" if is_equation else "is at most"
    said = f"the first network ({words.size(first)}) {relation} the second ({words.size(second)})"
    said += f" on {words.domain(domain, names)}"
    claim = _decided(certificate, said, circuit, [Case(domain, clauses)])
    has_points = domain.points is not None or "counterexample" in certificate
    order = order_of_inputs(first, second, names) * has_points
    return claim._replace(statement=claim.statement + order)


def _property(certificate: Json) -> Claim:
    network, circuit = lowered(certificate)
    cases = read_property(field(certificate, "property"), len(network.inputs), len(network.outputs))
    said = f"the network ({words.size(network)}) has no input {words.cases(cases, network.inputs)}"
    return _decided(certificate, said, circuit, cases)


def _decided(certificate: Json, said: str, circuit: Circuit, cases: list[Case]) -> Claim:
    if "counterexample" not in certificate:
        return Claim(f"True: {said}.", circuit, cases)
    point = vector(certificate["counterexample"], circuit.first_gate - 1, "the counterexample")
    is_found = any(case.domain.allows(point) and is_met(circuit, case, point) for case in cases)
    demand(is_found, "the point is no counterexample")
    return Claim(f"False that {said}: it fails at {words.point(point)}.", circuit, [])


def _objective(certificate: Json) -> tuple[Circuit, Domain, Weights, list[str], str]:
    network, circuit = lowered(certificate)
    domain = read_domain(field(certificate, "domain"), len(network.inputs))
    weights = vector(field(certificate, "weights"), len(network.outputs), "the weights")
    output = format_linear(weights, map(words.output, range(len(weights))))
    subject = f"{'the output' if weights == [1] else output} of the network ({words.size(network)})"
    return circuit, domain, dict(enumerate(weights)), network.inputs, subject


def is_met(circuit: Circuit, case: Case, point: list[Number]) -> bool:
    position = Position(circuit, [1, *point], [0] * circuit.first_gate)
    return all_hold(circuit, case.domain.constraints(), position) and any(
        all_hold(circuit, clause, position) for clause in case.clauses
    )


def _no_shallow(certificate: Json) -> Claim:
    circuit, *_, subject = _objective(certificate)
    return Claim(check_no_shallow(certificate, circuit, subject), circuit, [])


CLAIMS: dict[str, Callable[[Json], Claim]] = {
    "no_shallow": _no_shallow,
    "optimum": _optimum,
    "bounds": _bounds,
    "comparison": _comparison,
    "property": _property,
    "ranges": measures.ranges,
    "gap": measures.gap,
    "distance": measures.distance,
    "stability": stability.stable_units,
}
"""For each kind, a function that confirms the certificate's point and returns what is left."""
