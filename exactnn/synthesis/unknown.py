"""A network with one weight, bias or threshold left unknown."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import InputError, Unsupported, require
from exactnn.base.like import NumberLike, PointLike
from exactnn.base.numerals import excerpt, format_number
from exactnn.base.public import public
from exactnn.base.result import Json, Result
from exactnn.exact.intervals import Interval
from exactnn.exact.rationals import Rationals
from exactnn.exact.reading import Floats, read_number
from exactnn.network.evaluation import read_point
from exactnn.network.graph import with_values
from exactnn.network.names import unused_name
from exactnn.network.network import Network, as_network
from exactnn.network.weight import (
    Weight,
    find_weight,
    value_of,
    weights_of,
    with_weight,
    with_weight_as_input,
)
from exactnn.runtime.blocks import rows_in_time
from exactnn.runtime.progress import Progress, watch
from exactnn.synthesis.families import placed_family
from exactnn.synthesis.ranges import Unknown
from exactnn.synthesis.univariate import (
    PiecewisePolynomial,
    condition,
    merged,
    summed,
)
from exactnn.synthesis.weight_line import outputs_along
from exactnn.synthesis.weights import solution_of
from exactnn.tables.table import TruthTableLike

if TYPE_CHECKING:
    from sympy import Symbol


@dataclass(frozen=True, repr=False)
class WeightSet(Result):
    """The values of one weight that meet a table. It is false if empty, and ``in`` tests a value.

    Attributes
    ----------
    weight : str
        The name of the weight.
    intervals : tuple of Interval
        Disjoint, from left to right, with open and closed ends apart.
    symbol : str
        The letter that stands for the weight in print.
    remark : str
        A warning that is printed, if no output depends on the weight.

    Examples
    --------
    >>> import exactnn as xn
    >>> values = xn.unknown_weight(xn.puzzles.xor(), "threshold->both").solve("0110")
    >>> values.intervals, "3/4" in values
    (([1/2, 1),), True)
    """

    weight: str
    intervals: tuple[Interval, ...]
    symbol: str = "w"
    remark: str = ""

    _JSON = ("weight", "intervals")

    def __bool__(self) -> bool:
        return bool(self.intervals)

    def __contains__(self, value: object) -> bool:
        return any(value in interval for interval in self.intervals)

    def to_sympy(self) -> Any:
        """The set as a union of sympy intervals."""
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


@dataclass(frozen=True, repr=False)
class UnknownWeight(Result):
    """The family of networks that differ in one number.

    Attributes
    ----------
    network : Network
        One member of the family.
    weight
        The place of the number. It prints as its name, such as ``x->h``.
    symbol : str or sympy.Symbol
        What stands for the number.

    Examples
    --------
    >>> import exactnn as xn
    >>> unknown = xn.unknown_weight(xn.Network.from_expression("h = relu(2*x); h"), "x->h")
    >>> unknown.value, unknown.at(5)([1]), unknown.to_sympy()
    (Fraction(2, 1), (Fraction(5, 1),), Max(0, w*x))
    """

    network: Network
    weight: Weight
    symbol: str | Symbol = "w"

    @property
    def value(self) -> Fraction:
        """The number that stands in that place of ``network``."""
        return value_of(self.network, self.weight)

    @property
    def remark(self) -> str:
        """A warning to print, if the weight changes no output."""
        line = with_weight_as_input(self.network, self.weight)
        is_read = any(0 in layer.sources for layer in with_values(line, line.outputs).layers)
        return "" if is_read else " (a weight that no output depends on)"

    @public
    def at(self, value: NumberLike, *, floats: Floats = "auto") -> Network:
        """The network in which the weight has a given value.

        Parameters
        ----------
        value : NumberLike
            The weight.
        floats
        """
        return with_weight(self.network, self.weight, read_number(value, "the weight", floats))

    @public
    def output(
        self, point: PointLike, *, timeout: float | None = None, floats: Floats = "auto"
    ) -> tuple[PiecewisePolynomial, ...]:
        """Each output at one point, as an exact function of the weight on the whole line.

        Parameters
        ----------
        point : PointLike
            The inputs.
        timeout, floats
        """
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
    def to_sympy(self, point: PointLike | None = None, *, floats: Floats = "auto") -> Any:
        """The output as a sympy expression in the symbol; a Tuple for several outputs.

        Of these methods, only this one and ``at`` take sigmoid and tanh units.

        Parameters
        ----------
        point : PointLike, optional
            The inputs. By default they are symbols too.
        floats
        """
        sympy = require("sympy")
        inputs = [sympy.Symbol(name) for name in self.network.input_names]
        if point is not None:
            inputs = read_point(self.network, point, floats).fractions()[0].tolist()
        term = sympy.Symbol(self.symbol) if isinstance(self.symbol, str) else self.symbol
        if self.weight.source is not None:
            term *= with_values(self.network, [self.weight.source]).to_sympy(inputs)
        return with_weight_as_input(self.network, self.weight).to_sympy([term, *inputs])

    @public
    def solve(
        self,
        table: TruthTableLike,
        level: NumberLike | None = None,
        *,
        timeout: float | None = None,
        progress: Progress = False,
        floats: Floats = "auto",
    ) -> WeightSet:
        """Find exactly the values of the weight for which `implements` holds.

        Parameters
        ----------
        table : TruthTableLike
            The outputs that are wanted.
        level : NumberLike, optional
            As in `implements`.
        timeout, progress, floats
        """
        family = placed_family(self.network, [(self.weight, 0)])
        free = [Unknown(self.weight.name, Interval(None, None))]
        with watch("solving", timeout, progress) as budget:
            found = solution_of(family, free, table, level, True, floats, budget)
        if found.status == "timeout":
            budget.check()
        return WeightSet(self.weight.name, found.intervals or (), str(self.symbol), self.remark)

    def __str__(self) -> str:
        return f"{self.symbol} is the unknown {self.weight} of {self.network}"

    def to_json(self) -> Json:
        return {
            "weight": self.weight.name,
            "symbol": str(self.symbol),
            "value": format_number(self.value),
            "network": self.network.to_json(),
        }


@public
def unknown_weight(
    network: Network | Sequence[Sequence[object]],
    weight: str | tuple[str | int | None, str | int] | None = None,
    symbol: str | Symbol | None = None,
    **options: object,
) -> UnknownWeight:
    """Leave one weight, bias or threshold of a network unknown.

    Parameters
    ----------
    network : Network or list
        A network, or what `Network.from_layers` takes, with a sympy Symbol in one place.
    weight : str or pair, optional
        For a network: ``"x->h"``, ``"x:h"`` or ``("x", "h")``, from a source to a unit in any later
        layer, connected or not. The source may be ``bias`` or ``threshold``, and ``m[0]`` is the
        first term of a max or min unit m.
    symbol : str or sympy.Symbol, optional
        What stands for the weight. By default, w.
    options
        With layers, any keywords of `Network.from_layers`.

    Returns
    -------
    UnknownWeight
        Its ``solve`` gives the values that meet a table, and ``output`` the output as a function
        of the weight.

    See Also
    --------
    solve_weights : Several unknowns, of which ``solve`` is the case of one.

    Examples
    --------
    >>> import exactnn as xn
    >>> net = xn.Network.from_expression("h = step(x + y > 3/2); z = step(x + y - 2*h > 1/2); z")
    >>> xn.unknown_weight(net, "threshold->h").solve("0110").intervals
    ([1, 2),)
    """
    if weight is None and isinstance(network, list | tuple):
        return _from_layers(network, options)
    if options:
        raise InputError(f"{next(iter(options))}= goes with layers that hold a symbol")
    network = as_network(network)
    found = find_weight(network, weight)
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
