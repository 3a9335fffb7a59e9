"""Level sets of one output, and the decision regions of a classifier."""

from concurrent.futures import Executor
from fractions import Fraction
from typing import Any, Literal

import numpy as np

from exactnn.base.arguments import check_choice
from exactnn.base.errors import InputError
from exactnn.base.numerals import excerpt, format_linear, format_number
from exactnn.exact.reading import Floats, read_number
from exactnn.geometry.box import read_domain
from exactnn.network.network import Network, as_network
from exactnn.network.outputs import read_output
from exactnn.piecewise.levels.question import NONNEGATIVE, POSITIVE, ZERO, Question
from exactnn.piecewise.levels.result import LevelSet, Patience
from exactnn.runtime.jobs import resources_for
from exactnn.runtime.progress import Progress

Ties = Literal["none", "all", "first"]

_RELATIONS = {
    ">": (1, POSITIVE),
    ">=": (1, NONNEGATIVE),
    "<": (-1, POSITIVE),
    "<=": (-1, NONNEGATIVE),
    "==": (1, ZERO),
}
_SPELLINGS = {"=": "==", "\N{GREATER-THAN OR EQUAL TO}": ">=", "\N{LESS-THAN OR EQUAL TO}": "<="}
_TIES = {"none": "wins alone", "all": "wins or ties", "first": "is the first winner"}


def level_set(
    network: Network,
    relation: str,
    level: Any = 0,
    domain: Any = None,
    *,
    output: Any = None,
    floats: Floats = "auto",
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
) -> LevelSet:
    """The points of a domain at which an output is ``>``, ``>=``, ``<``, ``<=`` or ``==`` a level.

    Open and closed stay apart, and parts of lower dimension are kept. ``output`` is an index, a
    name, or a weight for each output. The timeout holds for the walk, and anew for each property.

    >>> level_set(Network.from_expression("abs(abs(x) + abs(y) - 2)"), "<", 1)
    {f < 1} in all of R^2
      dimension: 2
      area: 16
      components: 1
      Betti numbers: (1, 1)
    """
    as_network(network).refuse_smooth("a level set")
    symbol = _SPELLINGS.get(relation.strip(), relation.strip()) if isinstance(relation, str) else ""
    if symbol not in _RELATIONS:
        raise InputError(f"the relation must be >, >=, <, <= or ==, not {excerpt(relation)}")
    weights, height = read_output(network, output), read_number(level, "the level", floats)
    sign, allowed = _RELATIONS[symbol]
    probe = tuple(sign * entry for entry in (-height, *weights))
    is_named = network.output_count > 1 or network.output_names[0] in network.unit_names
    names = network.output_names if is_named else ["f"]
    text = f"{format_linear(weights, names)} {symbol} {format_number(height)}"
    region = read_domain(domain, network.input_names)
    question = Question(network, region, (probe,), (allowed,), text)
    return _answer(question, timeout, progress, workers, executor)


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

    >>> scores = Network.from_expression("x, -x, 1")
    >>> decision_region(scores, 2).pieces, decision_region(scores, 2, ties="all").volume
    (({x < 1, x > -1},), Fraction(2, 1))
    """
    as_network(network).refuse_smooth("a level set")
    check_choice(ties, "ties", _TIES)
    count = network.output_count
    # Each class's score, as weights on the constant 1 and the outputs.
    scores = np.eye(count, count + 1, 1, int) if count > 1 else np.array([[0, 0], [0, 1]])
    winner = _read_label(network, label)
    rivals = [rival for rival in range(len(scores)) if rival != winner]
    question = Question(
        network,
        read_domain(domain, network.input_names),
        tuple(tuple(map(Fraction, (scores[winner] - scores[k]).tolist())) for k in rivals),
        tuple(
            NONNEGATIVE if ties == "all" or (ties == "first" and winner < rival) else POSITIVE
            for rival in rivals
        ),
        f"class {winner} {_TIES[ties]}",
    )
    return _answer(question, timeout, progress, workers, executor)


def decision_regions(network: Network, domain: Any = None, **options: Any) -> tuple[LevelSet, ...]:
    """``decision_region`` of each class in turn, with the same options."""
    as_network(network).refuse_smooth("a level set")
    labels = range(max(network.output_count, 2))
    return tuple(decision_region(network, label, domain, **options) for label in labels)


def _read_label(network: Network, label: Any) -> int:
    count = max(network.output_count, 2)
    if isinstance(label, str) and network.output_count > 1 and label in network.output_names:
        return network.output_names.index(label)
    if isinstance(label, int | np.integer) and 0 <= label < count:
        return int(label)
    raise InputError(f"there is no class {excerpt(label)}: they run from 0 to {count - 1}")


def _answer(
    question: Question,
    timeout: float | None,
    progress: Progress,
    workers: int | None,
    executor: Executor | None,
) -> LevelSet:
    with resources_for("level set", timeout, progress, workers, executor) as resources:
        return LevelSet(question, resources, Patience(timeout, progress is True))
