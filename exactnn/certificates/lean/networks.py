"""Networks, domains and constraints as terms, with the hints by which Lean lowers them."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import repeat

from exactnn.base.numerals import format_numbers
from exactnn.base.result import Json
from exactnn.certificates.fields import Number, in_time
from exactnn.certificates.lean import terms
from exactnn.certificates.lean.rays import Ray
from exactnn.certificates.lean.terms import Names, Term, call, constant, linear, relation
from exactnn.certificates.networks.circuit import Circuit
from exactnn.certificates.networks.forms import Form
from exactnn.certificates.networks.reading import Constraint, Domain, Unit, read_network

Hints = Iterator[int]
"""Gates or the codes of facts, in the order in which a term needs them."""

NO_HINTS: Hints = repeat(0)

_FEW_WEIGHTS, _WIDE = 1000, 12
"""In a network with more weights, a dense row that is as wide is a list. Lean reads that several
times faster than a formula, and once for both the statement and the proof."""


class HintedCircuit(Circuit):
    """Notes the gate of each ReLU and step that the lowering asks for, or 0 for a constant."""

    def __init__(self, input_count: int) -> None:
        super().__init__(input_count)
        self.hints: list[int] = []
        self.values: list[Form] = []
        """That of each unit."""

    def _value(self, unit: Unit, total: Form, *others: Form) -> Form:
        self.values.append(super()._value(unit, total, *others))
        return self.values[-1]

    def _relu(self, total: Form) -> Form:
        self.hints.append(self._gate(total, is_step=False)[0] if any(total.terms) else 0)
        return super()._relu(total)

    def _step(self, total: Form) -> Form:
        self.hints.append(self._gate(total, is_step=True)[0] if any(total.terms) else 0)
        return super()._step(total)


class NamedNetwork:
    def __init__(self, name: str, data: Json) -> None:
        self.name, self.network = name, (network := read_network(data))
        rows = [
            (k, j, row) for k, unit in enumerate(network.units) for j, row in enumerate(unit.rows)
        ]
        self._spans: dict[tuple[int, int], range] = {}
        """The values that a row reads, by its unit and its place there, if it is a list."""
        if sum(len(row.terms) for *_, row in rows) > _FEW_WEIGHTS:
            for k, j, row in rows:
                read = [v - 1 for v in row.terms if v]
                if len(read) >= _WIDE and max(read) - min(read) < 2 * len(read):
                    self._spans[k, j] = range(min(read), max(read) + 1)
        self.lets: list[int | None] = []
        """The unit that each ``let`` of the definition names, or None for a list of values."""
        self.definitions = list(self._definitions(data))

    def _definitions(self, data: Json) -> Iterator[str]:
        """It is a function of its inputs and, if it has several outputs, of their number."""
        network, names, lines = self.network, Names(), list[str]()
        count, wanted = len(network.inputs), _unit_names(data, len(network.units))
        values = [Term(names.new(each), "") for each in (*network.inputs, *wanted)]
        for (k, j), span in in_time(self._spans.items()):
            row = network.units[k].rows[j]
            weights = (Fraction(row.terms.get(v + 1, 0), row.denominator) for v in span)
            pairs = ["({}, {})".format(*format_numbers(w.as_integer_ratio())) for w in weights]
            head = f"noncomputable def {self._list(k, j)} : List (Int \N{MULTIPLICATION SIGN} Nat)"
            yield f"{head} := {terms.listing(pairs)}"

        @cache
        def layer(span: range) -> str:
            name, listed = f"layer_{span.start}_{span.stop}", [values[v].text for v in span]
            self.lets.append(None)
            # Lean turns a long list in brackets into further lets, which `lets` would miss.
            lines.append(f"  let {name} : List K := {' :: '.join(listed)} :: []")
            return name

        for k in in_time(range(len(network.units))):
            text = self.unit(k, values.__getitem__, layer, NO_HINTS).text
            lines.append(f"  let {values[count + k].text} : K := {text}")
            self.lets.append(k)
        head = f"def {self.name}{terms.parameters([value.text for value in values[:count]])}"
        outputs = ", ".join(values[k].text for k in network.outputs)
        if len(network.outputs) != 1:
            head, outputs = f"{head} (output : Nat)", f"[{outputs}].getD output 0"
        yield "\n".join([f"{head} : K :=", *lines, f"  {outputs}"])

    def unit(
        self, k: int, value: Callable[[int], Term], layer: Callable[[range], str], hints: Hints
    ) -> Term:
        """``layer`` spells a span of values, as text or as data."""
        unit, sums = self.network.units[k], []
        for j, (weights, denominator) in enumerate(unit.rows):
            if span := self._spans.get((k, j)):
                text = f"dot {self._list(k, j)} {layer(span)}"
                parts = [(Fraction(1), Term(text, f"(Expr.{text})", terms.CALL))]
            else:
                parts = [
                    (Fraction(weights[v], denominator), value(v - 1)) for v in sorted(weights) if v
                ]
            sums.append(linear([*parts, (Fraction(weights.get(0, 0), denominator), None)]))
        return _activated(unit, hints, *sums)

    def _list(self, unit: int, row: int) -> str:
        return f"{self.name}_weights{unit + 1}" + f"_{row + 1}" * bool(row)


def _unit_names(data: Json, count: int) -> list[str]:
    """The checker does not read these, so a certificate may have anything in their place."""
    given: list[object] = []
    for layer in data["layers"]:
        kinds, names = layer["activation"], layer.get("names")
        arity = kinds["arity"] if isinstance(kinds, dict) and kinds["kind"] in ("max", "min") else 1
        size = len(kinds) if isinstance(kinds, list) else len(layer["weights"]) // arity
        given += names if isinstance(names, list) and len(names) == size else [None] * size
    firsts = (name[0] if isinstance(name, list) and name else name for name in given)
    return [
        name if isinstance(name, str) else f"u{k}" for k, name in zip(range(1, count + 1), firsts)
    ]


class Program:
    """Units as data, which read the inputs of a claim and each other.

    A value has a place, counted from the first input. Its term depends on how many follow it.
    """

    def __init__(self, input_count: int, circuit: HintedCircuit | None = None) -> None:
        """Without a circuit the program can be evaluated, but not lowered."""
        self.units: list[str] = []
        self.sizes: list[int] = []
        """The weights of each unit."""
        self.forms = [Form({v + 1: 1}) for v in range(input_count)]
        """What the value at each place is lowered to."""
        self.calls: list[tuple[str, str, list[int | None]]] = []
        """Each network's name, its call, and its ``let``s by the units' numbers here."""
        self._hints = iter(circuit.hints) if circuit else NO_HINTS
        self._values = iter(circuit.values) if circuit else repeat(Form({}))

    def add(self, named: NamedNetwork, reads: Sequence[int], call: str) -> list[int]:
        """The places of the outputs of a network that reads these places."""
        start = len(self.forms) - len(reads)
        if list(reads) != list(range(start, len(self.forms))):  # A span must be of adjacent values.
            start = len(self.forms)
            for place in reads:
                self._append(self.value(place), 1, self.forms[place])

        lets = [k if k is None else len(self.units) + k for k in named.lets]
        self.calls.append((named.name, call, lets))

        def layer(span: range) -> str:
            return f"{len(self.forms) - start - span.stop} {len(span)}"

        for k, unit in enumerate(in_time(named.network.units)):
            term = named.unit(k, lambda v: self.value(start + v), layer, self._hints)
            self._append(term, sum(len(row.terms) for row in unit.rows), next(self._values))
        return [start + v for v in named.network.outputs]

    def add_ray(self, ray: Ray) -> range:
        """The places of the coordinates, if the only input is t."""
        for x, d in ray:
            self._append(linear([(d, self.value(0)), (x, None)]), 2, next(self._values))
        return range(1, len(self.forms))

    def _append(self, unit: Term, size: int, form: Form) -> None:
        self.units.append(unit.data)
        self.sizes.append(size)
        self.forms.append(form)

    def value(self, place: int, text: str = "", level: int = terms.ATOM) -> Term:
        return terms.variable(text, len(self.forms) - 1 - place)._replace(level=level)


def _activated(unit: Unit, hints: Hints, total: Term, *others: Term) -> Term:
    kind = unit.kind
    if kind in ("relu", "abs"):
        return call(kind, next(hints), total)
    if kind == "leaky_relu":
        return call("leakyRelu", next(hints), terms.numeral(unit.parameters[0]), total)
    if kind == "clip":
        low, high = map(constant, unit.parameters)
        total = call("max", next(hints), low, total)
        return call("min", next(hints), total, high)
    if kind.startswith(("step", "sign")):
        fires = call("stepFromZero" if kind.endswith("=") else "step", next(hints), total)
        return fires if kind.startswith("step") else linear([(2, fires), (-1, None)])
    for other in others:
        total = call(kind, next(hints), total, other)
    return total


def constraint(
    given: Constraint, inputs: Sequence[Term], outputs: Sequence[Term], hints: Hints
) -> Term:
    """With the negative weights on the left, so that it reads as ``y0 ≤ y1``."""
    parts = [(w, inputs[k]) for k, w in given.inputs.items()]
    parts += [(w, outputs[k]) for k, w in given.outputs.items()]
    left: list[tuple[Number, Term | None]] = [(-w, term) for w, term in parts if w < 0]
    right: list[tuple[Number, Term | None]] = [(w, term) for w, term in parts if w > 0]
    if left:
        right.append((given.bias, None))
    else:
        left.append((-given.bias, None))
    return relation(linear(left), "<" if given.strict else "≤", linear(right), hints)


def within(domain: Domain, inputs: Sequence[Term], hints: Hints) -> Term:
    """That the inputs lie in a domain that is not a list of points."""
    grid = [terms.multiple(domain.step, x) for x in inputs] if domain.step else []
    return terms.every([*(constraint(c, inputs, [], hints) for c in domain.constraints()), *grid])
