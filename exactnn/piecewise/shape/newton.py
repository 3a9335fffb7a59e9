"""The Newton polytope of a convex network."""

from __future__ import annotations

from concurrent.futures import Executor

from exactnn.base.errors import InputError
from exactnn.base.like import OutputLike
from exactnn.base.public import public
from exactnn.geometry.sets import Polyhedron
from exactnn.network.convex_parts import convex_parts
from exactnn.network.network import Network
from exactnn.network.newton import newton_hull
from exactnn.piecewise.shape.convexity import is_convex
from exactnn.runtime.progress import Progress, watch


@public
def newton_polytope(
    network: Network,
    output: OutputLike = None,
    *,
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
) -> Polyhedron:
    """Find the convex hull of the gradients of a convex function.

    If the function is positively homogeneous, it is the support function of this polytope.
    Unless the signs of the weights show that it is convex, `is_convex` first proves that, and
    visits every region.

    Parameters
    ----------
    network, output, timeout, workers, executor, progress

    Returns
    -------
    Polyhedron
        It has an axis for each input. Its vertices can be exponentially many.

    Raises
    ------
    InputError
        If the function is not convex. `convex_parts` gives two that are.

    See Also
    --------
    Network.support_function : The network of a polytope.

    Examples
    --------
    >>> import exactnn as xn
    >>> hexagon = xn.newton_polytope(xn.Network.from_expression("abs(x) + abs(y) + relu(x + y)"))
    >>> hexagon.f_vector, hexagon.volume
    ((6, 6), Fraction(8, 1))
    """
    with watch("Newton polytope", timeout, progress) as budget:
        parts = convex_parts(network, output, timeout=budget.remaining)
        if any(unit.kind != "linear" for layer in parts.minus.layers for unit in layer.groups):
            verdict = is_convex(
                network,
                output=output,
                timeout=budget.remaining,
                workers=workers,
                executor=executor,
                progress=budget.report,
            )
            if not verdict:
                raise InputError(
                    f"only a convex function has a Newton polytope, and {verdict.evidence()}: "
                    "use convex_parts"
                )
        with budget.enforced():
            return newton_hull(parts.plus, parts.minus).with_names(network.input_names)
