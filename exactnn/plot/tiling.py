"""A network's regions in the plane as arrays of floats, ready to draw in one collection."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import shapely
from matplotlib.collections import PolyCollection

from exactnn.base.errors import LimitError
from exactnn.base.numerals import format_linear, format_name
from exactnn.network.outputs import output_labels
from exactnn.piecewise.regions import Regions
from exactnn.plot.canvas import drawable
from exactnn.plot.view import View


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
            lines = [f"region {index}", f"pattern {''.join(map(str, region.pattern))}"]
            for output, weights, bias in zip(outputs, *region.affine):
                lines.append(f"{format_name(output)} = {format_linear(weights, names, bias)}")
            texts.append("\n".join(lines))
        return texts


class Tiles(PolyCollection):
    """The polygons of a tiling, which remember their regions for the page that shows them."""

    def __init__(self, tiling: Tiling, **style: Any) -> None:
        super().__init__(tiling.rings, closed=False, **style)
        self.tiling = tiling
