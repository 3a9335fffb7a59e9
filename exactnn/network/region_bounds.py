"""Bounds on the number of regions that an architecture can have."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

from flint import fmpz_poly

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
_MAXOUT_SOURCES = {
    "zaslavsky": "at most, by the sharp count for each layer",
    "montufar": "at most, by Montufar, Ren and Zhang (2022)",
    "attained": "are attained with these widths",
}


@dataclass(frozen=True, repr=False)
class RegionBounds(Result):
    """Bounds on the number of activation regions, and so of linear ones, in all of space.

    Below, n_0 counts the inputs and n_l the units of hidden layer l of L. Z(d, n) = C(n, 0) + ... +
    C(n, d) is the most regions that n hyperplanes make in d dimensions. For n maxima or minima of k
    terms each, C(n, j) is multiplied by (k - 1)^j, which is sharp too (Montufar, Ren and Zhang).

    A bound that does not apply is None. ``zaslavsky`` always applies. The others need layers with
    no skip connections, of ReLU, max and min units. ``serra`` needs ReLUs alone, and so does
    ``attained`` if there is more than one layer.

    Attributes
    ----------
    inputs : int
        n_0.
    widths : tuple of int
        The units of each layer. A linear unit does not count, and a clip counts twice.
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
    rank : int
        The most terms of any max or min. A ReLU has 2.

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
    rank: int = 2

    @property
    def upper(self) -> int:
        """The best of the upper bounds."""
        return self.serra or self.montufar or self.zaslavsky

    def __str__(self) -> str:
        sources = _MAXOUT_SOURCES if self.rank > 2 else _SOURCES
        known = {name: getattr(self, name) for name in sources if getattr(self, name)}
        lines = [f"{format_readable(bound)} {sources[name]}" for name, bound in known.items()]
        widths = ", ".join(map(str, self.widths)) or "none"
        widths += f", with maxima of up to {self.rank} terms" * (self.rank > 2)
        return "\n  ".join([f"Regions for {self.inputs} inputs and widths {widths}:", *lines])

    def to_json(self) -> Json:
        """The fields and ``upper``. The bounds are strings, since they can be very long."""
        bounds = {name: getattr(self, name) for name in (*_SOURCES, "upper")}
        texts = {name: bound and format_number(bound) for name, bound in bounds.items()}
        return {"inputs": self.inputs, "widths": list(self.widths), "rank": self.rank, **texts}


def region_bounds(
    inputs: int | Network, widths: Sequence[int] | None = None, *, rank: int | None = None
) -> RegionBounds:
    """Bound the number of regions that a network, or any network of some widths, can have.

    Parameters
    ----------
    inputs : int or Network
        The number of inputs, or else a network alone.
    widths : sequence of int, optional
        The widths of the hidden layers.
    rank : int, optional
        With ``widths``, each unit is the maximum of so many terms. By default it is a ReLU.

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
    >>> region_bounds(2, [3], rank=3).upper
    19
    """
    if isinstance(inputs, Network) != (widths is None) or (widths is None and rank is not None):
        raise InputError("give a network alone, or the number of inputs and a list of widths")
    if isinstance(inputs, Network):
        inputs.refuse_smooth("a bound on regions")
        layers = split(inputs)[0]
        kinds = {kind for layer in layers for kind in layer.groups}
        is_layered = not inputs.has_skips and all(k == RELU or k.arity > 1 for k in kinds)
        is_plain = is_layered and kinds <= {RELU}
        units = [Counter(k for unit in layer.activations for k in _ranks(unit)) for layer in layers]
        count = inputs.input_count
    else:
        count, is_layered, is_plain = read_count(inputs, "inputs", 1), True, rank is None
        terms = 2 if rank is None else read_count(rank, "rank", 2)
        units = [Counter({terms: width}) for width in read_counts(widths, "widths")]
    sizes, rank = tuple(layer.total() for layer in units), max(sum(units, Counter()), default=2)
    check_size(sum(sizes), "the architecture", MAX_BOUNDED_UNITS)
    bits = sum(min(count, width) * width for width in sizes) * (rank - 1).bit_length()
    if bits > MAX_BINOMIAL_BITS:
        raise LimitError(f"inputs times units is past the limit of {MAX_BINOMIAL_BITS:,}")
    zaslavsky = math.prod(_layer_regions(count, layer) for layer in units)
    if not is_layered:
        return RegionBounds(count, sizes, zaslavsky, None, None, None, rank)
    montufar = math.prod(map(_layer_regions, accumulate(sizes, min, initial=count), units))
    if not is_plain:
        attained = montufar if len(sizes) == 1 else None
        return RegionBounds(count, sizes, zaslavsky, montufar, None, attained, rank)
    serra = _serra(count, sizes)
    return RegionBounds(count, sizes, zaslavsky, montufar, serra, _folded(count, sizes))


def _layer_regions(dimension: int, units: Mapping[int, int]) -> int:
    """The most regions of one layer, from its number of units of each rank k.

    That is the sum of the coefficients up to t^dimension, in the product of all 1 + (k - 1) t.
    """
    product = fmpz_poly([1])
    for rank, count in units.items():
        terms = [c * (rank - 1) ** j for j, c in enumerate(_binomials(count, dimension))]
        product *= fmpz_poly(terms)
    return int(sum(product.coeffs()[: dimension + 1]))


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


def _ranks(activation: Activation) -> list[int]:
    """The numbers of terms of some maxima that have the same regions as a unit."""
    if is_extreme(activation):
        return [activation.arity] * (activation.arity > 1)
    return [2] * len(pieces_of(activation).kinks)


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
