"""Einstein summation, as a chain of matrix products."""

import math
import re
from collections.abc import Sequence
from functools import partial

import numpy as np

from exactnn.base.errors import InputError
from exactnn.base.numerals import excerpt
from exactnn.formats.graph import ops
from exactnn.formats.graph.tensors import Tensor, broadcast, rearranged, reshaped

_TERM = r"[a-zA-Z]*(?:\.\.\.[a-zA-Z]*)?"
_EQUATION = re.compile(rf"({_TERM}(?:,{_TERM})*)(?:->({_TERM}))?")

_Labelled = tuple[Tensor, str]
"""A tensor, and a letter for each of its axes."""


def einsum(equation: str, operands: Sequence[Tensor]) -> Tensor:
    """As numpy defines it. All operands but one must be constant."""
    terms, wanted = _letters(equation, [len(operand.shape) for operand in operands])
    sizes: dict[str, int] = {}
    for operand, term in zip(operands, terms):
        for letter, size in zip(term, operand.shape, strict=True):
            (sizes[letter],) = np.broadcast_shapes((sizes.get(letter, 1),), (size,))
    result, *others = (_diagonal(*each, sizes) for each in zip(operands, terms))
    for done, other in enumerate(others, 2):
        result = _product(result, other, wanted + "".join(terms[done:]), sizes)
    return _merged(_summed(result, wanted), list(wanted), sizes)


def _letters(equation: str, ranks: Sequence[int]) -> tuple[list[str], str]:
    """Those of each operand and of the result, with a spare letter for each axis of an ellipsis."""
    match = _EQUATION.fullmatch(equation.replace(" ", ""))
    if match is None or match[1].count(",") + 1 != len(ranks):
        raise InputError(f"{excerpt(equation)} is no equation for {len(ranks)} operands")
    terms = match[1].split(",")
    hidden = [rank - len(term) + 3 if "." in term else 0 for term, rank in zip(terms, ranks)]
    spare = "".join(chr(256 + axis) for axis in range(max(hidden)))
    once = sorted(letter for letter in match[1] if letter.isalpha() and match[1].count(letter) == 1)
    wanted = ("..." + "".join(once) if match[2] is None else match[2]).replace("...", spare)
    terms = [term.replace("...", spare[len(spare) - count :]) for term, count in zip(terms, hidden)]
    return terms, wanted


def _diagonal(tensor: Tensor, term: str, sizes: dict[str, int]) -> _Labelled:
    """The tensor at full size, with one axis for each distinct letter."""
    tensor = broadcast(tensor, [sizes[letter] for letter in term])
    letters = "".join(dict.fromkeys(term))
    if letters != term:
        ranges = np.indices([sizes[letter] for letter in letters], sparse=True)
        tensor = rearranged(tensor, lambda a: a[tuple(ranges[letters.index(k)] for k in term)])
    return tensor, letters


def _summed(labelled: _Labelled, needed: str) -> _Labelled:
    tensor, term = labelled
    axes = [axis for axis, letter in enumerate(term) if letter not in needed]
    return ops.total(tensor, axes) if axes else tensor, "".join(k for k in term if k in needed)


def _merged(labelled: _Labelled, groups: Sequence[str], sizes: dict[str, int]) -> Tensor:
    """The tensor with one axis for each group of letters."""
    tensor, term = labelled
    moved = ops.transpose(tensor, [term.index(letter) for letter in "".join(groups)])
    return reshaped(moved, [math.prod(sizes[letter] for letter in group) for group in groups])


def _product(left: _Labelled, right: _Labelled, needed: str, sizes: dict[str, int]) -> _Labelled:
    left, right = _summed(left, needed + right[1]), _summed(right, needed + left[1])
    shared = [letter for letter in left[1] if letter in right[1]]
    batch, inner = ("".join(k for k in shared if (k in needed) == kept) for kept in (True, False))
    rows, columns = ("".join(k for k in term if k not in shared) for _, term in (left, right))
    merged = partial(_merged, sizes=sizes)
    image = ops.matmul(merged(left, [batch, rows, inner]), merged(right, [batch, inner, columns]))
    term = batch + rows + columns
    return reshaped(image, [sizes[letter] for letter in term]), term
