"""What a picture shows of a network: one output over its free inputs, and its regions in floats."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import shapely
from matplotlib.collections import PolyCollection

from exactnn.base.errors import InputError, LimitError, Unsupported
from exactnn.base.numerals import format_linear, format_name
from exactnn.circuit.choices import format_pattern
from exactnn.exact import linear
from exactnn.exact.rationals import Rationals, Vector
from exactnn.geometry.homogeneous import Chart
from exactnn.geometry.sets import Polyhedron, read_domain
from exactnn.learning.chain_rule import FloatNetwork
from exactnn.network.graph import output_labels, read_output
from exactnn.network.network import Network, as_network
from exactnn.piecewise.regions.activation import Regions
from exactnn.plot.canvas import drawable, name_label, number_label

_MOST_NAMED = 4

_EXACT_UP_TO = 2_000_000
"""Up to so many products, exact evaluation is quick, and is right where floats would cancel."""

_VALUES_AT_ONCE = 2**18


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


def sample(network: Network, points: np.ndarray) -> np.ndarray:
    """The outputs as floats, with a row for each point. They place and colour what is drawn."""
    products = len(points) * sum(len(layer.bias) * len(layer.sources) for layer in network.layers)
    if products <= _EXACT_UP_TO and not network.is_smooth:
        return network.outputs_at(Rationals(points)).floats()
    return sample_in_floats(network, points)


def sample_in_floats(network: Network, points: np.ndarray) -> np.ndarray:
    model, outputs = FloatNetwork(network), list(network.outputs)
    batches = np.array_split(points, 1 + len(points) * network.value_count // _VALUES_AT_ONCE)
    with np.errstate(all="ignore"):
        return np.concatenate([model.forward(batch.T)[0][outputs].T for batch in batches])


@dataclass(frozen=True, eq=False)
class Tiling:
    """The regions that show in a window. Those too thin for floats do not."""

    view: View
    found: Regions
    shown: np.ndarray
    """The index in ``found`` of each polygon."""
    corners: np.ndarray
    """Each polygon's vertices in turn, with its first again at its end."""
    starts: np.ndarray

    @staticmethod
    def of(view: View, found: Regions, window: Any = None) -> "Tiling":
        shapes = found.to_shapely(window)
        shown = np.flatnonzero(~shapely.is_empty(shapes) & (shapely.get_dimensions(shapes) == 2))
        if not len(shown):
            raise LimitError("no region shows in this window, or none is wide enough for floats")
        starts = np.cumsum([0, *shapely.get_num_coordinates(shapes[shown])])
        return Tiling(view, found, shown, drawable(shapely.get_coordinates(shapes[shown])), starts)

    @cached_property
    def rings(self) -> list[np.ndarray]:
        ends = self.starts.tolist()
        return [self.corners[start:end] for start, end in pairwise(ends)]

    @property
    def ranges(self) -> np.ndarray:
        return np.column_stack([self.corners.min(axis=0), self.corners.max(axis=0)])

    @cached_property
    def centroids(self) -> np.ndarray:
        """An affine map takes its mean over a polygon at the centroid."""
        return shapely.get_coordinates(shapely.centroid(self._polygons))

    @property
    def _polygons(self) -> np.ndarray:
        offsets = (self.starts, np.arange(len(self.starts)))
        return shapely.from_ragged_array(shapely.GeometryType.POLYGON, self.corners, offsets)

    def triangles(self) -> np.ndarray:
        """Each polygon as a fan from its first corner, by indices into ``corners``."""
        fans = [(a, k, k + 1) for a, b in pairwise(self.starts) for k in range(a + 1, b - 2)]
        return np.array(fans)

    def heights(self) -> np.ndarray:
        """Each polygon's own map at its corners. Taken from inside, as the network may jump."""
        owners = np.repeat(np.arange(len(self.shown)), np.diff(self.starts))
        halfway = self.view.values((self.corners + self.centroids[owners]) / 2)
        return 2 * halfway - self.view.values(self.centroids)[owners]

    def descriptions(self) -> list[str]:
        """For each polygon, the region's pattern and its exact map."""
        names, outputs, texts = self.view.names, output_labels(self.view.whole), []
        for index in self.shown.tolist():
            region = self.found[index]
            lines = [f"region {index}", f"pattern {format_pattern(region.pattern)}"]
            for output, weights, bias in zip(outputs, *region.affine):
                lines.append(f"{format_name(output)} = {format_linear(weights, names, bias)}")
            texts.append("\n".join(lines))
        return texts


class Tiles(PolyCollection):
    """The polygons of a tiling, which remember their regions for the page that shows them."""

    def __init__(self, tiling: Tiling, **style: Any) -> None:
        super().__init__(tiling.rings, closed=False, **style)
        self.tiling = tiling
