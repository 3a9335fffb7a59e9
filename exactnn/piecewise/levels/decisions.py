"""The decision regions of a classifier."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

import numpy as np

from exactnn.base.errors import InputError
from exactnn.base.numerals import excerpt
from exactnn.base.public import public
from exactnn.base.result import Result
from exactnn.cells.subsets import NONNEGATIVE, POSITIVE
from exactnn.geometry.box import DomainLike, read_domain
from exactnn.geometry.polyhedron import Polyhedron
from exactnn.network.network import Network, as_network
from exactnn.piecewise.arguments import is_one_step
from exactnn.piecewise.levels.level_set import LevelSet, OutputConditions
from exactnn.runtime.jobs import resources_for
from exactnn.runtime.progress import Progress

Ties = Literal["none", "all", "first"]

_TIES = {"none": "wins alone", "all": "wins or ties", "first": "is the first winner"}


@dataclass(frozen=True, repr=False)
class DecisionRegions(Result, Sequence[LevelSet]):
    """A sequence with the decision region of each class.

    Attributes
    ----------
    classes : tuple of LevelSet
        From class 0 on.

    Examples
    --------
    >>> import exactnn as xn
    >>> found = xn.decision_regions(xn.Network.from_expression("x, 1"), [(0, 3)])
    >>> [each.volume for each in found]
    [Fraction(2, 1), Fraction(1, 1)]
    """

    classes: tuple[LevelSet, ...]

    _JSON = ("classes",)

    def __len__(self) -> int:
        return len(self.classes)

    def __getitem__(self, index: Any) -> Any:
        return self.classes[index]

    def __str__(self) -> str:
        return "\n".join(map(str, self.classes))


@public
def decision_region(
    network: Network,
    label: int | str,
    domain: DomainLike = None,
    *,
    ties: Ties = "none",
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
) -> LevelSet:
    """Find the points of a domain at which one output is the largest.

    A network with one output has two classes: 1 where it is positive, and 0 where it is negative.
    If that output is a step unit, its value is the class.

    Parameters
    ----------
    network
    label : int or str
        The class, by the index or the name of its output.
    domain
    ties : {"none", "all", "first"}
        Which of the tied classes a tie belongs to. The regions are then disjoint, cover the domain,
        or partition it as argmax does.
    timeout, workers, executor, progress

    Returns
    -------
    LevelSet
        As from `level_set`.

    Examples
    --------
    >>> import exactnn as xn
    >>> scores = xn.Network.from_expression("x, -x, 1")
    >>> xn.decision_region(scores, 2).pieces, xn.decision_region(scores, 2, ties="all").volume
    (({x < 1, x > -1},), Fraction(2, 1))
    """
    as_network(network).refuse_smooth("a level set")
    winner, domain = _read_label(network, label), read_domain(domain, network.input_names)
    with resources_for("level set", timeout, progress, workers, executor) as resources:
        return _wins(network, winner, domain, ties, timeout, progress).level_set(resources)


@public
def decision_regions(
    network: Network,
    domain: DomainLike = None,
    *,
    ties: Ties = "none",
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
) -> DecisionRegions:
    """Find the `decision_region` of each class. The timeout holds for all of them together.

    Parameters
    ----------
    network, domain
    ties : {"none", "all", "first"}
        As in `decision_region`.
    timeout, workers, executor, progress

    Returns
    -------
    DecisionRegions
        A sequence of `LevelSet`, by class.

    Examples
    --------
    >>> import exactnn as xn
    >>> xn.decision_regions(xn.Network.from_expression("x, 2"), [(0, 1)])
    {class 0 wins alone} in [0, 1] is empty
    {class 1 wins alone} in [0, 1]
      dimension: 1
      length: 1
      components: 1
      Betti numbers: (1)
    """
    as_network(network).refuse_smooth("a level set")
    domain = read_domain(domain, network.input_names)
    wins = (
        _wins(network, k, domain, ties, timeout, progress) for k in range(_class_count(network))
    )
    with resources_for("level sets", timeout, progress, workers, executor) as resources:
        return DecisionRegions(tuple(each.level_set(resources) for each in wins))


def _class_count(network: Network) -> int:
    return max(network.output_count, 2)


def _read_label(network: Network, label: Any) -> int:
    count = _class_count(network)
    if isinstance(label, str) and network.output_count > 1 and label in network.output_names:
        return network.output_names.index(label)
    if isinstance(label, int | np.integer) and 0 <= label < count:
        return int(label)
    raise InputError(f"there is no class {excerpt(label)}: they run from 0 to {count - 1}")


def _wins(
    network: Network,
    winner: int,
    domain: Polyhedron,
    ties: Ties,
    timeout: float | None,
    progress: Progress,
) -> OutputConditions:
    count = network.output_count
    # Each class's score, as weights on the constant 1 and the outputs.
    two_scores = np.array([[1, -1] if is_one_step(network) else [0, 0], [0, 1]])
    scores = np.eye(count, count + 1, 1, int) if count > 1 else two_scores
    rivals = [rival for rival in range(len(scores)) if rival != winner]
    leads = tuple(tuple(map(Fraction, (scores[winner] - scores[k]).tolist())) for k in rivals)
    allowed = tuple(
        NONNEGATIVE if ties == "all" or (ties == "first" and winner < rival) else POSITIVE
        for rival in rivals
    )
    text = f"class {winner} {_TIES[ties]}"
    return OutputConditions(network, domain, leads, allowed, text, timeout, progress is True)
