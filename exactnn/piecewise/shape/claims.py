"""What the claims about a function's shape have in common."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from exactnn.base.like import OutputLike
from exactnn.base.numerals import format_point, format_readable
from exactnn.circuit.cancelling import combination
from exactnn.circuit.lowering import lower, network_of
from exactnn.exact.linear import primitive
from exactnn.exact.rationals import Rationals, Vector
from exactnn.geometry.homogeneous import Row
from exactnn.geometry.sets import Polyhedron
from exactnn.network.combining import stack
from exactnn.network.graph import read_output
from exactnn.network.names import default_input_names
from exactnn.network.network import Network, as_network
from exactnn.piecewise.verdicts import Verdict, find_violation
from exactnn.runtime.jobs import Resources

Pair = tuple[Vector, Vector]


@dataclass(frozen=True, repr=False, eq=False)
class ShapeVerdict(Verdict):
    """The verdict on convexity, concavity or monotonicity, which a few points together can refute.

    Attributes
    ----------
    holds, counterexample, claim
        As in `Verdict`. The counterexample is the midpoint, or for monotonicity the first point.
    points : tuple of tuples of Fraction
        Against monotonicity, two points. Against convexity, two with their midpoint between them.
    values : tuple of Fraction
        The output at each of the points.
    output : int or None
        Which output fails, where the claim was about each of several.

    Examples
    --------
    >>> import exactnn as xn
    >>> verdict = xn.is_convex(xn.Network.from_expression("relu(1 - abs(x))"))
    >>> left, middle, right = verdict.values
    >>> verdict.holds, 2 * middle > left + right
    (False, True)
    """

    points: tuple[Vector, ...] = ()
    values: Vector = ()
    output: int | None = None

    _JSON = ("holds", "counterexample", "points", "values", "output", "status")

    def evidence(self) -> str:
        which = "it" if self.output is None else f"output {self.output}"
        readings = zip(map(format_readable, self.values), map(format_point, self.points))
        return f"{which} is " + ", ".join(f"{value} at {point}" for value, point in readings)


def one_output(network: Network, output: OutputLike, work: str, sign: int = 1) -> Network:
    """An output times a sign, with only the units that it depends on."""
    as_network(network).refuse_smooth(work)
    weights = [sign * weight for weight in read_output(network, output)]
    return network_of(lower(network).with_objective(weights), network.input_names)


def each_output(
    network: Network, output: OutputLike, work: str, sign: int = 1
) -> Iterator[tuple[int | None, Network]]:
    """The chosen output or, if none of several is chosen, each with its index."""
    if output is None and network.output_count > 1:
        for index in range(network.output_count):
            yield index, one_output(network, index, work, sign)
    else:
        yield None, one_output(network, output, work, sign)


def subject(network: Network, output: OutputLike) -> str:
    """What a claim about ``each_output`` is about."""
    return "every output" if output is None and network.output_count > 1 else "the output"


def shrinking() -> Iterator[Fraction]:
    """Steps that soon get below any positive number."""
    step = Fraction(1)
    while True:
        yield step
        step = step / 2 if step > Fraction(1, 256) else step * step


def moved(point: Vector, step: Fraction, direction: Sequence[Fraction | int]) -> Vector:
    return tuple(x + step * way for x, way in zip(point, direction))


def pair_within(cell: Polyhedron, direction: Sequence[Fraction | int]) -> Pair:
    """Two points of a cell, the second further along a direction of its affine hull."""
    start = cell.interior_point
    assert start is not None
    ends = (moved(start, step, direction) for step in shrinking())
    return start, next(end for end in ends if cell.holds(primitive((1, *end))))


def violating_pair(
    function: Network,
    domain: Polyhedron,
    terms: Sequence[tuple[int, Fraction]],
    extra_rows: Sequence[Row],
    resources: Resources,
) -> Pair | None:
    """Points x and y of the domain at which the sum of c f(x + t (y - x)) is positive.

    ``terms`` lists each (c, t), and ``extra_rows`` holds more rows on (x, y). This is one search in
    twice the dimension, so it is right across jumps, where slopes say nothing.
    """
    size = function.input_count
    zeros, names = (0,) * size, default_input_names(2 * size)
    rows = [(*row, *zeros) for row in domain.rows]
    rows += [(row[0], *zeros, *row[1:]) for row in domain.rows]
    strict = domain.strict | domain.strict << len(domain.rows)
    copies = []
    for _, t in terms:
        matrix = [[s * (j == k) for s in (1 - t, t) for j in range(size)] for k in range(size)]
        copies.append(function.precompose(matrix, input_names=names))
    excess = combination(stack(*copies), Rationals.of([factor for factor, _ in terms]))
    pairs = Polyhedron.of_rows([*rows, *extra_rows], 2 * size, strict)
    found = find_violation(excess, pairs, resources, two_sided=False)
    return None if found is None else (found[:size], found[size:])
