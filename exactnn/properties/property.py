"""Properties of networks, each given by its set of counterexamples."""

from __future__ import annotations

import numbers
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeAlias

from exactnn.base.arguments import check_same_places, read_count
from exactnn.base.errors import InputError
from exactnn.base.files import located
from exactnn.base.like import MatrixLike, NumberLike, PointLike, RangesLike
from exactnn.base.numerals import excerpt, format_number
from exactnn.base.public import public
from exactnn.base.result import Json, Result
from exactnn.exact.reading import Floats, read_arrays, read_vector
from exactnn.geometry.finite import FiniteSet, Points, hull_of
from exactnn.geometry.sets import Box, Polyhedron, as_polyhedron
from exactnn.network.builder import of_node
from exactnn.network.expressions.operations import joined
from exactnn.network.names import read_names
from exactnn.network.network import Network, as_network
from exactnn.network.serial import check_header, check_keys
from exactnn.properties import property_json
from exactnn.properties.cases import Case, normal_form
from exactnn.properties.conditions import parse_condition
from exactnn.properties.constraint import Formula, compared
from exactnn.properties.thresholds import counterexample_test

MAX_VARIABLES = 1_000_000
"""The most inputs, and the most outputs, that a property may have."""

CLIPPED_BY_DEFAULT = "inputs are clipped to the range in the file's header"
"""The note of a network from an .nnet file whose user has not chosen for or against that."""

_FORMAT = {"format": "exactnn.property", "version": 1}
_SHOWN = 10

InputsLike: TypeAlias = Polyhedron | FiniteSet | RangesLike | int
"""A polyhedron, a Grid or Points, the ranges of a box, or the number of inputs for all of space."""


