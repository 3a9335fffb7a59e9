"""The claims about networks. Each comes down to a point, or to cases that have none, or both."""

import itertools
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from exactnn.base.budget import Budget
from exactnn.base.numerals import format_linear, format_names, format_point, format_readable
from exactnn.base.result import Json
from exactnn.certificates.fields import (
    Number,
    choice,
    demand,
    field,
    in_time,
    items,
    number,
    texts,
    vector,
)
from exactnn.certificates.networks import words
from exactnn.certificates.networks.circuit import Circuit, Position
from exactnn.certificates.networks.reading import (
    Case,
    Constraint,
    Domain,
    Network,
    read_domain,
    read_network,
    read_property,
)
from exactnn.certificates.networks.trees import replay
from exactnn.certificates.streams import Trees

_REPORTED = 64
"""Steps between two reports of progress."""


class Claim(NamedTuple):
    """A statement that is true if none of the cases has a point."""

    statement: str
    circuit: Circuit
    cases: list[Case]


def check_claim(certificate: Json, budget: Budget, workers: int) -> str:
    statement, circuit, cases = CLAIMS[certificate["kind"]](certificate)
    for case, tree in trees_of(certificate, cases, budget):
        if case.domain.points is None:
            replay(circuit, case, tree, certificate["version"], workers)
        for done, point in enumerate(in_time(case.domain.points or ())):
            budget.report(done / len(case.domain.points or ()))
            demand(not _is_met(circuit, case, point), f"it fails at {format_point(point)}")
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
    status = choice(certificate, "status", ("attained", "approached", "unbounded"))
    sign, on = 1 if sense == "maximum" else -1, words.domain(domain, names)
    point = vector(field(certificate, "point"), len(names), "the point")
    way: list[Number] = [0] * len(names)
    if status != "attained":
        way = vector(field(certificate, "direction"), len(names), "the direction")
    ends: list[Any] = [[1, *point], [0, *way]]
    position = Position(circuit, *(ends[::-1] if status == "unbounded" else ends))
    is_inside = _all_hold(circuit, domain.constraints(), position)
    is_allowed = domain.allows(point) and not (domain.is_discrete and any(way))
    demand(is_inside and is_allowed, "the point or its direction leaves the domain")
    found = position.leading(circuit.form(_beyond(weights, 1, 0, strict=False)))
    along = f"{format_point(point)} + t*{format_point(way)}"
    if status == "unbounded":
        demand(sign * found > 0, "the output does not pass every bound along the ray")
        verb = "grows" if sign > 0 else "falls"
        return Claim(f"No {sense} on {on}: {subject} {verb} without bound at {along}.", circuit, [])
    value = number(field(certificate, "value"))
    demand(found == value, "the output at the point is not the value")
    better = Case(domain, [[_beyond(weights, sign, value, strict=status == "attained")]])
    shown = format_readable(value)
    statement = f"The {sense} of {subject} on {on} is {shown}, at {format_point(point)}."
    if status == "approached":
        stays = f"{subject} stays {'below' if sign > 0 else 'above'} {shown}"
        statement = f"No {sense} on {on}: {stays}, and tends to it at {along} as t falls to 0."
    return Claim(statement, circuit, [better])


def _bounds(certificate: Json) -> Claim:
    circuit, domain, weights, names, subject = _objective(certificate)
    clauses, said = [], []
    for key, sign, relation in (("low", -1, "at least"), ("high", 1, "at most")):
        if (given := field(certificate, key)) is not None:
            clauses.append([_beyond(weights, sign, number(given), strict=True)])
            said.append(f"{relation} {format_readable(number(given))}")
    demand(clauses, "there is no bound")
    statement = f"On {words.domain(domain, names)}, {subject} is {' and '.join(said)}."
    return Claim(statement, circuit, [Case(domain, clauses)])


def _comparison(certificate: Json) -> Claim:
    first, second = map(read_network, items(field(certificate, "networks"), 2, "'networks'"))
    count, names = len(first.outputs), texts(field(certificate, "inputs"), "the inputs")
    demand(count == len(second.outputs), "the networks differ in their number of outputs")
    read = matched_inputs(first, second), matched_inputs(second, first)
    demand(sorted(names) == sorted({*read[0], *read[1]}), "'inputs' are not the networks' inputs")
    circuit, places = Circuit(len(names)), {name: k for k, name in enumerate(names)}
    for network, own in zip((first, second), read):
        circuit.add(network, [places[name] for name in own])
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
    if has_points and not names == read[0] == read[1]:
        order = f"Points are written as ({', '.join(format_names(names))})."
        return claim._replace(statement=f"{claim.statement} {order}")
    return claim


def matched_inputs(network: Network, other: Network) -> list[str]:
    """Inputs go by their names, but x1, x2, ... go by position beside names of another kind."""
    is_unnamed = network.inputs == [f"x{k + 1}" for k in range(len(other.inputs))]
    is_other_named = not any(re.fullmatch("x[1-9][0-9]*", name) for name in other.inputs)
    return other.inputs if is_unnamed and is_other_named else network.inputs


def _property(certificate: Json) -> Claim:
    network, circuit = _lowered(certificate)
    cases = read_property(field(certificate, "property"), len(network.inputs), len(network.outputs))
    said = f"the network ({words.size(network)}) has no input {words.cases(cases, network.inputs)}"
    return _decided(certificate, said, circuit, cases)


def _decided(certificate: Json, said: str, circuit: Circuit, cases: list[Case]) -> Claim:
    if "counterexample" not in certificate:
        return Claim(f"True: {said}.", circuit, cases)
    point = vector(certificate["counterexample"], circuit.first_gate - 1, "the counterexample")
    is_met = any(case.domain.allows(point) and _is_met(circuit, case, point) for case in cases)
    demand(is_met, "the point is no counterexample")
    return Claim(f"False that {said}: it fails at {words.point(point)}.", circuit, [])


def _lowered(certificate: Json) -> tuple[Network, Circuit]:
    network = read_network(items(field(certificate, "networks"), 1, "'networks'")[0])
    circuit = Circuit(len(network.inputs))
    circuit.add(network, range(len(network.inputs)))
    return network, circuit


def _objective(certificate: Json) -> tuple[Circuit, Domain, list[Number], list[str], str]:
    network, circuit = _lowered(certificate)
    domain = read_domain(field(certificate, "domain"), len(network.inputs))
    weights = vector(field(certificate, "weights"), len(network.outputs), "the weights")
    output = format_linear(weights, map(words.output, range(len(weights))))
    subject = f"{'the output' if weights == [1] else output} of the network ({words.size(network)})"
    return circuit, domain, weights, network.inputs, subject


def _beyond(weights: list[Number], sign: int, value: Number, strict: bool) -> Constraint:
    """The weighted outputs are above the value, or with the sign -1 below it."""
    return Constraint({}, {k: sign * w for k, w in enumerate(weights)}, -sign * value, strict)


def _all_hold(circuit: Circuit, constraints: list[Constraint], position: Position) -> bool:
    return all(position.meets(circuit.form(each), each.strict) for each in constraints)


def _is_met(circuit: Circuit, case: Case, point: list[Number]) -> bool:
    position = Position(circuit, [1, *point], [0] * circuit.first_gate)
    return _all_hold(circuit, case.domain.constraints(), position) and any(
        _all_hold(circuit, clause, position) for clause in case.clauses
    )


CLAIMS: dict[str, Callable[[Json], Claim]] = {
    "optimum": _optimum,
    "bounds": _bounds,
    "comparison": _comparison,
    "property": _property,
}
"""For each kind, a function that confirms the certificate's point and returns what is left."""
