"""The largest error of a network of one input against a quadratic."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal, NamedTuple

from exactnn.base.budget import Budget
from exactnn.base.errors import InputError, OutOfTime
from exactnn.base.numerals import format_number, format_numbers, format_point, format_readable
from exactnn.base.result import Json, Result
from exactnn.cells.faces import walk_of_pieces
from exactnn.cells.running import stream
from exactnn.circuit.cancelling import network_of
from exactnn.circuit.circuit import Circuit
from exactnn.exact.rationals import Vector
from exactnn.exact.reading import Floats, read_vector
from exactnn.geometry.finite import FiniteSet
from exactnn.geometry.homogeneous import coordinates
from exactnn.geometry.polyhedron import Polyhedron
from exactnn.network.network import Network, as_network
from exactnn.network.outputs import read_output
from exactnn.piecewise.comparing.finite import read_any_domain
from exactnn.piecewise.optimum import objective_circuit
from exactnn.runtime.progress import Progress, watch


@dataclass(frozen=True, repr=False)
class LargestError(Result):
    status: Literal["attained", "approached", "unbounded"]
    value: Fraction | None
    """The supremum of the absolute error; None if it is unbounded."""
    point: Vector | None
    """An input at which it is attained, or else approached."""

    def __str__(self) -> str:
        if self.value is None or self.point is None:
            return "the error grows without bound"
        value, where = format_readable(self.value), format_point(self.point)
        if self.status == "approached":
            return f"no largest error: {value} is approached near {where} and never attained"
        return f"largest error {value} at {where}"

    def to_json(self) -> Json:
        return {
            "status": self.status,
            "value": None if self.value is None else format_number(self.value),
            "point": None if self.point is None else format_numbers(self.point),
        }


class _Candidate(NamedTuple):
    """Ordered so that the largest is the answer."""

    error: Fraction
    is_attained: bool
    negated_input: Fraction


def quadratic_error(
    network: Network,
    domain: Any = None,
    quadratic: Any = (1, 0, 0),
    *,
    output: Any = None,
    floats: Floats = "auto",
    timeout: float | None = None,
    progress: Progress = False,
) -> LargestError:
    """The supremum of ``abs(network(x) - (a*x**2 + b*x + c))``, for ``quadratic = (a, b, c)``.

    On each linear piece it lies at an end or at the parabola's vertex, so it is rational.

    >>> quadratic_error(Network.from_expression("x/2 + relu(x - 1/2)"), [(0, 1)])
    largest error 1/16 at (1/4)
    """
    if as_network(network).input_count != 1:
        raise InputError(f"the network must have one input, not {network.input_count}")
    target = read_vector(quadratic, "quadratic", floats)
    if len(target) != 3:
        raise InputError(
            f"quadratic takes a, b and c of a*x**2 + b*x + c, not {len(target)} numbers"
        )
    circuit = objective_circuit(network, read_output(network, output), 1)
    domain, best = read_any_domain(domain, network.input_names, floats), None
    with watch("largest error", timeout, progress) as budget, budget.enforced():
        if isinstance(domain, FiniteSet):
            candidates: Any = _at_points(circuit, domain, target, budget)
        else:
            candidates = _on_pieces(circuit, domain, target, budget)
        try:
            for candidate in candidates:
                if candidate is None:
                    return LargestError("unbounded", None, None)
                best = candidate if best is None else max(best, candidate)
        except OutOfTime as error:
            if best is None:
                raise
            place = f"{'at' if best.is_attained else 'near'} {format_point([-best.negated_input])}"
            found = f"the largest error found is {format_readable(best.error)} {place}"
            raise OutOfTime(f"{error}; {found}") from None
    if best is None:
        raise InputError("the domain is empty, so there is no largest error")
    status: Any = "attained" if best.is_attained else "approached"
    return LargestError(status, best.error, (-best.negated_input,))


def _at_points(
    circuit: Circuit, domain: FiniteSet, target: Vector, budget: Budget
) -> Iterator[_Candidate]:
    (a, b, c), network = target, network_of(circuit, ("x",))
    for batch in domain.batches(budget):
        budget.check()
        for (x,), (y,) in zip(
            batch.fractions(), network.outputs_at(batch, Budget(budget.remaining)).fractions()
        ):
            yield _Candidate(abs((a * x + b) * x + c - y), True, -x)


def _on_pieces(
    circuit: Circuit, domain: Polyhedron, target: Vector, budget: Budget
) -> Iterator[_Candidate | None]:
    """None stands for a piece on which the error has no bound."""
    walk = walk_of_pieces(circuit, domain)
    for cells in stream(walk, budget, generators=True, noun="pieces"):
        for index in range(len(cells)):
            budget.check()
            (bias, slope), piece = cells.output(index), cells.polyhedron(index)
            a, b, c = target[0], target[1] - slope, target[2] - bias
            if (a or b) and not piece.is_bounded:
                yield None
            inputs = [coordinates(end)[0] for end in piece.generators.points]
            if a and min(inputs) < -b / (2 * a) < max(inputs):
                inputs.append(-b / (2 * a))
            elif not (a or b):
                inputs += piece.interior_point or ()
            for x in inputs:
                is_attained = piece.holds((x.denominator, x.numerator))
                yield _Candidate(abs((a * x + b) * x + c), is_attained, -x)
