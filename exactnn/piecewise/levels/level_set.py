"""Level sets of one output."""

from concurrent.futures import Executor
from typing import Any

from exactnn.base.errors import InputError
from exactnn.base.numerals import excerpt, format_linear, format_number
from exactnn.exact.reading import Floats, read_number
from exactnn.geometry.box import read_domain
from exactnn.network.network import Network, as_network
from exactnn.network.outputs import output_labels, read_output
from exactnn.piecewise.levels.question import NONNEGATIVE, POSITIVE, ZERO, Question
from exactnn.piecewise.levels.result import LevelSet, Patience
from exactnn.runtime.jobs import resources_for
from exactnn.runtime.progress import Progress

_RELATIONS = {
    ">": (1, POSITIVE),
    ">=": (1, NONNEGATIVE),
    "<": (-1, POSITIVE),
    "<=": (-1, NONNEGATIVE),
    "==": (1, ZERO),
}
_SPELLINGS = {"=": "==", "\N{GREATER-THAN OR EQUAL TO}": ">=", "\N{LESS-THAN OR EQUAL TO}": "<="}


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
    text = f"{format_linear(weights, output_labels(network))} {symbol} {format_number(height)}"
    region = read_domain(domain, network.input_names, floats)
    question = Question(network, region, (probe,), (allowed,), text)
    with resources_for("level set", timeout, progress, workers, executor) as resources:
        return LevelSet(question, resources, Patience(timeout, progress is True))
