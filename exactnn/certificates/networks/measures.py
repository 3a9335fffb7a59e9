"""The claims that measure something: ranges, the gap between networks, a distance to a class."""

from exactnn.base.numerals import format_point, format_readable
from exactnn.base.result import Json
from exactnn.certificates.fields import (
    Number,
    choice,
    demand,
    field,
    in_time,
    items,
    number,
    position,
    vector,
)
from exactnn.certificates.networks import words
from exactnn.certificates.networks.circuit import Circuit
from exactnn.certificates.networks.forms import read_form
from exactnn.certificates.networks.reading import (
    Case,
    Constraint,
    Domain,
    Network,
    Unit,
    Weights,
    read_domain,
)
from exactnn.certificates.networks.witnesses import (
    Claim,
    Extreme,
    all_hold,
    describe_extreme,
    lowered,
    lowered_pair,
    order_of_inputs,
    read_extreme,
    read_witness,
)

_NORMS = {"1": "1-norm", "inf": "max-norm"}


def ranges(certificate: Json) -> Claim:
    """The infimum and the supremum of each output."""
    network, circuit = lowered(certificate)
    domain = read_domain(field(certificate, "domain"), len(network.inputs))
    given = items(field(certificate, "ranges"), len(network.outputs), "'ranges'")
    demand(given, "the network has no output")
    said, cases = [], []
    for k, ends in enumerate(in_time(given)):
        low = read_extreme(field(ends, "minimum"), circuit, domain, [{k: 1}], -1)
        high = read_extreme(field(ends, "maximum"), circuit, domain, [{k: 1}], 1)
        cases += low.cases + high.cases
        said.append(f"{_interval(low, high)} for {words.output(k)}")
    on, subject = words.domain(domain, network.inputs), f"the network ({words.size(network)})"
    statement = f"On {on}, the smallest interval that holds all values of {subject} is"
    return Claim(f"{statement} {', '.join(said)}.", circuit, cases)


def _interval(low: Extreme, high: Extreme) -> str:
    start = "-inf" if low.value is None else format_readable(low.value)
    end = "inf" if high.value is None else format_readable(high.value)
    is_closed = low.witness.status == "attained", high.witness.status == "attained"
    return f"{'(['[is_closed[0]]}{start}, {end}{')]'[is_closed[1]]}"


def gap(certificate: Json) -> Claim:
    """The supremum of |first - second| over the domain and the outputs."""
    first, second, names, circuit = lowered_pair(certificate)
    domain, count = read_domain(field(certificate, "domain"), len(names)), len(first.outputs)
    sums: list[Weights] = [{k: sign, count + k: -sign} for k in range(count) for sign in (1, -1)]
    found = read_extreme(certificate, circuit, domain, sums, 1)
    subject = "the absolute difference" if count == 1 else "the largest absolute difference"
    subject += f" between the first network ({words.size(first)})"
    subject += f" and the second ({words.size(second)})" + " in any output" * (count > 1)
    statement = describe_extreme(found, "maximum", subject, words.domain(domain, names))
    return Claim(statement + order_of_inputs(first, second, names), circuit, found.cases)


def distance(certificate: Json) -> Claim:
    """The infimum of the distance from a centre to the points where a rival ties or wins."""
    network, circuit = lowered(certificate)
    domain = read_domain(field(certificate, "domain"), len(network.inputs))
    centre = vector(field(certificate, "centre"), len(network.inputs), "the centre")
    norm = choice(certificate, "norm", tuple(_NORMS))
    status = choice(certificate, "status", ("attained", "approached", "unreachable"))
    leads, event = _leads(certificate, network)
    on = words.domain(domain, network.inputs)
    where = f"in {on} at which the network ({words.size(network)}) has {event}"
    if status == "unreachable":
        return Claim(f"There is no point {where}.", circuit, [Case(domain, [[r] for r in leads])])
    value, is_attained = number(field(certificate, "value")), status == "attained"
    near, inside = _ball(circuit, domain, centre, value, norm, is_open=is_attained)
    witness = read_witness(certificate, circuit, domain)  # The circuit is complete only now.
    is_lost = any(all_hold(circuit, [lead], witness.position) for lead in leads)
    demand(is_lost, "no rival ties or wins at the point")
    offsets = [max(x - c, c - x) for x, c in zip(witness.point, centre)]
    found = sum(offsets) if norm == "1" else max(offsets, default=0)
    demand(found == value, "the distance to the point is not the value")
    statement = f"In the {_NORMS[norm]}, the distance from {format_point(centre)} to the points"
    statement += f" {where} is {format_readable(value)}. "
    statement += "It is attained at" if is_attained else "It is not attained, but approached near"
    statement += f" {words.point(witness.point)}."
    if is_attained and not value:
        return Claim(statement, circuit, [])
    return Claim(statement, circuit, [Case(near, [[lead, *inside] for lead in leads])])


def _leads(certificate: Json, network: Network) -> tuple[list[Constraint], str]:
    """For each rival, that its score is at least the label's; and in words, that one of them is."""
    count, sign = len(network.outputs), -1 if field(certificate, "lowest", bool) else 1
    demand(count, "the network has no output")
    classes = max(count, 2)
    label, rival = (
        position(field(certificate, "label"), classes, "the label"),
        field(certificate, "rival"),
    )
    rivals = [k for k in range(classes) if k != label]
    if rival is not None:
        rivals = [position(rival, classes, "the rival")]
        demand(rival != label, "a class cannot be its own rival")
    if count == 1:
        sign *= -1 if label else 1
        unit = network.outputs[0] - len(network.inputs)
        if unit >= 0 and network.units[unit].kind.startswith("step"):  # Its value is the class.
            return [Constraint({}, {0: 2 * sign}, -sign, False)], f"the output {int(sign > 0)}"
        return [Constraint({}, {0: sign}, 0, False)], f"an output {'>=' if sign > 0 else '<='} 0"
    subject = "another output" if rivals[1:] else words.output(rivals[0])
    event = f"{subject} {'>=' if sign > 0 else '<='} {words.output(label)}"
    return [Constraint({}, {k: sign, label: -sign}, 0, False) for k in rivals], event


def _ball(
    circuit: Circuit, domain: Domain, centre: list[Number], radius: Number, norm: str, is_open: bool
) -> tuple[Domain, list[Constraint]]:
    """The part of a domain in a ball: a smaller domain, and what each clause must add to it.

    For the 1-norm the circuit gets an output |x - c| for each input.
    """
    box: list[tuple[Number | None, Number | None]] = [
        (
            c - radius if low is None else max(low, c - radius),
            c + radius if high is None else min(high, c + radius),
        )
        for c, (low, high) in zip(centre, domain.box)
    ]
    if norm == "inf":
        sides = [
            Constraint({k: s}, {}, radius - s * c, True)
            for k, c in enumerate(centre)
            for s in (1, -1)
        ]
        return domain._replace(box=box, where=domain.where + sides * is_open), []
    size, first = len(centre), len(circuit.outputs)
    offsets = [Unit("abs", (), (read_form([0, 1 + k], [-c, 1]),)) for k, c in enumerate(centre)]
    circuit.add(Network([""] * size, offsets, list(range(size, 2 * size))), range(size))
    total: Weights = dict.fromkeys(range(first, first + size), -1)
    return domain._replace(box=box), [Constraint({}, total, radius, is_open)]
