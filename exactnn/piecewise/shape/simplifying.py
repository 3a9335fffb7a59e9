"""A smaller network that computes the same function on a domain."""

from concurrent.futures import Executor

from exactnn.base.budget import Budget
from exactnn.base.public import public
from exactnn.geometry.sets import DomainLike
from exactnn.network.network import Network
from exactnn.piecewise.shape.plain_pruning import pruned_plain
from exactnn.piecewise.shape.pruning import pruned
from exactnn.piecewise.shape.stability import stable_units
from exactnn.runtime.progress import Progress


@public
def simplify(
    network: Network,
    domain: DomainLike = None,
    *,
    skips: bool = False,
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
) -> Network:
    """Remove the units that are dead, repeated, always on or never read, all over a domain.

    A unit is repeated if its pre-activation is a multiple of another's. The result need not be the
    smallest network for the function.

    A plain network stays plain, and none of its layers grows. So a layer keeps enough units that
    are always on to carry what those passed to the next, and keeps ``relu(-z)`` beside ``relu(z)``.

    Parameters
    ----------
    network, domain
    skips : bool
        Whether a plain network may get skip connections, and so lose those units too.
    timeout, workers, executor, progress

    Returns
    -------
    Network
        It has the same inputs and outputs, and is equal on the domain, but maybe not outside it.

    See Also
    --------
    stable_units, equivalent

    Examples
    --------
    >>> import exactnn as xn
    >>> hidden = [[1, -1], [2, -2], [1, 1], [1, 2], [-1, 0]], [0] * 5
    >>> net = xn.Network.from_layers([hidden, ([[1] * 5], [0])])
    >>> xn.simplify(net, [(0, 1), (0, 1)])
    Network 2-2-1: (x1, x2) -> (h2_1)
      h1_1 = relu(x1 - x2)
      h1_2 = relu(2*x1 + 3*x2)
      h2_1 = 3*h1_1 + h1_2
    >>> xn.simplify(net, [(0, 1), (0, 1)], skips=True).to_sympy()
    2*x1 + 3*x2 + 3*Max(0, x1 - x2)
    """
    budget = Budget(timeout)
    found = stable_units(
        network,
        domain,
        timeout=budget.remaining,
        workers=workers,
        executor=executor,
        progress=progress,
    )
    with budget.enforced():
        if network.is_plain and not skips:
            return pruned_plain(network, found.states, found.domain)
        return pruned(network, found.states)
