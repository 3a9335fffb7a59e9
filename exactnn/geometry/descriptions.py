"""The ways in which people describe a polyhedron, read into rows and written out again."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from exactnn.base.arguments import read_count
from exactnn.base.errors import InputError
from exactnn.base.numerals import excerpt
from exactnn.exact.linear import dot, integer_matrix, primitive
from exactnn.exact.rationals import Rationals
from exactnn.exact.reading import Floats, read_arrays
from exactnn.geometry.homogeneous import Generators, Row, negated
from exactnn.geometry.inequality import Inequality
from exactnn.geometry.system import System

MAX_DIMENSION = 1_000_000
"""The most axes that a set may have."""

_FEW_NUMBERS = 100
"""A larger set prints as it was given, so that printing starts no long work."""


def checked_dimension(dimension: Any) -> int:
    return read_count(dimension, "a dimension", 0, MAX_DIMENSION)


def checked(inequalities: Any, dimension: Any) -> tuple[tuple[Inequality, ...], int]:
    """The arguments of Polyhedron, after checking their types and dimensions."""
    given = tuple(inequalities) if isinstance(inequalities, Iterable) else (inequalities,)
    for index, each in enumerate(given):
        if not isinstance(each, Inequality):
            raise InputError(
                f"inequalities[{index}] is {excerpt(each)}, not an Inequality: "
                "for A x <= b use Polyhedron.from_matrices"
            )
    if dimension is None and not given:
        raise InputError("with no inequalities, give the ambient dimension")
    dimension = len(given[0].weights) if dimension is None else checked_dimension(dimension)
    for index, each in enumerate(given):
        if len(each.weights) != dimension:
            found = len(each.weights)
            raise InputError(f"inequalities[{index}] has {found} weights, not {dimension}")
    return given, dimension


def require_alike(first: Any, second: Any, kind: type) -> None:
    if not isinstance(second, kind):
        raise InputError(f"expected a {kind.__name__}, not {excerpt(second)}")
    ours, theirs = first.ambient_dimension, second.ambient_dimension  # type: ignore[attr-defined]
    if ours != theirs:
        raise InputError(f"one set has {ours} axes and the other has {theirs}")


def unequal_kind(other: Any) -> Any:
    """What ``==`` returns for anything but a set. For a shapely shape, False would mislead."""
    if hasattr(other, "geom_type"):
        raise InputError(
            "a shapely shape does not say whether its edges belong to it: "
            "compare with PolyhedralSet.from_polygon(shape, closed=True or False)"
        )
    return NotImplemented


def of_matrices(
    A: Any, b: Any, A_eq: Any, b_eq: Any, strict: Any, floats: Floats
) -> tuple[list[Inequality], int]:
    A, b, A_eq, b_eq = read_arrays({"A": A, "b": b, "A_eq": A_eq, "b_eq": b_eq}, floats)
    dimension = _common_width({"A": A, "A_eq": A_eq})
    bounds, equations = _rows(A, b, ""), _rows(A_eq, b_eq, "_eq")
    found = list(map(Inequality.of_row, bounds, _flags(strict, len(bounds))))
    for row in equations:
        found += [Inequality.of_row(row), Inequality.of_row(negated(row))]
    return found, dimension


def _rows(matrix: Rationals, sides: Rationals, suffix: str) -> list[Any]:
    if sides.shape != (len(matrix),):
        raise InputError(
            f"A{suffix} has {len(matrix)} rows, but b{suffix} has the shape {sides.shape}"
        )
    return [(side, *row) for side, row in zip(sides.fractions(), (-matrix).fractions())]


def _flags(strict: Any, count: int) -> list[bool]:
    if isinstance(strict, bool | np.bool_):
        return [bool(strict)] * count
    if isinstance(strict, Iterable):
        given = list(strict)
        if given and all(isinstance(each, bool | np.bool_) for each in given):
            if len(given) == count:
                return list(map(bool, given))
        elif all(isinstance(each, int | np.integer) and 0 <= each < count for each in given):
            return [index in given for index in range(count)]
    raise InputError(
        f"strict must be True, False, {count} flags or indices of rows, not {excerpt(strict)}"
    )


def _common_width(tables: dict[str, Rationals]) -> int:
    widths = {}
    for name, table in tables.items():
        if len(table.shape) == 2:
            widths[name] = table.shape[1]
        elif table.shape != (0,):
            raise InputError(f"{name} must be a list of rows, but has the shape {table.shape}")
    if not widths:
        raise InputError(f"{' and '.join(tables)} are empty, so the dimension is unknown")
    if len(set(widths.values())) > 1:
        found = ", ".join(f"{name} has {width}" for name, width in widths.items())
        raise InputError(f"the numbers of coordinates differ: {found}")
    return next(iter(widths.values()))


def homogeneous_rows(table: Rationals, weight: int = 1) -> list[Row]:
    """The rows of a table as points, or with weight 0 as directions."""
    values, denominator = table.integers
    return [primitive([weight * denominator, *row]) for row in values.tolist()]


def read_generators(vertices: Any, rays: Any, lines: Any, floats: Floats) -> tuple[Generators, int]:
    given = {"vertices": vertices, "rays": rays, "lines": lines}
    tables = read_arrays(given, floats)
    dimension = _common_width(dict(zip(given, tables)))
    generators = Generators(*map(homogeneous_rows, tables, (1, 0, 0)))
    if not generators.points and (generators.rays or generators.lines):
        raise InputError("rays and lines need a vertex to start from")
    return generators, dimension


def with_equations(system: System) -> Sequence[Inequality]:
    """The inequalities, with any equations that they only imply spelled out, as for a point."""
    if system.ambient_dimension * len(system.rows) > _FEW_NUMBERS or system.is_empty:
        return system.inequalities
    inside = primitive((1, *(system.interior_point or ())))
    tight = {row for row in system.rows if not dot(row, inside)}
    if tight == set(map(negated, tight)):
        return system.inequalities
    solved = _solved_equations(list(tight))
    equations = [Inequality.of_row(row, names=system.names) for row in solved]
    return [*equations, *(each for each in system.inequalities if each.row not in tight)]


def _solved_equations(rows: Sequence[Row]) -> list[Row]:
    """The equations ``row = 0`` in reduced echelon form, each as a pair of opposite rows."""
    echelon, _, count = integer_matrix([(*row[1:], row[0]) for row in rows])[0].rref()
    solved = [primitive([int(row[-1]), *map(int, row[:-1])]) for row in echelon.tolist()[:count]]
    return [side for row in solved for side in (row, negated(row))]


def conditions(
    inequalities: Sequence[Inequality], names: Sequence[str] | None = None
) -> Iterator[str]:
    """Each inequality as text, with opposite pairs as one equation."""
    closed = {each.row for each in inequalities if not each.strict}
    written = set()
    for each in inequalities:
        if each.strict or negated(each.row) not in closed:
            yield each.format(names)
        elif each.row not in written:
            written |= {each.row, negated(each.row)}
            yield each.format(names, "=")
