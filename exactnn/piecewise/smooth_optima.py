"""The optimum of an output that ends in a sigmoid or a tanh, from that of its pre-activation."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal, NoReturn

from exactnn.base.errors import Unsupported
from exactnn.base.like import OutputLike
from exactnn.base.numerals import format_point
from exactnn.base.public import public
from exactnn.base.result import Json, Result
from exactnn.exact.intervals import Interval, ends
from exactnn.exact.linear import dot
from exactnn.exact.rationals import Vector
from exactnn.geometry.sets import Polyhedron
from exactnn.network.graph import read_output
from exactnn.network.network import Network
from exactnn.network.squashing import Curve, Squashed, as_curve, value_to_json
from exactnn.runtime.progress import Progress


@dataclass(frozen=True, repr=False, eq=False)
class SmoothOptimum(Result):
    """What `maximize` and `minimize` give in place of an `Optimum` for a last sigmoid or tanh.

    Attributes
    ----------
    inner : Optimum
        That of the pre-activation. It has the same points, an exact value, a certificate and a
        picture.
    network, weights
        What was asked: the network, and the weight of each output.
    sense, point, domain, argmax, argmin
        As in `Optimum`.
    status : {"attained", "approached", "unbounded", "timeout"}
        Where the pre-activation is unbounded, the unit's limit is "approached" along ``ray``.
    ray : tuple of Fraction or None
        A direction from ``point`` along which the pre-activation passes every bound.
    value : Fraction, Interval or None
        The optimum. If it is irrational, this encloses it to 20 decimal places, and JSON has
        ``[low, high]``. `enclose` at ``point`` gives more places.
    bounds : pair of Fraction or infinite float
        The optimum is proved to lie in this range.

    Examples
    --------
    >>> import exactnn as xn
    >>> best = xn.maximize(xn.Network.from_expression("sigmoid(3 - abs(x - 1))"))
    >>> best
    maximum sigmoid(3) (about 0.9525741268) at (1)
    >>> best.inner.value, best.argmax
    (Fraction(3, 1), ({x = 1},))
    """

    inner: Any
    network: Network
    weights: Vector
    _curve: Curve

    _JSON = ("status", "point", "ray", "bounds", "inner")

    sense = property(lambda self: self.inner.sense)
    point = property(lambda self: self.inner.point)
    ray = property(lambda self: self.inner.ray)
    domain = property(lambda self: self.inner.domain)
    argmax = argmin = property(lambda self: self.inner.argmax)

    @property
    def status(self) -> Literal["attained", "approached", "unbounded", "timeout"]:
        return "approached" if self.ray is not None and self._curve.rate else self.inner.status

    @property
    def value(self) -> Fraction | Interval | None:
        found = self._curve.at(self.inner.bounds[0])
        return None if self.status == "timeout" or isinstance(found, float) else found

    @property
    def bounds(self) -> tuple[Fraction | float, Fraction | float]:
        low, high = map(self._curve.at, self.inner.bounds)
        return (
            ends(low)[0] if isinstance(low, Interval) else low,
            ends(high)[1] if isinstance(high, Interval) else high,
        )

    @property
    def certificate(self) -> NoReturn:
        """Raises `Unsupported`, since the checker takes no smooth units."""
        raise Unsupported("only the pre-activation's optimum has a certificate: inner.certificate")

    @public
    def all_points(
        self,
        *,
        timeout: float | None = None,
        workers: int | None = None,
        executor: Executor | None = None,
        progress: Progress = False,
    ) -> tuple[Polyhedron, ...]:
        """Compute ``argmax`` with the options of a long call.

        Parameters
        ----------
        timeout, workers, executor, progress
        """
        return self.inner.all_points(
            timeout=timeout, workers=workers, executor=executor, progress=progress
        )

    def bound_text(self, side: int) -> str:
        """The lower bound for ``side`` 0, and the upper for 1, exactly and in decimals."""
        return self._curve.text(self.inner.bounds[side])

    def best_found(self) -> str:
        """In words, the best value that was seen and where. There must be a ``point``."""
        inner, side = self.inner, self.sense == "minimum"
        there = dot(inner.weights, inner.network(self.point))
        is_attained = self.point in self.domain and there == inner.bounds[side]
        place = f"{'at' if is_attained else 'approached near'} {format_point(self.point)}"
        return f"{self.bound_text(side)} {place}"

    def to_json(self) -> Json:
        value = self.value
        return super().to_json() | {"value": None if value is None else value_to_json(value)}

    def __str__(self) -> str:
        low, high = map(self.bound_text, (0, 1))
        if self.status == "timeout":
            found = "" if self.point is None else f"; the best found is {self.best_found()}"
            return f"out of time: the {self.sense} lies between {low} and {high}{found}"
        if self.status == "unbounded":
            return str(self.inner)
        where = format_point(self.point)
        if self.status == "attained":
            return f"{self.sense} {low} at {where}"
        way = (
            f"near {where}" if self.ray is None else f"from {where} along {format_point(self.ray)}"
        )
        return f"no {self.sense}: {low} is approached {way} and never attained"


def smooth_optimum(
    network: Network, output: OutputLike, optimize: Callable[[Network, Vector], Any]
) -> Any:
    """A SmoothOptimum. ``optimize`` takes a piecewise linear network and weights on its outputs."""
    weights, squashed = read_output(network, output), Squashed.of(network, "an optimum")
    curve, inner_weights = as_curve(squashed, weights)
    return SmoothOptimum(optimize(squashed.inner, inner_weights), network, weights, curve)
