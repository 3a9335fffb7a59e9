"""What each kind of certificate about networks states in Lean."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

from exactnn.base.budget import enforced_budget
from exactnn.base.result import Json
from exactnn.certificates.fields import Number, number, vector
from exactnn.certificates.lean import terms
from exactnn.certificates.lean.networks import (
    NO_HINTS,
    HintedCircuit,
    Hints,
    NamedNetwork,
    Program,
    constraint,
    within,
)
from exactnn.certificates.lean.pieces import Piece, Theorem, at_points, everywhere, holds
from exactnn.certificates.lean.rays import Ray, Stretch, fed_by
from exactnn.certificates.lean.terms import Names, Term, applied, constant, linear, relation
from exactnn.certificates.networks.claims import CLAIMS, is_met, trees_of
from exactnn.certificates.networks.reading import Case, read_domain
from exactnn.certificates.networks.steps import numbered
from exactnn.certificates.networks.witnesses import matched_inputs

KINDS = ("optimum", "bounds", "comparison", "property")


class _Values(NamedTuple):
    inputs: list[Term]
    outputs: list[Term]
    """Those of the first network, and then any of the second."""
    program: Program


class _Subject:
    """The networks and the domains of a claim. ``suffix`` sets their names apart from others."""

    def __init__(self, certificate: Json, suffix: str) -> None:
        self.certificate, self._suffix = certificate, suffix
        is_pair = len(certificate["networks"]) == 2
        titles = [name + suffix for name in (("first", "second") if is_pair else ("network",))]
        self._named = list(map(NamedNetwork, titles, certificate["networks"]))
        self.networks = [named.network for named in self._named]
        inputs = certificate["inputs"] if is_pair else self.networks[0].inputs
        places, names = {name: k for k, name in enumerate(inputs)}, Names()
        pairs = zip(self.networks, self.networks[::-1])
        self._reads = [[places[x] for x in matched_inputs(*pair)] for pair in pairs]
        self.inputs = list(map(names.new, inputs))
        self.definitions = [text for named in self._named for text in named.definitions]
        unsettled = {key: each for key, each in certificate.items() if key != "counterexample"}
        self.cases = CLAIMS[certificate["kind"]](unsettled).cases
        self._domains: list[str] = []

    def lowered(self) -> HintedCircuit:
        circuit = HintedCircuit(len(self.inputs))
        for network, reads in zip(self.networks, self._reads):
            circuit.add(network, reads)
        return circuit

    def values(
        self, shown: Sequence[Term], circuit: HintedCircuit | None = None, ray: Ray | None = None
    ) -> _Values:
        """The inputs are written as ``shown``. On a ray they are functions of one variable."""
        program = Program(len(shown) if ray is None else 1, circuit)
        places = range(len(shown)) if ray is None else program.add_ray(ray)
        found = []
        for named, reads in zip(self._named, self._reads):
            text = applied(named.name, [shown[k] for k in reads])
            outputs = program.add(named, [places[k] for k in reads], text)
            found += [(v, f"{text} {k}" if outputs[1:] else text) for k, v in enumerate(outputs)]
        inputs = [program.value(v, term.text, term.level) for v, term in zip(places, shown)]
        return _Values(inputs, [program.value(*each, terms.CALL) for each in found], program)

    def define(self, case: Case) -> str:
        """The name of a case's domain: a predicate, or a list of points."""
        domain, place = case.domain, f"_{len(self._domains) + 1}" * (len(self.cases) > 1)
        name = ("domain" if domain.points is None else "points") + self._suffix + place
        if domain.points is None:
            text = within(domain, [Term(x, "") for x in self.inputs], NO_HINTS).text
            self.definitions.append(
                f"def {name}{terms.parameters(self.inputs)} : Prop :=\n    {text}"
            )
        else:
            rows = [
                f"[{', '.join(terms.numeral(x).text for x in point)}]" for point in domain.points
            ]
            self.definitions.append(f"def {name} : List (List K) :=\n  {terms.listing(rows)}")
        self._domains.append(name)
        return name


_Goal = Callable[[_Values, Hints], Term]
"""What is claimed of a point. It asks for hints in the order of the clauses that deny it."""


def theorem(certificate: Json, suffix: str) -> Theorem:
    subject, kind = _Subject(certificate, suffix), certificate["kind"]
    cases = subject.cases
    if kind == "optimum" and not cases:
        cases = [Case(read_domain(certificate["domain"], len(subject.inputs)), [])]
    goals = [partial(_GOALS[kind], certificate, case) for case in cases]
    names = list(map(subject.define, cases))
    if "counterexample" in certificate and kind in ("comparison", "property"):
        point = vector(certificate["counterexample"], None, "the counterexample")
        circuit = subject.lowered()
        k = next(
            k
            for k, case in enumerate(cases)
            if case.domain.allows(point) and is_met(circuit, case, point)
        )
        pieces = _at_point(
            subject, cases[k], names[k], point, lambda *given: terms.negation(goals[k](*given))
        )
        return Theorem(subject.definitions, pieces)
    trees = trees_of(certificate, subject.cases, enforced_budget())
    pieces = [
        _on_domain(subject, case, name, goal, tree)
        for (case, tree), name, goal in zip(trees, names, goals)
    ]
    if kind == "optimum":
        pieces += _reached(subject, cases[0], names[0])
    return Theorem(subject.definitions, pieces)


