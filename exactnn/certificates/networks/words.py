"""Networks, domains and properties, as a statement names them."""

from exactnn.base.numerals import format_linear, format_number, format_point
from exactnn.base.wording import counted
from exactnn.certificates.fields import Number
from exactnn.certificates.networks.reading import Case, Constraint, Domain, Network

_SHOWN = 20
"""Of the coordinates of a counterexample, the listed points, or the conditions of a property."""


def _name(text: str) -> str:
    """A name cannot pass for a part of the statement."""
    return text if text.isidentifier() else repr(text)


def size(network: Network) -> str:
    return f"{counted(len(network.inputs), 'input')}, {counted(len(network.units), 'unit')}"


def point(coordinates: list[Number]) -> str:
    return format_point(coordinates) if len(coordinates) <= _SHOWN else "the point that is given"


def domain(given: Domain, names: list[str]) -> str:
    if given.points is not None:
        if not 0 < len(given.points) <= _SHOWN:
            return f"a list of {counted(len(given.points), 'point')}"
        return f"{{{', '.join(map(format_point, given.points))}}}"
    said = [_range(_name(name), *ends) for name, ends in zip(names, given.box)]
    said = [*filter(None, said), *(_constraint(each, names) for each in given.where)]
    return f"{{{', '.join(said)}}}" if said else f"all of R^{len(names)}"


def _range(name: str, low: Number | None, high: Number | None) -> str:
    if low is None:
        return "" if high is None else f"{name} <= {format_number(high)}"
    if high is None:
        return f"{name} >= {format_number(low)}"
    return f"{format_number(low)} <= {name} <= {format_number(high)}"


def _constraint(given: Constraint, names: list[str]) -> str:
    terms = [*(_name(names[k]) for k in given.inputs), *(f"output {k}" for k in given.outputs)]
    total = format_linear([*given.inputs.values(), *given.outputs.values()], terms)
    return f"{total} {'>' if given.strict else '>='} {format_number(-given.bias)}"


def cases(given: list[Case], names: list[str]) -> str:
    """What a counterexample would be."""
    clauses = [clause for case in given for clause in case.clauses]
    count = sum(len(names) + len(case.domain.where) for case in given) + sum(map(len, clauses))
    if count > _SHOWN or not given or not all(case.clauses for case in given):
        held = f"{counted(len(given), 'case')}, {counted(len(clauses), 'clause')}"
        return f"that is a counterexample to the property ({held})"
    return ", nor one ".join(
        f"in {domain(case.domain, names)} with "
        + " or with ".join(
            " and ".join(_constraint(each, names) for each in clause) or "any outputs"
            for clause in case.clauses
        )
        for case in given
    )
