"""Polyhedra in inequalities as people write them: ``0 <= x < y``."""

from collections import Counter
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import accumulate
from typing import NamedTuple

from exactnn.base.numerals import format_linear, format_number
from exactnn.exact.linear import primitive
from exactnn.geometry.descriptions import with_equations
from exactnn.geometry.homogeneous import Row, negated
from exactnn.geometry.inequality import Inequality, axis_names
from exactnn.geometry.system import System
from exactnn.geometry.unions.merging import merged
from exactnn.geometry.unions.sides import has_few_generators

_EVERYWHERE = "everywhere"
_FEW_PIECES = 8
_FEW_RAYS = 1_500
_SHORT_WEIGHT = 10**9


class _Link(NamedTuple):
    low: str
    relation: str
    high: str
    constant: str | None
    """The side that is a number, if one is."""


def format_union(pieces: Sequence[System], domain: System, only_short: bool = False) -> list[str]:
    """A line for each merged piece of a set in a domain. With ``only_short``, none if long."""
    if only_short and not _is_quick_to_merge(pieces):
        return []
    found = [format_conditions(needed_within(p, domain), domain.names) for p in merged(pieces)]
    if found == [_EVERYWHERE]:
        return ["it is the whole domain"]
    lines = [f"{'   or' if index else 'where'} {text}" for index, text in enumerate(found)]
    return [] if only_short and len(lines) > _FEW_PIECES else lines


def _is_quick_to_merge(pieces: Sequence[System]) -> bool:
    if any(abs(w) > _SHORT_WEIGHT for p in pieces for row in p.rows for w in row):
        return False
    sizes = (len(p.cone.rays) if has_few_generators(p) else _FEW_RAYS // 4 for p in pieces)
    return all(total <= _FEW_RAYS for total in accumulate(sizes))


def needed_within(piece: System, domain: System) -> list[Inequality]:
    """The inequalities that cut an irredundant piece out of a domain that holds it."""
    given = set(domain.inequalities)
    own = with_equations(piece)
    closed = {each.row for each in own if not each.strict}
    halves = {negated(each.row) for each in own if each not in given} & closed
    return [each for each in own if each not in given or each.row in halves]


def format_conditions(inequalities: Sequence[Inequality], names: Sequence[str] | None) -> str:
    """That all of some inequalities hold, in chains. ``step(...)`` in a formula reads it back.

    >>> rows = [(0, -1, 1), (0, 1, 0), (3, 0, -2)]
    >>> format_conditions([Inequality.of_row(row) for row in rows], None)
    '0 <= x <= y <= 3/2'
    """
    if not inequalities:
        return _EVERYWHERE
    names = names or axis_names(len(inequalities[0].weights))
    closed = {each.row for each in inequalities if not each.strict}
    relations = {}
    for each in inequalities:
        if each.strict or negated(each.row) not in closed:
            relations[each.row] = "<" if each.strict else "<="
        elif _direction(each.row) != primitive(each.row[1:]):
            relations[each.row] = "="
    bounds = Counter(map(_direction, relations))
    rows = sorted(relations, key=lambda row: ([not w for w in row[1:]], _direction(row)))
    links = [_link(row, relations[row], names, bounds[_direction(row)] > 1) for row in rows]
    return " and ".join(_chains(links))


def _direction(row: Row) -> Row:
    """A row's weights in lowest terms, with a positive one first."""
    weights = primitive(row[1:])
    return max(weights, negated(weights))


def _link(row: Row, relation: str, names: Sequence[str], is_two_sided: bool) -> _Link:
    bias, *weights = row
    if not bias and not is_two_sided and min(weights) < 0 < max(weights):
        low, high = (format_linear([max(s * w, 0) for w in weights], names) for s in (-1, 1))
        return _Link(low, relation, high, None)
    direction = _direction(row)
    scale = next(weight // entry for weight, entry in zip(weights, direction) if entry)
    form, end = format_linear(direction, names), format_number(Fraction(-bias, scale))
    return _Link(end, relation, form, end) if scale > 0 else _Link(form, relation, end, end)


def _chains(links: list[_Link]) -> Iterable[str]:
    """Join links that share a side other than a number, and turn ``0 < x`` into ``x > 0``."""
    while links:
        chain = [links.pop(0)]
        while after := [e for e in links if e.low == chain[-1].high != e.constant]:
            chain.append(after[0])
            links.remove(after[0])
        while before := [e for e in links if e.high == chain[0].low != e.constant]:
            chain.insert(0, before[0])
            links.remove(before[0])
        low, relation, high, constant = chain[0]
        if len(chain) == 1 and low == constant:
            yield f"{high} {relation.replace('<', '>')} {low}"
        else:
            yield low + "".join(f" {each.relation} {each.high}" for each in chain)
