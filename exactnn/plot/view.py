"""One output of a network on a domain, in the few inputs that the domain leaves free."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from exactnn.base.errors import InputError, Unsupported
from exactnn.base.numerals import format_linear, format_name
from exactnn.exact import linear
from exactnn.exact.rationals import Vector
from exactnn.geometry.box import read_domain
from exactnn.geometry.chart import Chart
from exactnn.geometry.polyhedron import Polyhedron
from exactnn.network.network import Network, as_network
from exactnn.network.outputs import output_labels, read_output
from exactnn.plot.canvas import drawable, name_label, number_label
from exactnn.plot.sampling import sample

_MOST_NAMED = 4


@dataclass(frozen=True)
class View:
    """A slice of a network whose coordinates are some of its own inputs."""

    whole: Network
    weights: Vector
    """The function that is drawn is this combination of the outputs."""
    axes: tuple[int, ...]
    chart: Chart | None
    """From the free inputs to all of them; None if all are free."""
    domain: Polyhedron
    """In the free inputs."""

    @staticmethod
    def of(network: Network, domain: Any, output: Any, dimensions: tuple[int, ...]) -> "View":
        """The view, if the domain has one of these dimensions."""
        given = read_domain(domain, as_network(network).input_names)
        if given.is_empty:
            raise InputError("the domain is empty, so there is nothing to draw")
        if given.dimension not in dimensions:
            hint = ": fix the others in the box" if given.dimension > max(dimensions) else ""
            raise Unsupported(
                f"this picture takes {' or '.join(map(str, dimensions))} free inputs, "
                f"not {given.dimension}{hint}"
            )
        weights = read_output(network, 0 if output is None else output)
        if given.chart is None:
            return View(network, weights, tuple(range(network.input_count)), None, given)
        axes, chart = _along_inputs(given.chart)
        return View(network, weights, axes, chart, _restricted(given, chart))

    @property
    def names(self) -> list[str]:
        return [self.whole.input_names[axis] for axis in self.axes]

    @property
    def output_name(self) -> str:
        return name_label(format_linear(self.weights, output_labels(self.whole)))

    @property
    def notes(self) -> list[str]:
        """The network's own notes, and what the inputs are that the picture does not show."""
        hidden = sorted(set(range(self.whole.input_count)) - set(self.axes))
        if not hidden:
            return list(self.whole.notes)
        said = [self._equation(k) for k in hidden[:_MOST_NAMED]]
        more = [f"and {len(hidden) - _MOST_NAMED} more"] if len(hidden) > _MOST_NAMED else []
        return [f"where {', '.join(said + more)}", *self.whole.notes]

    def _equation(self, index: int) -> str:
        assert self.chart is not None
        constant, slopes = self.chart.origin[index], [way[index] for way in self.chart.basis]
        form = format_linear(slopes, self.names, constant) if any(slopes) else None
        name = name_label(format_name(self.whole.input_names[index]))
        return f"{name} = {form or number_label(constant)}"

    def network(self, depth: int | None = None) -> Network:
        """The network, or its first layers, as a function of the free inputs."""
        network = self.whole if depth is None else self.whole.up_to(depth)
        if self.chart is None:
            return network
        matrix = list(zip(*self.chart.basis))
        return network.precompose(matrix, self.chart.origin, input_names=self.names)

    def restrict(self, subset: Polyhedron) -> Polyhedron:
        """The part of a set of inputs that lies in the slice, in the free inputs."""
        return subset if self.chart is None else _restricted(subset, self.chart)

    def values(self, points: np.ndarray) -> np.ndarray:
        """Floats near the values at these points, to place and colour things by."""
        return drawable(sample(self.network(), points) @ drawable(self.weights))


def _along_inputs(chart: Chart) -> tuple[tuple[int, ...], Chart]:
    """The first inputs that vary independently, and the same subspace with them as coordinates."""
    by_input = list(zip(*chart.basis))
    axes = tuple(linear.independent_rows(by_input))

    def direction(wanted: list[Any]) -> Any:
        steps = linear.solve([by_input[axis] for axis in axes], wanted)
        assert steps is not None
        return tuple(linear.dot(row, steps) for row in by_input)

    shift = direction([chart.origin[axis] for axis in axes])
    origin = tuple(start - step for start, step in zip(chart.origin, shift))
    return axes, Chart(origin, [direction([int(k == axis) for k in axes]) for axis in axes])


def _restricted(subset: Polyhedron, chart: Chart) -> Polyhedron:
    return Polyhedron.of_rows(map(chart.restrict, subset.rows), len(chart.basis), subset.strict)
