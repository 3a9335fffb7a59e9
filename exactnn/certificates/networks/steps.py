"""From JSON to the steps of a tree. Those of version 1 are translated into those of version 2."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import accumulate, chain
from typing import Any, NamedTuple

from exactnn.base.errors import InvalidCertificate, LimitError
from exactnn.base.numerals import excerpt
from exactnn.certificates.fields import (
    Number,
    choice,
    demand,
    field,
    number,
    position,
    positions,
)
from exactnn.certificates.networks.circuit import Circuit
from exactnn.certificates.networks.forms import Form, combined
from exactnn.certificates.networks.ranges import Cut
from exactnn.certificates.networks.reading import Case, Weights, read_weights

MAX_EXPONENT = 20_000
"""Of a power of 2 in a step."""

STABLE = b"stable"
"""The rule of version 1, which no file can name: "usual", but with 0 for an unstable ReLU."""

_RELATIONS = {"<=": (True, True), "<": (True, False), ">=": (False, False), ">": (False, True)}

Numbered = tuple[int, Any]

Side = tuple[int, bool, Cut]
"""A variable, whether its pre-activation lies below a cut or above it, and the cut."""


class Bound(NamedTuple):
    rule: object
    exponent: int
    given: Weights
    added: Weights
    conclusions: list[Side]


def read_side(variable: Any, relation: Any, end: Any, count: int, one: int) -> Side:
    """``count`` is the number of variables. The end is multiplied by ``one``."""
    if type(variable) is not int or not 0 < variable < count:
        raise InvalidCertificate(f"there is no variable {excerpt(variable)}")
    if type(relation) is not str or relation not in _RELATIONS:
        raise InvalidCertificate(f"{excerpt(relation)} is no relation")
    is_below, is_after = _RELATIONS[relation]
    return variable, is_below, (scaled(end, one), is_after)


def scaled(given: Any, one: int = 1) -> Number:
    """A number of a step times ``one``, as an int if that is whole."""
    if type(given) is list and len(given) == 2 and type(given[0]) is int:
        top, exponent = given[0] * one, _exponent(given[1])
        if exponent >= 0:
            return top << exponent
        whole = top >> -exponent
        return whole if whole << -exponent == top else Fraction(top, 1 << -exponent)
    value = number(given) * one
    return value.numerator if value.denominator == 1 else value


def _exponent(given: Any) -> int:
    if type(given) is not int:
        raise InvalidCertificate(f"{excerpt(given)} is no exponent")
    if not -MAX_EXPONENT <= given <= MAX_EXPONENT:
        raise LimitError(f"the exponent {excerpt(given)} is past the limit of {MAX_EXPONENT:,}")
    return given


def read_bound(step: list[Any], count: int, one: int) -> Bound:
    _, rule, exponent, given, added, said = step
    demand(rule in ("usual", "intervals", STABLE), "the rule must be 'usual' or 'intervals'")
    demand(type(said) is list and not len(said) % 3, "the conclusions must come in threes")
    sides = [read_side(v, said[k + 1], said[k + 2], count, one) for k, v in _thirds(said)]
    return Bound(rule, _exponent(exponent), _listed(given, count), _listed(added, count), sides)


def _thirds(flat: list[Any]) -> Iterable[tuple[int, Any]]:
    return zip(range(0, len(flat), 3), flat[::3])


def _pairs(flat: Any, count: int) -> Iterable[tuple[int, Number]]:
    demand(type(flat) is list and not len(flat) % 2, "variables and numbers must come in pairs")
    numbers = flat[1::2]
    if {*map(type, numbers)} != {int}:
        numbers = map(scaled, numbers)
    return zip(positions(flat[::2], count, "a variable"), numbers)


def _listed(flat: Any, count: int) -> Weights:
    if flat == []:
        return {}
    multipliers = dict(_pairs(flat, count))
    demand(2 * len(multipliers) == len(flat), "a variable is listed twice")
    return multipliers


def read_definition(flat: Any, count: int) -> Form:
    return combined(*((weight, Form({variable: 1})) for variable, weight in _pairs(flat, count)))


def first_rows(circuit: Circuit, case: Case) -> list[int]:
    """The variable of each clause's first constraint, and then the first that a tree may define."""
    start = len(circuit.sums) + len(case.domain.where)
    return list(accumulate(map(len, case.clauses), initial=start))


def numbered(tree: Iterable[Any], version: int, circuit: Circuit, case: Case) -> Iterator[Numbered]:
    """The steps in version 2, each with the index of the step that it comes from."""
    if version == 2:
        yield from enumerate(tree)
        return
    index = 0

    def counted() -> Iterator[Any]:
        nonlocal index
        for index, step in enumerate(tree):  # noqa: B007
            yield step

    try:
        for step in _from_version_1(counted(), circuit, case):
            yield index, step
    except InvalidCertificate as error:
        raise at_step(index, error) from error


def at_step(index: int, error: InvalidCertificate) -> InvalidCertificate:
    return InvalidCertificate(f"step {index}: {error}")


def _from_version_1(steps: Iterable[Any], circuit: Circuit, case: Case) -> Iterator[list[Any]]:
    """In version 1 a branch ends by itself once no clause is left, so those are counted here."""
    count, starts = len(circuit.sums), first_rows(circuit, case)
    where, waiting = range(count, count + len(case.domain.where)), []
    left = set() if case.domain.has_empty_box else set(range(len(case.clauses)))
    if not left:
        yield ["close"]
    for step in steps:
        demand(left, "the tree is complete without it")
        kind = choice(step, "step", ("split", "lemma", "refute"))
        if kind == "split":
            waiting.append(left)
            yield ["split", _old_variable(step, count), "<=", number(field(step, "at"))]
        elif kind == "lemma":
            variable = _old_variable(step, count)
            relation = choice(step, "relation", tuple(_RELATIONS))
            own: Weights = {variable: 1 if "<" in relation else -1}
            said = [variable, relation, number(field(step, "value"))]
            yield _old_bound(step, circuit, where, own, said)
        elif (clause := field(step, "clause")) is None:
            yield _old_bound(step, circuit, where, {}, [])
            left = set()
        elif position(clause, len(case.clauses), "a clause") in left:
            yield ["suppose", clause]
            yield _old_bound(step, circuit, [*where, *range(*starts[clause : clause + 2])], {}, [])
            if not (left := left - {clause}):
                yield ["close"]
        if not left and waiting:
            left = waiting.pop()


def _old_variable(step: Any, count: int) -> int:
    return read_side(field(step, "variable"), "<", 0, count, 1)[0]


def _old_bound(step: Any, circuit: Circuit, rows: Any, own: Weights, said: list[Any]) -> list[Any]:
    added = read_weights(field(step, "sums", dict, {}), len(circuit.sums), "a gate")
    demand(all(gate >= circuit.first_gate for gate in added), "'sums' lists no gate")
    for row, weight in read_weights(field(step, "rows", dict, {}), len(rows), "a row").items():
        demand(weight > 0, "a row has a negative multiplier")
        added[rows[row]] = weight
    added |= {variable: added.get(variable, 0) + sign for variable, sign in own.items()}
    return ["bound", STABLE, 0, [], list(chain.from_iterable(added.items())), said]
