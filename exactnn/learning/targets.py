"""The numbers that a table asks a network's outputs to come near."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from exactnn.base.errors import InputError
from exactnn.exact.arithmetic import add
from exactnn.exact.rationals import Rationals
from exactnn.network.network import Network
from exactnn.tables.matching import off_value, output_activations, wanted_outputs
from exactnn.tables.table import Table


class Targets(NamedTuple):
    """Rows by outputs."""

    values: Rationals
    care: np.ndarray

    def take(self, rows: slice) -> "Targets":
        return Targets(self.values[rows], self.care[rows])

    def residuals(self, outputs: Rationals) -> Rationals:
        """Outputs minus targets, and 0 where the table does not care."""
        numerators, denominator = add(outputs, -self.values).integers
        return Rationals(numerators * self.care, denominator)


def targets_of(network: Network, table: Table) -> Targets:
    """Numbers stand as they are. Of two classes one is 1, the other 0 or -1 as suits the unit."""
    if not len(table):
        raise InputError("the table has no rows")
    wanted = wanted_outputs(network, table)
    if wanted.rule != "sign":
        return Targets(wanted.values, wanted.care)
    rests = list(map(off_value, output_activations(network)))
    return Targets(Rationals(np.where(wanted.values.values == 1, 1, rests)), wanted.care)


def sum_of_squares(numbers: Rationals) -> Fraction:
    numerators, denominator = numbers.integers
    return Fraction(sum(n * n for n in numerators.ravel().tolist()), denominator**2)


def output_count(table: Table, numbers_are_values: bool) -> int:
    """The outputs of a new network: one for each label column, or for each of many classes."""
    is_single = len(table.label_columns) == 1 and table.chosen is None
    has_words = any(isinstance(label, str) for label in table.classes)
    if is_single and len(table.classes) > 2 and (has_words or not numbers_are_values):
        return len(table.classes)
    return len(table.label_columns)
