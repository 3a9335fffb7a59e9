"""Networks in the .nnet text format of the ACAS Xu benchmarks."""

import re
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

from exactnn.base.errors import InputError
from exactnn.base.files import check_line_lengths, check_marks, located, read_text
from exactnn.base.numerals import excerpt, parse_number
from exactnn.exact.rationals import Rationals
from exactnn.formats.exporting import KEEP_AS_JSON, as_decimal, plain_layers, report_rounding
from exactnn.formats.graph import ops
from exactnn.formats.graph.numbers import LARGEST_FLOAT32, MAX_ENTRIES, of_fractions
from exactnn.formats.graph.tensors import Graph, Tensor
from exactnn.network.activation import RELU, Activation
from exactnn.network.network import Network
from exactnn.properties.property import CLIPPED_BY_DEFAULT

_SEPARATOR = re.compile(r"\s*,\s*|\s+")


def read(path: Path, *, normalize: bool | None = None) -> Network:
    text = read_text(path)
    with located(path):
        return parse_nnet(text, normalize)


def parse_nnet(text: str, normalize: bool | None = None) -> Network:
    """Each number means what it says.

    Unless ``normalize`` is False, the inputs are clipped to the header's range, less its means and
    over its ranges, and the outputs are scaled back. A part of the header that is all zero is not
    applied.
    """
    check_line_lengths(text)
    for separator in ", \t\n\r":
        check_marks(text, separator, MAX_ENTRIES, "numbers")
    lines = _Lines(text)
    sizes = _sizes(lines)
    lines.take("the unused flag")
    names = ("minima", "maxima", "means", "ranges")
    minima, maxima, means, ranges = ((lines.next_number, lines.take(f"the {n}")) for n in names)
    layers = [lines.layer(number, *pair) for number, pair in enumerate(pairwise(sizes), 1)]
    lines.finish()
    graph = Graph()
    tensor: Tensor = graph.input([sizes[0]])
    is_applied = normalize is None or normalize
    scaling = _scaling(means, ranges, sizes) if is_applied else None
    if is_applied:
        note = CLIPPED_BY_DEFAULT + ", as asked" * bool(normalize)
        tensor = _clipped(graph, tensor, minima, maxima, note)
    if scaling:
        tensor = ops.divide(ops.subtract(tensor, scaling[0][: sizes[0]]), scaling[1][: sizes[0]])
        graph.notes["inputs and outputs are scaled as the file's header says"] = None
    for number, (weights, bias) in enumerate(layers):
        tensor = ops.linear(ops.activate(tensor, RELU) if number else tensor, weights, bias)
    if scaling and len(scaling[0]) > sizes[0]:
        tensor = ops.add(ops.multiply(tensor, scaling[1][sizes[0] :]), scaling[0][sizes[0] :])
    return graph.network([tensor])


_Line = tuple[int, list[str]]


class _Lines:
    """The lines that hold numbers, each as its words."""

    def __init__(self, text: str) -> None:
        bare = (line.partition("//")[0].strip().rstrip(", \t") for line in text.splitlines())
        self._unread = [pair for pair in enumerate(bare, 1) if pair[1]][::-1]

    @property
    def next_number(self) -> int:
        return self._unread[-1][0] if self._unread else 0

    def take(self, what: str) -> list[str]:
        if not self._unread:
            raise InputError(f"the file ends before {what}")
        return _SEPARATOR.split(self._unread.pop()[1])

    def numbers(self, what: str, count: int) -> list[Fraction]:
        place, words = f"line {self.next_number}", self.take(what)
        with located(place):
            if len(words) != count:
                raise InputError(f"{what} must be {count} to a line, not {len(words)}")
            return list(map(parse_number, words))

    def layer(self, number: int, columns: int, rows: int) -> tuple[Rationals, Rationals]:
        weights = [self.numbers(f"the weights of layer {number}", columns) for _ in range(rows)]
        bias = [self.numbers(f"the biases of layer {number}", 1)[0] for _ in range(rows)]
        matrix = of_fractions([weight for row in weights for weight in row])
        return matrix.reshape(rows, columns), of_fractions(bias)

    def finish(self) -> None:
        if self._unread:
            raise InputError(f"line {self.next_number}: there is more after the last layer")


