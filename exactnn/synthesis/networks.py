"""The smallest network with one hidden layer that fits a table."""

from __future__ import annotations

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal

import numpy as np

from exactnn.base.numerals import counted, format_linear, format_names
from exactnn.base.public import public
from exactnn.base.result import Json, Result
from exactnn.exact.arithmetic import add
from exactnn.exact.rationals import Rationals
from exactnn.exact.reading import Floats
from exactnn.network.network import Network
from exactnn.runtime.progress import Progress, watch
from exactnn.tables.labels import Label, ask_for_positive, label_text
from exactnn.tables.table import TruthTableLike
from exactnn.tables.truth_tables import InputsLike, as_table
from exactnn.threshold.synthesis import fewest_thresholds

DEFAULT_TIMEOUT = 60.0

_BITS = (Fraction(0), Fraction(1))
_UNITS = {"step": "step({} > 0)", "relu": "relu({})", "linear": "{}"}


@dataclass(frozen=True, repr=False)
class Synthesis(Result):
    """A network that is right on every row, and what is known of its size.

    Attributes
    ----------
    hidden : int
        Its number of hidden units. With 0, the outputs read the inputs.
    at_least : int
        No network of this kind has fewer. That is proved exactly, for threshold units given that
        the SAT solver is right, but has no certificate.
    skips : bool
        Whether the outputs may read the inputs too.
    positive : str or None
        The label on which outputs fire.
    undecided : tuple
        The table's two labels, if only their sort order made one of them positive.
    activation : {"step", "relu"}
        The kind of the hidden units.

    Examples
    --------
    >>> found = synthesize("01101001", skips=True)
    >>> found.hidden, found.minimal, found.network.shape
    (1, True, (3, 1, 1))
    """

    _network: Network
    hidden: int
    at_least: int
    skips: bool
    positive: str | None = None
    undecided: tuple[Label, ...] = ()
    activation: str = "step"

    _JSON = ("status", "hidden", "minimal", "at_least", "skips", "positive", "activation")

    @property
    def network(self) -> Network:
        """The network itself, for which the table's positive label must be decided."""
        ask_for_positive(self.undecided)
        return self._network

    @property
    def minimal(self) -> bool:
        """True if it is proved exactly that no fewer will do; else this is the best found."""
        return self.hidden == self.at_least

    @property
    def status(self) -> Literal["finished", "timeout"]:
        """It is "timeout" unless the count is proved ``minimal``."""
        return "finished" if self.minimal else "timeout"

    def __str__(self) -> str:
        size = counted(self.hidden, "hidden ReLU" if self.activation == "relu" else "hidden unit")
        kind = "with skip connections" if self.skips else "without skip connections"
        verdict = "the fewest, proved exactly"
        if not self.minimal:
            verdict = f"the best found in the time; at least {self.at_least} are needed"
        lines = [f"{size}, {kind}: {verdict}", *_unit_lines(self._network)]
        if self.positive not in (None, "1"):
            lines.append(f"The positive label is {self.positive}.")
        return "\n".join(lines)

    def _printed_formulas(self) -> list[str]:
        return [line.strip() for line in _unit_lines(self._network)]

    def to_json(self) -> Json:
        """As for any result. The ``network`` fires on ``positive``, even if that is undecided."""
        return super().to_json() | {"network": self._network.to_json()}


@public
def synthesize(
    table: TruthTableLike,
    inputs: InputsLike = None,
    *,
    activation: Literal["step", "relu"] = "step",
    skips: bool = False,
    floats: Floats = "auto",
    timeout: float | None = DEFAULT_TIMEOUT,
    progress: Progress = False,
) -> Synthesis:
    """Find a network with the fewest units in one hidden layer that fits a table.

    A construction gives a first network. For threshold units a SAT solver, from the extra ``sat``,
    then proposes on which rows fewer units fire, and exact LP finds the weights or refutes them.
    For ReLUs the space of the weights is cut into cells, row by row. Both searches are exponential:
    proofs are within reach for tens of rows, or for more rows that need few units.

    Parameters
    ----------
    table : TruthTableLike
        Anything that `threshold_function` takes. Inputs may be any numbers, and there may be
        several outputs. Two rows with equal inputs and different labels are an error.
    inputs : int or sequence of str, optional
        The number of the inputs, or their names, where the function does not tell.
    activation : {"step", "relu"}
        With "step", all units are threshold units, and the outputs fire on the positive label.
        With "relu", the outputs are linear and equal the table's numbers; a positive label that
        was named is 1, and the others are 0. Several outputs are then solved one by one, so their
        count is proved least only where it meets the bound for one of them, or their rank.
    skips : bool
        Whether the outputs read the inputs too.
    floats
    timeout : float or None
        The most seconds to spend, or None for no limit. The best network found is then returned.
    progress

    Returns
    -------
    Synthesis
        The ``network``, checked exactly on every row, its number of ``hidden`` units, and whether
        that is proved ``minimal``. If not, the ``status`` is "timeout", with a bound ``at_least``.

    Examples
    --------
    >>> synthesize("0110").hidden, synthesize("0110", skips=True).hidden
    (2, 1)
    >>> synthesize("01101001", activation="relu").hidden
    3
    """
    with watch("synthesis", timeout, progress) as budget:
        rows = as_table(table, inputs, floats)
        undecided = () if activation == "relu" else rows.undecided
        if activation == "relu":
            from exactnn.synthesis.relu import fewest_relus

            positive = rows.chosen
            if positive is not None:
                rows = replace(rows, classes=_BITS, codes=np.where(rows.care, rows.fires, -1))
            network, hidden, lower = fewest_relus(rows, skips, budget)
            wanted = rows.outputs
        else:
            rows = rows.with_positive(rows.positive) if undecided else rows
            network, hidden, lower = fewest_thresholds(rows, skips, budget)
            wanted, positive = Rationals(rows.fires * 1), rows.positive
    if ((add(network.outputs_at(rows.inputs), -wanted).values != 0) & rows.care).any():
        raise AssertionError("the synthesized network is wrong on its table")
    label = None if positive is None else label_text(positive)
    return Synthesis(network, hidden, lower, skips, label, undecided, activation)


def _unit_lines(net: Network) -> list[str]:
    """Each unit as a definition in a formula."""
    lines, names = [], format_names(net.value_names)
    for start, layer in zip(net.starts, net.layers):
        units = zip(layer.rows(), layer.bias.fractions(), layer.activations)
        for value, (terms, bias, activation) in enumerate(units, start):
            form = format_linear(terms.values(), [names[source] for source in terms], bias)
            lines.append(f"  {names[value]} = {_UNITS[activation.kind].format(form)}")
    return lines
