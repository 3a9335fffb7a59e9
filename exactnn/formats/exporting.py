"""A network as arrays of floats, ready for another library, and rounded only on request."""

import warnings
from dataclasses import dataclass
from decimal import Context, Decimal
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from exactnn.base.arguments import check_choice
from exactnn.base.errors import Unsupported
from exactnn.exact.rationals import Rationals
from exactnn.formats.graph.numbers import compact
from exactnn.network.activation import Activation
from exactnn.network.layer import rows_of
from exactnn.network.network import Network

KEEP_AS_JSON = "save as .json to keep them"

_ROUNDED_DIGITS = 20


class RoundingWarning(UserWarning):
    """An export with ``allow_rounding=True`` has rounded weights, and so is another function."""


def plain_layers(network: Network, holder: str) -> list[tuple[Rationals, Rationals]]:
    """The weights and bias of each layer, for a format that has no room for anything else."""
    if not network.is_plain:
        raise Unsupported(
            f"{holder} holds only ReLU layers and a last linear one, with no skip "
            "connections: save as .json or .onnx, or flatten the network first"
        )
    spans = pairwise([0, *network.starts.tolist()])
    return [(layer.weights_on(*span), layer.bias) for layer, span in zip(network.layers, spans)]


def report_rounding(count: int, target: str, is_allowed: bool, remedy: str) -> list[str]:
    """Refuse if any numbers were rounded. If that is allowed, warn, and return a note."""
    if not count:
        return []
    if not is_allowed:
        raise Unsupported(
            f"{count:,} of the network's numbers would be rounded to {target}, which gives another "
            f"function: {remedy}, or pass allow_rounding=True "
            "(--allow-rounding on the command line)"
        )
    note = f"{count:,} of the network's numbers had to be rounded to {target}"
    warnings.warn(note, RoundingWarning, stacklevel=4)
    return [note]


class Rounder:
    """Rounds exact arrays to the nearest floats of one type, and counts the numbers that change."""

    def __init__(self, dtype: Any, allow_rounding: bool) -> None:
        is_type = type(dtype).__module__.startswith(("numpy", "torch"))
        name = str(dtype).removeprefix("torch.") if is_type else getattr(dtype, "__name__", dtype)
        check_choice(name, "dtype", ("float32", "float64"))
        self.dtype = np.dtype(name)
        self._is_allowed, self._changed, self._fits_float64 = allow_rounding, 0, True

    def __call__(self, exact: Rationals) -> np.ndarray:
        exact = compact(exact)
        doubles = exact.floats()
        with np.errstate(over="ignore"):
            floats = doubles.astype(self.dtype)
        if not np.isfinite(floats).all():
            raise Unsupported(f"a weight is too large for {self.dtype}: save as .json")
        if exact.values.dtype == np.float64:
            self._changed += int((floats != doubles).sum())
            return floats
        self._fits_float64 = False
        for place in zip(*np.nonzero(exact.values)):
            number = Fraction(int(exact.values[place]), exact.denominator)
            floats[place] = _nearer(floats[place], number)
            self._changed += float(floats[place]) != number
        return floats

    def report(self) -> list[str]:
        """Call this before anything is written: see ``report_rounding``."""
        wider = 'pass dtype="float64" (--dtype=float64) to keep them'
        remedy = wider if self._fits_float64 else KEEP_AS_JSON
        return report_rounding(self._changed, self.dtype.name, self._is_allowed, remedy)


def _nearer(rounded: Any, number: Fraction) -> Any:
    """Rounding through float64 can land on a tie between two float32, and break it wrongly."""
    error = Fraction(float(rounded)) - number
    with np.errstate(over="ignore"):
        other = np.nextafter(rounded, type(rounded)(-np.inf if error > 0 else np.inf))
    is_nearer = np.isfinite(other) and abs(Fraction(float(other)) - number) < abs(error)
    return other if is_nearer else rounded


class Selection(NamedTuple):
    """Some values of a network: join the blocks (inputs, then layers), and take these columns."""

    blocks: list[int]
    columns: np.ndarray | None
    """None for all of them."""


class ActivationGroup(NamedTuple):
    """The units of a layer that share one activation."""

    activation: Activation
    parameters: np.ndarray
    """The slope of a leaky ReLU, or the ends of a clip."""
    rows: np.ndarray | None
    """The pre-activations that they take, in order. None for all of them."""


@dataclass(frozen=True)
class ExportedLayer:
    """A layer in dense floats, with its units grouped by activation."""

    reads: Selection
    weights: np.ndarray
    bias: np.ndarray
    groups: list[ActivationGroup]
    order: np.ndarray | None
    """Where each unit lies among the groups' results. None if they are in order."""


def exported_layers(network: Network, rounder: Rounder) -> tuple[list[ExportedLayer], Selection]:
    """Each layer as dense floats, and where the outputs are."""
    found = []
    for depth, layer in enumerate(network.layers):
        groups = []
        for activation in layer.groups:
            rows = rows_of(layer, activation).ravel()
            ends = [activation.low, activation.high] * (activation.kind == "clip")
            numbers = [activation.slope] if activation.kind == "leaky_relu" else ends
            parameters = rounder(Rationals.of(numbers))
            groups.append(
                ActivationGroup(activation, parameters, _unless_all(rows, len(layer.bias)))
            )
        order = _unless_all(np.argsort(np.concatenate([*layer.groups.values()])), layer.unit_count)
        blocks = _blocks(network, layer.sources) or [depth]
        weights = np.zeros((len(layer.bias), sum(network.shape[b] for b in blocks)), rounder.dtype)
        weights[:, _columns(network, blocks, layer.sources)] = rounder(layer.dense_weights())
        found.append(
            ExportedLayer(Selection(blocks, None), weights, rounder(layer.bias), groups, order)
        )
    outputs = np.array(network.outputs)
    blocks = _blocks(network, outputs)
    width = sum(network.shape[block] for block in blocks)
    return found, Selection(blocks, _unless_all(_columns(network, blocks, outputs), width))


def _blocks(network: Network, values: np.ndarray) -> list[int]:
    return np.unique(np.searchsorted(network.starts, values, side="right")).tolist()


def _columns(network: Network, blocks: list[int], values: np.ndarray) -> np.ndarray:
    ends = [0, *network.starts.tolist()]
    return np.searchsorted(np.concatenate([np.arange(*ends[b : b + 2]) for b in blocks]), values)


def _unless_all(places: np.ndarray, count: int) -> np.ndarray | None:
    return None if np.array_equal(places, np.arange(count)) else places


def as_decimal(value: Fraction) -> Decimal:
    """The number itself if its decimals end, else its first 20 digits."""
    places = value.denominator.bit_length()
    ends = pow(10, places, value.denominator) == 0
    digits = value.numerator.bit_length() + places if ends else _ROUNDED_DIGITS
    return Context(prec=digits).divide(Decimal(value.numerator), Decimal(value.denominator))
