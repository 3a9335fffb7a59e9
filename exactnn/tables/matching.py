"""How a table's columns and labels line up with a network's inputs and outputs."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from exactnn.base.errors import InputError
from exactnn.exact.rationals import Rationals
from exactnn.exact.reading import Floats
from exactnn.network.activation import LINEAR, Activation
from exactnn.network.expressions.formulas import is_boolean_formula
from exactnn.network.names import default_input_names
from exactnn.network.network import Network, as_network
from exactnn.tables.columns import find_names, match_columns
from exactnn.tables.labels import label_number, label_text
from exactnn.tables.table import Table
from exactnn.tables.truth_tables import InputsLike, as_table


class Wanted(NamedTuple):
    """What a table asks of a network's outputs, as rows by outputs."""

    values: Rationals
    care: np.ndarray
    rule: str = "equal"
    """With "equal" an output must be its value. With "sign" it must be above 0, and with "largest"
    above all other outputs, just where its value is 1."""
    reading: str = ""
    """How the labels were understood, where they are not simply the outputs."""


def fitted_table(net: Network, given: Any, floats: Floats) -> Table:
    """The table with its inputs in the network's order: by name if the names agree."""
    net = as_network(net)
    table = _table_for(net, given, floats)
    surplus = len(table.columns) - net.input_count
    if surplus > 0 and surplus + len(table.label_columns) == net.output_count:
        table = _last_inputs_as_outputs(table, surplus)
    if len(table.columns) != net.input_count:
        table = with_inputs(table, _columns_read(net, table.columns))
    order = match_columns(table.columns, net.input_names, "input", table.label_columns)
    if order != sorted(order):
        table = with_inputs(table, order)
    if len(table.label_columns) != net.output_count:
        return table
    order = match_columns(table.label_columns, net.output_names, "output")
    names = tuple(table.label_columns[index] for index in order)
    return replace(table, label_columns=names, codes=table.codes[:, order])


def _table_for(net: Network, given: Any, floats: Floats) -> Table:
    """A function of bits has the network's inputs, unless it has further ones of its own."""
    inputs: InputsLike = net.input_count if callable(given) else None
    if isinstance(given, str) and not is_boolean_formula(given):
        table = as_table(given)
        is_wider = net.is_formula and len(table.columns) > net.input_count
        return table if is_wider else as_table(given, net.input_names)
    if isinstance(given, str) or type(given).__module__.startswith("sympy."):
        table = as_table(given)
        return (
            as_table(given, net.input_names) if set(table.columns) < set(net.input_names) else table
        )
    return as_table(given, inputs, floats)


def _columns_read(net: Network, columns: tuple[str, ...]) -> list[int]:
    """The columns that are named as the inputs. A model's default names say nothing of that."""
    names = net.input_names
    is_named = net.is_formula or names != default_input_names(len(names))
    if is_named and (found := find_names(columns, names)) is not None:
        return found
    hint = ": list a formula's inputs in the columns' order with inputs= (--inputs)"
    raise InputError(
        f"the table has {len(columns)} input columns, but the network has {len(names)} inputs"
        + hint * (net.is_formula and len(columns) > len(names))
    )


def with_inputs(table: Table, columns: list[int]) -> Table:
    """The table with just these of its input columns."""
    low, high = table.low[:, columns], table.high[:, columns]
    return replace(
        table,
        columns=tuple(table.columns[index] for index in columns),
        low=low,
        high=high if table.has_boxes and high != low else low,
        open_ends=None if table.open_ends is None else table.open_ends[:, :, columns],
    )


def _last_inputs_as_outputs(table: Table, count: int) -> Table:
    kept = len(table.columns) - count
    moved = with_inputs(table, list(range(kept, kept + count)))
    labels = table.outputs.fractions()
    labels[~table.care] = None
    whole = Table.of(np.zeros((len(table), 1), int), np.hstack([moved.inputs.fractions(), labels]))
    return replace(
        with_inputs(table, list(range(kept))),
        label_columns=moved.columns + table.label_columns,
        classes=whole.classes,
        codes=whole.codes,
    )


def unit_place(net: Network, value: int) -> tuple[int, int]:
    """The layer of a value and its number there. The inputs are layer -1."""
    layer = int(np.searchsorted(net.starts, value, side="right")) - 1
    return layer, value - (int(net.starts[layer]) if layer >= 0 else 0)


def output_activations(net: Network) -> list[Activation]:
    places = (unit_place(net, value) for value in net.outputs)
    return [LINEAR if layer < 0 else net.layers[layer].activations[unit] for layer, unit in places]


def off_value(activation: Activation) -> int:
    """What stands for the negative label at an output, where 1 stands for the positive one."""
    return 0 if activation.kind in ("step", "sigmoid") else -1


def wanted_outputs(net: Network, table: Table) -> Wanted:
    """Labels are the outputs themselves, or two classes, or the class that one output marks."""
    activations = output_activations(net)
    are_thresholds = all(activation.is_threshold for activation in activations)
    resting = np.array(list(map(off_value, activations)))
    numbers = {label_number(label) for label in table.classes}
    if len(table.label_columns) != net.output_count:
        if len(table.label_columns) != 1:
            raise InputError(
                f"the table has {len(table.label_columns)} label columns, but the network has "
                f"{net.output_count} outputs"
            )
        marked, reading = _marked_outputs(table, net.output_names)
        care = np.broadcast_to(table.care, marked.shape)
        if are_thresholds:
            values = Rationals(np.where(marked, 1, resting))
            return Wanted(values, care, "equal", f"{reading}, and it alone must fire")
        return Wanted(Rationals(marked * 1), care, "largest", f"{reading}, and must be the largest")
    are_values = all(numbers <= {1, rest} for rest in set(resting.tolist()))
    is_two_way = are_thresholds and len(table.classes) == 2 and not are_values
    if table.chosen is None and None not in numbers and not is_two_way:
        return Wanted(table.outputs, table.care)
    fires = table.fires
    reading = (
        f"The positive label is {label_text('1' if table.positive is None else table.positive)}"
    )
    if are_thresholds:
        return Wanted(Rationals(np.where(fires, 1, resting)), table.care, "equal", reading)
    return Wanted(Rationals(fires * 1), table.care, "sign", f"{reading}: an output above 0")


def _marked_outputs(table: Table, names: tuple[str, ...]) -> tuple[np.ndarray, str]:
    """Rows by outputs: True at the output that stands for the row's label."""
    outputs, words = len(names), [label for label in table.classes if isinstance(label, str)]
    if table.chosen is not None and (outputs != 2 or len(table.classes) > 2):
        raise InputError(
            f"each of the {outputs} outputs has its label, so none is the positive one"
        )
    if len(words) == len(table.classes) and (named := find_names(names, words)):
        indices, reading = named, "Each label has the output of its name"
    elif table.chosen is not None:
        indices = [int(label == table.chosen) for label in table.classes]
        reading = "The positive label has the second output"
    elif all(label in range(outputs) for label in table.classes):
        indices, reading = [int(label) for label in table.classes], "Label k is output k, from 0"
    elif len(table.classes) == outputs:
        indices, reading = list(range(outputs)), "Each label, in sort order, has its output"
    else:
        raise InputError(
            f"the network has {outputs} outputs, but the table has one label column with "
            f"{len(table.classes)} labels: give a column for each output, or a label for each"
        )
    return np.array([*indices, -1])[table.codes] == np.arange(outputs), reading
