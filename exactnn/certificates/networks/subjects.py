"""Confirming that a valid proof is about the user's own networks, property and domain."""

import re
from collections.abc import Sequence
from typing import Any

from exactnn.base.errors import InputError
from exactnn.base.numerals import excerpt
from exactnn.base.result import Json
from exactnn.certificates.fields import demand, field, items
from exactnn.certificates.networks.claims import CLAIMS
from exactnn.certificates.networks.domains import confirm_domain
from exactnn.certificates.networks.reading import Network, read_domain, read_network, read_property
from exactnn.certificates.networks.witnesses import matched_inputs

_ABOUT_PAIRS = ("comparison", "gap")


def match_subjects(
    certificate: Json, network: Any, property: Any, domain: Any
) -> tuple[Json, list[str]]:
    """The claim in the given network's names, and a line for each subject that is not None."""
    notes = []
    if network is not None:
        certificate, note = _about_networks(certificate, network)
        notes.append(note)
    if property is not None:
        notes.append(_about_property(certificate, property))
    if domain is not None:
        notes.append(_about_domain(certificate, domain))
    return certificate, notes


def refuse_table(certificate: Json) -> None:
    demand(certificate["kind"] not in CLAIMS, "the proof is about a network, not a table")


def domain_axes(certificate: Json, given: Sequence[Any] = ()) -> list[str]:
    """The inputs that a user's domain has as its coordinates, for these networks or the proof's.

    The order of a comparison's ``inputs`` is the certificate's choice, so it does not count.
    """
    demand(field(certificate, "kind", str) in CLAIMS, "the proof is not about a domain")
    count = 2 if certificate["kind"] in _ABOUT_PAIRS else 1
    own = [_as_json(each, "network") for each in given]
    listed = own if len(own) == count else field(certificate, "networks")
    first, *others = map(read_network, items(listed, count, "'networks'"))
    if not others:
        return first.inputs
    lists = matched_inputs(first, others[0]), matched_inputs(others[0], first)
    every = {*lists[0], *lists[1]}
    return next((names for names in lists if len(names) == len(every)), sorted(every, key=_natural))


def _natural(name: str) -> tuple[list[Any], str]:
    """Sorts x2 before x10."""
    parts: list[Any] = re.split("([0-9]+)", name)
    parts[1::2] = [(len(digits.lstrip("0")), digits.lstrip("0")) for digits in parts[1::2]]
    return parts, name


def _about_networks(certificate: Json, given: Any) -> tuple[Json, str]:
    """``given`` is a network or a list of them. They must agree unit for unit."""
    demand(certificate["kind"] in CLAIMS, "the proof is not about a network")
    held = list(map(read_network, certificate["networks"]))
    listed = given if isinstance(given, list | tuple) else [given]
    own = [read_network(_as_json(each, "network")) for each in listed]
    if len(held) == 1:
        demand([*map(_unnamed, own)] == [_unnamed(held[0])], "the proof is about another network")
        if own == held:
            return certificate, "The proof is about this network."
        _keep_places(held[0].inputs, own[0].inputs, "network")
        renamed = {"networks": [certificate["networks"][0] | {"inputs": own[0].inputs}]}
        return certificate | renamed, "The proof is about this network, whose names are used here."
    if len(own) == 1:  # Names pair the inputs of two networks, so they must be the same.
        demand(own[0] in held, "the proof is about two other networks")
        which = "first" if own[0] == held[0] else "second"
        return certificate, f"The proof's {which} network is this one. The other was not confirmed."
    is_symmetric = certificate["kind"] == "gap" or certificate["relation"] == "=="
    is_swapped = is_symmetric and own[::-1] == held
    demand(own == held or is_swapped, "the proof is about other networks, or another order")
    if own != held:
        certificate = certificate | {"networks": certificate["networks"][::-1]}
    return certificate, "The proof is about these networks."


def _about_property(certificate: Json, given: Any) -> str:
    demand(certificate["kind"] == "property", "the proof is not about a property")
    network = read_network(certificate["networks"][0])
    held, own = (
        read_property(data, len(network.inputs), len(network.outputs))
        for data in (certificate["property"], _as_json(given, "property"))
    )
    demand(own == held, "the proof is about another property")
    for case in getattr(given, "cases", ()):
        _keep_places(network.inputs, case.domain.names, "property")
    return "The proof is about this property."


def _about_domain(certificate: Json, given: Any) -> str:
    axes = domain_axes(certificate)
    inputs = certificate["inputs"] if certificate["kind"] in _ABOUT_PAIRS else axes
    is_property = certificate["kind"] == "property"
    held = certificate["property"]["cases"] if is_property else [certificate["domain"]]
    demand(held, "the proof's property has no cases, and so no domain")
    places = {name: place for place, name in enumerate(axes)}
    domains = [read_domain(each, len(axes)) for each in held]
    confirm_domain(domains, [places[name] for name in inputs], given)
    _keep_places(axes, getattr(getattr(given, "within", given), "names", None), "domain")
    return "The proof is about this domain."


def _keep_places(held: Sequence[str], own: Sequence[str] | None, noun: str) -> None:
    """Inputs may have other names than in the proof, but no name may stand for another input."""
    places = {name: place for place, name in enumerate(held)}
    for place, name in enumerate(own or ()):
        moved = f"{excerpt(name)} is input {place + 1} of this {noun}, but not of the proof's"
        demand(places.get(name, place) == place, f"the proof is about another {noun}: {moved}")


def _unnamed(network: Network) -> tuple[object, ...]:
    return len(network.inputs), network.units, network.outputs


def _as_json(given: Any, noun: str) -> Json:
    data = given.to_json() if hasattr(given, "to_json") else given
    if not isinstance(data, dict) or data.get("format") != f"exactnn.{noun}":
        raise InputError(f"expected a {noun.title()}, not {excerpt(given)}")
    return data
