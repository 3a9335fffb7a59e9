"""The range of each output of a network."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from exactnn.base.budget import Budget
from exactnn.base.errors import InputError
from exactnn.base.numerals import format_bound, format_name
from exactnn.base.result import Json, Result
from exactnn.circuit.lowering import lower
from exactnn.geometry.box import read_domain
from exactnn.geometry.finite import FiniteSet
from exactnn.network.network import Network, as_network
from exactnn.network.outputs import output_labels
from exactnn.piecewise.optimum import Optimum, optimize, optimum_of
from exactnn.runtime.jobs import Resources, resources_for
from exactnn.runtime.progress import Progress
from exactnn.search.goal import Goal


@dataclass(frozen=True, repr=False, eq=False)
class OutputRange(Result):
    """The smallest interval that holds all values of one output."""

    name: str
    minimum: Optimum
    maximum: Optimum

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

    def to_json(self) -> Json:
        return {"output": self.name, "min": self.minimum.to_json(), "max": self.maximum.to_json()}


@dataclass(frozen=True, repr=False, eq=False)
class OutputRanges(Result, Sequence[OutputRange]):
    """An OutputRange for each output."""

    ranges: tuple[OutputRange, ...]

    def __bool__(self) -> bool:
        return all(self.ranges)

    def __len__(self) -> int:
        return len(self.ranges)

    def __getitem__(self, index: Any) -> Any:
        return self.ranges[index]

    @property
    def is_exact(self) -> bool:
        return all(each.is_exact for each in self.ranges)

    def __str__(self) -> str:
        return "\n".join(map(str, self.ranges))

    def to_json(self) -> Json:
        return {"ranges": [each.to_json() for each in self.ranges]}


def output_ranges(
    network: Network,
    domain: Any = None,
    *,
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
) -> OutputRanges:
    """The exact infimum and supremum of each output on a domain, by default all of space.

    The timeout is shared among the ends. One that is not found in time is replaced by a proved
    bound, so each range always holds every value.

    >>> output_ranges(Network.from_expression("a = abs(x) - 1; b = relu(x); a, b"), [(-2, 1)])
    a ranges over [-1, 1]
    b ranges over [0, 1]
    """
    with resources_for("ranges", timeout, progress, workers, executor) as resources:
        network = as_network(network)
        count, lowered, ends = network.output_count, lower(network), []
        if not isinstance(domain, FiniteSet):
            domain = read_domain(domain, network.input_names)
            if domain.is_empty:
                raise InputError("the domain is empty, so the outputs have no range")
        for done in range(2 * count):
            output, sign = done // 2, 1 if done % 2 else -1
            own = _share_of(resources, done, 2 * count)
            if isinstance(domain, FiniteSet):
                ends.append(optimize(network, domain, output, sign, own))
                continue
            weights = tuple(Fraction(sign * (k == output)) for k in range(count))
            goal = Goal.of_output(network, lowered, weights, domain)
            ends.append(optimum_of(goal, "maximum" if sign > 0 else "minimum", own))
        names = output_labels(network)
        return OutputRanges(tuple(map(OutputRange, names, ends[::2], ends[1::2])))


def _share_of(resources: Resources, done: int, count: int) -> Resources:
    """An equal share of the time that is left, with its progress as a part of the whole."""

    def report(share: float | None, note: str) -> None:
        resources.budget.report((done + (share or 0)) / count, note)

    return replace(resources, budget=Budget(resources.budget.remaining / (count - done), report))
