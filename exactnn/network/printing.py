"""A network as people read it."""

from collections.abc import Iterator

from exactnn.base.decimals import for_people
from exactnn.base.notebook import typeset
from exactnn.base.numerals import format_linear, format_name, format_names, format_number
from exactnn.network.activation import PARAMETERS, Activation, is_extreme
from exactnn.network.graph import LayerGraph, units_of

_SHOWN = 40
"""The most units, inputs or layers that are listed one by one."""


def headline(network: LayerGraph) -> str:
    widths = list(map(str, network.shape))
    shape = "-".join(widths if len(widths) <= 12 else [*widths[:4], "...", *widths[-2:]])
    names = ", ".join(_shortened([*format_names(network.input_names)], 8))
    outputs = ", ".join(_shortened([*map(format_name, network.output_names)], 8))
    return f"Network {shape}: ({names}) -> ({outputs})"


@for_people()
def describe(network: LayerGraph) -> str:
    """A small network unit by unit, and a larger one layer by layer."""
    if network.value_count <= _SHOWN:
        lines = [f"{name} = {text}" for name, text in definitions(network)]
        if all(len(line) <= 100 for line in lines):
            return _page(network, lines)
    return _page(network, _shortened(list(_layer_lines(network)), _SHOWN))


@for_people()
def describe_in_latex(network: LayerGraph) -> str | None:
    if network.value_count > _SHOWN:
        return None
    return typeset(describe(network), [f"{name} = {text}" for name, text in definitions(network)])


def definitions(network: LayerGraph) -> Iterator[tuple[str, str]]:
    """Each unit's name, and its formula in the syntax of expressions."""
    names = format_names(network.value_names)
    for name, (activation, rows) in zip(names[network.input_count :], units_of(network)):
        sums = [format_linear(row.values(), [names[v] for v in row], bias) for row, bias in rows]
        yield name, _formula(activation, sums)


def _formula(activation: Activation, sums: list[str]) -> str:
    if activation.kind == "linear":
        return sums[0]
    if activation.is_threshold:
        return f"{activation.kind}({sums[0]} {'>' if activation.strict else '>='} 0)"
    names = () if is_extreme(activation) else PARAMETERS[activation.kind]
    arguments = [*sums, *(format_number(getattr(activation, name)) for name in names)]
    return f"{activation.kind}({', '.join(arguments)})"


def _layer_lines(network: LayerGraph) -> Iterator[str]:
    firsts = [0, *network.starts.tolist()]
    for number, (first, layer) in enumerate(zip(firsts, network.layers), 1):
        kinds = [f"{len(units)} {activation}" for activation, units in layer.groups.items()]
        skips = ", with skip connections" if (layer.sources < first).any() else ""
        yield f"layer {number}: {', '.join(_shortened(kinds, 6))}{skips}"


def _page(network: LayerGraph, lines: list[str]) -> str:
    return "\n  ".join([headline(network), *lines, *(f"note: {note}" for note in network.notes)])


def _shortened(items: list[str], most: int) -> list[str]:
    return items if len(items) <= most else [*items[: most // 2], "...", items[-1]]
