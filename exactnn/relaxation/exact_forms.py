"""A node's pre-activations as exact affine forms of the inputs and of its unstable gates."""

from typing import NamedTuple

import numpy as np

from exactnn.base.budget import check_time
from exactnn.exact.arithmetic import add, product, reduced
from exactnn.exact.rationals import Rationals
from exactnn.exact.sparse import SparseRationals
from exactnn.relaxation import records as r
from exactnn.relaxation.system import System

_DENSE_FROM = 1 / 16
"""The share of entries from which a dense product is the quicker one."""


class Forms(NamedTuple):
    variables: np.ndarray
    """Of each row: the wanted variables and the open gates, in order."""
    columns: np.ndarray
    """The constant, the inputs and the open gates, which are the unstable ones that a row reads."""
    numerators: np.ndarray
    denominator: int
    assumed: np.ndarray
    """The stable gates that were substituted."""


def gate_states(system: System, node: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which variables are unstable, and which have their pre-activation as their value."""
    low, high, kinds = node[:, r.LOW], node[:, r.HIGH], system.kinds
    is_relu = (kinds == r.RELU) & (high > 0)
    is_unstable = (is_relu & (low < 0)) | ((kinds == r.STEP) & (high > 0) & (low <= 0))
    return is_unstable, (kinds == r.LINEAR) | (is_relu & ~is_unstable)


def exact_forms(system: System, node: np.ndarray, wanted: np.ndarray, merges: bool) -> Forms:
    """``wanted`` marks variables. If it ``merges``, open gates with equal forms become one."""
    is_unstable, passes = gate_states(system, node)
    is_read, stages = np.zeros(len(system), bool), list(zip(system.starts, system.blocks))[::-1]
    for start, block in stages:
        own = np.arange(start, start + len(block))
        is_live = wanted[own] | (is_read[own] & (is_unstable[own] | passes[own]))
        is_read[block.columns[np.repeat(is_live, np.diff(block.starts))]] = True
    variables = np.flatnonzero((wanted | (is_read & is_unstable)) & (system.kinds != r.INPUT))
    is_kept = is_read | (system.kinds == r.INPUT)
    places = np.cumsum(is_kept) - 1
    forms = Rationals(np.zeros((len(variables), places[-1] + 1), np.int64))
    for start, block in stages:
        check_time()
        own = np.arange(start, start + len(block))
        shares = np.zeros((len(variables), len(own)), forms.values.dtype)
        is_passed = is_read[own] & passes[own]
        shares[:, is_passed] = forms.values[:, places[own[is_passed]]]
        if len(rows := np.flatnonzero((start <= variables) & (variables <= own[-1]))):
            shares = shares.astype(object if forms.denominator >= 2**62 else shares.dtype)
            shares[rows, variables[rows] - start] = forms.denominator
        if len(used := np.flatnonzero(shares.any(axis=0))):
            taken = Rationals(shares[:, used], forms.denominator)
            forms = add(forms, _combined(taken, block[used], places, forms.shape[1]))
    values = forms.values.astype(object)
    is_stable = is_read & ~is_unstable & ((system.kinds == r.RELU) | (system.kinds == r.STEP))
    fires = is_stable & (system.kinds == r.STEP) & (node[:, r.LOW] > 0)
    values[:, 0] += values[:, places[fires]].sum(axis=1)
    columns = np.flatnonzero((is_read & is_unstable) | (system.kinds == r.INPUT))
    found = Forms(
        variables, columns, values[:, places[columns]], forms.denominator, np.flatnonzero(is_stable)
    )
    return _without_needless(_merged(system, found) if merges else found, wanted)


def _combined(
    shares: Rationals, rows: SparseRationals, places: np.ndarray, width: int
) -> Rationals:
    """Combinations of rows, with their columns moved to these places."""
    read, columns = np.unique(places[rows.columns], return_inverse=True)
    narrow = SparseRationals(rows.starts, columns, rows.entries, len(read))
    if len(columns) >= _DENSE_FROM * len(rows) * len(read):
        found = product(shares, narrow.dense())
    else:
        found = product(narrow.T, shares.T).T
    values = np.zeros((len(shares), width), found.values.dtype)
    values[:, read] = found.values
    return reduced(Rationals(values, found.denominator))


def _merged(system: System, forms: Forms) -> Forms:
    """With the column of each gate added to that of an earlier one that has the same form."""
    values, firsts = forms.numerators, dict[tuple[int, ...], int]()
    rows = np.searchsorted(forms.variables, forms.columns)
    for column in range(system.first, len(forms.columns)):
        key = system.kinds[forms.columns[column]], *values[rows[column]]
        if (first := firsts.setdefault(key, column)) != column:
            values[:, first] += values[:, column]
            values[:, column] = 0
    return forms


def _without_needless(forms: Forms, wanted: np.ndarray) -> Forms:
    """Without the gates that cancel."""
    reads, is_needed = forms.numerators != 0, wanted.copy()
    for row in reversed(range(len(forms.variables))):
        if is_needed[forms.variables[row]]:
            is_needed[forms.columns[reads[row]]] = True
    rows = is_needed[forms.variables]
    columns = reads[rows].any(axis=0) | ~np.isin(forms.columns, forms.variables)
    kept = forms.numerators[rows][:, columns]
    return forms._replace(
        variables=forms.variables[rows], columns=forms.columns[columns], numerators=kept
    )
