"""The decision regions of a classifier."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

import numpy as np

from exactnn.base.errors import InputError
from exactnn.base.numerals import excerpt
from exactnn.base.public import public
from exactnn.base.result import Json, Result
from exactnn.geometry.box import read_domain
from exactnn.geometry.polyhedron import Polyhedron
from exactnn.network.network import Network, as_network
from exactnn.piecewise.classes import is_one_step
from exactnn.piecewise.levels.question import NONNEGATIVE, POSITIVE, Question
from exactnn.piecewise.levels.result import LevelSet, Patience
from exactnn.runtime.jobs import resources_for
from exactnn.runtime.progress import Progress

Ties = Literal["none", "all", "first"]

_TIES = {"none": "wins alone", "all": "wins or ties", "first": "is the first winner"}


@dataclass(frozen=True, repr=False)
class DecisionRegions(Result, Sequence[LevelSet]):
    """The decision region of each class, from class 0 on."""

    classes: tuple[LevelSet, ...]

    def __len__(self) -> int:
        return len(self.classes)

    def __getitem__(self, index: Any) -> Any:
        return self.classes[index]

    def __str__(self) -> str:
        return "\n".join(map(str, self.classes))

    def to_json(self) -> Json:
        return {"classes": [each.to_json() for each in self.classes]}


@public
def decision_region(
    network: Network,
    label: int | str,
    domain: Any = None,
    *,
    ties: Ties = "none",
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
) -> LevelSet:
    """The points of a domain at which one output, given by index or name, is the largest.

    A tie belongs to ``"none"`` of the tied classes, to ``"all"``, or to the ``"first"``, as with
    argmax. A network with one output has two classes: 1 where it is positive, and 0 where negative.
    If that output is a step unit, its value is the class.

    >>> scores = Network.from_expression("x, -x, 1")
    >>> decision_region(scores, 2).pieces, decision_region(scores, 2, ties="all").volume
    (({x < 1, x > -1},), Fraction(2, 1))
    """
    as_network(network).refuse_smooth("a level set")
    winner, domain = _read_label(network, label), read_domain(domain, network.input_names)
    question = _question(network, winner, domain, ties)
    with resources_for("level set", timeout, progress, workers, executor) as resources:
        return LevelSet(question, resources, Patience(timeout, progress is True))


@public
def decision_regions(
    network: Network,
    domain: Any = None,
    *,
    ties: Ties = "none",
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
) -> DecisionRegions:
    """``decision_region`` of each class, as a sequence. The timeout holds for all walks together.

    >>> decision_regions(Network.from_expression("x, 2"), [(0, 1)])
    {class 0 wins alone} in [0, 1] is empty
    {class 1 wins alone} in [0, 1]
      dimension: 1
      length: 1
      components: 1
      Betti numbers: (1)
    """
    as_network(network).refuse_smooth("a level set")
    domain = read_domain(domain, network.input_names)
    questions = (_question(network, k, domain, ties) for k in range(_class_count(network)))
    with resources_for("level sets", timeout, progress, workers, executor) as resources:
        patience = Patience(timeout, progress is True)
        return DecisionRegions(tuple(LevelSet(each, resources, patience) for each in questions))


def _class_count(network: Network) -> int:
    return max(network.output_count, 2)


def _read_label(network: Network, label: Any) -> int:
    count = _class_count(network)
    if isinstance(label, str) and network.output_count > 1 and label in network.output_names:
        return network.output_names.index(label)
    if isinstance(label, int | np.integer) and 0 <= label < count:
        return int(label)
    raise InputError(f"there is no class {excerpt(label)}: they run from 0 to {count - 1}")


def _question(network: Network, winner: int, domain: Polyhedron, ties: Ties) -> Question:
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
    return Question(network, domain, leads, allowed, f"class {winner} {_TIES[ties]}")
