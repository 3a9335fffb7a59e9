"""An output as few cases of affine formulas, in plain inequalities."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from exactnn.base.budget import Budget, check_time
from exactnn.base.errors import InputError, LimitError, require
from exactnn.base.like import OutputLike
from exactnn.base.public import public
from exactnn.base.result import Json, plain
from exactnn.cells.running import stream
from exactnn.cells.walk import walk_of_pieces
from exactnn.circuit.circuit import Circuit
from exactnn.circuit.lowering import lower
from exactnn.exact.linear import primitive
from exactnn.exact.rationals import Number, Rationals, Vector
from exactnn.geometry.homogeneous import Row
from exactnn.geometry.inequality import Inequality
from exactnn.geometry.plain import format_conditions, needed_within
from exactnn.geometry.sets import DomainLike, PolyhedralSet, Polyhedron, read_domain
from exactnn.geometry.unions.algebra import difference, nearby
from exactnn.geometry.unions.merging import merged
from exactnn.network.graph import read_output, with_values
from exactnn.network.network import Network, as_network
from exactnn.piecewise.common import ResultSequence
from exactnn.piecewise.regions.region import AffineMap
from exactnn.runtime.progress import Progress, watch

MAX_PIECEWISE_CELLS = 20_000

_MANY_CELLS = 100
_FEW_PIECES = 16
_ONE_LINE = 100
_WIDEST_COLUMN = 40


@dataclass(frozen=True, repr=False, eq=False)
class Pieces(ResultSequence[tuple[PolyhedralSet, AffineMap]]):
    """A sequence of pairs (where, affine map), which `Network.from_pieces` takes.

    The sets cover the domain, and each map is right all over its set, edges included. It prints
    without the domain's own inequalities, and without the longest condition, which comes last.

    Attributes
    ----------
    cases : tuple of (PolyhedralSet, AffineMap)
        One for each affine map.
    domain : Polyhedron
        What was asked.

    Examples
    --------
    >>> import exactnn as xn
    >>> where, affine = xn.to_pieces(xn.Network.from_expression("relu(x - 1)"))[1]
    >>> where, affine
    ({x >= 1}, x - 1)
    """

    cases: tuple[tuple[PolyhedralSet, AffineMap], ...]
    domain: Polyhedron

    def __len__(self) -> int:
        return len(self.cases)

    def _item(self, index: int) -> tuple[PolyhedralSet, AffineMap]:
        return self.cases[index]

    def _conditions(self, where: PolyhedralSet) -> list[str]:
        needed = (needed_within(piece, self.domain) for piece in where.pieces)
        return [format_conditions(each, self.domain.names) for each in needed]

    def __str__(self) -> str:
        def length(index: int) -> tuple[int, bool, int]:
            where, affine = self.cases[index]
            rows = sum(len(needed_within(piece, self.domain)) for piece in where.pieces)
            return rows, str(affine) == "0", index

        last = max(range(len(self)), key=length)
        rest = str(self.cases[last][1])
        told = [(str(a), self._conditions(w)) for k, (w, a) in enumerate(self.cases) if k != last]
        within = f"\non {self.domain}" * bool(self.domain.rows)
        if not told:
            return rest + within
        line = f"{told[0][0]} if {' or '.join(told[0][1])}, else {rest}"
        if len(told) == 1 and len(line) <= _ONE_LINE:
            return line + within
        width = min(max(len(rest), *(len(value) for value, _ in told)), _WIDEST_COLUMN)
        lines = [
            f"{value:{width}}  if " + f"\n{'':{width}}  or ".join(conditions)
            for value, conditions in told
        ]
        return "\n".join([*lines, f"{rest:{width}}  otherwise"]) + within

    def to_sympy(self) -> Any:
        """A sympy Piecewise, in symbols that are named as the inputs. It is nan off the domain."""
        sympy = require("sympy")
        symbols = [sympy.Symbol(name) for name in self.domain.names or ()]

        def affine(weights: Sequence[Number], bias: Number = 0) -> Any:
            return sympy.Add(bias, *(sympy.S(w) * x for w, x in zip(weights, symbols) if w))

        def condition(inequality: Inequality) -> Any:
            bias, *weights = inequality.row
            sign = 1 if next(filter(None, weights)) > 0 else -1
            kinds = (sympy.Ge, sympy.Gt) if sign > 0 else (sympy.Le, sympy.Lt)
            left = affine([sign * weight for weight in weights])
            return kinds[inequality.strict](left, -sign * bias, evaluate=False)

        cases = []
        for where, value in self.cases:
            check_time()
            parts = [sympy.And(*map(condition, piece.inequalities)) for piece in where.pieces]
            cases.append((affine(value.weights[0], value.bias[0]), sympy.Or(*parts)))
        is_whole = len(cases) == 1 and not self.domain.simplified.rows
        return cases[0][0] if is_whole else sympy.Piecewise(*cases, evaluate=False)

    def to_json(self) -> Json:
        """Under "cases", each map with the inequalities of each convex piece, the domain's too."""
        return {
            "cases": [
                {
                    "affine": affine.to_json(),
                    "pieces": [plain(p.inequalities) for p in where.pieces],
                }
                for where, affine in self.cases
            ]
        }


