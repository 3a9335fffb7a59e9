"""Whether one hidden layer of ReLUs computes a function, and with how few units.

It does just if the function bends by one amount along the whole of each hyperplane that holds a
wall. It is then a sum of one ReLU for each such hyperplane, plus an affine rest. Turning a ReLU
round changes the rest, as relu(h) = relu(-h) + h. What remains of it takes one more unit if it is
parallel to one of the hyperplanes, and two if it is not.
"""

from __future__ import annotations

from concurrent.futures import Executor
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import Unsupported
from exactnn.base.like import OutputLike
from exactnn.base.numerals import counted, format_numbers, format_point, format_readable
from exactnn.base.public import public
from exactnn.base.result import Json, plain
from exactnn.cells.subdivision import Subdivision
from exactnn.circuit.lowering import lower
from exactnn.exact.linear import dot, primitive
from exactnn.exact.rationals import Vector
from exactnn.exact.subset_sums import SubsetSums, TooManySums
from exactnn.geometry.homogeneous import Row, members, negated
from exactnn.geometry.sets import Box, Polyhedron
from exactnn.network.builder import Builder, Form, units_over
from exactnn.network.flattening import in_relus
from exactnn.network.graph import read_output
from exactnn.network.network import Network
from exactnn.piecewise.certify import Certifiable
from exactnn.piecewise.comparison.pairs import equivalent
from exactnn.piecewise.shape.claims import moved, one_output, shrinking
from exactnn.runtime.jobs import Resources, resources_for
from exactnn.runtime.progress import Progress

_FEW_INPUTS, _FEW_GATES = 3, 24
"""A larger network is first tried on a plane, in windows that grow."""
_WINDOWS = tuple(Fraction(4) ** power for power in range(-3, 2))
_LONGEST_SHOWN = 160


class UnevenBend(NamedTuple):
    """Going along ``across``, the slope changes by ``bends[k]`` just past ``points[k]`` on the line
    from the first point through the second."""

    points: tuple[Vector, Vector]
    across: Vector
    bends: tuple[Fraction, Fraction]


class _Kinks(NamedTuple):
    """A function, up to a constant: the sum of ``bend * relu(row)``, plus a linear rest."""

    bends: dict[Row, Fraction]
    rest: Vector


@dataclass(frozen=True, repr=False)
class Shallow(Certifiable):
    """Whether one hidden layer of ReLUs computes an output on all of space.

    The ``certificate`` proves that no width will do, or that ``network`` computes the output. It
    does not cover that the width is least.

    Attributes
    ----------
    possible : bool
        The answer, which is also the result's truth value.
    network : Network or None
        One hidden layer with no skip connection, and a linear output.
    width : int or None
        Its number of hidden units.
    hyperplanes : int or None
        The number k of hyperplanes along which the output bends. The least width is k, k + 1 or
        k + 2. With skip connections it is k.
    minimal : bool or None
        Whether the width is proved to be least. That takes a search among the 2^k ways to turn the
        units, which stops at a limit.
    witness : (points, across, bends), or None
        If it is not possible: two points, a direction across their line, and the different amounts
        by which the slope in that direction changes at the line, just past each point.

    Examples
    --------
    >>> import exactnn as xn
    >>> found = xn.shallow(xn.Network.from_expression("min(x, 10 - x)"))
    >>> found.width, found.network([7])
    (2, (Fraction(3, 1),))
    """

    possible: bool
    network: Network | None
    width: int | None
    hyperplanes: int | None
    minimal: bool | None
    witness: UnevenBend | None
    _given: Network = field(compare=False)
    _weights: Vector = field(compare=False)

    _JSON = ("possible", "width", "hyperplanes", "minimal", "witness", "network")

    def __bool__(self) -> bool:
        return self.possible

    def _claim(self, budget: Budget) -> Json:
        if self.network is not None:
            given = self._given
            if self._weights != (1,):
                given = Network.from_layers([([self._weights], [0])]) @ given
            return equivalent(given, self.network, timeout=budget.remaining)._claim(budget)
        from exactnn.certificates.networks.bends import bend
        from exactnn.certificates.networks.circuit import Circuit
        from exactnn.certificates.networks.reading import read_network

        assert self.witness is not None
        (first, second), across, _ = self.witness
        line, data = (first, moved(second, Fraction(-1), first), across), self._given.to_json()
        circuit, segments = Circuit(len(first)), []
        with budget.enforced():
            circuit.add(read_network(data), range(len(first)))
            for start in (0, 1):
                # Small and flat enough triangles lie within one region each.
                tries = ((start, start + step, step * step) for step in shrinking())
                segments.append(
                    next(s for s in tries if bend(circuit, self._weights, line, s) is not None)
                )
        return {
            "kind": "no_shallow",
            "weights": format_numbers(self._weights),
            "domain": {},
            "networks": [data],
            **dict(zip(("point", "along", "across"), plain(line))),
            "segments": list(map(format_numbers, segments)),
        }

    def __str__(self) -> str:
        if self.witness is not None:
            points, across, bends = self.witness
            places = (
                f"by {format_readable(b)} just past {format_point(p)}"
                for p, b in zip(points, bends)
            )
            reason = f"along {format_point(across)} the slope changes {', but '.join(places)}"
            reason = f": on one line, {reason}" if len(reason) <= _LONGEST_SHOWN else ""
            return f"no single hidden layer computes it{reason}"
        least = (
            "the least" if self.minimal else f"not proved least, but {self.hyperplanes} are needed"
        )
        return f"one hidden layer computes it, with {counted(self.width or 0, 'unit')} ({least})"


