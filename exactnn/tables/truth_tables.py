"""Truth tables from texts, Python functions, sympy Booleans and networks."""

from __future__ import annotations

import inspect
import itertools
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from exactnn.base.errors import InputError, LimitError
from exactnn.base.like import VectorLike
from exactnn.base.numerals import excerpt
from exactnn.base.public import public
from exactnn.exact.rationals import Rationals
from exactnn.exact.reading import Floats, read_array
from exactnn.network.expressions.formulas import is_boolean_formula, parse_boolean_formula
from exactnn.network.names import default_input_names, input_order, read_names
from exactnn.network.network import Network, as_network
from exactnn.runtime.progress import Progress, watch
from exactnn.tables.cube import MAX_CUBE_INPUTS, check_cube, cube_points
from exactnn.tables.labels import encode_labels
from exactnn.tables.table import Table

_FALSE, _TRUE, _FREE = range(3)
_MARKS = {"0": _FALSE, "1": _TRUE} | dict.fromkeys("-xX*?", _FREE)
_SPACING = re.compile(r"[\s_,]")

InputsLike = int | Sequence[str] | None
"""The number of a function's inputs, or their names."""


def as_table(given: Any, inputs: InputsLike = None, floats: Floats = "auto") -> Table:
    """A Table from anything that states a function.

    That is a text such as "01-1" or "a and not b", a flat list of 0, 1 and None, a Python function
    of bits, a sympy Boolean, a Network, or what ``Table.of`` takes. ``inputs`` is their number or
    their names.
    """
    names = None if inputs is None else _names(inputs)
    if isinstance(given, Network):
        return truth_table(given)
    if type(given).__module__.startswith("sympy."):
        return _of_sympy(given, inputs if names is None or isinstance(inputs, int) else names)
    if isinstance(given, str) and is_boolean_formula(given):
        return _of_formula(given, inputs if names is None or isinstance(inputs, int) else names)
    if isinstance(given, str):
        return _of_marks(_read_marks(given), names)
    if callable(given):
        return _of_function(given, names)
    if isinstance(given, Iterable) and not hasattr(given, "__len__"):
        given = list(given)
    is_list = isinstance(given, list | tuple) and given
    if getattr(given, "ndim", 0) == 1 or (is_list and (given[0] is None or np.isscalar(given[0]))):
        return _of_marks([_mark(value, row) for row, value in enumerate(given)], names)
    return Table.of(given, floats=floats)


@public
def truth_table(
    network: Network,
    values: VectorLike = (0, 1),
    *,
    floats: Floats = "auto",
    timeout: float | None = None,
    progress: Progress = False,
) -> Table:
    """Tabulate a network's exact outputs for every choice of values for its inputs.

    Parameters
    ----------
    network
    values : VectorLike
        The numbers that each input takes. There may be 2^20 rows in all.
    floats, timeout, progress

    Returns
    -------
    Table
        A column for each input and a label column for each output. The first input varies slowest.

    See Also
    --------
    implements : Check a network against a table.

    Examples
    --------
    >>> truth_table(Network.from_expression("step(x + y > 1)")).labels == [0, 0, 0, 1]
    True
    """
    network = as_network(network)
    levels = read_array(values, "values", floats)
    if len(levels.shape) != 1 or not len(levels):
        raise InputError("values must be a list of the numbers that each input takes")
    size, base = network.input_count, len(levels)
    if base**size > 2**MAX_CUBE_INPUTS:
        raise LimitError(
            f"{base}^{size} rows are past the limit of 2^{MAX_CUBE_INPUTS} rows of a truth table"
        )
    rows = np.arange(base**size)
    columns = np.empty((size, len(rows)), levels.values.dtype)
    for axis, column in enumerate(columns):
        column.reshape(base**axis, base, -1)[:] = levels.values[:, None]
    points = Rationals(columns.T, levels.denominator)
    with watch("evaluating", timeout, progress) as budget:
        outputs, scale = network.outputs_at(points, budget).integers
    distinct, codes = np.unique(outputs.ravel(), return_inverse=True)
    classes = tuple(Rationals(distinct, scale).fractions())
    codes = codes.reshape(outputs.shape)
    return Table(network.input_names, points, points, network.output_names, classes, codes, rows)


def _names(inputs: int | Sequence[str]) -> tuple[str, ...]:
    if isinstance(inputs, int | np.integer):
        if inputs < 0:
            raise InputError(f"the number of inputs cannot be {excerpt(inputs)}")
        check_cube(int(inputs))
        return default_input_names(int(inputs))
    return read_names(
        [str(name) for name in inputs] if isinstance(inputs, list | tuple) else inputs
    )


def _read_marks(text: str) -> list[int]:
    marks = _SPACING.sub("", text)
    if strange := set(marks) - set(_MARKS):
        position = min(map(marks.index, strange))
        raise InputError(
            f'a truth table is written with 0, 1 and - for "don\'t care", but character '
            f"{position + 1} of {excerpt(marks)} is {excerpt(marks[position])}"
            + ("; read a file with load_table" if "." in marks else "")
        )
    return [_MARKS[mark] for mark in marks]


