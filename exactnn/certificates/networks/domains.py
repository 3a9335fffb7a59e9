"""Holding the domain of a proof against a user's Polyhedron, Grid, Points or list."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from fractions import Fraction
from itertools import zip_longest
from numbers import Rational
from typing import Any

from exactnn.base.budget import Budget
from exactnn.base.errors import InputError, InvalidCertificate
from exactnn.base.files import located
from exactnn.base.numerals import excerpt, format_number, format_point, parse_number, short_number
from exactnn.certificates.fields import Number, demand, in_time
from exactnn.certificates.networks.reading import Constraint, Domain

_Point = tuple[Number, ...]
_Halfspaces = dict[frozenset[tuple[int, Fraction]], tuple[Fraction, bool]]
"""For each direction, the least bias and whether that inequality is closed."""

_OTHER = "the proof is about another domain"
_WANTED = "domain must be a Polyhedron, a Grid, Points, or a list of ranges or of points"


def confirm_domain(held: Sequence[Domain], axes: list[int], given: Any) -> None:
    """Each domain is the given one, whose axis ``axes[k]`` is their coordinate k."""
    is_list = not hasattr(given, "ambient_dimension")
    if is_list:
        given = _read_list(given, len(axes))
    else:
        demand(given.ambient_dimension == len(axes), f"{_OTHER}: it has {len(axes)} coordinates")
        given = given if hasattr(given, "batches") else _read_polyhedron(given)
    for domain in held:
        is_grid = hasattr(given, "within") and domain.points is None
        stated = _read_polyhedron(given.within)._replace(step=given.step) if is_grid else given
        if isinstance(stated, Domain):
            hint = ". A list with a pair for each input is a box: give Points" * is_list
            demand(domain.points is None, f"{_OTHER}: it is about finitely many points{hint}")
            spacing = f"the step {format_number(domain.step)}" if domain.step else "no step"
            demand(domain.step == stated.step, f"{_OTHER}: it has {spacing}")
            is_same = halfspaces(domain, axes) == halfspaces(stated, range(len(axes)))
            demand(is_same, f"{_OTHER}, or one that is written with other inequalities")
        else:
            order = sorted(range(len(axes)), key=axes.__getitem__)
            own = (tuple(point[k] for k in order) for point in _points_in(domain))
            _confirm_points(own, given if is_list else _points_of(given))


def _points_in(domain: Domain) -> Iterable[Sequence[Number]]:
    """Those that are listed, or those of a grid on a box."""
    if domain.points is not None:
        return domain.points
    step, box = domain.step or 0, domain.box
    is_plain = step and not domain.where and not any(None in ends for ends in box)
    demand(is_plain, f"{_OTHER}: it lists no points")
    sides: list[Any] = [(-(-low // step), high // step + 1) for low, high in box]  # type: ignore[operator]
    count = math.prod(max(0, stop - start) for start, stop in sides)

    def point(number: int) -> Iterator[Number]:
        for start, stop in sides:
            number, place = divmod(number, stop - start)
            yield (start + place) * step

    return (list(point(number)) for number in range(count))


def _confirm_points(own: Iterator[_Point], given: Iterable[_Point]) -> None:
    """Order and repeats do not count. Both are read by turns, since either may be a vast grid."""
    held, wanted = set[_Point](), set[_Point]()
    for mine, theirs in in_time(zip_longest(own, given)):
        held |= {mine} - {None}
        wanted |= {theirs} - {None}
        if mine is None and theirs not in held:
            break
        if theirs is None and mine not in wanted:
            raise InvalidCertificate(f"{_OTHER}: it also has {format_point(mine)}")
    if missing := wanted - held:
        raise InvalidCertificate(f"{_OTHER}: it leaves out {format_point(min(missing))}")
    demand(held == wanted, f"{_OTHER}: it also has {format_point(min(held - wanted, default=()))}")


def _points_of(finite: Any) -> Iterator[_Point]:
    for batch in in_time(finite.batches(Budget())):
        yield from map(tuple, batch.fractions())


def halfspaces(domain: Domain, axes: Sequence[int]) -> _Halfspaces:
    """A form in which the order and the scale of inequalities, and weaker parallel ones, vanish."""
    found: _Halfspaces = {}
    for weights, _, bias, strict in in_time(domain.constraints()):
        if not weights and (bias > 0 or (bias == 0 and not strict)):
            continue
        scale = Fraction(max((max(w, -w) for w in weights.values()), default=1))
        direction = frozenset((axes[k], weight / scale) for k, weight in weights.items())
        bound = (bias / scale, not strict) if weights else (Fraction(0), False)
        found[direction] = min(bound, found.get(direction, bound))
    return found


def _read_polyhedron(given: Any) -> Domain:
    if hasattr(given, "ranges"):
        return Domain(given.ranges, [])
    if not hasattr(given, "rows"):
        raise InputError(f"{_WANTED}, not a {type(given).__name__}")
    where = [
        Constraint(
            {k: w for k, w in enumerate(weights) if w}, {}, bias, bool(given.strict >> n & 1)
        )
        for n, (bias, *weights) in enumerate(given.rows)
    ]
    return Domain([], where)


def _read_list(given: Any, size: int) -> Domain | list[_Point]:
    """A pair for each input is a box, as in every question. Any other list is one of points."""
    if not _is_listing(given):
        raise InputError(f"{_WANTED}, not {excerpt(given)}")
    rows = [tuple(row) if _is_listing(row) else (row,) for row in in_time(given)]
    with located("domain"):
        if isinstance(given, Set) or len(rows) != size or any(len(row) != 2 for row in rows):
            return [tuple(map(_number, row)) for row in in_time(rows)]
        return Domain([(_end(low, -math.inf), _end(high, math.inf)) for low, high in rows], [])


def _is_listing(item: Any) -> bool:
    is_nested = isinstance(item, Iterable) and getattr(item, "ndim", 1) > 0
    return (
        is_nested and not isinstance(item, str | bytes | Mapping) and not hasattr(item, "columns")
    )


def _end(given: Any, endless: float) -> Number | None:
    is_float = hasattr(given, "is_integer") and not _is_listing(given)
    return None if given is None or (is_float and given == endless) else _number(given)


def _number(given: Any) -> Number:
    """As the questions read it: a float is the short number whose rounding it is, or its bits."""
    if isinstance(given, str):
        return parse_number(given)
    if isinstance(given, Rational):
        return Fraction(int(given.numerator), int(given.denominator))
    with suppress(AttributeError, OverflowError, ValueError):
        bits = Fraction(*given.as_integer_ratio())
        return (isinstance(given, float) and short_number(float(given))) or bits
    raise InputError(f"{excerpt(given)} is not a finite number")