@public
def shallow(
    network: Network,
    *,
    output: OutputLike = None,
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
) -> Shallow:
    """Find the narrowest single hidden layer of ReLUs that computes an output on all of space.

    A network of one hidden layer is read off its weights, and most deep ones are refuted on a
    plane, so both may have many inputs. Any other answer takes the whole `cell_complex`.

    Parameters
    ----------
    network, output, timeout, workers, executor, progress

    Returns
    -------
    Shallow
        True if it is ``possible``, with the ``network`` and its ``width``. Either way it has a
        ``certificate``.

    Raises
    ------
    Unsupported
        If the network has a step or a smooth unit.

    Examples
    --------
    >>> import exactnn as xn
    >>> xn.shallow(xn.Network.from_expression("max(x, y, z) - min(x, y, z)"))
    one hidden layer computes it, with 3 units (the least)
    >>> xn.shallow(xn.Network.from_expression("max(x, y, 0)")).possible
    False
    """
    function = one_output(network, output, "the question of one hidden layer")
    if not lower(network).is_continuous:
        raise Unsupported("a layer of ReLUs is continuous, but the network has a step unit")
    asked = network, tuple(read_output(network, output))
    with resources_for("shallow", timeout, progress, workers, executor) as resources:
        found = _read_off(function, resources.budget) or _on_a_plane(function, resources)
        found = found or _from_walls(function, Polyhedron.space(network.input_count), resources)
        if isinstance(found, UnevenBend):
            return Shallow(False, None, None, None, None, found, *asked)
        units, minimal = _fewest_units(found, resources.budget)
    return Shallow(
        True, _network(units, function), len(units), len(found.bends), minimal, None, *asked
    )


def _read_off(function: Network, budget: Budget) -> _Kinks | None:
    """The kinks of a network in which no ReLU reads another. Each keeps the way that it faces."""
    builder, count = Builder(), function.input_count
    values = [builder.input(name) for name in function.input_names]
    for unit in units_over(function, values):
        budget.check()
        values.append(in_relus(unit, builder.relu))
        if builder.depths and builder.depths[-1] > 1:
            return None

    def entries(form: Form) -> Vector:
        return form.constant, *(form.terms.get(node, Fraction(0)) for node in range(count))

    total, bends = values[function.outputs[0]], dict[Row, Fraction]()
    rest = entries(total)[1:]
    for node, weight in total.terms.items():
        if node >= count:
            row = primitive(form := entries(builder.units[node].rows[0]))
            bend = weight * next(x / y for x, y in zip(form, row) if y)
            if negated(row) in bends:
                rest, row = moved(rest, bend, row[1:]), negated(row)
            bends[row] = bends.get(row, 0) + bend
    return _Kinks({row: bend for row, bend in bends.items() if bend}, rest)


def _on_a_plane(function: Network, resources: Resources) -> UnevenBend | None:
    """One hidden layer stays one on any plane, where the regions are far fewer."""
    count = function.input_count
    if count < 2 or (count <= _FEW_INPUTS and function.value_count - count <= _FEW_GATES):
        return None
    frame = np.random.default_rng(0).integers(-64, 65, (count, 3)).astype(object) * Fraction(1, 64)
    plane = function.precompose(frame[:, 1:], frame[:, 0])
    windows = [Box([(-size, size)] * 2) for size in _WINDOWS]
    for window in windows + [Polyhedron.space(2)] * (count > 2):
        if isinstance(found := _from_walls(plane, window, resources), UnevenBend):
            first, second = (tuple(frame @ (1, *point)) for point in found.points)
            return UnevenBend((first, second), tuple(frame @ (0, *found.across)), found.bends)
    return None