@dataclass(frozen=True, repr=False)
class Property(Result):
    """A claim about a network, given by its counterexamples. `verify` decides it.

    Make one with `always`, `never`, `wins`, `robust` or `load_property`. ``p & q`` claims both.

    Attributes
    ----------
    input_count : int
        The number of inputs. In JSON it is ``inputs``.
    output_count : int or None
        The number of outputs, if the property says. In JSON it is ``outputs``.
    cases : tuple of (domain, clauses)
        An input is a counterexample if it lies in some case's domain and, with its outputs, meets
        every constraint of one of that case's clauses.

    Examples
    --------
    >>> prop = Property.always("y0 < y1", [(0, 1), (0, "1/2")])
    >>> prop
    No input is a counterexample:
      X in [0, 1] x [0, 1/2] with
        Y_0 - Y_1 >= 0
    >>> prop.is_counterexample(Network.from_expression("x, y"), [0, 0])
    True
    """

    input_count: int
    output_count: int | None
    cases: tuple[Case, ...]

    @staticmethod
    def never(
        unsafe: str,
        domain: InputsLike,
        *,
        inputs: Sequence[str] | None = None,
        outputs: Sequence[str] | None = None,
    ) -> Property:
        """The claim that no input of a domain meets a condition.

        Parameters
        ----------
        unsafe : str
            Linear comparisons (``<``, ``<=``, ``==``, ``>=``, ``>``, which may be chained), joined
            by ``and``, ``or``, ``not`` and brackets. ``&``, a comma and a semicolon mean ``and``.
            The inputs are x_0, x_1, ... and the outputs y0, y1, .... A bare x1 is accepted only
            beside an x0, since a network's own names count from 1. The text is never run.
        domain : Polyhedron, Grid, Points, RangesLike or int
            The inputs in question. A number stands for all of the space with so many inputs.
        inputs, outputs : sequence of str, optional
            Other names for the text to use, such as ``net.input_names``.
        """
        return _from_text("and", unsafe, domain, inputs, outputs)

    @staticmethod
    def always(
        wanted: str,
        domain: InputsLike,
        *,
        inputs: Sequence[str] | None = None,
        outputs: Sequence[str] | None = None,
    ) -> Property:
        """The claim that every input of a ``domain`` meets the ``wanted`` condition.

        The arguments, and the names ``inputs`` and ``outputs``, are as for `never`.
        """
        return _from_text("not", wanted, domain, inputs, outputs)

    @staticmethod
    @public
    def wins(label: int, domain: InputsLike, *, classes: int, lowest: bool = False) -> Property:
        """The claim that one output is above all others on a domain. A tie is a counterexample.

        Parameters
        ----------
        label : int
            The output that must win, counted from 0.
        domain : Polyhedron, Grid, Points, RangesLike or int
            As for `never`.
        classes : int
            The number of outputs.
        lowest : bool
            Whether the smallest output wins, and not the largest.
        """
        classes, label = _count(classes, "classes"), _count(label, "the label")
        if label >= classes:
            raise InputError(f"there is no class {label}: the {classes} classes count from 0")
        relation = "<=" if lowest else ">="
        others = (k for k in range(classes) if k != label)
        losses = [compared(relation, [of_node(~k), of_node(~label)]) for k in others]
        return Property.of_formula(joined("or", losses), _read_domain(domain), classes)

    @staticmethod
    @public
    def robust(
        center: PointLike | MatrixLike,
        radius: NumberLike,
        label: int,
        *,
        classes: int,
        within: Sequence[NumberLike | None] = (None, None),
        lowest: bool = False,
        floats: Floats = "auto",
    ) -> Property:
        """The claim that a class wins on a ball of the max-norm.

        Parameters
        ----------
        center : PointLike
            An array of any shape, such as an image, is read row by row.
        radius : NumberLike
            How far each input may move.
        label : int
            The output that must win, counted from 0.
        classes : int
            The number of outputs.
        within : (low, high)
            A range in which every input stays, such as (0, 1) for pixels.
        lowest : bool
            Whether the smallest output wins, and not the largest.
        floats

        Examples
        --------
        >>> Property.robust([0, "1/2"], 0.1, 1, classes=2, within=(0, 1)).cases[0].domain
        [0, 1/10] x [2/5, 3/5]
        """
        point, reach = read_arrays({"center": center, "radius": radius}, floats)
        if reach.shape or reach.fractions().item() < 0:
            raise InputError(f"the radius must be one number, at least 0, not {excerpt(radius)}")
        size = reach.fractions().item()
        ball = Box([(value - size, value + size) for value in point.fractions().ravel()])
        with located("within"):
            limits = Box(Box([within], floats=floats).ranges * ball.ambient_dimension)
        if (domain := ball & limits).is_empty:
            raise InputError(f"no point of the ball lies within {excerpt(within)}")
        return Property.wins(label, domain, classes=classes, lowest=lowest)

    @staticmethod
    def of_formula(
        unsafe: Formula, domain: Polyhedron | FiniteSet, output_count: int | None
    ) -> Property:
        """From a parsed ``unsafe`` condition, its ``domain``, and the ``output_count`` if known."""
        cases = normal_form(unsafe, hull_of(domain))
        if isinstance(domain, FiniteSet):
            cases = tuple(Case(domain.among(hull_of(part)), clauses) for part, clauses in cases)
        return Property(domain.ambient_dimension, output_count, cases)

    def __and__(self, other: Property) -> Property:
        """The property that both hold."""
        if not isinstance(other, Property):
            return NotImplemented
        counts = {self.output_count, other.output_count} - {None}
        if self.input_count != other.input_count or len(counts) > 1:
            raise InputError("the two properties differ in their numbers of inputs or outputs")
        return Property(self.input_count, next(iter(counts), None), self.cases + other.cases)

    def check_fits(self, net: Network) -> None:
        """Raise InputError unless ``net`` has the property's inputs and outputs."""
        if as_network(net).input_count != self.input_count:
            raise InputError(
                f"the property has {self.input_count} inputs, but the network has {net.input_count}"
            )
        if self.output_count not in (None, net.output_count):
            raise InputError(
                f"the property has {self.output_count} outputs, "
                f"but the network has {net.output_count}"
            )
        self._check_outputs(net.output_count)
        for case in self.cases:
            check_same_places(_names(case.domain), net.input_names, "list them in that order")
            if CLIPPED_BY_DEFAULT in net.notes and isinstance(box := hull_of(case.domain), Box):
                _check_units(net, box)

    def _check_outputs(self, count: int) -> None:
        clauses = (clause for case in self.cases for clause in case.clauses)
        last = max((c.outputs[-1][0] for each in clauses for c in each if c.outputs), default=-1)
        if last >= count:
            raise InputError(f"there is no output Y_{last}: the {count} outputs count from 0")

    def is_met(self, x: Sequence[Fraction], y: Sequence[Fraction]) -> bool:
        """Whether exact inputs ``x`` and outputs ``y`` are a counterexample."""
        return any(case.is_met(x, y) for case in self.cases)

    def is_counterexample(self, net: Network, point: PointLike, *, floats: Floats = "auto") -> bool:
        """Whether ``net`` breaks the property at a ``point``, in exact arithmetic.

        ``floats`` is as in `Network.evaluate`.
        """
        self.check_fits(net)
        return counterexample_test(self.cases, net)(read_vector(point, "the point", floats))

    def to_json(self) -> Json:
        """The property as plain data, which `from_json` and `load_property` read back exactly."""
        cases = list(map(property_json.write_case, self.cases))
        return {**_FORMAT, "inputs": self.input_count, "outputs": self.output_count, "cases": cases}

    @staticmethod
    def from_json(data: Json) -> Property:
        """A property from the ``data`` that `to_json` gives."""
        check_header(data, _FORMAT)
        check_keys(
            data, [*_FORMAT, "inputs", "outputs", "cases"], ["inputs", "cases"], "a property"
        )
        input_count = _count(data["inputs"], "'inputs'")
        cases = property_json.read_cases(data["cases"], input_count)
        if data.get("outputs") is None:
            return Property(input_count, None, cases)
        output_count = _count(data["outputs"], "'outputs'")
        found = Property(input_count, output_count, cases)
        found._check_outputs(output_count)
        return found

    def __str__(self) -> str:
        if not self.cases:
            return "No input is a counterexample: the conditions leave none."
        lines = ["No input is a counterexample:"]
        for case in self.cases[:_SHOWN]:
            lines += _case_lines(case)
        if len(self.cases) > _SHOWN:
            lines.append(f"  and {len(self.cases) - _SHOWN:,} more cases")
        return "\n".join(lines)