def _sizes(lines: _Lines) -> list[int]:
    """The number of inputs, then of units in each layer.

    Some writers give only the depth on the first line, and some add sizes that no layer has. The
    lines of weights must fit the sizes that are kept, so neither leaves any doubt.
    """
    counts, given = (_whole_numbers(lines, what) for what in ("the counts", "the layers' sizes"))
    depth, ends = counts[0], counts[1:3]
    sizes = given[: depth + 1]
    if not depth or len(sizes) <= depth or 0 in sizes or ends not in ([], [sizes[0], sizes[-1]]):
        raise InputError(
            f"the sizes {excerpt(given)} are not those of {depth} layers"
            + (f" from {ends[0]} inputs to {ends[-1]} outputs" if ends else "")
        )
    return sizes


def _whole_numbers(lines: _Lines, what: str) -> list[int]:
    number, words = lines.next_number, lines.take(what)
    for word in words:
        if not re.fullmatch("[0-9]{1,9}", word):
            raise InputError(
                f"line {number}: {what} must be whole numbers below 10^9, not {excerpt(word)}"
            )
    return list(map(int, words))


def _header(
    line: _Line, counts: Sequence[int], no_bound: Sequence[str] = ()
) -> list[Fraction | None]:
    """The numbers of a header line, of which the first count is the usual one.

    A lone zero stands for a line of zeros. Spare entries are left out. But some readers take the
    last mean and range for the outputs, so there the spare ones must repeat the one before them.
    """
    number, words = line
    with located(f"line {number}"):
        values = [None if word.lower() in no_bound else parse_number(word) for word in words]
        if values == [0]:
            return values * counts[0]
        if len(values) in counts:
            return values
        if len(values) < counts[0] or (not no_bound and len(set(values[counts[0] - 1 :])) > 1):
            raise InputError(
                f"the header needs {counts[0]} numbers here, not {len(values)}: "
                "normalize=False (--no-normalize) ignores it"
            )
    return values[: counts[0]]


def _clipped(graph: Graph, inputs: Tensor, minima: _Line, maxima: _Line, note: str) -> Tensor:
    lows = _header(minima, inputs.shape, ["-inf"])
    highs = _header(maxima, inputs.shape, ["inf", "+inf"])
    if set(lows + highs) == {0}:
        return inputs
    lows, highs = (
        [None if end and abs(end) >= LARGEST_FLOAT32 else end for end in ends]
        for ends in (lows, highs)
    )
    if set(lows + highs) == {None}:
        return inputs
    graph.notes[note] = None
    ranges = [(low, high) for low, high in zip(lows, highs) if low is not None and high is not None]
    if any(low > high for low, high in ranges):
        raise InputError(f"line {minima[0]}: a minimum is above its maximum")
    if len(ranges) == len(lows):
        kinds = [Activation("clip", low=low, high=high) for low, high in ranges]
        return ops.apply(inputs, kinds, inputs.shape)
    parts = ops.split(inputs, [1] * len(lows), 0)
    ends = (
        [None if end is None else Rationals.of([end]) for end in each] for each in (lows, highs)
    )
    return ops.concatenate(list(map(ops.clip, parts, *ends)), 0)


def _scaling(means: _Line, ranges: _Line, sizes: list[int]) -> tuple[Rationals, Rationals] | None:
    """Means and ranges of the inputs, then one pair for all outputs, or one for each, or none."""
    counts = (sizes[0] + 1, sizes[0] + sizes[-1], sizes[0])
    centers, widths = _header(means, counts), _header(ranges, counts)
    if not any(centers) and set(widths) in ({0}, {1}):
        return None
    if len(centers) != len(widths) or not all(widths):
        raise InputError(
            f"line {ranges[0]}: each mean needs a range that is not 0: "
            "normalize=False (--no-normalize) ignores the header"
        )
    return Rationals.of(centers), Rationals.of(widths)


def write(network: Network, allow_rounding: bool) -> bytes:
    layers = plain_layers(network, "an .nnet file")
    sizes, count = network.shape, network.input_count
    rows: list[Iterable[Fraction | int]] = [[len(layers), count, sizes[-1], max(sizes)], sizes, [0]]
    widest = LARGEST_FLOAT32  # Other readers always clip, so the range must hold every input.
    rows += [[-widest] * count, [widest] * count, [0] * (count + 1), [1] * (count + 1)]
    for weights, bias in layers:
        rows += [*weights.fractions(), *bias.reshape(-1, 1).fractions()]
    decimals = [[(number, as_decimal(Fraction(number))) for number in row] for row in rows]
    lines = ["".join(f"{decimal:f}," for _, decimal in row) for row in decimals]
    rounded = sum(number != decimal for row in decimals for number, decimal in row)
    notes = report_rounding(rounded, "decimals", allow_rounding, KEEP_AS_JSON)
    comments = [f"// {text}" for text in ("Written by exactnn", *notes)]
    return "\n".join([*comments, *lines, ""]).encode()
