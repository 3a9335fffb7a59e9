"""What the hidden units of a network detect, in words."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from exactnn.base.errors import InputError, LimitError, require
from exactnn.base.numerals import excerpt, format_names, format_number
from exactnn.base.public import public
from exactnn.base.result import Result
from exactnn.exact.rationals import Rationals
from exactnn.exact.reading import Floats
from exactnn.network.activation import LINEAR
from exactnn.network.network import Network, as_network
from exactnn.network.reals import UNDECIDED, compare_values
from exactnn.runtime.progress import Progress, watch
from exactnn.tables.cube import cube_points
from exactnn.tables.matching import fitted_table
from exactnn.tables.table import TruthTableLike

MAX_FREE_INPUTS = 12
"""The most inputs for which all rows of bits are tried when no table is given."""

_FORMULA_INPUTS = 6
_LISTED = 16


@dataclass(frozen=True, repr=False)
class Detector(Result):
    """Where one unit is on. ``meaning`` and ``formula`` are true of all rows that were tried."""

    unit: str
    rows: tuple[int, ...]
    """The numbers of the rows on which it is on."""
    numbers: tuple[int, ...] | None
    """If the rows are bits, the numbers that those rows spell, high bit first."""
    meaning: str | None
    """Such as "odd" or "at least 4" of that number, where a few words say it."""
    formula: str | None
    """A short Boolean formula in the inputs, if they are a few bits."""
    undecided: tuple[int, ...] = ()

    _JSON = ("unit", "rows", "numbers", "meaning", "formula", "undecided")

    def __str__(self) -> str:
        listed = self.rows if self.numbers is None else self.numbers
        where = ("rows " if self.numbers is None else "") + _listing(listed) if listed else "no row"
        parts = [f"on for {where}", self.meaning, self.formula]
        if self.undecided:
            parts.append(f"undecided for rows {_listing(self.undecided)}")
        return f"{self.unit}: {'; '.join(filter(None, parts))}"


@dataclass(frozen=True, repr=False)
class Detectors(Result):
    """What each unit detects. Index it by position or by a unit's name.

    Attributes
    ----------
    units : tuple of Detector
        Each has the ``unit``'s name, the ``rows`` on which it is on, and those ``undecided``. For
        rows of bits it also has the ``numbers`` that they spell, high bit first, and where they are
        short a ``meaning`` in words and a Boolean ``formula``.

    Examples
    --------
    >>> detectors(Network.from_expression("both = step(x + y > 1); x + y - both"))["both"].formula
    'x and y'
    """

    units: tuple[Detector, ...]

    _JSON = ("units",)

    def __len__(self) -> int:
        return len(self.units)

    def __iter__(self) -> Iterator[Detector]:
        return iter(self.units)

    def __getitem__(self, unit: str | int) -> Detector:
        if not isinstance(unit, str):
            return self.units[unit]
        named = {one.unit: one for one in self.units}
        if unit not in named:
            raise InputError(f"{excerpt(unit)} is not among the units {excerpt(list(named))}")
        return named[unit]

    def __str__(self) -> str:
        return "\n".join(map(str, self.units))


@public
def detectors(
    network: Network,
    table: TruthTableLike | None = None,
    *,
    floats: Floats = "auto",
    timeout: float | None = None,
    progress: Progress = False,
) -> Detectors:
    """Say on which rows each hidden unit is on, and what those rows have in common.

    A unit is on where its value is above 0, and a sigmoid above 1/2. A network with no hidden unit
    has its outputs described.

    Parameters
    ----------
    network
    table : TruthTableLike, optional
        The rows to try. By default all rows of bits, for up to 12 inputs.
    floats, timeout, progress

    Returns
    -------
    Detectors
        One description for each unit, which is true of the rows that were tried.

    Examples
    --------
    >>> detectors(Network.from_expression("a = step(z > 0); b = step(x + y + z > 1); a - b"))
    a: on for 1, 3, 5, 7; odd; z
    b: on for 3, 5, 6, 7; at least 2 of the inputs; (x and y) or (x and z) or (y and z)
    """
    points, rows = _rows(as_network(network), table, floats)
    kinds = dict(
        enumerate((a for layer in network.layers for a in layer.activations), network.input_count)
    )
    hidden = [value for value in kinds if value not in network.outputs] or network.outputs
    levels = [(v, Fraction(kinds.get(v, LINEAR).kind == "sigmoid", 2)) for v in hidden]
    values, scale = points.integers
    are_bits = 0 < network.input_count < 63 and ((values == 0) | (values == scale)).all()
    bits = (values != 0).astype(np.int64) if are_bits else None
    units = []
    with watch("trying the rows", timeout, progress) as budget:
        for value, signs in zip(hidden, compare_values(network, points, levels, budget).T):
            budget.check()
            name = network.value_names[value]
            units.append(_detector(name, signs, rows, bits, network.input_names))
    return Detectors(tuple(units))


def _rows(network: Network, table: Any, floats: Floats) -> tuple[Rationals, np.ndarray]:
    if table is not None:
        table = fitted_table(network, table, floats)
        if not len(table):
            raise InputError("the table has no rows")
        return table.inputs, table.rows
    if network.input_count > MAX_FREE_INPUTS:
        raise LimitError(f"past the limit of {MAX_FREE_INPUTS} inputs, give a table of rows to try")
    points = Rationals(cube_points(network.input_count).astype(np.int64))
    return points, np.arange(len(points))


def _detector(
    name: str, signs: np.ndarray, rows: np.ndarray, bits: np.ndarray | None, inputs: tuple[str, ...]
) -> Detector:
    on, undecided = signs == 1, tuple(rows[signs == UNDECIDED].tolist())
    numbers = meaning = formula = None
    if bits is not None:
        spelled = bits @ (1 << np.arange(len(inputs) - 1, -1, -1))
        numbers = tuple(np.unique(spelled[on]).tolist())
    if not undecided and (on.all() or not on.any()):
        meaning = "always" if on.all() else "never"
    elif not undecided and bits is not None:
        counted = _property(bits.sum(axis=1), on)
        counted = {"odd": "an odd number", "even": "an even number"}.get(counted or "", counted)
        meaning = _property(spelled, on) or (counted and f"{counted} of the inputs")
        formula = _formula(spelled, on, inputs) if len(inputs) <= _FORMULA_INPUTS else None
    return Detector(name, tuple(rows[on].tolist()), numbers, meaning, formula, undecided)


def _property(numbers: np.ndarray, on: np.ndarray) -> str | None:
    """Words that are true of just the marked numbers. Some are marked, and some are not."""
    least, most, other = int(numbers[on].min()), int(numbers[on].max()), int(numbers[~on][0])
    claims = {
        f"exactly {least}": numbers == least,
        f"at least {least}": numbers >= least,
        f"at most {most}": numbers <= most,
        "odd": numbers % 2 == 1,
        "even": numbers % 2 == 0,
        f"all but {other}": numbers != other,
        f"from {least} to {most}": (numbers >= least) & (numbers <= most),
    }
    return next((words for words, holds in claims.items() if np.array_equal(holds, on)), None)


def _formula(numbers: np.ndarray, on: np.ndarray, inputs: tuple[str, ...]) -> str:
    sympy = require("sympy")
    symbols = sympy.symbols(f"b:{len(inputs)}")
    untried = sorted(set(range(2 ** len(inputs))) - set(numbers.tolist()))
    found = sympy.SOPform(symbols, sorted(set(numbers[on].tolist())), untried)
    literals = {
        literal: prefix + name
        for symbol, name in zip(symbols, format_names(inputs))
        for literal, prefix in ((symbol, ""), (~symbol, "not "))
    }
    terms = [
        [words for literal, words in literals.items() if literal in sympy.And.make_args(term)]
        for term in sympy.Or.make_args(found)
    ]
    terms.sort(key=lambda term: (len(term), [list(literals.values()).index(w) for w in term]))
    texts = [" and ".join(term) for term in terms]
    return " or ".join(
        f"({t})" if len(terms) > 1 and len(s) > 1 else t for t, s in zip(texts, terms)
    )


def _listing(numbers: tuple[int, ...]) -> str:
    shown = ", ".join(map(format_number, numbers[:_LISTED]))
    return shown if len(numbers) <= _LISTED else f"{shown}, ... ({len(numbers):,} in all)"