def _check_units(net: Network, box: Box) -> None:
    """Published properties, such as those of ACAS Xu, are in the units of the bare network."""
    for index, (unit, (low, high)) in enumerate(zip(net.layers[0].activations, box.ranges)):
        is_above = low is not None and low > unit.high
        if unit.kind == "clip" and (is_above or (high is not None and high < unit.low)):
            raise InputError(
                f"X_{index} lies outside the range in the .nnet file's header. Load it with "
                "normalize=False (--no-normalize) if the property is about the bare network, "
                "or else with normalize=True (--normalize)"
            )


def _from_text(
    word: str, text: str, given: Any, inputs: Sequence[str] | None, outputs: Sequence[str] | None
) -> Property:
    domain = _read_domain(given)
    count = domain.ambient_dimension
    input_names = () if inputs is None else read_names(inputs, count)
    output_names = () if outputs is None else read_names(outputs)
    read_names(input_names + output_names)
    formula = parse_condition(text, count, input_names, output_names)
    check_same_places(_names(domain), input_names, "list them in that order")
    domain = domain.with_names(input_names) if input_names else domain
    return Property.of_formula(joined(word, [formula]), domain, len(output_names) or None)


def _names(domain: Polyhedron | FiniteSet) -> tuple[str, ...]:
    return (domain if isinstance(domain, Points) else hull_of(domain)).names or ()


def _read_domain(given: Any) -> Polyhedron | FiniteSet:
    if isinstance(given, FiniteSet):
        return given
    if isinstance(given, numbers.Integral):
        return Box([(None, None)] * _count(given, "the number of inputs"))
    return as_polyhedron(given, "the domain")


def _count(given: Any, name: str) -> int:
    return read_count(given, name, 0, MAX_VARIABLES)


def _case_lines(case: Case) -> Iterator[str]:
    if () in case.clauses:
        yield f"  any X in {_domain_text(case)}"
        return
    yield f"  X in {_domain_text(case)} with"
    for position, clause in enumerate(case.clauses[:_SHOWN]):
        yield "    " + "or " * bool(position) + " and ".join(map(str, clause))
    if len(case.clauses) > _SHOWN:
        yield f"    or one of {len(case.clauses) - _SHOWN:,} more"


def _domain_text(case: Case) -> str:
    domain = case.domain
    if isinstance(domain, FiniteSet):
        return str(domain)
    if not isinstance(domain, Box):
        if len(domain.rows) > 2 * _SHOWN:
            return f"a polyhedron of {len(domain.rows):,} inequalities"
        return "{" + ", ".join(map(str, property_json.domain_constraints(domain))) + "}"
    if domain.ambient_dimension <= _SHOWN:
        return str(domain)
    sides = [high - low for low, high in domain.ranges if low is not None and high is not None]
    widest = f", at most {format_number(max(sides))} wide" if domain.is_bounded and sides else ""
    return f"a box of {domain.ambient_dimension:,} inputs{widest}"
