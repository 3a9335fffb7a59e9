"""Level sets and decision regions: unions of polyhedra whose shape is read from the cells."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal

import numpy as np
from flint import arb

from exactnn.base.budget import Budget
from exactnn.base.errors import InputError
from exactnn.base.like import NumberLike, OutputLike
from exactnn.base.numerals import (
    excerpt,
    format_linear,
    format_number,
    format_point,
    format_readable,
)
from exactnn.base.public import public
from exactnn.base.result import Json, Result
from exactnn.cells.faces import count_by_dimension
from exactnn.cells.subsets import (
    NONNEGATIVE,
    POSITIVE,
    ZERO,
    CellSubset,
    SignConditions,
    find_subset,
)
from exactnn.circuit.lowering import lower
from exactnn.exact.linear import dot, to_fmpq
from exactnn.exact.rationals import Rationals, Vector
from exactnn.exact.reading import Floats, read_number
from exactnn.geometry.homogeneous import Row, coordinates
from exactnn.geometry.inequality import Inequality
from exactnn.geometry.plain import format_union
from exactnn.geometry.sets import DomainLike, PolyhedralSet, Polyhedron, read_domain
from exactnn.geometry.topology.homology import betti_numbers
from exactnn.geometry.unions.marked import Marked, convex_pieces, enclosed_volume
from exactnn.geometry.unions.polygons import outline_cells
from exactnn.network.graph import output_labels, read_output
from exactnn.network.network import Network, as_network
from exactnn.network.squashing import piecewise_signs
from exactnn.piecewise.common import is_one_step, json_alias
from exactnn.runtime.jobs import Resources, resources_for
from exactnn.runtime.progress import Progress, watch

_QUICK_WORK = 400_000
"""A set prints its measures only if its cells, times 4 for each dimension, are this few."""
_FEW_CELLS = 200
"""With more, its inequalities are not sought unless they are asked for."""
_FACES_FOR_AN_EDGE = 12
_LONG_BITS = 400
_MEASURES = {1: "length", 2: "area"}
_RELATIONS = {
    ">": (1, POSITIVE),
    ">=": (1, NONNEGATIVE),
    "<": (-1, POSITIVE),
    "<=": (-1, NONNEGATIVE),
    "==": (1, ZERO),
}
_SPELLINGS = {"=": "==", "\N{GREATER-THAN OR EQUAL TO}": ">=", "\N{LESS-THAN OR EQUAL TO}": "<="}


@dataclass(frozen=True, eq=False)
class OutputConditions:
    """The points of a domain at which some affine forms of the outputs have allowed signs."""

    network: Network
    domain: Polyhedron
    forms: tuple[Vector, ...]
    """Each is a constant, then a weight for each output."""
    allowed: tuple[str, ...]
    text: str
    timeout: float | None
    shows_progress: bool
    """The options of the call, which hold anew for each property that is worked out later."""

    @cached_property
    def _piecewise(self) -> tuple[Network, Sequence[Vector]]:
        return piecewise_signs(self.network, self.forms)

    @cached_property
    def on_gates(self) -> SignConditions:
        """The same conditions, on a gate for each form."""
        network, forms = self._piecewise
        circuit = lower(network)
        circuit = circuit.with_stage(circuit.outputs.combined(Rationals.of(forms)))
        return SignConditions(circuit, self.domain, self.allowed)

    def holds(self, point: Row) -> bool:
        if not self.domain.holds(point):
            return False
        network, forms = self._piecewise
        values = (Fraction(1), *network(coordinates(point)))
        sums = (dot(form, values) for form in forms)
        return all("-0+"[(s >= 0) + (s > 0)] in signs for s, signs in zip(sums, self.allowed))

    def level_set(self, resources: Resources) -> LevelSet:
        return LevelSet(self, find_subset(self.on_gates, resources))


class _OfCells(PolyhedralSet):
    """A set that is measured on the face lattice of the engine's cells, if they form one."""

    _overlapping = False
    _conditions: OutputConditions
    _subset: CellSubset | None

    def __init__(self, conditions: OutputConditions, subset: CellSubset | None) -> None:
        vars(self).update(
            ambient_dimension=conditions.network.input_count,
            names=conditions.network.input_names,
            _conditions=conditions,
            _subset=subset,
        )

    @contextmanager
    def _watch(self, label: str) -> Iterator[Budget]:
        with (
            watch(label, self._conditions.timeout, self._conditions.shows_progress) as budget,
            budget.enforced(),
        ):
            yield budget

    @cached_property
    def _cells(self) -> Marked | None:
        with self._watch("faces") as budget:
            return None if self._subset is None else self._subset.mark(budget)

    @cached_property
    def _marked(self) -> Marked:
        return self._cells or super()._marked

    def _find_pieces(self) -> Iterator[Polyhedron]:
        # The budget is not enforced, because the caller's code runs between the pieces.
        with watch("pieces", self._conditions.timeout, self._conditions.shows_progress) as budget:
            if self._has_short_outline():
                yield from convex_pieces(Polyhedron, *outline_cells(self.outline(), budget))
            elif self._subset is not None:
                yield from self._subset.pieces(self._cells, budget)

    def _has_short_outline(self) -> bool:
        """Whether cutting the set anew along its outline gives far fewer pieces than its cells."""
        if self.ambient_dimension != 2 or self._cells is None or not self.is_bounded:
            return False
        allowance = int(np.count_nonzero(self._cells.inside)) // _FACES_FOR_AN_EDGE
        return allowance > 4 and allowance > len(self.outline().edges)

    @property
    def is_empty(self) -> bool:
        return self.dimension < 0

    @cached_property
    def dimension(self) -> int:
        if self._cells is None:
            return super().dimension
        cells, inside, _ = self._cells
        return int(cells.dimensions[inside].max()) + cells.lineality if inside.any() else -1

    @cached_property
    def is_bounded(self) -> bool:
        if self._cells is None:
            return super().is_bounded
        cells, inside, _ = self._cells
        return not (inside if cells.lineality else inside & ~cells.bounded).any()

    @cached_property
    def volume(self) -> Fraction | float:
        if self._cells is None:
            return super().volume
        if self.dimension < self.ambient_dimension:
            return Fraction(0)
        cells, inside, _ = self._cells
        if cells.lineality or (inside & ~cells.bounded)[cells.level(cells.top)].any():
            return math.inf
        with self._watch("volume") as budget:
            return enclosed_volume(self._cells, budget)

    def _find_betti(self, budget: Budget) -> list[int]:
        if self._cells is None:
            return super()._find_betti(budget)
        return betti_numbers(self._cells.cells, self._cells.inside, budget)

    @cached_property
    def components(self) -> tuple[PolyhedralSet, ...]:
        if self._cells is None:
            return super().components
        labels = self._cells.cells.components(self._cells.inside)
        return tuple(_Component(self, labels, label) for label in range(labels.max() + 1))


