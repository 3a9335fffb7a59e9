"""The inputs at which a network meets a condition: the counterexamples to its never being met."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from exactnn.base.budget import Budget
from exactnn.base.errors import InputError, OutOfTime
from exactnn.base.files import PathLike
from exactnn.base.numerals import counted, format_point
from exactnn.base.public import public
from exactnn.base.result import Json, Result
from exactnn.exact.intervals import Interval
from exactnn.exact.rationals import Vector
from exactnn.exact.reading import Floats
from exactnn.geometry.finite import FiniteSet
from exactnn.geometry.sets import DomainLike
from exactnn.network.network import Network, as_network
from exactnn.network.squashing import value_to_json
from exactnn.piecewise.verification.properties import Verification, counterexamples, verify
from exactnn.properties.typed import typed_property
from exactnn.runtime.jobs import resources_for
from exactnn.runtime.progress import Progress

_SHOWN = 20


@dataclass(frozen=True, repr=False, eq=False)
class Solution(Result):
    """An input that meets a condition, or the proof that there is none. It is true if there is one.

    Attributes
    ----------
    verification : Verification
        The verdict on the claim that the condition is never met. `certify` takes it.
    points : list of tuple or None
        With ``all=True``, every such input, in order. None if time ran out first.
    status : {"finished", "timeout"}
        Whether all that was asked is answered.

    Examples
    --------
    >>> import exactnn as xn
    >>> found = xn.solve(xn.Network.from_expression("abs(x - 3)"), "y0 <= 0")
    >>> found.found, found.point, found.outputs
    (True, (Fraction(3, 1),), (Fraction(0, 1),))
    """

    verification: Verification
    points: list[Vector] | None
    status: Literal["finished", "timeout"]

    _JSON = ("status", "found", "point", "outputs")
    _JSON_IF_SET = ("points",)

    @property
    def found(self) -> bool | None:
        """Whether there is such an input. None if time ran out before that was known."""
        holds = self.verification.holds
        return None if holds is None else not holds

    @property
    def point(self) -> Vector | None:
        """One such input, checked in exact arithmetic."""
        return self.verification.counterexample

    @property
    def outputs(self) -> Sequence[Fraction | Interval] | None:
        """The network's outputs at ``point``. Those of smooth units are enclosed in intervals."""
        return self.verification.outputs

    @property
    def certificate(self) -> Json | None:
        """A proof for `check` that there is no such input, or that ``point`` is one.

        It does not prove that ``points`` is complete.
        """
        return self.verification.certificate

    def __bool__(self) -> bool:
        if self.found is None:
            raise OutOfTime(
                "time ran out before it was decided whether an input meets the condition"
            )
        return self.found

    def format(
        self, point_text: Callable[[Vector], str] = format_point, most: int | None = _SHOWN
    ) -> str:
        """The answer, with at ``most`` so many points, each written by ``point_text``."""
        if self.found is None:
            return "out of time: it is not decided whether an input meets the condition"
        if self.point is None:
            return "proved: no input of the domain meets the condition"
        if self.points is None:
            more = "; out of time before all such inputs were found" * (self.status == "timeout")
            return f"the condition is met at {point_text(self.point)}{more}"
        lines = [f"  {point_text(point)}" for point in self.points[:most]]
        lines += [f"  and {len(self.points) - len(lines):,} more"] * (len(lines) < len(self.points))
        return "\n".join(
            [f"the condition is met at just {counted(len(self.points), 'input')}:", *lines]
        )

    def __str__(self) -> str:
        return self.format()

    def to_json(self) -> Json:
        """An irrational output is its enclosure ``[low, high]``."""
        outputs = None if self.outputs is None else list(map(value_to_json, self.outputs))
        return super().to_json() | {"outputs": outputs}


@public
def solve(
    network: Network,
    condition: str,
    domain: DomainLike | FiniteSet = None,
    *,
    all: bool = False,
    floats: Floats = "auto",
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
    checkpoint: PathLike | None = None,
) -> Solution:
    """Find an input at which a condition on the outputs holds, or prove that there is none.

    Parameters
    ----------
    network
    condition : str
        As for `Property.never`, such as ``"y0 >= 1"``. The outputs are y0, y1, ..., and inputs and
        outputs also go by the network's own names.
    domain : DomainLike, Grid or Points, optional
        The inputs in question. By default, all of space.
    all : bool
        Whether to list every such input. The domain must then be a `Grid` or `Points`.
    floats, timeout, workers, executor, progress, checkpoint

    Returns
    -------
    Solution
        Whether an input was ``found``, the ``point``, all ``points``, and a ``certificate``.

    See Also
    --------
    level_set : All real inputs at which an output passes a level.
    solve_weights : The weights with which a network meets a table.

    Examples
    --------
    >>> import exactnn as xn
    >>> net = xn.Network.from_expression("abs(x - 2*y) + abs(y - 1)")
    >>> xn.solve(net, "y0 == 1 and x > 2", xn.Grid([(0, 9)] * 2), all=True)
    the condition is met at just 2 inputs:
      (3, 1)
      (4, 2)
    >>> xn.solve(net, "y0 < 0")
    proved: no input of the domain meets the condition
    """
    budget, network = Budget(timeout), as_network(network)
    if all and not isinstance(domain, FiniteSet):
        raise InputError(
            "all inputs can be listed only on a Grid or on Points (--grid, --points); "
            "level_set gives those of a polyhedron"
        )
    never = typed_property(network, condition, domain, always=False, floats=floats)
    verdict = verify(
        network,
        never,
        timeout=budget.remaining,
        workers=workers,
        executor=executor,
        progress=progress,
        checkpoint=checkpoint,
    )
    if verdict.holds is None:
        return Solution(verdict, None, "timeout")
    if not all or verdict.holds:
        return Solution(verdict, [] if all else None, "finished")
    try:
        with resources_for("listing", budget.remaining, progress, workers, executor, None) as own:
            return Solution(verdict, counterexamples(network, never, own), "finished")
    except OutOfTime:
        return Solution(verdict, None, "timeout")