@public
def to_pieces(
    network: Network,
    domain: DomainLike = None,
    *,
    output: OutputLike = None,
    timeout: float | None = None,
    progress: Progress = False,
) -> Pieces:
    """Write an output as cases, with one for each affine map.

    The cells that share a map are merged into few convex pieces, which may overlap and need not be
    the fewest. A map with more than 600 cells may keep them.

    Parameters
    ----------
    network, domain, output, timeout, progress

    Returns
    -------
    Pieces
        It is right at every point of the domain, on the jumps of steps too.

    Raises
    ------
    LimitError
        If there are more than 20,000 cells.

    See Also
    --------
    to_piecewise : The same cases for sympy.

    Examples
    --------
    >>> import exactnn as xn
    >>> read = xn.Network.from_expression
    >>> xn.to_pieces(read("step(step(x <= y) + step(y <= z) > 1)"))
    1 if x <= y <= z, else 0
    >>> xn.to_pieces(read("relu(x + y) - 2*relu(x + y - 1)"))
    0           if x + y <= 0
    -x - y + 2  if x + y >= 1
    x + y       otherwise
    """
    as_network(network).refuse_smooth("a piecewise formula")
    weights, domain = read_output(network, output), read_domain(domain, network.input_names)
    if domain.is_empty:
        raise InputError("the domain is empty, so there is no formula")
    read = [(value, weight) for value, weight in zip(network.outputs, weights) if weight]
    values, factors = zip(*read or [(network.outputs[0], weights[0])])
    circuit = lower(with_values(network, values)).with_outputs(Rationals.of([[0, *factors]]))
    with watch("formula", timeout, progress) as budget, budget.enforced():
        groups = _without_seams(_merged(_cells_by_form(circuit, domain, budget), domain), domain)
    names, count = network.input_names, network.input_count
    cases = [
        (PolyhedralSet.of_pieces(pieces, count, True, names), AffineMap.of_forms([form], names))
        for form, pieces in groups.items()
    ]
    return Pieces(tuple(cases), domain)


_Groups = dict[Vector, list[Polyhedron]]


def _cells_by_form(circuit: Circuit, domain: Polyhedron, budget: Budget) -> _Groups:
    """For each form of the one output, polyhedra on which it holds. They cover the domain."""
    count, groups = 0, defaultdict(list)
    for cells in stream(walk_of_pieces(circuit, domain), budget, generators=True):
        if (count := count + len(cells)) > MAX_PIECEWISE_CELLS:
            raise LimitError(f"the formula is past the limit of {MAX_PIECEWISE_CELLS:,} pieces")
        for index in range(len(cells)):
            budget.check()
            groups[cells.output(index)].append(cells.polyhedron_for_programs(index))
    return groups


def _merged(groups: _Groups, domain: Polyhedron) -> _Groups:
    """A form with very many cells, beside a few other pieces, gets what those leave uncovered."""
    largest = max(groups, key=lambda form: len(groups[form]))
    found = {form: merged(cells) for form, cells in groups.items() if form is not largest}
    cells, others = groups[largest], [piece for pieces in found.values() for piece in pieces]
    if len(cells) > _MANY_CELLS and len(others) <= _FEW_PIECES:
        cells = min(cells, list(islice(difference([domain], others), len(cells))), key=len)
    return {form: merged(cells) if form is largest else found[form] for form in groups}


def _without_seams(groups: _Groups, domain: Polyhedron) -> _Groups:
    """Give each flat piece to a neighbour whose form agrees on it, if that saves a piece.

    The form of ``relu(x) - relu(-x)`` at 0 is the constant 0, though x does as well. On a flat
    domain every piece is flat.
    """
    cells = [(form, piece) for form, pieces in groups.items() for piece in pieces]
    flat = [cell for cell in cells if cell[1].dimension < domain.ambient_dimension]
    flat.sort(key=lambda cell: -cell[1].dimension)
    for (form, seam), near in zip(flat, nearby([p for _, p in flat], [p for _, p in cells])):
        check_time()
        point = primitive((1, *(seam.interior_point or ())))
        others = (cells[k] for k in near if cells[k][0] is not form)
        for other in dict.fromkeys(f for f, piece in others if _adjoins(piece, seam, point)):
            rest = [piece for piece in groups[form] if piece is not seam]
            gap = primitive([a - b for a, b in zip(form, other)])
            if len(rest) == len(groups[form]) or seam.extent(gap) != (0, 0):
                continue
            if len(wider := merged([*groups[other], seam])) <= len(groups[other]):
                groups[form], groups[other] = rest, wider
    return {form: pieces for form, pieces in groups.items() if pieces}


def _adjoins(piece: Polyhedron, seam: Polyhedron, point: Row) -> bool:
    """Whether it holds a point from inside the seam in its closure, or may lie beside it."""
    return piece.dimension == seam.dimension or piece.closure.holds(point)