def _from_walls(function: Network, domain: Polyhedron, resources: Resources) -> _Kinks | UnevenBend:
    """Walls with one hyperplane and one bend fill it just if they meet in pairs at each ridge."""
    found, budget = Subdivision(lower(function), domain, resources), resources.budget
    classes, cells = found.maps(budget).classes(), found.cells
    places = np.flatnonzero(classes[found.sides[0]] != classes[found.sides[1]])
    bends: dict[Row, Fraction] = {}
    unpaired: dict[tuple[int, Row], dict[Fraction, int]] = {}
    for wall, (row, _, (bend,)) in zip(
        found.walls[places].tolist(), found.crossings(places, budget)
    ):
        assert bend is not None
        bends[row := max(row, negated(row), key=lambda own: own[1:])] = bend
        for ridge in cells.facets_of(wall):
            if not cells.outer_boundary[ridge]:
                walls = unpaired.setdefault((ridge, row), {})
                if walls.pop(bend, None) is None:
                    walls[bend] = wall
    for (ridge, row), walls in unpaired.items():
        if walls:
            wall, *_ = walls.values()
            first, second = (found.interior_point(face, budget) for face in (wall, ridge))
            near, far, *_ = (bend * dot(row[1:], row[1:]) for bend in (*walls, Fraction(0)))
            return UnevenBend((first, second), tuple(map(Fraction, row[1:])), (near, far))
    maps, inside = (
        found.maps(budget),
        (Fraction(1), *found.interior_point(int(found.regions[0]), budget)),
    )
    rest = tuple(Fraction(x, maps.scale) for x in maps.gradients(np.zeros(1, int))[0])
    for row, bend in bends.items():
        if dot(row, inside) > 0:
            rest = moved(rest, -bend, row[1:])
    return _Kinks(bends, rest)


def _fewest_units(kinks: _Kinks, budget: Budget) -> tuple[dict[Row, Fraction], bool]:
    """Each ReLU with its weight, and whether all ways to need fewer were ruled out."""
    if not any(kinks.rest):
        return kinks.bends, True
    rows = list(kinks.bends)
    vectors = [tuple(-bend * weight for weight in row[1:]) for row, bend in kinks.bends.items()]
    sums, left_open = SubsetSums(vectors, kinks.rest, budget), []
    directions = (primitive(row[1:]) for row in rows)
    spares = {max(way, negated(way)): place for place, way in enumerate(directions)}.values()
    for spare in (None, *spares):
        budget.check()
        try:
            if (turned := sums.find(spare)) is not None:
                carrier = None if spare is None else rows[spare]
                return _units(kinks, turned, carrier), None not in left_open
        except TooManySums:
            left_open.append(spare)
    return _units(kinks, 0, None), not left_open


def _units(kinks: _Kinks, turned: int, carrier: Row | None) -> dict[Row, Fraction]:
    """Turn a bitset of the ReLUs round, and write the rest as a multiple of relu(h) - relu(-h).

    The form h is the carrier, if one is given.
    """
    units, rest, rows = dict(kinks.bends), kinks.rest, list(kinks.bends)
    for row in (rows[place] for place in members(turned)):
        units[negated(row)] = units.pop(row)
        rest = moved(rest, kinks.bends[row], row[1:])
    if any(rest):
        carrier = carrier or primitive((0, *rest))
        factor = next(x / y for x, y in zip(rest, carrier[1:]) if y)
        for row, weight in ((carrier, factor), (negated(carrier), -factor)):
            units[row] = units.get(row, 0) + weight
    return {row: weight for row, weight in units.items() if weight}


def _network(units: dict[Row, Fraction], function: Network) -> Network:
    """These ReLUs, plus the constant that makes them the function."""
    (bias,) = function([0] * function.input_count)
    bias -= sum(weight * max(row[0], 0) for row, weight in units.items())
    hidden = [([row[1:] for row in units], [row[0] for row in units])] * bool(units)
    weights = list(units.values()) or [Fraction(0)] * function.input_count
    return Network.from_layers([*hidden, ([weights], [bias])], input_names=function.input_names)
