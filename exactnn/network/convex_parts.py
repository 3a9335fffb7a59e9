"""A network as a difference of two convex functions, and their Newton polytopes."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from functools import partial

from exactnn.base.errors import Unsupported
from exactnn.base.like import OutputLike
from exactnn.base.numerals import format_readable
from exactnn.base.public import public
from exactnn.base.result import Result
from exactnn.geometry.sets import Polyhedron
from exactnn.network.builder import Builder, Form, units_over
from exactnn.network.flattening import in_relus
from exactnn.network.graph import read_output, with_values
from exactnn.network.network import Network, as_network
from exactnn.network.newton import newton_hull
from exactnn.runtime.progress import Progress, watch


@dataclass(frozen=True, repr=False)
class ConvexParts(Result):
    """A function as the difference ``plus - minus`` of two convex ones.

    Attributes
    ----------
    plus, minus : Network
        Both are convex by their form: they have only max units, read with positive weights.
    total_jump : Fraction or None
        For minimal parts, what is least: the sum, over both parts and all walls of the network's
        `cell_complex`, of the 1-norm of the jump in the gradient.

    Examples
    --------
    >>> parts = convex_parts(Network.from_expression("relu(1 - abs(x))"))
    >>> (parts.plus - parts.minus)(["1/4"])
    (Fraction(3, 4),)
    """

    plus: Network
    minus: Network
    total_jump: Fraction | None = None

    _JSON = ("plus", "minus")
    _JSON_IF_SET = ("total_jump",)

    @public
    def newton_polytopes(
        self, *, lifted: bool = False, timeout: float | None = None, progress: Progress = False
    ) -> tuple[Polyhedron, Polyhedron]:
        """The Newton polytopes of ``plus`` and ``minus``.

        Multiplied out, each part is a maximum of terms a.x + b. Its Newton polytope is the convex
        hull of the slopes a. The vertices can be exponentially many.

        Parameters
        ----------
        lifted : bool
            Gives the hull of the points (a, b), whose upper vertices are the part's linear pieces.
        timeout, progress
        """
        with watch("Newton polytopes", timeout, progress) as budget, budget.enforced():
            return newton_hull(self.plus, lifted=lifted), newton_hull(self.minus, lifted=lifted)

    def __str__(self) -> str:
        title = "f = plus - minus, both convex"
        if self.total_jump is not None:
            title += f"\ntotal jump: {format_readable(self.total_jump)}, the least of all parts "
            title += "that are affine on each activation region"
        return f"{title}\nplus: {self.plus}\nminus: {self.minus}"


def convex_parts(
    network: Network,
    output: OutputLike = None,
    *,
    timeout: float | None = None,
    progress: Progress = False,
) -> ConvexParts:
    """The parts that follow unit by unit from relu(p - q) = max(p, q) - q."""
    weights = read_output(as_network(network), output)
    chosen = [(weight, value) for weight, value in zip(weights, network.outputs) if weight]
    network = with_values(network, [value for _, value in chosen] or network.outputs[:1])
    network.refuse_smooth("a difference of convex functions")
    builder = Builder()
    values = [builder.input(name) for name in network.input_names]
    with watch("convex parts", timeout, progress) as budget:
        for unit in units_over(network, values):
            if unit.activation.is_threshold:
                raise Unsupported(
                    f"a difference of convex functions is continuous, but the network has a "
                    f"{unit.activation.kind} unit"
                )
            values.append(in_relus(unit, partial(_relu, builder)))
            budget.report(len(values) / network.value_count)
            budget.check()
    total = Form.sum((weight, values[v]) for (weight, _), v in zip(chosen, network.outputs))
    minus = _concave_part(builder, total)
    both = Network.of_graph(builder.graph([total + minus, minus]))
    first, second = (with_values(both, [value]) for value in both.outputs)
    return ConvexParts(first, second)


def _concave_part(builder: Builder, form: Form) -> Form:
    """The least sum of units that, added to a form, leaves no unit with a negative weight."""
    return Form({n: -w for n, w in form.terms.items() if w < 0 and n in builder.units})


def _relu(builder: Builder, form: Form) -> Form:
    minus = _concave_part(builder, form)
    return builder.extreme("max", [form + minus, minus]) - minus
