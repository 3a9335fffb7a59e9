"""The claim that a network is a linear combination of others, or that it is not.

A witness is checked by evaluation. Coefficients are checked by subtraction, and whatever gates do
not cancel need a comparison's proof that they add up to 0.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import groupby
from typing import Any, NamedTuple

from exactnn.base.budget import Budget
from exactnn.base.numerals import Verbatim, counted, format_linear, format_number
from exactnn.base.result import Json
from exactnn.certificates.fields import (
    VERSIONS,
    Number,
    choice,
    demand,
    field,
    in_time,
    number,
    position,
    texts,
    vector,
)
from exactnn.certificates.networks import words
from exactnn.certificates.networks.circuit import Circuit, Position
from exactnn.certificates.networks.claims import check_claim
from exactnn.certificates.networks.domains import confirm_domain, halfspaces
from exactnn.certificates.networks.forms import Form, combined
from exactnn.certificates.networks.orders import Orders
from exactnn.certificates.networks.reading import (
    Constraint,
    Domain,
    Network,
    read_domain,
    read_network,
)
from exactnn.certificates.networks.subjects import (
    as_json,
    keep_places,
    united_inputs,
)
from exactnn.certificates.networks.witnesses import matched_inputs


class _Question(NamedTuple):
    names: list[str]
    networks: list[Network]
    """f and then each g, with their inputs among the ``names``."""
    domain: Domain
    is_summed: bool

    def places(self, network: Network) -> list[int]:
        return [self.names.index(name) for name in network.inputs]


class Remainder(NamedTuple):
    """A network that must be 0 all over a domain, and a network that is, in JSON."""

    networks: list[Json]
    domain: Domain
    is_sorted: bool
    """Whether the domain is the sorted part of the claim's."""


def check_span(certificate: Json, budget: Budget, workers: int) -> str:
    asked = _read(certificate)
    count, on = len(asked.networks) - 1, words.domain(asked.domain, asked.names)
    said = f"the first network, f ({words.size(asked.networks[0])}),"
    meaning = " S sums over all orders of the inputs." * asked.is_summed
    if "witness" in certificate:
        _check_witness(asked, field(certificate, "witness", list))
        others = f"{'S[g] for ' * asked.is_summed}the {counted(count, 'other network')}"
        return f"Not in the span: on {on}, {said} is no linear combination of {others}.{meaning}"
    demand("counterexample" not in certificate, "a span has a witness, not a counterexample")
    if (left := remainder(certificate)) is not None:
        proof = field(certificate, "remainder", dict)
        held, axes = read_domain(field(proof, "domain"), len(asked.names)), range(len(asked.names))
        is_same = (
            halfspaces(held, axes) == halfspaces(left.domain, axes) and held[2:] == left.domain[2:]
        )
        demand(is_same, "the proof of the remainder is about another domain")
        demand("counterexample" not in proof, "the remainder is not 0")
        claim = {"kind": "comparison", "relation": "==", "inputs": asked.names}
        choice(proof, "version", VERSIONS)
        check_claim(proof | claim | {"networks": left.networks}, budget, workers)
    terms = [Verbatim(f"S[g{k + 1}]" if asked.is_summed else f"g{k + 1}") for k in range(count)]
    total = format_linear(vector(certificate["coefficients"], count, "the coefficients"), terms)
    return f"In the span: on {on}, {said} equals {total}, of the networks after it.{meaning}"


def _read(certificate: Json) -> _Question:
    names, networks = _paired(
        list(map(read_network, in_time(field(certificate, "networks", list))))
    )
    demand(networks, "there is no network")
    demand(
        texts(field(certificate, "inputs"), "the inputs") == names, "'inputs' are not the networks'"
    )
    demand(len({len(n.outputs) for n in networks}) == 1, "the networks differ in their outputs")
    domain = read_domain(field(certificate, "domain"), len(names))
    return _Question(
        names, networks, domain, choice(certificate, "symmetry", (None, "all")) == "all"
    )


def _paired(networks: list[Network]) -> tuple[list[str], list[Network]]:
    """The inputs that networks have between them. The certificate has no say in how they pair."""
    own = [network.inputs for network in networks]
    named = [names for names in own if names != [f"x{k + 1}" for k in range(len(names))]]
    networks = _matched(networks, united_inputs(named)) if named else networks
    return united_inputs([network.inputs for network in networks]), networks


def _matched(networks: Iterable[Network], names: list[str]) -> list[Network]:
    whole = Network(names, [], [])
    return [network._replace(inputs=matched_inputs(network, whole)) for network in networks]


def _check_witness(asked: _Question, witness: list[Any]) -> None:
    """A sum over all orders has the same value at a point as at that point sorted."""
    size, width = len(asked.names), len(asked.networks[0].outputs)
    plain, summed = Circuit(size), Orders(size, is_sorted=True)
    for place, network in enumerate(asked.networks):
        if place and asked.is_summed:
            summed.outputs += summed.summed(network)
        else:
            plain.add(network, asked.places(network))
    totals = [Fraction(0)] * len(asked.networks)
    for term in in_time(witness):
        point = vector(field(term, "point"), size, "a point")
        weight, output = (
            number(field(term, "weight")),
            position(field(term, "output"), width, "an output"),
        )
        here, there = _at(plain, point), _at(summed, sorted(point, reverse=True))
        is_inside = all(here.meets(plain.form(c), c.strict) for c in asked.domain.constraints())
        demand(is_inside and asked.domain.allows(point), "a point of the witness leaves the domain")
        values = [*map(here.leading, plain.outputs[output::width])]
        values += map(there.leading, summed.outputs[output::width])
        totals = [total + weight * value for total, value in zip(totals, values, strict=True)]
    demand(not any(totals[1:]), "the witness is not 0 for each of the other networks")
    demand(totals[0], "the witness is 0 for the first network too")


