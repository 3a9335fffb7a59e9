"""The activation region that holds a point, found without the others."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

from exactnn.base.errors import InputError
from exactnn.base.numerals import format_point
from exactnn.base.result import Json
from exactnn.cells.exact_forms import ExactForms
from exactnn.cells.running import stream
from exactnn.cells.walk import Walk
from exactnn.circuit.circuit import Circuit
from exactnn.circuit.integers import IntegerCircuit
from exactnn.circuit.lowering import lower
from exactnn.exact.linear import dot, primitive
from exactnn.exact.rationals import Vector
from exactnn.exact.reading import Floats
from exactnn.geometry.box import read_domain
from exactnn.geometry.homogeneous import coordinates, negated, unit
from exactnn.geometry.inequality import Inequality
from exactnn.geometry.polyhedron import Polyhedron
from exactnn.network.evaluation import read_point
from exactnn.network.network import Network
from exactnn.piecewise.region import AffineMap, Region
from exactnn.runtime.progress import watch

_WALKED_DIMENSIONS = 4


class _LargeRegion(Region):
    """A region that is known by its signs alone. Its vertices are too many to find unasked."""

    @staticmethod
    def of(
        network: Network, circuit: Circuit, domain: Polyhedron, signs: dict[int, str], on: int
    ) -> "_LargeRegion":
        forms, first = ExactForms(IntegerCircuit(circuit)), circuit.starts[-1]
        forms.move_to(on)
        rows = [
            forms.row(c) if s == "+" else negated(forms.row(c))
            for c, s in signs.items()
            if s != "0"
        ]
        rows = [*domain.rows, *(row for row in rows if any(row[1:]))]
        outputs = [forms.true_form(first + k) for k in range(len(circuit.outputs))]
        region = _LargeRegion(network, None, 0)  # type: ignore[arg-type]
        vars(region).update(
            pattern=tuple(on >> column & 1 for column in circuit.unit_columns.tolist()),
            affine=AffineMap.of_forms(outputs, network.input_names),
            polyhedron=Polyhedron.of_rows(
                rows, circuit.input_count, domain.strict, names=domain.names
            ),
        )
        return region

    @cached_property
    def inequalities(self) -> tuple[Inequality, ...]:
        return self.polyhedron.simplified.inequalities

    @property
    def vertices(self) -> tuple[Vector, ...]:
        return self.polyhedron.vertices

    @property
    def rays(self) -> tuple[Vector, ...]:
        _, rays, lines = self.polyhedron.generators
        return tuple(map(coordinates, [*rays, *lines, *map(negated, lines)]))

    @cached_property
    def volume(self) -> Fraction | float:
        return self.polyhedron.volume

    def to_shapely(self, window: Any = None) -> Any:
        return self.polyhedron.to_shapely(window)

    def __str__(self) -> str:
        return (
            f"pattern   {''.join(map(str, self.pattern))}\n"
            f"output    {self.affine}\n"
            f"where     {len(self.polyhedron.rows):,} inequalities hold"
        )

    def to_json(self, fields: Sequence[str] = ()) -> Json:
        """By default with all the inequalities, needed or not, and with no vertices."""
        if fields:
            return super().to_json(fields)
        inequalities = [each.to_json() for each in self.polyhedron.inequalities]
        return super().to_json(["pattern", "affine"]) | {"inequalities": inequalities}


def region_at(
    network: Network,
    point: Any,
    domain: Any = None,
    *,
    floats: Floats = "auto",
    timeout: float | None = None,
) -> Region:
    """The activation region that holds a point. On a boundary, it is one of those that meet there.

    >>> region_at(Network.from_expression("relu(x) - relu(x - y)"), [1, 2]).inequalities
    (x >= 0, x - y <= 0)
    """
    circuit = lower(network)
    domain = read_domain(domain, network.input_names, floats)
    with watch("region", timeout, False) as budget:
        signs, on = signs_near(network, circuit, domain, point, floats)
        if domain.dimension > _WALKED_DIMENSIONS:
            return _LargeRegion.of(network, circuit, domain, signs, on)
        banned = {column: "-0+".replace(sign, "") for column, sign in signs.items()}
        cells = next(stream(Walk(circuit, domain, banned=banned), budget, generators=True))
    return Region(network, cells, 0)


def signs_near(
    network: Network, circuit: Circuit, domain: Polyhedron, point: Any, floats: Floats
) -> tuple[dict[int, str], int]:
    """The sign of each two-way gate in a region that holds a point, and the bitset of those on.

    The point is moved by e towards the inside of the domain, then by e**2, e**3 and so on along its
    directions. For a small enough e, a form has the first sign that it takes on this list.
    """
    given = read_point(network, point, floats).fractions()[0]
    if not domain.holds(start := primitive((1, *given))):
        raise InputError(f"the point {format_point(given)} is not in the domain")
    size = 1 + circuit.input_count
    axes = [unit(k, size) for k in range(1, size)]
    directions = axes if domain.chart is None else [(0, *way) for way in domain.chart.basis]
    moves = [start, primitive((1, *(domain.interior_point or ()))), *directions]
    forms, signs, on = ExactForms(IntegerCircuit(circuit)), {}, 0
    for first, stage in zip(circuit.starts, circuit.stages):
        forms.move_to(on)
        for column, gate in enumerate(stage.gates, first):
            if gate.kind != "linear":
                form: Any = forms.form(column)
                value = next(filter(None, (dot(form, move) for move in moves)), 0)
                signs[column] = "+" if value > 0 else "-" if value < 0 else "0"
                on |= (value > 0 or (value == 0 and gate.on_at_zero)) << column
    return signs, on
