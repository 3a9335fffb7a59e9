"""The range of each output of a network."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Literal

from exactnn.base.budget import Budget
from exactnn.base.errors import InputError
from exactnn.base.numerals import format_bound, format_name
from exactnn.base.public import public
from exactnn.base.result import Result
from exactnn.circuit.lowering import lower
from exactnn.geometry.box import DomainLike
from exactnn.geometry.finite import FiniteSet
from exactnn.network.network import Network
from exactnn.network.outputs import output_labels
from exactnn.piecewise.arguments import read_any_domain
from exactnn.piecewise.optima.optimum import Optimum, optimize
from exactnn.runtime.jobs import Resources, resources_for
from exactnn.runtime.progress import Progress


@dataclass(frozen=True, repr=False, eq=False)
class OutputRange(Result):
    """The smallest interval that holds all values of one output.

    A network with steps need not take every value in between.

    Attributes
    ----------
    name, output : str
        The name of the output.
    minimum, maximum, min, max : Optimum
        The two ends, with their points. The short names are those in JSON.

    Examples
    --------
    >>> import exactnn as xn
    >>> (found,) = xn.output_ranges(xn.Network.from_expression("x - step(x >= 1)"), [(0, 1)])
    >>> found.low, found.high, found.maximum.status
    (Fraction(0, 1), Fraction(1, 1), 'approached')
    """

    name: str
    minimum: Optimum
    maximum: Optimum

    _JSON = ("output", "min", "max", "status")

    @property
    def output(self) -> str:
        return self.name

    @property
    def min(self) -> Optimum:
        return self.minimum

    @property
    def max(self) -> Optimum:
        return self.maximum

    @property
    def status(self) -> Literal["exact", "timeout"]:
        """The word for ``is_exact``: "exact" or "timeout"."""
        return "exact" if self.is_exact else "timeout"

    @property
    def low(self) -> Fraction | float:
        """The infimum, which may be -inf; if time ran out, a proved bound below it."""
        return self.minimum.bounds[0]

    @property
    def high(self) -> Fraction | float:
        """The supremum, which may be inf; if time ran out, a proved bound above it."""
        return self.maximum.bounds[1]

    @property
    def is_exact(self) -> bool:
        """Whether both ends were found in time."""
        return "timeout" not in (self.minimum.status, self.maximum.status)

    def __bool__(self) -> bool:
        return bool(self.minimum and self.maximum)

    def __str__(self) -> str:
        is_open = [
            end.status in ("approached", "unbounded") for end in (self.minimum, self.maximum)
        ]
        ends = ", ".join(format_bound(end, readable=True) for end in (self.low, self.high))
        interval = f"{'[('[is_open[0]]}{ends}{'])'[is_open[1]]}"
        name = format_name(self.name)
        if self.is_exact:
            return f"{name} ranges over {interval}"
        found = [
            f"\n  the {word} found is {end.best_found()}"
            for word, end in (("least", self.minimum), ("greatest", self.maximum))
            if end.status == "timeout" and end.point is not None
        ]
        return f"{name} is within {interval} (out of time){''.join(found)}"


@dataclass(frozen=True, repr=False, eq=False)
class OutputRanges(Result, Sequence[OutputRange]):
    """A sequence with an `OutputRange` for each output.

    If time ran out, asking for its truth value raises `OutOfTime`.

    Attributes
    ----------
    ranges : tuple of OutputRange
        In the order of the outputs.

    Examples
    --------
    >>> import exactnn as xn
    >>> found = xn.output_ranges(xn.Network.from_expression("x, relu(x)"), [(-1, 1)])
    >>> found.status, [str(each.low) for each in found]
    ('exact', ['-1', '0'])
    """

    ranges: tuple[OutputRange, ...]

    _JSON = ("ranges", "status")

    def __bool__(self) -> bool:
        return all(self.ranges)

    def __len__(self) -> int:
        return len(self.ranges)

    def __getitem__(self, index: Any) -> Any:
        return self.ranges[index]

    @property
    def is_exact(self) -> bool:
        """Whether every end was found in time."""
        return all(each.is_exact for each in self.ranges)

    @property
    def status(self) -> Literal["exact", "timeout"]:
        """The word for ``is_exact``: "exact" or "timeout"."""
        return "exact" if self.is_exact else "timeout"

    def __str__(self) -> str:
        return "\n".join(map(str, self.ranges))


@public
def output_ranges(
    network: Network,
    domain: DomainLike | FiniteSet = None,
    *,
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
) -> OutputRanges:
    """Find the exact infimum and supremum of each output on a domain.

    The ends share the timeout. One that is not found in time is replaced by a proved bound, so
    each range always holds every value.

    Parameters
    ----------
    network
    domain : DomainLike, Grid or Points, optional
        The inputs in question. By default, all of space.
    timeout, workers, executor, progress

    Returns
    -------
    OutputRanges
        For each output its ``low`` and ``high``, and the optima ``minimum`` and ``maximum``.

    Examples
    --------
    >>> import exactnn as xn
    >>> net = xn.Network.from_expression("a = abs(x) - 1; b = relu(x); a, b")
    >>> xn.output_ranges(net, [(-2, 1)])
    a ranges over [-1, 1]
    b ranges over [0, 1]
    """
    with resources_for("ranges", timeout, progress, workers, executor) as resources:
        circuit, domain = lower(network), read_any_domain(domain, network.input_names)
        if not isinstance(domain, FiniteSet) and domain.is_empty:
            raise InputError("the domain is empty, so the outputs have no range")
        count, ends = 2 * network.output_count, []
        for done in range(count):
            sense: Any = "maximum" if done % 2 else "minimum"
            own = _share_of(resources, done, count)
            ends.append(optimize(network, domain, done // 2, sense, own, circuit))
        return OutputRanges(tuple(map(OutputRange, output_labels(network), ends[::2], ends[1::2])))


def _share_of(resources: Resources, done: int, count: int) -> Resources:
    """An equal share of the time that is left, with its progress as a part of the whole."""

    def report(share: float | None, note: str) -> None:
        resources.budget.report((done + (share or 0)) / count, note)

    return replace(resources, budget=Budget(resources.budget.remaining / (count - done), report))
