"""The public Network class, whose fields are those of LayerGraph.

Its methods import the modules that do their work when first called, so that a small job starts
quickly. None of those imports this one.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeAlias

from exactnn.base.budget import Budget
from exactnn.base.errors import InputError
from exactnn.base.like import MatrixLike, NumberLike, PointLike, PointsLike, VectorLike
from exactnn.base.numerals import excerpt
from exactnn.base.public import public
from exactnn.base.result import Json
from exactnn.exact.rationals import Rationals, Vector
from exactnn.exact.reading import Floats, read_number
from exactnn.network import evaluation
from exactnn.network.activation import ActivationLike
from exactnn.network.graph import LayerGraph, sums_of, up_to, with_values
from exactnn.network.names import read_names

if TYPE_CHECKING:
    from shapely import Geometry
    from sympy import Expr, Symbol

    from exactnn.geometry.sets import SetLike
    from exactnn.network.described import AffineLike
    from exactnn.network.trace import Trace

LayerLike: TypeAlias = Sequence[Any]
"""``(weights, bias)`` or ``(weights, bias, activation)``."""


@dataclass(frozen=True, repr=False)
class Network(LayerGraph):
    """A function over the reals, made of layers of units with exact rational weights.

    Make one with `from_expression`, `from_layers`, `from_sympy`, `from_set`, `from_pieces`,
    `random` or `load`, and call it on a point. It is immutable, and it pickles. ``f + g``,
    ``f - 1``, ``3 * f`` and ``f / 2`` are networks, and so is ``f @ g``, which is f after g. ``==``
    compares weights and names, while `equivalent` compares functions.

    Its *values* are numbered from 0: first the inputs, then the units of each layer in turn.

    Attributes
    ----------
    input_names : tuple of str
        By default x1, x2, ....
    layers : tuple of Layer
        Each may read any earlier values.
    outputs : tuple of int
        The values that the network returns, by number.
    unit_names : mapping of str to int
        The number of each unit that was given a name.
    notes : tuple of str
        Remarks on where it came from, such as a rounding. They are printed and saved with it.
    is_formula : bool
        Whether its inputs are just the names that a formula used. A table may then have more.

    Examples
    --------
    >>> xor = Network.from_layers([([[1, 1], [1, 1]], [0, -1]), ([[1, -2]], [0])])
    >>> xor([1, 0]), xor(["1/2", 1])
    ((Fraction(1, 1),), (Fraction(1, 2),))
    """

    __array_ufunc__ = None
    """Makes numpy's numbers leave ``number * network`` to the network."""

    @staticmethod
    def of_graph(graph: LayerGraph) -> Network:
        """The Network with the fields of a ``graph``, which were checked when that was made."""
        network = object.__new__(Network)
        vars(network).update(vars(graph))
        return network

    @staticmethod
    @public
    def from_layers(
        layers: Iterable[LayerLike],
        *,
        activation: ActivationLike = "relu",
        output_activation: ActivationLike = "linear",
        input_names: Sequence[str] | None = None,
        unit_names: Sequence[Sequence[str | None] | None] | None = None,
        transposed: bool = False,
        thresholds: bool = False,
        skips: bool = False,
        floats: Floats = "auto",
    ) -> Network:
        """A network from the weights and biases of its layers.

        Parameters
        ----------
        layers : iterable of (weights, bias) or (weights, bias, activation)
            The weights have a row for each unit, and scipy's sparse matrices stay sparse. The bias
            may be one number, or None. A third entry is one activation, or a list with one for
            each unit.
        activation, output_activation : ActivationLike
            For the hidden layers and for the last, where they have no third entry.
        input_names : sequence of str, optional
            By default x1, x2, ....
        unit_names : sequence, optional
            For each layer a list of names, or None.
        transposed : bool
            Whether the weights are inputs by outputs, as in Keras and scikit-learn.
        thresholds : bool
            Whether the second entry is subtracted, and not added.
        skips : bool
            Whether a layer may have a column for every input and every earlier unit.
        floats : {"auto", "binary"}
            By default floats mean the short numbers whose roundings they are, if every one of them
            is such. Otherwise, as in a trained model, they all mean their bits.

        Examples
        --------
        >>> both = Network.from_layers([([[1, 1]], 1.5, "step>")], thresholds=True)
        >>> [int(y) for (y,) in both.evaluate([(0, 0), (0, 1), (1, 1)])]
        [0, 0, 1]
        """
        from exactnn.network.layered import from_layers

        options = (input_names, unit_names, transposed, thresholds, skips, floats)
        graph = from_layers(layers, activation, output_activation, *options)
        return Network.of_graph(graph)

    @staticmethod
    def from_expression(text: str, inputs: Sequence[str] | None = None) -> Network:
        """A network from a formula, which is parsed and never run.

        Parameters
        ----------
        text : str
            Any definitions, each ended by ``;`` or a new line, and then the outputs with commas
            between them. If it ends in a definition, that is the output. Each definition is a unit
            of its own. Numbers mean what they say, a product needs a constant factor, and ``#``
            starts a comment. The functions are ``relu(z)``, ``abs(z)``, ``leaky_relu(z, slope)``,
            ``clip(z, low, high)``, ``max(...)``, ``min(...)``, ``step(a > b)``, ``sign(a >= b)``,
            ``sigmoid(z)`` and ``tanh(z)``. Every other name is an input. A condition may be a
            chain and use ``and``, ``or`` and ``not``. ``2x``, ``2(x + 1)``, ``|x|``, ``max{0, y}``
            and ``2^3`` mean what they do in a book.
        inputs : sequence of str, optional
            The inputs in order, which may be more than the text uses. By default they are in
            natural order, with x2 before x10.

        Raises
        ------
        InputError
            With the place, if the text is malformed or has two readings, as ``1/2x`` has.

        Examples
        --------
        >>> Network.from_expression("a = relu(x + y - 1); x + y - 2*a, a")([1, 1])
        (Fraction(0, 1), Fraction(1, 1))
        >>> Network.from_expression("2|x| + step(0 < x < 1 or y >= 2^3)")([-1, 8])
        (Fraction(3, 1),)
        """
        from exactnn.network.expressions.formulas import parse_formula

        return Network.of_graph(parse_formula(text, inputs))

    @staticmethod
    @public
    def from_sympy(
        expression: Expr | Sequence[Expr],
        inputs: Sequence[Symbol | str] | None = None,
        *,
        floats: Floats = "auto",
        timeout: float | None = None,
    ) -> Network:
        """A network from sympy.

        Parameters
        ----------
        expression : sympy expression, or a list with one for each output
            Made of sums, multiples, Max, Min, Abs, Heaviside, sign, tanh and 1/(1 + exp(-z)). A
            Piecewise may be any continuous one, and is built as in `from_pieces`. It may jump if
            its cases differ only by constants, or if it has two that an inequality g > 0 selects
            between and that differ by a multiple of g and a constant.
        inputs : sequence of symbols or names, optional
            The inputs in order. By default the free symbols in natural order.
        floats, timeout
        """
        from exactnn.network.expressions.symbolic import from_sympy

        with Budget(timeout).enforced():
            return Network.of_graph(from_sympy(expression, inputs, floats))

    @staticmethod
    @public
    def from_set(
        area: SetLike | Geometry,
        inputs: Sequence[str] | None = None,
        *,
        floats: Floats = "auto",
        timeout: float | None = None,
    ) -> Network:
        """The threshold network that is 1 on a set and 0 off it, also on the boundary.

        The set is merged into few convex pieces. The first layer has a unit for each halfspace, the
        second one for each piece, and the last one for their union.

        Parameters
        ----------
        area : PolyhedralSet, Polyhedron or Inequality, or a shapely Polygon or MultiPolygon
            A shapely polygon may have holes, and its edges belong to it.
        inputs : sequence of str, optional
            The inputs' names. By default those of the set's axes.
        floats, timeout

        Examples
        --------
        >>> import exactnn as xn
        >>> corner = xn.PolyhedralSet.from_polygon([(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)])
        >>> net = Network.from_set(corner)
        >>> net.shape, net([1, 2]), net([2, 2])
        ((2, 6, 2, 1), (Fraction(1, 1),), (Fraction(0, 1),))
        """
        from exactnn.network.described import from_set

        with Budget(timeout).enforced():
            return Network.of_graph(from_set(area, inputs, floats))

    @staticmethod
    @public
    def from_pieces(
        pieces: Iterable[tuple[SetLike | Geometry | str, str | NumberLike | AffineLike]],
        inputs: Sequence[str] | None = None,
        *,
        floats: Floats = "auto",
        timeout: float | None = None,
    ) -> Network:
        """A continuous function that is given by cases, as a maximum of minima.

        Where no case holds, the network is some continuous extension, and a note on it says so.
        `flatten` rewrites it in ReLUs.

        Parameters
        ----------
        pieces : iterable of (where, formula)
            ``where`` is what `from_set` takes, a condition such as ``"0 <= x < y"``, or last of all
            ``"otherwise"``. ``formula`` is a text, a number or an `AffineMap`. Cases may overlap.
        inputs : sequence of str, optional
            The inputs in order, which are the sets' axes. By default the names that those print
            with, or with no set the names of the texts in natural order.
        floats, timeout

        Raises
        ------
        Unsupported
            If two cases disagree where they meet. It gives such a point.

        Examples
        --------
        >>> Network.from_pieces([("x <= 0", 0), ("0 <= x <= 1", "2x"), ("otherwise", 2)]).to_sympy()
        Max(0, Min(2, 2*x))
        """
        from exactnn.network.described import from_pieces

        with Budget(timeout).enforced():
            return Network.of_graph(from_pieces(pieces, inputs, floats))

    @staticmethod
    def from_json(data: Json, *, floats: Floats = "auto") -> Network:
        """A network from the ``data`` that `to_json` gives, or a shorter dict typed by hand.

        ``floats`` is as in `from_layers`.
        """
        from exactnn.network.serial import from_json

        return Network.of_graph(from_json(data, floats))

    @staticmethod
    def random(
        shape: Sequence[int],
        seed: int = 0,
        *,
        integers: int | None = None,
        activation: ActivationLike = "relu",
    ) -> Network:
        """A random network, which is the same for the same seed.

        Parameters
        ----------
        shape : sequence of int
            The number of inputs, and then the width of each layer.
        seed : int
            For numpy's default generator.
        integers : int, optional
            Draws whole numbers from ``-integers`` to ``integers``. By default the weights are
            float32, by He's initialization.
        activation : ActivationLike
            For the hidden layers. The last is linear.
        """
        from exactnn.network.layered import random_layers

        layers = random_layers(shape, seed, integers)
        return Network.from_layers(layers, activation=activation)

    @public
    def __call__(self, point: PointLike, *, floats: Floats = "auto") -> Vector:
        """The exact outputs at one point, as a tuple of Fractions.

        Parameters
        ----------
        point : PointLike
            The inputs in order, or as ``{name: number}``. A pandas Series is read by name if its
            labels are the inputs' names.
        floats
        """
        return tuple(self.outputs_at(evaluation.read_point(self, point, floats)).fractions()[0])

    @public
    def evaluate(self, points: PointsLike, *, floats: Floats = "auto") -> list[Vector]:
        """The exact outputs at many points, a tuple for each. This is much faster than a loop.

        Parameters
        ----------
        points : PointsLike
            One to a row. A pandas frame is read by name if its columns are the inputs' names.
        floats
        """
        outputs = self.outputs_at(evaluation.read_points(self, points, floats))
        return list(map(tuple, outputs.fractions().tolist()))

    def outputs_at(self, points: Rationals, budget: Budget | None = None) -> Rationals:
        """`evaluate` on an exact array of ``points``, within a ``budget``. It makes no Fraction."""
        return evaluation.outputs_at(self, points, budget or Budget())

    def trace(self, point: PointLike, *, floats: Floats = "auto") -> Trace:
        """Every unit's pre-activation and value at a ``point``. ``floats`` is as in `evaluate`.

        >>> Network.from_expression("a = relu(x - 3); 2*a").trace([1])["a"].sum
        Fraction(-2, 1)
        """
        from exactnn.network.trace import trace

        return trace(self, evaluation.read_point(self, point, floats))

    @public
    def unit(self, unit: str | int, *, sums: bool = False) -> Network:
        """The network that returns one unit, and has only the units that this depends on.

        Parameters
        ----------
        unit : str or int
            Its name or its number. With no name of its own, the fifth of layer 2 is ``h2_5``.
        sums : bool
            Whether to return its pre-activation, and not its value.
        """
        value = self.value_index(unit)
        return sums_of(self, value) if sums else with_values(self, [value])

    def up_to(self, layers: int) -> Network:
        """The first so many ``layers``, with the units of the last of them as outputs."""
        return up_to(self, layers)

    @public
    def slice(
        self,
        *points: PointLike | MatrixLike,
        input_names: Sequence[str] | None = None,
        floats: Floats = "auto",
    ) -> Network:
        """The network on the line p + t (q - p), or on the plane p + s (q - p) + t (r - p).

        Lengths and areas on a slice are in its own coordinates.

        Parameters
        ----------
        points : PointLike
            Two or more that are affinely independent. An array of any shape, such as an image, is
            read row by row.
        input_names : sequence of str, optional
            By default t for a line, s and t for a plane, and t1, t2, ... beyond.
        floats

        Examples
        --------
        >>> Network.from_expression("relu(x - y)").slice([0, 1], [2, 0]).to_sympy()
        Max(0, 3*t - 1)
        """
        from exactnn.network.assembly import sliced

        return Network.of_graph(sliced(self, points, input_names, floats))

    @public
    def precompose(
        self,
        matrix: MatrixLike,
        offset: VectorLike | None = None,
        *,
        input_names: Sequence[str] | None = None,
        floats: Floats = "auto",
    ) -> Network:
        """The network of u that is this one at ``matrix @ u + offset``, with the same units.

        Parameters
        ----------
        matrix, offset : MatrixLike, VectorLike
            A row and a number for each present input. By default the offset is 0.
        input_names : sequence of str, optional
            The names of u. By default x1, x2, ....
        floats
        """
        from exactnn.network.assembly import precomposed

        return Network.of_graph(precomposed(self, matrix, offset, input_names, floats))

    def with_input_names(self, names: Sequence[str]) -> Network:
        """The same network with other ``names`` for its inputs."""
        return replace(self, input_names=read_names(names, self.input_count))

    def to_json(self) -> Json:
        """Everything about the network as plain data, with exact numbers as strings."""
        from exactnn.network.serial import to_json

        return to_json(self)

    def to_sympy(self, symbols: Sequence[Expr] | None = None) -> Expr:
        """The output as a sympy expression, or a Tuple of several.

        It is in the given ``symbols``, or else in plain ones named as the inputs. A threshold unit
        becomes Heaviside with its value at 0. sympy repeats a unit once for each path to it, so a
        formula past a million terms is refused.

        >>> Network.from_expression("relu(x - 1/2)").to_sympy()
        Max(0, x - 1/2)
        """
        from exactnn.network.expressions.symbolic import to_sympy

        return to_sympy(self, symbols)

    def __repr__(self) -> str:
        from exactnn.network.printing import describe

        return describe(self)

    def _repr_latex_(self) -> str | None:
        from exactnn.network.printing import describe_in_latex

        return describe_in_latex(self)

    def __add__(self, other: Network | NumberLike | VectorLike) -> Network:
        from exactnn.network.assembly import scaled, summed

        graph = summed([self, other]) if isinstance(other, Network) else scaled(self, 1, other)
        return Network.of_graph(graph)

    def __sub__(self, other: Network | NumberLike | VectorLike) -> Network:
        return self + -other if isinstance(other, Network) else -(-self + other)

    def __rsub__(self, other: NumberLike | VectorLike) -> Network:
        return -self + other

    def __neg__(self) -> Network:
        return self * -1

    def __mul__(self, factor: NumberLike | VectorLike) -> Network:
        from exactnn.network.assembly import scaled

        if isinstance(factor, Network):
            raise InputError("a product of two networks is not piecewise linear; f @ g composes")
        return Network.of_graph(scaled(self, factor))

    def __truediv__(self, divisor: NumberLike) -> Network:
        number = read_number(divisor, "the divisor")
        if not number:
            raise InputError("division by zero")
        return self * (1 / number)

    def __matmul__(self, inner: Network) -> Network:
        from exactnn.network.assembly import composed

        return Network.of_graph(composed([self, as_network(inner)]))

    __radd__ = __add__
    __rmul__ = __mul__


def as_network(given: Any) -> Network:
    """Refuse a user's argument that is not a Network."""
    if not isinstance(given, Network):
        is_text = isinstance(given, str | PathLike)
        hint = ": use Network.from_expression, or load for a file" if is_text else ""
        raise InputError(f"expected a Network, not {excerpt(given)}{hint}")
    return given
