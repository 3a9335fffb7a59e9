"""The squared error as a function of one weight, with its local minima."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np
from flint import ctx

from exactnn.base.arguments import read_count
from exactnn.base.budget import Budget
from exactnn.base.errors import InputError, LimitError, require
from exactnn.base.like import NumberLike
from exactnn.base.numerals import excerpt
from exactnn.base.public import public
from exactnn.base.result import Json, Result
from exactnn.exact.intervals import Interval, enclosure_to_json, format_enclosure, format_equation
from exactnn.exact.rationals import Rationals, as_float
from exactnn.exact.reading import Floats, read_number
from exactnn.learning.chain_rule import FloatNetwork
from exactnn.learning.minima import Minimum, local_minima
from exactnn.learning.smooth_minima import ErrorJets, enclosed_minima
from exactnn.learning.targets import Targets, targets_of
from exactnn.network import balls
from exactnn.network.network import Network
from exactnn.network.weight import with_weight_as_input
from exactnn.runtime.blocks import rows_in_time
from exactnn.runtime.progress import Progress, watch
from exactnn.synthesis.univariate import End, PiecewisePolynomial, merged, summed
from exactnn.synthesis.unknown import UnknownWeight, unknown_weight
from exactnn.synthesis.weight_line import outputs_along
from exactnn.tables.matching import fitted_table
from exactnn.tables.table import TruthTableLike

MAX_CURVE_PLACES = 100
"""The most decimal places to which a minimum is enclosed."""

MAX_SMOOTH_WEIGHT = 10_000
"""How far from 0 minima are sought with smooth units, which saturate long before."""

_SMOOTH_SPAN = (Fraction(-10), Fraction(10))
_SHOWN = 30
_SAMPLES = 400


@dataclass(frozen=True, repr=False, eq=False)
class ErrorCurve(Result):
    """The sum over all rows and outputs of (output - target)^2, as one weight varies.

    Attributes
    ----------
    unknown : UnknownWeight
        The network, with the weight left open.
    weight : str
        The name of that weight.
    between : Interval
        The values of the weight that were searched.
    function : PiecewisePolynomial or None
        The error. None with smooth units, for which there is ``to_sympy``.
    minima : tuple of Minimum
        From left to right, each with its ``where`` and its ``error``. An end of ``between`` counts
        if the error rises from it. An ``exact`` one is a point or a whole plateau, which is a
        ``shelf`` if the error is lower right beside it. Any other is an interval that is proved to
        hold a minimum, and just one if it is ``alone``.
    least : Interval
        Holds the infimum. With step units no weight need attain it.
    undecided : tuple of Interval
        With smooth units, the only other places where a minimum could be.

    Examples
    --------
    >>> net = Network.from_expression("y = sigmoid(x); y")
    >>> error_curve(net, [(1, "3/4")], "x->y", places=6).minima
    (w in [1.098612, 1.098613]: error in [0, 0.000001],)
    """

    unknown: UnknownWeight
    between: Interval
    function: PiecewisePolynomial | None
    minima: tuple[Minimum, ...]
    least: Interval
    undecided: tuple[Interval, ...]
    _inputs: Rationals = field(kw_only=True)
    _targets: Targets = field(kw_only=True)

    _JSON = ("weight", "between", "function", "minima")

    @property
    def weight(self) -> str:
        return self.unknown.weight.name

    def to_sympy(self) -> Any:
        """The error as an exact expression in the weight's symbol."""
        sympy = require("sympy")
        if self.function is not None:
            symbol = self.unknown.symbol
            return self.function.to_sympy(None if isinstance(symbol, str) else symbol)
        squares, targets = [], self._targets
        for row, (numbers, care) in enumerate(zip(targets.values.fractions(), targets.care)):
            outputs = self.unknown.to_sympy(self._inputs[row].fractions())
            outputs = outputs if len(numbers) > 1 else [outputs]
            squares += [(outputs[k] - sympy.S(numbers[k])) ** 2 for k in np.flatnonzero(care)]
        return sympy.Add(*squares)

    def samples(self, low: NumberLike, high: NumberLike) -> list[tuple[np.ndarray, np.ndarray]]:
        """Weights from ``low`` to ``high`` and their errors, in floats, for each unbroken part."""
        low, high = _read_span((low, high), "auto")
        if self.function is None:
            weights = np.linspace(as_float(low), as_float(high), _SAMPLES)
            return [(weights, np.array(list(self._float_errors(weights))))]
        stretches: list[list[tuple[Fraction, Fraction]]] = []
        for piece in self.function.pieces:
            first = low if piece.where.low is None else max(low, piece.where.low)
            last = high if piece.where.high is None else min(high, piece.where.high)
            if first < last or (first == last and first in piece.where):
                steps = math.ceil(_SAMPLES * (last - first) / (high - low or 1))
                spots = [first + (last - first) * k / (steps or 1) for k in range(steps + 1)]
                if not stretches or stretches[-1][-1] != (first, piece(first)):
                    stretches.append([])
                stretches[-1] += [(spot, piece(spot)) for spot in spots]
        arrays = (np.array([[as_float(n) for n in pair] for pair in one]) for one in stretches)
        return [(array[:, 0], array[:, 1]) for array in arrays]

    def _float_errors(self, weights: np.ndarray) -> Iterator[float]:
        network, weight = self.unknown.network, self.unknown.weight
        inputs, targets = self._inputs.floats().T, self._targets.values.floats().T
        model, factors = (
            FloatNetwork(with_weight_as_input(network, weight)),
            np.ones(inputs.shape[1]),
        )
        with np.errstate(all="ignore"):
            if weight.source is not None:
                factors = FloatNetwork(network).forward(inputs)[0][weight.source]
            for one in weights:
                yield model.error(np.vstack([one * factors, inputs]), targets, self._targets.care.T)

    def __str__(self) -> str:
        symbol, weight = str(self.unknown.symbol), self.weight + self.unknown.remark
        lines = [f"The squared error, where {symbol} is {weight}, for {symbol} in {self.between}:"]
        if self.function is not None:
            pieces = self.function.pieces
            shown = str(self.function) if len(pieces) <= _SHOWN else f"{len(pieces):,} pieces"
            lines += [f"  {line}" for line in shown.splitlines()]
        lines.append(f"Local minima: {len(self.minima) or 'none'}")
        lines += [f"  {minimum.describe(symbol)}" for minimum in self.minima]
        if self.undecided:
            lines.append(f"Undecided: {', '.join(map(format_enclosure, self.undecided))}")
        is_missed = self.function is not None and all(m.error != self.least for m in self.minima)
        return "\n".join(
            [*lines, format_equation("Least error", self.least) + ", never attained" * is_missed]
        )

    def _printed_formulas(self) -> list[str]:
        if self.function is None or len(self.function.pieces) > _SHOWN:
            return []
        return self.function._printed_formulas()

    def to_json(self) -> Json:
        """As for any result. A number that is not known exactly is ``[low, high]``."""
        undecided = list(map(enclosure_to_json, self.undecided))
        return super().to_json() | {"least": enclosure_to_json(self.least), "undecided": undecided}


