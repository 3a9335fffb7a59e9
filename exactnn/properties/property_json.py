"""The cases of a property as plain data. docs/reference/properties.md describes the keys."""

from fractions import Fraction
from typing import Any

import numpy as np

from exactnn.base.errors import InputError
from exactnn.base.files import located
from exactnn.base.numerals import excerpt, format_number, format_numbers
from exactnn.base.result import Json
from exactnn.exact.reading import read_number
from exactnn.geometry.finite import FiniteSet, Grid, Points
from exactnn.geometry.sets import Box, Polyhedron
from exactnn.network.serial import check_keys, read_list
from exactnn.properties.cases import (
    Case,
    Clause,
    check_domain_size,
    domain_size,
    restricted,
)
from exactnn.properties.constraint import Constraint, SparseRow


def domain_constraints(domain: Polyhedron) -> list[Constraint]:
    """The rows of a domain, in their order."""
    found, strict = [], domain.strict
    for index, (bias, *weights) in enumerate(domain.rows):
        terms = tuple((axis, Fraction(weight)) for axis, weight in enumerate(weights) if weight)
        found.append(Constraint(terms, (), Fraction(bias), bool(strict >> index & 1)))
    return found


def write_case(case: Case) -> Json:
    clauses = [list(map(_write_constraint, clause)) for clause in case.clauses]
    return write_domain(case.domain) | {"clauses": clauses}


def write_domain(domain: Polyhedron | FiniteSet) -> Json:
    if isinstance(domain, Grid):
        return write_domain(domain.within) | {"step": format_number(domain.step)}
    if isinstance(domain, FiniteSet):
        return {"points": list(map(format_numbers, domain.to_list()))}
    if isinstance(domain, Box):
        ranges = domain.ranges
        return {"box": [[None if x is None else format_number(x) for x in ends] for ends in ranges]}
    return {"where": list(map(_write_constraint, domain_constraints(domain)))}


def _write_constraint(constraint: Constraint) -> Json:
    sides = {"x": constraint.inputs, "y": constraint.outputs}
    data: Json = {
        key: {str(index): format_number(weight) for index, weight in terms}
        for key, terms in sides.items()
        if terms
    }
    return {**data, "bias": format_number(constraint.bias), "strict": constraint.strict}


def read_cases(data: Any, input_count: int) -> tuple[Case, ...]:
    space, cases, size = Box([(None, None)] * input_count), [], 0
    for index, entry in enumerate(read_list(data, "'cases'")):
        with located(f"cases[{index}]"):
            box, where, clauses = _read_case(entry, space)
            check_domain_size(size := size + domain_size(box, where))
            cases.append(Case(_read_finite(entry, restricted(box, where)), clauses))
    return tuple(cases)


def _read_finite(data: Json, within: Polyhedron) -> Polyhedron | FiniteSet:
    if "points" not in data:
        return Grid(within, data["step"]) if "step" in data else within
    if data.keys() & {"box", "where", "step"}:
        raise InputError("'points' are the whole domain, so they take no 'box', 'where' or 'step'")
    size = within.ambient_dimension
    points = Points(read_list(data["points"], "'points'") or np.zeros((0, size), int))
    if points.ambient_dimension != size:
        raise InputError(
            f"the points have {points.ambient_dimension} coordinates for {size} inputs"
        )
    return points


def _read_case(data: Any, space: Box) -> tuple[Box, list[Constraint], tuple[Clause, ...]]:
    check_keys(data, ["box", "where", "step", "points", "clauses"], ["clauses"], "a case")
    box, input_count = Box(data["box"]) if "box" in data else space, space.ambient_dimension
    if box.ambient_dimension != input_count:
        raise InputError(f"the box has {box.ambient_dimension} ranges for {input_count} inputs")
    where = [
        _read_constraint(each, input_count) for each in read_list(data.get("where", []), "where")
    ]
    if any(constraint.outputs for constraint in where):
        raise InputError("'where' constrains the inputs alone")
    clauses = [
        tuple(_read_constraint(each, input_count) for each in read_list(clause, "a clause"))
        for clause in read_list(data["clauses"], "clauses")
    ]
    return box, where, tuple(clauses)


def _read_constraint(data: Any, input_count: int) -> Constraint:
    check_keys(data, ["x", "y", "bias", "strict"], [], "a constraint")
    inputs, outputs = _read_terms(data.get("x", {})), _read_terms(data.get("y", {}))
    if inputs and inputs[-1][0] >= input_count:
        raise InputError(f"there is no input {inputs[-1][0]} among {input_count}")
    strict = data.get("strict", False)
    if not isinstance(strict, bool):
        raise InputError(f"'strict' must be true or false, not {excerpt(strict)}")
    return Constraint(inputs, outputs, read_number(data.get("bias", 0), "bias"), strict)


def _read_terms(data: Any) -> SparseRow:
    if not isinstance(data, dict):
        raise InputError(f"weights must be an object of indices and numbers, not {excerpt(data)}")
    terms: dict[int, Fraction] = {}
    for key, weight in data.items():
        is_index = isinstance(key, str) and key.isdecimal() and len(key) < 10
        if not is_index or str(int(key)) != key:
            raise InputError(f"{excerpt(key)} is not an index")
        with located(f"index {key}"):
            terms[int(key)] = read_number(weight, "the weight")
    return tuple(sorted(term for term in terms.items() if term[1]))
