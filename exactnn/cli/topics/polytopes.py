"""The commands that go between networks and polytopes, and those on the rank of the weights."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import click

import exactnn as xn
from exactnn.base.budget import Budget
from exactnn.base.numerals import format_point
from exactnn.base.result import plain
from exactnn.cli.command import Commands
from exactnn.cli.networks import domain_options, makes_network, network_options, output_option
from exactnn.cli.options import json_option, search_options, timeout_option
from exactnn.cli.parameters import POINT, Coordinates
from exactnn.cli.printing import show, show_either
from exactnn.cli.status import ExitStatus

topic = Commands()


@topic.command(python="newton_polytope", guesses="polytope f-vector")
@network_options
@output_option
@click.option("--f-vector", is_flag=True, help="Also count its faces of each dimension.")
@click.option("--volume", is_flag=True, help="Also give its lattice volume.")
@search_options
def newton_polytope(net: xn.Network, f_vector: bool, volume: bool, **given: Any) -> None:
    """Find the hull of the gradients of a convex network.

    For one that is not convex, see convex-parts --newton.

    \b
    exactnn newton-polytope --expr="max(x, y) + max(y, z) + max(x, z)" --f-vector --volume
    """
    budget = Budget(given["timeout"])
    polytope = xn.newton_polytope(net, progress=True, **given)
    data, vertices = polytope.to_json(), " ".join(map(format_point, polytope.vertices))
    lines = [f"dimension: {polytope.dimension}", f"vertices: {vertices}"]
    with budget.enforced():
        if f_vector:
            data["f_vector"] = list(polytope.f_vector)
            lines.append(f"f-vector: {format_point(polytope.f_vector)}")
        if volume:
            data["lattice_volume"] = plain(polytope.lattice_volume)
            lines.append(f"lattice volume: {data['lattice_volume']}")
    show_either(data, "\n".join(lines))


@topic.command(python="Network.support_function")
@click.option(
    "--point", "points", type=POINT, multiple=True, required=True, help="A point of the polytope."
)
@makes_network
def support_function(points: Sequence[Coordinates]) -> xn.Network:
    """Make the network of a polytope.

    Its Newton polytope is the hull of the points.

    \b
    exactnn support-function --point=0,0 --point=1,0 --point=0,1 --out=triangle.json
    """
    return xn.Network.support_function(xn.Polyhedron.from_vertices(points))


@topic.command(python="jacobian", guesses="derivative")
@network_options
@click.option("--at", "points", type=POINT, multiple=True, required=True, help="A point: 1,1/2.")
@timeout_option
@json_option
def jacobian(net: xn.Network, points: Sequence[Coordinates], timeout: float | None) -> ExitStatus:
    """Differentiate the outputs by every weight.

    \b
    exactnn jacobian --expr="h = relu(2*x - 1); y = 3*h; y" --at=0 --at=2
    """
    return show(xn.jacobian(net, points, timeout=timeout))


@topic.command(python="functional_dimension", guesses="rank redundancy")
@network_options
@domain_options
@timeout_option
@json_option
def functional_dimension(net: xn.Network, **given: Any) -> None:
    """Count the directions in which the weights matter.

    That is the largest rank of the Jacobian by the weights, over all finite sets of points.

    \b
    exactnn functional-dimension --expr="relu(x - y) + relu(2*x - 2*y)"
    """
    dimension = xn.functional_dimension(net, progress=True, **given)
    show_either({"functional_dimension": dimension}, f"functional dimension: {dimension}")
