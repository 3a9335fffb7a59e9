"""A network as a sympy Piecewise of affine formulas."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

from exactnn.base.budget import Budget
from exactnn.base.errors import InputError, LimitError, require
from exactnn.base.public import public
from exactnn.cells.running import stream
from exactnn.cells.walk import walk_of_pieces
from exactnn.circuit.lowering import lower
from exactnn.exact.rationals import Vector
from exactnn.geometry.inequality import Inequality
from exactnn.geometry.sets import DomainLike, PolyhedralSet, Polyhedron, read_domain
from exactnn.network.graph import with_values
from exactnn.network.network import Network, as_network
from exactnn.runtime.progress import Progress, watch

MAX_PIECEWISE_CELLS = 20_000

_UNITED_UP_TO = 16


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
        If an output has more than 20,000 pieces.

    See Also
    --------
    Network.to_sympy : The nested formula, which is short.

    Examples
    --------
    >>> import exactnn as xn
    >>> xn.to_piecewise(xn.Network.from_expression("relu(x) + 2*step(x >= 1)"))
    Piecewise((0, x <= 0), (x, (x > 0) & (x < 1)), (x + 2, x >= 1))
    """
    sympy = require("sympy")
    as_network(network).refuse_smooth("a piecewise formula")
    domain = read_domain(domain, network.input_names)
    if domain.is_empty:
        raise InputError("the domain is empty, so there is no formula")
    symbols = [sympy.Symbol(name) for name in network.input_names]

    def affine(form: Vector) -> Any:
        return sympy.Add(*(sympy.S(w) * x for w, x in zip(form, [1, *symbols]) if w))

    def condition(inequality: Inequality) -> Any:
        bias, *weights = inequality.row
        sign = 1 if next(filter(None, weights)) > 0 else -1
        kinds = (sympy.Ge, sympy.Gt) if sign > 0 else (sympy.Le, sympy.Lt)
        left: Any = (0, *(sign * weight for weight in weights))
        return kinds[inequality.strict](affine(left), -sign * bias, evaluate=False)

    formulas = []
    with watch("formula", timeout, progress) as budget, budget.enforced():
        for value in network.outputs:
            cases = []
            for form, pieces in _pieces(with_values(network, [value]), domain, budget).items():
                budget.check()
                parts = [
                    sympy.And(*map(condition, each.simplified.inequalities)) for each in pieces
                ]
                cases.append((affine(form), sympy.Or(*parts)))
            is_whole = len(cases) == 1 and not domain.simplified.rows
            formulas.append(cases[0][0] if is_whole else sympy.Piecewise(*cases, evaluate=False))
    return formulas[0] if len(formulas) == 1 else sympy.Tuple(*formulas)


def _pieces(network: Network, domain: Polyhedron, budget: Budget) -> dict[Vector, list[Polyhedron]]:
    """For each form of the one output, polyhedra on which it holds. They cover the domain."""
    circuit = lower(network)
    walk, count = walk_of_pieces(circuit, domain), 0
    pieces = defaultdict(list)
    for cells in stream(walk, budget, generators=True):
        if (count := count + len(cells)) > MAX_PIECEWISE_CELLS:
            raise LimitError(f"the formula is past the limit of {MAX_PIECEWISE_CELLS:,} pieces")
        for index in range(len(cells)):
            budget.check()
            pieces[cells.output(index)].append(cells.polyhedron_for_programs(index))
    return {form: _united(group, budget) for form, group in pieces.items()}


def _united(pieces: list[Polyhedron], budget: Budget) -> list[Polyhedron]:
    """One polyhedron in place of a few whose union is convex."""
    if not 1 < len(pieces) <= _UNITED_UP_TO:
        return pieces
    inequalities = dict.fromkeys(each for piece in pieces for each in piece.closure.inequalities)
    kept = []
    for weak in inequalities:
        budget.check()
        for candidate in (Inequality.of_row(weak.row, True), weak):
            if all(piece.issubset(candidate) for piece in pieces):
                kept.append(candidate)
                break
    envelope = Polyhedron(kept, pieces[0].ambient_dimension)
    return [envelope] if PolyhedralSet(pieces) >= envelope else pieces
