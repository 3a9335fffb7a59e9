"""The largest error of a network of one input against a quadratic."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal, NamedTuple

from exactnn.base.budget import Budget
from exactnn.base.errors import InputError, OutOfTime
from exactnn.base.like import OutputLike, VectorLike
from exactnn.base.numerals import (
    format_bound,
    format_point,
)
from exactnn.base.public import public
from exactnn.base.result import Result
from exactnn.cells.running import stream
from exactnn.cells.walk import walk_of_pieces
from exactnn.circuit.circuit import Circuit
from exactnn.circuit.lowering import lower, network_of
from exactnn.exact.rationals import Vector
from exactnn.exact.reading import Floats, read_vector
from exactnn.geometry.finite import FiniteSet
from exactnn.geometry.homogeneous import coordinates
from exactnn.geometry.sets import DomainLike, Polyhedron
from exactnn.network.graph import read_output
from exactnn.network.network import Network, as_network
from exactnn.piecewise.common import read_any_domain
from exactnn.runtime.progress import Progress, watch


@dataclass(frozen=True, repr=False)
class LargestError(Result):
    """The largest absolute error of a network against a quadratic.

    If time ran out, asking for its truth value raises `OutOfTime`.

    Attributes
    ----------
    status : {"attained", "approached", "unbounded", "timeout"}
        As in `Optimum`.
    value : Fraction or None
        The supremum of the error. None if it is unbounded, or was not found in time.
    point : tuple of Fraction or None
        An input at which it is attained or approached, or the worst that was seen in time.
    bounds : pair of Fraction or infinite float
        The supremum is proved to lie in this range.

    Examples
    --------
    >>> import exactnn as xn
    >>> found = xn.quadratic_error(xn.Network.from_expression("x"), [(0, 1)])
    >>> found.status, found.value, found.point
    ('attained', Fraction(1, 4), (Fraction(1, 2),))
    """

    status: Literal["attained", "approached", "unbounded", "timeout"]
    value: Fraction | None
    point: Vector | None
    bounds: tuple[Fraction | float, Fraction | float]

    _JSON = ("status", "value", "point", "bounds")

    def __str__(self) -> str:
        if self.status == "unbounded":
            return "the error grows without bound"
        value, where = format_bound(self.bounds[0], readable=True), format_point(self.point or ())
        if self.status == "timeout":
            found = "" if self.point is None else f", as found at or near {where}"
            return f"out of time: the largest error is at least {value}{found}"
        if self.status == "approached":
            return f"no largest error: {value} is approached near {where} and never attained"
        return f"largest error {value} at {where}"


class _Candidate(NamedTuple):
    """Ordered so that the largest is the answer."""

    error: Fraction
    is_attained: bool
    negated_input: Fraction


@public
def quadratic_error(
    network: Network,
    domain: DomainLike | FiniteSet = None,
    quadratic: VectorLike = (1, 0, 0),
    *,
    output: OutputLike = None,
    floats: Floats = "auto",
    timeout: float | None = None,
    progress: Progress = False,
) -> LargestError:
    """Find the supremum of ``abs(network(x) - (a*x**2 + b*x + c))``, for a network of one input.

    On each linear piece it lies at an end or at the parabola's vertex, so it is rational.

    Parameters
    ----------
    network
    domain : DomainLike, Grid or Points, optional
        The inputs in question. By default, all of space.
    quadratic : VectorLike
        The coefficients (a, b, c). By default, those of ``x**2``.
    output, floats, timeout, progress

    Returns
    -------
    LargestError
        Its ``status``, ``value`` and a ``point``. Past the timeout, the ``bounds`` that are proved.

    Examples
    --------
    >>> import exactnn as xn
    >>> xn.quadratic_error(xn.Network.from_expression("x/2 + relu(x - 1/2)"), [(0, 1)])
    largest error 1/16 at (1/4)
    """
    if as_network(network).input_count != 1:
        raise InputError(f"the network must have one input, not {network.input_count}")
    target = read_vector(quadratic, "quadratic", floats)
    if len(target) != 3:
        raise InputError(
            f"quadratic takes a, b and c of a*x**2 + b*x + c, not {len(target)} numbers"
        )
    circuit = lower(network).with_objective(read_output(network, output))
    domain, best = read_any_domain(domain, network.input_names, floats), None
    with watch("largest error", timeout, progress) as budget, budget.enforced():
        if isinstance(domain, FiniteSet):
            candidates: Any = _at_points(circuit, domain, target, budget)
        else:
            candidates = _on_pieces(circuit, domain, target, budget)
        try:
            for candidate in candidates:
                if candidate is None:
                    return LargestError("unbounded", None, None, (math.inf, math.inf))
                best = candidate if best is None else max(best, candidate)
        except OutOfTime:
            low, point = (
                (Fraction(0), None) if best is None else (best.error, (-best.negated_input,))
            )
            return LargestError("timeout", None, point, (low, math.inf))
    if best is None:
        raise InputError("the domain is empty, so there is no largest error")
    status: Any = "attained" if best.is_attained else "approached"
    return LargestError(status, best.error, (-best.negated_input,), (best.error, best.error))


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