@public
def error_curve(
    network: Network | UnknownWeight,
    table: TruthTableLike,
    weight: str | tuple[str, str] | None = None,
    between: Sequence[NumberLike] | None = None,
    *,
    places: int = 12,
    timeout: float | None = None,
    progress: Progress = False,
    floats: Floats = "auto",
) -> ErrorCurve:
    """The squared error on a table as one weight varies, and all its local minima.

    For piecewise linear units, step units included, all is exact. With smooth units the minima are
    enclosed.

    Parameters
    ----------
    network : Network or UnknownWeight
        The network, or one with its unknown weight already chosen.
    table : TruthTableLike
        The rows and their targets.
    weight : str or pair of str, optional
        The weight, as ``"x->h"``, ``"bias->h"`` or ``"threshold->h"``.
    between : pair of numbers, optional
        The range (low, high) of the weight. By default the whole line, and with smooth units
        (-10, 10). With those it must lie within 10,000 of 0.
    places : int
        With smooth units, the decimal places to which minima are enclosed.
    timeout, progress, floats

    Returns
    -------
    ErrorCurve
        The ``function``, its ``minima``, and the ``least`` error.

    Examples
    --------
    >>> net = Network.from_expression("h = abs(x); y = 2*h; y")
    >>> error_curve(net, [(1, 4), (2, 2)], "x->h").minima
    (w = -4/5: error = 36/5, w = 4/5: error = 36/5)
    """
    if isinstance(network, UnknownWeight) and weight is not None:
        raise InputError("this network has its unknown weight already")
    unknown = network if isinstance(network, UnknownWeight) else unknown_weight(network, weight)
    table = fitted_table(unknown.network, table, floats)
    inputs, targets = table.inputs, targets_of(unknown.network, table)
    span = None if between is None else _read_span(between, floats)
    places = read_count(places, "places", 0, MAX_CURVE_PLACES)
    function = None
    undecided: list[Interval] = []
    with watch("following the error", timeout, progress) as budget, budget.enforced():
        if unknown.network.is_smooth:
            low, high = span = span or _SMOOTH_SPAN
            if max(-low, high) > MAX_SMOOTH_WEIGHT:
                raise LimitError(
                    f"for smooth units, between is at most {MAX_SMOOTH_WEIGHT:,} from 0"
                )
            # A saturated unit is about exp(-|w|) from its end, which takes 1.5 |w| bits to see.
            bits = 2 * balls.bits_for(places) + min(4096, 4 * int(max(-low, high)))
            with ctx.workprec(bits):
                jets = ErrorJets(unknown.network, unknown.weight, inputs, targets, bits, budget)
                minima, undecided, least = enclosed_minima(jets, low, high, places, budget)
        else:
            ends = span or (-math.inf, math.inf)
            cells = summed(_squares(unknown, inputs, targets, ends, budget), 3, ends)
            function = PiecewisePolynomial(merged(cells), str(unknown.symbol))
            minima, infimum = local_minima(cells)
            least = Interval(infimum, infimum)
    searched = Interval(None, None, True, True) if span is None else Interval(*span)
    found = (function, tuple(minima), least, tuple(undecided))
    return ErrorCurve(unknown, searched, *found, _inputs=inputs, _targets=targets)


def _squares(
    unknown: UnknownWeight,
    inputs: Rationals,
    targets: Targets,
    span: tuple[End, End],
    budget: Budget,
) -> Iterator[tuple[End, End, list[Fraction]]]:
    """For each cell of each row, the coefficients of that row's error."""
    for cells, lines in outputs_along(unknown.network, unknown.weight, inputs, budget, span):
        residuals = lines.lowered(targets.values[cells.owners].T)
        both, scale = Rationals.concatenate([part[None] for part in residuals]).integers
        a, b = both.astype(object) * targets.care[cells.owners].T
        sums = np.array([(a * a).sum(axis=0), 2 * (a * b).sum(axis=0), (b * b).sum(axis=0)])
        yield from zip(cells.lows, cells.highs, rows_in_time(Rationals(sums.T, scale**2)))


def _read_span(given: Any, floats: Floats) -> tuple[Fraction, Fraction]:
    if not isinstance(given, tuple | list) or len(given) != 2:
        raise InputError(f"between must be (low, high), not {excerpt(given)}")
    low, high = (read_number(end, "an end of the range", floats) for end in given)
    if low > high:
        raise InputError(f"the range has low {excerpt(low)} above high {excerpt(high)}")
    return low, high