def _at(circuit: Circuit, point: list[Number]) -> Position:
    return Position(circuit, [1, *point], [0] * circuit.first_gate)


def remainder(certificate: Json) -> Remainder | None:
    """What is left of f minus the combination, if anything.

    Every point of a symmetric domain is some order of a sorted point of it. So it is enough that f,
    under each order, equals the combination on the sorted part.
    """
    asked = _read(certificate)
    (first, *others), domain, size = asked.networks, asked.domain, len(asked.names)
    factors = vector(field(certificate, "coefficients"), len(others), "the coefficients")
    is_sorted = asked.is_summed and _is_symmetric(domain, size)
    circuit = Orders(size, is_sorted)

    def copy(network: Network) -> list[Form]:
        circuit.add(network, asked.places(network))
        return circuit.outputs[-len(network.outputs) :]

    lefts = circuit.distinct(first) if is_sorted else [copy(first)]
    right = [Form({})] * len(first.outputs)
    for factor, other in in_time(zip(factors, others)):
        if factor:
            forms = circuit.summed(other) if asked.is_summed else copy(other)
            right = [combined((1, total), (factor, form)) for total, form in zip(right, forms)]
    gaps = (combined((1, a), (-1, b)) for left in in_time(lefts) for a, b in zip(left, right))
    if not (outputs := [gap for gap in gaps if gap.terms]):
        return None
    if is_sorted:
        cone = [Constraint({k: 1, k + 1: -1}, {}, 0, False) for k in range(size - 1)]
        domain = domain._replace(where=[*domain.where, *cone])
    networks = [
        _written(circuit, forms, asked.names) for forms in (outputs, [Form({})] * len(outputs))
    ]
    return Remainder(networks, domain, is_sorted)


def _is_symmetric(domain: Domain, size: int) -> bool:
    """A swap and a rotation generate all orders."""
    orders = [[1, 0, *range(2, size)], [*range(1, size), 0]] if size > 1 else []
    own = halfspaces(domain, range(size))
    return not domain.is_discrete and all(halfspaces(domain, order) == own for order in orders)


def _written(circuit: Circuit, outputs: Sequence[Form], names: list[str]) -> Json:
    """The network of these forms, with just the gates that they depend on."""
    needed, depths = {v for form in outputs for v in form.terms}, dict[int, int]()
    for gate in reversed(range(circuit.first_gate, len(circuit.sums))):
        needed.update(circuit.sums[gate].terms if gate in needed else ())
    for gate in sorted(v for v in needed if v >= circuit.first_gate):
        depths[gate] = 1 + max(depths.get(v, 0) for v in circuit.sums[gate].terms)
    gates = sorted(depths, key=depths.__getitem__)
    values = {v: str(k) for k, v in enumerate([*range(1, circuit.first_gate), *gates])}

    def layer(forms: Sequence[Form], kinds: list[str]) -> Json:
        rows = [{v: format_number(Fraction(w, d)) for v, w in terms.items()} for terms, d in forms]
        bias = [row.pop(0, "0") for row in rows]
        weights = [{values[v]: weight for v, weight in row.items()} for row in rows]
        return {"weights": weights, "bias": bias, "activation": kinds}

    layers = [
        layer(
            [circuit.sums[g] for g in own], ["step>" if g in circuit.steps else "relu" for g in own]
        )
        for own in (list(group) for _, group in groupby(gates, depths.get))
    ]
    layers.append(layer(outputs, ["linear"] * len(outputs)))
    results = list(range(len(values), len(values) + len(outputs)))
    return {"version": 1, "inputs": names, "layers": layers, "outputs": results}


def match_span(
    certificate: Json, network: Any, property: Any, domain: Any
) -> tuple[Json, list[str]]:
    """As ``match_subjects``. The networks are f alone, or f and then all the others."""
    demand(property is None, "the proof is not about a property")
    asked, notes = _read(certificate), []
    if network is not None:
        listed = network if isinstance(network, list | tuple) else [network]
        own = [read_network(as_json(each, "network")) for each in listed]
        own = _paired(own)[1] if own[1:] else _matched(own, asked.names)
        demand(own in (asked.networks, asked.networks[:1]), "the proof is about other networks")
        notes.append("The proof is about these networks.")
        if own != asked.networks:
            notes[-1] = "The proof's first network is this one. The others were not confirmed."
    if domain is not None:
        confirm_domain([asked.domain], list(range(len(asked.names))), domain)
        keep_places(
            asked.names, getattr(getattr(domain, "within", domain), "names", None), "domain"
        )
        notes.append("The proof is about this domain.")
    return certificate, notes