class _Component(_OfCells):
    def __init__(self, whole: _OfCells, labels: np.ndarray, label: int) -> None:
        super().__init__(whole._conditions, whole._subset)
        vars(self)["_part"] = whole._cells, labels, label

    @cached_property
    def _cells(self) -> Marked:
        whole, labels, label = vars(self)["_part"]
        return whole._replace(inside=labels == label)


class LevelSet(_OfCells):
    """The inputs at which a network's outputs meet a condition, as a `PolyhedralSet`.

    Each measure is computed when first asked for, and the call's timeout holds anew for each. A
    large set prints as one line, so that showing it starts no long work.

    Attributes
    ----------
    network, domain
        What was asked.
    is_empty, is_bounded : bool
        Whether it has no point, and whether it lies in some box.
    dimension : int
        The largest dimension of any part; -1 if it is empty.
    volume : Fraction or float
        In the space of all the inputs, so 0 on a flat domain. From three inputs on it costs more
        than the topology.
    components : tuple of PolyhedralSet
        The connected parts. JSON has their number.

    Examples
    --------
    >>> import exactnn as xn
    >>> ring = xn.level_set(xn.Network.from_expression("abs(abs(x) + abs(y) - 2)"), "<", 1)
    >>> ring.volume, ring.betti, (2, 0) in ring
    (Fraction(16, 1), (1, 1), True)
    """

    @property
    def network(self) -> Network:
        return self._conditions.network

    @property
    def domain(self) -> Polyhedron:
        return self._conditions.domain

    @property
    def condition(self) -> str:
        """What holds on the set, in words or symbols."""
        return self._conditions.text

    bounded = json_alias("is_bounded")

    @cached_property
    def face_counts(self) -> tuple[int, ...]:
        """How many relatively open faces of each dimension the set is made of."""
        with self._watch("faces") as budget:
            return count_by_dimension(self._conditions.on_gates.walk_of_faces(), Resources(budget))

    def holds(self, point: Row) -> bool:
        return self._conditions.holds(point)

    def intersection(self, other: PolyhedralSet | Polyhedron | Inequality) -> PolyhedralSet:
        """The points that are also in ``other``. With a polyhedron, it is a level set again."""
        if not isinstance(other, Polyhedron):
            return super().intersection(other)
        conditions = replace(self._conditions, domain=self.domain.intersection(other))
        with self._watch("level set") as budget:
            return conditions.level_set(Resources(budget))

    @public
    def describe(self, volume: bool = True, betti: bool = True, pieces: bool | None = None) -> str:
        """The set in words. ``volume=False`` or ``betti=False`` leaves that measure out.

        ``pieces`` says whether to add its inequalities. By default they are added if few and short.
        """
        title = f"{{{self.condition}}} in {self.domain}"
        if self.is_empty:
            return f"{title} is empty"
        lines = [title, f"dimension: {self.dimension}"]
        if volume:
            lines.append(
                f"{_MEASURES.get(self.ambient_dimension, 'volume')}: {_short(self.volume)}"
            )
        if betti:
            lines += [f"components: {self.betti[0]}", f"Betti numbers: {format_point(self.betti)}"]
        if pieces or (pieces is None and len(self._subset or ()) <= _FEW_CELLS):
            with self._watch("pieces"):
                lines += format_union(self.pieces, self.domain, only_short=not pieces)
        return "\n  ".join(lines)

    def __str__(self) -> str:
        size = len(self._subset or ())
        if size * 4 ** max(self.domain.dimension, 0) <= _QUICK_WORK or size < 2:
            return self.describe(pieces=False)
        return f"{{{self.condition}}} in {self.domain}, on {size:,} cells: see .describe()"

    @public
    def to_json(self, volume: bool = True, betti: bool = True) -> Json:
        """The measures as plain data. ``volume=False`` or ``betti=False`` leaves that one out."""
        data: Json = {
            "condition": self.condition,
            "dimension": self.dimension,
            "bounded": self.is_bounded,
        }
        if volume:  # flint writes a million digits at once, where Python takes many seconds.
            data["volume"] = "inf" if isinstance(self.volume, float) else str(to_fmpq(self.volume))
        if betti:
            data["components"], data["betti"] = self.betti[0], list(self.betti)
            data["euler_characteristic"] = self.euler_characteristic
        return data


