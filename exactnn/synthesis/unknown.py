"""A network with one weight, bias or threshold left unknown."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import InputError, Unsupported, require
from exactnn.base.numerals import excerpt, format_number
from exactnn.base.public import public
from exactnn.base.result import Json, Result
from exactnn.exact.intervals import Interval
from exactnn.exact.rationals import Rationals
from exactnn.exact.reading import Floats, read_number
from exactnn.network.evaluation import read_point
from exactnn.network.names import unused_name
from exactnn.network.network import Network, as_network
from exactnn.network.parts import with_values
from exactnn.network.weight import Weight, find_weight, opened, value_of, weights_of, with_weight
from exactnn.runtime.blocks import rows_in_time
from exactnn.runtime.progress import Progress, watch
from exactnn.synthesis.univariate import (
    End,
    PiecewisePolynomial,
    condition,
    merged,
    summed,
)
from exactnn.synthesis.weight_line import Cells, Lines, outputs_along
from exactnn.tables.matching import Wanted, fitted_table, wanted_outputs
from exactnn.threshold.levels import wanted_sides


@dataclass(frozen=True, repr=False)
class WeightSet(Result):
    """Values of one weight, as disjoint intervals from left to right. It is false if empty."""

    weight: str
    intervals: tuple[Interval, ...]
    symbol: str = "w"
    remark: str = ""

    def __bool__(self) -> bool:
        return bool(self.intervals)

    def __contains__(self, value: object) -> bool:
        return any(value in interval for interval in self.intervals)

    def to_sympy(self) -> Any:
        sympy = require("sympy")
        parts = [
            sympy.Interval(
                -sympy.oo if low is None else low, sympy.oo if high is None else high, *ends
            )
            for low, high, *ends in self.intervals
        ]
        return sympy.Union(*parts)

    def __str__(self) -> str:
        if not self.intervals:
            return f"no value of {self.weight} meets the table{self.remark}"
        cases = " or ".join(condition(self.symbol, interval) for interval in self.intervals)
        return (
            f"the table is met just for {cases}, where {self.symbol} is {self.weight}{self.remark}"
        )

    def to_json(self) -> Json:
        return {"weight": self.weight, "intervals": list(map(Interval.to_json, self.intervals))}


@dataclass(frozen=True, repr=False)
class UnknownWeight(Result):
    """The family of networks that differ in one number."""

    network: Network
    weight: Weight
    symbol: Any = "w"
    """A name, or the sympy Symbol that was given."""

    @property
    def remark(self) -> str:
        """A warning to print, if the weight changes no output."""
        line = opened(self.network, self.weight)
        is_read = any(0 in layer.sources for layer in with_values(line, line.outputs).layers)
        return "" if is_read else " (a weight that no output depends on)"

    def at(self, value: Any, *, floats: Floats = "auto") -> Network:
        """The network in which the weight has this value."""
        return with_weight(self.network, self.weight, read_number(value, "the weight", floats))

    def output(
        self, point: Any, *, timeout: float | None = None, floats: Floats = "auto"
    ) -> tuple[PiecewisePolynomial, ...]:
        """Each output at one point, as an exact function of the weight on the whole line."""
        self.network.refuse_smooth("an output in linear pieces")
        points = read_point(self.network, point, floats)
        with (budget := Budget(timeout)).enforced():
            ((cells, lines),) = outputs_along(self.network, self.weight, points, budget)
            pairs = Rationals.concatenate([part[..., None] for part in lines], axis=2)
            functions = (
                summed(zip(cells.lows, cells.highs, rows_in_time(pairs[k])), 2)
                for k in range(len(pairs))
            )
            return tuple(PiecewisePolynomial(merged(one), str(self.symbol)) for one in functions)

    @public
    def to_sympy(self, point: Any = None, *, floats: Floats = "auto") -> Any:
        """The output in the symbol and the inputs, or at a point; a Tuple for several outputs.

        Sigmoid and tanh units are allowed.
        """
        sympy = require("sympy")
        inputs = [sympy.Symbol(name) for name in self.network.input_names]
        if point is not None:
            inputs = read_point(self.network, point, floats).fractions()[0].tolist()
        term = sympy.Symbol(self.symbol) if isinstance(self.symbol, str) else self.symbol
        if self.weight.source is not None:
            term *= with_values(self.network, [self.weight.source]).to_sympy(inputs)
        return opened(self.network, self.weight).to_sympy([term, *inputs])

    @public
    def solve(
        self,
        table: Any,
        level: Any = None,
        *,
        timeout: float | None = None,
        progress: Progress = False,
        floats: Floats = "auto",
    ) -> WeightSet:
        """Exactly the values for which ``implements`` holds, at ``level`` if that is given."""
        self.network.refuse_smooth("the exact set of values of a weight")
        table = fitted_table(self.network, table, floats)
        wanted, zero = wanted_outputs(self.network, table), Fraction(0)
        if level is not None:
            zero = read_number(level, "level", floats)
            sides = wanted_sides(self.network, table, zero)
            wanted = Wanted(Rationals(sides.on * 1), sides.care, "sign")
        with watch("solving", timeout, progress) as budget, budget.enforced():
            batches = outputs_along(self.network, self.weight, table.inputs, budget)
            misses = [
                miss
                for cells, lines in batches
                for miss in _misses(cells, lines.lowered(Rationals.of([zero])), wanted)
            ]
            counts = summed(((low, high, (1,)) for low, high in misses), 1)
            marks = [
                piece._replace(coefficients=(Fraction(any(piece.coefficients)),))
                for piece in counts
            ]
            met = tuple(where for where, (missed,) in merged(marks) if not missed)
        return WeightSet(self.weight.name, met, str(self.symbol), self.remark)

    def __str__(self) -> str:
        return f"{self.symbol} is the unknown {self.weight} of {self.network}"

    def to_json(self) -> Json:
        return {
            "weight": self.weight.name,
            "symbol": str(self.symbol),
            "value": format_number(value_of(self.network, self.weight)),
            "network": self.network.to_json(),
        }


def unknown_weight(
    network: Any, weight: Any = None, symbol: Any = None, **options: Any
) -> UnknownWeight:
    """Leave one number of a network unknown: ``"x->h"``, ``"bias->h"`` or ``"threshold->h"``.

    In place of a network and a weight, give what ``Network.from_layers`` takes, options included,
    with a sympy Symbol in one place.

    >>> net = Network.from_expression("h = step(x + y > 3/2); z = step(x + y - 2*h > 1/2); z")
    >>> unknown_weight(net, "threshold->h").solve("0110").intervals
    ([1, 2),)
    """
    if weight is None and isinstance(network, list | tuple):
        return _from_layers(network, options)
    if options:
        raise InputError(f"{next(iter(options))}= goes with layers that hold a symbol")
    found = find_weight(as_network(network), weight)
    symbol = unused_name("w", network.input_names) if symbol is None else symbol
    if not (getattr(symbol, "is_Symbol", False) or (isinstance(symbol, str) and symbol)):
        raise InputError(f"symbol must be a name or a sympy Symbol, not {excerpt(symbol)}")
    if str(symbol) in network.input_names:
        raise InputError(f"{symbol} is an input's name: choose another symbol")
    return UnknownWeight(network, found, symbol)


def _from_layers(layers: Any, options: dict[str, Any]) -> UnknownWeight:
    """The place of the symbol is where the networks with 0 and with 1 for it differ."""
    symbols = []

    def filled(item: Any, value: int) -> Any:
        if getattr(item, "is_Matrix", False) or getattr(item, "dtype", None) == np.dtype(object):
            item = item.tolist()
        if isinstance(item, list | tuple):
            return [filled(part, value) for part in item]
        if getattr(item, "is_Symbol", False):
            symbols.append(item)
            return value
        return item

    zero, one = (Network.from_layers(filled(layers, value), **options) for value in (0, 1))
    moved = [w for w in weights_of(zero) if value_of(zero, w) != value_of(one, w)]
    if len(moved) != 1:
        raise Unsupported(f"a symbol must stand for exactly one number, not for {len(moved)}")
    is_threshold = value_of(one, moved[0]) < 0
    name = moved[0].name.replace("bias", "threshold", is_threshold)
    return unknown_weight(zero, name, symbols[0])


def _misses(cells: Cells, outputs: Lines, wanted: Wanted) -> Iterator[tuple[End, End]]:
    """The cells, cut further where need be, on which a demand of their own row fails."""
    asked = wanted.values[cells.owners].T
    if wanted.rule == "equal":
        outputs = outputs.lowered(asked)
    elif wanted.rule == "largest":
        outputs = outputs.minus(outputs.take((asked.values.argmax(0), np.arange(asked.shape[1]))))
    finer, parents = cells.cut(outputs)
    heights, marked = finer.heights(outputs.take(np.s_[:, parents])), asked.values[:, parents] == 1
    fails = {
        "equal": heights != 0,
        "sign": (heights > 0) != marked,
        "largest": (heights >= 0) & ~marked,
    }[wanted.rule]
    for index in np.flatnonzero((fails & wanted.care[finer.owners].T).any(axis=0)):
        yield finer.lows[index], finer.highs[index]
