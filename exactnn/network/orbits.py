"""The ways to fill the blanks of a formula with inputs, one for each orbit under symmetry.

Up to the order of the inputs, a filling is a partition of the blanks into those that get the same
input. The formula's own symmetries permute these partitions, and their orbits are the answer.
"""

import re
from collections.abc import Hashable, Iterator, Sequence

import numpy as np

from exactnn.base.arguments import read_count
from exactnn.base.budget import check_time
from exactnn.base.errors import InputError, LimitError
from exactnn.base.numerals import excerpt
from exactnn.base.public import public
from exactnn.network.builder import Builder, Form, units_over
from exactnn.network.graph import check_size
from exactnn.network.names import default_input_names
from exactnn.network.network import Network
from exactnn.runtime.progress import Progress, watch

MAX_FILLINGS = 5_000_000
"""The most partitions of the blanks that are listed. Twelve blanks have 4,213,597."""

MAX_ORBITS = 100_000

_TOKEN = re.compile(r"[0-9.]+(?:[eE][-+]?[0-9]+)?|\w+")


@public
def orbits(
    form: str, count: int, *, timeout: float | None = None, progress: Progress = False
) -> dict[str, Network]:
    """List the ways to put x1, ..., xn into a formula, up to the order of those inputs.

    Two ways also count as one if they differ in the order of the terms of a sum, a max or a min.
    Any other equality is not looked for, so some of the functions may be equal.

    Parameters
    ----------
    form : str
        A formula as for `Network.from_expression`. Each of its inputs is a blank, and several
        blanks may get the same input.
    count : int
        The number n of inputs.
    timeout, progress

    Returns
    -------
    dict of str to Network
        Each formula with its network, which has all n inputs. It is ready for `span` with
        ``symmetry="all"``.

    Examples
    --------
    >>> list(orbits("max(a + b, 2*c)", 2))
    ['max(x1 + x1, 2*x1)', 'max(x1 + x1, 2*x2)', 'max(x1 + x2, 2*x1)']
    """
    template = Network.from_expression(form)
    check_size(read_count(count, "count", 1), "the number of inputs")
    names, blanks = default_input_names(count), template.input_names
    if not blanks:
        raise InputError(f"the form {excerpt(form)} has no inputs to serve as blanks")
    if taken := sorted(set(template.unit_names) & set(names)):
        raise InputError(f"the form defines {excerpt(taken[0])}, which is the name of an input")
    with watch("orbits", timeout, progress) as budget, budget.enforced():
        fillings = _partitions(len(blanks), count)
        symmetries = list(_Shape(template).symmetries()) if count > 1 else []
        chosen = _first_of_each_orbit(fillings, symmetries)
        if len(chosen) > MAX_ORBITS:
            raise LimitError(f"{len(chosen):,} orbits are past the limit of {MAX_ORBITS:,}")
        found: dict[str, Network] = {}
        for filling in fillings[:, chosen].T:
            budget.check()
            budget.report(len(found) / len(chosen))
            text = _filled(form, {blank: names[k] for blank, k in zip(blanks, filling)})
            found[text] = template.precompose(1 * (filling[:, None] == np.arange(count)))
        return found


def _filled(form: str, inputs: dict[str, str]) -> str:
    return _TOKEN.sub(lambda token: inputs.get(token[0], token[0]), form)


def _partitions(blanks: int, most_parts: int) -> np.ndarray:
    """A column for each partition, in sorted order. Parts are numbered as they first appear."""
    columns, parts = np.zeros((0, 1), np.int8), np.zeros(1, np.int8)
    for _ in range(blanks):
        ways = np.minimum(parts + 1, min(most_parts, 127)).astype(np.int64)
        if (total := ways.sum()) > MAX_FILLINGS:
            raise LimitError(
                f"{blanks} blanks and {most_parts} inputs are past the limit of "
                f"{MAX_FILLINGS:,} fillings"
            )
        last = (np.arange(total) - np.repeat(ways.cumsum() - ways, ways)).astype(np.int8)
        columns = np.vstack([np.repeat(columns, ways, axis=1), last])
        parts = np.maximum(np.repeat(parts, ways), last + 1)
    return columns


def _codes(fillings: np.ndarray, order: Sequence[int]) -> np.ndarray:
    """For the blanks in this order, a number for each partition that grows in sorted order."""
    base, total = int(fillings.max(initial=0)) + 1, fillings.shape[1]
    codes, parts = np.zeros(total, np.int64), np.zeros(total, np.int8)
    numbers, starts = np.full(total * base, -1, np.int8), np.arange(total) * base
    for blank in order:
        check_time()
        number = numbers[places := starts + fillings[blank]]
        is_new = number < 0
        numbers[places] = number = np.where(is_new, parts, number)
        parts += is_new
        codes *= base
        codes += number
    return codes


def _first_of_each_orbit(fillings: np.ndarray, symmetries: list[list[int]]) -> np.ndarray:
    """Each filling takes the least label among its images, until no label changes."""
    codes = _codes(fillings, range(len(fillings)))
    images = [np.searchsorted(codes, _codes(fillings, s)).astype(np.int32) for s in symmetries]
    labels, before = np.arange(len(codes), dtype=np.int32), None
    while before is None or (labels != before).any():
        before = labels
        for image in images:
            check_time()
            labels = np.minimum(labels, labels[image])
        labels = labels[labels]
    return np.flatnonzero(labels == np.arange(len(codes)))


class _Shape:
    """A formula up to the order of the terms of its sums, maxima and minima."""

    def __init__(self, network: Network) -> None:
        self._builder, self._count = Builder(), network.input_count
        values = [self._builder.input(name) for name in network.input_names]
        for unit in units_over(network, values):
            is_sum = unit.activation.kind == "linear"
            values.append(
                unit.rows[0] if is_sum else self._builder.unit(unit.activation, *unit.rows)
            )
        self._outputs = [values[k] for k in network.outputs]
        self._numbers: dict[Hashable, int] = {}

    def symmetries(self) -> Iterator[list[int]]:
        """Permutations of the blanks that generate all those which keep the shape.

        From the last blank back, there is one for each place that the blank can go to with those
        before it fixed, unless the permutations so far take it there already.
        """
        orbit = list(range(self._count))
        for blank in reversed(range(self._count)):
            for image in range(blank + 1, self._count):
                if orbit[image] != orbit[blank] and (found := self._extend([*range(blank), image])):
                    yield found
                    for source, target in enumerate(found):
                        old, new = orbit[source], orbit[target]
                        orbit = [new if label == old else label for label in orbit]

    def _extend(self, images: list[int]) -> list[int] | None:
        """A symmetry that takes the first blanks to these."""
        check_time()
        if self._signature(images) != self._signature(range(len(images))):
            return None
        longer = (self._extend([*images, k]) for k in range(self._count) if k not in images)
        return images if len(images) == self._count else next(filter(None, longer), None)

    def _signature(self, marked: Sequence[int]) -> list[int]:
        """The shape, with these blanks told apart by their places, and all others alike."""
        marks = {blank: place for place, blank in enumerate(marked)}
        nodes = [self._number(marks.get(blank)) for blank in range(self._count)]

        def of_sum(form: Form) -> int:
            terms = sorted((nodes[node], weight) for node, weight in form.terms.items())
            return self._number((form.constant, *terms))

        for unit in self._builder.units.values():
            rows = sorted(map(of_sum, unit.rows))
            nodes.append(self._number((unit.activation, *rows)))
        return list(map(of_sum, self._outputs))

    def _number(self, key: Hashable) -> int:
        return self._numbers.setdefault(key, len(self._numbers))