def _mark(value: Any, row: Any) -> int:
    if value is None:
        return _FREE
    if isinstance(value, str) and value in _MARKS:
        return _MARKS[value]
    if isinstance(value, int) or np.ndim(value) == 0:
        for truth, mark in ((0, _FALSE), (1, _TRUE), (False, _FALSE), (True, _TRUE)):
            if value == truth:  # sympy's true equals True, but not 1.
                return mark
    raise InputError(f"row {row}: {excerpt(value)} is none of true, false, 1, 0 and None")


def _of_marks(marks: Any, names: tuple[str, ...] | None) -> Table:
    size = len(marks).bit_length() - 1
    if not len(marks) or len(marks) != 2**size:
        raise InputError(f"a truth table has 1, 2, 4, 8, ... rows, not {len(marks)}")
    if names is not None and len(names) != size:
        raise InputError(f"{len(marks)} rows take {size} inputs, not {len(names)}")
    points = Rationals(cube_points(size))
    zero, one = Rationals.of([0, 1]).fractions()
    classes, codes = encode_labels([zero, one, None], np.asarray(marks)[:, None])
    columns = names or default_input_names(size)
    return Table(columns, points, points, ("label",), classes, codes, np.arange(len(marks)))


def _of_function(function: Callable[..., Any], names: tuple[str, ...] | None) -> Table:
    """The function takes one argument for each input, or all the bits as one tuple."""
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        parameters = None
    needed = [
        one.name
        for one in parameters or ()
        if one.default is one.empty and one.kind in (one.POSITIONAL_ONLY, one.POSITIONAL_OR_KEYWORD)
    ]
    is_open = parameters is None or any(one.kind == one.VAR_POSITIONAL for one in parameters)
    if names is None and is_open:
        raise InputError("say how many inputs the function has, with inputs=")
    if names is None or names == default_input_names(len(needed)):
        names = tuple(needed)
    as_tuple = not is_open and len(needed) == 1 and len(names) != 1
    if not (as_tuple or is_open or len(needed) <= len(names) <= len(parameters or ())):
        raise InputError(f"the function takes {len(needed)} arguments, not {len(names)}")
    check_cube(len(names))
    is_reordered = list(names) != needed and sorted(names) == sorted(needed)
    order = [names.index(name) for name in needed] if is_reordered else None
    marks, has_none = [], False
    for bits in itertools.product((0, 1), repeat=len(names)):
        arguments = (bits,) if as_tuple else bits if order is None else [bits[k] for k in order]
        marks.append(_mark(value := function(*arguments), bits))
        has_none |= value is None
    if has_none and _FALSE not in marks:  # As when a function ends without a return.
        raise InputError(
            'the function returns None and never False: return False where it is false, and "-" '
            'for "don\'t care"'
        )
    return _of_marks(marks, names)


def _of_formula(text: str, inputs: InputsLike) -> Table:
    network = Network.of_graph(
        parse_boolean_formula(text, None if isinstance(inputs, int) else inputs)
    )
    if isinstance(inputs, int) and inputs != network.input_count:
        raise InputError(f"the formula has {network.input_count} names, not {inputs}: list them")
    values = network.outputs_at(Rationals(cube_points(network.input_count))).values
    return _of_marks((values[:, 0] != 0).astype(int), network.input_names)


def _of_sympy(formula: Any, inputs: InputsLike) -> Table:
    used = {symbol.name for symbol in getattr(formula, "free_symbols", ())}
    names = input_order(used, None if isinstance(inputs, int) else inputs)
    if isinstance(inputs, int) and inputs != len(names):
        raise InputError(f"the formula has {len(names)} symbols, not {inputs}: name the inputs")
    bits = dict(zip(names, cube_points(len(names)).T.astype(bool)))
    return _of_marks(np.broadcast_to(_evaluate(formula, bits), 2 ** len(names)).astype(int), names)


_CONNECTIVES: dict[str, Callable[[list[Any]], Any]] = {
    "BooleanTrue": lambda parts: np.True_,
    "BooleanFalse": lambda parts: np.False_,
    "Not": lambda parts: ~parts[0],
    "And": lambda parts: sum(parts) == len(parts),
    "Or": lambda parts: sum(parts) > 0,
    "Nand": lambda parts: sum(parts) < len(parts),
    "Nor": lambda parts: sum(parts) == 0,
    "Xor": lambda parts: sum(parts) % 2 == 1,
    "Xnor": lambda parts: sum(parts) % 2 == 0,
    "Exclusive": lambda parts: sum(parts) <= 1,
    "Equivalent": lambda parts: sum(parts) % len(parts) == 0,
    "Implies": lambda parts: ~parts[0] | parts[1],
    "ITE": lambda parts: np.where(*parts),
}


def _evaluate(formula: Any, bits: dict[str, np.ndarray]) -> Any:
    """On all rows at once. lambdify would run the symbols' names as code."""
    if getattr(formula, "is_Symbol", False):
        return bits[formula.name]
    connective = _CONNECTIVES.get(type(formula).__name__)
    if connective is None:
        raise InputError(f"{excerpt(formula)} is not made of symbols and Boolean connectives")
    return connective([_evaluate(part, bits) for part in formula.args])
