"""The exact gradient of the squared error on a table, or of an output at a point."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from flint import arb, ctx

from exactnn.base.arguments import read_count
from exactnn.base.budget import Budget, check_time
from exactnn.base.errors import InputError, LimitError, require
from exactnn.base.like import OutputLike, PointLike
from exactnn.base.numerals import format_linear, format_name
from exactnn.base.public import public
from exactnn.base.result import Json, Result
from exactnn.exact.arithmetic import product
from exactnn.exact.intervals import Interval, enclosure_to_json, format_equation
from exactnn.exact.rationals import Rationals, Vector
from exactnn.exact.reading import Floats
from exactnn.learning.chain_rule import (
    Derivatives,
    backward,
    fraction_signs,
    linear_gains,
    mapped,
    smooth_gain,
)
from exactnn.learning.enclosure import MAX_PLACES
from exactnn.learning.targets import Targets, targets_of
from exactnn.network import balls
from exactnn.network.builder import Form
from exactnn.network.evaluation import read_point, sweep
from exactnn.network.graph import output_labels, read_output
from exactnn.network.network import Network, as_network
from exactnn.network.reals import MAX_BITS, Reals, precisions
from exactnn.network.weight import Weight, find_weight, weights_of
from exactnn.runtime.blocks import blocks
from exactnn.tables.matching import fitted_table
from exactnn.tables.table import TruthTableLike

_SHOWN = 200

_VALUES_AT_ONCE = 2**15
_LEAST_ROWS = 32


@dataclass(frozen=True, repr=False, eq=False)
class Gradient(Result):
    """A value and its derivatives: Fractions, or with smooth units sympy expressions.

    The value is the squared error on a table, or an output at a point. Index it by a weight:
    ``"x->h"``, ``"bias->h"`` or ``"threshold->h"``. At a point, the name of an input will do too.

    Attributes
    ----------
    network : Network
        The network at whose weights it is taken.
    kinks : tuple of (int, str)
        Each row and unit that is exactly on a kink. With any, there may be no derivative.
        A unit then takes its lower piece, and a max or a min the first of a tie.
    places : int
        The decimal places of each ``enclosure``.
    point : tuple of Fraction or None
        Where an output is differentiated. None for a table.
    value : Fraction or expression
        The output at that point, or else the squared error.
    biases : list of list
        For each layer, the derivative by each bias.

    Examples
    --------
    >>> slope = gradient(Network.from_expression("y = 2*x; y"), [(1, 5)])
    >>> print(slope.error, slope["x->y"], slope["bias->y"])
    9 -6 -6
    """

    network: Network
    kinks: tuple[tuple[int, str], ...]
    places: int
    point: Vector | None = None
    _forward: ForwardPass = field(kw_only=True)
    _subject: str = field(kw_only=True, default="squared error")

    @property
    def value(self) -> Any:
        return self._exact[0]

    @property
    def error(self) -> Any:
        """The squared error on the table. None at a point."""
        return self.value if self.point is None else None

    @property
    def weights(self) -> list[list[list[Any]]]:
        """For each layer, a matrix in the shape of its weights."""
        return [matrix.tolist() for matrix in self._exact[1].weights]

    @property
    def biases(self) -> list[list[Any]]:
        return [vector.tolist() for vector in self._exact[1].biases]

    @property
    def inputs(self) -> list[Any]:
        """The derivative by each input. For a table, such a list for each row."""
        rows = self._exact[1].inputs.tolist()
        return rows if self.point is None else rows[0]

    @property
    def gradient(self) -> dict[str, Any]:
        """The derivative by each weight and bias, under its name."""
        return {w.name: self._entry(self._exact[1], w) for w in weights_of(self.network)}

    def __getitem__(self, weight: Any) -> Any:
        if weight in self._input_names:
            return self.inputs[self._input_names.index(weight)]
        found = find_weight(self.network, weight)
        return found.sign * self._entry(self._exact[1], found)

    def enclosure(self, weight: str | tuple[str, str] | None = None) -> Interval:
        """An interval that holds the derivative by a ``weight`` or an input, or else the value."""
        if weight is None:
            return self._enclosed[0]
        if weight in self._input_names:
            return self._by_inputs[str(weight)]
        found = find_weight(self.network, weight)
        low, high, *_ = self._entry(self._enclosed[1], found)
        return Interval(low, high) if found.sign > 0 else Interval(-high, -low)

    @property
    def _input_names(self) -> tuple[str, ...]:
        return () if self.point is None else self.network.input_names

    @property
    def _by_inputs(self) -> dict[str, Interval]:
        return dict(zip(self._input_names, self._enclosed[1].inputs[0]))

    def _entry(self, derivatives: Derivatives, weight: Weight) -> Any:
        if weight.source is None:
            return derivatives.biases[weight.layer][weight.row]
        sources = self.network.layers[weight.layer].sources.tolist()
        if weight.source not in sources:
            raise InputError(f"the network has no connection {weight}")
        return derivatives.weights[weight.layer][weight.row, sources.index(weight.source)]

    @cached_property
    def _exact(self) -> tuple[Any, Derivatives]:
        reals = self._forward.reals
        if reals is None:
            error, found = self._forward.derivatives(_same, _same, _rational_product)
            return error, _each(Fraction, found)
        sympy = require("sympy")
        try:
            error, found = self._forward.derivatives(_to_sympy(reals), sympy.S)
        except RecursionError:
            raise LimitError("the network is too deep for sympy: use enclosure()") from None
        return error, _each(sympy.S, found)

    @cached_property
    def _enclosed(self) -> tuple[Interval, Derivatives]:
        reals = self._forward.reals
        if reals is None:
            return Interval(self.value, self.value), _each(lambda n: Interval(n, n), self._exact[1])
        for bits in precisions(balls.bits_for(self.places)):
            with ctx.workprec(bits):
                real = partial(reals.ball, bits=bits)
                error, found = self._forward.derivatives(real, balls.ball)
                arrays = [*found.weights, *found.biases, *[found.inputs] * bool(self.point)]
                numbers = [error, *(number for array in arrays for number in array.flat)]
                result = self._span(error), _each(self._span, found)
                if all(arb(number).rad() * 10**self.places < 0.5 for number in numbers):
                    break
        return result

    def _span(self, number: Any) -> Interval:
        return Interval(*balls.decimal_ends(arb(number), self.places))

    def __str__(self) -> str:
        lines = [format_equation(self._subject, self.enclosure())]
        by_inputs = self._by_inputs.items()
        lines += [format_equation(f"d/d({format_name(name)})", span) for name, span in by_inputs]
        for weight in islice(weights_of(self.network), _SHOWN + 1):
            lines.append(format_equation(f"d/d({weight})", self._entry(self._enclosed[1], weight)))
        lines[_SHOWN + 1 :] = ["..."] * (len(lines) > _SHOWN + 1)
        if self.kinks:
            row, unit = self.kinks[0]
            more = f" ({len(self.kinks):,} such cases)" * (len(self.kinks) > 1)
            place, what = (f"On row {row}", "error") if self.point is None else ("Here", "output")
            lines.append(
                f"{place}, {unit} is on a kink{more}: the {what} may have no derivative here, "
                "and the lower piece is taken."
            )
        return "\n".join(lines)

    def to_json(self) -> Json:
        entries = {w.name: self._entry(self._enclosed[1], w) for w in weights_of(self.network)}
        value = enclosure_to_json(self.enclosure())
        inputs = list(map(enclosure_to_json, self._by_inputs.values()))
        return ({"error": value} if self.point is None else {"value": value, "inputs": inputs}) | {
            "gradient": {name: enclosure_to_json(span) for name, span in entries.items()},
            "kinks": [{"row": row, "unit": unit} for row, unit in self.kinks],
        }


@public
def gradient(
    network: Network,
    table: TruthTableLike | None = None,
    *,
    at: PointLike | None = None,
    output: OutputLike = None,
    places: int = 20,
    timeout: float | None = None,
    floats: Floats = "auto",
) -> Gradient:
    """Backpropagate, exactly, the squared error on a table, or one output at a point.

    The squared error is the sum over all rows and outputs of (output - target)^2.

    Parameters
    ----------
    network
    table : TruthTableLike, optional
        The rows and their targets. "Don't care" cells are passed over.
    at : PointLike, optional
        In place of a table, the point at which an output is differentiated.
    output
    places : int
        With smooth units, the decimal places to which derivatives are enclosed.
    timeout, floats

    Returns
    -------
    Gradient
        The ``value``, and its derivatives by all ``weights``, ``biases`` and ``inputs``. Index it
        by the name of a weight.

    Examples
    --------
    >>> net = Network.from_expression("h = relu(2*x - 1); y = 3*h + x; y")
    >>> gradient(net, [(1, 5), (2, 5)])["x->h"]
    Fraction(66, 1)
    >>> print(*gradient(net, at=[2]).inputs)
    7
    """
    if (table is None) == (at is None) or (at is None and output is not None):
        raise InputError("give either a table, or a point at= with or without an output")
    places = read_count(places, "places", 0, MAX_PLACES)
    goal: Targets | Combination
    if table is None:
        inputs, rows = read_point(as_network(network), at, floats), [0]
        goal = Combination(read_output(network, output))
        name = format_linear(goal.weights, output_labels(network))
        about: dict[str, Any] = {"point": tuple(inputs.fractions()[0]), "_subject": name}
    else:
        table = fitted_table(network, table, floats)
        inputs, rows, goal, about = (
            table.inputs,
            table.rows.tolist(),
            targets_of(network, table),
            {},
        )
    with (budget := Budget(timeout)).enforced():
        forward = ForwardPass(network, inputs, goal, budget)
        kinks = tuple(
            (rows[row], network.value_names[value]) for row, value in np.argwhere(forward.on_kink.T)
        )
        found = Gradient(network, kinks, places, _forward=forward, **about)
        if timeout is not None:  # The derivatives are otherwise worked out on first use.
            found.enclosure()
    return found


def _same(number: Any) -> Any:
    return number


def _rational_product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    check_time()
    return product(Rationals.of(left), Rationals.of(right)).fractions()


def _each(function: Callable[[Any], Any], found: Derivatives) -> Derivatives:
    weights, biases = ([mapped(function, array) for array in part] for part in found[:2])
    rows = blocks(len(found.inputs), 2**14 // max(1, found.inputs.shape[1]))
    inputs = np.vstack([mapped(function, found.inputs[part]) for part in rows])
    return Derivatives(weights, biases, inputs)


def _to_sympy(reals: Reals) -> Callable[[Form], Any]:
    """Every sign was decided, so the atoms are all tanh."""
    sympy = require("sympy")
    atoms: list[Any] = []

    def convert(form: Form) -> Any:
        terms = (sympy.S(weight) * atoms[node] for node, weight in form.terms.items())
        return sympy.Add(sympy.S(form.constant), *terms)

    for atom in reals.atoms:
        total = convert(atom.argument)
        # Left to itself sympy evaluates each argument numerically, again at every depth.
        if atom.logistic:
            atoms.append(2 / (1 + sympy.exp(-2 * total, evaluate=False)) - 1)
        else:
            atoms.append(sympy.tanh(total, evaluate=False))
    return convert


class Combination(NamedTuple):
    """A weight for each output. Their weighted sum is differentiated in place of an error."""

    weights: Vector

    def take(self, rows: slice) -> Combination:
        return self


class ForwardPass:
    """A network evaluated exactly on a table, in blocks of rows whose derivatives add up."""

    def __init__(
        self,
        network: Network,
        inputs: Rationals,
        targets: Targets | Combination,
        budget: Budget,
        block_values: int = _VALUES_AT_ONCE,
    ) -> None:
        self.reals = Reals() if network.is_smooth else None
        self.blocks = [
            _Block(network, inputs[rows], targets.take(rows), self.reals, budget)
            for rows in blocks(len(inputs), max(_LEAST_ROWS, block_values // network.value_count))
        ]
        self.on_kink = np.hstack([block.on_kink for block in self.blocks])

    def derivatives(
        self,
        real: Callable[[Any], Any],
        rational: Callable[[Fraction], Any],
        multiply: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None,
    ) -> tuple[Any, Derivatives]:
        """The error and its derivatives, in the numbers that the two functions convert to."""
        network = self.blocks[0].network
        matrices = [mapped(rational, layer.dense_weights().fractions()) for layer in network.layers]
        parts = (b.derivatives(matrices, real, rational, multiply or _product) for b in self.blocks)
        error, (weights, biases, first) = next(parts)
        inputs = [first]
        for own, found in parts:
            error += own
            weights = list(map(np.add, weights, found.weights))
            biases = list(map(np.add, biases, found.biases))
            inputs.append(found.inputs)
        return error, Derivatives(weights, biases, np.vstack(inputs))


def _product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    size = _VALUES_AT_ONCE // max(1, right.size)
    return np.vstack([left[rows] @ right for rows in blocks(len(left), size)])


class _Block:
    """``values`` holds Fractions, or with smooth units forms of ``reals``."""

    def __init__(
        self,
        network: Network,
        inputs: Rationals,
        targets: Targets | Combination,
        reals: Reals | None,
        budget: Budget,
    ) -> None:
        self.network, self.targets, self.reals = network, targets, reals
        if self.reals is None:
            self.values, sums = _rational_values(network, inputs, budget)
        else:
            self.values, sums = _real_values(network, inputs, self.reals, budget)
        signs = fraction_signs if self.reals is None else self._real_signs
        found = [
            linear_gains(layer, own, self.values[start : start + layer.unit_count], signs)
            for start, layer, own in zip(network.starts, network.layers, sums)
        ]
        self._gains = [gains for gains, _ in found]
        inputs_part = np.zeros((network.input_count, len(inputs)), bool)
        self.on_kink = np.vstack([inputs_part, *(on_kink for _, on_kink in found)])

    def derivatives(
        self,
        weights: list[np.ndarray],
        real: Callable[[Any], Any],
        rational: Callable[[Fraction], Any],
        multiply: Callable[[np.ndarray, np.ndarray], np.ndarray],
    ) -> tuple[Any, Derivatives]:
        network, values = self.network, mapped(real, self.values)
        gains = [mapped(rational, own) for own in self._gains]
        for start, layer, own in zip(network.starts, network.layers, gains):
            for activation, units in layer.groups.items():
                if activation.is_smooth:
                    rows = layer.row_starts[units]
                    own[rows] = smooth_gain(activation.kind, values[start + units])
        outputs = values[list(network.outputs)]
        if isinstance(self.targets, Combination):
            seeds = mapped(rational, np.array(self.targets.weights, object)[:, None])
            total = (seeds * outputs).sum()
        else:
            residuals = outputs - mapped(rational, self.targets.values.fractions().T)
            residuals[~self.targets.care.T] = rational(Fraction(0))
            total, seeds = (residuals * residuals).sum(), 2 * residuals
        return total, backward(network, weights, values, gains, seeds, multiply)

    def _real_signs(self, forms: np.ndarray) -> np.ndarray:
        assert self.reals is not None
        signs = mapped(self.reals.sign, forms)
        if None in signs:
            raise LimitError(f"{MAX_BITS:,} bits do not tell on which side of its kink a unit is")
        return signs.astype(np.int64)


def _rational_values(
    network: Network, inputs: Rationals, budget: Budget
) -> tuple[np.ndarray, list[np.ndarray]]:
    values, sums = [inputs.T.fractions()], []
    for layer_sums, layer_values in sweep(network, inputs.T):
        budget.check()
        sums.append(layer_sums.fractions())
        values.append(layer_values.fractions())
    return np.vstack(values), sums


def _real_values(
    network: Network, inputs: Rationals, reals: Reals, budget: Budget
) -> tuple[np.ndarray, list[np.ndarray]]:
    values: list[list[Form]] = []
    sums: list[list[Form]] = []
    for point in inputs.fractions().tolist():
        budget.check()
        own_values, own_sums = reals.evaluate(network, point)
        values.append(own_values)
        sums.append([row for unit in own_sums for row in unit])
    ends = np.cumsum([len(layer.bias) for layer in network.layers])
    return np.array(values, object).T, np.split(np.array(sums, object).T, ends[:-1])
