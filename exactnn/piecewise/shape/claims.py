"""What the claims about a function's shape have in common."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from exactnn.base.numerals import format_numbers, format_point, format_readable
from exactnn.base.result import Json
from exactnn.circuit.cancelling import combination, network_of
from exactnn.exact.linear import primitive
from exactnn.exact.rationals import Rationals, Vector
from exactnn.geometry.homogeneous import Row
from exactnn.geometry.polyhedron import Polyhedron
from exactnn.network.combining import stack
from exactnn.network.names import default_input_names
from exactnn.network.network import Network, as_network
from exactnn.network.outputs import read_output
from exactnn.piecewise.comparing.violations import find_violation
from exactnn.piecewise.optimum import objective_circuit
from exactnn.piecewise.verdict import Verdict
from exactnn.runtime.jobs import Resources

Pair = tuple[Vector, Vector]


@dataclass(frozen=True, repr=False, eq=False)
class ShapeVerdict(Verdict):
    """A claim that a few points, taken together, can refute."""

    points: tuple[Vector, ...] = ()
    """Against monotonicity two points, and against convexity two with their midpoint between."""
    values: Vector = ()
    """The output at each of them."""
    output: int | None = None
    """Which output fails, where the claim was about all of several."""

    def evidence(self) -> str:
        which = "it" if self.output is None else f"output {self.output}"
        readings = zip(map(format_readable, self.values), map(format_point, self.points))
        return f"{which} is " + ", ".join(f"{value} at {point}" for value, point in readings)

    def to_json(self) -> Json:
        points, values = list(map(format_numbers, self.points)), format_numbers(self.values)
        return super().to_json() | {"points": points, "values": values, "output": self.output}


def one_output(network: Network, output: Any, work: str, sign: int = 1) -> Network:
    """An output times a sign, with only the units that it depends on."""
    as_network(network).refuse_smooth(work)
    circuit = objective_circuit(network, read_output(network, output), sign)
    return network_of(circuit, network.input_names)


def each_output(
    network: Network, output: Any, work: str, sign: int = 1
) -> Iterator[tuple[int | None, Network]]:
    """The chosen output or, if none of several is chosen, each with its index."""
    if output is None and network.output_count > 1:
        for index in range(network.output_count):
            yield index, one_output(network, index, work, sign)
    else:
        yield None, one_output(network, output, work, sign)


def subject(network: Network, output: Any) -> str:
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
    ties: Sequence[Row],
    resources: Resources,
) -> Pair | None:
    """Points x and y of the domain at which the sum of c f(x + t (y - x)) is positive.

    ``terms`` lists each (c, t), and ``ties`` holds more rows on (x, y). This is one walk in twice
    the dimension, so it is right across jumps, where slopes say nothing.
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
    pairs = Polyhedron.of_rows([*rows, *ties], 2 * size, strict)
    found = find_violation(excess, pairs, resources, two_sided=False)
    return None if found is None else (found[:size], found[size:])
