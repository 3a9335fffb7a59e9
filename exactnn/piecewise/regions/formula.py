"""A network as a sympy Piecewise of affine formulas."""

from __future__ import annotations

from typing import Any

from exactnn.base.budget import Budget
from exactnn.base.errors import require
from exactnn.base.public import public
from exactnn.geometry.sets import DomainLike
from exactnn.network.network import Network, as_network
from exactnn.piecewise.regions.pieces import to_pieces
from exactnn.runtime.progress import Progress


@public
def to_piecewise(
    network: Network,
    domain: DomainLike = None,
    *,
    timeout: float | None = None,
    progress: Progress = False,
) -> Any:
    """Write a network as a sympy Piecewise, with one case for each affine map.

    Parameters
    ----------
    network, domain, timeout, progress

    Returns
    -------
    sympy.Expr or sympy.Tuple
        A formula for each output, in symbols that are named as the inputs. It is right at every
        point of the domain, on the jumps of steps too, and is nan outside it.

    Raises
    ------
    LimitError
        If an output has more than 20,000 cells.

    See Also
    --------
    to_pieces : The same cases as sets and maps, which print in plain inequalities.
    Network.to_sympy : The nested formula, which is short.

    Examples
    --------
    >>> import exactnn as xn
    >>> xn.to_piecewise(xn.Network.from_expression("relu(x) + 2*step(x >= 1)"))
    Piecewise((0, x <= 0), (x, (x > 0) & (x < 1)), (x + 2, x >= 1))
    """
    budget, formulas = Budget(timeout), []
    for output in range(as_network(network).output_count):
        found = to_pieces(
            network, domain, output=output, timeout=budget.remaining, progress=progress
        )
        with budget.enforced():
            formulas.append(found.to_sympy())
    return formulas[0] if len(formulas) == 1 else require("sympy").Tuple(*formulas)
