"""Pictures. Each function takes matplotlib axes as ``ax=``, or makes its own, and returns them."""

from exactnn.plot.cells import optimum, regions
from exactnn.plot.curves import error_curve, learning
from exactnn.plot.diagram import network
from exactnn.plot.graphs import graph
from exactnn.plot.points import fence, separation
from exactnn.plot.saving import save
from exactnn.plot.sets import level_set, level_surface
from exactnn.plot.updates import updates

__all__ = [
    "error_curve",
    "fence",
    "graph",
    "learning",
    "level_set",
    "level_surface",
    "network",
    "optimum",
    "regions",
    "save",
    "separation",
    "updates",
]