def _on_domain(subject: _Subject, case: Case, name: str, goal: _Goal, tree: Iterable[Any]) -> Piece:
    shown, start = [Term(x, "") for x in subject.inputs], terms.for_all(subject.inputs)
    if case.domain.points is not None:
        values = subject.values(shown)
        said = goal(values, NO_HINTS)
        statement = f"{start}[{', '.join(subject.inputs)}] ∈ {name} (K := K) →\n    {said.text}"
        return at_points(statement, case.domain.points, values.program, said, subject.inputs)
    circuit = subject.lowered()
    values = subject.values(shown, circuit)

    def formulas(root: Hints, clauses: Hints) -> tuple[Term, Term]:
        return within(case.domain, values.inputs, root), goal(values, clauses)

    steps = (step for _, step in numbered(tree, subject.certificate["version"], circuit, case))
    statement = f"{start}{applied(name, shown)} →\n    {goal(values, NO_HINTS).text}"
    return everywhere(statement, subject.inputs, values.program, formulas, circuit, case, steps)


def _at_point(
    subject: _Subject, case: Case, name: str, point: list[Number], goal: _Goal
) -> list[Piece]:
    """That a point is in the domain, and that the goal holds there."""
    shown = list(map(constant, point))
    values = subject.values(shown)
    said = goal(values, NO_HINTS)
    if case.domain.points is None:
        inside = within(case.domain, values.inputs, NO_HINTS)
        said = terms.every([Term(applied(name, shown), inside.data, terms.CALL), said])
        return [at_points(said.text, [point], values.program, said)]
    listed = f"[{', '.join(x.text for x in shown)}] ∈ {name} (K := K)"
    proof = holds(
        listed, f"exact List.mem_of_getElem? (i := {case.domain.points.index(point)}) (by rfl)"
    )
    return [Piece(listed, [proof]), at_points(said.text, [point], values.program, said)]


def _reached(subject: _Subject, case: Case, name: str) -> list[Piece]:
    """The point of an optimum, or the ray along which it is approached or passed."""
    certificate = subject.certificate
    point = vector(certificate["point"], None, "the point")
    if certificate["status"] == "attained":
        value = constant(number(certificate["value"]))
        return _at_point(
            subject,
            case,
            name,
            point,
            lambda values, hints: relation(_objective(certificate, values), "=", value, hints),
        )
    direction, weights = (vector(certificate[key], None, key) for key in ("direction", "weights"))
    ray, circuit = list(zip(point, direction)), HintedCircuit(1)
    circuit.add(fed_by(ray, subject.networks[0]), [0])
    stretch = Stretch(circuit, case.domain, weights, is_far=certificate["status"] == "unbounded")
    shown = [linear([(d, Term("t", "")), (x, None)]) for x, d in ray]
    values = subject.values(shown, circuit, ray)
    t = values.program.value(0, "t")

    def formulas(root: Hints, clauses: Hints) -> tuple[Term, Term]:
        inside = Term(
            applied(name, shown), within(case.domain, values.inputs, clauses).data, terms.CALL
        )
        line = linear([(stretch.slope, t), (stretch.start, None)])
        along = relation(_objective(certificate, values), "=", line, clauses)
        return within(stretch.case.domain, [t], root), terms.every([inside, along])

    statement = "∀ t : K, {} →\n    {}".format(
        *(each.text for each in formulas(NO_HINTS, NO_HINTS))
    )
    return [
        everywhere(
            statement, ["t"], values.program, formulas, circuit, stretch.case, stretch.steps()
        )
    ]


def _objective(certificate: Json, values: _Values) -> Term:
    return linear(zip(map(number, certificate["weights"]), values.outputs))


def _optimum(certificate: Json, _: Case, values: _Values, hints: Hints) -> Term:
    sides = [_objective(certificate, values), constant(number(certificate["value"]))]
    low, high = sides if certificate["sense"] == "maximum" else sides[::-1]
    return relation(low, "≤" if certificate["status"] == "attained" else "<", high, hints)


def _bounds(certificate: Json, _: Case, values: _Values, hints: Hints) -> Term:
    output, low, high = _objective(certificate, values), certificate["low"], certificate["high"]
    said = [] if low is None else [relation(constant(number(low)), "≤", output, hints)]
    said += [] if high is None else [relation(output, "≤", constant(number(high)), hints)]
    return terms.every(said)


def _comparison(certificate: Json, _: Case, values: _Values, hints: Hints) -> Term:
    sign, half = "=" if certificate["relation"] == "==" else "≤", len(values.outputs) // 2
    pairs = zip(values.outputs[:half], values.outputs[half:])
    return terms.every([relation(first, sign, second, hints) for first, second in pairs])


def _property(_: Json, case: Case, values: _Values, hints: Hints) -> Term:
    clauses = [
        [constraint(each, values.inputs, values.outputs, hints) for each in clause]
        for clause in case.clauses
    ]
    return terms.negation(terms.some(list(map(terms.every, clauses))))


_GOALS = {"optimum": _optimum, "bounds": _bounds, "comparison": _comparison, "property": _property}
