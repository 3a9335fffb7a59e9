"""The cases of a property as plain data. docs/reference/properties.md describes the keys."""

from fractions import Fraction
from typing import Any

from exactnn.base.errors import InputError
from exactnn.base.files import located
from exactnn.base.numerals import excerpt, format_number
from exactnn.base.result import Json
from exactnn.exact.reading import read_number
from exactnn.geometry.sets import Box
from exactnn.network.serial import check_keys, read_list
from exactnn.properties.cases import (
    Case,
    Clause,
    check_domain_size,
    domain_size,
    restricted,
)
from exactnn.properties.constraint import Constraint, SparseRow


def domain_constraints(case: Case) -> list[Constraint]:
    """The rows of a case's domain, in their order."""
    found, strict = [], case.domain.strict
    for index, (bias, *weights) in enumerate(case.domain.rows):
        terms = tuple((axis, Fraction(weight)) for axis, weight in enumerate(weights) if weight)
        found.append(Constraint(terms, (), Fraction(bias), bool(strict >> index & 1)))
    return found


def write_case(case: Case) -> Json:
    clauses = [list(map(_write_constraint, clause)) for clause in case.clauses]
    if isinstance(case.domain, Box):
        ranges = case.domain.ranges
        box = [[None if end is None else format_number(end) for end in ends] for ends in ranges]
        return {"box": box, "clauses": clauses}
    return {"where": list(map(_write_constraint, domain_constraints(case))), "clauses": clauses}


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
            cases.append(Case(restricted(box, where), clauses))
    return tuple(cases)


def _read_case(data: Any, space: Box) -> tuple[Box, list[Constraint], tuple[Clause, ...]]:
    check_keys(data, ["box", "where", "clauses"], ["clauses"], "a case")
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
