"""Bounds on the number of regions that an architecture can have."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from exactnn.base.arguments import read_count, read_counts
from exactnn.base.errors import InputError, LimitError
from exactnn.base.numerals import format_number, format_readable
from exactnn.base.result import Json, Result
from exactnn.network.activation import RELU, Activation, is_extreme, pieces_of
from exactnn.network.assembly import split
from exactnn.network.graph import check_size
from exactnn.network.network import Network

MAX_BOUNDED_UNITS = 100_000
MAX_BINOMIAL_BITS = 200_000_000
"""About the bits of all the binomial coefficients that are summed."""

_SOURCES = {
    "zaslavsky": "at most, by Zaslavsky's count for each layer",
    "montufar": "at most, by Montufar (2017)",
    "serra": "at most, by Serra, Tjandraatmadja and Ramalingam (2018)",
    "attained": "are attained with these widths, by folding",
}


@dataclass(frozen=True, repr=False)
class RegionBounds(Result):
    """Bounds on the number of activation regions, and so of linear ones, in all of space.

    Below, n_0 counts the inputs and n_l the units of hidden layer l of L. Z(d, n) = C(n, 0) + ... +
    C(n, d) is the most regions that n hyperplanes make in d dimensions. With skip connections, or
    units other than ReLU, only ``zaslavsky`` applies and the three after it are None.

    Attributes
    ----------
    inputs : int
        n_0.
    widths : tuple of int
        The hyperplanes with which each layer can cut a region: one for a ReLU, two for a clip, and
        C(k, 2) for a max or min of k.
    zaslavsky : int
        The product of Z(n_0, n_l).
    montufar : int or None
        The product of Z(min(n_0, ..., n_l), n_l).
    serra : int or None
        The sum of the products of C(n_l, j_l), over all 0 <= j_l <= min(n_0, n_1 - j_1, ...,
        n_(l-1) - j_(l-1), n_l).
    attained : int or None
        A lower bound on the most possible: what ``constructions.folding`` has on the unit cube. It
        is Z(d, n_L) times the product of floor(n_l / d)^d for l < L, where
        d = min(n_0, ..., n_(L-1)).

    Examples
    --------
    >>> bounds = region_bounds(2, [4, 4, 3])
    >>> bounds.attained, bounds.upper <= bounds.zaslavsky
    (112, True)
    """

    inputs: int
    widths: tuple[int, ...]
    zaslavsky: int
    montufar: int | None
    serra: int | None
    attained: int | None

    @property
    def upper(self) -> int:
        """The best of the upper bounds."""
        return self.serra or self.zaslavsky

    def __str__(self) -> str:
        known = {name: getattr(self, name) for name in _SOURCES if getattr(self, name)}
        lines = [f"{format_readable(bound)} {_SOURCES[name]}" for name, bound in known.items()]
        widths = ", ".join(map(str, self.widths)) or "none"
        return "\n  ".join([f"Regions for {self.inputs} inputs and widths {widths}:", *lines])

    def to_json(self) -> Json:
        """The fields and ``upper``. The bounds are strings, since they can be very long."""
        bounds = {name: getattr(self, name) for name in (*_SOURCES, "upper")}
        texts = {name: bound and format_number(bound) for name, bound in bounds.items()}
        return {"inputs": self.inputs, "widths": list(self.widths), **texts}


def region_bounds(inputs: int | Network, widths: Sequence[int] | None = None) -> RegionBounds:
    """Bound the number of regions that a network, or any ReLU network of some widths, can have.

    Parameters
    ----------
    inputs : int or Network
        The number of inputs, or else a network alone.
    widths : sequence of int, optional
        The widths of the hidden layers.

    Returns
    -------
    RegionBounds
        The upper bounds ``zaslavsky``, ``montufar`` and ``serra``, the least of them as ``upper``,
        and a count that is ``attained`` with these widths.

    Examples
    --------
    >>> bounds = region_bounds(2, [2, 2, 2])
    >>> bounds.serra, bounds.montufar
    (30, 64)
    """
    if isinstance(inputs, Network) != (widths is None):
        raise InputError("give a network alone, or the number of inputs and a list of widths")
    if isinstance(inputs, Network):
        inputs.refuse_smooth("a bound on regions")
        layers = split(inputs)[0]
        is_plain = not inputs.has_skips and all(list(layer.groups) == [RELU] for layer in layers)
        sizes = tuple(sum(map(_hyperplanes, layer.activations)) for layer in layers)
        count = inputs.input_count
    else:
        count, sizes = read_count(inputs, "inputs", 1), read_counts(widths, "widths")
        is_plain = True
    check_size(sum(sizes), "the architecture", MAX_BOUNDED_UNITS)
    if sum(min(count, width) * width for width in sizes) > MAX_BINOMIAL_BITS:
        raise LimitError(f"inputs times units is past the limit of {MAX_BINOMIAL_BITS:,}")
    zaslavsky = math.prod(arrangement_regions(count, width) for width in sizes)
    if not is_plain:
        return RegionBounds(count, sizes, zaslavsky, None, None, None)
    ranks = list(accumulate(sizes, min, initial=count))[1:]
    montufar = math.prod(map(arrangement_regions, ranks, sizes))
    serra = _serra(count, sizes)
    return RegionBounds(count, sizes, zaslavsky, montufar, serra, _folded(count, sizes))


def arrangement_regions(dimension: int, hyperplanes: int) -> int:
    """Zaslavsky's count: the most regions that so many hyperplanes make."""
    return sum(_binomials(hyperplanes, dimension))


def folded_inputs(inputs: int, widths: Sequence[int]) -> int:
    """How many inputs can be folded: each needs a unit in every layer that folds."""
    return min([inputs, *widths[:-1]])


def _binomials(total: int, most: int) -> list[int]:
    row = [1]
    for taken in range(min(total, most)):
        row.append(row[-1] * (total - taken) // (taken + 1))
    return row


def _hyperplanes(activation: Activation) -> int:
    if is_extreme(activation):
        return math.comb(activation.arity, 2)
    return len(pieces_of(activation).kinks)


def _serra(inputs: int, widths: Sequence[int]) -> int:
    """Count regions by the rank of their map, which is at most n - j if j of n units are off."""
    by_rank = Counter({inputs: 1})
    for width in widths:
        binomials = _binomials(width, max(by_rank))
        totals = list(accumulate(binomials))
        following: Counter[int] = Counter()
        for rank, regions in by_rank.items():
            if rank <= width:
                following[rank] += regions * totals[min(rank, width - rank)]
        # With j off, the rank falls to n - j wherever it was above that, and at least j.
        ranks, above = sorted(by_rank), 0
        for off in sorted(range(len(binomials)), key=lambda j: -max(j, width - j + 1)):
            while ranks and ranks[-1] >= max(off, width - off + 1):
                above += by_rank[ranks.pop()]
            if above:
                following[width - off] += above * binomials[off]
        by_rank = following
    return sum(by_rank.values())


def _folded(inputs: int, widths: Sequence[int]) -> int:
    used = folded_inputs(inputs, widths)
    if not used or not widths:
        return 1
    copies = math.prod(width // used for width in widths[:-1]) ** used
    return copies * arrangement_regions(used, widths[-1])
