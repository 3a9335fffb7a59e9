"""Conditions that keep some solution, if there is one, where units can change places.

If swapping some unknowns changes no output, the greatest solution in a lexicographic order is no
less than its image, for all such swaps at once. Only unknowns from finite sets are compared, since
an order on free ones cuts a walk's cells and seldom drops any.
"""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence

from exactnn.base.budget import check_time
from exactnn.network.builder import Form, of_node
from exactnn.synthesis.conditions import Check, Row
from exactnn.synthesis.families import Computation
from exactnn.synthesis.ranges import Unknown

_MOST_STEPS = 300
_LONGEST_KEY = 2**10
"""Unknowns from sets are compared as the digits of one number, which has at most so many values."""

Swap = Mapping[int, int]


def ordering_rows(
    computation: Computation, unknowns: Sequence[Unknown], order: Sequence[int]
) -> list[Row]:
    """``order`` lists the unknowns that are from finite sets."""
    swaps = _swaps(computation, unknowns) if order and len(computation.steps) <= _MOST_STEPS else ()
    keys = (_compared_choices(swap, unknowns, order) for swap in swaps)
    return [Row((), {}, [Check(key, ">=")], list(key.terms)) for key in keys if key.terms]


def _compared_choices(swap: Swap, unknowns: Sequence[Unknown], order: Sequence[int]) -> Form:
    """It has the sign of the first difference among the first few choices that the swap moves."""
    key, size = Form(), 1
    for k in (k for k in order if k in swap and order.index(k) < order.index(swap[k])):
        choices = unknowns[k].choices
        scale = math.lcm(*(choice.denominator for choice in choices))
        base = int((max(choices) - min(choices)) * scale) + 1
        size *= base
        if key.terms and size > _LONGEST_KEY:
            break
        key = key * base + (of_node(k) - of_node(swap[k])) * scale
    return key


def _swaps(computation: Computation, unknowns: Sequence[Unknown]) -> Iterator[Swap]:
    """Each unit is paired with the last earlier one whose weights it can trade with its own."""
    known: dict[Hashable, int] = {}
    original, earlier = _outputs(computation, {}, known), list[list[int]]()
    for own in _weights_of_units(computation):
        for other in (each for each in earlier[::-1] if len(each) == len(own)):
            pairs = [(a, b) for a, b in zip(own, other) if a != b]
            swap = dict(pairs) | {b: a for a, b in pairs}
            is_swap = len(swap) == 2 * len(pairs) > 0
            is_swap = is_swap and all(unknowns[a][1:] == unknowns[b][1:] for a, b in pairs)
            if is_swap and _outputs(computation, swap, known) == original:
                yield swap
                break
        earlier.append(own)


def _weights_of_units(computation: Computation) -> list[list[int]]:
    """For each unit, the unknowns on the ways in and then on the ways out, as they were written."""
    within = {node: [k] for k, node in enumerate(computation.unknowns)}
    units: dict[int, list[int]] = {}
    for node, (activation, forms) in computation.steps.items():
        sources = [source for form in forms for source in form.terms]
        read = list(dict.fromkeys(k for source in sources for k in within.get(source, ())))
        if activation is None or activation.kind == "linear":
            within[node] = read
        else:
            units[node] = read
        for source in units.keys() & sources if activation is None else ():
            units[source] += [k for k in read if k not in units[source]]
    return list(units.values())


def _outputs(computation: Computation, swap: Swap, known: dict[Hashable, int]) -> list[Hashable]:
    """The outputs after a swap. Equal terms have one number in ``known``, whatever their order."""
    check_time()
    numbers = {node: ~swap.get(k, k) for k, node in enumerate(computation.unknowns)}
    for node in computation.inputs:
        numbers[-1 if node is None else node] = known.setdefault(("input", node), len(known))

    def canonical(form: Form) -> Hashable:
        total = Form.sum((weight, of_node(numbers[node])) for node, weight in form.terms.items())
        return frozenset(total.terms.items()), form.constant

    for node, (activation, forms) in computation.steps.items():
        key = activation, frozenset(map(canonical, forms))
        numbers[node] = known.setdefault(key, len(known))
    return list(map(canonical, computation.outputs))