def _short(volume: Fraction | float) -> str:
    if isinstance(volume, float):
        return "infinite"
    if max(volume.numerator, volume.denominator).bit_length() <= _LONG_BITS:
        return format_readable(volume)
    return f"about {arb(to_fmpq(volume)).str(10, radius=False)} (the exact fraction is long)"


@public
def level_set(
    network: Network,
    relation: str,
    level: NumberLike = 0,
    domain: DomainLike = None,
    *,
    output: OutputLike = None,
    floats: Floats = "auto",
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
) -> LevelSet:
    """Find the points of a domain at which an output is above, below or at a level.

    Open and closed sets stay apart, and parts of lower dimension are kept.

    Parameters
    ----------
    network
    relation : {">", ">=", "<", "<=", "=="}
        How the output compares with the level.
    level : NumberLike
        By default 0. For a last sigmoid it must be 1/2, and for a last tanh 0.
    domain, output, floats, timeout, workers, executor, progress

    Returns
    -------
    LevelSet
        The set, with its ``volume``, ``betti``, ``components``, ``pieces`` and ``outline()``.

    See Also
    --------
    decision_region : Where one output is the largest.

    Examples
    --------
    >>> import exactnn as xn
    >>> xn.level_set(xn.Network.from_expression("abs(abs(x) + abs(y) - 2)"), "<", 1)
    {f < 1} in all of R^2
      dimension: 2
      area: 16
      components: 1
      Betti numbers: (1, 1)
    """
    network = as_network(network)
    symbol = _SPELLINGS.get(relation.strip(), relation.strip()) if isinstance(relation, str) else ""
    if symbol not in _RELATIONS:
        raise InputError(f"the relation must be >, >=, <, <= or ==, not {excerpt(relation)}")
    weights, height = read_output(network, output), read_number(level, "the level", floats)
    sign, allowed = _RELATIONS[symbol]
    form = tuple(sign * entry for entry in (-height, *weights))
    text = f"{format_linear(weights, output_labels(network))} {symbol} {format_number(height)}"
    region = read_domain(domain, network.input_names, floats)
    wanted = OutputConditions(network, region, (form,), (allowed,), text, timeout, progress is True)
    with resources_for("level set", timeout, progress, workers, executor) as resources:
        return wanted.level_set(resources)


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
    If that output is a step unit, its value is the class. A sigmoid's classes meet at 1/2.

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
    network = as_network(network)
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
    network = as_network(network)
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
